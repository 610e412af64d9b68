use super::*;
use crate::input::CONTAINERS;
use serde_json::json;

fn read(mut body: Value, containers: Value, markers: &Markers) -> Result<Definition, Skipped> {
    body["family"] = "f".into();
    body[terraform::CONTAINERS] = containers.to_string().into();
    evaluated("a.b", &body, &Value::Null, markers).map(|(definition, _)| definition)
}

#[test]
fn a_body_is_converted_and_keeps_its_sensitive_marks() {
    let body = json!({
        "family": "f", "cpu": 256, "pid_mode": null, "container_definitions": "[{}]",
        "volume": [{"name": "v", "host_path": null}], "ephemeral_storage": [{"size_in_gib": "30"}]
    });
    let marks = json!({"container_definitions": true});
    let (definition, notes) = evaluated("a.b", &body, &marks, &Markers::default()).unwrap();
    let expected = json!({
        "family": "f", "cpu": "256", CONTAINERS: [{}], "volumes": [{"name": "v"}],
        "ephemeralStorage": {"sizeInGiB": 30}
    });
    assert_eq!(definition.task, expected);
    assert_eq!((definition.sensitive, notes), (vec![CONTAINERS.to_owned()], vec![]));
}

#[test]
fn an_arn_gets_an_arn_and_a_name_stays_a_name() {
    let markers = Markers::default();
    for (marker, expected) in [
        (markers.mark("var.role"), "arn:aws:iam::123456789012:role/var-role"),
        (markers.mark_arn("r_r.a.arn", "iam", "role"), "arn:aws:iam::123456789012:role/r-r-a-arn"),
        (
            format!("arn:{0}:iam::{0}:role/a", markers.mark("data.b.c")),
            "arn:aws:iam::123456789012:role/a",
        ),
        (markers.mark("aws_iam_role.a.name"), "aws-iam-role-a-name"),
        (markers.mark("aws_iam_role.a.id"), "aws-iam-role-a-id"),
    ] {
        let definition = read(json!({"task_role_arn": marker}), json!([{}]), &markers).unwrap();
        assert_eq!(definition.task["taskRoleArn"], expected);
    }
}

#[test]
fn a_value_that_could_decide_the_verdict_is_named() {
    let markers = Markers::default();
    for name in ["var.x", "data.a_b.c.d", "module.a_b.var.x"] {
        for attribute in ["cpu", "memory", "network_mode", "enable_fault_injection"] {
            let body = json!({attribute: markers.mark(name)});
            let skipped = read(body, json!([{}]), &markers).unwrap_err();
            assert_eq!(skipped.reason, format!("{name} has no value, and {attribute} needs it"));
            assert!(!skipped.is_refused);
        }
    }
}

#[test]
fn open_numbers_fit_the_numbers_beside_them() {
    let markers = Markers::default();
    let [a, b] = ["var.a", "var.b"].map(|name| markers.mark(name));
    let ports = json!([
        {"hostPort": b, "containerPort": a}, {"containerPort": b}, {"containerPort": 81, "hostPort": a}
    ]);
    let containers = json!([{"memory": a, "memoryReservation": 512, "portMappings": ports}]);
    let ports = json!([
        {"hostPort": 20000, "containerPort": 20000}, {"containerPort": 20001},
        {"containerPort": 81, "hostPort": 81}
    ]);
    assert_eq!(
        read(json!({}), containers, &markers).unwrap().task[CONTAINERS],
        json!([{"memory": 512, "memoryReservation": 512, "portMappings": ports}])
    );
}

#[test]
fn open_tags_are_left_out_and_an_open_key_is_spelled() {
    let markers = Markers::default();
    let containers = json!([{"dockerLabels": {markers.mark("var.key"): "v"}}]);
    let definition = read(json!({"tags": markers.mark("var.tags")}), containers, &markers).unwrap();
    let containers = json!([{"dockerLabels": {"var-key": "v"}}]);
    assert_eq!(definition.task, json!({"family": "f", CONTAINERS: containers}));
    assert_eq!(definition.unknown, ["var.key", "var.tags"]);
}

#[test]
fn what_the_provider_would_refuse_is_skipped_as_refused() {
    let markers = Markers::default();
    assert!(read(json!({}), json!([{"cpu": "1"}]), &markers).unwrap_err().is_refused);
    assert!(read(json!({"famly": "f"}), json!([{}]), &markers).unwrap_err().is_refused);
    let body = json!({"container_definitions": "[{},]"});
    assert!(evaluated("a.b", &body, &Value::Null, &markers).unwrap_err().is_refused);
}
