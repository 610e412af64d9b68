//! Runs the built `permadiff` in a temporary folder, and asserts on what it did.

use serde_json::Value;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// A temporary working folder. The default output folder, `permadiff.out`, lands in it.
pub(crate) struct Sandbox(TempDir);

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().expect("a temporary folder"))
    }

    /// The absolute path of `name` in the folder.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, with the folders above it.
    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().expect("a parent")).expect("a writable folder");
        std::fs::write(&path, contents).expect("a writable file");
        path
    }

    /// `permadiff ARGS` in this folder, to be ended with [`Run::run`] or `spawn`.
    pub(crate) fn permadiff(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_permadiff"));
        command.args(args).current_dir(self.0.path());
        command.env("NO_COLOR", "1").env_remove("CLICOLOR_FORCE");
        command.env("CHECKPOINT_DISABLE", "1").env("AWS_EC2_METADATA_DISABLED", "true");
        // Images under localhost/ are never pulled.
        command.env("PERMADIFF_MOTO_IMAGE", "localhost/permadiff/moto");
        command.env("PERMADIFF_LOCALSTACK_IMAGE", "localhost/permadiff/localstack");
        command.env_remove("LOCALSTACK_AUTH_TOKEN");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }
}

/// Runs a command, or a child that was spawned earlier, to its end.
pub(crate) trait Run {
    fn run(self) -> Outcome;
}

impl Run for &mut Command {
    fn run(self) -> Outcome {
        self.spawn().expect("the command starts").run()
    }
}

impl Run for Child {
    fn run(self) -> Outcome {
        let output = self.wait_with_output().expect("the command ends");
        Outcome {
            status: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

/// What a command did. A failed assertion prints all of it.
pub(crate) struct Outcome {
    /// `None` if a signal ended it.
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Outcome {
    #[track_caller]
    pub(crate) fn exits(self, status: i32) -> Self {
        assert!(self.status == Some(status), "expected status {status}\n{self}");
        self
    }

    #[track_caller]
    pub(crate) fn stdout_has(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "expected {text:?} on standard output\n{self}");
        self
    }

    #[track_caller]
    pub(crate) fn stderr_has(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "expected {text:?} on standard error\n{self}");
        self
    }

    /// Standard output, which must be one JSON document.
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(document) => document,
            Err(cause) => panic!("standard output is not JSON: {cause}\n{self}"),
        }
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { status, stdout, stderr } = self;
        write!(f, "status: {status:?}\n--- stdout\n{stdout}--- stderr\n{stderr}")
    }
}

/// Polls until `condition` holds. The limit only keeps a broken test from hanging.
#[track_caller]
pub(crate) fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
