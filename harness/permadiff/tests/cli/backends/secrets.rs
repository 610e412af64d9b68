//! Secrets are planted in every kind of input, and every output is searched for them.

use super::proxy::{Action, Proxy};
use crate::support::{Run, Sandbox};
use proptest::prelude::*;
use serde_json::{Value, json};

/// Some awkward text between two words, which show a leak however the rest is escaped.
#[derive(Clone, Debug)]
struct Secret {
    words: [String; 2],
    between: String,
}

fn secrets() -> impl Strategy<Value = Secret> {
    let word = || "q[a-z]{4}[0-9][A-Z]{4}";
    ([word(), word()], "[ \"\\\\<&é/=\n]{0,3}")
        .prop_map(|(words, between)| Secret { words, between })
}

impl Secret {
    fn text(&self) -> String {
        self.words.join(&self.between)
    }

    fn literal(&self) -> String {
        json!(self.text()).to_string()
    }

    /// Runs `permadiff ARGS`, which must write a report.
    #[track_caller]
    fn assert_hidden(&self, sandbox: &Sandbox, args: &[&str]) {
        let _ = std::fs::remove_dir_all(sandbox.path("out"));
        let outcome = sandbox.permadiff(args).args(["--out", "out"]).run();
        let shown = format!("{outcome}{}", sandbox.all_text("out"));
        assert!(shown.contains("format_version") || args[0] == "repro", "{args:?}: {outcome}");
        for word in &self.words {
            let leak = shown.to_lowercase().contains(&word.to_lowercase());
            assert!(!leak, "{args:?} shows {word}:\n{shown}");
        }
    }
}

/// Containers that never settle, so that there is a finding to report.
fn containers(variable: &str, option: &str) -> Value {
    json!([
        {"name": "app", "image": "nginx", "memory": 64,
         "environment": [{"name": "PASSWORD", "value": variable}],
         "logConfiguration": {"logDriver": "awsfirelens", "options": {"apikey": option}}},
        {"name": "log", "image": "fluent", "memory": 64, "firelensConfiguration": {"type": "fluentbit"}},
    ])
}

/// A resource in which the environment value and the log option are these expressions.
fn resource(variable: &str, option: &str) -> String {
    let containers = containers("@1", "@2").to_string();
    let containers = containers.replace("\"@1\"", variable).replace("\"@2\"", option);
    format!(
        "resource \"aws_ecs_task_definition\" \"app\" {{\n  family = \"app\"\n  \
         container_definitions = jsonencode({containers})\n}}\n"
    )
}

fn variable(default: &str) -> String {
    format!("variable \"key\" {{\n  sensitive = true\n  default = {default}\n}}\n")
}

/// Each way in which a configuration holds a secret.
fn configurations(secret: &Secret) -> [String; 5] {
    let (literal, plain) = (secret.literal(), "\"plain\"");
    [
        resource(&literal, plain),
        resource(plain, &format!("sensitive({literal})")),
        variable(&literal) + &resource(plain, "var.key"),
        variable(&literal) + &resource(plain, "\"Bearer ${upper(var.key)}\""),
        variable(&format!("{{ inner = [{literal}] }}")) + &resource(plain, "var.key.inner[0]"),
    ]
}

/// Each kind of JSON that `check` reads.
fn documents(secret: &Secret) -> [Value; 4] {
    let in_variable = containers(&secret.text(), "plain");
    let task = |containers| json!({"family": "app", "containerDefinitions": containers});
    let marked = permadiff_ecs::terraform::to_body(&task(containers("plain", &secret.text())));
    let change = json!({
        "actions": ["create"], "before": null, "after": marked,
        "after_sensitive": {"container_definitions": true},
    });
    let kind = "aws_ecs_task_definition";
    let planned = json!({"address": format!("{kind}.app"), "type": kind, "change": change});
    let properties = task(in_variable.to_string().into());
    let deployed = json!({
        "urn": "urn:pulumi:dev::app::aws:ecs/taskDefinition:TaskDefinition::app",
        "type": "aws:ecs/taskDefinition:TaskDefinition",
        "inputs": properties, "outputs": properties,
    });
    [
        in_variable.clone(),
        task(in_variable),
        json!({"format_version": "1.2", "resource_changes": [planned]}),
        json!({"deployment": {"resources": [deployed]}}),
    ]
}

