//! What to change in a configuration that was refused, going by the words of the refusal.

use super::prose::{self, Complaint};
use super::{Library, PlaceId, TypeGenerator, distinct, formats, innermost};
use crate::path::nodes;
use crate::schema::Schema;
use serde_json::Value;
use std::collections::HashSet;

/// A refusal often names more attributes than it is about, so only the nearest are tried.
const MOST_SUSPECTS: usize = 3;
const MOST_VALUES: usize = 4;

/// A refused configuration.
struct Refusal<'r, 'a> {
    of: &'r TypeGenerator<'a>,
    library: &'r Library,
    configuration: &'r Value,
    message: &'r str,
    words: HashSet<String>,
    /// The attribute that the case is about, which no repair takes out.
    focus: Option<PlaceId>,
}

impl TypeGenerator<'_> {
    /// Changes to `configuration` that may end the refusal with this `message`, the likeliest first.
    pub fn repairs(
        &self,
        configuration: &Value,
        message: &str,
        focus: Option<PlaceId>,
        library: &Library,
    ) -> Vec<Value> {
        let words = prose::words(message);
        let refusal = Refusal { of: self, library, configuration, message, words, focus };
        let (values, additions, removals) =
            (refusal.other_values(), refusal.additions(), refusal.removals());
        let likely = match prose::complaint(message) {
            Complaint::Conflict => [removals, values, additions],
            Complaint::Missing => [additions, values, removals],
            Complaint::BadValue => [values, additions, removals],
        };
        let mut repairs = distinct(likely.into_iter().flatten().chain(refusal.blind_tries()));
        repairs.retain(|repair| repair != configuration);
        repairs
    }
}

impl Refusal<'_, '_> {
    fn names(&self, id: PlaceId) -> bool {
        self.words.contains(&prose::plain(&self.of.places[id].attribute.name))
    }

    fn quotes_value(&self, id: PlaceId) -> bool {
        let value = self.of.get(self.configuration, id).unwrap_or(&Value::Null);
        let texts = nodes(value, &Schema::Any).into_iter().filter_map(|node| node.value.as_str());
        texts.into_iter().any(|text| text.len() > 2 && self.message.contains(text))
    }

    /// The few of `ids` that are closest to the focus, and lie in blocks that the message names.
    fn nearest(&self, ids: impl Iterator<Item = PlaceId>) -> Vec<PlaceId> {
        let places = &self.of.places;
        let focus = self.focus.map_or(&[][..], |focus| &places[focus].names);
        let mut ids = Vec::from_iter(ids.filter(|&id| self.of.takes_other_values(id)));
        ids.sort_by_cached_key(|&id| {
            let shared = places[id].names.iter().zip(focus).take_while(|(a, b)| a == b).count();
            let named = places.outwards(id).filter(|&it| self.names(it)).count();
            std::cmp::Reverse((named + shared, places[id].attribute.name.len()))
        });
        ids.truncate(MOST_SUSPECTS);
        ids
    }

    /// What the message itself offers for the attribute `id`, and then its usual values.
    fn values(&self, id: PlaceId) -> Vec<Value> {
        let mut values = Vec::new();
        if !self.of.places[id].is_block() {
            let schema = innermost(&self.of.places[id].attribute.schema);
            // "One of `a`, `b` must be set" lists attributes.
            let mut listed = prose::choices(self.message);
            listed.retain(|word| self.of.schema.attribute(word).is_none() && !word.contains(','));
            values.extend(self.of.read_words(listed.into_iter().take(2), id));
            if matches!(schema, Schema::Number | Schema::Int(_)) {
                values.extend(self.of.read_words(prose::near_bounds(self.message), id));
            } else {
                let samples = formats::named_in(self.message).into_iter().map(Value::from);
                let schema = &self.of.places[id].attribute.schema;
                let samples = samples.map(|sample| super::wrap(sample, schema));
                values.extend(
                    samples.filter_map(|it| self.of.fit(&it, id, super::Trust::Hints)).take(2),
                );
            }
        }
        values.extend(self.of.values(id, self.library));
        values.retain(|value| Some(value) != self.of.get(self.configuration, id));
        distinct(values)
    }

