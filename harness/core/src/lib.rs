//! The parts of permadiff that do no I/O.
//!
//! This crate serves the `permadiff` crate and the fuzz targets, and promises no stable API.

pub mod diff;
pub mod ecs;
pub mod hcl;
pub mod input;
pub mod law;
pub mod path;
pub mod scenario;
pub mod shape;
pub mod text;
pub mod twin;
