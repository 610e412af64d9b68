//! The operations, as a client sees them.

use super::*;

fn send(service: &mut Service, region: &str, operation: &str, body: &[u8]) -> (u16, Value) {
    let response = service.handle(Request {
        target: &format!("{TARGET_PREFIX}{operation}"),
        authorization: &format!("AWS4-HMAC-SHA256 Credential=k/20260101/{region}/ecs/aws4_request"),
        body,
        now: Duration::from_millis(1500),
    });
    (response.status, serde_json::from_str(&response.body).unwrap())
}

fn call(service: &mut Service, operation: &str, body: Value) -> Value {
    send(service, "us-east-1", operation, body.to_string().as_bytes()).1
}

fn task(family: &str) -> Value {
    json!({"family": family, "containerDefinitions": [{"name": "c", "image": "i", "memory": 8}]})
}

fn holding(families: &[&str]) -> Service {
    let mut service = Service::default();
    for family in families {
        call(&mut service, "RegisterTaskDefinition", task(family));
    }
    service
}

fn arn(name: &str) -> String {
    format!("arn:aws:ecs:us-east-1:123456789012:task-definition/{name}")
}

fn deregister(service: &mut Service, name: &str) -> Value {
    call(service, "DeregisterTaskDefinition", json!({"taskDefinition": name}))
}

#[test]
fn a_describe_gives_what_the_register_gave_and_tags_only_on_request() {
    let mut service = Service::default();
    let mut request = task("web");
    request["tags"] = json!([{"key": "a", "value": "1"}]);
    let registered = call(&mut service, "RegisterTaskDefinition", request.clone());
    assert_eq!(registered["tags"], request["tags"]);
    assert_eq!(registered["taskDefinition"]["registeredAt"], 1.5);
    for name in ["web", "web:1", &arn("web:1")] {
        let query = json!({"taskDefinition": name, "include": ["TAGS"]});
        assert_eq!(call(&mut service, "DescribeTaskDefinition", query), registered);
    }
    let plain = call(&mut service, "DescribeTaskDefinition", json!({"taskDefinition": "web"}));
    assert_eq!(plain["tags"], json!([]));
}

#[test]
fn a_family_stands_for_its_latest_active_revision() {
    let mut service = holding(&["web", "web"]);
    assert_eq!(service.describe("web").unwrap()["revision"], 2);
    deregister(&mut service, "web:2");
    assert_eq!(service.describe("web").unwrap()["revision"], 1);
    assert_eq!(service.describe("web:2").unwrap()["status"], "INACTIVE");
    for missing in ["web:0", "web:3", "other", ""] {
        assert_eq!(service.describe(missing).unwrap_err().exception, Exception::Client);
    }
    assert_eq!(service.describe("web:x").unwrap_err().exception, Exception::InvalidParameter);
}

#[test]
fn only_a_deregistered_revision_is_deleted_and_its_number_is_not_used_again() {
    let mut service = holding(&["web", "web"]);
    assert_eq!(deregister(&mut service, "web")["__type"], "InvalidParameterException");
    let first = deregister(&mut service, "web:2")["taskDefinition"].take();
    assert_eq!(first["previousStatus"], "ACTIVE");
    assert_eq!(service.describe("web:2").unwrap()["deregisteredAt"], 1.5);
    let names = json!({"taskDefinitions": ["web:1", "web:2", "web:9"]});
    let answer = call(&mut service, "DeleteTaskDefinitions", names);
    assert_eq!(answer["taskDefinitions"][0]["status"], "DELETE_IN_PROGRESS");
    assert_eq!([&answer["failures"][0]["arn"], &answer["failures"][1]["arn"]], ["web:1", "web:9"]);
    assert_eq!(service.register(&task("web"), Duration::ZERO).unwrap()["revision"], 3);
}

#[test]
fn listings_filter_and_sort() {
    let mut service = holding(&["b", "ab", "a", "a"]);
    deregister(&mut service, "ab:1");
    let mut arns =
        |query| call(&mut service, "ListTaskDefinitions", query)["taskDefinitionArns"].take();
    assert_eq!(arns(json!({"sort": "DESC"})), json!(["b:1", "a:2", "a:1"].map(arn)));
    assert_eq!(arns(json!({"status": "INACTIVE"})), json!([arn("ab:1")]));
    assert_eq!(arns(json!({"status": "INACTIVE", "familyPrefix": "a"})), json!([]));
    let mut families = |query| call(&mut service, "ListTaskDefinitionFamilies", query);
    assert_eq!(families(json!({"familyPrefix": "a"})), json!({"families": ["a", "ab"]}));
    assert_eq!(families(json!({"status": "ACTIVE"})), json!({"families": ["a", "b"]}));
    for bad in [json!({"status": "x"}), json!({"maxResults": 0}), json!({"nextToken": "x"})] {
        assert_eq!(families(bad)["__type"], "InvalidParameterException");
    }
}

