//! Scenarios and definitions on a backend that misbehaves: none passes, and no provider is blamed.

use super::proxy::{Action, Proxy};
use super::{findings, interrupt};
use crate::support::{Run, Sandbox, wait_until};
use serde_json::Value;
use std::process::Command;

const BLOCKED: Action = Action::Answer(400, r#"{"__type": "ClientException", "message": "No"}"#);
const CONTAINERS: &str = r#"[{"name": "app", "image": "nginx", "memory": 64}]"#;

fn task(more: &str) -> String {
    format!(
        "resource \"aws_ecs_task_definition\" \"app\" {{\n  family = \"app\"\n  {more}\n  \
         container_definitions = jsonencode({CONTAINERS})\n}}\n"
    )
}

fn run(sandbox: &Sandbox, proxy: &Proxy) -> Command {
    sandbox.permadiff(&["run", "case", "--json", "--backend", &proxy.url])
}

fn spoiling(operation: &'static str, action: Action) -> Proxy {
    Proxy::start(move |call| if call.operation == operation { action } else { Action::Pass })
}

#[test]
fn a_scenario_with_no_instance_is_not_clean() {
    let sandbox = Sandbox::new();
    sandbox.scenario("case", "provider = \"reference\"", &task("count = 0"));
    sandbox.permadiff(&["run", "case"]).run().exits(3).stdout_has("judged nothing");
}

#[test]
fn a_backend_that_refuses_everything_does_not_pass_for_a_fixed_crash() {
    let (sandbox, proxy) = (Sandbox::new(), spoiling("RegisterTaskDefinition", BLOCKED));
    // Without its memory the definition is invalid, so only a plain one shows whose refusal it is.
    for (trigger, exit, status) in [("essential", 2, "invalid"), ("memory", 3, "failed")] {
        let fixed = format!(
            "[[expect]]\nlaw = \"survives\"\nversions = \"<1.0.0\"\n\
             causes = [{{ path = \"containerDefinitions[].{trigger}\", change = \"added\" }}]"
        );
        let main = task("").replace(r#""memory""#, r#""essential": true, "memory""#);
        sandbox.scenario("case", &fixed, &main);
        let report = run(&sandbox, &proxy).run().exits(exit).json();
        assert_eq!(report["scenarios"][0]["status"], status);
    }
}

#[test]
fn a_refused_destroy_is_the_backends_failure() {
    let (sandbox, proxy) = (Sandbox::new(), spoiling("DeregisterTaskDefinition", BLOCKED));
    sandbox.scenario("case", "", &task(""));
    let outcome = run(&sandbox, &proxy).run().exits(3).stderr_has("the backend at");
    assert_eq!(findings(&outcome.json()), [] as [Value; 0]);
}

#[test]
fn ctrl_c_keeps_what_check_has_judged() {
    let sandbox = Sandbox::new();
    let proxy =
        Proxy::start(
            |call| {
                if call.body.contains("second") { Action::Stall } else { Action::Pass }
            },
        );
    sandbox.write("a.json", CONTAINERS);
    sandbox.write("b.json", CONTAINERS.replace("app", "second"));
    let mut command = sandbox.permadiff(&["check", "a.json", "b.json", "--json"]);
    let check = command.args(["--provider", "reference", "--backend", &proxy.url]).spawn().unwrap();
    wait_until("the second is sent", || proxy.calls().iter().any(|it| it.body.contains("second")));
    interrupt(&check);
    let report = check.run().exits(3).stderr_has("interrupted").json();
    assert_eq!(report["definitions"][0]["file"], "a.json");
}
