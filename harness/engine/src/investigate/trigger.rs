//! What in a case makes the provider fail. There is no plan to ask, so the shrunk case is the
//! measurement: whatever is still in it is needed.

use crate::case::Case;
use crate::diff::{Change, Difference, Form, diff};
use crate::finding::Finding;
use crate::law::Law;
use crate::path::{Node, nodes};
use crate::schema::{Requirement, Schema};
use serde_json::Value;

/// The causes of a failure on `case`: its edit, or else what is malformed in it, or else what it
/// holds beyond the members that every configuration has.
pub fn triggers(case: &Case, schema: &Schema) -> Vec<Difference> {
    let root = &case.configuration;
    if let Some(edit) = &case.edit {
        return diff(root, edit, schema);
    }
    let all = nodes(root, schema);
    let mut chosen: Vec<&Node> = all.iter().filter(|node| form(node) != Form::Plain).collect();
    if chosen.is_empty() {
        let is_optional = |node: &&Node| {
            let is_member = node.attribute.is_none() && matches!(node.schema, Schema::Any);
            is_member
                || node
                    .attribute
                    .is_some_and(|attribute| attribute.requirement == Requirement::Optional)
        };
        chosen = all.iter().skip(1).filter(is_optional).collect();
    }
    let is_innermost = |node: &&&Node| {
        !chosen.iter().any(|other| other.path != node.path && other.path.is_within(&node.path))
    };
    let cause = |node: &&Node| Difference {
        form: form(node),
        place: node.path.place(root, schema),
        after: Some(node.value.clone()),
        at: node.path.clone(),
        ..Difference::at_pattern(&node.path.pattern(schema), Change::Added)
    };
    chosen.iter().filter(is_innermost).map(cause).collect()
}

/// Whether `configuration` holds everything that made the provider fail in `finding`.
pub fn is_triggered(finding: &Finding, configuration: &Value, schema: &Schema) -> bool {
    if finding.law != Law::Survives || finding.case.edit.is_some() || finding.causes.is_empty() {
        return false;
    }
    let all = nodes(configuration, schema);
    finding.causes.iter().all(|cause| {
        all.iter().any(|node| form(node) == cause.form && node.path.pattern(schema) == cause.path)
    })
}

fn form(node: &Node) -> Form {
    let mut needed = node
        .schema
        .attributes()
        .iter()
        .filter(|attribute| attribute.requirement >= Requirement::Needed);
    match Form::of(node.value) {
        Form::Plain if !node.schema.admits(node.value) => Form::Mistyped,
        Form::Plain if needed.any(|attribute| attribute.of(node.value).is_none()) => {
            Form::Incomplete
        }
        form => form,
    }
}
