//! The ways in which people write a value other than the plainest.

mod spelling;

use super::{Library, PlaceId, TypeGenerator, confine, distinct, wrap};
use crate::reference;
use crate::schema::Schema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A mutation that does nothing to one value may do something to another, such as a word's case.
const MOST_SOURCES: usize = 4;
const MOST_VARIANTS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mutation {
    /// An empty string, list or map.
    Empty,
    /// An empty string in a list or a map.
    EmptyElement,
    EmptyBlock,
    Zero,
    Case,
    /// Two elements, in each order.
    Order,
    Repeat,
    Whitespace,
    Units,
    /// Another way to write a number, a date, a network or a path.
    Spelling,
    /// Commas, quotes and other letters than ASCII's.
    Punctuation,
    /// The same document in a string, written differently.
    Json,
    /// Negative and huge numbers.
    Extreme,
}

impl Mutation {
    pub const ALL: [Self; 13] = [
        Self::Empty,
        Self::EmptyElement,
        Self::EmptyBlock,
        Self::Zero,
        Self::Case,
        Self::Order,
        Self::Repeat,
        Self::Whitespace,
        Self::Units,
        Self::Spelling,
        Self::Punctuation,
        Self::Json,
        Self::Extreme,
    ];

    /// The other ways to write one string or number of the attribute `name`.
    fn of_primitive(self, name: &str, value: &Value) -> Vec<Value> {
        let texts = match (self, value) {
            (Self::Zero, Value::Number(_)) => return vec![0.into()],
            (Self::Extreme, Value::Number(_)) => {
                return vec![(-1).into(), ((1_i64 << 32) + 1).into()];
            }
            (_, Value::String(text)) if !reference::is_in(text) => match self {
                Self::Zero
                    if text.starts_with(|it: char| it.is_ascii_digit())
                        && !confine::is_address(name, text) =>
                {
                    vec!["0".to_owned()]
                }
                Self::Case => spelling::cases(text),
                Self::Whitespace => vec![format!("{text}\n"), format!(" {text}")],
                Self::Units => spelling::units(text),
                Self::Spelling => spelling::others(text),
                Self::Json => spelling::documents(text),
                Self::Punctuation if !confine::is_address(name, text) => {
                    vec![format!("{text},b"), format!("{text}'s \"é\"")]
                }
                _ => Vec::new(),
            },
            _ => Vec::new(),
        };
        texts.into_iter().map(Value::from).collect()
    }

    /// `value` with each string and number in it written in the way with this `index`.
    fn everywhere(self, name: &str, value: &Value, index: usize) -> Value {
        match value {
            Value::Array(items) => {
                items.iter().map(|it| self.everywhere(name, it, index)).collect()
            }
            Value::Object(entries) => {
                let key = |key: &String| match self {
                    Self::Case => {
                        spelling::cases(key).into_iter().nth(index).unwrap_or(key.clone())
                    }
                    _ => key.clone(),
                };
                entries
                    .iter()
                    .map(|(own, it)| (key(own), self.everywhere(name, it, index)))
                    .collect()
            }
            _ => self.of_primitive(name, value).into_iter().nth(index).unwrap_or(value.clone()),
        }
    }
}

