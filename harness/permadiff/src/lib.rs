//! Finds, shrinks and explains perpetual diffs in Terraform providers.

#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod error;
#[doc(hidden)]
pub mod input;
mod interrupt;
pub mod providers;
pub mod server;
mod terminal;
#[doc(hidden)]
pub mod tofu;
