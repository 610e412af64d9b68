//! A fuzzing run: rounds of cases, each followed by the investigation of what was new in it.
//!
//! Case *i* depends only on the seed, *i* and the findings of earlier rounds, and results are taken
//! in order, so a run repeats whatever the number of threads.

mod examine;
mod parallel;

pub use parallel::in_order;

use crate::breach::{Breach, Lead};
use crate::case::Case;
use crate::finding::{Evidence, Finding, Sighting};
use crate::generate;
use crate::investigate::Investigator;
use crate::lab::{Fault, Lab};
use crate::law::Law;
use examine::{Examination, Examiner};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashSet};
use std::time::Instant;

/// Cases in a round. Changing it changes which cases a seed gives.
const ROUND: usize = 64;

/// How often a lead is followed before it is left as unsure, or as not reproducing.
const MOST_ATTEMPTS: usize = 3;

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

/// A lead that has been followed.
struct Followed {
    lead: Lead,
    attempts: usize,
    /// The evidence of its finding, if it gave one.
    evidence: Option<Evidence>,
}

impl Followed {
    fn is_closed(&self) -> bool {
        self.attempts >= MOST_ATTEMPTS || self.evidence > Some(Evidence::Unsure)
    }
}

/// A case that shows a lead which is not closed.
struct Suspect {
    index: u64,
    case: Case,
    lead: Lead,
}

impl Suspect {
    fn size(&self) -> usize {
        self.case.documents().map(|document| document.to_string().len()).sum()
    }
}

struct Run<'a> {
    campaign: &'a Campaign<'a>,
    watcher: &'a dyn Watcher,
    started: Instant,
    followed: Vec<Followed>,
    outcome: Outcome,
}

impl Campaign<'_> {
    /// Runs `inputs` until they end, the watcher says so, or the environment fails.
    pub fn run<'i>(
        &self,
        inputs: impl Iterator<Item = Input<'i>>,
        watcher: &dyn Watcher,
    ) -> Outcome {
        let mut run = Run {
            campaign: self,
            watcher,
            started: Instant::now(),
            followed: Vec::new(),
            outcome: Outcome::default(),
        };
        run.outcome.stats.checked = self.laws.iter().map(|&law| (law, 0)).collect();
        run.outcome.fault = run.rounds(inputs).err();
        run.outcome.stats.seconds = run.started.elapsed().as_secs_f64();
        run.outcome.findings.sort_by_key(Finding::harm);
        run.outcome
    }
}

impl Run<'_> {
    fn rounds<'i>(&mut self, mut inputs: impl Iterator<Item = Input<'i>>) -> Result<(), Fault> {
        loop {
            let round: Vec<Input> = inputs.by_ref().take(ROUND).collect();
            if round.is_empty() || !is_going(self.watcher)? {
                return Ok(());
            }
            let mut suspects = self.examine(&round)?;
            // The leads of one breach often end in one finding, so they are followed in turn.
            while !suspects.is_empty() {
                let mut breaches = HashSet::new();
                let (first, later): (Vec<_>, _) =
                    suspects.into_iter().partition(|it| breaches.insert((it.index, it.lead.law())));
                let explained = self.investigate(&first)?;
                suspects = later;
                suspects
                    .retain(|suspect| !explained.iter().any(|lead| lead.is_like(&suspect.lead)));
            }
        }
    }

    /// Runs a round's cases, and gives the smallest one for each lead.
    fn examine(&mut self, round: &[Input]) -> Result<Vec<Suspect>, Fault> {
        let (campaign, watcher) = (self.campaign, self.watcher);
        let examiner = Examiner::new(campaign, &self.followed, &self.outcome.findings);
        let stats = &mut self.outcome.stats;
        let mut suspects: Vec<Suspect> = Vec::new();
        let work = |input: &Input| is_going(watcher)?.then(|| examiner.examine(*input)).transpose();
        in_order(round, campaign.jobs, work, |input, examination: Option<Examination>| {
            let Some(examination) = examination else { return Ok(()) };
            let index = match *input {
                Input::Seeded { index, .. } => index,
                Input::Bytes(_) => stats.cases,
            };
            stats.cases += 1;
            stats.rejected += u64::from(examination.rejected);
            examination.checked.iter().for_each(|law| *stats.checked.entry(*law).or_default() += 1);
            examination
                .fields
                .into_iter()
                .for_each(|path| *stats.fields.entry(path).or_default() += 1);
            for (case, lead) in examination.leads {
                let suspect = Suspect { index, case, lead };
                match suspects.iter_mut().find(|other| other.lead.is_like(&suspect.lead)) {
                    Some(other) if suspect.size() < other.size() => *other = suspect,
                    Some(_) => {}
                    None => suspects.push(suspect),
                }
            }
            watcher.progress(stats);
            Ok(())
        })?;
        // Shrinking a failure restarts the provider again and again; the rest should not wait.
        suspects.sort_by_key(|suspect| suspect.lead.law() == Law::Survives);
        Ok(suspects)
    }

    /// Follows each suspect's lead, and gives the leads that turned out to belong to them.
    fn investigate(&mut self, suspects: &[Suspect]) -> Result<Vec<Lead>, Fault> {
        let mut explained = Vec::new();
        let (campaign, watcher) = (self.campaign, self.watcher);
        let earlier = self.outcome.findings.clone();
        let investigator = Investigator::new(campaign.lab).avoiding(&earlier);
        let work = |suspect: &Suspect| {
            is_going(watcher)?;
            investigator.investigate(&suspect.case, &suspect.lead)
        };
        in_order(suspects, campaign.jobs, work, |suspect, finding| {
            self.note(&suspect.lead, finding.as_ref().map(|finding| finding.evidence));
            let Some(finding) = finding else {
                self.outcome.stats.unreproduced += 1;
                return Ok(());
            };
            let breach = Breach::new(finding.law, finding.symptom.clone(), finding.causes.clone());
            for lead in breach.leads().into_iter().filter(|lead| !lead.is_like(&suspect.lead)) {
                self.note(&lead, Some(finding.evidence));
                explained.push(lead);
            }
            self.keep(finding, suspect.index)
        })?;
        Ok(explained)
    }

    fn note(&mut self, lead: &Lead, evidence: Option<Evidence>) {
        match self.followed.iter_mut().find(|followed| followed.lead.is_like(lead)) {
            Some(followed) => {
                followed.attempts += 1;
                followed.evidence = followed.evidence.max(evidence);
            }
            None => self.followed.push(Followed { lead: lead.clone(), attempts: 1, evidence }),
        }
    }

    /// Keeps `finding`, unless one with its id and evidence as good is there already.
    fn keep(&mut self, mut finding: Finding, case: u64) -> Result<(), Fault> {
        let Outcome { findings, stats, .. } = &mut self.outcome;
        if findings.iter().any(|kept| kept.id == finding.id && kept.evidence >= finding.evidence) {
            return Ok(());
        }
        stats.seconds = self.started.elapsed().as_secs_f64();
        finding.sighting = Some(Sighting { case, seconds: stats.seconds });
        let told = self.watcher.found(&mut finding, stats);
        findings.retain(|kept| kept.id != finding.id);
        findings.push(finding);
        told
    }
}

fn is_going(watcher: &dyn Watcher) -> Result<bool, Fault> {
    match watcher.pace() {
        Pace::Abort => Err(Fault::Interrupted),
        pace => Ok(pace == Pace::Go),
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
