//! What differs between the current and the wanted value.

use crate::tree::leaves::{Leaves, decoded, scalar_text};
use crate::tree::pairing::Pairing;
use serde_json::Value;
use std::collections::{HashMap, VecDeque};

/// Whether two values mean the same. Only within JSON text does null differ from a missing key.
pub(super) fn same(a: &Value, b: &Value, is_json: bool) -> bool {
    match (a, b) {
        (Value::Number(_), Value::Number(_)) => scalar_text(a) == scalar_text(b),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b, is_json))
        }
        (Value::Object(_), Value::Object(_)) => differences(a, b, is_json).next().is_none(),
        _ if a == b => true,
        _ if is_json || !(a.is_string() || b.is_string()) => false,
        _ => decoded(a).zip(decoded(b)).is_some_and(|(a, b)| same(&a, &b, true)),
    }
}

/// A key whose value changes. `None` is for a key that is not set.
#[derive(PartialEq)]
pub(super) struct Difference<'a> {
    pub(super) key: &'a str,
    pub(super) current: Option<&'a Value>,
    pub(super) wanted: Option<&'a Value>,
}

pub(super) fn differences<'a>(
    current: &'a Value,
    wanted: &'a Value,
    is_json: bool,
) -> impl Iterator<Item = Difference<'a>> {
    let keys = |value: &'a Value| value.as_object().into_iter().flat_map(|it| it.keys());
    let removed = keys(current).filter(|key| wanted.get(key).is_none());
    keys(wanted).chain(removed).filter_map(move |key| {
        let set = |value: &'a Value| value.get(key).filter(|it| is_json || !it.is_null());
        let difference = Difference { key, current: set(current), wanted: set(wanted) };
        match (difference.current, difference.wanted) {
            (Some(a), Some(b)) if same(a, b, is_json) => None,
            (None, None) => None,
            _ => Some(difference),
        }
    })
}

/// For each wanted item, the current item that it stems from, unless it is new.
pub(super) fn origins(current: &[Value], wanted: &[Value]) -> Vec<Option<usize>> {
    let mut equals: HashMap<String, VecDeque<usize>> = HashMap::new();
    // An item that stays where it is must not lose its place to an equal one.
    let stays = |index: usize| current.len() == wanted.len() && current[index] == wanted[index];
    for (index, item) in current.iter().enumerate().filter(|(index, _)| !stays(*index)) {
        equals.entry(item.to_string()).or_default().push_back(index);
    }
    let equal = |(index, item): (usize, &Value)| {
        if stays(index) { Some(index) } else { equals.get_mut(&item.to_string())?.pop_front() }
    };
    let mut origins: Vec<_> = wanted.iter().enumerate().map(equal).collect();
    let mut is_taken = vec![false; current.len()];
    origins.iter().flatten().for_each(|&index| is_taken[index] = true);

    let leaves = |item: &Value, is_paired: bool| {
        if is_paired || item.is_string() { Leaves::default() } else { Leaves::of_value(item) }
    };
    let left: Vec<_> =
        current.iter().zip(&is_taken).map(|(it, taken)| leaves(it, *taken)).collect();
    let right: Vec<_> =
        wanted.iter().zip(&origins).map(|(it, from)| leaves(it, from.is_some())).collect();
    for (origin, similar) in origins.iter_mut().zip(Pairing::by_leaves(&left, &right).partners) {
        if let Some(index) = similar {
            (*origin, is_taken[index]) = (similar, true);
        }
    }

    // An item that is unlike any other replaces the one that stood in its place.
    let mut next = 0;
    for origin in &mut origins {
        if origin.is_none() && is_taken.get(next) == Some(&false) {
            (*origin, is_taken[next]) = (Some(next), true);
        }
        next = origin.map_or(next, |index| index + 1);
    }
    origins
}
