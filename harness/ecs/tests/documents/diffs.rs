//! The differences between two containers.

use permadiff_ecs::CONTAINER;
use permadiff_engine::diff::{Difference, blend, diff};
use serde_json::{Value, json};

fn summary(before: Value, after: Value) -> Vec<String> {
    let line = |d: Difference| format!("{} {} {}", d.place, d.change, d.form);
    diff(&before, &after, &CONTAINER).into_iter().map(line).collect()
}

#[test]
fn a_dropped_element_is_told_by_its_form() {
    let variable = |name, value| json!({"name": name, "value": value});
    let before = json!({"environment": [variable("A", "1"), {"name": "B"}, variable("A", "2")]});
    assert_eq!(
        summary(before, json!({"environment": [variable("A", "2")]})),
        ["environment[A] removed repeated", "environment[B] removed incomplete"]
    );
}

#[test]
fn a_moved_element_is_one_difference() {
    let found = summary(json!({"command": ["a", "b", "c"]}), json!({"command": ["c", "a", "b"]}));
    assert_eq!(found, ["command reordered plain"]);
}

#[test]
fn null_counts_as_a_gap_and_case_as_spelling() {
    let found = summary(json!({"Cpu": 1, "user": null}), json!({"cpu": 1, "user": "0"}));
    assert_eq!(found, ["cpu changed respelled", "user added plain"]);
}

#[test]
fn a_blend_takes_the_chosen_differences_alone() {
    let before = json!({"Name": "a", "command": ["x", "y"]});
    let after = json!({"name": "a", "command": ["y", "x"], "links": ["b"], "user": "0"});
    let blended = |chosen| blend(&before, &after, &CONTAINER, chosen).to_string();
    assert_eq!(blended(&[]), before.to_string());
    assert_eq!(blended(&[3]), r#"{"Name":"a","command":["x","y"],"user":"0"}"#);
    assert_eq!(blended(&[0, 1, 2, 3]), after.to_string());
}
