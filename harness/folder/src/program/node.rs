//! The names of the expressions in a tree of modules.

use crate::code::Scope;
use permadiff_hcl::tree::{Attribute, Block};
use std::fmt;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Node {
    pub(crate) scope: Scope,
    pub(crate) item: Item,
}

/// An `owner` is the address of a resource, a data source or a module call within its module.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Item {
    Variable(String),
    Local(String),
    Output(String),
    /// The `count`, `for_each` or `enabled` of an owner, which may have none.
    Repetition(String),
    /// An attribute or the nested blocks of the resource that is checked, as they are written.
    Argument {
        owner: String,
        name: String,
    },
    /// What a reference to another resource, or to a module that is not there, gives.
    Attribute {
        owner: String,
        name: String,
    },
    Template(PathBuf),
    Workspace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Repeat {
    Count,
    ForEach,
    /// OpenTofu's `lifecycle { enabled = ... }`.
    Enabled,
}

impl Node {
    pub(crate) fn new(scope: &[String], item: Item) -> Self {
        Self { scope: scope.to_vec(), item }
    }

    pub(crate) fn attribute(scope: &[String], owner: &str, name: &str) -> Self {
        Self::new(scope, Item::Attribute { owner: owner.to_owned(), name: name.to_owned() })
    }

    pub(crate) fn argument(scope: &[String], owner: &str, name: &str) -> Self {
        Self::new(scope, Item::Argument { owner: owner.to_owned(), name: name.to_owned() })
    }

    pub(crate) fn repetition(scope: &[String], owner: &str) -> Self {
        Self::new(scope, Item::Repetition(owner.to_owned()))
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&prefix(&self.scope))?;
        match &self.item {
            Item::Variable(name) => write!(f, "var.{name}"),
            Item::Local(name) => write!(f, "local.{name}"),
            Item::Output(name) | Item::Repetition(name) => f.write_str(name),
            Item::Argument { owner, name } | Item::Attribute { owner, name } => {
                write!(f, "{owner}.{name}")
            }
            Item::Template(path) => write!(f, "{}", path.display()),
            Item::Workspace => f.write_str("terraform.workspace"),
        }
    }
}

impl Repeat {
    pub(crate) fn of(block: &Block) -> Option<(Self, &Attribute)> {
        let enabled = block.blocks_of("lifecycle").find_map(|it| it.attribute("enabled"));
        (block.attribute("count").map(|it| (Self::Count, it)))
            .or(block.attribute("for_each").map(|it| (Self::ForEach, it)))
            .or(enabled.map(|it| (Self::Enabled, it)))
    }
}

/// What the addresses in a module start with.
pub(crate) fn prefix(scope: &[String]) -> String {
    scope.iter().map(|call| format!("module.{call}.")).collect()
}
