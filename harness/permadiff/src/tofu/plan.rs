//! A saved plan, as `show -json` gives it.

use serde::Deserialize;
use serde_json::Value;

/// How the printed form of an empty plan starts.
pub(super) const NO_CHANGES: &str = "No changes.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Keep,
    Create,
    Update,
    /// Destroys it and makes it again, in either order.
    Replace,
    Delete,
}

/// The part of a plan that concerns one managed resource.
#[derive(Clone, Debug)]
pub struct ResourcePlan {
    /// Its address, such as `aws_instance.web`.
    pub address: String,
    pub action: Action,
    /// Its state, after any refresh; null if it is to be created.
    pub before: Value,
    /// Its planned state, without the values that are unknown.
    pub after: Value,
    /// A value of the same form, which is `true` where the planned state is unknown.
    pub after_unknown: Value,
    /// The top-level attributes and blocks that force a replacement.
    pub forcing: Vec<String>,
}

impl ResourcePlan {
    /// Its planned state, with `marker` for each unknown value.
    pub fn after_with(&self, marker: &Value) -> Value {
        let mut after = self.after.clone();
        mark(&mut after, &self.after_unknown, marker);
        after
    }
}

fn mark(value: &mut Value, unknown: &Value, marker: &Value) {
    match (value, unknown) {
        (value, Value::Bool(true)) => *value = marker.clone(),
        (Value::Array(items), Value::Array(flags)) => {
            items.iter_mut().zip(flags).for_each(|(item, flag)| mark(item, flag, marker));
        }
        (Value::Object(members), Value::Object(flags)) => {
            for (name, flag) in flags {
                mark(members.entry(name).or_insert(Value::Null), flag, marker);
            }
        }
        _ => {}
    }
}

#[derive(Clone, Debug)]
pub struct Plan {
    /// Every managed resource, changed or not.
    pub resources: Vec<ResourcePlan>,
    /// The plan as people see it, without the lines on refreshing and on the provider's location.
    pub text: String,
    /// The whole output of `show -json`.
    pub json: String,
}

#[derive(Deserialize)]
struct Document {
    #[serde(default)]
    resource_changes: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    address: String,
    mode: String,
    change: Change,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Change {
    actions: Vec<String>,
    before: Value,
    after: Value,
    after_unknown: Value,
    replace_paths: Vec<Value>,
}

impl Plan {
    pub(super) fn parse(output: &str, json: String) -> serde_json::Result<Self> {
        let document: Document = serde_json::from_str(&json)?;
        let managed = document.resource_changes.into_iter().filter(|entry| entry.mode == "managed");
        let resources = managed.map(|Entry { address, change, .. }| {
            let Change { actions, before, after, after_unknown, replace_paths } = change;
            let forcing =
                replace_paths.iter().filter_map(|path| Some(path[0].as_str()?.to_owned()));
            let action = match actions.iter().map(String::as_str).collect::<Vec<_>>()[..] {
                ["no-op"] => Action::Keep,
                ["create"] => Action::Create,
                ["update"] => Action::Update,
                [_, _] => Action::Replace,
                _ => Action::Delete,
            };
            ResourcePlan {
                address,
                action,
                before,
                after,
                after_unknown,
                forcing: forcing.collect(),
            }
        });
        Ok(Self { resources: resources.collect(), text: body_of(output), json })
    }

    pub fn is_empty(&self) -> bool {
        self.resources.iter().all(|resource| resource.action == Action::Keep)
    }

    pub fn resource(&self, address: &str) -> Option<&ResourcePlan> {
        self.resources.iter().find(|resource| resource.address == address)
    }
}

/// The lines from the first that belongs to the plan itself.
pub(super) fn body_of(output: &str) -> String {
    let opens = |line: &&str| {
        line.starts_with(NO_CHANGES)
            || line.contains("used the selected providers")
            || line.contains("will perform the following actions")
    };
    let lines: Vec<&str> = output.lines().collect();
    lines[lines.iter().position(opens).unwrap_or(0)..].join("\n").trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn replacement_is_read_in_either_order_and_data_sources_are_left_out() {
        let entry = |mode: &str, actions: &[&str]| json!({"address": "a.b", "mode": mode, "change": {"actions": actions}});
        let changes = [
            entry("managed", &["delete", "create"]),
            entry("managed", &["create", "delete"]),
            entry("data", &["read"]),
            entry("managed", &["no-op"]),
        ];
        let plan = Plan::parse("", json!({"resource_changes": changes}).to_string()).unwrap();
        let actions: Vec<_> = plan.resources.iter().map(|resource| resource.action).collect();
        assert_eq!(actions, [Action::Replace, Action::Replace, Action::Keep]);
        assert!(!plan.is_empty());
    }
}
