//! What one run passes on to the next on the same provider. None of it is believed unchecked: it
//! only decides what is tried first.

use super::agenda::Kind;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Learned {
    pub(super) types: BTreeMap<String, LearnedType>,
    pub(super) payoffs: Vec<(Kind, Payoff)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct LearnedType {
    pub(super) base: Option<Value>,
    /// Accepted configurations, which between them hold every attribute that was reached.
    pub(super) accepted: Vec<Value>,
    /// The paths of the attributes for which no accepted configuration was found.
    pub(super) refused: BTreeSet<String>,
    /// The case of each finding: a configuration, and perhaps its edit.
    pub(super) findings: Vec<Vec<Value>>,
}

/// How often one kind of case has shown something new.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Payoff {
    pub(super) cases: u32,
    pub(super) new: u32,
}

impl Learned {
    /// The configurations that have been accepted, each with its type.
    pub fn accepted(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.types.iter().flat_map(|(name, of)| of.accepted.iter().map(|it| (name.as_str(), it)))
    }
}
