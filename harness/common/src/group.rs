//! A process group that never outlives this process.

use rustix::process::{Pid, Signal, kill_process_group};
use std::ffi::OsStr;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// A process group that dies when this is dropped, or when this process dies, even by SIGKILL:
/// its leader waits for the end of a pipe that only this process holds.
#[derive(Debug)]
pub struct Group {
    /// It is reaped last, so the group's id cannot pass to another process.
    leader: Child,
}

impl Group {
    pub fn new() -> io::Result<Self> {
        Self::with_cleanup(":", &[])
    }

    /// If this process dies without dropping the group, the leader first runs the shell command
    /// `cleanup`, with `arguments` as `"$@"`.
    pub fn with_cleanup(cleanup: &str, arguments: &[&OsStr]) -> io::Result<Self> {
        let script = format!("trap '' HUP INT QUIT TERM; read -r line; {cleanup}; kill -s KILL 0");
        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", &script, "watchdog"]).args(arguments).process_group(0);
        leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self { leader: leader.spawn()? })
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(self.leader.id().cast_signed()).spawn()
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // These fail only where nothing is left to kill.
        let _ = kill_process_group(Pid::from_child(&self.leader), Signal::KILL);
        let _ = self.leader.wait();
    }
}
