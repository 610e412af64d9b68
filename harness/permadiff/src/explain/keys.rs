//! Places in a resource, by their keys alone.
//!
//! A plan lists the elements of a set in another order on each side, so an index says little.

use permadiff_engine::path::{Path, Step};
use serde_json::Value;
use std::collections::BTreeSet;

/// The attribute names and map keys on the way to a value.
pub(super) type Keys = Vec<String>;

pub(super) fn of_path(path: &Path) -> Keys {
    let key = |step: &Step| match step {
        Step::Key(key) => Some(key.clone()),
        Step::Index(_) => None,
    };
    path.0.iter().filter_map(key).collect()
}

#[derive(Clone, Debug, Default)]
pub(super) struct Places(pub(super) BTreeSet<Keys>);

impl Places {
    /// Adds the places at which `marks`, such as a plan's `after_unknown`, holds `true`.
    pub(super) fn add_marked(&mut self, marks: &Value) {
        each_leaf(marks, &mut |keys, leaf| {
            if *leaf == true && !self.0.contains(keys) {
                self.0.insert(keys.to_vec());
            }
        });
    }

    /// The places in a plan's `replace_paths`.
    pub(super) fn listed(paths: &Value) -> Self {
        let keys = |path: &Value| {
            let steps = path.as_array().into_iter().flatten();
            steps.filter_map(Value::as_str).map(str::to_owned).collect()
        };
        Self(paths.as_array().into_iter().flatten().map(keys).collect())
    }

    /// The number of keys in the outermost place that is `keys` or lies around it.
    pub(super) fn depth_around(&self, keys: &[String]) -> Option<usize> {
        (0..=keys.len()).find(|&depth| self.0.contains(&keys[..depth]))
    }

    pub(super) fn covers(&self, keys: &[String]) -> bool {
        self.depth_around(keys).is_some()
    }

    /// Whether a place is `keys`, lies around it or lies inside it.
    pub(super) fn touches(&self, keys: &[String]) -> bool {
        let next = self.0.range(keys.to_vec()..).next();
        self.covers(keys) || next.is_some_and(|it| it.starts_with(keys))
    }
}

/// Visits each string, number and bool in `value`.
pub(super) fn each_leaf<'a>(value: &'a Value, visit: &mut impl FnMut(&[String], &'a Value)) {
    fn walk<'a>(value: &'a Value, keys: &mut Keys, visit: &mut impl FnMut(&[String], &'a Value)) {
        match value {
            Value::Null => {}
            Value::Array(items) => items.iter().for_each(|item| walk(item, keys, visit)),
            Value::Object(members) => {
                for (key, member) in members {
                    keys.push(key.clone());
                    walk(member, keys, visit);
                    keys.pop();
                }
            }
            leaf => visit(keys, leaf),
        }
    }
    walk(value, &mut Vec::new(), visit);
}

/// The values that `keys` lead to in `value`, through every element of each list on the way.
pub(super) fn values_at<'a>(value: &'a Value, keys: &[String]) -> Vec<&'a Value> {
    match (value, keys) {
        (_, []) => vec![value],
        (Value::Array(items), _) => items.iter().flat_map(|item| values_at(item, keys)).collect(),
        (_, [key, rest @ ..]) => value.get(key).map(|it| values_at(it, rest)).unwrap_or_default(),
    }
}

/// The strings at `keys` in `value`, and inside what lies there.
pub(super) fn texts_at<'a>(value: &'a Value, keys: &[String]) -> Vec<&'a str> {
    let mut texts = Vec::new();
    for found in values_at(value, keys) {
        each_leaf(found, &mut |_, leaf| texts.extend(leaf.as_str()));
    }
    texts
}
