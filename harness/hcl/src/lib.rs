//! Reads, evaluates and writes Terraform's configuration language.
//!
//! The hcl-edit crate does the parsing. Evaluation is done here, because the evaluator of hcl-rs
//! lacks what Terraform adds to HCL: unknown values, references, types and errors with a line.
//!
//! This crate serves permadiff, and promises no stable API.

mod body;
mod constants;
mod dependencies;
pub mod edit;
mod evaluator;
pub mod examples;
mod functions;
mod json;
mod module;
mod operators;
mod outline;
mod provider;
mod reference;
mod repeated_keys;
mod resource;
mod secrets;
mod stand_ins;
mod step;
mod template;
#[cfg(test)]
mod tests;
pub mod text;
pub mod tree;
mod types;
mod value;
mod variable;
pub mod write;

pub use body::{Evaluation, Instance};
pub use evaluator::{Files, Open, Scope};
pub use hcl_edit;
pub use module::{Module, Source};
pub use outline::Outline;
pub use provider::ProviderConfig;
pub use resource::Resource;
pub use step::Step;
pub use tree::{Address, Dialect, Tree};
pub use types::Type;
pub use value::Value;
