//! Refusals about ports, host names and network modes.

use super::{when, when_container};
use crate::twin::Confidence::{Documented, Recorded};
use crate::twin::example::refused;
use crate::twin::rule::Action::Refuse;
use crate::twin::rule::{API, CAPTURE, Rule};
use crate::twin::task::{across, containers, has, is_used, items, network_mode, number, text};
use serde_json::Value;
use std::collections::HashSet;
use std::ops::RangeInclusive;

const PORTS: RangeInclusive<i64> = 1..=65535;

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "container-port-required",
        confidence: Recorded,
        summary: "A port mapping with neither a valid `containerPort` nor a range.",
        sources: &[
            "https://github.com/aws/aws-cli/issues/7288",
            "https://github.com/hashicorp/terraform-provider-aws/issues/38779",
        ],
        example: refused(r#"{"app": {"portMappings": [{}]}}"#),
        action: Refuse(|task| {
            let broken = across(task, "portMappings").any(|port| {
                !PORTS.contains(&number(&port["containerPort"])) && !has(port, "containerPortRange")
            });
            when(broken, "Invalid 'containerPort' setting in a port mapping.")
        }),
    },
    Rule {
        id: "awsvpc-ports-match",
        confidence: Recorded,
        summary: "Under awsvpc, a `hostPort` other than the `containerPort`, 0 included.",
        sources: &[
            CAPTURE,
            "https://github.com/pulumi/pulumi-awsx/issues/935",
            "https://github.com/aws/amazon-ecs-cli/issues/1014",
            "https://github.com/aws/amazon-ecs-cli/blob/2791f9b45c3a2cf2788278a0d9eb529650ade8f1/ecs-cli/modules/cli/compose/adapter/convert.go",
        ],
        example: refused(
            r#"{"networkMode": "awsvpc", "app": {"portMappings":
                [{"containerPort": 80, "hostPort": 81}]}}"#,
        ),
        action: Refuse(|task| {
            let broken = network_mode(task) == "awsvpc" && other_host_ports(task).next().is_some();
            when(broken, "When networkMode=awsvpc, host ports and container ports must match.")
        }),
    },
    Rule {
        id: "host-mode-ports-match",
        confidence: Recorded,
        summary: "Under host mode, a `hostPort` other than the `containerPort` and 0.",
        sources: &[CAPTURE],
        example: refused(
            r#"{"networkMode": "host", "app": {"portMappings":
                [{"containerPort": 80, "hostPort": 81}]}}"#,
        ),
        action: Refuse(|task| {
            let broken = network_mode(task) == "host" && other_host_ports(task).any(|it| it != 0);
            when(broken, "When networkMode=host, host ports and container ports must match.")
        }),
    },
    Rule {
        id: "host-and-none-ports",
        confidence: Documented,
        summary: "`hostPort: 0` under host mode, and any port mapping under none.",
        sources: &[API],
        example: refused(
            r#"{"networkMode": "none", "app": {"portMappings": [{"containerPort": 80}]}}"#,
        ),
        action: Refuse(|task| match network_mode(task) {
            "host" => {
                let broken = other_host_ports(task).any(|port| port == 0);
                when(broken, "When networkMode=host, a host port cannot be 0.")
            }
            "none" => {
                let broken = across(task, "portMappings").next().is_some();
                when(broken, "When networkMode=none, ports cannot be mapped.")
            }
            _ => None,
        }),
    },
    Rule {
        id: "host-port-reused",
        confidence: Recorded,
        summary: "One host port and protocol mapped twice in a task.",
        sources: &["https://github.com/aws/amazon-ecs-agent/issues/1220"],
        example: refused(
            r#"{"app": {"portMappings": [{"containerPort": 80, "hostPort": 80}]},
                "sidecar": {"portMappings": [{"containerPort": 81, "hostPort": 80}]}}"#,
        ),
        action: Refuse(reused_host_port),
    },
    Rule {
        id: "port-range",
        confidence: Documented,
        summary: "A port range that is malformed, overlaps another, or is used outside bridge and awsvpc.",
        sources: &[API],
        example: refused(r#"{"app": {"portMappings": [{"containerPortRange": "90-80"}]}}"#),
        action: Refuse(|task| when(has_bad_range(task), "Invalid 'containerPortRange' setting.")),
    },
    Rule {
        id: "port-name",
        confidence: Documented,
        summary: "A port name that is over 64 characters or starts with a hyphen.",
        sources: &[API],
        example: refused(r#"{"app": {"portMappings": [{"containerPort": 80, "name": "-web"}]}}"#),
        action: Refuse(|task| {
            let mut names = across(task, "portMappings").map(|port| text(&port["name"]));
            let broken = names.any(|name| name.starts_with('-') || name.chars().count() > 64);
            when(broken, "Invalid 'name' setting in a port mapping.")
        }),
    },
    Rule {
        id: "awsvpc-no-links",
        confidence: Recorded,
        summary: "Links under awsvpc.",
        sources: &["https://github.com/aws-observability/aws-otel-collector/issues/1359"],
        example: refused(
            r#"{"networkMode": "awsvpc", "sidecar": {}, "app": {"links": ["sidecar"]}}"#,
        ),
        action: Refuse(|task| {
            let broken =
                |container: &Value| is_used(&container["links"]) && network_mode(task) == "awsvpc";
            when_container(task, broken, "has links, which networkMode=awsvpc does not support")
        }),
    },
    Rule {
        id: "awsvpc-no-hostname",
        confidence: Recorded,
        summary: "`hostname` or `extraHosts` under awsvpc.",
        sources: &["https://github.com/labd/ecs-deplojo/issues/26", API],
        example: refused(r#"{"networkMode": "awsvpc", "app": {"hostname": "box"}}"#),
        action: Refuse(|task| {
            let broken = |container: &Value| {
                (has(container, "hostname") || is_used(&container["extraHosts"]))
                    && network_mode(task) == "awsvpc"
            };
            when_container(
                task,
                broken,
                "sets host names, which networkMode=awsvpc does not support",
            )
        }),
    },
    Rule {
        id: "hostname-pattern",
        confidence: Recorded,
        summary: "A `hostname` that is empty or malformed.",
        sources: &["https://github.com/ansible/ansible/pull/35928"],
        example: refused(r#"{"app": {"hostname": ""}}"#),
        action: Refuse(|task| {
            let broken = |container: &Value| {
                container["hostname"].as_str().is_some_and(|name| !is_hostname(name))
            };
            when_container(task, broken, "has a hostname that does not match the pattern")
        }),
    },
];

/// The host ports that differ from their container port.
fn other_host_ports(task: &Value) -> impl Iterator<Item = i64> {
    across(task, "portMappings")
        .filter(|port| port["hostPort"] != port["containerPort"])
        .filter_map(|port| port["hostPort"].as_i64())
}

fn is_udp(mapping: &Value) -> bool {
    // What ECS makes of "UDP" is not known, so no refusal may rest on its being tcp.
    text(&mapping["protocol"]).eq_ignore_ascii_case("udp")
}

fn reused_host_port(task: &Value) -> Option<String> {
    let mut taken = HashSet::new();
    across(task, "portMappings").find_map(|mapping| {
        let is_shared = matches!(network_mode(task), "awsvpc" | "host");
        let port = number(&mapping[if is_shared { "containerPort" } else { "hostPort" }]);
        (port != 0 && !taken.insert((port, is_udp(mapping))))
            .then(|| format!("Host port {port} is mapped more than once in the task."))
    })
}

fn has_bad_range(task: &Value) -> bool {
    containers(task).iter().any(|container| {
        let mappings = items(&container["portMappings"]).iter();
        let ranges = mappings.filter_map(|mapping| {
            let range = mapping["containerPortRange"].as_str()?;
            Some(port_range(range).map(|(first, last)| (is_udp(mapping), first, last)))
        });
        let Some(mut ranges) = ranges.collect::<Option<Vec<_>>>() else { return true };
        ranges.sort_unstable();
        let overlap = ranges.windows(2).any(|two| two[0].0 == two[1].0 && two[0].2 >= two[1].1);
        overlap || (!ranges.is_empty() && !matches!(network_mode(task), "bridge" | "awsvpc"))
    })
}

fn port_range(range: &str) -> Option<(i64, i64)> {
    let (first, last) = range.split_once('-')?;
    let (first, last) = (first.parse().ok()?, last.parse().ok()?);
    (first < last && PORTS.contains(&first) && PORTS.contains(&last)).then_some((first, last))
}

fn is_hostname(name: &str) -> bool {
    name.split('.').all(|label| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    })
}
