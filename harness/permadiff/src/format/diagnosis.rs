//! The `definitions` in the JSON of `check`.

use super::ReportedFinding;
use permadiff_engine::diff::Difference;
use permadiff_engine::law::Law;
use serde::Serialize;
use serde_json::Value;

/// What became of one definition. Every value in it is masked, but for `fixed`.
#[derive(Clone, Default, Serialize)]
pub struct Diagnosis {
    pub file: String,
    /// Its address, in a file that can hold several.
    pub name: Option<String>,
    pub status: Status,
    pub refusal: Option<String>,
    /// Each cause of each finding, at its place in the file.
    pub causes: Vec<LocatedCause>,
    /// The differences that the plan prints to no effect.
    pub noise: Vec<Difference>,
    /// The changes that end the diff, from the definition to the fixed one.
    pub fix: Vec<Difference>,
    /// From a plan: the user's own edits, from the state to the configuration.
    pub edits: Option<Vec<Difference>>,
    /// From a plan: what forces the replacement, is no edit that means something, and does not recur.
    pub unexplained: Vec<Difference>,
    /// With `--provider reference`: what the backend stores otherwise than it was sent.
    pub rewrites: Vec<Difference>,
    /// The laws that gave a verdict on the edit that leads to this definition.
    #[serde(skip)]
    pub judged: Vec<Law>,
    /// Anything else to say, a sentence each.
    pub remarks: Vec<String>,
    /// The findings, whose causes are the user's own and whose cases are the smallest.
    #[serde(skip)]
    pub findings: Vec<ReportedFinding>,
    /// The whole request after the fix, with its real values.
    #[serde(skip)]
    pub fixed: Option<Value>,
    /// Whether the fix rests on a rule of the twin that is unsure, or on its made-up account.
    #[serde(skip)]
    pub is_fix_a_guess: bool,
    /// What the user's plan forces that nothing here accounts for.
    #[serde(skip)]
    pub doubt: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// After apply, the plan is empty.
    #[default]
    Settles,
    /// It is not, or the provider fails.
    Unsettled,
    /// It cannot be applied.
    Refused,
    /// It cannot be told. Its entry in `resources` says why.
    Undecided,
}

#[derive(Clone, Serialize)]
pub struct LocatedCause {
    /// The id of its finding.
    pub finding: String,
    #[serde(flatten)]
    pub difference: Difference,
    /// `FILE:LINE`.
    pub location: Option<String>,
    /// For a dropped duplicate that differs from the one kept: which that is, and how sure.
    pub kept: Option<String>,
}
