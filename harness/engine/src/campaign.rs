//! A fuzzing run: rounds of cases, and the investigation of what is new in them.
//!
//! Case *i* depends only on the seed, *i* and the findings of earlier rounds, and results are taken
//! in order, so a run repeats whatever the number of threads.

mod coverage;
mod history;
mod parallel;
mod rounds;
mod sampling;
mod search;
mod sweep;

pub use coverage::attributes_used;
pub use parallel::as_finished;

use crate::case::Case;
use crate::examine::Examination;
use crate::finding::Finding;
use crate::law::Law;
use crate::violation::Signature;
use crate::{Fault, Skip, Target, generate};
use rounds::Rounds;
use search::Searched;
use std::collections::BTreeMap;

/// Cases in a round. Changing it changes which cases a seed gives.
pub const ROUND: usize = 64;

pub struct Campaign<'a> {
    pub target: Target<'a>,
    pub laws: &'a [Law],
    pub jobs: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    /// The generator's case `index` for `seed`. If the run `sweeps`, it may be one of the sweep.
    Seeded { seed: u64, index: u64, sweeps: bool },
    /// A fuzzer's bytes.
    Bytes(&'a [u8]),
}

/// The cases of `seed`, in order and without end.
pub fn seeded<'a>(seed: u64) -> impl Iterator<Item = Input<'a>> {
    (0..).map(move |index| Input::Seeded { seed, index, sweeps: true })
}

/// The same without the sweep, so that each is drawn at random.
pub fn random<'a>(seed: u64) -> impl Iterator<Item = Input<'a>> {
    (0..).map(move |index| Input::Seeded { seed, index, sweeps: false })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    Go,
    /// Start no more cases, but explain what has been seen.
    Finish,
    Abort,
}

/// The caller's part in a run. `()` lets it run to the end of its inputs.
pub trait Observer: Sync {
    /// Asked before each case.
    fn pace(&self) -> Pace {
        Pace::Go
    }

    /// Told after each case.
    fn progress(&self, _stats: &Stats) {}

    /// Told of each finding as soon as it is explained, and again if its evidence improves.
    /// `case` is the index of the case that it was shrunk from.
    fn found(&self, _finding: &Finding, _case: u64, _stats: &Stats) -> Result<(), Fault> {
        Ok(())
    }
}

impl Observer for () {}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stats {
    pub cases: u64,
    /// The cases that the provider or the backend refused.
    pub rejected: u64,
    pub seconds: f64,
    /// For each selected law, the cases on which it gave a verdict.
    pub checked: BTreeMap<Law, u64>,
    /// The cases on which a law gave none, by the reason.
    pub skipped: BTreeMap<(Law, Skip), u64>,
    /// For each attribute, the accepted cases that had it.
    pub attributes: BTreeMap<String, u64>,
    /// How often a violation was gone when its case was replayed.
    pub unreproduced: u64,
    /// For cases that are generated from schemas: how each resource type fared.
    pub types: BTreeMap<String, TypeStats>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TypeStats {
    pub cases: u64,
    /// The cases that were created.
    pub accepted: u64,
    /// Those that were also planned again and destroyed.
    pub completed: u64,
    /// Each attribute that can be set, with the accepted cases that had it. An attribute of a
    /// block that several types share is listed once, under one of them.
    pub attributes: BTreeMap<String, u64>,
    /// How many more of its attributes are listed under another type.
    pub shared: usize,
    /// Why no case was accepted, if none was.
    pub reason: Option<String>,
}

impl Stats {
    pub(crate) fn count_examination(&mut self, examination: &Examination) {
        self.cases += 1;
        self.rejected += u64::from(examination.refusal.is_some());
        for &law in &examination.checked {
            *self.checked.entry(law).or_default() += 1;
        }
        for (&law, &reason) in &examination.skipped {
            *self.skipped.entry((law, reason)).or_default() += 1;
        }
    }

    fn count(&mut self, Searched { examination, attributes, .. }: &Searched) {
        self.count_examination(examination);
        for path in attributes.lines() {
            match self.attributes.get_mut(path) {
                Some(cases) => *cases += 1,
                None => _ = self.attributes.insert(path.to_owned(), 1),
            }
        }
    }
}

/// A generated case that has shown a signature which is new to the run.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub index: u64,
    pub case: Case,
    pub signature: Signature,
    pub was_replayed: bool,
}

impl Candidate {
    fn size(&self) -> usize {
        self.case.configurations().map(|configuration| configuration.to_string().len()).sum()
    }

    fn is_failure(&self) -> bool {
        self.signature.law() == Law::Survives
    }
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub stats: Stats,
    pub findings: Vec<Finding>,
    /// What was seen, but was gone when replayed, or was still waiting when the run ended.
    pub unconfirmed: Vec<Candidate>,
    /// What ended the run early, if anything did.
    pub fault: Option<Fault>,
}

impl Campaign<'_> {
    /// Runs `inputs` until they end, the observer says so, or the environment fails.
    pub fn run<'i>(
        &self,
        inputs: impl Iterator<Item = Input<'i>>,
        observer: &dyn Observer,
    ) -> Outcome {
        Rounds::new(self, observer).run(inputs)
    }
}

impl Input<'_> {
    /// The bytes for this case. A seeded case that must be drawn again gets others.
    fn bytes(&self, redraw: u64) -> Vec<u8> {
        match *self {
            Self::Seeded { seed, index, .. } => generate::bytes(seed, index ^ (redraw << 56)),
            Self::Bytes(bytes) => bytes.to_vec(),
        }
    }
}
