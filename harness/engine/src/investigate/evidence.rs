//! What a violation rests on. On a twin, that is found by replaying it on each variant.

use super::{Investigator, Replay};
use crate::case::Case;
use crate::diff::Change;
use crate::finding::Evidence;
use crate::law::Law;
use crate::violation::{Symptom, Violation};
use crate::{FailureKind, Fault, Fidelity, Target, Twin, Variant};
use serde_json::Value;
use std::collections::BTreeSet;

#[derive(Clone, Debug)]
pub struct Support {
    /// The weakest part of it.
    pub evidence: Evidence,
    /// The twin's rules without which one of the causes disappears.
    pub rules: Vec<String>,
    /// The open questions with an answer under which the whole violation disappears.
    pub open_questions: Vec<String>,
}

impl From<Evidence> for Support {
    fn from(evidence: Evidence) -> Self {
        Self { evidence, rules: Vec::new(), open_questions: Vec::new() }
    }
}

impl Support {
    /// Adds what the model's verdict on the edit rests on, if `violation` needs that verdict.
    pub(super) fn add_meanings(&mut self, target: Target, case: &Case, violation: &Violation) {
        use Symptom::{MissedChange, NeedlessChange, NeverSent};
        if matches!(violation.symptom, MissedChange | NeverSent | NeedlessChange { .. })
            && let Some(edit) = &case.edit
            && let Some(mut more) = target.model.support_for_meanings(&case.configuration, edit)
        {
            self.evidence = self.evidence.min(more.evidence);
            more.rules.retain(|rule| !self.rules.contains(rule));
            self.rules.extend(more.rules);
        }
    }
}

/// Weighs `violation`, which `case` shows on `target`. Only the causes that it lists are followed.
pub fn weigh(target: Target, case: &Case, violation: &Violation) -> Result<Support, Fault> {
    if let Some(twin) = target.twin() {
        return weigh_on_twin(target, twin, case, violation);
    }
    let mut evidence = match target.backend.fidelity() {
        Fidelity::Twin | Fidelity::Emulator => Evidence::Emulator,
        Fidelity::Server => Evidence::Server,
        Fidelity::Cloud => Evidence::Cloud,
    };
    let mut open_questions = Vec::new();
    if let Some(question) = question_for_backend(target, violation)
        && target.backend.sandbox(target.model.resource_type(), Variant::Usual).is_none()
    {
        evidence = Evidence::Unsure;
        open_questions.push(question.to_owned());
    }
    Ok(Support { evidence, rules: Vec::new(), open_questions })
}

/// What a sound provider could be doing here, which only the backend could rule out.
fn question_for_backend(target: Target, violation: &Violation) -> Option<&'static str> {
    match &violation.symptom {
        Symptom::Failure(failure) if failure.kind == FailureKind::Hang => {
            Some("provider-waits-for-server")
        }
        // No import can bring back a password, or a flag that only steers the provider.
        Symptom::InheritedDiff { replaces } if violation.law == Law::Imports => {
            let may_be_local = violation.causes.iter().all(|cause| {
                let is_secret = cause.at.attributes(target.schema()).any(|it| it.is_sensitive);
                cause.change == Change::Removed && (is_secret || !replaces)
            });
            may_be_local.then_some("attribute-never-read-back")
        }
        _ => None,
    }
}

fn weigh_on_twin(
    target: Target,
    twin: &dyn Twin,
    case: &Case,
    violation: &Violation,
) -> Result<Support, Fault> {
    let (investigator, signatures) = (Investigator::new(target), violation.signatures());
    let replay = |variant| investigator.replay_law(violation.law, variant, case, &signatures);
    // What shows only beside other resources cannot be varied, so the twin is just an emulator for it.
    let Some(Replay { requests, .. }) = replay(Variant::Usual)? else {
        return Ok(Support::from(Evidence::Emulator));
    };
    let mut support = Support::from(Evidence::ProviderOnly);
    for (rule, evidence) in twin.rules() {
        let variant = Variant::WithoutRule(rule);
        if answers_otherwise(target, variant, &requests)
            && !replay(variant)?.is_some_and(|it| has_every_cause(&it.violation, violation))
        {
            support.rules.push(rule.to_owned());
            support.evidence = support.evidence.min(evidence);
        }
    }
    for (question, answers) in twin.questions() {
        for variant in answers.into_iter().map(Variant::Assuming) {
            if answers_otherwise(target, variant, &requests)
                && !replay(variant)?
                    .is_some_and(|it| signatures.iter().any(|own| it.violation.shows(own)))
            {
                support.open_questions.push(question.to_owned());
                support.evidence = Evidence::Unsure;
                break;
            }
        }
    }
    support.add_meanings(target, case, violation);
    Ok(support)
}

/// The twin under each other answer to the open `questions`.
pub(super) fn other_answers(target: Target, questions: &[String]) -> Vec<Variant> {
    let mut all = target.twin().map(Twin::questions).unwrap_or_default();
    all.retain(|(id, _)| questions.iter().any(|open| open == id));
    all.into_iter().flat_map(|(_, answers)| answers).map(Variant::Assuming).collect()
}

/// A variant that answers `requests` as usual cannot change the outcome of their trial.
pub(super) fn answers_otherwise(target: Target, variant: Variant, requests: &[Value]) -> bool {
    let Some(twin) = target.twin() else { return false };
    requests.iter().any(|it| twin.answer(it, variant) != twin.answer(it, Variant::Usual))
}

/// The answers to open questions under which one of `requests` would be refused.
pub(super) fn doubts(target: Target, requests: &[Value]) -> BTreeSet<&'static str> {
    let Some(twin) = target.twin() else { return BTreeSet::new() };
    requests.iter().flat_map(|request| twin.doubts(request)).collect()
}

fn has_every_cause(found: &Violation, violation: &Violation) -> bool {
    match (&found.symptom, &violation.symptom) {
        (Symptom::Failure(found), Symptom::Failure(failure)) => found.is_like(failure),
        _ => violation
            .causes
            .iter()
            .all(|cause| found.causes.iter().any(|other| other.kind().is_like(&cause.kind()))),
    }
}
