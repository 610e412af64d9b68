//! What the uses of a value say about its shape.

use crate::types::Type;
use crate::usage::{Kind, Literal, Role, Step, Usage};
use std::collections::BTreeSet;

#[derive(Clone)]
pub(super) struct Uses(pub(super) Vec<Usage>);

impl Uses {
    /// The roles of the value as a whole.
    pub(super) fn roles(&self) -> impl Iterator<Item = &Role> {
        self.0.iter().filter(|usage| usage.path.is_empty()).map(|usage| &usage.role)
    }

    pub(super) fn has(&self, role: &Role) -> bool {
        self.roles().any(|own| own == role)
    }

    /// Whether any part of the value has an effect.
    pub(super) fn is_live(&self) -> bool {
        self.0.iter().any(|usage| !usage.role.is_inert())
    }

    pub(super) fn is_used_whole(&self) -> bool {
        self.roles().any(Role::is_deep)
    }

    pub(super) fn starts_with(&self, step: &Step) -> bool {
        self.0.iter().any(|usage| usage.path.first() == Some(step))
    }

    /// The operation that no made-up value may go through, if there is one.
    pub(super) fn opaque(&self) -> Option<&str> {
        self.roles().find_map(|role| match role {
            Role::Opaque(operation) => Some(operation.as_str()),
            Role::Length => Some("length"),
            _ => None,
        })
    }

    /// The value can only be one of `allowed`, so trying them all covers any use.
    pub(super) fn restrict_to(&mut self, allowed: Vec<Literal>) {
        let allowed = if self.is_live() { allowed } else { allowed.into_iter().take(1).collect() };
        self.0 = vec![Usage { path: Vec::new(), role: Role::Among(allowed) }];
    }

    /// The type to make up: `declared`, or else one that fits the uses.
    pub(super) fn settle(&mut self, declared: &Type, name: &str) -> Type {
        let is_spread = self.starts_with(&Step::Splat) || self.starts_with(&Step::Flat);
        let is_list = match declared {
            Type::List(_) | Type::Set(_) | Type::Tuple(_) => true,
            Type::Any if self.has(&Role::Is(Kind::Map)) || !self.names().is_empty() => false,
            Type::Any => {
                self.has(&Role::Is(Kind::List))
                    || self.starts_with(&Step::Any)
                    || self.0.iter().any(|it| matches!(it.path.first(), Some(Step::Index(_))))
                    || (name.ends_with('s') && (is_spread || self.has(&Role::Size)))
                    || self.starts_with(&Step::Splat)
                    || ["_ids", ".ids", "_arns", ".arns"].iter().any(|end| name.ends_with(end))
            }
            _ => false,
        };
        if !is_list {
            for usage in &mut self.0 {
                let spread =
                    usage.path.iter().take_while(|it| matches!(it, Step::Splat | Step::Flat));
                usage.path.drain(..spread.count());
            }
        }
        let is_switch = |role: &Role| {
            matches!(role, Role::Truth | Role::Is(Kind::Bool) | Role::Equals(Literal::Bool(_)))
        };
        match declared {
            Type::Any if is_list => Type::List(Box::new(Type::Any)),
            Type::Any if self.has(&Role::Is(Kind::Map)) || !self.names().is_empty() => {
                Type::Map(Box::new(Type::Any))
            }
            Type::Any if self.roles().any(is_switch) => Type::Bool,
            _ => declared.clone(),
        }
    }

    /// Whether a value with no declared type is a collection whose unknown contents matter.
    pub(super) fn is_shapeless(&self, inferred: &Type, is_variable: bool, name: &str) -> bool {
        match inferred {
            // Tags are texts, whatever their type says.
            Type::Map(_) => self.counts_items() && !name.ends_with("tags"),
            Type::List(_) => self.counts_items() && is_variable,
            _ => false,
        }
    }

    /// Whether it matters how many items a collection has.
    pub(super) fn counts_items(&self) -> bool {
        self.0.iter().any(|Usage { path, role }| match &path[..] {
            _ if role.is_inert() => false,
            [] => role.is_deep() || *role == Role::Size,
            [Step::Index(_), ..] => *role == Role::Presence,
            [Step::Name(_), ..] => false,
            _ => true,
        })
    }

    /// The members that are asked for by name.
    pub(super) fn names(&self) -> BTreeSet<String> {
        let name = |usage: &Usage| match usage.path.first() {
            Some(Step::Name(name)) => Some(name.clone()),
            _ => None,
        };
        self.0.iter().filter_map(name).collect()
    }

    pub(super) fn last_index(&self) -> usize {
        let index = |usage: &Usage| match usage.path.first() {
            Some(Step::Index(index)) => *index,
            _ => 0,
        };
        self.0.iter().map(index).max().unwrap_or(0)
    }

    pub(super) fn take_keys_for_items(&mut self) {
        let firsts = self.0.iter_mut().filter_map(|usage| usage.path.first_mut());
        firsts.filter(|first| **first == Step::Key).for_each(|first| *first = Step::Any);
    }

    /// The uses of the part at `step`, with those that it has from the whole.
    pub(super) fn under(&self, step: &Step) -> Self {
        let mut uses = self.only_under(step);
        uses.0.extend(self.0.iter().filter(|it| it.path.is_empty() && it.role.is_deep()).cloned());
        uses
    }

    pub(super) fn only_under(&self, step: &Step) -> Self {
        let inner = |Usage { path, role }: &Usage| {
            let path = match path.split_first()? {
                (first, rest) if first == step => rest,
                _ if matches!(step, Step::Key | Step::Decoded) => return None,
                (Step::Any | Step::Splat, rest) => rest,
                (Step::Flat, _) => path,
                _ => return None,
            };
            Some(Usage { path: path.to_vec(), role: role.clone() })
        };
        Self(self.0.iter().filter_map(inner).collect())
    }
}
