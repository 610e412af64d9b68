//! Diagnoses for a terminal.

use crate::format::Report;
use crate::format::ReportedFinding;
use crate::format::diagnosis::{Diagnosis, LocatedCause, Status};
use crate::report;
use crate::report::wording::{self, Row};
use console::style;
use permadiff_common::terminal::inert;
use permadiff_engine::diff::{Change, Difference, Form};
use permadiff_engine::law::Law;
use permadiff_engine::violation::Symptom;

/// A block for each definition and symptom, then a line that sums them up.
pub(crate) fn render(diagnoses: &[Diagnosis], report: &Report) -> String {
    let mut parts: Vec<String> = diagnoses.iter().flat_map(blocks).collect();
    parts.push(summary(diagnoses, report));
    parts.join("\n\n")
}

fn blocks(diagnosis: &Diagnosis) -> Vec<String> {
    let title = diagnosis.name.as_ref().unwrap_or(&diagnosis.file);
    let mut findings: Vec<&ReportedFinding> = diagnosis.findings.iter().collect();
    findings.sort_by_key(|finding| (finding.advisory, finding.law, finding.harm()));
    let mut groups = findings.chunk_by(|one, other| one.symptom == other.symptom).peekable();
    let mut closing = closing_rows(diagnosis);
    let mut blocks = Vec::new();
    if diagnosis.status == Status::Settles && findings.iter().all(|finding| finding.advisory) {
        let sentence = format!("{title} plans empty once applied");
        blocks.push(report::titled(
            style("settles").green(),
            &sentence,
            &std::mem::take(&mut closing),
        ));
    }
    while let Some(group) = groups.next() {
        let mut rows = rows(diagnosis, group);
        if groups.peek().is_none() {
            rows.append(&mut closing);
        }
        let named = ReportedFinding { resource_type: title.clone(), ..group[0].clone() };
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
        rows.extend(noise(diagnosis));
        rows.extend(diagnosis.fix.iter().map(|step| ("fix", wording::instruction(step))));
        let verdict = match diagnosis.fixed {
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

fn noise(diagnosis: &Diagnosis) -> Option<Row> {
    let harmless = wording::harmless(diagnosis.noise.len())?;
    Some(("noise", format!("{harmless}: {}", names(&diagnosis.noise))))
}

/// The rows that are about the definition, and not about a finding.
fn closing_rows(diagnosis: &Diagnosis) -> Vec<Row> {
    let mut rows = Vec::new();
    if diagnosis.status == Status::Settles {
        rows.extend(noise(diagnosis));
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

/// The last name in the path of each difference, once: enough to know them in a plan.
fn names(differences: &[Difference]) -> String {
    let mut names: Vec<String> = Vec::new();
    for difference in differences {
        let last = difference.path.rsplit('.').next().unwrap_or_default().trim_end_matches("[]");
        let name = match (difference.change, difference.form) {
            (Change::Reordered, _) => format!("the order of {last}"),
            (_, Form::Respelled) => "the case of keys".to_owned(),
            _ => last.to_owned(),
        };
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names.join(", ")
}

fn summary(diagnoses: &[Diagnosis], report: &Report) -> String {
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
    let (provider, backend) = (inert(&report.provider), inert(&report.backend));
    format!("{}: checked with {provider} on {backend}", style(totals).bold())
}
