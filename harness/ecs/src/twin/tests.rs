//! Each rule and answer on its own example, and what must hold across them.

mod captured;

use super::*;
use serde_json::json;
use std::collections::HashSet;

/// Whether `outcome` is what the example of the rule or answer `id` promises.
fn fulfils(id: &str, example: Example, outcome: &Result<Value, Refusal>) -> bool {
    let (gives, stored) = match (example.gives, outcome) {
        (Some(gives), Ok(stored)) => (serde_json::from_str::<Value>(gives).unwrap(), stored),
        (None, Err(refusal)) => return refusal.rule == Some(id),
        _ => return false,
    };
    let holds = |members: &Value, object: &Value| {
        members.as_object().unwrap().iter().all(|(key, member)| object[key] == *member)
    };
    gives.as_object().unwrap().iter().all(|(key, member)| match key.as_str() {
        "app" => holds(member, &stored["containerDefinitions"][0]),
        "sidecar" => holds(member, &stored["containerDefinitions"][1]),
        _ => stored[key] == *member,
    })
}

#[test]
fn every_rule_does_what_its_example_shows() {
    for rule in all_rules() {
        let outcome = register(&rule.example.request(), &Rules::default());
        assert!(fulfils(rule.id, rule.example, &outcome), "{}: {outcome:?}", rule.id);
    }
}

#[test]
fn switching_a_rule_off_undoes_its_example_unless_it_only_keeps() {
    for rule in all_rules() {
        let outcome = register(&rule.example.request(), &Rules::default().without(rule.id));
        assert!(outcome.is_ok(), "{}: {outcome:?}", rule.id);
        let keeps = rule.effect() == Effect::Keeps;
        assert_eq!(fulfils(rule.id, rule.example, &outcome), keeps, "{}", rule.id);
    }
}

#[test]
fn every_answer_departs_from_the_guess_as_its_example_shows() {
    for answer in answers() {
        let request = answer.example.request();
        let outcome = register(&request, &Rules::default().assuming(answer));
        assert!(fulfils(answer.id, answer.example, &outcome), "{}: {outcome:?}", answer.id);
        let guessed = register(&request, &Rules::default());
        assert_ne!(outcome, guessed, "{}", answer.id);
        assert!(outcome.is_ok() || guessed.is_ok(), "{}: {guessed:?}", answer.id);
    }
}

#[test]
fn no_answer_touches_what_is_recorded() {
    for rule in all_rules().filter(|rule| rule.confidence == Confidence::Recorded) {
        for answer in answers().filter(|answer| answer.overrules() != Some("firelens-uid")) {
            let outcome = register(&rule.example.request(), &Rules::default().assuming(answer));
            let stands = match rule.effect() {
                Effect::Refuses => outcome.is_err(),
                _ => fulfils(rule.id, rule.example, &outcome),
            };
            assert!(stands, "{} under {}: {outcome:?}", rule.id, answer.id);
        }
    }
}

#[test]
fn a_repeated_variable_comes_back_once_whatever_the_answer() {
    let variables = json!([{"name": "A", "value": ""}, {"name": "A", "value": "2"}, {"name": "B"}]);
    let request = json!({"family": "f", "containerDefinitions": [
        {"name": "c", "image": "i", "memory": 8, "environment": variables}
    ]});
    for answer in answers() {
        let stored = register(&request, &Rules::default().assuming(answer)).unwrap();
        let kept = stored["containerDefinitions"][0]["environment"].as_array().unwrap();
        assert_eq!(kept.len(), 1, "{}", answer.id);
    }
}

#[test]
fn ids_are_distinct_and_fit_the_sets_in_rules() {
    let mut seen = HashSet::new();
    let ids = all_rules().map(|it| it.id).chain(answers().map(|it| it.id));
    for id in ids.chain(questions().map(|it| it.id)) {
        assert!(seen.insert(id), "{id}");
    }
    assert!(all_rules().count().max(answers().count()) < u128::BITS as usize);
    assert!(all_rules().all(|rule| !rule.sources.is_empty()));
}

#[test]
fn sure_only_switches_off_unsure_rewrites_and_nothing_else() {
    let sure = Rules::default().sure_only();
    assert!(!sure.has("host-port-host-mode"));
    assert!(sure.has("host-port-awsvpc") && sure.has("working-directory-empty"));
}

#[test]
fn a_refusal_that_nobody_has_seen_can_be_a_warning_instead() {
    for rule in all_rules().filter(|rule| rule.effect() == Effect::Refuses) {
        let (request, is_seen) = (rule.example.request(), rule.confidence == Confidence::Recorded);
        assert_eq!(
            register(&request, &Rules::default().lenient()).is_err(),
            is_seen,
            "{}",
            rule.id
        );
        assert_eq!(warnings(&request).iter().any(|it| it.contains(rule.id)), !is_seen);
    }
}

#[test]
fn a_stored_definition_is_stored_again_unchanged() {
    let examples = all_rules().map(|it| it.example).chain(answers().map(|it| it.example));
    for stored in examples.filter_map(|it| register(&it.request(), &Rules::default()).ok()) {
        assert_eq!(register(&stored, &Rules::default()).as_ref(), Ok(&stored));
    }
}

