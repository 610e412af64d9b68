//! The ways in which two texts can be spellings of one value.

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    Trimmed,
    LetterCase,
    Json,
    Whitespace,
    Slashes,
    Commas,
    Number,
    Units,
    Date,
}

impl Spelling {
    /// What turns each text that was `sent` into one of those `returned`, if one thing does.
    pub(super) fn between(sent: &[String], returned: &[String]) -> Option<Self> {
        if sent.is_empty() || returned.is_empty() {
            return None;
        }
        let split = sent.iter().flat_map(|text| text.split(',')).map(|it| it.trim().to_owned());
        let all = [
            Self::Trimmed,
            Self::LetterCase,
            Self::Json,
            Self::Whitespace,
            Self::Slashes,
            Self::Number,
            Self::Units,
            Self::Date,
        ];
        let explains = |spelling: &Self| {
            sent.len() == returned.len()
                && sent.iter().all(|old| returned.iter().any(|new| spelling.turns(old, new)))
        };
        let is_split = returned.len() > sent.len() && sorted(split) == sorted(returned.to_vec());
        if is_split { Some(Self::Commas) } else { all.into_iter().find(explains) }
    }

    fn turns(self, old: &str, new: &str) -> bool {
        let squeezed = |text: &str| text.replace(char::is_whitespace, "");
        match self {
            Self::Trimmed => old.trim() == new.trim() && new.len() < old.len(),
            Self::LetterCase => old.to_lowercase() == new.to_lowercase(),
            Self::Json => document(old).is_some_and(|old| Some(old) == document(new)),
            Self::Whitespace => squeezed(old) == squeezed(new),
            Self::Slashes => steps(old).eq(steps(new)),
            Self::Commas => false,
            Self::Number => {
                old.parse::<f64>().is_ok_and(|old| Ok(old) == new.parse() && old.abs() < 1e15)
            }
            Self::Units => {
                let is_near = |old: f64, new: f64| (old - new).abs() <= old.abs() * 1e-12;
                let has_unit = [old, new].iter().any(|it| it.ends_with(char::is_alphabetic));
                let new = amounts(new);
                has_unit && amounts(old).iter().any(|old| new.iter().any(|it| is_near(*old, *it)))
            }
            Self::Date => date(old).is_some_and(|old| Some(old) == date(new)),
        }
    }
}

fn sorted(texts: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut texts = Vec::from_iter(texts);
    texts.sort();
    texts
}

fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|step| !step.is_empty())
}

fn document(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok().filter(|it: &Value| it.is_object() || it.is_array())
}

/// What `text` comes to as a size and as a duration, since `m` is both a thousandth and a minute.
fn amounts(text: &str) -> Vec<f64> {
    [size_unit, time_unit].into_iter().filter_map(|unit| amount(text, unit)).collect()
}

/// The sum of the terms of a text such as `1h30m`.
fn amount(mut text: &str, unit: fn(&str) -> Option<f64>) -> Option<f64> {
    let is_of_number = |it: char| it.is_ascii_digit() || it == '.';
    let mut sum = None;
    while !text.is_empty() {
        let (number, rest) = text.split_at(text.find(|it| !is_of_number(it)).unwrap_or(text.len()));
        let (name, rest) = rest.split_at(rest.find(is_of_number).unwrap_or(rest.len()));
        *sum.get_or_insert(0.0) += number.parse::<f64>().ok()? * unit(name.trim())?;
        text = rest;
    }
    sum
}

fn size_unit(name: &str) -> Option<f64> {
    let name = name.strip_suffix('B').unwrap_or(name);
    let (prefix, base) = name.strip_suffix('i').map_or((name, 1000.0_f64), |it| (it, 1024.0));
    let power = match prefix {
        "n" => -3,
        "u" => -2,
        "m" => -1,
        "" => 0,
        "k" | "K" => 1,
        "M" => 2,
        "G" => 3,
        "T" => 4,
        "P" => 5,
        _ => return None,
    };
    Some(base.powi(power))
}

fn time_unit(name: &str) -> Option<f64> {
    match name {
        "ms" => Some(0.001),
        "" | "s" => Some(1.0),
        "m" | "min" => Some(60.0),
        "h" => Some(3600.0),
        "d" => Some(86400.0),
        _ => None,
    }
}

/// The numbers of a text that starts with a date, less the zeros at its end.
fn date(text: &str) -> Option<Vec<u32>> {
    let parts = text.split(|it: char| !it.is_ascii_digit()).filter(|it| !it.is_empty());
    let mut numbers: Vec<u32> = parts.map(|it| it.parse().ok()).collect::<Option<_>>()?;
    while numbers.last() == Some(&0) {
        numbers.pop();
    }
    let is_date = matches!(numbers[..], [1000..=9999, 1..=12, 1..=31, ..]);
    (is_date && text.starts_with(|it: char| it.is_ascii_digit())).then_some(numbers)
}
