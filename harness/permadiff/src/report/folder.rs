//! The output folder. Each file is replaced whole, so the folder is valid at any moment.

mod claim;

use super::{Report, STILL_GOING, html, junit, markdown, wording};
use crate::format::ReportedFinding;
use crate::format::manifest::{self, Expectation, Manifest, Origin};
use permadiff_common::{Error, Result};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const FINDINGS: &str = "findings";

/// The file from which all the others can be made again.
pub const REPORT_JSON: &str = "report.json";

pub(super) const REPORT_HTML: &str = "report.html";
const JUNIT_XML: &str = "junit.xml";
const SUMMARY_MD: &str = "summary.md";

/// The manifest of a scenario that shows `finding` where `origin` has seen it.
pub fn manifest_of(finding: &ReportedFinding, origin: &Origin) -> Manifest {
    let title =
        format!("{}: {}", wording::headline(finding).1, wording::causes(finding).join("; "));
    let expectations = vec![Expectation::of(finding, origin.version.as_ref())];
    Manifest { title, expectations, ..origin.manifest.clone() }
}

#[derive(Clone, Debug)]
pub struct OutputFolder {
    path: PathBuf,
    /// Held while a command has claimed the folder.
    _lock: Option<Arc<std::fs::File>>,
}

impl OutputFolder {
    /// Makes the folder at `path` if it is not there.
    pub fn create(path: &Path) -> Result<Self> {
        std::fs::create_dir_all(path).map_err(|cause| Error::cannot_write(path, cause))?;
        Ok(Self::at(path.to_owned()))
    }

    fn at(path: PathBuf) -> Self {
        Self { path, _lock: None }
    }

    /// Whether the folder at `path` holds a report in all its forms, which belong together.
    pub(crate) fn has_whole_report(path: &Path) -> bool {
        [SUMMARY_MD, JUNIT_XML].iter().all(|name| path.join(name).is_file())
    }

    /// Saves the one file that the others are made from.
    pub fn save_json(&self, report: &Report) -> Result<()> {
        self.write(REPORT_JSON, report.to_json() + "\n")
    }

    pub fn save_report(&self, report: &Report) -> Result<()> {
        self.save_json(report)?;
        self.write(JUNIT_XML, junit::render(report))?;
        self.write(SUMMARY_MD, markdown::render(report))?;
        self.write(REPORT_HTML, html::render(report))
    }

    /// Prints `report`, which has been saved here.
    pub fn print(&self, report: &Report, as_json: bool) -> Result<()> {
        report.print_from(&self.path, as_json)
    }

    /// Runs `start`, which takes seconds, with `report` standing in the folder meanwhile, so that
    /// the folder opens whenever the run is killed. An earlier run's report is left as it is.
    pub fn while_starting<T>(
        &self,
        report: Report,
        start: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if self.path.join(REPORT_JSON).exists() {
            return start();
        }
        let unfinished = |why: String| Report { unfinished: Some(why), ..report.clone() };
        self.save_report(&unfinished(STILL_GOING.into()))?;
        // The failure to start matters more than any failure to record it.
        start().inspect_err(|cause| drop(self.save_report(&unfinished(cause.to_string()))))
    }

    /// Points `finding` at its scenario in the output folder `folder`, which may have been moved.
    pub fn locate_scenario(folder: &Path, finding: &mut ReportedFinding) {
        if Self::saved_scenario(finding).is_some() {
            let moved = folder.join(Self::folder_of(finding));
            finding.scenario = moved.is_dir().then(|| moved.display().to_string());
        }
    }

    /// Copies the scenario of `finding` from the output folder that has it, and notes the copy.
    pub fn adopt_scenario(&self, finding: &mut ReportedFinding) -> Result<()> {
        let folder = Self::folder_of(finding);
        let own = Self::at(self.path.join(&folder));
        if let Some(from) = Self::saved_scenario(finding).filter(|from| !own.is_at(from)) {
            self.remove(&folder.join(manifest::EDIT))?;
            // The folder may have come from anywhere, and a link in it could name any file here.
            self.copy_if(from, Path::new(FINDINGS), &|path| !path.is_symlink())?;
            finding.scenario = Some(own.path.display().to_string());
        }
        Ok(())
    }

    /// The scenario of `finding`, if a run wrote it and it is not one of the user's own.
    fn saved_scenario(finding: &ReportedFinding) -> Option<&Path> {
        finding.scenario.as_ref().map(Path::new).filter(|it| it.ends_with(Self::folder_of(finding)))
    }

    /// Copies the file or folder `from` to the folder `into` within this one, but nothing hidden.
    pub fn copy(&self, from: &Path, into: &Path) -> Result<()> {
        self.copy_if(from, into, &|_| true)
    }

    fn copy_if(&self, from: &Path, into: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> Result<()> {
        let name = from.file_name().unwrap_or_default();
        if name.as_encoded_bytes().starts_with(b".") || !is_wanted(from) {
            return Ok(());
        }
        let to = into.join(name);
        let unreadable = |cause| Error::cannot_read(from, cause);
        if from.is_file() {
            return self.write(to, std::fs::read(from).map_err(unreadable)?);
        }
        if from.is_symlink() || !from.is_dir() || self.is_at(from) {
            return Ok(());
        }
        let mut entries = from.read_dir().map_err(unreadable)?;
        entries
            .try_for_each(|entry| self.copy_if(&entry.map_err(unreadable)?.path(), &to, is_wanted))
    }

    /// Where the scenario of `finding` goes, within the folder.
    pub fn folder_of(finding: &ReportedFinding) -> PathBuf {
        Path::new(FINDINGS).join(&finding.id)
    }

    fn is_at(&self, path: &Path) -> bool {
        self.path.canonicalize().ok() == path.canonicalize().ok()
    }

    /// The folder within this one that holds the scenarios of suspects, apart from those of findings.
    pub fn for_suspects(&self) -> Self {
        Self::at(self.path.join("suspects"))
    }

    /// Writes a finding as a scenario with the given texts, and notes the folder in it.
    pub fn save_scenario(
        &self,
        finding: &mut ReportedFinding,
        origin: &Origin,
        (main, edit): (String, Option<String>),
    ) -> Result<()> {
        let folder = Self::folder_of(finding);
        self.write(folder.join(manifest::MAIN), main)?;
        match edit {
            Some(edit) => self.write(folder.join(manifest::EDIT), edit)?,
            None => self.remove(&folder.join(manifest::EDIT))?,
        }
        // The manifest is what makes a folder a scenario, so it comes last.
        self.write(folder.join(manifest::MANIFEST), manifest_of(finding, origin).to_toml())?;
        finding.scenario = Some(self.path.join(folder).display().to_string());
        Ok(())
    }

    /// Replaces the file at `path` within the folder.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.path.join(path);
        let folder = path.parent().unwrap_or(&self.path);
        let replace = || {
            std::fs::create_dir_all(folder)?;
            // Temporary files are private by default; this leaves it to the umask.
            let ordinary = std::fs::Permissions::from_mode(0o666);
            let mut file = tempfile::Builder::new().permissions(ordinary).tempfile_in(folder)?;
            file.as_file_mut().write_all(content.as_ref())?;
            file.persist(&path).map(drop).map_err(|failure| failure.error)
        };
        replace().map_err(|cause| Error::cannot_write(&path, cause))
    }

    /// Removes the file at `path` within the folder, if it is there.
    pub fn remove(&self, path: &Path) -> Result<()> {
        let path = self.path.join(path);
        match std::fs::remove_file(&path) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => {
                Err(Error::cannot_write(&path, cause))
            }
            _ => Ok(()),
        }
    }
}
