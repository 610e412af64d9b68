//! Open questions about port mappings.

use super::Step::{Amends, Overrules, Reads, Refuses, Stores};
use super::{Answer, Question};
use crate::twin::example::{becomes, kept, refused};
use crate::twin::task::{across, fill, has, network_mode, number, remove, update_containers};
use serde_json::Value;

pub(super) const QUESTIONS: &[Question] = &[
    Question {
        id: "host-port-omitted",
        summary: "What stands for a missing or zero `hostPort` outside bridge?",
        guess: "Missing is the `containerPort`, and 0 is refused.",
        answers: &[
            Answer {
                id: "host-mode-port-absent",
                summary: "Under host mode it stays absent.",
                example: becomes(
                    r#"{"networkMode": "host",
                    "app": {"portMappings": [
                    {"containerPort": 80}]}}"#,
                    r#"{"app": {"portMappings": [
                    {"containerPort": 80, "protocol": "tcp"}]}}"#,
                ),
                step: Overrules("host-port-host-mode"),
            },
            Answer {
                id: "host-mode-port-zero",
                summary: "Under host mode it becomes 0.",
                example: becomes(
                    r#"{"networkMode": "host",
                    "app": {"portMappings": [
                    {"containerPort": 80}]}}"#,
                    r#"{"app": {"portMappings": [
                    {"containerPort": 80, "hostPort": 0, "protocol": "tcp"}]}}"#,
                ),
                step: Amends(|task| {
                    if network_mode(task) == "host" {
                        update_ports(task, |port| fill(port, "hostPort", 0));
                    }
                }),
            },
            Answer {
                id: "awsvpc-zero-accepted",
                summary: "Under awsvpc, 0 now counts as missing.",
                example: becomes(
                    r#"{"networkMode": "awsvpc",
                    "app": {"portMappings": [
                    {"containerPort": 80, "hostPort": 0}]}}"#,
                    r#"{"app": {"portMappings": [
                    {"containerPort": 80, "hostPort": 80, "protocol": "tcp"}]}}"#,
                ),
                step: Reads(|task| forget_zero(task, "awsvpc")),
            },
            Answer {
                id: "host-mode-zero-accepted",
                summary: "Under host mode, 0 counts as missing.",
                example: becomes(
                    r#"{"networkMode": "host",
                    "app": {"portMappings": [
                    {"containerPort": 80, "hostPort": 0}]}}"#,
                    r#"{"app": {"portMappings": [
                    {"containerPort": 80, "hostPort": 80, "protocol": "tcp"}]}}"#,
                ),
                step: Reads(|task| forget_zero(task, "host")),
            },
        ],
    },
    Question {
        id: "port-range-answer",
        summary: "What accompanies a `containerPortRange`?",
        guess: "The protocol, and whatever was sent.",
        answers: &[
            Answer {
                id: "range-gains-host-port",
                summary: "It gains `hostPort: 0`.",
                example: becomes(
                    r#"{"app": {"portMappings": [
                    {"containerPortRange": "80-90"}]}}"#,
                    r#"{"app": {"portMappings": [
                    {"containerPortRange": "80-90", "hostPort": 0, "protocol": "tcp"}]}}"#,
                ),
                step: Amends(|task| update_ranges(task, |range| fill(range, "hostPort", 0))),
            },
            Answer {
                id: "range-without-protocol",
                summary: "It has no protocol if that is tcp.",
                example: kept(
                    r#"{"app": {"portMappings": [
                    {"containerPortRange": "80-90"}]}}"#,
                ),
                step: Stores(|_, task| {
                    update_ranges(task, |range| {
                        if range["protocol"] == "tcp" {
                            remove(range, "protocol");
                        }
                    });
                }),
            },
            Answer {
                id: "range-stands-alone",
                summary: "A range beside a port, a name or an application protocol is refused.",
                example: refused(
                    r#"{"app": {"portMappings": [
                    {"containerPortRange": "80-90", "containerPort": 70}]}}"#,
                ),
                step: Refuses(|task| {
                    let others = ["containerPort", "hostPort", "name", "appProtocol"];
                    let mut ranges = across(task, "portMappings").filter(|port| is_range(port));
                    ranges.any(|range| others.iter().any(|key| has(range, key)))
                }),
            },
        ],
    },
    Question {
        id: "port-details",
        summary: "Which other port mappings are refused?",
        guess: "None.",
        answers: &[
            Answer {
                id: "host-port-out-of-range",
                summary: "A `hostPort` above 65535 is refused.",
                example: refused(
                    r#"{"app": {"portMappings": [
                    {"containerPort": 80, "hostPort": 65536}]}}"#,
                ),
                step: Refuses(|task| {
                    across(task, "portMappings").any(|port| number(&port["hostPort"]) > 65535)
                }),
            },
            Answer {
                id: "app-protocol-needs-name",
                summary: "An `appProtocol` without a name, or over udp, is refused.",
                example: refused(
                    r#"{"app": {"portMappings": [
                    {"containerPort": 80, "appProtocol": "http"}]}}"#,
                ),
                step: Refuses(|task| {
                    across(task, "portMappings").any(|port| {
                        has(port, "appProtocol")
                            && (!has(port, "name") || port["protocol"] == "udp")
                    })
                }),
            },
            Answer {
                id: "port-name-strict",
                summary: "A port name that is repeated, or not lower case letters, digits, `-` and `_`, is refused.",
                example: refused(
                    r#"{"app": {"portMappings": [
                    {"containerPort": 80, "name": "Web"}]}}"#,
                ),
                step: Refuses(has_doubtful_name),
            },
        ],
    },
];

fn update_ports(task: &mut Value, change: impl Fn(&mut Value)) {
    update_containers(task, &["portMappings"], change);
}

fn is_range(port: &Value) -> bool {
    has(port, "containerPortRange")
}

fn update_ranges(task: &mut Value, change: impl Fn(&mut Value)) {
    update_ports(task, |port| {
        if is_range(port) {
            change(port);
        }
    });
}

fn forget_zero(task: &mut Value, mode: &str) {
    if network_mode(task) == mode {
        update_ports(task, |port| {
            if port["hostPort"] == 0 {
                remove(port, "hostPort");
            }
        });
    }
}

fn has_doubtful_name(task: &Value) -> bool {
    let mut seen = std::collections::HashSet::new();
    let is_plain = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_');
    let mut names = across(task, "portMappings").filter_map(|port| port["name"].as_str());
    names.any(|name| !seen.insert(name) || !name.bytes().all(is_plain))
}
