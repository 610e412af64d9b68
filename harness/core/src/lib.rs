//! The parts of permadiff that do no I/O.
//!
//! This crate serves the `permadiff` crate and the fuzz targets, and promises no stable API.

pub mod breach;
pub mod campaign;
pub mod case;
pub mod compare;
pub mod diff;
pub mod ecs;
pub mod finding;
pub mod generate;
pub mod input;
pub mod investigate;
pub mod known;
pub mod lab;
pub mod law;
pub mod laws;
mod members;
pub mod neutral;
pub mod normalize;
pub mod path;
pub mod reference;
pub mod scenario;
pub mod shape;
pub mod shrink;
pub mod twin;

pub use permadiff_hcl as hcl;
pub use permadiff_hcl::text;
