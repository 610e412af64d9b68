//! Which of two entries with one name is kept, and how sure that is.

use super::UserTask;
use permadiff_ecs::TASK;
use permadiff_ecs::input::Kind;
use permadiff_ecs::twin::{self, Effect, Rules};
use permadiff_engine::Fidelity;
use permadiff_engine::diff::{Difference, Form, counterpart};
use permadiff_engine::finding::Evidence;
use permadiff_engine::path::{Path, Step, nodes};
use serde_json::Value;

pub(super) struct Kept {
    pub(super) sentence: String,
    pub(super) is_guess: bool,
}

/// A sentence on the entry that outlives `dropped`, if the two differ. `causes` are all that is
/// dropped.
pub(super) fn kept(
    user_task: &UserTask,
    dropped: &Difference,
    causes: &[Difference],
    fidelity: Fidelity,
) -> Option<Kept> {
    let (list, &Step::Index(index)) = dropped.at.split_last()? else { return None };
    if dropped.form != Form::Repeated {
        return None;
    }
    let schema =
        nodes(&user_task.task, &TASK).into_iter().find(|node| node.path == dropped.at)?.schema;
    let lost = dropped.at.get(&user_task.task)?;
    let is_namesake = |entry: &Value| schema.key_of(entry) == schema.key_of(lost);
    let entries = list.get(&user_task.task)?.as_array()?.iter().enumerate();
    let (other, entry) = entries
        .filter(|(_, entry)| is_namesake(entry))
        .find(|&(other, _)| causes.iter().all(|cause| cause.at != list.join(Step::Index(other))))?;
    let entry = schema.canonical(entry);
    if entry == schema.canonical(lost) {
        return None;
    }
    // The namesakes that a version of the request, or of the answer to it, holds.
    let survivors = |other: &Value| -> Option<Vec<Value>> {
        let there: Path = counterpart(&list, &user_task.task, other, &TASK)?;
        Some(there.get(other)?.as_array()?.iter().filter(|it| is_namesake(it)).cloned().collect())
    };
    let only = vec![entry];
    let state_agrees = user_task.definition.state.as_ref().and_then(survivors) == Some(only);
    if user_task.kind == Kind::Plan {
        let which = if state_agrees {
            "the one that your state holds is kept"
        } else {
            "a plan has lost their order: check the configuration to see which is kept"
        };
        let sentence = format!("the values differ, and {which}");
        return Some(Kept { sentence, is_guess: !state_agrees });
    }
    let mut is_guess = false;
    let sureness = match fidelity {
        _ if state_agrees => "your state agrees".to_owned(),
        Fidelity::Cloud => "seen on AWS".to_owned(),
        Fidelity::Emulator | Fidelity::Server => "seen on an emulator".to_owned(),
        Fidelity::Twin => {
            let request = permadiff_ecs::request_for(&user_task.task);
            let under = |rules: &Rules| survivors(&twin::register(&request, rules).ok()?);
            let usual = under(&Rules::default());
            let rewrites = twin::all_rules().filter(|rule| rule.effect() == Effect::Rewrites);
            let deciding =
                rewrites.filter(|rule| under(&Rules::default().without(rule.id)) != usual);
            let weakest = deciding.min_by_key(|rule| Evidence::from(rule.confidence))?;
            is_guess = Evidence::from(weakest.confidence) == Evidence::Unsure;
            format!("{} ({})", weakest.confidence, weakest.id)
        }
    };
    let which = if other > index { "later" } else { "earlier" };
    let location = user_task.locate_path(&list.join(Step::Index(other)));
    let location = location.map(|location| format!(", at {location},")).unwrap_or_default();
    let sentence = format!("the values differ, and the {which} one{location} is kept: {sureness}");
    Some(Kept { sentence, is_guess })
}
