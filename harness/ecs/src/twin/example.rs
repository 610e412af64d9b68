//! The small request that goes with each rule and answer, as its test and its probe.

use serde_json::{Map, Value, json};

/// JSON members to lay over a minimal task, where null stands for an absent member. Those under
/// `app` belong to the first container, and those under `sidecar` to a second. `@32KiB` stands
/// for that much text, `@64KiB` for twice as much, and `@26variables` and `@11containers` for that
/// many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Example {
    pub given: &'static str,
    /// Members of the stored definition; none if the request is refused.
    pub gives: Option<&'static str>,
}

pub(super) const fn becomes(given: &'static str, gives: &'static str) -> Example {
    Example { given, gives: Some(gives) }
}

pub(super) const fn kept(given: &'static str) -> Example {
    becomes(given, given)
}

pub(super) const fn refused(given: &'static str) -> Example {
    Example { given, gives: None }
}

impl Example {
    pub fn request(&self) -> Value {
        let given = self.given.replace("@64KiB", "@32KiB@32KiB");
        let given = given.replace("@32KiB", &"x".repeat(32 * 1024));
        let given = given.replace("@26variables", &alphabet().join(","));
        let given = given.replace("@11containers", &eleven_containers().join(","));
        let mut given: Map<String, Value> =
            serde_json::from_str(&given).expect("every example is tested to be an object");
        let app = given.shift_remove("app").unwrap_or_default();
        let sidecar = given.shift_remove("sidecar").map(|members| container("sidecar", members));
        let containers: Value = [container("app", app)].into_iter().chain(sidecar).collect();
        overlay(json!({"family": "probe", "containerDefinitions": containers}), given.into())
    }
}

fn container(name: &str, members: Value) -> Value {
    overlay(json!({"name": name, "image": "busybox", "memory": 64}), members)
}

fn overlay(mut base: Value, members: Value) -> Value {
    if let (Some(base), Value::Object(members)) = (base.as_object_mut(), members) {
        base.extend(members);
        base.retain(|_, member| !member.is_null());
    }
    base
}

fn alphabet() -> Vec<String> {
    let variable = |letter| json!({"name": format!("{letter}_VAR"), "value": "1"}).to_string();
    ('A'..='Z').map(variable).collect()
}

fn eleven_containers() -> Vec<String> {
    (1..=11).map(|number| container(&format!("app-{number}"), Value::Null).to_string()).collect()
}
