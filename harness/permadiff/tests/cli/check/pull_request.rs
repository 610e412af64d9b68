//! `check` as a gate for pull requests: trees, known lists, summaries and the action.

use super::check_weakly;
use super::saved::{check, plan, update};
use super::shop::FIRELENS;
use crate::support::{Run, Sandbox};
use serde_json::{Value, json};
use std::process::{Command, Stdio};

fn read(sandbox: &Sandbox, name: &str) -> String {
    std::fs::read_to_string(sandbox.path(name)).unwrap_or_default()
}

/// A plan in which two attributes of one instance change.
fn two_causes(key: &str) -> Value {
    let state = json!({"id": "a", "size": 1, "label": "```\n<b>"});
    plan(&[update(&format!("acme_site.a[\"{key}\"]"), state, json!({"size": 2, "label": "b"}))])
}

#[test]
fn a_tree_is_walked_and_one_broken_file_stops_no_other() {
    let sandbox = Sandbox::new();
    let task = FIRELENS.hidden().to_string();
    for name in ["a/broken.json", "b/c/task.json", ".git/task.json", "node_modules/task.json"] {
        sandbox.write(name, if name.contains("broken") { &task[..task.len() - 9] } else { &task });
    }
    sandbox.write("b/package.json", "{ not ours");

    let outcome = check_weakly(&sandbox, &[".", "--json"]).exits(2).stderr_has("a/broken.json:1:");
    let report = outcome.json();
    let files = report["resources"].as_array().unwrap().iter().map(|it| &it["file"]);
    assert_eq!(Vec::from_iter(files), ["b/c/task.json"]);
    assert_eq!(report["errors"].as_array().unwrap().len(), 1);
}

#[test]
fn a_known_list_accepts_one_cause_at_one_address() {
    let sandbox = Sandbox::new();
    let status = |entries: &[(&str, &str)]| {
        let table = |(address, path): &(&str, &str)| {
            format!("[[cause]]\naddress = '{address}'\npath = '{path}'\nreason = 'upstream'\n")
        };
        let tables = String::from_iter(entries.iter().map(table));
        sandbox.write("known.toml", format!("format_version = 1\n{tables}"));
        let arguments = ["--applied", "--no-download", "--known", "known.toml"];
        check(&sandbox, &two_causes("x"), &arguments).status
    };
    assert_eq!(status(&[("acme_site.a", "size")]), Some(1));
    assert_eq!(status(&[("acme_site.a", "size"), ("acme_site.a[\"y\"]", "label")]), Some(1));
    assert_eq!(status(&[("acme_site.a", "size"), ("acme_site.a[\"x\"]", "label")]), Some(0));
}

#[test]
fn a_cause_in_a_task_definition_is_accepted_by_its_path() {
    let sandbox = Sandbox::new();
    sandbox.write("task.json", FIRELENS.hidden().to_string());
    let entry = "address = 'task.json'\npath = 'containerDefinitions[].user'\nreason = 'upstream'";
    sandbox.write("known.toml", format!("format_version = 1\n[[cause]]\n{entry}\n"));
    check_weakly(&sandbox, &["task.json", "--known", "known.toml"]).exits(0).stdout_has("upstream");
}

#[test]
fn the_summaries_point_at_the_users_line_and_keep_their_text_as_text() {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", "resource \"acme_site\" \"a\" {\n  label = \"b\"\n  size  = 2\n}\n");
    let arguments = ["--applied", "--no-download", "--markdown", "a.md", "--sarif", "a.sarif"];
    check(&sandbox, &two_causes("`<img src=x>"), &arguments).exits(1);

    let markdown = read(&sandbox, "a.md");
    let is_markup = |event: pulldown_cmark::Event| {
        matches!(event, pulldown_cmark::Event::Html(_) | pulldown_cmark::Event::InlineHtml(_))
    };
    assert!(markdown.contains("<img src=x>") && markdown.contains("1 unsettled"), "{markdown}");
    assert!(!pulldown_cmark::Parser::new(&markdown).any(is_markup), "{markdown}");
    let sarif: Value = serde_json::from_str(&read(&sandbox, "a.sarif")).unwrap();
    let results = sarif["runs"][0]["results"].as_array().unwrap().iter();
    let places = results.map(|it| it["locations"][0]["physicalLocation"].clone());
    let at = |line| json!({"artifactLocation": {"uri": "main.tf"}, "region": {"startLine": line}});
    assert_eq!(Vec::from_iter(places), [at(2), at(3)]);
}

#[test]
fn the_report_of_a_fuzz_run_stays_whole() {
    let sandbox = Sandbox::new();
    sandbox
        .permadiff(&["fuzz", "--provider", "reference", "--cases", "60", "--law", "converges"])
        .run()
        .exits(0);
    let before = read(&sandbox, "permadiff.out/report.json");
    sandbox.write("task.json", FIRELENS.hidden().to_string());
    check_weakly(&sandbox, &["task.json"]).exits(1).stdout_has("permadiff.out/check/findings/");
    assert_eq!(read(&sandbox, "permadiff.out/report.json"), before);
}

#[test]
fn the_action_passes_on_the_status_and_runs_nothing_that_it_is_given() {
    let sandbox = Sandbox::new();
    let name = "my plans/$(touch ran).json";
    sandbox.write(name, two_causes("x").to_string());
    let mut action = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../.ci/action"));
    action.current_dir(sandbox.path("")).stdout(Stdio::piped()).stderr(Stdio::piped());
    action.env("PERMADIFF", env!("CARGO_BIN_EXE_permadiff")).env("RUNNER_TEMP", sandbox.path(""));
    action.env("CHECK_PATHS", name).env("CHECK_ARGUMENTS", "--applied\r\n\n--no-download\n");
    action.env("GITHUB_OUTPUT", "outputs").env("GITHUB_STEP_SUMMARY", "summary");
    action.run().exits(1);

    let outputs = read(&sandbox, "outputs");
    let sarif = outputs.lines().find_map(|line| line.strip_prefix("sarif=")).unwrap();
    assert!(outputs.starts_with("status=1\n") && read(&sandbox, sarif).contains("unsettled"));
    assert!(read(&sandbox, "summary").contains("is updated on every apply"));
    assert!(!sandbox.path("ran").exists());
}
