//! The resources of one snippet as values, with their references kept as text.

mod reference;

use super::snippets::UNKNOWN;
use super::{Example, references};
use crate::body::META_ARGUMENTS;
use crate::evaluator::{Evaluator, Frame, Scope};
use crate::module::{Located, Module, Source};
use crate::text::Problem;
use crate::value::Value;
use hcl_edit::Span;
use hcl_edit::structure::{Block, Body, Structure};
use serde_json::{Map, Value as Json};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

/// The longest chain of prerequisites that is followed.
const MAX_CHAIN: usize = 16;
const MAX_BLOCK_DEPTH: usize = 24;
const MAX_ATTRIBUTE_BYTES: usize = 64 << 10;

/// Gives an example its label, from its type, the label that it was written with, and its body.
pub(super) type Labels<'a> = &'a mut dyn FnMut(&str, &str, &Json) -> String;

#[derive(Default)]
pub(super) struct Snippet {
    /// Its variables and locals.
    module: Module,
    /// Each resource, with the number of its file.
    resources: Vec<(usize, Located<Block>)>,
    /// The indexes of the resources that have each address.
    by_address: HashMap<String, Vec<usize>>,
}

impl Snippet {
    pub(super) fn add(
        &mut self,
        file: usize,
        source: Source,
        body: Body,
        is_wanted: &dyn Fn(&str) -> bool,
    ) {
        let source = Rc::new(source);
        for node in body.into_blocks() {
            let block = Located { source: Rc::clone(&source), node };
            match (block.node.ident.as_str(), &block.node.labels[..]) {
                ("resource", [kind, label]) if is_wanted(kind) => {
                    let address = format!("{}.{}", kind.as_str(), label.as_str());
                    self.by_address.entry(address).or_default().push(self.resources.len());
                    self.resources.push((file, block));
                }
                ("variable", [name]) => {
                    self.module.variables.insert(name.as_str().to_owned(), block);
                }
                ("locals", _) => {
                    for local in block.node.body.into_attributes() {
                        let value = Located { source: Rc::clone(&source), node: local.value };
                        self.module.locals.insert(local.key.as_str().to_owned(), value);
                    }
                }
                _ => {}
            }
        }
    }

    /// Whether `reference`, such as `TYPE.LABEL.id`, leads to one of its resources.
    fn declares(&self, reference: &str) -> bool {
        let end = reference.match_indices('.').nth(1).map_or(reference.len(), |(end, _)| end);
        self.by_address.contains_key(&reference[..end])
    }

    /// The examples in the order of their blocks, and why the first thing was dropped, if any was.
    pub(super) fn read(&self, labels: Labels) -> (Vec<Example>, Option<Problem>) {
        let (examples, chain, known, dropped) = Default::default();
        let mut reader = Reader { snippet: self, labels, examples, chain, known, dropped };
        for index in 0..self.resources.len() {
            reader.example(index);
        }
        (reader.examples.into_values().collect(), reader.dropped)
    }
}

struct Reader<'a> {
    snippet: &'a Snippet,
    labels: Labels<'a>,
    examples: BTreeMap<usize, Example>,
    /// The resources that are being read, each for the sake of the one before it.
    chain: Vec<usize>,
    /// The final addresses of the examples.
    known: HashSet<String>,
    dropped: Option<Problem>,
}

impl Reader<'_> {
    /// Reads a resource unless that has been done. It gives nothing for one in a cycle.
    fn example(&mut self, index: usize) -> Option<&Example> {
        if !self.examples.contains_key(&index) {
            if self.chain.contains(&index) || self.chain.len() > MAX_CHAIN {
                return None;
            }
            let Located { source, node } = &self.snippet.resources[index].1;
            let no_files = |_: &str| Err("an example cannot read files".to_owned());
            let resources = &BTreeMap::new();
            let scope = Scope { files: &no_files, resources, stand_in: &|_| Value::Unknown };
            let mut evaluator = Evaluator::new(&self.snippet.module, scope);
            self.chain.push(index);
            let body = self.body(&node.body, 0, source, &mut evaluator);
            self.chain.pop();
            let resource_type = node.labels[0].as_str().to_owned();
            let label = (self.labels)(&resource_type, &node.labels[1], &body);
            self.known.insert(format!("{resource_type}.{label}"));
            self.examples.insert(index, Example { resource_type, label, body });
        }
        self.examples.get(&index)
    }

    fn body(
        &mut self,
        body: &Body,
        depth: usize,
        source: &Source,
        evaluator: &mut Evaluator,
    ) -> Json {
        let (mut members, frame) = (Map::new(), &Frame::new(source));
        for structure in body.iter() {
            let name = match structure {
                Structure::Attribute(attribute) => attribute.key.as_str(),
                Structure::Block(block) => block.labels.first().map_or(&**block.ident, |it| it),
            };
            let value = match structure {
                _ if name.contains(UNKNOWN) || (depth == 0 && META_ARGUMENTS.contains(&name)) => {
                    Err(source.problem(structure, format!("an example cannot have `{name}`")))
                }
                Structure::Attribute(attribute) => {
                    let mut expression = attribute.value.clone();
                    self.keep_references(&mut expression);
                    let value = evaluator.evaluate(&expression, frame);
                    value.and_then(|value| self.json(&value, structure, source, evaluator))
                }
                Structure::Block(block) if block.has_ident("dynamic") => {
                    let alone = Body::from_iter([block.clone()]);
                    evaluator.body(&alone, &|_| true, frame).and_then(|all| {
                        let blocks = all.get(name).unwrap_or(&Value::Unknown);
                        self.json(blocks, structure, source, evaluator)
                    })
                }
                Structure::Block(block) if block.is_labeled() || depth >= MAX_BLOCK_DEPTH => {
                    Err(source.problem(block, "this block has a label or nests too deeply"))
                }
                Structure::Block(block) => {
                    Ok(Json::Array(vec![self.body(&block.body, depth + 1, source, evaluator)]))
                }
            };
            match (value, members.get_mut(name)) {
                (Err(problem), _) => self.dropped = self.dropped.take().or(Some(problem)),
                (Ok(Json::Null), _) => {}
                (Ok(Json::Array(more)), Some(Json::Array(blocks))) => blocks.extend(more),
                (Ok(value), _) => drop(members.insert(name.to_owned(), value)),
            }
        }
        Json::Object(members)
    }

    fn json(
        &self,
        value: &Value,
        node: &impl Span,
        source: &Source,
        evaluator: &mut Evaluator,
    ) -> Result<Json, Problem> {
        let open = std::mem::take(&mut evaluator.open).pop_first();
        let Some(json) = value.to_json() else {
            return Err(match open {
                Some((name, problem)) if self.snippet.declares(&name) => {
                    let cause = format!("{name} can be used only as it is, through an attribute");
                    Problem { cause, ..problem }
                }
                Some((_, problem)) => problem,
                None => source.problem(node, "this has no known value"),
            });
        };
        let text = json.to_string();
        let cause = if text.len() > MAX_ATTRIBUTE_BYTES {
            format!("an example's attribute is read up to {} KiB", MAX_ATTRIBUTE_BYTES >> 10)
        } else if text.contains(UNKNOWN) {
            "this has no known value".to_owned()
        } else if references(&json).iter().any(|address| !self.known.contains(*address)) {
            "an example cannot hold `${` other than in a reference".to_owned()
        } else {
            return Ok(json);
        };
        Err(source.problem(node, cause))
    }
}
