//! Tests that find the line of a value.

use crate::step::Step;
use crate::tree::tests::{address, folder, open, short};
use serde_json::{Value, json};

/// The places of `paths`, whose steps are joined with dots.
fn places(files: &[(&str, &str)], resource: &str, current: &Value, paths: &[&str]) -> Vec<String> {
    let folder = folder(files);
    let tree = open(&folder).unwrap();
    let step = |step: &str| step.parse().map_or_else(|_| Step::Key(step.into()), Step::Index);
    let place = |path: &&str| {
        let path: Vec<_> = path.split('.').map(step).collect();
        tree.locate(&address(resource), current, &path).map_or("none".into(), |it| short(&it))
    };
    paths.iter().map(place).collect()
}

#[test]
fn blocks_of_a_set_are_found_by_their_content() {
    let main = r#"resource "t" "n" {
  rule {
    name = "${var.prefix}-web"
  }
  rule {
    name = "${var.prefix}-db"
  }
  dynamic "rule" {
    for_each = var.more
    content {
      name = rule.value
    }
  }
}"#;
    let current = json!({"rule": [{"name": "x-db"}, {"name": "other"}, {"name": "x-web"}]});
    let paths = ["rule.0.name", "rule.1.name", "rule.2.name", "rule.0.unset", "unset"];
    let expected = ["main.tf:6", "main.tf:11", "main.tf:3", "main.tf:5", "main.tf:1"];
    assert_eq!(places(&[("main.tf", main)], "t.n", &current, &paths), expected);
}

#[test]
fn a_path_runs_through_locals_and_jsonencode() {
    let main = "resource \"t\" \"n\" {\n  text = jsonencode([local.all.web, var.other])\n}";
    let locals = "locals {\n  all = {\n    web = {\n      Name = \"web\"\n    }\n  }\n}";
    let current = json!({"text": r#"[{"name": "a"}, {"name": "web"}]"#});
    let found = places(
        &[("main.tf", main), ("locals.tf", locals)],
        "t.n",
        &current,
        &["text.1.name", "text.0.name"],
    );
    assert_eq!(found, ["locals.tf:4", "main.tf:2"]);
}

#[test]
fn a_path_runs_into_heredocs_files_and_templates() {
    let main = r#"resource "t" "n" {
  a = <<-END
    {"x": ${var.x},
     "y": 2}
  END
  b = file("plain.json")
  c = templatefile("${path.module}/t.tpl", {})
  d = data.template_file.t.rendered
  e = file("missing.json")
}
data "template_file" "t" { template = file("${path.module}/t.tpl") }"#;
    let template = "{\n%{ if x }\"x\": 1,%{ endif }\n\"z\": ${z},\n\"y\": 2}";
    let files = [("main.tf", main), ("plain.json", "{\"x\": 1,\n\"y\": 2}"), ("t.tpl", template)];
    let text = r#"{"x": 1, "y": 2}"#;
    let current = json!({"a": text, "b": text, "c": text, "d": text, "e": text});
    let found = places(&files, "t.n", &current, &["a.y", "b.y", "c.y", "d.y", "e.y"]);
    assert_eq!(found, ["main.tf:4", "plain.json:2", "t.tpl:4", "t.tpl:4", "main.tf:9"]);
}

#[test]
fn a_value_of_a_downloaded_module_is_placed_in_its_call() {
    let files = [
        (
            "main.tf",
            "\nmodule \"m\" {\n  source = \"x/y/z\"\n  size = 1\n}\nmodule \"gone\" { source = \"x/y/z\" }",
        ),
        (
            ".terraform/modules/modules.json",
            r#"{"Modules": [{"Key": "m", "Dir": ".terraform/m"}]}"#,
        ),
        (".terraform/m/inner.tf", "resource \"t\" \"n\" {\n  a = var.size\n  b = 2\n}"),
    ];
    let current = json!({"a": 1, "b": 2});
    assert_eq!(places(&files, "module.m.t.n", &current, &["a", "b"]), ["main.tf:4", "main.tf:2"]);
    assert_eq!(places(&files, "module.gone.t.n", &current, &["a"]), ["main.tf:6"]);
    assert_eq!(places(&files, "t.n", &current, &["a"]), ["none"]);
}

#[test]
fn in_json_syntax_the_place_is_that_of_the_attribute() {
    let main = "{\"resource\": {\"t\": {\"n\": {\n\"a\": [\n\"${var.x}\"]}}}}";
    let found = places(&[("main.tf.json", main)], "t.n", &json!({"a": [1]}), &["a.0"]);
    assert_eq!(found, ["main.tf.json:2"]);
}

#[test]
fn locals_that_refer_to_themselves_end_the_search() {
    let main = r#"resource "t" "n" {
  a = local.a
  b = local.b
  c = local.c
}
locals {
  a = local.a
  b = jsonencode(local.b)
  c = [local.c, local.c]
}"#;
    let current = json!({"a": [1], "b": "[1]", "c": [[1], [2]]});
    let found = places(&[("main.tf", main)], "t.n", &current, &["a.0", "b.0", "c.0.0"]);
    assert_eq!(found, ["main.tf:2", "main.tf:8", "main.tf:9"]);
}
