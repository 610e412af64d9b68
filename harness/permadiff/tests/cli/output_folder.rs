//! `--out`: no command writes over the user's files, or over those of a run that is still going.

use crate::support::{Run, Sandbox, wait_until};
use std::os::unix::fs::symlink;

const FUZZ: [&str; 7] = ["fuzz", "--provider", "reference", "--cases", "50", "--seed", "1"];
const CHECK: [&str; 4] = ["check", "task.json", "--provider", "reference"];
const TASK: &str = r#"[{"name": "app", "image": "nginx", "memory": 64}]"#;
const REFUSAL: &str = "no part of a report of permadiff's";

#[test]
fn a_file_of_the_users_is_never_replaced() {
    let scenarios = format!("{}/../../scenarios/ecs/firelens-user", env!("CARGO_MANIFEST_DIR"));
    let run = ["run", &scenarios, "--provider", "reference"];
    for name in ["report.json", "summary.md", "junit.xml", "report.html"] {
        let sandbox = Sandbox::new();
        sandbox.permadiff(&FUZZ).run().exits(0);
        sandbox.write(&format!("mine/{name}"), "Notes on permadiff");
        for command in [&FUZZ[..], &run, &["report", "permadiff.out"]] {
            let outcome = sandbox.permadiff(command).args(["--out", "mine"]).run();
            outcome.exits(2).stderr_has(name).stderr_has(REFUSAL);
            assert_eq!(sandbox.all_text("mine"), "Notes on permadiff");
        }
    }
}

#[test]
fn check_does_not_replace_its_own_input() {
    let sandbox = Sandbox::new();
    sandbox.write("report.json", TASK);
    let args = ["check", "report.json", "--provider", "reference", "--out", "."];
    sandbox.permadiff(&args).run().exits(2).stderr_has(REFUSAL);
    assert_eq!(sandbox.all_text("."), TASK);
}

#[test]
fn the_report_of_check_does_not_vouch_for_a_file_beside_it() {
    let sandbox = Sandbox::new();
    sandbox.write("task.json", TASK);
    sandbox.write("permadiff.out/summary.md", "My summary");
    sandbox.permadiff(&CHECK).run().exits(0);
    sandbox.permadiff(&FUZZ).run().exits(2).stderr_has("summary.md");
}

#[test]
fn a_folder_is_refused_while_a_run_uses_it_and_free_once_that_is_killed() {
    let sandbox = Sandbox::new();
    let mut first =
        sandbox.permadiff(&["fuzz", "--provider", "reference", "--time", "10m"]).spawn().unwrap();
    wait_until("it has a report", || sandbox.path("permadiff.out/report.html").exists());
    let second = sandbox.permadiff(&FUZZ).run();
    first.kill().unwrap();
    first.run();
    second.exits(2).stderr_has("another permadiff is writing to permadiff.out");
    sandbox.permadiff(&FUZZ).run().exits(0);
}

#[test]
fn checks_in_one_folder_take_turns() {
    let sandbox = Sandbox::new();
    sandbox.write("task.json", TASK);
    let checks = [(); 4].map(|()| sandbox.permadiff(&CHECK).spawn().unwrap());
    for check in checks {
        check.run().exits(0);
    }
}

#[test]
fn a_folder_that_cannot_be_written_gets_the_way_forward() {
    let sandbox = Sandbox::new();
    sandbox.write("task.json", TASK);
    sandbox.write("permadiff.out", "a file");
    sandbox.permadiff(&CHECK).run().exits(3).stderr_has("--out");
}

#[test]
fn merging_does_not_copy_what_a_link_in_a_finding_names() {
    let sandbox = Sandbox::new();
    let weak = ["--without", "essential", "--law", "converges", "--json"];
    let report = sandbox.permadiff(&FUZZ).args(weak).run().exits(1).json();
    let folder = sandbox.path(report["findings"][0]["scenario"].as_str().unwrap());
    symlink(sandbox.write("private", "my private key"), folder.join("extra.txt")).unwrap();
    sandbox.permadiff(&["report", "permadiff.out", "--out", "merged"]).run().exits(1);
    let merged = sandbox.all_text("merged/findings");
    assert!(merged.contains("aws_ecs_task_definition") && !merged.contains("my private key"));
}
