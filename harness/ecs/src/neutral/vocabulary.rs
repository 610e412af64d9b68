//! The words that ECS itself gives a meaning, as the examples of the twin's rules use them.

use crate::twin;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::LazyLock;

/// Longer examples are about size, and no more than this many are worth trying.
const LONGEST_TEXT: usize = 80;
const MOST_VALUES: usize = 6;

static VALUES: LazyLock<HashMap<String, Vec<Value>>> = LazyLock::new(|| {
    let mut values = HashMap::new();
    // ECS requires these options, so the rules' examples show them by leaving them out.
    let required = json!({
        "awslogs-group": "/ecs/app", "awslogs-region": "us-east-1", "awslogs-stream-prefix": "app"
    });
    gather(&required, "", &mut values);
    let (accepted, refused): (Vec<_>, Vec<_>) =
        twin::all_rules().map(|rule| rule.example).partition(|example| example.gives.is_some());
    for example in accepted.iter().chain(&refused) {
        gather(&example.request(), "", &mut values);
    }
    values
});

/// The numbers and texts that the examples have under a member or map key called `key`.
pub(super) fn under(key: &str) -> &'static [Value] {
    VALUES.get(key).map_or(&[], Vec::as_slice)
}

fn gather(value: &Value, key: &str, values: &mut HashMap<String, Vec<Value>>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| gather(item, key, values)),
        Value::Object(members) => members.iter().for_each(|(key, it)| gather(it, key, values)),
        Value::Null | Value::Bool(_) => {}
        Value::String(text) if text.is_empty() || text.len() > LONGEST_TEXT => {}
        _ => {
            let known = values.entry(key.to_owned()).or_default();
            if known.len() < MOST_VALUES && !known.contains(value) {
                known.push(value.clone());
            }
        }
    }
}
