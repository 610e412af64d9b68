//! Values and lists of names, cut to the length of a line.

use permadiff_engine::diff::{Change, Difference, diff};
use permadiff_engine::json::typed_value;
use permadiff_engine::schema::Schema;
use permadiff_hcl::write;
use serde_json::Value;

/// Longer values are cut; the scenario has them whole.
const LONGEST_VALUE: usize = 72;

/// How many characters of each of two strings are shown, and how many of them before they differ.
const WINDOW: usize = 32;
const LEAD: usize = 16;

pub(crate) fn value(value: &Option<Value>) -> String {
    let text = match value {
        None => "nothing".to_owned(),
        Some(typed) if typed_value(typed).is_some() => write::literal(typed),
        Some(plain) => plain.to_string(),
    };
    console::truncate_str(&text, LONGEST_VALUE, "...").into_owned()
}

/// Both sides of `difference`. Long strings are cut around the place where they start to differ.
pub(crate) fn contrast(difference: &Difference) -> (String, String) {
    let (Some(Value::String(old)), Some(Value::String(new))) =
        (&difference.before, &difference.after)
    else {
        return (value(&difference.before), value(&difference.after));
    };
    let common = old.chars().zip(new.chars()).take_while(|(one, other)| one == other).count();
    let longest = old.chars().count().max(new.chars().count());
    let start = if longest <= WINDOW { 0 } else { common.saturating_sub(LEAD) };
    let window = |text: &str| {
        let shown = Value::from(String::from_iter(text.chars().skip(start).take(WINDOW)));
        let before = if start > 0 { "..." } else { "" };
        let after = if text.chars().count() > start + WINDOW { "..." } else { "" };
        format!("{before}{shown}{after}")
    };
    (window(old), window(new))
}

/// The members in which the two sides of `difference` differ, if both are JSON objects as text.
pub(super) fn inside_json(difference: &Difference) -> Option<String> {
    let read = |side: &Option<Value>| {
        serde_json::from_str(side.as_ref()?.as_str()?).ok().filter(Value::is_object)
    };
    let inside = diff(&read(&difference.before)?, &read(&difference.after)?, &Schema::Any);
    let verbs = [
        (Change::Added, "adds"),
        (Change::Removed, "drops"),
        (Change::Changed, "changes"),
        (Change::Reordered, "reorders"),
    ];
    let clauses = verbs.into_iter().filter_map(|(change, verb)| {
        let own = inside.iter().filter(|it| it.change == change);
        let places = Vec::from_iter(own.map(|it| it.place.as_str()));
        (!places.is_empty()).then(|| format!("{verb} {}", some_of(&places, LONGEST_VALUE)))
    });
    (!inside.is_empty()).then(|| format!("the state {}", Vec::from_iter(clauses).join("; it ")))
}

/// Such as `1 finding` or `2 findings`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// As many of `names` as fit in `width`, but at least one, and the number of the others.
pub(crate) fn some_of(names: &[&str], width: usize) -> String {
    let first = |count: usize| match names.len() - count {
        0 => names.join(", "),
        more => format!("{} and {more} more", names[..count].join(", ")),
    };
    let fits = |text: &String| console::measure_text_width(text) <= width;
    let all = first(names.len());
    if fits(&all) {
        return all;
    }
    (1..names.len()).map(first).take_while(fits).last().unwrap_or_else(|| first(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contrast_of(old: &str, new: &str) -> (String, String) {
        let mut difference = Difference::at_pattern("text", Change::Changed);
        (difference.before, difference.after) = (Some(old.into()), Some(new.into()));
        contrast(&difference)
    }

    #[test]
    fn the_difference_of_two_long_strings_is_shown_wherever_it_is() {
        let long = "é".repeat(200);
        let (old, new) = contrast_of(&format!("{long};\n"), &format!("{long};"));
        assert!(old.starts_with("...\"é") && old.ends_with(";\\n\"") && new.ends_with(";\""));
        let (old, new) = contrast_of(&format!("{long}A{long}"), &format!("{long}a{long}"));
        assert!(old.contains("éAé") && new.contains("éaé") && new.ends_with("\"..."));
        assert_eq!(contrast_of("a ", "a"), ("\"a \"".into(), "\"a\"".into()));
    }

    #[test]
    fn a_difference_between_json_texts_is_named_by_its_members() {
        let mut difference = Difference::at_pattern("text", Change::Changed);
        difference.before = Some(r#"{"a": 1, "b": 2}"#.into());
        difference.after = Some(r#"{"b": 3, "a": 1, "c": []}"#.into());
        assert_eq!(inside_json(&difference).unwrap(), "the state adds c; it changes b");
        difference.after = Some(r#"{"b":2,"a":1}"#.into());
        assert_eq!(inside_json(&difference), None);
    }

    #[test]
    fn the_names_that_do_not_fit_are_counted() {
        let names = ["alpha", "beta", "gamma", "delta", "epsilon"];
        assert_eq!(some_of(&names, 40), "alpha, beta, gamma, delta, epsilon");
        assert_eq!(some_of(&names, 24), "alpha, beta and 3 more");
        assert_eq!(some_of(&names, 0), "alpha and 4 more");
    }
}
