//! Refusals about the CPU and memory of a task and its containers.

use super::{when, when_container};
use crate::twin::Confidence::Recorded;
use crate::twin::example::refused;
use crate::twin::rule::Action::Refuse;
use crate::twin::rule::{API, CAPTURE, Rule};
use crate::twin::size;
use crate::twin::task::{containers, has, number, requires};
use serde_json::Value;

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "task-size-values",
        confidence: Recorded,
        summary: "Task sizes that are out of range, or not a pair that Fargate offers.",
        sources: &[
            CAPTURE,
            "https://github.com/awsdocs/amazon-ecs-developer-guide/blob/cf5e581179045c141716e76f394773250168d12c/doc_source/task-cpu-memory-error.md",
            "https://github.com/aws-cloudformation/cfn-lint/pull/4668",
            API,
        ],
        example: refused(r#"{"cpu": "64"}"#),
        action: Refuse(bad_task_size),
    },
    Rule {
        id: "memory-required",
        confidence: Recorded,
        summary: "A container with no memory setting, in a task with none.",
        sources: &[CAPTURE, "https://github.com/sil-org/ecs-deploy/issues/59", API],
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
        confidence: Recorded,
        summary: "A container's `memory` below its reservation.",
        sources: &[CAPTURE, "https://github.com/awsdocs/amazon-ecs-developer-guide/pull/242"],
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
        id: "reservation-sum",
        confidence: Recorded,
        summary: "Containers whose `memoryReservation` adds up to more than the task's memory.",
        sources: &["https://github.com/cloudnativedaysjp/dreamkast-infra/pull/4766"],
        example: refused(
            r#"{"memory": "100", "app": {"memoryReservation": 64},
                "sidecar": {"memoryReservation": 64}}"#,
        ),
        action: Refuse(|task| {
            let broken = size::memory(task)? < total(task, "memoryReservation");
            when(
                broken,
                "The sum of the containers' 'memoryReservation' exceeds the task's memory.",
            )
        }),
    },
];

fn total(task: &Value, key: &str) -> i64 {
    containers(task).iter().map(|container| number(&container[key])).sum()
}

fn bad_task_size(task: &Value) -> Option<String> {
    let (cpu, memory) = (size::cpu(task), size::memory(task));
    if cpu.is_some_and(|cpu| !(128..=196_608).contains(&cpu)) {
        return Some("The task's 'cpu' must be from 128 to 196608.".to_owned());
    }
    if memory.is_some_and(|memory| memory <= 0) {
        return Some("The task's 'memory' must be above 0.".to_owned());
    }
    let broken = requires(task, "FARGATE") && !size::is_fargate_size(cpu?, memory?);
    when(broken, "No Fargate configuration exists for the given cpu and memory.")
}
