//! Conditions and loops.

use super::{Evaluator, Frame};
use crate::text::Problem;
use crate::types::Type;
use crate::value::Value;
use hcl_edit::expr::{Conditional, Expression, ForExpr};
use std::collections::BTreeMap;

impl Evaluator<'_> {
    /// The keys and values that a loop over `node` goes through, or `None` if it is unknown.
    pub(crate) fn entries(
        &mut self,
        node: &Expression,
        frame: &Frame,
    ) -> Result<Option<Vec<(Value, Value)>>, Problem> {
        let keep = |value: Value| {
            if value.attributes().is_err() && value.items().is_err() {
                return Err(value.instead_of("a list or a map"));
            }
            Ok(value)
        };
        let Some(collection) = self.evaluate_as(node, frame, keep)? else { return Ok(None) };
        // A loop is how the keys of a sensitive map become values.
        if let Ok(attributes) = collection.attributes()
            && frame.at(node, self.is_sensitive(&collection))?
        {
            self.sensitive.push(Value::string_list(attributes.keys().cloned()));
        }
        frame.at(node, collection.entries()).map(Some)
    }

    pub(super) fn conditional(
        &mut self,
        node: &Conditional,
        frame: &Frame,
    ) -> Result<Value, Problem> {
        let (taken, other) =
            match self.evaluate_as(&node.cond_expr, frame, |test| test.boolean())? {
                None => return Ok(Value::Unknown),
                Some(true) => (&node.true_expr, &node.false_expr),
                Some(false) => (&node.false_expr, &node.true_expr),
            };
        let value = self.evaluate(taken, frame)?;
        // Both branches are converted to one type. That never changes a string.
        if matches!(value, Value::String(_) | Value::Unknown) {
            return Ok(value);
        }
        let common = Type::unify(vec![&value.type_of(), &self.type_of_unused(other, frame)?]);
        frame.at(taken, value.convert(&common))
    }

    /// The type of a branch that is not taken. It is `Any` if the branch fails, or if it needs a
    /// stand-in, whose type says nothing about the real value.
    fn type_of_unused(&mut self, node: &Expression, frame: &Frame) -> Result<Type, Problem> {
        let (open, uses) = (std::mem::take(&mut self.open), self.stand_in_uses);
        let value = self.try_evaluate(node, frame);
        self.open = open;
        self.is_undecided = false;
        if std::mem::replace(&mut self.stand_in_uses, uses) == uses {
            let value = value?.filter(|value| self.stand_ins.within(value).is_none());
            return Ok(value.map_or(Type::Any, |value| value.type_of()));
        }
        // These must be evaluated again when they are really used, to be reported as open.
        for address in self.from_stand_ins.drain() {
            self.cache.remove(&address);
        }
        Ok(Type::Any)
    }

    pub(super) fn for_expression(
        &mut self,
        node: &ForExpr,
        frame: &Frame,
    ) -> Result<Value, Problem> {
        let Some(entries) = self.entries(&node.intro.collection_expr, frame)? else {
            return Ok(Value::Unknown);
        };
        let key_name = node.intro.key_var.as_ref().map_or("", |name| name.as_str());
        let (mut items, mut attributes) = (Vec::new(), BTreeMap::<String, Vec<Value>>::new());
        for (key, value) in entries {
            let bindings = [(key_name, key), (node.intro.value_var.as_str(), value)];
            let frame = &frame.with(&bindings);
            if let Some(filter) = &node.cond {
                match self.evaluate_as(&filter.expr, frame, |test| test.boolean())? {
                    None => return Ok(Value::Unknown),
                    Some(false) => continue,
                    Some(true) => {}
                }
            }
            let item = self.evaluate(&node.value_expr, frame)?;
            let Some(key_node) = &node.key_expr else {
                items.push(item);
                continue;
            };
            let Some(key) = self.evaluate_as(key_node, frame, |key| key.text())? else {
                return Ok(Value::Unknown);
            };
            let group = attributes.entry(key).or_default();
            if !node.grouping && !group.is_empty() {
                return Err(frame.source.problem(key_node, "two items give the same key"));
            }
            group.push(item);
        }
        if node.key_expr.is_none() {
            return Ok(Value::Tuple(items));
        }
        let attribute = |mut group: Vec<Value>| {
            if node.grouping { Value::Tuple(group) } else { group.swap_remove(0) }
        };
        Ok(attributes.into_iter().map(|(key, group)| (key, attribute(group))).collect())
    }
}
