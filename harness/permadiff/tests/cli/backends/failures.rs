//! A backend that fails ends the run with status 3 and its cause, and the subject is not blamed.

use super::proxy::{Action, Call, Proxy};
use super::{PROVIDER, REFERENCE, findings, fuzz, ids, interrupt};
use crate::support::{Outcome, Run, Sandbox, wait_until};
use serde_json::{Value, json};

const REGISTER: &str = "RegisterTaskDefinition";
const DESCRIBE: &str = "DescribeTaskDefinition";
const NOT_FOUND: &str = r#"{"__type": "ClientException", "message": "Unable to describe."}"#;

/// A proxy that spoils one call of `operation`, after two good ones.
fn failing_once(operation: &'static str, action: Action) -> Proxy {
    Proxy::start(
        move |call| {
            if call.operation == operation && call.turn == 2 { action } else { Action::Pass }
        },
    )
}

#[track_caller]
fn assert_backend_is_blamed(outcome: Outcome, cause: &str) {
    let outcome = outcome.exits(3).stderr_has("error: the backend at http").stderr_has(cause);
    let report = outcome.json();
    assert!(report["unfinished"].as_str().is_some_and(|why| why.contains(cause)), "{outcome}");
    assert!(findings(&report).iter().all(|finding| finding["law"] != "survives"), "{outcome}");
}