impl TypeGenerator<'_> {
    /// `configuration` with the attribute `id` mutated, in each of the few ways that `mutation` has.
    pub fn mutated(
        &self,
        configuration: &Value,
        id: PlaceId,
        mutation: Mutation,
        library: &Library,
    ) -> Vec<Value> {
        let Some(current) = self.get(configuration, id).filter(|_| self.places[id].is_free) else {
            return Vec::new();
        };
        let mut values = distinct(self.mutations(current, id, mutation, library));
        values.retain(|value| value != current);
        values.truncate(MOST_VARIANTS);
        let changed = values.into_iter().map(|value| self.with(configuration, id, value, library));
        changed.filter(|changed| changed != configuration).collect()
    }

    fn mutations(
        &self,
        current: &Value,
        id: PlaceId,
        mutation: Mutation,
        library: &Library,
    ) -> Vec<Value> {
        let place = &self.places[id];
        let (name, schema) = (&place.attribute.name, &place.attribute.schema);
        let takes_several = place.attribute.bounds.is_none_or(|(_, most)| most > 1);
        match (mutation, current) {
            (Mutation::Order, Value::Array(items)) if takes_several => {
                let Some(longer) = self.extended(items, id, library) else { return Vec::new() };
                vec![longer.iter().rev().cloned().collect(), longer.into()]
            }
            (Mutation::Repeat, Value::Array(items))
                if takes_several && matches!(schema, Schema::List(_)) =>
            {
                vec![items.iter().chain(items.first()).cloned().collect()]
            }
            (Mutation::EmptyBlock, _) if place.is_block() => {
                vec![wrap(Value::Object(Map::new()), schema)]
            }
            _ if place.is_block() => Vec::new(),
            // Without a name of its own, a resource could be one that is there already.
            (Mutation::Empty, _) if Some(id) == self.name => Vec::new(),
            (Mutation::Empty, _) => Vec::from_iter(emptied(current)),
            (Mutation::EmptyElement, Value::Array(_) | Value::Object(_)) => {
                let holds_text = matches!(super::innermost(schema), Schema::Text(_));
                if holds_text { vec![wrap("".into(), schema)] } else { Vec::new() }
            }
            _ => {
                let mut sources = vec![current.clone()];
                if self.takes_other_values(id) {
                    sources.extend(self.known_values(id, library).into_iter().take(MOST_SOURCES));
                }
                let mut mutated = Vec::new();
                for source in distinct(sources) {
                    let ways =
                        (0..MOST_VARIANTS).map(|index| mutation.everywhere(name, &source, index));
                    mutated.extend(ways.filter(|way| *way != source));
                    // Whitespace and punctuation are alike on any word.
                    if matches!(mutation, Mutation::Whitespace | Mutation::Punctuation) {
                        break;
                    }
                }
                mutated
            }
        }
    }

    /// `items` with at least two different elements.
    pub(super) fn extended(
        &self,
        items: &[Value],
        id: PlaceId,
        library: &Library,
    ) -> Option<Vec<Value>> {
        let first = items.first()?;
        if items.iter().any(|item| item != first) {
            return Some(items.to_vec());
        }
        let other = if self.places[id].is_block() {
            self.other_body(first, id, library)?
        } else {
            let values = self.values(id, library);
            values.iter().filter_map(Value::as_array).flatten().find(|it| *it != first)?.clone()
        };
        Some(vec![first.clone(), other])
    }

    /// `body` with another name, or else with another value for its first attribute.
    fn other_body(&self, body: &Value, block: PlaceId, library: &Library) -> Option<Value> {
        let mut inside = self.places.inside(Some(block)).to_vec();
        inside.sort_by_key(|&id| (self.places[id].is_block(), !self.places[id].attribute.is_name));
        inside.into_iter().filter(|&id| self.takes_other_values(id)).find_map(|id| {
            let name = &self.places[id].attribute.name;
            let old = body.get(name)?;
            let mut other = body.clone();
            other[name] = self.values(id, library).into_iter().find(|value| value != old)?;
            Some(other)
        })
    }

    /// `configuration` with the attribute `id` changed to each of a few plain values.
    pub fn changed(&self, configuration: &Value, id: PlaceId, library: &Library) -> Vec<Value> {
        let place = &self.places[id];
        let Some(current) = self.get(configuration, id).filter(|_| self.takes_other_values(id))
        else {
            return Vec::new();
        };
        let mut values = Vec::new();
        if let Value::Array(items) = current
            && place.attribute.bounds.is_none_or(|(_, most)| most > 1)
        {
            values.extend(self.extended(items, id, library).map(Value::from));
        }
        if !place.is_block() {
            values.splice(
                ..0,
                self.values(id, library).into_iter().filter(|it| it != current).take(2),
            );
        }
        values.retain(|value| value != current);
        values.into_iter().map(|value| self.with(configuration, id, value, library)).collect()
    }

    /// `configuration` with the attribute `id` set to its empty value or to zero.
    pub fn cleared(&self, configuration: &Value, id: PlaceId, library: &Library) -> Option<Value> {
        let mutations = [Mutation::Empty, Mutation::Zero].into_iter();
        mutations.flat_map(|mutation| self.mutated(configuration, id, mutation, library)).next()
    }
}

fn emptied(value: &Value) -> Option<Value> {
    match value {
        Value::String(_) => Some("".into()),
        Value::Array(_) => Some(Value::Array(Vec::new())),
        Value::Object(_) => Some(Value::Object(Map::new())),
        _ => None,
    }
}
