//! What permadiff knows of ECS task definitions: their schema, the twin, the reference normalizer,
//! the meaning of edits, a generator, and the files in which users keep them.
//!
//! This crate does no I/O, and promises no stable API.

pub mod compare;
mod differential;
mod driver;
pub mod family;
pub mod generate;
pub mod input;
mod json;
pub mod meaning;
mod model;
pub mod neutral;
pub mod normalize;
pub mod reference;
mod registry;
mod table;
pub mod terraform;
pub mod twin;

pub use model::TaskDefinition;
pub use table::{CONTAINER, TASK};

use serde_json::Value;
use std::borrow::Cow;

/// What a provider sends for `task`: its keys as the API spells them, no nulls, and no empty list
/// of tags, which ECS would refuse.
pub fn request_for(task: &Value) -> Cow<'_, Value> {
    let mut request = TASK.as_canonical(task);
    if request["tags"].as_array().is_some_and(Vec::is_empty) {
        json::remove(request.to_mut(), "tags");
    }
    request
}

/// The members of an answer of ECS that a request can hold too.
pub fn definition_in(answer: &Value) -> Value {
    let members = answer.as_object().into_iter().flatten();
    // An emulator may write "" for a member that is unset, and no provider takes that back.
    let settable = members.filter(|(key, value)| TASK.attribute(key).is_some() && *value != "");
    settable.map(|(key, value)| (key.clone(), value.clone())).collect()
}
