//! Backends other than the embedded twin: at a URL, in a container, and AWS.

mod aws;
mod compare;
mod containers;
mod emulated;
mod failures;
mod proxy;
mod scenarios;
mod secrets;

use crate::support::{Outcome, Run, Sandbox};
use proxy::{Action, Proxy, THROTTLE};
use serde_json::Value;
use std::process::Command;

const PROVIDER: &str = "aws@6.46.0";
const REFERENCE: &str = "reference";
/// Enough for a provider to make every kind of call, without the laws that take long to shrink.
const FEW: &str = "--cases 6 --law survives,converges,imports";

/// `fuzz` with a fixed seed and JSON output. `words` are further arguments, split at spaces.
fn fuzz(sandbox: &Sandbox, subject: &str, backend: &str, words: &str) -> Command {
    let mut command = sandbox.permadiff(&["fuzz", "--seed", "1", "--json"]);
    command.args(["--provider", subject, "--backend", backend]).args(words.split_whitespace());
    command
}

fn findings(report: &Value) -> &[Value] {
    report["findings"].as_array().expect("a list of findings")
}

fn ids(report: &Value) -> Vec<&str> {
    findings(report).iter().filter_map(|finding| finding["id"].as_str()).collect()
}

/// The report of a run that reached its end, whatever it found.
#[track_caller]
fn finished(outcome: &Outcome) -> Value {
    assert!(matches!(outcome.status, Some(0 | 1)), "the run did not finish\n{outcome}");
    let report = outcome.json();
    assert!(report["stats"]["checked"]["converges"].as_u64() > Some(0), "{outcome}");
    report
}

fn interrupt(child: &std::process::Child) {
    use rustix::process::{Pid, Signal, kill_process};
    kill_process(Pid::from_child(child), Signal::INT).expect("the child is running");
}

#[test]
fn a_url_gives_the_findings_of_the_twin_behind_it_and_is_left_clean() {
    let (sandbox, proxy) = (Sandbox::new(), Proxy::start(|_| Action::Pass));
    let words = "--cases 40 --law converges --without essential";
    let embedded = fuzz(&sandbox, REFERENCE, "twin", words).run().exits(1).json();
    let remote = fuzz(&sandbox, REFERENCE, &proxy.url, words).run().exits(1).json();

    assert_eq!(ids(&remote), ids(&embedded));
    assert_eq!(remote["backend"], proxy.url);
    assert!(findings(&remote).iter().all(|finding| finding["evidence"] == "emulator"));
    assert_eq!(proxy.revisions("us-east-1", "ACTIVE"), [] as [Value; 0]);
}

#[test]
fn a_real_provider_runs_on_a_url_that_throttles() {
    let proxy = Proxy::start(|call| match call.turn {
        1 | 2 | 9 if !call.operation.is_empty() => THROTTLE,
        _ => Action::Pass,
    });
    let report = finished(&fuzz(&Sandbox::new(), PROVIDER, &proxy.url, FEW).run());
    assert!(report["stats"]["checked"]["imports"].as_u64() > Some(0), "{report}");
    assert!(findings(&report).iter().all(|finding| finding["law"] != "survives"), "{report}");
    assert_eq!(proxy.revisions("us-east-1", "ACTIVE"), [] as [Value; 0]);
}

#[test]
fn the_users_credentials_are_not_sent_to_a_url() {
    let (sandbox, proxy) = (Sandbox::new(), Proxy::start(|_| Action::Pass));
    let mut command = fuzz(&sandbox, REFERENCE, &proxy.url, "--cases 5 --law converges");
    command.env("AWS_ACCESS_KEY_ID", "AKIAOFTHEUSER").env("AWS_SECRET_ACCESS_KEY", "made-up");
    finished(&command.run());
    assert!(proxy.calls().iter().all(|call| call.authorization.contains("Credential=test/")));
}

#[test]
fn a_wrong_choice_of_backend_is_a_usage_error() {
    for (backend, words, complaint) in [
        ("motto", "", "expected twin, localstack, moto"),
        ("127.0.0.1:4566", "", "such as http://127.0.0.1:4566"),
        ("twin", "--image localhost/moto", "--image needs"),
        ("twin", "--allow-real-aws", "--allow-real-aws needs"),
        ("twin", "--image localhost/a?b", "expected an image"),
    ] {
        fuzz(&Sandbox::new(), REFERENCE, backend, words).run().exits(2).stderr_has(complaint);
    }
}
