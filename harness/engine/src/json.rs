//! Helpers for JSON values. Lookups scan small objects, which is quicker than hashing a key.

use serde_json::{Map, Value};

/// Up to this many members are scanned.
const SMALL: usize = 24;

/// The member of `members` that has exactly this key.
pub fn member_mut<'a>(members: &'a mut Map<String, Value>, key: &str) -> Option<&'a mut Value> {
    if members.len() > SMALL {
        return members.get_mut(key);
    }
    members.iter_mut().find(|(own, _)| *own == key).map(|(_, member)| member)
}

/// As [`member_mut`], with the key as `members` holds it.
pub fn entry<'a>(members: &'a Map<String, Value>, key: &str) -> Option<(&'a String, &'a Value)> {
    if members.len() > SMALL {
        return members.get_key_value(key);
    }
    members.iter().find(|(own, _)| *own == key)
}

/// As `==`, which hashes every key.
pub fn same(one: &Value, other: &Value) -> bool {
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

/// The two members of a value that states its type, which plain JSON cannot always imply.
const TYPED: [&str; 2] = ["(type)", "(value)"];

/// The value inside `value`, if that states its type.
pub fn typed_value(value: &Value) -> Option<&Value> {
    value.get(TYPED[0]).and(value.get(TYPED[1]))
}

/// `value` without any stated type.
pub fn untyped(value: &Value) -> Value {
    match typed_value(value).unwrap_or(value) {
        Value::Array(items) => items.iter().map(untyped).collect(),
        Value::Object(members) => members.iter().map(|(key, it)| (key, untyped(it))).collect(),
        other => other.clone(),
    }
}

/// Calls `change` on every string in `value`, but not on keys.
pub fn change_strings(value: &mut Value, change: &impl Fn(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| change_strings(item, change)),
        Value::Object(members) => members.values_mut().for_each(|it| change_strings(it, change)),
        _ => {}
    }
}
