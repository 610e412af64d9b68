//! One `resource` block: its name, and where its parts are written.

use crate::module::{Located, Module, Source};
use crate::reference::leading_names;
use crate::step::Step;
use crate::text::Problem;
use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::Block;

/// How many locals and calls are followed on the way to a literal.
const MAX_HOPS: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct Resource<'a> {
    pub(crate) module: &'a Module,
    pub(crate) block: &'a Located<Block>,
}

impl<'a> Resource<'a> {
    pub fn type_name(&self) -> &'a str {
        self.block.node.labels[0].as_str()
    }

    pub fn name(&self) -> &'a str {
        self.block.node.labels[1].as_str()
    }

    /// `TYPE.NAME`.
    pub fn address(&self) -> String {
        format!("{}.{}", self.type_name(), self.name())
    }

    /// A problem at the expression that gives the value at `path` in the evaluated body, or at the
    /// nearest one around it. The search continues into `jsonencode` calls and locals.
    pub fn problem(&self, mut path: &[Step], cause: impl Into<String>) -> Problem {
        let (source, mut block) = (&*self.block.source, &self.block.node);
        while let [Step::Key(name), rest @ ..] = path {
            if let Some(attribute) = block.body.get_attribute(name) {
                let (source, nearest) = self.descend(source, &attribute.value, rest);
                return source.problem(nearest, cause);
            }
            let (index, rest) = match rest {
                [Step::Index(index), rest @ ..] => (*index, rest),
                _ => (0, rest),
            };
            let Some(nested) = block.body.blocks().filter(|each| each.has_ident(name)).nth(index)
            else {
                break;
            };
            (block, path) = (nested, rest);
        }
        source.problem(block, cause)
    }

    fn descend(
        &self,
        mut source: &'a Source,
        mut at: &'a Expression,
        mut path: &[Step],
    ) -> (&'a Source, &'a Expression) {
        let mut hops = 0;
        while let [step, rest @ ..] = path {
            if let Some(child) = child(at, step) {
                (at, path) = (child, rest);
                continue;
            }
            hops += 1;
            (source, at) = match at {
                _ if hops > MAX_HOPS => break,
                Expression::FuncCall(call)
                    if call.name.name.as_str() == "jsonencode"
                        && let Some(argument) = call.args.get(0) =>
                {
                    (source, argument)
                }
                Expression::Traversal(traversal)
                    if traversal.operators.len() == 1
                        && let ["local", name] = leading_names(traversal)[..]
                        && let Some(local) = self.module.locals.get(name) =>
                {
                    (&*local.source, &local.node)
                }
                _ => break,
            };
        }
        (source, at)
    }
}

pub(crate) fn child<'a>(expression: &'a Expression, step: &Step) -> Option<&'a Expression> {
    match (expression, step) {
        (Expression::Array(items), Step::Index(index)) => items.get(*index),
        (Expression::Object(attributes), Step::Key(wanted)) => {
            let is_wanted = |key: &ObjectKey| match key {
                ObjectKey::Ident(name) => name.as_str() == wanted,
                ObjectKey::Expression(name) => name.as_str() == Some(wanted),
            };
            attributes.iter().find(|(key, _)| is_wanted(key)).map(|(_, attribute)| attribute.expr())
        }
        _ => None,
    }
}
