//! `permadiff fuzz` and `permadiff normalize`, as a user runs them.

use crate::support::{Run, Sandbox, wait_until};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Child;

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
        (["--law", "settles"], "the laws are sensitive"),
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

/// A run on the pinned provider that has written its first finding, with credentials all around.
struct Running {
    sandbox: Sandbox,
    harness: Child,
    /// The provider's folder under /proc.
    provider: PathBuf,
}

const SECRET: &str = "wJalrXUtnFEMIK7MDENGbPxRfiCYEXAMPLEKEY";

impl Running {
    fn start() -> Self {
        let sandbox = Sandbox::new();
        // The cache is found through HOME, which is about to change.
        let binary = sandbox.permadiff(&["providers", "fetch"]).run().exits(0).stdout;
        let keys = format!(
            "[default]\naws_access_key_id = AKIAIOSFODNN7EXAMPLE\naws_secret_access_key = {SECRET}\n"
        );
        sandbox.write("home/.aws/credentials", keys);
        sandbox.write("tmp/.keep", "");
        let args = [
            "fuzz",
            "--provider",
            binary.trim(),
            "--law",
            "converges",
            "--seed",
            "1",
            "--time",
            "10m",
            "--json",
        ];
        let mut command = sandbox.permadiff(&args);
        command.env("HOME", sandbox.path("home")).env("TMPDIR", sandbox.path("tmp"));
        command
            .env("AWS_ACCESS_KEY_ID", "AKIAIOSFODNN7EXAMPLE")
            .env("AWS_SECRET_ACCESS_KEY", SECRET);
        let harness = command.spawn().expect("permadiff starts");
        wait_until("a finding is saved", || {
            let text = std::fs::read(sandbox.path("permadiff.out/report.json")).unwrap_or_default();
            serde_json::from_slice::<Value>(&text)
                .is_ok_and(|report| report["findings"][0].is_object())
        });
        let processes =
            Path::new("/proc").read_dir().expect("/proc").flatten().map(|entry| entry.path());
        let is_provider = |process: &PathBuf| {
            let status = std::fs::read_to_string(process.join("status")).unwrap_or_default();
            status.contains("terraform-provi")
                && status.contains(&format!("PPid:\t{}\n", harness.id()))
        };
        let provider = { processes }.find(is_provider).expect("a provider");
        Self { sandbox, harness, provider }
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.harness), signal).expect("the harness is running");
    }
}

fn assert_nothing_is_left(sandbox: &Sandbox, provider: &Path) {
    // A process that has ended has no executable, even before it is reaped.
    wait_until("the provider ends", || provider.join("exe").read_link().is_err());
    wait_until("its socket is gone", || sandbox.path("tmp").read_dir().expect("tmp").count() == 1);
}

#[test]
fn ctrl_c_prints_what_was_found_and_leaves_nothing_behind() {
    let running = Running::start();
    running.signal(Signal::INT);
    let report = running.harness.run().json();
    assert_eq!(report["unfinished"], "interrupted");
    assert_eq!(report["findings"][0]["law"], "converges");
    assert_nothing_is_left(&running.sandbox, &running.provider);
}

#[test]
fn the_provider_sees_no_credentials_and_dies_with_the_harness() {
    let running = Running::start();
    let environment = std::fs::read_to_string(running.provider.join("environ")).unwrap();
    running.signal(Signal::KILL);
    assert_eq!(running.harness.run().status, None);
    assert_nothing_is_left(&running.sandbox, &running.provider);
    let home = running.sandbox.path("home");
    assert!(!environment.contains(SECRET) && !environment.contains(home.to_str().unwrap()));
    assert!(environment.contains("AWS_SHARED_CREDENTIALS_FILE=/dev/null"));
    assert!(environment.contains("HTTPS_PROXY=http://127.0.0.1:0"));
}
