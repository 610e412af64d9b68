//! Finds each type's base: a small configuration that is accepted and, if it can be, converges.

use super::Exploration;
use super::catalog::{Base, Catalog, TypeId};
use super::leads::Leads;
use super::pipeline::{self, Schedule};
use super::tally::Tally;
use super::worker::{Depth, Judged, Search, Turns, Worker};
use crate::Fault;
use crate::case::Case;
use crate::shrink::{Budget, shrink};
use crate::violation::Violation;
use serde_json::Value;
use std::collections::HashSet;
use std::time::Instant;

/// Each pass can use the bases of the one before as prerequisites, so this bounds their depth.
const MOST_PASSES: usize = 4;
const MOST_TYPES_FOR_MORE_PASSES: usize = 100;
const MOST_ATTEMPTS: usize = 40;
const MOST_ATTEMPTS_ON_EMULATOR: usize = 12;
const MOST_EXAMPLES: usize = 4;

pub(super) fn find(
    run: &Exploration,
    catalog: &mut Catalog,
    turns: &Turns,
    tally: &mut Tally,
    leads: &mut Leads,
) -> Result<(), Fault> {
    let (mut hopeless, mut tried) = (Vec::new(), HashSet::new());
    let is_on_emulator = run.is_on_emulator();
    // A pass ends with its slowest type, which among hundreds on an emulator takes minutes.
    let is_wide = is_on_emulator && catalog.types.len() > MOST_TYPES_FOR_MORE_PASSES;
    let passes = if is_wide { 1 } else { MOST_PASSES };
    for _ in 0..passes {
        // On a slow server, a type is tried again only if a new base has changed its configuration.
        let mut is_open = |id: &TypeId| {
            let of = &catalog.types[*id];
            of.base.is_none()
                && !hopeless.contains(id)
                && (!is_on_emulator || tried.insert((*id, of.generator.minimal(&catalog.library))))
        };
        let mut waiting = Vec::from_iter((0..catalog.types.len()).rev().filter(&mut is_open));
        if is_on_emulator {
            // Those with an example are the likeliest to be worth the run's time.
            waiting.sort_by_key(|&id| !catalog.types[id].hinted.is_empty());
        }
        let mut pass = Pass {
            catalog,
            tally,
            leads,
            waiting,
            found: Vec::new(),
            hopeless: &mut hopeless,
            is_on_emulator,
        };
        let worker = |lane| Worker { run, catalog, turns, lane, depth: Depth::Whole };
        let ended = pipeline::run(&mut pass, run.lanes.count(), |lane, (of, index)| {
            Ok((of, index, worker(lane).base(of)?))
        });
        let found = pass.found;
        let is_last = found.is_empty();
        for (id, base) in found {
            let of = &mut catalog.types[id];
            if base.signatures.is_empty() || is_on_emulator {
                catalog.library.offer_base(&of.generator, &base.configuration);
            }
            of.base = Some(base);
        }
        if ended.is_err() || is_last {
            return ended;
        }
    }
    Ok(())
}

struct Pass<'p, 'a> {
    catalog: &'p Catalog<'p>,
    tally: &'p mut Tally<'a>,
    leads: &'p mut Leads,
    waiting: Vec<TypeId>,
    found: Vec<(TypeId, Base)>,
    /// The types that the server cannot carry, such as those whose create never ends.
    hopeless: &'p mut Vec<TypeId>,
    is_on_emulator: bool,
}

impl Schedule for Pass<'_, '_> {
    type Work = (TypeId, u64);
    type Done = (TypeId, u64, Judged);

    fn next(&mut self) -> Result<Option<(Self::Work, u64)>, Fault> {
        if self.waiting.is_empty() || !self.tally.takes_cases()? {
            return Ok(None);
        }
        let slack = self.catalog.types.len() as u64;
        Ok(self.waiting.pop().map(|of| ((of, self.tally.start_case()), slack)))
    }

    fn is_impatient(&self) -> bool {
        self.is_on_emulator
    }

    fn take(&mut self, (of, index, judged): Self::Done) -> Result<(), Fault> {
        self.tally.count(self.catalog, of, &judged);
        self.leads.note(self.catalog, of, index, &judged, self.tally.laws());
        // Every later case would fail in the same way, and each crash costs a restart.
        let always_fails = self.is_on_emulator && judged.has_provider_failed();
        if !judged.unanswered.is_empty() || judged.has_emulator_failed() || always_fails {
            self.hopeless.push(of);
        } else if let Some(configuration) = judged.created.clone() {
            let signatures = judged.own_violations().flat_map(Violation::signatures).collect();
            self.found.push((of, Base { configuration, signatures }));
        }
        Ok(())
    }
}

impl Worker<'_> {
    fn base(self, of: TypeId) -> Result<Judged, Fault> {
        let (own, library) = (&self.catalog.types[of], &self.catalog.library);
        let learned = self.run.learned.types.get(own.generator.resource_type);
        let learned = learned.and_then(|it| self.catalog.recalled(of, it.base.as_ref()?));
        let mut small = Vec::from_iter(own.hinted.first().cloned().into_iter().chain(learned));
        small.push(own.generator.minimal(library));
        let others = own.hinted.iter().skip(1).chain(&own.examples).take(MOST_EXAMPLES);
        let starts = small.iter().chain(others).cloned().collect();
        let is_on_emulator = self.run.is_on_emulator();
        let most_attempts = if is_on_emulator { MOST_ATTEMPTS_ON_EMULATOR } else { MOST_ATTEMPTS };
        let search = Search { starts, focus: None, may_change_focus: true, most_attempts };
        let (began, mut judged) = (Instant::now(), self.search(of, &search)?);
        if self.has_no_more_time(began) || (is_on_emulator && judged.has_provider_failed()) {
            return Ok(judged);
        }

        // A base that does not converge could hide other diffs, and takes no edit.
        if judged.created.is_some() && !is_clean(&judged) && judged.unanswered.is_empty() {
            let patched =
                Vec::from_iter(judged.own_violations().filter_map(|it| it.patched.clone()));
            for other in patched.iter().chain(&search.starts) {
                if self.try_instead(of, other, &mut judged)? {
                    break;
                }
            }
        }
        if let Some(created) = judged
            .created
            .clone()
            .filter(|it| is_clean(&judged) && !small.contains(it) && !is_on_emulator)
        {
            let budget = Budget { candidates: MOST_ATTEMPTS, time: None };
            shrink(
                &Case::new(created),
                own.generator.schema,
                budget,
                |Case { configuration, .. }| {
                    if judged.created.as_ref() == Some(configuration) {
                        return Ok(true);
                    }
                    self.try_instead(of, configuration, &mut judged)
                },
            )?;
        }
        Ok(judged)
    }

    /// Puts `other` in the place of `judged`, if it is whole and converges.
    fn try_instead(self, of: TypeId, other: &Value, judged: &mut Judged) -> Result<bool, Fault> {
        let is_whole = self.generator(of).completed(other.clone(), &self.catalog.library) == *other;
        if !is_whole || judged.created.as_ref() == Some(other) {
            return Ok(false);
        }
        let tried = self.judge(of, other, &[])?;
        let is_better = is_clean(&tried);
        if is_better {
            judged.supersede(tried);
        }
        Ok(is_better)
    }
}

fn is_clean(judged: &Judged) -> bool {
    judged.created.is_some() && judged.own_violations().next().is_none()
}
