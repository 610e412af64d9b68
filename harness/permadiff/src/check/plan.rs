//! Sorts the differences in the user's own plan into edits, noise, and what is neither.
//!
//! The state is set beside what the backend stores for the new configuration. Both have been
//! through ECS's rewriting, so what still differs does not recur.

use super::is_same;
use permadiff_core::diff::{Change, Difference, blend, diff};
use permadiff_core::ecs::meaning::{Meaning, judge};
use permadiff_core::ecs::{TASK, definition_in};
use permadiff_core::lab::{Fault, Lab, Plan, unless_refused};
use permadiff_core::laws::{Trial, printed};
use permadiff_core::path::related;
use permadiff_core::twin::Rules;
use serde_json::Value;

/// The differences in a plan that are no perpetual cause.
#[derive(Default)]
pub(super) struct Sorted {
    /// From the state to the configuration.
    pub(super) edits: Vec<Difference>,
    /// The same, for those that force a change and yet are not known to mean anything.
    pub(super) unexplained: Vec<Difference>,
    /// From the configuration to the state.
    pub(super) noise: Vec<Difference>,
}

/// Sorts the plan from `state` to `task`. `view` is the state that applying `task` gave.
pub(super) fn sort(
    lab: &dyn Lab,
    (task, view): (&Value, &Value),
    state: &Value,
    causes: &[Difference],
) -> Result<Sorted, Fault> {
    let [state, view] = [state, view].map(|it| TASK.canonical(&definition_in(it)));
    // Whether a difference forces a change is the subject's to say, of a copy of the state.
    let mut subject = Trial::open(lab, &Rules::default(), &[])?.subject;
    let mut copy = unless_refused(subject.apply(&state, None))?;
    if let Some(applied) = copy
        && subject.plan(&state, applied)?.is_some()
    {
        copy = None;
    }
    let mut sorted = Sorted::default();
    for (index, (difference, meaning)) in judge(&state, &view).into_iter().enumerate() {
        if meaning == Meaning::Meaningful {
            sorted.edits.push(difference);
            continue;
        }
        let forces = match copy {
            Some(copy) => {
                let plan = subject.plan(&blend(&state, &view, &TASK, &[index]), copy);
                unless_refused(plan)?.is_none_or(|plan| plan.is_some())
            }
            None => meaning == Meaning::Undecided,
        };
        sorted.unexplained.extend(forces.then_some(difference));
    }
    let recurring = diff(task, &view, &TASK);
    let told = || sorted.edits.iter().chain(&sorted.unexplained);
    let is_told = |found: &Difference| {
        let reorders = |it: &Difference| it.change == Change::Reordered;
        let overlaps =
            |it: &Difference| reorders(it) == reorders(found) && related(&it.place, &found.place);
        causes.iter().any(|cause| is_same(cause, found))
            || (!recurring.iter().any(|it| is_same(it, found)) && told().any(overlaps))
    };
    let plan = Plan { replaces: true, forcing: Vec::new(), before: state, after: task.clone() };
    let mut noise = printed(&plan, &TASK);
    noise.retain(|found| !is_told(found));
    Ok(Sorted { noise, ..sorted })
}
