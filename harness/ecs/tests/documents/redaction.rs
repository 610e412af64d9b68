//! Masking the values of variables, and what the user has marked as sensitive.

use permadiff_ecs::TASK;
use permadiff_ecs::input::Definition;
use permadiff_engine::diff::diff;
use permadiff_engine::redact::Redactor;
use serde_json::{Value, json};

fn redactor(definition: &Definition, task: &Value) -> Redactor<'static> {
    let mut redactor = Redactor::new(&TASK);
    definition.tell(&mut redactor, task);
    redactor
}

fn task(values: [&str; 3], command: &str) -> Value {
    let variables = values.map(|value| json!({"name": "A", "Value": value}));
    json!({"containerDefinitions": [{"name": "web", "command": [command], "Environment": variables}]})
}

#[test]
fn values_are_masked_alike_only_where_they_are_alike() {
    let real = task(["web", "hunter2-hunter2", "web"], "login -p hunter2-hunter2");
    let redactor = redactor(&Definition::default(), &real);
    assert_eq!(
        redactor.configuration(&real),
        task(["(masked 1)", "(masked 2)", "(masked 1)"], "login -p (masked)")
    );
}

#[test]
fn a_message_loses_secrets_however_it_quotes_them() {
    let redactor = redactor(&Definition::default(), &task(["a\"<b>\n", "7", ""], ""));
    assert_eq!(
        redactor.text(r#"bad "a\"<b>\n", "a\"\u003cb\u003e\n" and 7 at 175"#),
        r#"bad "(masked)", "(masked)" and (masked) at 175"#
    );
}

#[test]
fn a_sensitive_attribute_shows_only_its_paths_and_what_the_server_added() {
    let mut definition = Definition::default();
    definition.sensitive.push("containerDefinitions".into());
    let real = json!({"containerDefinitions": [{"name": "vault", "cpu": 77, "dockerLabels": {"k3y": "x"}}]});
    let stored = json!({"containerDefinitions": [{"name": "vault", "cpu": 77, "user": "0"}]});
    let redactor = redactor(&definition, &real);
    let differences: Vec<_> =
        diff(&real, &stored, &TASK).iter().map(|it| redactor.difference(it)).collect();
    let shown = json!([redactor.configuration(&real), differences]).to_string();
    assert!(["vault", "77", "k3y", "\"x\""].iter().all(|it| !shown.contains(it)), "{shown}");
    assert_eq!(differences[1].after, Some("0".into()));
}
