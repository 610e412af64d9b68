//! A finding in words, for every form of report. The text is plain, and may hold users' own.

mod edits;
mod values;

pub(crate) use values::{contrast, counted, some_of, value};

use crate::format::group::Behaviour;
use crate::format::{ProofRule, ReportedEvidence, ReportedFinding};
use permadiff_ecs::TASK;
use permadiff_ecs::normalize::Rule;
use permadiff_engine::diff::{Change, Difference, Form, diff};
use permadiff_engine::law::Law;
use permadiff_engine::schema::Schema;
use permadiff_engine::violation::Symptom;
use permadiff_engine::{FailureKind, UNKNOWN};
use serde_json::Value;

/// A labelled line about a finding.
pub(crate) type Row = (&'static str, String);

/// The kind of a finding in two words, and what happens in a sentence.
pub(crate) fn headline(finding: &ReportedFinding) -> (&'static str, String) {
    let resource = &finding.resource_type;
    let verb = |replaces: &bool| if *replaces { "replaced" } else { "updated" };
    match &finding.symptom {
        Symptom::PerpetualDiff { replaces } => {
            ("perpetual diff", format!("{resource} is {} on every apply", verb(replaces)))
        }
        Symptom::OneOffDiff { replaces } => (
            "one-off diff",
            format!("{resource} is {} by a second apply, then converges", verb(replaces)),
        ),
        Symptom::Drift { cycle } => (
            "drift",
            format!(
                "the stored {resource}, applied again, {}",
                match cycle {
                    Some(1) => "reads back changed and then comes to rest".to_owned(),
                    Some(length) => format!("goes round a cycle of {length}"),
                    None => "keeps changing".to_owned(),
                }
            ),
        ),
        Symptom::Rewritten => {
            ("not idempotent", format!("a planned {resource} is rewritten when planned again"))
        }
        Symptom::UnsteadyRefresh => {
            ("not idempotent", format!("a second refresh changes {resource} again"))
        }
        Symptom::MissedChange => {
            ("missed change", format!("a real edit to {resource} plans nothing"))
        }
        Symptom::NeverSent => {
            ("missed change", format!("part of {resource} is dropped, so editing it plans nothing"))
        }
        Symptom::NeedlessChange { replaces } => (
            "needless change",
            format!("{resource} is {} for an edit that means nothing", verb(replaces)),
        ),
        Symptom::NoisyPlan => {
            ("noisy plan", format!("the plan for one edit to {resource} shows others too"))
        }
        Symptom::EchoedDefaults => (
            "noisy plan",
            format!("every real diff of {resource} also prints the server's defaults"),
        ),
        Symptom::Failure(failure) => match failure.kind {
            FailureKind::Crash => ("crash", format!("the provider dies on this {resource}")),
            FailureKind::Hang => {
                ("hang", format!("the provider never answers for this {resource}"))
            }
            FailureKind::ErrorAfterWrite => {
                ("late error", format!("the provider fails after {resource} was written"))
            }
            FailureKind::Lost => {
                ("lost resource", format!("a refresh drops {resource}, though it exists"))
            }
        },
        Symptom::InheritedDiff { replaces } if finding.law == Law::Imports => {
            ("import diff", format!("{resource} is {} after import", verb(replaces)))
        }
        Symptom::InheritedDiff { replaces } => {
            ("upgrade diff", format!("{resource} is {} after the upgrade", verb(replaces)))
        }
        Symptom::NewlySent => (
            "upgrade diff",
            format!("the upgrade sends parts of {resource} that were dropped before"),
        ),
    }
}

/// The kind of a finding for a list, where no sentence says that it replaces or loses something.
pub(super) fn harm(finding: &ReportedFinding) -> &'static str {
    match finding.symptom {
        Symptom::PerpetualDiff { replaces: true } => "replacement",
        Symptom::OneOffDiff { replaces: true } => "one-off replace",
        Symptom::PerpetualDiff { .. } if is_lost_edit(finding) => "lost edit",
        _ => headline(finding).0,
    }
}

pub(super) fn is_lost_edit(finding: &ReportedFinding) -> bool {
    is_after_edit(finding) && Behaviour::of(finding).is_lost_edit()
}

/// Whether it is a diff of a resource that is updated in place, which a task definition never is.
fn is_after_edit(finding: &ReportedFinding) -> bool {
    finding.law == Law::Converges
        && !finding.is_of_task_definition()
        && *finding.last() != finding.task
}

/// The line by which a finding is told from the others.
pub(super) fn gist(finding: &ReportedFinding) -> String {
    finding.causes.first().map_or_else(|| headline(finding).1, |_| causes(finding).swap_remove(0))
}

