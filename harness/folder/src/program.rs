//! The tree of modules as a graph of named expressions, each parsed when it is first needed.

mod node;

use crate::code::{Code, Text, member_names};
use crate::inputs::{Inputs, dot_if_empty, read_text};
use crate::syntax;
use crate::types::Type;
pub(crate) use node::{Item, Node, Repeat, prefix};
use permadiff_hcl::tree::{Block, Module, Place};
use permadiff_hcl::{Step, Tree};
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// What a resource block holds for Terraform itself.
const META: [&str; 7] =
    ["count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection"];

pub(crate) struct Program<'t> {
    pub(crate) tree: &'t Tree,
    pub(crate) inputs: Inputs,
    /// The root module's folder, as an absolute path.
    pub(crate) folder: PathBuf,
    codes: RefCell<HashMap<Node, Option<Rc<Code>>>>,
    types: RefCell<HashMap<Node, Rc<Type>>>,
}

impl<'t> Program<'t> {
    pub(crate) fn new(tree: &'t Tree, inputs: Inputs) -> Self {
        let folder = dot_if_empty(&tree.root().folder);
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
        Self { tree, inputs, folder, codes: RefCell::default(), types: RefCell::default() }
    }

    pub(crate) fn module(&self, scope: &[String]) -> Option<&'t Module> {
        self.tree.module_at(scope.iter().map(String::as_str))
    }

    /// Whether `owner`, or a module around it, may have any number of instances.
    pub(crate) fn is_repeated(&self, scope: &[String], owner: &str) -> bool {
        let is_repeated =
            |(depth, call)| self.repeat(&scope[..depth], &format!("module.{call}")).is_some();
        self.repeat(scope, owner).is_some() || scope.iter().enumerate().any(is_repeated)
    }

    /// The block with the address `owner`, such as `data.a.b`, `module.c` or `provider.d`.
    pub(crate) fn block(&self, scope: &[String], owner: &str) -> Option<&'t Block> {
        let module = self.module(scope)?;
        match owner.split_once('.')? {
            ("module", name) => module.calls.get(name).map(|call| &call.block),
            ("data", name) => module.data_sources.get(name),
            ("ephemeral", name) => module.ephemerals.get(name),
            ("provider", name) => module.providers.get(name),
            _ => module.resources.get(owner),
        }
    }

    pub(crate) fn variable(&self, scope: &[String], name: &str) -> Option<&'t Block> {
        self.module(scope)?.variables.get(name)
    }

    /// The type that the value of `node` is converted to.
    pub(crate) fn ty(&self, node: &Node) -> Rc<Type> {
        let Item::Variable(name) = &node.item else { return Rc::new(Type::Any) };
        let read = || Rc::new(self.variable(&node.scope, name).map_or(Type::Any, Type::of));
        Rc::clone(self.types.borrow_mut().entry(node.clone()).or_insert_with(read))
    }

    pub(crate) fn repeat(&self, scope: &[String], owner: &str) -> Option<Repeat> {
        Repeat::of(self.block(scope, owner)?).map(|(repeat, _)| repeat)
    }

    /// The value of `path.module`, `path.root` or `path.cwd`, from its last word.
    pub(crate) fn path(&self, scope: &[String], word: &str) -> String {
        let path = match (word, self.module(scope)) {
            ("cwd", _) => self.folder.clone(),
            ("module", Some(module)) if !scope.is_empty() => {
                match module.folder.strip_prefix(&self.tree.root().folder) {
                    Ok(relative) => relative.to_owned(),
                    Err(_) => std::path::absolute(dot_if_empty(&module.folder)).unwrap_or_default(),
                }
            }
            _ => PathBuf::new(),
        };
        dot_if_empty(&path).to_string_lossy().into_owned()
    }

    /// The expression of `node`. If it has none, its value must be made up.
    pub(crate) fn code(&self, node: &Node) -> Option<Rc<Code>> {
        if let Some(known) = self.codes.borrow().get(node) {
            return known.clone();
        }
        let code = self.read(node).map(Rc::new);
        self.codes.borrow_mut().insert(node.clone(), code.clone());
        code
    }

    fn read(&self, Node { scope, item }: &Node) -> Option<Code> {
        let module = self.module(scope)?;
        let (text, owner) = match item {
            Item::Local(name) => (Text::of(module.locals.get(name)?), None),
            Item::Output(name) => (Text::of(module.outputs.get(name)?.attribute("value")?), None),
            Item::Variable(name) => return self.argument(scope, name),
            Item::Repetition(owner) => (Text::of(Repeat::of(self.block(scope, owner)?)?.1), None),
            Item::Argument { owner, name } => {
                (Text::member(self.block(scope, owner)?, name)?, Some(owner.as_str()))
            }
            Item::Attribute { owner, name } => {
                let block = self.block(scope, owner).filter(|it| gives_back(it, name))?;
                (Text::of(block.attribute(name)?), Some(owner.as_str()))
            }
            Item::Template(path) => return self.template(scope, path),
            Item::Workspace => return None,
        };
        Some(Code::new(text, scope, owner))
    }

    /// The value that a variable is given, or else its default.
    fn argument(&self, scope: &[String], name: &str) -> Option<Code> {
        let variable = self.variable(scope, name)?;
        let given = match scope.split_last() {
            None => self.inputs.values.get(name).map(|text| Code::new(text.clone(), scope, None)),
            Some((call, parent)) => {
                let owner = format!("module.{call}");
                let argument = self.block(parent, &owner)?.attribute(name);
                argument.map(|argument| Code::new(Text::of(argument), parent, Some(&owner)))
            }
        };
        given.or_else(|| Some(Code::new(Text::of(variable.attribute("default")?), scope, None)))
    }

    fn template(&self, scope: &[String], path: &Path) -> Option<Code> {
        let text = read_text(&self.folder.join(path)).ok()?;
        let file = self.tree.root().folder.join(path);
        let file = file.strip_prefix(".").unwrap_or(&file).components().collect();
        Some(Code {
            syntax: syntax::template(&text),
            source: Text::verbatim(text, Place { file, line: 1, column: 1 }),
            scope: scope.to_vec(),
            owner: None,
        })
    }
}

/// The attributes and nested blocks that go to the provider.
pub(crate) fn arguments(resource: &Block) -> Vec<&str> {
    member_names(resource).into_iter().filter(|name| !META.contains(name)).collect()
}

/// Whether a reference to the attribute `name` gives what `block` writes there.
/// A resource such as `time_static` keeps its first value, so an impure call stops there.
fn gives_back(block: &Block, name: &str) -> bool {
    let holds_its_value = block.labels.first().is_some_and(|kind| kind.starts_with("time_"));
    ["resource", "data"].contains(&block.keyword.as_str())
        && !holds_its_value
        && !META.contains(&name)
        && !block.ignore_changes().covers(&[Step::Key(name.to_owned())])
}
