//! The end of a run over many resource types, in one screen of a terminal however much it found.

use super::coverage::Coverage;
use super::groups::{Group, fold};
use super::sections::{NOT_REPRODUCED, NOT_REPRODUCED_MEANING, SUSPECTS, Section, UNCONFIRMED};
use super::wording::{self, Row};
use super::{Report, scenarios, text};
use crate::format::ReportedFinding;
use console::{measure_text_width, style, truncate_str};
use permadiff_common::terminal::inert;
use std::path::Path;

const HEIGHT: usize = 40;
const WIDTH: usize = 100;

/// What is left of the width beside the label of a row.
const ROW_WIDTH: usize = WIDTH - 12;

/// A longer list of what fails no run is only counted.
const MOST_LISTED: usize = 3;

/// `page` is the path of report.html.
pub(super) fn render(report: &Report, coverage: &Coverage, page: &Path) -> String {
    let mut end = asides(report);
    end.extend(totals(report, coverage, page));
    let new = Vec::from_iter(report.findings.iter().filter(|it| Section::of(it) == Section::New));
    let mut lines = findings(&fold(&new), HEIGHT.saturating_sub(end.len()));
    lines.extend(end);
    lines.join("\n")
}

/// The first groups in detail and the others a line each, in about `height` lines.
fn findings(groups: &[Group], height: usize) -> Vec<String> {
    let mut lines = Vec::new();
    let mut rest = groups;
    while let [group, others @ ..] = rest {
        let block = in_detail(group);
        let used = lines.len() + block.len() + 1;
        let leaves_room = used + others.len() < height || used <= height * 3 / 5;
        if !leaves_room && !lines.is_empty() {
            break;
        }
        lines.extend(block);
        lines.push(String::new());
        rest = others;
    }
    if rest.is_empty() {
        return lines;
    }
    let room = height.saturating_sub(lines.len() + 1);
    let (shown, hidden) =
        rest.split_at(if rest.len() <= room { rest.len() } else { room.max(1) - 1 });
    lines.extend(shown.iter().map(in_a_line));
    if !hidden.is_empty() {
        let findings = hidden.iter().map(|group| group.findings.len()).sum();
        lines.push(format!(
            "and {} in {}: report.html has them",
            wording::counted(findings, "more finding"),
            wording::counted(hidden.len(), "group"),
        ));
    }
    lines.push(String::new());
    lines
}

fn in_detail(group: &Group) -> Vec<String> {
    let first = group.first();
    let all = wording::rows(first);
    let mut rows: Vec<Row> = Vec::new();
    for (label, most_lines) in
        [("cause", 2), ("edit", 1), ("error", 1), ("at", 1), ("fix", 2), ("proof", 1)]
    {
        let texts = all.iter().filter(|row| row.0 == label).map(|row| row.1.as_str());
        let text = Vec::from_iter(texts).join("; ");
        let says_little = match label {
            "edit" => wording::is_lost_edit(first),
            "fix" => first.fix.is_none(),
            _ => false,
        };
        if !says_little && !text.is_empty() {
            rows.push((label, wrap(&with_short_places(first, &text, 44), most_lines)));
        }
    }
    if group.findings.len() > 1 {
        rows.push(("group", wrap(&format!("{}: {}", group.size(), group.name()), 1)));
    }
    if let [_, others @ ..] = &group.types()[..]
        && !others.is_empty()
    {
        rows.push(("types", wrap(&format!("also {}", wording::some_of(others, ROW_WIDTH - 5)), 1)));
    }
    let mut lines = Vec::from_iter(text::block(first, &rows).lines().map(fit));
    if let Some(folder) = &first.scenario {
        lines.push(text::row("repro", &short_folder(first, folder)));
    }
    lines
}

fn in_a_line(group: &Group) -> String {
    let (first, count) = (group.first(), group.findings.len());
    let text = if count == 1 {
        let gist = wording::gist(first);
        format!("{}: {}", first.resource_type, with_short_places(first, &gist, 24))
    } else {
        let start = format!("{count} findings: {}", group.name());
        let room = (WIDTH - 20).saturating_sub(measure_text_width(&start));
        match wording::some_of(&group.attributes(), room) {
            names if names.is_empty() || measure_text_width(&names) > room => start,
            names => format!("{start} ({names})"),
        }
    };
    fit(&format!("{} {}", style(format!("{:15}", wording::harm(first))).red(), one_line(&text)))
}

