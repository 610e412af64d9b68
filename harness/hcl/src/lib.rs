//! Terraform's configuration language, to and from JSON.
//!
//! The parser is hcl-rs's. Evaluation is done here, since Terraform adds to plain HCL what that
//! crate's evaluator lacks: unknown values, references, type constraints and errors with a line.

mod body;
mod evaluator;
mod functions;
mod module;
mod operators;
mod outline;
mod reference;
mod resource;
mod step;
mod template;
#[cfg(test)]
mod tests;
pub mod text;
mod types;
mod value;
pub mod write;

pub use body::{Evaluation, Instance};
pub use evaluator::{Files, Open, Scope};
pub use module::{Module, Source};
pub use outline::Outline;
pub use resource::Resource;
pub use step::Step;
pub use value::Value;
