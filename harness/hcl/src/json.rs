//! Values to and from JSON.
//!
//! JSON cannot tell a list from a set or tuple, nor a map from an object, and its null has no type.
//! Typed JSON therefore wraps such a value as `{"(type)": ["set", "string"], "(value)": ["a"]}`,
//! with the type in the notation of the plugin protocol.

use crate::types::Type;
use crate::value::Value;
use serde_json::{Value as Json, json};

const TYPE: &str = "(type)";
const VALUE: &str = "(value)";

impl Value {
    /// The value as plain JSON, unless a part of it is unknown.
    pub fn to_json(&self) -> Option<Json> {
        self.is_known().then(|| self.plain_json(&Json::Null))
    }

    /// The value as JSON, with `unknown` for each unknown part. The outermost lists, sets, maps and
    /// typed nulls are wrapped with their type.
    pub fn to_typed_json(&self, unknown: &Json) -> Json {
        match self {
            Self::Null(Type::Any) => Json::Null,
            Self::Null(_) | Self::List(..) | Self::Set(..) | Self::Map(..) => {
                json!({TYPE: self.type_of().to_json(), VALUE: self.plain_json(unknown)})
            }
            _ => self.json_with(unknown, Self::to_typed_json),
        }
    }

    /// The reverse of [`Self::to_typed_json`]. A wrapper may stand at any node, also within
    /// another. A value that does not fit its wrapper's type is read as if it had no wrapper.
    pub fn from_typed_json(json: &Json, unknown: &Json) -> Self {
        let read = |child| Self::from_typed_json(child, unknown);
        match json {
            _ if json == unknown => Self::Unknown,
            _ if let Some((declared, inner)) = unwrap(json) => {
                let value = read(inner);
                value.convert(&declared).unwrap_or(value)
            }
            Json::Array(items) => items.iter().map(read).collect(),
            Json::Object(entries) => {
                entries.iter().map(|(key, child)| (key.clone(), read(child))).collect()
            }
            _ => json.into(),
        }
    }

    fn plain_json(&self, unknown: &Json) -> Json {
        self.json_with(unknown, Self::plain_json)
    }

    fn json_with(&self, unknown: &Json, child: fn(&Self, &Json) -> Json) -> Json {
        match self {
            Self::Unknown => unknown.clone(),
            Self::Null(_) => Json::Null,
            Self::Bool(flag) => Json::Bool(*flag),
            Self::Number(number) => Json::Number(number.clone()),
            Self::String(text) => Json::String(text.clone()),
            Self::Tuple(items) | Self::List(_, items) | Self::Set(_, items) => {
                items.iter().map(|item| child(item, unknown)).collect()
            }
            Self::Object(entries) | Self::Map(_, entries) => {
                entries.iter().map(|(key, item)| (key.clone(), child(item, unknown))).collect()
            }
        }
    }
}

/// Reads JSON as `jsondecode` does, with arrays as tuples.
impl From<&Json> for Value {
    fn from(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null(Type::Any),
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => match number.as_f64().map(Self::float) {
                Some(Ok(float)) if number.is_f64() => float,
                _ => Self::Number(number.clone()),
            },
            Json::String(text) => Self::string(text),
            Json::Array(items) => items.iter().map(Self::from).collect(),
            Json::Object(entries) => {
                entries.iter().map(|(key, child)| (key.clone(), child.into())).collect()
            }
        }
    }
}

/// The type and the value in `json`, if it is a wrapper.
pub(crate) fn unwrap(json: &Json) -> Option<(Type, &Json)> {
    let wrapper = json.as_object().filter(|entries| entries.len() == 2)?;
    Some((Type::from_json(wrapper.get(TYPE)?)?, wrapper.get(VALUE)?))
}

impl Type {
    pub(crate) fn to_json(&self) -> Json {
        match self {
            Self::Any => json!("dynamic"),
            Self::Bool => json!("bool"),
            Self::Number => json!("number"),
            Self::String => json!("string"),
            Self::List(element) => json!(["list", element.to_json()]),
            Self::Set(element) => json!(["set", element.to_json()]),
            Self::Map(element) => json!(["map", element.to_json()]),
            Self::Tuple(types) => {
                json!(["tuple", Json::from_iter(types.iter().map(Self::to_json))])
            }
            Self::Object(types) => {
                let types = types.iter().map(|(name, each)| (name.clone(), each.to_json()));
                json!(["object", Json::from_iter(types)])
            }
        }
    }

    fn from_json(json: &Json) -> Option<Self> {
        Some(match (json.as_str().or(json[0].as_str())?, &json[1]) {
            ("dynamic", _) => Self::Any,
            ("bool", _) => Self::Bool,
            ("number", _) => Self::Number,
            ("string", _) => Self::String,
            ("list", element) => Self::List(Self::from_json(element)?.into()),
            ("set", element) => Self::Set(Self::from_json(element)?.into()),
            ("map", element) => Self::Map(Self::from_json(element)?.into()),
            ("tuple", Json::Array(types)) => {
                Self::Tuple(types.iter().map(Self::from_json).collect::<Option<_>>()?)
            }
            ("object", Json::Object(types)) => {
                let read =
                    |(name, each): (&String, _)| Some((name.clone(), Self::from_json(each)?));
                Self::Object(types.iter().map(read).collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }
}