/// What is not a new finding: a heading for each kind, with its entries if they are few.
fn asides(report: &Report) -> Vec<String> {
    let mut kinds: Vec<(&str, &str, Vec<String>)> = Vec::new();
    let unmet = report.unmet_scenarios().into_iter().map(scenarios::name).collect();
    kinds.push(("Scenarios", "these are not as expected", unmet));
    for (section, findings) in report.sections().into_iter().filter(|it| it.0 != Section::New) {
        let line = |finding: &ReportedFinding| match &finding.known {
            Some(known) => format!("{}  {}", finding.id, known.reason),
            None => finding.line(),
        };
        kinds.push((section.title(), section.meaning(), findings.into_iter().map(line).collect()));
    }
    kinds.push((SUSPECTS.0, SUSPECTS.1, report.suspects.iter().map(|it| it.line()).collect()));
    kinds.push((
        UNCONFIRMED.0,
        UNCONFIRMED.1,
        report.unconfirmed.iter().map(|it| it.line()).collect(),
    ));
    let gone = report.not_reproduced.iter().map(|it| format!("{}  {}", it.id, it.reason));
    kinds.push((NOT_REPRODUCED, NOT_REPRODUCED_MEANING, gone.collect()));

    let mut lines = Vec::new();
    for (title, meaning, entries) in kinds.into_iter().filter(|it| !it.2.is_empty()) {
        lines.push(fit(&text::heading(&format!("{title} ({})", entries.len()), meaning)));
        if entries.len() <= MOST_LISTED && lines.len() < HEIGHT / 4 {
            lines.extend(entries.iter().map(|entry| fit(&format!("  {}", one_line(entry)))));
        }
    }
    if !lines.is_empty() {
        lines.push(String::new());
    }
    lines
}

fn totals(report: &Report, coverage: &Coverage, page: &Path) -> Vec<String> {
    let (totals, setting) = (report.totals().join(", "), one_line(&report.setting()));
    let (fits, totals) =
        (totals.len() + 2 + measure_text_width(&setting) <= WIDTH, style(totals).bold());
    let mut lines =
        if fits { vec![format!("{totals}: {setting}")] } else { vec![totals.to_string(), setting] };
    lines.extend([report.effort(), coverage.totals()]);
    lines.extend(coverage.gaps(WIDTH).iter().map(|line| one_line(line)));
    if let Some(why) = &report.unfinished {
        lines.push(format!("this report is incomplete: {}", one_line(&why.replace('\n', "; "))));
    }
    let mut lines = Vec::from_iter(lines.iter().map(|line| fit(line)));
    let holds = if report.grid().is_some() {
        "the whole report, by version too"
    } else {
        "the whole report"
    };
    // A path is never cut, since it is there to be opened.
    lines.push(format!("{holds}: {}", one_line(&page.display().to_string())));
    lines
}

/// `text` with each long place of the finding's causes cut at the front, where it says least.
fn with_short_places(finding: &ReportedFinding, text: &str, width: usize) -> String {
    let mut text = text.to_owned();
    for place in finding.causes.iter().map(|cause| &cause.place).filter(|it| it.len() > width) {
        let starts = Vec::from_iter(place.match_indices('.').map(|(at, _)| at + 1));
        let start = starts.iter().find(|start| place.len() - **start <= width).or(starts.last());
        if let Some(&start) = start {
            text = text.replace(&place[..start], "...");
        }
    }
    text
}

/// The folder, or if that is too long a pattern that a shell expands to it.
fn short_folder(finding: &ReportedFinding, folder: &str) -> String {
    match (folder.strip_suffix(&finding.id), finding.id.rsplit_once('-')) {
        (Some(above), Some((_, hash))) if measure_text_width(folder) > ROW_WIDTH => {
            format!("{above}*-{hash}")
        }
        _ => folder.to_owned(),
    }
}

/// `text` in at most `most` lines of a row.
fn wrap(text: &str, most: usize) -> String {
    let text = one_line(text);
    let (mut lines, mut rest) = (Vec::new(), text.as_str());
    while lines.len() + 1 < most && measure_text_width(rest) > ROW_WIDTH {
        let head = &rest[..rest.floor_char_boundary(ROW_WIDTH)];
        // A break inside a string would hide whether the string has a space there.
        let is_outside = |at: &usize| head[..*at].replace("\\\"", "").matches('"').count() % 2 == 0;
        let Some(end) = head.rmatch_indices(' ').map(|(at, _)| at).find(is_outside) else { break };
        lines.push(&rest[..end]);
        rest = &rest[end + 1..];
    }
    let last = truncate_str(rest, ROW_WIDTH, "...");
    lines.push(&last);
    lines.join("\n")
}

fn one_line(text: &str) -> String {
    inert(text).replace(['\n', '\t'], " ")
}

fn fit(line: &str) -> String {
    truncate_str(line, WIDTH, "...").into_owned()
}
