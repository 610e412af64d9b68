//! The async runtime of a remote backend, and how its work is interrupted.

use permadiff_common::{Error, Result, interrupt};
use permadiff_engine::Fault;
use std::time::Duration;
use tokio::runtime::Runtime;
use tokio::time::sleep;

const INTERRUPT_POLL: Duration = Duration::from_millis(100);
/// Lets a healthy backend finish the calls with which trials clean up.
const INTERRUPT_GRACE: Duration = Duration::from_secs(1);

pub(super) fn runtime() -> Result<Runtime> {
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    runtime.map_err(|cause| Error::Environment(format!("cannot start threads: {cause}")))
}

/// Gives up on `work` soon after the user asks to stop.
pub(super) async fn unless_interrupted<T>(work: impl Future<Output = T>) -> Result<T, Fault> {
    let interrupted = async {
        while !interrupt::requested() {
            sleep(INTERRUPT_POLL).await;
        }
        sleep(INTERRUPT_GRACE).await;
    };
    tokio::select! {
        done = work => Ok(done),
        () = interrupted => Err(Fault::Interrupted),
    }
}
