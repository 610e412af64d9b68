//! Which part of a value is used, and for what.

use std::fmt;

/// One step from a value to a part of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Step {
    Name(String),
    Index(usize),
    /// Any item of a list, or any value of a map.
    Any,
    /// Any key of a map, or any item of a set.
    Key,
    /// Any item of a list. A value that is no list is its own only item, as for `[*]`.
    Splat,
    /// Like `Splat`, through lists at any depth, as for `flatten`.
    Flat,
    /// The value that a text decodes to.
    Decoded,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Literal {
    Null,
    Bool(bool),
    /// As written.
    Number(String),
    Text(String),
}

impl Literal {
    pub(crate) fn number(number: i64) -> Self {
        Self::Number(number.to_string())
    }

    pub(crate) fn is_blank(&self) -> bool {
        matches!(self, Self::Null) || matches!(self, Self::Text(text) if text.is_empty())
    }

    /// The step that indexing with this takes.
    pub(crate) fn step(&self) -> Step {
        match self {
            Self::Number(number) => number.parse().map_or(Step::Any, Step::Index),
            Self::Text(text) => Step::Name(text.clone()),
            Self::Null | Self::Bool(_) => Step::Any,
        }
    }
}

/// As an expression.
impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Number(number) => f.write_str(number),
            Self::Text(text) => f.write_str(&permadiff_hcl::write::quoted(text)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    Bool,
    List,
    Map,
}

/// What a value does to the resource that is being checked.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Role {
    /// Nothing, but the expression around it must evaluate.
    Exists,
    /// Likewise, for which it must be of this kind.
    Is(Kind),
    /// It ends up in the resource as it is.
    Flows,
    /// Text or a number that is computed from it ends up in the resource.
    Derived,
    /// It goes through the named operation, and no sample of values would cover the results.
    Opaque(String),
    /// It is a condition.
    Truth,
    /// It is compared with this.
    Equals(Literal),
    /// These values cover all that it can decide.
    Among(Vec<Literal>),
    /// It is dropped if it is null.
    Nullness,
    /// It matters whether it is there, as in `try`.
    Presence,
    /// It matters whether it is empty.
    Size,
    /// Its exact length matters.
    Length,
}

impl Role {
    /// Whether the value has no effect on the resource.
    pub(crate) fn is_inert(&self) -> bool {
        matches!(self, Self::Exists | Self::Is(_))
    }

    /// Whether every part of the value has this role too.
    pub(crate) fn is_deep(&self) -> bool {
        matches!(self, Self::Flows | Self::Derived | Self::Opaque(_))
    }

    /// The role of a value that acts as `role` on a value with this one.
    pub(crate) fn then(&self, role: Self) -> Self {
        match (self.is_inert(), role) {
            (false, role) | (true, role @ Self::Is(_)) => role,
            (true, Self::Truth) => Self::Is(Kind::Bool),
            (true, _) => Self::Exists,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Usage {
    pub(crate) path: Vec<Step>,
    pub(crate) role: Role,
}
