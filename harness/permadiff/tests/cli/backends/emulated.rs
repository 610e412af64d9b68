//! Other AWS types than task definitions on moto: whose fault each diff is.

use crate::support::{Outcome, Run, Sandbox};
use serde_json::Value;

fn fuzz(sandbox: &Sandbox, words: &str) -> Outcome {
    let line = format!("fuzz --backend moto --cold --seed 1 --json {words}");
    sandbox.permadiff(&Vec::from_iter(line.split(' '))).run()
}

fn scenario(sandbox: &Sandbox, name: &str, resources: &str) {
    sandbox.scenario(name, "backend = \"moto\"", resources);
}

fn list<'a>(report: &'a Value, key: &str) -> &'a [Value] {
    report[key].as_array().map_or(&[], Vec::as_slice)
}

#[test]
fn other_types_are_never_sent_to_aws_or_to_the_twin() {
    for backend in [&["--backend", "aws", "--allow-real-aws"][..], &[]] {
        let arguments = [&["fuzz", "--resource", "aws_sqs_queue"], backend].concat();
        Sandbox::new().permadiff(&arguments).run().exits(2).stderr_has("only on an emulator");
    }
}

#[test]
#[ignore = "needs Docker and localstack/build-images"]
fn a_lost_edit_is_proved_by_its_requests_and_all_else_is_a_suspect() {
    let sandbox = Sandbox::new();
    let words = "--resource aws_sfn_activity --resource aws_sfn_alias --cases 80";
    let report = fuzz(&sandbox, words).exits(1).json();
    for finding in list(&report, "findings") {
        assert_eq!(finding["evidence"], "provider-only", "{finding}");
        assert!(finding["proof"]["rule"].is_string(), "{finding}");
    }
    assert!(list(&report, "findings").iter().any(|it| it["proof"]["rule"] == "no-write"));
    assert!(!list(&report, "suspects").is_empty());
    for suspect in list(&report, "suspects") {
        assert_eq!((&suspect["evidence"], &suspect["proof"]), (&"emulator".into(), &Value::Null));
    }
    assert!(report["stats"]["types"]["aws_sfn_activity"]["completed"].as_u64() > Some(0));
}

#[test]
#[ignore = "needs Docker and localstack/build-images"]
fn a_bare_bucket_is_clean() {
    let sandbox = Sandbox::new();
    scenario(&sandbox, "bucket", "resource \"aws_s3_bucket\" \"a\" {\n  bucket = \"files\"\n}\n");
    sandbox.permadiff(&["run", "bucket"]).run().exits(0);
}

#[test]
#[ignore = "needs tofu, Docker and localstack/build-images"]
fn a_scenario_with_a_data_source_and_inline_rules_needs_no_flag() {
    let sandbox = Sandbox::new();
    let resources = r#"
data "aws_region" "here" {}

resource "aws_security_group" "a" {
  name        = "web"
  description = data.aws_region.here.region
  egress {
    protocol    = "udp"
    from_port   = 53
    to_port     = 53
    cidr_blocks = ["192.0.2.0/24"]
  }
}

resource "aws_security_group_rule" "b" {
  security_group_id = aws_security_group.a.id
  type              = "egress"
  protocol          = "udp"
  from_port         = 123
  to_port           = 123
  cidr_blocks       = ["192.0.2.0/24"]
}
"#;
    scenario(&sandbox, "rules", resources);
    let report = sandbox.permadiff(&["run", "rules", "--json"]).run().exits(1).json();
    assert_eq!(report["scenarios"][0]["engine"], "cli");
    let [finding] = list(&report, "findings") else { panic!("{report}") };
    assert_eq!((&finding["law"], &finding["evidence"]), (&"converges".into(), &"emulator".into()));
    assert_eq!(finding["perpetual"], true);
    sandbox.permadiff(&["run", "rules", "--engine", "direct"]).run().exits(2);
}

#[test]
#[ignore = "needs Docker and localstack/build-images"]
fn a_crash_on_an_answer_of_ecs_is_not_proved_to_be_the_providers() {
    let sandbox = Sandbox::new();
    let resources = r#"
resource "aws_ecs_cluster" "a" {
  name = "jobs"
}

resource "aws_ecs_task_definition" "a" {
  family                = "job"
  container_definitions = jsonencode([{ name = "job", image = "job", memory = 32 }])
}

resource "aws_ecs_service" "a" {
  name            = "job"
  cluster         = aws_ecs_cluster.a.id
  task_definition = aws_ecs_task_definition.a.arn
}
"#;
    scenario(&sandbox, "service", resources);
    let report = sandbox.permadiff(&["run", "service", "--json"]).run().exits(1).json();
    let [crash] = list(&report, "findings") else { panic!("{report}") };
    assert_eq!((&crash["law"], &crash["evidence"]), (&"survives".into(), &"emulator".into()));
}

#[test]
#[ignore = "needs Docker and localstack/build-images"]
fn a_crash_before_any_request_is_found_with_its_one_trigger() {
    let words = "--resource aws_acmpca_certificate_authority --law survives --cases 30";
    let report = fuzz(&Sandbox::new(), words).exits(1).json();
    let in_subject = |it: &&Value| it["symptom"]["site"].to_string().contains("Subject");
    let crash = list(&report, "findings").iter().find(in_subject).expect("the crash");
    assert_eq!(crash["proof"]["rule"], "crash-before-request");
    let [cause] = list(crash, "causes") else { panic!("{crash}") };
    assert_eq!(cause["path"], "certificate_authority_configuration[].subject[]");
}
