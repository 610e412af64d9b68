//! The report for a terminal: findings by harm, with the symptoms of one cause folded together.

use super::Report;
use super::wording::{self, Row};
use crate::terminal::inert;
use console::{StyledObject, style};
use permadiff_core::breach::Symptom;
use permadiff_core::diff::Form;
use permadiff_core::finding::{Evidence, Finding};
use std::path::Path;

/// A folded block names this many causes, and counts the rest.
const MOST_CAUSES: usize = 8;

pub(super) fn render(report: &Report) -> String {
    let mut parts = Vec::new();
    let mut section = None;
    for group in fold(&report.findings) {
        let heading = heading(group[0]);
        if heading != section {
            parts.extend(heading.map(|heading| style(heading).underlined().to_string()));
            section = heading;
        }
        parts.push(match group[..] {
            [only] => block(only, &wording::rows(only)),
            _ => block(group[0], &folded_rows(&group)),
        });
    }
    parts.push(summary(report));
    parts.join("\n\n")
}

fn heading(finding: &Finding) -> Option<&'static str> {
    match finding.evidence {
        Evidence::Unsure => {
            Some("Unsure: these rest on a guess about ECS, and fail only with --strict")
        }
        _ if finding.advisory => Some("Advisory: these fail only with --strict"),
        _ => None,
    }
}

/// A finding's headline with `rows` below it.
pub(crate) fn block(finding: &Finding, rows: &[Row]) -> String {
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

/// Groups the findings that are symptoms of one cause, keeping their order.
fn fold(findings: &[Finding]) -> Vec<Vec<&Finding>> {
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    for finding in findings {
        let is_kin = |first: &Finding| {
            (&first.symptom, first.law, first.evidence)
                == (&finding.symptom, finding.law, finding.evidence)
                && family(first).is_some_and(|own| family(finding) == Some(own))
        };
        match groups.iter_mut().find(|group| is_kin(group[0])) {
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    groups
}

/// What findings with one symptom must share to be folded; nothing for those that stand alone.
fn family(finding: &Finding) -> Option<String> {
    let cause = finding.causes.first()?;
    let missing_rule = finding.reference.as_ref().and_then(|reference| reference.rules.first());
    match finding.symptom {
        Symptom::NeverSent | Symptom::NewlySent => Some(String::new()),
        Symptom::Failure(_) => None,
        // One comparison that overlooks a block overlooks all that is in it.
        Symptom::MissedChange => Some(cause.path.split('.').take(2).collect()),
        _ if matches!(cause.form, Form::Empty | Form::Null | Form::Respelled) => {
            Some(cause.form.to_string())
        }
        _ => missing_rule.cloned(),
    }
}

fn folded_rows(group: &[&Finding]) -> Vec<Row> {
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
    let Report { provider, backend, stats, findings, .. } = report;
    let count = |is: fn(&Finding) -> bool| findings.iter().filter(|finding| is(finding)).count();
    let (firm, unsure) = (count(Finding::is_firm), count(|it| it.evidence == Evidence::Unsure));
    let mut totals = vec![match firm {
        0 => "no findings".to_owned(),
        1 => "1 finding".to_owned(),
        _ => format!("{firm} findings"),
    }];
    let others = [(findings.len() - firm - unsure, "advisory"), (unsure, "unsure")];
    totals.extend(others.iter().filter(|(n, _)| *n > 0).map(|(n, kind)| format!("{n} {kind}")));
    let seed = report.seed.map(|seed| format!(", seed {seed}")).unwrap_or_default();
    let checked: Vec<_> =
        stats.checked.iter().map(|(law, count)| format!("{law} {count}")).collect();
    let mut text = format!(
        "{}: {} on {}{seed}\n{} cases in {:.1} s, {} rejected; checked: {}",
        style(totals.join(", ")).bold(),
        inert(provider),
        inert(backend),
        stats.cases,
        stats.seconds,
        stats.rejected,
        checked.join(", "),
    );
    if stats.unreproduced > 0 {
        text +=
            &format!("\n{} breaches were gone when replayed, and are left out", stats.unreproduced);
    }
    if report.unfinished.is_some() {
        text += "\nthe run ended early: this is what it had found";
    }
    text
}
