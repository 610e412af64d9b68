//! The known list decides the exit status, and is updated without loss.

use super::ESSENTIAL;
use crate::support::{Run, Sandbox};
use std::os::unix::fs::{MetadataExt, PermissionsExt};

const GONE: &str = "not reproduced";

/// A folder with a run that has one finding, and known.toml, which accepts it.
fn accepted() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.fuzz_reference("--without essential --out first").exits(1);
    let accept =
        "report first --known known.toml --accept --reason ours --link https://bugs.example/1";
    sandbox.line(accept).exits(0).stderr_has(&format!("accepted {ESSENTIAL}"));
    sandbox
}

#[test]
fn a_known_finding_is_reported_but_passes_and_a_new_one_fails() {
    let sandbox = accepted();
    let known = sandbox.fuzz_reference("--without essential --known known.toml").exits(0);
    known.stdout_has("ours https://bugs.example/1").stdout_has("no new findings, 1 known");
    let junit = sandbox.junit_in("permadiff.out");
    assert_eq!((junit.failures, junit.skipped), (0, 1));

    let both =
        sandbox.fuzz_reference("--without essential --without firelens-user --known known.toml");
    both.exits(1).stdout_has("1 new finding, 1 known");
    assert_eq!(sandbox.junit_in("permadiff.out").failures, 1);
}

#[test]
fn only_a_whole_search_under_its_law_says_that_a_finding_is_gone() {
    let sandbox = accepted();
    sandbox.fuzz_reference("--known known.toml --out whole").exits(0).stdout_has(GONE);
    sandbox.doctor("whole", "killed", |report| report["unfinished"] = "killed".into());
    sandbox.write("corpus/one", [7; 300]);
    for outcome in [
        sandbox.fuzz_reference("--known known.toml --shard 1/2 --out one").exits(0),
        sandbox.fuzz_reference("--known known.toml --shard 2/2 --out two").exits(0),
        sandbox.line("report one --known known.toml --prune").exits(3),
        sandbox.line("report killed --known known.toml --prune").exits(3),
        sandbox
            .line("fuzz --provider reference --cases 30 --law fixpoint --known known.toml")
            .exits(0),
        sandbox
            .line("fuzz --provider reference --corpus corpus --law converges --known known.toml"),
    ] {
        assert!(
            outcome.stdout.contains("no findings") && !outcome.stdout.contains(GONE),
            "{outcome}"
        );
    }
    let merged = sandbox.line("report one two --known known.toml --json").exits(0).json();
    assert_eq!(merged["not_reproduced"][0]["reason"], "ours");
    for file in ["summary.md", "report.html", "junit.xml"] {
        assert!(sandbox.text_of(&format!("permadiff.out/{file}")).contains(GONE), "{file}");
    }
}

#[test]
fn an_entry_accepted_as_unsure_does_not_excuse_the_firm_finding() {
    let sandbox = Sandbox::new();
    sandbox.fuzz_reference("--without essential --out firm").exits(1);
    sandbox.doctor("firm", "unsure", |report| report["findings"][0]["evidence"] = "unsure".into());
    sandbox.line("report unsure --strict --known known.toml --accept --reason hearsay").exits(0);
    let before = sandbox.text_of("known.toml");
    sandbox.line("report unsure firm --known known.toml").exits(1);
    sandbox.line("report firm unsure --known known.toml").exits(1);
    sandbox
        .line("report firm --known known.toml --accept --reason real")
        .exits(0)
        .stdout_has("real");
    assert!(sandbox.text_of("known.toml").starts_with(&before));
}

#[test]
fn an_update_keeps_comments_and_a_link_to_the_file() {
    let sandbox = accepted();
    let ours = sandbox.text_of("known.toml").replace("[[known]]", "# ask first\n[[known]]");
    let old = "\n# long fixed\n[[known]]\nid = \"converges-old-000000\"\nprovider = \"reference\"\nreason = \"old\"\n";
    sandbox.write("known.toml", format!("{ours}{old}"));
    std::os::unix::fs::symlink("known.toml", sandbox.path("link.toml")).unwrap();
    sandbox.line("report first --known link.toml --accept").exits(0).stdout_has("converges-old");
    sandbox
        .line("report first --known link.toml --prune")
        .exits(0)
        .stderr_has("pruned converges-old");
    assert_eq!(sandbox.text_of("known.toml"), ours);
}

