//! A resource's source in the shape of its value, whichever syntax each part is written in.

use super::block::{Attribute, Block};
use super::file::{File, Place};
use super::module::ModuleId;
use super::reference::Reference;
use super::string::Text;
use hcl_edit::Span;
use hcl_edit::expr::{Expression, FuncCall, ObjectKey, UnaryOperator};
use serde_json::Value;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

/// How a file as a whole is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Language {
    Configuration,
    Template,
    Plain,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Syntax {
    Native,
    /// JSON text in a file or a heredoc.
    Json,
    /// JSON text in a quoted string.
    QuotedJson,
    /// An attribute of a `.tf.json` file, with its span. Its parts have none of their own.
    Converted(Range<usize>),
}

#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub(crate) file: Arc<File>,
    pub(crate) module: ModuleId,
    pub(crate) language: Language,
    pub(crate) syntax: Syntax,
}

#[derive(Debug)]
pub(crate) struct Node {
    pub(crate) origin: Origin,
    pub(crate) span: Range<usize>,
    pub(crate) kind: Kind,
}

#[derive(Debug)]
pub(crate) enum Kind {
    /// Null, a boolean or a number.
    Scalar(Value),
    Text(Text),
    List(Vec<Arc<Node>>),
    Object(Vec<Entry>),
    /// The nested blocks of one type.
    Blocks(Vec<Arc<Node>>),
    Body(Vec<Entry>),
    /// A `jsonencode` call.
    Encoded(Arc<Node>),
    /// Parentheses, or anything else that passes a value on.
    Wrapped(Arc<Node>),
    Reference(Reference),
    /// Any number of items: a `dynamic` block with its content, or a template directive.
    Generated(Option<Arc<Node>>),
    Expression,
}

#[derive(Debug)]
pub(crate) struct Entry {
    /// None if an expression gives it.
    pub(crate) key: Option<String>,
    /// From the key to the end of the value.
    pub(crate) span: Range<usize>,
    pub(crate) value: Arc<Node>,
}

impl Node {
    pub(crate) fn place(&self) -> Place {
        self.origin.file.place(self.span.start)
    }

    pub(crate) fn source(&self) -> &str {
        self.origin.file.slice(&self.span)
    }

    pub(crate) fn is_generated(&self) -> bool {
        matches!(self.kind, Kind::Generated(_))
    }

    pub(crate) fn of_attribute(attribute: &Attribute, module: ModuleId) -> Arc<Self> {
        Origin::of(&attribute.file, &attribute.span, module).expression(&attribute.value)
    }

    pub(crate) fn of_block(block: &Block, module: ModuleId) -> Arc<Self> {
        let entry = |key: &str, span: &Range<usize>, value| Entry {
            key: Some(key.to_owned()),
            span: span.clone(),
            value,
        };
        let mut entries = Vec::new();
        for attribute in &block.attributes {
            entries.push(entry(
                &attribute.name,
                &attribute.span,
                Self::of_attribute(attribute, module),
            ));
        }
        let mut types: HashMap<&str, Vec<Arc<Self>>> = HashMap::new();
        for nested in &block.blocks {
            types.entry(nested.generated_type()).or_default().push(Self::of_nested(nested, module));
        }
        for first in &block.blocks {
            if let Some(blocks) = types.remove(first.generated_type()) {
                let origin = Origin::of(&first.file, &first.span, module);
                let all = origin.node(first.span.clone(), Kind::Blocks(blocks));
                entries.push(entry(first.generated_type(), &first.span, all));
            }
        }
        Origin::of(&block.file, &block.span, module).node(block.span.clone(), Kind::Body(entries))
    }

    fn of_nested(block: &Block, module: ModuleId) -> Arc<Self> {
        if block.keyword != "dynamic" {
            return Self::of_block(block, module);
        }
        let content = block.blocks_of("content").next().map(|it| Self::of_block(it, module));
        Origin::of(&block.file, &block.span, module)
            .node(block.span.clone(), Kind::Generated(content))
    }
}

