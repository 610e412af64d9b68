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
        assert_eq!(machine.registry.state().requests, 0);
    }
}

#[test]
fn what_conda_forge_lacks_comes_from_the_registry() {
    for client in ["micromamba", "conda"] {
        let machine = machine_with(client);
        let release = machine.run("fetch aws@6.46.0").stderr_has("conda-forge has no aws@6.46.0");
        assert_eq!(contents(release), "registry 6.46.0");
        assert_eq!(contents(machine.run("fetch acme/aws@5.9.0")), "registry 5.9.0");
        machine.run("fetch awz@1.0.0").exits(2).stderr_has("has no provider hashicorp/awz");
    }
}

#[test]
fn a_platform_that_conda_forge_lacks_comes_from_the_registry() {
    for client in ["micromamba", "conda"] {
        for (spec, version) in [("aws@5.9.0", "5.9.0"), ("aws@latest", "6.100.0")] {
            let machine = machine_with(client);
            let fetch = machine.command(&format!("fetch {spec}")).env("FAULT", "platform").run();
            assert_eq!(contents(fetch), format!("registry {version}"));
        }
    }
}

#[test]
fn a_constraint_that_conda_forge_cannot_meet_is_met_from_the_registry() {
    let machine = machine_with("micromamba");
    let configuration = r#"
        terraform {
          required_providers {
            aws = { source = "hashicorp/aws", version = ">= 6.50" }
          }
        }
        resource "aws_ecs_task_definition" "a" {
          family                = "a"
          container_definitions = jsonencode([{ name = "a", image = "nginx", memory = 64 }])
        }"#;
    machine.sandbox.write("main.tf", configuration);
    // What the registry gives is no real provider, so the check ends there.
    machine.permadiff(&["check", "main.tf"]).run().exits(3);
    assert_eq!(machine.cached_files(), ["terraform-provider-aws_v6.100.0"]);
}

#[test]
fn a_package_is_labelled_with_its_real_publisher() {
    for spec in ["postgresql@5.9.0", "cyrilgdn/postgresql@5.9.0"] {
        let found = machine_with("micromamba").run(&format!("fetch {spec} --json")).exits(0).json();
        assert_eq!([&found["namespace"], &found["source"]], ["cyrilgdn", "conda"]);
    }
}

#[test]
fn under_source_conda_the_registry_is_not_asked() {
    for client in ["micromamba", "conda"] {
        let machine = machine_with(client);
        for (spec, cause) in [
            ("aws@6.46.0", "(nearest: 5.9.0, 5.10.0)"),
            ("awz@1.0.0", "has no provider hashicorp/awz"),
            ("acme/aws@5.9.0", "name no publisher"),
        ] {
            let outcome = machine.run(&format!("fetch {spec} --source conda"));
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
