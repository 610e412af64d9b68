//! Whether a later value keeps what a plan promised of its unknowns, such as "not null".
//!
//! These refinements are read from the plan's msgpack, so that [`Value`] need not carry them.

use super::{Checked, require};
use crate::Value;
use crate::error::Locate;
use crate::msgpack::{number, read, text};
use rmpv::ValueRef as Wire;
use std::cmp::Ordering;

/// The msgpack extension of a refined unknown. It holds a map with the keys below.
const REFINED: i8 = 12;
const IS_NULL: u64 = 1;
const PREFIX: u64 = 2;
const LOWER_BOUND: u64 = 3;
const UPPER_BOUND: u64 = 4;
const MIN_LENGTH: u64 = 5;
const MAX_LENGTH: u64 = 6;

pub(crate) fn keeps_refinements(planned: &[u8], actual: &Value) -> Checked {
    read(planned).map_or(Ok(()), |planned| walk(&planned, actual))
}

fn walk(planned: &Wire<'_>, actual: &Value) -> Checked {
    match (planned, actual.bare()) {
        (_, Value::Unknown) => Ok(()),
        (Wire::Ext(REFINED, bytes), actual) => {
            let Some(Wire::Map(promises)) = read(bytes) else { return Ok(()) };
            let is_broken = |(key, detail): &(_, _)| holds(key, detail, actual) == Some(false);
            require(!promises.iter().any(is_broken), "what the plan promised of this unknown")
        }
        // Only a dynamic value starts with bytes, which are its type.
        (Wire::Array(pair), _) if matches!(pair[..], [Wire::Binary(_), _]) => {
            walk(&pair[1], actual)
        }
        (Wire::Array(items), Value::List(elements)) => {
            let mut pairs = items.iter().zip(elements).enumerate();
            pairs.try_for_each(|(index, (item, element))| walk(item, element).at_index(index))
        }
        (Wire::Array(items), set @ Value::Set(_)) => {
            let is_kept = |item| set.elements().iter().any(|element| walk(item, element).is_ok());
            require(items.iter().all(is_kept), "the planned elements")
        }
        (Wire::Map(entries), Value::Object(_) | Value::Map(_)) => {
            entries.iter().try_for_each(|(key, item)| {
                let key = text(key).unwrap_or_default();
                let checked = walk(item, actual.member(key));
                match actual.bare() {
                    Value::Map(_) => checked.at_key(key),
                    _ => checked.in_attribute(key),
                }
            })
        }
        _ => Ok(()),
    }
}

/// `None` if the promise says nothing of this value, or is of a kind that came later.
fn holds(key: &Wire<'_>, detail: &Wire<'_>, actual: &Value) -> Option<bool> {
    let length = || match actual {
        Value::Map(map) => Some(map.len() as u64),
        Value::List(list) => Some(list.len() as u64),
        Value::Set(_) if actual.is_known() => Some(actual.elements().len() as u64),
        _ => None,
    };
    Some(match (key.as_u64()?, detail, actual) {
        (IS_NULL, Wire::Boolean(is_null), _) => actual.is_null() == *is_null,
        (PREFIX, _, Value::String(actual)) => actual.starts_with(text(detail)?),
        (key @ (LOWER_BOUND | UPPER_BOUND), Wire::Array(bound), Value::Number(actual)) => {
            let [limit, Wire::Boolean(inclusive)] = &bound[..] else { return None };
            match actual.cmp(&number(limit)?) {
                Ordering::Less => key == UPPER_BOUND,
                Ordering::Equal => *inclusive,
                Ordering::Greater => key == LOWER_BOUND,
            }
        }
        (MIN_LENGTH, _, _) => length()? >= detail.as_u64()?,
        (MAX_LENGTH, _, _) => length()? <= detail.as_u64()?,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_promise_is_held_to() {
        let number = |whole: i64| Value::Number(whole.into());
        let list = |length| Value::List(vec![Value::Null; length]);
        for (promise, kept, broken) in [
            (&b"\x01\xc2"[..], number(1), Value::Null),
            (b"\x02\xa2ab", Value::string("abc"), Value::string("a")),
            (b"\x03\x92\x09\xc2", number(10), number(9)),
            (b"\x04\x92\x09\xc3", number(9), number(10)),
            (b"\x05\x02", list(2), list(1)),
            (b"\x06\x02", list(2), list(3)),
        ] {
            let planned = [&[0xc7, promise.len() as u8 + 1, 12, 0x81], promise].concat();
            assert_eq!(keeps_refinements(&planned, &kept), Ok(()));
            assert_eq!(keeps_refinements(&planned, &Value::Unknown), Ok(()));
            assert!(keeps_refinements(&planned, &broken).is_err(), "{broken:?}");
        }
    }
}
