//! Finds, shrinks and explains perpetual diffs in Terraform providers.
//!
//! Most of permadiff is its command. The library offers the reference normalizer for ECS task
//! definitions ([`normalize`], [`equivalent`], [`diff`]), and the fuzzer for a [`Normalizer`] of
//! your own ([`fuzz_normalizer`]). What this page does not show is not part of the API.

mod bisect;
mod cases;
mod check;
mod cli;
mod compare;
mod driver;
mod explain;
mod format;
mod fuzz;
mod hints;
mod input;
mod normalizer;
mod providers;
mod report;
mod repro;
mod run;
mod targets;
mod tofu;

/// What the binary, the tests and the benchmarks use. It changes without notice.
#[doc(hidden)]
pub mod internal {
    pub use crate::cli::main;
    pub use crate::driver::{AttachedWorkspace, RunningProvider};
    pub use crate::format::known::KnownList;
    pub use crate::format::manifest::{Manifest, Planner};
    pub use crate::format::{Engine, Outcome, Report, ReportedFinding, ReportedStats, Status};
    pub use crate::fuzz::{ProviderLanes, Setting};
    pub use crate::hints::built_in as built_in_hints;
    pub use crate::providers::{PINNED, ProviderSpec, locate};
    pub use crate::report::REPORT_JSON;
    pub use crate::run::{Job, Overrides, Runner, Scenario, Settings, discover};
    pub use crate::targets::{BackendChoice, Choice, ProviderChoice, StartedBackend, Targets};
    pub use crate::tofu::{Action, Program, Refresh, Setup, Workspace};
}

pub use normalizer::{Counterexample, diff, equivalent, fuzz_normalizer, normalize};
pub use permadiff_ecs::normalize::Normalizer;
pub use permadiff_engine::diff::{Change, Difference, Form};
pub use permadiff_engine::law::Law;
