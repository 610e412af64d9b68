//! Whether an edit changes what a task does.
//!
//! This table judges providers, so it shares nothing with the normalizer and asks no provider.
//! An edit is undecided unless a source says what it does. docs/laws.md lists the sources.

mod evidence;

pub(crate) use evidence::support;

use super::TASK;
use permadiff_engine::diff::{Change, Difference, Form, diff, pairing};
use permadiff_engine::model::Meaning;
use permadiff_engine::path::{Step, within};
use permadiff_engine::schema::{Attribute, Schema};
use serde_json::{Value, json};
use std::collections::HashSet;

const IN_CONTAINER: &str = "containerDefinitions[].";

/// Lists that are read in order: argument vectors, and files that override earlier ones.
const SEQUENCES: [&str; 4] = ["command", "entryPoint", "healthCheck.command", "environmentFiles"];

/// Lists whose elements are looked up by name.
const NAMED_SETS: [&str; 4] = ["containerDefinitions", "environment", "secrets", "tags"];

/// Lists and maps that recorded answers show ECS to fill in or echo when empty.
const EMPTY_MEANS_NONE: [&str; 23] = [
    "command",
    "credentialSpecs",
    "dnsSearchDomains",
    "dnsServers",
    "dockerLabels",
    "dockerSecurityOptions",
    "entryPoint",
    "environment",
    "environmentFiles",
    "extraHosts",
    "links",
    "linuxParameters.capabilities.add",
    "linuxParameters.capabilities.drop",
    "linuxParameters.devices",
    "logConfiguration.secretOptions",
    "mountPoints",
    "placementConstraints",
    "portMappings",
    "secrets",
    "systemControls",
    "ulimits",
    "volumes",
    "volumesFrom",
];

/// Members whose documented default ECS is recorded to fill in.
const DEFAULT_IS_STORED: [&str; 7] = [
    "cpu",
    "essential",
    "healthCheck.interval",
    "healthCheck.retries",
    "healthCheck.timeout",
    "portMappings[].protocol",
    "volumes[].efsVolumeConfiguration.rootDirectory",
];

/// A path within its container, or else within the task.
fn local(path: &str) -> &str {
    path.strip_prefix(IN_CONTAINER).unwrap_or(path)
}

pub(crate) fn order_matters(path: &str) -> bool {
    SEQUENCES.contains(&local(path))
}

/// Whether an edit at `edited` changes what the member at `other` says, though that stays as it is.
pub(crate) fn reinterprets(edited: &str, other: &str) -> bool {
    [("networkMode", "portMappings[].hostPort"), ("firelensConfiguration", "user")]
        .contains(&(local(edited), local(other)))
}

pub fn meaning(before: &Value, after: &Value) -> Meaning {
    let differences = judge(before, after);
    differences.into_iter().map(|(_, meaning)| meaning).max().unwrap_or(Meaning::Meaningless)
}

/// Each difference from `before` to `after` with its meaning. Key case and null members never
/// reach ECS, and are left out.
pub fn judge(before: &Value, after: &Value) -> Vec<(Difference, Meaning)> {
    let (before, after) = (TASK.as_canonical(before), TASK.as_canonical(after));
    let judged = |difference: Difference| {
        let unclear = [&before, &after]
            .into_iter()
            .any(|task| is_ambiguous_along(&difference.path, task, &TASK, ""));
        let meaning = if unclear { Meaning::Undecided } else { weigh(&difference, &before) };
        (difference, meaning)
    };
    diff(&before, &after, &TASK).into_iter().map(judged).collect()
}

/// Whether anything is ambiguous on the way from `value`, which is at `here`, down to `path`.
fn is_ambiguous_along(path: &str, value: &Value, schema: &Schema, here: &str) -> bool {
    is_ambiguous(value, schema, here)
        || match (value, path.strip_prefix(here).unwrap_or_default()) {
            (_, "") => false,
            (Value::Array(items), _) => {
                let inner = format!("{here}[]");
                within(path, &inner)
                    && items
                        .iter()
                        .any(|item| is_ambiguous_along(path, item, schema.element(), &inner))
            }
            (_, rest) => {
                let name = rest.trim_start_matches('.').split(['.', '[']).next().unwrap_or(rest);
                let inner =
                    if here.is_empty() { name.to_owned() } else { format!("{here}.{name}") };
                value.get(name).is_some_and(|member| {
                    is_ambiguous_along(path, member, schema.member(name), &inner)
                })
            }
        }
}

