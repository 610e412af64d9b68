//! What every part of a running command shares: its errors, its terminal, the Ctrl-C flag, the
//! cache, and the means to fetch and run other programs.
//!
//! This crate promises no stable API.

pub mod cache;
pub mod conda;
mod error;
mod group;
pub mod interrupt;
mod scratch;
pub mod terminal;
pub mod waiting;

pub use error::{Error, Exit, Result};
pub use group::Group;
pub use scratch::ScratchFolder;
