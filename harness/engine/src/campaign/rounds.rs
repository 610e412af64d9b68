//! A run under way. Each round searches new cases, and follows the candidates of the round before.
//!
//! Following a candidate is one call after another, so the new cases keep the other cores busy.

use super::history::{History, Novelty};
use super::parallel::in_order;
use super::search::{Search, Searched};
use super::sweep::Sweep;
use super::{Campaign, Candidate, Input, Observer, Outcome, Pace, ROUND};
use crate::Fault;
use crate::finding::Finding;
use crate::investigate::Investigator;
use crate::law::Law;
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

enum Task<'a> {
    Follow(&'a Candidate),
    Search(Input<'a>),
}

enum Done<'a> {
    Followed(&'a Candidate, Option<Box<Finding>>),
    Searched(Input<'a>, Searched),
    /// The time was up before the case began.
    TooLate,
}

pub(super) struct Rounds<'a> {
    campaign: &'a Campaign<'a>,
    observer: &'a dyn Observer,
    started: Instant,
    history: History,
    /// The sweep for the seed of the cases, if they take one. On another backend than a twin, cases
    /// are too few to spend on it.
    sweep: Option<Arc<Sweep>>,
    /// The smallest case so far for each signature that is yet to be followed.
    waiting: Vec<Candidate>,
    outcome: Outcome,
}

impl<'a> Rounds<'a> {
    pub(super) fn new(campaign: &'a Campaign<'a>, observer: &'a dyn Observer) -> Self {
        let (history, mut outcome) = (History::default(), Outcome::default());
        outcome.stats.checked = campaign.laws.iter().map(|&law| (law, 0)).collect();
        Self {
            campaign,
            observer,
            started: Instant::now(),
            history,
            sweep: None,
            waiting: Vec::new(),
            outcome,
        }
    }

    pub(super) fn run<'i>(mut self, inputs: impl Iterator<Item = Input<'i>>) -> Outcome {
        self.outcome.fault = self.rounds(inputs).err();
        self.outcome.stats.seconds = self.started.elapsed().as_secs_f64();
        for candidate in std::mem::take(&mut self.waiting) {
            self.leave_unconfirmed(candidate);
        }
        let confirmed: Vec<_> =
            self.outcome.findings.iter().flat_map(Finding::signatures).collect();
        self.outcome
            .unconfirmed
            .retain(|it| !confirmed.iter().any(|own| own.is_like(&it.signature)));
        self.outcome
    }

    fn rounds<'i>(&mut self, mut inputs: impl Iterator<Item = Input<'i>>) -> Result<(), Fault> {
        loop {
            // Until a failure is explained, new cases would set it off again.
            let takes_cases = !self.waiting.iter().any(Candidate::is_failure);
            let count = if takes_cases && is_going(self.observer)? { ROUND } else { 0 };
            let cases: Vec<Input> = inputs.by_ref().take(count).collect();
            if cases.is_empty() && self.waiting.is_empty() {
                return Ok(());
            }
            let due = self.take_due();
            if let Err(fault) = self.round(&due, &cases) {
                self.waiting.extend(due);
                return Err(fault);
            }
            let target = self.campaign.target;
            self.waiting.retain(|Candidate { case, signature, .. }| {
                let requests =
                    || case.configurations().map(|it| target.schema().canonical(it)).collect();
                self.history.novelty(target, signature, requests) != Novelty::Old
            });
        }
    }

    /// The signatures of one violation often end in one finding, so they are followed in turn.
    fn take_due(&mut self) -> Vec<Candidate> {
        let mut violations = HashSet::new();
        let is_first = |it: &mut Candidate| violations.insert((it.index, it.signature.law()));
        let mut due: Vec<Candidate> = self.waiting.extract_if(.., is_first).collect();
        // Shrinking a failure restarts the provider again and again; the rest should not wait.
        due.sort_by_key(Candidate::is_failure);
        due
    }

    fn round(&mut self, due: &[Candidate], cases: &[Input]) -> Result<(), Fault> {
        let (campaign, observer) = (self.campaign, self.observer);
        let model = campaign.target.model;
        let generator = model.generator().ok_or_else(|| {
            Fault::Environment(format!("cases cannot be generated for {}", model.resource_type()))
        })?;
        if let Some(&Input::Seeded { seed, sweeps: true, .. }) = cases.first()
            && let Some(twin) = campaign.target.twin()
            && self.sweep.as_ref().is_none_or(|sweep| sweep.seed != seed)
        {
            self.sweep = Some(Arc::new(Sweep::new(twin, model.schema(), generator, seed)));
        }
        let sweep = self.sweep.clone();
        // What this round learns is for the next, or the threads' timing would decide.
        let history = &self.history.clone();
        let failures = self.outcome.findings.iter().filter(|it| it.law == Law::Survives);
        let known_crashes: &[Finding] = &Vec::from_iter(failures.cloned());
        let search =
            Search { campaign, generator, sweep: sweep.as_deref(), history, known_crashes };
        let investigator = Investigator::new(campaign.target).avoiding(known_crashes);

        let searches = cases.iter().copied().map(Task::Search);
        let tasks: Vec<Task> = due.iter().map(Task::Follow).chain(searches).collect();
        let work = |task: &_| {
            Ok(match (task, is_going(observer)?) {
                (&Task::Follow(candidate), _) => {
                    let finding = investigator.follow(&candidate.case, &candidate.signature)?;
                    Done::Followed(candidate, finding.map(Box::new))
                }
                (&Task::Search(input), true) => Done::Searched(input, search.case(input)?),
                (Task::Search(_), false) => Done::TooLate,
            })
        };
        in_order(&tasks, campaign.jobs, work, |done| match done {
            Done::Followed(candidate, finding) => self.conclude(candidate, finding.map(|it| *it)),
            Done::Searched(input, searched) => {
                self.count(input, searched);
                Ok(())
            }
            Done::TooLate => Ok(()),
        })
    }

    fn count(&mut self, input: Input, searched: Searched) {
        let stats = &mut self.outcome.stats;
        let index = match input {
            Input::Seeded { index, .. } => index,
            Input::Bytes(_) => stats.cases,
        };
        stats.count(&searched);
        for (case, signature) in searched.new {
            let candidate = Candidate { index, case, signature, was_replayed: false };
            match self.waiting.iter_mut().find(|it| it.signature.is_like(&candidate.signature)) {
                Some(other) if candidate.size() < other.size() => *other = candidate,
                Some(_) => {}
                None => self.waiting.push(candidate),
            }
        }
        self.observer.progress(stats);
    }

    fn conclude(&mut self, candidate: &Candidate, finding: Option<Finding>) -> Result<(), Fault> {
        self.history.note(&candidate.signature, finding.as_ref());
        let Some(finding) = finding else {
            self.outcome.stats.unreproduced += 1;
            self.leave_unconfirmed(Candidate { was_replayed: true, ..candidate.clone() });
            return Ok(());
        };
        for signature in finding.signatures() {
            if !signature.is_like(&candidate.signature) {
                self.history.note(&signature, Some(&finding));
            }
        }
        self.outcome.unconfirmed.retain(|it| !it.signature.is_like(&candidate.signature));
        self.keep(finding, candidate.index)
    }

    fn leave_unconfirmed(&mut self, candidate: Candidate) {
        if !self.outcome.unconfirmed.iter().any(|it| it.signature.is_like(&candidate.signature)) {
            self.outcome.unconfirmed.push(candidate);
        }
    }

    /// Keeps `finding`, unless one with its id and evidence as good is there already.
    fn keep(&mut self, finding: Finding, case: u64) -> Result<(), Fault> {
        let Outcome { findings, stats, .. } = &mut self.outcome;
        if findings.iter().any(|kept| kept.id == finding.id && kept.evidence >= finding.evidence) {
            return Ok(());
        }
        stats.seconds = self.started.elapsed().as_secs_f64();
        let told = self.observer.found(&finding, case, stats);
        findings.retain(|kept| kept.id != finding.id);
        findings.push(finding);
        told
    }
}

fn is_going(observer: &dyn Observer) -> Result<bool, Fault> {
    match observer.pace() {
        Pace::Abort => Err(Fault::Interrupted),
        pace => Ok(pace == Pace::Go),
    }
}
