//! The text of a replaced literal, a new attribute and a new block.

use super::editor::Context;
use super::style::{Style, without_markers};
use super::{IsBlock, Replacement};
use crate::tree::node::{Kind, Language, Node};
use crate::tree::string::Form;
use crate::write;
use serde_json::Value;

/// What makes the literal `node` give `wanted`.
pub(super) fn replacement(
    node: &Node,
    current: &Value,
    wanted: &Value,
    context: Context,
) -> Replacement {
    let whole = |text| Replacement { range: node.span.clone(), text };
    match (&node.kind, wanted) {
        (Kind::Text(old), Value::String(new)) => match &old.form {
            Form::File if node.origin.language == Language::Plain => whole(new.clone()),
            Form::File => whole(without_markers(new)),
            Form::Heredoc { delimiter, lines, indent }
                if !lines.is_empty()
                    && let Some(text) = heredoc(node, new, delimiter, *indent) =>
            {
                Replacement { range: lines.clone(), text }
            }
            _ => whole(Style::of(node, Some(node.span.start), true).value(wanted)),
        },
        // Terraform has converted the literal to a string, and will convert this one too.
        (Kind::Scalar(Value::Number(_)), Value::String(new))
            if current.is_string()
                && !context.is_json
                && new.parse::<u32>().is_ok_and(|it| it.to_string() == *new) =>
        {
            whole(new.clone())
        }
        _ => whole(Style::of(node, Some(node.span.start), context.is_inline).value(wanted)),
    }
}

/// The lines of a heredoc that gives `text`, if there is one.
fn heredoc(node: &Node, text: &str, delimiter: &str, indent: Option<usize>) -> Option<String> {
    let is_flush = text.lines().any(|line| line.starts_with(|it: char| !it.is_whitespace()));
    let would_end = text.lines().any(|line| line.trim_start().starts_with(delimiter));
    let has_controls =
        text.contains(|it: char| it.is_control() && !matches!(it, '\n' | '\r' | '\t'));
    if !text.ends_with('\n')
        || would_end
        || has_controls
        || (node.source().starts_with("<<-") && !is_flush)
    {
        return None;
    }
    let indent = " ".repeat(indent.unwrap_or(0));
    let indented = |line: &str| {
        if line.trim().is_empty() { line.to_owned() } else { format!("{indent}{line}") }
    };
    Some(without_markers(text).split_inclusive('\n').map(indented).collect())
}

/// `name = value`, with `jsonencode` for JSON text that it would give to the byte.
pub(super) fn attribute(name: &str, value: &Value) -> String {
    let is_encoded = |text: &&str| {
        serde_json::from_str::<Value>(text).is_ok_and(|mut document| {
            document.sort_all_objects();
            let encoded = document.to_string();
            encoded == *text && text.is_ascii() && !text.contains(['<', '>', '&'])
        })
    };
    let text = value.as_str().filter(is_encoded).map_or_else(|| write::literal(value), write::json);
    format!("{name} = {text}")
}

/// The nested block at `path`, without what `body` leaves unset.
pub(super) fn block(path: &[&str], body: &Value, is_block: IsBlock) -> String {
    let layout = |inner: &[&str]| {
        if is_block(&[path, inner].concat()) { write::Form::Block } else { write::Form::Attribute }
    };
    let name = path.last().copied().unwrap_or_default();
    write::block(name, &[], &without_unset(path, body, is_block), &layout).trim_end().to_owned()
}

fn without_unset(path: &[&str], body: &Value, is_block: IsBlock) -> Value {
    match body {
        Value::Array(bodies) => bodies.iter().map(|it| without_unset(path, it, is_block)).collect(),
        Value::Object(entries) => {
            let set = entries
                .iter()
                .filter(|(_, it)| !it.is_null() && it.as_array().is_none_or(|it| !it.is_empty()));
            set.map(|(name, value)| {
                let path = [path, &[name.as_str()]].concat();
                (
                    name,
                    if is_block(&path) {
                        without_unset(&path, value, is_block)
                    } else {
                        value.clone()
                    },
                )
            })
            .collect()
        }
        _ => body.clone(),
    }
}
