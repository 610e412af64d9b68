//! Evaluates a Terraform folder with the real `tofu` or `terraform`, without providers,
//! credentials or a network, and without a change to the folder.
//!
//! For each resource to check, `trace` finds the expressions that it depends on, and what each
//! value that has to be made up does to it. `made_up` and `worlds` choose the values to try.
//! `generate` writes that slice as a configuration of built-in `terraform_data` resources, `plan`
//! has it planned, and `report` reads the results.
//!
//! This crate serves permadiff, and promises no stable API.

mod code;
mod difference;
mod evaluation;
mod fallback;
mod generate;
mod impure;
mod inputs;
mod known;
mod leaders;
mod made_up;
mod plan;
mod program;
mod report;
mod rewrite;
mod survey;
mod syntax;
mod trace;
mod trial;
mod types;
mod usage;
mod worlds;

pub use difference::AttributePath;
pub use evaluation::{Evaluated, Evaluation, Recurring, Undecided, evaluate};
pub use fallback::{Beyond, beyond_the_evaluator};
pub use impure::{ImpureCall, impure_calls};
pub use inputs::{Assignment, Settings};
pub use plan::{Output, Runner};
