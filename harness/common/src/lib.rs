//! What every part of a running command shares: its errors, its terminal and the Ctrl-C flag.
//!
//! This crate promises no stable API.

mod error;
pub mod interrupt;
pub mod terminal;

pub use error::{Error, Exit, Result};
