//! Keeps values that came from descriptions, errors and examples from reaching out of the run.

use super::formats;
use regex_lite::Regex;
use std::sync::LazyLock;

/// A URL, a host's name, an IP address, or a path that leaves the working folder.
static OUTSIDE: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = [
        r"://",
        r"(?i:localhost)",
        r"[A-Za-z0-9]\.[A-Za-z]{2,}",
        r"\d+\.\d+\.\d+\.\d+",
        r"::|([0-9A-Fa-f]{1,4}:){7}",
        r"[A-Za-z]:\d{2,5}\b",
        r"(^|[\s=,:'\x22])[/~]",
        r"\.\.",
    ];
    Regex::new(&kinds.join("|")).expect("the pattern is well formed")
});

/// Words in the names of attributes whose value may be run.
const PROGRAM_WORDS: [&str; 7] =
    ["command", "cmd", "program", "script", "exec", "entrypoint", "plugin"];

/// Whether `text`, as the value of the attribute `name`, names no address, file or program, or only
/// one that the generator has made up to lead nowhere.
pub fn is_confined(name: &str, text: &str) -> bool {
    if formats::is_sample(text) {
        return true;
    }
    let is_program =
        name.split('_').any(|word| PROGRAM_WORDS.contains(&word.trim_end_matches('s')));
    !is_program && !formats::names_address(name) && !OUTSIDE.is_match(text)
}

/// Whether adding words to `text` could make it the address of something else.
pub(super) fn is_address(name: &str, text: &str) -> bool {
    formats::names_address(name) || text.contains("://") || text.contains(formats::HOST)
}
