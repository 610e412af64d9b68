//! Terraform's types, and the JSON in which providers spell them.

use serde_json::{Value as Json, json};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    Bool,
    Number,
    String,
    Dynamic,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Object(BTreeMap<String, Type>),
    Tuple(Vec<Type>),
}

impl Type {
    /// Reads a type such as `["list","string"]`. Safe on any bytes.
    pub fn parse(json: &[u8]) -> Option<Self> {
        // The JSON parser's depth limit bounds the recursion that follows.
        Self::from_json(&serde_json::from_slice(json).ok()?)
    }

    pub(crate) fn from_json(json: &Json) -> Option<Self> {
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

    /// The type of an object's attribute or of a map's element.
    pub(crate) fn member(&self, name: &str) -> &Self {
        match self {
            Self::Object(types) => types.get(name).unwrap_or(&Self::Dynamic),
            Self::Map(element) => element,
            _ => &Self::Dynamic,
        }
    }

    /// The type of an element of a list, set or tuple.
    pub(crate) fn element(&self, index: usize) -> &Self {
        match self {
            Self::Tuple(types) => types.get(index).unwrap_or(&Self::Dynamic),
            Self::List(element) | Self::Set(element) => element,
            _ => &Self::Dynamic,
        }
    }

    /// Whether this is `wanted`, with any type where that is dynamic.
    pub(crate) fn conforms_to(&self, wanted: &Self) -> bool {
        match (self, wanted) {
            (_, Self::Dynamic) => true,
            (Self::List(own), Self::List(wanted))
            | (Self::Set(own), Self::Set(wanted))
            | (Self::Map(own), Self::Map(wanted)) => own.conforms_to(wanted),
            (Self::Object(own), Self::Object(types)) => {
                own.keys().eq(types.keys())
                    && own.iter().all(|(name, ty)| ty.conforms_to(wanted.member(name)))
            }
            (Self::Tuple(own), Self::Tuple(types)) => {
                own.len() == types.len() && own.iter().zip(types).all(|(a, b)| a.conforms_to(b))
            }
            _ => self == wanted,
        }
    }

    /// What a message calls a value of this type.
    pub(crate) fn noun(&self) -> &'static str {
        match self {
            Self::Bool => "a bool",
            Self::Number => "a number",
            Self::String => "a string",
            Self::Dynamic => "a value of one consistent type",
            Self::List(_) => "a list",
            Self::Set(_) => "a set",
            Self::Map(_) => "a map",
            Self::Object(_) => "an object",
            Self::Tuple(_) => "a tuple of the declared length",
        }
    }
}
