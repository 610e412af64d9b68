//! Shrinking a case, and naming what in it makes a provider fail.

use permadiff_ecs::TASK;
use permadiff_engine::case::Case;
use permadiff_engine::diff::{Difference, diff};
use permadiff_engine::investigate::triggers;
use permadiff_engine::shrink::{Budget, shrink};
use serde_json::{Value, json};

fn shrunk(case: Case, keeps: impl Fn(&Case) -> bool) -> Option<Case> {
    shrink(&case, &TASK, Budget::UNTIMED, |case| Ok::<_, ()>(keeps(case)))
        .expect("`keeps` never fails")
}

fn task(containers: Value) -> Value {
    json!({"family": "example", "containerDefinitions": containers})
}

#[test]
fn a_case_that_does_not_fail_is_not_shrunk() {
    assert_eq!(shrunk(Case::new(task(json!([]))), |_| false), None);
}

#[test]
fn what_is_left_is_spelled_plainly() {
    let case = Case::new(task(json!([
        {"name": "web", "image": "x", "cpu": 32},
        {"Name": "mine", "Image": "y", "User": "me", "links": ["web"]}
    ])));
    let has_user = |case: &Case| case.configuration.to_string().to_lowercase().contains("user");
    let expected = task(json!([{"name": "app", "image": "nginx", "user": "1000"}]));
    assert_eq!(shrunk(case, has_user).unwrap().configuration, expected);
}

#[test]
fn an_edit_that_could_be_any_becomes_the_plainest() {
    let app = |image, cpu: Value| task(json!([{"name": "app", "image": image, "cpu": cpu}]));
    let case = Case::edited(app("nginx", json!(10)), app("nginx", json!(32)));
    let small = shrunk(case, |case| case.edit.as_ref().is_some_and(|it| *it != case.configuration));
    let plain = |image| task(json!([{"name": "app", "image": image}]));
    assert_eq!(small, Some(Case::edited(plain("nginx"), plain("registry.example/app:1.2"))));
}

#[test]
fn a_definition_and_its_edit_shrink_together() {
    let other = json!({"name": "web", "image": "nginx"});
    let app = |cpu| json!({"name": "app", "image": "nginx", "cpu": cpu, "user": "0"});
    let case = Case::edited(task(json!([other, app(10)])), task(json!([app(32), other])));
    let edits_cpu = |case: &Case| {
        let changes = |edit| diff(&case.configuration, edit, &TASK);
        let is_cpu = |d: &Difference| d.before.is_some() && d.after == Some(json!(32));
        case.edit.as_ref().is_some_and(|edit| changes(edit).iter().any(is_cpu))
    };
    let small = |cpu| task(json!([{"name": "app", "image": "nginx", "cpu": cpu}]));
    assert_eq!(shrunk(case, edits_cpu), Some(Case::edited(small(10), small(32))));
}

fn named(task: Value) -> Vec<String> {
    let found = triggers(&Case::new(task), &TASK);
    found.iter().map(|cause| format!("{} {}", cause.path, cause.form)).collect()
}

#[test]
fn a_malformed_value_is_blamed_before_an_optional_one() {
    let task =
        |container| json!({"family": "f", "pidMode": "host", "containerDefinitions": [container]});
    assert_eq!(named(task(json!(null))), ["containerDefinitions[] null"]);
    assert_eq!(named(task(json!({"name": "a", "image": "b"}))), ["pidMode plain"]);
}