#[test]
fn one_bad_answer_to_a_direct_call_ends_the_run() {
    let faults = [
        (Action::AnswerAfter(500, "Internal Server Error"), "HTTP 500: Internal Server Error"),
        (Action::Answer(200, "<html>Welcome</html>"), "HTTP 200: <html>Welcome"),
        (Action::Answer(200, ""), "HTTP 200 and no body"),
        (Action::Answer(200, "{}"), "no task definition"),
        (Action::Answer(404, "Not Found"), "HTTP 404"),
        (Action::Answer(400, r#"{"__type": "ExpiredTokenException"}"#), "ExpiredToken"),
        (Action::Spoil(|task| task["containerDefinitions"] = json!([])), "containers are not"),
        (Action::Spoil(|task| task["containerDefinitions"][0]["image"] = json!("?")), "two ways"),
        (Action::Spoil(|task| task["volumes"] = json!("none")), "`volumes` has the wrong type"),
    ];
    for operation in [REGISTER, DESCRIBE] {
        for (action, cause) in faults {
            let proxy = failing_once(operation, action);
            // With more jobs, timing would decide which definition's answer is spoiled.
            let outcome = fuzz(&Sandbox::new(), REFERENCE, &proxy.url, "--cases 20 --jobs 1").run();
            assert_eq!(findings(&outcome.json()), [] as [Value; 0], "{outcome}");
            assert_backend_is_blamed(outcome, cause);
        }
    }
}

#[test]
fn a_backend_that_begins_to_refuse_everything_gives_no_clean_run() {
    let blocked = Action::Answer(400, r#"{"__type": "ClientException", "message": "Blocked"}"#);
    let proxy = Proxy::start(move |call| {
        if call.operation == REGISTER && call.turn > 3 { blocked } else { Action::Pass }
    });
    let words = "--cases 20 --jobs 1 --law converges";
    let outcome = fuzz(&Sandbox::new(), REFERENCE, &proxy.url, words).run().exits(3);
    outcome.stderr_has("refuses even a plain definition").stderr_has("Blocked");
}

/// Left to itself the provider retries the first, and fails or loses the resource on the others.
#[test]
fn one_bad_answer_to_a_provider_ends_the_run() {
    for (operation, action, cause) in [
        (REGISTER, Action::AnswerAfter(500, "{}"), "HTTP 500"),
        (DESCRIBE, Action::Answer(200, "{}"), "no task definition"),
        (DESCRIBE, Action::Answer(400, NOT_FOUND), "has lost a task definition"),
    ] {
        let proxy = failing_once(operation, action);
        let outcome =
            fuzz(&Sandbox::new(), PROVIDER, &proxy.url, "--cases 10 --law survives --jobs 1").run();
        assert_backend_is_blamed(outcome, cause);
    }
}

#[test]
fn server_errors_are_skipped_only_on_request_and_only_if_a_definition_always_causes_them() {
    let run = |fails: fn(&Call) -> bool, words| {
        let proxy = Proxy::start(move |call| {
            let fails = call.operation == REGISTER && fails(call);
            if fails { Action::Answer(500, "oops") } else { Action::Pass }
        });
        fuzz(&Sandbox::new(), REFERENCE, &proxy.url, &format!("--cases 40 {words}")).run()
    };
    let on_ports: fn(&Call) -> bool = |call| call.body.contains("containerPort");
    assert_backend_is_blamed(run(on_ports, ""), "--skip-server-errors");
    let skipped = run(on_ports, "--skip-server-errors").exits(0).stderr_has("count as rejected");
    assert!(skipped.json()["stats"]["rejected"].as_u64() > Some(0), "{skipped}");

    let unsteady: [fn(&Call) -> bool; 3] =
        [|call| call.turn == 4, |call| call.turn % 2 == 1, |call| call.turn >= 4];
    for fails in unsteady {
        assert_backend_is_blamed(run(fails, "--skip-server-errors"), "HTTP 500: oops");
    }
}

#[test]
fn a_stalled_backend_is_not_a_hung_provider() {
    let proxy = failing_once(DESCRIBE, Action::Stall);
    let words = "--cases 10 --law survives --jobs 1 --call-timeout 10s";
    let outcome = fuzz(&Sandbox::new(), PROVIDER, &proxy.url, words).run();
    assert_backend_is_blamed(outcome, "kept a call waiting");
}

#[test]
fn ctrl_c_does_not_wait_for_a_stalled_backend() {
    let (sandbox, proxy) = (Sandbox::new(), failing_once(REGISTER, Action::Stall));
    let child = fuzz(&sandbox, REFERENCE, &proxy.url, "--cases 20").spawn().unwrap();
    wait_until("the call has stalled", || proxy.count(REGISTER) > 2);
    interrupt(&child);
    child.run().exits(3).stderr_has("error: interrupted");
}

#[test]
fn findings_outlive_a_backend_that_dies() {
    let (sandbox, proxy) = (Sandbox::new(), Proxy::start(|_| Action::Pass));
    let child = fuzz(&sandbox, PROVIDER, &proxy.url, "--time 10m --law survives,converges")
        .spawn()
        .unwrap();
    let saved = || -> Value {
        let text = std::fs::read(sandbox.path("permadiff.out/report.json")).unwrap_or_default();
        serde_json::from_slice(&text).unwrap_or(json!({"findings": []}))
    };
    wait_until("there is a finding", || !findings(&saved()).is_empty());
    let before = saved();
    drop(proxy);

    assert_backend_is_blamed(child.run(), "did not answer");
    let after = saved();
    assert!(ids(&before).iter().all(|id| ids(&after).contains(id)), "{after}");
}

#[test]
fn a_dead_url_fails_before_anything_runs() {
    // The port stays ours, but nothing listens on it.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let outcome = fuzz(&Sandbox::new(), PROVIDER, &url, "").run();
    outcome.exits(3).stderr_has(&url).stderr_has("Connection refused");
}

#[test]
fn a_url_that_says_yes_to_everything_is_no_backend() {
    let proxy = Proxy::start(|_| Action::Answer(200, r#"{"ok": true}"#));
    fuzz(&Sandbox::new(), PROVIDER, &proxy.url, "").run().exits(3).stderr_has("nonsense");
}

#[test]
fn a_url_without_ecs_gets_the_ways_forward() {
    let proxy = Proxy::start(|_| Action::Answer(501, r#"{"__type": "InternalFailure"}"#));
    let outcome = fuzz(&Sandbox::new(), PROVIDER, &proxy.url, "").run().exits(3);
    outcome
        .stderr_has("has no ECS")
        .stderr_has("LOCALSTACK_AUTH_TOKEN")
        .stderr_has("--backend twin");
}

#[test]
fn without_docker_a_container_backend_says_so() {
    let sandbox = Sandbox::new();
    for backend in ["moto", "localstack"] {
        let mut command = fuzz(&sandbox, PROVIDER, backend, "");
        command.env("DOCKER_HOST", format!("unix://{}", sandbox.path("none.sock").display()));
        command.run().exits(3).stderr_has("needs Docker").stderr_has("none.sock");
    }
}

#[test]
fn localstacks_own_image_is_not_pulled_for_ecs_without_a_token() {
    let sandbox = Sandbox::new();
    let mut command = fuzz(&sandbox, PROVIDER, "localstack", "");
    command.env("DOCKER_HOST", format!("unix://{}", sandbox.path("none.sock").display()));
    command.env_remove("PERMADIFF_LOCALSTACK_IMAGE");
    command.run().exits(3).stderr_has("no ECS without LOCALSTACK_AUTH_TOKEN");
}
