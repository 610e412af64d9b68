//! Terraform folders, with the real tofu and without it.

use super::saved::verdicts;
use crate::support::{Outcome, Run, Sandbox};

/// A definition that never settles if `router` is true, as the weakened reference sees it.
fn definition(router: &str, rest: &str) -> String {
    format!(
        r#"resource "aws_ecs_task_definition" "app" {{
  family = "app"
  container_definitions = jsonencode([{{
    name                  = "logs" # the router
    image                 = "fluent-bit"
    memory                = 64
    firelensConfiguration = {router} ? {{ type = "fluentbit" }} : null
  }}, {{
    name             = "web"
    image            = "nginx"
    memory           = 64
    logConfiguration = {{ logDriver = {router} ? "awsfirelens" : "json-file" }}
  }}])
{rest}}}
"#
    )
}

fn check(sandbox: &Sandbox, arguments: &[&str], variables: &[(&str, &str)]) -> Outcome {
    let weak = ["check", ".", "--provider", "reference", "--without", "firelens-user"];
    sandbox.permadiff(&[&weak, arguments].concat()).envs(variables.iter().copied()).run()
}

const USER: &str = "unsettled container_definitions[logs].user";

#[test]
#[ignore = "needs tofu"]
fn a_module_is_checked_with_the_values_that_terraform_would_give_it() {
    let sandbox = Sandbox::new();
    let variable = "variable \"router\" {\n  type = bool\n}\n";
    sandbox.write("app/main.tf", variable.to_owned() + &definition("var.router", ""));
    let call = "module \"app\" {\n  source = \"./app\"\n  router = var.router\n}\n";
    sandbox.write("main.tf", variable.to_owned() + call);
    sandbox.write("off.tfvars", "router = false\n");
    let verdicts_of = |arguments: &[&str], variables: &[(&str, &str)]| {
        verdicts(&check(&sandbox, &[arguments, &["--json"]].concat(), variables).json())
    };

    assert_eq!(verdicts_of(&[], &[("TF_VAR_router", "false")]), ["settles"]);
    assert_eq!(
        verdicts_of(&["--var", "router=true", "--var-file", "off.tfvars"], &[]),
        ["settles"]
    );
    assert_eq!(verdicts_of(&["--var-file", "off.tfvars", "--var", "router=true"], &[]), [USER]);
    let guessed = check(&sandbox, &["--fix", "--write"], &[]).exits(1);
    guessed.stdout_has("when var.router = true").stderr_has("rests on a value that was made up");

    check(&sandbox, &["--fix", "--write", "--var", "router=true"], &[])
        .exits(1)
        .stdout_has("(app/main.tf:");
    let fixed = std::fs::read_to_string(sandbox.path("app/main.tf")).unwrap();
    assert!(fixed.contains("# the router") && fixed.contains("var.router ?"), "{fixed}");
    assert_eq!(verdicts_of(&["--var", "router=true"], &[]), ["settles"]);
    assert!(!sandbox.path(".terraform").exists());
}

#[test]
#[ignore = "needs tofu"]
fn a_clock_is_a_perpetual_diff_in_any_resource_unless_it_is_ignored() {
    let sandbox = Sandbox::new();
    let bucket = |rest: &str| {
        format!("resource \"acme_bucket\" \"a\" {{\n  labels = {{ at = timestamp() }}\n{rest}}}\n")
    };
    sandbox.write("main.tf", bucket("") + &definition("false", ""));
    check(&sandbox, &[], &[]).exits(1).stdout_has("timestamp() at main.tf:2");
    let ignoring = bucket("  lifecycle {\n    ignore_changes = [labels]\n  }\n");
    sandbox.write("main.tf", ignoring + &definition("false", ""));
    check(&sandbox, &["--strict"], &[]).exits(0);
}

#[test]
fn a_cause_that_ignore_changes_hides_is_only_a_remark() {
    let sandbox = Sandbox::new();
    let lifecycle = "  lifecycle {\n    ignore_changes = [container_definitions]\n  }\n";
    sandbox.write("main.tf", definition("true", lifecycle));
    check(&sandbox, &["--strict"], &[])
        .exits(0)
        .stdout_has("ignore_changes hides a perpetual diff");
}

#[test]
fn without_tofu_what_the_evaluator_cannot_read_is_never_clean() {
    let (sandbox, no_tofu) = (Sandbox::new(), [("PATH", "/nonexistent")]);
    sandbox.write("app/main.tf", definition("true", ""));
    sandbox
        .write("main.tf", definition("false", "") + "module \"app\" {\n  source = \"./app\"\n}\n");
    let report = check(&sandbox, &["--json", "--strict"], &no_tofu).exits(1).json();
    assert_eq!(verdicts(&report), ["settles", "undecided"]);
    check(&sandbox, &["--var", "a=b"], &no_tofu).exits(2).stderr_has("need tofu or terraform");
}

#[test]
fn a_release_that_the_constraint_excludes_is_not_used() {
    let sandbox = Sandbox::new();
    let providers =
        "terraform {\n  required_providers {\n    aws = { version = \"~> 0.9.0\" }\n  }\n}\n";
    sandbox.write("main.tf", providers.to_owned() + &definition("false", ""));
    let outcome = sandbox.permadiff(&["check", ".", "--no-download"]).run().exits(3);
    outcome.stderr_has("no release of aws that meets ~> 0.9.0");
}

#[test]
#[ignore = "needs tofu"]
fn what_follows_from_a_clock_never_settles() {
    let sandbox = Sandbox::new();
    let clocks = "resource \"terraform_data\" \"t\" {\n  triggers_replace = timestamp()\n}\n\
                  data \"acme_role\" \"r\" {\n  until = timestamp()\n}\n";
    for (rest, expected) in [
        ("", "settles"),
        ("  tags = { at = terraform_data.t.id }\n", "undecided"),
        ("  task_role_arn = data.acme_role.r.arn\n", "unsettled"),
        ("  lifecycle {\n    replace_triggered_by = [terraform_data.t]\n  }\n", "unsettled"),
    ] {
        sandbox.write("main.tf", clocks.to_owned() + &definition("false", rest));
        let report = check(&sandbox, &["--json"], &[]).exits(1).json();
        assert_eq!(report["definitions"][0]["status"], expected, "{rest}");
    }
}
