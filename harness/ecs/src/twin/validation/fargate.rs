//! Refusals that apply to a task that requires Fargate.

use super::when;
use crate::twin::Confidence::{Documented, Recorded};
use crate::twin::example::refused;
use crate::twin::rule::Action::Refuse;
use crate::twin::rule::{API, CAPTURE, Rule};
use crate::twin::task::{
    across, containers, has, has_foreign_platform, is_foreign, is_used, is_windows, items,
    log_driver, network_mode, number, requires, text,
};
use crate::twin::{FARGATE_LOG_DRIVERS, size};
use serde_json::Value;

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "fargate-size-required",
        confidence: Recorded,
        summary: "Fargate without task `cpu` and `memory`.",
        sources: &[
            CAPTURE,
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
            CAPTURE,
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
        id: "fargate-network-mode",
        confidence: Recorded,
        summary: "Fargate outside awsvpc.",
        sources: &[CAPTURE],
        example: refused(
            r#"{"requiresCompatibilities": ["FARGATE"], "cpu": "256", "memory": "512"}"#,
        ),
        action: Refuse(|task| {
            let broken = requires(task, "FARGATE") && network_mode(task) != "awsvpc";
            when(broken, "Fargate only supports network mode 'awsvpc'.")
        }),
    },
    Rule {
        id: "fargate-log-driver",
        confidence: Recorded,
        summary: "Fargate with another log driver than awslogs, splunk and awsfirelens.",
        sources: &[CAPTURE],
        example: refused(
            r#"{"requiresCompatibilities": ["FARGATE"], "networkMode": "awsvpc",
                "cpu": "256", "memory": "512", "app": {"logConfiguration": {"logDriver": "syslog"}}}"#,
        ),
        action: Refuse(|task| {
            let broken = requires(task, "FARGATE") && has_other_log_driver(task);
            when(broken, "On Fargate, a log driver must be one of awslogs, splunk and awsfirelens.")
        }),
    },
    Rule {
        id: "fargate-stream-prefix",
        confidence: Recorded,
        summary: "Fargate with awslogs, but no `awslogs-stream-prefix`.",
        sources: &["https://github.com/aws/aws-cdk/issues/1422"],
        example: refused(
            r#"{"requiresCompatibilities": ["FARGATE"], "networkMode": "awsvpc",
                "cpu": "256", "memory": "512",
                "executionRoleArn": "arn:aws:iam::123456789012:role/probe",
                "app": {"logConfiguration": {"logDriver": "awslogs", "options":
                {"awslogs-group": "/ecs/app", "awslogs-region": "us-east-1"}}}}"#,
        ),
        action: Refuse(|task| {
            let broken = requires(task, "FARGATE") && lacks_stream_prefix(task);
            when(broken, "Fargate requires the log option awslogs-stream-prefix for awslogs.")
        }),
    },
    Rule {
        id: "fargate-stop-timeout",
        confidence: Recorded,
        summary: "Fargate with a `stopTimeout` above 120. A `startTimeout` may be, though the reference says otherwise.",
        sources: &[CAPTURE],
        example: refused(
            r#"{"requiresCompatibilities": ["FARGATE"], "networkMode": "awsvpc",
                "cpu": "256", "memory": "512", "app": {"stopTimeout": 121}}"#,
        ),
        action: Refuse(|task| {
            let broken = requires(task, "FARGATE") && stops_too_slowly(task);
            when(broken, "On Fargate, a container's stop timeout can be at most 120 seconds.")
        }),
    },
    Rule {
        id: "fargate-host-settings",
        confidence: Recorded,
        summary: "Fargate with a volume's `sourcePath`, `ipcMode`, `pidMode` host, or an unknown operating system.",
        sources: &[
            "https://github.com/cloudposse/terraform-aws-ecs-alb-service-task/issues/174",
            "https://github.com/cn-terraform/terraform-aws-ecs-fargate/issues/2",
            "https://github.com/aws/aws-cdk/issues/29619",
            CAPTURE,
        ],
        example: refused(
            r#"{"requiresCompatibilities": ["FARGATE"], "networkMode": "awsvpc",
                "cpu": "256", "memory": "512", "pidMode": "host"}"#,
        ),
        action: Refuse(|task| when_fargate(task, host_setting)),
    },
    Rule {
        id: "fargate-unsupported",
        confidence: Documented,
        summary: "Fargate with any other setting that reaches into the host, a GPU, or Windows outside 1 to 4 vCPU.",
        sources: &[
            "https://github.com/awsdocs/amazon-ecs-developer-guide/blob/cf5e581179045c141716e76f394773250168d12c/doc_source/AWS_Fargate.md",
            API,
        ],
        example: refused(
            r#"{"requiresCompatibilities": ["FARGATE"], "networkMode": "awsvpc",
                "cpu": "256", "memory": "512", "app": {"privileged": true}}"#,
        ),
        action: Refuse(|task| when_fargate(task, unsupported)),
    },
];

