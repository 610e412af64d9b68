//! Helpers for the tests of edits. The resource that they edit is `t.n`.

mod bodies;
mod files;
mod refusals;
mod values;

use super::*;
use crate::tree::tests::{address, folder, open, short};
use serde_json::json;

fn is_block(path: &[&str]) -> bool {
    path.last().is_some_and(|name| name.ends_with("rule"))
}

/// The new text of each file that changes.
fn edit_files(
    files: &[(&str, &str)],
    current: &Value,
    wanted: &Value,
) -> Result<Vec<String>, Advice> {
    let folder = folder(files);
    let edits = open(&folder).unwrap().edit(&address("t.n"), current, wanted, &is_block)?;
    Ok(combine(edits).unwrap().into_iter().map(|it| it.new_text).collect())
}

/// `body` has a line end at its start and at its end.
fn resource(body: &str) -> String {
    format!("resource \"t\" \"n\" {{{body}}}\n")
}

#[track_caller]
fn assert_body(before: &str, current: Value, wanted: Value, after: &str) {
    let texts = edit_files(&[("main.tf", &resource(before))], &current, &wanted).unwrap();
    assert_eq!(texts.concat(), resource(after), "\n{}", texts.concat());
}

/// Like [`assert_body`], for the value of one attribute.
#[track_caller]
fn assert_value(before: &str, current: Value, wanted: Value, after: &str) {
    let body = |value| format!("\n  a = {value}\n");
    assert_body(&body(before), json!({"a": current}), json!({"a": wanted}), &body(after));
}

/// The value as a string that holds JSON.
fn text(value: Value) -> Value {
    value.to_string().into()
}
