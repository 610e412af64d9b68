//! Reading and changing a decoded task. An absent member reads as empty or 0, so nothing panics.

pub(super) use crate::json::{items, remove};

use super::walk::each_mut;
use crate::TASK;
use permadiff_engine::json::{entry, member_mut};
use permadiff_engine::schema::Schema;
use serde_json::Value;
use std::collections::HashSet;

pub(super) const PROTOCOLS: [&str; 2] = ["tcp", "udp"];

/// The members of a volume that each make it one kind of volume.
pub(super) const VOLUME_KINDS: [&str; 5] = [
    "host",
    "dockerVolumeConfiguration",
    "efsVolumeConfiguration",
    "s3filesVolumeConfiguration",
    "fsxWindowsFileServerVolumeConfiguration",
];

pub(super) fn text(string: &Value) -> &str {
    string.as_str().unwrap_or_default()
}

pub(super) fn number(number: &Value) -> i64 {
    number.as_i64().unwrap_or_default()
}

pub(super) fn has(object: &Value, key: &str) -> bool {
    object.as_object().is_some_and(|members| entry(members, key).is_some())
}

/// Whether a member asks for anything: it is present, and neither false nor an empty list.
pub(super) fn is_used(member: &Value) -> bool {
    match member {
        Value::Null | Value::Bool(false) => false,
        Value::Array(items) => !items.is_empty(),
        _ => true,
    }
}

pub(super) fn containers(task: &Value) -> &[Value] {
    items(&task["containerDefinitions"])
}

/// The elements of one list of every container.
pub(super) fn across<'a>(task: &'a Value, list: &'a str) -> impl Iterator<Item = &'a Value> {
    containers(task).iter().flat_map(move |container| items(&container[list]))
}

pub(super) fn container_named<'a>(task: &'a Value, name: &str) -> Option<&'a Value> {
    containers(task).iter().find(|container| container["name"] == name)
}

pub(super) fn network_mode(task: &Value) -> &str {
    task["networkMode"].as_str().unwrap_or("bridge")
}

pub(super) fn requires(task: &Value, launch_type: &str) -> bool {
    items(&task["requiresCompatibilities"]).iter().any(|required| required == launch_type)
}

pub(super) fn is_router(container: &Value) -> bool {
    has(container, "firelensConfiguration")
}

pub(super) fn log_driver(container: &Value) -> &str {
    text(&container["logConfiguration"]["logDriver"])
}

/// Calls `change` on each object at the end of `path`, which passes through lists.
pub(super) fn update(value: &mut Value, path: &[&str], change: &impl Fn(&mut Value)) {
    for item in each_mut(value).iter_mut().filter(|item| item.is_object()) {
        match path.split_first() {
            None => change(item),
            Some((key, rest)) => {
                if let Some(member) = item.as_object_mut().and_then(|it| member_mut(it, key)) {
                    update(member, rest, change);
                }
            }
        }
    }
}

pub(super) fn update_containers(task: &mut Value, path: &[&str], change: impl Fn(&mut Value)) {
    update(task, &["containerDefinitions"], &|container| update(container, path, &change));
}

pub(super) fn update_volumes(task: &mut Value, path: &[&str], change: impl Fn(&mut Value)) {
    update(task, &["volumes"], &|volume| update(volume, path, &change));
}

pub(super) fn list_mut<'a>(object: &'a mut Value, key: &str) -> Option<&'a mut Vec<Value>> {
    object.get_mut(key)?.as_array_mut()
}

/// Gives `object` a member, unless it has it.
pub(super) fn fill(object: &mut Value, key: &str, default: impl Into<Value>) {
    if let Some(members) = object.as_object_mut()
        && member_mut(members, key).is_none()
    {
        members.insert(key.to_owned(), default.into());
    }
}

pub(super) fn fill_lists(object: &mut Value, keys: &[&str]) {
    for key in keys {
        fill(object, key, Value::Array(Vec::new()));
    }
}

pub(super) fn is_windows(task: &Value) -> bool {
    text(&task["runtimePlatform"]["operatingSystemFamily"]).starts_with("WINDOWS_")
}

/// Whether `word` is none of the `known` words in any case. What ECS makes of an empty word, or of
/// a known one in another case, is an open question.
pub(super) fn is_foreign(word: &Value, known: &[impl AsRef<str>]) -> bool {
    let word = text(word);
    !word.is_empty() && !known.iter().any(|it| it.as_ref().eq_ignore_ascii_case(word))
}

/// Whether this member of `runtimePlatform` holds a word that the API does not know.
pub(super) fn has_foreign_platform(task: &Value, key: &str) -> bool {
    let word = &task["runtimePlatform"][key];
    word.is_string()
        && matches!(TASK.member("runtimePlatform").member(key),
            Schema::Enum(known) if is_foreign(word, known))
}

/// Whether some containers refer to each other in a circle, or one to itself.
pub(super) fn has_cycle<'a, Names: Iterator<Item = &'a str>>(
    task: &'a Value,
    references: impl Fn(&'a Value) -> Names,
) -> bool {
    let mut waiting: Vec<&Value> = containers(task).iter().collect();
    loop {
        let count = waiting.len();
        let names: HashSet<&str> = waiting.iter().map(|it| text(&it["name"])).collect();
        waiting.retain(|container| references(container).any(|name| names.contains(name)));
        if waiting.len() == count {
            return count > 0;
        }
    }
}

/// The text under `key` in each entry of `list`.
pub(super) fn texts<'a>(list: &'a Value, key: &'a str) -> impl Iterator<Item = &'a str> {
    items(list).iter().map(move |entry| text(&entry[key]))
}
