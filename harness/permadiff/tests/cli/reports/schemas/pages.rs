//! Many findings end in a screenful, and the files have the rest.

use super::{counts, finding, trimmed};
use crate::support::Sandbox;
use serde_json::{Value, json};

/// A run with 60 findings of one cause, 100 of their own, a lost removal and a replacement.
fn long_run() -> Sandbox {
    let sandbox = Sandbox::new();
    let deep = "spec[].template[].spec[].container[].liveness_probe[].http_get[].http_header[]";
    let mut findings = Vec::from_iter((0..60).map(|n| trimmed(&format!("shop_t{n}"), "note")));
    findings.extend((0..100).map(|n| {
        let mut one_off = finding("shop_order", &format!("{deep}.a{n}"), "a".into(), "b".into());
        one_off["symptom"]["kind"] = "one-off-diff".into();
        one_off
    }));
    let mut removal = finding("shop_door", "guests[]", Value::Null, "*".into());
    (removal["task"], removal["edit"]) = (json!({"guests": ["*"]}), json!({}));
    let long = "SELECT 1; ".repeat(30);
    let mut replaced =
        finding("shop_order", "query", format!("{long}x\n").into(), format!("{long}x").into());
    replaced["symptom"]["replaces"] = true.into();
    replaced["fix"] = json!({"query": format!("{long}x")});
    replaced["types"] = json!(["shop_order", "shop_door"]);
    findings.extend([removal, replaced]);
    let mut types = json!({
        "shop_order": counts(json!({"query": 3, "size": 2, "colour": 0})),
        "shop_safe": counts(json!({"code": 0})),
    });
    types["shop_safe"]["reason"] = "<b>needs</b> a licence".into();
    sandbox.schema_run("run", "shop@1.0.0", types, findings);
    sandbox.doctor("run", "run", |report| {
        report["left_out"] = (0..150).map(|n| format!("shop_phone_{n}")).collect();
        let unconfirmed =
            |n| json!({"law": "converges", "violation": format!("v{n}"), "reason": "", "task": {}});
        report["unconfirmed"] = (0..30).map(unconfirmed).collect();
    });
    sandbox
}

#[test]
fn the_terminal_shows_the_worst_first_and_ends_within_a_screen() {
    let outcome = long_run().line("report run --out out").exits(1);
    let lines = Vec::from_iter(outcome.stdout.lines());
    assert!(lines.len() <= 40 && lines.iter().all(|it| it.chars().count() <= 100), "{outcome}");
    let mut rest = outcome.stdout.as_str();
    for text in [
        "shop_order is replaced on every apply",
        "x\\n\" comes back as ...\"",
        "(checked: the plan is then empty)",
        "also shop_door",
        "after removing guests, the server still has \"*\"",
        "60 findings on 60 types: whitespace is trimmed",
        "groups: report.html has them",
        "Unconfirmed (30)",
        "162 findings in 103 groups",
        "1 of 2 types accepted, 2 of 4 attributes covered (50%)",
        "never accepted: shop_safe",
        "left out by hints: shop_phone_0,",
        "out/report.html",
    ] {
        rest = rest.split_once(text).unwrap_or_else(|| panic!("no {text:?} in\n{outcome}")).1;
    }
}

#[test]
fn the_files_have_every_finding_its_group_and_what_was_not_checked() {
    let sandbox = long_run();
    let report = sandbox.line("report run --out out --json").exits(1).json();
    let [page, summary, junit] =
        ["report.html", "summary.md", "junit.xml"].map(|it| sandbox.text_of(&format!("out/{it}")));
    let findings = report["findings"].as_array().unwrap();
    assert_eq!(findings.len(), 162);
    for finding in findings {
        assert!(page.contains(&format!("id={}", finding["id"])), "{finding}");
        assert_eq!(finding["perpetual"], finding["symptom"]["kind"] == "perpetual-diff");
        assert_eq!(finding["types"][0], finding["resource_type"]);
    }
    assert_eq!(findings.iter().filter(|it| it["group"] == "whitespace is trimmed").count(), 60);
    assert_eq!(page.matches("class=\"finding group\"").count(), 1);
    assert!(
        page.contains("title=\"query: has a finding\"") && page.contains("<i title=\"size: 2\"")
    );
    assert!(page.contains("class=\"never\" title=\"colour: 0\""));
    assert!(page.contains("a licence") && !page.contains("<b>needs") && page.contains("phone_149"));
    assert!(summary.contains("60 findings on 60 types: `whitespace is trimmed`"), "{summary}");
    assert!(junit.contains("name=\"group\" value=\"whitespace is trimmed\""));
    for text in [page, summary, junit] {
        assert!(["ECS", "AWS", "twin"].iter().all(|word| !text.contains(word)));
        assert!(text.contains("safe") && text.contains("phone"));
    }
}

#[test]
fn a_finding_that_tofu_refutes_is_our_fault_and_is_never_accepted() {
    let sandbox = Sandbox::new();
    let mut refuted = trimmed("shop_order", "note");
    refuted["confirmed"] = false.into();
    let types = json!({"shop_order": counts(json!({"note": 1}))});
    sandbox.schema_run("run", "shop@1.0.0", types, vec![refuted]);
    let outcome = sandbox.line("report run --known known.toml --accept").exits(3);
    outcome.stdout_has("a fault of permadiff").stdout_has("no findings, 1 refuted");
    assert!(!sandbox.text_of("known.toml").contains("[[known]]"));
    let junit = sandbox.junit_in("permadiff.out");
    assert_eq!((junit.failures, junit.errors), (0, 1));
}
