//! Cached providers that are no longer what was downloaded.

use super::{Machine, contents};
use crate::support::Run;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const WHOLE: &str = "registry 6.46.0";

fn cached(machine: &Machine) -> PathBuf {
    machine.run("fetch").exits(0).stdout.trim_end().into()
}

/// The time is set, since a file system's clock may not have moved since the download.
fn overwrite(binary: &Path, contents: &str) {
    fs::write(binary, contents).expect("a writable file");
    File::open(binary).and_then(|it| it.set_modified(SystemTime::UNIX_EPOCH)).expect("a file");
}

#[test]
fn a_damaged_provider_is_fetched_again() {
    for damaged in ["", "registry", "registry 6.46.?", "registry 6.46.0 and more"] {
        let machine = Machine::new();
        overwrite(&cached(&machine), damaged);
        assert_eq!(machine.run("list --json").json()["providers"], serde_json::json!([]));
        machine.run("fetch --source cache").exits(3).stderr_has("aws@6.46.0 is damaged");
        assert_eq!(contents(machine.run("fetch").stderr_has("is damaged")), WHOLE);
    }
}

#[test]
fn a_provider_that_was_only_copied_is_kept() {
    let machine = Machine::new();
    overwrite(&cached(&machine), WHOLE);
    assert_eq!(contents(machine.run("fetch")), WHOLE);
    assert_eq!(machine.registry.state().downloads, 1);
}

#[test]
fn prune_does_not_spare_a_damaged_default() {
    let machine = Machine::new();
    overwrite(&cached(&machine), "registry");
    machine.run("prune").exits(0).stdout_has("removed aws@6.46.0");
    assert_eq!(machine.cached_files(), [""; 0]);
}

#[test]
fn one_that_has_no_checksum_and_does_not_start_names_the_way_out() {
    let machine = Machine::new();
    let binary = cached(&machine);
    fs::remove_file(binary.with_file_name(".checksum")).unwrap();
    overwrite(&binary, "#!/bin/sh\nexit 1\n");
    let outcome = machine.permadiff(&["fuzz", "--cases", "1"]).run();
    outcome.exits(3).stderr_has("`permadiff providers prune --all`");
}
