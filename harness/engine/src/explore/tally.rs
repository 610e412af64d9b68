//! The counts of a run, and when it has had enough cases.

use super::catalog::{Catalog, TypeId};
use super::sharing::Sharing;
use super::worker::Judged;
use super::{Exploration, Observer};
use crate::Fault;
use crate::campaign::{Pace, Stats, TypeStats};
use crate::generate::from_schema::PlaceId;
use crate::law::Law;
use crate::violation::Violation;
use std::collections::HashSet;
use std::time::{Duration, Instant};

/// For so long after its time is up, a run goes on turning what it has seen into findings.
const OVERTIME: Duration = Duration::from_secs(60);
/// Counting attributes over all types is slow, so it is done once in so many cases.
const CASES_BETWEEN_SURVEYS: u64 = 64;
const LONGEST_REASON: usize = 300;

pub(super) struct Tally<'a> {
    observer: &'a dyn Observer,
    laws: &'a [Law],
    most_cases: Option<u64>,
    began: Instant,
    time_was_up: Option<Instant>,
    started_cases: u64,
    /// For each place of each type, the accepted cases that had it.
    uses: Vec<Vec<u64>>,
    pub(super) stats: Stats,
}

impl<'a> Tally<'a> {
    pub(super) fn new(
        run: &Exploration<'a>,
        catalog: &Catalog,
        observer: &'a dyn Observer,
    ) -> Self {
        let untried = TypeStats {
            reason: Some("the run ended before its turn".into()),
            ..TypeStats::default()
        };
        let stats = Stats {
            checked: run.laws.iter().map(|&law| (law, 0)).collect(),
            types: run.types.iter().map(|name| (name.clone(), untried.clone())).collect(),
            ..Stats::default()
        };
        let uses =
            catalog.types.iter().map(|it| vec![0; it.generator.places.ids().len()]).collect();
        let (laws, most_cases) = (run.laws, run.most_cases);
        let (began, time_was_up) = (Instant::now(), None);
        Self { observer, laws, most_cases, began, time_was_up, started_cases: 0, uses, stats }
    }

    pub(super) fn laws(&self) -> &'a [Law] {
        self.laws
    }

    pub(super) fn takes_cases(&self) -> Result<bool, Fault> {
        match self.observer.pace() {
            Pace::Abort => Err(Fault::Interrupted),
            Pace::Finish => Ok(false),
            Pace::Go => Ok(self.most_cases.is_none_or(|most| self.started_cases < most)),
        }
    }

    /// Whether a lead may still be followed. A busy run has many left when its time is up.
    pub(super) fn takes_leads(&mut self) -> bool {
        self.observer.pace() == Pace::Go
            || self.time_was_up.get_or_insert_with(Instant::now).elapsed() < OVERTIME
    }

    /// Gives the index of the case.
    pub(super) fn start_case(&mut self) -> u64 {
        self.started_cases += 1;
        self.started_cases - 1
    }

    pub(super) fn count(&mut self, catalog: &Catalog, of: TypeId, judged: &Judged) {
        let generator = &catalog.types[of].generator;
        self.stats.count_examination(&judged.examination);
        self.stats.seconds = self.began.elapsed().as_secs_f64();
        let own = self.stats.types.entry(generator.resource_type.to_owned()).or_default();
        own.cases += 1;
        if let Some(created) = &judged.created {
            (own.accepted, own.reason) = (own.accepted + 1, None);
            own.completed += u64::from(judged.is_completed);
            for place in generator.set_in(created) {
                self.uses[of][place.0] += 1;
            }
        } else if own.accepted == 0 {
            own.reason = Some(reason(judged));
        }
        if self
            .stats
            .cases
            .is_multiple_of(CASES_BETWEEN_SURVEYS.max(catalog.types.len() as u64 / 2))
        {
            self.survey(catalog);
        }
        self.observer.progress(&self.stats);
    }

    /// Lists each attribute under one type: the first of its holders in which it was accepted.
    pub(super) fn survey(&mut self, catalog: &Catalog) {
        self.stats.seconds = self.began.elapsed().as_secs_f64();
        for own in self.stats.types.values_mut() {
            (own.attributes, own.shared) = Default::default();
        }
        for holders in Sharing::of(catalog).holders() {
            let uses = |&(of, place): &(TypeId, PlaceId)| self.uses[of][place.0];
            let (listed, place) = *holders.iter().find(|it| uses(it) > 0).unwrap_or(&holders[0]);
            for of in HashSet::<TypeId>::from_iter(holders.iter().map(|it| it.0)) {
                let generator = &catalog.types[of].generator;
                let Some(own) = self.stats.types.get_mut(generator.resource_type) else { continue };
                if of == listed {
                    let cases = holders.iter().filter(|it| it.0 == of).map(uses).sum();
                    own.attributes.insert(generator.places[place].pattern.clone(), cases);
                } else {
                    own.shared += 1;
                }
            }
        }
    }
}

fn reason(judged: &Judged) -> String {
    let violations = judged.unanswered.iter().chain(&judged.examination.violations);
    let failure = violations.flat_map(|it| Violation::signatures(&it.1)).next();
    let said = judged.examination.refusal.clone().or(failure.map(|it| it.to_string()));
    let line = Vec::from_iter(said.iter().flat_map(|it| it.split_whitespace())).join(" ");
    line[..line.floor_char_boundary(LONGEST_REASON)].to_owned()
}
