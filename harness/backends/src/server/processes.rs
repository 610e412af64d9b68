//! A server's programs as processes on this machine, with a private folder for their data.

use super::account::{self, Account};
use super::site::{pause, quote};
use super::{Server, cannot};
use permadiff_common::{Error, Group, Result, terminal};
use rustix::process::{Pid, Signal, kill_process};
use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// What the watchdog does if permadiff is killed. PostgreSQL's workers leave the process group,
/// and only SIGQUIT makes it end them and free its shared memory. The other programs just exit.
const CLEANUP: &str =
    r#"kill -s QUIT 0; kill -s CONT 0; command -p sleep 1; command -p rm -rf -- "$@""#;

/// How long PostgreSQL is given to act on SIGQUIT.
const GRACE: Duration = Duration::from_secs(10);

/// All that a program sees of an environment, besides its folder. Nothing can listen on port 0.
const ENVIRONMENT: [(&str, &str); 6] = [
    ("PATH", "/usr/bin:/bin"),
    ("LC_ALL", "C"),
    ("TZ", "UTC"),
    ("HTTP_PROXY", "http://127.0.0.1:0"),
    ("HTTPS_PROXY", "http://127.0.0.1:0"),
    // This trades memory for the time that Go spends on garbage.
    ("GOGC", "300"),
];

/// Data is kept in memory if there is this much room. A container has only 64 MiB by default.
const MEMORY: &str = "/dev/shm";
const ROOM_IN_MEMORY: u64 = 2 << 30;

const LOG_TAIL: i64 = 16 << 10;

/// Linux's flag on a process that has begun to exit. It is set before any socket closes.
const PF_EXITING: u32 = 0x4;

