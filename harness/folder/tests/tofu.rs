//! Folders that the real program evaluates.

#[path = "support/folder.rs"]
mod folder;
mod support;

use folder::{Folder, task};
use permadiff_folder::{Assignment, Evaluation, Settings, evaluate};
use serde_json::{Value, json};

fn run_with(folder: &Folder, settings: &Settings) -> Evaluation {
    evaluate(&folder.tree(), settings, &support::Tofu).expect("an evaluation")
}

fn run(text: &str) -> Evaluation {
    run_with(&Folder::of(&[("main.tf", text)]), &Settings::default())
}

/// The value at `pointer` in each definition, after its condition if it has one.
fn values(evaluation: &Evaluation, pointer: &str) -> Vec<String> {
    assert!(evaluation.undecided.is_empty(), "{:?}", evaluation.undecided);
    let lines = evaluation.definitions.iter().map(|it| {
        let value = it.definition.task.pointer(pointer).unwrap_or(&Value::Null);
        let value = value.as_str().map_or(value.to_string(), str::to_owned);
        it.when.as_ref().map_or(value.clone(), |when| format!("{when}: {value}"))
    });
    lines.collect()
}

const IMAGE: &str = "/containerDefinitions/0/image";

#[test]
#[ignore = "needs tofu"]
fn values_have_terraforms_precedence_and_stay_text() {
    let names = ["a", "b", "c", "d", "e", "f"];
    let variables = names.map(|name| format!("variable \"{name}\" {{ default = \"default\" }}\n"));
    let image = format!("image = join(\" \", [var.{}])", names.join(", var."));
    let folder = Folder::of(&[
        ("main.tf", &(task("a", "", &image) + &variables.concat())),
        ("terraform.tfvars", "c = \"tfvars\"\nd = \"tfvars\""),
        ("x.auto.tfvars.json", r#"{"d": "${auto}", "e": "auto"}"#),
        ("prod.tfvars", "\u{feff}e = <<E\r\nfile\r\nE\r\nf = \"file\"\r\n"),
        ("unread.tfvars", "a = \"unread\""),
    ]);
    let settings = Settings {
        assignments: vec![
            Assignment::VarFile(folder.0.path().join("prod.tfvars")),
            Assignment::Var { name: "f".into(), value: "\"%{ flag }".into() },
        ],
        environment: ["TF_VAR_b", "TF_VAR_c"].map(|name| (name.into(), "env".into())).into(),
        ..Settings::default()
    };
    let evaluation = run_with(&folder, &settings);
    assert_eq!(values(&evaluation, IMAGE), ["default env tfvars ${auto} file\r\n \"%{ flag }"]);
    assert!(matches!(&evaluation.notes[..], [note] if note.contains("unread.tfvars is not read")));
}

#[test]
#[ignore = "needs tofu"]
fn modules_read_their_own_files_and_the_folder_stays_as_it_is() {
    let main = r#"terraform {
          backend "s3" {}
        }
        resource "a_b" "broken" { x = file("nowhere") }
        module "m" {
          source   = "./m"
          for_each = { x = 1, y = 2 }
          tag      = "${each.value}${trimspace(file("suffix"))}"
        }"#;
    let image = r#"image = templatefile("${path.module}/image.tpl", { tag = var.tag })"#;
    let module = task("a", "count = 1", image) + "variable \"tag\" {}";
    let folder = Folder::of(&[
        ("main.tf", main),
        ("suffix", "s\n"),
        ("m/main.tf", &module),
        ("m/image.tpl", "app:${tag}"),
    ]);
    let evaluation = run_with(&folder, &Settings::default());
    assert_eq!(values(&evaluation, IMAGE), ["app:1s", "app:2s"]);
    let address = evaluation.definitions[1].definition.name.as_deref();
    assert_eq!(address, Some("module.m[\"y\"].aws_ecs_task_definition.a[0]"));
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 3);
}

#[test]
#[ignore = "needs tofu"]
fn json_syntax_and_dynamic_blocks_are_evaluated() {
    let volumes = r#"cpu = local.cpu
        volume { name = "first" }
        dynamic "volume" {
          for_each = local.volumes
          iterator = it
          content { name = "${it.key}-${it.value}" }
        }"#;
    let locals = r#"{"locals": {"cpu": "${128 * 2}", "volumes": {"a": "$${b}\""}}}"#;
    let folder = Folder::of(&[("main.tf", &task("a", volumes, "")), ("l.tf.json", locals)]);
    let task = &run_with(&folder, &Settings::default()).definitions[0].definition.task;
    assert_eq!(task["volumes"], json!([{"name": "first"}, {"name": "a-${b}\""}]));
    assert_eq!(task["cpu"], "256");
}

