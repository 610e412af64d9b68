//! Shards split a run, and `permadiff report` joins runs and reads what they left.

use super::ESSENTIAL;
use crate::support::{Run, Sandbox, wait_until};
use serde_json::{Value, json};

#[test]
fn the_shards_of_a_run_add_up_to_it() {
    let sandbox = Sandbox::new();
    let counts = |report: Value| {
        ["cases", "rejected", "checked", "fields"].map(|name| report["stats"][name].clone())
    };
    let whole = counts(sandbox.fuzz_reference("--json").exits(0).json());
    for index in 1..=4 {
        sandbox.fuzz_reference(&format!("--shard {index}/4 --out {index}")).exits(0);
    }
    assert_eq!(counts(sandbox.line("report 1 2 3 4 --json --out all").exits(0).json()), whole);
    assert_eq!(counts(sandbox.line("report 2 all 2 --json").exits(0).json()), whole);
    sandbox.line("report 1 3").exits(3).stderr_has("seed 1: shards 2/4, 4/4 are missing");
    sandbox.doctor("4", "stray", |report| report["seed"] = 2.into());
    sandbox.line("report 1 2 3 stray").exits(3).stderr_has("seed 1: shard 4/4 is missing");
}

#[test]
fn a_shard_needs_a_seed() {
    Sandbox::new()
        .line("fuzz --provider reference --shard 1/2")
        .exits(2)
        .stderr_has("needs --seed");
}

#[test]
fn versions_merge_into_a_grid_and_bring_their_scenarios() {
    let sandbox = Sandbox::new();
    sandbox.fuzz_reference("--without essential").exits(1);
    std::fs::rename(sandbox.path("permadiff.out"), sandbox.path("old")).unwrap();
    sandbox.doctor("old", "old", |report| report["provider"] = "aws@5.9.0".into());
    for (version, law) in [("5.10.0", "converges"), ("6.0.0", "quiet")] {
        sandbox.doctor("old", version, |report| {
            report["provider"] = format!("aws@{version}").into();
            (report["findings"], report["stats"]["checked"]) = (json!([]), json!({law: 5}));
        });
    }
    let merged = sandbox.line("report 6.0.0 5.10.0 old --out all --json").exits(1).json();
    let summary = sandbox.text_of("all/summary.md");
    assert!(summary.contains("| finding | aws@5.9.0 | aws@5.10.0 | aws@6.0.0 |"), "{summary}");
    assert!(summary.contains("| **found** | not found | not checked |"), "{summary}");
    let scenario = merged["findings"][0]["scenario"].as_str().unwrap();
    assert!(scenario.starts_with(&format!("all/findings/{ESSENTIAL}")), "{scenario}");
    sandbox.line(&format!("run {scenario}")).exits(0);
}

#[test]
fn a_report_reads_back_as_it_was_written() {
    let sandbox = Sandbox::new();
    let run = sandbox.fuzz_reference("--without essential").exits(1);
    let page = sandbox.text_of("permadiff.out/report.html");
    assert_eq!(sandbox.line("report permadiff.out").exits(1).stdout, run.stdout);
    assert_eq!(sandbox.text_of("permadiff.out/report.html"), page);

    sandbox.doctor("permadiff.out", "null", |report| {
        let cause = &mut report["findings"][0]["causes"][0];
        (cause["change"], cause["form"]) = ("removed".into(), "null".into());
    });
    sandbox.line("report null").exits(1).stdout_has("drops null");
}

#[test]
fn the_folder_of_a_killed_run_opens() {
    let sandbox = Sandbox::new();
    let fuzz = ["fuzz", "--provider=reference", "--without=essential", "--time=10m", "--jobs=1"];
    let mut child = sandbox.permadiff(&fuzz).arg("--law=converges").spawn().unwrap();
    wait_until("there is a finding", || {
        let report = std::fs::read_to_string(sandbox.path("permadiff.out/report.json"));
        report.is_ok_and(|text| text.contains(ESSENTIAL))
    });
    child.kill().unwrap();
    assert_eq!(child.run().status, None);
    sandbox.line("report permadiff.out").exits(1).stdout_has(ESSENTIAL).stdout_has("was killed");
}

#[test]
fn a_later_or_broken_report_is_refused_with_its_file_and_place() {
    let sandbox = Sandbox::new();
    sandbox.fuzz_reference("--without essential --out good").exits(1);
    let good = sandbox.text_of("good/report.json");
    for (text, cause) in [
        ("{\n \"format_version\": 2}".to_owned(), "2:2: this is format 2"),
        (good.replacen("\"reference\"", "7", 1), "3:15: this is not a report"),
        (good[..good.find("\"backend\"").unwrap()].to_owned(), "4:2: this is not a report"),
        ("{}".to_owned(), "1:2: this is not a report that can be read: missing field"),
        (String::new(), "1:1: this is not a report"),
    ] {
        sandbox.write("bad/report.json", text);
        sandbox.line("report good bad").exits(2).stderr_has(&format!("bad/report.json:{cause}"));
    }
    sandbox.doctor("good", "bad", |report| report["findings"][0]["id"] = "../../up".into());
    sandbox.line("report bad").exits(2).stderr_has("\"../../up\" is no finding's id");
    sandbox.line("report none").exits(2).stderr_has("cannot read none/report.json");
    assert!(!sandbox.path("permadiff.out").exists());
}
