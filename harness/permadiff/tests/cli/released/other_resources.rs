//! Ids and expectations that 0.1.0 gave for resources other than task definitions.
//!
//! A later release may give such a finding another id and other paths. The released ones must
//! still select it, so these tests never compare ids.

use super::{fixtures, items, read, run};

/// Asserts that the scenario `others/NAME` meets its released expectation, and that without one
/// its finding is accepted by the entry `id` of the released list.
#[track_caller]
fn assert_still_matches(name: &str, options: &str, id: &str) {
    let sandbox = fixtures();
    let command = format!("run others/{name} {options} --json");
    let expected = run(&sandbox, &command).exits(0).json();
    assert_eq!(expected["scenarios"][0]["status"], "met");
    assert!(!items(&expected["findings"]).is_empty());

    let manifest = format!("others/{name}/scenario.toml");
    let text = read(&sandbox, &manifest);
    sandbox.write(&manifest, text.split("[[expect]]").next().expect("a first part"));
    let accepted = run(&sandbox, &format!("{command} --known others/known.toml")).exits(0).json();
    let list: serde_json::Value =
        toml::from_str(&read(&sandbox, "others/known.toml")).expect("a known list");
    let entry = items(&list["known"]).iter().find(|entry| entry["id"] == id).expect("a listed id");
    assert_eq!(accepted["findings"][0]["known"]["reason"], entry["reason"]);
}

#[test]
#[ignore = "needs Docker and localstack/build-images"]
fn a_cause_at_a_map_key_still_matches() {
    assert_still_matches("map-key", "--backend moto", "converges-aws-owner-removed-73f689");
    assert_still_matches("map-keys", "--backend moto", "converges-tags-removed-296488");
}

#[test]
#[ignore = "needs Docker and localstack/build-images"]
fn a_failure_without_a_cause_still_matches() {
    assert_still_matches("late-error", "--backend moto", "survives-any-fe0746");
}

#[test]
#[ignore = "needs Docker, localstack/build-images and aws 4.42.0"]
fn a_cause_inside_a_set_still_matches() {
    let options = "--provider aws@4.42.0 --planner pulumi-classic";
    assert_still_matches("resolver-endpoint", options, "converges-ip-added-3d3035");
}

#[test]
#[ignore = "needs Docker, localstack/build-images and aws 5.68.0"]
fn a_cause_at_a_plain_attribute_still_matches() {
    assert_still_matches(
        "user-data",
        "--provider aws@5.68.0",
        "converges-user-data-changed-c1d3b7",
    );
    assert_still_matches("user-data", "--provider aws@6.46.0", "converges-user-data-added-249c27");
}

#[test]
#[ignore = "needs Docker, and fetches the Docker provider"]
fn a_finding_of_another_provider_still_matches() {
    assert_still_matches(
        "image-by-name",
        "--provider docker@3.0.2",
        "converges-image-changed-866552",
    );
}

#[test]
#[ignore = "needs Docker and localstack/build-images"]
fn a_released_id_still_selects_its_finding() {
    let sandbox = fixtures();
    let repro = |name, id| run(&sandbox, &format!("repro others/{name} --finding {id} --json"));
    let (map_key, failure) = ("converges-aws-owner-removed-73f689", "survives-any-fe0746");
    assert_eq!(items(&repro("map-key", map_key).exits(0).json()["findings"]).len(), 1);
    assert_eq!(items(&repro("late-error", failure).exits(0).json()["findings"]).len(), 1);
    repro("map-key", failure).exits(1);
}
