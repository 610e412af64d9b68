//! Arithmetic, comparison and logic.

use crate::value::Value;
use hcl_edit::Number;
use hcl_edit::expr::{BinaryOperator, UnaryOperator};

pub(crate) fn literal(number: &Number) -> Result<Value, String> {
    match (number.is_f64(), number.as_u64(), number.as_i64()) {
        (false, Some(whole), _) => Ok(Value::Number(whole.into())),
        (false, _, Some(whole)) => Ok(Value::Number(whole.into())),
        _ => Value::float(number.as_f64().unwrap_or(f64::NAN)),
    }
}

pub(crate) fn unary(operator: UnaryOperator, operand: &Value) -> Result<Value, String> {
    match (operator, operand) {
        (_, Value::Unknown) => Ok(Value::Unknown),
        (UnaryOperator::Neg, _) => Value::float(-operand.number()?),
        (UnaryOperator::Not, _) => Ok(Value::Bool(!operand.boolean()?)),
    }
}

/// Whether `left` is already the result, so that the right operand is not evaluated.
pub(crate) fn short_circuits(operator: BinaryOperator, left: &Value) -> bool {
    matches!(
        (operator, left),
        (BinaryOperator::And, Value::Bool(false)) | (BinaryOperator::Or, Value::Bool(true))
    )
}

pub(crate) fn binary(
    operator: BinaryOperator,
    left: &Value,
    right: &Value,
) -> Result<Value, String> {
    if !left.is_known() || !right.is_known() {
        return Ok(Value::Unknown);
    }
    Ok(Value::Bool(match operator {
        BinaryOperator::Eq => left.equals(right),
        BinaryOperator::NotEq => !left.equals(right),
        BinaryOperator::And => left.boolean()? & right.boolean()?,
        BinaryOperator::Or => left.boolean()? | right.boolean()?,
        BinaryOperator::Less => left.number()? < right.number()?,
        BinaryOperator::LessEq => left.number()? <= right.number()?,
        BinaryOperator::Greater => left.number()? > right.number()?,
        BinaryOperator::GreaterEq => left.number()? >= right.number()?,
        BinaryOperator::Plus => return Value::float(left.number()? + right.number()?),
        BinaryOperator::Minus => return Value::float(left.number()? - right.number()?),
        BinaryOperator::Mul => return Value::float(left.number()? * right.number()?),
        BinaryOperator::Div => return Value::float(left.number()? / right.number()?),
        BinaryOperator::Mod => return Value::float(left.number()? % right.number()?),
    }))
}
