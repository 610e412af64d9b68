//! What a resource's `lifecycle` block tells Terraform to ignore.

use super::address::step;
use super::block::Block;
use crate::step::Step;
use hcl_edit::expr::Expression;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum IgnoreChanges {
    All,
    Paths(Vec<Vec<Step>>),
}

impl IgnoreChanges {
    /// Whether `path` is ignored, or lies within something that is.
    pub fn covers(&self, path: &[Step]) -> bool {
        match self {
            Self::All => true,
            Self::Paths(paths) => paths.iter().any(|ignored| path.starts_with(ignored)),
        }
    }
}

impl Block {
    pub fn ignore_changes(&self) -> IgnoreChanges {
        let attribute = self.blocks_of("lifecycle").find_map(|it| it.attribute("ignore_changes"));
        match attribute.map(|attribute| &attribute.value) {
            Some(Expression::Variable(word)) if word.as_str() == "all" => IgnoreChanges::All,
            Some(Expression::Array(items)) => {
                IgnoreChanges::Paths(items.iter().filter_map(path).collect())
            }
            _ => IgnoreChanges::Paths(Vec::new()),
        }
    }
}

fn path(reference: &Expression) -> Option<Vec<Step>> {
    match reference {
        // Terraform still accepts the quoted references of version 0.11.
        Expression::String(text) => steps(&hcl_edit::parser::parse_expr(text).ok()?),
        _ => steps(reference),
    }
}

/// The steps of a reference that has only literal ones, starting with its first name.
pub(crate) fn steps(reference: &Expression) -> Option<Vec<Step>> {
    let (root, operators) = match reference {
        Expression::Traversal(traversal) => (&traversal.expr, &traversal.operators[..]),
        _ => (reference, &[][..]),
    };
    let root = Step::Key(root.as_variable()?.as_str().to_owned());
    std::iter::once(Some(root)).chain(operators.iter().map(|it| step(it.value()))).collect()
}
