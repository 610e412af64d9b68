//! What captures of ECS show at the edges of the rules, where one example cannot.

use crate::twin::{Example, Exception, Refusal, Rules, register};
use serde_json::{Value, json};

/// The outcome for a small awsvpc task with these members.
fn outcome(members: &Value, app: &Value) -> Result<Value, Refusal> {
    let given = r#"{"networkMode": "awsvpc", "cpu": "256", "memory": "512"}"#;
    let mut request = Example { given, gives: None }.request();
    for (pointer, more) in [("/containerDefinitions/0", app), ("", members)] {
        let object = request.pointer_mut(pointer).unwrap().as_object_mut().unwrap();
        object.extend(more.as_object().unwrap().clone());
    }
    register(&request, &Rules::default())
}

fn refusing_rule(members: &Value, app: &Value) -> Option<&'static str> {
    outcome(members, app).err().map(|refusal| refusal.rule.unwrap())
}

fn on(launch_types: &[&str]) -> Value {
    json!({"requiresCompatibilities": launch_types})
}

#[test]
fn timeouts_start_at_2_everywhere_and_only_stopping_on_fargate_has_a_cap() {
    for members in [json!({}), on(&["EC2"]), on(&["FARGATE"]), on(&["EC2", "FARGATE"])] {
        let rule = |key: &str, seconds: i32| refusing_rule(&members, &json!({key: seconds}));
        for key in ["startTimeout", "stopTimeout"] {
            assert_eq!([-1, 0, 1].map(|it| rule(key, it)), [Some("timeout-too-short"); 3]);
            assert_eq!([2, 120].map(|it| rule(key, it)), [None; 2]);
        }
        assert_eq!(rule("startTimeout", 121), None);
        assert_eq!(rule("stopTimeout", 121).is_some(), members.to_string().contains("FARGATE"));
    }
}

#[test]
fn a_slow_stop_rules_out_fargate_and_windows_rules_out_managed_instances() {
    let launch_types = |members, app| outcome(&members, &app).unwrap()["compatibilities"].take();
    let slow = json!({"stopTimeout": 121});
    assert_eq!(launch_types(on(&["EC2"]), slow), json!(["EC2", "MANAGED_INSTANCES"]));
    let windows = json!({"cpu": "1024", "memory": "2048", "runtimePlatform":
        {"cpuArchitecture": "ARM64", "operatingSystemFamily": "WINDOWS_SERVER_2022_CORE"}});
    assert_eq!(launch_types(windows, json!({})), json!(["EC2", "FARGATE"]));
}

#[test]
fn memory_limits_may_add_up_to_more_than_the_task_has() {
    let container = |name| json!({"name": name, "image": "i", "memory": 400});
    let mut members = on(&["FARGATE"]);
    members["containerDefinitions"] = json!([container("a"), container("b")]);
    assert_eq!(refusing_rule(&members, &json!({})), None);
}

#[test]
fn fargates_largest_size_comes_with_three_amounts_of_memory() {
    let is_offered = |gigabytes: &u32| {
        let members = json!({"requiresCompatibilities": ["FARGATE"],
            "cpu": "32 vCPU", "memory": format!("{gigabytes} GB")});
        outcome(&members, &json!({})).is_ok()
    };
    assert_eq!(Vec::from_iter((1..=256).filter(is_offered)), [60, 120, 244]);
}

#[test]
fn an_unreadable_size_is_an_invalid_parameter_and_is_named_before_any_other_fault() {
    let inessential = json!({"essential": false});
    for cpu in ["", "bad"] {
        let refusal = outcome(&json!({"cpu": cpu}), &inessential).unwrap_err();
        assert_eq!(refusal.exception, Exception::InvalidParameter);
    }
    let refusal = outcome(&json!({"cpu": "64"}), &json!({})).unwrap_err();
    assert_eq!(refusal.exception, Exception::Client);
}

#[test]
fn a_container_cannot_wait_for_itself_or_take_the_volumes_of_a_missing_one() {
    let waiting = json!({"dependsOn": [{"containerName": "app", "condition": "START"}]});
    assert_eq!(refusing_rule(&json!({}), &waiting), Some("depends-on-cycle"));
    let sharing = json!({"volumesFrom": [{"sourceContainer": "gone"}]});
    assert_eq!(refusing_rule(&json!({}), &sharing), Some("unknown-container"));
}

#[test]
fn fargate_refuses_an_unknown_operating_system() {
    let mut members = on(&["FARGATE"]);
    members["runtimePlatform"] = json!({"operatingSystemFamily": "PLAN9"});
    assert_eq!(refusing_rule(&members, &json!({})), Some("fargate-host-settings"));
}

#[test]
fn the_newest_members_of_the_api_are_stored() {
    let trust = json!({"isolationMode": "ISOLATED_SANDBOX"});
    let resources = json!([
        {"type": "GPU", "sharingStrategy": {"nvidiaMps": {"memory": 512, "maxComputePercent": 30}}},
        {"type": "NeuronDevice", "value": "ALL"}
    ]);
    let members = json!({"trustedExecutionConfiguration": trust});
    let stored = outcome(&members, &json!({"resourceRequirements": resources})).unwrap();
    assert_eq!(stored["trustedExecutionConfiguration"], trust);
    assert_eq!(stored["containerDefinitions"][0]["resourceRequirements"], resources);
}
