//! Expressions, reduced to what tracing needs, and the spots in their text that must be rewritten.

mod lower;

use crate::usage::{Literal, Step};
pub(crate) use lower::{expression, template};
use std::ops::Range;

/// The functions whose result differs from one plan to the next.
pub(crate) const IMPURE: [&str; 4] = ["timestamp", "plantimestamp", "uuid", "bcrypt"];

#[derive(Debug)]
pub(crate) enum Expr {
    Literal(Literal),
    /// The parts of a string.
    Template(Vec<Expr>),
    Tuple(Vec<Expr>),
    Object(Vec<(Expr, Expr)>),
    /// A name from a `for`, or a variable of a template file.
    Bound(String),
    Reference(Reference),
    Index(Box<Expr>, Box<Expr>),
    /// The condition and the two results.
    Conditional(Box<[Expr; 3]>),
    Call(Call),
    Operation(Operator, Vec<Expr>),
    For(Box<For>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reference {
    Variable(String),
    Local(String),
    Module(String),
    /// A resource, data source or ephemeral resource, by its address in the module.
    Resource(String),
    /// `each`, as a whole.
    Each,
    /// `path.module`, `path.root` or `path.cwd`, by its last word.
    Path(String),
    Workspace,
    /// `count.index` and the like, which depend on nothing that is made up.
    Other,
}

#[derive(Debug)]
pub(crate) struct Call {
    pub(crate) name: String,
    pub(crate) arguments: Vec<Expr>,
    /// Whether `...` follows the last argument.
    pub(crate) expands: bool,
    pub(crate) offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Logic,
    Equality,
    /// `>` and `<=`, which part a number from the next one up.
    Above,
    /// `<` and `>=`, which part a number from the next one down.
    Below,
    Arithmetic,
}

/// A `for` expression, a `for` directive or a splat.
#[derive(Debug)]
pub(crate) struct For {
    pub(crate) key_name: Option<String>,
    pub(crate) value_name: String,
    pub(crate) collection: Expr,
    /// From the collection to an item.
    pub(crate) step: Step,
    pub(crate) key: Option<Expr>,
    pub(crate) value: Expr,
    pub(crate) is_grouped: bool,
    pub(crate) condition: Option<Expr>,
}

/// A piece of text that cannot stay as it is in the generated configuration.
#[derive(Debug)]
pub(crate) enum Spot {
    Reference(Reference),
    /// A whole call of one of the [`IMPURE`] functions.
    Impure(String),
    /// The path that a function reads, with the offset of the call.
    File(usize),
}

#[derive(Debug)]
pub(crate) struct Syntax {
    pub(crate) expr: Expr,
    /// In the order of their starts, and outer ones first.
    pub(crate) spots: Vec<(Range<usize>, Spot)>,
}

impl Expr {
    pub(crate) fn text(text: &str) -> Self {
        Self::Literal(Literal::Text(text.to_owned()))
    }
}
