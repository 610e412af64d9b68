//! References to variables, locals and resources, and the steps that follow them.

use crate::evaluator::{Evaluator, Frame};
use crate::text::Problem;
use crate::types::Type;
use crate::value::Value;
use hcl_edit::Decorated;
use hcl_edit::expr::{Expression, Traversal, TraversalOperator as Operator};
use std::rc::Rc;

/// The names with which a reference starts: `a`, `b` and `c` for `a.b.c[0].d`.
pub(crate) fn leading_names(traversal: &Traversal) -> Vec<&str> {
    let Expression::Variable(root) = &traversal.expr else { return Vec::new() };
    let names = traversal.operators.iter().map_while(|operator| match operator.value() {
        Operator::GetAttr(name) => Some(name.as_str()),
        _ => None,
    });
    std::iter::once(root.as_str()).chain(names).collect()
}

/// A whole value, and the names that lead to a part of it.
type Within<'n> = (Rc<Value>, Vec<&'n str>);

impl Evaluator<'_> {
    pub(crate) fn traversal(&mut self, node: &Traversal, frame: &Frame) -> Result<Value, Problem> {
        let names = leading_names(node);
        if let Some(bound) = names.first().and_then(|root| frame.lookup(root)) {
            return self.follow(bound, &node.operators, frame);
        }
        let [root, name, ..] = names[..] else {
            let start = self.evaluate(&node.expr, frame)?;
            return self.follow(&start, &node.operators, frame);
        };
        let (module, address, steps) =
            (self.module, format!("{root}.{name}"), &node.operators[1..]);
        let why = match root {
            "path" => return self.follow(&Value::string("."), steps, frame),
            "terraform" if name == "workspace" => {
                // A caller that takes no stand-ins runs the configuration itself.
                if (self.scope().stand_in)(&address) == Value::Unknown {
                    return Ok(Value::string("default"));
                }
                "is chosen when Terraform runs"
            }
            "local" | "var" if let Some(value) = self.named(root, name, node, frame)? => {
                return self.follow(&value, steps, frame);
            }
            "var" if module.variables.contains_key(name) => "has no default",
            "data" => "comes from a data source",
            "ephemeral" => "comes from an ephemeral resource",
            "module" => "comes from another module",
            _ if let Some(resource) = self.scope().resources.get(&address) => {
                return self.follow(resource, steps, frame);
            }
            _ if module.resource(&address).is_some() => "is known only after apply",
            _ => "is not declared",
        };
        let whole = names.join(".");
        let problem = || frame.source.problem(node, format!("{whole} {why}"));
        Ok(self.leave_open(whole.clone(), problem))
    }

    /// The local or the variable that `node` lies in, with the names that lead to it there, so that
    /// it need not be copied.
    pub(crate) fn shared<'n>(
        &mut self,
        node: &'n Expression,
        frame: &Frame,
    ) -> Result<Option<Within<'n>>, Problem> {
        let Expression::Traversal(node) = node else { return Ok(None) };
        match &leading_names(node)[..] {
            [root, name, inner @ ..]
                if node.operators.len() == inner.len() + 1 && frame.lookup(root).is_none() =>
            {
                Ok(self.named(root, name, node, frame)?.map(|value| (value, inner.to_vec())))
            }
            _ => Ok(None),
        }
    }

    /// The value of the local or the variable `root.name`, if it has one.
    fn named(
        &mut self,
        root: &str,
        name: &str,
        node: &Traversal,
        frame: &Frame,
    ) -> Result<Option<Rc<Value>>, Problem> {
        let (module, address) = (self.module, format!("{root}.{name}"));
        match root {
            "local" if let Some(local) = module.locals.get(name) => {
                let compute =
                    |this: &mut Self| this.evaluate(&local.node, &Frame::new(&local.source));
                self.cached(address, node, frame, compute).map(Some)
            }
            "var"
                if let Some(variable) = module.variables.get(name)
                    && (module.inputs.contains_key(name)
                        || variable.node.body.has_attribute("default")) =>
            {
                self.cached(address, node, frame, |this| this.variable(variable)).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The value of a local or variable, which `compute` works out at its first use.
    fn cached(
        &mut self,
        address: String,
        node: &Traversal,
        frame: &Frame,
        compute: impl FnOnce(&mut Self) -> Result<Value, Problem>,
    ) -> Result<Rc<Value>, Problem> {
        if let Some(constant) = self.module.constants.get(&address) {
            return Ok(constant);
        }
        if let Some(cached) = self.cache.get(&address) {
            self.scope_uses += 1;
            if self.from_stand_ins.contains(&address) {
                self.stand_in_uses += 1;
            }
            return frame
                .at(node, cached.clone().ok_or_else(|| format!("{address} refers to itself")));
        }
        self.cache.insert(address.clone(), None);
        let (uses, outside) = (self.stand_in_uses, (self.scope_uses, self.sensitive.len()));
        let value = compute(self);
        self.cache.remove(&address);
        let value = Rc::new(value?);
        if self.stand_in_uses > uses {
            self.from_stand_ins.insert(address.clone());
        }
        if (self.scope_uses, self.sensitive.len()) == outside {
            self.module.constants.keep(&address, &value);
        }
        self.cache.insert(address, Some(Rc::clone(&value)));
        Ok(value)
    }

    fn follow(
        &mut self,
        mut value: &Value,
        mut steps: &[Decorated<Operator>],
        frame: &Frame,
    ) -> Result<Value, Problem> {
        while let [step, rest @ ..] = steps {
            if let Some(origin) = self.stand_ins.in_scalar(value) {
                let written: String = steps.iter().map(|it| frame.source.text_of(it)).collect();
                return Ok(self.derive(&origin, &written, std::slice::from_ref(value)));
            }
            let key = match step.value() {
                _ if *value == Value::Unknown => break,
                Operator::GetAttr(name) => Value::string(name),
                Operator::LegacyIndex(index) => Value::Number((*index.value()).into()),
                Operator::Index(index) => self.evaluate(index, frame)?,
                Operator::FullSplat(_) => return self.splat(value, rest, frame),
                Operator::AttrSplat(_) => {
                    let is_name = |step: &&Decorated<_>| matches!(***step, Operator::GetAttr(_));
                    let (names, rest) = rest.split_at(rest.iter().take_while(is_name).count());
                    let items = self.splat(value, names, frame)?;
                    return self
                        .within_limits(step, frame, |this| this.follow(&items, rest, frame));
                }
            };
            let found = element(value, &key);
            let in_keys = || found.as_ref().err().and_then(|_| self.stand_ins.in_many_keys(value));
            if let Some(origin) = self.stand_ins.in_scalar(&key).or_else(in_keys) {
                let written: String = steps.iter().map(|it| frame.source.text_of(it)).collect();
                return Ok(self.derive(&origin, &written, &[value.clone(), key]));
            }
            if found.is_err() && frame.at(step, self.is_sensitive(&key))? {
                return Err(frame.source.problem(step, "there is nothing at this sensitive key"));
            }
            (value, steps) = (frame.at(step, found)?, rest);
        }
        Ok(value.clone())
    }

    fn splat(
        &mut self,
        value: &Value,
        steps: &[Decorated<Operator>],
        frame: &Frame,
    ) -> Result<Value, Problem> {
        let items = match value {
            Value::Null(_) => &[],
            _ => value.items().unwrap_or(std::slice::from_ref(value)),
        };
        let results = match steps.first() {
            None => Value::Tuple(items.to_vec()),
            Some(first) => self.within_limits(first, frame, |this| {
                items.iter().map(|item| this.follow(item, steps, frame)).collect()
            })?,
        };
        let (Value::List(element, _) | Value::Set(element, _)) = value else { return Ok(results) };
        // A list or set gives a list, which needs an element type even if it is empty.
        let element = steps.iter().fold(&**element, |element, step| match step.value() {
            Operator::GetAttr(name) => element.attribute(name),
            _ => &Type::Any,
        });
        let list = Type::List(Box::new(element.clone()));
        Ok(results.convert(&list).unwrap_or(results))
    }
}

fn element<'v>(collection: &'v Value, key: &Value) -> Result<&'v Value, String> {
    match collection {
        _ if *key == Value::Unknown => Ok(&Value::Unknown),
        Value::Tuple(items) | Value::List(_, items) => {
            let index = key.index()?;
            items
                .get(index)
                .ok_or_else(|| format!("a list of {} has no index {index}", items.len()))
        }
        Value::Object(attributes) | Value::Map(_, attributes) => {
            let key = key.text()?;
            attributes.get(&key).ok_or_else(|| format!("there is no attribute or key `{key}`"))
        }
        _ => Err(collection.instead_of("a list or a map")),
    }
}
