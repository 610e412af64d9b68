//! Whether a configured value is in no request. In doubt it counts as sent.

use super::Request;
use crate::generate::from_schema::WORDS;
use crate::path::nodes;
use crate::schema::Schema;
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use serde_json::Value;
use std::collections::HashSet;

/// A provider may send a number in a smaller unit.
const UNITS: [i64; 7] = [1, 60, 1000, 1024, 3600, 86_400, 1_048_576];

/// A shorter text with digits, such as `gp2` or `ipv4`, is often a word of the API.
const SHORTEST_TELLING: usize = 7;

/// Whether nothing of `value` is in `requests`, though some of it must be if it is to take effect.
pub(super) fn is_never_sent(value: &Value, requests: &[Request]) -> bool {
    let texts = requests.iter().map(|it| format!("{} {}\n", it.operation, it.text));
    let text = String::from_iter(texts).to_lowercase();
    let sent: HashSet<&str> = words(&text).collect();
    let hides_numbers = requests.iter().any(|request| request.is_binary);
    let mut is_telling = false;
    for node in nodes(value, &Schema::Any) {
        let is_sent = match node.value {
            Value::String(own) => {
                is_telling |= tells(own);
                let own_lower = own.to_lowercase();
                // A provider may send only the end of an ARN, or all of a value as base64.
                let last = words(&own_lower).last().unwrap_or_default();
                text.contains(&own_lower) && !own.is_empty()
                    || sent.contains(last)
                    || own.len() > 3 && text.contains(&STANDARD_NO_PAD.encode(own).to_lowercase())
            }
            Value::Number(number) => {
                let Some(number) = number.as_i64().filter(|_| !hides_numbers) else { return false };
                is_telling |= number > 1;
                let in_unit = |unit: &i64| number.saturating_mul(*unit).to_string();
                number != 0 && UNITS.iter().any(|unit| sent.contains(in_unit(unit).as_str()))
            }
            _ => false,
        };
        if is_sent {
            return false;
        }
    }
    is_telling
}

/// Whether a distinctive text in `value` is in one of `requests` as it stands.
pub(super) fn is_quoted(value: &Value, requests: &[Request]) -> bool {
    let mut texts = nodes(value, &Schema::Any).into_iter().filter_map(|node| node.value.as_str());
    texts.any(|own| tells(own) && requests.iter().any(|it| it.text.contains(own)))
}

pub(super) fn shares_text_or_number(one: &Value, other: &Value) -> bool {
    let (own, others) = (nodes(one, &Schema::Any), nodes(other, &Schema::Any));
    let mut own = own.iter().map(|it| it.value).filter(|it| it.is_string() || it.is_number());
    own.any(|value| others.iter().any(|it| it.value == value))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Whether `text` can be neither a default, which a provider may leave out, nor something that it
/// sends in another form: a word of the API, a date, a duration or a document.
fn tells(text: &str) -> bool {
    let is_date = text.as_bytes().get(4) == Some(&b'-') && text.starts_with("20");
    let is_amount = text.starts_with(|it: char| it.is_ascii_digit()) && !text.contains(['.', '-']);
    let is_document = text.trim_start().starts_with(['{', '[']) || text.contains('\n');
    let is_constant = !text.contains(|it: char| it.is_ascii_lowercase() || it == '.');
    let is_particular = text.len() >= SHORTEST_TELLING
        && text.contains(|it: char| it.is_ascii_digit() || it == ' ' || it == '@');
    WORDS.contains(&text) || is_particular && !(is_date || is_amount || is_document || is_constant)
}
