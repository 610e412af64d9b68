//! The two promises to users of a release: what they wrote against it keeps working, and what they
//! stored with it opens whole. `tests/released/0.1.0/README.md` describes the fixtures.

mod commands;
mod library;
mod other_resources;
mod stored;

use crate::support::{Outcome, Run, Sandbox};
use serde_json::{Value, json};
use std::fs;
use std::path::Path;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/0.1.0");

/// A working folder with a copy of the fixtures, since some commands rewrite their input.
fn fixtures() -> Sandbox {
    fn copy(from: &Path, to: &Path) -> std::io::Result<()> {
        if from.is_file() {
            return fs::copy(from, to).map(drop);
        }
        fs::create_dir_all(to)?;
        for entry in fs::read_dir(from)? {
            let entry = entry?;
            copy(&entry.path(), &to.join(entry.file_name()))?;
        }
        Ok(())
    }
    let sandbox = Sandbox::new();
    copy(Path::new(FIXTURES), &sandbox.path("")).expect("the fixtures are copied");
    sandbox
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn run(sandbox: &Sandbox, arguments: &str) -> Outcome {
    sandbox.permadiff(&words(arguments)).run()
}

fn read(sandbox: &Sandbox, name: &str) -> String {
    fs::read_to_string(sandbox.path(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
}

fn read_json(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_str(&read(sandbox, name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("{list} is not a list"))
}

/// Each way in which `now` would break a program that reads `released`. New members break none.
///
/// A value whose path ends with an entry of `varying` only has to keep its JSON type. In an entry,
/// a last `*` stands for any member.
fn breaks(released: &Value, now: &Value, path: &str, varying: &[&str]) -> Vec<String> {
    let parent = path.rsplit_once('.').map_or("", |(parent, _)| parent);
    let varies = varying.iter().any(|entry| match entry.strip_suffix(".*") {
        Some(entry) => parent.ends_with(entry),
        None => path.ends_with(entry),
    });
    if varies && std::mem::discriminant(released) == std::mem::discriminant(now) {
        return Vec::new();
    }
    let mut found = Vec::new();
    match (released, now) {
        (Value::Object(released), Value::Object(now)) => {
            for (name, released) in released {
                let path = format!("{path}.{name}");
                match now.get(name) {
                    Some(now) => found.extend(breaks(released, now, &path, varying)),
                    None => found.push(format!("{path} is gone")),
                }
            }
        }
        (Value::Array(released), Value::Array(now)) if released.len() == now.len() => {
            for (released, now) in released.iter().zip(now) {
                found.extend(breaks(released, now, &format!("{path}[]"), varying));
            }
        }
        _ if released == now => {}
        _ => found.push(format!("{path} was {released} and is {now}")),
    }
    found
}

#[track_caller]
fn assert_holds(released: &Value, now: &Value, varying: &[&str]) {
    let found = breaks(released, now, "", varying);
    assert!(found.is_empty(), "this differs from 0.1.0:\n{}", found.join("\n"));
}

#[test]
fn the_comparison_allows_new_members_and_nothing_else() {
    let released = json!({"list": [{"task": 1, "edit": null}], "counts": {"a": 1}, "time": 1});
    let after = |from: &str, to: &str| {
        let now = serde_json::from_str(&released.to_string().replace(from, to)).unwrap();
        breaks(&released, &now, "", &[".time", ".counts.*"])
    };
    assert!(after(r#""task""#, r#""new":0,"task""#).is_empty());
    assert_eq!(after("task", "case"), [".list[].task is gone"]);
    assert_eq!(after("edit", "next"), [".list[].edit is gone"]);
    assert_eq!(after(r#""a""#, r#""b""#), [".counts.a is gone"]);
    assert_eq!(after("1", "2"), [".list[].task was 1 and is 2"]);
    assert_eq!(after(r#""time":1"#, r#""time":"1""#), [r#".time was 1 and is "1""#]);
    assert_eq!(after("}]", "},{}]").len(), 1);
}
