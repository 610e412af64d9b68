//! `permadiff check`.

mod folders;
mod plans;
mod pull_request;
mod recurrence;
mod reported;
mod saved;
mod shop;
mod with_tofu;

use crate::support::{Outcome, Run, Sandbox};
use serde_json::{Value, json};
use shop::{DUPLICATE, FIRELENS, HOST_MODE, SECRET, VALUELESS};

/// The place and change of each cause in one definition of a report, sorted.
fn causes(definition: &Value) -> Vec<String> {
    let causes = definition["causes"].as_array().into_iter().flatten();
    let line = |cause: &Value| format!("{} {}", cause["place"], cause["change"]).replace('"', "");
    let mut lines: Vec<String> = causes.map(line).collect();
    lines.sort();
    lines
}

/// Asserts that `secret` is in neither stream, and in no file of the output folder.
#[track_caller]
fn assert_hidden(secret: &str, sandbox: &Sandbox, outcome: &Outcome) {
    let written = sandbox.all_text("permadiff.out");
    assert!(written.contains("format_version"), "no report was written");
    let shown = format!("{outcome}{written}");
    assert!(!shown.contains(secret), "{secret} leaks:\n{shown}");
}

/// `permadiff check ARGS` on the reference, made to overlook what ECS adds to a FireLens router.
fn check_weakly(sandbox: &Sandbox, args: &[&str]) -> Outcome {
    let weak = ["check", "--provider", "reference", "--without", "firelens-user"];
    sandbox.permadiff(&[&weak, args].concat()).run()
}

fn plan(before: &Value, after: &Value, sensitive: bool) -> String {
    let body = permadiff_ecs::terraform::to_body;
    let change = json!({
        "actions": ["delete", "create"], "before": body(before), "after": body(after),
        "after_sensitive": {"container_definitions": sensitive},
        "replace_paths": [["container_definitions"]]
    });
    let kind = "aws_ecs_task_definition";
    let resource = json!({"address": format!("{kind}.shop"), "type": kind, "change": change});
    json!({"format_version": "1.2", "resource_changes": [resource]}).to_string()
}

