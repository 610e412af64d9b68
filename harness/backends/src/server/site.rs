//! Where a server's programs run: on this machine, or in containers that share one network.

use super::containers::Containers;
use super::processes::Processes;
use permadiff_common::{Error, Result, interrupt};
use std::io;
use std::time::{Duration, Instant};

/// Generous, for a machine under heavy load.
const STARTUP_LIMIT: Duration = Duration::from_secs(180);
const POLL: Duration = Duration::from_millis(50);
/// How long one request of permadiff's own may take. A busy machine delays an answer by far less.
pub(super) const PATIENCE: Duration = Duration::from_secs(5);
const QUOTED_LINES: usize = 8;
const QUOTED_CHARACTERS: usize = 400;

/// The programs share a working folder, so they name their files by relative paths. Dropping the
/// site removes them all.
pub(super) enum Site {
    Local(Processes),
    Docker(Box<Containers>),
}

impl Site {
    /// The address to listen on. Docker publishes a container's port on loopback alone.
    pub(super) fn address(&self) -> &'static str {
        match self {
            Self::Local(_) => "127.0.0.1",
            Self::Docker(_) => "0.0.0.0",
        }
    }

    /// Makes a file for the programs that are started after this.
    pub(super) fn write(&mut self, name: &str, content: &str) -> Result<()> {
        match self {
            Self::Local(processes) => processes.write(name, content)?,
            Self::Docker(containers) => containers.write(name, content),
        }
        Ok(())
    }

    /// Sets an environment variable for the programs that are started after this.
    pub(super) fn set_variable(&mut self, name: &'static str, value: &str) {
        match self {
            Self::Local(processes) => processes.variables.push((name, value.to_owned())),
            Self::Docker(containers) => containers.variables.push((name, value.to_owned())),
        }
    }

    /// Starts a program that must run for as long as the server does.
    pub(super) fn start(&mut self, program: &'static str, arguments: &[&str]) -> Result<()> {
        match self {
            Self::Local(processes) => processes.start(program, arguments),
            Self::Docker(containers) => containers.start(program, arguments),
        }
    }

    /// Repeats `ask` until it succeeds, unless a program ends first.
    pub(super) fn wait_for<T>(
        &mut self,
        program: &str,
        mut ask: impl FnMut() -> io::Result<T>,
    ) -> Result<T> {
        let started = Instant::now();
        loop {
            let answer = ask();
            // An answer may come from another program, which has taken the port.
            if let Some(trouble) = self.trouble() {
                return Err(Error::Environment(trouble));
            }
            match answer {
                Ok(answer) => return Ok(answer),
                Err(cause) if started.elapsed() > STARTUP_LIMIT => {
                    let (seconds, log) = (STARTUP_LIMIT.as_secs(), quote(&self.log(program)));
                    let cause = format!("{program} was not ready after {seconds} s: {cause}{log}");
                    return Err(Error::Environment(cause));
                }
                Err(_) => pause()?,
            }
        }
    }

    /// Which program has ended or been stopped, if one has.
    pub(super) fn trouble(&mut self) -> Option<String> {
        let (program, what) = match self {
            Self::Local(processes) => processes.trouble(),
            Self::Docker(containers) => containers.trouble(),
        }?;
        Some(format!("{program} {what}{}", quote(&self.log(program))))
    }

    pub(super) fn log(&self, program: &str) -> String {
        match self {
            Self::Local(processes) => processes.log(program),
            Self::Docker(containers) => containers.log(program),
        }
    }
}

/// Waits a moment, unless the user has asked the command to stop.
pub(super) fn pause() -> Result<()> {
    if interrupt::requested() {
        return Err(Error::Environment("interrupted".into()));
    }
    std::thread::sleep(POLL);
    Ok(())
}

/// The end of `log`, each line after a line end.
pub(super) fn quote(log: &str) -> String {
    let lines = Vec::from_iter(log.lines().filter(|line| !line.trim().is_empty()));
    let last = &lines[lines.len().saturating_sub(QUOTED_LINES)..];
    last.iter()
        .flat_map(|line| "\n  | ".chars().chain(line.chars().take(QUOTED_CHARACTERS)))
        .collect()
}
