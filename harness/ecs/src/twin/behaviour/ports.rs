//! What ECS fills into a port mapping.

use crate::twin::Confidence::{Recorded, Unsure};
use crate::twin::example::{becomes, kept};
use crate::twin::rule::Action::{Keep, Rewrite};
use crate::twin::rule::{API, CAPTURE, Rule};
use crate::twin::task::{PROTOCOLS, fill, is_foreign, network_mode, update_containers};
use serde_json::Value;

const HTTP_REPORT: &str = "https://github.com/hashicorp/terraform-provider-aws/issues/3645";

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "protocol-default-tcp",
        confidence: Recorded,
        summary: "A port mapping without `protocol` gets tcp.",
        sources: &[
            "https://github.com/pulumi/pulumi-awsx/blob/8bcfa31d9fd0ad52e4dddec2cfcc5ed3144d165b/provider/testdata/recorded/TestProviderUpgrade/ts-lb-simple/1.0.6/grpc.json",
            "https://github.com/hashicorp/terraform/issues/16769",
        ],
        example: becomes(
            r#"{"app": {"portMappings": [{"containerPort": 80, "hostPort": 80}]}}"#,
            r#"{"app": {"portMappings":
                [{"containerPort": 80, "hostPort": 80, "protocol": "tcp"}]}}"#,
        ),
        action: Rewrite(|task| {
            update_containers(task, &["portMappings"], |port| fill(port, "protocol", "tcp"));
        }),
    },
    Rule {
        id: "unknown-protocol-becomes-tcp",
        confidence: Recorded,
        summary: "A `protocol` that is another word than tcp and udp, such as http, becomes tcp.",
        sources: &[HTTP_REPORT],
        example: becomes(
            r#"{"app": {"portMappings":
                [{"containerPort": 80, "hostPort": 80, "protocol": "http"}]}}"#,
            r#"{"app": {"portMappings":
                [{"containerPort": 80, "hostPort": 80, "protocol": "tcp"}]}}"#,
        ),
        action: Rewrite(|task| reset_protocols(task, |it| is_foreign(it, &PROTOCOLS))),
    },
    Rule {
        id: "protocol-case-unknown",
        confidence: Unsure,
        summary: "An empty `protocol`, or one with capitals, counts as another word and becomes tcp.",
        sources: &[HTTP_REPORT],
        example: becomes(
            r#"{"app": {"portMappings":
                [{"containerPort": 53, "hostPort": 53, "protocol": "UDP"}]}}"#,
            r#"{"app": {"portMappings":
                [{"containerPort": 53, "hostPort": 53, "protocol": "tcp"}]}}"#,
        ),
        action: Rewrite(|task| {
            reset_protocols(task, |it| it != "udp" && !is_foreign(it, &PROTOCOLS))
        }),
    },
    Rule {
        id: "host-port-awsvpc",
        confidence: Recorded,
        summary: "Under awsvpc, a missing `hostPort` becomes the `containerPort`.",
        sources: &[
            "https://github.com/christianbernecker/live-your-dreams/blob/c88913194805c26ab8ea005740d0c839911401b3/current-task-def.json",
            "https://github.com/hashicorp/terraform-provider-aws/issues/3401",
        ],
        example: becomes(
            r#"{"networkMode": "awsvpc", "app": {"portMappings": [{"containerPort": 80}]}}"#,
            r#"{"app": {"portMappings":
                [{"containerPort": 80, "hostPort": 80, "protocol": "tcp"}]}}"#,
        ),
        action: Rewrite(|task| fill_host_ports(task, "awsvpc", |port| port)),
    },
    Rule {
        id: "host-port-host-mode",
        confidence: Unsure,
        summary: "Under host mode, a missing `hostPort` becomes the `containerPort`.",
        sources: &[
            "https://github.com/aws/amazon-ecs-agent/issues/185",
            "https://github.com/hashicorp/terraform-provider-aws/issues/3047",
            "https://github.com/hashicorp/terraform/issues/17737",
        ],
        example: becomes(
            r#"{"networkMode": "host", "app": {"portMappings": [{"containerPort": 80}]}}"#,
            r#"{"app": {"portMappings":
                [{"containerPort": 80, "hostPort": 80, "protocol": "tcp"}]}}"#,
        ),
        action: Rewrite(|task| fill_host_ports(task, "host", |port| port)),
    },
    Rule {
        id: "host-port-bridge-omitted",
        confidence: Recorded,
        summary: "Under bridge, a missing `hostPort` becomes 0.",
        sources: &[CAPTURE, API],
        example: becomes(
            r#"{"app": {"portMappings": [{"containerPort": 80}]}}"#,
            r#"{"app": {"portMappings":
                [{"containerPort": 80, "hostPort": 0, "protocol": "tcp"}]}}"#,
        ),
        action: Rewrite(|task| fill_host_ports(task, "bridge", |_| 0)),
    },
    Rule {
        id: "host-port-zero-kept",
        confidence: Recorded,
        summary: "Under bridge, `hostPort: 0` is kept.",
        sources: &[
            "https://github.com/hashicorp/terraform/issues/16769",
            "https://github.com/aniketchopade/service-mesh/blob/075c04fdf3b3101480865552d2dfcf24394b4802/ecs/ecs/terraform.tfstate.backup",
        ],
        example: kept(
            r#"{"app": {"portMappings":
                [{"containerPort": 80, "hostPort": 0, "protocol": "tcp"}]}}"#,
        ),
        action: Keep,
    },
];

fn reset_protocols(task: &mut Value, is_chosen: fn(&Value) -> bool) {
    update_containers(task, &["portMappings"], |port| {
        if let Some(protocol) = port.get_mut("protocol").filter(|it| is_chosen(it)) {
            *protocol = "tcp".into();
        }
    });
}

fn fill_host_ports(task: &mut Value, mode: &str, host_port: fn(i64) -> i64) {
    if network_mode(task) == mode {
        update_containers(task, &["portMappings"], |mapping| {
            if let Some(port) = mapping["containerPort"].as_i64() {
                fill(mapping, "hostPort", host_port(port));
            }
        });
    }
}
