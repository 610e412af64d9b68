//! Configurations for any resource type, made from its schema, its hints and its examples.

mod confine;
mod documents;
mod fit;
mod formats;
mod library;
mod mutate;
mod places;
mod prose;
mod repair;
mod values;

pub use confine::is_confined;
pub use fit::Trust;
pub use library::Library;
pub use mutate::Mutation;
pub use places::{Place, PlaceId, Places, stem};
pub(crate) use values::WORDS;

use crate::generate::Choices;
use crate::hints::TypeHints;
use crate::model::name_attribute;
use crate::path::{Path, Step};
use crate::schema::{Requirement, Schema};

use serde_json::{Map, Value};

/// What a resource is called before it gets a fresh prefix.
const NAME: &str = "example";

/// Makes and changes the configurations of one resource type.
pub struct TypeGenerator<'a> {
    pub resource_type: &'a str,
    pub schema: &'a Schema,
    pub hints: TypeHints,
    pub places: Places<'a>,
    /// The attribute that names a resource.
    pub name: Option<PlaceId>,
}

impl<'a> TypeGenerator<'a> {
    pub fn new(resource_type: &'a str, schema: &'a Schema, hints: TypeHints) -> Self {
        let places = Places::of(resource_type, schema, &hints);
        let name = name_attribute(resource_type, schema, hints.name.as_deref());
        let name = name.and_then(|name| places.ids().find(|&id| places[id].names == name));
        Self { resource_type, schema, hints, places, name }
    }

    /// The configuration with only what the schema and the hints demand.
    pub fn minimal(&self, library: &Library) -> Value {
        self.completed(Value::Object(Map::new()), library)
    }

    /// `configuration` with its name, its fixed values and each required attribute, in the order of
    /// the schema.
    pub fn completed(&self, mut configuration: Value, library: &Library) -> Value {
        for (name, value) in &self.hints.fixed {
            if self.schema.attribute(name).is_some() {
                configuration[name] = value.clone();
            }
        }
        if let Some(name) = self.name
            && self.get(&configuration, name).is_none()
        {
            self.put(&mut configuration, name, NAME.into());
        }
        self.complete_object(&mut configuration, None, library);
        configuration
    }

    fn complete_object(&self, object: &mut Value, block: Option<PlaceId>, library: &Library) {
        let Value::Object(members) = object else { return };
        let mut given = std::mem::take(members);
        for &id in self.places.inside(block) {
            let attribute = self.places[id].attribute;
            let mut value = match given.shift_remove(&attribute.name) {
                Some(value) => value,
                None if attribute.requirement == Requirement::Required => {
                    self.required_value(id, library)
                }
                None => continue,
            };
            for path in objects_in(&value, &attribute.schema) {
                if let Some(inner) = path.get_mut(&mut value) {
                    self.complete_object(inner, Some(id), library);
                }
            }
            members.insert(attribute.name.clone(), value);
        }
    }

    /// The path of each object that `block` stands for in `configuration`. `None` is the resource.
    pub fn objects(&self, configuration: &Value, block: Option<PlaceId>) -> Vec<Path> {
        let Some(block) = block else { return vec![Path::default()] };
        let mut objects = Vec::new();
        for path in self.paths(configuration, block) {
            let value = path.get(configuration).unwrap_or(&Value::Null);
            for inner in objects_in(value, &self.places[block].attribute.schema) {
                objects.push(Path([path.0.clone(), inner.0].concat()));
            }
        }
        objects
    }

    /// Wherever `configuration` sets the attribute `id`.
    pub fn paths(&self, configuration: &Value, id: PlaceId) -> Vec<Path> {
        let Place { parent, attribute, .. } = &self.places[id];
        let objects = self.objects(configuration, *parent).into_iter();
        let paths = objects.map(|object| object.join(Step::Key(attribute.name.clone())));
        paths.filter(|path| path.get(configuration).is_some()).collect()
    }

