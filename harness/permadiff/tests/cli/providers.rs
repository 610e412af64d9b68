//! `permadiff providers`, on a machine of the test's own making.

mod conda;
mod damage;
mod local;
mod proxy;
mod publisher;
mod registry;
mod server;

use crate::support::{Outcome, Run, Sandbox};
use rustix::process::{Pid, Signal, kill_process};
use server::Server;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

/// An empty home, cache and PATH, with a loopback registry as the only one.
struct Machine {
    sandbox: Sandbox,
    registry: Server,
}

impl Machine {
    fn new() -> Self {
        Self { sandbox: Sandbox::new(), registry: Server::start() }
    }

    /// `permadiff providers ARGS`, where `args` is split at spaces.
    fn command(&self, args: &str) -> Command {
        let mut command = self.permadiff(&["providers"]);
        command.args(args.split(' '));
        command
    }

    fn permadiff(&self, args: &[&str]) -> Command {
        let mut command = self.sandbox.permadiff(args);
        command.env_clear();
        command.env("HOME", self.sandbox.path("home")).env("PATH", self.sandbox.path("bin"));
        command.env("PERMADIFF_CACHE", self.sandbox.path("cache"));
        command.env("PERMADIFF_REGISTRY", self.registry.url());
        command
    }

    fn run(&self, args: &str) -> Outcome {
        self.command(args).run()
    }

    fn executable(&self, name: &str) -> PathBuf {
        let path = self.sandbox.write(name, name);
        std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).expect("a file");
        path
    }

    /// The name of every file in the cache but its lock and the checksums.
    fn cached_files(&self) -> Vec<String> {
        fn walk(folder: &Path, names: &mut Vec<String>) {
            for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
                if entry.path().is_dir() {
                    walk(&entry.path(), names);
                } else if entry.file_name() != "lock" && entry.file_name() != ".checksum" {
                    names.push(entry.file_name().to_string_lossy().into_owned());
                }
            }
        }
        let mut names = Vec::new();
        walk(&self.sandbox.path("cache"), &mut names);
        names.sort();
        names
    }
}

/// The contents of the binary whose path a successful `fetch` printed.
#[track_caller]
fn contents(outcome: Outcome) -> String {
    let outcome = outcome.exits(0);
    let path = Path::new(outcome.stdout.trim_end());
    assert_ne!(path.metadata().expect("a file").permissions().mode() & 0o100, 0, "not executable");
    std::fs::read_to_string(path).expect("a file")
}

fn stop(child: Child, signal: Signal) -> Outcome {
    kill_process(Pid::from_child(&child), signal).expect("the child is running");
    child.run()
}
