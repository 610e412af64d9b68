//! Values on the wire.

use crate::error::Locate;
use crate::value::composed;
use crate::{Number, Problem, Type, Value, ValueError};
use rmpv::ValueRef as Wire;
use std::collections::BTreeMap;

/// Bounds all recursion over a decoded value. The reader counts two for each level of nesting.
const MAX_DEPTH: usize = 256;

/// Any extension means unknown; this is the plain one.
const UNKNOWN: Wire<'static> = Wire::Ext(0, &[0]);

/// Encodes a value.
pub fn encode(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, &to_wire(value)).expect("a Vec accepts every write");
    bytes
}

fn to_wire(value: &Value) -> rmpv::Value {
    match value {
        Value::Null => rmpv::Value::Nil,
        Value::Unknown => UNKNOWN.to_owned(),
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => {
            number.as_i64().map_or_else(|| number.to_string().into(), Into::into)
        }
        Value::String(text) => text.as_str().into(),
        Value::List(_) | Value::Set(_) => value.elements().iter().map(to_wire).collect(),
        Value::Map(members) | Value::Object(members) => rmpv::Value::Map(
            members.iter().map(|(name, value)| (name.as_str().into(), to_wire(value))).collect(),
        ),
        Value::Dynamic(ty, value) => {
            rmpv::Value::Array(vec![ty.to_json().to_string().into_bytes().into(), to_wire(value)])
        }
    }
}

/// Decodes a value of the given type. Safe on any bytes.
pub fn decode(mut bytes: &[u8], ty: &Type) -> Result<Value, ValueError> {
    match rmpv::decode::read_value_ref_with_max_depth(&mut bytes, MAX_DEPTH) {
        Ok(wire) if bytes.is_empty() => from_wire(&wire, ty),
        _ => Err(Problem::Expected("one whole msgpack value of moderate depth").into()),
    }
}

fn from_wire(wire: &Wire<'_>, ty: &Type) -> Result<Value, ValueError> {
    let mismatch = || ValueError::from(Problem::Expected(ty.noun()));
    Ok(match (ty, wire) {
        (_, Wire::Nil) => Value::Null,
        (_, Wire::Ext(..)) => Value::Unknown,
        (Type::Bool, Wire::Boolean(flag)) => Value::Bool(*flag),
        (Type::Number, _) => Value::Number(number(wire).ok_or_else(mismatch)?),
        (Type::String, _) => Value::string(text(wire).ok_or_else(mismatch)?),
        (Type::List(element), Wire::Array(items)) => {
            Value::List(elements(items, std::iter::repeat(&**element))?)
        }
        (Type::Set(element), Wire::Array(items)) => {
            Value::Set(elements(items, std::iter::repeat(&**element))?)
        }
        (Type::Tuple(types), Wire::Array(items)) if types.len() == items.len() => {
            Value::List(elements(items, types.iter())?)
        }
        (Type::Map(element), Wire::Map(entries)) => {
            let mut members = BTreeMap::new();
            for (key, item) in entries {
                let key = text(key).ok_or_else(mismatch)?;
                members.insert(composed(key), from_wire(item, element).at_key(key)?);
            }
            Value::Map(members)
        }
        (Type::Object(types), Wire::Map(entries)) => object(entries, types)?,
        (Type::Dynamic, Wire::Array(pair)) => {
            let [actual, item] = pair.as_slice() else { return Err(mismatch()) };
            let actual = text(actual).and_then(|json| Type::parse(json.as_bytes()));
            let actual = actual.ok_or_else(mismatch)?;
            match from_wire(item, &actual)? {
                untyped @ (Value::Null | Value::Unknown) => untyped,
                value => Value::Dynamic(actual, Box::new(value)),
            }
        }
        _ => return Err(mismatch()),
    })
}

fn elements<'a, C: FromIterator<Value>>(
    items: &[Wire<'_>],
    types: impl Iterator<Item = &'a Type>,
) -> Result<C, ValueError> {
    let typed = items.iter().zip(types).enumerate();
    typed.map(|(index, (item, ty))| from_wire(item, ty).at_index(index)).collect()
}

fn object(
    entries: &[(Wire<'_>, Wire<'_>)],
    types: &BTreeMap<String, Type>,
) -> Result<Value, ValueError> {
    let mut members = BTreeMap::new();
    for (name, item) in entries {
        let name = text(name).ok_or(Problem::Expected("an object"))?;
        let ty = types.get(name).ok_or_else(|| Problem::UnknownAttribute.into());
        let value = ty.and_then(|ty| from_wire(item, ty)).in_attribute(name)?;
        members.insert(name.to_owned(), value);
    }
    match types.keys().find(|name| !members.contains_key(*name)) {
        Some(name) => Err(Problem::Missing.into()).in_attribute(name),
        None => Ok(Value::Object(members)),
    }
}

fn number(wire: &Wire<'_>) -> Option<Number> {
    match wire {
        Wire::Integer(integer) => Number::parse(&integer.to_string()),
        Wire::F32(float) => Number::from_f64(f64::from(*float)),
        Wire::F64(float) => Number::from_f64(*float),
        _ => Number::parse(text(wire)?),
    }
}

fn text<'a>(wire: &'a Wire<'_>) -> Option<&'a str> {
    match wire {
        Wire::String(text) => text.as_str(),
        Wire::Binary(bytes) => str::from_utf8(bytes).ok(),
        _ => None,
    }
}