/// Every row of a finding, in the order in which they are read.
pub(crate) fn rows(finding: &ReportedFinding) -> Vec<Row> {
    let mut rows: Vec<Row> = causes(finding).into_iter().map(|line| ("cause", line)).collect();
    if let Symptom::Failure(failure) = &finding.symptom {
        rows.push(("error", failure.message.clone()));
        rows.extend(failure.frames.first().map(|frame| ("at", frame.clone())));
    }
    // For these the causes are the edit.
    let shows_edit = finding.law == Law::Survives
        || matches!(finding.symptom, Symptom::MissedChange | Symptom::NeedlessChange { .. });
    if let Some(edit) = &finding.edit
        && *edit != finding.task
        && !shows_edit
    {
        rows.push(("edit", instructions(finding, &finding.task, edit)));
    }
    rows.extend(noise(finding).map(|line| ("noise", line)));
    rows.extend(fix(finding).map(|line| ("fix", line)));
    rows.extend(reference(finding).map(|line| ("reference", line)));
    if let [_, others @ ..] = &finding.types[..]
        && !others.is_empty()
    {
        rows.push(("types", format!("also {}", others.join(", "))));
    }
    rows.push(("evidence", evidence(finding)));
    rows.extend(proof(finding));
    match finding.confirmed {
        Some(true) => rows.push(("tofu", "reproduces it".to_owned())),
        Some(false) => {
            rows.push(("tofu", "does not reproduce it, which is a fault of permadiff".to_owned()));
        }
        None => {}
    }
    rows.extend(finding.scenario.clone().map(|folder| ("repro", folder)));
    rows
}

/// Why the requests make it the provider's fault, and those requests.
pub(crate) fn proof(finding: &ReportedFinding) -> Vec<Row> {
    let Some(proof) = &finding.proof else { return Vec::new() };
    let why = match proof.rule {
        ProofRule::NoWrite => "the edit is planned in place, and its apply sends no write",
        ProofRule::NeverSent => "the value is in none of the requests of its apply",
        ProofRule::CrashBeforeRequest => "the provider crashes before its first request",
    };
    let requests = proof.requests.iter().map(|request| ("requests", request.clone()));
    [("proof", why.to_owned())].into_iter().chain(requests).collect()
}

pub(crate) fn causes(finding: &ReportedFinding) -> Vec<String> {
    if finding.symptom == Symptom::EchoedDefaults {
        let name =
            |cause: &Difference| cause.path.rsplit('.').next().unwrap_or_default().to_owned();
        return vec![finding.causes.iter().map(name).collect::<Vec<_>>().join(", ")];
    }
    finding.causes.iter().map(|difference| cause(finding, difference)).collect()
}

/// One cause, told from the side of whoever made the difference.
pub(crate) fn cause(finding: &ReportedFinding, cause: &Difference) -> String {
    if !is_after_edit(finding) {
        return difference(finding, cause);
    }
    edits::lost_edit(finding, cause)
        .unwrap_or_else(|| format!("after the edit, {}", difference(finding, cause)))
}

fn difference(finding: &ReportedFinding, cause: &Difference) -> String {
    let place = &cause.place;
    let new = value(&cause.after);
    let actor = match finding.symptom {
        Symptom::Failure(_) if finding.edit.is_none() => {
            return match cause.form {
                Form::Mistyped => format!("{place} has the wrong type: {new}"),
                Form::Incomplete => format!("{place} lacks a needed member: {new}"),
                _ => format!("{place} is {new}"),
            };
        }
        Symptom::NeverSent | Symptom::NewlySent => {
            return format!("{place}: never reaches the server");
        }
        Symptom::MissedChange | Symptom::NeedlessChange { .. } | Symptom::Failure(_) => "the edit",
        Symptom::Rewritten | Symptom::UnsteadyRefresh | Symptom::Drift { .. } => "the second pass",
        _ if cause.before.is_none() && cause.after.is_none() => {
            return format!("{place}: planned as changed, though no value differs");
        }
        _ if cause.before.as_ref().is_some_and(|value| value == UNKNOWN) => {
            return format!("{place}: planned as known only after apply");
        }
        _ if let Some(inside) = values::inside_json(cause) => {
            return format!("{place}: inside its JSON, {inside}");
        }
        // Either side may have done it: a provider that drops a value leaves ECS to fill the gap.
        _ if cause.change == Change::Changed && cause.form != Form::Respelled => {
            let (old, new) = if finding.is_of_task_definition() {
                (value(&cause.before), new)
            } else {
                values::contrast(cause)
            };
            return format!("{place}: {old} comes back as {new}");
        }
        _ if !finding.rules.is_empty() && finding.is_of_task_definition() => "ECS",
        _ => "the state",
    };
    made_by(actor, cause)
}

