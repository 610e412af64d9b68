//! What can be read from a description or an error message, whoever wrote it.

use regex_lite::Regex;
use std::collections::HashSet;
use std::sync::LazyLock;

/// More than this is a dump of something, and no advice.
const LONGEST: usize = 4000;
const MOST_CHOICES: usize = 12;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is well formed")
}

/// The words before a list of allowed values, and the rest of that sentence.
static LIST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(?:one of(?: the following)?|either",
        r"|(?:can|must|may|should) (?:only )?be(?: set to)?(?: either| one of(?: the following)?)?",
        r"|(?:supported|valid|possible|allowed|accepted|available) \w+(?: are| is| include)?",
        r"|options are)[:\s]+(.+?)(?:\.\s|\.$|, got|\n|$)"
    ))
});
static QUOTED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"`"?([^`"\s]{1,60})"?`|"([^"\s]{1,60})"|\B'([^'\s]{1,60})'\B"#));
static DEFAULT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?i)defaults?(?: value)?(?: to| is|:) +["'`]*([\w*+-]+(?:[./:][\w-]+)*)"#)
});
static BOUND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)(?:between|range|at least|at most|than(?: or equal to)?|minimum|maximum|[<>]=?)",
        r"[ (\[:]+(?:of |is )?(-?\d{1,15})(?:(?: and | ?- ?| to |, ?)(\d{1,15}))?"
    ))
});
static IDENTIFIER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\w+"));

/// Words that stand in a list of values without being one.
const FILLERS: [&str; 16] = [
    "or",
    "and",
    "a",
    "an",
    "the",
    "of",
    "to",
    "is",
    "in",
    "if",
    "be",
    "set",
    "used",
    "specified",
    "either",
    "one",
];

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(LONGEST)]
}

/// The values that `text` lists as allowed.
pub(super) fn choices(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    for list in LIST.captures_iter(start_of(text)) {
        let in_quotes = quoted(&list[1]);
        if !in_quotes.is_empty() {
            found.extend(in_quotes);
            continue;
        }
        // Without quotes, only brackets or a series of single words tell a list from a sentence.
        let list = list[1].replace(" or ", ",").replace(" and ", ",");
        let (list, separators) = match list.strip_prefix('[').and_then(|it| it.split_once(']')) {
            Some((inside, _)) => (inside, &[',', ' '][..]),
            None => (list.as_str(), &[',', '|'][..]),
        };
        let items = list.split(separators).map(|item| item.trim_matches([' ', '(', ')', ';']));
        let items = Vec::from_iter(items.filter(|it| !it.is_empty() && !FILLERS.contains(it)));
        let single = Vec::from_iter(items.iter().filter(|it| !it.contains(' ') && it.len() < 60));
        if single.len() > 1 || items.len() == 1 && separators.contains(&' ') {
            found.extend(single.into_iter().map(|item| (*item).to_owned()));
        }
    }
    found.truncate(MOST_CHOICES);
    found
}

/// Each word of `text` that stands in quotes.
pub(super) fn quoted(text: &str) -> Vec<String> {
    let inside =
        |found: regex_lite::Captures| Some(found.iter().skip(1).flatten().next()?.as_str().into());
    QUOTED.captures_iter(start_of(text)).filter_map(inside).take(MOST_CHOICES).collect()
}

/// The value that `text` gives as the default.
pub(super) fn default(text: &str) -> Option<String> {
    let word = DEFAULT.captures(start_of(text))?[1].to_owned();
    (!FILLERS.contains(&word.as_str())).then_some(word)
}

/// Numbers at and beside the bounds that `text` states.
pub(super) fn near_bounds(text: &str) -> Vec<i64> {
    let mut found = Vec::new();
    for bounds in BOUND.captures_iter(start_of(text)).take(3) {
        let number = |index| bounds.get(index)?.as_str().parse::<i64>().ok();
        match (number(1), number(2)) {
            (Some(least), Some(most)) => found.extend([(least + 1).min(most), most]),
            (Some(bound), None) => found.extend([bound + 1, bound, bound - 1]),
            _ => {}
        }
    }
    found
}

/// A name without what tells `host_paths` from `hostPath`.
pub(super) fn plain(name: &str) -> String {
    let joined = name.replace('_', "").to_ascii_lowercase();
    joined.strip_suffix('s').map_or_else(|| joined.clone(), str::to_owned)
}

/// The [`plain`] form of each word of `text`, and of each two words in a row.
pub(super) fn words(text: &str) -> HashSet<String> {
    let all = Vec::from_iter(IDENTIFIER.find_iter(start_of(text)).map(|word| word.as_str()));
    let pairs = all.windows(2).map(|pair| plain(&pair.concat()));
    all.iter().map(|word| plain(word)).chain(pairs).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Complaint {
    /// Something is set that must not be, beside something else.
    Conflict,
    Missing,
    BadValue,
}

pub(super) fn complaint(message: &str) -> Complaint {
    const CONFLICT: [&str; 9] = [
        "conflict",
        "only one of",
        "more than 1",
        "more than one",
        "exclusive",
        "may not be",
        "may not specify",
        "cannot be specified",
        "both",
    ];
    const MISSING: [&str; 10] = [
        "required",
        "missing",
        "must specify",
        "must be specified",
        "must be set",
        "must be provided",
        "must provide",
        "at least one",
        "not be empty",
        "must have",
    ];
    let message = start_of(message).to_ascii_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    if says(&CONFLICT) {
        Complaint::Conflict
    } else if says(&MISSING) {
        Complaint::Missing
    } else {
        Complaint::BadValue
    }
}