#[test]
#[ignore = "needs tofu"]
fn every_way_of_choosing_is_tried_both_ways() {
    let conditions = [
        "var.text == \"prod\"",
        "lower(var.text) != \"prod\"",
        "contains([\"a\", \"b\"], var.text)",
        "lookup({ a = true }, var.text, false)",
        "startswith(var.text, \"p\")",
        "var.text == null",
        "var.switch",
        "var.number > 0",
        "length(var.list) == 0",
        "anytrue([for it in var.list : it == \"x\"])",
        "contains(keys(var.map), \"k\")",
        "can(var.map[\"k\"])",
        "var.object.size == null",
        "length(data.a_b.c.ids) == 0",
        "try(data.terraform_remote_state.s.outputs.x, null) == null",
        "length(a_b.counted) > 0",
        "terraform.workspace == \"prod\"",
        "jsondecode(jsonencode({ on = var.switch })).on",
        "merge({ on = true }, { for k, v in { on = var.switch } : k => v }).on",
    ];
    let mut text = r#"variable "text" { type = string }
        variable "switch" { type = bool }
        variable "number" { type = number }
        variable "list" { type = list(string) }
        variable "map" { type = map(string) }
        variable "object" { type = object({ size = optional(number) }) }
        resource "a_b" "counted" { count = var.number }
    "#
    .to_owned();
    for (index, condition) in conditions.iter().enumerate() {
        text += &task(&format!("t{index}"), &format!("cpu = {condition} ? 256 : 512"), "");
    }
    let evaluation = run(&text);
    assert!(evaluation.undecided.is_empty(), "{:?}", evaluation.undecided);
    for (index, condition) in conditions.iter().enumerate() {
        let own =
            evaluation.definitions.iter().filter(|it| it.body["family"] == format!("t{index}"));
        assert_eq!(own.filter(|it| it.when.is_some()).count(), 2, "{condition}");
    }
}

#[test]
#[ignore = "needs tofu"]
fn a_condition_in_a_template_is_tried_both_ways() {
    let main = task("a", "", "image = templatefile(\"t\", { on = var.on })") + "variable \"on\" {}";
    let folder = Folder::of(&[("main.tf", &main), ("t", "%{ if on }a%{ else }b%{ endif }")]);
    let evaluation = run_with(&folder, &Settings::default());
    assert_eq!(values(&evaluation, IMAGE), ["var.on = true: a", "var.on = false: b"]);
}

#[test]
#[ignore = "needs tofu"]
fn a_validation_limits_the_values_that_are_tried() {
    let variable = r#"variable "mode" {
          validation {
            condition     = contains(["host", "bridge"], var.mode)
            error_message = "No."
          }
        }"#;
    let evaluation = run(&(task("a", "network_mode = var.mode", "") + variable));
    let expected = ["var.mode = \"host\": host", "var.mode = \"bridge\": bridge"];
    assert_eq!(values(&evaluation, "/networkMode"), expected);
}

#[test]
#[ignore = "needs tofu"]
fn the_selected_workspace_is_used_and_without_one_each_that_is_named() {
    let main = task("a", "cpu = { dev = 256, prod = 512 }[terraform.workspace]", "");
    let expected = ["terraform.workspace = \"prod\": 512", "terraform.workspace = \"dev\": 256"];
    assert_eq!(values(&run(&main), "/cpu"), expected);
    let folder = Folder::of(&[("main.tf", &main), (".terraform/environment", "dev")]);
    assert_eq!(values(&run_with(&folder, &Settings::default()), "/cpu"), ["256"]);
}

#[test]
#[ignore = "needs tofu"]
fn a_failure_in_one_branch_is_not_hidden_by_the_other() {
    let evaluation = run(&(task("a", "cpu = var.on ? [][0] : 256", "") + "variable \"on\" {}"));
    assert!(evaluation.undecided[0].reason.starts_with("if var.on = true: "));
}

#[test]
#[ignore = "needs tofu"]
fn what_is_computed_from_a_made_up_value_is_made_up_too() {
    let text = task("a", "", "image = md5(var.x)") + &task("b", "cpu = substr(var.x, 0, 3)", "");
    let evaluation = run(&(text + "variable \"x\" {}"));
    assert_eq!(evaluation.definitions[0].definition.unknown, ["var.x"]);
    assert!(evaluation.undecided[0].reason.starts_with("var.x has no value, and cpu needs it"));
}

