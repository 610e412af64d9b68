//! What the harness knows of ECS task definitions as documents.

pub mod meaning;
mod table;
pub mod terraform;

pub use table::{CONTAINER, TASK};

use serde_json::Value;

/// The members of an answer of ECS that a request can hold too.
pub fn definition_in(answer: &Value) -> Value {
    let members = answer.as_object().into_iter().flatten();
    // An emulator may write "" for a member that is unset, and no provider takes that back.
    let settable = members.filter(|(key, value)| TASK.field(key).is_some() && *value != "");
    settable.map(|(key, value)| (key.clone(), value.clone())).collect()
}