/// The twin, and two backends whose errors quote a request that holds the secret.
fn backends(secret: &Secret) -> [Proxy; 3] {
    [Action::Pass, Action::Quote(400), Action::Quote(500)].map(|action| {
        let word = secret.words[0].to_lowercase();
        Proxy::start(
            move |call| {
                if call.body.to_lowercase().contains(&word) { action } else { Action::Pass }
            },
        )
    })
}

const WEAK: [&str; 4] = ["--provider", "reference", "--without", "firelens-user"];
const SUMMARIES: [&str; 4] = ["--markdown", "out/check.md", "--sarif", "out/check.sarif"];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3, max_shrink_iters: 0, failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn no_output_of_check_or_run_holds_a_secret(secret in secrets()) {
        let sandbox = Sandbox::new();
        for backend in backends(&secret) {
            let options = [&WEAK[..], &["--backend", &backend.url]].concat();
            let check = |path| [&["check", path][..], &options, &SUMMARIES].concat();
            for document in documents(&secret) {
                sandbox.write("input.json", document.to_string());
                secret.assert_hidden(&sandbox, &check("input.json"));
            }
            for configuration in configurations(&secret) {
                sandbox.scenario("case", "", &configuration);
                secret.assert_hidden(&sandbox, &check("case"));
                secret.assert_hidden(&sandbox, &[&["run", "case"][..], &options].concat());
            }
            sandbox.write("valued/main.tf", variable("null") + &resource("\"a\"", "var.key"));
            sandbox.write("valued/terraform.tfvars", format!("key = {}\n", secret.literal()));
            secret.assert_hidden(&sandbox, &check("valued"));
            let word = secret.words[1].as_str();
            prop_assert!(backend.calls().iter().any(|call| call.body.contains(word)));
        }
    }
}

fn example() -> Secret {
    Secret { words: ["qwert1YUIO".into(), "qasdf2GHJK".into()], between: "\"<".into() }
}

#[test]
#[ignore = "needs tofu"]
fn tofu_and_the_real_provider_give_no_secret_away() {
    let (sandbox, secret) = (Sandbox::new(), example());
    let [twin, quoting, _] = backends(&secret);
    // Only tofu can evaluate this one.
    let open = variable(&secret.literal()) + &resource("substr(uuid(), 0, 0)", "var.key");
    sandbox.scenario("open", "", &open);
    secret.assert_hidden(&sandbox, &["run", "open", "--engine", "cli", "--backend", &quoting.url]);
    sandbox.scenario("case", "", &configurations(&secret)[2]);
    for backend in [&quoting, &twin] {
        secret.assert_hidden(&sandbox, &["repro", "case", "--confirm", "--backend", &backend.url]);
    }
    assert!(sandbox.all_text("out/repro").contains("firelensConfiguration"));
}

#[test]
#[ignore = "needs PostgreSQL and its provider"]
fn a_repro_that_would_hold_a_sensitive_value_is_written_only_on_request() {
    let (sandbox, secret) = (Sandbox::new(), Secret { between: String::new(), ..example() });
    let publication = "resource \"postgresql_publication\" \"a\" {\n  name = var.key\n}\n";
    let main = variable(&secret.literal()) + publication;
    sandbox.scenario("case", "provider = \"cyrilgdn/postgresql\"", &main);
    for command in ["run", "repro"] {
        secret.assert_hidden(&sandbox, &[command, "case", "--provider", "postgresql@1.26.0"]);
    }
}
