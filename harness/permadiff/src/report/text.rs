//! The report for a terminal: findings by harm, with the symptoms of one cause folded together.

use super::Report;
use super::grid::{Cell, Grid};
use super::sections::{NOT_REPRODUCED, NOT_REPRODUCED_MEANING, Section, UNCONFIRMED};
use super::wording::{self, Row};
use crate::format::ReportedFinding;
use console::{Alignment, StyledObject, style};
use permadiff_common::terminal::inert;
use permadiff_engine::diff::{Change, Form};
use permadiff_engine::violation::Symptom;
use std::path::Path;

/// A folded block names this many causes, and counts the rest.
const MOST_CAUSES: usize = 8;

pub(super) fn render(report: &Report) -> String {
    let mut parts = Vec::new();
    for (section, findings) in report.sections() {
        if section != Section::New {
            parts.push(heading(section.title(), section.meaning()));
        }
        if section == Section::Known {
            let line = |it: &ReportedFinding| {
                it.known.as_ref().map(|why| entry(&it.id, &why.reason, &why.link))
            };
            parts.push(Vec::from_iter(findings.into_iter().filter_map(line)).join("\n"));
            continue;
        }
        parts.extend(fold(&findings).iter().map(|group| match group[..] {
            [only] => block(only, &wording::rows(only)),
            _ => block(group[0], &folded_rows(group)),
        }));
    }
    if !report.unconfirmed.is_empty() {
        parts.push(heading(UNCONFIRMED.0, UNCONFIRMED.1));
        let lines = report.unconfirmed.iter().map(|it| format!("  {}", inert(&it.line())));
        parts.push(Vec::from_iter(lines).join("\n"));
    }
    if !report.not_reproduced.is_empty() {
        let lines = report.not_reproduced.iter().map(|it| entry(&it.id, &it.reason, &it.link));
        parts.push(heading(NOT_REPRODUCED, NOT_REPRODUCED_MEANING));
        parts.push(Vec::from_iter(lines).join("\n"));
    }
    parts.extend(report.unmet_scenarios().iter().map(ToString::to_string));
    parts.extend(report.grid().as_ref().map(table));
    parts.push(summary(report));
    parts.join("\n\n")
}

fn heading(title: &str, meaning: &str) -> String {
    style(format!("{title}: {meaning}")).underlined().to_string()
}

fn entry(id: &str, reason: &str, link: &Option<String>) -> String {
    let text = format!("{id}  {reason} {}", link.as_deref().unwrap_or_default());
    format!("  {}", inert(text.trim_end()).replace('\n', "\n    "))
}

fn table(grid: &Grid) -> String {
    let first = grid.rows.iter().map(|(id, _)| id.len()).max().unwrap_or(0);
    let line = |id: &str, cells: Vec<&str>| {
        let cells = cells.into_iter().zip(&grid.titles).map(|(cell, title)| {
            let width = title.len().max(Cell::NotChecked.word().len());
            format!("  {}", console::pad_str(&inert(cell), width, Alignment::Left, None))
        });
        let id = console::pad_str(id, first, Alignment::Left, None);
        format!("{id}{}", cells.collect::<String>()).trim_end().to_owned()
    };
    let head = line("", grid.titles.iter().map(String::as_str).collect());
    let rows =
        grid.rows.iter().map(|(id, cells)| line(id, cells.iter().map(|it| it.word()).collect()));
    Vec::from_iter([head].into_iter().chain(rows)).join("\n")
}

/// A finding's headline with `rows` below it.
pub(crate) fn block(finding: &ReportedFinding, rows: &[Row]) -> String {
    let (kind, sentence) = wording::headline(finding);
    let kind = if finding.is_firm() { style(kind).red() } else { style(kind).yellow() };
    titled(kind, &sentence, rows)
}

/// A headline of a `kind` and a `sentence`, with `rows` below it.
pub(crate) fn titled(kind: StyledObject<&str>, sentence: &str, rows: &[Row]) -> String {
    let mut text = format!("{}  {}", kind.bold(), style(inert(sentence)).bold());
    let mut last = "";
    for (label, line) in rows {
        let shown = if *label == last { "" } else { label };
        let line = inert(line).replace('\n', "\n            ");
        text += &format!("\n  {} {line}", style(format!("{shown:9}")).cyan());
        last = label;
    }
    text
}

/// The rows of a finding with no styles, for a file.
pub(super) fn plain_rows(finding: &ReportedFinding) -> String {
    let rows = wording::rows(finding).into_iter().map(|(label, line)| format!("{label:9} {line}"));
    Vec::from_iter(rows).join("\n")
}

/// Groups the findings that are symptoms of one cause, keeping their order.
fn fold<'a>(findings: &[&'a ReportedFinding]) -> Vec<Vec<&'a ReportedFinding>> {
    let mut groups: Vec<Vec<&ReportedFinding>> = Vec::new();
    for &finding in findings {
        let is_alike = |first: &ReportedFinding| {
            (&first.symptom, first.law, first.evidence)
                == (&finding.symptom, finding.law, finding.evidence)
                && family(first).is_some_and(|own| family(finding) == Some(own))
        };
        match groups.iter_mut().find(|group| is_alike(group[0])) {
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    groups
}

/// What findings with one symptom must share to be folded; nothing for those that stand alone.
fn family(finding: &ReportedFinding) -> Option<String> {
    let cause = finding.causes.first()?;
    let missing_rule = finding.reference.as_ref().and_then(|reference| reference.rules.first());
    match finding.symptom {
        Symptom::NeverSent | Symptom::NewlySent => Some(String::new()),
        // A plan that shows the raw configuration shows every member that the provider drops.
        Symptom::NoisyPlan if cause.change == Change::Removed => Some(String::new()),
        Symptom::Failure(_) => None,
        // One comparison that overlooks a block overlooks all that is in it.
        Symptom::MissedChange => Some(cause.path.split('.').take(2).collect()),
        Symptom::NeedlessChange { .. } if cause.form != Form::Plain => Some(cause.form.to_string()),
        _ => missing_rule.cloned(),
    }
}

fn folded_rows(group: &[&ReportedFinding]) -> Vec<Row> {
    let causes: Vec<String> = group.iter().flat_map(|finding| wording::causes(finding)).collect();
    let mut rows: Vec<Row> =
        causes.iter().take(MOST_CAUSES).map(|line| ("cause", line.clone())).collect();
    if causes.len() > MOST_CAUSES {
        rows.push(("cause", format!("and {} more", causes.len() - MOST_CAUSES)));
    }
    let all: Vec<Row> = group.iter().flat_map(|finding| wording::rows(finding)).collect();
    for label in ["fix", "reference", "evidence"] {
        for row in all.iter().filter(|row| row.0 == label) {
            if !rows.contains(row) {
                rows.push(row.clone());
            }
        }
    }
    if let Some(first) = &group[0].scenario {
        let folder = Path::new(first).parent().unwrap_or(Path::new("")).display();
        rows.push(("repro", format!("{first} and {} more in {folder}", group.len() - 1)));
    }
    rows
}

fn summary(report: &Report) -> String {
    let totals = style(report.totals().join(", ")).bold();
    let mut text = format!("{totals}: {}\n{}", inert(&report.setting()), report.effort());
    if let Some(why) = &report.unfinished {
        text += &match report.runs[..] {
            [] => "\nthe run ended early: this is what it had found".to_owned(),
            _ => format!("\nthis report is incomplete:\n  {}", inert(why).replace('\n', "\n  ")),
        };
    }
    text
}
