//! Paths, patterns and spelling.

use arbitrary::Unstructured;
use permadiff_ecs::{TASK, generate};
use permadiff_engine::campaign::attributes_used;
use permadiff_engine::generate::bytes;
use permadiff_engine::path::{nodes, related, within};
use serde_json::json;

#[test]
fn a_pattern_holds_nothing_that_the_user_chose() {
    let task = json!({"containerDefinitions": [{"Name": "web", "DockerLabels": {"a": "b"}}]});
    let label = nodes(&task, &TASK).pop().unwrap().path;
    assert_eq!(label.pattern(&TASK), "containerDefinitions[].dockerLabels");
    assert_eq!(label.place(&task, &TASK), "containerDefinitions[web].dockerLabels.a");
}

#[test]
fn a_longer_name_does_not_lie_within_its_prefix() {
    assert!(within("a[].memory", "a"));
    assert!(!related("a[].memoryReservation", "a[].memory"));
}

#[test]
fn canonical_form_respells_members_but_not_map_keys() {
    let written = json!({"containerDefinitions": [
        {"Name": "a", "user": null, "DockerLabels": {"Name": "x"}, "other": 1}
    ]});
    let sent = json!({"containerDefinitions": [
        {"name": "a", "dockerLabels": {"Name": "x"}, "other": 1}
    ]});
    assert_eq!(TASK.canonical(&written), sent);
}

#[test]
fn the_attributes_used_are_those_that_a_plain_walk_finds() {
    for index in 0..500 {
        let task = generate::definition(&mut Unstructured::new(&bytes(1, index)));
        let known = nodes(&task, &TASK).into_iter().filter(|node| node.attribute.is_some());
        let mut expected: Vec<_> = known.map(|node| node.path.pattern(&TASK)).collect();
        expected.sort();
        expected.dedup();
        let mut found: Vec<_> = attributes_used(&task, &TASK).lines().map(str::to_owned).collect();
        found.sort();
        assert_eq!(found, expected, "{task}");
    }
}
