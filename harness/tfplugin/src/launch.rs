//! How to start a provider.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

/// How often a wait looks at the cancel hook and at the provider's health.
pub(crate) const POLL: Duration = Duration::from_millis(20);

/// How to start a provider, the first time and after each crash.
#[derive(Clone)]
pub struct Launch {
    /// The provider's executable. It is never looked up on `PATH`.
    pub binary: PathBuf,
    /// The provider's whole environment: nothing is inherited. The handshake's variables and a
    /// private `TMPDIR` are added, and the SDK's logs are off unless they are set here.
    pub env: BTreeMap<OsString, OsString>,
    /// Where to keep its schemas, so that later starts need not ask for them. The file must go
    /// when the executable changes.
    pub schema_file: Option<PathBuf>,
    /// Whether it works in its private `TMPDIR`, so that a relative path leads to nothing of the
    /// user's. Its `binary` must then be an absolute path.
    pub works_in_own_folder: bool,
    /// How long each step of starting may take: the handshake, the schema and configuring.
    pub start_timeout: Duration,
    /// How long a call on a resource may take.
    pub call_timeout: Duration,
    /// Whether a call that outlasts that is cancelled, and the process left to the other calls.
    /// Otherwise the process is stopped, and each call is made again alone to see which one hangs.
    pub abandons_slow_calls: bool,
    /// Polled during every wait. While it is true, calls end with
    /// [`Error::Cancelled`](crate::Error::Cancelled).
    pub cancelled: fn() -> bool,
}

impl Launch {
    /// An empty environment, two minutes for each start and call, and no way to cancel.
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        Self {
            binary: binary.into(),
            env: BTreeMap::new(),
            schema_file: None,
            works_in_own_folder: false,
            start_timeout: Duration::from_secs(120),
            call_timeout: Duration::from_secs(120),
            abandons_slow_calls: false,
            cancelled: || false,
        }
    }
}

/// Leaves out the environment, which may hold credentials.
impl std::fmt::Debug for Launch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Launch").field("binary", &self.binary).finish_non_exhaustive()
    }
}
