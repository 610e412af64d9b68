//! Which of two entries with one name is kept, and how sure that is.

use super::Target;
use permadiff_core::diff::{Difference, Form, counterpart};
use permadiff_core::ecs::TASK;
use permadiff_core::finding::Evidence;
use permadiff_core::input::Kind;
use permadiff_core::lab::Ground;
use permadiff_core::path::{Path, Step, nodes};
use permadiff_core::twin::{self, Effect, Rules};
use serde_json::Value;

/// A sentence on the entry that outlives `dropped`, if the two differ. `causes` are all that is
/// dropped.
pub(super) fn kept(
    target: &Target<'_>,
    dropped: &Difference,
    causes: &[Difference],
    ground: Ground,
) -> Option<String> {
    let (list, &Step::Index(index)) = dropped.at.split_last()? else { return None };
    if dropped.form != Form::Repeated {
        return None;
    }
    let shape = nodes(&target.task, &TASK).into_iter().find(|node| node.path == dropped.at)?.shape;
    let lost = dropped.at.get(&target.task)?;
    let is_namesake = |entry: &Value| shape.key_of(entry) == shape.key_of(lost);
    let entries = list.get(&target.task)?.as_array()?.iter().enumerate();
    let (other, entry) = entries
        .filter(|(_, entry)| is_namesake(entry))
        .find(|&(other, _)| causes.iter().all(|cause| cause.at != list.join(Step::Index(other))))?;
    let entry = shape.canonical(entry);
    if entry == shape.canonical(lost) {
        return None;
    }
    // The namesakes that a version of the request, or of the answer to it, holds.
    let survivors = |other: &Value| -> Option<Vec<Value>> {
        let there: Path = counterpart(&list, &target.task, other, &TASK)?;
        Some(there.get(other)?.as_array()?.iter().filter(|it| is_namesake(it)).cloned().collect())
    };
    let only = vec![entry];
    let state_agrees = target.definition.state.as_ref().and_then(survivors) == Some(only);
    if target.kind == Kind::Plan {
        let which = match state_agrees {
            true => "the one that your state holds is kept",
            false => "a plan has lost their order: check the configuration to see which is kept",
        };
        return Some(format!("the values differ, and {which}"));
    }
    let sureness = match ground {
        _ if state_agrees => "your state agrees".to_owned(),
        Ground::Aws => "seen on AWS".to_owned(),
        Ground::Emulator => "seen on an emulator".to_owned(),
        Ground::Twin => {
            let request = TASK.canonical(&target.task);
            let under = |rules: &Rules| survivors(&twin::register(&request, rules).ok()?);
            let usual = under(&Rules::default());
            let rewrites = twin::all_rules().filter(|rule| rule.effect() == Effect::Rewrites);
            let deciding =
                rewrites.filter(|rule| under(&Rules::default().without(rule.id)) != usual);
            let weakest = deciding.min_by_key(|rule| Evidence::from(rule.confidence))?;
            format!("{} ({})", weakest.confidence, weakest.id)
        }
    };
    let which = if other > index { "later" } else { "earlier" };
    let location = target.definition.locate(&list.join(Step::Index(other)));
    let location = location.map(|location| format!(", at {location},")).unwrap_or_default();
    Some(format!("the values differ, and the {which} one{location} is kept: {sureness}"))
}
