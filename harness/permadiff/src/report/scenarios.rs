//! What the outcomes of scenarios add to a report.

use super::Report;
use super::{block, wording};
use crate::format::manifest::{Planner, Surprise};
use crate::format::{Engine, ReportedFinding};
use crate::format::{MergedRun, Seen};
use crate::format::{Outcome, Status};
use console::style;
use permadiff_backends::OwnServer;
use permadiff_common::Exit;
use permadiff_common::terminal::inert;
use std::collections::BTreeMap;
use std::fmt;

impl Report {
    /// The scenarios that make the command fail.
    pub(super) fn unmet_scenarios(&self) -> Vec<&Outcome> {
        self.scenarios.iter().filter(|outcome| outcome.status.exit() != Exit::Clean).collect()
    }

    /// Its scenarios as one run for each provider and backend.
    pub(super) fn scenario_runs(&self) -> Vec<MergedRun> {
        let mut runs: BTreeMap<_, MergedRun> = BTreeMap::new();
        let is_judged = |it: &&Outcome| matches!(it.status, Status::Met | Status::Unmet);
        for outcome in self.scenarios.iter().filter(is_judged) {
            let run =
                runs.entry((&outcome.provider, &outcome.backend)).or_insert_with(|| MergedRun {
                    provider: outcome.provider.clone(),
                    backend: outcome.backend.clone(),
                    unfinished: self.unfinished.clone(),
                    ..MergedRun::default()
                });
            run.scenarios.push(outcome.scenario.clone());
            run.stats.count_scenario(outcome);
            run.stats.seconds += outcome.seconds;
            run.found.extend(outcome.findings.iter().map(Seen::of));
        }
        runs.into_values().collect()
    }
}

/// What tells one run of a scenario from the others.
pub(super) fn name(outcome: &Outcome) -> String {
    format!("{}{}", outcome.scenario, outcome.setting()).replace("  (", " (")
}

pub(super) fn status(outcome: &Outcome) -> &'static str {
    match outcome.status {
        Status::Met => "as expected",
        Status::Unmet => "unmet",
        Status::Invalid => "invalid",
        Status::Failed => "failed",
        Status::Skipped => "skipped",
    }
}

pub(super) fn reasons(outcome: &Outcome) -> String {
    let surprises = outcome.surprises.iter().map(ToString::to_string);
    Vec::from_iter(outcome.reason.iter().cloned().chain(surprises)).join("\n")
}

impl Outcome {
    pub(crate) fn setting(&self) -> String {
        let mut parts = vec![match self.backend.as_str() {
            OwnServer::DEFAULTS => format!("{} on its own defaults", self.provider),
            backend => format!("{} on {backend}", self.provider),
        }];
        if self.planner != Planner::Terraform {
            parts.push(self.planner.to_string());
        }
        if self.engine == Engine::Cli {
            parts.push("cli".to_owned());
        }
        if self.provider.is_empty() { String::new() } else { format!("  ({})", parts.join(", ")) }
    }
}

impl fmt::Display for Outcome {
    /// One line on the run, and below it whatever there is to tell.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = match self.status {
            Status::Met if self.findings.is_empty() => style("clean   ").green(),
            Status::Met if self.findings.iter().any(ReportedFinding::is_firm) => {
                style("known   ").green()
            }
            Status::Met => style("ok      ").green(),
            Status::Unmet => style("UNMET   ").red(),
            Status::Invalid => style("INVALID ").red(),
            Status::Failed => style("FAILED  ").red(),
            Status::Skipped => style("skipped ").yellow(),
        };
        write!(out, "{}{}{}", label.bold(), inert(&self.scenario), inert(&self.setting()))?;

        let mut notes: Vec<String> = self.reason.iter().chain(&self.refusal).cloned().collect();
        notes.extend(self.notes.iter().cloned());
        // A finding keeps other laws from judging, which needs no saying.
        if self.findings.is_empty() && self.refusal.is_none() {
            let skipped = self.skipped.iter();
            notes.extend(
                skipped.map(|it| format!("{} skips {}: {}", it.law, it.address, it.reason)),
            );
        }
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
