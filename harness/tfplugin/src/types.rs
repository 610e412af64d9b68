//! Terraform's types, and the JSON in which providers spell them.

use serde_json::{Value as Json, json};
use std::collections::BTreeMap;

/// The type of a [`Value`](crate::Value).
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    /// True or false.
    Bool,
    /// A decimal of any precision.
    Number,
    /// Unicode text.
    String,
    /// Any type: each value carries its own.
    Dynamic,
    /// Ordered elements of one type.
    List(Box<Type>),
    /// Distinct, unordered elements of one type.
    Set(Box<Type>),
    /// Elements of one type under any keys.
    Map(Box<Type>),
    /// Fixed attributes, each with its own type.
    Object(BTreeMap<String, Type>),
    /// A fixed number of elements, each with its own type.
    Tuple(Vec<Type>),
}

impl Type {
    /// Reads a type such as `["list","string"]`. Safe on any bytes.
    pub fn parse(json: &[u8]) -> Option<Self> {
        // The JSON parser's depth limit bounds the recursion that follows.
        Self::from_json(&serde_json::from_slice(json).ok()?)
    }

    fn from_json(json: &Json) -> Option<Self> {
        if let Some(name) = json.as_str() {
            return match name {
                "bool" => Some(Self::Bool),
                "number" => Some(Self::Number),
                "string" => Some(Self::String),
                "dynamic" => Some(Self::Dynamic),
                _ => None,
            };
        }
        // An object may list its optional attributes third, which changes nothing on the wire.
        let [kind, inner, ..] = json.as_array()?.as_slice() else { return None };
        match (kind.as_str()?, inner) {
            ("list", _) => Some(Self::List(Self::from_json(inner)?.into())),
            ("set", _) => Some(Self::Set(Self::from_json(inner)?.into())),
            ("map", _) => Some(Self::Map(Self::from_json(inner)?.into())),
            ("object", Json::Object(attributes)) => attributes
                .iter()
                .map(|(name, ty)| Some((name.clone(), Self::from_json(ty)?)))
                .collect::<Option<_>>()
                .map(Self::Object),
            ("tuple", Json::Array(elements)) => {
                elements.iter().map(Self::from_json).collect::<Option<_>>().map(Self::Tuple)
            }
            _ => None,
        }
    }

    /// The form that [`Type::parse`] reads.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Bool => json!("bool"),
            Self::Number => json!("number"),
            Self::String => json!("string"),
            Self::Dynamic => json!("dynamic"),
            Self::List(element) => json!(["list", element.to_json()]),
            Self::Set(element) => json!(["set", element.to_json()]),
            Self::Map(element) => json!(["map", element.to_json()]),
            Self::Object(attributes) => {
                let types: Json = attributes.iter().map(|(k, ty)| (k, ty.to_json())).collect();
                json!(["object", types])
            }
            Self::Tuple(elements) => {
                json!(["tuple", elements.iter().map(Self::to_json).collect::<Json>()])
            }
        }
    }

    /// What a message calls a value of this type.
    pub(crate) fn noun(&self) -> &'static str {
        match self {
            Self::Bool => "a bool",
            Self::Number => "a number",
            Self::String => "a string",
            Self::Dynamic => "a value with its type",
            Self::List(_) => "a list",
            Self::Set(_) => "a set",
            Self::Map(_) => "a map",
            Self::Object(_) => "an object",
            Self::Tuple(_) => "a tuple of the declared length",
        }
    }
}
