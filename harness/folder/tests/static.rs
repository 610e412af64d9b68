//! What is found without running anything.

#[path = "support/folder.rs"]
mod folder;

use folder::{Folder, task};
use permadiff_common::{Error, Result};
use permadiff_folder::{
    Assignment, Output, Runner, Settings, beyond_the_evaluator, evaluate, impure_calls,
};
use permadiff_hcl::Address;
use std::path::Path;

struct Absent;

impl Runner for Absent {
    fn run(&self, _: &Path, _: &[&str], _: &[(&str, &str)]) -> Result<Output> {
        Err(Error::Environment("nothing should run".to_owned()))
    }
}

/// Each call that reaches `a_b.c`, with a question mark if it is not certain.
fn calls(files: &[(&str, &str)]) -> Vec<String> {
    let address = Address::parse("a_b.c").expect("an address");
    let calls = impure_calls(&Folder::of(files).tree(), &address).into_iter();
    let mark = |is_certain| if is_certain { "" } else { "?" };
    calls
        .map(|it| format!("{} {}:{}{}", it.path, it.function, it.place.line, mark(it.is_certain)))
        .collect()
}

fn calls_in(body: &str, others: &str) -> Vec<String> {
    calls(&[("main.tf", &format!("resource \"a_b\" \"c\" {{\n{body}\n}}\n{others}\n"))])
}

fn reason(text: &str) -> String {
    let evaluation =
        evaluate(&Folder::of(&[("main.tf", text)]).tree(), &Settings::default(), &Absent);
    evaluation.expect("no run").undecided.remove(0).reason
}

#[test]
fn a_call_is_traced_through_locals_and_modules() {
    let main = "module \"m\" {\n source = \"./m\"\n at = local.now\n}\nlocals { now = timestamp() }
        resource \"a_b\" \"c\" {\n tags = module.m.tags\n name = module.m.tags.Name\n}";
    let module = "variable \"at\" {}\noutput \"tags\" { value = { Name = \"n\", At = var.at } }";
    assert_eq!(calls(&[("main.tf", main), ("m/main.tf", module)]), ["tags.At timestamp:5"]);
}

#[test]
fn a_call_behind_a_condition_is_not_certain() {
    assert_eq!(calls_in("x = var.on ? uuid() : null", ""), ["x uuid:2?"]);
}

#[test]
fn a_call_in_a_nested_block_has_its_path_and_line() {
    assert_eq!(calls_in("rule {\n}\nrule {\n x = bcrypt(\"p\")\n}", ""), ["rule[1].x bcrypt:5"]);
}

#[test]
fn a_call_in_a_template_has_the_line_of_the_template() {
    let main = "resource \"a_b\" \"c\" { x = templatefile(\"${path.module}/t.tpl\", {}) }";
    assert_eq!(calls(&[("main.tf", main), ("t.tpl", "\n\n${timestamp()}\n")]), ["x timestamp:3"]);
}

#[test]
fn a_call_whose_result_is_never_compared_is_not_reported() {
    for body in [
        "tags = merge({ A = 1 }, { At = timestamp() })\nlifecycle { ignore_changes = [tags[\"At\"]] }",
        "x = uuid()\nlifecycle { ignore_changes = all }",
        "password_wo = uuid()",
        "provisioner \"local-exec\" { command = timestamp() }",
        "x = time_static.t.rfc3339",
        "x = a_b.held.name",
        "x = { a = timestamp(), b = 1 }.b",
    ] {
        let others = "resource \"time_static\" \"t\" { rfc3339 = timestamp() }
            resource \"a_b\" \"held\" {\n name = uuid()\n lifecycle { ignore_changes = [name] }\n}";
        assert_eq!(calls_in(body, others), [""; 0], "{body}");
    }
}

#[test]
fn locals_that_refer_to_each_other_end_the_trace() {
    let locals = "locals {\n a = local.b.x\n b = local.a.y\n}\n";
    assert_eq!(calls_in("x = local.a", locals), [""; 0]);
    assert!(reason(&(task("a", "cpu = local.a", "") + locals)).contains("refers to itself"));
}

#[test]
fn a_value_that_no_sample_covers_is_named() {
    for (ty, expression, expected) in [
        ("string", "split(\",\", var.x)", "split() needs it"),
        ("string", "try(jsondecode(var.x).y, [])", "what it decodes to matters"),
        ("any", "[for it in var.x : it.name]", "no type says what it holds"),
        ("number", "var.x > 512 ? [\"a\"] : []", "a comparison needs it"),
        ("list(string)", "length(var.x) == 3 ? [\"a\"] : []", "length() needs it"),
    ] {
        let variable = format!("variable \"x\" {{ type = {ty} }}");
        let reason = reason(&(task("a", "", &format!("command = {expression}")) + &variable));
        assert_eq!(
            reason,
            format!("var.x has no value, and {expected}; give it with --var or --var-file")
        );
    }
}

#[test]
fn a_module_that_is_not_installed_is_undecided() {
    assert!(reason("module \"m\" { source = \"a/b/aws\" }").contains("tofu get"));
}

#[test]
fn a_value_that_would_break_out_of_its_place_is_refused() {
    let tree = Folder::of(&[("main.tf", "variable \"x\" { type = list(string) }")]).tree();
    for (name, value) in [("x", "[])\n}\nlocals {\n a = (1"), ("undeclared", "1")] {
        let assignments = vec![Assignment::Var { name: name.into(), value: value.into() }];
        let result = evaluate(&tree, &Settings { assignments, ..Settings::default() }, &Absent);
        assert!(matches!(result, Err(Error::Usage(_))));
    }
}

#[test]
fn the_built_in_evaluator_is_trusted_only_with_plain_files_of_the_root_module() {
    let main = task("plain", "", "")
        + &task("sized", "cpu = var.cpu", "")
        + "variable \"cpu\" { default = 256 }
        module \"m\" { source = \"./m\" }\nmodule \"far\" { source = \"a/b/aws\" }";
    let folder = Folder::of(&[
        ("main.tf", &main),
        ("override.tf", "variable \"cpu\" { default = 512 }"),
        ("b.tofu", &task("tofu", "", "")),
        ("m/main.tf", &task("inner", "", "")),
    ]);
    let beyond = beyond_the_evaluator(&folder.tree());
    let names: Vec<_> = beyond.iter().filter_map(|it| it.address.rsplit('.').next()).collect();
    assert_eq!(names, ["tofu", "sized", "inner", "far"]);
}
