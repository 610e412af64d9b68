//! How each resource type fared in a run that generated its cases from schemas.

use permadiff_engine::campaign::TypeStats;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// See [`TypeStats`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReportedType {
    pub cases: u64,
    pub accepted: u64,
    pub completed: u64,
    /// How many attributes can be set, less the `shared` ones.
    pub attributes: usize,
    /// How many of those were in an accepted case.
    pub covered: usize,
    pub shared: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The accepted cases that had each attribute.
    pub by_attribute: BTreeMap<String, u64>,
}

impl From<&TypeStats> for ReportedType {
    fn from(stats: &TypeStats) -> Self {
        let TypeStats { cases, accepted, completed, attributes: by_attribute, shared, reason } =
            stats.clone();
        let attributes = by_attribute.len();
        let covered = by_attribute.values().filter(|cases| **cases > 0).count();
        Self { cases, accepted, completed, attributes, covered, shared, reason, by_attribute }
    }
}
