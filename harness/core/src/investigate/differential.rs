//! How the reference normalizer fares on a finding's case.

use crate::breach::{Breach, Symptom};
use crate::case::Case;
use crate::diff::diff;
use crate::ecs::TASK;
use crate::finding::Comparison;
use crate::laws::{Trial, Verdict};
use crate::normalize::{Normalizer, RULES, Reference, Rule};
use crate::reference::{InProcess, NormalizerLab, Registry};
use crate::twin::Rules;

/// Whether the reference normalizer keeps the law on `case`, and by which of its rules.
pub(super) fn compare_with_reference(case: &Case, breach: &Breach) -> Comparison {
    let lab = NormalizerLab::on_twin(Reference::default());
    let verdict =
        Trial::open(&lab, &Rules::default(), &[]).and_then(|mut it| it.check(breach.law, case));
    let passes = matches!(verdict, Ok(Verdict::Holds));
    // The two documents that the subject should have found equal at the causes.
    let written = case.documents().last().unwrap_or(&case.definition);
    let other = match breach.symptom {
        Symptom::NeedlessChange { .. } => Some(case.definition.clone()),
        _ => InProcess.round_trip(&TASK.canonical(written), &Rules::default()).ok(),
    };
    let is_needed = |rule: &&Rule| {
        let weaker = Reference::default().without(rule);
        let differences = other
            .iter()
            .flat_map(|other| diff(&weaker.normalize(written), &weaker.normalize(other), &TASK));
        differences
            .into_iter()
            .any(|found| breach.causes.iter().any(|cause| cause.path == found.path))
    };
    let rules = RULES.iter().filter(|_| passes).filter(is_needed).map(|rule| rule.id.to_owned());
    Comparison { passes, rules: rules.collect() }
}
