//! conda-forge, through whichever conda client is on PATH.

use crate::{Error, Group, Result, cache, waiting};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{fs, io};

/// The quickest first.
const CLIENTS: [&str; 3] = ["micromamba", "mamba", "conda"];

/// The folder of a scratch folder in which the client keeps its index and unpacks packages.
pub const PACKAGES: &str = "packages";

/// A client that fails with fewer bytes free than these has run out of disk, whatever it says.
const ROOM_FOR_INDEX: u64 = 64 << 20;
const ROOM_FOR_PACKAGE: u64 = 2 << 30;

/// A client gives the cause first, and general advice after it.
const QUOTED_LINES: usize = 5;

pub struct Conda {
    program: PathBuf,
}

/// What a client is run for.
pub struct Task<'a> {
    /// Completes "cannot ... from conda-forge".
    pub action: &'a str,
    /// Completes "check the network and the disk, or ...".
    pub alternative: &'a str,
    /// A folder in the cache for all that the client downloads.
    pub scratch: &'a Path,
}

impl Conda {
    pub fn on_path() -> Option<Self> {
        CLIENTS.iter().find_map(|name| which::which(name).ok()).map(|program| Self { program })
    }

    pub fn versions(&self, package: &str, task: &Task) -> Result<Vec<String>> {
        let output = self.run(self.command("search", task).args(["--json", package]))?;
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        if answer["exception_name"].as_str().is_some_and(|it| it.starts_with("PackagesNotFound")) {
            return Ok(Vec::new());
        }
        // The first is the form of micromamba and mamba 2; the second, of conda and mamba 1.
        match answer["result"]["pkgs"].as_array().or(answer[package].as_array()) {
            // micromamba takes an index that did not fit for an empty one.
            Some(builds) if builds.is_empty() && lacks_room(task.scratch, ROOM_FOR_INDEX) => {
                Err(disk_full(task.scratch))
            }
            Some(builds) if output.status.success() => {
                Ok(builds.iter().filter_map(|it| it["version"].as_str()).map(Into::into).collect())
            }
            _ => Err(self.failure(task, &output)),
        }
    }

    /// Installs `packages` into a new environment at `prefix`.
    pub fn install(
        &self,
        packages: &[&str],
        flags: &[&str],
        prefix: &Path,
        task: &Task,
    ) -> Result<()> {
        let _progress = waiting::progress("downloading and unpacking", None);
        // An empty environment made by hand: `create` would enter it in the user's list of them.
        fs::create_dir_all(prefix.join("conda-meta"))
            .and_then(|()| fs::write(prefix.join("conda-meta/history"), ""))
            .map_err(|cause| cache::unwritable(prefix, &cause))?;
        let mut command = self.command("install", task);
        command.args(["--yes", "--quiet"]).args(flags).arg("--prefix").arg(prefix).args(packages);
        let output = self.run(&mut command)?;
        if output.status.success() { Ok(()) } else { Err(self.failure(task, &output)) }
    }

    /// A command that uses conda-forge alone, and downloads into the scratch folder.
    fn command(&self, verb: &str, task: &Task) -> Command {
        let mut command = Command::new(&self.program);
        command.args([verb, "--override-channels", "--channel", "conda-forge"]);
        command.env("CONDA_PKGS_DIRS", task.scratch.join(PACKAGES));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, command: &mut Command) -> Result<Output> {
        let program = self.program.clone();
        let failed =
            move |cause| Error::Environment(format!("cannot run {}: {cause}", program.display()));
        let group = Group::new().map_err(&failed)?;
        let child = group.spawn(command).map_err(&failed)?;
        waiting::on(move || child.wait_with_output().map_err(failed))
    }

    fn failure(&self, task: &Task, output: &Output) -> Error {
        let Task { action, alternative, scratch } = task;
        let said = complaint(output);
        // After "Write failed" micromamba deletes what it wrote, so the disk looks less full.
        let enough = if said.contains("Write failed") { ROOM_FOR_PACKAGE } else { ROOM_FOR_INDEX };
        if said.contains("No space left on device") || lacks_room(scratch, enough) {
            return disk_full(scratch);
        }
        let lines = said.lines().map(str::trim).filter(|line| !line.is_empty());
        let quoted: String = lines.take(QUOTED_LINES).flat_map(|line| ["\n  ", line]).collect();
        Error::Environment(format!(
            "cannot {action} from conda-forge; check the network and the disk, or {alternative}. \
             {} ended with {}{quoted}",
            self.program.display(),
            output.status
        ))
    }
}

fn lacks_room(folder: &Path, bytes: u64) -> bool {
    rustix::fs::statvfs(folder)
        .is_ok_and(|disk| disk.f_bavail.saturating_mul(disk.f_frsize) < bytes)
}

fn disk_full(scratch: &Path) -> Error {
    cache::unwritable(scratch, &io::ErrorKind::StorageFull.into())
}

/// What a client said of its failure. Under `--json` that is in its answer, or last in its log.
fn complaint(output: &Output) -> String {
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let log = answer["log_history"].as_array().and_then(|log| log.last()).into_iter();
    let messages = log.chain([&answer]).filter_map(|entry| entry["message"].as_str());
    let stderr = String::from_utf8_lossy(&output.stderr);
    messages.chain([&*stderr]).collect::<Vec<_>>().join("\n")
}
