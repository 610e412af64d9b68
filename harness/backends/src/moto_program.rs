//! moto as a program on PATH, for a machine without Docker.

use permadiff_common::ScratchFolder;
use permadiff_common::{Error, Group, Result, interrupt, terminal};
use permadiff_engine::Fault;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub(super) const PROGRAM: &str = "moto_server";

const STARTUP_LIMIT: Duration = Duration::from_secs(120);

/// All that moto sees of an environment, besides its folder. Nothing can listen on port 0.
const ENVIRONMENT: [(&str, &str); 5] = [
    ("PATH", "/usr/bin:/bin"),
    ("HTTP_PROXY", "http://127.0.0.1:0"),
    ("HTTPS_PROXY", "http://127.0.0.1:0"),
    ("DOCKER_HOST", "unix:///nonexistent"),
    ("AWS_EC2_METADATA_DISABLED", "true"),
];

/// Dropping it stops moto.
pub(super) struct MotoProgram {
    pub(super) url: String,
    child: Child,
    _group: Group,
    _folder: ScratchFolder,
}

impl MotoProgram {
    pub(super) fn start(program: &Path) -> Result<Self> {
        let failed = |cause: &dyn std::fmt::Display| {
            Error::Environment(format!("cannot start {}: {cause}", program.display()))
        };
        terminal::note(terminal::inert(&format!("starting {}", program.display())));
        let folder = ScratchFolder::new()?;
        let spawn = || {
            let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
            let group = Group::new()?;
            let mut command = Command::new(std::path::absolute(program)?);
            command.args(["--host", "127.0.0.1", "--port", &address.port().to_string()]);
            command
                .env_clear()
                .envs(ENVIRONMENT)
                .env("HOME", folder.path())
                .current_dir(folder.path());
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            let (url, child) = (format!("http://{address}"), group.spawn(&mut command)?);
            Ok::<_, std::io::Error>((Self { url, child, _group: group, _folder: folder }, address))
        };
        let ((mut moto, address), began) = (spawn().map_err(|it| failed(&it))?, Instant::now());
        while TcpStream::connect(address).is_err() {
            if let Some(status) = moto.child.try_wait().map_err(|it| failed(&it))? {
                return Err(failed(&format!("it ended with {status}")));
            }
            if interrupt::requested() {
                return Err(Fault::Interrupted.into());
            }
            if began.elapsed() > STARTUP_LIMIT {
                return Err(failed(&format!("it did not listen within {STARTUP_LIMIT:?}")));
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        Ok(moto)
    }
}

impl Drop for MotoProgram {
    fn drop(&mut self) {
        // These fail only if it has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
