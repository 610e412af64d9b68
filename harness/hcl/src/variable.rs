//! Input variables: their values, declared types and optional attributes.

use crate::evaluator::{Evaluator, Frame};
use crate::module::Located;
use crate::text::Problem;
use crate::types::Type;
use crate::value::Value;
use hcl_edit::expr::{Expression, Object, ObjectKey};
use hcl_edit::structure::Block;

impl Evaluator<'_> {
    pub(crate) fn variable(&mut self, variable: &Located<Block>) -> Result<Value, Problem> {
        let frame = &Frame::new(&variable.source);
        let argument = |name| variable.node.body.get_attribute(name).map(|found| &found.value);
        let input = self.module.inputs.get(variable.node.labels[0].as_str());
        let mut value = match (input, argument("default")) {
            (Some(input), _) => self.evaluate(&input.node, &Frame::new(&input.source))?,
            (None, Some(default)) => self.evaluate(default, frame)?,
            (None, None) => Value::Unknown,
        };
        if let Some(constraint) = argument("type") {
            let filled = self.fill_defaults(&value, constraint, frame)?;
            value = frame.at(constraint, filled.convert(&declared_type(constraint)))?;
        }
        if argument("sensitive").and_then(Expression::as_bool) == Some(true) {
            self.sensitive.push(value.clone());
        }
        Ok(value)
    }

    /// Gives each object within `value` exactly the attributes that `constraint` declares.
    fn fill_defaults(
        &mut self,
        value: &Value,
        constraint: &Expression,
        frame: &Frame,
    ) -> Result<Value, Problem> {
        let (keyword, arguments) = split(constraint);
        self.within_limits(constraint, frame, |this| {
            let mut fill = |item, constraint| this.fill_defaults(item, constraint, frame);
            match (keyword, &arguments[..], value.items(), value.attributes()) {
                ("list" | "set", [element], Ok(items), _) => {
                    items.iter().map(|item| fill(item, element)).collect()
                }
                ("tuple", [Expression::Array(types)], Ok(items), _)
                    if types.len() == items.len() =>
                {
                    items.iter().zip(types.iter()).map(|(item, each)| fill(item, each)).collect()
                }
                ("map", [element], _, Ok(items)) => items
                    .iter()
                    .map(|(key, item)| Ok((key.clone(), fill(item, element)?)))
                    .collect(),
                ("object", [Expression::Object(types)], _, Ok(_)) => {
                    this.fill_object(value, types, frame)
                }
                _ => Ok(value.clone()),
            }
        })
    }

    fn fill_object(
        &mut self,
        value: &Value,
        types: &Object,
        frame: &Frame,
    ) -> Result<Value, Problem> {
        let mut filled = Vec::new();
        for (key, constraint) in types.iter() {
            let (name, constraint) = (attribute_name(key), constraint.expr());
            let (keyword, arguments) = split(constraint);
            let (given, constraint) = match (value.get(&name).cloned(), keyword, &arguments[..]) {
                (None | Some(Value::Null(_)), "optional", [inner, default]) => {
                    (self.evaluate(default, frame)?, *inner)
                }
                (given, "optional", [inner, ..]) => (given.unwrap_or(Value::NULL), *inner),
                (Some(given), ..) => (given, constraint),
                (None, ..) => {
                    return frame.at(constraint, Err(format!("the value lacks `{name}`")));
                }
            };
            filled.push((name, self.fill_defaults(&given, constraint, frame)?));
        }
        Ok(Value::from_iter(filled))
    }
}

fn declared_type(constraint: &Expression) -> Type {
    let (keyword, arguments) = split(constraint);
    let element = || Box::new(arguments.first().map_or(Type::Any, |it| declared_type(it)));
    match (keyword, &arguments[..]) {
        ("bool", _) => Type::Bool,
        ("number", _) => Type::Number,
        ("string", _) => Type::String,
        ("list", _) => Type::List(element()),
        ("set", _) => Type::Set(element()),
        ("map", _) => Type::Map(element()),
        ("optional", _) => *element(),
        ("tuple", [Expression::Array(types)]) => {
            Type::Tuple(types.iter().map(declared_type).collect())
        }
        ("object", [Expression::Object(types)]) => Type::Object(
            types.iter().map(|(key, it)| (attribute_name(key), declared_type(it.expr()))).collect(),
        ),
        _ => Type::Any,
    }
}

/// The keyword and arguments of a type: `list` and `string` for `list(string)`.
fn split(constraint: &Expression) -> (&str, Vec<&Expression>) {
    match constraint {
        Expression::Variable(name) => (name.as_str(), Vec::new()),
        Expression::FuncCall(call) => (call.name.name.as_str(), call.args.iter().collect()),
        _ => ("any", Vec::new()),
    }
}

fn attribute_name(key: &ObjectKey) -> String {
    key.as_ident().map_or("", |name| name.as_str()).to_owned()
}
