//! The result of a command: its exit status, and its forms for a terminal, a browser and CI.

mod coverage;
pub(crate) mod escape;
mod folder;
mod grid;
mod groups;
mod html;
mod junit;
mod known;
mod load;
mod markdown;
mod merge;
mod scenarios;
mod screen;
mod sections;
mod text;
pub(crate) mod wording;

pub use folder::{OutputFolder, REPORT_JSON, manifest_of};
pub use known::KnownFile;
pub(crate) use merge::common;
pub(crate) use text::{block, titled};

use crate::format::manifest::REFERENCE;
use crate::format::{FORMAT_VERSION, Report, ReportedFinding};
use permadiff_common::{Error, Exit, Result, terminal};
use permadiff_engine::law::Law;
use std::path::Path;

/// What a report says of itself until its run has ended.
pub const STILL_GOING: &str = "the run is still going, or was killed";

impl Report {
    pub fn new(provider: String, backend: String) -> Self {
        Self { format_version: FORMAT_VERSION, provider, backend, ..Self::default() }
    }

    /// Adds `finding` in its place, instead of any with its id.
    pub fn insert(&mut self, finding: ReportedFinding) {
        self.findings.retain(|other| other.id != finding.id);
        let harm = finding.harm();
        let place = self.findings.partition_point(|other| other.harm() < harm);
        self.findings.insert(place, finding);
    }

    /// Keeps each suspect once, in the order of the types, unless it has become a finding.
    pub fn tidy_suspects(&mut self) {
        self.suspects.retain(|suspect| self.findings.iter().all(|it| it.id != suspect.id));
        self.suspects.sort_by_cached_key(|it| (it.resource_type.clone(), it.id.clone()));
        self.suspects.dedup_by(|one, other| one.id == other.id);
    }

    /// What the findings alone make the exit status.
    pub fn verdict(&self, strict: bool) -> Exit {
        let suspects = if strict { &self.suspects[..] } else { &[] };
        let fails = self.findings.iter().chain(suspects).any(|finding| finding.fails(strict));
        if fails { Exit::Findings } else { Exit::Clean }
    }

    /// A normalizer has nothing to import. That is said, and fails no run that has other laws.
    fn is_excused(&self, law: Law) -> bool {
        law == Law::Imports && self.provider == REFERENCE && self.stats.checked.len() > 1
    }

    /// The most frequent reason for which one of the laws named `idle` gave no verdict.
    fn usual_skip(&self, idle: &[&str]) -> Option<String> {
        let skipped = self.stats.skipped.iter().filter(|(law, _)| idle.contains(&law.name()));
        let (reason, count) = skipped.flat_map(|(_, reasons)| reasons).max_by_key(|it| it.1)?;
        Some(format!("{count} were skipped ({reason})"))
    }

    /// The exit status. A run that ended early or checked nothing is never clean.
    pub fn conclude(&self) -> Result<Exit> {
        let worst = self.scenarios.iter().map(|outcome| outcome.status.exit()).max();
        let verdict = self.verdict(self.strict).max(worst.unwrap_or(Exit::Clean));
        let idle = self
            .stats
            .checked
            .iter()
            .filter(|(law, cases)| **cases == 0 && !self.is_excused(**law));
        let idle: Vec<&str> = idle.map(|(law, _)| law.name()).collect();
        let cause = match (verdict, &self.unfinished) {
            (Exit::Usage | Exit::Environment, _) => "some scenarios could not be run".to_owned(),
            (Exit::Findings, Some(_)) => return Ok(verdict),
            (_, Some(why)) => why.clone(),
            _ if !idle.is_empty() => format!(
                "no case was checked under {}: of {} cases, {} were rejected{}; run more cases, or \
                 leave the law out with --law",
                idle.join(", "),
                self.stats.cases,
                self.stats.rejected,
                self.usual_skip(&idle).map(|why| format!(", and {why}")).unwrap_or_default(),
            ),
            _ if verdict == Exit::Clean && self.strict && !self.unconfirmed.is_empty() => {
                "some violations could not be confirmed, which fails a strict run".to_owned()
            }
            _ if verdict == Exit::Clean
                && self.findings.iter().any(ReportedFinding::is_refuted) =>
            {
                "tofu does not reproduce some findings, which is a fault of permadiff".to_owned()
            }
            _ if self.stats.cases == 0 => "nothing was checked".to_owned(),
            _ => return Ok(verdict),
        };
        Err(Error::Environment(cause))
    }

    /// Prints it. [`OutputFolder::print`] also says where report.html is.
    pub fn print(&self, as_json: bool) -> Result<()> {
        self.print_from(Path::new(""), as_json)
    }

    fn print_from(&self, folder: &Path, as_json: bool) -> Result<()> {
        terminal::print(match self.coverage() {
            _ if as_json => self.to_json(),
            Some(coverage) => screen::render(self, &coverage, &folder.join(folder::REPORT_HTML)),
            None => text::render(self),
        })
    }

    fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key of a report is a string")
    }
}
