//! What ECS does to a definition that it accepts.

mod container;
pub(super) mod environment;
mod ports;
mod task;
mod volumes;

use super::Rule;

pub(super) static GROUPS: &[&[Rule]] =
    &[container::RULES, environment::RULES, ports::RULES, volumes::RULES, task::RULES];
