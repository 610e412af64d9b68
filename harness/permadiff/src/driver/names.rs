//! The names and ids that a trial's resources really have, against those that its case says.

use permadiff_engine::json::{change_strings, untyped};
use permadiff_engine::path::{Step, nodes};
use permadiff_engine::reference::{self, Reference};
use permadiff_engine::schema::Schema;
use serde_json::Value;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// Small letters and digits, the first a letter, are valid in nearly every kind of name.
static STEM: LazyLock<String> =
    LazyLock::new(|| format!("pd{:06x}", RandomState::new().hash_one(()) >> 40));

/// A prefix that no other resource has, of this run or of another on the same server.
pub(super) fn fresh_prefix() -> String {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    format!("{}{}x", *STEM, COUNT.fetch_add(1, Ordering::Relaxed))
}

/// `text` without any prefix that [`fresh_prefix`] has given.
pub(crate) fn without_prefixes(text: &str) -> String {
    let mut parts = text.split(STEM.as_str());
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| text + part.split_once('x').map_or(part, |(_, rest)| rest))
}

/// What a case says of its prerequisites, against what they really are.
#[derive(Clone, Default)]
pub(super) struct Aliases {
    /// Each value that one had when its case was written, with the one that it has now.
    values: Vec<[String; 2]>,
    /// The attributes of each that a generated case refers to, by its address.
    named: HashMap<String, Value>,
}

impl Aliases {
    pub(super) fn learn(&mut self, then: &Value, now: &Value) {
        let (then, now) = (untyped(then), untyped(now));
        for node in nodes(&then, &Schema::Any) {
            if let (Value::String(old), Some(Value::String(new))) =
                (node.value, node.path.get(&now))
                && old != new
                && !old.is_empty()
                && !new.is_empty()
            {
                self.values.push([old.clone(), new.clone()]);
            }
        }
    }

    pub(super) fn name(&mut self, address: String, attributes: &Value) {
        self.named.insert(address, untyped(attributes));
    }

    /// Each reference in `value` as it is written, with the text that it stands for.
    fn references(&self, value: &Value) -> Vec<(String, String)> {
        if self.named.is_empty() {
            return Vec::new();
        }
        let resolve = |to: Reference| {
            let text = match to.path().get(self.named.get(&to.address())?)? {
                Value::String(text) => text.clone(),
                primitive @ (Value::Number(_) | Value::Bool(_)) => primitive.to_string(),
                _ => return None,
            };
            Some((to.text(), text))
        };
        reference::in_value(value).into_iter().filter_map(resolve).collect()
    }

    pub(super) fn apply(&self, value: &mut Value) {
        self.translate(value, 0, 1);
        for (written, real) in self.references(value) {
            change_strings(value, &|text| *text = text.replace(&written, &real));
        }
    }

    /// Puts into `view` what `configuration` says in place of the real values.
    pub(super) fn undo(&self, view: &mut Value, configuration: &Value) {
        self.translate(view, 1, 0);
        if self.named.is_empty() {
            return;
        }
        // Going by place leaves alone a value that only happens to be a prerequisite's.
        let all = nodes(configuration, &Schema::Any);
        for node in all.iter().filter(|node| node.value.as_str().is_some_and(reference::is_in)) {
            let mut real = node.value.clone();
            self.apply(&mut real);
            let is_element = matches!(node.path.0.last(), Some(Step::Index(_)));
            let outer = node.path.split_last().filter(|_| is_element).map(|(outer, _)| outer);
            let shown = match outer.as_ref().unwrap_or(&node.path).get_mut(view) {
                Some(Value::Array(items)) => items.iter_mut().collect(),
                other => Vec::from_iter(other),
            };
            for value in shown {
                if *value == real || real.as_str() == Some(&value.to_string()) {
                    value.clone_from(node.value);
                }
            }
        }
    }

    fn translate(&self, value: &mut Value, from: usize, to: usize) {
        if self.values.is_empty() {
            return;
        }
        change_strings(value, &|text| {
            if let Some(pair) = self.values.iter().find(|pair| pair[from] == *text) {
                text.clone_from(&pair[to]);
            }
        });
    }
}