#[test]
fn several_causes_are_all_named_and_one_rewrite_ends_them_unless_it_is_a_guess() {
    let sandbox = Sandbox::new();
    let mut task = FIRELENS.hidden();
    let others = [DUPLICATE, VALUELESS, HOST_MODE];
    others.iter().for_each(|mistake| (mistake.make)(&mut task));
    let text = format!("{task:#}\n");
    sandbox.write("task.json", &text);
    let line = text.lines().position(|line| line.contains("again")).unwrap();

    let outcome = sandbox.permadiff(&["check", "task.json", "--fix", "--write"]).run().exits(1);
    assert_hidden(SECRET, &sandbox, &outcome);
    outcome
        .stdout_has(r#"containerDefinitions[log-router].user: ECS adds "0" (task.json:"#)
        .stdout_has(&format!("one, at task.json:{}, is kept: unsure", line - 1));
    let report = std::fs::read(sandbox.path("permadiff.out/report.json")).unwrap();
    let report: Value = serde_json::from_slice(&report).unwrap();
    let mut expected: Vec<_> = others.iter().chain([&FIRELENS]).map(|it| it.causes[0]).collect();
    expected.sort();
    assert_eq!(causes(&report["definitions"][0]), expected);
    assert_eq!(report["findings"].as_array().unwrap().len(), 4);
    assert_eq!(std::fs::read_to_string(sandbox.path("task.json")).unwrap(), text);

    let mut task = FIRELENS.hidden();
    (VALUELESS.make)(&mut task);
    sandbox.write("task.json", format!("{task:#}\n"));
    sandbox.permadiff(&["check", "task.json", "--fix", "--write"]).run().exits(1);
    sandbox.permadiff(&["check", "task.json", "--strict"]).run().exits(0).stdout_has("settles");
}

#[test]
fn a_fix_changes_nothing_else_in_a_file_from_powershell() {
    let sandbox = Sandbox::new();
    let file = |user: &str| {
        let text = format!(
            "\u{feff}{{\r\n\t\"Name\": \"logs\", \"Image\": \"fluent-bit\",\r\n\t\"links\": null,\r\n\
             \t\"FirelensConfiguration\": {{ \"Type\": \"fluentbit\" }}{user}\r\n}}\r\n"
        );
        text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()
    };
    let path = sandbox.write("router.json", file(""));

    let printed = check_weakly(&sandbox, &["router.json", "--fix"]).exits(1);
    assert_eq!(printed.json()["user"], "0");
    assert_eq!(std::fs::read(&path).unwrap(), file(""));
    check_weakly(&sandbox, &["router.json", "--fix", "--write"]).exits(1).stderr_has("rewrote");
    assert_eq!(std::fs::read(&path).unwrap(), file(",\r\n\t\"user\": \"0\""));
}

#[test]
fn the_reference_lists_what_ecs_rewrites_in_containers_from_standard_input() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("in", FIRELENS.hidden()["containerDefinitions"].to_string());
    let outcome = sandbox
        .permadiff(&["check", "--provider", "reference", "--network-mode", "awsvpc"])
        .stdin(std::fs::File::open(path).unwrap())
        .run()
        .exits(0)
        .stdout_has(r#"containerDefinitions[log-router].user: ECS adds "0""#);
    assert!(!outcome.stdout.contains("volumes["), "a stand-in shows:\n{outcome}");
    assert_hidden(SECRET, &sandbox, &outcome);
}

#[test]
fn what_ecs_would_refuse_or_the_provider_would_drop_exits_2() {
    let sandbox = Sandbox::new();
    let mut task = shop::clean();
    task["containerDefinitions"][0]["secrets"][0]["name"] = "PORT".into();
    sandbox.write("clash.json", task.to_string());
    sandbox.write("slip.json", "[{\"name\": \"a\", \"image\": \"b\",\n\"environment\": 7}]");
    sandbox.write("empty/main.tf", "variable \"a\" {\n}\n");

    let refused = check_weakly(&sandbox, &["clash.json"]).exits(2);
    assert_eq!(refused.stdout, "");
    refused.stderr_has("clash.json: this definition would be refused").stderr_has("PORT");
    check_weakly(&sandbox, &["slip.json"]).exits(2).stderr_has("slip.json:2:");
    check_weakly(&sandbox, &["empty"]).exits(2).stderr_has("no task definition");
}

#[test]
fn a_value_that_was_just_deleted_is_an_edit_and_one_that_recurs_is_a_cause() {
    let sandbox = Sandbox::new();
    let mut state = shop::clean();
    state["containerDefinitions"][1]["user"] = "0".into();
    state["containerDefinitions"][1]["environment"][0]["value"] = format!("old {SECRET}").into();
    state["containerDefinitions"][1]["volumesFrom"] = json!([]);
    sandbox.write("plan.json", plan(&state, &FIRELENS.hidden(), false));

    let outcome = check_weakly(&sandbox, &["plan.json"])
        .exits(1)
        .stdout_has(r#"containerDefinitions[log-router].user: ECS adds "0""#)
        .stdout_has(r#"- containerDefinitions[proxy].user = "0""#)
        .stdout_has("~ containerDefinitions[proxy].environment[UPSTREAM].value = \"(masked")
        .stdout_has("1 other difference in the plan is harmless: volumesFrom")
        .stdout_has("seen in your state");
    assert_hidden(SECRET, &sandbox, &outcome);

    sandbox.write("plan.json", plan(&state, &FIRELENS.hidden(), true));
    std::fs::remove_dir_all(sandbox.path("permadiff.out")).unwrap();
    let outcome = check_weakly(&sandbox, &["plan.json"]).exits(1).stdout_has("[].user: ECS adds");
    for value in [SECRET, "UPSTREAM", "nginx:1.27", "aws-for-fluent-bit"] {
        assert_hidden(value, &sandbox, &outcome);
    }
}

#[test]
fn a_pulumi_stack_is_judged_with_the_terraform_provider_and_says_so() {
    let sandbox = Sandbox::new();
    let properties = |mut task: Value| {
        task["containerDefinitions"] = task["containerDefinitions"].to_string().into();
        task
    };
    let resource = json!({
        "urn": "urn:pulumi:dev::shop::aws:ecs/taskDefinition:TaskDefinition::shop",
        "type": "aws:ecs/taskDefinition:TaskDefinition",
        "inputs": properties(FIRELENS.hidden()),
        "outputs": properties(shop::clean())
    });
    sandbox.write("stack.json", json!({"deployment": {"resources": [resource]}}).to_string());
    let outcome = check_weakly(&sandbox, &["stack.json", "--json"]).exits(1);
    let report = outcome.stderr_has("the Terraform provider that Pulumi wraps").json();
    assert_eq!(causes(&report["definitions"][0]), FIRELENS.causes);
    assert_eq!(report["findings"][0]["evidence"], "state");
}

#[test]
fn a_folder_is_checked_with_its_locked_provider_and_keeps_its_sensitive_variables() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "app/main.tf",
        r#"resource "aws_ecs_task_definition" "app" {
  family        = "app"
  task_role_arn = aws_iam_role.app.arn
  container_definitions = jsonencode([{
    name = var.tenant, image = "nginx", memory = 128
    environment = [{ name = "PROXY" }]
  }])
}
"#,
    );
    sandbox.write("app/variables.tf", "variable \"tenant\" {\n  sensitive = true\n}\n");
    sandbox.write("app/terraform.tfvars", "tenant = \"acme-bank\"\n");
    let lock = |version| {
        let text = format!("provider \"r/hashicorp/aws\" {{\n  version = \"{version}\"\n}}\n");
        sandbox.write("app/.terraform.lock.hcl", text)
    };
    lock("0.0.1");
    let from_cache = sandbox.permadiff(&["check", "app", "--source", "cache"]).run();
    from_cache.exits(3).stderr_has("using aws@0.0.1");

    lock("6.46.0");
    let outcome = sandbox.permadiff(&["check", "app/main.tf"]).run().exits(1);
    assert_hidden("acme-bank", &sandbox, &outcome);
    outcome.stdout_has("(app/main.tf:6)").stderr_has("for aws_iam_role.app.arn");
}

#[test]
#[ignore = "needs aws 5.83.1"]
fn an_edit_that_the_provider_overlooks_is_reported() {
    let sandbox = Sandbox::new();
    for (file, kind) in [("old.json", "nfs"), ("new.json", "tmpfs")] {
        let mut task = shop::clean();
        task["volumes"] = json!([{"name": "uploads", "dockerVolumeConfiguration": {
            "scope": "shared", "driver": "local", "autoprovision": true, "driverOpts": {"type": kind}
        }}]);
        sandbox.write(file, format!("{task:#}"));
    }
    let args = ["check", "old.json", "--edit", "new.json", "--strict", "--provider"];
    let missed = sandbox.permadiff(&[&args[..], &["aws@5.83.1"]].concat()).run().exits(1);
    missed.stdout_has("missed change").stdout_has("driverOpts.type: the edit turns \"nfs\"");
    let seen = sandbox.permadiff(&[&args[..], &["reference"]].concat()).run().exits(0);
    seen.stdout_has("the edit changes the task, and its plan shows it");
}
