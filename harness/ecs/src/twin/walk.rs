//! Visiting every member of a task together with its entry in the table of schemas.

use crate::TASK;
use permadiff_engine::schema::{Attribute, Schema};
use serde_json::Value;

/// An attribute of the schema, with its place.
#[derive(Clone, Copy)]
pub(super) struct Member {
    /// The key under which the member's object sits, or its list; `task` at the top.
    pub(super) parent: &'static str,
    pub(super) attribute: &'static Attribute,
}

impl Member {
    /// Whether `names` holds this member, as `key` or as `parent.key`.
    pub(super) fn is_among(self, names: &[&str]) -> bool {
        names.iter().any(|name| match name.split_once('.') {
            Some(pair) => pair == (self.parent, self.attribute.name.as_str()),
            None => *name == self.attribute.name,
        })
    }

    /// The schema of the member's value or, for a list, of each element.
    pub(super) fn item_schema(self) -> &'static Schema {
        match &self.attribute.schema {
            Schema::List(element) => element,
            other => other,
        }
    }
}

/// The member that `key` names exactly. ECS, unlike the provider, minds the case.
pub(super) fn attribute<'a>(schema: &'a Schema, key: &str) -> Option<&'a Attribute> {
    schema.attribute(key).filter(|attribute| attribute.name == key)
}

/// The elements of a list, or any other value by itself.
pub(super) fn each(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

pub(super) fn each_mut(value: &mut Value) -> &mut [Value] {
    match value {
        Value::Array(items) => items,
        other => std::slice::from_mut(other),
    }
}

pub(super) fn find<T>(task: &Value, look: impl Fn(Member, &Value) -> Option<T>) -> Option<T> {
    find_under("task", &TASK, task, &look)
}

pub(super) fn any(task: &Value, test: impl Fn(Member, &Value) -> bool) -> bool {
    find(task, |member, value| test(member, value).then_some(())).is_some()
}

fn find_under<T>(
    parent: &'static str,
    schema: &'static Schema,
    object: &Value,
    look: &impl Fn(Member, &Value) -> Option<T>,
) -> Option<T> {
    object.as_object()?.iter().find_map(|(key, value)| {
        let member = Member { parent, attribute: attribute(schema, key)? };
        look(member, value).or_else(|| {
            let inside =
                |item| find_under(&member.attribute.name, member.item_schema(), item, look);
            each(value).iter().find_map(inside)
        })
    })
}

/// Lets `edit` change each member of `task`, outer ones first. A member made null is removed.
pub(super) fn edit(task: &mut Value, edit: impl Fn(Member, &mut Value)) {
    edit_under("task", &TASK, task, &edit);
}

fn edit_under(
    parent: &'static str,
    schema: &'static Schema,
    object: &mut Value,
    edit: &impl Fn(Member, &mut Value),
) {
    let Some(members) = object.as_object_mut() else { return };
    members.retain(|key, value| {
        if let Some(attribute) = attribute(schema, key) {
            let member = Member { parent, attribute };
            edit(member, value);
            for item in each_mut(value) {
                edit_under(&attribute.name, member.item_schema(), item, edit);
            }
        }
        !value.is_null()
    });
}
