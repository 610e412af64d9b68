//! The main part of a run: steps on each attribute in turn, and the following of what they show.

mod progress;

use super::agenda::{Kind, Step};
use super::catalog::{Catalog, TypeId};
use super::follow::Followed;
use super::leads::{Lead, Leads};
use super::pipeline::{self, Schedule};
use super::sharing::Sharing;
use super::tally::Tally;
use super::worker::{Depth, Judged, Turns, Worker};
use super::{Blame, Exploration, Explored, Observer};
use crate::Fault;
use crate::campaign::Pace;
use crate::finding::Finding;
use crate::generate::{self, Choices};
use arbitrary::Unstructured;
use progress::{Attempt, Progress};
use serde_json::Value;
use std::collections::{BTreeMap, HashSet};
use std::sync::Mutex;

/// How many cases may start before the result of one is taken. With less, a slow case would stall
/// the lanes; with more, what a case teaches would come late. A run starts with less.
const MOST_SLACK: u64 = 400;
const FIRST_SLACK: u64 = 16;
/// Following a lead takes as long as this many times the slack.
const SLACK_OF_LEADS: u64 = 3;
/// After so many refusals in a row, the server is checked.
const MOST_REFUSALS: u64 = 64;

pub(super) struct Sweep<'a> {
    run: &'a Exploration<'a>,
    catalog: &'a Catalog<'a>,
    tally: Tally<'a>,
    leads: Leads,
    progress: Progress<'a>,
    /// The cases of an earlier run's findings, which are tried first.
    recalled: Vec<(TypeId, Vec<Value>)>,
    /// The leads that are being followed, by the number of their work.
    following: BTreeMap<u64, Lead>,
    started: u64,
    refusals: u64,
    findings: Vec<Followed>,
    observer: Option<&'a dyn Observer>,
}

pub(super) enum Work {
    Case(Step, u64, Attempt),
    Follow(u64, Box<Lead>),
    CheckServer,
}

pub(super) enum Done {
    Case(Step, u64, Box<Judged>),
    Followed(u64, Option<Box<Followed>>),
    /// The other version shows that lead too.
    Shared(u64),
    CheckedServer,
    /// The run ended before that case had its turn.
    Dropped,
}

impl<'a> Sweep<'a> {
    pub(super) fn new(
        run: &'a Exploration<'a>,
        catalog: &'a Catalog<'a>,
        tally: Tally<'a>,
        leads: Leads,
    ) -> Self {
        let mut recalled = Vec::new();
        for (of, _) in catalog.based() {
            let learned = run.learned.types.get(catalog.types[of].generator.resource_type);
            for case in learned.iter().flat_map(|it| &it.findings) {
                let fitted: Option<Vec<_>> =
                    case.iter().map(|it| catalog.recalled(of, it)).collect();
                recalled.extend(fitted.filter(|it| !it.is_empty()).map(|it| (of, it)));
            }
        }
        let progress = Progress::new(run, catalog);
        let (following, started, refusals, findings, observer) = Default::default();
        Self {
            run,
            catalog,
            tally,
            leads,
            progress,
            recalled,
            following,
            started,
            refusals,
            findings,
            observer,
        }
    }

    pub(super) fn run(&mut self, turns: &Turns, observer: &'a dyn Observer) -> Result<(), Fault> {
        self.observer = Some(observer);
        let (run, catalog, sharing) = (self.run, self.catalog, &Sharing::of(self.catalog));
        let worker = |lane| Worker { run, catalog, turns, lane, depth: Depth::Whole };
        let queues = Vec::from_iter(catalog.types.iter().map(|_| Mutex::new(())));
        pipeline::run(self, run.lanes.count(), |lane, work| {
            Ok(match work {
                Work::Case(step, index, attempt) => {
                    // Slow cases that take turns wait here, so that they can be dropped at the end.
                    let waits = run.is_on_emulator() && worker(lane).takes_turns(step.of);
                    let _place = waits.then(|| queues[step.of].lock());
                    if waits && !matches!(observer.pace(), Pace::Go) {
                        return Ok(Done::Dropped);
                    }
                    let judged = match attempt {
                        Attempt::Search(search) => worker(lane).search(step.of, &search)?,
                        Attempt::Edits(first, edits) => {
                            let mut worker = worker(lane);
                            if run.blame == Blame::Requests
                                && matches!(step.kind, Kind::Survey | Kind::Edit)
                            {
                                worker.depth = Depth::UnsentEdits;
                            }
                            worker.judge(step.of, &first, &edits)?
                        }
                    };
                    Done::Case(step, index, Box::new(judged))
                }
                Work::Follow(number, lead)
                    if !worker(lane).is_own(lead.of, &lead.case, &lead.signature)? =>
                {
                    Done::Shared(number)
                }
                Work::Follow(number, lead) => {
                    let followed = worker(lane).follow(&lead, sharing)?;
                    if let Some(Followed { finding, .. }) = &followed {
                        observer.found(finding, lead.index)?;
                    }
                    Done::Followed(number, followed.map(Box::new))
                }
                Work::CheckServer => worker(lane).check_server().map(|()| Done::CheckedServer)?,
            })
        })?;
        worker(0).check_server()
    }

