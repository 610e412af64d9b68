//! Follows references to the place where their value is written.

use super::Tree;
use super::address::Address;
use super::block::Block;
use super::file::File;
use super::module::ModuleId;
use super::node::{Kind, Language, Node, Origin, Syntax};
use super::reference::{FilePath, Reference};
use crate::step::Step;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

/// How many references are followed on the way to one value. This also ends cycles.
const MAX_HOPS: usize = 32;

/// What each name or file in a module stands for, so that many resources can share the work.
pub(super) type Targets = Mutex<HashMap<(ModuleId, Target), Option<Arc<Node>>>>;

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) enum Target {
    Local(String),
    Argument { call: String, name: String },
    Rendered(String),
    File(FilePath, Language),
}

/// The source of one resource, as seen through the calls that lead to its module.
pub(crate) struct Site<'a> {
    pub(crate) tree: &'a Tree,
    /// Each call with the module that it is written in, starting at the root module.
    pub(super) calls: Vec<(ModuleId, &'a Block)>,
    pub(crate) body: Arc<Node>,
}

/// Where a value is written, and the references that lead there.
pub(crate) struct Followed {
    pub(crate) node: Arc<Node>,
    pub(crate) through: Vec<Arc<Node>>,
}

impl<'a> Site<'a> {
    pub(crate) fn of(tree: &'a Tree, address: &Address) -> Option<Self> {
        let (calls, module) = tree.walk(address.modules.iter().map(|step| step.name.as_str()));
        let module = module?;
        let block =
            tree.modules[module.0].resource(address.mode, &address.type_name, &address.name)?;
        Some(Self { tree, calls, body: Node::of_block(block, module) })
    }

    /// Gives `node` itself if it is no reference, or one that leads nowhere.
    pub(crate) fn follow(&self, node: &Arc<Node>) -> Followed {
        let mut through = Vec::new();
        match self.resolve(node, &mut through) {
            Some(node) => Followed { node, through },
            None => Followed { node: Arc::clone(node), through: Vec::new() },
        }
    }

    fn resolve(&self, node: &Arc<Node>, through: &mut Vec<Arc<Node>>) -> Option<Arc<Node>> {
        let reference = match &node.kind {
            Kind::Wrapped(inner) => return self.resolve(inner, through),
            Kind::Reference(_) if through.len() >= MAX_HOPS => return None,
            Kind::Reference(reference) => reference,
            _ => return Some(Arc::clone(node)),
        };
        through.push(Arc::clone(node));
        let module = node.origin.module;
        let (module, target, steps) = match reference {
            Reference::Local(name, steps) => (module, Target::Local(name.clone()), &steps[..]),
            Reference::Variable(name, steps) => {
                let (caller, call) = self.call_of(module)?;
                let call = call.labels.first()?.clone();
                (caller, Target::Argument { call, name: name.clone() }, &steps[..])
            }
            Reference::Rendered(name) => (module, Target::Rendered(name.clone()), &[][..]),
            Reference::File(path, language) => {
                (module, Target::File(path.clone(), *language), &[][..])
            }
        };
        let start = self.target(module, target)?;
        steps.iter().try_fold(self.resolve(&start, through)?, |at, step| {
            let child = match (&at.kind, step) {
                (Kind::List(items), Step::Index(index)) => items.get(*index)?,
                (Kind::Object(entries), Step::Key(key)) => {
                    &entries.iter().rfind(|entry| entry.key.as_ref() == Some(key))?.value
                }
                _ => return None,
            };
            self.resolve(child, through)
        })
    }

    fn call_of(&self, module: ModuleId) -> Option<(ModuleId, &'a Block)> {
        let depth = self.calls.iter().position(|(caller, _)| *caller == module);
        self.calls[..depth.unwrap_or(self.calls.len())].last().copied()
    }

    fn target(&self, module: ModuleId, target: Target) -> Option<Arc<Node>> {
        let mut targets = self.tree.targets.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = targets.entry((module, target));
        entry.or_insert_with_key(|(_, target)| self.read(module, target)).clone()
    }

    fn read(&self, id: ModuleId, target: &Target) -> Option<Arc<Node>> {
        let module = &self.tree.modules[id.0];
        match target {
            Target::Local(name) => Some(Node::of_attribute(module.locals.get(name)?, id)),
            Target::Argument { call, name } => {
                Some(Node::of_attribute(module.calls.get(call)?.block.attribute(name)?, id))
            }
            Target::Rendered(name) => {
                let block = module.data_sources.get(&format!("template_file.{name}"))?;
                let template = block.attribute("template")?;
                // A template that is written in place is rendered twice, so its escapes differ.
                let Reference::File(path, Language::Plain) = Reference::of(&template.value)? else {
                    return None;
                };
                let origin = Node::of_attribute(template, id).origin.clone();
                Some(origin.node(
                    template.span.clone(),
                    Kind::Reference(Reference::File(path, Language::Template)),
                ))
            }
            Target::File(path, language) => {
                let file =
                    File::read(&path.resolve(&self.tree.root().folder, &module.folder)).ok()?;
                let (file, language) = (Arc::new(file), *language);
                Some(Origin { file, module: id, language, syntax: Syntax::Native }.whole_file())
            }
        }
    }
}
