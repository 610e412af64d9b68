//! Finds, shrinks and explains perpetual diffs in Terraform providers.
//!
//! Most of permadiff is its command. The library offers the reference normalizer for ECS task
//! definitions ([`normalize`], [`equivalent`], [`diff`]), and the fuzzer for a [`Normalizer`] of
//! your own ([`fuzz_normalizer`]). What this page does not show is not part of the API.

#[doc(hidden)]
pub mod backend;
#[doc(hidden)]
pub mod bench;
mod bisect;
mod check;
#[doc(hidden)]
pub mod cli;
mod compare;
#[doc(hidden)]
pub mod error;
#[doc(hidden)]
pub mod input;
mod interrupt;
mod normalizer;
#[doc(hidden)]
pub mod providers;
#[doc(hidden)]
pub mod report;
mod repro;
#[doc(hidden)]
pub mod run;
#[doc(hidden)]
pub mod server;
mod specimen;
#[doc(hidden)]
pub mod subject;
mod terminal;
#[doc(hidden)]
pub mod tofu;

pub use normalizer::{Counterexample, diff, equivalent, fuzz_normalizer, normalize};
pub use permadiff_core::diff::{Change, Difference, Form};
pub use permadiff_core::law::Law;
pub use permadiff_core::normalize::Normalizer;
