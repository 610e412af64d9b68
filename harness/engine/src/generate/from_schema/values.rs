//! The plain values to try for an attribute, the likeliest to be accepted first.

use super::{Library, PlaceId, Trust, TypeGenerator, distinct, formats, innermost, prose, wrap};
use crate::schema::{Requirement, Schema};
use serde_json::{Map, Value};

pub(crate) const WORDS: [&str; 2] = ["alpha", "beta"];
/// A block that requires nothing is tried with each of so many of its attributes.
const MOST_FIRST_MEMBERS: usize = 4;

impl TypeGenerator<'_> {
    /// The values that the hints, the examples or the description give for this very attribute.
    pub fn known_values(&self, id: PlaceId, library: &Library) -> Vec<Value> {
        let place = &self.places[id];
        let mut hinted =
            Vec::from_iter(self.hints.values.iter().filter(|it| place.ends_with(&it.0)));
        hinted.sort_by_key(|(ending, _)| std::cmp::Reverse(ending.matches('.').count()));
        let written = hinted.into_iter().flat_map(|it| &it.1).chain(library.values_at(place));
        let mut values = Vec::from_iter(written.filter_map(|it| self.fit(it, id, Trust::Hints)));
        if !place.is_block() {
            let description = &place.attribute.description;
            let described =
                prose::choices(description).into_iter().chain(prose::default(description));
            values.extend(self.read_words(described, id));
        }
        if matches!(place.attribute.schema, Schema::Bool) {
            // True is nearly never the default, and so tells more.
            values.splice(..0, [true.into(), false.into()]);
        }
        values.retain(|value| library.setup([value]).is_some());
        distinct(values)
    }

    /// The texts that follow from the shape of the JSON in this attribute, if the hints give one.
    pub fn documents(&self, id: PlaceId) -> Vec<Value> {
        let shape = self.hints.documents.iter().find(|it| self.places[id].ends_with(&it.0));
        let texts = shape.into_iter().flat_map(|(_, document)| document.texts());
        texts.filter_map(|text| self.fit(&text, id, Trust::Hints)).collect()
    }

    /// The known values, and then guesses.
    pub fn values(&self, id: PlaceId, library: &Library) -> Vec<Value> {
        let mut values = self.known_values(id, library);
        values.extend(self.documents(id).into_iter().take(2));
        let schema = &self.places[id].attribute.schema;
        if self.places[id].is_block() {
            values.extend(self.bodies(id, library).into_iter().map(|body| wrap(body, schema)));
        } else {
            values.extend(self.guesses(id, library));
        }
        distinct(values)
    }

    /// The value of an attribute that must be set. A block gets what it requires afterwards.
    pub(super) fn required_value(&self, id: PlaceId, library: &Library) -> Value {
        let schema = &self.places[id].attribute.schema;
        let plainest = match innermost(schema) {
            Schema::Object(_) => return wrap(Value::Object(Map::new()), schema),
            Schema::Bool => false.into(),
            Schema::Number | Schema::Int(_) => 1.into(),
            _ => WORDS[0].into(),
        };
        self.values(id, library).into_iter().next().unwrap_or_else(|| wrap(plainest, schema))
    }

    /// Each of `words` that is harmless and has the right type, as a value of the attribute `id`.
    pub(super) fn read_words(
        &self,
        words: impl IntoIterator<Item = impl Into<Value>>,
        id: PlaceId,
    ) -> Vec<Value> {
        let schema = &self.places[id].attribute.schema;
        let fit = |word: Value| self.fit(&wrap(word, schema), id, Trust::Outside);
        words.into_iter().filter_map(|word| fit(word.into())).collect()
    }

    fn guesses(&self, id: PlaceId, library: &Library) -> Vec<Value> {
        let attribute = self.places[id].attribute;
        let (name, description) = (attribute.name.as_str(), &attribute.description);
        let own = |items: Vec<Value>| items.into_iter().map(|it| wrap(it, &attribute.schema));
        let texts = |texts: Vec<&str>| own(texts.into_iter().map(Value::from).collect());
        let references = match self.places[id].names[..] {
            // `team { id = ... }` refers to what `team_id` does.
            [.., block, "id" | "arn" | "name"] => {
                library.references(self.resource_type, &format!("{block}_{name}"))
            }
            _ => library.references(self.resource_type, name),
        };
        let namesakes = library.values_named(name).iter();
        let namesakes = namesakes.filter_map(|value| self.fit(value, id, Trust::Hints)).take(2);
        let mut values = Vec::new();
        match innermost(&attribute.schema) {
            Schema::Bool => values.extend(own(vec![true.into(), false.into()])),
            Schema::Number | Schema::Int(_) => {
                if name.ends_with("_id") {
                    values.extend(texts(references.iter().map(String::as_str).collect()));
                }
                values.extend(own(formats::numbers(name).iter().map(|&it| it.into()).collect()));
                values.extend(self.read_words(prose::near_bounds(description), id));
                values.extend(namesakes);
            }
            Schema::Object(_) => values.extend(own(vec![Value::Object(Map::new())])),
            _ => {
                values.extend(texts(references.iter().map(String::as_str).collect()));
                values.extend(texts(formats::for_name(name)));
                // A plain word would be looked up as a host.
                if !formats::names_address(name) {
                    values.extend(texts(WORDS.to_vec()));
                }
                values.extend(namesakes);
                values.extend(texts(formats::named_in(description)));
                values.extend(self.read_words(prose::quoted(description), id));
            }
        }
        values.retain(|value| library.setup([value]).is_some());
        values
    }

    /// Bodies for the block `id`: what it requires, then one more attribute, then all plain ones.
    fn bodies(&self, id: PlaceId, library: &Library) -> Vec<Value> {
        let inside = self.places.inside(Some(id));
        let is_required =
            |it: &PlaceId| self.places[*it].attribute.requirement == Requirement::Required;
        let mut optional =
            Vec::from_iter(inside.iter().filter(|it| self.is_optional(**it)).copied());
        optional.sort_by_cached_key(|&it| {
            (self.places[it].is_block(), library.values_at(&self.places[it]).is_empty())
        });
        let member = |&it: &PlaceId| {
            // Trying each value at each depth would take exponential time.
            let value = if self.places[it].is_block() {
                self.first_body(it, library)
            } else {
                self.required_value(it, library)
            };
            (self.places[it].attribute.name.clone(), value)
        };
        let mut bodies = Vec::new();
        if inside.iter().any(is_required) {
            bodies.push(Value::Object(Map::new()));
        }
        let singles = optional.iter().take(MOST_FIRST_MEMBERS);
        bodies.extend(singles.map(|it| Value::from_iter([member(it)])));
        let plain = optional.iter().filter(|it| !self.places[**it].is_block());
        bodies.insert(bodies.len().min(1), Value::from_iter(plain.map(member)));
        bodies
    }

    /// The block `id` with what it requires, or else with its first optional attribute.
    fn first_body(&self, id: PlaceId, library: &Library) -> Value {
        if let Some(known) = self.known_values(id, library).into_iter().next() {
            return known;
        }
        let (inside, mut body) = (self.places.inside(Some(id)), Map::new());
        if inside.iter().all(|&it| self.places[it].attribute.requirement != Requirement::Required) {
            let optional = inside.iter().filter(|&&it| self.is_optional(it));
            if let Some(&first) = optional.min_by_key(|&&it| self.places[it].is_block()) {
                let value = if self.places[first].is_block() {
                    self.first_body(first, library)
                } else {
                    self.required_value(first, library)
                };
                body.insert(self.places[first].attribute.name.clone(), value);
            }
        }
        wrap(Value::Object(body), &self.places[id].attribute.schema)
    }
}
