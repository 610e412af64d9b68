//! Tests that load folders.

use super::*;
use crate::step::Step;
use tempfile::TempDir;

pub(crate) fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

pub(crate) fn open(folder: &TempDir) -> Result<Tree, Problem> {
    Tree::load_with_data_dir(folder.path(), Dialect::OpenTofu, Path::new(".terraform"))
}

fn load(files: &[(&str, &str)]) -> Tree {
    open(&folder(files)).unwrap()
}

pub(crate) fn address(text: &str) -> Address {
    Address::parse(text).unwrap()
}

/// `NAME:LINE`, without the folders.
pub(crate) fn short(place: &Place) -> String {
    format!("{}:{}", place.file.file_name().unwrap().display(), place.line)
}

fn value(block: &Block, name: &str) -> String {
    block.attribute(name).unwrap().value.to_string().trim().to_owned()
}

#[test]
fn tofu_files_hide_their_namesakes_from_opentofu_alone() {
    let names = ["a.tf", "a.tofu", "a.tf.json", "b.tf.json", "b.tofu.json", "a_override.tf"];
    let skipped = [".c.tf", "c.tf~", "#c.tf#", "c.tfvars", "d.tf/e.tf"];
    let folder = folder(&names.iter().chain(&skipped).map(|it| (*it, "")).collect::<Vec<_>>());
    let read = |dialect: Dialect| {
        let paths = dialect.files(folder.path()).unwrap();
        paths.iter().map(|it| it.file_name().unwrap().display().to_string()).collect::<Vec<_>>()
    };
    assert_eq!(read(Dialect::OpenTofu), ["a.tf.json", "a.tofu", "b.tofu.json", "a_override.tf"]);
    assert_eq!(read(Dialect::Terraform), ["a.tf", "a.tf.json", "b.tf.json", "a_override.tf"]);
}

#[cfg(unix)]
#[test]
fn a_linked_file_is_read() {
    let folder = folder(&[("shared/x.tf", "locals {\n  a = 1\n}\n")]);
    std::os::unix::fs::symlink("shared/x.tf", folder.path().join("main.tf")).unwrap();
    assert_eq!(short(&open(&folder).unwrap().root().locals["a"].place()), "main.tf:2");
}

#[test]
fn overrides_replace_attributes_and_blocks_but_merge_lifecycle() {
    let main = r#"resource "t" "n" {
  a = 1
  b = 2
  rule { x = 1 }
  dynamic "rule" {}
  kept {}
  lifecycle { ignore_changes = [a] }
}
locals { l = 1 }
"#;
    let over = r#"resource "t" "n" {
  b = 3
  rule { x = 2 }
  lifecycle { prevent_destroy = true }
}
locals { l = 2 }
provider "p" {}
"#;
    let json = r#"{"resource": {"t": {"n": {"kept": [{"y": 1}]}}}}"#;
    let tree = load(&[("main.tf", main), ("a_override.tf", over), ("override.tf.json", json)]);
    let block = tree.resource(&address("t.n")).unwrap();
    let places: Vec<_> = block.attributes.iter().map(|it| short(&it.place())).collect();
    assert_eq!(places, ["main.tf:2", "a_override.tf:2", "override.tf.json:1"]);
    let places: Vec<_> = block.blocks.iter().map(|it| short(&it.place())).collect();
    assert_eq!(places, ["main.tf:7", "a_override.tf:3"]);
    assert_eq!(block.blocks[0].attributes.len(), 2);
    assert_eq!(short(&tree.root().locals["l"].place()), "a_override.tf:6");
}

