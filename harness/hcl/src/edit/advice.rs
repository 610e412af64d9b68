//! Why a change is left to the user.

use crate::tree::Place;
use crate::tree::node::Node;
use std::fmt;

const MAX_EXPRESSION_CHARS: usize = 60;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Advice {
    /// None if the configuration does not declare the resource.
    pub place: Option<Place>,
    /// The start of the expression that gives the value, on one line.
    pub expression: Option<String>,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Reason {
    #[error("the value comes from an expression")]
    Expression,
    #[error("the value comes from a local or a file that is also used elsewhere")]
    Shared,
    #[error("the file belongs to a downloaded module")]
    Downloaded,
    #[error("files in JSON syntax are not edited")]
    JsonSyntax,
    #[error("removing this from an override file would bring back what it overrides")]
    Override,
    #[error("the file does not hold the value that was planned")]
    Differs,
    #[error(
        "several items here differ only in their expressions, and any may be the one to change"
    )]
    Ambiguous,
    #[error("the resource is not in the files that were read")]
    NotFound,
}

impl Advice {
    pub(super) fn at(node: &Node, reason: Reason) -> Self {
        // Other source text is a literal, which may be a secret.
        let is_expression = matches!(reason, Reason::Expression | Reason::Shared);
        let expression = is_expression.then(|| cut_short(node.source()));
        Self { place: Some(node.place()), expression, reason }
    }
}

fn cut_short(source: &str) -> String {
    let line = source.lines().next().unwrap_or_default();
    let start: String = line.chars().take(MAX_EXPRESSION_CHARS).collect();
    if start.len() < source.trim_end().len() { start + "…" } else { start }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        write!(f, "{}", self.reason)?;
        if let Some(expression) = &self.expression {
            write!(f, ": {expression}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Advice {}
