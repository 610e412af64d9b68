//! `--backend aws`, with every endpoint on the twin and made-up credentials.

use super::proxy::{Action, Proxy, THROTTLE};
use super::{FEW, PROVIDER, REFERENCE, findings, finished, fuzz, interrupt};
use crate::support::{Run, Sandbox, wait_until};
use permadiff_ecs::twin::ACCOUNT;
use serde_json::{Value, json};
use std::process::Command;

const REGION: &str = "eu-west-1";
const KEY: &str = "AKIAMADEUP";
const REGISTER: &str = "RegisterTaskDefinition";
/// At the pace that suits AWS, a run takes a quarter of an hour.
pub(super) const FAST: [&str; 2] = ["--aws-rate", "1000"];

fn on_aws(sandbox: &Sandbox, proxy: &Proxy, subject: &str, words: &str) -> Command {
    let mut command = fuzz(sandbox, subject, "aws", words);
    if words.contains("--allow-real-aws") {
        command.args(FAST);
    }
    with_aws_at(&mut command, sandbox, proxy);
    command
}

/// Gives `command` made-up AWS settings that lead to `proxy`.
pub(super) fn with_aws_at(command: &mut Command, sandbox: &Sandbox, proxy: &Proxy) {
    // No setting of whoever runs the tests may lead anywhere else.
    for (name, _) in std::env::vars_os() {
        let upper = name.to_string_lossy().to_uppercase();
        if upper.starts_with("AWS_") || upper.ends_with("_PROXY") {
            command.env_remove(name);
        }
    }
    let credentials = format!("[default]\naws_access_key_id={KEY}\naws_secret_access_key=made-up");
    command.env("AWS_SHARED_CREDENTIALS_FILE", sandbox.write("credentials", credentials));
    command.env("AWS_CONFIG_FILE", sandbox.write("config", format!("[default]\nregion={REGION}")));
    command.env("AWS_ENDPOINT_URL", &proxy.url).env("AWS_EC2_METADATA_DISABLED", "true");
}

#[track_caller]
pub(super) fn assert_swept(proxy: &Proxy) {
    assert_eq!(proxy.revisions(REGION, "ACTIVE"), [] as [Value; 0]);
    assert_eq!(proxy.revisions(REGION, "INACTIVE"), [] as [Value; 0]);
    assert!(!proxy.revisions(REGION, "DELETE_IN_PROGRESS").is_empty());
}

