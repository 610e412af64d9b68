//! Each kind of file, and each mistake that is diagnosed.

use super::*;
use permadiff_engine::path::Step;
use serde_json::json;

fn read(text: impl ToString) -> Input {
    parse("f", text.to_string().as_bytes()).unwrap()
}

fn refusal(text: &str) -> String {
    parse("f", text.as_bytes()).unwrap_err().to_string()
}

#[test]
fn every_kind_of_document_gives_the_same_containers() {
    let container = json!({"Name": "a", "image": "i", "user": null});
    let request = json!({"family": "f", CONTAINERS: [container]});
    let answer =
        json!({"family": "f", CONTAINERS: [container], "revision": 2, "statusString": null});
    for (document, kind) in [
        (container.clone(), Kind::Container),
        (json!([container]), Kind::Containers),
        (request.clone(), Kind::Request),
        (answer.clone(), Kind::Request),
        (json!({"taskDefinition": answer, "tags": []}), Kind::Description),
    ] {
        let input = read(document);
        assert_eq!(input.kind, kind);
        let expected =
            if kind.is_partial() { json!({CONTAINERS: [container]}) } else { request.clone() };
        assert_eq!(input.definitions[0].task, expected);
    }
}

#[test]
fn each_mistake_is_named_at_its_place() {
    for (member, expected) in [
        (r#""cpu": 1,"#, "f:2:9: this is not JSON: trailing commas"),
        (r#""links": ["a",]"#, "f:2:14: this is not JSON: trailing commas"),
        ("// cpu", "f:2:1: this is not JSON: comments"),
        (r#""cpu": 1 /* x */"#, "f:2:10: this is not JSON: comments"),
        (r#""cpu": "10""#, "f:2:1: containerDefinitions[].cpu is a quoted number"),
        (r#""cpu": 0.5"#, "f:2:1: containerDefinitions[].cpu must be a whole number"),
        (r#""essential": "true""#, "f:2:1: containerDefinitions[].essential is a quoted boolean"),
        (r#""essential": True"#, "f:2:14: this is not JSON: unexpected word"),
        (r#""name": "b""#, "f:2:1: the key \"name\" is written twice"),
        (r#""Name": "b""#, "f:2:1: name is written twice, in two spellings"),
        (r#""cpu": 1 "user": "0""#, "f:2:9: this is not JSON: expected comma"),
        ("cpu: 1", "f:2:1: this is not JSON: expected string"),
        ("“cpu”: 1", "f:2:1: this is not JSON: unexpected token"),
        ("\u{a0}\"cpu\": 1", "f:2:1: this is not JSON: an invisible character"),
        (r#""user": "\ud800""#, "f:2:10: this is not JSON: a \\u escape"),
        (r#""cpu": 1e999"#, "f:2:8: this number is too large"),
        (r#""dockerLabels": {"a": 1}"#, "f:2:18: containerDefinitions[].dockerLabels must be a s"),
    ] {
        let message = refusal(&format!("[{{\"name\": \"a\",\r\n{member}\r\n}}]"));
        assert!(message.starts_with(expected), "{member}: {message}");
    }
}

#[test]
fn a_misspelt_key_gets_the_nearest_real_one() {
    for (key, meant) in
        [("enviroment", "environment"), ("port_mappings", "portMappings"), ("env", "environment")]
    {
        let message = read(json!([{"name": "a", key: []}])).notes.remove(0);
        assert!(message.contains("silently drop"), "{message}");
        assert!(message.ends_with(&format!("did you mean {meant:?}?")), "{message}");
    }
}

#[test]
fn a_stray_key_outside_the_containers_is_noted_and_left_out() {
    let input =
        read(json!({"netwrkMode": "host", "volumes": [{"name": "v", "x": 1}], CONTAINERS: [{}]}));
    assert_eq!(input.definitions[0].task, json!({"volumes": [{"name": "v"}], CONTAINERS: [{}]}));
    assert_eq!(input.notes.len(), 2);
    assert!(input.notes[0].ends_with("did you mean \"networkMode\"?"), "{:?}", input.notes);
}

#[test]
fn no_diagnosis_quotes_a_value() {
    for value in ["s3cr3t", "'s3cr3t'", "[\"s3cr3t\"]", "\"s3cr3t\\q\"", "\"s3cr3t\n\"", "53373"] {
        let message =
            refusal(&format!(r#"[{{"environment": [{{"name": "A", "value": {value}}}]}}]"#));
        assert!(!message.contains("cr3t") && !message.contains("53373"), "{message}");
    }
}

#[test]
fn a_shell_variable_in_a_command_is_no_template() {
    let variables = json!([{"name": "A", "value": "${B}"}]);
    let input = read(json!([{"command": ["echo ${HOME}"], "environment": variables}]));
    assert_eq!(input.notes.len(), 1, "{:?}", input.notes);
    assert!(input.notes[0].contains("environment[].value holds ${...}"));
}

#[test]
fn other_files_are_told_for_what_they_are() {
    for (text, expected) in [
        (" \n", "empty"),
        ("[{\"name\":", "expected value after colon"),
        ("```json\n[]\n```", "with nothing around it"),
        ("containerDefinitions:\n  - image: a", "YAML is not read"),
        ("PK\x03\x04", "show -json"),
        ("{\"@level\":\"info\"}\n{}", "plan -json"),
        ("Terraform will perform the following actions:", "printed for people"),
        (r#"{"version": 4, "terraform_version": "1.9.0"}"#, "Terraform state"),
        (r#"{"name": "left-pad", "version": "1", "main": "a.js"}"#, "not a task definition"),
        (r#"[{"id": 1, "name": "a", "size": 2}]"#, "not a task definition"),
        ("[command]/bin/terraform show\n{\"format_version\":\"1.2\"}", "before the JSON"),
        (
            "[command]/bin/tofu\n{\"format_version\":\"1.2\",\"image\":1}\n::debug::",
            "before the JSON",
        ),
        (r#"{"family": "f"}"#, "has no containerDefinitions"),
    ] {
        assert!(refusal(text).contains(expected), "{}", refusal(text));
    }
}

#[test]
fn files_past_the_limits_are_refused() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(refusal(&nested(101)).starts_with("f:1:101: this is nested more than 100"));
    assert!(refusal(&nested(1_000_000)).contains("this is nested more than 100"));
    let large = json!([{"image": "[".repeat(MAX_DEFINITION_BYTES)}]).to_string();
    assert!(refusal(&large).contains("limit of 4 MiB"));
}

#[test]
fn a_member_is_located_at_its_line_and_a_missing_one_at_its_object() {
    let input = read("[\n{\"name\": \"a\"},\n{\n\"Name\": \"b\"}]");
    let line = |key: &str| {
        let steps = vec![Step::Key(CONTAINERS.into()), Step::Index(1), Step::Key(key.into())];
        input.definitions[0].locate(&Path(steps)).unwrap().to_string()
    };
    assert_eq!([line("name"), line("user")], ["f:4", "f:3"]);
}

#[test]
fn a_rewrite_keeps_what_is_not_part_of_the_request() {
    let file = |user: &str| {
        format!(
            "{{\"TaskDefinition\": {{\"revision\": 3, \"containerDefinitions\": [{{\r\n  \
             \"Name\": \"é\"{user}\r\n}}]}}, \"tags\": [{{\"key\": \"k\"}}]}}\r\n"
        )
    };
    let mut task = read(file("")).definitions.remove(0).task;
    assert_eq!(task["tags"], json!([{"key": "k"}]));
    task[CONTAINERS][0]["user"] = "0".into();
    assert_eq!(rewrite(file("").as_bytes(), &task).unwrap(), file(",\r\n  \"user\": \"0\""));
}

#[test]
fn a_rewrite_reaches_a_request_in_a_list_of_one() {
    let file = |user: &str| format!(r#"[{{"containerDefinitions": [{{"name": "a"{user}}}]}}]"#);
    let task = json!({CONTAINERS: [{"name": "a", "user": "0"}]});
    assert_eq!(rewrite(file("").as_bytes(), &task).unwrap(), file(r#", "user": "0""#));
}

#[test]
fn a_plan_is_read_whatever_its_other_resources_hold() {
    let other = r#"{"type": "t", "change": {"after": {"a": "\ud800", "a": 1e999}}}"#;
    let change = json!({"actions": ["create"], "after": {"container_definitions": "[{}]"}});
    let own = json!({"type": "aws_ecs_task_definition", "change": change});
    let input = read(format!(r#"{{"resource_changes": [{other}, {own}]}}"#));
    assert_eq!(input.definitions[0].task, json!({CONTAINERS: [{}]}));
}

#[test]
fn a_plan_gives_each_definition_with_its_state_and_marks() {
    let change = |address, change| json!({"address": address, "type": "aws_ecs_task_definition", "change": change});
    let input = read(json!({
        "format_version": "1.2",
        "configuration": {"provider_config": {"aws": {"name": "aws", "version_constraint": ">= 4.0.0, 5.62.0"}}},
        "resource_changes": [
            {"type": "aws_s3_bucket", "change": {"after": {}}},
            change("gone", json!({"actions": ["delete"], "before": {}, "after": null})),
            change("later", json!({"actions": ["create"], "after": {}, "after_unknown": {"container_definitions": true}})),
            change("web", json!({
                "actions": ["delete", "create"],
                "before": {"arn": "x", "family": "f", "container_definitions": "[{\"user\":\"0\"}]"},
                "after": {"family": "f", "cpu": null, "container_definitions": "[{}]"},
                "after_unknown": {"arn": true, "network_mode": true, "task_role_arn": true},
                "after_sensitive": {"container_definitions": true, "volume": []},
                "replace_paths": [["container_definitions"]]
            })),
        ]
    }));
    let [web] = &input.definitions[..] else { panic!("{input:?}") };
    assert_eq!(web.task, json!({"family": "f", CONTAINERS: [{}], "taskRoleArn": context::ROLE}));
    assert_eq!(web.state, Some(json!({"family": "f", CONTAINERS: [{"user": "0"}]})));
    assert_eq!(web.action, Some(Action::Replace(vec![CONTAINERS.into()])));
    assert_eq!(web.sensitive, [CONTAINERS]);
    assert_eq!(web.unknown, ["taskRoleArn"]);
    let reason = "its containers are not known until apply".to_owned();
    assert_eq!(input.skipped, [Skipped { name: "later".into(), reason, is_refused: false }]);
    assert_eq!(input.provider_version, Some(semver::Version::new(5, 62, 0)));
}

fn pulumi_resource(name: &str, containers: Value) -> Value {
    let volume =
        json!({"__defaults": [], "name": "v", "efsVolumeConfiguration": {"fileSystemId": "fs-1"}});
    json!({
        "urn": format!("urn:pulumi:dev::shop::aws:ecs/taskDefinition:TaskDefinition::{name}"),
        "type": "aws:ecs/taskDefinition:TaskDefinition",
        "inputs": {
            "__defaults": ["skipDestroy"], "skipDestroy": false, "family": "f", "tags": {"costCenter": "1"},
            "containerDefinitions": containers, "volumes": [volume], "ephemeralStorage": {"sizeInGib": 21}
        },
        "outputs": {"family": "f", "containerDefinitions": "[{\"user\":\"0\"}]", "runtimePlatform": null}
    })
}

#[test]
fn a_pulumi_stack_gives_requests_and_passes_over_encrypted_ones() {
    let secret = |key: &str, text| json!({"4dabf18193072939515e22adb298388d": "1b47", key: text});
    let input = read(json!({"version": 3, "deployment": {"resources": [
        pulumi_resource("locked", secret("ciphertext", "AAAB")),
        pulumi_resource("shown", secret("plaintext", "\"[{}]\"")),
    ]}}));
    let [shown] = &input.definitions[..] else { panic!("{input:?}") };
    let expected = json!({
        "family": "f", CONTAINERS: [{}], "tags": [{"key": "costCenter", "value": "1"}],
        "volumes": [{"name": "v", "efsVolumeConfiguration": {"fileSystemId": "fs-1"}}],
        "ephemeralStorage": {"sizeInGiB": 21}
    });
    assert_eq!(shown.task, expected);
    assert_eq!(shown.sensitive, [CONTAINERS]);
    assert!(input.skipped[0].name == "locked" && input.skipped[0].reason.contains("encrypted"));
}

#[test]
fn the_three_steps_of_a_pulumi_replacement_are_one_definition() {
    let state = pulumi_resource("web", "[{}]".into());
    let steps = ["create-replacement", "replace", "delete-replaced"].map(|op| {
        json!({"op": op, "urn": state["urn"], "oldState": state, "newState": state, "replaceReasons": [CONTAINERS]})
    });
    let input = read(json!({"steps": steps, "changeSummary": {"replace": 1}}));
    let [web] = &input.definitions[..] else { panic!("{input:?}") };
    assert_eq!(web.action, Some(Action::Replace(vec![CONTAINERS.into()])));
    assert_eq!(web.state.as_ref().unwrap()[CONTAINERS], json!([{"user": "0"}]));
}

#[test]
fn a_refresh_before_a_pulumi_replacement_does_not_hide_it() {
    let (old, new) = (pulumi_resource("web", "[]".into()), pulumi_resource("web", "[{}]".into()));
    let step = |op, new| json!({"op": op, "urn": old["urn"], "oldState": old, "newState": new});
    let input = read(json!({"steps": [step("update", &old), step("replace", &new)]}));
    let [web] = &input.definitions[..] else { panic!("{input:?}") };
    assert_eq!(web.action, Some(Action::Replace(Vec::new())));
    assert_eq!(web.task[CONTAINERS], json!([{}]));
}

#[test]
fn one_bad_definition_in_a_plan_does_not_stop_the_others() {
    let changes = [("bad", r#"[{"cpu":"1"}]"#), ("good", "[{}]")].map(|(address, containers)| {
        let change = json!({"actions": ["create"], "after": {"container_definitions": containers}});
        json!({"address": address, "type": "aws_ecs_task_definition", "change": change})
    });
    let input = read(json!({"resource_changes": changes}));
    assert_eq!(input.definitions[0].name.as_deref(), Some("good"));
    assert!(input.skipped[0].name == "bad" && input.skipped[0].is_refused);
}

#[test]
fn a_damaged_file_never_panics_and_an_unchanged_rewrite_is_the_same_file() {
    let whole =
        "\u{feff}[{\"Name\": \"é\\n\", \"cpu\": 1, \"image\": ${i},\r\n \"links\": [\"a\", null]}]"
            .as_bytes();
    for at in 0..whole.len() {
        for piece in ["", ",", "\"", "}", "]", "\\", "\n", "é", "${"] {
            for rest in [&whole[at..], &whole[at + 1..], &[]] {
                let bytes = [&whole[..at], piece.as_bytes(), rest].concat();
                for definition in parse("f", &bytes).iter().flat_map(|input| &input.definitions) {
                    assert_eq!(rewrite(&bytes, &definition.task).unwrap(), text::lossy(&bytes));
                }
            }
        }
    }
}

#[test]
fn of_a_name_repeated_in_a_plan_the_entry_in_the_state_comes_last() {
    let body = |values: &[&str]| {
        let variables: Value = values.iter().map(|it| json!({"name": "A", "value": it})).collect();
        json!({"container_definitions": json!([{"name": "a", "environment": variables}]).to_string()})
    };
    for kept in ["1", "2", "3"] {
        let (before, after) = (body(&[kept]), body(&["1", "2", "3"]));
        let change = json!({"actions": ["delete", "create"], "before": before, "after": after});
        let resource = json!({"type": "aws_ecs_task_definition", "change": change});
        let task = read(json!({"resource_changes": [resource]})).definitions.remove(0).task;
        assert_eq!(task[CONTAINERS][0]["environment"][2]["value"], kept);
    }
}
