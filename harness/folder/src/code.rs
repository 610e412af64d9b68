//! One expression as text, which knows where in the user's files each part of it is written.

use crate::syntax::{self, Syntax};
use permadiff_hcl::hcl_edit::Span;
use permadiff_hcl::tree::{Attribute, Block, Place};
use permadiff_hcl::write::quoted;
use serde_json::Value;

#[derive(Clone, Debug, Default)]
pub(crate) struct Text {
    pub(crate) text: String,
    /// The offsets at which pieces of the user's files start.
    pieces: Vec<(usize, Place)>,
}

/// The names of the module calls that lead from the root module to a module.
pub(crate) type Scope = Vec<String>;

#[derive(Debug)]
pub(crate) struct Code {
    pub(crate) source: Text,
    pub(crate) syntax: Result<Syntax, String>,
    /// The module in which its names are declared.
    pub(crate) scope: Scope,
    /// The block whose `for_each` gives it `each`.
    pub(crate) owner: Option<String>,
}

impl Code {
    pub(crate) fn new(source: Text, scope: &[String], owner: Option<&str>) -> Self {
        let syntax = syntax::expression(&source.text);
        Self { source, syntax, scope: scope.to_vec(), owner: owner.map(str::to_owned) }
    }
}

impl Text {
    /// `text` as it is, starting at `place`.
    pub(crate) fn verbatim(text: String, place: Place) -> Self {
        Self { text, pieces: vec![(0, place)] }
    }

    pub(crate) fn expression(text: &str, place: Option<Place>) -> Self {
        let mut expression = Self::default();
        expression.push_expression(text, place);
        expression
    }

    pub(crate) fn of(attribute: &Attribute) -> Self {
        let mut text = Self::default();
        text.push_value(attribute);
        text
    }

    /// The attribute `name` of `block`, or else its nested blocks of that type as a list of objects.
    pub(crate) fn member(block: &Block, name: &str) -> Option<Self> {
        let mut text = Self::default();
        text.push_member(block, name);
        Some(text).filter(|text| !text.text.is_empty())
    }

    /// Where the byte at `offset` is written.
    pub(crate) fn place(&self, offset: usize) -> Option<Place> {
        let earlier = self.pieces.iter().rfind(|(start, _)| *start <= offset);
        let (start, place) = earlier.or(self.pieces.first())?;
        let mut place = place.clone();
        if place.file.extension().is_none_or(|extension| extension != "json") {
            for character in self.text.get(*start..offset).unwrap_or_default().chars() {
                (place.line, place.column) = match character {
                    '\n' => (place.line + 1, 1),
                    _ => (place.line, place.column + 1),
                };
            }
        }
        Some(place)
    }

    /// In parentheses, and with the line end that a heredoc needs.
    fn push_expression(&mut self, text: &str, place: Option<Place>) {
        self.text.push('(');
        self.pieces.extend(place.map(|place| (self.text.len(), place)));
        self.text.extend([text, "\n)"]);
    }

    fn push_value(&mut self, attribute: &Attribute) {
        let span = attribute.value.span().filter(|_| !attribute.file.is_json());
        let place = Some(attribute.place_of(&attribute.value));
        match span.and_then(|span| attribute.file.text().get(span)) {
            Some(written) => self.push_expression(written, place),
            None => self.push_expression(&attribute.value.to_string(), place),
        }
    }

    fn push_member(&mut self, block: &Block, name: &str) {
        if let Some(attribute) = block.attribute(name) {
            return self.push_value(attribute);
        }
        let nested: Vec<_> = block.blocks.iter().filter(|it| it.generated_type() == name).collect();
        let is_dynamic = nested.iter().any(|it| it.keyword == "dynamic");
        if nested.is_empty() {
            return;
        }
        self.text += if is_dynamic { "concat(" } else { "[" };
        for block in nested {
            if block.keyword == "dynamic" {
                self.push_dynamic(block);
            } else if is_dynamic {
                self.text.push('[');
                self.push_object(block);
                self.text.push(']');
            } else {
                self.push_object(block);
            }
            self.text += ", ";
        }
        self.text += if is_dynamic { ")" } else { "]" };
    }

    fn push_object(&mut self, block: &Block) {
        self.text += "{\n";
        for name in member_names(block) {
            self.text += &format!("{} = ", quoted(name));
            self.push_member(block, name);
            self.text.push('\n');
        }
        self.text.push('}');
    }

    fn push_dynamic(&mut self, block: &Block) {
        let named = block.attribute("iterator").and_then(|it| it.value.as_variable());
        let iterator = named.map_or(block.generated_type(), |name| name.as_str());
        self.text += &format!("[for {iterator} in [for k, v in ");
        match block.attribute("for_each") {
            Some(collection) => self.push_value(collection),
            None => self.push_expression("null", Some(block.place())),
        }
        self.text += " : { key = k, value = v }] : ";
        match block.blocks_of("content").next() {
            Some(content) => self.push_object(content),
            None => self.text += "{}",
        }
        self.text.push(']');
    }
}

/// The names of a block's attributes and nested blocks, each once.
pub(crate) fn member_names(block: &Block) -> Vec<&str> {
    let attributes = block.attributes.iter().map(|attribute| attribute.name.as_str());
    let mut names: Vec<&str> = attributes.collect();
    for name in block.blocks.iter().map(Block::generated_type) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

/// `value` as an expression in which nothing is interpreted.
pub(crate) fn literal(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::String(text) => quoted(text),
        Value::Array(items) => format!("[{}]", joined(items.iter().map(literal).collect())),
        Value::Object(members) => {
            let member =
                |(key, value): (&String, _)| format!("{} = {}", quoted(key), literal(value));
            format!("{{ {} }}", joined(members.iter().map(member).collect()))
        }
        _ => value.to_string(),
    }
}
