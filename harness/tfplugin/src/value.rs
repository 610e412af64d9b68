//! Terraform's values.

use crate::{AttributePath, Number, Step, Type};
use serde_json::{Value as Json, json};
use std::collections::BTreeMap;
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// No name in a configuration starts with NUL, so users' data is never taken for the marker.
const UNKNOWN_KEY: &str = "\0unknown";

/// The JSON that stands for a value known only after apply, in configurations and in
/// [`Value::to_json`].
pub fn unknown() -> Json {
    json!({ UNKNOWN_KEY: true })
}

pub fn is_unknown(json: &Json) -> bool {
    json.get(UNKNOWN_KEY).is_some()
}

/// A configuration, a plan or a state, or any part of one.
///
/// Equality is structural, with sets unordered: one unknown equals another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    Null,
    Unknown,
    Bool(bool),
    Number(Number),
    /// Text. [`Value::string`] normalizes it as Terraform does.
    String(String),
    /// A list or a tuple.
    List(Vec<Value>),
    Set(Set),
    Map(BTreeMap<String, Value>),
    /// An object or a block, with every attribute of its type.
    Object(BTreeMap<String, Value>),
    /// A value where the schema allows any type, with its concrete type. It holds no other
    /// `Dynamic`, and a null or an unknown is wrapped only if it has a type.
    Dynamic(Type, Box<Value>),
}

/// The elements of a set, in a canonical order.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Set(Vec<Value>);

impl FromIterator<Value> for Set {
    fn from_iter<I: IntoIterator<Item = Value>>(elements: I) -> Self {
        let mut elements = Vec::from_iter(elements);
        elements.sort();
        // Two unknowns may yet turn out to differ.
        elements.dedup_by(|a, b| a == b && a.is_known());
        Self(elements)
    }
}

/// Terraform holds all text in Unicode's composed form, so the two spellings of "é" are equal.
pub(crate) fn composed(text: &str) -> String {
    if text.is_ascii() || is_nfc(text) { text.to_owned() } else { text.nfc().collect() }
}

impl Value {
    pub fn string(text: &str) -> Self {
        Self::String(composed(text))
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn get(&self, name: &str) -> Option<&Self> {
        match self {
            Self::Map(members) | Self::Object(members) => members.get(name),
            Self::Dynamic(_, value) => value.get(name),
            _ => None,
        }
    }

    /// The elements of a list or a set. Other values have none.
    pub fn elements(&self) -> &[Self] {
        match self {
            Self::List(elements) | Self::Set(Set(elements)) => elements,
            Self::Dynamic(_, value) => value.elements(),
            _ => &[],
        }
    }

    /// The value at a path. All that lies inside an unknown is unknown, and no path enters a set.
    pub fn at(&self, path: &AttributePath) -> Option<&Self> {
        path.0.iter().try_fold(self, |value, step| match (value.bare(), step) {
            (Self::Unknown, _) => Some(&Self::Unknown),
            (Self::Set(_), _) => None,
            (_, Step::Attribute(name) | Step::Key(name)) => value.get(name),
            (_, Step::Index(index)) => value.elements().get(*index),
        })
    }

    /// Whether the two are equal, but for null in one where the other has an empty collection.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Map(entries)) | (Self::Map(entries), Self::Null) => {
                entries.is_empty()
            }
            (Self::Null, Self::List(items) | Self::Set(Set(items)))
            | (Self::List(items) | Self::Set(Set(items)), Self::Null) => items.is_empty(),
            (Self::List(own), Self::List(others))
            | (Self::Set(Set(own)), Self::Set(Set(others))) => {
                own.len() == others.len() && own.iter().zip(others).all(|(a, b)| a.is_like(b))
            }
            (Self::Object(own), Self::Object(others)) => {
                own.keys().eq(others.keys())
                    && own.values().zip(others.values()).all(|(a, b)| a.is_like(b))
            }
            _ => self == other,
        }
    }

    /// Whether a set with an element is anywhere in it.
    pub fn holds_set(&self) -> bool {
        match self {
            Self::Set(_) => !self.elements().is_empty(),
            Self::List(elements) => elements.iter().any(Self::holds_set),
            Self::Map(members) | Self::Object(members) => members.values().any(Self::holds_set),
            Self::Dynamic(_, value) => value.holds_set(),
            _ => false,
        }
    }

    /// Whether the value is null, with or without a type.
    pub fn is_null(&self) -> bool {
        matches!(self.bare(), Self::Null)
    }

    /// Whether no part of the value is unknown.
    pub fn is_known(&self) -> bool {
        match self {
            Self::Unknown => false,
            Self::Map(members) | Self::Object(members) => members.values().all(Self::is_known),
            Self::Dynamic(_, value) => value.is_known(),
            _ => self.elements().iter().all(Self::is_known),
        }
    }

    /// The value as plain JSON. Unknowns become [`unknown`].
    pub fn to_json(&self) -> Json {
        match self {
            Self::Null => Json::Null,
            Self::Unknown => unknown(),
            Self::Bool(flag) => Json::Bool(*flag),
            Self::Number(number) => number.to_json(),
            Self::String(text) => Json::String(text.clone()),
            Self::List(_) | Self::Set(_) => self.elements().iter().map(Self::to_json).collect(),
            Self::Map(members) | Self::Object(members) => {
                members.iter().map(|(name, value)| (name, value.to_json())).collect()
            }
            Self::Dynamic(_, value) => value.to_json(),
        }
    }

    /// The value without the type that a dynamic attribute adds.
    pub(crate) fn bare(&self) -> &Self {
        match self {
            Self::Dynamic(_, value) => value,
            _ => self,
        }
    }

    /// An object's attribute, or null if there is no object.
    pub(crate) fn member(&self, name: &str) -> &Self {
        self.get(name).unwrap_or(&Self::Null)
    }

    /// The same value with `change` applied to each of its direct children.
    pub(crate) fn map_children(self, mut change: impl FnMut(Self) -> Self) -> Self {
        let mut members = |members: BTreeMap<String, Self>| {
            members.into_iter().map(|(name, value)| (name, change(value))).collect()
        };
        match self {
            Self::Map(children) => Self::Map(members(children)),
            Self::Object(children) => Self::Object(members(children)),
            Self::List(elements) => Self::List(elements.into_iter().map(change).collect()),
            Self::Set(Set(elements)) => Self::Set(elements.into_iter().map(change).collect()),
            Self::Dynamic(ty, value) => Self::Dynamic(ty, Box::new(change(*value))),
            leaf => leaf,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set<const N: usize>(elements: [Value; N]) -> Value {
        Value::Set(elements.into_iter().collect())
    }

    #[test]
    fn sets_compare_without_order_or_repeats_at_any_depth() {
        let [a, b] = ["a", "b"].map(Value::string);
        let one = set([set([a.clone(), b.clone()]), set([a.clone()])]);
        let other = set([set([a.clone(), a.clone()]), set([b.clone(), a.clone()])]);
        assert_eq!(one, other);
        assert_ne!(Value::List(vec![a.clone(), b.clone()]), Value::List(vec![b, a]));
    }

    #[test]
    fn a_set_keeps_its_unknowns_apart() {
        assert_eq!(set([Value::Unknown, Value::Unknown]).elements().len(), 2);
    }

    #[test]
    fn composed_and_decomposed_text_are_equal() {
        assert_eq!(Value::string("e\u{301}"), Value::string("\u{e9}"));
    }
}
