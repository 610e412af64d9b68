//! What containers need around them before ECS will register them.

use super::CONTAINERS;
use crate::json::items;
use crate::{CONTAINER, TASK};
use serde_json::{Value, json};
use std::collections::BTreeSet;

// Stand-ins for values that a file does not give.
pub(super) const ACCOUNT: &str = "123456789012";
pub(super) const REGION: &str = "us-east-1";
pub(super) const ROLE: &str = "arn:aws:iam::123456789012:role/stand-in";
pub(super) const FILE_SYSTEM: &str = "fs-0123456789abcdef0";
pub(super) const NAME: &str = "stand-in";

/// Task memory, in MiB, that no sum of containers' memory comes near.
const AMPLE_MEMORY: &str = "16777216";

/// `task`, which holds containers alone, with stand-ins for the task-level members that they rely
/// on. A `lone` container also gets stand-ins, after it, for the containers that it relies on.
pub(super) fn complete(
    task: &Value,
    beside: Option<&Value>,
    lone: bool,
    mode: Option<&str>,
) -> Value {
    let containers: Vec<Value> = [Some(task), beside]
        .into_iter()
        .flatten()
        .flat_map(|task| items(&TASK.canonical(task)[CONTAINERS]).to_vec())
        .collect();
    let any = |test: &dyn Fn(&Value) -> bool| containers.iter().any(test);
    let mut whole = json!({"family": NAME, CONTAINERS: task[CONTAINERS]});
    if lone
        && let Value::Array(all) = &mut whole[CONTAINERS]
        && let Some(only) = all.first()
    {
        all.extend(companions(&CONTAINER.canonical(only)));
    }
    if let Some(mode) = mode {
        whole["networkMode"] = mode.into();
    }
    let size = |value: &Value| value.as_i64().is_some_and(|mebibytes| mebibytes > 0);
    if any(&|container| !size(&container["memory"]) && !size(&container["memoryReservation"])) {
        whole["memory"] = AMPLE_MEMORY.into();
    }
    let reads_secrets = |container: &Value| {
        let needs = ["/secrets", "/environmentFiles", "/repositoryCredentials", "/credentialSpecs"];
        let mut needs = needs.iter().chain(&["/logConfiguration/secretOptions"]);
        needs.any(|pointer| container.pointer(pointer).is_some())
    };
    if any(&reads_secrets) {
        whole["executionRoleArn"] = ROLE.into();
    }
    let mounts = containers.iter().flat_map(|container| items(&container["mountPoints"]));
    let volumes: BTreeSet<_> = mounts.filter_map(|mount| mount["sourceVolume"].as_str()).collect();
    if !volumes.is_empty() {
        whole["volumes"] = volumes.iter().map(|name| json!({"name": name})).collect();
    }
    whole
}

/// The containers without which ECS would refuse `container`.
fn companions(container: &Value) -> Vec<Value> {
    let plain = |name: &str| json!({"name": name, "image": NAME, "memory": 32});
    let named = |member, key| items(&container[member]).iter().filter_map(move |e| e[key].as_str());
    let links =
        items(&container["links"]).iter().filter_map(|link| link.as_str()?.split(':').next());
    let names: BTreeSet<&str> = links
        .chain(named("volumesFrom", "sourceContainer"))
        .chain(named("dependsOn", "containerName"))
        .filter(|&name| container["name"] != name)
        .collect();
    let health = json!({"command": ["CMD", "true"], "interval": 30, "timeout": 5, "retries": 3});
    let mut companions: Vec<Value> = names.into_iter().map(plain).collect();
    for companion in &mut companions {
        // This lets it meet any `dependsOn` condition.
        companion["essential"] = false.into();
        companion["healthCheck"] = health.clone();
    }
    let routes = container["firelensConfiguration"].is_object();
    let is_routed = container["logConfiguration"]["logDriver"] == "awsfirelens";
    let mut main = plain(NAME);
    if routes {
        main["logConfiguration"] = json!({"logDriver": "awsfirelens"});
    } else if is_routed {
        main["firelensConfiguration"] = json!({"type": "fluentbit"});
        main["user"] = "0".into();
    }
    if routes || is_routed || container["essential"] == false {
        companions.push(main);
    }
    companions
}
