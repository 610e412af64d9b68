//! A provider's process, which never outlives this one.

use crate::crash::Death;
use crate::handshake::{self, Handshake};
use crate::launch::POLL;
use crate::stderr::{Stderr, bounded_lines};
use crate::{Error, Launch, StartError};
use rustix::process::{Pid, Signal, kill_process_group};
use std::fs::Permissions;
use std::io::{self, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// Waits for its standard input to close, which the kernel does however this process ends. Then it
/// removes the folder and kills its own process group, and the provider with it.
const WATCHDOG: &str =
    r#"trap '' HUP INT TERM; read -r line; command -p rm -rf -- "$FOLDER"; kill -s KILL 0"#;

/// Left on, these make the provider log tens of kilobytes for each call.
const SDK_LOGS: [&str; 6] = [
    "TF_LOG_SDK",
    "TF_LOG_SDK_PROTO",
    "TF_LOG_SDK_HELPER_SCHEMA",
    "TF_LOG_SDK_FRAMEWORK",
    "TF_LOG_SDK_MUX",
    "TF_LOG_PROVIDER",
];

/// A socket's path holds about 100 bytes, of which our folder and the socket's name take 40.
const MAX_TEMP_ROOT: usize = 60;

/// How long a dying process is given to finish, and its output to arrive.
const GRACE: Duration = Duration::from_secs(5);

/// A private temporary folder whose path is short enough to hold a socket.
pub(crate) fn socket_folder() -> io::Result<TempDir> {
    let usual = std::path::absolute(std::env::temp_dir()).ok();
    let root = usual.filter(|root| root.as_os_str().len() <= MAX_TEMP_ROOT);
    tempfile::Builder::new()
        .prefix("permadiff-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in(root.unwrap_or_else(|| PathBuf::from("/tmp")))
}

/// A process group with a private folder. Dropping it ends the one and removes the other.
#[derive(Debug)]
struct Group {
    /// Leads the group. It is reaped last, so the group's id cannot pass to another process.
    watchdog: Child,
    folder: TempDir,
}

impl Group {
    fn new() -> Result<Self, StartError> {
        let folder = socket_folder().map_err(StartError::system("make a temporary folder"))?;
        let watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG])
            .env_clear()
            .env("FOLDER", folder.path())
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map_err(StartError::system("run /bin/sh"))?;
        Ok(Self { watchdog, folder })
    }

    fn id(&self) -> Pid {
        Pid::from_child(&self.watchdog)
    }

    fn kill(&self) {
        // It fails only where nothing is left to kill.
        let _ = kill_process_group(self.id(), Signal::KILL);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
        let _ = self.watchdog.wait();
    }
}

#[derive(Debug)]
pub(crate) struct Process {
    child: Mutex<Child>,
    /// Delivers once, when standard error closes.
    stderr: Mutex<Receiver<Stderr>>,
    death: OnceLock<Death>,
    group: Group,
}

impl Process {
    pub(crate) fn start(launch: &Launch) -> Result<(Self, Handshake), Error> {
        let failed = |cause| Error::Start { binary: launch.binary.clone(), cause };
        let (process, first_line) = Self::spawn(launch).map_err(failed)?;
        let started = Instant::now();
        loop {
            if (launch.cancelled)() {
                return Err(Error::Cancelled);
            }
            match first_line.recv_timeout(POLL) {
                Ok(line) => return Ok((process, Handshake::parse(&line).map_err(failed)?)),
                Err(RecvTimeoutError::Disconnected) => thread::sleep(POLL),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if process.has_ended() {
                let death = process.stop().in_start();
                let printed = first_line.recv_timeout(GRACE).ok();
                let wrong_line = printed.and_then(|line| Handshake::parse(&line).err());
                return Err(failed(wrong_line.unwrap_or(death)));
            }
            if started.elapsed() > launch.start_timeout {
                return Err(failed(StartError::Silent(launch.start_timeout)));
            }
        }
    }

    fn spawn(launch: &Launch) -> Result<(Self, Receiver<String>), StartError> {
        let group = Group::new()?;
        let (stdout, stdout_writer) = io::pipe().map_err(StartError::system("make a pipe"))?;
        let (stderr, stderr_writer) = io::pipe().map_err(StartError::system("make a pipe"))?;

        let (send_line, first_line) = mpsc::channel();
        background(move || {
            let mut stdout = BufReader::new(stdout);
            if let Some(line) = bounded_lines(&mut stdout).next() {
                let _ = send_line.send(line);
            }
            let _ = io::copy(&mut stdout, &mut io::sink());
        })?;
        let (send_stderr, kept_stderr) = mpsc::channel();
        background(move || {
            let mut kept = Stderr::default();
            for line in bounded_lines(BufReader::new(stderr)) {
                kept.record(line);
            }
            let _ = send_stderr.send(kept);
        })?;

        // A bare name would be looked up on PATH.
        let mut command = Command::new(Path::new(".").join(&launch.binary));
        command
            .env_clear()
            .envs(SDK_LOGS.map(|name| (name, "off")))
            .envs(&launch.env)
            .envs(handshake::ENVIRONMENT)
            .env("TMPDIR", group.folder.path())
            .process_group(group.id().as_raw_nonzero().get())
            .stdin(Stdio::null())
            .stdout(stdout_writer)
            .stderr(stderr_writer);
        if launch.works_in_own_folder {
            command.current_dir(group.folder.path());
        }
        let child = run(&mut command).map_err(|error| StartError::NotRunnable(error.into()))?;
        let process =
            Self { child: child.into(), stderr: kept_stderr.into(), death: OnceLock::new(), group };
        Ok((process, first_line))
    }

    pub(crate) fn pid(&self) -> u32 {
        lock(&self.child).id()
    }

    pub(crate) fn has_ended(&self) -> bool {
        !matches!(lock(&self.child).try_wait(), Ok(None))
    }

    /// Gives a process that has dropped its connection time to end by itself, so that the exit
    /// status is its own.
    pub(crate) fn await_end(&self, cancelled: fn() -> bool) {
        let started = Instant::now();
        while !self.has_ended() && !cancelled() && started.elapsed() < GRACE {
            thread::sleep(POLL);
        }
    }

    /// Ends the process and all that it started, and says how it ended.
    pub(crate) fn stop(&self) -> &Death {
        self.death.get_or_init(|| {
            let ended_by_itself = self.has_ended();
            self.group.kill();
            let mut child = lock(&self.child);
            // It may have left the group.
            let _ = child.kill();
            let status = child.wait().ok();
            let status = if ended_by_itself { status } else { None };
            Death { status, stderr: lock(&self.stderr).recv_timeout(GRACE).unwrap_or_default() }
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}

/// A file that was just written is busy for as long as another thread's fork holds it open.
fn run(command: &mut Command) -> io::Result<Child> {
    let started = Instant::now();
    loop {
        match command.spawn() {
            Err(e)
                if e.kind() == io::ErrorKind::ExecutableFileBusy && started.elapsed() < GRACE =>
            {
                thread::sleep(POLL);
            }
            outcome => return outcome,
        }
    }
}

fn background(work: impl FnOnce() + Send + 'static) -> Result<(), StartError> {
    let thread = thread::Builder::new().name("provider-output".to_owned()).spawn(work);
    thread.map(drop).map_err(StartError::system("start a thread"))
}

/// No lock in this crate guards data that a panic could leave half-changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
