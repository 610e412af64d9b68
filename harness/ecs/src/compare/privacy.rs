//! Keeps account ids out of recordings and reports.

use crate::twin::ACCOUNT;
use permadiff_engine::json::change_strings;
use serde_json::Value;

/// `value` with the twin's account id in place of every other.
pub(crate) fn anonymous(mut value: Value) -> Value {
    change_strings(&mut value, &|text| *text = anonymous_text(text));
    value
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
