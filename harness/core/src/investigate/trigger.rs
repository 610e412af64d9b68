//! What in a case makes the subject fail. There is no plan to ask, so the shrunk case is the
//! measurement: whatever is still in it is needed.

use crate::case::Case;
use crate::diff::{Change, Difference, Form, diff};
use crate::finding::Finding;
use crate::law::Law;
use crate::path::{Node, nodes};
use crate::shape::{Presence, Shape};
use serde_json::Value;

/// The causes of a failure on `case`: its edit, or else what is malformed in it, or else what it
/// holds beyond the members that every definition has.
pub(super) fn causes(case: &Case, shape: &'static Shape) -> Vec<Difference> {
    let root = &case.definition;
    if let Some(edit) = &case.edit {
        return diff(root, edit, shape);
    }
    let all = nodes(root, shape);
    let mut chosen: Vec<&Node> = all.iter().filter(|node| form(node) != Form::Plain).collect();
    if chosen.is_empty() {
        let is_optional = |node: &&Node| {
            let is_member = node.field.is_none() && matches!(node.shape, Shape::Any);
            is_member || node.field.is_some_and(|field| field.presence == Presence::Optional)
        };
        chosen = all.iter().skip(1).filter(is_optional).collect();
    }
    let is_innermost = |node: &&&Node| {
        !chosen.iter().any(|other| other.path != node.path && other.path.is_within(&node.path))
    };
    let cause = |node: &&Node| Difference {
        form: form(node),
        place: node.path.place(root, shape),
        after: Some(node.value.clone()),
        at: node.path.clone(),
        ..Difference::at_pattern(&node.path.pattern(shape), Change::Added)
    };
    chosen.iter().filter(is_innermost).map(cause).collect()
}

/// Whether `definition` holds everything that made the subject fail in `finding`.
pub fn is_triggered(finding: &Finding, definition: &Value, shape: &'static Shape) -> bool {
    if finding.law != Law::Survives || finding.edit.is_some() || finding.causes.is_empty() {
        return false;
    }
    let all = nodes(definition, shape);
    finding.causes.iter().all(|cause| {
        all.iter().any(|node| form(node) == cause.form && node.path.pattern(shape) == cause.path)
    })
}

fn form(node: &Node) -> Form {
    let mut needed = node.shape.fields().iter().filter(|field| field.presence >= Presence::Needed);
    match Form::of(node.value) {
        Form::Plain if !node.shape.admits(node.value) => Form::Mistyped,
        Form::Plain if needed.any(|field| field.of(node.value).is_none()) => Form::Incomplete,
        form => form,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ecs::TASK;
    use serde_json::json;

    fn named(task: Value) -> Vec<String> {
        let found = causes(&Case::new(task), &TASK);
        found.iter().map(|cause| format!("{} {}", cause.path, cause.form)).collect()
    }

    #[test]
    fn a_malformed_value_is_blamed_before_an_optional_one() {
        let task = |container| json!({"family": "f", "pidMode": "host", "containerDefinitions": [container]});
        assert_eq!(named(task(json!(null))), ["containerDefinitions[] null"]);
        assert_eq!(named(task(json!({"name": "a", "image": "b"}))), ["pidMode plain"]);
    }
}
