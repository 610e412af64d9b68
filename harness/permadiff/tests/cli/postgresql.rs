//! A provider other than AWS's, on a real server that `--provider-config` names.

use crate::support::{Run, Sandbox};
use permadiff::internal::{Program, Refresh, Setup, Workspace, locate};
use std::error::Error;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

const SCENARIO: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../scenarios/postgresql/role-valid-until");
const PASSWORD: &str = "made-up-for-this-test";
const NOBODY: u32 = 65534;

/// A PostgreSQL on a free loopback port. Dropping it stops it.
struct Server {
    folder: TempDir,
    port: u16,
}

impl Server {
    fn start() -> Result<Self, Box<dyn Error>> {
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let server = Self { folder: TempDir::new()?, port };
        std::fs::write(server.folder.path().join("password"), PASSWORD)?;
        if rustix::process::geteuid().is_root() {
            std::os::unix::fs::chown(server.folder.path(), Some(NOBODY), Some(NOBODY))?;
        }
        let initdb = ["-D", "data", "-U", "postgres", "-A", "password", "--pwfile=password", "-N"];
        server.command("initdb", &initdb).run().exits(0);
        let options = format!("-p {port} -h 127.0.0.1 -k ''");
        server
            .command("pg_ctl", &["start", "-D", "data", "-l", "log", "-o", &options])
            .run()
            .exits(0);
        Ok(server)
    }

    fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.folder.path()).env("PGPASSWORD", PASSWORD);
        command.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::piped());
        // PostgreSQL refuses to run as root.
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    fn provider_block(&self, password: &str) -> String {
        format!(
            "provider \"postgresql\" {{\n  host = \"127.0.0.1\"\n  port = {}\n  username = \"postgres\"\n  \
             password = \"{password}\"\n  sslmode = \"disable\"\n}}\n",
            self.port
        )
    }

    fn roles(&self) -> String {
        let query = "select rolname from pg_roles where rolname !~ '^pg_'";
        let address = format!("postgresql://postgres@127.0.0.1:{}", self.port);
        self.command("psql", &["-At", "-c", query, &address]).run().exits(0).stdout
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.command("pg_ctl", &["stop", "-D", "data", "-m", "immediate"]).run();
    }
}

#[test]
#[ignore = "needs PostgreSQL, its provider and tofu"]
fn a_bug_is_found_on_the_users_server_and_its_repro_reproduces() {
    let (server, sandbox) = (Server::start().unwrap(), Sandbox::new());
    sandbox.write("server.tf", server.provider_block(PASSWORD));
    let permadiff = |args: &[&str]| {
        sandbox.permadiff(args).args([SCENARIO, "--provider-config", "server.tf"]).run()
    };
    for engine in ["direct", "cli"] {
        let report = permadiff(&["run", "--json", "--engine", engine]).exits(0).json();
        assert_eq!(report["scenarios"][0]["status"], "met", "{report:#}");
        assert_eq!(report["provider_source"], "cyrilgdn/postgresql");
        assert_eq!([&report["backend"], &report["findings"][0]["evidence"]], ["server"; 2]);
    }

    let report = permadiff(&["repro", "--confirm", "--json"]).exits(0).json();
    assert_eq!(report["findings"][0]["confirmed"], true);
    let folder = sandbox.path(report["findings"][0]["scenario"].as_str().unwrap());
    for file in ["main.tf", "issue-terraform.md", "run.sh"] {
        let text = std::fs::read_to_string(folder.join(file)).unwrap();
        assert!(text.contains("cyrilgdn/postgresql"), "{text}");
        assert!(!text.contains("AWS") && !text.contains(PASSWORD), "{text}");
    }
    let ours = Path::new(env!("CARGO_BIN_EXE_permadiff")).parent().unwrap().display();
    let mut script = Command::new(folder.join("run.sh"));
    script.arg("server.tf").current_dir(sandbox.path(""));
    script.env("PATH", format!("{ours}:{}", std::env::var("PATH").unwrap()));
    script.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::piped());
    script.run().exits(1).stdout_has("\nREPRODUCED: ");
    assert_eq!(server.roles(), "postgres\n");

    // A server that cannot be used has judged nothing.
    sandbox.write("server.tf", server.provider_block("not-the-password"));
    let outcome = permadiff(&["run"]).stdout_has("password authentication failed");
    assert!(matches!(outcome.status, Some(2 | 3)), "{outcome}");
}

#[test]
#[ignore = "needs PostgreSQL, its provider and tofu"]
fn a_real_plan_is_explained_without_its_server_and_the_fix_empties_it() {
    let (server, sandbox) = (Server::start().unwrap(), Sandbox::new());
    let provider = locate(&"postgresql@1.26.0".parse().unwrap(), None).unwrap();
    let config = serde_json::json!({
        "host": "127.0.0.1", "port": server.port, "username": "postgres", "password": PASSWORD,
        "sslmode": "disable"
    });
    let setup =
        Setup { name: "postgresql", binary: &provider.binary, config: &config, environment: &[] };
    let tofu = Workspace::new(&Program::find().unwrap(), &setup).unwrap();
    let main =
        "resource \"postgresql_database\" \"a\" {\n  name     = \"a\"\n  encoding = \"utf8\"\n}\n";
    tofu.write(main).unwrap();
    tofu.apply().unwrap();
    sandbox.write("plan.json", tofu.plan(Refresh::Yes).unwrap().json);
    let path = sandbox.write("main.tf", main);

    let check =
        ["check", "plan.json", "--applied", "--fix", "--write", "--provider", "postgresql@1.26.0"];
    let outcome = sandbox.permadiff(&check).run().exits(1).stdout_has("cause     encoding: ");
    assert!(!outcome.to_string().contains(PASSWORD), "{outcome}");
    tofu.write(&std::fs::read_to_string(path).unwrap()).unwrap();
    assert!(tofu.plan(Refresh::Yes).unwrap().is_empty());
}

#[test]
fn a_scenario_that_needs_a_server_is_not_run_without_one() {
    let sandbox = Sandbox::new();
    sandbox.write("own/main.tf", r#"resource "shop_role" "example" { name = "example" }"#);
    let manifest = "format_version = 1\ntitle = \"t\"\nprovider = \"shop\"\nbackend = \"server\"\n\
        [[expect]]\nclean = true\ntested = [\"1.0.0\"]";
    sandbox.write("own/scenario.toml", manifest);
    for args in [&["run"][..], &["run", "--backend", "moto"], &["repro", "--backend", "moto"]] {
        let outcome = sandbox.permadiff(args).arg("own").run();
        assert!(
            outcome.to_string().contains("needs a server of your own") && outcome.status != Some(0),
            "{outcome}"
        );
    }
}