pub(super) struct Processes {
    paths: BTreeMap<&'static str, PathBuf>,
    /// Whom the programs run as, if not as the user.
    account: Option<Account>,
    pub(super) variables: Vec<(&'static str, String)>,
    stop_signal: Signal,
    children: Vec<(&'static str, Child)>,
    /// The working folder of the programs, which is in the first of `folders`.
    work: PathBuf,
    group: Group,
    folders: Vec<TempDir>,
}

impl Processes {
    pub(super) fn new(server: Server, mut paths: BTreeMap<&'static str, PathBuf>) -> Result<Self> {
        let is_postgresql = server == Server::PostgreSql;
        let account = if is_postgresql { Account::in_place_of_root() } else { None };
        // Memory often forbids running programs, so copies of them need a folder of their own.
        let mut folders = vec![private_folder(true, account)?];
        if account.is_some() && !paths.values().all(|path| account::is_public(path)) {
            folders.push(private_folder(false, account)?);
        }
        let names = Vec::from_iter(folders.iter().map(|folder| folder.path().as_os_str()));
        let group = Group::with_cleanup(CLEANUP, &names).map_err(cannot("run /bin/sh"))?;
        let work = folders[0].path().join("work");
        fs::create_dir(&work).map_err(|cause| Error::cannot_write(&work, cause))?;
        if let Some(account) = account {
            account.give(&work).map_err(|cause| Error::cannot_write(&work, cause))?;
        }
        if let Some(folder) = folders.get(1) {
            for path in paths.values_mut() {
                *path = account::copy_program(path, folder.path())
                    .map_err(cannot("copy PostgreSQL to where the user nobody can run it"))?;
            }
        }
        let stop_signal = if is_postgresql { Signal::QUIT } else { Signal::KILL };
        Ok(Self {
            paths,
            account,
            variables: Vec::new(),
            stop_signal,
            children: Vec::new(),
            work,
            group,
            folders,
        })
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.work.join(name)
    }

    pub(super) fn write(&self, name: &str, content: &str) -> Result<()> {
        let path = self.path(name);
        let write = || {
            // The folder may be another account's, so nothing that is already there is trusted.
            let mut file = File::create_new(&path)?;
            std::io::Write::write_all(&mut file, content.as_bytes())?;
            file.set_permissions(Permissions::from_mode(0o644))
        };
        write().map_err(|cause| Error::cannot_write(&path, cause))
    }

    pub(super) fn start(&mut self, program: &'static str, arguments: &[&str]) -> Result<()> {
        let (path, log) = (&self.paths[program], self.log_path(program));
        let output = File::options().create(true).append(true).open(&log);
        let output = output.and_then(|file| Ok((file.try_clone()?, file)));
        let (stdout, stderr) = output.map_err(|cause| Error::cannot_write(&log, cause))?;
        let mut command = Command::new(path);
        command.args(arguments).current_dir(&self.work);
        command.env_clear().envs(ENVIRONMENT).env("HOME", &self.work).env("TMPDIR", &self.work);
        command.envs(self.variables.clone());
        command.stdin(Stdio::null()).stdout(stdout).stderr(stderr);
        if let Some(account) = self.account {
            command.uid(account.user).gid(account.group);
        }
        let child = self.group.spawn(&mut command);
        self.children.push((program, child.map_err(cannot(&format!("run {}", path.display())))?));
        Ok(())
    }

    /// Runs a program to its end, which must be a success.
    pub(super) fn run(&mut self, program: &'static str, arguments: &[&str]) -> Result<()> {
        self.start(program, arguments)?;
        let last = self.children.len() - 1;
        let status = loop {
            match self.children[last].1.try_wait().map_err(cannot("wait for a program"))? {
                Some(status) => break status,
                None => pause()?,
            }
        };
        self.children.pop();
        if status.success() {
            return Ok(());
        }
        let log = quote(&self.log(program));
        Err(Error::Environment(format!("{program} ended with {status}{log}")))
    }

    /// A program that has ended or been stopped, and which of these.
    pub(super) fn trouble(&mut self) -> Option<(&'static str, String)> {
        self.children.iter_mut().find_map(|(program, child)| {
            let what = match child.try_wait() {
                Ok(Some(status)) => format!("ended with {status}"),
                _ => trouble_in_proc(child.id())?.to_owned(),
            };
            Some((*program, what))
        })
    }

    /// The end of what `program` has printed.
    pub(super) fn log(&self, program: &str) -> String {
        let mut bytes = Vec::new();
        if let Ok(mut file) = File::open(self.log_path(program)) {
            // The seek fails on a shorter log, which is then read whole.
            let _ = file.seek(SeekFrom::End(-LOG_TAIL));
            let _ = file.read_to_end(&mut bytes);
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn stop(&mut self) {
        let started = Instant::now();
        // A child that has been waited for is not signalled, since its id may be another's now.
        for (_, mut child) in self.children.drain(..).rev() {
            if matches!(child.try_wait(), Ok(None)) {
                let _ = kill_process(Pid::from_child(&child), self.stop_signal);
                let _ = kill_process(Pid::from_child(&child), Signal::CONT);
            }
            while matches!(child.try_wait(), Ok(None)) && started.elapsed() < GRACE {
                std::thread::sleep(Duration::from_millis(5));
            }
            let _ = child.kill();
            let _ = child.wait();
        }
    }

    fn log_path(&self, program: &str) -> PathBuf {
        self.folders[0].path().join(format!("{program}.log"))
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        self.stop();
        // The watchdog still lives here, in case permadiff is killed meanwhile.
        for folder in &self.folders {
            // A worker of a killed PostgreSQL may make one more file.
            let removed = fs::remove_dir_all(folder).or_else(|_| {
                std::thread::sleep(Duration::from_secs(1));
                fs::remove_dir_all(folder)
            });
            if let (Err(cause), true) = (removed, folder.path().exists()) {
                terminal::left_behind(&cannot(&format!("remove {}", folder.path().display()))(
                    cause,
                ));
            }
        }
    }
}

/// A folder with a random name, which only the user and `account` can enter.
fn private_folder(prefers_memory: bool, account: Option<Account>) -> Result<TempDir> {
    let has_room = rustix::fs::statvfs(MEMORY)
        .is_ok_and(|memory| memory.f_bavail.saturating_mul(memory.f_frsize) >= ROOM_IN_MEMORY);
    let mut builder = tempfile::Builder::new();
    builder.prefix("permadiff-server-").permissions(Permissions::from_mode(0o700));
    let mut root = std::env::temp_dir();
    if account.is_some() && !account::is_public(&root) {
        root = Path::new("/tmp").to_owned();
    }
    let folder = if prefers_memory && has_room {
        builder.tempdir_in(MEMORY).or_else(|_| builder.tempdir_in(&root))
    } else {
        builder.tempdir_in(&root)
    };
    let folder = folder.map_err(cannot("make a temporary folder"))?;
    if let Some(account) = account {
        account.admit(folder.path()).map_err(|cause| Error::cannot_write(folder.path(), cause))?;
    }
    Ok(folder)
}

/// What Linux knows of a child before waiting for it shows anything.
fn trouble_in_proc(pid: u32) -> Option<&'static str> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    let (state, flags) = (fields.next()?, fields.nth(5)?.parse::<u32>().ok()?);
    match state {
        "T" => Some("was stopped by a signal"),
        _ if flags & PF_EXITING != 0 => Some("has ended"),
        _ => None,
    }
}
