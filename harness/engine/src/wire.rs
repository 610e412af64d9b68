//! The requests that a provider has sent, and what they prove about whose fault a diff is.
//!
//! An emulator drops, alters and invents values, so its answers prove nothing. Only what the
//! provider has failed to send would go wrong on any backend.
//!
//! An attribute that only steers the provider is sent nowhere by design. It needs no exception,
//! since the plan after it is empty.

mod values;

use crate::diff::{Difference, DifferenceKind, diff};
use crate::path::{nodes, related};
use crate::schema::Schema;
use serde_json::Value;

/// How a refusal starts that is the emulator's own failure, which no other value is likely to end.
pub const EMULATOR_FAILED: &str = "the emulator cannot carry it";

/// A proof shows this much of each request.
const LONGEST_SHOWN: usize = 400;
const MOST_SHOWN: usize = 12;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// Such as `CreateQueue`, or a method and a path.
    pub operation: String,
    /// True unless it is known only to read.
    pub may_write: bool,
    /// Its address, headers and body, with the escapes of the protocol undone.
    pub text: String,
    /// Whether its body is not text, so that a number in it cannot be seen.
    pub is_binary: bool,
    /// How the emulator failed on it, if it did.
    pub failure: Option<String>,
    /// Whether it was refused without reaching the backend. See [`Watch::withhold_writes`].
    pub is_withheld: bool,
}

/// Who sends requests: one process of a provider, or one resource on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sender {
    pub process: u64,
    /// `None` if the provider cannot say which resource a request is about.
    pub resource: Option<u64>,
}

/// Collects the requests of one sender, and all that may be its own, until it is dropped.
pub trait Watch {
    /// The requests since this was last asked.
    fn take(&self) -> Vec<Request>;

    /// Has the sender's writes refused before they reach the backend, or lets them through again.
    fn withhold_writes(&self, withholds: bool);
}

/// One apply of a resource.
#[derive(Clone, Debug)]
pub struct Apply {
    /// The configuration before it, if it was an update in place.
    pub edited_from: Option<Value>,
    pub configuration: Value,
    /// The configuration with its real names, and with each reference resolved.
    pub body: Value,
    pub requests: Vec<Request>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// An edit is planned in place, no write is sent, and the plan still shows it.
    NoWrite,
    /// A value that cannot be a default is in no request.
    NeverSent,
    /// The provider panics on a create before its first request.
    CrashBeforeRequest,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Proof {
    pub rule: Rule,
    /// The cause that it proves. A crash has none.
    pub cause: Option<DifferenceKind>,
    /// Every request of the apply, a line each.
    pub requests: Vec<String>,
}

impl Proof {
    pub fn of_crash() -> Self {
        Self { rule: Rule::CrashBeforeRequest, cause: None, requests: Vec::new() }
    }
}

impl Apply {
    /// A proof for each of `causes` that is the provider's fault. They are those of the plan after it.
    pub fn proofs(&self, causes: &[Difference], schema: &Schema) -> Vec<Proof> {
        // A provider may skip a write because of an error that it then passes over.
        if self.was_withheld() || self.requests.iter().any(|request| request.failure.is_some()) {
            return Vec::new();
        }
        let has_write = self.requests.iter().any(|request| request.may_write);
        let edits = self.edited_from.as_ref().map(|old| diff(old, &self.configuration, schema));
        let proof = |cause: &Difference| {
            let rule = match &edits {
                Some(edits) if !edits.iter().any(|edit| related(&edit.path, &cause.path)) => None,
                Some(edits) if !has_write => {
                    let goes_by_answer = self.looked_up(edits) || differs_only_in_case(cause);
                    (!goes_by_answer).then_some(Rule::NoWrite)
                }
                // A create that only reads has taken over what the backend has, and goes by that.
                None if !has_write => None,
                _ => self.never_sent(cause, schema).then_some(Rule::NeverSent),
            };
            Some(Proof { rule: rule?, cause: Some(cause.kind()), requests: self.lines() })
        };
        causes.iter().filter_map(proof).collect()
    }

    pub fn was_withheld(&self) -> bool {
        self.requests.iter().any(|request| request.is_withheld)
    }

    /// Whether its requests so far lack a distinctive value that the edit brings.
    pub fn lacks_edited_value(&self, schema: &Schema) -> bool {
        let edits = self.edited_from.iter().flat_map(|old| diff(old, &self.configuration, schema));
        self.new_values(&Vec::from_iter(edits)).any(|it| values::is_never_sent(it, &self.requests))
    }

    /// Whether the provider has asked about a new value. The answer may be why it wrote nothing.
    fn looked_up(&self, edits: &[Difference]) -> bool {
        self.new_values(edits).any(|value| values::is_quoted(value, &self.requests))
    }

    fn new_values<'s>(&'s self, edits: &'s [Difference]) -> impl Iterator<Item = &'s Value> {
        edits.iter().filter(|it| it.after.is_some()).filter_map(|it| it.at.get(&self.body))
    }

    fn never_sent(&self, cause: &Difference, schema: &Schema) -> bool {
        let is_hidden = cause.at.attributes(schema).any(|it| it.is_sensitive || it.is_write_only);
        let is_as_written =
            cause.before.is_some() && cause.at.get(&self.configuration) == cause.before.as_ref();
        !is_hidden
            && is_as_written
            && !self.had_before_edit(cause, schema)
            && cause.at.get(&self.body).is_some_and(|it| values::is_never_sent(it, &self.requests))
    }

    /// Whether some of the value at `cause` was there before the edit. An update need not repeat it.
    fn had_before_edit(&self, cause: &Difference, schema: &Schema) -> bool {
        let (Some(old), Some(wanted)) = (&self.edited_from, &cause.before) else { return false };
        let mut earlier = nodes(old, schema);
        earlier.retain(|it| it.path.pattern(schema) == cause.path);
        earlier.iter().any(|it| values::shares_text_or_number(it.value, wanted))
    }

    fn lines(&self) -> Vec<String> {
        let line = |request: &Request| {
            let text = &request.text[..request.text.floor_char_boundary(LONGEST_SHOWN)];
            let text = if request.may_write { text } else { "" };
            let words =
                [&request.operation].into_iter().map(String::as_str).chain(text.split_whitespace());
            Vec::from_iter(words).join(" ")
        };
        let mut lines = Vec::from_iter(self.requests.iter().map(line));
        lines.dedup();
        lines.truncate(MOST_SHOWN);
        lines
    }
}

/// The provider may have left out the write because the emulator stores the value in another case.
fn differs_only_in_case(cause: &Difference) -> bool {
    match (&cause.before, &cause.after) {
        (Some(Value::String(wanted)), Some(Value::String(stored))) => {
            wanted.eq_ignore_ascii_case(stored)
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests;
