//! The values of expressions: JSON, with sets and unknowns.

use serde_json::{Number, Value as Json};
use std::collections::BTreeMap;
use unicode_normalization::UnicodeNormalization;

/// Whole numbers up to this size are exact as floats.
const EXACT: f64 = 9_007_199_254_740_992.0;

/// The value of an expression.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Not known until apply, or not known here at all.
    Unknown,
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number. A whole one is never a float.
    Number(Number),
    /// A string.
    String(String),
    /// A list or a tuple.
    List(Vec<Value>),
    /// A set, sorted.
    Set(Vec<Value>),
    /// A map or an object.
    Object(BTreeMap<String, Value>),
}

impl Value {
    /// The same value as JSON, unless a part of it is unknown.
    pub fn to_json(&self) -> Option<Json> {
        Some(match self {
            Self::Unknown => return None,
            Self::Null => Json::Null,
            Self::Bool(flag) => Json::Bool(*flag),
            Self::Number(number) => Json::Number(number.clone()),
            Self::String(text) => Json::String(text.clone()),
            Self::List(items) | Self::Set(items) => {
                Json::Array(items.iter().map(Self::to_json).collect::<Option<_>>()?)
            }
            Self::Object(members) => {
                let member = |(key, value): (&String, &Self)| Some((key.clone(), value.to_json()?));
                Json::Object(members.iter().map(member).collect::<Option<_>>()?)
            }
        })
    }

    /// The member `key` of an object.
    pub fn get(&self, key: &str) -> Option<&Self> {
        match self {
            Self::Object(members) => members.get(key),
            _ => None,
        }
    }

    /// Whether no part of it is unknown.
    pub fn is_known(&self) -> bool {
        *self != Self::Unknown && self.children().all(Self::is_known)
    }

    /// A string, with its accents composed as Terraform composes them.
    pub(super) fn string(text: &str) -> Self {
        Self::String(if text.is_ascii() { text.to_owned() } else { text.nfc().collect() })
    }

    pub(super) fn float(number: f64) -> Result<Self, String> {
        if number.fract() == 0.0 && number.abs() <= EXACT {
            return Ok(Self::Number((number as i64).into()));
        }
        Number::from_f64(number).map(Self::Number).ok_or("the result is no finite number".into())
    }

    pub(super) fn set(mut items: Vec<Self>) -> Self {
        items.sort_by_cached_key(|item| item.text().unwrap_or_else(|_| format!("{item:?}")));
        if items.iter().all(|item| matches!(item, Self::Number(_))) {
            items.sort_by(|a, b| a.number().unwrap_or(0.0).total_cmp(&b.number().unwrap_or(0.0)));
        }
        items.dedup_by(|a, b| a == b && a.is_known());
        Self::Set(items)
    }

    pub(super) fn children(&self) -> Box<dyn Iterator<Item = &Self> + '_> {
        match self {
            Self::List(items) | Self::Set(items) => Box::new(items.iter()),
            Self::Object(members) => Box::new(members.values()),
            _ => Box::new(std::iter::empty()),
        }
    }

    /// Roughly the bytes that it takes, and how deeply it nests.
    pub(super) fn measure(&self) -> (usize, usize) {
        let own = match self {
            Self::String(text) => text.len(),
            Self::Object(members) => members.keys().map(String::len).sum(),
            _ => 0,
        };
        self.children().map(Self::measure).fold((own + size_of::<Self>(), 0), |all, child| {
            (all.0 + child.0, all.1.max(child.1 + 1))
        })
    }

    pub(super) fn text(&self) -> Result<String, String> {
        match self {
            Self::String(text) => Ok(text.clone()),
            Self::Bool(flag) => Ok(flag.to_string()),
            // Unlike JSON's, Rust's form of a float has no exponent.
            Self::Number(number) if number.is_f64() => Ok(self.number()?.to_string()),
            Self::Number(number) => Ok(number.to_string()),
            _ => Err(self.instead_of("a string")),
        }
    }

    pub(super) fn number(&self) -> Result<f64, String> {
        let number = match self {
            Self::Number(number) => number.as_f64(),
            Self::String(text) => text.parse().ok().filter(|number: &f64| number.is_finite()),
            _ => None,
        };
        number.ok_or_else(|| self.instead_of("a number"))
    }

    pub(super) fn index(&self) -> Result<usize, String> {
        match self.number()? {
            whole if whole.fract() == 0.0 && whole >= 0.0 => Ok(whole as usize),
            _ => Err("a whole number, 0 or more, is needed here".to_owned()),
        }
    }

    pub(super) fn flag(&self) -> Result<bool, String> {
        let flag = match self {
            Self::Bool(flag) => Some(*flag),
            Self::String(text) => text.parse().ok(),
            _ => None,
        };
        flag.ok_or_else(|| self.instead_of("true or false"))
    }

    pub(super) fn items(&self) -> Result<&[Self], String> {
        match self {
            Self::List(items) | Self::Set(items) => Ok(items),
            _ => Err(self.instead_of("a list")),
        }
    }

    pub(super) fn members(&self) -> Result<&BTreeMap<String, Self>, String> {
        match self {
            Self::Object(members) => Ok(members),
            _ => Err(self.instead_of("a map")),
        }
    }

    /// The keys and values that `for` goes through.
    pub(super) fn entries(self) -> Result<Vec<(Self, Self)>, String> {
        Ok(match self {
            Self::List(items) => (0usize..).map(Self::from).zip(items).collect(),
            Self::Set(items) => items.into_iter().map(|item| (item.clone(), item)).collect(),
            Self::Object(members) => {
                members.into_iter().map(|(key, member)| (Self::String(key), member)).collect()
            }
            _ => return Err(self.instead_of("a list or a map")),
        })
    }

    /// Names the type alone: the value may be a secret.
    pub(super) fn instead_of(&self, wanted: &str) -> String {
        let kind = match self {
            Self::Unknown => "an unknown value",
            Self::Null => "null",
            Self::Bool(_) => "a bool",
            Self::Number(_) => "a number",
            Self::String(_) => "a string",
            Self::List(_) => "a list",
            Self::Set(_) => "a set",
            Self::Object(_) => "a map",
        };
        format!("{wanted} is needed here, not {kind}")
    }
}

impl From<usize> for Value {
    fn from(number: usize) -> Self {
        Self::Number(number.into())
    }
}

impl From<&Json> for Value {
    fn from(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => number
                .as_f64()
                .filter(|_| number.is_f64())
                .and_then(|float| Self::float(float).ok())
                .unwrap_or_else(|| Self::Number(number.clone())),
            Json::String(text) => Self::string(text),
            Json::Array(items) => items.iter().map(Self::from).collect(),
            Json::Object(members) => {
                members.iter().map(|(key, member)| (key.clone(), member.into())).collect()
            }
        }
    }
}

impl FromIterator<Self> for Value {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        Self::List(items.into_iter().collect())
    }
}

impl FromIterator<(String, Self)> for Value {
    fn from_iter<I: IntoIterator<Item = (String, Self)>>(members: I) -> Self {
        Self::Object(members.into_iter().collect())
    }
}
