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
fn a_large_map_is_searched_once_for_each_of_its_keys_within_the_limits() {
    let entries = String::from_iter((0..10_000).map(|number| format!("key{number} = {number}\n")));
    let rest = format!("locals {{\nm = {{\n{entries}}}\nall = {{ m = local.m }}\n}}");
    for (search, last) in [
        ("lookup(local.m, k, 0)", 9999),
        ("lookup(local.all.m, k, 0)", 9999),
        ("lookup(local.m, \"no${k}\", 0)", 0),
        ("try(local.m[\"no${k}\"], 0)", 0),
    ] {
        assert_eq!(value(&format!("[for k in keys(local.m) : {search}]"), &rest)[9999], last);
    }
}

#[test]
fn only_a_local_that_is_always_the_same_is_shared_between_evaluations() {
    let text = with_attribute(
        "[local.id, local.same, local.open, local.secret, local.again, local.text]",
        r#"variable "x" {}
        locals {
          id     = try(t.made.id, "none")
          same   = local.id
          open   = var.x
          secret = sensitive("s")
          again  = local.secret
          text   = file("f")
        }"#,
    );
    let module = module(&text).unwrap();
    for word in ["one", "two"] {
        let resources = &BTreeMap::from([("t.made".into(), Value::from(&json!({"id": word})))]);
        let files = &|_: &str| Ok(word.as_bytes().to_vec());
        let scope = Scope { files, resources, stand_in: &|_| Value::string(&word.repeat(2)) };
        let evaluation = module.resources().next().unwrap().evaluate(scope).unwrap();
        let expected = json!({"a": [word, word, word.repeat(2), "s", "s", word]});
        assert_eq!(evaluation.instances[0].body.to_json(), Some(expected));
        assert_eq!((evaluation.open.len(), evaluation.sensitive.len()), (1, 1));
    }
    assert!(module.constants.get("local.again").is_none());
}

#[test]
fn resources_keep_the_order_of_the_file_as_far_as_their_references_allow() {
    let needs = [("a", "t.c.id"), ("b", "1"), ("c", "t.b.id"), ("d", "t.a.id"), ("e", "1")];
    let text = needs.map(|(name, value)| format!("resource \"t\" \"{name}\" {{ a = {value} }}\n"));
    let module = module(&text.concat()).unwrap();
    assert_eq!(String::from_iter(module.in_order().unwrap().iter().map(Resource::name)), "bcead");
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
    assert_eq!(evaluation.gather([Value::NULL]).to_json(), Some(json!({"x": null})));
}

