//! Refusals about how containers refer to each other.

use super::when;
use crate::twin::Confidence::Recorded;
use crate::twin::example::refused;
use crate::twin::rule::Action::Refuse;
use crate::twin::rule::{API, CAPTURE, Rule};
use crate::twin::task::{across, container_named, containers, has, has_cycle, text, texts};
use serde_json::Value;

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "essential-required",
        confidence: Recorded,
        summary: "A task in which no container is essential.",
        sources: &[CAPTURE, API],
        example: refused(r#"{"app": {"essential": false}}"#),
        action: Refuse(|task| {
            let all = containers(task);
            when(!all.is_empty() && !all.iter().any(is_essential), "No container is essential.")
        }),
    },
    Rule {
        id: "unknown-container",
        confidence: Recorded,
        summary: "A `dependsOn` or `volumesFrom` that names a container which the task lacks.",
        sources: &[CAPTURE, "https://github.com/eagletmt/hako/pull/54"],
        example: refused(
            r#"{"app": {"dependsOn": [{"containerName": "gone", "condition": "START"}]}}"#,
        ),
        action: Refuse(|task| {
            let awaited = across(task, "dependsOn").map(|it| &it["containerName"]);
            let shared = across(task, "volumesFrom").map(|it| &it["sourceContainer"]);
            let mut names = awaited.chain(shared).filter_map(Value::as_str);
            let name = names.find(|name| container_named(task, name).is_none())?;
            Some(format!("Unknown container '{name}'."))
        }),
    },
    Rule {
        id: "depends-on-cycle",
        confidence: Recorded,
        summary: "Containers that wait for each other in a circle, or one that waits for itself.",
        sources: &[CAPTURE],
        example: refused(
            r#"{"app": {"dependsOn": [{"containerName": "sidecar", "condition": "START"}]},
                "sidecar": {"dependsOn": [{"containerName": "app", "condition": "START"}]}}"#,
        ),
        action: Refuse(|task| {
            across(task, "dependsOn").next()?;
            let broken = has_cycle(task, |it| texts(&it["dependsOn"], "containerName"));
            when(broken, "The containers' dependsOn contains a cycle.")
        }),
    },
    Rule {
        id: "depends-on-essential",
        confidence: Recorded,
        summary: "Waiting for an essential container to finish.",
        sources: &["https://github.com/boto/boto3/issues/2436"],
        example: refused(
            r#"{"sidecar": {},
                "app": {"dependsOn": [{"containerName": "sidecar", "condition": "SUCCESS"}]}}"#,
        ),
        action: Refuse(|task| {
            let broken = awaited(task, &["SUCCESS", "COMPLETE"]).any(is_essential);
            when(broken, "The target of a SUCCESS or COMPLETE dependency cannot be essential.")
        }),
    },
    Rule {
        id: "depends-on-unchecked",
        confidence: Recorded,
        summary: "Waiting for a container without a health check to be HEALTHY.",
        sources: &[CAPTURE],
        example: refused(
            r#"{"sidecar": {},
                "app": {"dependsOn": [{"containerName": "sidecar", "condition": "HEALTHY"}]}}"#,
        ),
        action: Refuse(|task| {
            let broken = awaited(task, &["HEALTHY"]).any(|target| !has(target, "healthCheck"));
            when(broken, "The target of a HEALTHY dependency must have a health check.")
        }),
    },
];

fn is_essential(container: &Value) -> bool {
    container["essential"] != false
}

/// The containers for which another waits with one of these `conditions`.
fn awaited<'a>(task: &'a Value, conditions: &'a [&str]) -> impl Iterator<Item = &'a Value> {
    across(task, "dependsOn")
        .filter(|dependency| conditions.contains(&text(&dependency["condition"])))
        .filter_map(|dependency| container_named(task, text(&dependency["containerName"])))
}
