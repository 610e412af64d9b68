//! JSON text within a template. Stand-ins replace the template's expressions, so that it parses.

use super::json_syntax::MAX_DEPTH;
use super::node::{Entry, Kind, Language, Node, Origin, Syntax};
use super::string::Text;
use crate::text::STRICT_JSON;
use hcl_edit::Span;
use hcl_edit::template::Element;
use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};
use std::ops::Range;
use std::sync::Arc;

/// Stands for an expression. Unicode sets these two code points aside for such internal use.
pub(super) const HOLE: char = '\u{fdd0}';
/// Stands for an expression that gives any number of items, and perhaps their commas.
const ITEMS: &str = "\u{fdd1}";

pub(super) struct Draft {
    origin: Origin,
    json: String,
    /// For each byte of `json`, the part of the file that it comes from.
    sources: Vec<(u32, u32)>,
    open_brackets: Vec<char>,
    in_string: bool,
    is_escaped: bool,
    /// The last character outside strings that is not white space.
    last: char,
}

impl Draft {
    pub(super) fn new(origin: Origin) -> Self {
        let (json, sources, open_brackets) = Default::default();
        Self {
            origin,
            json,
            sources,
            open_brackets,
            in_string: false,
            is_escaped: false,
            last: ' ',
        }
    }

    pub(super) fn element(&mut self, element: &Element) {
        let span = element.span().unwrap_or_default();
        if element.is_literal() {
            return self.literal(span);
        }
        let after = self.origin.file.text().get(span.end..).unwrap_or_default();
        let next = after.trim_start().chars().next();
        let is_one = element.is_interpolation() && matches!(self.last, '[' | '{' | ',');
        let stand_in = match (self.open_brackets.last(), next) {
            _ if self.in_string => HOLE.to_string(),
            _ if self.last == ':' => format!("\"{HOLE}\""),
            (Some('{'), Some(':')) | (Some('['), Some(',' | ']')) if is_one => {
                format!("\"{HOLE}\"")
            }
            (Some('{'), _) => format!(" \"{ITEMS}\":\"{ITEMS}\" "),
            _ => format!(" \"{ITEMS}\" "),
        };
        stand_in.chars().for_each(|character| self.push(character, &span));
    }

    /// Adds the text at `span`, without the escapes of the string or template around it.
    pub(super) fn literal(&mut self, mut span: Range<usize>) {
        let file = Arc::clone(&self.origin.file);
        while let Some(first) = file.slice(&span).chars().next() {
            let rest = file.slice(&span);
            let is_marker = rest.starts_with("$${") || rest.starts_with("%%{");
            let (character, length) = match first {
                _ if is_marker && self.origin.language != Language::Plain => (first, 2),
                '\\' if self.origin.syntax == Syntax::QuotedJson => {
                    unescape(rest).unwrap_or((first, 1))
                }
                _ => (first, first.len_utf8()),
            };
            self.push(character, &(span.start..span.start + length));
            span.start += length;
        }
    }

    fn push(&mut self, character: char, source: &Range<usize>) {
        self.json.push(character);
        // The limit on a file's size keeps its offsets within 32 bits.
        self.sources.resize(self.json.len(), (source.start as u32, source.end as u32));
        match character {
            _ if self.is_escaped => self.is_escaped = false,
            '\\' => self.is_escaped = self.in_string,
            '"' => self.in_string = !self.in_string,
            _ if self.in_string => {}
            '[' | '{' => self.open_brackets.push(character),
            ']' | '}' => drop(self.open_brackets.pop()),
            _ => {}
        }
        if !self.in_string && !character.is_whitespace() {
            self.last = character;
        }
    }

    pub(super) fn parse(self) -> Option<Arc<Node>> {
        // A directive may hold the commas around it.
        let is_loose = self.json.contains(ITEMS);
        let options = ParseOptions {
            allow_missing_commas: is_loose,
            allow_trailing_commas: is_loose,
            ..STRICT_JSON
        };
        let parsed = jsonc_parser::parse_to_ast(&self.json, &CollectOptions::default(), &options);
        self.node(&parsed.ok()?.value?, 0)
    }

    fn span(&self, part: &impl Ranged) -> Option<Range<usize>> {
        let (first, last) =
            (self.sources.get(part.start())?, self.sources.get(part.end().checked_sub(1)?)?);
        Some(first.0 as usize..last.1 as usize)
    }

    fn node(&self, value: &Value, depth: usize) -> Option<Arc<Node>> {
        let kind = match value {
            _ if depth > MAX_DEPTH => return None,
            Value::NullKeyword(_) => Kind::Scalar(serde_json::Value::Null),
            Value::BooleanLit(flag) => Kind::Scalar(flag.value.into()),
            Value::NumberLit(number) => Kind::Scalar(number.value.parse().ok()?),
            Value::StringLit(text) if text.value == ITEMS => Kind::Generated(None),
            Value::StringLit(text) => Kind::Text(Text::plain(&text.value)),
            Value::Array(array) => {
                let items = array.elements.iter().map(|item| self.node(item, depth + 1));
                Kind::List(items.collect::<Option<_>>()?)
            }
            Value::Object(object) => {
                let entries = object.properties.iter().map(|property| {
                    let name = property.name.as_str();
                    let key = (name != ITEMS && !name.contains(HOLE)).then(|| name.to_owned());
                    let value = self.node(&property.value, depth + 1)?;
                    Some(Entry { key, span: self.span(property)?, value })
                });
                Kind::Object(entries.collect::<Option<_>>()?)
            }
        };
        Some(self.origin.node(self.span(value)?, kind))
    }
}

/// The character that the HCL escape at the start of `text` stands for, and the escape's length.
fn unescape(text: &str) -> Option<(char, usize)> {
    let code = |end| Some((char::from_u32(u32::from_str_radix(text.get(2..end)?, 16).ok()?)?, end));
    match text.as_bytes().get(1)? {
        b'n' => Some(('\n', 2)),
        b'r' => Some(('\r', 2)),
        b't' => Some(('\t', 2)),
        b'"' => Some(('"', 2)),
        b'\\' => Some(('\\', 2)),
        b'u' => code(6),
        b'U' => code(10),
        _ => None,
    }
}
