//! One run of the program, in a process group that does not outlive it.

use super::Failure;
use permadiff_common::Error;
use permadiff_common::interrupt;
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid,
};
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(10);
const TIME_LIMIT: Duration = Duration::from_secs(20 * 60);

const UNPRINTABLE: &str = "Failed to marshal plan to json";

/// How long the program gets to save its state once it is told to stop.
const GRACE: Duration = Duration::from_secs(15);

/// What Ctrl-C does to a run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Urgency {
    /// It stops the run.
    Interruptible,
    /// Nothing: the run removes what others made.
    Cleanup,
}

/// A run that has come to its own end.
pub(crate) struct Ended {
    pub(crate) status: ExitStatus,
    pub(crate) output: String,
    pub(crate) errors: String,
}

/// Runs `command`, which messages call `label`, and gives its standard output.
pub(super) fn run(command: Command, label: &str, urgency: Urgency) -> Result<String, Failure> {
    let Ended { status, output, errors } = run_to_end(command, label, urgency)?;
    let errors = match (status.success(), errors.trim()) {
        // OpenTofu exits with 0 after a plan that it cannot print, such as one on an unknown state.
        (true, errors) if errors.contains(UNPRINTABLE) => format!("Error: {errors}"),
        (true, _) => return Ok(output),
        (false, "") => status.to_string(),
        (false, errors) => errors.to_owned(),
    };
    Err(Failure::Reported { command: label.to_owned(), errors })
}

/// Like [`run`], but a command that merely exits with a failure is no error.
pub(super) fn run_to_end(command: Command, label: &str, urgency: Urgency) -> Result<Ended, Error> {
    let interrupted = || urgency == Urgency::Interruptible && interrupt::requested();
    let broken = |cause: &str| Error::Environment(format!("`{label}` {cause}"));
    if interrupted() {
        return Err(broken("was interrupted"));
    }
    let deadline = Instant::now() + TIME_LIMIT;
    let overdue = || Instant::now() > deadline;
    match supervise(command, || interrupted() || overdue()) {
        Err(cause) => Err(broken(&format!("could not run: {cause}"))),
        Ok(ended) if ended.status.success() => Ok(ended),
        Ok(_) if interrupted() => Err(broken("was interrupted")),
        Ok(_) if overdue() => Err(broken(&format!("did not end within {TIME_LIMIT:?}"))),
        Ok(ended) => Ok(ended),
    }
}

fn supervise(mut command: Command, stop: impl Fn() -> bool) -> io::Result<Ended> {
    // Files, unlike pipes, need no reader while the child runs.
    let (output, errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(errors.try_clone()?);
    let mut child = command.process_group(0).spawn()?;
    let pid = Pid::from_child(&child);

    wait_until(pid, stop);
    if !has_ended(pid) {
        let _ = kill_process(pid, Signal::INT);
        let deadline = Instant::now() + GRACE;
        wait_until(pid, || Instant::now() > deadline);
    }
    // The child is not reaped yet, so the group's id is still its own. The group may be empty.
    let _ = kill_process_group(pid, Signal::KILL);
    Ok(Ended { status: child.wait()?, output: text_of(output)?, errors: text_of(errors)? })
}

fn wait_until(pid: Pid, give_up: impl Fn() -> bool) {
    while !has_ended(pid) && !give_up() {
        std::thread::sleep(POLL);
    }
}

fn has_ended(pid: Pid) -> bool {
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    !matches!(waitid(WaitId::Pid(pid), peek), Ok(None))
}

fn text_of(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        command
    }

    #[test]
    fn a_failed_run_gives_its_standard_error() {
        let failure = run(shell("echo out; echo why >&2; exit 1"), "sh", Urgency::Cleanup);
        assert_eq!(failure.unwrap_err().to_string(), "`sh` failed:\nwhy");
    }

    #[test]
    fn a_run_that_is_told_to_stop_ends_as_a_failure() {
        assert!(!supervise(shell("exec sleep 600"), || true).unwrap().status.success());
    }
}
