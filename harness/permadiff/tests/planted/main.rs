//! The fake provider's planted bugs, each under the direct engine and under the real tofu.
//!
//! This binary is also that provider.

/// A test for each function, under its name.
macro_rules! named {
    ($($function:ident),*) => { [$(crate::test(stringify!($function), $function)),*] };
}

mod commands;
mod fuzzing;
mod project;
#[path = "../cli/support.rs"]
mod support;

use libtest_mimic::{Arguments, Trial};
use permadiff_fake_provider::{Case, cases};
use project::Project;
use serde_json::{Value, json};

/// The direct engine refuses these, since it evaluates resources alone.
const NEED_TOFU: [&str; 3] = ["plain-data", "plain-function", "framework-ephemeral"];

fn main() -> std::process::ExitCode {
    permadiff_fake_provider::serve_if_launched();
    let mut trials = Vec::new();
    for case in cases() {
        let own = case.clone();
        trials.push(test(case.name, move || directly(&own)));
        trials.push(
            test(&format!("{}::tofu", case.name), move || with_tofu(&case)).with_ignored_flag(true),
        );
    }
    trials.extend(commands::tests());
    trials.extend(fuzzing::tests());
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn test(name: &str, body: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        body();
        Ok(())
    })
}

fn directly(case: &Case) {
    let outcome = outcome(case, "direct");
    if NEED_TOFU.contains(&case.name) {
        assert!(outcome["reason"].to_string().contains("--engine cli"), "{outcome:#}");
    } else {
        assert_as_planted(case, &outcome);
    }
}

fn with_tofu(case: &Case) {
    let theirs = outcome(case, "cli");
    assert_as_planted(case, &theirs);
    if !NEED_TOFU.contains(&case.name) {
        assert_eq!(verdict(&outcome(case, "direct")), verdict(&theirs));
    }
}

/// A control is judged by every law that applies, and a bug by its own.
fn outcome(case: &Case, engine: &str) -> Value {
    let mut laws = vec!["fixpoint", "idempotent", "imports"];
    if case.edit_tf.is_some() {
        laws.extend(["sensitive", "quiet"]);
    }
    if let Some(expected) = case.expected {
        laws = vec![expected.law];
    }
    let project = Project::of(case, &format!("laws = {laws:?}"));
    let timeout = if case.name == "hang" { "3s" } else { "60s" };
    let outcome =
        project.run(&["--engine", engine, "--strict", "--json", "--call-timeout", timeout]);
    outcome.json()["scenarios"][0].take()
}

fn assert_as_planted(case: &Case, outcome: &Value) {
    let findings = outcome["findings"].as_array().expect("a list");
    let Some(expected) = case.expected else {
        assert!(outcome["status"] == "met" && findings.is_empty(), "{outcome:#}");
        return;
    };
    let ([finding], Some("unmet")) = (&findings[..], outcome["status"].as_str()) else {
        panic!("expected one finding: {outcome:#}");
    };
    let (symptom, kind) =
        (&finding["symptom"], expected.symptom.replace("inconsistent", "error-after-write"));
    assert_eq!([&finding["law"], &symptom["kind"]], [expected.law, &kind], "{finding:#}");
    assert_eq!(symptom["replaces"] == true, expected.replaces, "{finding:#}");
    assert!(symptom.to_string().contains(expected.message.unwrap_or_default()), "{finding:#}");
    if expected.law != "survives" {
        let causes = finding["causes"].as_array().expect("a list");
        let is_planted = |cause: &Value| {
            cause["path"].as_str().is_some_and(|it| it.starts_with(expected.attribute))
        };
        assert!(!causes.is_empty() && causes.iter().all(is_planted), "{finding:#}");
    }
    assert!(
        !["fake-password", "fake-secret"]
            .iter()
            .any(|it| outcome.to_string().to_lowercase().contains(it)),
        "a secret is shown: {outcome:#}"
    );
}

fn verdict(outcome: &Value) -> Value {
    let findings = outcome["findings"].as_array().expect("a list");
    let ids: Vec<_> = findings.iter().map(|it| [&it["id"], &it["symptom"]["kind"]]).collect();
    json!([outcome["status"], outcome["checked"], ids])
}
