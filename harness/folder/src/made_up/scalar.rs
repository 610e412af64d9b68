//! A made-up text, number or boolean.

use super::{Maker, Wanted, plausible};
use crate::code::Text;
use crate::syntax::{self, Expr, Reference};
use crate::types::Type;
use crate::usage::{Kind, Literal, Role};
use crate::worlds::Pick;
use permadiff_hcl::tree::Block;
use serde_json::Value;
use std::collections::BTreeSet;

impl Maker<'_> {
    pub(super) fn scalar(&mut self, wanted: &Wanted<'_>, ty: &Type) -> Value {
        let (mut literals, mut is_covered) = (BTreeSet::new(), false);
        for role in wanted.uses.roles() {
            match role {
                Role::Equals(other) => drop(literals.insert(other.clone())),
                Role::Size => drop(literals.insert(Literal::Text(String::new()))),
                Role::Among(all) => {
                    literals.extend(all.iter().cloned());
                    is_covered = true;
                }
                _ => {}
            }
        }
        // A string that is a condition holds "true" or "false".
        let is_switch = *ty == Type::Bool || wanted.uses.roles().any(is_condition);
        if is_switch {
            let options = [true, false].map(|it| Pick::Is(Literal::Bool(it)));
            return Value::Bool(!wanted.uses.is_live() || self.pick(&wanted.name, &options) == 0);
        }
        literals.retain(|literal| match literal {
            Literal::Null => false,
            _ if literal.is_blank() && plausible::is_always_set(wanted.node) => false,
            Literal::Number(_) => true,
            _ => *ty != Type::Number,
        });
        let mut options: Vec<Pick> = literals.into_iter().rev().map(Pick::Is).collect();
        if !is_covered || options.is_empty() {
            options.insert(0, Pick::Other);
        }
        match &options[self.pick(&wanted.name, &options)] {
            Pick::Is(Literal::Text(text)) => text.as_str().into(),
            Pick::Is(other) => serde_json::from_str(&other.to_string()).unwrap_or_default(),
            _ => self.open(wanted, ty, &options),
        }
    }

    /// A value that equals none of the `others`.
    fn open(&mut self, wanted: &Wanted<'_>, ty: &Type, others: &[Pick]) -> Value {
        let name = &wanted.name;
        let is_derived = wanted.uses.has(&Role::Derived);
        let usual = plausible::usual(wanted.node, name);
        let is_taken = |text: &str| others.contains(&Pick::Is(Literal::Text(text.to_owned())));
        if let Some(usual) = usual.filter(|usual| !is_taken(usual) && *ty != Type::Number) {
            return usual.into();
        }
        let marker = self.markers.mark(name);
        let mut text = match plausible::arn(wanted.node, name).filter(|_| *ty != Type::Number) {
            Some((service, kind)) => self.markers.mark_arn(name, service, kind),
            None => marker.clone(),
        };
        if is_derived {
            self.derived.insert(name.clone());
            if self.is_varied {
                text = text.replace(&marker, &varied(&marker));
            }
        }
        match text.parse::<u64>() {
            Ok(number) if *ty == Type::Number => number.into(),
            _ => text.into(),
        }
    }
}

fn is_condition(role: &Role) -> bool {
    matches!(role, Role::Truth | Role::Is(Kind::Bool))
}

/// A marker with every digit changed, so that nothing computed from it stays the same.
pub(crate) fn varied(marker: &str) -> String {
    let other = |digit: char| char::from_digit((digit.to_digit(10)? + 5) % 10, 10);
    marker.chars().filter_map(other).collect()
}

/// The values that a validation of the form `contains([...], var.NAME)` allows.
pub(super) fn allowed(variable: &Block) -> Option<Vec<Literal>> {
    variable.blocks_of("validation").find_map(|validation| {
        let text = Text::of(validation.attribute("condition")?).text;
        let Expr::Call(call) = syntax::expression(&text).ok()?.expr else { return None };
        let ("contains", [Expr::Tuple(items), Expr::Reference(Reference::Variable(name))]) =
            (call.name.as_str(), &call.arguments[..])
        else {
            return None;
        };
        let literal = |item: &Expr| match item {
            Expr::Literal(literal) => Some(literal.clone()),
            _ => None,
        };
        let items: Vec<Literal> = items.iter().map(literal).collect::<Option<_>>()?;
        Some(items).filter(|items| !items.is_empty() && variable.labels.first() == Some(name))
    })
}
