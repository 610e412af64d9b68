//! PostgreSQL, without the work that would make its data last.

use super::site::{PATIENCE, Site};
use super::{Program, Recipe, Service, new_secret};
use permadiff_common::Result;
use serde_json::{Value, json};
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::PathBuf;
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
    start,
};

const USER: &str = "postgres";

/// The provider connects anew for every call, and SCRAM would cost both sides milliseconds each time.
const INITDB_FLAGS: [&str; 4] = ["--auth=md5", "--no-sync", "--encoding=UTF8", "--locale=C"];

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
    // `--auth=md5` has changed this from the default, which is what users' roles get.
    "password_encryption=scram-sha-256",
    // This keeps shared memory in the data folder, which is always removed.
    "dynamic_shared_memory_type=mmap",
    // A server that recovered unseen would leave the provider blamed for the calls that it lost.
    "restart_after_crash=off",
    // This level leaves out the errors of statements.
    "log_min_messages=log",
    "log_checkpoints=off",
];

struct PostgreSql {
    port: u16,
    password: String,
    version: String,
    /// Its last line is the server's status. A container's is out of reach.
    pid_file: Option<PathBuf>,
}

fn start(site: &mut Site, port: u16) -> Result<Box<dyn Service>> {
    let password = new_secret()?;
    let mut arguments =
        vec![format!("--port={port}"), format!("--listen_addresses={}", site.address())];
    arguments.extend(SETTINGS.map(|setting| format!("--{setting}")));
    let mut pid_file = None;
    if let Site::Local(processes) = site {
        processes.write("password", &password)?;
        let own = ["--pgdata=data", "--username", USER, "--pwfile=password"];
        processes.run(INITDB, &[own, INITDB_FLAGS].concat())?;
        arguments.extend(["-Ddata", "--unix_socket_directories="].map(String::from));
        pid_file = Some(processes.path("data/postmaster.pid"));
    } else {
        // The image's own script runs initdb.
        site.set_variable("POSTGRES_PASSWORD", &password);
        site.set_variable("POSTGRES_INITDB_ARGS", &INITDB_FLAGS.join(" "));
        site.set_variable("POSTGRES_HOST_AUTH_METHOD", "md5");
    }
    site.start(POSTGRES, &Vec::from_iter(arguments.iter().map(String::as_str)))?;
    let mut server = PostgreSql { port, password, version: String::new(), pid_file };
    site.wait_for(POSTGRES, || match server.status() {
        Some(status) if status != "ready" => Err(io::Error::other("it is starting")),
        _ => server.probe(PATIENCE),
    })?;
    let log = site.log(POSTGRES);
    let version = log.split("starting PostgreSQL ").nth(1).and_then(|it| it.split(' ').next());
    server.version = version.unwrap_or_default().to_owned();
    Ok(Box::new(server))
}

impl PostgreSql {
    fn status(&self) -> Option<String> {
        let text = std::fs::read_to_string(self.pid_file.as_ref()?).unwrap_or_default();
        Some(text.lines().last().unwrap_or_default().trim().to_owned())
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

    /// Begins to log in. A working server asks for the password.
    fn probe(&self, patience: Duration) -> io::Result<()> {
        let mut stream =
            TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, self.port).into(), patience)?;
        stream.set_read_timeout(Some(patience))?;
        let startup = format!("\0\x03\0\0user\0{USER}\0\0");
        let length = (4 + startup.len() as u32).to_be_bytes();
        stream.write_all(&[&length, startup.as_bytes()].concat())?;
        let mut answer = [0; 256];
        match stream.read(&mut answer) {
            Ok(_) if answer[0] == b'R' => Ok(()),
            Ok(length) => {
                let mut fields = answer[..length].split(|byte| *byte == 0);
                let message = fields.find_map(|field| field.strip_prefix(b"M"));
                let message = message.unwrap_or(b"it closed the connection");
                Err(io::Error::other(String::from_utf8_lossy(message)))
            }
            Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => {
                Err(io::ErrorKind::TimedOut.into())
            }
            Err(cause) => Err(cause),
        }
    }

    fn is_closing(&self) -> bool {
        self.status().is_some_and(|status| status == "stopping")
    }
}
