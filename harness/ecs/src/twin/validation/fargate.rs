//! Refusals that apply to a task that requires Fargate.

use super::when;
use crate::twin::Confidence::{Documented, Recorded};
use crate::twin::example::refused;
use crate::twin::rule::Action::Refuse;
use crate::twin::rule::{API, Rule};
use crate::twin::size;
use crate::twin::task::{
    containers, has, is_used, items, log_driver, network_mode, requires, text,
};
use serde_json::Value;

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "fargate-size-required",
        confidence: Recorded,
        summary: "Fargate without task `cpu` and `memory`.",
        sources: &[
            "https://github.com/klothoplatform/klotho/issues/892",
            "https://github.com/aws/amazon-ecs-cli/issues/982",
        ],
        example: refused(r#"{"requiresCompatibilities": ["FARGATE"], "networkMode": "awsvpc"}"#),
        action: Refuse(|task| {
            let broken = requires(task, "FARGATE") && !(has(task, "cpu") && has(task, "memory"));
            when(broken, "Fargate requires that 'cpu' and 'memory' be defined at the task level.")
        }),
    },
    Rule {
        id: "fargate-needs-role",
        confidence: Recorded,
        summary: "Fargate with awslogs or an ECR image, but no execution role.",
        sources: &[
            "https://github.com/virtual-kubelet/virtual-kubelet/issues/193",
            "https://github.com/jenkinsci/amazon-ecs-plugin/pull/62",
        ],
        example: refused(
            r#"{"requiresCompatibilities": ["FARGATE"], "networkMode": "awsvpc",
                "cpu": "256", "memory": "512",
                "app": {"image": "123456789012.dkr.ecr.us-east-1.amazonaws.com/app"}}"#,
        ),
        action: Refuse(|task| {
            let broken = requires(task, "FARGATE") && lacks_role(task);
            when(broken, "Fargate requires an execution role for awslogs and for ECR images.")
        }),
    },
    Rule {
        id: "fargate-unsupported",
        confidence: Documented,
        summary: "Fargate outside awsvpc, or with a setting that reaches into the host.",
        sources: &[
            "https://github.com/awsdocs/amazon-ecs-developer-guide/blob/cf5e581179045c141716e76f394773250168d12c/doc_source/AWS_Fargate.md",
            API,
        ],
        example: refused(
            r#"{"requiresCompatibilities": ["FARGATE"], "networkMode": "awsvpc",
                "cpu": "256", "memory": "512", "app": {"privileged": true}}"#,
        ),
        action: Refuse(|task| {
            if !requires(task, "FARGATE") {
                return None;
            }
            let setting = unsupported(task)?;
            Some(format!("Fargate does not support this task's '{setting}' setting."))
        }),
    },
];

pub(in crate::twin) fn could_run(task: &Value) -> bool {
    let sizes = size::cpu(task).zip(size::memory(task));
    sizes.is_some_and(|(cpu, memory)| size::is_fargate_size(cpu, memory))
        && unsupported(task).is_none()
        && !lacks_role(task)
}

fn lacks_role(task: &Value) -> bool {
    text(&task["executionRoleArn"]).is_empty()
        && containers(task).iter().any(|container| {
            log_driver(container) == "awslogs" || text(&container["image"]).contains(".dkr.ecr.")
        })
}

fn unsupported(task: &Value) -> Option<&'static str> {
    if network_mode(task) != "awsvpc" {
        return Some("networkMode");
    }
    let in_volume = |volume: &Value| {
        first_used(volume, &["dockerVolumeConfiguration"])
            .or_else(|| first_used(&volume["host"], &["sourcePath"]))
    };
    first_used(task, &["ipcMode", "placementConstraints"])
        .or_else(|| items(&task["volumes"]).iter().find_map(in_volume))
        .or_else(|| containers(task).iter().find_map(unsupported_in_container))
}

fn unsupported_in_container(container: &Value) -> Option<&'static str> {
    let settings = [
        "privileged",
        "links",
        "dnsServers",
        "dnsSearchDomains",
        "extraHosts",
        "dockerSecurityOptions",
    ];
    let linux = &container["linuxParameters"];
    let added = items(&linux["capabilities"]["add"]);
    first_used(container, &settings)
        .or_else(|| first_used(linux, &["devices", "sharedMemorySize", "maxSwap", "swappiness"]))
        .or_else(|| added.iter().any(|name| name != "SYS_PTRACE").then_some("capabilities"))
}

fn first_used(object: &Value, keys: &[&'static str]) -> Option<&'static str> {
    keys.iter().copied().find(|key| is_used(&object[key]))
}
