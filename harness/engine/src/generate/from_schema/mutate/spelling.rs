//! Other texts that mean the same as one text, to some reader.

use serde_json::Value;

/// Each unit, with the next smaller one and how many of those it holds.
const UNITS: [(&str, &str, u64); 12] = [
    ("Ti", "Gi", 1024),
    ("Gi", "Mi", 1024),
    ("Mi", "Ki", 1024),
    ("Ki", "", 1024),
    ("G", "M", 1000),
    ("M", "k", 1000),
    ("GB", "MB", 1024),
    ("MB", "kB", 1024),
    ("d", "h", 24),
    ("h", "m", 60),
    ("s", "", 1),
    ("", "m", 1000),
];

pub(super) fn cases(text: &str) -> Vec<String> {
    let mut cases = vec![text.to_lowercase(), text.to_uppercase()];
    cases.retain(|case| case != text);
    cases
}

/// An amount such as `2Gi` or `1h` in other units.
pub(super) fn units(text: &str) -> Vec<String> {
    let (digits, unit) =
        text.split_at(text.find(|it: char| !it.is_ascii_digit()).unwrap_or(text.len()));
    let Ok(amount) = digits.parse::<u32>().map(u64::from) else { return Vec::new() };
    let smaller = UNITS.iter().filter(|(own, ..)| *own == unit);
    let mut others =
        Vec::from_iter(smaller.map(|(_, to, factor)| format!("{}{to}", amount * factor)));
    match unit {
        "" => others.push(format!("{amount}s")),
        // It stands for thousandths, or for minutes.
        "m" => others.extend([format!("{}", amount as f64 / 1000.0), format!("{}s", amount * 60)]),
        "h" => others.push(format!("{}", amount * 3600)),
        _ => {}
    }
    others
}

/// A number, a time, a network or a path in another form.
pub(super) fn others(text: &str) -> Vec<String> {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
    if is_digits(text) {
        return match text.strip_prefix('0').filter(|rest| !rest.is_empty()) {
            Some(rest) => vec![rest.to_owned()],
            None => vec![format!("0{text}"), format!("{text}.0")],
        };
    }
    let is_date = text.split('-').take(2).all(is_digits) && text.find('-') == Some(4);
    if is_date && let Some(day) = text.get(..10) {
        return vec![
            format!("{day}T03:04:05+02:00"),
            format!("{day}T03:04:05.000Z"),
            day.to_owned(),
        ];
    }
    if let Some((address, bits)) = text.split_once('/')
        && let Some(network) = address.strip_suffix(".0")
        && is_digits(bits)
    {
        return vec![
            format!("{network}.1/{bits}"),
            format!("{network}.1/32"),
            format!("{network}.1"),
        ];
    }
    match text.strip_suffix('/') {
        Some(rest) => vec![rest.to_owned()],
        None if text.contains('/') && !text.contains(char::is_whitespace) => {
            vec![format!("{text}/")]
        }
        None => Vec::new(),
    }
}

/// A JSON document laid out differently, with its keys in reverse, and with empty members.
pub(super) fn documents(text: &str) -> Vec<String> {
    let Ok(document @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text) else {
        return Vec::new();
    };
    let mut texts = vec![format!("{document:#}\n")];
    if let Value::Object(members) = &document {
        texts.push(Value::from_iter(members.clone().into_iter().rev()).to_string());
        let empties = [("x".to_owned(), Value::Null), ("y".to_owned(), Value::Array(Vec::new()))];
        texts.push(Value::from_iter(members.clone().into_iter().chain(empties)).to_string());
    }
    texts
}
