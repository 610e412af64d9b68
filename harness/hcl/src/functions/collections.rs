//! The functions on lists, maps and numbers, and the conversions.

use super::{Outcome, Value};
use std::collections::{BTreeMap, HashSet};

/// Terraform's own limit on the length of a range.
const MAX_RANGE: usize = 1024;

pub(super) fn call(name: &str, arguments: &[Value]) -> Outcome {
    let is_set = |value: &&Value| **value != Value::Null && **value != Value::string("");
    Ok(Some(match (name, arguments) {
        ("tostring" | "tonumber" | "tobool" | "tolist" | "toset" | "tomap", [Value::Null]) => {
            Value::Null
        }
        ("tostring", [value]) => Value::String(value.text()?),
        ("tonumber", [value]) => Value::float(value.number()?)?,
        ("tobool", [value]) => Value::Bool(value.flag()?),
        ("tolist", [list]) => Value::List(unified(list.items()?.to_vec())),
        ("toset", [list]) => Value::set(unified(list.items()?.to_vec())),
        ("tomap", [map]) => {
            let values = unified(map.members()?.values().cloned().collect());
            map.members()?.keys().cloned().zip(values).collect()
        }
        ("nonsensitive", [value]) => value.clone(),

        ("length", [Value::String(text)]) => text.chars().count().into(),
        ("length", [Value::Object(members)]) => members.len().into(),
        ("length", [list]) => list.items()?.len().into(),
        ("concat", lists) => {
            let lists = lists.iter().map(Value::items).collect::<Result<Vec<_>, _>>()?;
            Value::List(lists.concat())
        }
        ("flatten", [list]) => list.items()?.iter().flat_map(leaves).collect(),
        ("element", [list, index]) => {
            let index = index.index()?.checked_rem(list.items()?.len());
            list.items()?[index.ok_or("the list is empty")?].clone()
        }
        ("slice", [list, start, end]) => {
            let part = list.items()?.get(start.index()?..end.index()?);
            Value::List(part.ok_or("the range lies outside the list")?.to_vec())
        }
        ("contains", [list, value]) => Value::Bool(list.items()?.contains(value)),
        ("compact", [list]) => {
            texts(list.items()?.iter().filter(is_set))?.into_iter().map(Value::String).collect()
        }
        ("distinct", [list]) => {
            let mut seen = HashSet::new();
            list.items()?.iter().filter(|item| seen.insert(item.to_json())).cloned().collect()
        }
        ("sort", [list]) => {
            let mut sorted = texts(list.items()?)?;
            sorted.sort();
            sorted.into_iter().map(Value::String).collect()
        }
        ("reverse", [list]) => list.items()?.iter().rev().cloned().collect(),
        ("coalesce", values) => {
            unified(values.to_vec()).iter().find(is_set).ok_or("every argument is empty")?.clone()
        }

        ("merge", maps) => {
            let mut merged = BTreeMap::new();
            for map in maps.iter().filter(|map| **map != Value::Null) {
                merged.extend(map.members()?.clone());
            }
            Value::Object(merged)
        }
        ("lookup", [map, key, default @ ..]) if default.len() <= 1 => {
            map.members()?.get(&key.text()?).or(default.first()).ok_or("no such key")?.clone()
        }
        ("keys", [map]) => map.members()?.keys().cloned().map(Value::String).collect(),
        ("values", [map]) => map.members()?.values().cloned().collect(),
        ("zipmap", [keys, values]) if keys.items()?.len() == values.items()?.len() => {
            texts(keys.items()?)?.into_iter().zip(values.items()?.iter().cloned()).collect()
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

pub(super) fn texts<'a>(
    values: impl IntoIterator<Item = &'a Value>,
) -> Result<Vec<String>, String> {
    values.into_iter().map(Value::text).collect()
}

/// The elements of a list share a type, so one string among them makes strings of the rest.
fn unified(values: Vec<Value>) -> Vec<Value> {
    if !values.iter().any(|value| matches!(value, Value::String(_))) {
        return values;
    }
    values.into_iter().map(|value| value.text().map_or(value, Value::String)).collect()
}

fn leaves(value: &Value) -> Vec<Value> {
    value
        .items()
        .map_or_else(|_| vec![value.clone()], |items| items.iter().flat_map(leaves).collect())
}

fn range(start: usize, end: usize) -> Result<Value, String> {
    if end - start > MAX_RANGE {
        return Err(format!("a range has at most {MAX_RANGE} numbers"));
    }
    Ok((start..end).map(Value::from).collect())
}
