//! Brings independently drawn members into agreement, so that ECS accepts the whole.
//!
//! A mistake here only wastes a case, which the backend then refuses.

use super::drawn::{CONTAINER, TASK};
use crate::twin::FARGATE_LOG_DRIVERS;
use permadiff_engine::generate::{Choices, value};
use serde_json::{Value, json};

/// Makes `task`, which is spelled canonically and has no nulls, valid.
pub(super) fn make_valid(choices: &mut Choices, task: &mut Value) {
    volumes(choices, task);
    if items(task, "requiresCompatibilities").iter().any(|launch_type| launch_type == "FARGATE") {
        fargate(task);
    }
    logging(choices, task);
    network(choices, task);
    references(task);
    let sized = task.get("memory").is_some();
    let mut needs_role = false;
    for container in items(task, "containerDefinitions") {
        if !sized && container.get("memory").or(container.get("memoryReservation")).is_none() {
            container["memory"] = value(choices, CONTAINER.member("memory"));
        }
        for resource in items(container, "resourceRequirements") {
            if resource["type"] == "NeuronDevice" {
                resource["value"] = json!("ALL");
            }
        }
        let logging = &container["logConfiguration"];
        needs_role |= logging["logDriver"] == "awslogs"
            || logging.get("secretOptions").is_some()
            || ["secrets", "repositoryCredentials"].iter().any(|key| container.get(key).is_some());
    }
    if needs_role {
        task["executionRoleArn"] = value(choices, TASK.member("executionRoleArn"));
    }
}

fn items<'a>(object: &'a mut Value, key: &str) -> &'a mut [Value] {
    object.get_mut(key).and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
}

fn remove(object: &mut Value, keys: &[&str]) {
    if let Value::Object(members) = object {
        members.retain(|key, _| !keys.contains(&key.as_str()));
    }
}

/// Keeps the elements of a list that `keep` accepts, and takes the list out if none are left.
fn retain(object: &mut Value, key: &str, keep: impl FnMut(&mut Value) -> bool) {
    if let Some(Value::Array(list)) = object.get_mut(key) {
        list.retain_mut(keep);
        if list.is_empty() {
            remove(object, &[key]);
        }
    }
}

/// Declares each mounted volume, and leaves every volume one kind.
fn volumes(choices: &mut Choices, task: &mut Value) {
    let mut declared = items(task, "volumes").to_vec();
    for container in items(task, "containerDefinitions") {
        for mount in items(container, "mountPoints") {
            if !declared.iter().any(|volume| volume["name"] == mount["sourceVolume"]) {
                declared.push(json!({"name": mount["sourceVolume"]}));
            }
        }
    }
    for volume in &mut declared {
        let Value::Object(members) = volume else { continue };
        let kind = choices.any(members.keys().filter(|key| *key != "name")).cloned();
        members.retain(|key, _| key == "name" || Some(key) == kind.as_ref());
        if let Some(docker) = volume.get_mut("dockerVolumeConfiguration")
            && docker.get("autoprovision").is_some()
        {
            docker["scope"] = json!("shared");
        }
        if let Some(efs) = volume.get_mut("efsVolumeConfiguration")
            && let Some(authorization) = efs.get("authorizationConfig")
        {
            // An access point has a root of its own, so one of the two must go.
            if authorization.get("accessPointId").is_some() && efs.get("rootDirectory").is_some() {
                if choices.one_in(2) {
                    remove(&mut efs["authorizationConfig"], &["accessPointId"]);
                } else {
                    remove(efs, &["rootDirectory"]);
                }
            }
            efs["transitEncryption"] = json!("ENABLED");
        }
    }
    if !declared.is_empty() {
        task["volumes"] = declared.into();
    }
}

/// Gives a Fargate task its size and mode, and takes out what Fargate does not offer.
fn fargate(task: &mut Value) {
    task["networkMode"] = json!("awsvpc");
    for size in ["cpu", "memory"] {
        if task.get(size).is_none() {
            task[size] = TASK.member(size).examples().swap_remove(0);
        }
    }
    if task["runtimePlatform"]["operatingSystemFamily"].as_str().is_some_and(|it| it != "LINUX") {
        task["cpu"] = json!("1024");
    }
    if let Some(mode) = task.get_mut("pidMode") {
        *mode = json!("task");
    }
    remove(task, &["ipcMode", "placementConstraints"]);
    for volume in items(task, "volumes") {
        remove(volume, &["host", "dockerVolumeConfiguration"]);
    }
    for container in items(task, "containerDefinitions") {
        remove(container, &["privileged", "dockerSecurityOptions", "resourceRequirements"]);
        remove(container, &["disableNetworking", "dnsServers", "dnsSearchDomains"]);
        if let Some(driver) = container.pointer_mut("/logConfiguration/logDriver")
            && !FARGATE_LOG_DRIVERS.iter().any(|offered| driver == offered)
        {
            *driver = json!("awslogs");
        }
        if let Some(linux) = container.get_mut("linuxParameters") {
            remove(linux, &["devices", "sharedMemorySize", "maxSwap", "swappiness"]);
            if let Some(capabilities) = linux.get_mut("capabilities") {
                retain(capabilities, "add", |capability| capability == "SYS_PTRACE");
            }
        }
    }
}

