//! Keeps a command from writing over the user's files, or over those of another run.

use super::{JUNIT_XML, OutputFolder, REPORT_HTML, REPORT_JSON, SUMMARY_MD};
use permadiff_common::terminal::{self, inert};
use permadiff_common::{Error, Result, interrupt};
use permadiff_engine::Fault;
use permadiff_hcl::text;
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

const HELP: &str = "help: name another folder with --out";
const POLL: Duration = Duration::from_millis(100);

/// What every JSON document of permadiff's has. A Terraform plan has a version too, but as text.
#[derive(Deserialize)]
#[expect(dead_code, reason = "only their presence counts")]
struct Document {
    format_version: u64,
    findings: IgnoredAny,
}

impl OutputFolder {
    /// The folder at `path`, for a report in all its forms. No other run gets it meanwhile.
    pub(crate) fn claim_for_report(path: &Path) -> Result<Self> {
        let Some(folder) = Self::try_to_lock(path)? else {
            let path = path.display();
            return Err(Error::Usage(format!("another permadiff is writing to {path}\n{HELP}")));
        };
        folder.refuse_foreign_document(REPORT_JSON)?;
        let has_report = path.join(REPORT_JSON).exists();
        for name in [SUMMARY_MD, JUNIT_XML, REPORT_HTML] {
            folder.refuse_foreign(name, |text| has_report && text.contains("permadiff"))?;
        }
        Ok(folder)
    }

    /// The same for one JSON document. Commands that write no more than that take turns.
    pub(crate) fn claim_for_document(path: &Path, name: &str) -> Result<Self> {
        let mut has_waited = false;
        loop {
            if let Some(folder) = Self::try_to_lock(path)? {
                folder.refuse_foreign_document(name)?;
                return Ok(folder);
            }
            if !std::mem::replace(&mut has_waited, true) {
                let note = format!("waiting for another permadiff to leave {}", path.display());
                terminal::note(inert(&note));
            }
            if interrupt::requested() {
                return Err(Fault::Interrupted.into());
            }
            std::thread::sleep(POLL);
        }
    }

    /// The lock is on the folder itself, so it leaves no file behind and ends with the process.
    fn try_to_lock(path: &Path) -> Result<Option<Self>> {
        let open = || {
            std::fs::create_dir_all(path)?;
            tempfile::tempfile_in(path)?;
            File::open(path)
        };
        let handle = open().map_err(|cause| {
            Error::Environment(format!("{}\n{HELP}", Error::cannot_write(path, cause)))
        })?;
        Ok(match handle.try_lock() {
            Err(TryLockError::WouldBlock) => None,
            // Some network file systems have no locks, and must still be usable.
            Ok(()) | Err(TryLockError::Error(_)) => {
                Some(Self { path: path.to_owned(), _lock: Some(Arc::new(handle)) })
            }
        })
    }

    pub(crate) fn refuse_foreign_document(&self, name: &str) -> Result<()> {
        self.refuse_foreign(name, |text| serde_json::from_str::<Document>(text).is_ok())
    }

    /// Fails if the file `name` holds a text that is not permadiff's own.
    pub(crate) fn refuse_foreign(&self, name: &str, is_own: impl Fn(&str) -> bool) -> Result<()> {
        let path = self.path.join(name);
        match std::fs::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
            Err(cause) => Err(Error::cannot_read(&path, cause)),
            Ok(bytes) if bytes.is_empty() || is_own(&text::lossy(&bytes)) => Ok(()),
            Ok(_) => Err(Error::Usage(format!(
                "{} would be replaced, and it is no part of a report of permadiff's\n{HELP}",
                path.display()
            ))),
        }
    }
}
