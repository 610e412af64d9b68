//! Makes a value that was written without the schema, or for another release, fit it.

use super::{PlaceId, TypeGenerator, is_confined};
use crate::reference;
use crate::schema::Schema;
use serde_json::{Map, Value};

/// Who vouches for a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// Hints, which are written for fuzzing.
    Hints,
    /// Nobody. It may be a real address, a real file or a real secret.
    Outside,
}

impl TypeGenerator<'_> {
    /// `body` without what the type lacks, what the hints leave out, and what cannot be trusted.
    pub fn fitted(&self, body: &Value, trust: Trust) -> Value {
        self.fit_object(body, None, trust).unwrap_or_else(|| Value::Object(Map::new()))
    }

    fn fit_object(&self, object: &Value, block: Option<PlaceId>, trust: Trust) -> Option<Value> {
        let (given, mut members) = (object.as_object()?, Map::new());
        for &id in self.places.inside(block) {
            let name = &self.places[id].attribute.name;
            if let Some(value) = given.get(name).and_then(|value| self.fit(value, id, trust)) {
                members.insert(name.clone(), value);
            }
        }
        Some(Value::Object(members))
    }

    /// `value` as a value of the attribute `id`, if it can be one.
    pub(super) fn fit(&self, value: &Value, id: PlaceId, trust: Trust) -> Option<Value> {
        let place = &self.places[id];
        let is_secret = place.attribute.is_sensitive || place.attribute.is_write_only;
        if !place.is_free || is_secret && trust == Trust::Outside {
            return None;
        }
        self.fit_to(value, &place.attribute.schema, id, trust)
    }

    fn fit_to(&self, value: &Value, schema: &Schema, id: PlaceId, trust: Trust) -> Option<Value> {
        let fit = |value, schema| self.fit_to(value, schema, id, trust);
        match (schema, value) {
            (_, Value::Null) => None,
            (Schema::List(inner) | Schema::Set(inner) | Schema::Map(inner, _), _)
                if !self.places[id].is_block() && super::innermost(inner).is_object() =>
            {
                None
            }
            (Schema::List(inner) | Schema::Set(inner), Value::Array(items)) => {
                items.iter().map(|item| fit(item, inner)).collect()
            }
            (Schema::List(inner) | Schema::Set(inner), _) => Some(vec![fit(value, inner)?].into()),
            (Schema::Map(..) | Schema::Object(_), Value::Array(blocks)) => {
                fit(blocks.first()?, schema)
            }
            (Schema::Map(inner, _), Value::Object(entries)) => {
                let entries = entries.iter().map(|(key, it)| Some((key.clone(), fit(it, inner)?)));
                entries.collect::<Option<Map<_, _>>>().map(Value::Object)
            }
            (Schema::Object(_), _) => self.fit_object(value, Some(id), trust),
            (Schema::Map(..), _) => None,
            (Schema::Any, Value::Array(_) | Value::Object(_)) => {
                (trust == Trust::Hints).then(|| value.clone())
            }
            (_, Value::String(text)) => {
                let references = reference::in_text(text);
                let rest =
                    references.iter().fold(text.clone(), |it, to| it.replace(&to.text(), "a"));
                let is_reference = references.len() == 1 && references[0].text() == *text;
                let name = &self.places[id].attribute.name;
                if trust == Trust::Outside && !is_reference && !is_confined(name, &rest) {
                    return None;
                }
                Some(schema.converted(value)).filter(|it| is_reference || schema.admits(it))
            }
            _ => {
                let converted = schema.converted(value);
                if converted.is_string() {
                    return self.fit_to(&converted, schema, id, trust);
                }
                schema.admits(&converted).then_some(converted)
            }
        }
    }
}
