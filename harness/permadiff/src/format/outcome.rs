//! The result of one run of a scenario.

use super::ReportedFinding;
use super::known::KnownList;
use super::manifest::{Planner, Surprise};
use permadiff_common::{Error, Exit};
use permadiff_engine::law::Law;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::Path;

/// What plays the part of Terraform.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// permadiff itself, speaking the plugin protocol
    #[default]
    Direct,
    /// The real tofu or terraform on PATH
    Cli,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// It found what was expected, and no more.
    Met,
    /// It found something else, or less.
    Unmet,
    /// The scenario is malformed, or its configuration was refused.
    Invalid,
    /// The provider, the backend or the machine failed, or a law that it names judged nothing.
    Failed,
    /// It was not made.
    #[default]
    Skipped,
}

impl Status {
    /// What this makes the command's exit status.
    pub fn exit(self) -> Exit {
        match self {
            Self::Met | Self::Skipped => Exit::Clean,
            Self::Unmet => Exit::Findings,
            Self::Invalid => Exit::Usage,
            Self::Failed => Exit::Environment,
        }
    }
}

/// The result of one run of a scenario.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// The scenario's folder.
    pub scenario: String,
    /// Empty, like the backend, if the scenario could not be read.
    pub provider: String,
    /// The provider's address in a registry, such as `cyrilgdn/postgresql`, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider_source: Option<String>,
    pub backend: String,
    pub planner: Planner,
    pub engine: Engine,
    pub status: Status,
    /// Why it is invalid, has failed or was skipped.
    pub reason: Option<String>,
    /// Why the configuration was refused, where that is how the provider survived it.
    pub refusal: Option<String>,
    /// Steps that failed after a finding, and so prove nothing more.
    pub notes: Vec<String>,
    /// The laws that gave a verdict on at least one resource.
    pub checked: BTreeSet<Law>,
    #[serde(default)]
    pub skipped: Vec<SkippedLaw>,
    /// All that it found, expected or not.
    pub findings: Vec<ReportedFinding>,
    /// How that differs from what was expected.
    pub surprises: Vec<Surprise>,
    pub seconds: f64,
}

/// A law that gave no verdict on one resource.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SkippedLaw {
    pub law: Law,
    pub address: String,
    pub reason: String,
}

impl Outcome {
    /// The outcome of the scenario in `folder`, which could not be read.
    pub fn unreadable(folder: &Path, error: &Error) -> Self {
        let mut outcome = Self { scenario: folder.display().to_string(), ..Self::default() };
        outcome.fail(error);
        outcome
    }

    pub fn fail(&mut self, error: &Error) {
        self.reason = Some(error.to_string());
        self.status = match error {
            Error::Usage(_) => Status::Invalid,
            Error::Environment(_) => Status::Failed,
        };
    }

    pub fn conclude(&mut self, surprises: Vec<Surprise>) {
        self.status = if surprises.is_empty() { Status::Met } else { Status::Unmet };
        self.surprises = surprises;
    }

    /// Takes the findings that `list` accepts as expected.
    pub fn accept(&mut self, list: &KnownList) {
        for finding in self.findings.iter_mut().filter(|finding| finding.known.is_none()) {
            finding.known = list.acceptance(finding);
        }
        let is_accepted = |surprise: &Surprise| {
            let Surprise::Unexpected { law, causes } = surprise else { return false };
            let is_behind = |finding: &&ReportedFinding| {
                let shares = finding.causes.iter().any(|cause| causes.contains(&cause.into()));
                finding.law == *law && (shares || causes.is_empty())
            };
            let behind = Vec::from_iter(self.findings.iter().filter(is_behind));
            !behind.is_empty() && behind.iter().all(|finding| finding.known.is_some())
        };
        if self.status == Status::Unmet {
            self.conclude(self.surprises.iter().filter(|it| !is_accepted(it)).cloned().collect());
        }
    }
}
