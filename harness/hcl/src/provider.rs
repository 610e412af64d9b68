//! The configuration of one provider, read from its `provider` block.

use crate::evaluator::{Evaluator, Files, Frame, Scope};
use crate::module::{Module, Source};
use crate::text::Problem;
use crate::value::Value;
use hcl_edit::Span;
use hcl_edit::structure::{Block, Structure};
use std::collections::BTreeMap;

#[derive(Clone, Debug)]
pub struct ProviderConfig {
    /// The attributes, and each kind of nested block as a tuple of objects. No part is unknown.
    pub body: Value,
    /// The address that `required_providers` gives, such as `cyrilgdn/postgresql`.
    pub source: Option<String>,
    /// The values that were marked as sensitive.
    pub sensitive: Vec<Value>,
    // The syntax tree is not kept, because it cannot be shared between threads.
    file: Source,
    block_offset: usize,
    attribute_offsets: Vec<(String, usize)>,
}

impl ProviderConfig {
    /// Evaluates the one `provider "NAME"` block in `file` that has no alias.
    pub fn read(file: Source, name: &str, files: &dyn Files) -> Result<Self, Problem> {
        let module = Module::parse([file.clone()])?;
        let block = default_block(&module, &file, name)?;
        let scope = Scope { files, resources: &BTreeMap::new(), stand_in: &|_| Value::Unknown };
        let mut evaluator = Evaluator::new(&module, scope);
        // Terraform reads `version` itself, and does not pass it to the provider.
        let body = evaluator.body(&block.body, &|name| name != "version", &Frame::new(&file))?;
        if let Some((reference, problem)) = evaluator.open.pop_first() {
            return Err(problem.help(match reference.strip_prefix("var.") {
                Some(_) => "declare the variable with a default in this file",
                None => "write the value itself here, or read it with `file()`",
            }));
        }
        let offset = |node: &dyn Span| node.span().map_or(0, |span| span.start);
        let attribute_offsets = block.body.iter().map(|it| (name_of(it).to_owned(), offset(it)));
        Ok(Self {
            body,
            source: module.provider_source(name),
            sensitive: evaluator.sensitive,
            block_offset: offset(block),
            attribute_offsets: attribute_offsets.collect(),
            file,
        })
    }

    /// A problem at the attribute or nested block `name`, or at the whole block if it has none.
    pub fn problem(&self, name: &str, cause: impl Into<String>) -> Problem {
        let found = self.attribute_offsets.iter().find(|(written, _)| written == name);
        self.file.problem_at(found.map_or(self.block_offset, |(_, offset)| *offset), cause)
    }
}

fn default_block<'a>(module: &'a Module, file: &Source, name: &str) -> Result<&'a Block, Problem> {
    let is_named = |block: &&Block| matches!(&block.labels[..], [label] if label.as_str() == name);
    let named = module.blocks("provider").filter(is_named);
    let mut defaults = named.filter(|block| !block.body.has_attribute("alias"));
    match (defaults.next(), defaults.next()) {
        (Some(only), None) => Ok(only),
        (_, Some(second)) => Err(file
            .problem(second, format!("the provider `{name}` is configured twice"))
            .help("remove one of the blocks, or give it an `alias`")),
        (None, None) => {
            let nearest = module.blocks("provider").next().and_then(Span::span);
            let cause = format!("there is no `provider \"{name}\"` block without an alias");
            Err(file
                .problem_at(nearest.map_or(0, |span| span.start), cause)
                .help(format!("add `provider \"{name}\" {{ ... }}` with the provider's arguments")))
        }
    }
}

fn name_of(structure: &Structure) -> &str {
    match structure {
        Structure::Attribute(attribute) => &attribute.key,
        Structure::Block(block) => {
            block.labels.first().map_or(&block.ident, |label| label.as_str())
        }
    }
}
