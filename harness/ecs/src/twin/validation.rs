//! What ECS refuses. Each rule sees the request as it was sent, before any default is filled in.

mod container;
pub(super) mod fargate;
pub(super) mod limits;
mod logging;
mod network;
mod volumes;

use super::Rule;
use super::task::{containers, text};
use serde_json::Value;

pub(super) static GROUPS: &[&[Rule]] = &[
    container::RULES,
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