fn when_fargate(task: &Value, setting: fn(&Value) -> Option<&'static str>) -> Option<String> {
    if !requires(task, "FARGATE") {
        return None;
    }
    Some(format!("Fargate does not support this task's '{}' setting.", setting(task)?))
}

/// Whether the task meets every demand of Fargate, leaving aside how long it may take to stop.
pub(in crate::twin) fn could_start(task: &Value) -> bool {
    let sizes = size::cpu(task).zip(size::memory(task));
    network_mode(task) == "awsvpc"
        && sizes.is_some_and(|(cpu, memory)| size::is_fargate_size(cpu, memory))
        && host_setting(task).or_else(|| unsupported(task)).is_none()
        && !(lacks_role(task) || has_other_log_driver(task) || lacks_stream_prefix(task))
}

pub(in crate::twin) fn stops_too_slowly(task: &Value) -> bool {
    containers(task).iter().any(|container| number(&container["stopTimeout"]) > 120)
}

fn lacks_role(task: &Value) -> bool {
    text(&task["executionRoleArn"]).is_empty()
        && containers(task).iter().any(|container| {
            log_driver(container) == "awslogs" || text(&container["image"]).contains(".dkr.ecr.")
        })
}

fn has_other_log_driver(task: &Value) -> bool {
    containers(task)
        .iter()
        .any(|it| is_foreign(&it["logConfiguration"]["logDriver"], &FARGATE_LOG_DRIVERS))
}

fn lacks_stream_prefix(task: &Value) -> bool {
    containers(task).iter().any(|container| {
        log_driver(container) == "awslogs"
            && !has(&container["logConfiguration"]["options"], "awslogs-stream-prefix")
    })
}

fn host_setting(task: &Value) -> Option<&'static str> {
    let has_path = |volume: &Value| !text(&volume["host"]["sourcePath"]).is_empty();
    let settings = [
        ("sourcePath", items(&task["volumes"]).iter().any(has_path)),
        ("ipcMode", !text(&task["ipcMode"]).is_empty()),
        ("pidMode", task["pidMode"] == "host"),
        ("operatingSystemFamily", has_foreign_platform(task, "operatingSystemFamily")),
    ];
    settings.into_iter().find(|(_, is_set)| *is_set).map(|(name, _)| name)
}

fn unsupported(task: &Value) -> Option<&'static str> {
    if is_windows(task) && size::cpu(task).is_some_and(|cpu| !(1024..=4096).contains(&cpu)) {
        return Some("cpu");
    }
    if across(task, "resourceRequirements").any(|resource| resource["type"] == "GPU") {
        return Some("resourceRequirements");
    }
    let in_volume = |volume| first_used(volume, &["dockerVolumeConfiguration"]);
    first_used(task, &["placementConstraints"])
        .or_else(|| items(&task["volumes"]).iter().find_map(in_volume))
        .or_else(|| containers(task).iter().find_map(unsupported_in_container))
}

fn unsupported_in_container(container: &Value) -> Option<&'static str> {
    let settings = [
        "privileged",
        "disableNetworking",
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
