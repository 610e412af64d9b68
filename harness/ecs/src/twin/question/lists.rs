//! Open questions about repeated entries and the order of lists.

use super::Step::{Amends, Refuses, Stores};
use super::{Answer, Question};
use crate::twin::example::{becomes, refused};
use crate::twin::task::items;
use crate::twin::walk::{self, Member};
use serde_json::Value;
use std::collections::HashSet;

/// The lists for which a repeat is recorded, or plainly means something.
const REPEATS: &[&str] = &["environment", "secrets", "command", "entryPoint"];

/// The lists whose order is recorded, or plainly means something.
const ORDERED: &[&str] = &[
    "containerDefinitions",
    "environment",
    "secrets",
    "portMappings",
    "mountPoints",
    "ulimits",
    "dependsOn",
    "extraHosts",
    "dnsServers",
    "systemControls",
    "add",
    "drop",
    "command",
    "entryPoint",
    "environmentFiles",
    "properties",
];

pub(super) const QUESTIONS: &[Question] = &[
    Question {
        id: "other-duplicates",
        summary: "What becomes of a repeated entry in any other list?",
        guess: "It is kept.",
        answers: &[
            Answer {
                id: "repeat-first-kept",
                summary: "Only the first is kept.",
                example: becomes(
                    r#"{"app": {"ulimits": [
                    {"name": "core", "softLimit": 1, "hardLimit": 9},
                    {"name": "core", "softLimit": 2, "hardLimit": 9}]}}"#,
                    r#"{"app": {"ulimits": [
                    {"name": "core", "softLimit": 1, "hardLimit": 9}]}}"#,
                ),
                step: Amends(|task| edit_lists(task, drop_repeats)),
            },
            Answer {
                id: "repeat-last-kept",
                summary: "Only the last is kept.",
                example: becomes(
                    r#"{"app": {"ulimits": [
                    {"name": "core", "softLimit": 1, "hardLimit": 9},
                    {"name": "core", "softLimit": 2, "hardLimit": 9}]}}"#,
                    r#"{"app": {"ulimits": [
                    {"name": "core", "softLimit": 2, "hardLimit": 9}]}}"#,
                ),
                step: Amends(|task| {
                    edit_lists(task, |member, list| {
                        list.reverse();
                        drop_repeats(member, list);
                        list.reverse();
                    });
                }),
            },
            Answer {
                id: "repeat-refused",
                summary: "A repeated entry is refused.",
                example: refused(r#"{"app": {"dnsServers": ["192.0.2.1", "192.0.2.1"]}}"#),
                step: Refuses(|task| {
                    walk::any(task, |member, value| {
                        let mut is_new = first_mention(member);
                        !items(value).iter().all(&mut is_new)
                    })
                }),
            },
        ],
    },
    Question {
        id: "task-level-order",
        summary: "In what order do the lists come back whose order no recording shows?",
        guess: "As sent.",
        answers: &[
            Answer {
                id: "lists-sorted",
                summary: "They are sorted.",
                example: becomes(
                    r#"{"requiresCompatibilities": ["EXTERNAL", "EC2"]}"#,
                    r#"{"requiresCompatibilities": ["EC2", "EXTERNAL"]}"#,
                ),
                step: Stores(|_, task| edit_lists(task, |member, list| sort(member, list))),
            },
            Answer {
                id: "lists-reversed",
                summary: "They are in some other order, for which the reverse stands.",
                example: becomes(
                    r#"{"app": {"dnsSearchDomains": ["a.example", "b.example"]}}"#,
                    r#"{"app": {"dnsSearchDomains": ["b.example", "a.example"]}}"#,
                ),
                step: Stores(|_, task| {
                    edit_lists(task, |member, list| {
                        if !member.is_among(ORDERED) {
                            list.reverse();
                        }
                    });
                }),
            },
        ],
    },
];

fn edit_lists(task: &mut Value, change: fn(Member, &mut Vec<Value>)) {
    walk::edit(task, |member, value| {
        if let Some(list) = value.as_array_mut() {
            change(member, list);
        }
    });
}

fn identity(member: Member, entry: &Value) -> String {
    match member.item_schema().key_attribute() {
        // One port may be mapped once for each protocol.
        Some(key) if member.attribute.name == "portMappings" => {
            let is_udp = entry["protocol"] == "udp";
            format!("{} {} {is_udp}", entry[&key.name], entry["containerPortRange"])
        }
        Some(key) => entry[&key.name].to_string(),
        None => entry.to_string(),
    }
}

/// Gives a predicate that is false for an entry that repeats an earlier one.
fn first_mention(member: Member) -> impl FnMut(&Value) -> bool {
    let mut seen = HashSet::new();
    move |entry| member.is_among(REPEATS) || seen.insert(identity(member, entry))
}

fn drop_repeats(member: Member, list: &mut Vec<Value>) {
    list.retain(first_mention(member));
}

fn sort(member: Member, list: &mut [Value]) {
    if !member.is_among(ORDERED) {
        list.sort_by_cached_key(|entry| identity(member, entry));
    }
}
