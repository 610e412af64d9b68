//! The values of expressions.

use crate::types::{Type, add_child};
use serde_json::Number;
use std::collections::BTreeMap;
use unicode_normalization::UnicodeNormalization;

/// Whole numbers up to this size are exact as floats.
const EXACT: f64 = 9_007_199_254_740_992.0;

/// A list, set or map holds the type of its elements, which matters even when it is empty.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Not known until apply, or not known here at all.
    Unknown,
    Null(Type),
    Bool(bool),
    /// A whole number is never stored as a float, so that equal numbers compare equal.
    Number(Number),
    String(String),
    Tuple(Vec<Value>),
    List(Box<Type>, Vec<Value>),
    /// The elements are in the order in which Terraform iterates over them.
    Set(Box<Type>, Vec<Value>),
    Object(BTreeMap<String, Value>),
    Map(Box<Type>, BTreeMap<String, Value>),
}

impl Value {
    pub const NULL: Self = Self::Null(Type::Any);

    /// The attribute of an object, or the element of a map.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.attributes().ok()?.get(key)
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Self::Null(_))
    }

    /// Terraform's `==`. Types must match, except that any null equals any other.
    pub(crate) fn equals(&self, other: &Self) -> bool {
        self == other || (self.is_null() && other.is_null())
    }

    /// Whether no part of it is unknown.
    pub fn is_known(&self) -> bool {
        *self != Self::Unknown && self.children().all(Self::is_known)
    }

    /// A string, with its accents composed as Terraform composes them.
    pub(crate) fn string(text: &str) -> Self {
        Self::String(if text.is_ascii() { text.to_owned() } else { text.nfc().collect() })
    }

    pub(crate) fn float(number: f64) -> Result<Self, String> {
        if number.fract() == 0.0 && number.abs() <= EXACT {
            return Ok(Self::Number((number as i64).into()));
        }
        Number::from_f64(number).map(Self::Number).ok_or("the result is no finite number".into())
    }

    pub(crate) fn string_list(texts: impl IntoIterator<Item = String>) -> Self {
        Self::List(Box::new(Type::String), texts.into_iter().map(Self::String).collect())
    }

    pub(crate) fn set(element: Box<Type>, mut items: Vec<Self>) -> Self {
        if *element == Type::Number {
            let key = |item: &Self| item.number().unwrap_or(f64::INFINITY);
            items.sort_by(|a, b| key(a).total_cmp(&key(b)));
        } else {
            let key = |item: &Self| item.text().unwrap_or_else(|_| item.sort_key());
            items.sort_by_cached_key(|item| (item.is_null(), key(item)));
        }
        // Two unknown elements may turn out to differ.
        items.dedup_by(|a, b| a == b && a.is_known());
        Self::Set(element, items)
    }

    /// Terraform orders the objects and collections in a set by a text of this form.
    fn sort_key(&self) -> String {
        let children = || self.children().map(|child| child.sort_key() + ";").collect::<String>();
        match self {
            Self::Unknown => "?".to_owned(),
            Self::Null(_) => "~".to_owned(),
            Self::Bool(flag) => if *flag { "T" } else { "F" }.to_owned(),
            Self::Number(number) => number.to_string(),
            Self::String(text) => format!("{text:?}"),
            Self::List(..) | Self::Set(..) => format!("[{}]", children()),
            Self::Tuple(_) | Self::Object(_) => format!("<{}>", children()),
            Self::Map(_, items) => {
                let entries = items.iter().map(|(key, it)| format!("{key:?}:{};", it.sort_key()));
                format!("{{{}}}", entries.collect::<String>())
            }
        }
    }

    pub(crate) fn children(&self) -> Box<dyn Iterator<Item = &Self> + '_> {
        match self {
            Self::Tuple(items) | Self::List(_, items) | Self::Set(_, items) => {
                Box::new(items.iter())
            }
            Self::Object(items) | Self::Map(_, items) => Box::new(items.values()),
            _ => Box::new(std::iter::empty()),
        }
    }

    /// Roughly the bytes that it takes, and how deeply it nests.
    pub(crate) fn measure(&self) -> (usize, usize) {
        let text = match self {
            Self::String(text) => text.len(),
            Self::Object(items) | Self::Map(_, items) => items.keys().map(String::len).sum(),
            _ => 0,
        };
        let (type_bytes, depth) = match self {
            Self::Null(own) => own.measure(),
            Self::List(element, _) | Self::Set(element, _) | Self::Map(element, _) => {
                element.measure()
            }
            _ => (0, 0),
        };
        let own = (size_of::<Self>() + text + type_bytes, depth);
        self.children().map(Self::measure).fold(own, add_child)
    }

    pub(crate) fn text(&self) -> Result<String, String> {
        match self {
            Self::String(text) => Ok(text.clone()),
            Self::Bool(flag) => Ok(flag.to_string()),
            // Unlike JSON's, Rust's form of a float has no exponent.
            Self::Number(number) if number.is_f64() => Ok(self.number()?.to_string()),
            Self::Number(number) => Ok(number.to_string()),
            _ => Err(self.instead_of("a string")),
        }
    }

    pub(crate) fn number(&self) -> Result<f64, String> {
        let number = match self {
            Self::Number(number) => number.as_f64(),
            Self::String(text) => text.parse().ok().filter(|number: &f64| number.is_finite()),
            _ => None,
        };
        number.ok_or_else(|| self.instead_of("a number"))
    }

    pub(crate) fn index(&self) -> Result<usize, String> {
        match self.number()? {
            whole if whole.fract() == 0.0 && whole >= 0.0 => Ok(whole as usize),
            _ => Err("a whole number, 0 or more, is needed here".to_owned()),
        }
    }

    pub(crate) fn boolean(&self) -> Result<bool, String> {
        let flag = match self {
            Self::Bool(flag) => Some(*flag),
            Self::String(text) => text.parse().ok(),
            _ => None,
        };
        flag.ok_or_else(|| self.instead_of("true or false"))
    }

    pub(crate) fn items(&self) -> Result<&[Self], String> {
        match self {
            Self::Tuple(items) | Self::List(_, items) | Self::Set(_, items) => Ok(items),
            _ => Err(self.instead_of("a list")),
        }
    }

    pub(crate) fn attributes(&self) -> Result<&BTreeMap<String, Self>, String> {
        match self {
            Self::Object(attributes) | Self::Map(_, attributes) => Ok(attributes),
            _ => Err(self.instead_of("a map")),
        }
    }

    /// The keys and values that `for` goes through.
    pub(crate) fn entries(self) -> Result<Vec<(Self, Self)>, String> {
        Ok(match self {
            Self::Tuple(items) | Self::List(_, items) => {
                (0usize..).map(Self::from).zip(items).collect()
            }
            Self::Set(_, items) => items.into_iter().map(|item| (item.clone(), item)).collect(),
            Self::Object(items) | Self::Map(_, items) => {
                items.into_iter().map(|(key, item)| (Self::String(key), item)).collect()
            }
            _ => return Err(self.instead_of("a list or a map")),
        })
    }

    /// The message for a value of the wrong type. It omits the value, which may be a secret.
    pub(crate) fn instead_of(&self, wanted: &str) -> String {
        let kind = match self {
            Self::Unknown => "an unknown value",
            Self::Null(_) => "null",
            Self::Bool(_) => "a bool",
            Self::Number(_) => "a number",
            Self::String(_) => "a string",
            Self::Tuple(_) | Self::List(..) => "a list",
            Self::Set(..) => "a set",
            Self::Object(_) | Self::Map(..) => "a map",
        };
        format!("{wanted} is needed here, not {kind}")
    }
}

impl From<usize> for Value {
    fn from(number: usize) -> Self {
        Self::Number(number.into())
    }
}

impl FromIterator<Self> for Value {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        Self::Tuple(items.into_iter().collect())
    }
}

impl FromIterator<(String, Self)> for Value {
    fn from_iter<I: IntoIterator<Item = (String, Self)>>(attributes: I) -> Self {
        Self::Object(attributes.into_iter().collect())
    }
}
