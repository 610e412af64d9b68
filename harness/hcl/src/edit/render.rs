//! Writes new values in the syntax and the layout of the text around them.

use super::editor::Context;
use super::{IsBlock, Replacement};
use crate::tree::node::{Entry, Kind, Language, Node, Syntax};
use crate::tree::string::Form;
use crate::write;
use serde_json::Value;

/// How to write the items of one list, object or body.
pub(super) struct Style {
    syntax: Syntax,
    language: Language,
    is_inline: bool,
    /// JSON text without spaces.
    is_compact: bool,
    /// The indentation of the items, and that of the closing bracket.
    indent: String,
    outer_indent: String,
    line_end: &'static str,
    /// What stands between a key and its value in native syntax.
    assignment: &'static str,
    has_quoted_keys: bool,
}

impl Style {
    /// `first` is where the first item of `node` starts.
    pub(super) fn of(node: &Node, first: Option<usize>, is_inline: bool) -> Self {
        let (file, syntax) = (&node.origin.file, node.origin.syntax.clone());
        let outer_indent = file.indent(node.span.start).to_owned();
        let indent =
            first.map_or_else(|| format!("{outer_indent}  "), |at| file.indent(at).to_owned());
        let source = node.source();
        Self {
            is_inline: is_inline || syntax == Syntax::QuotedJson,
            is_compact: syntax != Syntax::Native
                && source.contains([':', ','])
                && !source.contains(": ")
                && !source.contains(", ")
                && !source.contains('\n'),
            syntax,
            language: node.origin.language,
            indent,
            outer_indent,
            line_end: file.line_end(),
            assignment: " = ",
            has_quoted_keys: false,
        }
    }

    pub(super) fn of_entries(node: &Node, entries: &[Entry], is_inline: bool) -> Self {
        let first = entries.iter().find(|entry| !entry.value.is_generated());
        let mut style = Self::of(node, first.map(|entry| entry.span.start), is_inline);
        let key =
            |entry: &Entry| node.origin.file.slice(&(entry.span.start..entry.value.span.start));
        style.has_quoted_keys =
            first.is_some() && entries.iter().all(|it| key(it).starts_with('"'));
        if first.is_some_and(|entry| key(entry).trim_end().ends_with(':')) {
            style.assignment = " : ";
        }
        style
    }

    pub(super) fn space(&self) -> &'static str {
        if self.is_compact { "" } else { " " }
    }

    pub(super) fn new_line(&self) -> String {
        format!("{}{}", self.line_end, self.indent)
    }

    /// What stands between two items, after any comma.
    pub(super) fn separator(&self) -> String {
        if self.is_inline { self.space().to_owned() } else { self.new_line() }
    }

    /// What stands before a closing bracket that has its own line.
    pub(super) fn closing(&self) -> String {
        format!("{}{}", self.line_end, self.outer_indent)
    }

    /// `text` with each line but the first indented.
    pub(super) fn indented(&self, text: &str) -> String {
        let mut lines = text.split('\n');
        let mut out = lines.next().unwrap_or_default().to_owned();
        for line in lines {
            out.extend([self.line_end, if line.is_empty() { "" } else { &self.indent }, line]);
        }
        out
    }

    pub(super) fn lines(&self, text: &str) -> String {
        format!("{}{}{}", self.indent, self.indented(text), self.line_end)
    }

    pub(super) fn value(&self, value: &Value) -> String {
        let is_flat = value
            .as_array()
            .is_some_and(|it| it.iter().all(|it| !it.is_array() && !it.is_object()));
        self.escaped(&match self.syntax {
            Syntax::Native if !self.is_inline => self.indented(&write::literal(value)),
            _ if self.is_inline || is_flat => self.inline(value),
            _ => self.indented(&format!("{value:#}")),
        })
    }

    pub(super) fn entry(&self, key: &str, value: &Value) -> String {
        self.escaped(&self.key(key)) + &self.value(value)
    }

    /// A key with the sign that follows it.
    fn key(&self, key: &str) -> String {
        let is_bare = is_identifier(key) && !matches!(key, "for" | "null" | "true" | "false");
        match self.syntax {
            Syntax::Native if is_bare && !self.has_quoted_keys => {
                format!("{key}{}", self.assignment)
            }
            Syntax::Native => write::quoted(key) + self.assignment,
            _ => format!("{}:{}", Value::from(key), self.space()),
        }
    }

    fn inline(&self, value: &Value) -> String {
        let is_native = self.syntax == Syntax::Native;
        let join = |parts: Vec<String>| parts.join(&format!(",{}", self.space()));
        match value {
            Value::Array(items) => {
                format!("[{}]", join(items.iter().map(|it| self.inline(it)).collect()))
            }
            Value::Object(entries) => {
                let inside = join(
                    entries.iter().map(|(key, it)| self.key(key) + &self.inline(it)).collect(),
                );
                if is_native && !inside.is_empty() {
                    format!("{{ {inside} }}")
                } else {
                    format!("{{{inside}}}")
                }
            }
            _ if is_native => write::literal(value),
            _ => value.to_string(),
        }
    }

    /// JSON text as it must stand in the string or file that holds it.
    fn escaped(&self, text: &str) -> String {
        match self.syntax {
            Syntax::QuotedJson => {
                let quoted = write::quoted(text);
                quoted[1..quoted.len() - 1].to_owned()
            }
            Syntax::Json if self.language != Language::Plain => without_markers(text),
            _ => text.to_owned(),
        }
    }
}

fn without_markers(text: &str) -> String {
    text.replace("${", "$${").replace("%{", "%%{")
}

pub(super) fn is_identifier(name: &str) -> bool {
    name.is_ascii() && hcl_edit::Ident::try_new(name).is_ok()
}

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
