//! The `permadiff` command that is measured.

use crate::Result;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The path of a release build.
pub struct Permadiff(PathBuf);

impl Permadiff {
    /// The command that `PERMADIFF` names; or else this checkout's, which is built first.
    pub fn find() -> Result<Self> {
        if let Some(name) = std::env::var_os("PERMADIFF") {
            return Ok(Self(name.into()));
        }
        let built = Command::new(env!("CARGO"))
            .args(["build", "--release", "--bin=permadiff"])
            .arg("--message-format=json-render-diagnostics")
            .current_dir(Self::checkout())
            .stderr(Stdio::inherit())
            .output()?;
        let messages = serde_json::Deserializer::from_slice(&built.stdout).into_iter::<Value>();
        let path = messages.flatten().find_map(|it| it["executable"].as_str().map(PathBuf::from));
        Ok(Self(path.ok_or("cargo did not build permadiff")?))
    }

    /// The root of the repository.
    pub fn checkout() -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
    }

    /// `permadiff ARGS`, with its output folder in `out`.
    pub fn command(&self, args: &[&str], out: &Path) -> Command {
        let mut command = self.in_folder(&Self::checkout());
        command.args(args).arg("--out").arg(out);
        command
    }

    /// `permadiff` with no arguments yet, to be run in `folder`.
    pub fn in_folder(&self, folder: &Path) -> Command {
        let mut command = Command::new(&self.0);
        command.current_dir(folder).stdin(Stdio::null());
        command
    }
}
