//! Finds secrets in text, however they are escaped or cut short.

use super::{DISTINCTIVE, MASKED};
use serde_json::Value;

/// The fewest bytes by which the start of a secret is known where a quotation breaks off.
const TELLING_START: usize = 4;
const ELLIPSES: [&str; 2] = ["...", "…"];

/// `text` without `secrets`, whether they stand in it plainly or escaped as Go or JSON escapes them.
pub(super) fn scrub<'a>(text: &str, secrets: impl IntoIterator<Item = &'a String>) -> String {
    let mut hidden = vec![false; text.len()];
    let has_escapes = text.contains('\\');
    for secret in secrets.into_iter().filter(|it| !it.is_empty() && it.len() <= text.len()) {
        for spelling in spellings(secret, has_escapes) {
            hide_whole(text, &spelling, secret.len(), &mut hidden);
        }
    }
    masked(text, &hidden)
}

/// As [`scrub`], for a message that may have put a quotation on one line and cut it short.
pub(super) fn scrub_message<'a>(
    text: &str,
    secrets: impl IntoIterator<Item = &'a String>,
) -> String {
    let mut hidden = vec![false; text.len()];
    let has_escapes = text.contains('\\');
    let is_cut = ELLIPSES.iter().any(|ellipsis| text.contains(ellipsis));
    for secret in secrets {
        for spelling in spellings(secret, has_escapes) {
            let on_one_line = spelling.split_whitespace().collect::<Vec<_>>().join(" ");
            for spelling in [spelling, on_one_line].iter().filter(|it| !it.is_empty()) {
                hide_whole(text, spelling, secret.len(), &mut hidden);
                if is_cut {
                    hide_start(text, spelling, &mut hidden);
                }
            }
        }
    }
    masked(text, &hidden)
}

fn spellings(secret: &str, with_escapes: bool) -> Vec<String> {
    if !with_escapes {
        return vec![secret.to_owned()];
    }
    let json = escaped(secret);
    let go = json.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
    vec![secret.to_owned(), escaped(&json), escaped(&go), json, go]
}

fn escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// Hides `spelling`, which is that of a secret of `length` bytes.
fn hide_whole(text: &str, spelling: &str, length: usize, hidden: &mut [bool]) {
    for (start, found) in text.match_indices(spelling) {
        let end = start + found.len();
        let in_word = text[..start].ends_with(char::is_alphanumeric)
            || text[end..].starts_with(char::is_alphanumeric);
        if length >= DISTINCTIVE || !in_word {
            hidden[start..end].fill(true);
        }
    }
}

/// Hides each start of `spelling` that ends at an ellipsis.
fn hide_start(text: &str, spelling: &str, hidden: &mut [bool]) {
    for (end, _) in ELLIPSES.iter().flat_map(|ellipsis| text.match_indices(ellipsis)) {
        let before = &text.as_bytes()[..end];
        let mut lengths = (TELLING_START..=spelling.len().min(end)).rev();
        if let Some(length) = lengths.find(|&it| before.ends_with(&spelling.as_bytes()[..it])) {
            hidden[end - length..end].fill(true);
        }
    }
}

fn masked(text: &str, hidden: &[bool]) -> String {
    let mut masked = String::new();
    for (offset, character) in text.char_indices() {
        if !hidden[offset] {
            masked.push(character);
        } else if offset == 0 || !hidden[offset - 1] {
            masked += MASKED;
        }
    }
    masked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_wherever_its_quotation_is_cut() {
        let secrets = ["s3cr3t  kéy\n<line> two".to_owned()];
        let on_one_line = "s3cr3t kéy <line> two";
        for quoted in [&secrets[0], &escaped(&secrets[0]), on_one_line] {
            for (end, _) in quoted.char_indices().skip(TELLING_START) {
                let message = format!("HTTP 500: {}... (retried)", &quoted[..end]);
                assert_eq!(scrub_message(&message, &secrets), "HTTP 500: (masked)... (retried)");
            }
        }
        assert_eq!(scrub_message(on_one_line, &secrets), MASKED);
        assert_eq!(scrub_message("waiting...", &secrets), "waiting...");
    }
}
