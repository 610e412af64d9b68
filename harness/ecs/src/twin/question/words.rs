//! Open questions about how words are spelled: enum values, units and users.

use super::Step::{Amends, Overrules, Reads, Refuses};
use super::{Answer, Question};
use crate::twin::example::{becomes, kept, refused};
use crate::twin::size;
use crate::twin::task::{containers, has, is_foreign, is_router, text, update_containers};
use crate::twin::walk::{self, Member};
use permadiff_engine::schema::Schema;
use serde_json::Value;

pub(super) const QUESTIONS: &[Question] = &[
    Question {
        id: "enum-case",
        summary: "What becomes of an enum value in the wrong case, or an unknown one that no recording covers?",
        guess: "A protocol becomes tcp, and any other is kept.",
        answers: &[
            Answer {
                id: "enum-refused",
                summary: "It is refused.",
                example: refused(
                    r#"{"app": {"portMappings": [
                    {"containerPort": 80, "hostPort": 80, "protocol": "UDP"}]}}"#,
                ),
                step: Refuses(|task| {
                    walk::any(task, |member, value| {
                        walk::each(value).iter().any(|word| is_unknown(member, word))
                    })
                }),
            },
            Answer {
                id: "enum-case-folded",
                summary: "Its case is corrected.",
                example: becomes(
                    r#"{"app": {"portMappings": [
                    {"containerPort": 80, "hostPort": 80, "protocol": "UDP"}]}}"#,
                    r#"{"app": {"portMappings": [
                    {"containerPort": 80, "hostPort": 80, "protocol": "udp"}]}}"#,
                ),
                step: Reads(|task| walk::edit(task, fold_case)),
            },
            Answer {
                id: "enum-dropped",
                summary: "It counts as missing.",
                example: becomes(
                    r#"{"app": {"versionConsistency": "maybe"}}"#,
                    r#"{"app": {"versionConsistency": null}}"#,
                ),
                step: Amends(|task| {
                    walk::edit(task, |member, value| {
                        if is_unknown(member, value) {
                            value.take();
                        }
                    });
                }),
            },
            Answer {
                id: "protocol-echoed",
                summary: "A protocol is kept too.",
                example: kept(
                    r#"{"app": {"portMappings": [
                    {"containerPort": 80, "hostPort": 80, "protocol": "UDP"}]}}"#,
                ),
                step: Overrules("protocol-case-unknown"),
            },
        ],
    },
    Question {
        id: "firelens-user-forms",
        summary: "Which forms of `user` may a FireLens router have?",
        guess: "\"\", \"0\" and \"0:GROUP\", each kept as sent.",
        answers: &[
            Answer {
                id: "router-user-reset",
                summary: "They all become \"0\".",
                example: becomes(
                    r#"{"app": {"logConfiguration": {"logDriver": "awsfirelens"}}, "sidecar":
                    {"user": "0:0", "firelensConfiguration": {"type": "fluentbit"}}}"#,
                    r#"{"sidecar": {"user": "0"}}"#,
                ),
                step: Amends(|task| {
                    update_containers(task, &[], |container| {
                        if is_router(container) && has(container, "user") {
                            container["user"] = "0".into();
                        }
                    });
                }),
            },
            Answer {
                id: "router-user-exact",
                summary: "All but \"0\" are refused.",
                example: refused(
                    r#"{"app": {"logConfiguration": {"logDriver": "awsfirelens"}}, "sidecar":
                    {"user": "0:0", "firelensConfiguration": {"type": "fluentbit"}}}"#,
                ),
                step: Refuses(|task| {
                    containers(task)
                        .iter()
                        .any(|it| is_router(it) && has(it, "user") && it["user"] != "0")
                }),
            },
            Answer {
                id: "router-uid-free",
                summary: "Any UID is accepted by now.",
                example: kept(
                    r#"{"app": {"logConfiguration": {"logDriver": "awsfirelens"}}, "sidecar":
                    {"user": "1000", "firelensConfiguration": {"type": "fluentbit"}}}"#,
                ),
                step: Overrules("firelens-uid"),
            },
        ],
    },
    Question {
        id: "loose-spellings",
        summary: "Which loose spellings of sizes does ECS take?",
        guess: "Units in any case and spacing.",
        answers: &[Answer {
            id: "size-digits-rewritten",
            summary: "A sign or leading zeros are dropped from a size.",
            example: becomes(r#"{"cpu": "0256"}"#, r#"{"cpu": "256"}"#),
            step: Amends(|task| {
                for (key, _) in size::UNITS {
                    if let Ok(amount) = text(&task[key]).parse::<i32>() {
                        task[key] = amount.to_string().into();
                    }
                }
            }),
        }],
    },
];

fn words(member: Member) -> Option<&'static [String]> {
    match member.item_schema() {
        Schema::Enum(words) => Some(words),
        _ => None,
    }
}

fn is_unknown(member: Member, word: &Value) -> bool {
    let Some(known) = words(member).filter(|_| word.is_string()) else { return false };
    let is_recorded = member.is_among(&["protocol"]) && is_foreign(word, known);
    !is_recorded && !known.iter().any(|it| word == it)
}

fn fold_case(member: Member, value: &mut Value) {
    let known = words(member).unwrap_or_default();
    for word in walk::each_mut(value) {
        if let Some(right) = known.iter().find(|it| it.eq_ignore_ascii_case(text(word))) {
            *word = right.as_str().into();
        }
    }
}
