//! conda-forge's builds of providers, through a conda client.

use super::{Address, binary, cache, waiting};
use crate::error::{Error, Result};
use semver::Version;
use serde_json::Value;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

/// The quickest first.
const CLIENTS: [&str; 3] = ["micromamba", "mamba", "conda"];

/// Old packages use `bin/`, and new ones `plugins/HOST/NAMESPACE/NAME/VERSION/PLATFORM/`.
const BINARY_DEPTH: usize = 8;

/// A conda client.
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
        let prefix = scratch.join("prefix");
        let mut command = self.command("create", scratch);
        command.args(["--yes", "--quiet", "--no-deps", "--prefix"]).arg(&prefix).arg(&package);
        let output = self.run(&mut command)?;
        if !output.status.success() {
            return Err(self.failure(&format!("download {address}@{version}"), &output, scratch));
        }
        // The client may be set to link to its package folder, which is about to be deleted.
        let file =
            binary::find(address, &prefix, BINARY_DEPTH).and_then(|it| it.canonicalize().ok());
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
        command.env("CONDA_PKGS_DIRS", scratch.join("packages"));
        command.env("CONDA_REGISTER_ENVS", "false");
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
        if said.contains("No space left on device") {
            return cache::unwritable(scratch, &io::ErrorKind::StorageFull.into());
        }
        let last: Vec<_> = said.lines().rev().filter(|it| !it.trim().is_empty()).take(6).collect();
        let quoted: String = last.iter().rev().flat_map(|line| ["\n  ", line]).collect();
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

/// What a client said of its failure. Under `--json` that is in its answer.
fn complaint(output: &Output) -> String {
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let log = answer["log_history"].as_array().into_iter().flatten();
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
