//! Fetching from a registry, and what becomes of the cache.

use super::server::Fault;
use super::{Machine, contents, stop};
use crate::support::{Run, wait_until};
use rustix::process::Signal;
use serde_json::json;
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
        (Fault::Status(503), "503 Service Unavailable (4 tries)"),
        (Fault::Cut, "broke off"),
        (Fault::Entry("terraform-provider-awscc"), "holds no terraform-provider-aws"),
    ] {
        let machine = Machine::new();
        machine.registry.state().fault = Some(fault);
        let outcome = machine.run("fetch").exits(3).stderr_has(cause);
        assert!(!outcome.stderr.contains("secret"), "{outcome}");
        assert_eq!(machine.cached_files(), [""; 0]);
    }
}

#[test]
fn a_release_that_the_publisher_has_not_signed_is_not_even_downloaded() {
    for (fault, cause) in [
        (Fault::UnsignedChecksum, "lacks the checksum"),
        (Fault::ChangedChecksums, "wrong signature"),
        (Fault::SignedByStranger, "wrong signature"),
        (Fault::NoSignature, "/sig: 404"),
        (Fault::NoKeys, "no key to check it with"),
    ] {
        let machine = Machine::new();
        machine.registry.state().fault = Some(fault);
        machine.run("fetch").exits(3).stderr_has(cause);
        assert_eq!(machine.registry.state().downloads, 0, "{fault:?}");
    }
}

#[test]
fn each_request_is_tried_again_after_a_passing_failure() {
    for fault in [Fault::Status(503), Fault::Status(429), Fault::Down, Fault::Cut] {
        let machine = Machine::new();
        machine.registry.state().fault = Some(fault);
        machine.registry.state().is_passing = true;
        assert_eq!(contents(machine.run("fetch").stderr_has("trying again")), "registry 6.46.0");
    }
}

#[test]
fn a_refusal_is_not_tried_again() {
    let machine = Machine::new();
    machine.registry.state().fault = Some(Fault::Status(403));
    machine.run("fetch").exits(3).stderr_has("403 Forbidden");
    assert_eq!(machine.registry.state().requests, 1);
}

#[test]
fn the_executable_may_have_any_name_that_terraform_takes() {
    for name in
        ["./terraform-provider-aws", "terraform-provider-aws.v1", "terraform-provider-aws_6"]
    {
        let machine = Machine::new();
        machine.registry.state().fault = Some(Fault::Entry(name));
        assert_eq!(contents(machine.run("fetch")), "registry 6.46.0");
    }
}

#[test]
fn only_releases_that_this_machine_can_run_are_on_offer() {
    let machine = Machine::new();
    let platforms = ["linux", "darwin"]
        .map(|os| ["amd64", "arm64"].map(|arch| json!({"os": os, "arch": arch})));
    machine.registry.state().listing = Some(json!({
        "warnings": ["It has moved."],
        "versions": [
            {"version": "1.0.0", "protocols": null, "platforms": []},
            {"version": "v2.0.0", "protocols": ["4", "5.1"], "platforms": platforms.concat()},
            {"version": "3.0.0", "platforms": [{"os": "plan9", "arch": "amd64"}]},
            {"version": "4.0.0", "protocols": ["7.0"]},
        ],
    }));
    let latest = machine.run("fetch aws@latest --json").exits(0).stderr_has("It has moved.");
    assert_eq!(latest.json()["provider"], "aws@2.0.0");
    let elsewhere = machine.run("fetch aws@3.0.0").exits(2);
    elsewhere.stderr_has("has no aws@3.0.0 for ").stderr_has("(nearest: 1.0.0, 2.0.0)");
    machine.run("fetch aws@4.0.0").exits(2).stderr_has("for plugin protocol 5 or 6");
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
    assert_eq!(machine.run("list --json").json()["providers"], json!([]));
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
