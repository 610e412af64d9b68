//! The steps of a path into a value.

use serde_json::Value;

/// One step down from a value to its child.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    /// A member of an object, spelled as the document spells it.
    Key(String),
    /// An element of a list.
    Index(usize),
}

impl Step {
    /// The child of `value` that this step leads to.
    pub fn of<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        match self {
            Self::Key(key) => value.get(key),
            Self::Index(index) => value.get(index),
        }
    }
}
