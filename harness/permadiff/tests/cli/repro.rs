//! `permadiff repro`.

use crate::support::{Outcome, Run, Sandbox};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A task with two bugs, in which all that is the user's holds `acme` or `9876`.
fn private_task() -> String {
    let variables =
        ["acme-${one}", "acme-`two`"].map(|value| json!({"name": "ACME_TOKEN", "value": value}));
    let app = json!({
        "name": "acme-api", "image": "987654321098.dkr.ecr.eu-west-1.amazonaws.com/acme", "memory": 9876,
        "environment": variables, "dockerLabels": {"acme-key": "acme-value"},
        "logConfiguration": {"logDriver": "awsfirelens", "options": {"acme-key": "acme-secret"}},
    });
    let router = json!({"name": "acme-logs", "image": "acme/fluent", "memory": 9876, "firelensConfiguration": {"type": "fluentbit"}});
    let role = "arn:aws:iam::987654321098:role/acme";
    json!({"family": "acme-billing", "taskRoleArn": role, "containerDefinitions": [app, router]})
        .to_string()
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().expect("a folder").map(|entry| entry.expect("an entry").path());
    entries.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

fn read(path: PathBuf) -> String {
    std::fs::read_to_string(path).expect("a written file")
}

fn folder_of(sandbox: &Sandbox, finding: &Value) -> PathBuf {
    sandbox.path(finding["scenario"].as_str().expect("a folder"))
}

/// Runs a repro's script against `permadiff serve`.
fn run_script(folder: &Path) -> Outcome {
    let own = Path::new(env!("CARGO_BIN_EXE_permadiff")).with_file_name("");
    let path = format!("{}:{}", own.display(), std::env::var("PATH").unwrap_or_default());
    let mut script = Command::new(folder.join("run.sh"));
    script.arg("twin").env("PATH", path).stdout(Stdio::piped()).stderr(Stdio::piped()).run()
}

#[test]
fn each_finding_in_a_users_file_gets_a_folder_that_holds_nothing_of_the_user() {
    let sandbox = Sandbox::new();
    sandbox.write("acme.json", private_task());
    let result = sandbox.permadiff(&["repro", "acme.json", "--json"]).run().exits(0).json();
    let findings = result["findings"].as_array().unwrap();
    let paths: Vec<_> = findings.iter().map(|finding| &finding["causes"][0]["path"]).collect();
    assert_eq!(paths, ["containerDefinitions[].environment[]", "containerDefinitions[].user"]);
    for file in files_below(&sandbox.path("permadiff.out")) {
        let text = read(file.clone()).to_lowercase();
        assert!(!text.contains("acme") && !text.contains("9876543"), "{}:\n{text}", file.display());
    }

    let folder = folder_of(&sandbox, &findings[1]);
    assert!(read(folder.join("main.tf")).contains("version = \"6.46.0\""));
    let draft = read(folder.join("issue-terraform.md"));
    for part in [
        "without tofu or terraform; not run on AWS",
        "firelens-user-zero",
        "<https://",
        "**Workaround**: `set",
    ] {
        assert!(draft.contains(part), "no {part:?} in\n{draft}");
    }
    assert!(read(folder.join("issue-pulumi.md")).contains("The Pulumi program was not run."));
    let mut script = Command::new(folder.join("run.sh"));
    script.stdout(Stdio::piped()).stderr(Stdio::piped()).run().exits(2).stderr_has("usage:");
    sandbox.permadiff(&["run", "permadiff.out/repro"]).run().exits(0).stdout_has("2 as expected");
}

#[test]
fn a_file_that_settles_gets_no_repro() {
    let sandbox = Sandbox::new();
    sandbox.write("fine.json", json!([{"name": "a", "image": "b", "memory": 64}]).to_string());
    sandbox.permadiff(&["repro", "fine.json"]).run().exits(1).stdout_has("shows no finding");
    assert!(!sandbox.path("permadiff.out/repro").exists());
    sandbox.permadiff(&["repro", "fine.json", "--provider", "reference"]).run().exits(2);
}

#[test]
#[ignore = "needs tofu on PATH"]
fn tofu_confirms_a_finding_and_the_script_reproduces_it_on_the_twin() {
    let sandbox = Sandbox::new();
    sandbox.write("acme.json", private_task());
    let result =
        sandbox.permadiff(&["repro", "acme.json", "--confirm", "--json"]).run().exits(0).json();
    let folder = folder_of(&sandbox, &result["findings"][1]);
    let draft = read(folder.join("issue-terraform.md"));
    for part in
        ["Reproduced with tofu on the twin; not run on AWS", "must be replaced", "OpenTofu v"]
    {
        assert!(draft.contains(part), "no {part:?} in\n{draft}");
    }
    let mut format = Command::new("tofu");
    format.args(["fmt", "-check", "-diff"]).current_dir(&folder).env("CHECKPOINT_DISABLE", "1");
    format.run().exits(0);
    run_script(&folder).exits(1).stdout_has("\nREPRODUCED");
}

#[test]
#[ignore = "needs tofu on PATH"]
fn a_finding_that_tofu_does_not_show_is_marked_in_every_draft() {
    let sandbox = Sandbox::new();
    sandbox.write("acme.json", private_task());
    // The real program, made to plan another configuration: one that settles.
    let tofu = which::which("tofu").unwrap();
    let wrapper = format!(
        "#!/bin/sh\n[ ! -f main.tf ] || /usr/bin/env sed -i.old 's/firelensConfiguration =/user = \"0\"\\\n&/' main.tf\nexec '{}' \"$@\"\n",
        tofu.display()
    );
    let wrapper = sandbox.write("bin/tofu", wrapper);
    std::fs::set_permissions(wrapper, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    let mut repro = sandbox.permadiff(&["repro", "acme.json", "--confirm", "--json"]);
    let result = repro.env("PATH", path).run().exits(1).stderr_has("NOT CONFIRMED").json();
    assert_eq!([0, 1].map(|index| &result["findings"][index]["confirmed"]), [true, false]);
    for draft in ["issue-terraform.md", "issue-pulumi.md"] {
        let text = read(folder_of(&sandbox, &result["findings"][1]).join(draft));
        assert!(text.contains("**Do not file this.** NOT CONFIRMED"), "{text}");
    }
}
