//! Fetching through a conda client, played by `conda.sh`.

use super::{Machine, contents, stop};
use crate::support::{Run, wait_until};
use rustix::process::Signal;
use std::fs;
use std::process::Command;

fn machine_with(client: &str) -> Machine {
    let machine = Machine::new();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/providers/conda.sh");
    for folder in ["bin", "home"] {
        fs::create_dir(machine.sandbox.path(folder)).expect("a new folder");
    }
    std::os::unix::fs::symlink(script, machine.sandbox.path("bin").join(client)).expect("a link");
    machine
}

#[test]
fn each_client_gives_old_and_new_packages_and_keeps_no_copy() {
    for client in ["micromamba", "mamba", "conda"] {
        let machine = machine_with(client);
        assert_eq!(contents(machine.run("fetch aws@2.70.0")), "conda 2.70.0");
        assert_eq!(contents(machine.run("fetch aws@latest")), "conda 5.10.0");
        let kept = ["terraform-provider-aws_v2.70.0", "terraform-provider-aws_v5.10.0"];
        assert_eq!(machine.cached_files(), kept);
    }
}

#[test]
fn what_conda_forge_lacks_is_not_asked_of_the_registry() {
    for client in ["micromamba", "conda"] {
        let machine = machine_with(client);
        for (spec, cause) in [
            ("aws@6.46.0", "(nearest: 5.9.0, 5.10.0)"),
            ("awz@1.0.0", "has no provider hashicorp/awz"),
            ("acme/aws@5.9.0", "name no publisher"),
        ] {
            let outcome = machine.run(&format!("fetch {spec}"));
            outcome.exits(2).stderr_has(cause).stderr_has("--source registry");
        }
        assert_eq!(machine.registry.state().requests, 0);
    }
}

#[test]
fn a_forced_source_does_not_get_the_other_ones_build_from_the_cache() {
    let machine = machine_with("micromamba");
    assert_eq!(contents(machine.run("fetch aws@5.9.0")), "conda 5.9.0");
    assert_eq!(contents(machine.run("fetch aws@5.9.0 --source registry")), "registry 5.9.0");
}

#[test]
fn a_clients_failure_says_why_and_leaves_nothing() {
    let machine = machine_with("micromamba");
    for (fault, cause) in [("offline", "Could not resolve host"), ("full", "the disk is full")] {
        machine.command("fetch aws@5.9.0").env("FAULT", fault).run().exits(3).stderr_has(cause);
        assert_eq!(machine.cached_files(), [""; 0]);
    }
    assert_eq!(machine.registry.state().requests, 0);
}

#[test]
fn no_process_of_the_client_outlives_a_stopped_fetch() {
    for signal in [Signal::INT, Signal::KILL] {
        let machine = machine_with("micromamba");
        let pipe = machine.sandbox.path("home/pipe");
        Command::new("mkfifo").arg(&pipe).run().exits(0);
        let fetch = machine.command("fetch aws@5.9.0").env("FAULT", "hang").spawn().unwrap();
        // The pipe opens when the client's own child starts, and ends when that dies.
        let opening = std::thread::spawn(move || fs::File::open(pipe).unwrap());
        wait_until("the client hangs", || opening.is_finished());
        let pipe = opening.join().unwrap();
        let reading = std::thread::spawn(move || std::io::read_to_string(pipe));
        stop(fetch, signal);
        wait_until("the client is dead", || reading.is_finished());

        assert_eq!(contents(machine.run("fetch aws@5.9.0")), "conda 5.9.0");
        assert_eq!(machine.cached_files(), ["terraform-provider-aws_v5.9.0"]);
    }
}
