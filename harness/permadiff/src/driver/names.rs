//! The names and ids that a trial's resources really have, against those that its case says.

use permadiff_engine::json::{change_strings, untyped};
use permadiff_engine::path::nodes;
use permadiff_engine::schema::Schema;
use serde_json::Value;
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

/// Each value that a prerequisite had when its case was written, with the one that it has now.
#[derive(Default)]
pub(super) struct Aliases(Vec<[String; 2]>);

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
                self.0.push([old.clone(), new.clone()]);
            }
        }
    }

    pub(super) fn apply(&self, value: &mut Value) {
        self.translate(value, 0, 1);
    }

    pub(super) fn undo(&self, value: &mut Value) {
        self.translate(value, 1, 0);
    }

    fn translate(&self, value: &mut Value, from: usize, to: usize) {
        if self.0.is_empty() {
            return;
        }
        change_strings(value, &|text| {
            if let Some(pair) = self.0.iter().find(|pair| pair[from] == *text) {
                text.clone_from(&pair[to]);
            }
        });
    }
}