#[test]
fn unknown_keys_other_case_and_null_members_are_dropped() {
    let container = json!({"name": "c", "image": "i", "memory": 8});
    let plain = json!({"family": "f", "containerDefinitions": [container]});
    let mut noisy = plain.clone();
    noisy["revision"] = json!(7);
    noisy["containerDefinitions"][0]["User"] = json!("root");
    noisy["containerDefinitions"][0]["command"] = Value::Null;
    assert_eq!(register(&noisy, &Rules::default()), register(&plain, &Rules::default()));
}

#[test]
fn a_wrong_type_is_named_by_its_place_and_not_its_value() {
    let request = json!({"containerDefinitions": [{"environment": [{"value": 31337}]}]});
    assert_eq!(
        register(&request, &Rules::default()).unwrap_err().to_string(),
        "SerializationException: containerDefinitions[0].environment[0].value must be a string."
    );
    let request = json!({"containerDefinitions": [{"cpu": 1_u64 << 31}]});
    let refusal = register(&request, &Rules::default()).unwrap_err();
    assert_eq!(refusal.exception, Exception::Serialization);
}

#[test]
fn the_table_of_variables_doubles_when_three_quarters_full() {
    let sizes = [2, 3, 4, 6, 7, 12, 13, 24].map(behaviour::environment::buckets_for);
    assert_eq!(sizes, [4, 4, 8, 8, 16, 16, 32, 32]);
}

#[test]
fn units_are_read_in_any_case_and_spacing_but_must_give_a_whole_number() {
    let read = |text| size::amount(text, "vcpu");
    assert_eq!([".25 vCPU", "1VCPU", "512"].map(read), [Some(256), Some(1024), Some(512)]);
    assert_eq!(["0.3 vCPU", "1 GB", "vCPU", "", "1e3 vCPU"].map(read), [None; 5]);
}

/// `value` with one place, for each place in it, replaced by `junk`.
fn spoiled(value: &Value, junk: &Value) -> Vec<Value> {
    let keys: Vec<String> = match value {
        Value::Object(members) => members.keys().map(|key| format!("/{key}")).collect(),
        Value::Array(items) => (0..items.len().min(2)).map(|at| format!("/{at}")).collect(),
        _ => Vec::new(),
    };
    let mut variants = vec![junk.clone()];
    for key in keys {
        for inner in spoiled(value.pointer(&key).unwrap(), junk) {
            let mut variant = value.clone();
            *variant.pointer_mut(&key).unwrap() = inner;
            variants.push(variant);
        }
    }
    variants
}

#[test]
fn junk_in_any_place_gets_an_answer_even_with_validation_off() {
    let refusing = all_rules().filter(|rule| rule.effect() == Effect::Refuses);
    let lax = refusing.fold(Rules::default(), |rules, rule| rules.without(rule.id));
    let rewriting = answers().filter(|answer| answer.example.gives.is_some());
    let lax = rewriting.fold(lax, |rules, answer| rules.assuming(answer));
    let strict = answers().fold(Rules::default(), |rules, answer| rules.assuming(answer));
    let junk = [json!(null), json!([null]), json!({}), json!("é"), json!(i32::MIN)];
    let examples = all_rules().map(|it| it.example).chain(answers().map(|it| it.example));
    for request in examples.map(|example| example.request()) {
        for variant in junk.iter().flat_map(|junk| spoiled(&request, junk)) {
            for rules in [&Rules::default(), &lax, &strict] {
                assert!(register(&variant, rules).map_or(true, |stored| stored.is_object()));
            }
        }
    }
}

fn rule_table(effect: Effect) -> String {
    let mut table = String::from("| rule | summary | confidence | sources |\n|---|---|---|---|\n");
    for rule in all_rules().filter(|rule| rule.effect() == effect) {
        let links = (1..).zip(rule.sources).map(|(number, url)| format!("[{number}]({url})"));
        let (Rule { id, summary, confidence, .. }, links) = (rule, Vec::from_iter(links).join(" "));
        table += &format!("| `{id}` | {summary} | {confidence} | {links} |\n");
    }
    table
}

fn question_table() -> String {
    let mut table =
        String::from("| question | the twin's guess | other answers |\n|---|---|---|\n");
    for Question { id, summary, guess, answers } in questions() {
        let answers = answers.iter().map(|answer| format!("`{}`: {}", answer.id, answer.summary));
        let answers = Vec::from_iter(answers).join("<br>");
        table += &format!("| `{id}`: {summary} | {guess} | {answers} |\n");
    }
    table
}

#[test]
fn the_list_has_every_rule_and_question_as_the_code_states_it() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../reports/twin-rules.md");
    let list = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n") + "\n";
    let tables = [Effect::Rewrites, Effect::Keeps, Effect::Refuses].map(rule_table);
    let tables = tables.into_iter().chain([question_table()]);
    let stale = Vec::from_iter(tables.filter(|table| !list.contains(&format!("{table}\n"))));
    assert!(stale.is_empty(), "reports/twin-rules.md should hold:\n\n{}", stale.join("\n"));
}
