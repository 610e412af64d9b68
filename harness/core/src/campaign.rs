//! A fuzzing run: rounds of cases, and the investigation of what is new in them.
//!
//! Case *i* depends only on the seed, *i* and the findings of earlier rounds, and results are taken
//! in order, so a run repeats whatever the number of threads.

mod effort;
mod examine;
mod leads;
mod parallel;
mod run;
mod usage;

pub use parallel::in_order;

use crate::finding::Finding;
use crate::generate;
use crate::lab::{Fault, Lab};
use crate::law::Law;
use examine::Examination;
use run::Run;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Cases in a round. Changing it changes which cases a seed gives.
pub const ROUND: usize = 64;

/// What to run.
pub struct Campaign<'a> {
    /// The subject and the backend.
    pub lab: &'a dyn Lab,
    /// The laws to check.
    pub laws: &'a [Law],
    /// How many cases are in flight at once.
    pub jobs: usize,
}

/// Where one case comes from.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    /// The generator's case `index` for `seed`.
    Seeded {
        /// The run's seed.
        seed: u64,
        /// The case's number.
        index: u64,
    },
    /// A fuzzer's bytes.
    Bytes(&'a [u8]),
}

/// The cases of `seed`, in order and without end.
pub fn seeded<'a>(seed: u64) -> impl Iterator<Item = Input<'a>> {
    (0..).map(move |index| Input::Seeded { seed, index })
}

/// Whether a run is to go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Go on.
    Go,
    /// Start no more cases, but explain what has been seen.
    Finish,
    /// Stop now.
    Abort,
}

/// The caller's part in a run. `()` lets it run to the end of its inputs.
pub trait Watcher: Sync {
    /// Asked before each case.
    fn pace(&self) -> Pace {
        Pace::Go
    }

    /// Told after each case.
    fn progress(&self, _stats: &Stats) {}

    /// Told of each finding as soon as it is explained, and again if its evidence improves.
    fn found(&self, _finding: &mut Finding, _stats: &Stats) -> Result<(), Fault> {
        Ok(())
    }
}

impl Watcher for () {}

/// What a run did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stats {
    /// Cases tried.
    pub cases: u64,
    /// Of those, the ones that the subject or the backend refused.
    pub rejected: u64,
    /// The time that it took.
    pub seconds: f64,
    /// For each selected law, the cases on which it gave a verdict.
    pub checked: BTreeMap<Law, u64>,
    /// For each member of a definition, the accepted cases that had it.
    pub fields: BTreeMap<String, u64>,
    /// Breaches that were gone when replayed, and so are not reported.
    pub unreproduced: u64,
}

impl Stats {
    fn count(&mut self, examination: &Examination) {
        self.cases += 1;
        self.rejected += u64::from(examination.rejected);
        examination.checked.iter().for_each(|law| *self.checked.entry(*law).or_default() += 1);
        for path in examination.fields.lines() {
            match self.fields.get_mut(path) {
                Some(cases) => *cases += 1,
                None => _ = self.fields.insert(path.to_owned(), 1),
            }
        }
    }
}

/// What a run found.
#[derive(Debug, Default)]
pub struct Outcome {
    /// What it did.
    pub stats: Stats,
    /// Its findings, the most harmful first.
    pub findings: Vec<Finding>,
    /// What ended it early, if anything did.
    pub fault: Option<Fault>,
}

impl Campaign<'_> {
    /// Runs `inputs` until they end, the watcher says so, or the environment fails.
    pub fn run<'i>(
        &self,
        inputs: impl Iterator<Item = Input<'i>>,
        watcher: &dyn Watcher,
    ) -> Outcome {
        Run::new(self, watcher).finish(inputs)
    }
}

impl Input<'_> {
    /// The bytes for this case. A seeded case that must be drawn again gets others.
    fn bytes(&self, redraw: u64) -> Vec<u8> {
        match *self {
            Self::Seeded { seed, index } => generate::bytes(seed, index ^ (redraw << 56)),
            Self::Bytes(bytes) => bytes.to_vec(),
        }
    }
}
