//! The summary for a CI job's page.

use super::escape::{code, fence, prose, web_address};
use super::grid::{Cell, Grid};
use super::groups::{Group, fold_named};
use super::sections::{NOT_REPRODUCED, NOT_REPRODUCED_MEANING, SUSPECTS, Section, UNCONFIRMED};
use super::text::plain_rows;
use super::{Report, scenarios, wording};
use crate::format::Outcome;
use crate::format::ReportedFinding;

/// GitHub drops a summary of more than 1 MiB. These bounds keep it well below that.
const MOST_LISTED: usize = 50;
const LONGEST_TEXT: usize = 3000;
const LONGEST_NAMES: usize = 400;

pub(super) fn render(report: &Report) -> String {
    let mut parts = vec![
        format!("## permadiff: {}", report.totals().join(", ")),
        format!("{}. {}.", code(&report.setting()), report.effort()),
    ];
    if let Some(coverage) = report.coverage() {
        parts.push(format!("{}.", coverage.totals()));
        parts.extend(coverage.gaps(LONGEST_NAMES).iter().map(|line| prose(&cut(line))));
    }
    if let Some(why) = &report.unfinished {
        parts.extend(["**This report is incomplete:**".to_owned(), fence("text", &cut(why))]);
    }
    let unmet_scenarios = report.unmet_scenarios();
    if !unmet_scenarios.is_empty() {
        parts.push("### Scenarios that are not as expected".to_owned());
        parts.push(list(unmet_scenarios.into_iter().map(scenario), "\n\n"));
    }
    for (section, findings) in report.sections() {
        parts.push(heading(section.title(), section.meaning()));
        parts.push(match section {
            Section::New => list(fold_named(&findings).iter().map(group), "\n\n"),
            _ => list(findings.into_iter().map(in_a_line), "\n"),
        });
    }
    if !report.suspects.is_empty() {
        parts.push(heading(SUSPECTS.0, SUSPECTS.1));
        parts.push(list(report.suspects.iter().map(in_a_line), "\n"));
    }
    if !report.unconfirmed.is_empty() {
        parts.push(heading(UNCONFIRMED.0, UNCONFIRMED.1));
        parts.push(list(
            report.unconfirmed.iter().map(|it| format!("- {}", code(&cut(&it.line())))),
            "\n",
        ));
    }
    if !report.not_reproduced.is_empty() {
        parts.push(heading(NOT_REPRODUCED, NOT_REPRODUCED_MEANING));
        let entries = report.not_reproduced.iter();
        let lines =
            entries.map(|it| format!("- {}: {}", code(&it.id), reason(&it.reason, &it.link)));
        parts.push(list(lines, "\n"));
    }
    if let Some(grid) = report.grid() {
        parts.extend(["### By version".to_owned(), table(&grid)]);
    }
    parts.join("\n\n") + "\n"
}

fn heading(title: &str, meaning: &str) -> String {
    format!("### {title}\n\n_{meaning}_")
}

fn list(items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    let more = items.len().saturating_sub(MOST_LISTED);
    let text = items.take(MOST_LISTED).collect::<Vec<_>>().join(separator);
    if more > 0 { format!("{text}\n\nand {more} more in report.html") } else { text }
}

fn scenario(outcome: &Outcome) -> String {
    let reasons = fence("text", &cut(&scenarios::reasons(outcome)));
    format!("**{}**: {}\n\n{reasons}", scenarios::status(outcome), code(&scenarios::name(outcome)))
}

/// The first finding in full, and the attributes and the types of all.
fn group(group: &Group) -> String {
    if group.findings.len() == 1 {
        return in_full(group.first());
    }
    let mut lines = vec![format!("- The first of {}: {}", group.size(), code(&cut(&group.name())))];
    for (label, names) in [("Attributes", group.attributes()), ("Types", group.types())] {
        if !names.is_empty() {
            let names = wording::some_of(&names, LONGEST_NAMES);
            lines.push(format!("- {label}: {}", code(&cut(&names))));
        }
    }
    format!("{}\n\n{}", in_full(group.first()), lines.join("\n"))
}

fn in_full(finding: &ReportedFinding) -> String {
    let (kind, sentence) = wording::headline(finding);
    let rows = fence("text", &cut(&plain_rows(finding)));
    format!("**{kind}**: {} ({})\n\n{rows}", prose(&sentence), code(&finding.id))
}

fn in_a_line(finding: &ReportedFinding) -> String {
    let detail = match &finding.known {
        Some(known) => reason(&known.reason, &known.link),
        None => code(&cut(&wording::causes(finding).join("; "))),
    };
    format!("- **{}** {}: {detail}", wording::headline(finding).0, code(&finding.id))
}

fn reason(reason: &str, link: &Option<String>) -> String {
    let link = link.as_deref().map(|link| match web_address(link) {
        Some(address) => format!(" <{address}>"),
        None => format!(" {}", code(link)),
    });
    prose(&cut(reason)) + &link.unwrap_or_default()
}

fn table(grid: &Grid) -> String {
    let titles: String = grid.titles.iter().map(|title| format!(" {} |", prose(title))).collect();
    let rows = grid.rows.iter().map(|(id, cells)| {
        let cell = |cell: &Cell| match cell {
            Cell::Found => " **found** |".to_owned(),
            other => format!(" {} |", other.word()),
        };
        format!("| {} |{}", code(id), cells.iter().map(cell).collect::<String>())
    });
    format!("| finding |{titles}\n|---|{}\n{}", "---|".repeat(grid.titles.len()), list(rows, "\n"))
}

fn cut(text: &str) -> String {
    let end = text.floor_char_boundary(LONGEST_TEXT);
    if end < text.len() { format!("{}...", &text[..end]) } else { text.to_owned() }
}