#[test]
#[ignore = "needs tofu"]
fn other_resources_give_what_is_written_and_the_rest_is_made_up() {
    let image = r#"image = "${a_b.c["k"].name}/${data.aws_region.r.name}/${data.template_file.t.rendered}""#;
    let others = r#"resource "a_b" "c" {
          for_each = toset(["k"])
          name     = "n-${each.key}"
          unused   = file("nowhere")
        }
        data "template_file" "t" {
          template = "$${x}"
          vars     = { x = 1 }
        }"#;
    let evaluation = run(&(task("a", "task_role_arn = module.far.role_arn", image) + others));
    assert_eq!(values(&evaluation, IMAGE), ["n-k/us-east-1/1"]);
    assert!(values(&evaluation, "/taskRoleArn")[0].starts_with("arn:aws:iam::"));
}

#[test]
#[ignore = "needs tofu"]
fn one_failure_names_its_line_and_stops_no_other_resource() {
    let text = task("bad", "", "image = file(\"nowhere\")")
        + &task("good", "", "")
        + &task("none", "count = 0", "");
    let evaluation = run(&text);
    assert_eq!(evaluation.definitions.len(), 1);
    assert!(evaluation.undecided[0].reason.contains("main.tf:5: "), "{:?}", evaluation.undecided);
    assert!(evaluation.notes[0].contains("none has no instances"));
}

#[test]
#[ignore = "needs tofu"]
fn a_sensitive_value_is_marked_and_kept_out_of_errors() {
    let variable = "variable \"key\" {\n default = \"hunter2\"\n sensitive = true\n}";
    let text =
        task("a", "", "image = var.key") + &task("b", "cpu = tonumber(nonsensitive(var.key))", "");
    let evaluation = run(&(text + variable));
    assert_eq!(evaluation.definitions[0].definition.sensitive, ["containerDefinitions"]);
    assert!(!evaluation.undecided[0].reason.contains("hunter2"));
}

#[test]
#[ignore = "needs tofu"]
fn only_the_values_that_really_recur_are_reported() {
    let members = "dockerLabels = { id = uuid(), day = formatdate(\"YYYY\", timestamp()) }";
    let others = r#"resource "a_b" "off" { x = local.on ? timestamp() : "" }
        resource "a_b" "daily" { x = formatdate("DD", plantimestamp()) }
        resource "a_b" "tagged" {
          tags = { for k, v in { At = timestamp(), Id = uuid() } : k => v }
          lifecycle { ignore_changes = [tags["At"]] }
        }
        locals { on = false }"#;
    let recurring = run(&(task("a", "", members) + others)).recurring;
    let found: Vec<_> = recurring
        .iter()
        .map(|it| format!("{} {}:{}", it.path, it.function, it.place.line))
        .collect();
    let labels = "container_definitions[0].dockerLabels";
    assert_eq!(
        found,
        [
            format!("{labels}.id uuid:5"),
            format!("{labels}.day timestamp:5"),
            "tags.Id uuid:11".to_owned()
        ]
    );
}

#[test]
#[ignore = "needs tofu"]
fn one_file_is_checked_with_the_values_of_the_others() {
    let other = task("b", "", "") + "locals { cpu = 512 }";
    let folder = Folder::of(&[("a.tf", &task("a", "cpu = local.cpu", "")), ("b.tf", &other)]);
    let settings = Settings { only: Some(folder.0.path().join("a.tf")), ..Settings::default() };
    assert_eq!(values(&run_with(&folder, &settings), "/cpu"), ["512"]);
}

#[test]
#[ignore = "needs tofu"]
fn a_value_that_is_unknown_in_every_plan_recurs_even_if_it_comes_out_the_same() {
    let evaluation = run("resource \"a_b\" \"c\" { x = timestamp() != \"\" ? 1 : 2 }");
    assert_eq!(evaluation.recurring[0].path.to_string(), "x");
}

#[test]
#[ignore = "needs tofu"]
fn a_made_up_value_that_has_no_effect_is_tried_once() {
    let others = "variable \"n\" { type = number }\nresource \"a_b\" \"c\" { count = var.n }";
    let evaluation = run(&(task("a", "cpu = { a = 256, b = a_b.c[*].id }.a", "") + others));
    assert_eq!(values(&evaluation, "/cpu"), ["256"]);
    assert!(evaluation.definitions[0].definition.unknown.is_empty());
}
