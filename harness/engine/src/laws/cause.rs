//! Which differences make a plan non-empty, measured by asking the provider.

use super::Trial;
use crate::diff::{Change, Difference, Form, blend, diff};
use crate::id::NO_VISIBLE_CAUSE;
use crate::law::Law;
use crate::model::Model;
use crate::path::within;
use crate::schema::Computed;
use crate::violation::{Signature, Symptom, Violation};
use crate::{Fault, Plan, StateId, UNKNOWN, unless_failed};
use serde_json::Value;

/// The differences that `plan` prints and a reader must weigh, from the configuration's side to
/// the state's. That leaves out computed and unknown values, and an order that means nothing. Under
/// the legacy type system it also leaves out null against a zero value.
pub fn printed(plan: &Plan, model: &dyn Model) -> Vec<Difference> {
    let schema = model.schema();
    let mut differences = diff(&plan.after, &plan.before, schema);
    differences.retain(|difference| {
        if is_unknown(difference) {
            return false;
        }
        if difference.at.is_in_json_text(schema) {
            return true;
        }
        let is_computed =
            difference.at.attributes(schema).any(|it| it.computed == Computed::Always);
        let is_reshuffle =
            difference.change == Change::Reordered && !model.order_matters(&difference.path);
        let is_zero_against_null =
            plan.legacy_type_system && is_zero(&difference.before) && is_zero(&difference.after);
        !(is_computed || is_reshuffle || is_zero_against_null)
    });
    differences
}

fn is_unknown(difference: &Difference) -> bool {
    difference.before.as_ref().is_some_and(|value| value == UNKNOWN)
}

fn is_zero(value: &Option<Value>) -> bool {
    value.as_ref().is_none_or(|it| Form::of(it) != Form::Plain || *it == false || *it == 0)
}

/// A plan that should have been empty.
pub(super) struct Unwanted<'a> {
    pub(super) law: Law,
    pub(super) symptom: Symptom,
    pub(super) plan: &'a Plan,
    /// What was planned, and against which state.
    pub(super) configuration: &'a Value,
    pub(super) state: StateId,
}

impl Trial<'_> {
    /// The plan, unless `law` counts it as empty.
    pub(super) fn plan_for(
        &mut self,
        law: Law,
        configuration: &Value,
        state: StateId,
    ) -> Result<Option<Plan>, Fault> {
        Ok(self.driver.plan(configuration, state)?.filter(|plan| self.counts(law, plan)))
    }

    /// Whether `law` takes `plan` for a change. Most laws excuse one that prints nothing of weight.
    pub(super) fn counts(&self, law: Law, plan: &Plan) -> bool {
        let is_strict = matches!(law, Law::Converges | Law::Upgrades);
        is_strict || plan.replaces || !self.significant(plan).is_empty()
    }

    /// What a plan prints, less the attributes that the model leaves out as the provider's own.
    pub(super) fn significant(&self, plan: &Plan) -> Vec<Difference> {
        let attributes = self.target.schema().attributes();
        let mut differences = printed(plan, self.target.model);
        differences.retain(|found| attributes.iter().any(|it| within(&found.path, &it.name)));
        differences
    }

    /// The violation that `unwanted` is. Its causes are the fewest differences towards `other` that
    /// make the plan empty when the configuration takes them over.
    pub(super) fn blame(&mut self, unwanted: Unwanted, other: &Value) -> Result<Violation, Fault> {
        let Unwanted { law, symptom, plan, configuration, state } = unwanted;
        let (model, schema) = (self.target.model, self.target.schema());
        let differences = diff(configuration, other, schema);
        let all: Vec<usize> = (0..differences.len()).collect();
        let is_hinted = |&index: &usize| {
            let signature = Signature::Cause(law, differences[index].kind());
            self.hints.iter().any(|hint| hint.is_like(&signature))
        };
        let hinted: Vec<usize> = all.iter().copied().filter(is_hinted).collect();
        let mut shortest = plan.clone();
        let mut empties = |chosen: &[usize]| {
            let blended = blend(configuration, other, schema, chosen);
            match unless_failed(self.plan_for(law, &blended, state))? {
                Some(None) => return Ok::<_, Fault>(true),
                Some(Some(plan))
                    if printed(&plan, model).len() < printed(&shortest, model).len() =>
                {
                    shortest = plan;
                }
                _ => {}
            }
            Ok(false)
        };
        // A state may hold values that no configuration may, so that taking every difference is
        // refused. The differences of each top-level attribute are therefore also tried alone.
        let attribute = |index: usize| differences[index].at.0.first();
        let mut groups = vec![&hinted[..], &all];
        groups.extend(all.chunk_by(|&one, &other| attribute(one) == attribute(other)));
        groups.dedup();
        let mut chosen = None;
        for group in groups.into_iter().filter(|group| !group.is_empty()) {
            if empties(group)? {
                chosen = Some(fewest(&[], group, &mut empties)?);
                break;
            }
        }
        let mut violation = match chosen {
            Some(chosen) => {
                let causes = chosen.iter().map(|&index| differences[index].clone()).collect();
                let patched = Some(blend(configuration, other, schema, &chosen));
                Violation { patched, ..Violation::new(law, symptom, causes) }.between(
                    configuration,
                    other,
                    differences,
                )
            }
            None => shown_by(&shortest, law, symptom, model),
        };
        violation.noise = printed(plan, model).len().saturating_sub(violation.causes.len());
        Ok(violation)
    }
}

