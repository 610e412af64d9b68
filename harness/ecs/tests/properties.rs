//! Seeded properties of the generator, the twin, the normalizer, the diff and the shrinker.

use arbitrary::Unstructured;
use permadiff_ecs::generate;
use permadiff_ecs::meaning::{judge, meaning};
use permadiff_ecs::normalize::{Normalizer, Reference};
use permadiff_ecs::reference::{InProcess, Registry};
use permadiff_ecs::{TASK, terraform};
use permadiff_engine::case::Case;
use permadiff_engine::diff::{blend, diff};
use permadiff_engine::generate::bytes;
use permadiff_engine::model::Meaning;
use permadiff_engine::path::nodes;
use permadiff_engine::shrink::{Budget, one_smaller, shrink};
use permadiff_engine::{Variant, unless_refused};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;
use std::collections::BTreeSet;

fn cases() -> impl Strategy<Value = Case> {
    prop::collection::vec(any::<u8>(), 0..800).prop_map(|bytes| {
        let source = &mut Unstructured::new(&bytes);
        let definition = generate::definition(source);
        Case { edit: generate::edits(source, &definition, 1).pop(), ..Case::new(definition) }
    })
}

/// What the twin stores for `task`, unless it refuses it.
fn stored(task: &Value) -> Option<Value> {
    let answer = InProcess.round_trip(&TASK.canonical(task), Variant::Usual);
    unless_refused(answer).expect("the twin either stores or refuses")
}

fn normalize(task: &Value) -> Value {
    Reference::default().normalize(task)
}

fn config() -> ProptestConfig {
    let (cases, rng_seed, failure_persistence) = (500, RngSeed::Fixed(1), None);
    ProptestConfig {
        cases,
        rng_seed,
        failure_persistence,
        max_global_rejects: 5000,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn normalizing_is_idempotent(case in cases()) {
        let once = normalize(&case.configuration);
        prop_assert_eq!(normalize(&once).to_string(), once.to_string());
    }

    #[test]
    fn the_twin_reaches_a_fixpoint(case in cases()) {
        let first = stored(&case.configuration).ok_or(TestCaseError::reject("refused"))?;
        // Dropping variables can change the size of the table that orders them, once.
        let second = stored(&first).expect("the twin accepts its own answer");
        prop_assert_eq!(normalize(&second), normalize(&first));
        prop_assert_eq!(stored(&second), Some(second));
    }

    #[test]
    fn a_definition_and_its_answer_normalize_alike(case in cases()) {
        let answer = stored(&case.configuration).ok_or(TestCaseError::reject("refused"))?;
        prop_assert_eq!(normalize(&answer), normalize(&case.configuration));
    }

    #[test]
    fn definitions_normalize_alike_just_when_they_behave_alike(case in cases()) {
        let edit = case.edit.ok_or(TestCaseError::reject("no edit"))?;
        let meaning = meaning(&case.configuration, &edit);
        prop_assume!(meaning != Meaning::Undecided);
        prop_assert_eq!(normalize(&case.configuration) == normalize(&edit), meaning == Meaning::Meaningless);
    }

    #[test]
    fn taking_every_difference_gives_the_other_document(one in cases(), other in cases()) {
        let (before, after) = (&one.configuration, &other.configuration);
        let all: Vec<usize> = (0..diff(before, after, &TASK).len()).collect();
        prop_assert_eq!(&blend(before, after, &TASK, &[]), before);
        prop_assert_eq!(&blend(before, after, &TASK, &all), after);
    }

    #[test]
    fn a_body_survives_the_trip_through_a_request(case in cases()) {
        let body = terraform::to_body(&case.configuration);
        prop_assert_eq!(terraform::to_body(&terraform::from_body(&body)), body);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, ..config() })]

    #[test]
    fn shrinking_keeps_the_failure_and_ends_minimal(case in cases(), pick in any::<prop::sample::Index>()) {
        let wanted = pick.get(&nodes(&case.configuration, &TASK)).path.pattern(&TASK);
        let fails = |case: &Case| {
            nodes(&case.configuration, &TASK).iter().any(|node| node.path.pattern(&TASK) == wanted)
        };
        let keeps = |case: &Case| Ok::<_, ()>(fails(case));
        let small = shrink(&case, &TASK, Budget::UNTIMED, keeps).unwrap().unwrap();
        prop_assert!(fails(&small));
        prop_assert!(!one_smaller(&small, &TASK).iter().any(fails));
    }
}

#[test]
fn nine_generated_cases_in_ten_are_accepted_and_every_member_turns_up() {
    let mut unseen = Vec::new();
    let mut pending = vec![(String::new(), &*TASK)];
    while let Some((path, schema)) = pending.pop() {
        if !schema.element().attributes().is_empty() {
            pending.push((format!("{path}[]"), schema.element()));
        }
        for field in schema.attributes() {
            let path = format!("{path}.{}", field.name).trim_start_matches('.').to_owned();
            pending.push((path.clone(), &field.schema));
            unseen.push(path);
        }
    }
    let mut accepted = 0;
    for index in 0..2000 {
        let task = generate::definition(&mut Unstructured::new(&bytes(1, index)));
        if stored(&task).is_some() {
            accepted += 1;
            let seen: Vec<_> =
                nodes(&task, &TASK).iter().map(|node| node.path.pattern(&TASK)).collect();
            unseen.retain(|path| !seen.contains(path));
        }
    }
    assert!(accepted >= 1800, "only {accepted} of 2000 were accepted");
    let is_too_new = |path: &str| path.contains("sharingStrategy") || path.starts_with("trusted");
    unseen.retain(|path| !is_too_new(path));
    assert_eq!(unseen, [""; 0]);
}

#[test]
fn five_hundred_cases_edit_nine_places_in_ten() {
    let edited = |seed, cases| {
        let mut places = BTreeSet::new();
        for index in 0..cases {
            let bytes = bytes(seed, index);
            let source = &mut Unstructured::new(&bytes);
            let task = generate::definition(source);
            let edits = generate::edits(source, &task, 6);
            let judged = edits.iter().flat_map(|edit| judge(&task, edit));
            places.extend(judged.filter(|it| it.1 == Meaning::Meaningful).map(|it| it.0.path));
        }
        places
    };
    let all = edited(0, 3000);
    assert!(all.len() >= 150, "{all:?}");
    for seed in 1..=3 {
        let early = edited(seed, 500);
        assert!(early.len() * 10 >= all.len() * 9, "{:?}", Vec::from_iter(all.difference(&early)));
    }
}
