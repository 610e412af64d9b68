//! The result of a command: one document for `--json` and report.json, and its form for people.

pub(crate) mod escape;
mod folder;
mod grid;
mod html;
mod junit;
mod known;
mod load;
mod markdown;
mod merge;
mod scenarios;
mod shard;
mod standing;
mod text;
pub(crate) mod wording;

pub use folder::{Origin, OutputFolder, REPORT_JSON, task_as_hcl};
pub use known::KnownFile;
pub use merge::{Run, Seen};
pub use shard::Shard;
pub(crate) use text::{block, titled};

use crate::error::{Error, Exit, Result};
use crate::terminal;
use permadiff_core::campaign::Stats;
use permadiff_core::finding::Finding;
use permadiff_core::known::Entry;
use serde::{Deserialize, Serialize};

/// The version of this document's format.
pub const FORMAT_VERSION: u32 = 1;

/// What a report says of itself until its run has ended.
pub const STILL_GOING: &str = "the run is still going, or was killed";

/// What a command checked, and what it found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// See [`FORMAT_VERSION`].
    pub format_version: u32,
    /// The subject: `aws@6.46.0`, or `reference`.
    pub provider: String,
    /// The backend's name.
    pub backend: String,
    /// The container image that the backend ran in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// The seed of the generated cases, if there were any.
    pub seed: Option<u64>,
    /// Its part of those cases, if they were split.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// Whether advisory and unsure findings fail it.
    #[serde(default)]
    pub strict: bool,
    /// What was checked.
    pub stats: Stats,
    /// Why the run did not reach its end, or has not yet.
    pub unfinished: Option<String>,
    /// The findings, the most harmful first.
    pub findings: Vec<Finding>,
    /// For `run`: each run of a scenario, and whether its findings were expected.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scenarios: Vec<crate::run::Outcome>,
    /// The entries of the known list that were searched for and not found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_reproduced: Vec<Entry>,
    /// For `report`: each run that was merged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<Run>,
}

impl Report {
    /// A report of nothing so far.
    pub fn new(provider: String, backend: String) -> Self {
        Self { format_version: FORMAT_VERSION, provider, backend, ..Self::default() }
    }

    /// Adds `finding` in its place, instead of any with its id.
    pub fn insert(&mut self, finding: Finding) {
        self.findings.retain(|other| other.id != finding.id);
        self.findings.push(finding);
        self.findings.sort_by_key(Finding::harm);
    }

    /// What the findings alone make the exit status.
    pub fn verdict(&self, strict: bool) -> Exit {
        let fails = self.findings.iter().any(|finding| finding.fails(strict));
        if fails { Exit::Findings } else { Exit::Clean }
    }

    /// The exit status. A run that ended early or checked nothing is never clean.
    pub fn conclude(&self) -> Result<Exit> {
        let worst = self.scenarios.iter().map(|outcome| outcome.status.exit()).max();
        let verdict = self.verdict(self.strict).max(worst.unwrap_or(Exit::Clean));
        let idle = self.stats.checked.iter().filter(|(_, cases)| **cases == 0);
        let idle: Vec<&str> = idle.map(|(law, _)| law.name()).collect();
        let cause = match (verdict, &self.unfinished) {
            (Exit::Usage | Exit::Environment, _) => "some scenarios could not be run".to_owned(),
            (Exit::Findings, Some(_)) => return Ok(verdict),
            (_, Some(why)) => why.clone(),
            _ if !idle.is_empty() => format!(
                "no case was checked under {}: of {} cases, {} were rejected; run more cases, or \
                 leave the law out with --law",
                idle.join(", "),
                self.stats.cases,
                self.stats.rejected,
            ),
            _ if self.stats.cases == 0 => "nothing was checked".to_owned(),
            _ => return Ok(verdict),
        };
        Err(Error::Environment(cause))
    }

    /// Prints the report to standard output.
    pub fn print(&self, as_json: bool) -> Result<()> {
        terminal::print(if as_json { self.to_json() } else { text::render(self) })
    }

    fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key of a report is a string")
    }
}
