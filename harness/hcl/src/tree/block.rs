//! Blocks and attributes that know their file, since override files mix several in one block.

use super::file::{File, Place};
use hcl_edit::expr::Expression;
use hcl_edit::structure::{self, Body, Structure};
use hcl_edit::{Ident, Span};
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: String,
    /// Its spans hold for `file`, unless that is in JSON syntax.
    pub value: Expression,
    pub file: Arc<File>,
    /// From the name to the end of the value.
    pub span: Range<usize>,
}

impl Attribute {
    pub fn place(&self) -> Place {
        self.file.place(self.span.start)
    }

    /// The place of a part of the value. In JSON syntax it is that of the attribute.
    pub fn place_of(&self, part: &impl Span) -> Place {
        match part.span() {
            Some(span) if !self.file.is_json() => self.file.place(span.start),
            _ => self.place(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Block {
    /// The block's type, such as `resource` or `lifecycle`.
    pub keyword: String,
    pub labels: Vec<String>,
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
    /// The file that declares it. Its parts may come from override files.
    pub file: Arc<File>,
    pub span: Range<usize>,
}

impl Block {
    pub(super) fn new(
        keyword: &str,
        labels: Vec<String>,
        file: &Arc<File>,
        span: Range<usize>,
    ) -> Self {
        let (keyword, file) = (keyword.to_owned(), Arc::clone(file));
        Self { keyword, labels, attributes: Vec::new(), blocks: Vec::new(), file, span }
    }

    /// Adds the attributes and blocks of a body that was parsed from this block's file.
    pub(super) fn with_body(mut self, body: Body) -> Self {
        for structure in body {
            let span = structure.span().unwrap_or_default();
            match structure {
                Structure::Attribute(attribute) => self.attributes.push(Attribute {
                    name: attribute.key.as_str().to_owned(),
                    value: attribute.value,
                    file: Arc::clone(&self.file),
                    span,
                }),
                Structure::Block(block) => {
                    let labels = block.labels.iter().map(|it| it.as_str().to_owned()).collect();
                    let nested = Self::new(block.ident.as_str(), labels, &self.file, span);
                    self.blocks.push(nested.with_body(block.body));
                }
            }
        }
        self
    }

    pub fn place(&self) -> Place {
        self.file.place(self.span.start)
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    /// The value of an attribute, if it is a string without interpolation.
    pub fn string(&self, name: &str) -> Option<&str> {
        self.attribute(name)?.value.as_str()
    }

    pub fn blocks_of<'a>(&'a self, keyword: &'a str) -> impl Iterator<Item = &'a Block> {
        self.blocks.iter().filter(move |block| block.keyword == keyword)
    }

    /// The type of the blocks that this one gives: its keyword, or the label of a `dynamic` block.
    pub fn generated_type(&self) -> &str {
        match &self.labels[..] {
            [label] if self.keyword == "dynamic" => label,
            _ => &self.keyword,
        }
    }

    /// The merged block in hcl-edit's terms, with attributes before blocks.
    pub fn to_hcl(&self) -> structure::Block {
        let mut block = structure::Block::new(Ident::new_sanitized(&self.keyword));
        block.labels = self.labels.iter().map(|label| label.as_str().into()).collect();
        let attributes = self.attributes.iter().map(|Attribute { name, value, .. }| {
            structure::Attribute::new(Ident::new_sanitized(name), value.clone()).into()
        });
        let blocks = self.blocks.iter().map(|nested| nested.to_hcl().into());
        block.body = attributes.chain(blocks).collect::<Vec<Structure>>().into();
        block
    }
}
