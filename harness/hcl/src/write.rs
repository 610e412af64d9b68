//! Writes JSON values as HCL, laid out as `tofu fmt` leaves it.

use crate::json::unwrap;
use crate::types::Type;
use serde_json::{Value, json};
use std::collections::HashSet;
use unicode_normalization::{char::is_combining_mark, is_nfc};

const INDENT: &str = "  ";

/// The longest list of plain values that stays on one line, in bytes.
const SHORT_LIST: usize = 72;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `name = value`.
    Attribute,
    /// `name { ... }`, once for an object, or for each element of a list of objects.
    Block,
    /// `name "key" { ... }`, for each entry of an object.
    Labelled,
    /// An attribute whose text, if it is a JSON list or object, is written with `jsonencode`.
    Json,
}

/// Gives the form of an entry from its path: the names of the blocks around it, then its own.
pub type Layout<'a> = &'a dyn Fn(&[&str]) -> Form;

pub fn resource(type_name: &str, name: &str, body: &Value, layout: Layout) -> String {
    block("resource", &[type_name, name], body, layout)
}

/// A top-level block with its final line end. A `body` that is no object is empty.
pub fn block(keyword: &str, labels: &[&str], body: &Value, layout: Layout) -> String {
    let labels: String = labels.iter().map(|label| format!(" {}", quoted(label))).collect();
    format!("{keyword}{labels} {}\n", braced_body(body, &[], layout))
}

/// `value` as an expression, on several lines if it holds objects or long lists.
/// A wrapper from [`crate::Value::to_typed_json`] becomes an expression of the wrapper's type.
pub fn literal(value: &Value) -> String {
    typed(value, &Type::Any)
}

fn typed(value: &Value, wanted: &Type) -> String {
    if let Some((wanted, inner)) = unwrap(value) {
        return typed(inner, &wanted);
    }
    let (text, is_empty) = match value {
        Value::String(text) => return quoted(text),
        Value::Bool(_) | Value::Number(_) => return value.to_string(),
        Value::Null => ("null".to_owned(), true),
        Value::Array(items) => (tuple(items, wanted), items.is_empty()),
        Value::Object(entries) => (object(entries, wanted), entries.is_empty()),
    };
    // HCL has no syntax for a type in an expression. Where a value has no element to show its
    // type, a conditional lends it the type of a sample in the branch that is not taken.
    let like = |sample: Value| format!("true ? {text} : {}", typed(&sample, wanted));
    match wanted {
        Type::List(element) | Type::Set(element) if is_empty && **element != Type::Any => {
            like(json!([null]))
        }
        Type::Map(element) if is_empty && **element != Type::Any => like(json!({"key": null})),
        Type::Tuple(types) if value.is_null() => like(vec![Value::Null; types.len()].into()),
        Type::Object(types) if value.is_null() => {
            like(types.keys().map(|name| (name, Value::Null)).collect())
        }
        Type::Any | Type::Tuple(_) | Type::Object(_) => text,
        Type::Bool => format!("tobool({text})"),
        Type::Number => format!("tonumber({text})"),
        Type::String => format!("tostring({text})"),
        Type::List(_) => format!("tolist({text})"),
        Type::Set(_) => format!("toset({text})"),
        Type::Map(_) => format!("tomap({text})"),
    }
}

/// `text` as a quoted string in which nothing is interpreted.
pub fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            '$' | '%' if characters.peek() == Some(&'{') => out.extend([character, character]),
            _ if character.is_control() || is_combining_mark(character) => {
                out.push_str(&match u32::from(character) {
                    code @ ..=0xffff => format!("\\u{code:04x}"),
                    code => format!("\\U{code:08x}"),
                });
            }
            _ => out.push(character),
        }
    }
    out + "\""
}

/// An expression that gives the document in `text`: `jsonencode(...)` where that loses nothing,
/// and else a quoted string.
pub fn json(text: &str) -> String {
    match serde_json::from_str::<Value>(text) {
        Ok(document) if is_encodable(text, &document) => {
            format!("jsonencode({})", literal(&document))
        }
        Ok(_) if !is_nfc(text) => quoted(&ascii_json(text)),
        _ => quoted(text),
    }
}

fn is_encodable(text: &str, document: &Value) -> bool {
    // Parsing drops a repeated key, and its colon with it.
    let colons = |text: &str| text.matches(':').count();
    (document.is_array() || document.is_object())
        && colons(text) == colons(&document.to_string())
        && survives_encoding(document)
}

/// Terraform composes accents, writes `1.0` as `1`, and sorts keys, which changes the winner among
/// keys that differ in case alone.
fn survives_encoding(value: &Value) -> bool {
    match value {
        Value::String(text) => is_nfc(text),
        Value::Number(number) => {
            !number.is_f64() || number.as_f64().is_some_and(|n| n.fract() != 0.0)
        }
        Value::Array(items) => items.iter().all(survives_encoding),
        // `literal` would take this part of the document for a wrapper.
        Value::Object(_) if unwrap(value).is_some() => false,
        Value::Object(attributes) => {
            let mut seen = HashSet::new();
            attributes.iter().all(|(key, attribute)| {
                is_nfc(key) && seen.insert(key.to_lowercase()) && survives_encoding(attribute)
            })
        }
        Value::Null | Value::Bool(_) => true,
    }
}