    /// The first value of each of `ids`, then the second of each, and so on.
    fn with_each(&self, ids: &[PlaceId], most: usize) -> Vec<Value> {
        let values = Vec::from_iter(ids.iter().map(|&id| self.values(id)));
        let mut changed = Vec::new();
        for rank in 0..most {
            for (&id, value) in
                ids.iter().zip(&values).filter_map(|(id, all)| Some((id, all.get(rank)?)))
            {
                changed.push(self.of.with(self.configuration, id, value.clone(), self.library));
            }
        }
        changed
    }

    fn set_attributes(&self) -> impl Iterator<Item = PlaceId> {
        let set = self.of.set_in(self.configuration).into_iter();
        set.filter(|&id| !self.of.places[id].is_block())
    }

    fn unset_in(&self, blocks: impl Iterator<Item = Option<PlaceId>>) -> Vec<PlaceId> {
        let set = self.of.set_in(self.configuration);
        let inside = blocks.flat_map(|block| self.of.places.inside(block));
        inside.filter(|id| !set.contains(id) && self.of.takes_other_values(**id)).copied().collect()
    }

    fn other_values(&self) -> Vec<Value> {
        let suspects = self.set_attributes().filter(|&id| self.names(id) || self.quotes_value(id));
        self.with_each(&self.nearest(suspects), MOST_VALUES)
    }

    fn additions(&self) -> Vec<Value> {
        let blocks = self.of.set_in(self.configuration).into_iter().map(Some).chain([None]);
        let named = self.nearest(self.unset_in(blocks).into_iter().filter(|&id| self.names(id)));
        self.with_each(&named, 2)
    }

    /// Without an attribute that the message names, or without a block that stands beside the focus.
    /// Of many groups of blocks only one may be set.
    fn removals(&self) -> Vec<Value> {
        let places = &self.of.places;
        let kept = Vec::from_iter(self.focus.into_iter().flat_map(|focus| places.outwards(focus)));
        let mut others = self.of.set_in(self.configuration);
        others.retain(|id| !kept.contains(id) && self.of.is_optional(*id));
        let mut gone = self.nearest(others.iter().copied().filter(|&id| self.names(id)));
        for &own in kept.iter().take(2) {
            let is_sibling = |id: &&PlaceId| {
                places[**id].parent == places[own].parent
                    && places[**id].is_block() == places[own].is_block()
            };
            gone.extend(others.iter().filter(is_sibling).take(2));
        }
        gone.into_iter().filter_map(|id| self.of.without(self.configuration, id)).collect()
    }

    /// For a message that names nothing: other values at the focus, then more attributes near it.
    fn blind_tries(&self) -> Vec<Value> {
        let places = &self.of.places;
        let is_within_focus = |id: &PlaceId| {
            self.focus.is_none_or(|focus| places.outwards(*id).any(|it| it == focus))
        };
        let mut set = Vec::from_iter(self.set_attributes().filter(is_within_focus));
        set.retain(|&id| self.of.takes_other_values(id));
        set.truncate(MOST_SUSPECTS + 1);
        let block = match self.focus {
            Some(focus) if !places[focus].is_block() => places[focus].parent,
            focus => focus,
        };
        let mut unset = self.unset_in([block].into_iter());
        // A description often names the attribute that this one goes with.
        let description = self.focus.map_or("", |focus| &places[focus].attribute.description);
        let described = prose::words(description);
        let is_described =
            |id: &PlaceId| described.contains(&prose::plain(&places[*id].attribute.name));
        unset.sort_by_cached_key(|id| !is_described(id));
        unset.truncate(2 * MOST_SUSPECTS);
        [self.with_each(&set, MOST_VALUES), self.with_each(&unset, 1)].concat()
    }
}
