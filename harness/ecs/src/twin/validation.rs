//! What ECS refuses. Each rule sees the request as it was sent, before any default is filled in.

mod container;
pub(super) mod fargate;
pub(super) mod limits;
mod logging;
mod network;
mod references;
mod sizes;
mod task;
mod volumes;

use super::task::{containers, text};
use super::{NAME_LIMIT, Rule};
use serde_json::Value;

/// Where a capture shows which of two faults ECS names, this order gives the same.
pub(super) static GROUPS: &[&[Rule]] = &[
    task::RULES,
    container::RULES,
    references::RULES,
    sizes::RULES,
    network::RULES,
    volumes::RULES,
    logging::RULES,
    fargate::RULES,
    limits::RULES,
];

fn when(broken: bool, message: &str) -> Option<String> {
    broken.then(|| message.to_owned())
}

fn when_container(
    task: &Value,
    broken: impl Fn(&Value) -> bool,
    complaint: &str,
) -> Option<String> {
    let container = containers(task).iter().find(|container| broken(container))?;
    Some(format!("Container '{}' {complaint}.", text(&container["name"])))
}

fn is_name(name: &Value) -> bool {
    let name = text(name);
    (1..=NAME_LIMIT).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}
