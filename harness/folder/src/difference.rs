//! Where two evaluations of a resource differ, also within the JSON text of its containers.

use permadiff_ecs::terraform::CONTAINERS;
use permadiff_hcl::Step;
use permadiff_hcl::write::quoted;
use serde_json::Value;
use std::fmt;

/// An attribute, and the steps into it. It prints as `container_definitions[0].image`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AttributePath(pub Vec<Step>);

impl fmt::Display for AttributePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_name = |key: &str| {
            !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        };
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Key(key) if position == 0 => f.write_str(key)?,
                Step::Key(key) if is_name(key) => write!(f, ".{key}")?,
                Step::Key(key) => write!(f, "[{}]", quoted(key))?,
                Step::Index(index) => write!(f, "[{index}]")?,
            }
        }
        Ok(())
    }
}

/// `body` with its containers decoded, if they are JSON.
pub(crate) fn decoded(body: &Value) -> Value {
    let mut body = body.clone();
    if let Some(text) = body.get_mut(CONTAINERS)
        && let Some(Ok(list @ Value::Array(_))) = text.as_str().map(serde_json::from_str)
    {
        *text = list;
    }
    body
}

/// The reverse of [`decoded`].
pub(crate) fn encoded(mut body: Value) -> Value {
    if let Some(list @ Value::Array(_)) = body.get_mut(CONTAINERS) {
        *list = list.to_string().into();
    }
    body
}

/// The deepest paths at which the two differ.
pub(crate) fn differences(one: &Value, other: &Value) -> Vec<Vec<Step>> {
    let parts: Vec<(Step, &Value, &Value)> = match (one, other) {
        _ if one == other => return Vec::new(),
        (Value::Array(one), Value::Array(other)) if one.len() == other.len() => {
            one.iter().zip(other).enumerate().map(|(n, (a, b))| (Step::Index(n), a, b)).collect()
        }
        (Value::Object(members), Value::Object(others)) if members.keys().eq(others.keys()) => {
            members.iter().map(|(key, it)| (Step::Key(key.clone()), it, &other[key])).collect()
        }
        _ => return vec![Vec::new()],
    };
    let mut paths = Vec::new();
    for (step, one, other) in parts {
        paths.extend(
            differences(one, other).into_iter().map(|it| [vec![step.clone()], it].concat()),
        );
    }
    paths
}

pub(crate) fn get_mut<'a>(value: &'a mut Value, path: &[Step]) -> Option<&'a mut Value> {
    path.iter().try_fold(value, |value, step| match step {
        Step::Key(key) => value.get_mut(key),
        Step::Index(index) => value.get_mut(index),
    })
}
