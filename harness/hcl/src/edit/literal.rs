//! Whether a part of the source may be overwritten or removed.

use super::advice::{Advice, Reason};
use super::editor::{Context, Editor};
use crate::tree::leaves::{Leaves, decoded, scalar_text};
use crate::tree::node::{Kind, Node, Syntax};
use serde_json::Value;
use std::sync::Arc;

impl Editor<'_> {
    /// Checks that `node` is literal, and spells `current`.
    pub(super) fn check_literal(
        &self,
        node: &Arc<Node>,
        current: &Value,
        context: Context,
    ) -> Result<(), Advice> {
        if let Syntax::Converted(_) = node.origin.syntax {
            return Err(Advice::at(node, Reason::JsonSyntax));
        }
        if let Some(expression) = first_expression(node) {
            return Err(Advice::at(expression, Reason::Expression));
        }
        let is_current = has_shape(node, current, context.is_json)
            && Leaves::of_node(node, self.site).0.is_subset(&Leaves::of_value(current).0);
        if is_current { Ok(()) } else { Err(Advice::at(node, Reason::Differs)) }
    }
}

/// Whether the literal `node` is the kind of value that `current` is. Leaves do not show that.
fn has_shape(node: &Node, current: &Value, is_json: bool) -> bool {
    let holds = |inner| decoded(current).is_some_and(|it| has_shape(inner, &it, true));
    match (&node.kind, current) {
        // A provider may have put its default in the place of a null.
        (Kind::Scalar(Value::Null), _) => current.is_null() || !is_json,
        (Kind::Scalar(value), _) => scalar_text(value) == scalar_text(current),
        (Kind::Text(text), _) => {
            text.value == scalar_text(current) || text.document.as_deref().is_some_and(holds)
        }
        (Kind::Encoded(inner), _) => holds(inner),
        (Kind::Wrapped(inner), _) => has_shape(inner, current, is_json),
        (Kind::List(items), Value::Array(values)) => items.len() == values.len(),
        (Kind::List(items), Value::Null) => items.is_empty() && !is_json,
        (Kind::Object(entries), Value::Null) => entries.is_empty() && !is_json,
        (Kind::Object(_) | Kind::Body(_), Value::Object(_)) => true,
        _ => false,
    }
}

/// The first part of `node` that is not written out.
pub(super) fn first_expression(node: &Node) -> Option<&Node> {
    match &node.kind {
        Kind::Scalar(_) => None,
        Kind::Text(text) => (!text.is_literal()).then_some(node),
        Kind::Encoded(inner) | Kind::Wrapped(inner) => first_expression(inner),
        Kind::List(items) | Kind::Blocks(items) => items.iter().find_map(|it| first_expression(it)),
        Kind::Object(entries) | Kind::Body(entries) => {
            entries.iter().find_map(|entry| match entry.key {
                Some(_) => first_expression(&entry.value),
                None => Some(node),
            })
        }
        Kind::Reference(_) | Kind::Generated(_) | Kind::Expression => Some(node),
    }
}
