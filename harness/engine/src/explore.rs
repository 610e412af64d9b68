//! A fuzzing run over the resource types of any provider, with cases made from their schemas.
//!
//! It first finds an accepted configuration of each type, its *base*. From there it adds one
//! attribute at a time, and mutates and edits each attribute that it has got accepted. Results are
//! taken in a fixed order, so a run repeats whatever the number of lanes.

mod agenda;
mod bases;
mod catalog;
mod crashes;
mod follow;
mod leads;
mod learned;
mod pipeline;
mod sharing;
mod sweep;
mod tally;
mod worker;

pub use learned::Learned;

use crate::campaign::{Pace, Stats};
use crate::case::Case;
use crate::finding::Finding;
use crate::hints::{Example, Hints};
use crate::law::Law;
use crate::violation::{Signature, Violation};
use crate::{Fault, Fidelity, Target};
use catalog::Catalog;
use crashes::Crashes;
use leads::Leads;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicBool, Ordering};
use sweep::Sweep;
use tally::Tally;
use worker::Turns;

/// Where cases run. Each lane takes one case at a time. It has a provider process of its own, so
/// that a crash costs no other case, unless the provider is too large for that.
pub trait Lanes: Sync {
    fn count(&self) -> usize;

    fn target(&self, lane: usize, resource_type: &str) -> Target<'_>;

    /// The same type in the version that `--against` names, if there is one and it has the type.
    fn other_version(&self, _lane: usize, _resource_type: &str) -> Option<Target<'_>> {
        None
    }

    /// One more lane, with a process of its own, on which writes can be withheld.
    fn for_crashes(&self) -> Option<&dyn Lanes> {
        None
    }

    /// Whether two replays cannot disturb each other, unless one crashes the provider.
    fn replays_side_by_side(&self) -> bool {
        false
    }

    /// Runs the very files that would be saved for `case`, and gives the violation in which they
    /// show `signature`, if they do. Two calls overlap only if [`Self::replays_side_by_side`].
    fn replay_as_saved(
        &self,
        resource_type: &str,
        case: &Case,
        signature: &Signature,
    ) -> Result<Option<Violation>, Fault>;

    /// Whether those replays use the server that the lanes use, so that the lanes must pause.
    fn replays_on_same_server(&self) -> bool;
}

pub trait Observer: Sync {
    /// Asked before each case.
    fn pace(&self) -> Pace;

    /// Told after each case. The counts of each type's attributes lag a little.
    fn progress(&self, stats: &Stats);

    /// Told of each finding as soon as it is explained, from any thread. It may be told again of
    /// one with the same id, which then takes its place.
    fn found(&self, finding: &Finding, case: u64) -> Result<(), Fault>;
}

#[derive(Clone, Copy)]
pub struct Exploration<'a> {
    pub lanes: &'a dyn Lanes,
    /// The types to generate.
    pub types: &'a [String],
    /// Further types that examples may use as prerequisites.
    pub prerequisite_types: &'a [String],
    pub hints: &'a Hints,
    /// Examples that nobody has vetted, unlike those of the hints.
    pub examples: &'a [Example],
    pub learned: &'a Learned,
    pub laws: &'a [Law],
    pub seed: u64,
    pub share: Share,
    pub most_cases: Option<u64>,
    pub blame: Blame,
}

/// What makes a violation the provider's fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// The server is real, so every violation is.
    Server,
    /// The server is an emulator, so the provider's requests must prove it.
    Requests,
    /// Another version of the provider does not have it, on the same server.
    OtherVersion,
}

/// One of `count` parts of a run, counted from 0. Every part finds the bases and grows them.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    pub index: u64,
    pub count: u64,
}

/// A violation that is no finding.
#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    pub resource_type: String,
    pub case: Case,
    pub signature: Signature,
    pub reason: DoubtReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DoubtReason {
    #[error("it was gone when replayed")]
    GoneWhenReplayed,
    #[error("the run ended before its replay")]
    NeverReplayed,
    #[error("the provider may rightly be waiting for the server")]
    NoAnswer,
}

#[derive(Debug)]
pub struct Explored {
    pub stats: Stats,
    pub findings: Vec<Finding>,
    pub doubts: Vec<Doubt>,
    /// What was seen once, and could not be pinned on the provider.
    pub suspects: Vec<Finding>,
    /// What the next run can start from.
    pub learned: Learned,
    /// What ended the run early, if anything did.
    pub fault: Option<Fault>,
}

impl Exploration<'_> {
    fn is_on_emulator(&self) -> bool {
        let first = self.types.first().map(|name| self.lanes.target(0, name));
        first.is_some_and(|target| target.backend.fidelity() == Fidelity::Emulator)
    }

    /// Runs until the cases are used up, the observer says so, or the environment fails.
    pub fn run(&self, observer: &dyn Observer) -> Explored {
        let seeks_crashes = self.blame == Blame::Requests && self.laws.contains(&Law::Survives);
        let Some(lanes) = self.lanes.for_crashes().filter(|_| seeks_crashes) else {
            return self.sweep(observer);
        };
        let (apart, has_failed) = (&Exploration { lanes, ..*self }, &AtomicBool::new(false));
        std::thread::scope(|scope| {
            let crashes = scope.spawn(|| Crashes::search(apart, observer, has_failed));
            let mut explored = self.sweep(observer);
            has_failed.store(explored.fault.is_some(), Ordering::Relaxed);
            let (findings, doubts, fault) = crashes.join().unwrap_or_else(|it| resume_unwind(it));
            explored.findings.extend(findings);
            explored.doubts.extend(doubts);
            Explored { fault: explored.fault.or(fault), ..explored }
        })
    }

    fn sweep(&self, observer: &dyn Observer) -> Explored {
        let mut catalog = Catalog::new(self);
        let turns = Turns::new(&catalog);
        let (mut tally, mut leads) = (Tally::new(self, &catalog, observer), Leads::new(self.blame));
        let based = bases::find(self, &mut catalog, &turns, &mut tally, &mut leads);
        let mut sweep = Sweep::new(self, &catalog, tally, leads);
        let fault = based.and_then(|()| sweep.run(&turns, observer)).err();
        sweep.finish(fault)
    }
}
