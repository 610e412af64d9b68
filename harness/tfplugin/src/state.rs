//! What Terraform remembers of a resource between runs.

use crate::{Block, Nesting, Type, Value};
use serde_json::Value as Json;
use std::path::Path;
use std::sync::Arc;

/// A resource's state. Any version of the provider may be given it, as with a state file.
#[derive(Clone, Debug)]
pub struct State {
    /// The resource's attributes. Change them to ask what a plan would make of another state.
    pub value: Value,
    /// The version of the schema that `value` follows.
    pub schema_version: u64,
    pub(crate) opaque: Opaque,
    /// The binary that wrote it, if that is known.
    pub(crate) writer: Option<Arc<Path>>,
    /// Whether it comes from a read. Terraform plans from such a state as it is, and passes any
    /// other through the provider's state upgrade first.
    pub(crate) refreshed: bool,
}

/// What a provider hands over with a state or a plan, to be handed back unread.
#[derive(Clone, Debug, Default)]
pub(crate) struct Opaque {
    pub(crate) private: Vec<u8>,
    pub(crate) identity: Option<Vec<u8>>,
}

impl State {
    /// The same state, to be planned from as it is. A saved plan holds states that were just read.
    #[must_use]
    pub fn as_refreshed(self) -> Self {
        Self { refreshed: true, ..self }
    }

    /// The attributes as a state file holds them.
    pub fn stored_json(&self) -> String {
        stored(&self.value)
    }
}

/// Written by hand because `serde_json` would round long numbers.
fn stored(value: &Value) -> String {
    match value {
        Value::Unknown => Json::Null.to_string(),
        Value::Number(number) => number.to_string(),
        Value::Null | Value::Bool(_) | Value::String(_) => value.to_json().to_string(),
        Value::List(_) | Value::Set(_) => {
            format!("[{}]", value.elements().iter().map(stored).collect::<Vec<_>>().join(","))
        }
        Value::Map(members) | Value::Object(members) => {
            let members: Vec<_> = members
                .iter()
                .map(|(name, value)| format!("{}:{}", Json::from(name.as_str()), stored(value)))
                .collect();
            format!("{{{}}}", members.join(","))
        }
        Value::Dynamic(ty, value) => {
            format!(r#"{{"value":{},"type":{}}}"#, stored(value), ty.to_json())
        }
    }
}

/// A state holds no unknowns: Terraform stores null in their place.
pub(crate) fn without_unknowns(value: Value) -> Value {
    match value {
        Value::Unknown => Value::Null,
        known => known.map_children(without_unknowns),
    }
}

/// Repairs what the legacy SDK reads back: null where a nested block is merely absent.
pub(crate) fn with_absent_blocks_empty(block: &Block, mut body: Value) -> Value {
    let Value::Object(members) = &mut body else { return body };
    for (name, value) in members {
        let Some(nested) = block.blocks.get(name) else { continue };
        let repair = |body| with_absent_blocks_empty(&nested.block, body);
        *value = match (nested.nesting, std::mem::replace(value, Value::Null)) {
            (Nesting::Map, untouched) => untouched,
            (_, Value::Null) => nested.absent(),
            (Nesting::Single | Nesting::Group, one) => repair(one),
            (Nesting::List | Nesting::Set, many) => many.map_children(repair),
        };
    }
    body
}

/// Drops attributes that the type no longer has. A provider may remove one without raising its
/// schema version, and need not accept it afterwards.
pub(crate) fn without_removed_attributes(ty: &Type, value: Value) -> Value {
    match (ty, value) {
        (Type::Object(types), Value::Object(members)) => {
            let kept = members.into_iter().filter_map(|(name, value)| {
                let value = without_removed_attributes(types.get(&name)?, value);
                Some((name, value))
            });
            Value::Object(kept.collect())
        }
        (Type::List(element) | Type::Set(element) | Type::Map(element), value) => {
            value.map_children(|child| without_removed_attributes(element, child))
        }
        (_, value) => value,
    }
}
