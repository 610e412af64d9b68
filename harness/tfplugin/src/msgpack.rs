//! Values on the wire.

use crate::error::Locate;
use crate::value::composed;
use crate::{Number, Problem, Type, Value, ValueError};
use rmp::encode::{ValueWriteError, write_array_len, write_bin, write_map_len, write_str};
use rmpv::ValueRef as Wire;
use rmpv::encode::write_value_ref;
use std::collections::BTreeMap;

/// Bounds all recursion over a decoded value. The reader counts two for each level of nesting.
const MAX_DEPTH: usize = 256;

/// Any extension means unknown; this is the plain one.
const UNKNOWN: Wire<'static> = Wire::Ext(0, &[0]);

pub fn encode(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(1024);
    write(&mut bytes, value).expect("a Vec accepts every write");
    bytes
}

fn write(out: &mut Vec<u8>, value: &Value) -> Result<(), ValueWriteError> {
    // No message of the protocol has room for more.
    let count = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
    match value {
        Value::Null => write_value_ref(out, &Wire::Nil),
        Value::Unknown => write_value_ref(out, &UNKNOWN),
        Value::Bool(flag) => write_value_ref(out, &Wire::Boolean(*flag)),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => write_value_ref(out, &whole.into()),
            None => write_str(out, &number.to_string()),
        },
        Value::String(text) => write_str(out, text),
        Value::List(_) | Value::Set(_) => {
            write_array_len(out, count(value.elements().len()))?;
            value.elements().iter().try_for_each(|element| write(out, element))
        }
        Value::Map(members) | Value::Object(members) => {
            write_map_len(out, count(members.len()))?;
            members.iter().try_for_each(|(name, member)| {
                write_str(out, name)?;
                write(out, member)
            })
        }
        Value::Dynamic(ty, value) => {
            write_array_len(out, 2)?;
            write_bin(out, ty.to_json().to_string().as_bytes())?;
            write(out, value)
        }
    }
}

/// Decodes a value of the given type. Safe on any bytes.
pub fn decode(bytes: &[u8], ty: &Type) -> Result<Value, ValueError> {
    let wire = read(bytes).ok_or(Problem::Expected("one whole msgpack value of moderate depth"))?;
    from_wire(&wire, ty)
}

pub(crate) fn read(mut bytes: &[u8]) -> Option<Wire<'_>> {
    let wire = rmpv::decode::read_value_ref_with_max_depth(&mut bytes, MAX_DEPTH).ok()?;
    bytes.is_empty().then_some(wire)
}

fn from_wire(wire: &Wire<'_>, ty: &Type) -> Result<Value, ValueError> {
    let mismatch = || ValueError::from(Problem::Expected(ty.noun()));
    Ok(match (ty, wire) {
        (_, Wire::Nil) => Value::Null,
        (_, Wire::Ext(..)) => Value::Unknown,
        (Type::Bool, Wire::Boolean(flag)) => Value::Bool(*flag),
        (Type::Number, _) => Value::Number(number(wire).ok_or_else(mismatch)?),
        // A Go string may hold any bytes, such as an image. Terraform's state file cannot keep them either.
        (Type::String, Wire::String(text)) => {
            Value::string(&String::from_utf8_lossy(text.as_bytes()))
        }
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
            Value::dynamic(&actual, from_wire(item, &actual)?).ok_or_else(mismatch)?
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

pub(crate) fn number(wire: &Wire<'_>) -> Option<Number> {
    match wire {
        Wire::Integer(integer) => Number::parse(&integer.to_string()),
        Wire::F32(float) => Number::from_f64(f64::from(*float)),
        Wire::F64(float) => Number::from_f64(*float),
        _ => Number::parse(text(wire)?),
    }
}

pub(crate) fn text<'a>(wire: &'a Wire<'_>) -> Option<&'a str> {
    match wire {
        Wire::String(text) => text.as_str(),
        Wire::Binary(bytes) => str::from_utf8(bytes).ok(),
        _ => None,
    }
}
