//! Definitions from public reports, where the evidence shows both what was sent and what came back.

use super::causes;
use crate::support::Sandbox;
use serde_json::json;

#[test]
fn a_roles_name_in_place_of_its_arn_is_a_firm_finding() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.tf",
        r#"resource "aws_ecs_task_definition" "batch" {
  family                = "batch"
  execution_role_arn    = aws_iam_role.batch.name
  container_definitions = jsonencode([{ name = "batch", image = "busybox", memory = 32 }])
}
"#,
    );
    let task = json!({"family": "batch", "executionRoleArn": "batch",
        "containerDefinitions": [{"name": "batch", "image": "busybox", "memory": 32}]});
    sandbox.write("task.json", task.to_string());
    for file in ["main.tf", "task.json"] {
        // Like the provider's early versions, the reference passes a name on and compares it as text.
        let report =
            sandbox.line(&format!("check {file} --provider reference --json")).exits(1).json();
        assert_eq!(causes(&report["definitions"][0]), ["executionRoleArn changed"]);
        assert_eq!(report["findings"][0]["evidence"], "recorded");
        sandbox.line(&format!("check {file}")).exits(2).stderr_has("invalid ARN");
    }
}

#[test]
fn http_as_a_protocol_is_a_firm_finding_and_capitals_are_a_guess() {
    for (protocol, status, evidence) in [("http", 1, "recorded"), ("UDP", 0, "unsure")] {
        let sandbox = Sandbox::new();
        let port = json!({"containerPort": 9000, "hostPort": 9000, "protocol": protocol});
        let container =
            json!({"name": "ui", "image": "nginx", "memory": 32, "portMappings": [port]});
        sandbox.write("containers.json", json!([container]).to_string());
        let report = sandbox.line("check containers.json --json").exits(status).json();
        assert_eq!(
            causes(&report["definitions"][0]),
            ["containerDefinitions[ui].portMappings[9000].protocol changed"]
        );
        assert_eq!(report["findings"][0]["evidence"], evidence);
    }
}

#[test]
fn empty_tags_are_not_sent_and_so_not_refused() {
    let sandbox = Sandbox::new();
    let mut task = super::shop::clean();
    task["tags"] = json!([]);
    sandbox.write("task.json", task.to_string());
    for provider in ["", "--provider reference"] {
        sandbox.line(&format!("check task.json {provider}")).exits(0).stdout_has("settles");
    }
}
