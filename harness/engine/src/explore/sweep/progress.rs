//! Which attributes have been accepted, and the steps that each of them opens up.

mod attempt;

pub(in crate::explore) use attempt::Attempt;

use crate::explore::agenda::{Agenda, Kind, Step, Tier};
use crate::explore::catalog::{Catalog, TypeId, size};
use crate::explore::follow::Followed;
use crate::explore::learned::LearnedType;
use crate::explore::sharing::Sharing;
use crate::explore::worker::Judged;
use crate::explore::{Blame, Exploration, Learned};
use crate::generate::Choices;
use crate::generate::from_schema::{Mutation, PlaceId, Places};
use crate::reference;
use crate::violation::Violation;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

/// If so many edits within one block are lost, the provider updates none of it.
const MOST_LOST_EDITS: usize = 4;
/// A type or a block in which so many calls go unanswered waits for something that is not there.
const MOST_UNANSWERED: usize = 2;

/// The smallest accepted configuration that has some attribute.
struct Carrier {
    configuration: Rc<Value>,
    /// Whether it shows no more than its base does.
    is_clean: bool,
    size: usize,
}

pub(super) struct Progress<'a> {
    run: &'a Exploration<'a>,
    catalog: &'a Catalog<'a>,
    sharing: Sharing,
    agenda: Agenda,
    /// For each type.
    carriers: Vec<BTreeMap<PlaceId, Carrier>>,
    /// For each type, the configurations that an earlier run got accepted, the smallest first.
    recalled: Vec<Vec<Value>>,
    refused: BTreeSet<(TypeId, PlaceId)>,
    taken: HashSet<Step>,
    /// How many steps are under way that may open up others.
    growing: usize,
    /// By the block that [`Self::region`] gives.
    lost_edits: HashMap<(TypeId, PlaceId), usize>,
    planned: HashMap<(TypeId, Option<PlaceId>, Kind, Tier), usize>,
    unanswered: HashMap<(TypeId, Option<PlaceId>), usize>,
}

impl<'a> Progress<'a> {
    pub(super) fn new(run: &'a Exploration<'a>, catalog: &'a Catalog<'a>) -> Self {
        let recall = |(of, name): (TypeId, &String)| {
            let accepted = run.learned.types.get(name).into_iter().flat_map(|it| &it.accepted);
            let mut all = Vec::from_iter(accepted.filter_map(|it| catalog.recalled(of, it)));
            all.sort_by_cached_key(size);
            all
        };
        let (refused, taken, growing, lost_edits, planned, unanswered) = Default::default();
        let mut progress = Self {
            run,
            catalog,
            sharing: Sharing::of(catalog),
            agenda: Agenda::new(&run.learned.payoffs).seeking_proof(run.blame == Blame::Requests),
            carriers: catalog.types.iter().map(|_| BTreeMap::new()).collect(),
            recalled: run.types.iter().enumerate().map(recall).collect(),
            refused,
            taken,
            growing,
            lost_edits,
            planned,
            unanswered,
        };
        for (of, base) in catalog.based() {
            progress.carry(of, &base.configuration, true);
            progress.plan_growth(of, None);
            if run.blame == Blame::Requests {
                progress
                    .plan(Step { of, kind: Kind::Survey, place: None, variant: 0 }, Tier::First);
            }
            let tier = if progress.sharing.is_twin(of) { Tier::Third } else { Tier::First };
            progress.plan(Step { of, kind: Kind::Example, place: None, variant: 0 }, tier);
            progress.plan(
                Step { of, kind: Kind::Mixed, place: None, variant: 0 },
                Tier::Second.max(tier),
            );
        }
        progress
    }

    fn places(&self, of: TypeId) -> &'a Places<'a> {
        &self.catalog.types[of].generator.places
    }

    /// The block two levels down that `place` lies in, or else `place` itself.
    fn region(&self, of: TypeId, place: PlaceId) -> PlaceId {
        let places = self.places(of);
        places.outwards(place).find(|&it| places[it].names.len() <= 2).unwrap_or(place)
    }

    /// Shallow attributes come first, since more people use them, but each region gets an early
    /// turn. The seed orders the rest.
    fn plan(&mut self, step: Step, tier: Tier) {
        let depth = step.place.map_or(0, |place| self.places(step.of)[place].names.len());
        let region = step.place.map(|place| self.region(step.of, place));
        let planned = self.planned.entry((step.of, region, step.kind, tier)).or_default();
        *planned += 1;
        let rank = ((depth + step.variant.min(8) + planned.ilog2() as usize) as u64) << 32
            | hash((self.run.seed, step)) >> 32;
        self.agenda.add(step, tier, rank);
    }

