//! Between a RegisterTaskDefinition request and the body of an `aws_ecs_task_definition`.
//!
//! In a body, a block is a list of objects and `container_definitions` is a JSON string.

mod paths;

pub use paths::{body_path, in_terraform_names};

use super::TASK;
use permadiff_engine::diff::Form;
use permadiff_engine::schema::{Attribute, Schema};
use permadiff_hcl::write::{self, Form as Syntax};
use serde_json::{Map, Value, json};

pub const RESOURCE_TYPE: &str = "aws_ecs_task_definition";

/// The attribute that holds the containers as JSON text.
pub const CONTAINERS: &str = "container_definitions";

/// Attributes that steer the provider and never reach ECS.
pub(crate) const LOCAL_ATTRIBUTES: [&str; 2] = ["skip_destroy", "track_latest"];

/// How a member of the request is written in the resource.
enum Style {
    Attribute,
    JsonText,
    /// One member of an object, as an attribute.
    Lifted(&'static str),
    /// A list of pairs, as a map. This names the pair's key.
    Pairs(&'static str),
    Block,
    Blocks,
}

fn style(field: &Attribute) -> Style {
    match (field.name.as_str(), &field.schema) {
        _ if field.is_json_text => Style::JsonText,
        ("host", _) => Style::Lifted("sourcePath"),
        ("tags", _) => Style::Pairs("key"),
        ("properties", _) => Style::Pairs("name"),
        (_, Schema::Object(_)) => Style::Block,
        (_, schema) if schema.element().is_object() => Style::Blocks,
        _ => Style::Attribute,
    }
}

fn attribute_name(field: &Attribute) -> String {
    in_snake_case(stem(field)).collect()
}

/// The attribute's name, before it is put in snake case.
fn stem(field: &Attribute) -> &str {
    match field.name.as_str() {
        "volumes" => "volume",
        "host" => "host_path",
        "configuredAtLaunch" => "configure_at_launch",
        "inferenceAccelerators" => "inference_accelerator",
        "sizeInGiB" => "size_in_gib",
        name => name,
    }
}

pub(crate) fn snake_case(name: &str) -> String {
    in_snake_case(name).collect()
}

fn in_snake_case(name: &str) -> impl Iterator<Item = char> {
    name.chars().flat_map(|letter| {
        letter.is_ascii_uppercase().then_some('_').into_iter().chain([letter.to_ascii_lowercase()])
    })
}

fn field_named<'a>(schema: &'a Schema, attribute: &str) -> Option<&'a Attribute> {
    schema.attributes().iter().find(|field| in_snake_case(stem(field)).eq(attribute.chars()))
}

/// The request's name for one of the resource's top-level attributes.
pub fn member_name(attribute: &str) -> &str {
    field_named(&TASK, attribute).map_or(attribute, |field| &field.name)
}

/// Whether the path `names` in the resource ends at a block, and not at an attribute.
pub fn is_block(names: &[&str]) -> bool {
    let inside = |schema: &'static Schema, name: &&str| {
        let field = field_named(schema, name)?;
        match style(field) {
            Style::Block => Some(&field.schema),
            Style::Blocks => Some(field.schema.element()),
            _ => None,
        }
    };
    names.iter().try_fold(&*TASK, inside).is_some()
}

/// The resource body for `task`. Unknown members are passed on under their own name.
pub fn to_body(task: &Value) -> Value {
    write(task, &TASK)
}

fn write(object: &Value, schema: &Schema) -> Value {
    let Value::Object(members) = object else { return object.clone() };
    let mut body = Map::new();
    for (key, value) in members {
        let Some(field) = schema.attribute(key) else {
            body.insert(key.clone(), value.clone());
            continue;
        };
        let written = match (style(field), value) {
            (Style::Block | Style::Blocks, Value::Null) => continue,
            (_, Value::Null) | (Style::JsonText, Value::String(_)) => value.clone(),
            (Style::JsonText, _) => value.to_string().into(),
            (Style::Lifted(inner), _) => match field.schema.canonical(value).get(inner) {
                Some(lifted) => lifted.clone(),
                None => continue,
            },
            (Style::Pairs(key), Value::Array(pairs)) => (pairs.iter())
                .map(|pair| field.schema.element().canonical(pair))
                .filter_map(|pair| Some((pair[key].as_str()?.to_owned(), pair["value"].clone())))
                .collect(),
            (Style::Block, _) => json!([write(value, &field.schema)]),
            (Style::Blocks, Value::Array(items)) => {
                items.iter().map(|item| write(item, field.schema.element())).collect()
            }
            _ => value.clone(),
        };
        body.insert(attribute_name(field), written);
    }
    Value::Object(body)
}

/// The request that a configured body stands for. Nothing is lost: unknown attributes keep their
/// own name, and containers that are not JSON stay text.
pub fn from_body(body: &Value) -> Value {
    read(body, &TASK, Origin::Configuration)
}

/// The request that a state or a planned value stands for: without the resource's computed
/// attributes, and without the empty values that the provider stores for unset ones.
pub fn from_state(state: &Value) -> Value {
    read(state, &TASK, Origin::State)
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Configuration,
    State,
}