#[test]
fn what_has_no_value_is_open_at_its_place() {
    let text = with_attribute("[\"${data.d.n.url}:1\", uuid(), 2]", "");
    let evaluation = evaluate(&text).unwrap();
    let open: Vec<_> = evaluation.open.iter().map(|open| open.problem.to_string()).collect();
    assert_eq!(open[0], "main.tf:2:11: data.d.n.url comes from a data source");
    assert_eq!(open[1], "main.tf:2:29: uuid() gives a new value in every run");
    let partly = Value::Tuple(vec![Value::Unknown, Value::Unknown, 2.into()]);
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
    let doubled_type = chain("slice(tolist([[@, @]]), 0, 0)", 30);
    assert!(refusal("local.l0", &doubled_type).contains("more than 256 MiB"));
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

fn typed_value(expression: &str) -> Value {
    let text = with_attribute(expression, include_str!("../testdata/variables.tf"));
    evaluate(&text).unwrap().instances[0].body.get("a").unwrap().clone()
}

/// Each paragraph of the file is an expression, then the type and the value that OpenTofu 1.11
/// stores for it as an output.
#[test]
fn types_agree_with_tofu_and_survive_json_and_writing() {
    for paragraph in include_str!("../testdata/types.txt").split("\n\n") {
        let lines: Vec<_> = paragraph.lines().collect();
        let (expression, value) = (lines[0], typed_value(lines[0]));
        assert_eq!(value.type_of().to_json().to_string(), lines[1], "{expression}");
        assert_eq!(value.to_json().unwrap().to_string(), lines[2], "{expression}");
        let json = value.to_typed_json(&json!("?"));
        assert_eq!(Value::from_typed_json(&json, &json!("?")), value, "{expression}");
        assert_eq!(typed_value(&write::literal(&json)), value, "{expression}");
    }
}

fn wrap(declared: Json, value: Json) -> Json {
    json!({"(type)": declared, "(value)": value})
}

#[test]
fn only_the_outermost_collection_or_typed_null_is_wrapped() {
    let value = typed_value(r#"[null, tobool(null), { a = tolist([toset([1]), data.d.n.x]) }]"#);
    let list = wrap(json!(["list", ["set", "number"]]), json!([[1], "?"]));
    let expected = json!([null, wrap(json!("bool"), Json::Null), {"a": list}]);
    assert_eq!(value.to_typed_json(&json!("?")), expected);
    assert_eq!(Value::from_typed_json(&expected, &json!("?")), value);
}

#[test]
fn wrappers_may_nest_and_may_be_wrong() {
    let read = |json| Value::from_typed_json(&json, &json!("?"));
    let inner = wrap(json!(["set", "number"]), json!([10, 9]));
    let outer = wrap(json!(["list", ["object", {"a": "dynamic"}]]), json!([{"a": inner}]));
    assert_eq!(read(outer), typed_value("tolist([{ a = toset([9, 10]) }])"));
    assert_eq!(read(wrap(json!("bool"), json!([1]))), typed_value("[1]"));
    assert!(read(wrap(json!([]), json!(1))).get("(type)").is_some());
}

#[test]
fn a_wrapper_is_written_as_a_block_but_not_within_a_json_document() {
    let blocks = wrap(json!(["set", ["object", {"c": "number"}]]), json!([{"c": 1}]));
    let written = write::block("a", &[], &json!({"b": blocks}), &|_| write::Form::Block);
    assert_eq!(written, "a {\n  b {\n    c = 1\n  }\n}\n");
    assert_eq!(write::json(&blocks.to_string()), write::quoted(&blocks.to_string()));
}

#[test]
fn for_each_takes_the_set_of_another_resource_once_it_is_known() {
    let module = module("resource \"t\" \"n\" { for_each = t.made.names }").unwrap();
    let addresses = |names| {
        let made = json!({"names": wrap(json!(["set", "string"]), names)});
        let resources = &[("t.made".into(), Value::from_typed_json(&made, &json!("?")))].into();
        let scope = Scope { files: &files, resources, stand_in: &|_| Value::Unknown };
        let evaluation = module.resources().next().unwrap().evaluate(scope);
        evaluation.map(|it| it.instances.into_iter().map(|it| it.address).collect::<Vec<_>>())
    };
    assert_eq!(addresses(json!(["b", "a"])).unwrap(), [r#"t.n["a"]"#, r#"t.n["b"]"#]);
    assert_eq!(addresses(json!(["b", "?"])).unwrap_err().cause, "this is not known before apply");
}

#[test]
fn a_stand_in_lends_no_type_to_the_other_branch() {
    let expression = "[true ? [1] : local.l, local.l, true ? [1] : local.l]";
    let text = with_attribute(expression, "locals { l = [data.d.n.x] }");
    let evaluation = evaluate_with(&text, &|_| Value::String("?".into())).unwrap();
    assert_eq!(evaluation.instances[0].body.to_json(), Some(json!({"a": [[1], ["?"], [1]]})));
    assert_eq!(evaluation.open.len(), 1);
}

#[test]
fn ephemeral_resources_and_provider_functions_are_parsed_and_left_open() {
    let rest = "ephemeral \"e\" \"n\" {}\ndata \"d\" \"n\" {}\nresource \"t\" \"made\" {}";
    let text = with_attribute("[ephemeral.e.n.value, provider::p::f(t.made.id)]", rest);
    let module = module(&text).unwrap();
    assert_eq!(Vec::from_iter(module.mentioned_types()), ["d", "e", "t"]);
    assert_eq!(module.in_order().unwrap()[0].address(), "t.made");
    let open = evaluate(&text).unwrap().open;
    assert_eq!(open[0].problem.cause, "ephemeral.e.n.value comes from an ephemeral resource");
    assert_eq!(open[1].name, "provider::p::f()");
}

fn provider(text: &str) -> Result<ProviderConfig, Problem> {
    ProviderConfig::read(Source::new("p.tf", text), "pg", &files)
}

#[test]
fn a_provider_is_configured_by_its_block_without_an_alias() {
    let text = r#"provider "other" { host = var.missing }
provider "pg" { alias = "second" }
provider "pg" {
  version = "1.0"
  port    = var.port + 1
  tls { key = file(local.path) }
}
variable "port" { default = 1 }
locals { path = "./greeting.tpl" }
terraform {
  required_providers {
    other = "1.0"
    pg    = { source = "someone/pg" }
  }
}"#;
    let config = provider(text).unwrap();
    assert_eq!(config.body.to_json(), Some(json!({"port": 2, "tls": [{"key": "hello\n${who}"}]})));
    assert_eq!(config.source.as_deref(), Some("someone/pg"));
    assert_eq!(module(text).unwrap().provider_source("other"), None);
    let places = ["port", "tls", "host"].map(|name| config.problem(name, "x").to_string());
    assert_eq!(places, ["p.tf:5:3: x", "p.tf:6:3: x", "p.tf:3:1: x"]);
}

#[test]
fn a_missing_repeated_or_unknown_provider_configuration_is_refused_with_help() {
    for (text, start) in [
        ("", "p.tf:1:1: there is no `provider \"pg\"` block"),
        ("\nprovider \"pg\" { alias = \"a\" }", "p.tf:2:1: there is no"),
        ("provider \"pg\" {}\nprovider \"pg\" {}", "p.tf:2:1: the provider `pg` is configured"),
        ("variable \"v\" {}\nprovider \"pg\" { a = var.v }", "p.tf:2:21: var.v has no default"),
        ("provider \"pg\" { a = uuid() }", "p.tf:1:21: uuid() gives a new value"),
    ] {
        let problem = provider(text).unwrap_err();
        assert!(problem.to_string().starts_with(start) && problem.help.is_some(), "{problem}");
    }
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