    fn tier(&self, of: TypeId, place: PlaceId, kind: Kind) -> Tier {
        if self.sharing.owns(self.catalog, of, place) {
            Tier::First
        } else if self.sharing.is_twin(of) || !matches!(kind, Kind::Growth | Kind::Edit) {
            Tier::Third
        } else {
            // Types share the code that reads a block, but each has its own that updates it.
            Tier::Second
        }
    }

    fn plan_at(&mut self, of: TypeId, place: PlaceId, kind: Kind) {
        if self.places(of)[place].is_free {
            self.plan(
                Step { of, kind, place: Some(place), variant: 0 },
                self.tier(of, place, kind),
            );
        }
    }

    fn plan_growth(&mut self, of: TypeId, block: Option<PlaceId>) {
        for &place in self.places(of).inside(block) {
            self.plan_at(of, place, Kind::Growth);
        }
    }

    /// Plans all that the carrier of `place` allows.
    fn open_up(&mut self, of: TypeId, place: PlaceId) {
        self.plan_growth(of, Some(place));
        // A crash shows whatever else is wrong with the carrier.
        for kind in [Kind::Move, Kind::Value, Kind::Mutation(Mutation::EmptyBlock)] {
            self.plan_at(of, place, kind);
        }
        let generator = &self.catalog.types[of].generator;
        let value = generator.get(&self.carriers[of][&place].configuration, place);
        if !generator.places[place].is_block()
            && value.is_some_and(|it| !reference::in_value(it).is_empty())
        {
            self.plan_at(of, place, Kind::Prerequisite);
        }
        // An edit that sends nothing is the provider's fault, even if the emulator drops the value.
        if self.run.blame == Blame::Requests {
            self.plan_at(of, place, Kind::Edit);
        }
        if self.carriers[of][&place].is_clean {
            for &inner in self.places(of).inside(Some(place)) {
                self.plan_at(of, inner, Kind::Move);
            }
            for kind in Mutation::ALL.map(Kind::Mutation).into_iter().chain([Kind::Edit]) {
                self.plan_at(of, place, kind);
            }
        }
    }

    fn carry(&mut self, of: TypeId, configuration: &Value, is_clean: bool) {
        let (shared, size) = (Rc::new(configuration.clone()), size(configuration));
        for place in self.catalog.types[of].generator.set_in(configuration) {
            let old = self.carriers[of].get(&place).map(|it| (!it.is_clean, it.size));
            if old.is_none_or(|old| (!is_clean, size) < old) {
                self.carriers[of]
                    .insert(place, Carrier { configuration: Rc::clone(&shared), is_clean, size });
                if old.is_none_or(|(was_dirty, _)| was_dirty && is_clean) {
                    self.open_up(of, place);
                }
            }
        }
    }

    /// `None` if it is better to wait for the steps under way, or if no type was accepted.
    pub(super) fn next(&mut self, choices: &mut Choices) -> Option<(Step, Attempt)> {
        loop {
            if self.growing > 0 && self.agenda.best_tier() != Some(Tier::First) {
                return None;
            }
            let (step, tier) = self.agenda.choose(choices)?;
            if self.taken.contains(&step) || self.is_given_up(step) {
                continue;
            }
            if tier == Tier::First && self.is_less_promising(step) {
                self.plan(step, Tier::Second);
                continue;
            }
            let Some(attempt) = self.attempt(step, tier, choices) else { continue };
            match step.kind {
                Kind::Mixed => self.plan(step, tier),
                // It may be worth another try once the block around it has a clean carrier.
                Kind::Move => {}
                Kind::Growth | Kind::Edit => _ = self.taken.insert(step),
                _ => {
                    self.taken.insert(step);
                    self.plan(Step { variant: step.variant + 1, ..step }, tier);
                }
            }
            if self.is_ours(step) {
                self.growing += usize::from(self.is_first_growth(step));
                return Some((step, attempt));
            }
        }
    }

    fn is_first_growth(&self, step: Step) -> bool {
        step.kind == Kind::Growth
            && step.place.is_some_and(|it| self.sharing.owns(self.catalog, step.of, it))
    }

