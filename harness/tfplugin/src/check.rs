//! The checks that Terraform core makes of a provider's answers. Each reports the first misfit.

mod compatible;
mod refinement;
mod valid;

pub(crate) use compatible::compatible;
pub(crate) use refinement::keeps_refinements;
pub(crate) use valid::valid_plan;

use crate::error::Locate;
use crate::{AttributePath, Block, Call, Error, Problem, Value, ValueError};

// The summaries of OpenTofu's diagnostics, word for word, so that both engines name a fault alike.
pub(crate) const INVALID_PLAN: &str = "Provider produced invalid plan";
pub(crate) const INCONSISTENT_PLAN: &str = "Provider produced inconsistent final plan";
pub(crate) const INCONSISTENT_RESULT: &str = "Provider produced inconsistent result after apply";
pub(crate) const INVALID_RESULT: &str = "Provider returned invalid result object after apply";
pub(crate) const INVALID_RESPONSE: &str = "Invalid provider response";
/// OpenTofu has no check for an unknown from a read, and fails only when it prints the plan.
pub(crate) const UNPRINTABLE_PLAN: &str = "Failed to marshal plan to json";

pub(crate) type Checked = Result<(), ValueError>;

pub(crate) fn require(holds: bool, expected: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(Problem::Expected(expected).into()) }
}

/// Turns a failed check of the answer to `call` into the provider's fault.
pub(crate) fn blame(call: Call, summary: &'static str) -> impl Fn(ValueError) -> Error {
    move |misfit| {
        let reason = misfit.to_string();
        let path = Some(misfit.path).filter(|path| *path != AttributePath::default());
        Error::Inconsistent { call, summary, path, reason, partial: None }
    }
}

pub(crate) fn known(value: &Value) -> Checked {
    match value.bare() {
        Value::Unknown => require(false, "a known value"),
        Value::Object(members) => {
            members.iter().try_for_each(|(name, member)| known(member).in_attribute(name))
        }
        other => each_element(other, known),
    }
}

pub(crate) fn no_write_only_values(block: &Block, body: &Value) -> Checked {
    let Value::Object(members) = body else {
        return each_element(body, |body| no_write_only_values(block, body));
    };
    for (name, value) in members {
        if block.attributes.get(name).is_some_and(|attribute| attribute.write_only) {
            require(value.is_null(), "null, since it is write-only").in_attribute(name)?;
        } else if let Some(nested) = block.nested(name) {
            no_write_only_values(&nested.block, value).in_attribute(name)?;
        }
    }
    Ok(())
}

/// Checks the elements of a list, set or map. No path leads into a set, so it ends there.
fn each_element(collection: &Value, check: impl Fn(&Value) -> Checked) -> Checked {
    match collection {
        Value::Map(map) => map.iter().try_for_each(|(key, element)| check(element).at_key(key)),
        Value::List(list) => {
            list.iter().enumerate().try_for_each(|(index, element)| check(element).at_index(index))
        }
        _ => collection.elements().iter().try_for_each(check).map_err(|it| it.problem.into()),
    }
}
