//! What each kind of expression asks of its operands.

use super::{Binding, Demand, Env, Tracer};
use crate::known::Known;
use crate::syntax::{Expr, For, Operator};
use crate::usage::{Kind, Literal, Role, Step};
use permadiff_hcl as hcl;

impl Tracer<'_> {
    pub(super) fn expression(&mut self, env: Env<'_>, expr: &Expr, demand: &Demand) {
        match expr {
            Expr::Literal(_) => {}
            Expr::Template(parts) => self.text(env, parts, &demand.unlisted()),
            Expr::Tuple(items) => self.tuple(env, items, demand),
            Expr::Object(members) => self.object(env, members, &demand.unlisted()),
            // A name can always be evaluated. Its expression fails by itself, if at all.
            Expr::Bound(_) | Expr::Reference(_) if demand.is_attempt() => {}
            Expr::Bound(name) => self.bound(env, name, demand),
            Expr::Reference(reference) => self.reference(env, reference, demand),
            Expr::Index(base, key) => self.index(env, base, key, demand),
            Expr::Conditional(parts) => {
                let [condition, one, other] = &**parts;
                self.visit(env, condition, &demand.operand(Role::Truth).perhaps());
                for (result, beside) in [(one, other), (other, one)] {
                    self.visit(env, result, &demand.perhaps());
                    // The two results must convert to one type.
                    match beside {
                        Expr::Tuple(_) => self.visit(env, result, &Demand::kind(Kind::List)),
                        Expr::Object(_) => self.visit(env, result, &Demand::kind(Kind::Map)),
                        _ => {}
                    }
                }
            }
            Expr::Call(call) => self.call(env, call, demand),
            Expr::Operation(operator, operands) => self.operation(env, *operator, operands, demand),
            Expr::For(it) => self.iteration(env, it, demand),
        }
    }

    /// A string that is made of `parts`.
    pub(super) fn text(&mut self, env: Env<'_>, parts: &[Expr], demand: &Demand) {
        let has_text = parts.iter().any(|it| matches!(it, Expr::Literal(it) if !it.is_blank()));
        let is_decoded = demand.path.first() == Some(&Step::Decoded);
        let wanted = match &demand.role {
            Role::Presence | Role::Nullness | Role::Size if is_decoded => {
                demand.operand(Role::Flows)
            }
            Role::Presence => demand.operand(Role::Presence),
            role if role.is_deep() => demand.operand(role.clone()),
            Role::Equals(other) if other.is_blank() && is_decoded => demand.operand(Role::Flows),
            Role::Equals(other) if other.is_blank() && has_text => Demand::new(Role::Exists),
            Role::Size if has_text => Demand::new(Role::Exists),
            _ => demand.derived("a comparison of the text around it"),
        };
        for part in parts {
            self.visit(env, part, &wanted);
        }
    }

    fn tuple(&mut self, env: Env<'_>, items: &[Expr], demand: &Demand) {
        for (index, item) in items.iter().enumerate() {
            match demand.path.first() {
                None if demand.is_whole() || demand.is_attempt() => {
                    self.visit(env, item, &demand.part(Some(hcl::Step::Index(index))));
                }
                Some(Step::Index(wanted)) if *wanted == index => self.part(env, item, demand),
                Some(Step::Any | Step::Splat) => self.part(env, item, demand),
                Some(Step::Flat) => self.visit(env, item, demand),
                _ => {}
            }
        }
    }

    fn object(&mut self, env: Env<'_>, members: &[(Expr, Expr)], demand: &Demand) {
        for (key, value) in members {
            let name = match key {
                Expr::Literal(Literal::Text(name) | Literal::Number(name)) => Some(name),
                _ => None,
            };
            match (demand.path.first(), name) {
                (None, _) if demand.is_whole() || demand.is_attempt() => {
                    self.visit(env, key, &demand.part(None));
                    self.visit(env, value, &demand.part(name.cloned().map(hcl::Step::Key)));
                }
                (Some(Step::Name(wanted)), Some(name)) if wanted != name => {}
                (Some(Step::Name(wanted)), None) => {
                    let is_wanted = Role::Equals(Literal::Text(wanted.clone()));
                    self.visit(env, key, &demand.operand(is_wanted));
                    self.part(env, value, &demand.perhaps());
                }
                (Some(Step::Name(_) | Step::Any | Step::Index(_)), _) => {
                    self.part(env, value, demand);
                }
                (Some(Step::Key), _) => self.part(env, key, demand),
                _ => {}
            }
        }
    }

    /// `expr` is what the first step of `demand` leads to.
    fn part(&mut self, env: Env<'_>, expr: &Expr, demand: &Demand) {
        let rest = demand.rest();
        if !rest.is_attempt() {
            self.visit(env, expr, &rest);
        }
    }

    fn bound(&mut self, env: Env<'_>, name: &str, demand: &Demand) {
        for binding in std::iter::successors(env.binding, |binding| binding.outer) {
            let step = match &binding.name {
                None => Step::Name(name.to_owned()),
                Some((own, step)) if *own == name => step.clone(),
                Some(_) => continue,
            };
            return self.visit(binding.env, binding.collection, &demand.within(step));
        }
    }

    pub(super) fn index(&mut self, env: Env<'_>, base: &Expr, key: &Expr, demand: &Demand) {
        if let Known::Literal(known) = self.known(env, key) {
            self.visit(env, key, &Demand::new(Role::Exists));
            return self.visit(env, base, &demand.within(known.step()));
        }
        self.visit(env, base, &demand.within(Step::Any).perhaps());
        self.key(env, key, self.known(env, base).keys(), demand);
    }

    /// `key` is looked for among `candidates`, if those are known.
    pub(super) fn key(
        &mut self,
        env: Env<'_>,
        key: &Expr,
        candidates: Option<Vec<Literal>>,
        demand: &Demand,
    ) {
        self.visit(env, key, &Demand::new(Role::Exists));
        let Some(candidates) = candidates else {
            return self.visit(env, key, &demand.opaque("a lookup").perhaps());
        };
        for candidate in candidates {
            self.visit(env, key, &demand.operand(Role::Equals(candidate)).perhaps());
        }
    }

    fn operation(&mut self, env: Env<'_>, operator: Operator, operands: &[Expr], demand: &Demand) {
        for (position, operand) in operands.iter().enumerate() {
            let other = operands.get(position ^ 1).map(|it| self.known(env, it));
            let role = match (operator, other.unwrap_or_default()) {
                _ if demand.is_attempt() => Role::Presence,
                (Operator::Logic, _) => Role::Truth,
                (Operator::Arithmetic, _) => demand.derived("a calculation").role,
                // The idiom that strips the nulls from a map takes no made-up value for one.
                (Operator::Equality, Known::Literal(Literal::Null))
                    if matches!(operand, Expr::Bound(_)) && env.is_in_loop() =>
                {
                    Role::Nullness
                }
                (Operator::Equality, Known::Literal(other)) => Role::Equals(other),
                (Operator::Equality, Known::Tuple(it)) if it.is_empty() => Role::Size,
                (Operator::Equality, Known::Object(it)) if it.is_empty() => Role::Size,
                (_, Known::Literal(Literal::Number(bound))) => {
                    match (bound.as_str(), (operator == Operator::Above) == (position == 0)) {
                        ("0", true) | ("1", false) => Role::Equals(Literal::number(0)),
                        _ => Role::Opaque("a comparison".to_owned()),
                    }
                }
                _ => Role::Opaque("a comparison".to_owned()),
            };
            let wanted = demand.operand(role);
            let is_computed = operator == Operator::Arithmetic;
            self.visit(env, operand, &if is_computed { wanted } else { wanted.perhaps() });
        }
    }

    fn iteration(&mut self, env: Env<'_>, it: &For, demand: &Demand) {
        let collection = &it.collection;
        let name = it.key_name.as_deref().unwrap_or_default();
        let key = Binding { name: Some((name, Step::Key)), collection, env, outer: env.binding };
        let name = Some((it.value_name.as_str(), it.step.clone()));
        let value = Binding { name, collection, env, outer: Some(&key) };
        let inner = Env { binding: Some(&value), ..env };

        let mut demand = Demand { is_exact: false, ..demand.clone() };
        self.visit(env, collection, &Demand::new(Role::Exists));
        self.visit(env, collection, &demand.operand(Role::Nullness).within(it.step.clone()));
        if let Some(condition) = &it.condition {
            demand.is_conditional = true;
            if demand.role == Role::Exists {
                self.visit(inner, condition, &Demand::new(Role::Exists));
            }
            self.visit(inner, condition, &demand.operand(Role::Truth));
        }
        if it.key.is_some() {
            demand = demand.unlisted();
        }
        match (demand.path.first(), &it.key) {
            (None, key) if demand.is_whole() || demand.is_attempt() => {
                key.iter().chain([&it.value]).for_each(|part| self.visit(inner, part, &demand));
            }
            (None, _) | (Some(Step::Key), None) => {}
            (Some(Step::Key), Some(key)) => self.part(inner, key, &demand),
            (Some(Step::Flat), None) => self.visit(inner, &it.value, &demand),
            (Some(step), key) => {
                if let (Step::Name(wanted), Some(key)) = (step, key) {
                    let is_wanted = Role::Equals(Literal::Text(wanted.clone()));
                    self.visit(inner, key, &demand.operand(is_wanted));
                }
                let demand = if *step == Step::Any { demand.clone() } else { demand.perhaps() };
                self.part(inner, &it.value, &if it.is_grouped { demand.rest() } else { demand });
            }
        }
    }
}
