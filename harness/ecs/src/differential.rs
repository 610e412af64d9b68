//! How the reference normalizer fares on a finding's case.

use crate::TASK;
use crate::driver::NormalizerDrivers;
use crate::normalize::{Normalizer, RULES, Reference, Rule};
use crate::registry::{InProcess, Registry};
use permadiff_engine::case::Case;
use permadiff_engine::diff::diff;
use permadiff_engine::finding::Comparison;
use permadiff_engine::law::Law;
use permadiff_engine::laws::{Trial, Verdict};
use permadiff_engine::model::Model;
use permadiff_engine::violation::{Symptom, Violation};
use permadiff_engine::{Target, Variant};
use std::sync::Arc;

/// Whether the reference normalizer keeps the law on `case`, and by which of its rules.
pub(crate) fn compare(model: &dyn Model, case: &Case, violation: &Violation) -> Comparison {
    // A normalizer's state is already what an import would give, so `converges` stands in for
    // `imports`.
    let law = if violation.law == Law::Imports { Law::Converges } else { violation.law };
    let drivers =
        &NormalizerDrivers { normalizer: Reference::default(), registry: Arc::new(InProcess) };
    let target = Target { model, backend: &InProcess, drivers };
    let verdict = Trial::open(target, &[]).and_then(|mut it| it.check(law, case));
    if !matches!(verdict, Ok(Verdict::Holds)) {
        return Comparison { passes: false, rules: Vec::new() };
    }
    // The two definitions that the provider should have found equal at the causes.
    let written = case.last();
    let other = match violation.symptom {
        Symptom::NeedlessChange { .. } => Some(case.configuration.clone()),
        _ => InProcess.round_trip(&TASK.canonical(written), Variant::Usual).ok(),
    };
    let is_needed = |rule: &&Rule| {
        let Some(other) = &other else { return false };
        let weaker = Reference::default().without(rule);
        let differences = diff(&weaker.normalize(written), &weaker.normalize(other), &TASK);
        differences.iter().any(|found| violation.causes.iter().any(|it| it.path == found.path))
    };
    let rules = RULES.iter().filter(is_needed).map(|rule| rule.id.to_owned());
    Comparison { passes: true, rules: rules.collect() }
}
