//! What the outcomes of scenarios add to a report.

use super::Report;
use super::merge::{Run, Seen};
use crate::error::Exit;
use crate::run::{Outcome, Status};
use std::collections::BTreeMap;

impl Report {
    /// The scenarios that make the command fail.
    pub(super) fn troubled(&self) -> Vec<&Outcome> {
        self.scenarios.iter().filter(|outcome| outcome.status.exit() != Exit::Clean).collect()
    }

    /// Its scenarios as one run for each provider and backend.
    pub(super) fn scenario_runs(&self) -> Vec<Run> {
        let mut runs: BTreeMap<_, Run> = BTreeMap::new();
        let is_judged = |it: &&Outcome| matches!(it.status, Status::Met | Status::Unmet);
        for outcome in self.scenarios.iter().filter(is_judged) {
            let run = runs.entry((&outcome.provider, &outcome.backend)).or_insert_with(|| Run {
                provider: outcome.provider.clone(),
                backend: outcome.backend.clone(),
                unfinished: self.unfinished.clone(),
                ..Run::default()
            });
            run.scenarios.push(outcome.scenario.clone());
            run.stats.cases += 1;
            run.stats.rejected += u64::from(outcome.refusal.is_some());
            run.stats.seconds += outcome.seconds;
            outcome.checked.iter().for_each(|law| *run.stats.checked.entry(*law).or_default() += 1);
            run.found.extend(outcome.findings.iter().map(Seen::of));
        }
        runs.into_values().collect()
    }
}

/// What tells one run of a scenario from the others.
pub(super) fn name(outcome: &Outcome) -> String {
    format!("{}{}", outcome.scenario, outcome.setting()).replace("  (", " (")
}

/// How it ended, in a word or two.
pub(super) fn status(outcome: &Outcome) -> &'static str {
    match outcome.status {
        Status::Met => "as expected",
        Status::Unmet => "unmet",
        Status::Invalid => "invalid",
        Status::Failed => "failed",
        Status::Skipped => "skipped",
    }
}

/// Why it ended so, a line for each reason.
pub(super) fn reasons(outcome: &Outcome) -> String {
    let surprises = outcome.surprises.iter().map(ToString::to_string);
    Vec::from_iter(outcome.reason.iter().cloned().chain(surprises)).join("\n")
}
