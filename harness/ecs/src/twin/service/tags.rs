//! The tags of a revision.

use super::store::{Name, Revision, Store};
use super::{Call, invalid};
use crate::twin::Refusal;
use crate::twin::task::{items, text};
use permadiff_engine::schema::{Attribute, Schema};
use serde_json::{Value, json};

pub(super) fn schema() -> Schema {
    Schema::Object(["key", "value"].map(|name| Attribute::new(name, Schema::text(&[]))).into())
}

const TAG_LIMIT: usize = 50;

pub(super) fn tag(store: &mut Store, call: Call, request: &Value) -> Result<Value, Refusal> {
    let revision = resource(store, call, request)?;
    let added = items(&request["tags"]);
    if added.is_empty() || added.iter().any(|tag| text(&tag["key"]).is_empty()) {
        return Err(invalid("Tags and their keys cannot be empty."));
    }
    let too_many = || invalid(format!("A resource can have at most {TAG_LIMIT} tags."));
    if added.len() > TAG_LIMIT {
        return Err(too_many());
    }
    let tags = merged(&revision.tags, added);
    if tags.len() > TAG_LIMIT {
        return Err(too_many());
    }
    revision.tags = tags;
    Ok(json!({}))
}

pub(super) fn untag(store: &mut Store, call: Call, request: &Value) -> Result<Value, Refusal> {
    let keys = items(&request["tagKeys"]);
    resource(store, call, request)?.tags.retain(|tag| !keys.contains(&tag["key"]));
    Ok(json!({}))
}

pub(super) fn list(store: &mut Store, call: Call, request: &Value) -> Result<Value, Refusal> {
    Ok(json!({"tags": resource(store, call, request)?.tags}))
}

/// `tags` with `added`, each of which replaces any earlier tag with its key.
pub(super) fn merged(tags: &[Value], added: &[Value]) -> Vec<Value> {
    let mut tags = tags.to_vec();
    for tag in added.iter().filter(|tag| tag.is_object()) {
        match tags.iter_mut().find(|old| old["key"] == tag["key"]) {
            Some(old) => old.clone_from(tag),
            None => tags.push(tag.clone()),
        }
    }
    tags
}

fn resource<'a>(
    store: &'a mut Store,
    call: Call,
    request: &Value,
) -> Result<&'a mut Revision, Refusal> {
    let arn = text(&request["resourceArn"]);
    let name = Name::parse(arn, call.region)
        .filter(|name| arn.starts_with("arn:") && name.number.is_some())
        .ok_or_else(|| invalid("resourceArn must be the ARN of a task definition's revision."))?;
    store.find(name).ok_or_else(|| invalid("The specified task definition does not exist."))
}
