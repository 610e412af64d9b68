//! The result of one run of a scenario.

use super::{Engine, Job};
use crate::error::{Error, Exit};
use crate::report::{block, wording};
use crate::terminal::inert;
use console::style;
use permadiff_core::finding::Finding;
use permadiff_core::known::KnownList;
use permadiff_core::law::Law;
use permadiff_core::scenario::{Planner, Surprise};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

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
    /// The provider, the backend or the machine failed.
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

/// The result of one run of a scenario. This is also its form in `--json` and in report.json.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// The scenario's folder.
    pub scenario: String,
    /// The subject; empty, like the backend, if the scenario could not be read.
    pub provider: String,
    /// The backend.
    pub backend: String,
    /// The planner.
    pub planner: Planner,
    /// The engine.
    pub engine: Engine,
    /// How it ended.
    pub status: Status,
    /// Why it is invalid, has failed or was skipped.
    pub reason: Option<String>,
    /// Why the configuration was refused, where that is how the provider survived it.
    pub refusal: Option<String>,
    /// Steps that failed after a finding, and so prove nothing more.
    pub notes: Vec<String>,
    /// The laws that had something to say of it.
    pub checked: BTreeSet<Law>,
    /// All that it found, expected or not.
    pub findings: Vec<Finding>,
    /// How that differs from what was expected.
    pub surprises: Vec<Surprise>,
    /// How long it took.
    pub seconds: f64,
}

impl Outcome {
    /// The outcome of `job` before it has run.
    pub(super) fn pending(job: &Job) -> Self {
        Self {
            scenario: job.scenario.folder.display().to_string(),
            provider: job.provider(),
            backend: if job.scenario.manifest.docker { "docker" } else { &job.backend }.to_owned(),
            planner: job.planner,
            engine: job.engine,
            ..Self::default()
        }
    }

    /// The outcome of the scenario in `folder`, which could not be read.
    pub fn unreadable(folder: &Path, error: &Error) -> Self {
        let mut outcome = Self { scenario: folder.display().to_string(), ..Self::default() };
        outcome.fail(error);
        outcome
    }

    pub(super) fn fail(&mut self, error: &Error) {
        self.reason = Some(error.to_string());
        self.status = match error {
            Error::Usage(_) => Status::Invalid,
            Error::Environment(_) => Status::Failed,
        };
    }

    pub(super) fn conclude(&mut self, surprises: Vec<Surprise>) {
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
            let is_behind = |finding: &&Finding| {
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

    pub(crate) fn setting(&self) -> String {
        let mut parts = vec![format!("{} on {}", self.provider, self.backend)];
        parts.extend((self.planner != Planner::Terraform).then(|| self.planner.to_string()));
        parts.extend((self.engine == Engine::Cli).then(|| "cli".to_owned()));
        if self.provider.is_empty() { String::new() } else { format!("  ({})", parts.join(", ")) }
    }
}

impl fmt::Display for Outcome {
    /// One line on the run, and below it whatever there is to tell.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = match self.status {
            Status::Met if self.findings.is_empty() => style("clean   ").green(),
            Status::Met if self.findings.iter().any(Finding::is_firm) => style("known   ").green(),
            Status::Met => style("ok      ").green(),
            Status::Unmet => style("UNMET   ").red(),
            Status::Invalid => style("INVALID ").red(),
            Status::Failed => style("FAILED  ").red(),
            Status::Skipped => style("skipped ").yellow(),
        };
        write!(out, "{}{}{}", label.bold(), inert(&self.scenario), inert(&self.setting()))?;

        let mut notes: Vec<String> = self.reason.iter().chain(&self.refusal).cloned().collect();
        notes.extend(self.notes.iter().cloned());
        notes.extend(self.surprises.iter().map(Surprise::to_string));
        if self.surprises.iter().any(|surprise| matches!(surprise, Surprise::Gone { .. })) {
            notes.push("if this version has the fix, say so in scenario.toml".to_owned());
        }
        let blocks = self.findings.iter().map(|finding| block(finding, &wording::rows(finding)));
        for part in notes.iter().map(|note| inert(note)).chain(blocks) {
            write!(out, "\n        {}", part.replace('\n', "\n        "))?;
        }
        Ok(())
    }
}
