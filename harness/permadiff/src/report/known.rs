//! The known list on disk, and what it makes of a report.

use super::merge::gaps;
use super::{OutputFolder, Report};
use crate::format::MergedRun;
use crate::format::ReportedEvidence;
use crate::format::known::{Entry, KnownList};
use crate::format::manifest::REFERENCE;
use permadiff_common::{Error, Result};
use permadiff_ecs::terraform::RESOURCE_TYPE;
use permadiff_hcl::text;
use std::path::{Path, PathBuf};

/// A known list, and the file that it is kept in.
pub struct KnownFile {
    path: PathBuf,
    bytes: Vec<u8>,
    pub list: KnownList,
}

impl KnownFile {
    pub fn load(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(|cause| Error::cannot_read(path, cause))?;
        let list = text::decode(&bytes).and_then(|text| KnownList::parse(&text));
        let list = list.map_err(|problem| problem.in_file(path.display()))?;
        Ok(Self { path: path.to_owned(), bytes, list })
    }

    /// Reads the list at `path`, or starts one if there is no such file.
    pub fn load_or_start(path: &Path) -> Result<Self> {
        match path.try_exists() {
            Ok(false) => {
                Ok(Self { path: path.to_owned(), bytes: Vec::new(), list: KnownList::default() })
            }
            _ => Self::load(path),
        }
    }

    /// Adds and removes entries, and replaces the file whole if that changes it.
    pub fn update(&mut self, added: &[Entry], removed: &[Entry]) -> Result<()> {
        let changed = (removed.iter().try_for_each(|entry| self.list.remove(entry)))
            .and_then(|()| added.iter().try_for_each(|entry| self.list.add(entry.clone())));
        changed.map_err(|problem| problem.in_file(self.path.display()))?;
        let bytes = text::encode_like(self.list.text(), &self.bytes);
        if bytes != self.bytes {
            // Through a link, so that the link stays one.
            let path = self.path.canonicalize().unwrap_or_else(|_| Path::new(".").join(&self.path));
            let folder = OutputFolder::create(path.parent().unwrap_or(&path))?;
            folder.write(path.file_name().unwrap_or_default(), &bytes)?;
            self.bytes = bytes;
        }
        Ok(())
    }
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
        let is_gone = |entry: &&Entry| {
            is_whole
                && runs.iter().any(|run| could_find(run, entry))
                && !self.findings.iter().any(|finding| finding.has_id(&entry.id))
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
