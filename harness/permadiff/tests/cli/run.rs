//! `permadiff run`. The scenarios themselves are tested in `tests/scenarios.rs`.

use crate::support::{Run, Sandbox, wait_until};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use std::process::Command;

const REFERENCE: &str = "provider = \"reference\"";
const SOUND: &str = r#"{ name = "app", image = "nginx", memory = 128 }"#;
const VALUELESS: &str = r#"{ name = "app", image = "nginx", memory = 128, environment = [{ name = "A" }, { name = "B", value = "hunter2" }] }"#;

fn task(name: &str, family: &str, container: &str) -> String {
    format!(
        "resource \"aws_ecs_task_definition\" \"{name}\" {{\n  family = {family}\n  \
         container_definitions = jsonencode([{container}])\n}}\n"
    )
}

fn scenario(sandbox: &Sandbox, name: &str, manifest: &str, main: &str) {
    sandbox.scenario(&format!("scenarios/{name}"), manifest, main);
}

fn of_each(report: &Value, member: &str) -> Value {
    report["scenarios"]
        .as_array()
        .expect("a list of runs")
        .iter()
        .map(|run| run[member].clone())
        .collect()
}

fn project_scenario(name: &str) -> String {
    format!("{}/../../scenarios/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn malformed_scenarios_give_file_line_and_cause_and_the_others_still_run() {
    let sandbox = Sandbox::new();
    let family = |family| task("a", family, SOUND);
    scenario(&sandbox, "a-key", "lws = []", &family("\"a\""));
    scenario(&sandbox, "b-syntax", REFERENCE, &family("= 1"));
    scenario(&sandbox, "c-function", REFERENCE, &family("uuid()"));
    scenario(
        &sandbox,
        "d-docker",
        "provider = \"docker\"",
        "\nresource \"docker_volume\" \"v\" {}",
    );
    scenario(&sandbox, "e-refused", REFERENCE, &family("\"no spaces\""));
    scenario(&sandbox, "f-sound", REFERENCE, &family("\"a\""));
    sandbox.write("scenarios/g-half/main.tf", "");
    (sandbox.permadiff(&["run"]).run().exits(2))
        .stdout_has("a-key/scenario.toml:3:1: unknown field `lws`")
        .stdout_has("b-syntax/main.tf:2:12: invalid expression")
        .stdout_has("c-function/main.tf:2:12: uuid() gives a new value in every run")
        .stdout_has("help: `--engine cli`")
        .stdout_has("d-docker/main.tf:2:1: docker_volume would be made on this machine's Docker")
        .stdout_has("e-refused/main.tf:1:1: aws_ecs_task_definition.a was refused")
        .stdout_has("clean   scenarios/f-sound")
        .stdout_has("cannot read scenarios/g-half/scenario.toml")
        .stdout_has("1 as expected, 6 invalid");
}

#[test]
fn a_link_to_a_scenario_is_followed_and_any_other_is_named() {
    let sandbox = Sandbox::new();
    scenario(&sandbox, "own", REFERENCE, &task("a", "\"a\"", SOUND));
    sandbox.scenario("elsewhere", REFERENCE, &task("a", "\"a\"", SOUND));
    for (link, to) in [("scenarios/linked", "elsewhere"), ("scenarios/circle", "scenarios")] {
        std::os::unix::fs::symlink(sandbox.path(to), sandbox.path(link)).unwrap();
    }
    (sandbox.permadiff(&["run"]).run().exits(0))
        .stdout_has("2 as expected")
        .stderr_has("the link scenarios/circle is not followed");
}

#[test]
fn a_known_bug_that_has_gone_is_reported() {
    let path = project_scenario("ecs/firelens-user");
    (Sandbox::new().permadiff(&["run", &path, "--provider", "reference"]).run().exits(1))
        .stdout_has(r#"expected, but gone: law = "converges", causes = [{ path = "containerDefinitions[].user""#);
}

#[test]
fn a_run_that_checks_nothing_does_not_pass() {
    let (sandbox, path) = (Sandbox::new(), project_scenario("docker"));
    (sandbox.permadiff(&["run", &path, "--provider", "reference"]).run().exits(3))
        .stdout_has("2 skipped")
        .stderr_has("no scenario was run");
    sandbox.permadiff(&["run", "."]).run().exits(2).stderr_has("holds no scenario");
}

#[test]
fn the_folders_that_fuzz_writes_show_what_they_expect() {
    let sandbox = Sandbox::new();
    let fuzz = [
        "fuzz",
        "--provider",
        "reference",
        "--without",
        "environment-order",
        "--without",
        "essential",
        "--json",
    ];
    let found =
        sandbox.permadiff(&fuzz).args(["--seed", "1", "--cases", "50"]).run().exits(1).json();
    let replayed = sandbox.permadiff(&["run", "permadiff.out", "--json"]).run().exits(0).json();
    let folders = found["findings"].as_array().unwrap().len();
    assert_eq!(of_each(&replayed, "status"), json!(vec!["met"; folders]));
    assert!(!of_each(&replayed, "findings").as_array().unwrap().contains(&json!([])));
}

#[test]
fn resources_refer_to_each_other_and_shrinking_leaves_the_one_at_fault() {
    let sandbox = Sandbox::new();
    let later = task("b", "\"b-${aws_ecs_task_definition.a.revision}\"", VALUELESS);
    scenario(&sandbox, "two", "", &(later + &task("a", "\"a\"", SOUND)));
    let report = sandbox.permadiff(&["run", "--json"]).run().exits(1).json();
    assert_eq!(report["findings"][0]["task"]["family"], "b-1");
    assert!(!report.to_string().contains("hunter2"));
    let cause = json!({"path": "containerDefinitions[].environment[]", "change": "removed"});
    let surprise = json!({"kind": "unexpected", "law": "converges", "causes": [cause]});
    assert_eq!(of_each(&report, "surprises"), json!([[surprise]]));

    let shrunk = sandbox.permadiff(&["run", "--shrink", "--json"]).run().exits(1).json();
    assert_eq!(shrunk["findings"][0]["id"], report["findings"][0]["id"]);
    let folder = shrunk["findings"][0]["scenario"].as_str().unwrap();
    let main = std::fs::read_to_string(sandbox.path(folder).join("main.tf")).unwrap();
    assert_eq!(main.matches("resource ").count(), 1);
}

#[test]
#[ignore = "needs tofu on PATH"]
fn the_cli_engine_runs_what_the_direct_engine_cannot_and_ignores_provider_blocks() {
    let sandbox = Sandbox::new();
    let settings = "provider \"aws\" {\n  profile = \"production\"\n}\n\
                    data \"aws_caller_identity\" \"me\" {}\n";
    let family = "md5(data.aws_caller_identity.me.account_id)";
    scenario(&sandbox, "data", "", &format!("{settings}{}", task("a", family, VALUELESS)));
    let laws = "laws = [\"fixpoint\", \"idempotent\", \"imports\"]";
    scenario(&sandbox, "laws", laws, &task("a", "\"a\"", SOUND));

    let report = sandbox.permadiff(&["run", "--engine", "cli", "--json"]).run().exits(1).json();
    assert_eq!(of_each(&report, "status"), json!(["unmet", "met"]));
    assert_eq!(report["findings"][0]["causes"][0]["path"], "containerDefinitions[].environment[]");
    let checked = json!(["survives", "converges", "imports", "fixpoint", "idempotent"]);
    assert_eq!(of_each(&report, "checked")[1], checked);
}

#[test]
#[ignore = "needs tofu on PATH, and fetches two other providers"]
fn both_engines_check_an_upgrade() {
    let sandbox = Sandbox::new();
    scenario(&sandbox, "up", "upgrade_from = \"aws@2.62.0\"", &task("a", "\"a\"", SOUND));
    for engine in ["direct", "cli"] {
        let run = ["run", "--provider", "aws@2.70.0", "--engine", engine, "--json"];
        let report = sandbox.permadiff(&run).run().exits(0).json();
        assert_eq!(report["stats"]["checked"]["upgrades"], 1);
    }
}

/// The project's Docker scenario under a name of the test's own, with parts that it can do without.
fn docker_scenario(sandbox: &Sandbox, name: &str) {
    let main = std::fs::read_to_string(project_scenario("docker/image-by-name/main.tf"))
        .expect("the scenario");
    let spare = format!("resource \"docker_volume\" \"spare\" {{\n  name = \"{name}\"\n}}\n");
    let manifest = "provider = \"docker\"\ndocker = true";
    scenario(sandbox, "docker", manifest, &(spare + &main.replace("image-by-name", name)));
    let image = format!("FROM scratch\nLABEL test={name}\nCMD [\"/never-started\"]\n");
    sandbox.write("scenarios/docker/image/Dockerfile", image);
}

fn is_on_docker(name: &str) -> bool {
    [["container", "ls", "--all"], ["image", "ls", "--all"], ["volume", "ls", "--quiet"]]
        .into_iter()
        .map(|list| Command::new("docker").args(list).output().expect("docker on PATH"))
        .inspect(|listed| assert!(listed.status.success()))
        .any(|listed| String::from_utf8_lossy(&listed.stdout).contains(name))
}

#[test]
#[ignore = "needs Docker, and fetches the Docker provider"]
fn shrinking_cuts_resources_and_attributes_of_any_provider_and_leaves_nothing_behind() {
    let (sandbox, name) = (Sandbox::new(), format!("shrunk-{}", std::process::id()));
    docker_scenario(&sandbox, &name);
    let shrink = ["run", "--provider", "docker@3.0.2", "--shrink", "--json"];
    let report = sandbox.permadiff(&shrink).run().exits(1).json();
    let folder = report["findings"][0]["scenario"].as_str().unwrap();
    let main = std::fs::read_to_string(sandbox.path(folder).join("main.tf")).unwrap();
    assert!(!main.contains("docker_volume") && !main.contains("FROM_CONTAINER"), "{main}");
    sandbox.permadiff(&["run", folder]).run().exits(0).stdout_has("known");
    assert!(!is_on_docker(&name));
}

#[test]
#[ignore = "needs Docker, and fetches the Docker provider"]
fn ctrl_c_leaves_nothing_on_the_docker_engine() {
    let (sandbox, name) = (Sandbox::new(), format!("stopped-{}", std::process::id()));
    docker_scenario(&sandbox, &name);
    let child =
        sandbox.permadiff(&["run", "--provider", "docker@3.0.2", "--shrink"]).spawn().unwrap();
    wait_until("something is made", || is_on_docker(&name));
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    child.run().exits(3).stderr_has("interrupted");
    assert!(!is_on_docker(&name));
}
