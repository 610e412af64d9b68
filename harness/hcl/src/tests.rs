//! Whole configurations, read and evaluated.

use super::*;
use crate::text::Problem;
use proptest::prelude::*;
use serde_json::{Value as Json, json};
use std::collections::BTreeMap;

fn module(text: &str) -> Result<Module, Problem> {
    Module::parse([Source::new("main.tf", text)])
}

fn files(path: &str) -> Result<Vec<u8>, String> {
    match path {
        "./greeting.tpl" => Ok(b"hello\n${who}".to_vec()),
        "loop.tpl" => Ok(br#"${templatefile("loop.tpl", {})}"#.to_vec()),
        _ => Err("no such file".to_owned()),
    }
}

fn evaluate_with(text: &str, stand_in: &dyn Fn(&str) -> Value) -> Result<Evaluation, Problem> {
    let resources = BTreeMap::from([("t.made".to_owned(), Value::from(&json!({"id": "i-1"})))]);
    let module = module(text)?;
    let first = module.resources().next().ok_or(Problem::new("no resource"))?;
    first.evaluate(Scope { files: &files, resources: &resources, stand_in })
}

fn evaluate(text: &str) -> Result<Evaluation, Problem> {
    evaluate_with(text, &|_| Value::Unknown)
}

fn with_attribute(expression: &str, rest: &str) -> String {
    format!("resource \"t\" \"n\" {{\n  a = {expression}\n}}\n{rest}")
}

fn value(expression: &str, rest: &str) -> Json {
    let evaluation = evaluate(&with_attribute(expression, rest)).unwrap();
    evaluation.instances[0].body.to_json().unwrap()["a"].take()
}

fn refusal(expression: &str, rest: &str) -> String {
    evaluate(&with_attribute(expression, rest)).unwrap_err().to_string()
}

#[test]
fn variables_take_their_type_and_locals_see_resources() {
    let rest = r#"
        variable "v" {
          type    = list(object({ cpu = string, port = optional(number, 80), x = optional(bool) }))
          default = [{ cpu = 256, extra = 1 }]
        }
        locals { id = "${t.made.id}/${var.v[0].port + 1}" }"#;
    let expected = json!([[{"cpu": "256", "port": 80, "x": null}], "i-1/81"]);
    assert_eq!(value("[var.v, local.id]", rest), expected);
}

#[test]
fn a_tfvars_file_overrides_a_default() {
    let main = with_attribute("var.v", "variable \"v\" { default = 1 }");
    let sources = [Source::new("main.tf", &main), Source::new("a.tfvars", "v = 2")];
    let scope = Scope { files: &files, resources: &BTreeMap::new(), stand_in: &|_| Value::Unknown };
    let evaluation = Module::parse(sources).unwrap().resources().next().unwrap().evaluate(scope);
    assert_eq!(evaluation.unwrap().instances[0].body.to_json(), Some(json!({"a": 2})));
}

#[test]
fn an_indented_heredoc_loses_only_what_every_line_has() {
    assert_eq!(value("<<-E\n    a ${1}\n\n  b\n  E", ""), "  a 1\n\nb\n");
    assert_eq!(value("<<-E\r\n  a ${1}\r\nb\r\nE", ""), "  a 1\nb\n");
}

#[test]
fn a_template_file_is_rendered_and_its_errors_name_it() {
    let call = |variables| format!("templatefile(\"${{path.module}}/greeting.tpl\", {variables})");
    assert_eq!(value(&call("{ who = 1 }"), ""), "hello\n1");
    assert_eq!(refusal(&call("{}"), ""), "greeting.tpl:2:3: there is nothing named `who`");
}

#[test]
fn blocks_become_lists_and_instances_get_addresses() {
    let text = r#"resource "t" "n" {
      for_each   = toset(["x"])
      depends_on = [t.made]
      b { v = each.key }
      dynamic "b" {
        for_each = [5]
        content { v = b.key + b.value }
      }
    }"#;
    let evaluation = evaluate(text).unwrap();
    let [instance] = &evaluation.instances[..] else { panic!("{evaluation:?}") };
    assert_eq!(instance.address, r#"t.n["x"]"#);
    assert_eq!(instance.body.to_json(), Some(json!({"b": [{"v": "x"}, {"v": 5}]})));
    assert_eq!(evaluation.gather([Value::Null]).to_json(), Some(json!({"x": null})));
}

#[test]
fn what_has_no_value_is_open_at_its_place() {
    let text = with_attribute("[\"${data.d.n.url}:1\", uuid(), 2]", "");
    let evaluation = evaluate(&text).unwrap();
    let open: Vec<_> = evaluation.open.iter().map(|open| open.problem.to_string()).collect();
    assert_eq!(open[0], "main.tf:2:11: data.d.n.url comes from a data source");
    assert_eq!(open[1], "main.tf:2:29: this call of the function `uuid` is not supported");
    let partly = Value::List(vec![Value::Unknown, Value::Unknown, 2.into()]);
    assert_eq!(evaluation.instances[0].body.get("a"), Some(&partly));

    let filled = evaluate_with(&text, &|name| Value::String(name.to_owned())).unwrap();
    let expected = json!({"a": ["data.d.n.url:1", "uuid()", 2]});
    assert_eq!(filled.instances[0].body.to_json(), Some(expected));
}

#[test]
fn resources_come_after_what_they_refer_to() {
    let text = with_attribute("local.l", "locals { l = t.b.id }\nresource \"t\" \"b\" {}");
    let ordered = module(&text).unwrap();
    let addresses: Vec<_> = ordered.in_order().unwrap().iter().map(Resource::address).collect();
    assert_eq!(addresses, ["t.b", "t.n"]);
    let cycle = module(&with_attribute("t.n.id", "")).unwrap().in_order().unwrap_err();
    assert_eq!(cycle.to_string(), "main.tf:1:1: t.n depends on a cycle of references");
}

#[test]
fn a_path_is_followed_through_jsonencode_and_locals() {
    let text = with_attribute("jsonencode([local.c])", "locals {\n  c = {\n    user = 1\n  }\n}");
    let path = [Step::Key("a".into()), Step::Index(0), Step::Key("user".into())];
    let problem = module(&text).unwrap().resources().next().unwrap().problem(&path, "here");
    assert_eq!(problem.to_string(), "main.tf:6:12: here");
}

#[test]
fn errors_give_file_line_and_cause() {
    assert!(refusal("[1,,]", "").starts_with("main.tf:2:"));
    assert_eq!(refusal("1 + []", ""), "main.tf:2:7: a number is needed here, not a list");
    assert_eq!(refusal("t.made.arn", ""), "main.tf:2:13: there is no attribute or key `arn`");
    assert_eq!(
        refusal("local.a", "locals { a = local.a }"),
        "main.tf:4:14: local.a refers to itself"
    );
    let data = module("\ndata \"d\" \"n\" {}").unwrap().unsupported().unwrap();
    assert_eq!(data.to_string(), "main.tf:2:1: `data` blocks are not supported");
}

#[test]
fn runaway_configurations_are_refused() {
    let chain = |step: &str, length| {
        let local = |n| format!("l{n} = {}\n", step.replace('@', &format!("local.l{}", n + 1)));
        format!("locals {{\n{}l{length} = 1\n}}", (0..length).map(local).collect::<String>())
    };
    assert!(refusal("local.l0", &chain("[@, @, @, @]", 40)).contains("more than 256 MiB"));
    assert!(refusal("local.l0", &chain("try(@, @)", 500)).contains("nest more than"));
    assert!(refusal(&"[".repeat(10_000), "").contains("at most 64 nested levels"));
    assert!(refusal(&format!("[1]{}", "[*]".repeat(10_000)), "").contains("nest more than"));
    assert!(refusal("templatefile(\"loop.tpl\", {})", "").contains("nest more than"));
}

#[test]
fn settings_are_blanked_and_lines_kept() {
    let source = Source::new("main.tf", "provider \"é\" {\n}\nlocals {}\nterraform {}");
    let text = Module::without_settings(&source).unwrap();
    assert_eq!(text.split('\n').map(str::trim).collect::<Vec<_>>(), ["", "", "locals {}", ""]);
}

fn documents() -> impl Strategy<Value = Json> {
    const TEXT: &str = "[a$%{}\"\\\\\n é~]{0,6}|for|null|true";
    let leaf =
        prop_oneof![Just(Json::Null), any::<i32>().prop_map(Json::from), TEXT.prop_map(Json::from)];
    leaf.prop_recursive(3, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
            prop::collection::vec((TEXT, inner), 0..4).prop_map(Json::from_iter),
        ]
    })
}

proptest! {
    #[test]
    fn what_is_written_reads_back_the_same(document in documents()) {
        prop_assert_eq!(value(&write::literal(&document), ""), document);
    }
}
