//! The blocks that several types share, and which of those types takes the work on each.

use super::catalog::{Catalog, TypeId};
use crate::generate::from_schema::{PlaceId, stem};
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

/// An attribute that is refused in so many types is given up.
const MOST_OWNERS: usize = 3;

pub(super) struct Sharing {
    /// For each key, the places that have it: those of accepted types first, and among those the
    /// shallowest, whose cases are the smallest.
    holders: HashMap<u64, Vec<(TypeId, PlaceId)>>,
    /// The index of the holder that owns a key, where that is not the first.
    owners: HashMap<u64, usize>,
    /// The types that are another type under a second name.
    twins: HashSet<TypeId>,
}

impl Sharing {
    pub(super) fn of(catalog: &Catalog) -> Self {
        let mut order = Vec::from_iter(0..catalog.types.len());
        // Of two names, the one with a version is the one that is kept up.
        order.sort_by_cached_key(|&id| {
            let (of, name) = (&catalog.types[id], catalog.types[id].generator.resource_type);
            (of.base.is_none(), stem(name), Reverse(name.len()))
        });
        let mut holders: HashMap<u64, Vec<_>> = HashMap::new();
        let (mut keys, mut twins) = (HashSet::new(), HashSet::new());
        for id in order {
            let places = &catalog.types[id].generator.places;
            if !keys.insert(places.key) {
                twins.insert(id);
            }
            for place in places.ids() {
                holders.entry(places[place].key).or_default().push((id, place));
            }
        }
        for all in holders.values_mut() {
            all.sort_by_key(|&(id, place)| {
                let of = &catalog.types[id];
                (of.base.is_none(), twins.contains(&id), of.generator.places[place].names.len())
            });
        }
        Self { holders, owners: HashMap::new(), twins }
    }

    pub(super) fn is_twin(&self, of: TypeId) -> bool {
        self.twins.contains(&of)
    }

    pub(super) fn holders(&self) -> impl Iterator<Item = &[(TypeId, PlaceId)]> {
        self.holders.values().map(Vec::as_slice)
    }

    pub(super) fn owns(&self, catalog: &Catalog, of: TypeId, place: PlaceId) -> bool {
        let key = catalog.types[of].generator.places[place].key;
        self.holders[&key][self.owners.get(&key).copied().unwrap_or(0)] == (of, place)
    }

    /// Passes `place`, which its owner does not accept, to the next holder, with all that is in it.
    pub(super) fn hand_over(
        &mut self,
        catalog: &Catalog,
        of: TypeId,
        place: PlaceId,
    ) -> Option<(TypeId, PlaceId)> {
        let places = &catalog.types[of].generator.places;
        let key = places[place].key;
        let next = self.owners.get(&key).map_or(1, |owner| owner + 1);
        let &(heir, its_place) = self.holders[&key].get(next).filter(|_| next < MOST_OWNERS)?;
        if catalog.types[heir].base.is_none() || self.is_twin(heir) {
            return None;
        }
        // Equal blocks list their places in the same order.
        for inner in places.ids().filter(|&it| places.outwards(it).any(|outer| outer == place)) {
            let (key, counterpart) = (places[inner].key, PlaceId(inner.0 - place.0 + its_place.0));
            let position = self.holders[&key].iter().position(|&it| it == (heir, counterpart));
            if let Some(position) = position.filter(|_| self.owns(catalog, of, inner)) {
                self.owners.insert(key, position);
            }
        }
        Some((heir, its_place))
    }
}
