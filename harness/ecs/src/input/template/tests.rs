use crate::input::{CONTAINERS, Definition, Input, parse, rewrite};
use serde_json::{Value, json};

fn read(text: &str) -> Input {
    parse("f", text.as_bytes()).unwrap()
}

fn definition(text: &str) -> Definition {
    read(text).definitions.remove(0)
}

#[test]
fn placeholders_get_stand_ins_and_a_note() {
    let input = read(
        r#"[{"name": "{{ name }}", "image": "<IMAGE>:$TAG", "cpu": ${cpu}, "memory": {{ size }},
            "hostname": "${lookup(hosts, "s3cr3t")}", "command": ["echo ${HOME}"]}]"#,
    );
    let expected = json!([{
        "name": "name", "image": "IMAGE:TAG", "cpu": 10, "memory": 128,
        "hostname": "the-placeholder-at-2-26", "command": ["echo ${HOME}"]
    }]);
    assert_eq!(input.definitions[0].task[CONTAINERS], expected);
    let names = "$TAG, ${cpu}, <IMAGE>, the placeholder at 2:26, {{ name }}, {{ size }}";
    assert_eq!(input.notes, [format!("f is checked with stand-ins for {names}")]);
}

#[test]
fn a_made_up_part_of_an_arn_gets_a_stand_in() {
    let role =
        |written: &str| definition(&json!({"taskRoleArn": written, CONTAINERS: [{}]}).to_string());
    for account in ["XXXXXXXXXXXX", "ACCOUNT", "<account-id>", "${AWS::AccountId}", "1234"] {
        let definition = role(&format!("arn:aws:iam::{account}:role/a"));
        assert_eq!(definition.task["taskRoleArn"], "arn:aws:iam::123456789012:role/a");
        assert_eq!(definition.unknown, [account]);
    }
    for written in ["arn:${partition}:iam::${id}:role/a", "YOUR_ROLE_ARN", "${role}", "xxx"] {
        let task = role(written).task;
        assert!(task["taskRoleArn"].as_str().unwrap().starts_with("arn:aws:iam::123456789012:"));
    }
    for real in ["arn:aws-cn:iam::111122223333:role/a", "learner"] {
        let definition = role(real);
        assert!(definition.unknown.is_empty() && definition.task["taskRoleArn"] == real);
    }
}

#[test]
fn a_placeholder_that_could_decide_the_verdict_is_named() {
    for (member, name) in [
        (r#""cpu": "${size}""#, "${size}"),
        (r#""networkMode": "<MODE>""#, "<MODE>"),
        (r#""volumes": ${volumes}"#, "${volumes}"),
        (r#""volumes": [{{ volume }}]"#, "{{ volume }}"),
        (r#""enableFaultInjection": $FAULTS"#, "$FAULTS"),
        (r#""taskRoleArn": "${prefix}-role""#, "${prefix}"),
        (r#""family": "a%{ if b }c%{ endif }""#, "%{ if b }"),
        (r#"{% if big %} "cpu": "512" {% endif %}"#, "{% if big %}"),
        ("${more}", "${more}"),
    ] {
        let input = read(&format!(r#"{{"containerDefinitions": [{{}}], {member}}}"#));
        let ([], [skipped]) = (&input.definitions[..], &input.skipped[..]) else {
            panic!("{input:?}")
        };
        assert!(skipped.reason.starts_with("f:1:") && skipped.reason.contains(name), "{skipped:?}");
        assert!(!skipped.is_refused);
    }
}

const TEMPLATE: &str = r#"{"memory": "${n} GB", "taskRoleArn": "arn:aws:iam::XXX:role/a", "extra": 1,
  "containerDefinitions": [{"image": "${image}", "portMappings": [{"containerPort": ${port}}]}]}"#;

fn fixed(change: impl FnOnce(&mut Value)) -> Option<String> {
    let mut task = definition(TEMPLATE).task;
    change(&mut task);
    rewrite(TEMPLATE.as_bytes(), &task).ok()
}

#[test]
fn a_rewrite_keeps_placeholders_and_stray_keys() {
    let expected = TEMPLATE.replace("}]}]}", r#"}], "user": "0"}]}"#);
    assert_eq!(fixed(|task| task[CONTAINERS][0]["user"] = "0".into()), Some(expected));
}

#[test]
fn a_rewrite_never_holds_a_stand_in_or_what_was_made_from_one() {
    assert_eq!(fixed(|task| task["memory"] = "2048".into()), None);
    assert_eq!(fixed(|task| task["executionRoleArn"] = task["taskRoleArn"].clone()), None);
    let host_port = |task: &mut Value| {
        let mapping = &mut task[CONTAINERS][0]["portMappings"][0];
        mapping["hostPort"] = mapping["containerPort"].clone();
    };
    assert_eq!(fixed(host_port), None);
}
