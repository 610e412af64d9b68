use super::*;
use crate::input::{CONTAINERS, is_loaded};
use permadiff_engine::path::{Path, Step};
use serde_json::json;

fn configure(main: &str, included: &'static str) -> Result<Input, Problem> {
    let reader = |_: &str| Ok(included.into());
    assert!(is_configuration(main.as_bytes()));
    parse_configuration(&[("main.tf".into(), main.into())], None, ("", &reader))
}

fn resource(containers: &str) -> String {
    format!(
        "resource \"aws_ecs_task_definition\" \"a\" {{\n  family = \"f\"\n  \
         container_definitions = {containers}\n}}\n"
    )
}

#[test]
fn a_member_is_located_wherever_the_configuration_writes_it() {
    let json = "[{\n\"name\": \"a\",\n\"cpu\": ${1}\n}]\n";
    let cpu = Path(vec![Step::Key(CONTAINERS.into()), Step::Index(0), Step::Key("cpu".into())]);
    for (containers, expected) in [
        ("jsonencode([{\nname = \"a\"\ncpu = 1\n}])".to_owned(), "main.tf:5"),
        (format!("<<-JSON\n{json}JSON"), "main.tf:6"),
        ("templatefile(\"${path.module}/c.json\", {})".to_owned(), "c.json:3"),
    ] {
        let definition = configure(&resource(&containers), json).unwrap().definitions.remove(0);
        assert_eq!(cpu.get(&definition.task), Some(&json!(1)));
        assert_eq!(definition.locate(&cpu).unwrap().to_string(), expected);
    }
    let problem = configure(&resource("file(\"c.json\")"), "[\n{},\n]").unwrap_err();
    assert!(
        problem.to_string().starts_with("c.json:2:3: this is not JSON: trailing commas"),
        "{problem}"
    );
}

#[test]
fn open_text_and_numbers_get_stand_ins_and_an_open_list_is_skipped() {
    let open =
        resource("jsonencode([{ image = \"${aws_ecr_repository.r.url}:1\", cpu = var.cpu }])");
    let definition = configure(&open, "").unwrap().definitions.remove(0);
    assert_eq!(
        definition.task[CONTAINERS],
        json!([{"cpu": 10, "image": "aws-ecr-repository-r-url:1"}])
    );
    assert_eq!(definition.unknown, ["aws_ecr_repository.r.url", "var.cpu"]);
    let input = configure(&resource("jsonencode([{ environment = var.all }])"), "").unwrap();
    assert!(input.skipped[0].reason.ends_with("container_definitions[].environment needs it"));
}

#[test]
fn what_evaluation_cannot_be_sure_of_is_skipped_with_its_cause() {
    for (value, cause) in [
        ("timestamp()", "timestamp() gives a new value in every run"),
        ("sha256(plantimestamp())", "plantimestamp() gives"),
        ("uuid()", "uuid() gives"),
        ("bcrypt(\"a\")", "bcrypt() gives"),
        ("title(\"a\")", "the function `title` is not supported"),
        ("fileexists(\"a\") ? 1 : 2", "the function `fileexists` is not supported"),
        ("data.a.b.c == \"d\" ? 1 : 2", "data.a.b.c comes from a data source, and it decides"),
    ] {
        let input =
            configure(&resource(&format!("jsonencode([{{ image = {value} }}])")), "").unwrap();
        let ([], [skipped]) = (&input.definitions[..], &input.skipped[..]) else {
            panic!("{input:?}")
        };
        assert!(
            skipped.reason.starts_with("main.tf:3:") && skipped.reason.contains(cause),
            "{skipped:?}"
        );
    }
}

#[test]
fn a_stray_key_in_a_container_and_ignored_changes_are_noted() {
    let containers = "jsonencode([{ networkMode = 1 }])\nlifecycle { ignore_changes = all }";
    let input = configure(&resource(containers), "").unwrap();
    assert_eq!((input.definitions.len(), input.notes.len()), (1, 2), "{input:?}");
}

#[test]
fn a_module_or_a_file_that_is_not_read_never_passes_in_silence() {
    let skipped = |name: &str, text: &str| {
        assert!(is_loaded(name), "{name}");
        let files = [("main.tf".into(), resource("\"[{}]\"").into()), (name.into(), text.into())];
        let input = parse_configuration(&files, None, ("", &|_: &str| Ok(Vec::new()))).unwrap();
        input.skipped.into_iter().map(|skipped| skipped.name).collect::<Vec<_>>()
    };
    for name in ["override.tf", "a_override.tf", "a.tofu", "a.tf.json", "terraform.tfvars.json"] {
        assert_eq!(skipped(name, "variable \"a\" {}"), [name, "aws_ecs_task_definition.a"]);
    }
    assert!(skipped("backend_override.tf", "terraform {}").is_empty());
    assert_eq!(skipped("calls.tf", "module \"m\" {}"), ["module.m"]);
}
