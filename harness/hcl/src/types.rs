//! The type constraints of variables, which convert their values.

use super::evaluator::{Evaluator, Frame};
use super::value::Value;
use crate::text::Problem;
use hcl_edit::expr::{Expression, Object};

/// The name and arguments of a type: `list` and `string` for `list(string)`.
fn parts(constraint: &Expression) -> (&str, Vec<&Expression>) {
    match constraint {
        Expression::Variable(name) => (name.as_str(), Vec::new()),
        Expression::FuncCall(call) => (call.name.name.as_str(), call.args.iter().collect()),
        _ => ("any", Vec::new()),
    }
}

impl Evaluator<'_> {
    /// `value` as the type that `constraint` writes.
    pub(super) fn constrain(
        &mut self,
        value: Value,
        constraint: &Expression,
        frame: &Frame,
    ) -> Result<Value, Problem> {
        if matches!(value, Value::Null | Value::Unknown) {
            return Ok(value);
        }
        let (name, arguments) = parts(constraint);
        self.deeper(constraint, frame, |this| match (name, &arguments[..]) {
            ("string", []) => frame.at(constraint, value.text().map(Value::String)),
            ("number", []) => frame.at(constraint, value.number().and_then(Value::float)),
            ("bool", []) => frame.at(constraint, value.flag().map(Value::Bool)),
            ("list" | "set", [element]) => {
                let items = frame.at(constraint, value.items())?.iter();
                let items = items.map(|item| this.constrain(item.clone(), element, frame));
                let items = items.collect::<Result<_, _>>()?;
                Ok(if name == "set" { Value::set(items) } else { Value::List(items) })
            }
            ("tuple", [Expression::Array(elements)]) => {
                let pairs = frame.at(constraint, value.items())?.iter().zip(elements.iter());
                pairs.map(|(item, element)| this.constrain(item.clone(), element, frame)).collect()
            }
            ("map", [element]) => frame
                .at(constraint, value.members())?
                .iter()
                .map(|(key, item)| Ok((key.clone(), this.constrain(item.clone(), element, frame)?)))
                .collect(),
            ("object", [Expression::Object(fields)]) => {
                frame.at(constraint, value.members())?;
                this.constrain_object(&value, fields, frame)
            }
            _ => Ok(value),
        })
    }

    fn constrain_object(
        &mut self,
        value: &Value,
        fields: &Object,
        frame: &Frame,
    ) -> Result<Value, Problem> {
        let field =
            |(key, constraint): (&hcl_edit::expr::ObjectKey, &hcl_edit::expr::ObjectValue)| {
                let name = key.as_ident().map_or("", |name| name.as_str());
                let (given, constraint) = (value.get(name).cloned(), constraint.expr());
                let (keyword, arguments) = parts(constraint);
                let (given, constraint) = match (given, keyword, &arguments[..]) {
                    (None | Some(Value::Null), "optional", [inner, default]) => {
                        (self.evaluate(default, frame)?, *inner)
                    }
                    (given, "optional", [inner, ..]) => (given.unwrap_or(Value::Null), *inner),
                    (Some(given), ..) => (given, constraint),
                    (None, ..) => {
                        return frame.at(constraint, Err(format!("the value lacks `{name}`")));
                    }
                };
                Ok((name.to_owned(), self.constrain(given, constraint, frame)?))
            };
        fields.iter().map(field).collect()
    }
}
