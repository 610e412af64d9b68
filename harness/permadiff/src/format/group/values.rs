//! The plain values within a document, for comparing documents whose schema is not at hand.

use permadiff_engine::json::typed_value;
use serde_json::Value;

/// The values of `root` at a path such as `rule[].port`.
pub(super) fn at<'a>(root: &'a Value, path: &str) -> Vec<&'a Value> {
    let mut found = vec![root];
    for step in path.split('.') {
        let name = step.trim_end_matches("[]");
        found = found.into_iter().filter_map(|value| value.get(name)).collect();
        for _ in 0..step.matches("[]").count() {
            found = found.into_iter().flat_map(children).collect();
        }
    }
    found
}

fn children(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(items) => items.iter().collect(),
        Value::Object(members) => members.values().collect(),
        _ => Vec::new(),
    }
}

/// Each string, number and flag in `values`, as text.
pub(super) fn texts<'a>(values: impl IntoIterator<Item = &'a Value>) -> Vec<String> {
    let of_one = |value: &Value| match typed_value(value).unwrap_or(value) {
        Value::Null => Vec::new(),
        Value::String(text) => vec![text.clone()],
        plain @ (Value::Bool(_) | Value::Number(_)) => vec![plain.to_string()],
        nested => texts(children(nested)),
    };
    values.into_iter().flat_map(of_one).collect()
}

/// Both lists without what they have in common.
pub(super) fn apart(mut one: Vec<String>, mut other: Vec<String>) -> (Vec<String>, Vec<String>) {
    one.retain(|text| {
        let same = other.iter().position(|it| it == text);
        same.map(|index| other.remove(index)).is_none()
    });
    (one, other)
}

/// Whether a provider that is written in Go cannot tell `text` from no value at all.
pub(super) fn is_zero(text: &str) -> bool {
    matches!(text, "" | "0" | "false")
}

pub(super) fn is_huge(text: &str) -> bool {
    number(text).is_some_and(|number| number >= f64::from(i32::MAX))
}

pub(super) fn is_negative(text: &str) -> bool {
    number(text).is_some_and(|number| number < 0.0)
}

pub(super) fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}
