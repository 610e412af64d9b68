//! Any resource in a saved plan.

use super::assert_hidden;
use super::saved::{check, configured, log_group, plan, unchanged, update, verdicts, with};
use crate::support::Sandbox;
use serde_json::{Value, json};

const LOGS: &str = "aws_cloudwatch_log_group.app";

fn retention(days: u32) -> Value {
    update(LOGS, log_group("app"), json!({"retention_in_days": days}))
}

#[test]
fn the_provider_tells_a_new_permission_from_a_policy_that_is_only_respelled() {
    let policy = |actions: Value, resource: Value| {
        let statement = json!({"Effect": "Allow", "Action": actions, "Resource": resource});
        json!({"Version": "2012-10-17", "Statement": [statement]}).to_string()
    };
    let state = json!({
        "id": "app:read", "name": "read", "role": "app", "name_prefix": "",
        "policy": policy(json!(["s3:GetObject"]), json!(["*"]))
    });
    let edit = json!({"policy": policy(json!(["s3:GetObject", "s3:PutObject"]), json!("*"))});
    let plan = plan(&[update("aws_iam_role_policy.read", state, edit)]);

    let report = check(&Sandbox::new(), &plan, &["--json", "--strict"]).exits(0).json();
    assert_eq!(verdicts(&report), ["changes policy.Statement[0].Action[1]"]);
    let resource = &report["resources"][0];
    assert_eq!(resource["noise"][0]["path"], "policy.Statement[].Resource");
    assert_eq!(resource["causes"][0]["checked"], true);
    assert_eq!(resource["fix_drops"], json!(["policy.Statement[0].Action[1]"]));
}

#[test]
fn only_a_change_that_recurs_is_fixed_and_the_file_keeps_all_else() {
    let sandbox = Sandbox::new();
    let file = |days: u32| {
        format!(
            "resource \"aws_cloudwatch_log_group\" \"app\" {{\r\n  name              = var.name\r\n  \
             retention_in_days = {days} # for the audit\r\n}}\r\n"
        )
    };
    let path = sandbox.write("main.tf", file(30));
    let plan = plan(&[retention(30)]);

    check(&sandbox, &plan, &["--fix", "--write"]).exits(0).stdout_has("give --applied");
    let printed = check(&sandbox, &plan, &["--applied", "--fix"]).exits(1);
    printed.stdout_has("+  retention_in_days = 7 # for").stdout_has("--- a/main.tf");
    assert_eq!(std::fs::read_to_string(&path).unwrap(), file(30));

    check(&sandbox, &plan, &["--applied", "--fix", "--write"])
        .exits(1)
        .stdout_has("the configuration has 30, and the state 7 (main.tf:3)")
        .stdout_has("drops what you asked for in retention_in_days")
        .stdout_has("seen in your state");
    assert_eq!(std::fs::read_to_string(&path).unwrap(), file(7));
}

#[test]
fn a_change_recurs_only_if_the_previous_plan_asked_for_the_same() {
    let sandbox = Sandbox::new();
    let status = |previous: Value| {
        sandbox.write("last.json", plan(&[previous]).to_string());
        let arguments = ["--previous", "last.json", "--provider", "reference", "--json"];
        verdicts(&check(&sandbox, &plan(&[retention(30)]), &arguments).json())
    };
    assert_eq!(status(retention(30)), ["unsettled retention_in_days"]);
    assert_eq!(status(retention(14)), ["undecided retention_in_days"]);
    let created = with(retention(30), json!({"actions": ["create"], "before": null}));
    assert_eq!(status(created.clone()), ["unsettled retention_in_days"]);

    sandbox.write("last.json", plan(std::slice::from_ref(&created)).to_string());
    check(&sandbox, &plan(&[created]), &["--previous", "last.json"])
        .exits(2)
        .stderr_has("was not applied");
}

#[test]
fn causes_that_no_provider_is_to_blame_for_are_named() {
    let named = |name: &str| format!("aws_cloudwatch_log_group.{name}");
    let unknown = |name: &str, attribute: &str| {
        let resource = update(&named(name), log_group(name), json!({attribute: null}));
        with(resource, json!({"after_unknown": {attribute: true}}))
    };
    let mut tagged = log_group("tagged");
    tagged["tags"] = json!({"Team": "search"});
    tagged["tags_all"] = tagged["tags"].clone();
    let tag = json!({"id": "t", "resource_id": "tagged", "key": "Team", "value": "search"});
    let key = json!({"actions": ["read"], "after": {}, "after_unknown": {"arn": true}});
    let mut plan = configured(
        plan(&[
            unknown("stamped", "tags"),
            unknown("late", "kms_key_id"),
            update(&named("drifted"), log_group("drifted"), json!({"retention_in_days": 30})),
            update(&named("tagged"), tagged, json!({"tags": {}, "tags_all": {}})),
            unchanged("aws_other_tag.team", tag),
            json!({"address": "data.aws_kms_key.a", "mode": "data", "change": key}),
        ]),
        &[
            (&named("stamped"), json!({"tags": {}})),
            (&named("late"), json!({"kms_key_id": {"references": ["data.aws_kms_key.a.arn"]}})),
        ],
    );
    let mut applied = log_group("drifted");
    applied["retention_in_days"] = 30.into();
    plan["resource_drift"] =
        json!([update(&named("drifted"), applied, json!({"retention_in_days": 7}))]);

    let report = check(&Sandbox::new(), &plan, &["--json"]).exits(1).json();
    let expected = [
        "unsettled tags/function",
        "changes kms_key_id/read-at-apply",
        "changes retention_in_days/drift",
        "unsettled tags.Team/fight",
    ];
    assert_eq!(verdicts(&report), expected);
    assert_eq!(report["resources"][0]["fix"], json!([]));
}