    pub(super) fn finish(mut self, fault: Option<Fault>) -> Explored {
        self.tally.survey(self.catalog);
        self.tally.stats.unreproduced = self.leads.unreproduced;
        let learned = self.progress.learned(&self.findings);
        let suspects = self.leads.take_suspects().map(|(of, case, violation)| {
            let target = self.run.lanes.target(0, &self.run.types[of]);
            Finding::unweighed(target.model, &case, violation)
        });
        let mut ids = HashSet::new();
        let suspects =
            suspects.filter(|it| self.run.is_on_emulator() && ids.insert(it.id.clone())).collect();
        let doubts = self.leads.into_doubts(self.catalog, self.following.into_values().collect());
        let findings: Vec<Finding> = self.findings.into_iter().map(|it| it.finding).collect();
        Explored { stats: self.tally.stats, findings, doubts, suspects, learned, fault }
    }

    fn next_case(&mut self) -> Option<(Step, Attempt)> {
        if let Some((of, mut case)) = self.recalled.pop() {
            let step = Step { of, kind: Kind::Example, place: None, variant: usize::MAX };
            return Some((step, Attempt::Edits(case.remove(0), case)));
        }
        let bytes = generate::bytes(
            self.run.seed,
            self.started * self.run.share.count + self.run.share.index,
        );
        self.progress.next(&mut Choices(&mut Unstructured::new(&bytes)))
    }

    /// Two leads can end in one finding. The lanes have told of both, and the first one stays. On an
    /// emulator it gives way to one whose value is inherited.
    fn keep(&mut self, followed: Followed, case: u64) -> Result<(), Fault> {
        let is_same = |it: &&mut Followed| it.finding.id == followed.finding.id;
        let Some(kept) = self.findings.iter_mut().find(is_same) else {
            self.findings.push(followed);
            return Ok(());
        };
        if self.run.is_on_emulator() && followed.is_inherited() && !kept.is_inherited() {
            *kept = followed;
        }
        self.observer.map_or(Ok(()), |it| it.found(&kept.finding, case))
    }
}

impl Schedule for Sweep<'_> {
    type Work = Work;
    type Done = Done;

    fn next(&mut self) -> Result<Option<(Work, u64)>, Fault> {
        let takes_cases = self.tally.takes_cases()?;
        let slack = MOST_SLACK.min(FIRST_SLACK + self.started / 8);
        let work = if self.refusals >= MOST_REFUSALS {
            self.refusals = 0;
            (Work::CheckServer, 0)
        } else if self.tally.takes_leads()
            && let Some(lead) = self.leads.next()
        {
            self.following.insert(self.started, lead.clone());
            (Work::Follow(self.started, Box::new(lead)), SLACK_OF_LEADS * slack)
        } else if takes_cases && let Some((step, attempt)) = self.next_case() {
            (Work::Case(step, self.tally.start_case(), attempt), slack)
        } else {
            return Ok(None);
        };
        self.started += 1;
        Ok(Some(work))
    }

    fn is_impatient(&self) -> bool {
        self.run.is_on_emulator()
    }

    fn take(&mut self, done: Done) -> Result<(), Fault> {
        match done {
            Done::Case(step, index, judged) => {
                self.refusals = if judged.created.is_some() { 0 } else { self.refusals + 1 };
                self.tally.count(self.catalog, step.of, &judged);
                let is_new = self.leads.note(self.catalog, step.of, index, &judged, self.run.laws);
                self.progress.take(step, &judged, is_new);
            }
            Done::Followed(number, followed) => {
                let Some(lead) = self.following.remove(&number) else { return Ok(()) };
                let case = lead.index;
                self.leads.conclude(self.catalog, lead, followed.as_ref().map(|it| &it.finding));
                if let Some(followed) = followed {
                    self.keep(*followed, case)?;
                }
            }
            Done::Shared(number) => {
                if let Some(lead) = self.following.remove(&number) {
                    self.leads.dismiss(lead);
                }
            }
            Done::CheckedServer | Done::Dropped => {}
        }
        Ok(())
    }
}
