//! Saved plans in the form that `terraform show -json` gives them, made from a few values.

use crate::support::{Outcome, Run, Sandbox};
use serde_json::{Value, json};

/// An update of the resource at `address`, whose type names its provider.
pub(super) fn update(address: &str, before: Value, edit: Value) -> Value {
    let mut after = before.clone();
    for (name, value) in edit.as_object().into_iter().flatten() {
        after[name] = value.clone();
    }
    let kind = address.rsplit('.').nth(1).unwrap_or_default();
    let change = json!({"actions": ["update"], "before": before, "after": after});
    json!({"address": address, "mode": "managed", "type": kind, "change": change})
}

pub(super) fn unchanged(address: &str, state: Value) -> Value {
    with(update(address, state, json!({})), json!({"actions": ["no-op"]}))
}

/// `resource` with more members in its `change`.
pub(super) fn with(mut resource: Value, members: Value) -> Value {
    for (name, value) in members.as_object().into_iter().flatten() {
        resource["change"][name] = value.clone();
    }
    resource
}

pub(super) fn plan(resources: &[Value]) -> Value {
    json!({"format_version": "1.2", "resource_changes": resources})
}

/// `plan` with a configuration that writes these expressions for each address.
pub(super) fn configured(mut plan: Value, blocks: &[(&str, Value)]) -> Value {
    let blocks = blocks.iter().map(|(address, it)| json!({"address": address, "expressions": it}));
    plan["configuration"] = json!({"root_module": {"resources": Vec::from_iter(blocks)}});
    plan
}

/// The state of a log group, which is about the smallest resource of the AWS provider.
pub(super) fn log_group(name: &str) -> Value {
    json!({
        "id": name, "name": name, "name_prefix": "", "region": "eu-west-1", "kms_key_id": "",
        "arn": format!("arn:aws:logs:eu-west-1:123456789012:log-group:{name}"),
        "log_group_class": "STANDARD", "retention_in_days": 7, "skip_destroy": false,
        "deletion_protection_enabled": false, "tags": {}, "tags_all": {}
    })
}

pub(super) fn check(sandbox: &Sandbox, plan: &Value, arguments: &[&str]) -> Outcome {
    sandbox.write("plan.json", plan.to_string());
    sandbox.permadiff(&[&["check", "plan.json"], arguments].concat()).run()
}

/// The status of each resource in `report`, with the place and the origin of each cause.
pub(super) fn verdicts(report: &Value) -> Vec<String> {
    let line = |resource: &Value| {
        let causes = resource["causes"].as_array().into_iter().flatten().map(|cause| {
            let origin = cause["origin"]["kind"].as_str().map(|kind| format!("/{kind}"));
            format!(" {}{}", cause["place"], origin.unwrap_or_default())
        });
        format!("{}{}", resource["status"], String::from_iter(causes)).replace('"', "")
    };
    report["resources"].as_array().into_iter().flatten().map(line).collect()
}
