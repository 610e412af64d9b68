//! A check for a terminal.

use super::entry::with_terraform_names;
use super::wording::{self as words, names, noise};
use super::{Outcome, Verdict};
use crate::format::ReportedFinding;
use crate::format::diagnosis::{Diagnosis, LocatedCause, Status};
use crate::format::resource::{self, CheckedResource};
use crate::report;
use crate::report::wording::{self, Row};
use console::style;
use permadiff_common::terminal::inert;
use permadiff_engine::diff::{Change, Difference};
use permadiff_engine::law::Law;
use permadiff_engine::violation::Symptom;
use std::collections::BTreeSet;

/// A block for each resource and symptom, then a line that sums them up.
pub(super) fn render(outcome: &Outcome) -> String {
    let files: BTreeSet<&str> = outcome.resources().map(|it| it.file.as_str()).collect();
    let blocks = |verdict| blocks(verdict, files.len() > 1);
    let mut parts: Vec<String> = outcome.verdicts.iter().flat_map(blocks).collect();
    parts.push(summary(outcome));
    parts.join("\n\n")
}

fn blocks(verdict: &Verdict, names_file: bool) -> Vec<String> {
    let Some(resource) = &verdict.resource else { return Vec::new() };
    let mut title = resource.address.clone();
    if names_file && resource.file != resource.address {
        title += &format!(" in {}", resource.file);
    }
    let is_planned = resource.action.is_some() && resource.provider.is_some();
    let is_open = match resource.status {
        resource::Status::Unsettled | resource::Status::Undecided => true,
        resource::Status::Changes => is_planned,
        resource::Status::Settles => false,
    };
    match &verdict.diagnosis {
        Some(diagnosis) if diagnosis.refusal.is_some() && resource.causes.is_empty() => Vec::new(),
        Some(diagnosis) if !is_open || diagnosis.findings.iter().any(|it| !it.advisory) => {
            let mut shown = diagnosis.clone();
            if verdict.is_in_hcl {
                rename(&mut shown);
            }
            definition_blocks(&shown, resource, &title)
        }
        _ => vec![resource_block(resource, &title, &words::rows(resource))],
    }
}

fn resource_block(resource: &CheckedResource, title: &str, rows: &[Row]) -> String {
    let (kind, sentence) = words::headline(resource);
    let kind = match resource.status {
        resource::Status::Unsettled => style(kind).red(),
        resource::Status::Undecided => style(kind).yellow(),
        resource::Status::Changes => style(kind),
        resource::Status::Settles => style(kind).green(),
    };
    report::titled(kind, &format!("{title} {sentence}"), rows)
}

fn rename(diagnosis: &mut Diagnosis) {
    let Diagnosis { causes, noise, fix, edits, unexplained, rewrites, findings, .. } = diagnosis;
    let lists = [noise, fix, unexplained, rewrites].into_iter().chain(edits);
    let lists = lists.chain(findings.iter_mut().map(|finding| &mut finding.causes));
    for difference in lists.flatten().chain(causes.iter_mut().map(|it| &mut it.difference)) {
        *difference = with_terraform_names(difference);
    }
}

/// The blocks for what applying a task definition has shown.
fn definition_blocks(
    diagnosis: &Diagnosis,
    resource: &CheckedResource,
    title: &str,
) -> Vec<String> {
    let mut findings: Vec<&ReportedFinding> = diagnosis.findings.iter().collect();
    findings.sort_by_key(|finding| (finding.advisory, finding.law, finding.harm()));
    let mut groups = findings.chunk_by(|one, other| one.symptom == other.symptom).peekable();
    let mut closing = closing_rows(diagnosis);
    let traced = resource.causes.iter().filter(|cause| cause.origin.is_some());
    closing.extend(traced.flat_map(|cause| words::cause_rows(resource, cause)));
    closing.extend(words::known(resource));
    let mut blocks = Vec::new();
    if diagnosis.status == Status::Settles && findings.iter().all(|finding| finding.advisory) {
        blocks.push(resource_block(resource, title, &std::mem::take(&mut closing)));
    }
    while let Some(group) = groups.next() {
        let mut rows = rows(diagnosis, group);
        if groups.peek().is_none() {
            rows.append(&mut closing);
        }
        let named = ReportedFinding { resource_type: title.to_owned(), ..group[0].clone() };
        blocks.push(report::block(&named, &rows));
    }
    blocks
}

