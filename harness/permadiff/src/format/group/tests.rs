//! Findings are grouped by what was done to their values, and ranked by harm and realism.

use crate::format::ReportedFinding;
use permadiff_engine::diff::diff;
use permadiff_engine::schema::Schema;
use permadiff_engine::violation::Symptom;
use permadiff_engine::{Failure, FailureKind, UNKNOWN};
use serde_json::{Value, json};

/// A perpetual update of a resource whose attribute `x` is `sent` and comes back as `returned`.
fn created(sent: Value, returned: Value) -> ReportedFinding {
    let body = |value: Value| if value.is_null() { json!({}) } else { json!({"x": value}) };
    let (sent, returned) = (body(sent), body(returned));
    let finding = json!({
        "id": "", "law": "converges", "resource_type": "shop_order", "advisory": false, "noise": 0,
        "symptom": {"kind": "perpetual-diff", "replaces": false}, "evidence": "server", "rules": [],
        "causes": diff(&sent, &returned, &Schema::Any), "open_questions": [], "task": sent,
        "sides": {"sent": sent, "returned": returned, "noise": []},
    });
    serde_json::from_value(finding).unwrap()
}

fn edited(old: Value, new: Value, returned: Value) -> ReportedFinding {
    let finding = created(new, returned);
    let task = created(old, Value::Null).task;
    ReportedFinding { edit: Some(finding.task.clone()), task, ..finding }
}

fn with(symptom: Symptom, finding: ReportedFinding) -> ReportedFinding {
    ReportedFinding { symptom, ..finding }
}

fn failed(kind: FailureKind, frames: &[&str], value: Value) -> ReportedFinding {
    let frames = frames.iter().map(|frame| (*frame).to_owned()).collect();
    with(Symptom::Failure(Failure::new(kind, "boom".into(), frames)), created(Value::Null, value))
}

#[test]
fn a_group_says_what_was_done_to_the_value() {
    let cases = json!([
        ["SELECT 1;\n", "SELECT 1;", "whitespace is trimmed"],
        [[" a", "b "], ["a", "b"], "whitespace is trimmed"],
        [" ", null, "whitespace is trimmed"],
        ["a  b", "a b", "whitespace is changed"],
        ["utf8", "UTF8", "letter case is changed"],
        [["b", "a"], ["a", "b"], "a list is reordered"],
        [["a", "a"], ["a"], "repeats are dropped"],
        [[{}], [], "an empty value or block is dropped"],
        [["a", ""], ["a"], "an empty value or block is dropped"],
        [null, [{}], "an empty value or block is added"],
        [null, "tcp", "a default is filled in"],
        ["", "tcp", "a default replaces an empty value"],
        [0, 3600, "a default replaces zero or false"],
        ["1024Mi", "1Gi", "units are converted"],
        ["1000m", "1", "units are converted"],
        ["90m", "1h30m0s", "units are converted"],
        ["010", "10", "a number is respelled"],
        ["2030-01-02", "2030-01-02 00:00:00+00", "a date is respelled"],
        ["a/b/", "a/b", "slashes are added or dropped"],
        ["{\"b\": 1, \"a\": 2}", "{\"a\":2,\"b\":1}", "JSON is reformatted"],
        [["a,b"], ["a", "b"], "a string is split on commas"],
        [true, false, "a value never comes back"],
        ["a", null, "a value never comes back"],
        [9007199254740993_u64, 9007199254740992_u64, "a huge number is rounded or overflows"],
        [-1, 0, "a negative number is not kept"],
    ]);
    for case in cases.as_array().unwrap() {
        assert_eq!(super::name(&created(case[0].clone(), case[1].clone())), case[2], "{case}");
    }
}

#[test]
fn values_that_merely_differ_share_no_group() {
    let cases = json!([
        ["a", "b"],
        ["1Gi", "1G"],
        ["a/b", "ab"],
        ["2030-01-02", "2030-01-03"],
        ["{\"a\":1}", "{\"a\":2}"],
        [5, 6],
        [UNKNOWN, "a"],
        [[" a", "B"], ["a", "b"]],
    ]);
    for case in cases.as_array().unwrap() {
        let name = super::name(&created(case[0].clone(), case[1].clone()));
        assert!(name.starts_with("shop_order x") && name.ends_with(" differs"), "{case}: {name}");
    }
}

#[test]
fn half_of_a_changed_element_is_explained_by_the_sides() {
    let mut finding = created(json!(["a,b"]), json!(["a", "b"]));
    finding.causes.truncate(1);
    assert_eq!(super::name(&finding), "a string is split on commas");
}

#[test]
fn the_findings_of_edits_are_grouped_by_type() {
    let cases = json!([
        [["*"], null, ["*"], "a removal is not applied to shop_order"],
        [["a", "b"], ["a"], ["a", "b"], "a removal is not applied to shop_order"],
        ["${shop_shelf.one.id}", null, "7", "a removal is not applied to shop_order"],
        ["a", "b", "a", "an edit is not applied to shop_order"],
        ["a", "", "a", "an edit is not applied to shop_order"],
        [null, true, false, "an edit is not applied to shop_order"],
        ["a", "b ", "b", "whitespace is trimmed after an edit of shop_order"],
        ["a", null, "b", "a default is filled in after an edit of shop_order"],
        ["a", "b", "c", "shop_order x differs after an edit"],
    ]);
    for case in cases.as_array().unwrap() {
        let finding = edited(case[0].clone(), case[1].clone(), case[2].clone());
        assert_eq!(super::name(&finding), case[3], "{case}");
    }
}

#[test]
fn a_replacement_or_a_one_off_diff_is_not_folded_in_with_updates() {
    let name = |symptom| super::name(&with(symptom, created(json!("a"), json!("A"))));
    let names = [true, false].map(|replaces| {
        [name(Symptom::PerpetualDiff { replaces }), name(Symptom::OneOffDiff { replaces })]
    });
    assert_eq!(std::collections::BTreeSet::from_iter(names.as_flattened()).len(), 4);
}

#[test]
fn crashes_are_grouped_by_their_first_frame() {
    let name = |frames| super::name(&failed(FailureKind::Crash, frames, json!([{}])));
    assert_eq!(name(&["expand", "create"]), "crash in expand");
    assert_eq!(name(&["expand", "update"]), "crash in expand");
    assert_eq!(name(&[]), "crash of shop_order");
}

#[test]
fn findings_are_ranked_by_harm_and_realism() {
    let respelled = || created(json!("a"), json!("A"));
    let ranked = [
        with(Symptom::PerpetualDiff { replaces: true }, respelled()),
        edited(json!(["*"]), Value::Null, json!(["*"])),
        failed(FailureKind::Crash, &["expand"], json!([{}])),
        created(json!(true), json!(false)),
        created(json!([{"a": 1}]), json!([])),
        respelled(),
        created(json!([""]), json!([])),
        with(Symptom::OneOffDiff { replaces: true }, respelled()),
        with(Symptom::OneOffDiff { replaces: false }, created(json!(true), json!(false))),
        with(Symptom::PerpetualDiff { replaces: true }, created(json!(-1), json!(0))),
        created(json!(1_u64 << 40), json!(0)),
    ];
    for (index, pair) in ranked.windows(2).enumerate() {
        assert!(pair[0].harm() < pair[1].harm(), "{index}");
    }
}