#[test]
fn paging_misses_nothing_while_the_caller_deregisters() {
    let mut service = holding(&["a"; 11]);
    let (mut seen, mut token) = (Vec::new(), Value::Null);
    while seen.is_empty() || !token.is_null() {
        let query = json!({"maxResults": 4, "nextToken": token});
        let page = call(&mut service, "ListTaskDefinitions", query);
        for name in page["taskDefinitionArns"].as_array().unwrap() {
            let answer = deregister(&mut service, name.as_str().unwrap());
            seen.push(answer["taskDefinition"]["revision"].as_u64().unwrap());
        }
        token = page["nextToken"].clone();
    }
    assert_eq!(seen, Vec::from_iter(1..=11));
}

#[test]
fn tagging_replaces_by_key_and_untagging_removes() {
    let mut service = holding(&["web"]);
    let tag = |key, value| json!({"key": key, "value": value});
    let mut change = |operation, mut request: Value| {
        request["resourceArn"] = arn("web:1").into();
        call(&mut service, operation, request)
    };
    change("TagResource", json!({"tags": [tag("a", "1"), tag("b", "2")]}));
    change("TagResource", json!({"tags": [tag("a", "3")]}));
    change("UntagResource", json!({"tagKeys": ["b"]}));
    let many: Value = (0..50).map(|key| json!({"key": key.to_string(), "value": ""})).collect();
    assert_eq!(change("TagResource", json!({"tags": many}))["__type"], "InvalidParameterException");
    assert_eq!(change("ListTagsForResource", json!({})), json!({"tags": [tag("a", "3")]}));
}

#[test]
fn each_region_of_a_signature_has_its_own_families() {
    let mut service = holding(&["web"]);
    let body = task("web").to_string();
    let (_, answer) = send(&mut service, "eu-west-1", "RegisterTaskDefinition", body.as_bytes());
    let expected = "arn:aws:ecs:eu-west-1:123456789012:task-definition/web:1";
    assert_eq!(answer["taskDefinition"]["taskDefinitionArn"], expected);
    assert_eq!(region(""), "us-east-1");
}

#[test]
fn errors_have_a_type_and_never_quote_a_variable() {
    let mut blank = task("web");
    blank["containerDefinitions"][0]["environment"] = json!([{"name": "", "value": "hunter2"}]);
    let cases = [
        ("RegisterTaskDefinition", blank.to_string(), "ClientException"),
        ("RegisterTaskDefinition", r#"{"value": "hunter2"#.into(), "SerializationException"),
        ("RegisterTaskDefinition", r#""hunter2""#.into(), "SerializationException"),
        ("DescribeTaskDefinition", r#"{"taskDefinition": 1}"#.into(), "SerializationException"),
        ("RunTask", "{}".into(), "UnknownOperationException"),
    ];
    for (operation, body, exception) in cases {
        let (status, error) = send(&mut Service::default(), "r", operation, body.as_bytes());
        assert_eq!((status, error["__type"].as_str()), (400, Some(exception)));
        assert!(!error["message"].as_str().unwrap().contains("hunter2"));
    }
}

#[test]
fn sts_knows_the_caller_and_nothing_else() {
    let answer = |body| Service::default().handle(Request { body, ..Request::default() });
    let identity = answer(b"Action=GetCallerIdentity&Version=2011-06-15");
    assert!(identity.body.contains("<Account>123456789012</Account>"));
    assert_eq!((identity.status, answer(b"Action=AssumeRole").status), (200, 400));
}

#[test]
fn the_longest_scope_judges_a_family_and_takes_only_its_own_along() {
    let mut service = Service::default();
    service.open_scope("t1", Rules::default().without("cpu-default-zero"));
    service.open_scope("t12", Rules::default());
    let mut has_cpu = |family| {
        let answer = call(&mut service, "RegisterTaskDefinition", task(family));
        answer["taskDefinition"]["containerDefinitions"][0].get("cpu").is_some()
    };
    assert_eq!(["t1a", "t12a", "t2a"].map(&mut has_cpu), [false, true, true]);
    call(&mut service, "RegisterTaskDefinition", task("t1."));
    let outcomes = service.received("t1").iter().map(|it| it.refusal.as_ref().map(|it| it.rule));
    assert_eq!(Vec::from_iter(outcomes), [None, Some(Some("family-characters"))]);

    service.close_scope("t1");
    assert_eq!(["t1a", "t12a", "t2a"].map(|it| service.describe(it).is_ok()), [false, true, true]);
    assert!(service.received("t1").is_empty());
}
