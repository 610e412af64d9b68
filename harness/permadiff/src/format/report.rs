//! `report.json` and the output of `--json`, with the members that `repro` and `bisect` add.

use super::known::Entry;
use super::{Outcome, ReportedEvidence, ReportedFinding, ReportedType, Shard};
use permadiff_engine::campaign::Stats;
use permadiff_engine::law::Law;
use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

pub const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub format_version: u32,
    /// Such as `aws@6.46.0`, or `reference`.
    pub provider: String,
    /// The provider's address in a registry, such as `cyrilgdn/postgresql`, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider_source: Option<String>,
    /// The version that is known not to have the findings, if one was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub against: Option<String>,
    pub backend: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// The seed of the generated cases, if there were any.
    pub seed: Option<u64>,
    /// Its part of those cases, if they were split.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    #[serde(default)]
    pub strict: bool,
    pub stats: ReportedStats,
    /// The provider's resource types that were not generated, because hints leave them out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    /// Why the run did not reach its end, or has not yet.
    pub unfinished: Option<String>,
    /// The findings, the most harmful first.
    pub findings: Vec<ReportedFinding>,
    /// What rests on an emulator's answers, and so may be its own fault. None has been replayed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suspects: Vec<ReportedFinding>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unconfirmed: Vec<Unconfirmed>,
    /// For `run`: each run of a scenario, and whether its findings were expected.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scenarios: Vec<Outcome>,
    /// The entries of the known list that were searched for and not found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_reproduced: Vec<Entry>,
    /// For `report`: each run that was merged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<MergedRun>,
}

/// See [`Stats`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReportedStats {
    pub cases: u64,
    pub rejected: u64,
    pub seconds: f64,
    pub checked: BTreeMap<Law, u64>,
    /// For each law, the cases on which it gave no verdict, by the reason.
    pub skipped: BTreeMap<Law, BTreeMap<String, u64>>,
    #[serde(rename = "fields")]
    pub attributes: BTreeMap<String, u64>,
    pub unreproduced: u64,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub types: BTreeMap<String, ReportedType>,
}

impl ReportedStats {
    pub fn count_scenario(&mut self, outcome: &Outcome) {
        self.cases += 1;
        self.rejected += u64::from(outcome.refusal.is_some());
        for &law in &outcome.checked {
            *self.checked.entry(law).or_default() += 1;
        }
        for it in &outcome.skipped {
            self.count_skipped(it.law, &it.reason, 1);
        }
    }

    pub fn count_skipped(&mut self, law: Law, reason: &str, cases: u64) {
        let count = self.skipped.entry(law).or_default().entry(reason.to_owned()).or_default();
        *count = count.saturating_add(cases);
    }
}

impl From<&Stats> for ReportedStats {
    fn from(stats: &Stats) -> Self {
        let Stats { cases, rejected, seconds, checked, attributes, unreproduced, .. } =
            stats.clone();
        let skipped = BTreeMap::new();
        let types = stats.types.iter().map(|(name, it)| (name.clone(), it.into())).collect();
        let mut reported =
            Self { cases, rejected, seconds, checked, skipped, attributes, unreproduced, types };
        for (&(law, reason), &cases) in &stats.skipped {
            reported.count_skipped(law, &reason.to_string(), cases);
        }
        reported
    }
}

/// A violation that a generated case showed, and that no replay has confirmed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unconfirmed {
    pub law: Law,
    pub violation: String,
    pub reason: String,
    pub task: Value,
    pub edit: Option<Value>,
}

/// What a merged report keeps of each run in it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MergedRun {
    pub provider: String,
    pub backend: String,
    pub image: Option<String>,
    /// The seed of its cases, if they were generated.
    pub seed: Option<u64>,
    /// Its part of the cases, if they were split.
    pub shard: Option<Shard>,
    pub scenarios: Vec<String>,
    pub stats: ReportedStats,
    pub unfinished: Option<String>,
    /// What it found, by id.
    pub found: BTreeMap<String, Seen>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Seen {
    pub evidence: ReportedEvidence,
    /// The time into the run at which it was explained.
    pub seconds: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Confirmation {
    /// `tofu` or `terraform`.
    pub program: &'static str,
    pub version: String,
    /// Why it does not confirm the finding; nothing if it does.
    pub objection: Option<String>,
    /// Its own words: the plan or the error that decides.
    pub output: String,
}

/// Whether one version of a provider has a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "outcome", content = "reason", rename_all = "kebab-case")]
pub enum OnVersion {
    With,
    Without,
    Skipped(String),
}

/// One of the `steps` of a bisection.
#[derive(Serialize)]
pub struct TriedVersion {
    pub version: Version,
    #[serde(flatten)]
    pub result: OnVersion,
}

impl std::fmt::Display for OnVersion {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::With => out.write_str("has it"),
            Self::Without => out.write_str("does not have it"),
            Self::Skipped(reason) => write!(out, "is skipped: {reason}"),
        }
    }
}
