//! The normalizer's rules, in the order in which they run.

use super::Rule;
use crate::TASK;
use permadiff_engine::json::member_mut;
use permadiff_engine::schema::Schema;
use serde_json::{Map, Value, json};
use std::collections::HashSet;

type Members = Map<String, Value>;

const CONTAINER: &[&str] = &["containerDefinitions"];
const PORT: &[&str] = &["containerDefinitions", "portMappings"];

/// What a describe call returns beside the definition.
const SERVER_MEMBERS: [&str; 9] = [
    "compatibilities",
    "deleteRequestedAt",
    "deregisteredAt",
    "registeredAt",
    "registeredBy",
    "requiresAttributes",
    "revision",
    "status",
    "taskDefinitionArn",
];

pub const RULES: &[Rule] = &[
    Rule {
        id: "key-case",
        summary: "Read keys in any case.",
        apply: |task| everywhere(task, &TASK, &respell),
    },
    Rule {
        id: "null-members",
        summary: "Treat a null member, label or option as absent.",
        apply: |task| everywhere(task, &TASK, &drop_nulls),
    },
    Rule {
        id: "server-members",
        summary: "Ignore what ECS derives: the ARN, revision, status, times and compatibilities.",
        apply: |task| {
            at(task, &[], &|task| task.retain(|key, _| !SERVER_MEMBERS.contains(&&**key)))
        },
    },
    Rule {
        id: "environment-without-value",
        summary: "Drop a variable that has no value.",
        apply: |task| environments(task, &|list| list.retain(|entry| !entry["value"].is_null())),
    },
    Rule {
        id: "environment-repeats",
        summary: "Of variables with one name, keep the last.",
        apply: |task| environments(task, &keep_last_of_each_name),
    },
    Rule {
        id: "environment-order",
        summary: "Sort variables by name.",
        apply: |task| at(task, CONTAINER, &|container| sort(container, "environment", "name")),
    },
    Rule {
        id: "secrets-order",
        summary: "Sort secrets by name.",
        apply: |task| at(task, CONTAINER, &|container| sort(container, "secrets", "name")),
    },
    Rule {
        id: "container-order",
        summary: "Sort containers by name.",
        apply: |task| at(task, &[], &|task| sort(task, "containerDefinitions", "name")),
    },
    Rule {
        id: "tag-order",
        summary: "Sort tags by key.",
        apply: |task| at(task, &[], &|task| sort(task, "tags", "key")),
    },
    Rule {
        id: "proxy-property-order",
        summary: "Sort proxy properties by name.",
        apply: |task| at(task, &["proxyConfiguration"], &|proxy| sort(proxy, "properties", "name")),
    },
    Rule {
        id: "container-cpu",
        summary: "Treat a container's cpu of 0 as absent.",
        apply: |task| at(task, CONTAINER, &|container| strip(container, "cpu", json!(0))),
    },
    Rule {
        id: "essential",
        summary: "Treat essential true as absent.",
        apply: |task| at(task, CONTAINER, &|container| strip(container, "essential", json!(true))),
    },
    Rule {
        id: "protocol",
        summary: "Treat any port protocol but udp as absent.",
        apply: |task| at(task, PORT, &|port| port.retain(|key, v| key != "protocol" || v == "udp")),
    },
    Rule {
        id: "host-port-awsvpc",
        summary: "Under awsvpc, treat a hostPort equal to the containerPort as absent.",
        apply: |task| strip_own_port(task, "awsvpc"),
    },
    Rule {
        id: "host-port-host",
        summary: "Under host mode, treat a hostPort equal to the containerPort as absent.",
        apply: |task| strip_own_port(task, "host"),
    },
    Rule {
        id: "host-port-zero",
        summary: "Treat a hostPort of 0 as absent.",
        apply: |task| at(task, PORT, &|port| strip(port, "hostPort", json!(0))),
    },
    Rule {
        id: "health-check-defaults",
        summary: "Treat a health check's interval 30, timeout 5 and retries 3 as absent.",
        apply: |task| {
            at(task, &["containerDefinitions", "healthCheck"], &|check| {
                strip(check, "interval", json!(30));
                strip(check, "timeout", json!(5));
                strip(check, "retries", json!(3));
            });
        },
    },
    Rule {
        id: "firelens-user",
        summary: "On a FireLens router, treat user \"0\" as absent.",
        apply: |task| {
            at(task, CONTAINER, &|container| {
                if container.get("firelensConfiguration").is_some_and(Value::is_object) {
                    strip(container, "user", json!("0"));
                }
            });
        },
    },
    Rule {
        id: "task-size-units",
        summary: "Write the task's cpu and memory in plain units: a vCPU and a GB are 1024.",
        apply: |task| {
            at(task, &[], &|task| {
                in_plain_units(task, "cpu", "vcpu");
                in_plain_units(task, "memory", "gb");
            });
        },
    },
    Rule {
        id: "volume-host",
        summary: "Treat a volume's empty host as absent.",
        apply: |task| at(task, &["volumes"], &|volume| strip(volume, "host", json!({}))),
    },
    Rule {
        id: "efs-root-directory",
        summary: "Treat an EFS root directory of / as absent.",
        apply: |task| {
            let strip_root = |efs: &mut Members| strip(efs, "rootDirectory", json!("/"));
            at(task, &["volumes", "efsVolumeConfiguration"], &strip_root);
        },
    },
    Rule {
        id: "docker-volume-defaults",
        summary: "Treat a Docker volume's driver local and scope task as absent.",
        apply: |task| {
            at(task, &["volumes", "dockerVolumeConfiguration"], &|docker| {
                strip(docker, "driver", json!("local"));
                strip(docker, "scope", json!("task"));
            });
        },
    },
    Rule {
        id: "empty-lists",
        summary: "Treat an empty list as absent, at any depth.",
        apply: |task| {
            let is_empty = |value: &Value| value.as_array().is_some_and(Vec::is_empty);
            everywhere(task, &TASK, &|members, _| members.retain(|_, value| !is_empty(value)));
        },
    },
    Rule {
        id: "empty-maps",
        summary: "Treat an empty map of labels or options as absent.",
        apply: |task| everywhere(task, &TASK, &drop_empty_maps),
    },
];

