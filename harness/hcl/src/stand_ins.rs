//! Keeps a stand-in from deciding anything.
//!
//! A stand-in may be copied, and put inside a text or a collection. Whatever depends on what it
//! holds, such as its hash or a comparison with it, is another stand-in. Where evaluation cannot go
//! on without the real value, as at a condition, it ends with a problem that names the cause.

use crate::evaluator::{Evaluator, Frame};
use crate::text::Problem;
use crate::value::Value;
use hcl_edit::Span;
use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// The stand-ins that one evaluation has been given. [`Value::Unknown`] is not among them, since it
/// spreads by itself.
#[derive(Default)]
pub(crate) struct StandIns {
    /// For the text of each, the name of the open value that it goes back to.
    origins: HashMap<String, String>,
    lengths: BTreeSet<usize>,
    initials: BTreeSet<u8>,
    /// Whether one has become a key of any map.
    is_any_a_key: bool,
    /// The number of each derived value, by a hash of how it was made.
    derived: HashMap<u64, usize>,
}

impl StandIns {
    pub(crate) fn add(&mut self, stand_in: &Value, origin: &str) {
        if let Value::String(text) = stand_in
            && let Some(initial) = text.bytes().next()
        {
            self.lengths.insert(text.len());
            self.initials.insert(initial);
            self.origins.entry(text.clone()).or_insert_with(|| origin.to_owned());
        }
    }

    /// The origin of each stand-in in `text`.
    pub(crate) fn in_text<'a>(&'a self, text: &str) -> impl Iterator<Item = &'a str> {
        let starts = text.bytes().enumerate().filter(|(_, byte)| self.initials.contains(byte));
        starts.filter_map(move |(start, _)| {
            let mut windows = self.lengths.iter().filter_map(|it| text.get(start..start + it));
            windows.find_map(|window| self.origins.get(window)).map(String::as_str)
        })
    }

    /// The origin of the first stand-in anywhere in `value`.
    pub(crate) fn within(&self, value: &Value) -> Option<String> {
        if self.origins.is_empty() {
            return None;
        }
        match value.text() {
            Ok(text) => self.in_text(&text).next().map(str::to_owned),
            Err(_) => {
                self.in_keys(value).or_else(|| value.children().find_map(|it| self.within(it)))
            }
        }
    }

    /// The origin of a stand-in in `value`, if that is a string or a number.
    pub(crate) fn in_scalar(&self, value: &Value) -> Option<String> {
        matches!(value, Value::String(_) | Value::Number(_)).then(|| self.within(value))?
    }

    /// Must be told of every value that is made, for [`Self::in_many_keys`].
    pub(crate) fn note_keys(&mut self, value: &Value) {
        if !self.is_any_a_key && !self.origins.is_empty() {
            self.is_any_a_key = self.in_keys(value).is_some();
            value.children().for_each(|child| self.note_keys(child));
        }
    }

    /// [`Self::in_keys`] for a map that a loop may search again and again.
    pub(crate) fn in_many_keys(&self, value: &Value) -> Option<String> {
        self.is_any_a_key.then(|| self.in_keys(value))?
    }

    /// The origin of a stand-in in the keys of `value`.
    pub(crate) fn in_keys(&self, value: &Value) -> Option<String> {
        let attributes = value.attributes().ok().filter(|_| !self.origins.is_empty())?;
        attributes.keys().find_map(|key| self.in_text(key).next()).map(str::to_owned)
    }
}

impl Evaluator<'_> {
    /// The stand-in for what `operation` makes of `operands`, which depend on the open value
    /// `origin`. The same operation on the same operands gives the same one.
    pub(crate) fn derive(&mut self, origin: &str, operation: &str, operands: &[Value]) -> Value {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let making = format!("{operation}{operands:?}");
        // If this passes the limit, counting the result reports it.
        let _ = self.count_bytes(making.len());
        let hash = hasher.hash_one(making);
        let next = self.stand_ins.derived.len() + 1;
        let number = *self.stand_ins.derived.entry(hash).or_insert(next);
        let name = format!("value {number} made from {origin}");
        let value = (self.scope().stand_in)(&name);
        self.stand_ins.add(&value, origin);
        self.stand_in_uses += 1;
        if let Some(problem) = self.open.get(origin).cloned() {
            self.open.entry(name).or_insert(problem);
        }
        value
    }

    /// The problem that `node` needs the real value of `origin`. No `try` recovers from it.
    pub(crate) fn undecided(&mut self, origin: &str, node: &impl Span, frame: &Frame) -> Problem {
        self.is_undecided = true;
        self.stand_in_uses += 1;
        let why = self.open.get(origin).map(|problem| problem.cause.clone());
        let why = why.unwrap_or_else(|| format!("{origin} has no value"));
        frame.source.problem(node, format!("{why}, and it decides the result here"))
    }
}

#[cfg(test)]
mod tests;
