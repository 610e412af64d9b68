//! Whether a later value keeps to a plan: only what was unknown may have changed.

use super::{Checked, require};
use crate::error::Locate;
use crate::{Block, Nesting, Type, Value};

const AS_PLANNED: &str = "the planned value";

/// `block` is the schema of the bodies in `planned`, or `None` inside an attribute.
pub(crate) fn compatible(
    ty: &Type,
    block: Option<&Block>,
    planned: &Value,
    actual: &Value,
) -> Checked {
    match (planned, actual) {
        (Value::Dynamic(ty, planned), Value::Dynamic(actual_ty, actual)) => {
            require(actual_ty.conforms_to(ty), "the planned type")?;
            compatible(ty, None, planned, actual)
        }
        (Value::Unknown, _) => Ok(()),
        // Terraform takes a null that has no type for a placeholder too.
        (Value::Null, _) if *ty == Type::Dynamic => Ok(()),
        (Value::Object(_), Value::Null) => require(false, "the planned object, but it is gone"),
        (Value::Object(members), Value::Object(_)) => {
            members.iter().try_for_each(|(name, planned)| {
                member(ty, block, name, planned, actual.member(name)).in_attribute(name)
            })
        }
        (Value::Map(old), Value::Map(new)) if old.keys().eq(new.keys()) => {
            old.iter().try_for_each(|(key, old)| {
                compatible(ty.member(key), block, old, actual.member(key)).at_key(key)
            })
        }
        (Value::List(old), Value::List(new)) if old.len() == new.len() => {
            old.iter().zip(new).enumerate().try_for_each(|(index, (old, new))| {
                compatible(ty.element(index), block, old, new).at_index(index)
            })
        }
        (Value::Set(_), Value::Set(_)) if planned != actual => {
            let (old, new) = (planned.elements(), actual.elements());
            let becomes = |old, new| compatible(ty.element(0), block, old, new).is_ok();
            // Elements may merge once their unknowns are known, but none may appear or vanish.
            let all_kept = old.iter().all(|old| new.iter().any(|new| becomes(old, new)));
            let all_planned = new.iter().all(|new| old.iter().any(|old| becomes(old, new)));
            require(all_kept && all_planned && new.len() <= old.len(), "the planned elements")
        }
        _ => require(planned == actual, AS_PLANNED),
    }
}

fn member(
    object: &Type,
    block: Option<&Block>,
    name: &str,
    planned: &Value,
    actual: &Value,
) -> Checked {
    let ty = object.member(name);
    if let Some(nested) = block.and_then(|block| block.blocks.get(name)) {
        let is_collection = !matches!(nested.nesting, Nesting::Single | Nesting::Group);
        // Terraform compares collections of blocks only where it has both.
        if is_collection && (planned.is_null() || matches!(actual, Value::Null | Value::Unknown)) {
            return Ok(());
        }
        return compatible(ty, Some(&nested.block), planned, actual);
    }
    let checked = compatible(ty, None, planned, actual);
    if block.and_then(|block| block.attributes.get(name)).is_some_and(|it| it.sensitive) {
        // A longer path could show the keys of a secret map.
        return require(checked.is_ok(), AS_PLANNED);
    }
    checked
}
