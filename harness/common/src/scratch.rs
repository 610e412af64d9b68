//! A temporary folder that never outlives this process.

use crate::{Error, Group, Result};
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use tempfile::TempDir;

/// The pause lets a program that was working in the folder die first.
const CLEANUP: &str = r#"command -p sleep 1; command -p rm -rf -- "$@""#;

/// A folder that only the user can enter, since configurations and states hold secrets. It is
/// removed when this is dropped, or when this process dies, even by SIGKILL.
#[derive(Debug)]
pub struct ScratchFolder {
    folder: TempDir,
    _watchdog: Group,
}

impl ScratchFolder {
    pub fn new() -> Result<Self> {
        let make = || {
            let private = Permissions::from_mode(0o700);
            let folder =
                tempfile::Builder::new().prefix("permadiff-").permissions(private).tempdir()?;
            let _watchdog = Group::with_cleanup(CLEANUP, &[folder.path().as_os_str()])?;
            Ok(Self { folder, _watchdog })
        };
        make().map_err(|cause: std::io::Error| Error::cannot_write(&std::env::temp_dir(), cause))
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}
