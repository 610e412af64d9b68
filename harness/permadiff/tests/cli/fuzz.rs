//! `permadiff fuzz` and `permadiff normalize`, as a user runs them.

use crate::support::{Run, Sandbox};
use serde_json::json;

const REFERENCE: [&str; 5] = ["fuzz", "--provider", "reference", "--seed", "1"];

fn with<'a>(base: &[&'a str], more: &[&'a str]) -> Vec<&'a str> {
    [base, more].concat()
}

#[test]
fn a_clean_run_exits_0_and_counts_what_each_law_checked() {
    let args = with(&REFERENCE, &["--cases", "100", "--json"]);
    let report = Sandbox::new().permadiff(&args).run().exits(0).json();
    assert_eq!((&report["provider"], &report["seed"]), (&json!("reference"), &json!(1)));
    assert_eq!((&report["stats"]["cases"], &report["findings"]), (&json!(100), &json!([])));
    assert_eq!(report["stats"]["checked"].as_object().unwrap().len(), 7);
    assert_eq!(report["stats"]["checked"]["imports"], 0);
    assert!(report["stats"]["skipped"]["imports"].is_object(), "{report:#}");
    Sandbox::new()
        .permadiff(&with(&REFERENCE, &["--cases", "20", "--law", "imports"]))
        .run()
        .exits(3);
}

#[test]
fn a_finding_is_written_as_a_scenario_that_replays() {
    let sandbox = Sandbox::new();
    let args = with(&REFERENCE, &["--cases", "200", "--without", "firelens-user", "--json"]);
    let report = sandbox.permadiff(&args).run().exits(1).json();
    let finding = &report["findings"][0];
    assert_eq!(finding["causes"][0]["path"], "containerDefinitions[].user");
    assert_eq!(finding["causes"][0]["change"], "added");
    assert_eq!(
        (&finding["evidence"], &finding["rules"]),
        (&json!("recorded"), &json!(["firelens-user-zero"]))
    );
    assert_eq!(finding["reference"], json!({"passes": true, "rules": ["firelens-user"]}));
    sandbox.permadiff(&["run", finding["scenario"].as_str().unwrap()]).run().exits(0);
}

#[test]
fn an_unsure_finding_fails_only_a_strict_run() {
    let args = with(&REFERENCE, &["--cases", "300", "--without", "host-port-host"]);
    Sandbox::new().permadiff(&args).run().exits(0).stdout_has("Unsure");
    Sandbox::new().permadiff(&with(&args, &["--strict"])).run().exits(1);
}

#[test]
fn a_law_that_checked_nothing_exits_3() {
    let sandbox = Sandbox::new();
    // These bytes give a container whose name is missing or of the wrong type.
    sandbox.write("corpus/malformed", [24; 64]);
    let args = ["fuzz", "--provider", "reference", "--corpus", "corpus", "--law", "converges"];
    sandbox.permadiff(&args).run().exits(3).stderr_has("no case was checked under converges");
}

#[test]
fn a_corpus_gives_the_cases_that_its_bytes_stand_for() {
    let sandbox = Sandbox::new();
    sandbox.write("corpus/plainest", "");
    let args = ["fuzz", "--provider", "reference", "--without", "essential", "--law", "converges"];
    for corpus in ["corpus", "corpus/plainest"] {
        let report =
            sandbox.permadiff(&with(&args, &["--json", "--corpus", corpus])).run().exits(1).json();
        assert_eq!(report["stats"]["cases"], 1);
        assert_eq!(report["findings"][0]["causes"][0]["path"], "containerDefinitions[].essential");
    }
}

#[test]
fn bad_usage_exits_2_and_says_what_is_allowed() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.txt", "no provider");
    for (args, message) in [
        (["--law", "settles"], "possible values: sensitive"),
        (["--law", "upgrades"], "needs --upgrade-from"),
        (["--without", "nothing"], "its rules are key-case"),
        (["--without", "essential"], "needs --provider reference"),
        (["--corpus", "missing"], "cannot read missing"),
        (["--provider", "./notes.txt"], "notes.txt"),
        (["--provider", "/bin/true"], "cannot start"),
    ] {
        sandbox.permadiff(&with(&["fuzz"], &args)).run().exits(2).stderr_has(message);
    }
}

#[test]
fn an_output_folder_that_cannot_be_written_exits_3() {
    let sandbox = Sandbox::new();
    sandbox.write("taken", "a file");
    let args = with(&REFERENCE, &["--out", "taken/out"]);
    sandbox.permadiff(&args).run().exits(3).stderr_has("cannot write taken/out");
}

#[test]
fn normalize_prints_the_canonical_form_in_the_shape_that_it_was_given() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "containers.json",
        r#"[{"Name": "a", "cpu": 0, "portMappings": [{"containerPort": 80, "hostPort": 80}]}]"#,
    );
    let form = |more| {
        sandbox.permadiff(&with(&["normalize", "containers.json"], more)).run().exits(0).json()
    };
    let ports = json!([{"containerPort": 80}]);
    assert_eq!(form(&["--network-mode", "awsvpc"]), json!([{"name": "a", "portMappings": ports}]));
    assert_eq!(form(&[])[0]["portMappings"][0]["hostPort"], 80);
    assert_eq!(form(&["--without", "container-cpu"])[0]["cpu"], 0);
}

#[test]
#[ignore = "needs aws 5.62.0"]
fn the_missed_edits_in_one_block_are_one_group_whatever_their_evidence() {
    let sandbox = Sandbox::new();
    let run =
        sandbox.line("fuzz --provider aws@5.62.0 --law sensitive --seed 1 --cases 500").exits(1);
    let group = "an edit of volumes[].dockerVolumeConfiguration plans nothing";
    let report: serde_json::Value =
        serde_json::from_str(&sandbox.all_text("permadiff.out/report.json")).unwrap();
    let mut findings = report["findings"].as_array().unwrap().clone();
    findings.retain(|it| it["causes"][0]["path"].as_str().unwrap().contains("dockerVolume"));
    assert!(findings.len() > 2 && findings.iter().all(|it| it["group"] == group));
    assert!(findings.iter().any(|it| it["evidence"] == "unsure"));
    assert_eq!(run.stdout.matches(group).count(), 1, "{}", run.stdout);
    assert!(!run.stdout.contains("Unsure:"), "{}", run.stdout);
}
