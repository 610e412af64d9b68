//! The model of any resource, made from its provider's schema alone.

use super::Model;
use crate::diff::Form;
use crate::json::{change_strings, typed_value};
use crate::path::{Path, Step, related, within};
use crate::schema::Schema;
use serde_json::{Map, Value};

/// Configurations are the resource's own body, without the attributes that are null.
pub struct FromSchema {
    pub resource_type: String,
    pub schema: Schema,
}

impl Model for FromSchema {
    fn resource_type(&self) -> &str {
        &self.resource_type
    }

    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn body(&self, configuration: &Value) -> Value {
        let mut body = configuration.clone();
        fill_nulls(&mut body, &self.schema, true);
        body
    }

    fn read_body(&self, body: &Value) -> Value {
        read(body, &self.schema)
    }

    fn read_state(&self, attributes: &Value) -> Value {
        read(attributes, &self.schema)
    }

    fn read_settable(&self, attributes: &Value, legacy_type_system: bool) -> Value {
        self.schema.settable(&self.read_state(attributes), legacy_type_system)
    }

    fn rename(&self, configuration: &Value, prefix: &str) -> Option<Value> {
        let key = |name: &str| Step::Key(name.to_owned());
        let places = [
            Path(vec![key("name")]),
            Path(vec![key("metadata"), Step::Index(0), key("name")]),
            Path(vec![key("metadata"), key("name")]),
        ];
        let place = places.iter().find(|place| place.get(configuration).is_some())?;
        let mut renamed = configuration.clone();
        let Value::String(name) = place.get_mut(&mut renamed)? else { return None };
        // A name may have to start with a slash, or may be testing a leading space.
        name.insert_str(name.find(char::is_alphanumeric)?, prefix);
        Some(renamed)
    }

    /// The prefix also turns up in what is made from the name, such as an id or a URL.
    fn restore_name(&self, view: &mut Value, _: &Value, prefix: &str) {
        let upper = prefix.to_uppercase();
        change_strings(view, &|text| *text = text.replace(prefix, "").replace(&upper, ""));
    }

    /// An edit inside a list or a set can change which elements the plan sets side by side.
    fn can_disturb(&self, edited: &str, other: &str) -> bool {
        related(edited, other) || edited.find("[]").is_some_and(|end| within(other, &edited[..end]))
    }
}

/// `value` in one spelling, whether it comes from a configuration or from a state.
fn read(value: &Value, schema: &Schema) -> Value {
    // Only a dynamic attribute has a type of its own. Any other gets the schema's.
    if matches!(schema, Schema::Any) {
        return value.clone();
    }
    match (typed_value(value).unwrap_or(value), schema) {
        (Value::Array(blocks), Schema::Object(_)) if blocks.len() == 1 => read(&blocks[0], schema),
        (Value::Array(items), _) => items.iter().map(|it| read(it, schema.element())).collect(),
        (Value::Object(members), _) => {
            let mut kept = Map::new();
            for (key, member) in members {
                let (attribute, member) = (schema.attribute(key), read(member, schema.member(key)));
                let has_no_blocks = Form::of(&member) == Form::Empty
                    && attribute.is_some_and(|it| it.is_block && !it.schema.is_object());
                let is_unset = has_no_blocks || attribute.is_some() && member.is_null();
                if !is_unset {
                    kept.insert(key.clone(), member);
                }
            }
            Value::Object(kept)
        }
        (primitive, _) => schema.converted(primitive),
    }
}

/// A block may leave attributes out, but a value of an object type must spell out each of them.
fn fill_nulls(value: &mut Value, schema: &Schema, is_block: bool) {
    match (value, schema) {
        (Value::Array(items), _) => {
            items.iter_mut().for_each(|item| fill_nulls(item, schema.element(), is_block));
        }
        (Value::Object(entries), Schema::Map(values, _)) => {
            entries.values_mut().for_each(|entry| fill_nulls(entry, values, is_block));
        }
        (Value::Object(members), Schema::Object(attributes)) => {
            for attribute in attributes {
                match members.get_mut(&attribute.name) {
                    Some(member) => fill_nulls(member, &attribute.schema, attribute.is_block),
                    None if is_block => {}
                    None => _ = members.insert(attribute.name.clone(), Value::Null),
                }
            }
        }
        _ => {}
    }
}
