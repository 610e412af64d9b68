//! The model of any resource, made from its provider's schema alone.

use super::Model;
use crate::diff::Form;
use crate::json::{change_strings, typed_value};
use crate::path::{related, within};
use crate::reference;
use crate::schema::{Computed, Requirement, Schema};
use serde_json::{Map, Value};

/// Configurations are the resource's own body, without the attributes that are null.
pub struct FromSchema {
    pub resource_type: String,
    pub schema: Schema,
    /// The path of the attribute that names a resource, if hints give one.
    pub name: Option<String>,
}

/// The blocks around the attribute that names a resource of this type, and then that attribute.
pub fn name_attribute<'a>(
    resource_type: &str,
    schema: &'a Schema,
    hinted: Option<&str>,
) -> Option<Vec<&'a str>> {
    let find = |path: &str| {
        let (mut object, mut names) = (schema, Vec::new());
        for name in path.split('.') {
            let attribute = object.attribute(name).filter(|it| it.computed != Computed::Always)?;
            names.push(attribute.name.as_str());
            object = if attribute.schema.element().is_object() {
                attribute.schema.element()
            } else {
                &attribute.schema
            };
        }
        matches!(object, Schema::Text(_)).then_some(names)
    };
    let own = format!("{}_name", resource_type.rsplit('_').next().unwrap_or_default());
    let is_required =
        schema.attribute(&own).is_some_and(|it| it.requirement == Requirement::Required);
    match hinted {
        Some(path) => find(path),
        None => find("name")
            .or_else(|| find("metadata.name"))
            .or_else(|| find(&own).filter(|_| is_required)),
    }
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
        let mut renamed = configuration.clone();
        let mut value = &mut renamed;
        for name in name_attribute(&self.resource_type, &self.schema, self.name.as_deref())? {
            value = if value.is_array() { value.get_mut(0)? } else { value }.get_mut(name)?;
        }
        let Value::String(name) = value else { return None };
        // A name that is made from a prerequisite's is as fresh as that.
        if reference::is_in(name) {
            return None;
        }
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