#[test]
fn updates_at_once_lose_no_entry() {
    let sandbox = Sandbox::new();
    sandbox.fuzz_reference("--without essential --out first").exits(1);
    let ids = Vec::from_iter((0..6).map(|number| format!("converges-bug-{number:06}")));
    for id in &ids {
        sandbox.doctor("first", id, |report| report["findings"][0]["id"] = id.as_str().into());
    }
    // Each finding is accepted twice, and the list does not exist yet.
    let accept = |(number, id): (usize, &String)| {
        let out = format!("out{number}");
        let args = ["report", id, "--known", "new/known.toml", "--accept", "--out", &out];
        sandbox.permadiff(&args).spawn().unwrap()
    };
    for child in Vec::from_iter(ids.iter().chain(&ids).enumerate().map(accept)) {
        child.run().exits(0);
    }
    let text = sandbox.text_of("new/known.toml");
    assert!(ids.iter().all(|id| text.matches(id).count() == 1), "{text}");
}

#[test]
fn an_update_keeps_the_mode_and_the_owner_and_refuses_a_read_only_list() {
    const EMPTY: &str = "format_version = 1\n";
    let sandbox = Sandbox::new();
    sandbox.fuzz_reference("--without essential --out first").exits(1);
    let path = sandbox.write("known.toml", EMPTY);
    // Only root can give the file away. For anyone else, the owner to keep is that user.
    let _ = std::os::unix::fs::chown(&path, Some(4321), Some(4321));
    let stamp = || path.metadata().map(|it| (it.mode(), it.uid(), it.gid())).unwrap();
    let accept = |mode| {
        std::fs::set_permissions(&path, PermissionsExt::from_mode(mode)).unwrap();
        let before = stamp();
        let outcome = sandbox.line("report first --known known.toml --accept");
        assert_eq!(stamp(), before);
        outcome
    };
    accept(0o400).exits(3).stderr_has("cannot write known.toml");
    assert_eq!(sandbox.text_of("known.toml"), EMPTY);
    accept(0o600).exits(0);
    assert!(sandbox.text_of("known.toml").contains(ESSENTIAL));
    accept(0o400).exits(0);
}

#[test]
fn a_link_to_a_list_that_is_not_there_yet_stays_a_link() {
    let sandbox = accepted();
    std::os::unix::fs::symlink("later.toml", sandbox.path("link.toml")).unwrap();
    sandbox.line("report first --known link.toml --accept").exits(0);
    assert!(sandbox.path("link.toml").is_symlink());
    assert!(sandbox.text_of("later.toml").contains(ESSENTIAL));
}

#[test]
fn a_run_on_the_reference_prunes_no_finding_of_a_real_provider() {
    let sandbox = Sandbox::new();
    let list = include_str!("../../../../../reports/known.toml");
    sandbox.write("known.toml", list);
    sandbox.line("fuzz --provider reference --seed 1 --cases 30 --out short").exits(0);
    sandbox.line("report short --known known.toml --prune").exits(0);
    assert_eq!(sandbox.text_of("known.toml"), list);
}

#[test]
fn a_scenario_passes_on_a_finding_that_it_expects_or_that_is_known() {
    let sandbox = accepted();
    let id = sandbox.report_in("first")["findings"][0]["id"].as_str().unwrap().to_owned();
    sandbox.line("run first/findings --out expected").exits(0);
    sandbox.line("report expected").exits(0).stdout_has("expected by the scenario");

    let manifest = format!("first/findings/{id}/scenario.toml");
    sandbox.write(&manifest, sandbox.text_of(&manifest).split("[[expect]]").next().unwrap());
    sandbox.line("run first/findings --out unmet").exits(1);
    assert_eq!([sandbox.junit_in("expected").failures, sandbox.junit_in("unmet").failures], [0, 1]);
    sandbox.line("run first/findings --known known.toml").exits(0);
    sandbox.line("report unmet").exits(1).stdout_has("1 of 1 scenarios not as expected");
    sandbox.line("report unmet --known known.toml").exits(0).stdout_has("ours");
}

#[test]
fn a_bad_list_stops_the_run_before_it_starts_and_is_never_overwritten() {
    let sandbox = accepted();
    sandbox.fuzz_reference("--known none.toml").exits(2).stderr_has("cannot read none.toml");
    sandbox.write("later.toml", "format_version = 2\n");
    let accept = sandbox.line("report first --known later.toml --accept");
    accept.exits(2).stderr_has("later.toml:1:18: this is format 2");
    assert_eq!(sandbox.text_of("later.toml"), "format_version = 2\n");
}