fn rows(diagnosis: &Diagnosis, group: &[&ReportedFinding]) -> Vec<Row> {
    let mut rows = Vec::new();
    for finding in group {
        if finding.symptom == Symptom::EchoedDefaults {
            rows.push(("cause", names(&finding.causes)));
            continue;
        }
        for LocatedCause { difference, location, kept, .. } in
            diagnosis.causes.iter().filter(|cause| cause.finding == finding.id)
        {
            let location = location.as_ref().map(|it| format!(" ({it})")).unwrap_or_default();
            rows.push(("cause", wording::cause(finding, difference) + &location));
            rows.extend(kept.iter().map(|kept| ("cause", format!("  {kept}"))));
        }
        if let Symptom::Failure(failure) = &finding.symptom {
            rows.push(("error", failure.message.clone()));
        }
    }
    if group[0].law == Law::Converges {
        rows.extend(noise(&diagnosis.noise));
        rows.extend(diagnosis.fix.iter().map(|step| ("fix", wording::instruction(step))));
        let verdict = match diagnosis.fixed {
            Some(_) if diagnosis.is_fix_a_guess => "(checked: the plan is then empty on the twin)",
            Some(_) => "(checked: the plan is then empty, and ECS stores the same)",
            None => "none found that leaves what ECS stores as it is",
        };
        rows.push(("fix", verdict.to_owned()));
    }
    for finding in group {
        let about = if group.len() > 1 { names(&finding.causes) + ": " } else { String::new() };
        let aside = if finding.is_firm() { "" } else { "; fails only with --strict" };
        rows.push(("evidence", format!("{about}{}{aside}", wording::evidence(finding))));
    }
    rows.extend(group.iter().filter_map(|finding| Some(("repro", finding.scenario.clone()?))));
    rows
}

/// The rows that are about the definition, and not about a finding.
fn closing_rows(diagnosis: &Diagnosis) -> Vec<Row> {
    let mut rows = Vec::new();
    if diagnosis.status == Status::Settles {
        rows.extend(noise(&diagnosis.noise));
    }
    rows.extend(diagnosis.rewrites.iter().map(|it| ("rewrite", wording::made_by("ECS", it))));
    if let Some(edits) = &diagnosis.edits {
        let heading = if edits.is_empty() && diagnosis.unexplained.is_empty() {
            "as it should have looked: no changes"
        } else {
            "as it should have looked:"
        };
        rows.push(("plan", heading.to_owned()));
        rows.extend(edits.iter().map(|edit| ("plan", plan_line(edit))));
        let doubt = "  # your edit, or a rewrite by ECS that the twin does not know";
        rows.extend(diagnosis.unexplained.iter().map(|it| ("plan", plan_line(it) + doubt)));
    }
    rows.extend(diagnosis.remarks.iter().map(|remark| ("note", remark.clone())));
    rows
}

fn plan_line(edit: &Difference) -> String {
    let (place, old, new) =
        (&edit.place, wording::value(&edit.before), wording::value(&edit.after));
    match edit.change {
        Change::Added => format!("+ {place} = {new}"),
        Change::Removed => format!("- {place} = {old}"),
        Change::Changed => format!("~ {place} = {old} -> {new}"),
        Change::Reordered => format!("~ {place} is reordered"),
    }
}

fn summary(outcome: &Outcome) -> String {
    let report = outcome.report();
    let is_definition = |verdict: &Verdict| {
        let is_decided = |it: &Diagnosis| it.status != Status::Undecided;
        verdict.diagnosis.as_ref().is_some_and(is_decided)
            && verdict.resource.as_ref().is_some_and(|it| it.action.is_none() && it.known.is_none())
    };
    let mut totals = if !outcome.verdicts.is_empty() && outcome.verdicts.iter().all(is_definition) {
        definition_totals(&Vec::from_iter(outcome.diagnoses()))
    } else {
        words::totals(outcome.resources())
    };
    if let count @ 1.. = outcome.errors.len() + outcome.gaps.len() {
        totals += &format!(", and {} not checked in full", wording::counted(count, "input"));
    }
    let mut text = style(totals).bold().to_string();
    if !outcome.settings.is_empty() {
        text +=
            &format!(": checked with {} on {}", inert(&report.provider), inert(&report.backend));
    } else if outcome.resources().any(|it| it.provider.is_some()) {
        text += &format!(": checked with {}", inert(&report.provider));
    }
    let is_edit =
        |it: &CheckedResource| it.status == resource::Status::Changes && !it.causes.is_empty();
    if outcome.resources().any(is_edit) {
        text += "\nA change that is not known to recur is taken for an edit. If you made none, give --applied.";
    }
    text
}

fn definition_totals(diagnoses: &[&Diagnosis]) -> String {
    let count = |status| diagnoses.iter().filter(|it| it.status == status).count();
    let mut totals = match (count(Status::Settles), diagnoses.len()) {
        (1, 1) => "the definition settles".to_owned(),
        (0, 1) => "the definition does not settle".to_owned(),
        (settling, all) => format!("{settling} of {all} definitions settle"),
    };
    if let refused @ 1.. = count(Status::Refused) {
        totals += &format!(", {refused} refused");
    }
    if diagnoses
        .iter()
        .any(|it| it.status == Status::Settles && it.findings.iter().any(|it| !it.advisory))
    {
        totals += ", but the edit is mishandled";
    }
    totals
}
