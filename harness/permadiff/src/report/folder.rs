//! The output folder. Each file is replaced whole, so the folder is valid at any moment.

use super::{Report, wording};
use crate::error::{Error, Result};
use permadiff_core::ecs::terraform;
use permadiff_core::finding::Finding;
use permadiff_core::hcl::write::{self, Form};
use permadiff_core::scenario::{self, Cause, Expectation, Expected, Manifest};
use semver::Version;
use serde_json::Value;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// What a scenario must say of the run that found it, for it to be replayed.
#[derive(Clone, Debug)]
pub struct Origin {
    /// Its manifest, but for the title and the expectation.
    pub manifest: Manifest,
    /// The provider's version, where it is known.
    pub version: Option<Version>,
}

/// Where a command leaves its results.
#[derive(Clone, Debug)]
pub struct OutputFolder(PathBuf);

impl OutputFolder {
    /// Makes the folder at `path` if it is not there.
    pub fn create(path: &Path) -> Result<Self> {
        std::fs::create_dir_all(path).map_err(|cause| Error::cannot_write(path, cause))?;
        Ok(Self(path.to_owned()))
    }

    /// Writes report.json.
    pub fn save_report(&self, report: &Report) -> Result<()> {
        self.write("report.json", report.to_json() + "\n")
    }

    /// Writes an ECS finding as a scenario, and notes the folder in it.
    pub fn save_scenario(&self, finding: &mut Finding, origin: &Origin) -> Result<()> {
        let main = task_as_hcl("example", &finding.task);
        let edit = finding.edit.as_ref().map(|edit| task_as_hcl("example", edit));
        self.save_configuration(finding, origin, &main, edit.as_deref())
    }

    /// Where the scenario of `finding` goes, within the folder.
    pub fn folder_of(finding: &Finding) -> PathBuf {
        Path::new("findings").join(&finding.id)
    }

    /// Whether `path` names this folder.
    pub fn is_at(&self, path: &Path) -> bool {
        self.0.canonicalize().ok() == path.canonicalize().ok()
    }

    /// Writes a finding as a scenario with the given texts, and notes the folder in it.
    pub fn save_configuration(
        &self,
        finding: &mut Finding,
        origin: &Origin,
        main: &str,
        edit: Option<&str>,
    ) -> Result<()> {
        let folder = Self::folder_of(finding);
        self.write(folder.join(scenario::MAIN), main)?;
        match edit {
            Some(edit) => self.write(folder.join(scenario::EDIT), edit)?,
            None => self.remove(&folder.join(scenario::EDIT))?,
        }
        let mut manifest = origin.manifest.clone();
        manifest.title =
            format!("{}: {}", wording::headline(finding).1, wording::causes(finding).join("; "));
        let causes = finding.causes.iter().map(Cause::from).collect();
        let expected = Expected::Broken { law: finding.law, causes };
        manifest.expectations = vec![Expectation::new(expected, origin.version.as_ref())];
        // The manifest is what makes a folder a scenario, so it comes last.
        self.write(folder.join(scenario::MANIFEST), manifest.to_toml())?;
        finding.scenario = Some(self.0.join(folder).display().to_string());
        Ok(())
    }

    /// Replaces the file at `path` within the folder.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.0.join(path);
        let folder = path.parent().unwrap_or(&self.0);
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

    fn remove(&self, path: &Path) -> Result<()> {
        let path = self.0.join(path);
        match std::fs::remove_file(&path) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => {
                Err(Error::cannot_write(&path, cause))
            }
            _ => Ok(()),
        }
    }
}

/// The `resource` block called `name` for a task definition.
pub fn task_as_hcl(name: &str, task: &Value) -> String {
    let layout = |names: &[&str]| match names {
        [terraform::CONTAINERS] => Form::Json,
        _ if terraform::is_block(names) => Form::Block,
        _ => Form::Attribute,
    };
    write::resource(terraform::RESOURCE_TYPE, name, &terraform::to_body(task), &layout)
}
