//! `resource` blocks read without a schema, as examples for a generator.

mod reader;
mod snippets;
#[cfg(test)]
mod tests;

use crate::module::{Module, Source};
use crate::text::Problem;
use hcl_edit::parser::parse_body;
use reader::{Labels, Snippet};
use serde_json::Value as Json;
use std::collections::{HashMap, HashSet};

/// Nested blocks are lists of objects. Each `${` in the body opens a reference to another example,
/// such as `${TYPE.LABEL.metadata[0].name}`.
#[derive(Clone, Debug, PartialEq)]
pub struct Example {
    pub resource_type: String,
    pub label: String,
    pub body: Json,
}

/// The resources of `source` in their order, or the first thing in it that an example cannot hold.
pub fn read_strictly(source: Source) -> Result<Vec<Example>, Problem> {
    Module::parse([source.clone()])?.in_order()?;
    let body = source.parse(parse_body)?;
    for block in body.blocks() {
        let keyword = block.ident.as_str();
        if !["resource", "locals", "variable"].contains(&keyword) {
            return Err(source.problem(block, format!("`{keyword}` blocks cannot be examples")));
        }
        if !block.labels.iter().all(|label| snippets::is_name(label)) {
            let cause = "a type and a label hold only letters, digits, `_` and `-`";
            return Err(source.problem(block, cause));
        }
    }
    let mut snippet = Snippet::default();
    snippet.add(0, source, body, &|_| true);
    let (examples, dropped) = snippet.read(&mut |_, label, _| label.to_owned());
    dropped.map_or(Ok(examples), Err)
}

/// Gathers one provider's examples from many files, and passes over whatever it cannot read.
#[derive(Debug, Default)]
pub struct Collector {
    provider: String,
    /// Each label ends in a number that no other has.
    pub examples: Vec<Example>,
    /// How many of the provider's `resource` blocks were not valid HCL.
    pub unreadable_blocks: usize,
    /// The labels that were given to each type and body.
    labels: HashMap<(String, String), Vec<String>>,
}

impl Collector {
    /// `provider` is the word with which the provider's types begin.
    pub fn new(provider: &str) -> Self {
        Self { provider: provider.to_owned(), ..Self::default() }
    }

    /// Reads each fenced block of code as a configuration of its own.
    pub fn add_markdown(&mut self, text: &str) {
        for code in snippets::in_markdown(text) {
            self.add_configuration(&[code]);
        }
    }

    /// Reads each raw string as a configuration of its own.
    pub fn add_go(&mut self, text: &str) {
        for code in snippets::in_go(text) {
            self.add_configuration(&[code]);
        }
    }

    /// Reads the `.tf` files of one folder, which may refer to each other.
    pub fn add_configuration(&mut self, files: &[String]) {
        if !files.iter().any(|text| text.contains("resource") && text.contains(&self.provider)) {
            return;
        }
        let snippet = self.parse(files);
        let (mut count, mut taken) = (self.examples.len(), HashSet::new());
        let mut new = HashSet::new();
        let choose: Labels = &mut |resource_type, label, body| {
            let key = (resource_type.to_owned(), body.to_string());
            let earlier = self.labels.entry(key).or_default();
            // Two equal resources of one snippet stay two, since a third may refer to both.
            let label =
                earlier.iter().find(|it| !taken.contains(*it)).cloned().unwrap_or_else(|| {
                    count += 1;
                    let stem = if snippets::is_name(label) { label } else { "example" };
                    let label = format!("{stem}_{count}");
                    earlier.push(label.clone());
                    new.insert(label.clone());
                    label
                });
            taken.insert(label.clone());
            label
        };
        let (examples, _) = snippet.read(choose);
        self.examples.extend(examples.into_iter().filter(|it| new.contains(&it.label)));
    }

    fn parse(&mut self, files: &[String]) -> Snippet {
        let is_wanted = |resource_type: &str| {
            let rest = resource_type.strip_prefix(&self.provider);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
                && snippets::is_name(resource_type)
        };
        let mut snippet = Snippet::default();
        for (file, text) in files.iter().enumerate() {
            let mut add = |text: &str| {
                let source = Source::new("", text);
                let body = source.parse(parse_body);
                body.map(|body| snippet.add(file, source, body, &is_wanted)).is_ok()
            };
            if add(text) {
                continue;
            }
            for block in snippets::top_level_blocks(text) {
                if !add(block) && snippets::resource_type(block).is_some_and(is_wanted) {
                    self.unreadable_blocks += 1;
                }
            }
        }
        snippet
    }
}

/// The `TYPE.LABEL` of each reference in `value`. What follows a `${` that is no reference is given
/// as it stands, so that it matches no example.
pub fn references(value: &Json) -> Vec<&str> {
    match value {
        Json::String(text) => text.split("${").skip(1).map(address).collect(),
        Json::Array(items) => items.iter().flat_map(references).collect(),
        Json::Object(entries) => entries.values().flat_map(references).collect(),
        _ => Vec::new(),
    }
}

fn address(reference: &str) -> &str {
    let Some((path, _)) = reference.split_once('}') else { return "" };
    path.match_indices('.').nth(1).map_or(reference, |(end, _)| &path[..end])
}
