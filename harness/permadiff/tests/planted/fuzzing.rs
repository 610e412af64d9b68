//! `permadiff fuzz` on a provider for which it has neither hints nor a server.

use crate::support::{Outcome, Run, Sandbox, wait_until};
use libtest_mimic::Trial;
use permadiff_fake_provider::install;
use serde_json::Value;
use std::collections::BTreeSet;
use std::process::Command;

pub(crate) fn tests() -> Vec<Trial> {
    let mut tests = Vec::from(named![
        fuzzing_finds_planted_bugs_and_saves_scenarios_that_show_them,
        fuzzing_correct_types_finds_nothing,
        beside_another_version_only_what_that_lacks_is_a_finding,
        a_seed_repeats_with_any_jobs_and_with_what_was_learned,
        shards_merge_into_a_report_that_a_known_list_accepts,
        a_call_that_never_ends_is_no_finding_and_costs_no_other,
        a_server_that_stops_is_no_finding,
        examples_are_seeds_without_their_addresses_and_hints_leave_out,
        a_server_of_your_own_needs_its_block_and_the_types
    ]);
    let confirms =
        crate::test("tofu_confirms_generated_findings", tofu_confirms_generated_findings);
    tests.push(confirms.with_ignored_flag(true));
    tests
}

const BUGGY: &str = "--resource fake_perpetual_* --resource fake_one_off_diff \
    --resource fake_update_not_sent --resource fake_two_crashes";

/// A folder with the provider, its server's files and a cache.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    install(&sandbox.path("bin"), "1.0.0").expect("a writable folder");
    let directory = sandbox.path("server");
    sandbox.write("server.tf", format!("provider \"fake\" {{\n  directory = {directory:?}\n}}\n"));
    sandbox
}

fn command(sandbox: &Sandbox, line: &str) -> Command {
    let mut command = sandbox.permadiff(&Vec::from_iter(line.split_whitespace()));
    command.args(["--provider", "bin/terraform-provider-fake_v1.0.0"]);
    command.env("PERMADIFF_CACHE", sandbox.path("cache"));
    command
}

fn fuzz(sandbox: &Sandbox, options: &str) -> Outcome {
    command(sandbox, &format!("fuzz --provider-config server.tf --seed 1 --json {options}")).run()
}

fn findings(report: &Value) -> &[Value] {
    report["findings"].as_array().expect("a list")
}

/// Each finding as its type, its symptom and its first cause.
fn gists(report: &Value) -> BTreeSet<String> {
    let gist = |it: &Value| {
        let parts = [&it["resource_type"], &it["symptom"]["kind"], &it["causes"][0]["path"]];
        parts.map(|part| part.as_str().unwrap_or("none")).join(" ")
    };
    findings(report).iter().map(gist).collect()
}

fn beside_another_version_only_what_that_lacks_is_a_finding() {
    let sandbox = sandbox();
    let [sound, broken] =
        ["1.1.0", "1.2.0"].map(|it| install(&sandbox.path("bin"), it).expect("a writable folder"));
    let compare = |provider, other| {
        let line = "fuzz --provider-config server.tf --seed 1 --json --cold --cases 60 \
                    --resource fake_regression --resource fake_perpetual_update";
        let mut command = sandbox.permadiff(&Vec::from_iter(line.split_whitespace()));
        command.arg("--provider").arg(provider).arg("--against").arg(other);
        command.env("PERMADIFF_CACHE", sandbox.path("cache")).run()
    };
    let report = compare(&broken, &sound).exits(1).json();
    assert_eq!(Vec::from_iter(gists(&report)), ["fake_regression perpetual-diff mode"]);
    compare(&sound, &broken).exits(0);
}

fn fuzzing_finds_planted_bugs_and_saves_scenarios_that_show_them() {
    let sandbox = sandbox();
    let report = fuzz(&sandbox, &format!("{BUGGY} --cases 300")).exits(1).json();
    let planted = [
        "fake_one_off_diff one-off-diff note",
        "fake_perpetual_replacement perpetual-diff mode",
        "fake_perpetual_update perpetual-diff mode",
        "fake_two_crashes crash logging",
        "fake_two_crashes crash metrics",
        "fake_update_not_sent perpetual-diff note",
    ];
    assert_eq!(gists(&report), planted.map(String::from).into());
    let place = |name| findings(&report).iter().position(|it| it["resource_type"] == name);
    assert!(place("fake_perpetual_replacement") < place("fake_perpetual_update"));
    let update = &findings(&report)[place("fake_perpetual_update").expect("a finding")];
    assert_eq!([&update["task"]["mode"], &update["fix"]["mode"]], ["ALPHA", "alpha"]);
    assert_eq!(update["perpetual"], true);
    let stats = &report["stats"]["types"]["fake_perpetual_update"];
    assert!(stats["attributes"] == 3 && stats["covered"] == 3, "{stats}");
    assert_eq!(sandbox.path("server").read_dir().expect("the server's files").count(), 0);

    let line = "run permadiff.out/findings --provider-config server.tf --out again --json";
    let again = command(&sandbox, line).run().exits(0).json();
    let ids = |report| BTreeSet::from_iter(findings(report).iter().map(|it| it["id"].to_string()));
    assert_eq!(ids(&again), ids(&report));
}

