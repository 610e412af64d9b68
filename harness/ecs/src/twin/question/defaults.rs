//! Open questions about defaults that ECS might write into nested objects.

use super::Step::{Amends, Overrules, Refuses};
use super::{Answer, Question};
use crate::twin::example::{becomes, kept, refused};
use crate::twin::task::{
    fill, fill_lists, has, items, text, update, update_containers, update_volumes,
};
use serde_json::{Map, Value, json};

pub(super) const QUESTIONS: &[Question] = &[
    Question {
        id: "nested-defaults",
        summary: "Are the documented defaults of nested objects written out?",
        guess: "No.",
        answers: &[
            Answer {
                id: "device-permissions-filled",
                summary: "A device gets every permission.",
                example: becomes(
                    r#"{"app": {"linuxParameters":
                    {"devices": [{"hostPath": "/dev/fuse"}]}}}"#,
                    r#"{"app": {"linuxParameters":
                    {"devices": [{"hostPath": "/dev/fuse",
                    "permissions": ["read", "write", "mknod"]}]}}}"#,
                ),
                step: Amends(|task| {
                    update_linux(task, "devices", |device| {
                        fill(device, "permissions", json!(["read", "write", "mknod"]))
                    });
                }),
            },
            Answer {
                id: "device-path-filled",
                summary: "A device's `containerPath` becomes its `hostPath`.",
                example: becomes(
                    r#"{"app": {"linuxParameters":
                    {"devices": [{"hostPath": "/dev/fuse"}]}}}"#,
                    r#"{"app": {"linuxParameters":
                    {"devices": [{"hostPath": "/dev/fuse", "containerPath": "/dev/fuse"}]}}}"#,
                ),
                step: Amends(|task| {
                    update_linux(task, "devices", |device| {
                        let path = text(&device["hostPath"]).to_owned();
                        fill(device, "containerPath", path);
                    });
                }),
            },
            Answer {
                id: "swappiness-filled",
                summary: "`maxSwap` brings `swappiness: 60`.",
                example: becomes(
                    r#"{"app": {"linuxParameters":
                    {"maxSwap": 64}}}"#,
                    r#"{"app": {"linuxParameters":
                    {"maxSwap": 64, "swappiness": 60}}}"#,
                ),
                step: Amends(|task| {
                    update_containers(task, &["linuxParameters"], |linux| {
                        if has(linux, "maxSwap") {
                            fill(linux, "swappiness", 60);
                        }
                    });
                }),
            },
            Answer {
                id: "nested-lists-filled",
                summary: "`mountOptions`, `ignoredExitCodes` and proxy `properties` start as `[]`.",
                example: becomes(
                    r#"{"app": {"linuxParameters":
                    {"tmpfs": [{"containerPath": "/t", "size": 8}]}}}"#,
                    r#"{"app": {"linuxParameters":
                    {"tmpfs": [{"containerPath": "/t", "size": 8, "mountOptions": []}]}}}"#,
                ),
                step: Amends(|task| {
                    update_linux(task, "tmpfs", |tmpfs| fill_lists(tmpfs, &["mountOptions"]));
                    update_containers(task, &["restartPolicy"], |it| {
                        fill_lists(it, &["ignoredExitCodes"])
                    });
                    update(task, &["proxyConfiguration"], &|it| fill_lists(it, &["properties"]));
                }),
            },
            Answer {
                id: "restart-period-filled",
                summary: "A restart policy gets a period of 300.",
                example: becomes(
                    r#"{"app": {"restartPolicy": {"enabled": true}}}"#,
                    r#"{"app": {"restartPolicy": {"enabled": true, "restartAttemptPeriod": 300}}}"#,
                ),
                step: Amends(|task| {
                    update_containers(task, &["restartPolicy"], |policy| {
                        fill(policy, "restartAttemptPeriod", 300)
                    });
                }),
            },
            Answer {
                id: "volumes-from-filled",
                summary: "`volumesFrom` gets `readOnly: false`.",
                example: becomes(
                    r#"{"sidecar": {}, "app": {"volumesFrom": [{"sourceContainer": "sidecar"}]}}"#,
                    r#"{"app": {"volumesFrom":
                    [{"sourceContainer": "sidecar", "readOnly": false}]}}"#,
                ),
                step: Amends(|task| {
                    update_containers(task, &["volumesFrom"], |from| fill(from, "readOnly", false));
                }),
            },
            Answer {
                id: "proxy-type-filled",
                summary: "A proxy gets the type APPMESH.",
                example: becomes(
                    r#"{"networkMode": "awsvpc", "proxyConfiguration": {"containerName": "app"}}"#,
                    r#"{"networkMode": "awsvpc", "proxyConfiguration": {"containerName": "app",
                    "type": "APPMESH"}}"#,
                ),
                step: Amends(|task| {
                    update(task, &["proxyConfiguration"], &|proxy| fill(proxy, "type", "APPMESH"));
                }),
            },
        ],
    },
    Question {
        id: "partial-runtime-platform",
        summary: "What becomes of half a `runtimePlatform`?",
        guess: "It is kept as sent.",
        answers: &[
            Answer {
                id: "platform-filled",
                summary: "The rest becomes X86_64 or LINUX.",
                example: becomes(
                    r#"{"runtimePlatform": {"cpuArchitecture": "ARM64"}}"#,
                    r#"{"runtimePlatform":
                    {"cpuArchitecture": "ARM64", "operatingSystemFamily": "LINUX"}}"#,
                ),
                step: Amends(|task| {
                    update(task, &["runtimePlatform"], &|platform| {
                        fill(platform, "cpuArchitecture", "X86_64");
                        fill(platform, "operatingSystemFamily", "LINUX");
                    });
                }),
            },
            Answer {
                id: "platform-refused",
                summary: "It is refused.",
                example: refused(r#"{"runtimePlatform": {"cpuArchitecture": "ARM64"}}"#),
                step: Refuses(|task| {
                    task["runtimePlatform"].as_object().is_some_and(|it| it.len() < 2)
                }),
            },
        ],
    },
    Question {
        id: "volume-details",
        summary: "What else is filled into a volume?",
        guess: "Nothing beyond the rules.",
        answers: &[
            Answer {
                id: "efs-encryption-filled",
                summary: "An EFS volume gets `transitEncryption` DISABLED.",
                example: becomes(
                    r#"{"volumes": [{"name": "data",
                    "efsVolumeConfiguration": {"fileSystemId": "fs-01234567",
                    "rootDirectory": "/"}}]}"#,
                    r#"{"volumes": [{"name": "data",
                    "efsVolumeConfiguration": {"fileSystemId": "fs-01234567",
                    "rootDirectory": "/", "transitEncryption": "DISABLED"}}]}"#,
                ),
                step: Amends(|task| {
                    update_volumes(task, &["efsVolumeConfiguration"], |efs| {
                        fill(efs, "transitEncryption", "DISABLED")
                    });
                }),
            },
            Answer {
                id: "efs-iam-filled",
                summary: "An EFS authorization gets `iam` DISABLED.",
                example: becomes(
                    r#"{"volumes": [{"name": "data",
                    "efsVolumeConfiguration": {"fileSystemId": "fs-01234567",
                    "rootDirectory": "/", "authorizationConfig": {}}}]}"#,
                    r#"{"volumes": [{"name": "data",
                    "efsVolumeConfiguration": {"fileSystemId": "fs-01234567",
                    "rootDirectory": "/", "authorizationConfig": {"iam": "DISABLED"}}}]}"#,
                ),
                step: Amends(|task| {
                    let path = ["efsVolumeConfiguration", "authorizationConfig"];
                    update_volumes(task, &path, |it| fill(it, "iam", "DISABLED"));
                }),
            },
            Answer {
                id: "s3files-root-filled",
                summary: "An S3 Files volume gets `rootDirectory` \"/\".",
                example: becomes(
                    r#"{"volumes": [{"name": "data",
                    "s3filesVolumeConfiguration": {"fileSystemArn":
                    "arn:aws:s3files:us-east-1:123456789012:file-system/fs-0123456789abcdef0"}}]}"#,
                    r#"{"volumes": [{"name": "data",
                    "s3filesVolumeConfiguration": {"fileSystemArn":
                    "arn:aws:s3files:us-east-1:123456789012:file-system/fs-0123456789abcdef0",
                    "rootDirectory": "/"}}]}"#,
                ),
                step: Amends(|task| {
                    update_volumes(task, &["s3filesVolumeConfiguration"], |files| {
                        fill(files, "rootDirectory", "/")
                    });
                }),
            },
            Answer {
                id: "launch-volume-gains-host",
                summary: "A volume that is configured at launch gets `host: {}`.",
                example: becomes(
                    r#"{"volumes": [{"name": "data",
                    "configuredAtLaunch": true}]}"#,
                    r#"{"volumes": [{"name": "data",
                    "configuredAtLaunch": true, "host": {}}]}"#,
                ),
                step: Amends(|task| {
                    update_volumes(task, &[], |volume| {
                        if volume["configuredAtLaunch"] == true {
                            fill(volume, "host", Map::new());
                        }
                    });
                }),
            },
            Answer {
                id: "docker-volume-echoed",
                summary: "A Docker volume gets no defaults.",
                example: kept(
                    r#"{"volumes": [{"name": "data",
                    "dockerVolumeConfiguration": {"scope": "shared"}}]}"#,
                ),
                step: Overrules("docker-volume-defaults"),
            },
            Answer {
                id: "docker-scope-always-filled",
                summary: "A Docker volume gets `scope` task beside `autoprovision` too.",
                example: becomes(
                    r#"{"volumes": [{"name": "data",
                    "dockerVolumeConfiguration": {"driver": "local", "autoprovision": true}}]}"#,
                    r#"{"volumes": [{"name": "data",
                    "dockerVolumeConfiguration":
                    {"driver": "local", "autoprovision": true, "scope": "task"}}]}"#,
                ),
                step: Amends(|task| {
                    update_volumes(task, &["dockerVolumeConfiguration"], |docker| {
                        fill(docker, "scope", "task")
                    });
                }),
            },
            Answer {
                id: "autoprovision-filled",
                summary: "A shared Docker volume gets `autoprovision: false`.",
                example: becomes(
                    r#"{"volumes": [{"name": "data",
                    "dockerVolumeConfiguration": {"driver": "local", "scope": "shared"}}]}"#,
                    r#"{"volumes": [{"name": "data",
                    "dockerVolumeConfiguration":
                    {"driver": "local", "scope": "shared", "autoprovision": false}}]}"#,
                ),
                step: Amends(|task| {
                    update_volumes(task, &["dockerVolumeConfiguration"], |docker| {
                        if docker["scope"] == "shared" {
                            fill(docker, "autoprovision", false);
                        }
                    });
                }),
            },
            Answer {
                id: "autoprovision-needs-shared",
                summary: "`autoprovision` outside scope shared is refused.",
                example: refused(
                    r#"{"volumes": [{"name": "data",
                    "dockerVolumeConfiguration": {"autoprovision": false}}]}"#,
                ),
                step: Refuses(|task| {
                    items(&task["volumes"]).iter().any(|volume| {
                        let docker = &volume["dockerVolumeConfiguration"];
                        has(docker, "autoprovision") && docker["scope"] != "shared"
                    })
                }),
            },
        ],
    },
];

fn update_linux(task: &mut Value, list: &str, change: impl Fn(&mut Value)) {
    update_containers(task, &["linuxParameters", list], change);
}
