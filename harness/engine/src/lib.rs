//! The laws, the shrinker and the fuzzing loop, for any resource of any provider.
//!
//! It does no I/O, and reaches a provider only through a [`Target`]. Every command calls
//! [`examine`], [`investigate`] or [`probe`]. This crate promises no stable API.

mod backend;
pub mod campaign;
pub mod case;
pub mod diff;
mod driver;
pub mod examine;
pub mod explore;
mod fault;
pub mod finding;
pub mod generate;
pub mod hints;
pub mod id;
pub mod investigate;
pub mod json;
pub mod law;
pub mod laws;
pub mod model;
pub mod path;
pub mod probe;
pub mod redact;
pub mod reference;
pub mod schema;
pub mod shrink;
pub mod violation;
pub mod wire;

pub use backend::{Backend, Fidelity, Sandbox, Twin, Variant};
pub use driver::{Driver, OpenDriver, Plan, StateId, Target, UNKNOWN};
pub use fault::{Failure, FailureKind, Fault, Skip, gist, unless_failed, unless_refused};
