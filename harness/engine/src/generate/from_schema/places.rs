//! Every attribute and block of a type that a configuration can set, in one flat list.

use crate::hints::TypeHints;
use crate::schema::{Attribute, Computed, Schema};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Index;

/// A place's index in its type's list. A block comes before all that is in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PlaceId(pub usize);

pub struct Place<'a> {
    /// The names of the blocks around it, and then its own.
    pub names: Vec<&'a str>,
    /// Its path in findings, such as `rule[].port`.
    pub pattern: String,
    pub attribute: &'a Attribute,
    pub parent: Option<PlaceId>,
    children: Vec<PlaceId>,
    /// The same for this attribute in every block that has the name and the contents of its own.
    /// Providers build such blocks with one function, so a bug in one is likely in all.
    pub key: u64,
    /// For a block: the same for every block with its name and its contents.
    pub block_key: u64,
    /// Whether the hints let it be set and changed.
    pub is_free: bool,
}

pub struct Places<'a> {
    all: Vec<Place<'a>>,
    top: Vec<PlaceId>,
    /// The same for two types that differ only in the version at the end of their names.
    pub key: u64,
}

impl Place<'_> {
    /// Whether the end of its path is `ending`, as hints name attributes.
    pub fn ends_with(&self, ending: &str) -> bool {
        let mut names = self.names.iter().rev();
        ending.rsplit('.').all(|name| names.next() == Some(&name))
    }

    pub fn is_block(&self) -> bool {
        !self.children.is_empty()
    }
}

impl<'a> Places<'a> {
    pub(super) fn of(resource_type: &str, schema: &'a Schema, hints: &TypeHints) -> Self {
        let key = block_key(&stem(resource_type), schema);
        let mut places = Self { all: Vec::new(), top: Vec::new(), key };
        places.top = places.add_inside(None, schema, hints);
        places
    }

    fn add_inside(
        &mut self,
        parent: Option<PlaceId>,
        schema: &'a Schema,
        hints: &TypeHints,
    ) -> Vec<PlaceId> {
        let (object, brackets) = match schema {
            Schema::List(inner) | Schema::Set(inner) | Schema::Map(inner, _) => (&**inner, "[]"),
            _ => (schema, ""),
        };
        let (names, start, outer_key, is_free) = match parent.map(|id| &self[id]) {
            Some(it) => {
                (it.names.clone(), format!("{}{brackets}.", it.pattern), it.block_key, it.is_free)
            }
            None => (Vec::new(), String::new(), self.key, true),
        };
        let mut added = Vec::new();
        for attribute in object.attributes() {
            let name = attribute.name.as_str();
            // These steer Terraform's waits, and never reach a server.
            let is_timeouts = parent.is_none() && name == "timeouts";
            if attribute.computed == Computed::Always || is_timeouts {
                continue;
            }
            let mut place = Place {
                names: [&names[..], &[name]].concat(),
                pattern: format!("{start}{name}"),
                attribute,
                parent,
                children: Vec::new(),
                key: hash((outer_key, name)),
                block_key: block_key(name, &attribute.schema),
                is_free,
            };
            let is_fixed = parent.is_none() && hints.fixed.contains_key(name);
            if is_fixed || hints.leave_out.iter().any(|ending| place.ends_with(ending)) {
                place.is_free = false;
            }
            let id = PlaceId(self.all.len());
            self.all.push(place);
            self.all[id.0].children = self.add_inside(Some(id), &attribute.schema, hints);
            added.push(id);
        }
        added
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = PlaceId> + use<> {
        (0..self.all.len()).map(PlaceId)
    }

    /// What stands directly in `block`, or in the resource itself.
    pub fn inside(&self, block: Option<PlaceId>) -> &[PlaceId] {
        block.map_or(&self.top, |block| &self[block].children)
    }

    /// `id`, and then each block around it, from the inside out.
    pub fn outwards(&self, id: PlaceId) -> impl Iterator<Item = PlaceId> {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    /// The attribute that the path of a cause is at, or within.
    pub fn at(&self, pattern: &str) -> Option<PlaceId> {
        let mut found = None;
        for name in pattern.split('.').map(|name| name.trim_end_matches("[]")) {
            match self.inside(found).iter().find(|&&id| self[id].attribute.name == name) {
                Some(&id) => found = Some(id),
                None => break,
            }
        }
        found
    }
}

impl<'a> Index<PlaceId> for Places<'a> {
    type Output = Place<'a>;

    fn index(&self, id: PlaceId) -> &Place<'a> {
        &self.all[id.0]
    }
}

/// A type's name without underscores, and without a version such as `_v1` or `_v2beta1` at its end.
pub fn stem(resource_type: &str) -> String {
    let is_version = |word: &str| {
        word.strip_prefix('v').is_some_and(|rest| rest.starts_with(|it: char| it.is_ascii_digit()))
    };
    match resource_type.rsplit_once('_') {
        Some((start, last)) if is_version(last) => start.replace('_', ""),
        _ => resource_type.replace('_', ""),
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn block_key(name: &str, schema: &Schema) -> u64 {
    let attributes = super::innermost(schema).attributes().iter();
    hash((name, Vec::from_iter(attributes.map(|it| block_key(&it.name, &it.schema)))))
}
