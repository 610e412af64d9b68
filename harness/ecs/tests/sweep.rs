//! The sweep reaches every place of a task definition, with each kind of oddity.

use permadiff_ecs::normalize::Reference;
use permadiff_ecs::reference::NormalizerTarget;
use permadiff_ecs::{TASK, TaskDefinition};
use permadiff_engine::campaign::{Campaign, attributes_used, seeded};
use permadiff_engine::generate::Generator;
use permadiff_engine::law::Law;
use permadiff_engine::path::nodes;
use permadiff_engine::schema::Schema;
use serde_json::Value;
use std::collections::BTreeSet;

fn swept(seed: u64) -> Vec<Value> {
    TaskDefinition::default().sweep(seed).into_iter().map(|case| case.configuration).collect()
}

/// The pattern and the schema of every attribute that cases are drawn from.
fn places<'a>(schema: &'a Schema, prefix: &str, found: &mut Vec<(String, &'a Schema)>) {
    for attribute in schema.attributes() {
        if ["sharingStrategy", "trustedExecutionConfiguration"].contains(&attribute.name.as_str()) {
            continue;
        }
        let pattern = format!("{prefix}{}", attribute.name);
        places(&attribute.schema, &format!("{pattern}."), found);
        places(attribute.schema.element(), &format!("{pattern}[]."), found);
        found.push((pattern, &attribute.schema));
    }
}

fn all_places() -> Vec<(String, &'static Schema)> {
    let mut found = Vec::new();
    places(&TASK, "", &mut found);
    found
}

#[test]
fn every_attribute_is_in_a_case() {
    for seed in 1..=5 {
        let cases = swept(seed);
        let used = String::from_iter(cases.iter().map(|case| attributes_used(case, &TASK)));
        let used = BTreeSet::from_iter(used.lines());
        let mut missed = all_places();
        missed.retain(|(pattern, _)| !used.contains(pattern.as_str()));
        assert_eq!(Vec::from_iter(missed.iter().map(|it| &it.0)), [""; 0], "seed {seed}");
    }
}

#[test]
fn every_list_in_the_json_text_gets_a_null_alone_and_beside_a_valid_element() {
    for seed in 1..=5 {
        let (mut alone, mut beside) = (BTreeSet::new(), BTreeSet::new());
        for case in swept(seed) {
            for node in nodes(&case, &TASK) {
                match node.value.as_array().map(Vec::as_slice) {
                    Some([Value::Null]) => alone.insert(node.path.pattern(&TASK)),
                    Some([_, .., Value::Null]) => beside.insert(node.path.pattern(&TASK)),
                    _ => false,
                };
            }
        }
        let lists = all_places().into_iter().filter(|(pattern, schema)| {
            pattern.starts_with("containerDefinitions") && matches!(schema, Schema::List(_))
        });
        let lists = BTreeSet::from_iter(lists.map(|(pattern, _)| pattern));
        assert_eq!((&alone, &beside), (&lists, &lists), "seed {seed}");
    }
}

#[test]
fn a_seed_decides_what_stands_around_the_oddities() {
    assert_eq!(swept(1), swept(1));
    assert_ne!(swept(1), swept(2));
}

#[test]
fn the_reference_keeps_each_law_on_the_whole_sweep() {
    let reference = NormalizerTarget::on_twin(Reference::default());
    // On its own, a costly law judges every case.
    for law in [Law::Converges, Law::Fixpoint, Law::Idempotent, Law::Sensitive, Law::Quiet] {
        let campaign = Campaign { target: reference.target(), laws: &[law], jobs: 2 };
        let outcome = campaign.run(seeded(1).take(2000), &());
        assert_eq!(outcome.findings, [], "{law}");
        assert!(outcome.fault.is_none() && outcome.stats.checked[&law] > 100, "{law}");
    }
}
