//! The search for crashes that come before any request, which takes no backend.
//!
//! It therefore reaches the types that an emulator cannot carry. It tries each block with nothing
//! in it, on a provider process of its own, so that a crash costs no other case. These tries are
//! not counted among the run's cases.

use super::catalog::{Base, Catalog, TypeId};
use super::leads::Leads;
use super::sharing::Sharing;
use super::worker::{Depth, Judged, Search, Turns, Worker};
use super::{Doubt, Exploration, Observer};
use crate::campaign::Pace;
use crate::finding::Finding;
use crate::generate::from_schema::PlaceId;
use crate::schema::Requirement;
use crate::{Fault, reference};
use serde_json::Value;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};

const MOST_ATTEMPTS_FOR_BASE: usize = 8;
const MOST_ATTEMPTS_FOR_BLOCK: usize = 3;
/// A few types have hundreds of blocks, which would take the time of all the others.
const MOST_BLOCKS: usize = 40;

pub(super) struct Crashes<'a> {
    run: &'a Exploration<'a>,
    observer: &'a dyn Observer,
    /// Set when the rest of the run has failed.
    is_called_off: &'a AtomicBool,
    /// Its bases are the configurations with which the provider gets as far as a request.
    catalog: Catalog<'a>,
    turns: Turns,
    sharing: Sharing,
    leads: Leads,
    cases: u64,
    findings: Vec<Finding>,
}

/// What the search has found, what it could not confirm, and what ended it early.
pub(super) type Searched = (Vec<Finding>, Vec<Doubt>, Option<Fault>);

impl<'a> Crashes<'a> {
    /// `run` has one lane.
    pub(super) fn search(
        run: &'a Exploration<'a>,
        observer: &'a dyn Observer,
        is_called_off: &'a AtomicBool,
    ) -> Searched {
        let mut catalog = Catalog::new(run);
        catalog.library.forget_resources();
        let (turns, sharing) = (Turns::new(&catalog), Sharing::of(&catalog));
        let (leads, cases, findings) = (Leads::new(run.blame), 0, Vec::new());
        let mut search =
            Self { run, observer, is_called_off, catalog, turns, sharing, leads, cases, findings };
        let mut own =
            (0..run.types.len()).skip(run.share.index as usize).step_by(run.share.count as usize);
        let fault = own.try_for_each(|of| search.try_type(of)).err();
        (search.findings, search.leads.into_doubts(&search.catalog, Vec::new()), fault)
    }

    fn try_type(&mut self, of: TypeId) -> Result<(), Fault> {
        let blocks = self.blocks(of);
        if blocks.is_empty() {
            return Ok(());
        }
        let (starts, most_attempts) = (self.starts(of), MOST_ATTEMPTS_FOR_BASE);
        let search = Search { starts, focus: None, may_change_focus: true, most_attempts };
        let Some(base) = self.try_case(of, &search)?.created else { return Ok(()) };
        self.catalog.types[of].base =
            Some(Base { configuration: base.clone(), signatures: Vec::new() });

        let (mut accepted, mut crashed) = (HashMap::new(), Vec::new());
        for block in blocks {
            let generator = &self.catalog.types[of].generator;
            let places = &generator.places;
            if places.outwards(block).any(|it| crashed.contains(&it)) {
                continue;
            }
            let around = places.outwards(block).find_map(|it| accepted.get(&it)).unwrap_or(&base);
            let bare = generator.bare_block(block);
            let start = generator.with(around, block, bare, &self.catalog.library);
            if start == *around {
                continue;
            }
            let is_required =
                |it: &PlaceId| places[*it].attribute.requirement == Requirement::Required;
            let search = Search {
                starts: vec![start],
                focus: Some(block),
                may_change_focus: places.inside(Some(block)).iter().any(is_required),
                most_attempts: MOST_ATTEMPTS_FOR_BLOCK,
            };
            let judged = self.try_case(of, &search)?;
            if !judged.examination.violations.is_empty() {
                crashed.push(block);
            }
            accepted.extend(judged.created.map(|it| (block, it)));
        }
        Ok(())
    }

    /// The blocks to try, the outer ones first.
    fn blocks(&self, of: TypeId) -> Vec<PlaceId> {
        let places = &self.catalog.types[of].generator.places;
        let mut blocks =
            Vec::from_iter(places.ids().filter(|&it| places[it].is_block() && places[it].is_free));
        blocks.sort_by_key(|&it| places[it].names.len());
        blocks.truncate(MOST_BLOCKS);
        blocks
    }

    /// The type's example with plain values for its references, and then its smallest configuration.
    fn starts(&self, of: TypeId) -> Vec<Value> {
        let (own, library) = (&self.catalog.types[of], &self.catalog.library);
        let generator = &own.generator;
        let mut starts = Vec::from_iter(own.hinted.first().cloned());
        for start in &mut starts {
            for id in generator.set_in(start) {
                let refers =
                    generator.get(start, id).is_some_and(|it| !reference::in_value(it).is_empty());
                if refers
                    && !generator.places[id].is_block()
                    && let Some(plain) = generator.values(id, library).into_iter().next()
                {
                    generator.put(start, id, plain);
                }
            }
        }
        starts.push(generator.minimal(library));
        starts.retain(|it| reference::in_value(it).is_empty());
        starts
    }

    /// Runs `search` unless the run is over, and turns each new crash into a finding.
    fn try_case(&mut self, of: TypeId, search: &Search) -> Result<Judged, Fault> {
        let is_over = self.observer.pace() != Pace::Go
            || self.is_called_off.load(Ordering::Relaxed)
            || self.run.most_cases.is_some_and(|most| self.cases >= most);
        if is_over {
            return Ok(Judged::default());
        }
        self.cases += 1;
        let (run, catalog, turns) = (self.run, &self.catalog, &self.turns);
        let worker = Worker { run, catalog, turns, lane: 0, depth: Depth::FirstWrite };
        let judged = worker.search(of, search)?;
        self.leads.note(catalog, of, self.cases, &judged, run.laws);
        while let Some(lead) = self.leads.next() {
            let finding = worker.follow(&lead, &self.sharing)?.map(|it| it.finding);
            self.leads.conclude(catalog, lead, finding.as_ref());
            if let Some(finding) = finding {
                self.observer.found(&finding, self.cases)?;
                self.findings.push(finding);
            }
        }
        Ok(judged)
    }
}
