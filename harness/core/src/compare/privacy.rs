//! Keeping account ids out of recordings, and the values of users' variables out of reports.

use super::{Gap, Outcome};
use crate::twin::ACCOUNT;
use serde_json::Value;

const HIDDEN: &str = "(hidden)";

/// A shorter value is no secret, and hiding it in a message would garble the message.
const SHORTEST_SECRET: usize = 4;

/// `value` with the twin's account id in place of every other.
pub fn anonymous(value: Value) -> Value {
    match value {
        Value::String(text) => anonymous_text(&text).into(),
        Value::Array(items) => items.into_iter().map(anonymous).collect(),
        Value::Object(members) => members.into_iter().map(|(k, v)| (k, anonymous(v))).collect(),
        other => other,
    }
}

/// Any word of twelve digits is taken for an account id.
fn anonymous_text(text: &str) -> String {
    let ends_word = |character: char| !character.is_alphanumeric() && character != '_';
    let mut result = String::with_capacity(text.len());
    for piece in text.split_inclusive(ends_word) {
        let word = piece.trim_end_matches(ends_word);
        let is_account = word.len() == ACCOUNT.len() && word.bytes().all(|it| it.is_ascii_digit());
        result.push_str(if is_account { ACCOUNT } else { word });
        result.push_str(&piece[word.len()..]);
    }
    result
}

/// `gap` without its request, and without the value of any variable.
pub(super) fn masked(mut gap: Gap) -> Gap {
    let mut secrets = Vec::new();
    hide(&mut gap.task.take().unwrap_or_default(), false, &mut secrets);
    secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    for outcome in [&mut gap.a, &mut gap.b] {
        match outcome {
            Outcome::Stored(definition) => hide(definition, false, &mut Vec::new()),
            Outcome::Refused(message) | Outcome::Failed(message) => {
                for secret in &secrets {
                    *message = message.replace(secret, HIDDEN);
                }
            }
        }
    }
    for difference in &mut gap.differences {
        let steps: Vec<&str> = difference.path.split(['.', '[']).collect();
        let is_secret = steps.contains(&"environment") && steps.last() != Some(&"name");
        for value in [&mut difference.before, &mut difference.after].into_iter().flatten() {
            hide(value, is_secret, &mut Vec::new());
        }
    }
    gap
}

/// Hides all that lies under an `environment` but the names, and collects it in `hidden`.
fn hide(value: &mut Value, is_secret: bool, hidden: &mut Vec<String>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| hide(item, is_secret, hidden)),
        Value::Object(members) => {
            for (key, member) in members {
                let is = |name| key.eq_ignore_ascii_case(name);
                hide(member, is("environment") || (is_secret && !is("name")), hidden);
            }
        }
        Value::Null => {}
        _ if !is_secret => {}
        Value::String(text) => hidden.push(std::mem::replace(text, HIDDEN.to_owned())),
        other => hidden.push(std::mem::replace(other, HIDDEN.into()).to_string()),
    }
}
