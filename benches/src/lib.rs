//! What the benchmarks share: their cases, and the `permadiff` command under observation.
//!
//! Processes are read from /proc, so this is for Linux.

mod cases;
mod command;
mod fuzzing;

pub use cases::{SEED, accepted, generated, pinned, short_configuration};
pub use command::Permadiff;
pub use fuzzing::{Fuzzing, Reading};

/// A benchmark has one way to fail: it says why, and stops.
pub type Result<T, E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;
