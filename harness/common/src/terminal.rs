//! The standard streams: results on standard output, progress and notes on standard error.

use crate::{Error, Result};
use indicatif::{MultiProgress, ProgressBar};
use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);
static LEFT_BEHIND: AtomicBool = AtomicBool::new(false);

/// Prints a result and a line end. A reader that has gone away is no error.
pub fn print(text: impl Display) -> Result<()> {
    let written = BARS.suspend(|| {
        let mut out = std::io::stdout().lock();
        writeln!(out, "{text}").and_then(|()| out.flush())
    });
    match written {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Environment(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Prints a line for the person watching.
pub fn note(text: impl Display) {
    // There is nowhere left to report that standard error failed.
    let _ = BARS.suspend(|| writeln!(std::io::stderr(), "{text}"));
}

pub fn error(error: &Error) {
    let label = console::style("error:").for_stderr().red().bold();
    note(format_args!("{label} {}", inert(&error.to_string())));
}

/// Prints that something which the command made could not be removed. That fails the command.
pub fn left_behind(cause: &Error) {
    LEFT_BEHIND.store(true, Ordering::Relaxed);
    error(cause);
}

pub fn has_left_something_behind() -> bool {
    LEFT_BEHIND.load(Ordering::Relaxed)
}

/// Shows `bar` below the notes. It is drawn only on a terminal.
pub fn show(bar: ProgressBar) -> ProgressBar {
    BARS.add(bar)
}

/// `text` with its control characters escaped, so that it cannot drive the terminal.
pub fn inert(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' | '\t' => safe.push(character),
            _ if character.is_control() => safe.extend(character.escape_default()),
            _ => safe.push(character),
        }
    }
    safe
}
