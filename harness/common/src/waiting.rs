//! Slow steps that show progress and give way to Ctrl-C.

use crate::{Error, Result, interrupt, terminal};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

const POLL: Duration = Duration::from_millis(50);

/// Fails once the user has asked the command to stop.
pub fn check() -> Result<()> {
    if interrupt::requested() {
        return Err(Error::Environment("interrupted while fetching".into()));
    }
    Ok(())
}

pub fn until(mut done: impl FnMut() -> Result<bool>) -> Result<()> {
    while !done()? {
        check()?;
        std::thread::sleep(POLL);
    }
    Ok(())
}

/// Runs `work`, which may block, on a thread that is abandoned on Ctrl-C.
pub fn on<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || drop(sender.send(work())));
    loop {
        check()?;
        match receiver.recv_timeout(POLL) {
            Ok(result) => return result,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Error::Environment("fetching failed unexpectedly".into()));
            }
        }
    }
}

/// Shows `step` until the bar is dropped: as bytes out of `total`, or else as the time taken.
pub fn progress(step: &'static str, total: Option<u64>) -> ProgressBar {
    let template = match total {
        Some(_) => "{spinner} {msg} {bar:30} {bytes}/{total_bytes}, {eta} left",
        None => "{spinner} {msg} {elapsed}",
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = terminal::show(ProgressBar::new(total.unwrap_or(0)));
    let bar = bar.with_style(style).with_message(step).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(120));
    bar
}
