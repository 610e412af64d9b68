//! Ctrl-C and its kin, as a flag that long work polls so that it can clean up.

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static DEFERRALS: AtomicUsize = AtomicUsize::new(0);

/// The shell's status for a process that Ctrl-C ended.
const FORCED_EXIT: i32 = 130;

/// Makes the first signal set the flag, and a second Ctrl-C end the process at once.
pub(crate) fn install() -> std::io::Result<()> {
    flag::register_conditional_shutdown(SIGINT, FORCED_EXIT, Arc::clone(&REQUESTED))?;
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        flag::register(signal, Arc::clone(&REQUESTED))?;
    }
    Ok(())
}

/// Keeps [`requested`] false while it lives, for work that would otherwise leave something behind.
pub(crate) struct Deferral(());

pub(crate) fn defer() -> Deferral {
    DEFERRALS.fetch_add(1, Ordering::SeqCst);
    Deferral(())
}

impl Drop for Deferral {
    fn drop(&mut self) {
        DEFERRALS.fetch_sub(1, Ordering::SeqCst);
    }
}

/// Whether work under way is to stop.
pub(crate) fn requested() -> bool {
    received() && DEFERRALS.load(Ordering::SeqCst) == 0
}

/// Whether the user has asked the command to stop.
pub(crate) fn received() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}
