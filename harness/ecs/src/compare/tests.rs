//! Comparisons between versions of the twin, and with recordings.

use super::*;
use crate::input::parse_recording;
use crate::twin::{self, Effect, Rules};
use serde_json::json;

fn answer(request: &Value, rules: &Rules) -> Outcome {
    twin::register(request, rules)
        .map_or_else(|it| Outcome::Refused(it.to_string()), Outcome::stored)
}

/// The shrunk gaps between the twin and `other`, on `requests`.
fn gaps(requests: impl Iterator<Item = Probe>, other: impl Fn(&Value) -> Outcome) -> Vec<Gap> {
    let ask = |side, request: &Value| match side {
        Side::A => answer(request, &Rules::default()),
        Side::B => other(request),
    };
    let mut comparison = Comparison::default();
    for Probe { name, request } in requests {
        comparison.add(&name, &request, &ask(Side::A, &request), &ask(Side::B, &request));
    }
    for index in 0..comparison.gaps().len() {
        comparison.shrink(index, &mut 2000, |side, it| Ok::<_, ()>(ask(side, it))).unwrap();
    }
    comparison.gaps
}

#[test]
fn a_backend_that_lacks_any_one_rule_is_caught_by_its_probe_and_the_rule_is_named() {
    for rule in twin::all_rules().filter(|rule| rule.effect() != Effect::Keeps) {
        let rules = Rules::default().without(rule.id);
        let probe = probes().filter(|probe| probe.name == format!("rule-{}", rule.id));
        let found = gaps(probe, |request| answer(request, &rules));
        let named = Vec::from_iter(found.iter().map(|gap| gap.rule.map(|rule| rule.id)));
        assert_eq!(named, [Some(rule.id)]);
    }
}

#[test]
fn a_backend_that_gives_another_answer_is_caught_by_its_probe() {
    for assumed in twin::answers() {
        let rules = Rules::default().assuming(assumed);
        let probe = probes().filter(|probe| probe.name == format!("answer-{}", assumed.id));
        let found = gaps(probe, |request| answer(request, &rules));
        let names_it = |gap: &Gap| gap.answers.iter().any(|answer| answer.id == assumed.id);
        assert!(found.iter().any(|gap| gap.rule.is_some() || names_it(gap)), "{}", assumed.id);
    }
}

#[test]
fn behaviour_that_no_rule_knows_is_found_once_and_shrunk() {
    let found = gaps((0..300).map(|index| generated(1, index)), |request| {
        let container = &request["containerDefinitions"][0];
        match answer(request, &Rules::default()) {
            Outcome::Stored(_) if container["hostname"].is_string() => Outcome::Refused(format!(
                "{} is taken in {}",
                container["hostname"], container["name"]
            )),
            Outcome::Stored(mut stored) => {
                stored.as_object_mut().unwrap().shift_remove("pidMode");
                Outcome::Stored(stored)
            }
            refused => refused,
        }
    });
    assert_eq!(found.len(), 2, "{found:#?}");
    for gap in found {
        let task = gap.task.unwrap();
        let members = |object: &Value| object.as_object().unwrap().len();
        // Family, containers, name, image, some memory, and the member at fault.
        assert_eq!(members(&task) + members(&task["containerDefinitions"][0]), 6, "{task}");
        assert!(gap.requests > 1 && gap.rule.is_none());
    }
}

fn task() -> Value {
    let variables = json!([{"name": "KEY", "value": "hunter2"}]);
    json!({"family": "web", "containerDefinitions": [
        {"name": "c", "image": "i", "memory": 8, "environment": variables}
    ]})
}

fn against(file: &Value) -> Vec<Gap> {
    let recording = parse_recording("r.json", file.to_string().as_bytes()).unwrap();
    let mut comparison = Comparison::default();
    comparison.add_recorded("r.json", &recording, answer(&recording.request, &Rules::default()));
    comparison.gaps
}

#[test]
fn an_old_response_stands_for_its_request_and_may_lack_later_defaults() {
    let rules = Rules::default().without("system-controls-default-empty");
    let mut response = twin::register(&task(), &rules).unwrap();
    response["compatibilities"] = json!(["EC2"]);
    response["revision"] = json!(7);
    response["pidMode"] = Value::Null;
    assert!(against(&json!({"year": 2023, "request": null, "response": response})).is_empty());
    let wrapped = json!({"taskDefinition": response, "tags": []});
    assert!(against(&json!({"year": 2023, "request": task(), "response": wrapped})).is_empty());
    let recent = against(&json!({"year": 2024, "request": null, "response": response}));
    assert_eq!(recent[0].rule.unwrap().id, "system-controls-default-empty");
}

#[test]
fn a_gap_in_a_recording_holds_no_value_of_a_variable() {
    let mut changed = twin::register(&task(), &Rules::default()).unwrap();
    changed["containerDefinitions"][0]["environment"][0]["value"] = json!("hunter3");
    for file in [
        json!({"request": task(), "response": changed}),
        json!({"request": task(), "response": {"containerDefinitions": []}}),
        json!({"request": task(), "refusal": "hunter2 is too weak"}),
    ] {
        let found = format!("{:?}", against(&file));
        assert!(found.contains("(masked") && !found.contains("hunter"), "{found}");
    }
}

#[test]
fn a_recording_is_read_back_as_written_but_for_account_ids() {
    let with_role = |account| json!({"taskRoleArn": format!("arn:aws:iam::{account}:role/a1"), "containerDefinitions": []});
    let recordings = |account| {
        let message = format!("not in {account}.");
        [
            Outcome::Stored(with_role(account)),
            Outcome::Refused(message.clone()),
            Outcome::Failed(message),
        ]
        .map(|outcome| Recording {
            request: with_role(account),
            outcome,
            year: Some(2026),
            is_whole: true,
        })
    };
    for (written, expected) in recordings("999988887777").iter().zip(recordings(twin::ACCOUNT)) {
        let file = written.to_json("aws").to_string();
        assert!(!file.contains("999988887777"));
        assert_eq!(parse_recording("r.json", file.as_bytes()), Ok(expected));
    }
}

#[test]
fn a_bad_recording_is_refused_at_its_place() {
    for (text, problem) in [
        ("", "r.json: the file is empty"),
        ("[]", "r.json:1:1: a recording must be a JSON object"),
        (r#"{"request": {}}"#, "r.json:1:1: there is no \"response\""),
        (r#"{"response": {}}"#, "r.json:1:14: this is no task definition"),
        (r#"{"format_version": 2}"#, "r.json:1:20: this permadiff reads recordings of format"),
        (r#"{"refusal": "no"}"#, "r.json:1:1: only a response can stand without"),
        (r#"{"refusal": "no", "request": 1}"#, "r.json:1:30: \"request\" must be"),
        (r#"{"refusal": "", "request": {}, "year": "x"}"#, "r.json:1:40: \"year\" must be"),
        (r#"{"year": 1, "year": 2}"#, "r.json:1:13: the key \"year\" is written twice"),
    ] {
        let found = parse_recording("r.json", text.as_bytes()).unwrap_err().to_string();
        assert!(found.starts_with(problem), "{found}");
    }
}