/// The violation that `plan` is, going only by what it shows. This is for a plan that no change to
/// the configuration empties.
pub(super) fn shown_by(plan: &Plan, law: Law, symptom: Symptom, model: &dyn Model) -> Violation {
    let is_forcing = |found: &Difference| {
        plan.forcing.is_empty() || plan.forcing.iter().any(|name| within(&found.path, name))
    };
    let unseen = |name: &str| Difference::at_pattern(name, Change::Changed);
    let (unknown, known): (Vec<_>, Vec<_>) =
        diff(&plan.after, &plan.before, model.schema()).into_iter().partition(is_unknown);
    let best_first = [
        printed(plan, model).into_iter().filter(is_forcing).collect(),
        plan.forcing.iter().map(|name| unseen(name)).collect(),
        known,
        unknown,
    ];
    let causes = best_first.into_iter().find(|causes| !causes.is_empty());
    Violation::new(law, symptom, causes.unwrap_or_else(|| vec![unseen(NO_VISIBLE_CAUSE)])).between(
        &plan.after,
        &plan.before,
        printed(plan, model),
    )
}

/// A subset of `candidates`, none of it spare, that empties the plan together with `base`.
/// All of `candidates` with `base` must empty it, and `base` alone must not. Halving takes about
/// log n plans for each cause.
pub fn fewest<E>(
    base: &[usize],
    candidates: &[usize],
    empties: &mut impl FnMut(&[usize]) -> Result<bool, E>,
) -> Result<Vec<usize>, E> {
    if candidates.len() <= 1 {
        return Ok(candidates.to_vec());
    }
    let (first, second) = candidates.split_at(candidates.len() / 2);
    let with_first = [base, first].concat();
    if empties(&with_first)? {
        return fewest(base, first, empties);
    }
    let of_second = fewest(&with_first, second, empties)?;
    let with_second = [base, &of_second].concat();
    if empties(&with_second)? {
        return Ok(of_second);
    }
    Ok([fewest(&with_second, first, empties)?, of_second].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halving_finds_exactly_the_differences_that_matter() {
        let all: Vec<usize> = (0..40).collect();
        for needed in [vec![0], vec![39], vec![3, 4, 31]] {
            let mut empties =
                |chosen: &[usize]| Ok::<_, Fault>(needed.iter().all(|n| chosen.contains(n)));
            assert_eq!(fewest(&[], &all, &mut empties).unwrap(), needed);
        }
    }
}