/// Throttles some calls of each operation, and fails others after they have taken effect.
fn unsteady() -> Proxy {
    Proxy::start(|call| match call.turn {
        _ if call.operation.is_empty() => Action::Pass,
        0 | 3 | 4 => THROTTLE,
        1 | 7 => Action::AnswerAfter(500, r#"{"__type": "ServerException"}"#),
        _ => Action::Pass,
    })
}

#[test]
fn nothing_is_sent_without_the_flag() {
    let (sandbox, proxy) = (Sandbox::new(), Proxy::start(|_| Action::Pass));
    on_aws(&sandbox, &proxy, REFERENCE, "").run().exits(2).stderr_has("--allow-real-aws");
    assert_eq!(proxy.calls().len(), 0);
}

#[test]
fn a_run_names_its_account_first_is_small_and_outlasts_throttling_and_failures() {
    let (sandbox, proxy) = (Sandbox::new(), unsteady());
    let outcome = on_aws(&sandbox, &proxy, REFERENCE, "--allow-real-aws").run().exits(0);
    assert!(outcome.stderr.starts_with("using AWS account 123456789012 in eu-west-1"), "{outcome}");
    assert_eq!(outcome.json()["stats"]["cases"], 20);
    assert_swept(&proxy);
}

#[test]
fn a_provider_reaches_only_the_runs_families_and_every_call_is_signed_as_the_user() {
    let (sandbox, proxy) = (Sandbox::new(), unsteady());
    let container = json!({"name": "a", "image": "nginx", "memory": 64});
    let theirs = json!({"family": "permadiff-theirs", "containerDefinitions": [container]});
    let theirs = proxy.ask(REGION, REGISTER, &theirs)["taskDefinition"]["taskDefinitionArn"].take();

    let outcome = on_aws(&sandbox, &proxy, PROVIDER, &format!("--allow-real-aws {FEW}")).run();
    let report = finished(&outcome);
    assert!(report["stats"]["checked"]["imports"].as_u64() > Some(0), "{report}");
    let prefix = outcome.stderr.split([' ', ',']).find(|word| word.starts_with("permadiff-"));
    for call in proxy.calls() {
        assert!(call.authorization.contains(KEY) && call.authorization.contains(REGION));
        assert!(call.operation.is_empty() || call.body.contains(prefix.unwrap()), "{}", call.body);
    }
    assert_eq!(proxy.revisions(REGION, "ACTIVE"), [theirs]);
    assert_eq!(proxy.revisions(REGION, "INACTIVE"), [] as [Value; 0]);
}

#[test]
fn roles_are_sent_in_the_callers_account_and_judged_in_the_made_up_one() {
    const OWN: &str = "999988887777";
    let (sandbox, proxy) = (Sandbox::new(), Proxy::start(|_| Action::Pass).in_account(OWN));
    let words = "--cases 30 --law converges";
    let outcome = on_aws(&sandbox, &proxy, REFERENCE, &format!("--allow-real-aws {words}")).run();
    let in_made_up_account = Proxy::start(|_| Action::Pass);
    let usual =
        on_aws(&sandbox, &in_made_up_account, REFERENCE, &format!("--allow-real-aws {words}"))
            .run();
    assert_eq!(outcome.exits(0).json()["stats"]["checked"], usual.json()["stats"]["checked"]);
    let sent = |text: String| proxy.calls().iter().any(|call| call.body.contains(&text));
    assert!(sent(format!("arn:aws:iam::{OWN}:role/")) && !sent(format!(":{ACCOUNT}:")));
}

#[test]
fn a_provider_needs_no_permission_but_those_in_the_manual() {
    let (sandbox, proxy) =
        (Sandbox::new(), Proxy::start(|_| Action::Pass).in_account("999988887777"));
    let with_tags = |tags| {
        format!(
            r#"resource "aws_ecs_task_definition" "a" {{
              family                = "a"
              task_role_arn         = "arn:aws:iam::{ACCOUNT}:role/task"
              container_definitions = jsonencode([{{ name = "a", image = "nginx", memory = 64 }}])
              tags                  = {{ {tags} }}
            }}"#
        )
    };
    sandbox.write("tags/main.tf", with_tags(r#"old = "a""#));
    sandbox.write("tags/edit.tf.next", with_tags(r#"new = "b""#));
    sandbox.write("tags/scenario.toml", "format_version = 1\ntitle = 'A tag is renamed'");
    let mut command = sandbox.permadiff(&["run", "tags", "--backend", "aws", "--allow-real-aws"]);
    with_aws_at(command.args(FAST), &sandbox, &proxy);
    command.run().exits(0);

    let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/backends.md");
    let manual = std::fs::read_to_string(manual).unwrap();
    assert!(proxy.count("TagResource") > 0 && proxy.count("UntagResource") > 0);
    for call in proxy.calls().iter().filter(|call| !call.operation.is_empty()) {
        assert!(manual.contains(&format!("`ecs:{}`", call.operation)), "{}", call.operation);
    }
}

#[test]
fn findings_from_a_redirected_endpoint_do_not_claim_to_be_from_aws() {
    let (sandbox, proxy) = (Sandbox::new(), Proxy::start(|_| Action::Pass));
    let words = "--allow-real-aws --law converges --without essential";
    let report = on_aws(&sandbox, &proxy, REFERENCE, words).run().exits(1).json();
    assert!(findings(&report).iter().all(|finding| finding["evidence"] == "emulator"), "{report}");
}

#[test]
fn the_budget_bounds_what_is_registered() {
    let (sandbox, proxy) = (Sandbox::new(), Proxy::start(|_| Action::Pass));
    let words = "--allow-real-aws --aws-budget 12 --time 10m";
    on_aws(&sandbox, &proxy, REFERENCE, words).run().exits(3).stderr_has("budget of 12");
    assert_eq!(proxy.revisions(REGION, "DELETE_IN_PROGRESS").len(), 12);
    assert_swept(&proxy);
}

#[test]
fn an_interrupted_run_removes_what_it_registered() {
    let (sandbox, proxy) = (Sandbox::new(), unsteady());
    let words = "--allow-real-aws --aws-budget 1000000 --time 10m";
    let child = on_aws(&sandbox, &proxy, REFERENCE, words).spawn().unwrap();
    wait_until("some are registered", || proxy.count(REGISTER) > 10);
    interrupt(&child);
    child.run().exits(3).stderr_has("interrupted");
    assert_swept(&proxy);
}

#[test]
fn a_run_that_aws_keeps_failing_removes_what_it_registered() {
    let proxy = Proxy::start(|call| match call.turn {
        5.. if call.operation == REGISTER => Action::AnswerAfter(500, "{}"),
        _ => Action::Pass,
    });
    let outcome = on_aws(&Sandbox::new(), &proxy, REFERENCE, "--allow-real-aws").run();
    outcome.exits(3).stderr_has("the backend aws answered RegisterTaskDefinition with HTTP 500");
    assert_swept(&proxy);
}

#[test]
fn what_cannot_be_removed_fails_the_run_and_can_be_found() {
    let proxy = Proxy::start(|call| match call.operation.as_str() {
        "DeleteTaskDefinitions" => Action::Answer(400, r#"{"__type": "AccessDeniedException"}"#),
        _ => Action::Pass,
    });
    let outcome = on_aws(&Sandbox::new(), &proxy, REFERENCE, "--allow-real-aws").run().exits(3);
    outcome.stderr_has("AccessDeniedException").stderr_has("--family-prefix permadiff-");
    assert_eq!(proxy.revisions(REGION, "ACTIVE"), [] as [Value; 0]);
}

#[test]
fn missing_credentials_or_a_missing_region_are_named() {
    let (sandbox, proxy) = (Sandbox::new(), Proxy::start(|_| Action::Pass));
    for (file, status, cause) in [("credentials", 3, "no credentials"), ("config", 2, "AWS_REGION")]
    {
        let mut command = on_aws(&sandbox, &proxy, REFERENCE, "--allow-real-aws");
        sandbox.write(file, "");
        command.run().exits(status).stderr_has(cause);
    }
    assert_eq!(proxy.calls().len(), 0);
}