/// A difference, as something that `actor` does.
pub(crate) fn made_by(actor: &str, cause: &Difference) -> String {
    let (place, old, new) = (&cause.place, value(&cause.before), value(&cause.after));
    let action = match (cause.change, cause.form) {
        (_, Form::Respelled) => format!("respells the key {old} as {new}"),
        (Change::Added, _) => format!("adds {new}"),
        (Change::Removed, Form::Repeated) => "drops an entry that repeats a name".to_owned(),
        (Change::Removed, Form::Incomplete) => format!("drops the incomplete entry {old}"),
        (Change::Removed, _) => format!("drops {old}"),
        (Change::Changed, _) => format!("turns {old} into {new}"),
        (Change::Reordered, _) => "changes the order".to_owned(),
    };
    format!("{place}: {actor} {action}")
}

/// How much of the plan is harmless, if any is.
pub(crate) fn noise(finding: &ReportedFinding) -> Option<String> {
    harmless(finding.noise)
}

/// That `count` differences in a plan are harmless, unless there are none.
pub(crate) fn harmless(count: usize) -> Option<String> {
    match count {
        0 => None,
        1 => Some("1 other difference in the plan is harmless".to_owned()),
        count => Some(format!("{count} other differences in the plan are harmless")),
    }
}

/// The checked fix; for a diff that has none, a line that says so.
pub(crate) fn fix(finding: &ReportedFinding) -> Option<String> {
    match &finding.fix {
        Some(fixed) => Some(format!(
            "{} (checked: the plan is then empty)",
            instructions(finding, finding.last(), fixed)
        )),
        None if finding.law == Law::Converges => {
            Some("none found that leaves the resource as it is".to_owned())
        }
        None => None,
    }
}

pub(crate) fn instructions(finding: &ReportedFinding, before: &Value, after: &Value) -> String {
    if !finding.is_of_task_definition() {
        return edits::instructions(before, after).join("; ");
    }
    diff(before, after, &TASK).iter().map(instruction).collect::<Vec<_>>().join("; ")
}

/// A report is shown without its provider, so only a schema that is built in is at hand.
pub(super) fn schema_of(finding: &ReportedFinding) -> &'static Schema {
    if finding.is_of_task_definition() { &TASK } else { &Schema::Any }
}

pub(crate) fn instruction(step: &Difference) -> String {
    match (step.change, step.form) {
        (_, Form::Respelled) => format!("spell {} as {}", step.place, value(&step.after)),
        (Change::Removed, Form::Repeated) => format!("remove the extra {}", step.place),
        (Change::Removed, _) => format!("remove {}", step.place),
        (Change::Reordered, _) => format!("reorder {}", step.place),
        (Change::Added | Change::Changed, _) => {
            format!("set {} to {}", step.place, value(&step.after))
        }
    }
}

/// How the reference normalizer fares on the case, and by which rule.
pub(crate) fn reference(finding: &ReportedFinding) -> Option<String> {
    let comparison = finding.reference.as_ref()?;
    Some(match &comparison.rules[..] {
        _ if !comparison.passes => "does not pass this case either".to_owned(),
        [] => "passes".to_owned(),
        [id] => match Rule::named(id) {
            Ok(rule) => format!("passes, by its rule {id}: {}", rule.summary),
            Err(_) => format!("passes, by its rule {id}"),
        },
        ids => format!("passes, by its rules {}", ids.join(", ")),
    })
}

pub(crate) fn evidence_label(evidence: ReportedEvidence) -> &'static str {
    match evidence {
        ReportedEvidence::Unsure => "unsure",
        ReportedEvidence::Emulator => "seen on an emulator; not run on AWS",
        ReportedEvidence::Documented => "documented by AWS",
        ReportedEvidence::Recorded => "recorded on AWS",
        ReportedEvidence::ProviderOnly => "provider only: holds on any backend",
        ReportedEvidence::Server => "seen on a real server",
        ReportedEvidence::State => "seen in your state",
        ReportedEvidence::Aws => "seen on AWS",
    }
}

pub(crate) fn evidence(finding: &ReportedFinding) -> String {
    let label = match finding.evidence {
        ReportedEvidence::ProviderOnly if finding.is_of_task_definition() => {
            "provider only: needs no rule of the twin"
        }
        evidence => evidence_label(evidence),
    };
    let mut line = label.to_owned();
    if !finding.rules.is_empty() {
        line += &format!(" ({})", finding.rules.join(", "));
    }
    if !finding.open_questions.is_empty() {
        line += &format!("; open question: {}", finding.open_questions.join(", "));
    }
    line
}
