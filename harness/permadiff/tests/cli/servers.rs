//! The built-in servers: fuzzing on them, and the ways in which they come and go.

use crate::support::{Outcome, Run, Sandbox, wait_until};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

const POSTGRESQL: &str = "postgresql@1.26.0";
const VAULT: &str = "vault@5.9.0";

fn fuzz(sandbox: &Sandbox, provider: &str, options: &str) -> Command {
    let mut command =
        sandbox.permadiff(&["fuzz", "--cold", "--seed=1", "--json", "--provider", provider]);
    command.args(options.split(' '));
    command
}

fn findings(report: &Value) -> &[Value] {
    report["findings"].as_array().expect("a list")
}

/// A run on one type finds a bug at `path`, and tofu and `run` agree with all that it reports.
fn assert_found(provider: &str, resource_type: &str, path: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let options = format!("--resource {resource_type} --cases 250 --confirm");
    let report = fuzz(&sandbox, provider, &options).run().exits(1).json();
    let is_wanted =
        |it: &Value| it["causes"][0]["path"].as_str().is_some_and(|it| it.starts_with(path));
    assert!(findings(&report).iter().any(is_wanted), "{report:#}");
    assert!(findings(&report).iter().all(|it| it["confirmed"] == true), "{report:#}");
    sandbox.permadiff(&["run", "permadiff.out/findings", "--out", "again"]).run().exits(0);
    sandbox
}

#[test]
#[ignore = "needs Kubernetes, its provider and tofu"]
fn fuzzing_kubernetes_finds_what_tofu_reproduces() {
    assert_found("kubernetes@3.1.0", "kubernetes_limit_range_v1", "spec[].limit[].max");
}

#[test]
#[ignore = "needs PostgreSQL, its provider and tofu"]
fn fuzzing_postgresql_finds_what_tofu_reproduces() {
    assert_found(POSTGRESQL, "postgresql_database", "encoding");
}

#[test]
#[ignore = "needs Vault, its provider and tofu"]
fn a_finding_on_vault_becomes_a_repro_whose_script_starts_its_own_server() {
    let sandbox = assert_found(VAULT, "vault_identity_oidc_provider", "allowed_client_ids");
    let args = ["repro", "permadiff.out/findings", "--out", "filed", "--json"];
    let report = sandbox.permadiff(&args).run().exits(0).json();
    let folder = sandbox.path(report["findings"][0]["scenario"].as_str().unwrap());
    let ours = Path::new(env!("CARGO_BIN_EXE_permadiff")).parent().unwrap().display();
    let mut script = Command::new(folder.join("run.sh"));
    script.arg("server").env("PATH", format!("{ours}:{}", std::env::var("PATH").unwrap()));
    script
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .run()
        .exits(1)
        .stdout_has("\nREPRODUCED: ");
}

#[test]
fn a_server_that_cannot_be_had_is_status_3_and_says_what_to_install() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.permadiff(&["serve", "--backend", "kubernetes"]);
    command.env("PATH", sandbox.path("bin")).env("PERMADIFF_CACHE", sandbox.path("cache"));
    command.env("DOCKER_HOST", format!("unix://{}", sandbox.path("no-engine").display()));
    command.run().exits(3).stderr_has("put kube-apiserver").stderr_has("install micromamba");
}

#[test]
#[ignore = "needs Docker, the image of .ci/build-server-image and three providers"]
fn each_server_also_runs_in_containers_which_go_with_the_run() {
    const IMAGE: &str = "localhost/permadiff/servers";
    for (variable, scenario) in [
        ("KUBERNETES", "kubernetes/deployment-paused"),
        ("POSTGRESQL", "postgresql/role-valid-until"),
        ("VAULT", "vault/oidc-provider-allowed-clients"),
    ] {
        let sandbox = Sandbox::new();
        let folder = format!("{}/../../scenarios/{scenario}", env!("CARGO_MANIFEST_DIR"));
        let mut command = sandbox.permadiff(&["run", &folder]);
        for program in [variable, "KUBERNETES_CONTROLLERS", "ETCD"] {
            command.env(format!("PERMADIFF_{program}_IMAGE"), IMAGE);
        }
        let harness = command.spawn().expect("permadiff starts");
        let label = format!("label=permadiff.process={}", harness.id());
        harness.run().exits(0).stderr_has(IMAGE).stdout_has("known");
        let left = Command::new("docker").args(["ps", "-aq", "--filter", &label]).output().unwrap();
        assert!(left.status.success() && left.stdout.is_empty(), "{left:?}");
    }
}

