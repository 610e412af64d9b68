//! Open questions about members that are sent but hold nothing.

use super::Step::{Amends, Overrules, Refuses, Stores};
use super::{Answer, Question};
use crate::twin::example::{becomes, kept, refused};
use crate::twin::validation::limits::missing;
use crate::twin::walk::{self, Member};
use permadiff_engine::schema::{Requirement, Schema};
use serde_json::Value;

/// The lists that ECS is known to take empty.
const EMPTY_LISTS: &[&str] = &[
    "containerDefinitions.command",
    "entryPoint",
    "links",
    "secrets",
    "ulimits",
    "environmentFiles",
    "dnsServers",
    "dnsSearchDomains",
    "extraHosts",
    "dockerSecurityOptions",
    "credentialSpecs",
    "secretOptions",
    "devices",
    "environment",
    "mountPoints",
    "portMappings",
    "volumesFrom",
    "systemControls",
    "add",
    "drop",
    "volumes",
    "placementConstraints",
];

/// The objects and maps that ECS is known to take empty.
const EMPTY_OBJECTS: &[&str] = &["dockerLabels", "capabilities", "host"];

/// The numbers for which 0 is recorded, or documented as a setting of its own.
const ZEROS: &[&str] =
    &["cpu", "hostPort", "startPeriod", "maxSwap", "swappiness", "softLimit", "hardLimit"];

/// The switches that ECS is known to keep when false.
const FALSES: &[&str] = &[
    "essential",
    "privileged",
    "readonlyRootFilesystem",
    "pseudoTerminal",
    "enableFaultInjection",
    "mountPoints.readOnly",
];

pub(super) const QUESTIONS: &[Question] = &[
    Question {
        id: "other-empties",
        summary: "What becomes of the empty values that no recording covers?",
        guess: "They are kept as sent.",
        answers: &[
            Answer {
                id: "empty-text-dropped",
                summary: "An empty string counts as missing.",
                example: becomes(r#"{"app": {"user": ""}}"#, r#"{"app": {"user": null}}"#),
                step: Amends(|task| forget(task, is_empty_text)),
            },
            Answer {
                id: "empty-text-refused",
                summary: "An empty string is refused.",
                example: refused(r#"{"app": {"user": ""}}"#),
                step: Refuses(|task| walk::any(task, is_empty_text)),
            },
            Answer {
                id: "zero-dropped",
                summary: "A zero counts as missing.",
                example: becomes(
                    r#"{"app": {"memoryReservation": 0}}"#,
                    r#"{"app": {"memoryReservation": null}}"#,
                ),
                step: Amends(|task| forget(task, is_zero)),
            },
            Answer {
                id: "zero-refused",
                summary: "A zero is refused.",
                example: refused(r#"{"app": {"memoryReservation": 0}}"#),
                step: Refuses(|task| walk::any(task, is_zero)),
            },
            Answer {
                id: "empty-list-dropped",
                summary: "An empty list counts as missing.",
                example: becomes(
                    r#"{"app": {"dependsOn": []}}"#,
                    r#"{"app": {"dependsOn": null}}"#,
                ),
                step: Amends(|task| forget(task, is_empty_list)),
            },
            Answer {
                id: "empty-list-refused",
                summary: "An empty list is refused.",
                example: refused(r#"{"app": {"dependsOn": []}}"#),
                step: Refuses(|task| walk::any(task, is_empty_list)),
            },
            Answer {
                id: "empty-object-dropped",
                summary: "An empty object or map counts as missing.",
                example: becomes(
                    r#"{"app": {"linuxParameters": {}}}"#,
                    r#"{"app": {"linuxParameters": null}}"#,
                ),
                step: Amends(|task| forget(task, is_empty_object)),
            },
            Answer {
                id: "empty-object-refused",
                summary: "An empty object or map is refused.",
                example: refused(r#"{"app": {"linuxParameters": {}}}"#),
                step: Refuses(|task| walk::any(task, is_empty_object)),
            },
            Answer {
                id: "false-dropped",
                summary: "A switch set to false counts as missing.",
                example: becomes(
                    r#"{"app": {"interactive": false}}"#,
                    r#"{"app": {"interactive": null}}"#,
                ),
                step: Stores(|_, task| {
                    forget(task, |member, value| *value == false && !member.is_among(FALSES))
                }),
            },
            Answer {
                id: "empty-entry-dropped",
                summary: "An empty or null entry of a list or map is dropped.",
                example: becomes(
                    r#"{"app": {"dockerLabels": {"a": "", "b": "1"}}}"#,
                    r#"{"app": {"dockerLabels": {"b": "1"}}}"#,
                ),
                step: Amends(|task| walk::edit(task, drop_empty_entries)),
            },
            Answer {
                id: "empty-entry-refused",
                summary: "An empty or null entry of a list or map is refused.",
                example: refused(r#"{"app": {"command": ["echo", ""]}}"#),
                step: Refuses(|task| {
                    walk::any(task, |member, value| {
                        let mut rest = value.clone();
                        drop_empty_entries(member, &mut rest);
                        rest != *value
                    })
                }),
            },
            Answer {
                id: "empty-directory-accepted",
                summary: "An empty `workingDirectory` is kept too.",
                example: kept(r#"{"app": {"workingDirectory": ""}}"#),
                step: Overrules("working-directory-empty"),
            },
        ],
    },
    Question {
        id: "missing-members",
        summary: "May an object lack a member that it is useless without, but that the API model leaves optional?",
        guess: "Yes, unless a rule refuses it.",
        answers: &[Answer {
            id: "incomplete-refused",
            summary: "Such an object is refused.",
            example: refused(
                r#"{"app": {"systemControls": [{"namespace": "net.core.somaxconn"}]}}"#,
            ),
            step: Refuses(|task| {
                walk::find(task, |it, value| missing(it, value, Requirement::Needed)).is_some()
            }),
        }],
    },
];

fn forget(task: &mut Value, chosen: fn(Member, &Value) -> bool) {
    walk::edit(task, |member, value| {
        if chosen(member, value) {
            value.take();
        }
    });
}

fn is_empty_text(member: Member, value: &Value) -> bool {
    value == "" && !member.is_among(&["environment.value"])
}

fn is_zero(member: Member, value: &Value) -> bool {
    value == 0 && !member.is_among(ZEROS)
}

fn is_empty_list(member: Member, value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty) && !member.is_among(EMPTY_LISTS)
}

fn is_empty_object(member: Member, value: &Value) -> bool {
    value.as_object().is_some_and(|it| it.is_empty()) && !member.is_among(EMPTY_OBJECTS)
}

fn drop_empty_entries(member: Member, value: &mut Value) {
    match (&member.attribute.schema, value) {
        (_, Value::Array(items)) => items.retain(|item| !item.is_null() && item != ""),
        (Schema::Map(..), Value::Object(entries)) => {
            let keeps_empty_values = member.is_among(&["logConfiguration.options"]);
            entries.retain(|key, entry| !key.is_empty() && (keeps_empty_values || entry != ""));
        }
        _ => {}
    }
}
