//! Reading a request as ECS's JSON decoder does.

use super::{Exception, Refusal};
use permadiff_engine::schema::Schema;
use serde_json::{Map, Value};

/// `request` less its null members and the keys that `schema` does not spell exactly so.
pub(super) fn decode(schema: &Schema, request: &Value) -> Result<Value, Refusal> {
    read(schema, request).map_err(|Mismatch { path, expected }| {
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

fn read(schema: &Schema, value: &Value) -> Result<Value, Mismatch> {
    let mismatch = |expected| Err(Mismatch { path: String::new(), expected });
    match (schema, value) {
        (Schema::Object(_), Value::Object(members)) => {
            let mut known = Map::with_capacity(members.len());
            for (key, member) in members.iter().filter(|(_, member)| !member.is_null()) {
                if let Some(attribute) = super::walk::attribute(schema, key) {
                    let member = read(&attribute.schema, member);
                    known.insert(key.clone(), member.map_err(|m| m.under(&format!(".{key}")))?);
                }
            }
            Ok(known.into())
        }
        (Schema::List(element), Value::Array(items)) => items
            .iter()
            .enumerate()
            .map(|(at, item)| match item {
                Value::Null => Ok(Value::Null),
                _ => read(element, item).map_err(|m| m.under(&format!("[{at}]"))),
            })
            .collect(),
        (Schema::Map(..), Value::Object(entries)) => entries
            .iter()
            .filter(|(_, entry)| !entry.is_null())
            .map(|(key, entry)| match entry {
                Value::String(_) => Ok((key.clone(), entry.clone())),
                _ => Err(Mismatch { path: String::new(), expected: "an object of strings" }),
            })
            .collect(),
        (Schema::Any, _)
        | (Schema::Bool, Value::Bool(_))
        | (Schema::Text(_) | Schema::Enum(_), Value::String(_)) => Ok(value.clone()),
        (Schema::Int(_), _) if value.as_i64().is_some_and(|n| i32::try_from(n).is_ok()) => {
            Ok(value.clone())
        }
        (Schema::Int(_) | Schema::Number, _) => mismatch("a 32-bit integer"),
        (Schema::Bool, _) => mismatch("true or false"),
        (Schema::Text(_) | Schema::Enum(_), _) => mismatch("a string"),
        (Schema::List(_) | Schema::Set(_), _) => mismatch("a list"),
        (Schema::Map(..) | Schema::Object(_), _) => mismatch("an object"),
    }
}
