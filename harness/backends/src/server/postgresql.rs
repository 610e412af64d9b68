//! PostgreSQL, without the work that would make its data last.

mod session;

use super::site::{PATIENCE, Site};
use super::{Access, Program, Recipe, Service};
use permadiff_common::Result;
use serde_json::{Value, json};
use session::Session;
use std::io;
use std::time::Duration;

const POSTGRES: &str = "postgres";
const INITDB: &str = "initdb";

pub(super) const RECIPE: Recipe = Recipe {
    title: "PostgreSQL",
    programs: &[
        Program { name: POSTGRES, image: Some(("PERMADIFF_POSTGRESQL_IMAGE", "postgres:17.10")) },
        Program { name: INITDB, image: None },
    ],
    packages: &["postgresql==17.10"],
    command: "docker run --rm -p 127.0.0.1:5432:5432 -e POSTGRES_PASSWORD=example postgres",
    start,
};

const USER: &str = "postgres";

/// The provider connects anew for every call, and SCRAM would cost both sides milliseconds each time.
/// With these, the password is sent as it is, and stored as a hash that is cheap to check.
const INITDB_FLAGS: [&str; 5] =
    ["--auth-host=password", "--auth-local=md5", "--no-sync", "--encoding=UTF8", "--locale=C"];

const SETTINGS: [&str; 17] = [
    "fsync=off",
    "full_page_writes=off",
    "synchronous_commit=off",
    "autovacuum=off",
    "jit=off",
    "max_connections=300",
    "shared_buffers=32MB",
    "min_wal_size=32MB",
    "max_wal_size=128MB",
    // Publications and replication slots need these. A forgotten slot must not fill the memory.
    "wal_level=logical",
    "max_replication_slots=100",
    "max_slot_wal_keep_size=256MB",
    // `--auth-local=md5` has changed this from the default, which is what users' roles get.
    "password_encryption=scram-sha-256",
    // This keeps shared memory in the data folder, which is always removed.
    "dynamic_shared_memory_type=mmap",
    // A server that recovered unseen would leave the provider blamed for the calls that it lost.
    "restart_after_crash=off",
    // This level leaves out the errors of statements.
    "log_min_messages=log",
    "log_checkpoints=off",
];

/// The catalogs in which a resource of the provider leaves a trace. That is everything for the
/// cluster, and what the first database holds.
const CATALOGS: [&str; 15] = [
    "pg_authid",
    "pg_auth_members",
    "pg_db_role_setting",
    "pg_replication_slots",
    "pg_shseclabel",
    "pg_default_acl",
    "pg_extension",
    "pg_foreign_server",
    "pg_namespace",
    "pg_publication",
    "pg_seclabel",
    "pg_subscription",
    "pg_database",
    "(select oid, relacl, relowner from pg_class)",
    "(select oid, proacl, proowner from pg_proc)",
];

struct PostgreSql {
    port: u16,
    password: String,
    version: String,
}

fn start(site: &mut Site, access: &Access) -> Result<Box<dyn Service>> {
    let (port, password) = (access.port, access.secret.clone());
    let mut arguments =
        vec![format!("--port={port}"), format!("--listen_addresses={}", site.address())];
    arguments.extend(SETTINGS.map(|setting| format!("--{setting}")));
    if let Site::Local(processes) = site {
        processes.write("password", &password)?;
        let own = ["--pgdata=data", "--username", USER, "--pwfile=password"];
        processes.run(INITDB, &[&own[..], &INITDB_FLAGS].concat())?;
        arguments.extend(["-Ddata", "--unix_socket_directories="].map(String::from));
    } else {
        // The image's own script runs initdb.
        site.set_variable("POSTGRES_PASSWORD", &password);
        site.set_variable("POSTGRES_INITDB_ARGS", &INITDB_FLAGS.join(" "));
        site.set_variable("POSTGRES_HOST_AUTH_METHOD", "password");
    }
    site.start(POSTGRES, &Vec::from_iter(arguments.iter().map(String::as_str)))?;
    let mut server = PostgreSql { port, password, version: String::new() };
    let about = site.wait_for(POSTGRES, || server.query("show server_version"))?;
    let version = about.split_whitespace().next();
    server.version = version.unwrap_or_default().to_owned();
    Ok(Box::new(server))
}

impl PostgreSql {
    fn query(&self, query: &str) -> io::Result<String> {
        Session::open(self.port, USER, PATIENCE)?.query(&self.password, query)
    }
}

impl Service for PostgreSql {
    fn version(&self) -> &str {
        &self.version
    }

    fn configuration(&self) -> Vec<(&'static str, Value)> {
        vec![
            ("host", json!("127.0.0.1")),
            ("port", json!(self.port)),
            ("username", json!(USER)),
            ("password", json!(self.password)),
            ("sslmode", json!("disable")),
        ]
    }

    fn probe(&self, patience: Duration) -> io::Result<()> {
        Session::open(self.port, USER, patience).map(drop)
    }

    fn contents(&self) -> io::Result<String> {
        let digest = |catalog| format!("select sum(hashtext(t::text)) from {catalog} t;");
        self.query(&CATALOGS.map(digest).concat())
    }

    /// The last line of this file is the server's status.
    fn is_closing(&self, site: &Site) -> bool {
        let Site::Local(processes) = site else { return false };
        let text = std::fs::read_to_string(processes.path("data/postmaster.pid"));
        text.is_ok_and(|text| text.trim_end().ends_with("stopping"))
    }
}
