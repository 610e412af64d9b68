//! What the commands make of the planted bugs.

use crate::project::{Project, case};
use crate::support::Run;
use libtest_mimic::Trial;
use serde_json::Value;
use std::process::{Command, Stdio};

pub(crate) fn tests() -> Vec<Trial> {
    let mut tests = Vec::from(named![
        different_failures_get_different_ids,
        a_law_that_judged_nothing_fails_its_scenario,
        a_typo_does_not_count_as_surviving,
        defaults_are_announced_in_the_first_line,
        a_bad_provider_block_is_named_with_its_line,
        bisect_names_the_release_that_broke_it_and_the_one_that_fixed_it,
        a_known_list_tells_symptoms_and_providers_apart,
        a_sensitive_variable_is_masked_wherever_it_goes,
        a_shrunk_scenario_shows_its_finding_again
    ]);
    for name in REPROS {
        tests.push(
            crate::test(&format!("repro::{name}"), move || the_repro_reproduces(name))
                .with_ignored_flag(true),
        );
    }
    tests
}

/// One bug for each list of steps whose script can give a verdict by itself.
const REPROS: [&str; 11] = [
    "perpetual_update",
    "update_not_sent",
    "one_off_diff",
    "missed_change",
    "needless_change",
    "drift",
    "import_loses",
    "upgrade_diff",
    "upgrade_crash",
    "two_crashes-logging",
    "lost",
];

fn project(name: &str) -> Project {
    let case = case(name);
    Project::of(&case, &format!("laws = [{:?}]", case.expected.map_or("converges", |it| it.law)))
}

fn only_finding(project: &Project, args: &[&str]) -> Value {
    let mut report = project.run(&[args, &["--json"]].concat()).exits(1).json();
    assert_eq!(report["findings"].as_array().map(Vec::len), Some(1), "{report:#}");
    report["findings"][0].take()
}

fn different_failures_get_different_ids() {
    for kind in ["two_crashes", "two_errors"] {
        let id =
            |attribute| only_finding(&project(&format!("{kind}-{attribute}")), &[])["id"].take();
        assert_ne!(id("logging"), id("metrics"));
        assert_eq!(id("logging"), id("logging"));
    }
}

fn a_law_that_judged_nothing_fails_its_scenario() {
    let project = Project::of(&case("legacy-unset"), r#"laws = ["sensitive"]"#);
    project.run(&[]).exits(3).stdout_has("the law `sensitive` judged nothing");
}

fn a_typo_does_not_count_as_surviving() {
    let mut typo = case("two_crashes-logging");
    typo.main_tf = typo.main_tf.replace("logging =", "loging =");
    let manifest = "[[expect]]\nversions = \"<1.0.0\"\nlaw = \"survives\"\n[[expect]]\nversions = \">=1.0.0\"\nclean = true";
    Project::of(&typo, manifest).run(&[]).exits(2).stdout_has("loging");
}

fn defaults_are_announced_in_the_first_line() {
    let outcome = project("plain").on_defaults("run").run().exits(0);
    assert!(
        outcome.stdout.lines().next().is_some_and(|it| it.contains("its own defaults")),
        "{outcome}"
    );
    assert!(!outcome.stdout.contains("twin"), "{outcome}");
}

fn a_bad_provider_block_is_named_with_its_line() {
    let project = project("plain");
    project.sandbox.write("server.tf", "provider \"fake\" {\n\n  directry = \"a\"\n}\n");
    project.run(&[]).exits(2).stdout_has("server.tf:3");
    project.sandbox.write("server.tf", "");
    project.run(&[]).exits(2).stdout_has("on server)").stdout_has("no `provider");
}

fn bisect_names_the_release_that_broke_it_and_the_one_that_fixed_it() {
    let project = project("regression");
    for minor in 0..7 {
        project.install(&format!("1.{minor}.0"));
    }
    for (from, to, sentence) in
        [("1.0.0", "1.3.0", "introduced in 1.2.0"), ("1.2.0", "1.6.0", "fixed in 1.4.0")]
    {
        project.permadiff("bisect", &["--from", from, "--to", to]).exits(0).stdout_has(sentence);
    }
}

fn a_known_list_tells_symptoms_and_providers_apart() {
    let project = project("perpetual_update");
    let report = |args: &[&str]| {
        project
            .sandbox
            .permadiff(&["report", "--known", "known.toml", "--out", "merged"])
            .args(args)
            .run()
    };
    project.run(&[]).exits(1);
    report(&["permadiff.out", "--accept"]).exits(0);
    project.run(&["--known", "known.toml"]).exits(0);

    let read = || std::fs::read_to_string(project.sandbox.path("known.toml")).expect("the list");
    let list = read();
    let fuzz = ["fuzz", "--provider", "reference", "--cases", "20", "--out", "other"];
    project.sandbox.permadiff(&fuzz).run().exits(0);
    report(&["other", "--prune"]).exits(0);
    assert_eq!(read(), list);

    project.sandbox.write("known.toml", list.replace("perpetual-diff", "one-off-diff"));
    project.run(&["--known", "known.toml"]).exits(1);
}

fn a_sensitive_variable_is_masked_wherever_it_goes() {
    let mut case = case("perpetual_update");
    case.main_tf = case.main_tf.replace("\"Fast\"", "var.key")
        + "variable \"key\" {\n  sensitive = true\n  default = \"Not-For-Reports\"\n}\n";
    let project = Project::of(&case, "");
    let outcome = project.run(&[]).exits(1).stdout_has("mode: ").stdout_has("(masked");
    let mut shown = outcome.to_string();
    for file in ["report.json", "report.html", "junit.xml", "summary.md"] {
        shown += &std::fs::read_to_string(project.sandbox.path("permadiff.out").join(file))
            .expect("a report");
    }
    assert!(!shown.to_lowercase().contains("not-for-reports"), "{outcome}");
}

fn a_shrunk_scenario_shows_its_finding_again() {
    for name in ["map_value_diff", "update_not_sent", "two_crashes-metrics", "two_errors-logging"] {
        let project = project(name);
        let finding = only_finding(&project, &["--shrink"]);
        let (small, own) =
            (finding["scenario"].as_str().expect("a folder"), project.sandbox.path("scenario"));
        std::fs::remove_dir_all(&own).expect("a folder");
        std::fs::rename(project.sandbox.path(small), own).expect("a folder");
        let again = project.run(&["--json"]).exits(0).json();
        assert_eq!(again["findings"][0]["law"], finding["law"], "{again:#}");
    }
}

fn the_repro_reproduces(name: &str) {
    let (project, case) = (project(name), case(name));
    let report = project.permadiff("repro", &["--confirm", "--json"]).exits(0).json();
    assert_eq!(report["findings"][0]["confirmed"], true, "{report:#}");
    let folder =
        project.sandbox.path(report["findings"][0]["scenario"].as_str().expect("a folder"));
    let mut script = Command::new(folder.join("run.sh"));
    script.arg(project.sandbox.path("server.tf")).stdout(Stdio::piped()).stderr(Stdio::piped());
    script.env("TF_DISABLE_PLUGIN_TLS", "1").env("PROVIDER", project.install(case.version));
    script.envs(case.upgrade_from.map(|earlier| ("EARLIER_PROVIDER", project.install(earlier))));
    script.run().exits(1).stdout_has("\nREPRODUCED: ");
}
