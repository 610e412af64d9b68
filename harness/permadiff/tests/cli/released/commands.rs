//! The commands of 0.1.0: their arguments, exit statuses, JSON, files and routes.

use super::{assert_holds, fixtures, items, read, read_json, run, words};
use crate::support::{Run, Sandbox};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};

/// Times, and sentences that are only for people.
const TIMES_AND_PROSE: &[&str] = &[
    ".seconds",
    "scenarios[].reason",
    "definitions[].refusal",
    "definitions[].remarks",
    "definitions[].causes[].kept",
];

/// What follows from the generated cases, which a later release may draw differently.
const GENERATED: &[&str] = &[
    "stats.rejected",
    "stats.checked.*",
    "stats.fields.*",
    "sighting.case",
    "findings[].task",
    "findings[].fix",
    "findings[].sides.*",
    "findings[].causes[].place",
];

/// Runs the commands of `answers/NAME.json` in turn, and compares each with what the release did.
#[track_caller]
fn replay(name: &str, varying: &[&str]) -> Sandbox {
    let sandbox = fixtures();
    let folder = sandbox.path("").canonicalize().expect("the folder exists");
    for step in items(&read_json(&sandbox, &format!("answers/{name}.json"))) {
        let text = |value: &Value| value.as_str().expect("a string").to_owned();
        let arguments = text(&step["arguments"]);
        println!("permadiff {arguments}");
        let mut command = sandbox.permadiff(&words(&arguments));
        for (variable, value) in step["env"].as_object().into_iter().flatten() {
            command.env(variable, text(value));
        }
        if let Some(file) = step["stdin"].as_str() {
            command.stdin(std::fs::File::open(sandbox.path(file)).expect("the input exists"));
        }
        let mut outcome = command.run().exits(step["status"].as_i64().expect("a status") as i32);
        outcome.stdout = outcome.stdout.replace(&format!("{}/", folder.display()), "");
        match &step["stdout"] {
            Value::Null => {}
            Value::String(line) => assert_eq!(&outcome.stdout, line),
            json => assert_holds(json, &outcome.json(), &[TIMES_AND_PROSE, varying].concat()),
        }
        for file in step["writes"].as_array().into_iter().flatten() {
            assert!(sandbox.path(&text(file)).is_file(), "{file} was not written");
        }
    }
    sandbox
}

#[test]
fn every_flag_and_named_value_is_still_accepted() {
    let sandbox = fixtures();
    // Arguments are read in order, so `--help` is reached only if those before it are good.
    run(&sandbox, "fuzz --no-such-flag --help").exits(2);
    run(&sandbox, "serve --without no-such-rule --help").exits(2);
    for line in read(&sandbox, "arguments.txt").lines() {
        println!("permadiff {line}");
        run(&sandbox, &format!("{line} --help")).exits(0);
    }
}

#[test]
fn errors_exit_as_released() {
    replay("errors", &[]);
}

#[test]
fn fuzz_answers_as_released() {
    replay("fuzz", GENERATED);
    replay("fuzz-shard", GENERATED);
}

#[test]
fn check_answers_as_released() {
    replay("check-file", &[]);
    replay("check-reference", &[]);
}

#[test]
fn check_fixes_as_released() {
    replay("check-fix", &[]);
}

#[test]
fn check_judges_an_edit_as_released() {
    // The release calls this finding `provider-only`, although it rests on recordings.
    replay("check-edit", &["findings[].evidence", "findings[].rules"]);
}

#[test]
fn check_reads_a_plan_as_released() {
    // The release gives the evidence `aws` for what only the user's state shows, which is wrong.
    replay("check-plan", &["findings[].evidence"]);
}

#[test]
fn run_answers_as_released() {
    replay("run", &[]);
}

#[test]
#[ignore = "needs aws 4.34.0"]
fn run_reports_a_crash_as_released() {
    replay("run-crash", &["symptom.message"]);
}

#[test]
#[ignore = "needs aws 2.62.0 and 2.70.0"]
fn run_checks_an_upgrade_as_released() {
    replay("run-upgrade", &[]);
}

#[test]
#[ignore = "needs tofu on PATH"]
fn run_with_tofu_answers_as_released() {
    replay("run-cli", &[]);
}

#[test]
fn repro_answers_as_released() {
    replay("repro", &[]);
}

#[test]
#[ignore = "needs tofu, and aws 5.62.0 and 5.63.0"]
fn repro_confirms_as_released() {
    replay("repro-confirm", &["confirmation.version", "confirmation.output"]);
}

#[test]
#[ignore = "needs aws 5.62.0 and 5.63.0"]
fn bisect_answers_as_released() {
    replay("bisect", &[]);
}

#[test]
fn report_merges_and_accepts_as_released() {
    replay("report", &[]);
}

#[test]
fn report_prunes_only_the_finding_that_has_gone() {
    let before = read(&fixtures(), "stored/stale.toml");
    let after = read(&replay("report-prune", &[]), "stored/stale.toml");
    let [header, _fixed, found] = before.split("[[known]]").collect::<Vec<_>>()[..] else {
        panic!("the list has two entries");
    };
    assert_eq!(after, format!("{header}[[known]]{found}"));
}

#[test]
fn compare_answers_as_released() {
    // The number of probes grows with the twin's rules.
    replay("compare", &["stats.compared"]);
    replay("recordings", &[]);
}

#[test]
fn normalize_answers_as_released() {
    replay("normalize", &[]);
}

#[test]
fn providers_reads_a_released_cache_and_answers_as_released() {
    replay("providers", &[]);
}

#[test]
fn serve_prints_its_url_first_and_answers_every_released_operation() {
    let sandbox = fixtures();
    let calls = read_json(&sandbox, "answers/serve.json");
    let mut child = sandbox.permadiff(&["serve"]).spawn().unwrap();
    let mut url = String::new();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut url).unwrap();

    let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
    let agent = ureq::Agent::from(config.build());
    let call = |call: &Value| -> Option<Value> {
        let target = format!("AmazonEC2ContainerServiceV20141113.{}", call["operation"].as_str()?);
        let request = agent.post(url.trim_end()).header("X-Amz-Target", target);
        let mut response = request.send(call["request"].to_string()).ok()?;
        let body: Value = serde_json::from_reader(response.body_mut().as_reader()).ok()?;
        Some(json!({"status": response.status().as_u16(), "body": body}))
    };
    // Nothing is asserted until the server has stopped, so that a failure leaves no process behind.
    let answers: Vec<_> = items(&calls).iter().map(call).collect();
    let form = [("Action", "GetCallerIdentity"), ("Version", "2011-06-15")];
    let identity = agent.post(url.trim_end()).send_form(form);
    let identity = identity.and_then(|mut response| response.body_mut().read_to_string());
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    child.run().exits(0);

    assert!(url.starts_with("http://127.0.0.1:"), "{url}");
    assert!(identity.unwrap().contains("<Account>123456789012</Account>"));
    for (call, answer) in items(&calls).iter().zip(answers) {
        println!("{}", call["operation"]);
        assert_holds(&call["response"], &json!(answer), &["At", ".message"]);
    }
}