/// Gives each log driver what it needs: options, or a router; and a router something to route.
fn logging(choices: &mut Choices, task: &mut Value) {
    let containers = items(task, "containerDefinitions");
    let is_routed = |container: &Value| container["logConfiguration"]["logDriver"] == "awsfirelens";
    let mut router = containers.iter().position(|c| c.get("firelensConfiguration").is_some());
    if router.is_none() && containers.iter().any(is_routed) {
        let index = choices.below(containers.len());
        let configuration = value(choices, CONTAINER.member("firelensConfiguration"));
        containers[index]["firelensConfiguration"] = configuration;
        router = Some(index);
    }
    if router.is_some() && !containers.iter().any(is_routed) {
        let index = choices.below(containers.len());
        containers[index]["logConfiguration"] = json!({"logDriver": "awsfirelens"});
    }
    for (index, container) in containers.iter_mut().enumerate() {
        if router != Some(index) {
            remove(container, &["firelensConfiguration"]);
        } else if container.get("user").is_some() {
            container["user"] = json!(choices.pick(&["0", "0:0"]));
        }
        if let Some(logging) = container.get_mut("logConfiguration")
            && logging["logDriver"] == "awslogs"
        {
            logging["options"]["awslogs-group"] = json!("/ecs/app");
            logging["options"]["awslogs-region"] = json!("us-east-1");
            logging["options"]["awslogs-stream-prefix"] = json!("app");
        }
    }
}

/// Fits ports and host names to the network mode.
fn network(choices: &mut Choices, task: &mut Value) {
    let mode = task["networkMode"].as_str().unwrap_or("bridge").to_owned();
    let mut taken: Vec<Value> = Vec::new();
    for container in items(task, "containerDefinitions") {
        match mode.as_str() {
            "none" => remove(container, &["portMappings"]),
            "awsvpc" => remove(container, &["links", "hostname", "extraHosts"]),
            _ => {}
        }
        retain(container, "portMappings", |port| {
            if port.get("containerPortRange").is_some() && mode != "host" && choices.one_in(3) {
                remove(port, &["containerPort", "hostPort"]);
            } else {
                remove(port, &["containerPortRange"]);
            }
            if mode != "bridge" && port.get("hostPort").is_some() {
                port["hostPort"] = port["containerPort"].clone();
            }
            let outside = if mode == "bridge" { "hostPort" } else { "containerPort" };
            let claims = [outside, "containerPortRange", "name"].map(|key| port.get(key).cloned());
            let is_free = !claims.iter().flatten().any(|claim| taken.contains(claim));
            taken.extend(claims.into_iter().flatten());
            is_free
        });
    }
}

/// Points references at containers that exist. A container refers only to later ones, so there are
/// no cycles.
fn references(task: &mut Value) {
    let containers = items(task, "containerDefinitions");
    let Some(first) = containers.first().map(|container| container["name"].clone()) else { return };
    if containers.iter().all(|container| container["essential"] == false) {
        containers[0]["essential"] = json!(true);
    }
    for index in 0..containers.len() {
        let Some((container, later)) = containers[index..].split_first_mut() else { continue };
        let mut targets = later.iter();
        retain(container, "links", |link| {
            let Some(target) = targets.next() else { return false };
            *link = target["name"].clone();
            true
        });
        let mut targets = later.iter();
        retain(container, "volumesFrom", |from| {
            let Some(target) = targets.next() else { return false };
            from["sourceContainer"] = target["name"].clone();
            true
        });
        let mut targets = later.iter();
        retain(container, "dependsOn", |dependency| {
            let Some(target) = targets.next() else { return false };
            let can_be_met = match dependency["condition"].as_str() {
                Some("HEALTHY") => target.get("healthCheck").is_some(),
                _ => target["essential"] == false,
            };
            if !can_be_met {
                dependency["condition"] = json!("START");
            }
            dependency["containerName"] = target["name"].clone();
            true
        });
    }
    if let Some(proxy) = task.get_mut("proxyConfiguration") {
        proxy["containerName"] = first;
    }
}
