//! Open questions about variables.

use super::Step::{Overrules, Stores};
use super::{Answer, Question};
use crate::twin::behaviour::environment::{buckets_for, hash_order};
use crate::twin::example::becomes;
use crate::twin::task::{containers, items, list_mut};
use serde_json::Value;

/// The most variables whose order has been seen.
const MOST_SEEN: usize = 24;

pub(super) const QUESTIONS: &[Question] = &[
    Question {
        id: "env-duplicate-value",
        summary: "Which value and place survive of a repeated variable?",
        guess: "The last value, in the first place.",
        answers: &[
            Answer {
                id: "env-first-value",
                summary: "The first value survives.",
                example: becomes(
                    r#"{"app": {"environment": [
                    {"name": "A", "value": "1"}, {"name": "A", "value": "2"}]}}"#,
                    r#"{"app": {"environment": [
                    {"name": "A", "value": "1"}]}}"#,
                ),
                step: Overrules("env-duplicate-last-wins"),
            },
            Answer {
                id: "env-last-place",
                summary: "The variable takes the place of its last mention.",
                example: becomes(
                    r#"{"app": {"environment": [
                    {"name": "A", "value": "1"}, {"name": "E", "value": "2"},
                    {"name": "A", "value": "1"}]}}"#,
                    r#"{"app": {"environment": [
                    {"name": "E", "value": "2"}, {"name": "A", "value": "1"}]}}"#,
                ),
                step: Stores(|sent, task| {
                    reorder(sent, task, |sent, kept| {
                        kept.sort_by_key(|it| {
                            sent.iter().rposition(|other| other["name"] == it["name"])
                        });
                        let buckets = buckets_for(kept.len());
                        hash_order(kept, buckets);
                    });
                }),
            },
        ],
    },
    Question {
        id: "env-table-size",
        summary: "How large is the table that orders the variables?",
        guess: "Just large enough for those that are kept.",
        answers: &[
            Answer {
                id: "env-table-counts-all",
                summary: "Repeated and dropped entries count towards its size.",
                example: becomes(
                    r#"{"app": {"environment": [
                    {"name": "A", "value": "1"}, {"name": "D", "value": "2"},
                    {"name": "A", "value": "1"}, {"name": "A", "value": "1"}]}}"#,
                    r#"{"app": {"environment": [
                    {"name": "A", "value": "1"}, {"name": "D", "value": "2"}]}}"#,
                ),
                step: Stores(|sent, task| {
                    reorder(sent, task, |sent, kept| rehash(sent, kept, buckets_for(sent.len())))
                }),
            },
            Answer {
                id: "env-table-of-two",
                summary: "Two variables get a table of two.",
                example: becomes(
                    r#"{"app": {"environment": [
                    {"name": "A", "value": "1"}, {"name": "B", "value": "2"}]}}"#,
                    r#"{"app": {"environment": [
                    {"name": "B", "value": "2"}, {"name": "A", "value": "1"}]}}"#,
                ),
                step: Stores(|sent, task| {
                    reorder(sent, task, |sent, kept| {
                        if kept.len() == 2 {
                            rehash(sent, kept, 2);
                        }
                    });
                }),
            },
            Answer {
                id: "env-large-table-differs",
                summary: "Above 24 variables the table is larger.",
                example: becomes(r#"{"app": {"environment": [@26variables]}}"#, r#"{}"#),
                step: Stores(|sent, task| {
                    reorder(sent, task, |sent, kept| {
                        if kept.len() > MOST_SEEN {
                            rehash(sent, kept, 2 * buckets_for(kept.len()));
                        }
                    });
                }),
            },
        ],
    },
];

/// Calls `change` with each container's variables as they were sent and as they are kept.
fn reorder(sent: &Value, task: &mut Value, change: impl Fn(&[Value], &mut [Value])) {
    let stored = list_mut(task, "containerDefinitions").into_iter().flatten();
    for (sent, stored) in containers(sent).iter().zip(stored) {
        if let Some(kept) = list_mut(stored, "environment") {
            change(items(&sent["environment"]), kept);
        }
    }
}

fn rehash(sent: &[Value], kept: &mut [Value], buckets: usize) {
    kept.sort_by_cached_key(|it| sent.iter().position(|other| other["name"] == it["name"]));
    hash_order(kept, buckets);
}
