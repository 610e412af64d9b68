//! Everything that is stored, or printed as JSON.
//!
//! The names of these types' members are the formats, and a release keeps them for good. The
//! engine's own types are converted here, so that renaming one of those cannot change a format.

mod coverage;
pub mod diagnosis;
mod finding;
pub mod group;
pub mod hints;
pub mod known;
pub mod manifest;
mod outcome;
mod report;
pub mod resource;
mod shard;
mod symptom;

pub use coverage::ReportedType;
pub use finding::{Acceptance, FirstSeen, ProofRule, ReportedEvidence, ReportedFinding};
pub use outcome::{Engine, Outcome, SkippedLaw, Status};
pub use report::{
    Confirmation, FORMAT_VERSION, MergedRun, OnVersion, Report, ReportedStats, Seen, TriedVersion,
    Unconfirmed,
};
pub use shard::Shard;
