//! The address of a resource instance, as a plan writes it.

use crate::step::Step;
use crate::text::Problem;
use crate::write::quoted;
use hcl_edit::expr::{Expression, TraversalOperator};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    Managed,
    Data,
    Ephemeral,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleStep {
    pub name: String,
    pub key: Option<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub modules: Vec<ModuleStep>,
    pub mode: Mode,
    pub type_name: String,
    pub name: String,
    /// The index from `count`, or the key from `for_each`.
    pub key: Option<Step>,
}

impl Address {
    /// Reads an address such as `module.a["x"].aws_x.y[1]`.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        // The text is not quoted, since a key may be a secret.
        Self::read(text).ok_or_else(|| Problem::new("this is not the address of a resource"))
    }

    fn read(text: &str) -> Option<Self> {
        let Expression::Traversal(traversal) = hcl_edit::parser::parse_expr(text).ok()? else {
            return None;
        };
        let mut names = vec![(traversal.expr.as_variable()?.as_str(), None)];
        for operator in &traversal.operators {
            match operator.value() {
                TraversalOperator::GetAttr(name) => names.push((name.as_str(), None)),
                index => {
                    if names.last_mut()?.1.replace(step(index)?).is_some() {
                        return None;
                    }
                }
            }
        }
        let (mut modules, mut rest) = (Vec::new(), &names[..]);
        while let [("module", None), (name, key), after @ ..] = rest {
            modules.push(ModuleStep { name: (*name).to_owned(), key: key.clone() });
            rest = after;
        }
        let (mode, rest) = match rest {
            [("data", None), rest @ ..] => (Mode::Data, rest),
            [("ephemeral", None), rest @ ..] => (Mode::Ephemeral, rest),
            _ => (Mode::Managed, rest),
        };
        let [(type_name, None), (name, key)] = rest else { return None };
        let (type_name, name) = ((*type_name).to_owned(), (*name).to_owned());
        Some(Self { modules, mode, type_name, name, key: key.clone() })
    }
}

/// The step that `.name`, `["key"]` or `[0]` takes.
pub(crate) fn step(operator: &TraversalOperator) -> Option<Step> {
    let index = |number: u64| usize::try_from(number).ok().map(Step::Index);
    match operator {
        TraversalOperator::GetAttr(name) => Some(Step::Key(name.as_str().to_owned())),
        TraversalOperator::Index(Expression::String(key)) => {
            Some(Step::Key(key.as_str().to_owned()))
        }
        TraversalOperator::Index(number) => index(number.as_number()?.as_u64()?),
        TraversalOperator::LegacyIndex(number) => index(*number.value()),
        _ => None,
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = |key: &Option<Step>| match key {
            Some(Step::Key(key)) => format!("[{}]", quoted(key)),
            Some(Step::Index(index)) => format!("[{index}]"),
            None => String::new(),
        };
        for step in &self.modules {
            write!(f, "module.{}{}.", step.name, key(&step.key))?;
        }
        let mode = match self.mode {
            Mode::Managed => "",
            Mode::Data => "data.",
            Mode::Ephemeral => "ephemeral.",
        };
        write!(f, "{mode}{}.{}{}", self.type_name, self.name, key(&self.key))
    }
}
