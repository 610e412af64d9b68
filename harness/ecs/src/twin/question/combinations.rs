//! Open questions about requests that make little sense, but that no source shows refused.

use super::Step::Refuses;
use super::{Answer, Question};
use crate::twin::example::refused;
use crate::twin::task::{
    across, container_named, containers, has, has_cycle, is_router, is_used, is_windows, items,
    network_mode, number, requires, text, texts,
};
use crate::twin::validation::limits::wire_length;
use crate::twin::walk;
use serde_json::Value;

pub(super) const QUESTIONS: &[Question] = &[
    Question {
        id: "container-references",
        summary: "What else does ECS check of how containers refer to each other?",
        guess: "Nothing.",
        answers: &[
            Answer {
                id: "dangling-reference-refused",
                summary: "A link to a missing container, or a proxy in one, is refused.",
                example: refused(r#"{"app": {"links": ["gone"]}}"#),
                step: Refuses(|task| {
                    let proxy = task["proxyConfiguration"]["containerName"].as_str();
                    let mut names = containers(task).iter().flat_map(links).chain(proxy);
                    names.any(|name| container_named(task, name).is_none())
                }),
            },
            Answer {
                id: "cycle-refused",
                summary: "A circle that passes through `links` or `volumesFrom` is refused.",
                example: refused(
                    r#"{"app": {"links": ["sidecar"]},
                    "sidecar": {"volumesFrom": [{"sourceContainer": "app"}]}}"#,
                ),
                step: Refuses(|task| has_cycle(task, references)),
            },
            Answer {
                id: "second-router-refused",
                summary: "A second FireLens router is refused.",
                example: refused(
                    r#"{"sidecar": {"firelensConfiguration": {"type": "fluentbit"}},
                    "app": {"firelensConfiguration": {"type": "fluentbit"},
                    "logConfiguration": {"logDriver": "awsfirelens"}}}"#,
                ),
                step: Refuses(|task| {
                    containers(task).iter().filter(|it| is_router(it)).count() > 1
                }),
            },
        ],
    },
    Question {
        id: "other-limits",
        summary: "Which other numbers and sizes are refused?",
        guess: "None.",
        answers: &[
            Answer {
                id: "negative-refused",
                summary: "A negative number is refused.",
                example: refused(r#"{"app": {"cpu": -1}}"#),
                step: Refuses(|task| {
                    walk::any(task, |it, value| number(value) < 0 && it.parent != "ulimits")
                }),
            },
            Answer {
                id: "soft-above-hard-refused",
                summary: "A soft ulimit above the hard one is refused.",
                example: refused(
                    r#"{"app": {"ulimits": [{"name": "core", "softLimit": 2, "hardLimit": 1}]}}"#,
                ),
                step: Refuses(|task| {
                    across(task, "ulimits")
                        .any(|it| number(&it["softLimit"]) > number(&it["hardLimit"]))
                }),
            },
            Answer {
                id: "size-limit-unchanged",
                summary: "A definition of more than 32 KiB is still refused.",
                example: refused(r#"{"app": {"command": ["@32KiB"]}}"#),
                step: Refuses(|task| wire_length(task) > 32 * 1024),
            },
        ],
    },
    Question {
        id: "other-combinations",
        summary: "Which other combinations of settings are refused?",
        guess: "None.",
        answers: &[
            Answer {
                id: "other-credentials-need-role",
                summary: "Log secrets or environment files without an execution role are refused.",
                example: refused(
                    r#"{"app": {"environmentFiles":
                    [{"type": "s3", "value": "arn:aws:s3:::b/a.env"}]}}"#,
                ),
                step: Refuses(|task| {
                    let needy = ["secretOptions", "environmentFiles"];
                    !has(task, "executionRoleArn") && uses_any(task, &needy)
                }),
            },
            Answer {
                id: "awsvpc-dns-refused",
                summary: "DNS settings and `disableNetworking` under awsvpc are refused.",
                example: refused(
                    r#"{"networkMode": "awsvpc", "app": {"dnsServers": ["192.0.2.1"]}}"#,
                ),
                step: Refuses(|task| {
                    let settings = ["dnsServers", "dnsSearchDomains", "disableNetworking"];
                    network_mode(task) == "awsvpc" && uses_any(task, &settings)
                }),
            },
            Answer {
                id: "links-need-bridge",
                summary: "Links outside bridge are refused.",
                example: refused(
                    r#"{"networkMode": "host", "sidecar": {}, "app": {"links": ["sidecar"]}}"#,
                ),
                step: Refuses(|task| network_mode(task) != "bridge" && uses_any(task, &["links"])),
            },
            Answer {
                id: "swappiness-needs-swap",
                summary: "`swappiness` without `maxSwap` is refused.",
                example: refused(r#"{"app": {"linuxParameters": {"swappiness": 10}}}"#),
                step: Refuses(|task| {
                    walk::any(task, |member, it| {
                        member.is_among(&["linuxParameters"])
                            && has(it, "swappiness")
                            && !has(it, "maxSwap")
                    })
                }),
            },
            Answer {
                id: "proxy-must-be-complete",
                summary: "A proxy outside awsvpc, or without the properties that App Mesh needs, is refused.",
                example: refused(r#"{"proxyConfiguration": {"containerName": "app"}}"#),
                step: Refuses(has_incomplete_proxy),
            },
            Answer {
                id: "launch-type-limits",
                summary: "Fargate with an accelerator or a Windows other than 2019 and 2022, and EXTERNAL under awsvpc, are refused.",
                example: refused(
                    r#"{"requiresCompatibilities": ["EXTERNAL"], "networkMode": "awsvpc"}"#,
                ),
                step: Refuses(exceeds_launch_type),
            },
            Answer {
                id: "accelerators-retired",
                summary: "Inference accelerators, which AWS has retired, are refused.",
                example: refused(
                    r#"{"inferenceAccelerators":
                        [{"deviceName": "a", "deviceType": "eia2.medium"}]}"#,
                ),
                step: Refuses(|task| {
                    is_used(&task["inferenceAccelerators"])
                        || across(task, "resourceRequirements")
                            .any(|it| it["type"] == "InferenceAccelerator")
                }),
            },
        ],
    },
];

fn uses_any(task: &Value, members: &[&str]) -> bool {
    walk::any(task, |member, value| member.is_among(members) && is_used(value))
}

fn has_incomplete_proxy(task: &Value) -> bool {
    let properties = items(&task["proxyConfiguration"]["properties"]);
    let is_set = |name: &str| properties.iter().any(|property| property["name"] == name);
    let is_complete = ["AppPorts", "ProxyIngressPort", "ProxyEgressPort"].into_iter().all(is_set)
        && (is_set("IgnoredUID") || is_set("IgnoredGID"));
    has(task, "proxyConfiguration") && !(is_complete && network_mode(task) == "awsvpc")
}

fn exceeds_launch_type(task: &Value) -> bool {
    let system = text(&task["runtimePlatform"]["operatingSystemFamily"]);
    let is_other_windows = is_windows(task) && !system.contains("2019") && !system.contains("2022");
    (requires(task, "FARGATE") && (is_other_windows || uses_any(task, &["resourceRequirements"])))
        || (requires(task, "EXTERNAL") && network_mode(task) == "awsvpc")
}

fn links(container: &Value) -> impl Iterator<Item = &str> {
    items(&container["links"]).iter().filter_map(|link| text(link).split(':').next())
}

fn references(container: &Value) -> impl Iterator<Item = &str> {
    links(container)
        .chain(texts(&container["dependsOn"], "containerName"))
        .chain(texts(&container["volumesFrom"], "sourceContainer"))
}
