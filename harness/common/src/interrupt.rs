//! Ctrl-C and its kin, as a flag that long work polls so that it can clean up.

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// The shell's status for a process that Ctrl-C ended.
const FORCED_EXIT: i32 = 130;

/// Makes the first signal set the flag, and a second Ctrl-C end the process at once.
pub fn install() -> std::io::Result<()> {
    flag::register_conditional_shutdown(SIGINT, FORCED_EXIT, Arc::clone(&REQUESTED))?;
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        flag::register(signal, Arc::clone(&REQUESTED))?;
    }
    Ok(())
}

/// Whether the user has asked the command to stop.
pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}