/// A process of a server, and the folder that it works in.
struct ServerProcess {
    pid: Pid,
    folder: PathBuf,
}

impl ServerProcess {
    fn all_of(harness: &Child, program: &str) -> Vec<Self> {
        let one = |entry: std::fs::DirEntry| {
            let status = std::fs::read_to_string(entry.path().join("status")).ok()?;
            let is_wanted = status.starts_with(&format!("Name:\t{program}\n"))
                && status.contains(&format!("PPid:\t{}\n", harness.id()));
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            is_wanted.then_some(Self { pid, folder: entry.path().join("cwd").read_link().ok()? })
        };
        Path::new("/proc").read_dir().expect("/proc").flatten().filter_map(one).collect()
    }

    fn assert_is_removed(&self) {
        let executable = format!("/proc/{}/exe", self.pid.as_raw_nonzero());
        wait_until("the server ends", || Path::new(&executable).read_link().is_err());
        wait_until("its data is gone", || !self.folder.exists());
    }
}

/// Sends `signal` to the servers of a run on a type that has no bug, or else to the harness.
fn disturbed(
    provider: &str,
    resource_type: &str,
    program: &str,
    signal: Signal,
    to_servers: bool,
) -> Outcome {
    let sandbox = Sandbox::new();
    sandbox.write("hints.toml", "format_version = 1\n[[type]]\nmatch = [\"*\"]\nleave_out = [\"name\", \"policies\", \"metadata\", \"policy\", \"owner\", \"database\", \"external_policies\"]\n");
    let options = format!("--resource {resource_type} --hints hints.toml --time 10m");
    let harness = fuzz(&sandbox, provider, &options).spawn().expect("permadiff starts");
    wait_until("cases have been counted", || {
        let text = std::fs::read(sandbox.path("permadiff.out/report.json")).unwrap_or_default();
        serde_json::from_slice::<Value>(&text)
            .is_ok_and(|it| it["stats"]["cases"].as_u64() > Some(0))
    });
    let servers = ServerProcess::all_of(&harness, program);
    assert!(!servers.is_empty());
    if to_servers {
        // The harness may have stopped the second one already.
        servers.iter().for_each(|server| _ = kill_process(server.pid, signal));
    } else {
        kill_process(Pid::from_child(&harness), signal).expect("the harness is running");
    }
    let outcome = harness.run();
    servers.iter().for_each(ServerProcess::assert_is_removed);
    outcome
}

#[test]
#[ignore = "needs PostgreSQL, Vault and their providers"]
fn a_server_that_dies_or_stalls_is_status_3_and_no_finding() {
    for (provider, resource_type, program, signal) in [
        (POSTGRESQL, "postgresql_schema", "postgres", Signal::KILL),
        (VAULT, "vault_identity_entity", "vault", Signal::STOP),
    ] {
        let outcome = disturbed(provider, resource_type, program, signal, true);
        let report = outcome.exits(3).stderr_has("server failed").json();
        assert!(findings(&report).is_empty(), "{report:#}");
    }
}

#[test]
#[ignore = "needs PostgreSQL and its provider"]
fn the_server_goes_however_the_harness_ends() {
    for (signal, status) in [(Signal::INT, Some(3)), (Signal::KILL, None)] {
        let outcome = disturbed(POSTGRESQL, "postgresql_schema", "postgres", signal, false);
        assert_eq!(outcome.status, status, "{outcome}");
    }
}