    pub fn get<'v>(&self, configuration: &'v Value, id: PlaceId) -> Option<&'v Value> {
        self.paths(configuration, id).first()?.get(configuration)
    }

    /// Sets the attribute `id` where it is first set, or else in the first block that can hold it,
    /// which is added if need be.
    pub fn put(&self, configuration: &mut Value, id: PlaceId, value: Value) {
        if let Some(old) =
            self.paths(configuration, id).first().and_then(|it| it.get_mut(configuration))
        {
            *old = value;
            return;
        }
        let Place { parent, attribute, .. } = &self.places[id];
        if let Some(block) = *parent
            && self.objects(configuration, *parent).is_empty()
        {
            self.put(configuration, block, self.bare_block(block));
        }
        let object = self.objects(configuration, *parent).into_iter().next();
        if let Some(Value::Object(members)) = object.and_then(|it| it.get_mut(configuration)) {
            members.insert(attribute.name.clone(), value);
        }
    }

    /// `configuration` with `value` at `id`, and with all that this makes necessary.
    pub fn with(
        &self,
        configuration: &Value,
        id: PlaceId,
        value: Value,
        library: &Library,
    ) -> Value {
        let mut changed = configuration.clone();
        self.put(&mut changed, id, value);
        self.completed(changed, library)
    }

    /// The value of the block `id` with nothing in it.
    pub fn bare_block(&self, id: PlaceId) -> Value {
        wrap(Value::Object(Map::new()), &self.places[id].attribute.schema)
    }

    /// `None` if `configuration` lacks the attribute, or cannot do without it.
    pub fn without(&self, configuration: &Value, id: PlaceId) -> Option<Value> {
        let mut rest = configuration.clone();
        self.paths(configuration, id).first()?.remove(&mut rest)?;
        self.is_optional(id).then_some(rest)
    }

    fn is_optional(&self, id: PlaceId) -> bool {
        let place = &self.places[id];
        let holds_name =
            self.name.is_some_and(|it| self.places[it].names.starts_with(&place.names));
        place.is_free && !holds_name && place.attribute.requirement != Requirement::Required
    }

    /// The attributes that `configuration` sets, outer ones first.
    pub fn set_in(&self, configuration: &Value) -> Vec<PlaceId> {
        let mut found = Vec::new();
        self.collect_set(configuration, None, &mut found);
        found.sort_unstable();
        found.dedup();
        found
    }

    fn collect_set(&self, object: &Value, block: Option<PlaceId>, found: &mut Vec<PlaceId>) {
        for &id in self.places.inside(block) {
            let attribute = self.places[id].attribute;
            let Some(value) = object.get(&attribute.name) else { continue };
            found.push(id);
            for inner in objects_in(value, &attribute.schema).iter().filter_map(|it| it.get(value))
            {
                self.collect_set(inner, Some(id), found);
            }
        }
    }

    /// `start` with up to three more attributes set to known values, and up to two of them mutated.
    pub fn varied(&self, start: &Value, choices: &mut Choices, library: &Library) -> Value {
        let mut configuration = start.clone();
        for _ in 0..choices.below(4) {
            let blocks = self.set_in(&configuration).into_iter().map(Some).chain([None]);
            let open = blocks.flat_map(|block| self.places.inside(block)).copied();
            if let Some(id) = choices.any(open.filter(|&id| self.takes_other_values(id)))
                && let Some(value) = choices.any(self.values(id, library).into_iter().take(4))
            {
                configuration = self.with(&configuration, id, value, library);
            }
        }
        for _ in 0..choices.below(3) {
            let Some(id) = choices.any(self.set_in(&configuration)) else { break };
            let mutations = Mutation::ALL.iter();
            let mutated = mutations.flat_map(|it| self.mutated(&configuration, id, *it, library));
            configuration = choices.any(mutated).unwrap_or(configuration);
        }
        configuration
    }

    /// A name keeps its word, since only a name with letters in it can be made fresh.
    pub fn takes_other_values(&self, id: PlaceId) -> bool {
        self.places[id].is_free && Some(id) != self.name
    }
}

/// The path of each object in `value`, which is a block or an attribute with this `schema`.
fn objects_in(value: &Value, schema: &Schema) -> Vec<Path> {
    match (schema, value) {
        (Schema::Object(_), Value::Object(_)) => vec![Path::default()],
        (Schema::List(inner) | Schema::Set(inner), Value::Array(items)) if inner.is_object() => {
            (0..items.len()).map(|index| Path(vec![Step::Index(index)])).collect()
        }
        (Schema::Map(inner, _), Value::Object(entries)) if inner.is_object() => {
            entries.keys().map(|key| Path(vec![Step::Key(key.clone())])).collect()
        }
        _ => Vec::new(),
    }
}

/// The value of this `schema` that holds `item` alone.
fn wrap(item: Value, schema: &Schema) -> Value {
    match schema {
        Schema::List(inner) | Schema::Set(inner) => vec![wrap(item, inner)].into(),
        Schema::Map(inner, _) => Value::from_iter([("key", wrap(item, inner))]),
        _ => item,
    }
}

/// What is inside all the lists, sets and maps of `schema`.
fn innermost(schema: &Schema) -> &Schema {
    match schema {
        Schema::List(inner) | Schema::Set(inner) | Schema::Map(inner, _) => innermost(inner),
        _ => schema,
    }
}

/// `items` without the later of any two that are equal.
fn distinct(items: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}

#[cfg(test)]
mod tests;
