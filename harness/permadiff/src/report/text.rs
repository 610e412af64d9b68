//! The report for a terminal: findings by harm, with the symptoms of one cause folded together.

use super::Report;
use super::grid::{Cell, Grid};
use super::groups::{Group, fold};
use super::sections::{NOT_REPRODUCED, NOT_REPRODUCED_MEANING, Section, UNCONFIRMED};
use super::wording::{self, Row};
use crate::format::ReportedFinding;
use console::{Alignment, StyledObject, style};
use permadiff_common::terminal::inert;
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
        parts.extend(fold(&findings).iter().map(|group| match group.findings[..] {
            [only] => block(only, &wording::rows(only)),
            _ => block(group.first(), &folded_rows(group)),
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

pub(super) fn heading(title: &str, meaning: &str) -> String {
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
        text += &format!("\n{}", row(shown, line));
        last = label;
    }
    text
}

pub(super) fn row(label: &str, text: &str) -> String {
    let text = inert(text).replace('\n', "\n            ");
    format!("  {} {text}", style(format!("{label:9}")).cyan())
}

/// The rows of a finding with no styles, for a file.
pub(super) fn plain_rows(finding: &ReportedFinding) -> String {
    let rows = wording::rows(finding).into_iter().map(|(label, line)| format!("{label:9} {line}"));
    Vec::from_iter(rows).join("\n")
}

fn folded_rows(folded: &Group) -> Vec<Row> {
    let group = &folded.findings;
    let causes: Vec<String> = group.iter().flat_map(|finding| wording::causes(finding)).collect();
    let mut rows = Vec::from_iter(folded.first().group.clone().map(|name| ("group", name)));
    rows.extend(causes.iter().take(MOST_CAUSES).map(|line| ("cause", line.clone())));
    if causes.len() > MOST_CAUSES {
        rows.push(("cause", format!("and {} more", causes.len() - MOST_CAUSES)));
    }
    let all: Vec<Row> = group.iter().flat_map(|finding| wording::rows(finding)).collect();
    if let types @ [_, _, ..] = &folded.types()[..] {
        rows.push(("types", types.join(", ")));
    }
    for label in ["error", "at", "fix", "reference", "evidence"] {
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
