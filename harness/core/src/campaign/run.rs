//! A run under way. Each round examines new cases, and follows the leads of the round before.
//!
//! Following a lead is one call after another, so the new cases keep the other cores busy.

use super::examine::{Examination, Examiner};
use super::leads::{Leads, Worth};
use super::{Campaign, Input, Outcome, Pace, ROUND, Watcher, in_order};
use crate::breach::{Breach, Lead};
use crate::case::Case;
use crate::finding::{Finding, Sighting};
use crate::investigate::Investigator;
use crate::lab::Fault;
use crate::law::Law;
use std::collections::HashSet;
use std::time::Instant;

/// A case that shows a lead which is still open.
struct Suspect {
    index: u64,
    case: Case,
    lead: Lead,
}

impl Suspect {
    fn size(&self) -> usize {
        self.case.documents().map(|document| document.to_string().len()).sum()
    }

    fn is_failure(&self) -> bool {
        self.lead.law() == Law::Survives
    }
}

enum Task<'a> {
    Follow(&'a Suspect),
    Examine(Input<'a>),
}

enum Done<'a> {
    Followed(&'a Suspect, Option<Box<Finding>>),
    Examined(Input<'a>, Examination),
    /// The time was up before the case began.
    Skipped,
}

pub(super) struct Run<'a> {
    campaign: &'a Campaign<'a>,
    watcher: &'a dyn Watcher,
    started: Instant,
    followed: Leads,
    /// The smallest case so far for each lead that is yet to be followed.
    suspects: Vec<Suspect>,
    outcome: Outcome,
}

impl<'a> Run<'a> {
    pub(super) fn new(campaign: &'a Campaign<'a>, watcher: &'a dyn Watcher) -> Self {
        let (followed, mut outcome) = (Leads::default(), Outcome::default());
        outcome.stats.checked = campaign.laws.iter().map(|&law| (law, 0)).collect();
        Self { campaign, watcher, started: Instant::now(), followed, suspects: Vec::new(), outcome }
    }

    pub(super) fn finish<'i>(mut self, inputs: impl Iterator<Item = Input<'i>>) -> Outcome {
        self.outcome.fault = self.rounds(inputs).err();
        self.outcome.stats.seconds = self.started.elapsed().as_secs_f64();
        self.outcome.findings.sort_by_key(Finding::harm);
        self.outcome
    }

    fn rounds<'i>(&mut self, mut inputs: impl Iterator<Item = Input<'i>>) -> Result<(), Fault> {
        loop {
            // Until a failure is explained, new cases would set it off again.
            let takes_cases = !self.suspects.iter().any(Suspect::is_failure);
            let count = if takes_cases && is_going(self.watcher)? { ROUND } else { 0 };
            let cases: Vec<Input> = inputs.by_ref().take(count).collect();
            if cases.is_empty() && self.suspects.is_empty() {
                return Ok(());
            }
            let due = self.take_due();
            self.round(&due, &cases)?;
            let shape = self.campaign.lab.shape();
            self.suspects.retain(|Suspect { case, lead, .. }| {
                let requests = || case.documents().map(|it| shape.canonical(it)).collect();
                self.followed.worth(lead, requests) != Worth::Nothing
            });
        }
    }

    /// The leads of one breach often end in one finding, so they are followed in turn.
    fn take_due(&mut self) -> Vec<Suspect> {
        let mut breaches = HashSet::new();
        let is_first = |it: &mut Suspect| breaches.insert((it.index, it.lead.law()));
        let mut due: Vec<Suspect> = self.suspects.extract_if(.., is_first).collect();
        // Shrinking a failure restarts the provider again and again; the rest should not wait.
        due.sort_by_key(Suspect::is_failure);
        due
    }

    fn round(&mut self, due: &[Suspect], cases: &[Input]) -> Result<(), Fault> {
        let (campaign, watcher) = (self.campaign, self.watcher);
        // What this round learns is for the next, or the threads' timing would decide.
        let followed = self.followed.clone();
        let failures = self.outcome.findings.iter().filter(|it| it.law == Law::Survives);
        let hazards: Vec<Finding> = failures.cloned().collect();
        let examiner = Examiner::new(campaign, &followed, &hazards);
        let investigator = Investigator::new(campaign.lab).avoiding(&hazards);

        let examinations = cases.iter().copied().map(Task::Examine);
        let tasks: Vec<Task> = due.iter().map(Task::Follow).chain(examinations).collect();
        let work = |task: &_| {
            Ok(match (task, is_going(watcher)?) {
                (&Task::Follow(suspect), _) => {
                    let finding = investigator.investigate(&suspect.case, &suspect.lead)?;
                    Done::Followed(suspect, finding.map(Box::new))
                }
                (&Task::Examine(input), true) => Done::Examined(input, examiner.examine(input)?),
                (Task::Examine(_), false) => Done::Skipped,
            })
        };
        in_order(&tasks, campaign.jobs, work, |_, done| match done {
            Done::Followed(suspect, finding) => self.conclude(suspect, finding.map(|it| *it)),
            Done::Examined(input, examination) => {
                self.count(input, examination);
                Ok(())
            }
            Done::Skipped => Ok(()),
        })
    }

    fn count(&mut self, input: Input, examination: Examination) {
        let stats = &mut self.outcome.stats;
        let index = match input {
            Input::Seeded { index, .. } => index,
            Input::Bytes(_) => stats.cases,
        };
        stats.count(&examination);
        for (case, lead) in examination.leads {
            let suspect = Suspect { index, case, lead };
            match self.suspects.iter_mut().find(|other| other.lead.is_like(&suspect.lead)) {
                Some(other) if suspect.size() < other.size() => *other = suspect,
                Some(_) => {}
                None => self.suspects.push(suspect),
            }
        }
        self.watcher.progress(stats);
    }

    fn conclude(&mut self, suspect: &Suspect, finding: Option<Finding>) -> Result<(), Fault> {
        self.followed.note(&suspect.lead, finding.as_ref());
        let Some(finding) = finding else {
            self.outcome.stats.unreproduced += 1;
            return Ok(());
        };
        let breach = Breach::new(finding.law, finding.symptom.clone(), finding.causes.clone());
        for lead in breach.leads().iter().filter(|lead| !lead.is_like(&suspect.lead)) {
            self.followed.note(lead, Some(&finding));
        }
        self.keep(finding, suspect.index)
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
