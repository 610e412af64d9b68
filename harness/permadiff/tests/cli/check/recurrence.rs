//! Changes in a saved plan that only look new, or only look perpetual.

use super::assert_hidden;
use super::saved::{check, log_group, plan, unchanged, update, verdicts, with};
use crate::support::Sandbox;
use serde_json::{Value, json};

const LOGS: &str = "aws_cloudwatch_log_group.app";
const BLOCK: &str = "resource \"aws_cloudwatch_log_group\" \"app\" {\n  name = \"app\"\n}\n";

/// The change that the provider plans once a default tag has gone from `old` to `new`.
fn default_tag(old: &str, new: Value) -> Value {
    let mut state = log_group("app");
    (state["tags"], state["tags_all"]) = (json!({"Mark": old}), json!({"Mark": old}));
    plan(&[update(LOGS, state, json!({"tags": {}, "tags_all": new}))])
}

fn created(address: &str, after: Value, unknown: Value) -> Value {
    let change = json!({"actions": ["create"], "before": null, "after_unknown": unknown});
    with(update(address, after, json!({})), change)
}

#[test]
fn a_secret_default_tag_is_the_providers_and_its_old_value_is_neither_shown_nor_written() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("main.tf", BLOCK);
    let mut plan = default_tag("first-word", json!({"Mark": "second-word"}));
    plan["variables"] = json!({"word": {"value": "second-word"}});
    plan["configuration"] = json!({"root_module": {"variables": {"word": {"sensitive": true}}}});

    let outcome = check(&sandbox, &plan, &["--applied", "--json"]).exits(1);
    assert_eq!(verdicts(&outcome.json()), ["unsettled tags_all.Mark/provider"]);
    assert_hidden("first-word", &sandbox, &outcome);
    check(&sandbox, &plan, &["--applied", "--fix", "--write"]).exits(1);
    assert_eq!(std::fs::read_to_string(path).unwrap(), BLOCK);
}

#[test]
fn a_clock_in_default_tags_recurs() {
    let sandbox = Sandbox::new();
    let provider =
        "provider \"aws\" {\n  default_tags {\n    tags = { Mark = timestamp() }\n  }\n}\n";
    sandbox.write("main.tf", format!("{provider}{BLOCK}"));
    let report = check(&sandbox, &default_tag("2026-01-02T03:04:05Z", json!({})), &["--json"]);
    assert_eq!(report.exits(1).json()["resources"][0]["causes"][0]["origin"]["kind"], "function");
}

#[test]
fn a_value_that_the_previous_plan_did_not_know_is_undecided() {
    let sandbox = Sandbox::new();
    let previous = created(LOGS, json!({"name": "app"}), json!({"retention_in_days": true}));
    sandbox.write("last.json", plan(&[previous]).to_string());
    let plan = plan(&[update(LOGS, log_group("app"), json!({"retention_in_days": 30}))]);
    let report = check(&sandbox, &plan, &["--previous", "last.json", "--json"]).json();
    assert_eq!(verdicts(&report), ["undecided retention_in_days"]);
}

#[test]
fn a_rotation_that_is_due_is_no_perpetual_diff() {
    let sandbox = Sandbox::new();
    for (address, status) in [("time_rotating.a", 0), ("acme_site.a", 1)] {
        let mut both = plan(&[created(address, json!({}), json!({}))]);
        sandbox.write("last.json", both.to_string());
        let gone = json!({"actions": ["delete"], "after": null});
        both["resource_drift"] =
            json!([with(update(address, json!({"id": "a"}), json!({})), gone)]);
        check(&sandbox, &both, &["--previous", "last.json", "--no-download"]).exits(status);
    }
}

#[test]
fn a_rule_fights_only_with_the_list_that_it_belongs_in() {
    let group = json!({"id": "g-1", "ingress": [{"port": 443}], "egress": []});
    for (rule, kind, expected) in [
        ("acme_group_egress_rule.r", "", "undecided ingress[0]"),
        ("acme_group_rule.r", "egress", "undecided ingress[0]"),
        ("acme_group_rule.r", "ingress", "unsettled ingress[0]/fight"),
    ] {
        let plan = plan(&[
            update("acme_group.g", group.clone(), json!({"ingress": []})),
            unchanged(rule, json!({"id": "r", "group": "g-1", "port": 443, "type": kind})),
        ]);
        let report = check(&Sandbox::new(), &plan, &["--json", "--no-download"]).json();
        assert_eq!(verdicts(&report), [expected], "{rule} {kind}");
    }
}

#[test]
fn a_replacement_recurs_with_its_trigger_and_a_route_fights_with_its_table() {
    let sandbox = Sandbox::new();
    let file = "resource \"terraform_data\" \"clock\" {\n  input = timestamp()\n}\n\
                resource \"terraform_data\" \"job\" {\n  lifecycle {\n    \
                replace_triggered_by = [terraform_data.clock]\n  }\n}\n";
    sandbox.write("main.tf", file);
    let clock = update("terraform_data.clock", json!({"input": "old"}), json!({"input": null}));
    let job = update("terraform_data.job", json!({"id": "a"}), json!({}));
    let mut job = with(job, json!({"actions": ["delete", "create"]}));
    job["action_reason"] = "replace_by_triggers".into();
    let table = json!({"id": "t-1", "route": [{"to": "10.1.0.0/16"}]});
    let plan = plan(&[
        with(clock, json!({"after_unknown": {"input": true}})),
        job,
        update("acme_route_table.t", table, json!({"route": []})),
        unchanged("acme_route.r", json!({"id": "r", "table": "t-1", "to": "10.1.0.0/16"})),
    ]);
    let expected = [
        "unsettled input/function",
        "unsettled lifecycle.replace_triggered_by/follows",
        "unsettled route[0]/fight",
    ];
    let report = check(&sandbox, &plan, &["--json", "--no-download"]).exits(1).json();
    assert_eq!(verdicts(&report), expected);
}
