//! The literal content of a value or of its source, as a set in which order does not matter.

use super::document::HOLE;
use super::follow::Site;
use super::node::{Kind, Node};
use serde_json::Value;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

/// Locals that refer to each other can make a value of exponential size.
const MAX_REFERENCES: usize = 256;
const MAX_DEPTH: usize = 128;

/// A hash of each scalar, and of each word in a string, with the keys that lead to it.
#[derive(Debug, Default)]
pub(crate) struct Leaves(pub(crate) BTreeSet<u64>);

#[derive(Clone, Copy, Default)]
struct Position {
    keys: u64,
    depth: usize,
    is_json: bool,
}

impl Position {
    fn child(self, key: Option<&str>) -> Self {
        let keys = key.map_or(self.keys, |key| hash((self.keys, key.to_lowercase())));
        Self { keys, depth: self.depth + 1, ..self }
    }

    fn in_json(self) -> Self {
        Self { is_json: true, ..self }
    }
}

impl Leaves {
    pub(crate) fn of_value(value: &Value) -> Self {
        let mut leaves = Self::default();
        leaves.value(value, Position::default());
        leaves
    }

    pub(crate) fn of_node(node: &Arc<Node>, site: &Site) -> Self {
        let mut leaves = Self::default();
        leaves.node(node, Position::default(), site, &mut 0);
        leaves
    }

    fn value(&mut self, value: &Value, at: Position) {
        match value {
            Value::Null => {}
            Value::String(_)
                if !at.is_json
                    && let Some(document) = decoded(value) =>
            {
                self.value(&document, at.in_json());
            }
            Value::String(text) => self.text(text, at),
            Value::Array(items) => items.iter().for_each(|item| self.value(item, at.child(None))),
            Value::Object(entries) => {
                entries.iter().for_each(|(key, item)| self.value(item, at.child(Some(key))));
            }
            // Terraform converts these to and from strings as the schema asks.
            Value::Bool(_) | Value::Number(_) => self.text(&scalar_text(value), at),
        }
    }

    fn node(&mut self, node: &Arc<Node>, at: Position, site: &Site, references: &mut usize) {
        if at.depth > MAX_DEPTH || *references > MAX_REFERENCES {
            return;
        }
        let followed = site.follow(node);
        *references += followed.through.len();
        let mut visit = |node, at| self.node(node, at, site, references);
        match &followed.node.kind {
            Kind::Encoded(inner) if !at.is_json => visit(inner, at.in_json()),
            Kind::Text(text)
                if !at.is_json
                    && let Some(inner) = &text.document =>
            {
                visit(inner, at.in_json())
            }
            Kind::List(items) | Kind::Blocks(items) => {
                items.iter().for_each(|it| visit(it, at.child(None)))
            }
            Kind::Object(entries) | Kind::Body(entries) => {
                for entry in entries.iter().filter(|entry| entry.key.is_some()) {
                    visit(&entry.value, at.child(entry.key.as_deref()));
                }
            }
            Kind::Scalar(value) => self.value(value, at),
            Kind::Text(text) if text.is_literal() => self.value(&text.value.as_str().into(), at),
            Kind::Text(text) => self.text(&text.value, at),
            _ => {}
        }
    }

    /// Words tell `"${var.name}-web"` from `"${var.name}-db"`.
    fn text(&mut self, text: &str, at: Position) {
        let words = text.split(|it: char| !it.is_alphanumeric() && it != HOLE);
        let parts = words.filter(|word| !word.is_empty()).map(|word| (word, false));
        let known = parts.chain([(text, true)]).filter(|(part, _)| !part.contains(HOLE));
        self.0.extend(known.map(|part| hash((at.keys, part))));
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A scalar as Terraform converts it to a string, in which 1.0 is "1".
pub(crate) fn scalar_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        _ => value.to_string(),
    }
}

/// The JSON object or array that `value` spells, or that it is already.
pub(crate) fn decoded(value: &Value) -> Option<Cow<'_, Value>> {
    match value {
        Value::String(text) if text.trim_start().starts_with(['{', '[']) => {
            serde_json::from_str(text).ok().map(Cow::Owned)
        }
        Value::Array(_) | Value::Object(_) => Some(Cow::Borrowed(value)),
        _ => None,
    }
}
