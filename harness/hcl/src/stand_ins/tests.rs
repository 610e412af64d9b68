use crate::text::Problem;
use crate::{Evaluation, Module, Scope, Source, Value};
use serde_json::json;
use std::collections::BTreeMap;

/// Evaluates a resource with this `body`. The stand-in for `NAME` is `<NAME>`.
fn evaluate(body: &str, rest: &str) -> Result<Evaluation, Problem> {
    let text = format!(
        "resource \"t\" \"n\" {{\n{body}\n}}\nvariable \"x\" {{}}\nlocals {{ x = var.x }}\n{rest}"
    );
    let module = Module::parse([Source::new("main.tf", &text)]).unwrap();
    let stand_in = &|name: &str| Value::String(format!("<{name}>"));
    let files = &|_: &str| Err("no such file".to_owned());
    module.resources().next().unwrap().evaluate(Scope {
        files,
        resources: &BTreeMap::new(),
        stand_in,
    })
}

fn value(expression: &str) -> serde_json::Value {
    let evaluation = evaluate(&format!("a = {expression}"), "").unwrap();
    evaluation.instances[0].body.to_json().unwrap()["a"].take()
}

#[test]
fn a_stand_in_never_picks_a_branch() {
    for test in [
        "var.x",
        "var.x == \"prod\"",
        "var.x == null",
        "!(\"a${var.x}\" != \"ab\")",
        "contains([\"a\"], var.x)",
        "contains([var.x], \"a\")",
        "startswith(var.x, \"a\")",
        "length(var.x) > 0",
        "length(compact([var.x])) > 0",
        "lookup({ a = true }, var.x, false)",
        "lookup({ (var.x) = true }, \"a\", false)",
        "try({ a = true }[var.x], false)",
        "try(local.x.on, false)",
        "try(jsondecode(var.x).on, false)",
        "try(var.x ? true : true, false)",
        "can(local.x.on)",
        "[for it in [var.x] : it == \"a\"][0]",
    ] {
        let problem = evaluate(&format!("a = {test} ? 1 : 2"), "").unwrap_err();
        assert!(
            problem.cause.starts_with("var.x has no default, and it decides"),
            "{test}: {problem}"
        );
    }
}

#[test]
fn a_stand_in_never_decides_how_many_there_are() {
    for body in [
        "count = var.x",
        "count = var.x == \"a\" ? 1 : 0",
        "a = [for it in var.x : it]",
        "a = [for it in split(\",\", var.x) : it]",
        "a = [for it in [1] : it if var.x]",
        "a = \"%{ if var.x != \"\" }a%{ endif }\"",
        "dynamic \"b\" {\nfor_each = local.x[*]\ncontent {}\n}",
    ] {
        assert!(evaluate(body, "").unwrap_err().cause.starts_with("var.x has no"), "{body}");
    }
    let problem = evaluate("a = terraform.workspace == \"prod\" ? 1 : 2", "").unwrap_err();
    assert!(problem.cause.starts_with("terraform.workspace "), "{problem}");
}

#[test]
fn what_is_made_from_a_stand_in_is_another() {
    for made in ["var.x / 2", "base64encode(var.x)", "substr(var.x, 0, 2)", "merge(var.x, {})"] {
        assert_eq!(value(made), "<value 1 made from var.x>", "{made}");
    }
    let three = value("[var.x + 1, var.x + 2, var.x + 1]");
    assert!(three[0] != three[1] && three[0] == three[2]);
}

#[test]
fn a_stand_in_that_is_only_moved_decides_nothing() {
    assert_eq!(
        value("merge({ a = var.x }, { b = length([var.x]) })"),
        json!({"a": "<var.x>", "b": 1})
    );
    assert_eq!(value("replace(\"a ${var.x}\", \"a \", \"b \")"), "b <var.x>");
    assert_eq!(value("try({ a = var.x }.b, 1)"), 1);
    assert_eq!(value("[var.x] == null ? 1 : 2"), 2);
    assert_eq!(value("[true ? 1 : (var.x ? 2 : 3), try([][0], 4)]"), json!([1, 4]));
    assert_eq!(value("[for it in [var.x] : true ? 1 : it]"), json!([1]));
}

const SECRET: &str =
    "variable \"s\" {\nsensitive = true\ndefault = \"{\\\"k\\\": \\\"s3cr3t\\\"}\"\n}";

#[test]
fn no_problem_quotes_a_sensitive_key_or_path() {
    for expression in ["{ a = 1 }[var.s]", "{ a = 1 }[jsondecode(var.s).k]", "file(var.s)"] {
        let problem = evaluate(&format!("a = {expression}"), SECRET).unwrap_err();
        assert!(!problem.to_string().contains("s3cr3t"), "{problem}");
    }
}

#[test]
fn what_is_made_from_a_sensitive_value_is_sensitive() {
    for (expression, made) in [
        ("jsondecode(var.s).k", "s3cr3t"),
        ("upper(jsondecode(var.s).k)", "S3CR3T"),
        ("substr(\"a${var.s}\", 8, 4)", "s3cr"),
        ("[for key, _ in sensitive({ hidden = 1 }) : key]", "hidden"),
        ("keys(sensitive({ hidden = 1 }))", "hidden"),
    ] {
        let sensitive = evaluate(&format!("a = {expression}"), SECRET).unwrap().sensitive;
        let mut all = sensitive.iter().flat_map(|it| it.children().chain([it]));
        assert!(all.any(|it| *it == Value::string(made)), "{expression}: {sensitive:?}");
    }
}

#[test]
fn looking_up_every_key_of_a_large_map_is_within_the_limits() {
    let entries: String = (0..3000).map(|n| format!("k{n} = {n}\n")).collect();
    let body = "a = [for key in keys(local.m) : lookup(local.m, key, 0)]";
    assert!(evaluate(body, &format!("locals {{\nm = {{\n{entries}}}\n}}")).is_ok());
}

#[test]
fn one_open_key_into_two_maps_gives_two_stand_ins() {
    let maps = "locals {\n  one = { a = 1 }\n  two = { a = 2 }\n}";
    let body =
        "a = lookup(local.one, var.x)\nb = lookup(local.two, var.x)\nc = lookup(local.one, var.x)";
    let body = evaluate(body, maps).unwrap().instances.remove(0).body;
    assert_ne!(body.get("a"), body.get("b"));
    assert_eq!(body.get("a"), body.get("c"));
}

#[test]
fn a_miss_in_a_map_with_an_open_key_decides_nothing() {
    let rest = r#"locals { all = jsondecode("{\"m\": {\"${var.x}\": true}}") }"#;
    for test in ["lookup(local.all.m, \"a\", false)", "try(local.all.m[\"a\"], false)"] {
        let problem = evaluate(&format!("a = {test} ? 1 : 2"), rest).unwrap_err();
        assert!(problem.cause.contains("decides the result"), "{test}: {problem}");
    }
}