fn read(body: &Value, schema: &Schema, origin: Origin) -> Value {
    let Value::Object(attributes) = body else { return body.clone() };
    let mut object = Map::new();
    for (name, value) in attributes {
        if origin == Origin::State && Form::of(value) != Form::Plain {
            continue;
        }
        let Some(field) = field_named(schema, name) else {
            let switched_on = LOCAL_ATTRIBUTES.contains(&name.as_str()) && *value == true;
            if origin == Origin::Configuration || switched_on {
                object.insert(name.clone(), value.clone());
            }
            continue;
        };
        let member = match (style(field), value) {
            (Style::JsonText, Value::String(text)) => {
                serde_json::from_str(text).ok().filter(Value::is_array).unwrap_or(value.clone())
            }
            (Style::Lifted(_), Value::Null) => Value::Null,
            (Style::Lifted(inner), _) => json!({ inner: value }),
            (Style::Pairs(key), Value::Object(entries)) => (entries.iter())
                .map(|(name, value)| json!({key: name, "value": as_text(value)}))
                .collect(),
            (Style::Block, Value::Array(blocks)) => match &blocks[..] {
                [] => continue,
                [block] => read(block, &field.schema, origin),
                _ => value.clone(),
            },
            (Style::Block, _) => read(value, &field.schema, origin),
            (Style::Blocks, Value::Array(blocks)) => {
                blocks.iter().map(|block| read(block, field.schema.element(), origin)).collect()
            }
            (Style::Blocks, Value::Object(_)) => {
                json!([read(value, field.schema.element(), origin)])
            }
            _ => converted(value, &field.schema),
        };
        object.insert(field.name.to_owned(), member);
    }
    Value::Object(object)
}

/// `value` after the conversions between primitives that Terraform makes: `cpu = 256` is "256".
fn converted(value: &Value, schema: &Schema) -> Value {
    match (schema, value) {
        (Schema::Map(..), Value::Object(entries)) => {
            entries.iter().map(|(key, value)| (key.clone(), as_text(value))).collect()
        }
        _ => schema.converted(value),
    }
}

fn as_text(value: &Value) -> Value {
    Schema::text(&[]).converted(value)
}

/// Takes out of `value`, which has `schema`, what a provider version cannot express. `offered` is
/// that version's schema at the same place.
pub(crate) fn restrict(value: &mut Value, schema: &Schema, offered: &Schema) {
    let offered = if offered.is_object() { offered } else { offered.element() };
    match value {
        Value::Array(items) => {
            items.iter_mut().for_each(|item| restrict(item, schema.element(), offered));
        }
        Value::Object(members) => members.retain(|key, member| {
            let Some(field) = schema.attribute(key) else { return true };
            let Some(inside) = offered.attribute(&attribute_name(field)) else { return false };
            if matches!(style(field), Style::Block | Style::Blocks) {
                restrict(member, &field.schema, &inside.schema);
            }
            true
        }),
        _ => {}
    }
}

pub fn to_hcl(name: &str, task: &Value) -> String {
    let layout = |names: &[&str]| match names {
        [CONTAINERS] => Syntax::Json,
        _ if is_block(names) => Syntax::Block,
        _ => Syntax::Attribute,
    };
    write::resource(RESOURCE_TYPE, name, &to_body(task), &layout)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn task() -> Value {
        json!({
            "family": "f",
            "containerDefinitions": [{"Name": "a", "user": null}],
            "volumes": [{"name": "v", "host": {"sourcePath": "/x"}, "configuredAtLaunch": false}],
            "ephemeralStorage": {"sizeInGiB": 21},
            "tags": [{"key": "k", "value": "v"}],
            "skip_destroy": true
        })
    }

    #[test]
    fn a_request_goes_to_a_body_and_back_unchanged() {
        let body = json!({
            "family": "f",
            "container_definitions": r#"[{"Name":"a","user":null}]"#,
            "volume": [{"name": "v", "host_path": "/x", "configure_at_launch": false}],
            "ephemeral_storage": [{"size_in_gib": 21}],
            "tags": {"k": "v"},
            "skip_destroy": true
        });
        assert_eq!(to_body(&task()), body);
        assert_eq!(from_body(&body), task());
    }

    #[test]
    fn state_loses_its_computed_and_unset_attributes() {
        let state =
            json!({"arn": "a", "cpu": "", "family": "f", "volume": [], "track_latest": false});
        assert_eq!(from_state(&state), json!({"family": "f"}));
    }

    #[test]
    fn primitives_convert_as_in_terraform() {
        let body = json!({"cpu": 256, "enable_fault_injection": "true", "tags": {"n": 1}});
        let tags = json!([{"key": "n", "value": "1"}]);
        assert_eq!(
            from_body(&body),
            json!({"cpu": "256", "enableFaultInjection": true, "tags": tags})
        );
    }

    #[test]
    fn restricting_drops_what_the_schema_lacks_and_leaves_containers_alone() {
        let mut restricted = task();
        let object = |names: &[&str], inner: &Schema| {
            Schema::Object(names.iter().map(|name| Attribute::new(name, inner.clone())).collect())
        };
        let volumes = Schema::list(object(&["name", "host_path"], &Schema::Any));
        restrict(&mut restricted, &TASK, &object(&["container_definitions", "volume"], &volumes));
        assert_eq!(restricted["volumes"], json!([{"name": "v", "host": {"sourcePath": "/x"}}]));
        assert_eq!(restricted["containerDefinitions"], task()["containerDefinitions"]);
        assert!(is_block(&["volume", "efs_volume_configuration"]) && !is_block(&["tags"]));
    }
}
