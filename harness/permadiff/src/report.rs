//! The result of a command: one document for `--json` and report.json, and its form for people.

mod folder;
mod text;
pub(crate) mod wording;

pub use folder::{Origin, OutputFolder, task_as_hcl};
pub(crate) use text::{block, titled};

use crate::error::{Exit, Result};
use crate::terminal;
use permadiff_core::campaign::Stats;
use permadiff_core::finding::Finding;
use serde::{Deserialize, Serialize};

/// The version of this document's format.
pub const FORMAT_VERSION: u32 = 1;

/// What a command checked, and what it found.
#[derive(Clone, Debug, Serialize, Deserialize)]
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
    /// What was checked.
    pub stats: Stats,
    /// Why the run did not reach its end, or has not yet.
    pub unfinished: Option<String>,
    /// The findings, the most harmful first.
    pub findings: Vec<Finding>,
    /// For `run`: each run of a scenario, and whether its findings were expected.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scenarios: Vec<crate::run::Outcome>,
}

impl Report {
    /// A report of nothing so far.
    pub fn new(provider: String, backend: String) -> Self {
        let (stats, findings) = (Stats::default(), Vec::new());
        let format_version = FORMAT_VERSION;
        Self {
            format_version,
            provider,
            backend,
            image: None,
            seed: None,
            stats,
            unfinished: None,
            findings,
            scenarios: Vec::new(),
        }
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

    /// Prints the report to standard output.
    pub fn print(&self, as_json: bool) -> Result<()> {
        terminal::print(if as_json { self.to_json() } else { text::render(self) })
    }

    fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key of a report is a string")
    }
}
