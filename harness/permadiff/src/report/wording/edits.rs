//! Changes to a configuration in words, and what the server made of them.

use super::values::contrast;
use crate::format::ReportedFinding;
use crate::format::group::Behaviour;
use permadiff_engine::diff::{Change, Difference, diff};
use permadiff_engine::path::related;
use permadiff_engine::schema::Schema;
use serde_json::Value;

/// The story of `cause`, if it is that an edit had no effect.
pub(super) fn lost_edit(finding: &ReportedFinding, cause: &Difference) -> Option<String> {
    let (place, (wanted, kept)) = (&cause.place, contrast(cause));
    Some(match (Behaviour::at(finding, &cause.path), cause.change) {
        (Behaviour::RemovalNotApplied, _) => {
            let steps = steps(&finding.task, finding.last());
            let removal = steps.iter().find(|step| related(&step.path, &cause.path));
            let place = removal.map_or(place, |step| &step.place);
            format!("after removing {place}, the server still has {kept}")
        }
        (Behaviour::EditNotApplied, Change::Added) => {
            format!("after the edit, the server still has {kept} in {place}")
        }
        (Behaviour::EditNotApplied, Change::Removed) => {
            format!("after setting {place} to {wanted}, the server does not have it")
        }
        (Behaviour::EditNotApplied, _) => {
            format!("after setting {place} to {wanted}, the server still has {kept}")
        }
        _ => return None,
    })
}

/// How to get from `before` to `after`, for a resource whose schema is not at hand.
pub(super) fn instructions(before: &Value, after: &Value) -> Vec<String> {
    let instruction = |step: &Difference| match step.change {
        Change::Changed => format!("set {} to {}", step.place, contrast(step).1),
        _ => super::instruction(step),
    };
    steps(before, after).iter().map(instruction).collect()
}

/// The differences, with a list that comes or goes as one step and not as one for each element.
fn steps(before: &Value, after: &Value) -> Vec<Difference> {
    let mut steps = diff(before, after, &Schema::Any);
    for step in &mut steps {
        let Some((list, _)) = step.at.split_last() else { continue };
        let [old, new] = [before, after].map(|root| list.get(root).filter(|it| !it.is_null()));
        let is_whole = match (step.change, old, new) {
            (Change::Removed, Some(only), None) | (Change::Added, None, Some(only)) => {
                only.is_array()
            }
            _ => false,
        };
        if is_whole {
            (step.before, step.after) = (old.cloned(), new.cloned());
            step.place = list.place(before, &Schema::Any);
            step.path = list.pattern(&Schema::Any);
            step.at = list;
        }
    }
    steps.dedup_by(|one, other| one.at == other.at && one.after == other.after);
    steps
}
