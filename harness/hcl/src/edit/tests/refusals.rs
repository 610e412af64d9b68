//! Tests of changes that get advice and no edit.

use super::*;

#[track_caller]
fn advice(files: &[(&str, &str)], current: Value, wanted: Value) -> (Reason, String, String) {
    let advice = edit_files(files, &current, &wanted).unwrap_err();
    (advice.reason, short(&advice.place.unwrap()), advice.expression.unwrap_or_default())
}

#[track_caller]
fn reason(body: &str, current: Value, wanted: Value) -> Reason {
    advice(&[("main.tf", &resource(body))], current, wanted).0
}

#[test]
fn an_expression_is_neither_replaced_nor_removed() {
    for source in
        ["var.a", "upper(\"x\")", "true ? \"X\" : 2", "\"X${var.a}\"", "[for x in y : x][0]"]
    {
        let main = resource(&format!("\n  b = 1\n  a = {source}\n"));
        for wanted in [json!({"b": 2, "a": "x"}), json!({"b": 2})] {
            let found = advice(&[("main.tf", &main)], json!({"b": 1, "a": "X"}), wanted);
            assert_eq!(found, (Reason::Expression, "main.tf:3".into(), source.into()));
        }
    }
}

#[test]
fn a_generated_block_gets_advice_with_the_start_of_its_source() {
    let main = resource("\n  rule { x = 1 }\n  dynamic \"rule\" {\n    content { x = 2 }\n  }\n");
    let (current, wanted) =
        (json!({"rule": [{"x": 1}, {"x": 2}]}), json!({"rule": [{"x": 1}, {"x": 3}]}));
    let expected = (Reason::Expression, "main.tf:3".into(), "dynamic \"rule\" {…".into());
    assert_eq!(advice(&[("main.tf", &main)], current, wanted), expected);
}

#[test]
fn a_literal_that_is_not_the_planned_one_is_left_and_not_quoted() {
    let found =
        advice(&[("main.tf", &resource(" a = \"secret\" "))], json!({"a": "x"}), json!({"a": "y"}));
    assert_eq!(found, (Reason::Differs, "main.tf:1".into(), String::new()));
    assert_eq!(reason(" a = [1, 2] ", json!({"a": [1]}), json!({"a": [1, 3]})), Reason::Differs);
    assert_eq!(reason(" a = [] ", json!({"a": [1]}), json!({"a": [1, 3]})), Reason::Differs);
    assert_eq!(reason(" a = \"x\" ", json!({"a": ["x"]}), json!({"a": ["y"]})), Reason::Differs);
}

#[test]
fn one_of_two_items_that_cannot_be_told_apart_is_not_edited() {
    let body = "\n  a = [{ id = var.x, on = true }, { id = var.y, on = true }]\n";
    let current = json!({"a": [{"id": 1, "on": true}, {"id": 2, "on": true}]});
    let wanted = json!({"a": [{"id": 1, "on": false}, {"id": 2, "on": true}]});
    assert_eq!(reason(body, current, wanted), Reason::Ambiguous);
}

#[test]
fn an_expression_is_not_sorted_by_its_present_value() {
    let (current, wanted) = (json!({"a": ["z", "b"]}), json!({"a": ["b", "z"]}));
    assert_eq!(reason(" a = [var.x, \"b\"] ", current, wanted), Reason::Expression);
}

#[test]
fn a_local_or_file_with_another_user_is_not_edited() {
    let cases = [
        ("local.l.x", "local.l"),
        ("local.l.x", "local.l[var.key]"),
        ("file(\"f.json\")", "templatefile(\"${path.module}/f.json\", {})"),
        ("file(\"f.json\")", "file(\"${each.key}.json\")"),
    ];
    for (source, other) in cases {
        let rest =
            format!("locals {{ l = {{ x = \"[1]\" }} }}\noutput \"o\" {{ value = {other} }}");
        let files = [
            ("main.tf", &*resource(&format!(" a = {source} "))),
            ("rest.tf", &rest),
            ("f.json", "[1]"),
        ];
        let found = advice(&files, json!({"a": "[1]"}), json!({"a": "[2]"}));
        assert_eq!(found, (Reason::Shared, "main.tf:1".into(), source.into()));
    }
}

#[test]
fn what_init_downloaded_is_not_edited() {
    let main =
        resource(" a = file(\".terraform/m/f.json\") ") + "module \"m\" { source = \"x/y/z\" }";
    let files = [
        ("main.tf", &*main),
        (".terraform/m/f.json", "[1]"),
        (".terraform/m/inner.tf", &resource(" a = \"[1]\" ")),
        (
            ".terraform/modules/modules.json",
            r#"{"Modules": [{"Key": "m", "Dir": ".terraform/m"}]}"#,
        ),
    ];
    let (folder, current, wanted) = (folder(&files), json!({"a": "[1]"}), json!({"a": "[2]"}));
    let tree = open(&folder).unwrap();
    for (name, place) in [("t.n", "f.json:1"), ("module.m.t.n", "main.tf:2")] {
        let advice = tree.edit(&address(name), &current, &wanted, &is_block).unwrap_err();
        assert_eq!((advice.reason, &*short(&advice.place.unwrap())), (Reason::Downloaded, place));
    }
}

#[test]
fn json_syntax_is_not_edited() {
    let files =
        [("main.tf.json", r#"{"resource": {"t": {"n": {"a": 1, "b": ["é"], "rule": {"x": 1}}}}}"#)];
    let current = json!({"a": 1, "b": ["é"], "rule": [{"x": 1}]});
    for (key, value) in [
        ("a", json!(2)),
        ("a", json!(null)),
        ("b", json!([])),
        ("c", json!(1)),
        ("rule", json!([])),
    ] {
        let mut wanted = current.clone();
        wanted[key] = value;
        assert_eq!(advice(&files, current.clone(), wanted).0, Reason::JsonSyntax);
    }
}

#[test]
fn nothing_is_removed_from_an_override_file() {
    let files = [("main.tf", &*resource(" a = 1 ")), ("override.tf", &resource(" a = 2 "))];
    assert_eq!(advice(&files, json!({"a": 2}), json!({})).0, Reason::Override);
}
