//! What ECS fills into a volume.

use crate::twin::Confidence::{Recorded, Unsure};
use crate::twin::example::{becomes, kept};
use crate::twin::rule::Action::{Keep, Rewrite};
use crate::twin::rule::Rule;
use crate::twin::task::{VOLUME_KINDS, fill, has, update_volumes};
use serde_json::Map;

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "volume-host-filled",
        confidence: Recorded,
        summary: "A volume of no particular kind gets `host: {}`.",
        sources: &[
            "https://github.com/cloud-custodian/cloud-custodian/blob/6bbca58a52968598eb5d8729f60a3687c3960048/tests/data/placebo/test_ecs_task_def/ecs.DescribeTaskDefinition_1.json",
            "https://github.com/go-to-k/cdk-real-drift/blob/c00ed982b351a4d33b5677de69e3e9b9321b799c/tests/corpus/AWS__ECS__TaskDefinition.TaskDef.mounts.json",
        ],
        example: becomes(
            r#"{"volumes": [{"name": "data"}]}"#,
            r#"{"volumes": [{"name": "data", "host": {}}]}"#,
        ),
        action: Rewrite(|task| {
            update_volumes(task, &[], |volume| {
                let has_kind = VOLUME_KINDS.iter().any(|kind| has(volume, kind));
                if !has_kind && volume["configuredAtLaunch"] != true {
                    fill(volume, "host", Map::new());
                }
            });
        }),
    },
    Rule {
        id: "efs-root-directory-default",
        confidence: Recorded,
        summary: "An EFS volume without `rootDirectory` gets \"/\", and nothing else.",
        sources: &[
            "https://github.com/Sachin1801/PythonIDE-Clean/blob/2f1d153e9d71358d73e161229d063cbd94857a99/current-task-def.json",
            "https://github.com/eagletmt/hako/blob/aea53b86bf127067e3c07a24a27cc4c842aecdfb/lib/hako/schedulers/ecs_volume_comparator.rb",
        ],
        example: becomes(
            r#"{"volumes": [{"name": "data",
                "efsVolumeConfiguration": {"fileSystemId": "fs-01234567",
                "transitEncryption": "ENABLED"}}]}"#,
            r#"{"volumes": [{"name": "data",
                "efsVolumeConfiguration": {"fileSystemId": "fs-01234567",
                "transitEncryption": "ENABLED", "rootDirectory": "/"}}]}"#,
        ),
        action: Rewrite(|task| {
            update_volumes(task, &["efsVolumeConfiguration"], |it| fill(it, "rootDirectory", "/"));
        }),
    },
    Rule {
        id: "docker-volume-defaults",
        confidence: Unsure,
        summary: "A Docker volume gets `driver` local and, unless it has `autoprovision`, `scope` task.",
        sources: &[
            "https://github.com/eagletmt/hako/blob/aea53b86bf127067e3c07a24a27cc4c842aecdfb/lib/hako/schedulers/ecs_volume_comparator.rb",
        ],
        example: becomes(
            r#"{"volumes": [{"name": "data", "dockerVolumeConfiguration":
                {"labels": {"a": "b"}}}]}"#,
            r#"{"volumes": [{"name": "data",
                "dockerVolumeConfiguration":
                {"labels": {"a": "b"}, "driver": "local", "scope": "task"}}]}"#,
        ),
        action: Rewrite(|task| {
            update_volumes(task, &["dockerVolumeConfiguration"], |docker| {
                fill(docker, "driver", "local");
                // ECS would not store a pair that `autoprovision-task-scope` refuses.
                if !has(docker, "autoprovision") {
                    fill(docker, "scope", "task");
                }
            });
        }),
    },
    Rule {
        id: "configured-at-launch",
        confidence: Recorded,
        summary: "`configuredAtLaunch: true` is kept, and it gets no default.",
        sources: &[
            "https://github.com/hashicorp/terraform-provider-aws/blob/0389eecfc28a5e2ac619651541a16d7fc289abf6/internal/service/ecs/task_definition_test.go",
            "https://github.com/schwim23/myaigist/blob/97a5e5716367540d51c65831858f18ad0dd3a3e0/current-task-def.json",
        ],
        example: kept(r#"{"volumes": [{"name": "logs", "host": {}}]}"#),
        action: Keep,
    },
    Rule {
        id: "mount-read-only-not-defaulted",
        confidence: Recorded,
        summary: "A mount's `readOnly` gets no default, and false is kept.",
        sources: &[
            "https://github.com/schwim23/myaigist/blob/97a5e5716367540d51c65831858f18ad0dd3a3e0/current-task-def.json",
            "https://github.com/go-to-k/cdk-real-drift/blob/c00ed982b351a4d33b5677de69e3e9b9321b799c/tests/corpus/AWS__ECS__TaskDefinition.TaskDef.mounts.json",
        ],
        example: kept(
            r#"{"volumes": [{"name": "data", "host": {}}], "app": {"mountPoints": [
                {"sourceVolume": "data", "containerPath": "/b"},
                {"sourceVolume": "data", "containerPath": "/a", "readOnly": false}]}}"#,
        ),
        action: Keep,
    },
];
