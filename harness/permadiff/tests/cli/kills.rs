//! A fuzzing run whose harness or provider is interrupted or killed.

use crate::support::{Run, Sandbox, wait_until};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Child;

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
        let pid = provider_of(&harness).expect("a provider");
        let provider = Path::new("/proc").join(pid.as_raw_nonzero().to_string());
        Self { sandbox, harness, provider }
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.harness), signal).expect("the harness is running");
    }
}

fn provider_of(harness: &Child) -> Option<Pid> {
    Path::new("/proc").read_dir().expect("/proc").flatten().find_map(|entry| {
        let status = std::fs::read_to_string(entry.path().join("status")).ok()?;
        let is_child = status.contains(&format!("PPid:\t{}\n", harness.id()));
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?);
        pid.filter(|_| is_child && status.contains("terraform-provi"))
    })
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
    let args = ["report", "permadiff.out", "--out", "merged", "--json"];
    let report = running.sandbox.permadiff(&args).run().json();
    assert_eq!(report["findings"][0]["law"], "converges");
    assert!(report["unfinished"].as_str().unwrap().contains("was killed"));
    let home = running.sandbox.path("home");
    assert!(!environment.contains(SECRET) && !environment.contains(home.to_str().unwrap()));
    assert!(environment.contains("AWS_SHARED_CREDENTIALS_FILE=/dev/null"));
    assert!(environment.contains("HTTPS_PROXY=http://127.0.0.1:0"));
}

#[test]
fn the_folder_opens_if_the_harness_is_killed_while_the_provider_starts() {
    let sandbox = Sandbox::new();
    let script = sandbox.write("slow", "#!/bin/sh\n: >started; exec /bin/sleep 600\n");
    std::fs::set_permissions(script, PermissionsExt::from_mode(0o755)).unwrap();
    let mut harness = sandbox.permadiff(&["fuzz", "--provider", "./slow"]).spawn().unwrap();
    wait_until("the provider runs", || sandbox.path("started").exists());
    harness.kill().unwrap();
    harness.run();
    let report = sandbox.permadiff(&["report", "permadiff.out", "--out", "merged"]).run();
    report.exits(3).stderr_has("was killed");
}

#[test]
fn a_provider_that_does_not_start_leaves_an_earlier_report_alone() {
    let sandbox = Sandbox::new();
    sandbox.permadiff(&["fuzz", "--provider", "reference", "--cases", "50"]).run().exits(0);
    sandbox.permadiff(&["fuzz", "--provider", "/bin/true"]).run().exits(2);
    sandbox.permadiff(&["report", "permadiff.out", "--out", "merged"]).run().exits(0);
}

#[test]
fn killing_the_provider_changes_no_finding() {
    let sandbox = Sandbox::new();
    let args = ["fuzz", "--law", "converges", "--seed", "1", "--cases", "48", "--json"];
    let findings = |harness: Child| {
        let report = harness.run().exits(1).json();
        let all = report["findings"].as_array().unwrap().iter();
        Vec::from_iter(all.map(|it| ["id", "evidence", "task"].map(|key| it[key].clone())))
    };
    let calm = findings(sandbox.permadiff(&args).spawn().unwrap());

    let harness = sandbox.permadiff(&[&args[..], &["--out", "killed"]].concat()).spawn().unwrap();
    let mut victims = Vec::new();
    let mut kill_the_next = || {
        wait_until("a new provider runs", || {
            let new = provider_of(&harness).filter(|pid| !victims.contains(pid));
            victims.extend(new);
            new.is_some_and(|pid| kill_process(pid, Signal::KILL).is_ok())
        });
    };
    // Once as it first starts, once in the middle of a shrink, and once as it starts again.
    kill_the_next();
    wait_until("a finding is saved", || sandbox.path("killed/findings").exists());
    kill_the_next();
    kill_the_next();
    assert_eq!(findings(harness), calm);
}