/// Whether it is unknown what ECS stores for some part of `value`.
fn is_ambiguous(value: &Value, schema: &Schema, path: &str) -> bool {
    let element = schema.element();
    match (value, schema) {
        (_, Schema::Any) => false,
        (value, schema) if !schema.admits(value) => true,
        (Value::String(word), Schema::Enum(words)) => !words.contains(word),
        (Value::Object(entries), Schema::Map(..)) => !entries.values().all(Value::is_string),
        (Value::Array(items), _) => {
            let mut names = HashSet::new();
            let repeats = !items.iter().all(|item| names.insert(pairing::identity(item, element)));
            let valueless = |item: &Value| item.get("value").is_none();
            (repeats && !order_matters(path))
                || (local(path) == "environment" && items.iter().any(valueless))
        }
        _ => false,
    }
}

fn weigh(difference: &Difference, before: &Value) -> Meaning {
    let path = local(&difference.path);
    let Some((schema, attribute)) = entry(difference) else { return Meaning::Undecided };
    match (difference.change, &difference.before, &difference.after) {
        (Change::Reordered, ..) if SEQUENCES.contains(&path) => Meaning::Meaningful,
        (Change::Reordered, ..) if NAMED_SETS.contains(&path) => Meaning::Meaningless,
        (Change::Changed, Some(old), Some(new)) => weigh_change(&difference.path, old, new),
        (Change::Added, _, Some(value)) | (Change::Removed, Some(value), _) => {
            weigh_presence(difference, value, schema, attribute, before)
        }
        _ => Meaning::Undecided,
    }
}

/// The schema and the attribute at the place of a difference, if the schema knows that place.
fn entry(difference: &Difference) -> Option<(&'static Schema, Option<&'static Attribute>)> {
    difference.at.0.iter().try_fold((&*TASK, None), |(schema, _), step| match (step, schema) {
        (Step::Index(_), _) => Some((schema.element(), None)),
        (Step::Key(_), Schema::Map(..)) => Some((&Schema::Any, None)),
        (Step::Key(key), _) => {
            schema.attribute(key).map(|attribute| (&attribute.schema, Some(attribute)))
        }
    })
}

fn weigh_change(path: &str, old: &Value, new: &Value) -> Meaning {
    let is_bare_role = |role: &Value| role.as_str().is_some_and(|role| !role.starts_with("arn:"));
    match path {
        "cpu" | "memory" => match (task_size(old), task_size(new)) {
            (Some(old), Some(new)) if old == new => Meaning::Meaningless,
            (Some(_), Some(_)) => Meaning::Meaningful,
            _ => Meaning::Undecided,
        },
        "taskRoleArn" | "executionRoleArn" if is_bare_role(old) || is_bare_role(new) => {
            Meaning::Undecided
        }
        "containerDefinitions[].environment[].value" => Meaning::Meaningful,
        _ if is_blank(old) || is_blank(new) => Meaning::Undecided,
        _ => Meaning::Meaningful,
    }
}

/// A task's CPU or memory in plain units; a vCPU and a GB are each 1024.
fn task_size(size: &Value) -> Option<f64> {
    let text = size.as_str()?.to_ascii_lowercase();
    let number = text.trim_end_matches("vcpu").trim_end_matches("gb");
    let factor = if number.len() == text.len() { 1.0 } else { 1024.0 };
    Some(number.trim().parse::<f64>().ok()? * factor)
}

