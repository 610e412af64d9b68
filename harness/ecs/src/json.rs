//! Helpers for values that may be absent, or of the wrong type.

use serde_json::Value;

pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Takes a member out of `object`, keeping the order of the rest. Gives null if there is none.
pub(crate) fn remove(object: &mut Value, key: &str) -> Value {
    object.as_object_mut().and_then(|members| members.shift_remove(key)).unwrap_or_default()
}