    /// Whether this part of the run takes `step`.
    fn is_ours(&self, step: Step) -> bool {
        let share = self.run.share;
        let is_divided = matches!(step.kind, Kind::Mutation(_) | Kind::Edit | Kind::Survey);
        !is_divided || hash(step) % share.count == share.index
    }

    fn is_given_up(&self, step: Step) -> bool {
        let count = |block| self.unanswered.get(&(step.of, block)).copied().unwrap_or(0);
        count(None) >= 3 * MOST_UNANSWERED
            || step.place.is_some_and(|it| count(Some(self.region(step.of, it))) >= MOST_UNANSWERED)
    }

    fn is_less_promising(&self, Step { of, kind, place, .. }: Step) -> bool {
        let Some(place) = place else { return false };
        let learned = self.run.learned.types.get(&self.run.types[of]);
        match kind {
            Kind::Edit => {
                self.lost_edits.get(&(of, self.region(of, place))) >= Some(&MOST_LOST_EDITS)
            }
            Kind::Growth => {
                learned.is_some_and(|it| it.refused.contains(&self.places(of)[place].pattern))
            }
            _ => false,
        }
    }

    /// Takes in what came of `step`. `is_new` says whether it showed something new.
    pub(super) fn take(&mut self, step: Step, judged: &Judged, is_new: bool) {
        let Step { of, kind, place, variant } = step;
        let is_owned_growth = self.is_first_growth(step);
        self.growing = self.growing.saturating_sub(is_owned_growth.into());
        self.agenda.reward(kind, is_new);
        let region = place.map(|place| self.region(of, place));
        if !judged.unanswered.is_empty() {
            for block in HashSet::from([region, None]) {
                *self.unanswered.entry((of, block)).or_default() += 1;
            }
        }
        if let Some(region) = region.filter(|_| kind == Kind::Edit && is_new) {
            *self.lost_edits.entry((of, region)).or_default() += 1;
        }
        let own = &self.catalog.types[of];
        // Other cases are not plain, or hold more than the attribute needs.
        let is_plain = matches!(kind, Kind::Growth | Kind::Move | Kind::Value)
            || kind == Kind::Example && variant < own.hinted.len();
        match (&judged.created, place) {
            (Some(created), _) if is_plain => {
                let of_base = own.base.as_ref().map_or(&[][..], |base| &base.signatures);
                let mut shown = judged.own_violations().flat_map(Violation::signatures);
                self.carry(of, created, shown.all(|it| of_base.iter().any(|old| old.is_like(&it))));
            }
            (None, Some(place)) if is_owned_growth => {
                self.refused.insert((of, place));
                if let Some((heir, place)) = self.sharing.hand_over(self.catalog, of, place) {
                    self.plan_at(heir, place, Kind::Growth);
                    if self.carriers[heir].contains_key(&place) {
                        self.open_up(heir, place);
                    }
                }
            }
            _ => {}
        }
    }

    /// What earlier runs have learned, with what this one adds.
    pub(super) fn learned(&self, findings: &[Followed]) -> Learned {
        let mut learned = Learned { payoffs: self.agenda.payoffs(), ..self.run.learned.clone() };
        for (of, base) in self.catalog.based() {
            let (name, generator) = (&self.run.types[of], &self.catalog.types[of].generator);
            let own: &mut LearnedType = learned.types.entry(name.clone()).or_default();
            own.base = Some(base.configuration.clone());

            let has_carrier = |place: &PlaceId| self.carriers[of].contains_key(place);
            let earlier =
                self.recalled[of].iter().filter(|it| !generator.set_in(it).iter().all(has_carrier));
            own.accepted =
                distinct(self.carriers[of].values().map(|it| &*it.configuration).chain(earlier));
            let pattern = |place: &PlaceId| generator.places[*place].pattern.clone();
            own.refused
                .extend(self.refused.iter().filter(|it| it.0 == of).map(|it| pattern(&it.1)));
            for place in self.carriers[of].keys() {
                own.refused.remove(&pattern(place));
            }

            let found = findings.iter().filter(|it| it.finding.resource_type == *name);
            own.findings
                .extend(found.map(|it| Vec::from_iter(it.unnamed.configurations().cloned())));
            own.findings = distinct(own.findings.iter());
        }
        learned
    }
}

fn distinct<'v, T: Clone + Hash + Eq + 'v>(items: impl Iterator<Item = &'v T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.filter(|item| seen.insert(*item)).cloned().collect()
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