#[test]
fn a_value_that_came_back_under_another_attribute_is_named_there() {
    let state = json!({"id": "a", "primary": "", "secondary": "eu-central"});
    let edit = json!({"primary": "eu-central", "secondary": ""});
    let plan = plan(&[update("acme_site.a", state, edit)]);
    check(&Sandbox::new(), &plan, &["--applied", "--no-download"])
        .exits(1)
        .stdout_has("it came back as secondary");
}

#[test]
fn without_its_provider_a_change_is_shown_unchecked_and_is_never_clean() {
    let sandbox = Sandbox::new();
    let foreign = update("acme_site.a", json!({"id": "a", "size": 1}), json!({"size": 2}));
    let alone = check(&sandbox, &plan(std::slice::from_ref(&foreign)), &["--no-download"]).exits(3);
    assert!(!alone.stderr.contains("fetching"), "{alone}");
    alone.stdout_has("unchecked size: the configuration has 2, and the state 1");

    let both = plan(&[foreign, retention(30)]);
    check(&sandbox, &both, &["--no-download"]).exits(0).stdout_has("1 undecided");
    check(&sandbox, &both, &["--no-download", "--strict"]).exits(1);
}

#[test]
fn a_replacement_that_the_provider_does_not_plan_is_undecided() {
    let forced = json!({"actions": ["delete", "create"], "replace_paths": [["name"]]});
    let plan = plan(&[with(update(LOGS, log_group("app"), json!({})), forced)]);
    let report = check(&Sandbox::new(), &plan, &["--json"]).exits(3).json();
    assert_eq!(verdicts(&report), ["undecided name"]);
}

#[test]
fn a_plan_with_nothing_to_report_exits_0_unless_planning_failed() {
    let sandbox = Sandbox::new();
    let mut plan = plan(&[unchanged(LOGS, log_group("app"))]);
    check(&sandbox, &plan, &["--applied", "--strict"]).exits(0).stdout_has("no resource changes");
    plan["errored"] = true.into();
    check(&sandbox, &plan, &[]).exits(3).stderr_has("planning failed");
}

#[test]
fn a_sensitive_value_is_hidden_as_a_key_as_a_copy_and_when_it_is_cut_short() {
    let sandbox = Sandbox::new();
    let mut state = log_group("app");
    state["kms_key_id"] = "HUSH-8f2".into();
    let tags = json!({"hush-8f2e1c": "x", "Token": "aHVzaC04ZjJl"});
    let edit = json!({"tags": tags, "tags_all": tags, "kms_key_id": null});
    let resource = with(update(LOGS, state, edit), json!({"after_sensitive": {"tags": true}}));
    for provider in ["aws@6.46.0", "reference"] {
        for format in ["--json", "--strict"] {
            let files = ["--markdown", "permadiff.out/a.md", "--sarif", "permadiff.out/a.sarif"];
            let arguments = [&["--applied", "--provider", provider, format], &files[..]].concat();
            let outcome = check(&sandbox, &plan(std::slice::from_ref(&resource)), &arguments);
            let outcome = outcome.exits(1).stdout_has("kms_key_id");
            for secret in ["hush-8f2", "HUSH-8f2", "aHVzaC04ZjJl"] {
                assert_hidden(secret, &sandbox, &outcome);
            }
        }
    }
}

#[test]
fn a_plan_of_the_wrong_shape_is_an_error_at_its_place_that_quotes_nothing() {
    let plan = json!({"resource_changes": [{"address": "a.b", "change": {"actions": "hush"}}]});
    let outcome = check(&Sandbox::new(), &plan, &[]).exits(2).stderr_has("plan.json:1:");
    assert!(!outcome.stderr.contains("hush"), "{outcome}");
}

#[test]
fn a_definition_whose_containers_are_unknown_is_listed_and_does_not_pass() {
    let state = permadiff_ecs::terraform::to_body(&super::shop::clean());
    let change = json!({
        "actions": ["delete", "create"], "after_unknown": {"container_definitions": true},
        "replace_paths": [["container_definitions"]]
    });
    let edit = json!({"container_definitions": null});
    let plan = plan(&[with(update("aws_ecs_task_definition.shop", state, edit), change)]);
    let report =
        check(&Sandbox::new(), &plan, &["--json", "--provider", "reference"]).exits(3).json();
    assert_eq!(verdicts(&report), ["undecided container_definitions"]);
    assert_eq!(report["definitions"][0]["status"], "undecided");
}
