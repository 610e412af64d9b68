//! The configurations that a step stands for.

use super::Progress;
use crate::explore::Blame;
use crate::explore::agenda::{Kind, Step, Tier};
use crate::explore::catalog::{TypeId, size};
use crate::explore::worker::Search;
use crate::generate::Choices;
use crate::generate::from_schema::PlaceId;
use crate::json::change_strings;
use crate::reference;
use crate::schema::Computed;
use serde_json::Value;

/// The known values of one attribute that are each given a case.
const MOST_VALUES: usize = 8;
const ATTRIBUTES_IN_SURVEY: usize = 30;

pub(in crate::explore) enum Attempt {
    Search(Search),
    /// A configuration, and those that it is then edited to in turn.
    Edits(Value, Vec<Value>),
}

impl Attempt {
    fn once(configuration: Value) -> Self {
        Self::Edits(configuration, Vec::new())
    }
}

impl Progress<'_> {
    /// `None` if there is nothing to try, as when a mutation does not apply to a value.
    pub(super) fn attempt(&self, step: Step, tier: Tier, choices: &mut Choices) -> Option<Attempt> {
        let (own, library) = (&self.catalog.types[step.of], &self.catalog.library);
        let generator = &own.generator;
        let Some(place) = step.place else {
            if step.kind == Kind::Mixed {
                return self.mixed(step.of, choices);
            }
            if step.kind == Kind::Survey {
                return self.survey(step.of, step.variant);
            }
            let example = own.hinted.iter().chain(&own.examples).nth(step.variant)?;
            return Some(Attempt::once(example.clone()));
        };
        if step.kind == Kind::Growth {
            return self.growth(step.of, place, tier);
        }
        let carrier = &*self.carriers[step.of].get(&place)?.configuration;
        match step.kind {
            Kind::Move => self.moved(step.of, place).map(Attempt::once),
            Kind::Mutation(mutation) => generator
                .mutated(carrier, place, mutation, library)
                .into_iter()
                .nth(step.variant)
                .map(Attempt::once),
            Kind::Value if generator.takes_other_values(place) => {
                let values = generator.known_values(place, library).into_iter().take(MOST_VALUES);
                let value = values
                    .chain(generator.documents(place))
                    .filter(|it| Some(it) != generator.get(carrier, place))
                    .nth(step.variant)?;
                let starts = vec![generator.with(carrier, place, value, library)];
                Some(Attempt::Search(Search {
                    starts,
                    focus: Some(place),
                    may_change_focus: false,
                    most_attempts: 3,
                }))
            }
            Kind::Prerequisite => self
                .inheriting(step.of, carrier, place)
                .into_iter()
                .nth(step.variant)
                .map(Attempt::once),
            Kind::Edit if !self.carriers[step.of].get(&place)?.is_clean => {
                Some(Attempt::Edits(generator.without(carrier, place)?, vec![carrier.clone()]))
            }
            Kind::Edit => {
                let mut edits = Vec::new();
                if let Some(removed) = generator.without(carrier, place) {
                    edits.extend([removed, carrier.clone()]);
                }
                edits.extend(generator.changed(carrier, place, library));
                if generator.get(carrier, place)?.is_array() && !edits.is_empty() {
                    // The last change has added an element, and this takes it out again.
                    edits.push(carrier.clone());
                }
                edits.extend(generator.cleared(carrier, place, library));
                (!edits.is_empty()).then(|| Attempt::Edits(carrier.clone(), edits))
            }
            _ => None,
        }
    }

    fn growth(&self, of: TypeId, place: PlaceId, tier: Tier) -> Option<Attempt> {
        let (own, library) = (&self.catalog.types[of], &self.catalog.library);
        let (generator, carriers) = (&own.generator, &self.carriers[of]);
        if carriers.contains_key(&place) {
            return None;
        }
        let around = generator.places.outwards(place).find_map(|block| carriers.get(&block));
        let start = around.map_or(&own.base.as_ref()?.configuration, |it| &it.configuration);
        let has_it = |configuration: &&Value| generator.get(configuration, place).is_some();
        let mut starts = Vec::from_iter(self.recalled[of].iter().find(has_it).cloned());
        starts.extend(own.hinted.iter().find(has_it).cloned());
        let values = generator.values(place, library).into_iter();
        let most = if generator.places[place].is_block() { 3 } else { 1 };
        starts.extend(values.take(most).map(|value| generator.with(start, place, value, library)));
        starts.extend(own.examples.iter().find(has_it).cloned());
        let is_thorough = tier == Tier::First && self.run.blame != Blame::Requests;
        let most_attempts = if is_thorough { 12 } else { 5 };
        let search = Search { starts, focus: Some(place), may_change_focus: true, most_attempts };
        (!search.starts.is_empty()).then_some(Attempt::Search(search))
    }

    /// The edits of one `part` of a type's top-level attributes. Each is followed by the way back.
    fn survey(&self, of: TypeId, part: usize) -> Option<Attempt> {
        let (own, library) = (&self.catalog.types[of], &self.catalog.library);
        let (generator, base) = (&own.generator, &own.base.as_ref()?.configuration);
        let mut places = generator.places.inside(None).to_vec();
        places.retain(|&place| generator.takes_other_values(place));
        let mut edits = Vec::new();
        for &place in places.chunks(ATTRIBUTES_IN_SURVEY).nth(part)? {
            let is_new = |value: &Value| Some(value) != generator.get(base, place);
            let mut values = generator.values(place, library).into_iter().filter(is_new);
            // A prerequisite that the emulator refuses would cost the other attributes their turn.
            if let Some(value) = values.find(|it| reference::in_value(it).is_empty()) {
                edits.extend([generator.with(base, place, value, library), base.clone()]);
            }
        }
        Some(Attempt::Edits(base.clone(), edits))
    }

    /// `carrier` with a prerequisite at `place` that sets an attribute which the resource leaves to
    /// the server, and so may take over. There is one for each such attribute.
    fn inheriting(&self, of: TypeId, carrier: &Value, place: PlaceId) -> Vec<Value> {
        let generator = &self.catalog.types[of].generator;
        let is_left_to_server = |name: &str| {
            let attribute = generator.schema.attribute(name);
            carrier.get(name).is_none()
                && attribute.is_some_and(|it| it.computed == Computed::IfUnset)
        };
        let mut all = Vec::new();
        for old in generator.get(carrier, place).map(reference::in_value).unwrap_or_default() {
            for (attribute, label) in self.catalog.library.variants_of(&old) {
                if is_left_to_server(attribute) {
                    let from = format!("${{{}.", old.address());
                    let to = format!("${{{}.{label}.", old.resource_type);
                    let mut changed = carrier.clone();
                    change_strings(&mut changed, &|text| *text = text.replace(&from, &to));
                    all.push(changed);
                }
            }
        }
        all
    }

    /// The carrier of the block around `place`, with the value that `place` has in its own carrier.
    /// `None` unless that promises a better carrier, whose cases are quicker to shrink.
    fn moved(&self, of: TypeId, place: PlaceId) -> Option<Value> {
        let (own, carriers) = (&self.catalog.types[of], &self.carriers[of]);
        let (generator, carrier) = (&own.generator, carriers.get(&place)?);
        let around = match generator.places.outwards(place).nth(1) {
            Some(block) => &*carriers.get(&block).filter(|it| it.is_clean)?.configuration,
            None => &own.base.as_ref()?.configuration,
        };
        let value = generator.get(&carrier.configuration, place)?.clone();
        let moved = generator.with(around, place, value, &self.catalog.library);
        let is_better = !carrier.is_clean || size(&moved) < carrier.size;
        (is_better && moved != *carrier.configuration).then_some(moved)
    }

    /// A carrier with several changes: as a new resource, or as an edit and back.
    fn mixed(&self, of: TypeId, choices: &mut Choices) -> Option<Attempt> {
        let own = &self.catalog.types[of];
        let carrier = choices.any(self.carriers[of].values().filter(|it| it.is_clean));
        let start = carrier.map_or(&own.base.as_ref()?.configuration, |it| &it.configuration);
        let varied = own.generator.varied(start, choices, &self.catalog.library);
        Some(if choices.one_in(3) {
            Attempt::Edits(start.clone(), vec![varied, start.clone()])
        } else {
            Attempt::once(varied)
        })
    }
}
