//! `compare` against backends that fail, and against AWS.

use super::aws::{FAST, assert_swept, with_aws_at};
use super::findings;
use super::proxy::{Action, Proxy};
use crate::support::{Outcome, Run, Sandbox};

const REGISTER: &str = "RegisterTaskDefinition";
const BROKEN: Action = Action::Answer(500, "out of order");

fn compare(proxy: &Proxy) -> Outcome {
    Sandbox::new().permadiff(&["compare", "twin", &proxy.url, "--cases", "0", "--json"]).run()
}

#[test]
fn a_backend_that_breaks_on_one_kind_of_request_differs_in_that() {
    let proxy =
        Proxy::start(|call| if call.body.contains("pidMode") { BROKEN } else { Action::Pass });
    let report = compare(&proxy).exits(1).json();
    let [finding] = findings(&report) else { panic!("{report:#}") };
    assert_eq!(finding["b"]["verdict"], "failed");
    assert_eq!(finding["task"]["pidMode"], "host");
}

#[test]
fn a_backend_that_breaks_for_good_ends_the_run_and_what_was_found_is_kept() {
    let proxy = Proxy::start(|call| match call.turn {
        10.. if call.operation == REGISTER => BROKEN,
        _ => Action::Spoil(|definition| definition["pidMode"] = "task".into()),
    });
    let report = compare(&proxy).exits(3).stderr_has("HTTP 500: out of order").json();
    assert_eq!(findings(&report).len(), 1);
    assert_eq!(report["findings"][0]["title"], "pidMode added");
}

#[test]
fn a_failure_that_does_not_come_again_is_no_difference() {
    let once = |call: &super::proxy::Call| call.operation == REGISTER && call.turn == 5;
    let proxy = Proxy::start(move |call| if once(call) { BROKEN } else { Action::Pass });
    assert_eq!(findings(&compare(&proxy).exits(3).json()).len(), 0);
}

#[test]
fn on_aws_the_default_run_is_small_and_leaves_nothing() {
    let (sandbox, proxy) = (Sandbox::new(), Proxy::start(|_| Action::Pass));
    let mut command = sandbox.permadiff(&["compare", "twin", "aws", "--allow-real-aws"]);
    with_aws_at(command.args(FAST), &sandbox, &proxy);
    command.run().exits(0);
    assert!((100..200).contains(&proxy.count(REGISTER)));
    assert_swept(&proxy);
}
