//! Writes new values in the syntax and the layout of the text around them.

use crate::tree::node::{Entry, Language, Node, Syntax};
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
            _ => self.indented(&self.pretty(value)),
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

    /// JSON text on several lines, with the step of indentation that the text around it has.
    fn pretty(&self, value: &Value) -> String {
        let step = self.indent.strip_prefix(&self.outer_indent).filter(|step| !step.is_empty());
        let step = step.unwrap_or(if self.indent.starts_with('\t') { "\t" } else { "  " });
        let line = |line: &str| {
            step.repeat((line.len() - line.trim_start().len()) / 2) + line.trim_start()
        };
        format!("{value:#}").lines().map(line).collect::<Vec<_>>().join("\n")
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

pub(super) fn without_markers(text: &str) -> String {
    text.replace("${", "$${").replace("%{", "%%{")
}

pub(super) fn is_identifier(name: &str) -> bool {
    name.is_ascii() && hcl_edit::Ident::try_new(name).is_ok()
}