/// What it means that one definition has `value` where the other has nothing.
fn weigh_presence(
    difference: &Difference,
    value: &Value,
    schema: &Schema,
    attribute: Option<&Attribute>,
    before: &Value,
) -> Meaning {
    let path = local(&difference.path);
    let parent = difference.at.split_last().and_then(|(parent, _)| parent.get(before));
    let sibling = |name| parent.and_then(|parent| parent.get(name));
    let mode = before.get("networkMode").and_then(Value::as_str).unwrap_or("bridge");
    let default = attribute.and_then(|it| it.default.clone());
    let is_default = default.as_ref() == Some(value);
    let is_empty = attribute.is_some() && Form::of(value) == Form::Empty;
    match path {
        _ if is_empty && EMPTY_MEANS_NONE.contains(&path) => Meaning::Meaningless,
        _ if is_default && DEFAULT_IS_STORED.contains(&path) => Meaning::Meaningless,
        "portMappings[].hostPort" => match mode {
            "awsvpc" if sibling("containerPort") == Some(value) => Meaning::Meaningless,
            "bridge" if is_default && sibling("containerPort").is_some() => Meaning::Meaningless,
            "bridge" if !is_default => Meaning::Meaningful,
            _ => Meaning::Undecided,
        },
        "user" if *value == "0" && sibling("firelensConfiguration").is_some() => {
            Meaning::Meaningless
        }
        // Spelling out some permissions may or may not come to the default of all three.
        "linuxParameters.devices[].permissions[]" => Meaning::Undecided,
        _ if is_default || says_nothing(value, schema, default.is_some()) => Meaning::Undecided,
        // Terraform lets a provider keep the last value of an attribute that has a server default.
        _ if difference.change == Change::Removed
            && default.is_some()
            && !difference.path.starts_with(IN_CONTAINER) =>
        {
            Meaning::Undecided
        }
        _ => Meaning::Meaningful,
    }
}

fn is_blank(value: &Value) -> bool {
    Form::of(value) != Form::Plain || *value == json!(0)
}

/// Whether `value` holds only blanks and defaults, and so might count as leaving it out.
fn says_nothing(value: &Value, schema: &Schema, has_default: bool) -> bool {
    match (value, schema) {
        (Value::Object(members), Schema::Object(_)) => members.iter().all(|(key, member)| {
            let default = schema.attribute(key).and_then(|it| it.default.clone());
            default.as_ref() == Some(member)
                || says_nothing(member, schema.member(key), default.is_some())
        }),
        (Value::Bool(flag), _) => !flag && !has_default,
        _ => is_blank(value),
    }
}

#[cfg(test)]
mod tests {
    use super::Meaning::{Meaningful, Meaningless, Undecided};
    use super::*;

    fn of_container(mode: &str, before: Value, after: Value) -> Meaning {
        let task = |container| json!({"networkMode": mode, "containerDefinitions": [container]});
        meaning(&task(before), &task(after))
    }

    #[test]
    fn order_is_judged_list_by_list() {
        let swap = |list: &str, a: Value, b: Value| {
            of_container("bridge", json!({list: [a, b]}), json!({list: [b, a]}))
        };
        let named = |name| json!({"name": name, "value": "1"});
        assert_eq!(swap("command", json!("a"), json!("b")), Meaningful);
        assert_eq!(swap("environment", named("A"), named("B")), Meaningless);
        assert_eq!(swap("ulimits", json!({"name": "core"}), json!({"name": "rss"})), Undecided);
    }

    #[test]
    fn only_a_default_that_ecs_stores_is_meaningless() {
        let add = |member| of_container("bridge", json!({}), member);
        assert_eq!(add(json!({"Essential": true, "command": [], "user": null})), Meaningless);
        assert_eq!(add(json!({"privileged": false})), Undecided);
        assert_eq!(add(json!({"dependsOn": []})), Undecided);
        assert_eq!(add(json!({"essential": false})), Meaningful);
        assert_eq!(add(json!({"dockerLabels": {"a": "b"}})), Meaningful);
    }

    #[test]
    fn a_host_port_is_judged_by_the_network_mode() {
        let add = |mode, port: u16| {
            let after = json!({"portMappings": [{"containerPort": 80, "hostPort": port}]});
            of_container(mode, json!({"portMappings": [{"containerPort": 80}]}), after)
        };
        assert_eq!(add("awsvpc", 80), Meaningless);
        assert_eq!(add("host", 80), Undecided);
        assert_eq!(add("bridge", 80), Meaningful);
        assert_eq!(add("bridge", 0), Meaningless);
    }

    #[test]
    fn an_edit_among_repeated_names_is_undecided() {
        let twice = |first| json!({"environment": [{"name": "A", "value": first}, {"name": "A", "value": "2"}]});
        assert_eq!(of_container("bridge", twice("1"), twice("3")), Undecided);
    }

    #[test]
    fn task_sizes_compare_in_plain_units() {
        assert_eq!(meaning(&json!({"cpu": "1 vCPU"}), &json!({"cpu": "1024"})), Meaningless);
        assert_eq!(meaning(&json!({"cpu": "1 vCPU"}), &json!({"cpu": "512"})), Meaningful);
    }
}