impl Origin {
    fn of(file: &Arc<File>, span: &Range<usize>, module: ModuleId) -> Self {
        let syntax = if file.is_json() { Syntax::Converted(span.clone()) } else { Syntax::Native };
        Self { file: Arc::clone(file), module, language: Language::Configuration, syntax }
    }

    pub(super) fn node(&self, span: Range<usize>, kind: Kind) -> Arc<Node> {
        Arc::new(Node { origin: self.clone(), span, kind })
    }

    fn span(&self, part: &impl Span) -> Range<usize> {
        match &self.syntax {
            Syntax::Converted(span) => span.clone(),
            _ => part.span().unwrap_or_default(),
        }
    }

    pub(super) fn expression(&self, expression: &Expression) -> Arc<Node> {
        let number = |text: String| text.parse().map_or(Kind::Expression, Kind::Scalar);
        let span = self.span(expression);
        let kind = match expression {
            Expression::Null(_) => Kind::Scalar(Value::Null),
            Expression::Bool(flag) => Kind::Scalar(Value::Bool(*flag.value())),
            Expression::Number(it) => number(it.value().to_string()),
            Expression::UnaryOp(it) if *it.operator.value() == UnaryOperator::Neg => {
                it.expr.as_number().map_or(Kind::Expression, |it| number(format!("-{it}")))
            }
            Expression::String(text) => self.string(text, &span),
            Expression::StringTemplate(template) => self.quoted(template),
            Expression::HeredocTemplate(heredoc) => self.heredoc(heredoc),
            Expression::Array(items) => {
                Kind::List(items.iter().map(|it| self.expression(it)).collect())
            }
            Expression::Object(object) => {
                Kind::Object(object.iter().map(|(key, it)| self.entry(key, it.expr())).collect())
            }
            Expression::Parenthesis(inner) => Kind::Wrapped(self.expression(inner.inner())),
            Expression::FuncCall(call) if let Some(kind) = self.call(call) => kind,
            // In a template file, names mean what the caller of `templatefile` says.
            _ if self.language != Language::Configuration => Kind::Expression,
            _ => Reference::of(expression).map_or(Kind::Expression, Kind::Reference),
        };
        self.node(span, kind)
    }

    fn entry(&self, key: &ObjectKey, value: &Expression) -> Entry {
        let name = match key {
            ObjectKey::Ident(name) => Some(name.as_str().to_owned()),
            ObjectKey::Expression(Expression::Number(it)) => Some(it.value().to_string()),
            ObjectKey::Expression(name) => name.as_str().map(str::to_owned),
        };
        let value = self.expression(value);
        Entry { key: name, span: self.span(key).start..value.span.end, value }
    }

    fn call(&self, call: &FuncCall) -> Option<Kind> {
        if call.name.is_namespaced() || call.args.len() != 1 || call.args.expand_final() {
            return None;
        }
        let argument = call.args.get(0)?;
        match call.name.name.as_str() {
            "jsonencode" => Some(Kind::Encoded(self.expression(argument))),
            "tolist" | "toset" | "tomap" => Some(Kind::Wrapped(self.expression(argument))),
            _ => None,
        }
    }
}

/// Finds entries by key. Of two with the same key, the later one gives the value.
pub(crate) struct Keys<'a> {
    exact: HashMap<&'a str, &'a Entry>,
    /// Providers rewrite the case of keys in JSON text. These are the keys that the value lacks.
    rewritten: HashMap<String, &'a Entry>,
}

impl<'a> Keys<'a> {
    pub(crate) fn new(entries: &'a [Entry], value: &Value, is_json: bool) -> Self {
        let named = || entries.iter().filter_map(|entry| Some((entry.key.as_deref()?, entry)));
        let lacking = named().filter(|(key, _)| is_json && value.get(key).is_none());
        let rewritten = lacking.map(|(key, entry)| (key.to_lowercase(), entry)).collect();
        Self { exact: named().collect(), rewritten }
    }

    pub(crate) fn get(&self, key: &str) -> Option<&'a Entry> {
        self.exact.get(key).or_else(|| self.rewritten.get(&key.to_lowercase())).copied()
    }
}