fn fuzzing_correct_types_finds_nothing() {
    let options =
        "--resource fake_plain --resource fake_framework --resource fake_legacy --cases 600";
    let report = fuzz(&sandbox(), &format!("{options} --strict")).exits(0).json();
    for (name, stats) in report["stats"]["types"].as_object().expect("the types") {
        assert!(stats["covered"].as_u64() >= Some(2), "{name}: {stats}");
    }
}

fn a_seed_repeats_with_any_jobs_and_with_what_was_learned() {
    let sandbox = sandbox();
    let run = |options: &str| fuzz(&sandbox, &format!("{BUGGY} --cases 60 {options}")).exits(1);
    let result = |outcome: Outcome| {
        let report = outcome.json();
        let found = findings(&report).iter().map(|it| [it["id"].clone(), it["task"].clone()]);
        (Vec::from_iter(found), report["stats"]["types"].clone())
    };
    let cold = result(run("--jobs 1"));
    assert_eq!(result(run("--jobs 5 --cold")), cold);
    let warm = result(run("--out warm").stderr_has("starting warm"));
    assert_ne!(warm, cold);
    assert_eq!(result(run("--learned warm/learned.json")), warm);

    sandbox.write("broken.json", "{\"format_version\": 1,");
    fuzz(&sandbox, &format!("{BUGGY} --learned broken.json")).exits(2).stderr_has("broken.json");
}

fn shards_merge_into_a_report_that_a_known_list_accepts() {
    let sandbox = sandbox();
    for index in [1, 2] {
        fuzz(&sandbox, &format!("{BUGGY} --cold --cases 400 --shard {index}/2 --out s{index}"))
            .exits(1);
    }
    let args = ["report", "s1", "s2", "--known", "known.toml", "--accept", "--json"];
    assert_eq!(gists(&sandbox.permadiff(&args).run().exits(0).json()).len(), 6);
    fuzz(&sandbox, &format!("{BUGGY} --cold --cases 60 --known known.toml")).exits(0);
    fuzz(&sandbox, "--resource fake_map_value_diff --cases 60 --known known.toml").exits(1);
}

fn a_call_that_never_ends_is_no_finding_and_costs_no_other() {
    let options =
        "--resource fake_hang --resource fake_perpetual_update --cases 80 --call-timeout 3s";
    let report = fuzz(&sandbox(), options).exits(1).json();
    assert_eq!(gists(&report), ["fake_perpetual_update perpetual-diff mode".to_owned()].into());
    assert!(report["unconfirmed"].to_string().contains("fake_hang"), "{report:#}");
}

fn a_server_that_stops_is_no_finding() {
    let sandbox = sandbox();
    let line = "fuzz --provider-config server.tf --resource fake_legacy --time 10m --json";
    let child = command(&sandbox, line).spawn().expect("permadiff starts");
    wait_until("cases have been counted", || {
        let text = std::fs::read(sandbox.path("permadiff.out/report.json")).unwrap_or_default();
        serde_json::from_slice::<Value>(&text)
            .is_ok_and(|it| it["stats"]["cases"].as_u64() > Some(0))
    });
    // The provider makes the folder again if it can.
    wait_until("a file has taken the folder's place", || {
        let _ = std::fs::remove_dir_all(sandbox.path("server"));
        std::fs::write(sandbox.path("server"), "").is_ok()
    });
    let report = child.run().exits(3).stderr_has("the server seems to have stopped").json();
    assert_eq!(gists(&report), BTreeSet::new());
}

fn examples_are_seeds_without_their_addresses_and_hints_leave_out() {
    let sandbox = sandbox();
    let example = "```hcl\nresource \"fake_perpetual_update\" \"a\" {\n  name = \"a\"\n  \
        mode = \"steady\"\n  description = \"https://shop.test/\"\n}\n```\n";
    sandbox.write("docs/a.md", example);
    let options = "--resource fake_perpetual_update --cases 80";
    fuzz(&sandbox, &format!("{options} --examples docs")).exits(1).stdout_has("STEADY");
    let learned = sandbox.path("cache/learned-v1").read_dir().expect("a cache").flatten().next();
    let learned = std::fs::read_to_string(learned.expect("a file").path()).expect("a text");
    assert!(learned.contains("steady") && !learned.contains("shop.test"), "{learned}");

    let hints = "format_version = 1\n[[type]]\nmatch = [\"fake_*\"]\nleave_out = [\"mode\"]\n";
    sandbox.write("hints.toml", hints);
    fuzz(&sandbox, &format!("{options} --hints hints.toml")).exits(0);
}

fn a_server_of_your_own_needs_its_block_and_the_types() {
    let sandbox = sandbox();
    fuzz(&sandbox, "").exits(2).stderr_has("name their types with --resource");
    fuzz(&sandbox, "--resource fake_nothing").exits(2).stderr_has("matches none");
    command(&sandbox, "fuzz --resource fake_plain").run().exits(2).stderr_has("--provider-config");
}

fn tofu_confirms_generated_findings() {
    let report = fuzz(&sandbox(), &format!("{BUGGY} --cases 300 --confirm")).exits(1).json();
    assert!(findings(&report).iter().all(|it| it["confirmed"] == true), "{report:#}");
}
