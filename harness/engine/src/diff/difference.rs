//! One way in which two documents differ.

use crate::path::Path;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::fmt;

/// What happened at a place on the way from one document to the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    /// Only the second has a value there.
    Added,
    /// Only the first has a value there.
    Removed,
    /// Both have, and the values differ.
    Changed,
    /// Both have a list there, with the same elements in another order.
    Reordered,
}

impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
            Self::Reordered => "reordered",
        })
    }
}

/// What is special about the value at a difference. It tells apart two faults at one path.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Form {
    /// Nothing.
    #[default]
    Plain,
    /// It is `null`.
    Null,
    /// It is an empty string, list or object.
    Empty,
    /// It is an element whose name another element has too.
    Repeated,
    /// It is an element that lacks a member which such elements nearly always have.
    Incomplete,
    /// Its key is in another case.
    Respelled,
    /// It has the wrong JSON type.
    Mistyped,
}

impl Form {
    /// Null, empty or plain.
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::String(text) if text.is_empty() => Self::Empty,
            Value::Array(items) if items.is_empty() => Self::Empty,
            Value::Object(members) if members.is_empty() => Self::Empty,
            _ => Self::Plain,
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Plain => "plain",
            Self::Null => "null",
            Self::Empty => "empty",
            Self::Repeated => "repeated",
            Self::Incomplete => "incomplete",
            Self::Respelled => "respelled",
            Self::Mistyped => "mistyped",
        })
    }
}

/// One way in which two documents differ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    /// The place without anything that the user chose: `rule[].port`.
    pub path: String,
    /// What happened there.
    pub change: Change,
    /// What is special about the value.
    #[serde(default)]
    pub form: Form,
    /// The place for a person: `rule[web].port`.
    pub place: String,
    /// The value in the first document.
    pub before: Option<Value>,
    /// The value in the second.
    pub after: Option<Value>,
    /// The place in the first document. For an added element it is past the end of the list.
    #[doc(hidden)]
    #[serde(skip)]
    pub at: Path,
}

impl Difference {
    /// A difference of which only the path is known.
    #[doc(hidden)]
    pub fn at_pattern(path: &str, change: Change) -> Self {
        let (path, place) = (path.to_owned(), path.to_owned());
        let (form, at) = (Form::Plain, Path::default());
        Self { path, change, form, place, before: None, after: None, at }
    }

    /// Whether both are the same change at the same named place.
    #[doc(hidden)]
    pub fn is_same_change(&self, other: &Self) -> bool {
        (&self.place, self.change) == (&other.place, other.change)
            && (matches!(self.change, Change::Removed | Change::Reordered)
                || self.after == other.after)
    }

    /// What stays the same from one instance of this difference to the next.
    #[doc(hidden)]
    pub fn kind(&self) -> DifferenceKind {
        DifferenceKind { path: self.path.clone(), change: self.change, form: self.form }
    }
}

/// A difference without its values. These three parts make up a finding's id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DifferenceKind {
    pub path: String,
    pub change: Change,
    pub form: Form,
}

impl DifferenceKind {
    /// Whether both stand for one fault. A default that fills a gap and one that replaces an empty
    /// value count as one, so that a case can shrink from either to the other.
    pub fn is_like(&self, other: &Self) -> bool {
        self.path == other.path && self.fault() == other.fault()
    }

    /// What [`Self::is_like`] compares beside the path.
    pub(crate) fn fault(&self) -> (Change, Form) {
        match (self.change, self.form) {
            (Change::Changed, Form::Empty) => (Change::Added, Form::Plain),
            kind => kind,
        }
    }
}
