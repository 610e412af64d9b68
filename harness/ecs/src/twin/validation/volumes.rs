//! Refusals about volumes and their mounts.

use crate::twin::Confidence::{Documented, Recorded};
use crate::twin::example::refused;
use crate::twin::rule::Action::Refuse;
use crate::twin::rule::{API, Rule};
use crate::twin::task::{VOLUME_KINDS, across, has, items, text};
use serde_json::Value;

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "unknown-volume",
        confidence: Recorded,
        summary: "A mount of a volume that the task does not declare.",
        sources: &["https://github.com/ansible/ansible/issues/35751"],
        example: refused(
            r#"{"app": {"mountPoints": [{"sourceVolume": "data", "containerPath": "/data"}]}}"#,
        ),
        action: Refuse(|task| {
            let volumes = items(&task["volumes"]);
            let mut mounted = across(task, "mountPoints").map(|mount| &mount["sourceVolume"]);
            let name = mounted.find(|&name| !volumes.iter().any(|it| it["name"] == *name))?;
            Some(format!("Unknown volume '{}'.", text(name)))
        }),
    },
    Rule {
        id: "one-volume-type",
        confidence: Recorded,
        summary: "A volume of two kinds.",
        sources: &["https://github.com/cloudposse/terraform-aws-ecs-alb-service-task/issues/185"],
        example: refused(
            r#"{"volumes": [{"name": "data",
                "host": {"sourcePath": "/data"},
                "dockerVolumeConfiguration": {"scope": "shared"}}]}"#,
        ),
        action: Refuse(|task| {
            let broken =
                |volume: &Value| VOLUME_KINDS.iter().filter(|kind| has(volume, kind)).count() > 1;
            when_volume(task, broken, "has more than one type of configuration")
        }),
    },
    Rule {
        id: "launch-volume-has-config",
        confidence: Recorded,
        summary: "A volume that is configured at launch and also here.",
        sources: &[
            "https://github.com/hashicorp/terraform-provider-aws/blob/0389eecfc28a5e2ac619651541a16d7fc289abf6/internal/service/ecs/task_definition_test.go",
        ],
        example: refused(
            r#"{"volumes": [{"name": "data",
                "configuredAtLaunch": true,
                "host": {"sourcePath": "/data"}}]}"#,
        ),
        action: Refuse(|task| {
            let broken = |volume: &Value| {
                volume["configuredAtLaunch"] == true
                    && VOLUME_KINDS.iter().any(|kind| has(volume, kind))
            };
            when_volume(task, broken, "is configured at launch, so it takes no configuration")
        }),
    },
    Rule {
        id: "autoprovision-task-scope",
        confidence: Recorded,
        summary: "`autoprovision: false` on a Docker volume of scope task.",
        sources: &["https://github.com/hashicorp/terraform-provider-aws/pull/5907"],
        example: refused(
            r#"{"volumes": [{"name": "data",
                "dockerVolumeConfiguration": {"scope": "task", "autoprovision": false}}]}"#,
        ),
        action: Refuse(|task| {
            let broken = |volume: &Value| {
                let docker = &volume["dockerVolumeConfiguration"];
                docker["scope"] == "task" && docker["autoprovision"] == false
            };
            when_volume(task, broken, "has scope task: omit autoprovision or set it to true")
        }),
    },
    Rule {
        id: "efs-access-point",
        confidence: Documented,
        summary: "An EFS access point with a root other than \"/\", or an access point or IAM without transit encryption.",
        sources: &[API],
        example: refused(
            r#"{"volumes": [{"name": "data",
                "efsVolumeConfiguration":
                {"fileSystemId": "fs-01234567", "authorizationConfig": {"iam": "ENABLED"}}}]}"#,
        ),
        action: Refuse(|task| {
            let broken = |volume: &Value| is_misauthorized(&volume["efsVolumeConfiguration"]);
            when_volume(task, broken, "has an authorizationConfig that its other settings rule out")
        }),
    },
];

fn when_volume(task: &Value, broken: impl Fn(&Value) -> bool, complaint: &str) -> Option<String> {
    let volume = items(&task["volumes"]).iter().find(|volume| broken(volume))?;
    Some(format!("Volume '{}' {complaint}.", text(&volume["name"])))
}

fn is_misauthorized(efs: &Value) -> bool {
    let authorization = &efs["authorizationConfig"];
    let has_access_point = !text(&authorization["accessPointId"]).is_empty();
    let needs_encryption = has_access_point || authorization["iam"] == "ENABLED";
    (has_access_point && !matches!(text(&efs["rootDirectory"]), "" | "/"))
        || (needs_encryption && efs["transitEncryption"] != "ENABLED")
}
