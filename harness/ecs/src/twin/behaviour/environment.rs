//! What ECS does to a container's variables, which it seems to pass through a Java `HashMap`.

use crate::twin::Confidence::{Recorded, Unsure};
use crate::twin::example::{becomes, kept};
use crate::twin::rule::Action::{Keep, Rewrite, RewriteGiven};
use crate::twin::rule::Rule;
use crate::twin::task::{has, list_mut, text, update_containers};
use serde_json::Value;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "env-without-value-dropped",
        confidence: Recorded,
        summary: "A variable without a value is dropped.",
        sources: &[
            "https://github.com/aws-actions/amazon-ecs-deploy-task-definition/pull/224",
            "https://github.com/pulumi/pulumi-aws/issues/4576",
        ],
        example: becomes(
            r#"{"app": {"environment": [{"name": "A"}, {"name": "B", "value": "1"}]}}"#,
            r#"{"app": {"environment": [{"name": "B", "value": "1"}]}}"#,
        ),
        action: Rewrite(|task| {
            update_variables(task, |variables| variables.retain(|it| has(it, "value")));
        }),
    },
    Rule {
        id: "env-duplicates-collapse",
        confidence: Recorded,
        summary: "A repeated variable comes back once.",
        sources: &[
            "https://github.com/hashicorp/terraform/issues/16769",
            "https://github.com/govuk-one-login/authentication-frontend/pull/1758",
        ],
        example: becomes(
            r#"{"app": {"environment":
                [{"name": "A", "value": "1"}, {"name": "A", "value": "1"}]}}"#,
            r#"{"app": {"environment": [{"name": "A", "value": "1"}]}}"#,
        ),
        action: RewriteGiven("env-duplicate-last-wins", |task, last_wins| {
            update_variables(task, |variables| collapse(variables, last_wins));
        }),
    },
    Rule {
        id: "env-duplicate-last-wins",
        confidence: Unsure,
        summary: "Of a repeated variable, the last value survives.",
        sources: &["https://github.com/metaps/genova/issues/295"],
        example: becomes(
            r#"{"app": {"environment":
                [{"name": "A", "value": "1"}, {"name": "A", "value": "2"}]}}"#,
            r#"{"app": {"environment": [{"name": "A", "value": "2"}]}}"#,
        ),
        // This rule changes nothing by itself. `env-duplicates-collapse` asks whether it is in force.
        action: Rewrite(|_| ()),
    },
    Rule {
        id: "env-hashmap-order",
        confidence: Recorded,
        summary: "Variables come back in the order of a Java `HashMap` just large enough for them.",
        sources: &[
            "https://github.com/hashicorp/terraform-provider-aws/pull/11463",
            "https://github.com/enoduor/realdoc/blob/4fde56f22e5635c1d2df549ce152d57bf9c6d218/td.json",
            "https://github.com/swm16-wREck/Oddiya-Backend/blob/5c7b5efc7320dcb1d35695cb252c9bda1a693b18/current-task-def.json",
            "https://github.com/Hokusai-protocol/hokusai-data-pipeline/blob/518ff88bd27a2c2e1ad47b30b26e75e9437892a3/current-task-def.json",
            "https://github.com/DrorGr/amesaBE/blob/9ade05a15e1f687669364b1f7e1e709e9a48ba6f/current-task-def.json",
        ],
        example: becomes(
            r#"{"app": {"environment": [{"name": "B", "value": "1"}, {"name": "D", "value": "2"},
                {"name": "A", "value": "3"}]}}"#,
            r#"{"app": {"environment": [{"name": "D", "value": "2"}, {"name": "A", "value": "3"},
                {"name": "B", "value": "1"}]}}"#,
        ),
        action: Rewrite(|task| {
            update_variables(task, |variables| {
                let buckets = buckets_for(variables.len());
                hash_order(variables, buckets);
            });
        }),
    },
    Rule {
        id: "env-empty-value-kept",
        confidence: Recorded,
        summary: "A variable whose value is \"\" is kept.",
        sources: &[
            "https://github.com/swm16-wREck/Oddiya-Backend/blob/5c7b5efc7320dcb1d35695cb252c9bda1a693b18/current-task-def.json",
            "https://github.com/aws-actions/amazon-ecs-deploy-task-definition/issues/216",
        ],
        example: kept(r#"{"app": {"environment": [{"name": "A", "value": ""}]}}"#),
        action: Keep,
    },
    Rule {
        id: "secrets-order-kept",
        confidence: Recorded,
        summary: "Secrets keep their order.",
        sources: &[
            "https://github.com/DrorGr/amesaBE/blob/20e0ac90238ab22206fb14e01ea0c2b821fb6250/AmesaBackend/full-task-def.json",
            "https://github.com/enoduor/realdoc/blob/2a2fa25eb9cf35e20a5cbbdf011d5814b948d714/td.json",
            "https://github.com/hashicorp/terraform-provider-aws/pull/35792",
        ],
        example: kept(
            r#"{"executionRoleArn": "arn:aws:iam::123456789012:role/probe", "app": {"secrets": [
                {"name": "B", "valueFrom": "b"}, {"name": "D", "valueFrom": "d"},
                {"name": "A", "valueFrom": "a"}]}}"#,
        ),
        action: Keep,
    },
];

fn update_variables(task: &mut Value, change: impl Fn(&mut Vec<Value>)) {
    update_containers(task, &[], |container| {
        if let Some(variables) = list_mut(container, "environment") {
            change(variables);
        }
    });
}

/// Leaves one variable of each name, where the first stood.
fn collapse(variables: &mut Vec<Value>, last_wins: bool) {
    if variables.len() < 2 {
        return;
    }
    let mut places = HashMap::with_capacity(variables.len());
    for variable in std::mem::take(variables) {
        match places.entry(text(&variable["name"]).to_owned()) {
            Entry::Vacant(place) => {
                place.insert(variables.len());
                variables.push(variable);
            }
            Entry::Occupied(place) if last_wins => {
                variables[*place.get()] = variable;
            }
            Entry::Occupied(_) => {}
        }
    }
}

/// The smallest power of two that `entries` fill to at most three quarters.
pub(in crate::twin) fn buckets_for(entries: usize) -> usize {
    (entries * 4).div_ceil(3).next_power_of_two()
}

/// Orders `entries` by the bucket of their `name`. Those that share a bucket keep their order.
pub(in crate::twin) fn hash_order(entries: &mut [Value], buckets: usize) {
    entries.sort_by_cached_key(|entry| {
        let units = text(&entry["name"]).encode_utf16();
        let hash = units.fold(0u32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
        (hash ^ (hash >> 16)) as usize % buckets
    });
}
