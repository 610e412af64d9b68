//! Fetching from a registry, and what becomes of the cache.

use super::server::{Fault, Server};
use super::{Machine, contents, stop};
use crate::support::{Run, wait_until};
use rustix::process::Signal;
use std::io::{BufRead, BufReader};
use std::process::Child;

/// A fetch that has written part of its download.
fn stalled_fetch(machine: &Machine) -> Child {
    machine.registry.state().fault = Some(Fault::Stall);
    let child = machine.command("fetch aws@5.9.0").spawn().expect("it starts");
    wait_until("the download starts", || machine.cached_files() == ["package.zip"]);
    child
}

#[test]
fn a_release_is_downloaded_once_and_kept_alone_under_its_conventional_name() {
    let machine = Machine::new();
    let first = machine.run("fetch --json").exits(0).stderr_has("fetching aws@6.46.0").json();
    assert_eq!((&first["fetched"], &first["source"]), (&true.into(), &"registry".into()));
    assert_eq!(machine.cached_files(), ["terraform-provider-aws_v6.46.0"]);

    machine.registry.state().fault = Some(Fault::Down);
    assert_eq!(machine.run("fetch --json").exits(0).json()["fetched"], false);
    assert_eq!(contents(machine.run("fetch --source cache")), "registry 6.46.0");
    machine.run("list").exits(0).stdout_has("aws@6.46.0");
}

#[test]
fn latest_is_the_highest_version_that_is_no_pre_release() {
    assert_eq!(contents(Machine::new().run("fetch aws@latest")), "registry 6.100.0");
}

#[test]
fn namespaces_are_cached_apart() {
    let machine = Machine::new();
    assert_eq!(machine.run("fetch acme/aws@5.9.0 --json").json()["provider"], "acme/aws@5.9.0");
    machine.run("fetch aws@5.9.0 --source cache").exits(3).stderr_has("not in permadiff's cache");
}

#[test]
fn an_unknown_release_is_bad_usage() {
    let machine = Machine::new();
    machine.run("fetch aws@6.0.0").exits(2).stderr_has("nearest: 5.9.0, 5.10.0, 6.46.0, 6.100.0)");
    machine.run("fetch awz@6.0.0").exits(2).stderr_has("has no provider hashicorp/awz");
}

#[test]
fn a_failed_download_says_why_and_leaves_nothing() {
    for (fault, cause) in [
        (Fault::Down, "check the network"),
        (Fault::WrongChecksum, "wrong checksum"),
        (Fault::Cut, "broke off"),
        (Fault::NoBinary, "holds no terraform-provider-aws"),
    ] {
        let machine = Machine::new();
        machine.registry.state().fault = Some(fault);
        let outcome = machine.run("fetch").exits(3).stderr_has(cause);
        assert!(!outcome.stderr.contains("secret"), "{outcome}");
        assert_eq!(machine.cached_files(), [""; 0]);
    }
}

#[test]
fn the_proxy_of_the_environment_is_used() {
    let (machine, proxy) = (Machine::new(), Server::start());
    let fetch = || {
        let mut command = machine.command("fetch");
        command.env("ALL_PROXY", proxy.url());
        command
    };
    fetch().run().exits(3);
    assert_eq!((proxy.state().requests, machine.registry.state().requests), (1, 0));
    fetch().env("NO_PROXY", "127.0.0.1").run().exits(0);
}

#[test]
fn concurrent_fetches_share_one_download() {
    let machine = Machine::new();
    let first = stalled_fetch(&machine);
    let mut second = machine.command("fetch aws@5.9.0").spawn().unwrap();
    let mut note = String::new();
    BufReader::new(second.stderr.as_mut().unwrap()).read_line(&mut note).unwrap();
    assert!(note.starts_with("waiting for another permadiff"), "{note}");

    machine.registry.state().fault = None;
    assert_eq!([first.run(), second.run()].map(contents), ["registry 5.9.0"; 2]);
    assert_eq!(machine.registry.state().downloads, 1);
}

#[test]
fn ctrl_c_ends_a_stalled_download_and_leaves_nothing() {
    let machine = Machine::new();
    stop(stalled_fetch(&machine), Signal::INT).exits(3).stderr_has("interrupted");
    machine.registry.state().fault = None;
    assert_eq!(machine.cached_files(), [""; 0]);
}

#[test]
fn what_a_killed_fetch_left_is_never_used_and_is_swept() {
    let machine = Machine::new();
    stop(stalled_fetch(&machine), Signal::KILL);
    machine.registry.state().fault = None;
    assert_eq!(machine.run("list --json").json()["providers"], serde_json::json!([]));
    assert_eq!(contents(machine.run("fetch aws@5.9.0")), "registry 5.9.0");
    assert_eq!(machine.cached_files(), ["terraform-provider-aws_v5.9.0"]);
}

#[test]
fn a_binary_deleted_from_the_cache_is_fetched_again() {
    let machine = Machine::new();
    std::fs::remove_file(machine.run("fetch").exits(0).stdout.trim_end()).unwrap();
    assert_eq!(contents(machine.run("fetch")), "registry 6.46.0");
}

#[test]
fn prune_spares_the_default_until_told_and_terraforms_files_always() {
    let machine = Machine::new();
    let theirs = super::local::install(&machine, ".terraform/providers", "4.0.0");
    machine.run("fetch").exits(0);
    machine.run("fetch aws@5.9.0").exits(0);
    let pruned = machine.run("prune --json").exits(0).json();
    assert_eq!(pruned["removed"][0]["provider"], "aws@5.9.0");
    assert_eq!(pruned["freed_bytes"], "registry 5.9.0".len());
    assert_eq!(machine.cached_files(), ["terraform-provider-aws_v6.46.0"]);
    machine.run("prune --all").exits(0).stdout_has("removed aws@6.46.0");
    assert_eq!(machine.cached_files(), [""; 0]);
    assert!(theirs.exists());
}
