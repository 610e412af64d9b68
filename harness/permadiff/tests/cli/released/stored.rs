//! Output folders, known lists and repros that 0.1.0 wrote.

use super::{assert_holds, fixtures, items, read, read_json, run};
use crate::support::Sandbox;
use serde_json::Value;
use std::path::Path;

/// Asserts that `report FOLDER` gives back all that the folder's report.json holds.
#[track_caller]
fn assert_opens_whole(sandbox: &Sandbox, folder: &str, status: i32) -> Value {
    let mut stored = read_json(sandbox, &format!("{folder}/report.json"));
    // The release does not carry these two into a merged report either.
    for member in ["definitions", "not_reproduced"] {
        stored.as_object_mut().expect("a report").remove(member);
    }
    let merged = run(sandbox, &format!("report {folder} --json")).exits(status).json();
    assert_holds(&stored, &merged, &["findings[].scenario", "stats.seconds"]);
    merged
}

#[test]
fn report_gives_back_every_member_and_scenario_of_a_released_output_folder() {
    let sandbox = fixtures();
    for folder in ["stored/fuzz", "stored/run", "stored/check"] {
        for finding in items(&assert_opens_whole(&sandbox, folder, 1)["findings"]) {
            let copy = finding["scenario"].as_str().unwrap();
            let original = format!("{folder}/findings/{}", finding["id"].as_str().unwrap());
            for file in sandbox.path(&original).read_dir().unwrap() {
                let name = file.unwrap().file_name();
                let text = |folder| read(&sandbox, &format!("{folder}/{}", name.display()));
                assert_eq!(text(copy), text(&original));
            }
        }
    }
}

#[test]
fn a_released_report_of_a_crash_opens() {
    // The release wrote the symptom's `kind` twice, as "failure" and then as "crash". JSON readers
    // keep the last, so that is the one which programs rely on.
    let merged = assert_opens_whole(&fixtures(), "stored/crash", 0);
    assert_eq!(merged["findings"][0]["symptom"]["kind"], "crash");
}

#[test]
fn every_saved_finding_meets_its_expectation_and_keeps_its_id() {
    let command = "run stored/fuzz stored/run stored/check stored/repro --json";
    let report = run(&fixtures(), command).exits(0).json();
    assert_eq!(items(&report["scenarios"]).len(), 23);
    for scenario in items(&report["scenarios"]) {
        let id = scenario["scenario"].as_str().unwrap().rsplit('/').next().unwrap();
        let found = items(&scenario["findings"]).iter().any(|finding| finding["id"] == id);
        assert!(scenario["status"] == "met" && found, "{scenario:#}");
    }
}

#[test]
fn each_of_the_fifteen_known_entries_accepts_its_finding() {
    let sandbox = fixtures();
    let list: Value = toml::from_str(&read(&sandbox, "stored/known.toml")).unwrap();
    assert_eq!(items(&list["known"]).len(), 15);
    for entry in items(&list["known"]) {
        // A scenario's own expectation would accept the finding before the list is asked.
        let id = entry["id"].as_str().unwrap();
        let (law, _) = id.split_once('-').unwrap();
        let manifest = format!("format_version = 1\ntitle = \"{id}\"\nlaws = [\"{law}\"]\n");
        sandbox.write(&format!("stored/repro/{id}/scenario.toml"), manifest);
    }
    let command = "run stored/repro --strict --known stored/known.toml --json";
    let report = run(&sandbox, command).exits(0).json();
    for entry in items(&list["known"]) {
        let finding = items(&report["findings"]).iter().find(|it| it["id"] == entry["id"]).unwrap();
        assert_eq!(finding["known"]["reason"], entry["reason"]);
        assert_eq!(finding["known"]["link"], entry["link"]);
    }
}

#[test]
fn the_released_list_accepts_a_released_report_and_is_left_as_it_is() {
    let sandbox = fixtures();
    let before = read(&sandbox, "stored/known.toml");
    let report = "report stored/fuzz stored/check --strict";
    run(&sandbox, report).exits(1);
    run(&sandbox, &format!("{report} --known stored/known.toml")).exits(0);
    run(&sandbox, &format!("{report} --known stored/known.toml --accept")).exits(0);
    assert_eq!(read(&sandbox, "stored/known.toml"), before);
}

#[test]
#[ignore = "needs tofu on PATH"]
fn a_script_that_was_filed_with_the_release_still_reproduces() {
    let sandbox = fixtures();
    let folder = Path::new(env!("CARGO_BIN_EXE_permadiff")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let script = sandbox.path("stored/repro/converges-user-added-484194/run.sh");
    let output = std::process::Command::new(script).arg("twin").env("PATH", path).output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stdout).contains("\nREPRODUCED: "), "{output:?}");
}
