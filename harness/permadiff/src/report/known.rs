//! The known list on disk, and what it makes of a report.

use super::Report;
use super::merge::gaps;
use crate::format::MergedRun;
use crate::format::ReportedEvidence;
use crate::format::known::{Entry, KnownList};
use crate::format::manifest::REFERENCE;
use crate::input::write;
use permadiff_common::{Error, Result};
use permadiff_ecs::terraform::RESOURCE_TYPE;
use permadiff_hcl::text;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// A known list, and the file that it is kept in.
pub struct KnownFile {
    path: PathBuf,
    pub list: KnownList,
}

impl KnownFile {
    pub fn load(path: &Path) -> Result<Self> {
        Ok(Self { path: path.to_owned(), list: parse(path, &read(path)?)? })
    }

    /// Reads the list at `path`, or starts one if there is no such file or it is empty.
    pub fn load_or_start(path: &Path) -> Result<Self> {
        let bytes = if matches!(path.try_exists(), Ok(false)) { Vec::new() } else { read(path)? };
        Ok(Self { path: path.to_owned(), list: parse_or_start(path, &bytes)? })
    }

    /// Adds and removes entries. It starts from what the file holds now, since another command may
    /// have changed that.
    pub fn update(&mut self, added: &[Entry], removed: &[Entry]) -> Result<()> {
        let path = &self.path;
        if added.is_empty() && removed.is_empty() && path.metadata().is_ok_and(|it| it.len() > 0) {
            return Ok(());
        }
        let _lock = write::lock(path)?;
        let bytes = read(path)?;
        self.list = parse_or_start(path, &bytes)?;
        self.list.update(added, removed).map_err(|problem| problem.in_file(path.display()))?;
        write::replace(path, &bytes, self.list.text())
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|cause| Error::cannot_read(path, cause))
}

fn parse(path: &Path, bytes: &[u8]) -> Result<KnownList> {
    let list = text::decode(bytes).and_then(|text| KnownList::parse(&text));
    Ok(list.map_err(|problem| problem.in_file(path.display()))?)
}

/// A new file is empty from when it is locked until it is written.
fn parse_or_start(path: &Path, bytes: &[u8]) -> Result<KnownList> {
    if bytes.is_empty() { Ok(KnownList::default()) } else { parse(path, bytes) }
}

impl Report {
    /// Has `list` decide which findings are known, beside those that a scenario expects.
    pub fn accept(&mut self, list: &KnownList) {
        let mut runs = self.runs();
        runs.retain(|run| run.scenarios.is_empty());
        self.findings.retain(|it| runs.iter().any(|run| run.sightings(it).next().is_some()));
        self.findings.iter_mut().for_each(|finding| finding.known = list.acceptance(finding));
        self.suspects.iter_mut().for_each(|suspect| suspect.known = list.acceptance(suspect));
        self.scenarios.iter_mut().for_each(|outcome| outcome.accept(list));
        let of_scenarios = Vec::from_iter(self.scenarios.iter().flat_map(|it| it.findings.clone()));
        for finding in of_scenarios {
            self.absorb(finding);
        }
    }

    /// Names the entries of `list` that were searched for in full, and not found.
    pub fn name_unreproduced(&mut self, list: &KnownList) {
        let runs = self.runs();
        let is_whole = gaps(&runs).is_empty();
        let found: HashSet<_> = self.findings.iter().flat_map(|it| it.all_ids()).collect();
        let is_gone = |entry: &&Entry| {
            is_whole && runs.iter().any(|run| could_find(run, entry)) && !found.contains(&entry.id)
        };
        self.not_reproduced = list.entries().iter().filter(is_gone).cloned().collect();
    }
}

/// Scenarios and a corpus cover only what is in them, so only generated cases count as a search.
fn could_find(run: &MergedRun, entry: &Entry) -> bool {
    let checked = entry.law().and_then(|law| run.stats.checked.get(&law));
    let is_in_reach = match &entry.resource_type {
        Some(resource_type) => could_find_on_type(run, entry, resource_type),
        None => could_find_on_task_definition(run, entry),
    };
    run.seed.is_some() && checked > Some(&0) && is_in_reach
}

fn could_find_on_type(run: &MergedRun, entry: &Entry, resource_type: &str) -> bool {
    let is_stand_in =
        matches!(&*run.backend, "twin" | "moto" | "localstack") || run.backend.contains("://");
    let is_same_backend = match entry.evidence {
        Some(ReportedEvidence::Aws) => run.backend == "aws",
        Some(ReportedEvidence::Emulator) => false,
        Some(ReportedEvidence::ProviderOnly) => true,
        _ => !is_stand_in,
    };
    is_same_backend
        && entry.provider.as_ref().is_none_or(|name| name == run.provider_name())
        && run.stats.types.get(resource_type).is_some_and(|stats| stats.accepted > 0)
}

fn could_find_on_task_definition(run: &MergedRun, entry: &Entry) -> bool {
    let is_same_backend = match entry.evidence {
        Some(ReportedEvidence::Aws) => run.backend == "aws",
        Some(ReportedEvidence::Emulator) => run.backend != "aws" && run.backend != "twin",
        _ => run.backend == "twin",
    };
    let is_same_provider =
        (run.provider == REFERENCE) == (entry.provider.as_deref() == Some(REFERENCE));
    // An entry that was written by hand may lack its type, but a long id names that too.
    let is_long = entry.id.rsplit('-').next().is_some_and(|hash| hash.len() == 12);
    let is_of_other_type = is_long && !entry.id.contains(&RESOURCE_TYPE.replace('_', "-"));
    run.stats.types.is_empty() && is_same_provider && is_same_backend && !is_of_other_type
}
