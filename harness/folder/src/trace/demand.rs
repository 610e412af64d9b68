//! A question put to an expression: this part of your value is used in this way.

use crate::usage::{Kind, Role, Step};
use permadiff_hcl as hcl;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Demand {
    pub(crate) path: Vec<Step>,
    pub(crate) role: Role,
    /// Where in the resource the part ends up. It is empty if nobody asks.
    pub(crate) landing: Vec<hcl::Step>,
    /// Whether the part is the very value at `landing`, and not just somewhere within it.
    pub(crate) is_exact: bool,
    /// Whether a condition may keep the part from the resource.
    pub(crate) is_conditional: bool,
}

impl Demand {
    pub(crate) fn new(role: Role) -> Self {
        Self { path: Vec::new(), role, landing: Vec::new(), is_exact: false, is_conditional: false }
    }

    /// For the whole value of the attribute `name`, keeping track of where its parts land.
    pub(crate) fn attribute(name: &str) -> Self {
        let landing = vec![hcl::Step::Key(name.to_owned())];
        Self { landing, is_exact: true, ..Self::new(Role::Flows) }
    }

    /// For a whole operand that acts as `role` on this value.
    pub(super) fn operand(&self, role: Role) -> Self {
        Self { path: Vec::new(), role: self.role.then(role), is_exact: false, ..self.clone() }
    }

    /// For a whole operand that must be of this kind.
    pub(super) fn kind(kind: Kind) -> Self {
        Self::new(Role::Is(kind))
    }

    /// For an operand from which the operation `name` computes a text or a number.
    pub(super) fn derived(&self, name: &str) -> Self {
        match &self.role {
            _ if self.path.contains(&Step::Decoded) => self.opaque(name),
            Role::Flows | Role::Derived => self.operand(Role::Derived),
            Role::Nullness | Role::Presence | Role::Equals(crate::usage::Literal::Null) => {
                Self::new(Role::Exists)
            }
            _ => self.opaque(name),
        }
    }

    pub(super) fn opaque(&self, name: &str) -> Self {
        let is_conditional = self.is_conditional || !self.role.is_deep();
        Self { is_conditional, ..self.operand(Role::Opaque(name.to_owned())) }
    }

    /// For the value from which `step` leads to this one.
    pub(super) fn within(&self, step: Step) -> Self {
        let mut outer = self.clone();
        outer.path.insert(0, step);
        outer
    }

    /// For the value that the first step leads to.
    pub(super) fn rest(&self) -> Self {
        Self { path: self.path.iter().skip(1).cloned().collect(), ..self.clone() }
    }

    /// For an item of this list. The item may be another list to flatten.
    pub(super) fn item(&self) -> Self {
        if self.path.first() == Some(&Step::Flat) { self.clone() } else { self.rest() }
    }

    /// For this value where it is no list, and so is its own only item.
    pub(super) fn unlisted(&self) -> Self {
        let steps = self.path.iter().skip_while(|step| matches!(step, Step::Splat | Step::Flat));
        Self { path: steps.cloned().collect(), ..self.clone() }
    }

    /// For the part at `step` of a value that is wanted whole.
    pub(super) fn part(&self, step: Option<hcl::Step>) -> Self {
        let mut part = self.clone();
        match step {
            Some(step) if self.is_exact => part.landing.push(step),
            _ => part.is_exact = false,
        }
        part
    }

    /// For a collection whose items end up in this one, in any order.
    pub(super) fn reordered(&self) -> Self {
        let mut source = Self { is_exact: false, ..self.clone() };
        if let Some(first @ Step::Index(_)) = source.path.first_mut() {
            *first = Step::Any;
            source.is_conditional = true;
        }
        source
    }

    pub(super) fn perhaps(&self) -> Self {
        Self { is_conditional: true, ..self.clone() }
    }

    /// Whether this is for a value and all its parts.
    pub(super) fn is_whole(&self) -> bool {
        self.path.is_empty() && (self.role.is_deep() || self.role == Role::Exists)
    }

    /// Whether this asks if a whole expression can be evaluated, as `try` does.
    pub(super) fn is_attempt(&self) -> bool {
        self.path.is_empty() && self.role == Role::Presence
    }
}
