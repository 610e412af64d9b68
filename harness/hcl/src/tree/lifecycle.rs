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

/// One entry of `replace_triggered_by`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trigger {
    /// Such as `terraform_data.a`, in the same module.
    pub resource: String,
    /// Whether any change to that resource counts, and not only one to an instance or an attribute.
    pub is_whole: bool,
}

impl Block {
    pub fn replace_triggers(&self) -> Vec<Trigger> {
        let attribute =
            self.blocks_of("lifecycle").find_map(|it| it.attribute("replace_triggered_by"));
        let items = attribute.and_then(|it| it.value.as_array()).into_iter().flatten();
        let trigger = |item: &Expression| {
            let traversal = item.as_traversal()?;
            let Step::Key(name) = step(traversal.operators.first()?.value())? else { return None };
            let resource = format!("{}.{name}", traversal.expr.as_variable()?.as_str());
            Some(Trigger { resource, is_whole: traversal.operators.len() == 1 })
        };
        items.filter_map(trigger).collect()
    }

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
