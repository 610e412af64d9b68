//! The functions on lists, maps and numbers, and the conversions.

use super::{Outcome, Value};
use crate::types::Type;
use std::collections::{BTreeMap, HashSet};

/// Terraform's own limit on the length of a range.
const MAX_RANGE: usize = 1024;

pub(crate) fn call(name: &str, arguments: &[Value]) -> Outcome {
    let is_present = |value: &&Value| !value.is_null() && **value != Value::string("");
    Ok(Some(match (name, arguments) {
        ("tostring", [value]) => value.convert(&Type::String)?,
        ("tonumber", [value]) => value.convert(&Type::Number)?,
        ("tobool", [value]) => value.convert(&Type::Bool)?,
        ("tolist", [value]) => value.to_list()?,
        ("toset", [value]) => value.convert(&Type::Set(Type::Any.into()))?,
        ("tomap", [value]) => value.convert(&Type::Map(Type::Any.into()))?,
        ("nonsensitive", [value]) => value.clone(),

        ("length", [Value::String(text)]) => text.chars().count().into(),
        ("length", [Value::Object(items) | Value::Map(_, items)]) => items.len().into(),
        // An unknown element may turn out to equal another.
        ("length", [set @ Value::Set(_, items)]) if items.len() > 1 && !set.is_known() => {
            Value::Unknown
        }
        ("length", [list]) => list.items()?.len().into(),
        ("concat", lists) => {
            let items = lists.iter().map(Value::items).collect::<Result<Vec<_>, _>>()?;
            let joined = Value::Tuple(items.concat());
            let are_lists = lists.iter().all(|list| matches!(list, Value::List(..)));
            if are_lists { joined.convert(&common_type(lists))? } else { joined }
        }
        ("flatten", [list]) => list.items()?.iter().flat_map(leaves).collect(),
        ("element", [list, index]) => {
            let index = index.index()?.checked_rem(list.items()?.len());
            list.items()?[index.ok_or("the list is empty")?].clone()
        }
        ("slice", [list, start, end]) => {
            let part = list.items()?.get(start.index()?..end.index()?);
            same_kind(list, part.ok_or("the range lies outside the list")?.to_vec())
        }
        ("contains", [list, value]) => {
            Value::Bool(list.items()?.iter().any(|item| item.equals(value)))
        }
        ("compact", [list]) => Value::string_list(texts(list.items()?.iter().filter(is_present))?),
        ("distinct", [list]) => {
            let (list, mut seen) = (list.to_list()?, HashSet::new());
            let firsts = list.items()?.iter().filter(|item| seen.insert(item.to_json()));
            same_kind(&list, firsts.cloned().collect())
        }
        ("sort", [list]) => {
            let mut sorted = texts(list.items()?)?;
            sorted.sort();
            Value::string_list(sorted)
        }
        ("reverse", [list]) => same_kind(list, list.items()?.iter().rev().cloned().collect()),
        ("coalesce", values) => {
            let first = values.iter().find(is_present).ok_or("every argument is empty")?;
            // Next to a bare null, Terraform gives a common type only to primitive values.
            let keeps_type = values.contains(&Value::NULL) && first.text().is_err();
            if keeps_type { first.clone() } else { first.convert(&common_type(values))? }
        }

        ("merge", maps) => {
            let mut merged = BTreeMap::new();
            for map in maps.iter().filter(|map| !map.is_null()) {
                merged.extend(map.attributes()?.clone());
            }
            let types: Vec<_> = maps.iter().map(Value::type_of).collect();
            match types.first() {
                Some(first @ Type::Map(element)) if types.iter().all(|each| each == first) => {
                    Value::Map(element.clone(), merged)
                }
                _ => Value::Object(merged),
            }
        }
        ("lookup", [map, key, default @ ..]) if default.len() <= 1 => {
            let found = map.attributes()?.get(&key.text()?).or(default.first());
            match (map, found.ok_or("no such key")?) {
                (Value::Map(element, _), found) => found.convert(element).unwrap_or(found.clone()),
                (_, found) => found.clone(),
            }
        }
        ("keys", [Value::Map(_, items)]) => Value::string_list(items.keys().cloned()),
        ("keys", [object]) => object.attributes()?.keys().cloned().map(Value::String).collect(),
        ("values", [map]) => same_kind(map, map.attributes()?.values().cloned().collect()),
        ("zipmap", [keys, values]) if keys.items()?.len() == values.items()?.len() => {
            let pairs = texts(keys.items()?)?.into_iter().zip(values.items()?.iter().cloned());
            match values {
                Value::List(element, _) => Value::Map(element.clone(), pairs.collect()),
                _ => pairs.collect(),
            }
        }

        ("range", [end]) => range(0, end.index()?)?,
        ("range", [start, end]) if start.index()? <= end.index()? => {
            range(start.index()?, end.index()?)?
        }
        ("min" | "max", [first, rest @ ..]) => {
            let pick = if name == "min" { f64::min } else { f64::max };
            let best = |best, next: &Value| next.number().map(|next| pick(best, next));
            Value::float(rest.iter().try_fold(first.number()?, best)?)?
        }
        ("floor", [number]) => Value::float(number.number()?.floor())?,
        ("ceil", [number]) => Value::float(number.number()?.ceil())?,
        _ => return Ok(None),
    }))
}

pub(crate) fn texts<'a>(
    values: impl IntoIterator<Item = &'a Value>,
) -> Result<Vec<String>, String> {
    values.into_iter().map(Value::text).collect()
}

fn common_type(values: &[Value]) -> Type {
    let types: Vec<_> = values.iter().map(Value::type_of).collect();
    Type::unify(types.iter().collect())
}

/// `items` as a list if they come from a list, set or map, and otherwise as a tuple.
fn same_kind(origin: &Value, items: Vec<Value>) -> Value {
    match origin {
        Value::List(element, _) | Value::Set(element, _) | Value::Map(element, _) => {
            Value::List(element.clone(), items)
        }
        _ => Value::Tuple(items),
    }
}

fn leaves(value: &Value) -> Vec<Value> {
    match value.items() {
        Ok(items) => items.iter().flat_map(leaves).collect(),
        Err(_) => vec![value.clone()],
    }
}

fn range(start: usize, end: usize) -> Result<Value, String> {
    if end - start > MAX_RANGE {
        return Err(format!("a range has at most {MAX_RANGE} numbers"));
    }
    Ok(Value::List(Type::Number.into(), (start..end).map(Value::from).collect()))
}