/// Visits each object at the path `keys`, passing through any lists on the way.
fn at(value: &mut Value, keys: &[&str], visit: &dyn Fn(&mut Members)) {
    match (value, keys.split_first()) {
        (Value::Array(items), _) => items.iter_mut().for_each(|item| at(item, keys, visit)),
        (Value::Object(members), None) => visit(members),
        (Value::Object(members), Some((key, rest))) => {
            if let Some(member) = member_mut(members, key) {
                at(member, rest, visit);
            }
        }
        _ => {}
    }
}

/// Visits each object that the table knows. Maps hold the user's own keys, and are left out.
fn everywhere(value: &mut Value, schema: &Schema, visit: &dyn Fn(&mut Members, &Schema)) {
    match (value, schema) {
        (Value::Array(items), Schema::List(element)) => {
            items.iter_mut().for_each(|item| everywhere(item, element, visit));
        }
        (Value::Object(members), Schema::Object(_)) => {
            visit(members, schema);
            for (key, member) in members.iter_mut().filter(|(_, member)| can_hold_objects(member)) {
                everywhere(member, schema.member(key), visit);
            }
        }
        _ => {}
    }
}

fn can_hold_objects(value: &Value) -> bool {
    value.is_object() || value.as_array().is_some_and(|items| !items.is_empty())
}

fn environments(task: &mut Value, visit: &dyn Fn(&mut Vec<Value>)) {
    at(task, CONTAINER, &|container| {
        if let Some(Value::Array(variables)) = container.get_mut("environment") {
            visit(variables);
        }
    });
}

fn respell(members: &mut Members, schema: &Schema) {
    if members
        .keys()
        .all(|key| schema.attribute(key).is_none_or(|attribute| attribute.name == *key))
    {
        return;
    }
    let spelled =
        |key: String| schema.attribute(&key).map_or(key, |attribute| attribute.name.to_owned());
    *members =
        std::mem::take(members).into_iter().map(|(key, value)| (spelled(key), value)).collect();
}

fn drop_nulls(members: &mut Members, schema: &Schema) {
    members.retain(|key, value| {
        if let Value::Object(entries) = value
            && schema.member(key).is_map()
        {
            entries.retain(|_, entry| !entry.is_null());
        }
        !value.is_null()
    });
}

fn drop_empty_maps(members: &mut Members, schema: &Schema) {
    let is_empty = |value: &Value| value.as_object().is_some_and(Map::is_empty);
    members.retain(|key, value| !(is_empty(value) && schema.member(key).is_map()));
}

fn keep_last_of_each_name(variables: &mut Vec<Value>) {
    let mut seen = HashSet::with_capacity(variables.len());
    let mut is_last: Vec<_> = variables.iter().rev().map(|it| seen.insert(&it["name"])).collect();
    variables.retain(|_| is_last.pop() == Some(true));
}

fn strip(members: &mut Members, key: &str, default: Value) {
    if member_mut(members, key).is_some_and(|member| *member == default) {
        members.shift_remove(key);
    }
}

fn sort(members: &mut Members, list: &str, by: &str) {
    if let Some(Value::Array(items)) = member_mut(members, list) {
        items.sort_by(|one, other| one[by].as_str().cmp(&other[by].as_str()));
    }
}

fn strip_own_port(task: &mut Value, mode: &str) {
    if task.get("networkMode").is_some_and(|own| own == mode) {
        at(task, PORT, &|port| {
            if let Some(own) = port.get("containerPort").cloned() {
                strip(port, "hostPort", own);
            }
        });
    }
}

fn in_plain_units(task: &mut Members, key: &str, unit: &str) {
    let Some(Value::String(size)) = task.get_mut(key) else { return };
    let lower = size.to_ascii_lowercase();
    let amount =
        lower.trim().strip_suffix(unit).and_then(|number| number.trim().parse::<f64>().ok());
    if let Some(units) = amount.map(|amount| amount * 1024.0).filter(|units| units.fract() == 0.0) {
        *size = units.to_string();
    }
}
