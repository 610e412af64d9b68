//! Tests of edits that reach other files, and of combining edits.

use super::*;

#[test]
fn a_template_keeps_its_directives() {
    let main = resource("\n  a = templatefile(\"${path.module}/a.tpl\", {})\n");
    let template = |first: &str, kind: &str| {
        format!(
            "[{{\n  {first}\"kind\": \"{kind}\"\n  %{{ if x }}, \"y\": ${{y}}%{{ endif }}\n}}${{more}}]\n"
        )
    };
    let current = json!({"a": text(json!([{"kind": "TCP", "y": 1}, {"z": 1}]))});
    let wanted = json!({"a": text(json!([{"kind": "tcp", "y": 1, "new": 0}, {"z": 1}]))});
    let edited =
        edit_files(&[("main.tf", &main), ("a.tpl", &template("", "TCP"))], &current, &wanted);
    assert_eq!(edited.unwrap(), [template("\"new\": 0,\n  ", "tcp")]);
}

#[test]
fn a_template_that_is_one_jsonencode_call_is_edited_in_native_syntax() {
    let main = resource("\n  a = templatefile(\"a.tpl\", {})\n");
    let (current, wanted) = (json!({"a": "{\"x\": 1}"}), json!({"a": "{\"x\": 1, \"yy\": 2}"}));
    let edited = edit_files(
        &[("main.tf", &main), ("a.tpl", "${jsonencode({\n  x = x\n})}\n")],
        &current,
        &wanted,
    );
    assert_eq!(edited.unwrap(), ["${jsonencode({\n  x  = x\n  yy = 2\n})}\n"]);
}

#[test]
fn nothing_is_escaped_in_a_file_that_is_no_template() {
    let main = resource("\n  a = file(\"a.json\")\n");
    let (current, wanted) = (json!({"a": r#"["${x}"]"#}), json!({"a": r#"["${y}"]"#}));
    let edited = edit_files(&[("main.tf", &main), ("a.json", r#"[ "${x}" ]"#)], &current, &wanted);
    assert_eq!(edited.unwrap(), [r#"[ "${y}" ]"#]);
}

#[test]
fn a_part_of_a_local_that_nothing_else_uses_is_edited() {
    let main = resource("\n  a = local.all.a\n  b = local.all.b\n");
    let locals = |a| format!("locals {{\n  all = {{ a = {a}, b = 1 }}\n}}\n");
    let (current, wanted) = (json!({"a": 1, "b": 1}), json!({"a": 2, "b": 1}));
    let edited = edit_files(&[("main.tf", &main), ("locals.tf", &locals(1))], &current, &wanted);
    assert_eq!(edited.unwrap(), [locals(2)]);
}

#[test]
fn an_overridden_value_is_edited_in_the_override_file() {
    let files = [("main.tf", &*resource(" a = 1 ")), ("override.tf", &resource(" a = 2 "))];
    assert_eq!(
        edit_files(&files, &json!({"a": 2}), &json!({"a": 3})).unwrap(),
        [resource(" a = 3 ")]
    );
}

#[test]
fn line_ends_are_kept_in_a_file_of_any_encoding() {
    let utf16 = |body: &str| {
        let text = format!("\u{feff}{}", resource(body).replace('\n', "\r\n"));
        text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    let folder = folder(&[]);
    std::fs::write(folder.path().join("main.tf"), utf16("\n  a = [\n    1, # É.\n  ]\n  b = 1\n"))
        .unwrap();
    let (current, wanted) = (json!({"a": [1], "b": 1}), json!({"a": [1, 2], "rule": [{"x": 1}]}));
    let edits = open(&folder).unwrap().edit(&address("t.n"), &current, &wanted, &is_block).unwrap();
    let expected = utf16("\n  a = [\n    1, # É.\n    2,\n  ]\n\n  rule {\n    x = 1\n  }\n");
    assert_eq!(combine(edits).unwrap()[0].new_text, crate::text::lossy(&expected));
}

#[test]
fn equal_edits_of_two_instances_collapse_and_different_ones_conflict() {
    let folder = folder(&[("main.tf", &resource("\n  count = 2\n"))]);
    let tree = open(&folder).unwrap();
    let edit =
        |name, a: u8| tree.edit(&address(name), &json!({}), &json!({"a": a}), &is_block).unwrap();
    let same = combine([edit("t.n[0]", 1), edit("t.n[1]", 1)].concat()).unwrap();
    assert_eq!(same[0].new_text, resource("\n  count = 2\n  a     = 1\n"));
    let conflict = combine([edit("t.n[0]", 1), edit("t.n[1]", 2)].concat()).unwrap_err();
    assert!(
        conflict.to_string().ends_with("main.tf:3:1: two fixes change this text in different ways")
    );
}

#[test]
fn thousands_of_resources_in_one_file_are_all_edited() {
    let file = |body: &str| {
        (0..5000).map(|n| format!("resource \"t\" \"n{n}\" {{\n{body}}}\n")).collect::<String>()
    };
    let folder = folder(&[("main.tf", &file("  a = 1\n"))]);
    let tree = open(&folder).unwrap();
    let (current, wanted) = (json!({"a": 1}), json!({"a": 1, "bb": 2}));
    let edit = |n| tree.edit(&address(&format!("t.n{n}")), &current, &wanted, &is_block).unwrap();
    assert!(combine((0..5000).flat_map(edit)).unwrap()[0].new_text == file("  a  = 1\n  bb = 2\n"));
}

#[test]
fn new_json_is_indented_like_the_rest_of_its_file() {
    let files = [("main.tf", &*resource(" a = file(\"a.json\") ")), ("a.json", "{\n\t\"x\": 1\n}")];
    let wanted = json!({"a": text(json!({"x": 1, "y": {"z": 2}}))});
    let edited = edit_files(&files, &json!({"a": text(json!({"x": 1}))}), &wanted);
    assert_eq!(edited.unwrap(), ["{\n\t\"x\": 1,\n\t\"y\": {\n\t\t\"z\": 2\n\t}\n}"]);
}
