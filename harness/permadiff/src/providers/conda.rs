//! conda-forge's builds of providers, through a conda client.

use super::{Address, binary, cache, waiting};
use permadiff_common::{Error, Result};
use semver::Version;
use serde_json::Value;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::{fs, io};

/// The quickest first.
const CLIENTS: [&str; 3] = ["micromamba", "mamba", "conda"];

/// The folder in which the client keeps its index and unpacks packages.
const PACKAGES: &str = "packages";

/// Old packages use `bin/`, and new ones `plugins/HOST/NAMESPACE/NAME/VERSION/PLATFORM/`.
const BINARY_DEPTH: usize = 12;

/// A client that fails with fewer bytes free than these has run out of disk, whatever it says.
const ROOM_FOR_INDEX: u64 = 64 << 20;
const ROOM_FOR_PACKAGE: u64 = 2 << 30;

/// A client gives the cause first, and general advice after it.
const QUOTED_LINES: usize = 5;

pub(super) struct Conda {
    program: PathBuf,
}

impl Conda {
    pub(super) fn on_path() -> Option<Self> {
        CLIENTS.iter().find_map(|name| which::which(name).ok()).map(|program| Self { program })
    }

    pub(super) fn versions(&self, address: &Address, scratch: &Path) -> Result<Vec<String>> {
        let package = package(address);
        let output = self.run(self.command("search", scratch).args(["--json", &package]))?;
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        if answer["exception_name"].as_str().is_some_and(|it| it.starts_with("PackagesNotFound")) {
            return Ok(Vec::new());
        }
        // The first is the form of micromamba and mamba 2; the second, of conda and mamba 1.
        match answer["result"]["pkgs"].as_array().or(answer[&package].as_array()) {
            // micromamba takes an index that did not fit for an empty one.
            Some(builds) if builds.is_empty() && lacks_room(scratch, ROOM_FOR_INDEX) => {
                Err(disk_full(scratch))
            }
            Some(builds) if output.status.success() => {
                Ok(builds.iter().filter_map(|it| it["version"].as_str()).map(Into::into).collect())
            }
            _ => Err(self.failure(&format!("list the versions of {address}"), &output, scratch)),
        }
    }

    pub(super) fn fetch(
        &self,
        address: &Address,
        version: &Version,
        scratch: &Path,
    ) -> Result<PathBuf> {
        let _progress = waiting::progress("downloading and unpacking", None);
        let package = format!("{}=={version}", package(address));
        // An empty environment made by hand: `create` would enter it in the user's list of them.
        let prefix = scratch.join("prefix");
        fs::create_dir_all(prefix.join("conda-meta"))
            .and_then(|()| fs::write(prefix.join("conda-meta/history"), ""))
            .map_err(|cause| cache::unwritable(&prefix, &cause))?;
        let mut command = self.command("install", scratch);
        command.args(["--yes", "--quiet", "--no-deps", "--download-only", "--prefix"]);
        command.arg(&prefix).arg(&package);
        let output = self.run(&mut command)?;
        if !output.status.success() {
            return Err(self.failure(&format!("download {address}@{version}"), &output, scratch));
        }
        // A link would dangle once the package is deleted.
        let file = binary::find(address, &scratch.join(PACKAGES), BINARY_DEPTH);
        let file = file.and_then(|it| it.canonicalize().ok());
        file.filter(|file| scratch.canonicalize().is_ok_and(|scratch| file.starts_with(scratch)))
            .ok_or_else(|| {
                Error::Environment(format!(
                    "conda-forge's {package} holds no provider binary; try `--source registry`"
                ))
            })
    }

    /// A command that uses conda-forge alone, and leaves nothing outside `scratch`.
    fn command(&self, verb: &str, scratch: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.args([verb, "--override-channels", "--channel", "conda-forge"]);
        command.env("CONDA_PKGS_DIRS", scratch.join(PACKAGES));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, command: &mut Command) -> Result<Output> {
        let program = self.program.clone();
        let failed =
            move |cause| Error::Environment(format!("cannot run {}: {cause}", program.display()));
        let group = Group::new().map_err(&failed)?;
        let child = command.process_group(group.id()).spawn().map_err(&failed)?;
        waiting::on(move || child.wait_with_output().map_err(failed))
    }

    fn failure(&self, action: &str, output: &Output, scratch: &Path) -> Error {
        let said = complaint(output);
        // After "Write failed" micromamba deletes what it wrote, so the disk looks less full.
        let enough = if said.contains("Write failed") { ROOM_FOR_PACKAGE } else { ROOM_FOR_INDEX };
        if said.contains("No space left on device") || lacks_room(scratch, enough) {
            return disk_full(scratch);
        }
        let lines = said.lines().map(str::trim).filter(|line| !line.is_empty());
        let quoted: String = lines.take(QUOTED_LINES).flat_map(|line| ["\n  ", line]).collect();
        Error::Environment(format!(
            "cannot {action} from conda-forge; check the network and the disk, or try \
             `--source registry`. {} ended with {}{quoted}",
            self.program.display(),
            output.status
        ))
    }
}

fn package(address: &Address) -> String {
    format!("{}{}", binary::PREFIX, address.name())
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

/// A process group that dies when this is dropped, or when this process dies, even by SIGKILL:
/// its leader waits for the end of a pipe that only this process holds.
struct Group(Child);

impl Group {
    fn new() -> io::Result<Self> {
        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", "read -r line; kill -s KILL 0"]).process_group(0);
        leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Self)
    }

    fn id(&self) -> i32 {
        self.0.id().cast_signed()
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.0.wait();
    }
}
