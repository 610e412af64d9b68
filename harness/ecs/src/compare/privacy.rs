//! Keeping account ids out of recordings, and the values of users' variables out of reports.

use super::{Gap, Outcome};
use crate::TASK;
use crate::twin::ACCOUNT;
use permadiff_engine::redact::Redactor;
use serde_json::Value;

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
pub fn anonymous_text(text: &str) -> String {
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
    let mut redactor = Redactor::new(&TASK);
    redactor.learn(&gap.task.take().unwrap_or_default());
    for outcome in [&mut gap.a, &mut gap.b] {
        match outcome {
            Outcome::Stored(definition) => *definition = redactor.configuration(definition),
            Outcome::Refused(message) | Outcome::Failed(message) => {
                *message = redactor.text(message)
            }
        }
    }
    gap.differences = gap.differences.iter().map(|it| redactor.difference(it)).collect();
    gap
}
