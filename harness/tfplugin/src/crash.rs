//! How a provider ended, and what its Go traceback says.

use crate::stderr::Stderr;
use crate::{Call, StartError};
use rustix::process::Signal;
use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

const MAX_FRAMES: usize = 8;
/// The status with which Go ends after a panic or a fatal error.
const GO_PANIC_STATUS: i32 = 2;

/// A crash, pinned on the call that caused it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Crash {
    pub call: Call,
    /// The first line of the panic; or, if there was none, the exit status and last words.
    pub message: String,
    /// The innermost frames, without those of Go's runtime. Empty if there was no panic.
    pub frames: Vec<Frame>,
}

/// One frame of a Go traceback, without the addresses that change from run to run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// The function, with its package's path.
    pub function: String,
    pub location: String,
}

/// What a provider left behind when it ended.
#[derive(Debug)]
pub(crate) struct Death {
    /// `None` if it had to be killed.
    pub(crate) status: Option<ExitStatus>,
    pub(crate) stderr: Stderr,
}

impl Death {
    /// Whether the provider's own code ended it. A lack of memory may be the machine's doing.
    pub(crate) fn is_panic(&self) -> bool {
        self.headline().is_some_and(|line| !line.contains("out of memory"))
    }

    /// The first line of the traceback that ended the process. One that was only logged is none.
    fn headline(&self) -> Option<&String> {
        if self.status?.code()? == GO_PANIC_STATUS { self.stderr.trace.first() } else { None }
    }

    /// Whether another process ended it, with a signal that no fault of its own raises.
    pub(crate) fn is_kill(&self) -> bool {
        let signal = self.status.and_then(|status| status.signal());
        [Signal::KILL, Signal::TERM, Signal::HUP].iter().any(|it| signal == Some(it.as_raw()))
    }

    /// This death as the reason why the provider did not start.
    pub(crate) fn in_start(&self) -> StartError {
        let reason = self.to_string();
        if self.is_kill() { StartError::Killed(reason) } else { StartError::Exited(reason) }
    }

    pub(crate) fn blame(&self, call: Call) -> Crash {
        let frames = if self.headline().is_some() { frames(&self.stderr.trace) } else { vec![] };
        Crash { call, message: self.to_string(), frames }
    }
}

impl fmt::Display for Death {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.headline(), self.status) {
            (Some(headline), _) => return f.write_str(headline),
            (None, Some(status)) => write!(f, "{status}")?,
            (None, None) => f.write_str("it dropped the connection and had to be killed")?,
        }
        match self.stderr.last_line.as_str() {
            "" => Ok(()),
            line => write!(f, ", after printing {line:?}"),
        }
    }
}

/// A frame is two lines, `function(arguments)` and `<tab>file:line +offset`.
fn frames(trace: &[String]) -> Vec<Frame> {
    let stack: Vec<_> = trace
        .iter()
        .skip_while(|line| !line.starts_with("goroutine "))
        .take_while(|line| !line.is_empty())
        .collect();
    let frames = stack.windows(2).filter_map(|pair| {
        let (function, _) = pair[0].strip_suffix(')')?.rsplit_once('(')?;
        let location = pair[1].strip_prefix('\t')?;
        let location = location.split_once(" +0x").map_or(location, |(place, _)| place);
        Some(Frame { function: function.to_owned(), location: location.to_owned() })
    });
    frames
        .filter(|frame| frame.function != "panic" && !frame.function.starts_with("runtime."))
        .take(MAX_FRAMES)
        .collect()
}
