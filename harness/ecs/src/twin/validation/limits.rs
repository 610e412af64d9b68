//! Refusals about sizes, bounds and required members.

use super::{when, when_container};
use crate::twin::Confidence::{Documented, Recorded};
use crate::twin::example::refused;
use crate::twin::rule::Action::Refuse;
use crate::twin::rule::{API, CAPTURE, Rule};
use crate::twin::size;
use crate::twin::task::{containers, has, number, requires};
use crate::twin::walk::{self, Member};
use permadiff_engine::schema::Requirement;
use serde_json::Value;

/// The most bytes of JSON in a definition. It was half of this in 2016.
const SIZE_LIMIT: usize = 64 * 1024;

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "required-members",
        confidence: Documented,
        summary: "An object without a member that the API model requires.",
        sources: &[
            API,
            "https://github.com/cloudposse/terraform-aws-ecs-container-definition/pull/83",
        ],
        example: refused(r#"{"app": {"logConfiguration": {}}}"#),
        action: Refuse(|task| {
            walk::find(task, |it, value| missing(it, value, Requirement::Required))
        }),
    },
    Rule {
        id: "task-size-values",
        confidence: Recorded,
        summary: "Task sizes that are unreadable, out of range, or not a pair that Fargate offers.",
        sources: &[
            CAPTURE,
            "https://github.com/awsdocs/amazon-ecs-developer-guide/blob/cf5e581179045c141716e76f394773250168d12c/doc_source/task-cpu-memory-error.md",
            API,
        ],
        example: refused(r#"{"cpu": "64"}"#),
        action: Refuse(bad_task_size),
    },
    Rule {
        id: "memory-required",
        confidence: Recorded,
        summary: "A container with no memory setting, in a task with none.",
        sources: &["https://github.com/sil-org/ecs-deploy/issues/59", API],
        example: refused(r#"{"app": {"memory": null}}"#),
        action: Refuse(|task| {
            let broken = |container: &Value| {
                !has(task, "memory")
                    && number(&container["memory"]) <= 0
                    && number(&container["memoryReservation"]) <= 0
            };
            when_container(task, broken, "needs one of 'memory' and 'memoryReservation'")
        }),
    },
    Rule {
        id: "memory-below-reservation",
        confidence: Documented,
        summary: "A container's `memory` below its reservation.",
        sources: &[API, "https://github.com/awsdocs/amazon-ecs-developer-guide/pull/242"],
        example: refused(r#"{"app": {"memory": 64, "memoryReservation": 128}}"#),
        action: Refuse(|task| {
            let broken = |container: &Value| {
                (1..number(&container["memoryReservation"])).contains(&number(&container["memory"]))
            };
            when_container(task, broken, "reserves more memory than its limit")
        }),
    },
    Rule {
        id: "memory-above-task",
        confidence: Recorded,
        summary: "One container whose `memory` is above the task's. Their sum may be.",
        sources: &[
            "https://github.com/pulumi/pulumi-awsx/issues/1220",
            "https://github.com/pulumi/pulumi-awsx/issues/188",
        ],
        example: refused(r#"{"memory": "128", "app": {"memory": 256}}"#),
        action: Refuse(|task| {
            let most = size::memory(task)?;
            when_container(task, |it| number(&it["memory"]) > most, "has more memory than the task")
        }),
    },
    Rule {
        id: "cpu-sum",
        confidence: Recorded,
        summary: "Containers whose `cpu` adds up to more than the task's.",
        sources: &["https://github.com/klothoplatform/klotho/issues/892"],
        example: refused(r#"{"cpu": "256", "app": {"cpu": 200}, "sidecar": {"cpu": 100}}"#),
        action: Refuse(|task| {
            let broken = size::cpu(task)? < total(task, "cpu");
            when(broken, "The sum of the containers' 'cpu' exceeds the task's.")
        }),
    },
    Rule {
        id: "health-check-ranges",
        confidence: Documented,
        summary: "A health check's number outside its documented range.",
        sources: &[API],
        example: refused(
            r#"{"app": {"healthCheck": {"command": ["CMD", "true"], "interval": 4}}}"#,
        ),
        action: Refuse(|task| {
            if !containers(task).iter().any(|container| has(container, "healthCheck")) {
                return None;
            }
            find_out_of_bounds(task, is_health_check)
        }),
    },
    Rule {
        id: "other-ranges",
        confidence: Documented,
        summary: "Any other number, or list's length, outside its documented range. A `startTimeout` may exceed 120.",
        sources: &[API, CAPTURE],
        example: refused(r#"{"app": {"linuxParameters": {"maxSwap": 64, "swappiness": 101}}}"#),
        action: Refuse(|task| {
            find_out_of_bounds(task, |member| !is_health_check(member))
                .or_else(|| bad_fargate_timeout(task))
        }),
    },
    Rule {
        id: "definition-size",
        confidence: Recorded,
        summary: "A definition of more than 64 KiB.",
        sources: &["https://github.com/aws/amazon-ecs-agent/issues/596"],
        example: refused(r#"{"app": {"command": ["@64KiB"]}}"#),
        action: Refuse(|task| {
            let length = wire_length(task);
            (length > SIZE_LIMIT).then(|| {
                format!("Actual length: {length}. Max allowed length is {SIZE_LIMIT} bytes.")
            })
        }),
    },
];

pub(in crate::twin) fn wire_length(task: &Value) -> usize {
    let mut bytes = Vec::with_capacity(2048);
    serde_json::to_writer(&mut bytes, task).map_or(0, |()| bytes.len())
}

/// The message for an attribute with this `requirement` that is missing from `value`, or from one
/// of its elements.
pub(in crate::twin) fn missing(
    member: Member,
    value: &Value,
    requirement: Requirement,
) -> Option<String> {
    let mut wanted =
        member.item_schema().attributes().iter().filter(|it| it.requirement == requirement);
    let attribute =
        wanted.find(|attribute| walk::each(value).iter().any(|it| !has(it, &attribute.name)))?;
    Some(format!("'{}' is required in '{}'.", attribute.name, member.attribute.name))
}

pub(in crate::twin) fn total(task: &Value, key: &str) -> i64 {
    containers(task).iter().map(|container| number(&container[key])).sum()
}

fn is_health_check(member: Member) -> bool {
    member.parent == "healthCheck"
}

fn find_out_of_bounds(task: &Value, is_checked: impl Fn(Member) -> bool) -> Option<String> {
    walk::find(task, |it, value| if is_checked(it) { out_of_bounds(it, value) } else { None })
}

fn out_of_bounds(member: Member, value: &Value) -> Option<String> {
    let (least, most) = member.attribute.bounds?;
    let (measure, what) = match value {
        Value::Array(items) => (i64::try_from(items.len()).unwrap_or(i64::MAX), "length"),
        _ => (number(value), "value"),
    };
    (!(least..=most).contains(&measure)).then(|| {
        format!("The {what} of '{}' must be from {least} to {most}.", member.attribute.name)
    })
}

fn bad_fargate_timeout(task: &Value) -> Option<String> {
    let broken = |container: &Value| {
        container["startTimeout"].as_i64().is_some_and(|it| it < 2)
            || container["stopTimeout"].as_i64().is_some_and(|it| !(2..=120).contains(&it))
    };
    if !requires(task, "FARGATE") {
        return None;
    }
    when_container(
        task,
        broken,
        "needs timeouts of 2 or more on Fargate, and a stopTimeout up to 120",
    )
}

fn bad_task_size(task: &Value) -> Option<String> {
    let (cpu, memory) = (size::cpu(task), size::memory(task));
    if has(task, "cpu") && !cpu.is_some_and(|cpu| (128..=196_608).contains(&cpu)) {
        return Some("Invalid 'cpu' setting for task.".to_owned());
    }
    if has(task, "memory") && memory.is_none_or(|memory| memory <= 0) {
        return Some("Invalid 'memory' setting for task.".to_owned());
    }
    let broken = requires(task, "FARGATE") && !size::is_fargate_size(cpu?, memory?);
    when(broken, "No Fargate configuration exists for the given cpu and memory.")
}