#[test]
fn json_syntax_gives_templates_references_and_literal_defaults() {
    let text = r#"{
  "//": "A comment.",
  "variable": {"v": {"type": "list(string)", "default": ["${x}"]}},
  "resource": {"t": {"n": {
    "//": "Another.",
    "a": "${var.v}",
    "b": "x-${var.v[0]} \"$${y}\"",
    "c": {"${local.k}": -1.5},
    "depends_on": ["t.m"],
    "dynamic": {"rule": {"for_each": [], "content": {"x": 1}}},
    "lifecycle": {"ignore_changes": ["tags[\"a\"]"]}
  }}}
}"#;
    let tree = load(&[("main.tf.json", text)]);
    let (variable, block) = (&tree.root().variables["v"], &tree.root().resources["t.n"]);
    assert_eq!(value(variable, "type"), "list(string)");
    assert_eq!(value(variable, "default"), r#"["$${x}"]"#);
    assert_eq!(value(block, "a"), "var.v");
    assert_eq!(value(block, "b"), r#""x-${var.v[0]} \"$${y}\"""#);
    assert_eq!(value(block, "c"), "{(local.k) = -1.5,}");
    assert_eq!(value(block, "depends_on"), "[t.m]");
    assert_eq!(block.blocks[0].generated_type(), "rule");
    assert!(block.ignore_changes().covers(&[Step::Key("tags".into()), Step::Key("a".into())]));
    assert_eq!(short(&block.attribute("b").unwrap().place()), "main.tf.json:7");
    assert!(
        hcl_edit::parser::parse_body(
            &hcl_edit::structure::Body::from_iter([block.to_hcl()]).to_string()
        )
        .is_ok()
    );
}

#[test]
fn a_bad_file_is_an_error_with_its_place() {
    let deep = format!("{{\"locals\": {{\"a\": {}{}}}}}", "[".repeat(400), "]".repeat(400));
    let cases = [
        ("a.tf", "locals {\n  a = = 1\n}\n".to_owned(), 2),
        ("a.tf", "variable \"a\" {}\nvariable \"a\" {}\n".to_owned(), 2),
        ("a.tf", "\nresource \"a\" {}\n".to_owned(), 2),
        ("a.tf", format!("locals {{\n a = {}", "[".repeat(100_000)), 2),
        ("override.tf", "\n\nresource \"a\" \"b\" {}\n".to_owned(), 3),
        ("a.tf.json", "{\n\"locals\": {\"a\": 1,}}".to_owned(), 2),
        ("a.tf.json", "[".repeat(100_000), 1),
        ("a.tf.json", deep, 1),
    ];
    for (name, text, line) in cases {
        let problem = open(&folder(&[(name, &text)])).unwrap_err();
        assert!(problem.file.unwrap().ends_with(name));
        assert_eq!(problem.place.unwrap().line, line, "{}", problem.cause);
    }
}

#[test]
fn each_path_to_a_download_leads_to_its_own_copy() {
    let manifest = r#"{"Modules": [
      {"Key": "a.r", "Source": "x/y/z", "Dir": ".terraform/modules/a.r"},
      {"Key": "b.r", "Source": "x/y/z", "Dir": ".terraform/modules/b.r"},
      {"Key": "gone", "Source": "x/y/z", "Dir": ".terraform/modules/gone"}]}"#;
    let tree = load(&[
        ("main.tf", "module \"a\" { source = \"./m\" }\nmodule \"b\" { source = \"./m/\" }"),
        ("m/main.tf", "module \"r\" { source = \"x/y/z\" }"),
        (".terraform/modules/modules.json", manifest),
        (".terraform/modules/a.r/a.tf", "resource \"t\" \"n\" {}"),
        (".terraform/modules/b.r/b.tf", "resource \"t\" \"n\" {}"),
        (".terraform/modules/gone/c.tf", ""),
    ]);
    let second = address("module.b[\"k\"].module.r[0].t.n[1]");
    assert_eq!(short(&tree.resource(&second).unwrap().place()), "b.tf:1");
    assert!(tree.module_of(&second).unwrap().is_downloaded);
    assert_eq!(tree.called_folders().count(), 3);
}

#[test]
fn a_module_that_cannot_be_had_is_recorded_on_its_call() {
    let main = r#"module "a" { source = "x/y/z" }
module "b" { source = "./broken" }
module "c" { source = "./" }
module "d" { source = "./none" }
"#;
    let tree = load(&[("main.tf", main), ("broken/main.tf", "a {")]);
    let reasons: Vec<_> = tree.missing_modules().map(|(_, why)| why.to_string()).collect();
    let expected = ["is not installed", "main.tf:1:", "calls itself", "there is no folder"];
    assert_eq!(reasons.len(), expected.len());
    for (reason, expected) in reasons.iter().zip(expected) {
        assert!(reason.contains(expected), "{reason}");
    }
}

#[test]
fn a_folder_is_read_once_however_many_paths_lead_to_it() {
    let calls =
        |to| format!("module \"a\" {{ source = \"{to}\" }}\nmodule \"b\" {{ source = \"{to}\" }}");
    let mut files = vec![("main.tf".to_owned(), calls("./0".to_owned()))];
    files.extend((0..50).map(|n| (format!("{n}/main.tf"), calls(format!("../{}", n + 1)))));
    let files: Vec<_> = files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
    assert_eq!(load(&files).called_folders().count(), 50);
}

#[test]
fn version_constraints_come_from_all_modules_under_any_local_name() {
    let main = r#"terraform {
  required_providers {
    cloud = { source = "Hashicorp/AWS", version = "~> 5.0" }
    other = { source = "acme/aws", version = "1" }
  }
}
module "m" { source = "./m" }
"#;
    let old = "terraform {\n required_providers { aws = \">= 4\" }\n}\nprovider \"aws\" { version = \"< 6\" }";
    let tree = load(&[("main.tf", main), ("m/main.tf", old)]);
    let found = tree.version_constraints("registry.opentofu.org/hashicorp/aws");
    assert_eq!(found.iter().map(|(it, _)| *it).collect::<Vec<_>>(), ["~> 5.0", ">= 4", "< 6"]);
}

#[test]
fn ignore_changes_gives_paths_or_all() {
    let text = r#"resource "t" "all" {
  lifecycle { ignore_changes = all }
}
resource "t" "some" {
  lifecycle { ignore_changes = [a[0].b, "c"] }
}"#;
    let tree = load(&[("main.tf", text)]);
    let key = |name: &str| Step::Key(name.into());
    let paths = vec![vec![key("a"), Step::Index(0), key("b")], vec![key("c")]];
    assert_eq!(tree.root().resources["t.all"].ignore_changes(), IgnoreChanges::All);
    assert_eq!(tree.root().resources["t.some"].ignore_changes(), IgnoreChanges::Paths(paths));
}

#[test]
fn an_address_prints_as_it_was_read() {
    for text in ["t.n", "data.t.n[0]", r#"module.a["x.\"]$${y}"].module.b[0].t.n["k"]"#] {
        assert_eq!(address(text).to_string(), text);
    }
    for text in ["", "t", "module.a", "data.t", "t.n.x", "t[0].n", "t.n[0][1]", "t.n[x]"] {
        assert!(Address::parse(text).is_err(), "{text}");
    }
}
