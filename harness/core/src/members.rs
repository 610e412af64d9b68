//! Finding a member of a small JSON object. A scan of a dozen keys is quicker than hashing one.

use serde_json::{Map, Value};

/// Up to this many members are scanned.
const SMALL: usize = 24;

/// The member of `members` that has exactly this key.
pub(crate) fn member_mut<'a>(
    members: &'a mut Map<String, Value>,
    key: &str,
) -> Option<&'a mut Value> {
    if members.len() > SMALL {
        return members.get_mut(key);
    }
    members.iter_mut().find(|(own, _)| *own == key).map(|(_, member)| member)
}

/// As [`member_mut`], with the key as `members` holds it.
pub(crate) fn entry<'a>(
    members: &'a Map<String, Value>,
    key: &str,
) -> Option<(&'a String, &'a Value)> {
    if members.len() > SMALL {
        return members.get_key_value(key);
    }
    members.iter().find(|(own, _)| *own == key)
}

/// As `==`, which hashes every key.
pub(crate) fn same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Object(one), Value::Object(other)) => {
            let has =
                |(key, own): (&String, _)| entry(other, key).is_some_and(|it| same(own, it.1));
            one.len() == other.len() && one.iter().all(has)
        }
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(a, b)| same(a, b))
        }
        _ => one == other,
    }
}