/// The same JSON document in ASCII, which Terraform's Unicode normalization leaves alone.
fn ascii_json(text: &str) -> String {
    text.encode_utf16()
        .map(|unit| match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
            _ => format!("\\u{unit:04x}"),
        })
        .collect()
}

fn braced_body(body: &Value, path: &[&str], layout: Layout) -> String {
    let (mut attributes, mut blocks) = (Vec::new(), Vec::new());
    for (name, value) in without_type(body).as_object().into_iter().flatten() {
        let path = [path, &[name.as_str()]].concat();
        let nested = |body| format!("{} {}", word(name), braced_body(body, &path, layout));
        match (layout(&path), without_type(value)) {
            (Form::Block | Form::Labelled, Value::Null) => {}
            (Form::Labelled, Value::Object(bodies)) => {
                for (label, body) in bodies {
                    blocks.push(format!(
                        "{} {} {}",
                        word(name),
                        quoted(label),
                        braced_body(body, &path, layout)
                    ));
                }
            }
            (Form::Block, Value::Array(bodies)) => blocks.extend(bodies.iter().map(nested)),
            (Form::Block, body @ Value::Object(_)) => blocks.push(nested(body)),
            (Form::Json, Value::String(text)) => attributes.push((word(name), json(text))),
            _ => attributes.push((word(name), literal(value))),
        }
    }
    if !attributes.is_empty() {
        blocks.insert(0, aligned(&attributes));
    }
    enclosed('{', &blocks.join("\n\n"), '}')
}

/// A block takes its type from the provider's schema, so its wrapper is not needed.
fn without_type(value: &Value) -> &Value {
    unwrap(value).map_or(value, |(_, inner)| without_type(inner))
}

fn object(entries: &serde_json::Map<String, Value>, wanted: &Type) -> String {
    let key = |key: &str| match key {
        "for" | "null" | "true" | "false" => quoted(key),
        _ => word(key),
    };
    let entries = entries.iter().map(|(name, it)| (key(name), typed(it, wanted.attribute(name))));
    enclosed('{', &aligned(&entries.collect::<Vec<_>>()), '}')
}

fn tuple(items: &[Value], wanted: &Type) -> String {
    let items = items.iter().enumerate().map(|(index, item)| typed(item, wanted.element(index)));
    let items: Vec<_> = items.collect();
    let line = items.join(", ");
    if line.len() <= SHORT_LIST && !line.contains('\n') {
        return format!("[{line}]");
    }
    enclosed('[', &(items.join(",\n") + ","), ']')
}

/// `name` bare if it is an identifier, and else quoted.
fn word(name: &str) -> String {
    let is_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
    if is_identifier { name.to_owned() } else { quoted(name) }
}

/// One `key = value` for each entry, with the signs of neighbouring one-line entries in a column.
fn aligned(entries: &[(String, String)]) -> String {
    // The formatter measures keys in grapheme clusters. A key that is not ASCII is set apart by
    // an empty line, where its width does not matter.
    let sections = entries.chunk_by(|a, b| a.0.is_ascii() && b.0.is_ascii()).map(|section| {
        let mut lines = Vec::new();
        for run in section.chunk_by(|a, b| !a.1.contains('\n') && !b.1.contains('\n')) {
            let width = run.iter().map(|(key, _)| key.len()).max().unwrap_or(0);
            for (key, value) in run {
                lines.push(format!("{key}{} = {value}", " ".repeat(width - key.len())));
            }
        }
        lines.join("\n")
    });
    sections.collect::<Vec<_>>().join("\n\n")
}

fn enclosed(open: char, inside: &str, close: char) -> String {
    if inside.is_empty() {
        return format!("{open}{close}");
    }
    let indented = |line: &str| match line {
        "" => "\n".to_owned(),
        _ => format!("{INDENT}{line}\n"),
    };
    format!("{open}\n{}{close}", inside.split('\n').map(indented).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attributes_are_aligned_and_come_before_blocks() {
        let body = json!({
            "volume": [{"name": "a", "host": [{}]}, {"name": "b", "host": []}],
            "family": "web",
            "cpu": 256,
            "containers": r#"[{"Name": "a", "user": null, "command": ["x", "y"]}]"#,
            "tags": {"for": "1", "a b": "2"},
        });
        let layout = |path: &[&str]| match path {
            ["volume"] | ["volume", "host"] => Form::Block,
            ["containers"] => Form::Json,
            _ => Form::Attribute,
        };
        let expected = r#"resource "t" "n" {
  family = "web"
  cpu    = 256
  containers = jsonencode([
    {
      Name    = "a"
      user    = null
      command = ["x", "y"]
    },
  ])
  tags = {
    "for" = "1"
    "a b" = "2"
  }

  volume {
    name = "a"

    host {}
  }

  volume {
    name = "b"
  }
}
"#;
        assert_eq!(resource("t", "n", &body, &layout), expected);
    }

    #[test]
    fn text_is_never_a_template() {
        assert_eq!(
            quoted("${a} %{b} $${c} $ \"\\\n\u{1b}"),
            r#""$${a} %%{b} $$${c} $ \"\\\n\u001b""#
        );
    }

    #[test]
    fn a_document_that_jsonencode_would_change_stays_a_string() {
        for text in [r#"{"a":1,"a":2}"#, r#"{"name":1,"Name":2}"#, "[1.0]", "[1,", "3"] {
            assert_eq!(json(text), quoted(text));
        }
        assert_eq!(json("[\"e\u{301}\"]"), r#""[\"e\\u0301\"]""#);
    }
}
