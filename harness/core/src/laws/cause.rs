//! Which differences make a plan non-empty, measured by asking the subject.

use super::Trial;
use crate::breach::{Breach, Lead, Symptom};
use crate::diff::{Change, Difference, Form, blend, diff};
use crate::lab::{Fault, Plan, State, UNKNOWN};
use crate::law::Law;
use crate::path::within;
use crate::shape::Shape;
use serde_json::Value;

/// The differences that `plan` prints and a reader must weigh, from the configuration's side to
/// the state's. Left out are values that turn unknown, and the resource's own attributes going
/// between null and a zero value, which the plugin SDK does not tell apart.
pub fn printed(plan: &Plan, shape: &'static Shape) -> Vec<Difference> {
    let mut differences = diff(&plan.after, &plan.before, shape);
    differences.retain(|difference| {
        let is_zero = |value: &Option<Value>| value.as_ref().is_none_or(is_zero);
        let in_json_text = difference.at.is_in_json_text(shape);
        // Outside its JSON text, a task definition's lists are sets or maps.
        let is_set_order = difference.change == Change::Reordered && !matches!(shape, Shape::Any);
        let unknown = difference.before.as_ref().is_some_and(|value| value == UNKNOWN);
        let is_void = is_set_order || is_zero(&difference.before) && is_zero(&difference.after);
        !unknown && (in_json_text || !is_void)
    });
    differences
}

fn is_zero(value: &Value) -> bool {
    Form::of(value) != Form::Plain || *value == false || *value == 0
}

impl Trial<'_> {
    /// The plan, unless it is empty as `law` counts.
    pub(super) fn plan_for(
        &mut self,
        law: Law,
        definition: &Value,
        state: State,
    ) -> Result<Option<Plan>, Fault> {
        Ok(self.subject.plan(definition, state)?.filter(|plan| self.counts(law, plan)))
    }

    /// Whether `law` takes `plan` for a change: inherited state may differ in zero values.
    pub(super) fn counts(&self, law: Law, plan: &Plan) -> bool {
        let strict = matches!(law, Law::Converges | Law::Upgrades);
        strict || plan.replaces || !self.significant(plan).is_empty()
    }

    /// What a plan prints, less the members that never reach the backend.
    pub(super) fn significant(&self, plan: &Plan) -> Vec<Difference> {
        let mut differences = printed(plan, self.shape);
        if let Shape::Object(fields) = self.shape {
            differences.retain(|found| fields.iter().any(|field| within(&found.path, field.name)));
        }
        differences
    }

    /// The breach that `plan`, of `definition` against `state`, is. Its causes are the fewest
    /// differences towards `target` that, taken over into the definition, make the plan empty.
    pub(super) fn blame(
        &mut self,
        law: Law,
        symptom: Symptom,
        (definition, target): (&Value, &Value),
        state: State,
        plan: &Plan,
    ) -> Result<Breach, Fault> {
        let shape = self.shape;
        let differences = diff(definition, target, shape);
        let all: Vec<usize> = (0..differences.len()).collect();
        let is_hinted = |&index: &usize| {
            let lead = Lead::Cause(law, differences[index].signature());
            self.hints.iter().any(|hint| hint.is_like(&lead))
        };
        let hinted: Vec<usize> = all.iter().copied().filter(is_hinted).collect();
        let mut residue = plan.clone();
        let mut settles = |chosen: &[usize]| {
            match self.plan_for(law, &blend(definition, target, shape, chosen), state) {
                Ok(None) => return Ok(true),
                Ok(Some(plan)) if printed(&plan, shape).len() < printed(&residue, shape).len() => {
                    residue = plan
                }
                // A blend is the harness's own input: what it provokes is no finding.
                Ok(Some(_)) | Err(Fault::Refused(_) | Fault::Broke(_)) => {}
                Err(fault) => return Err(fault),
            }
            Ok(false)
        };
        // Taking all can overshoot: a state may hold values that no configuration should.
        let member = |index: usize| differences[index].at.0.first();
        let by_member = all.chunk_by(|&one, &other| member(one) == member(other));
        let mut groups = vec![&hinted[..], &all];
        groups.extend(by_member);
        groups.dedup();
        let mut chosen = None;
        for group in groups.into_iter().filter(|group| !group.is_empty()) {
            if settles(group)? {
                chosen = Some(fewest(&[], group, &mut settles)?);
                break;
            }
        }
        let (causes, patched) = match chosen {
            Some(chosen) => (
                chosen.iter().map(|&index| differences[index].clone()).collect(),
                Some(blend(definition, target, shape, &chosen)),
            ),
            None => (forced(&residue, shape), None),
        };
        let noise = printed(plan, shape).len().saturating_sub(causes.len());
        let breach = Breach { noise, patched, ..Breach::new(law, symptom, causes) };
        Ok(match breach.patched {
            Some(_) => breach.between(definition, target, differences),
            None => breach.between(&residue.after, &residue.before, printed(&residue, shape)),
        })
    }
}

/// The causes of a plan that no change to the definition empties: what it shows where it forces.
pub(super) fn forced(plan: &Plan, shape: &'static Shape) -> Vec<Difference> {
    let is_forcing = |found: &Difference| {
        plan.forcing.is_empty() || plan.forcing.iter().any(|member| within(&found.path, member))
    };
    let mut causes: Vec<_> = printed(plan, shape).into_iter().filter(is_forcing).collect();
    if causes.is_empty() {
        let unseen = |member: &String| Difference::at_pattern(member, Change::Changed);
        causes.extend(plan.forcing.iter().map(unseen));
    }
    if causes.is_empty() {
        causes = diff(&plan.after, &plan.before, shape);
    }
    if causes.is_empty() {
        causes.push(Difference::at_pattern("(computed attributes)", Change::Changed));
    }
    causes
}

/// A subset of `candidates`, none of it spare, that settles the plan together with `base`.
/// All of `candidates` with `base` must settle it, and `base` alone must not. Halving takes about
/// log n plans for each cause.
fn fewest(
    base: &[usize],
    candidates: &[usize],
    settles: &mut impl FnMut(&[usize]) -> Result<bool, Fault>,
) -> Result<Vec<usize>, Fault> {
    if candidates.len() <= 1 {
        return Ok(candidates.to_vec());
    }
    let (first, second) = candidates.split_at(candidates.len() / 2);
    let with_first = [base, first].concat();
    if settles(&with_first)? {
        return fewest(base, first, settles);
    }
    let of_second = fewest(&with_first, second, settles)?;
    let with_second = [base, &of_second].concat();
    if settles(&with_second)? {
        return Ok(of_second);
    }
    Ok([fewest(&with_second, first, settles)?, of_second].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halving_finds_exactly_the_differences_that_matter() {
        let all: Vec<usize> = (0..40).collect();
        for needed in [vec![0], vec![39], vec![3, 4, 31]] {
            let mut settles = |chosen: &[usize]| Ok(needed.iter().all(|n| chosen.contains(n)));
            assert_eq!(fewest(&[], &all, &mut settles).unwrap(), needed);
        }
    }
}
