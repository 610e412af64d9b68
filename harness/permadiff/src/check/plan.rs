//! Sorts the differences in the user's own plan into edits, noise, and what is neither.
//!
//! The state is set beside what the backend stores for the new configuration. Both have been
//! through ECS's rewriting, so what still differs does not recur.

use permadiff_ecs::meaning::judge;
use permadiff_ecs::{TASK, definition_in};
use permadiff_engine::diff::{Change, Difference, blend, diff};
use permadiff_engine::laws::{Trial, printed};
use permadiff_engine::model::Meaning;
use permadiff_engine::path::related;
use permadiff_engine::{Fault, Plan, Target, unless_refused};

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
    target: Target,
    (task, view): (&Value, &Value),
    state: &Value,
    causes: &[Difference],
) -> Result<Sorted, Fault> {
    let [state, view] = [state, view].map(|it| TASK.canonical(&definition_in(it)));
    // Whether a difference forces a change is the provider's to say, of a copy of the state.
    let mut driver = Trial::open(target, &[])?.driver;
    let mut copy = unless_refused(driver.create(&state))?;
    if let Some(applied) = copy
        && driver.plan(&state, applied)?.is_some()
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
                let plan = driver.plan(&blend(&state, &view, &TASK, &[index]), copy);
                unless_refused(plan)?.is_none_or(|plan| plan.is_some())
            }
            None => meaning == Meaning::Undecided,
        };
        if forces {
            sorted.unexplained.push(difference);
        }
    }
    let recurring = diff(task, &view, &TASK);
    let told = || sorted.edits.iter().chain(&sorted.unexplained);
    let is_told = |found: &Difference| {
        let reorders = |it: &Difference| it.change == Change::Reordered;
        let overlaps =
            |it: &Difference| reorders(it) == reorders(found) && related(&it.place, &found.place);
        causes.iter().any(|cause| cause.is_same_change(found))
            || (!recurring.iter().any(|it| it.is_same_change(found)) && told().any(overlaps))
    };
    let mut noise = printed(&Plan::between(state, task.clone()), target.model);
    noise.retain(|found| !is_told(found));
    Ok(Sorted { noise, ..sorted })
}
