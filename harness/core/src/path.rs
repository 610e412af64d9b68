//! The location of one value in a JSON document.

use crate::shape::{Field, Shape};
use serde_json::Value;

pub use permadiff_hcl::Step;

/// The steps from a document's root to one value.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(pub Vec<Step>);

impl Path {
    /// This path, one step longer.
    pub fn join(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    /// The path of the enclosing value, and the step from there.
    pub fn split_last(&self) -> Option<(Self, &Step)> {
        self.0.split_last().map(|(last, rest)| (Self(rest.to_vec()), last))
    }

    /// Whether this path is `other`, or lies below it.
    pub fn is_within(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0)
    }

    /// Whether this path leads into a member that Terraform holds as JSON text.
    pub fn is_in_json_text(&self, shape: &Shape) -> bool {
        let is_text = |key| shape.field(key).is_some_and(|field| field.is_json_text);
        matches!(self.0.first(), Some(Step::Key(key)) if is_text(key))
    }

    /// The value at this path.
    pub fn get<'a>(&self, root: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(root, |value, step| step.of(value))
    }

    /// The value at this path, to change.
    pub fn get_mut<'a>(&self, root: &'a mut Value) -> Option<&'a mut Value> {
        self.0.iter().try_fold(root, |value, step| match step {
            Step::Key(key) => value.get_mut(key),
            Step::Index(index) => value.get_mut(index),
        })
    }

    /// Takes the value at this path out of its parent, keeping the order of the rest.
    pub fn remove(&self, root: &mut Value) -> Option<Value> {
        let (parent, last) = self.split_last()?;
        match (parent.get_mut(root)?, last) {
            (Value::Object(members), Step::Key(key)) => members.shift_remove(key),
            (Value::Array(items), &Step::Index(at)) if at < items.len() => Some(items.remove(at)),
            _ => None,
        }
    }

    /// The path without its indices and map keys, spelled as `shape` spells it:
    /// `containerDefinitions[].user`.
    pub fn pattern(&self, mut shape: &'static Shape) -> String {
        let mut pattern = String::new();
        for step in &self.0 {
            match step {
                Step::Key(_) if matches!(shape, Shape::Map(_)) => break,
                Step::Key(key) => {
                    if !pattern.is_empty() {
                        pattern.push('.');
                    }
                    pattern.push_str(shape.field(key).map_or(key, |field| field.name));
                    shape = shape.member(key);
                }
                Step::Index(_) => {
                    pattern.push_str("[]");
                    shape = shape.element();
                }
            }
        }
        pattern
    }

    /// The path for a person, with elements named where they have a name:
    /// `containerDefinitions[log-router].user`.
    pub fn place(&self, root: &Value, mut shape: &'static Shape) -> String {
        let mut place = String::new();
        let mut value = Some(root);
        for step in &self.0 {
            value = value.and_then(|value| step.of(value));
            match step {
                Step::Key(key) => {
                    if !place.is_empty() {
                        place.push('.');
                    }
                    place.push_str(shape.field(key).map_or(key, |field| field.name));
                    shape = shape.member(key);
                }
                Step::Index(index) => {
                    shape = shape.element();
                    let name = match value.and_then(|value| shape.key_of(value)) {
                        Some(Value::String(name)) => name.clone(),
                        Some(Value::Number(number)) => number.to_string(),
                        _ => index.to_string(),
                    };
                    place.push_str(&format!("[{name}]"));
                }
            }
        }
        place
    }
}

/// Whether two patterns name the same place, or one lies below the other.
pub fn related(one: &str, other: &str) -> bool {
    within(one, other) || within(other, one)
}

/// Whether the pattern `inner` is `outer`, or lies below it.
pub fn within(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// A value in a document, with what the shape says of it.
#[derive(Clone, Debug)]
pub struct Node<'a> {
    /// Where it is.
    pub path: Path,
    /// What is there.
    pub value: &'a Value,
    /// What may be there.
    pub shape: &'static Shape,
    /// Its entry in the table, if it is a known member of an object.
    pub field: Option<&'static Field>,
}

impl<'a> Node<'a> {
    /// The values directly inside this one.
    pub fn children(&self) -> Vec<Node<'a>> {
        match self.value {
            Value::Object(members) => members
                .iter()
                .map(|(key, value)| Node {
                    path: self.path.join(Step::Key(key.clone())),
                    value,
                    shape: self.shape.member(key),
                    field: self.shape.field(key),
                })
                .collect(),
            Value::Array(items) => (items.iter().enumerate())
                .map(|(index, value)| Node {
                    path: self.path.join(Step::Index(index)),
                    value,
                    shape: self.shape.element(),
                    field: None,
                })
                .collect(),
            _ => Vec::new(),
        }
    }
}

/// Every value in a document, the root first and then level by level.
pub fn nodes<'a>(root: &'a Value, shape: &'static Shape) -> Vec<Node<'a>> {
    let mut nodes = vec![Node { path: Path::default(), value: root, shape, field: None }];
    let mut next = 0;
    while let Some(node) = nodes.get(next) {
        let children = node.children();
        nodes.extend(children);
        next += 1;
    }
    nodes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ecs::TASK;
    use serde_json::json;

    #[test]
    fn a_pattern_holds_nothing_that_the_user_chose() {
        let task = json!({"containerDefinitions": [{"Name": "web", "DockerLabels": {"a": "b"}}]});
        let label = nodes(&task, &TASK).pop().unwrap().path;
        assert_eq!(label.pattern(&TASK), "containerDefinitions[].dockerLabels");
        assert_eq!(label.place(&task, &TASK), "containerDefinitions[web].dockerLabels.a");
    }

    #[test]
    fn a_longer_name_does_not_lie_within_its_prefix() {
        assert!(within("a[].memory", "a"));
        assert!(!related("a[].memoryReservation", "a[].memory"));
    }
}
