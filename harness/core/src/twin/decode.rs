//! Reading a request as ECS's JSON decoder does.

use super::{Exception, Refusal};
use crate::shape::Shape;
use serde_json::{Map, Value};

/// `request` less its null members and the keys that `shape` does not spell exactly so.
pub(super) fn decode(shape: &Shape, request: &Value) -> Result<Value, Refusal> {
    read(shape, request).map_err(|Mismatch { path, expected }| {
        let place = path.strip_prefix('.').unwrap_or("The request");
        Refusal::new(Exception::Serialization, format!("{place} must be {expected}."))
    })
}

struct Mismatch {
    path: String,
    expected: &'static str,
}

impl Mismatch {
    fn under(mut self, step: &str) -> Self {
        self.path.insert_str(0, step);
        self
    }
}

fn read(shape: &Shape, value: &Value) -> Result<Value, Mismatch> {
    let mismatch = |expected| Err(Mismatch { path: String::new(), expected });
    match (shape, value) {
        (Shape::Object(_), Value::Object(members)) => {
            let mut known = Map::with_capacity(members.len());
            for (key, member) in members.iter().filter(|(_, member)| !member.is_null()) {
                if let Some(field) = super::walk::field(shape, key) {
                    let member = read(&field.shape, member);
                    known.insert(key.clone(), member.map_err(|m| m.under(&format!(".{key}")))?);
                }
            }
            Ok(known.into())
        }
        (Shape::List(element), Value::Array(items)) => items
            .iter()
            .enumerate()
            .map(|(at, item)| match item {
                Value::Null => Ok(Value::Null),
                _ => read(element, item).map_err(|m| m.under(&format!("[{at}]"))),
            })
            .collect(),
        (Shape::Map(_), Value::Object(entries)) => entries
            .iter()
            .filter(|(_, entry)| !entry.is_null())
            .map(|(key, entry)| match entry {
                Value::String(_) => Ok((key.clone(), entry.clone())),
                _ => Err(Mismatch { path: String::new(), expected: "an object of strings" }),
            })
            .collect(),
        (Shape::Any, _)
        | (Shape::Bool, Value::Bool(_))
        | (Shape::Text(_) | Shape::Enum(_), Value::String(_)) => Ok(value.clone()),
        (Shape::Int(_), _) if value.as_i64().is_some_and(|n| i32::try_from(n).is_ok()) => {
            Ok(value.clone())
        }
        (Shape::Int(_), _) => mismatch("a 32-bit integer"),
        (Shape::Bool, _) => mismatch("true or false"),
        (Shape::Text(_) | Shape::Enum(_), _) => mismatch("a string"),
        (Shape::List(_), _) => mismatch("a list"),
        (Shape::Map(_) | Shape::Object(_), _) => mismatch("an object"),
    }
}
