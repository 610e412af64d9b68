//! Between a RegisterTaskDefinition request and the body of an `aws_ecs_task_definition`.
//!
//! In a body, a block is a list of objects and `container_definitions` is a JSON string.

use super::TASK;
use crate::diff::Form;
use crate::path::{Path, Step};
use crate::shape::{Field, Shape};
use serde_json::{Map, Value, json};

/// The Terraform type of a task definition.
pub const RESOURCE_TYPE: &str = "aws_ecs_task_definition";

/// The attribute that holds the containers as JSON text.
pub const CONTAINERS: &str = "container_definitions";

/// Attributes that steer the provider and never reach ECS.
pub const LOCAL_ATTRIBUTES: [&str; 2] = ["skip_destroy", "track_latest"];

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

fn style(field: &Field) -> Style {
    match (field.name, &field.shape) {
        _ if field.is_json_text => Style::JsonText,
        ("host", _) => Style::Lifted("sourcePath"),
        ("tags", _) => Style::Pairs("key"),
        ("properties", _) => Style::Pairs("name"),
        (_, Shape::Object(_)) => Style::Block,
        (_, Shape::List(Shape::Object(_))) => Style::Blocks,
        _ => Style::Attribute,
    }
}

fn attribute_name(field: &Field) -> String {
    in_snake_case(stem(field)).collect()
}

/// The attribute's name, before it is put in snake case.
fn stem(field: &Field) -> &'static str {
    match field.name {
        "volumes" => "volume",
        "host" => "host_path",
        "configuredAtLaunch" => "configure_at_launch",
        "inferenceAccelerators" => "inference_accelerator",
        "sizeInGiB" => "size_in_gib",
        name => name,
    }
}

/// `name`, which is in camel case, as Terraform spells names.
pub(crate) fn snake_case(name: &str) -> String {
    in_snake_case(name).collect()
}

fn in_snake_case(name: &str) -> impl Iterator<Item = char> {
    name.chars().flat_map(|letter| {
        letter.is_ascii_uppercase().then_some('_').into_iter().chain([letter.to_ascii_lowercase()])
    })
}

fn field_named(shape: &Shape, attribute: &str) -> Option<&'static Field> {
    shape.fields().iter().find(|field| in_snake_case(stem(field)).eq(attribute.chars()))
}

/// The request's name for one of the resource's top-level attributes.
pub fn member_name(attribute: &str) -> &str {
    field_named(&TASK, attribute).map_or(attribute, |field| field.name)
}

/// Whether the names lead from the top of the resource to a block, as against an attribute.
pub fn is_block(names: &[&str]) -> bool {
    let inside = |shape: &'static Shape, name: &&str| {
        let field = field_named(shape, name)?;
        match style(field) {
            Style::Block => Some(&field.shape),
            Style::Blocks => Some(field.shape.element()),
            _ => None,
        }
    };
    names.iter().try_fold(&TASK, inside).is_some()
}

/// Where the value at `path` in a request is in the body. Below `container_definitions`, the steps
/// go on into its JSON.
pub(crate) fn body_path(path: &Path) -> Vec<Step> {
    let (mut steps, mut shape) = (Vec::new(), &TASK);
    for step in &path.0 {
        let Some(field) = (if let Step::Key(key) = step { shape.field(key) } else { None }) else {
            steps.push(step.clone());
            shape = shape.element();
            continue;
        };
        steps.push(Step::Key(attribute_name(field)));
        shape = if matches!(style(field), Style::JsonText) { &Shape::Any } else { &field.shape };
    }
    steps
}

/// The resource body for `task`. Unknown members are passed on under their own name.
pub fn to_body(task: &Value) -> Value {
    write(task, &TASK)
}

fn write(object: &Value, shape: &'static Shape) -> Value {
    let Value::Object(members) = object else { return object.clone() };
    let mut body = Map::new();
    for (key, value) in members {
        let Some(field) = shape.field(key) else {
            body.insert(key.clone(), value.clone());
            continue;
        };
        let written = match (style(field), value) {
            (Style::Block | Style::Blocks, Value::Null) => continue,
            (_, Value::Null) | (Style::JsonText, Value::String(_)) => value.clone(),
            (Style::JsonText, _) => value.to_string().into(),
            (Style::Lifted(inner), _) => match field.shape.canonical(value).get(inner) {
                Some(lifted) => lifted.clone(),
                None => continue,
            },
            (Style::Pairs(key), Value::Array(pairs)) => (pairs.iter())
                .map(|pair| field.shape.element().canonical(pair))
                .filter_map(|pair| Some((pair[key].as_str()?.to_owned(), pair["value"].clone())))
                .collect(),
            (Style::Block, _) => json!([write(value, &field.shape)]),
            (Style::Blocks, Value::Array(items)) => {
                items.iter().map(|item| write(item, field.shape.element())).collect()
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

fn read(body: &Value, shape: &'static Shape, origin: Origin) -> Value {
    let Value::Object(attributes) = body else { return body.clone() };
    let mut object = Map::new();
    for (name, value) in attributes {
        if origin == Origin::State && Form::of(value) != Form::Plain {
            continue;
        }
        let Some(field) = field_named(shape, name) else {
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
                [block] => read(block, &field.shape, origin),
                _ => value.clone(),
            },
            (Style::Block, _) => read(value, &field.shape, origin),
            (Style::Blocks, Value::Array(blocks)) => {
                blocks.iter().map(|block| read(block, field.shape.element(), origin)).collect()
            }
            (Style::Blocks, Value::Object(_)) => {
                json!([read(value, field.shape.element(), origin)])
            }
            _ => converted(value, &field.shape),
        };
        object.insert(field.name.to_owned(), member);
    }
    Value::Object(object)
}

/// `value` after the conversions between primitives that Terraform makes: `cpu = 256` is "256".
fn converted(value: &Value, shape: &Shape) -> Value {
    match (shape, value) {
        (Shape::Text(_), _) => as_text(value),
        (Shape::Map(_), Value::Object(entries)) => {
            entries.iter().map(|(key, value)| (key.clone(), as_text(value))).collect()
        }
        (Shape::Int(_) | Shape::Bool, Value::String(text)) => {
            serde_json::from_str(text).ok().filter(|v| shape.admits(v)).unwrap_or(value.clone())
        }
        _ => value.clone(),
    }
}

fn as_text(value: &Value) -> Value {
    match value {
        Value::Bool(_) | Value::Number(_) => value.to_string().into(),
        _ => value.clone(),
    }
}

/// Takes out of `task` what a provider version cannot express. `offers` says whether its schema
/// has the attribute or block that the names lead to.
pub fn restrict(task: &mut Value, offers: &dyn Fn(&[String]) -> bool) {
    restrict_below(task, &TASK, &mut Vec::new(), offers);
}

fn restrict_below(
    value: &mut Value,
    shape: &'static Shape,
    names: &mut Vec<String>,
    offers: &dyn Fn(&[String]) -> bool,
) {
    match value {
        Value::Array(items) => {
            items.iter_mut().for_each(|item| restrict_below(item, shape.element(), names, offers));
        }
        Value::Object(members) => members.retain(|key, member| {
            let Some(field) = shape.field(key) else { return true };
            names.push(attribute_name(field));
            let offered = offers(names);
            if offered && matches!(style(field), Style::Block | Style::Blocks) {
                restrict_below(member, &field.shape, names, offers);
            }
            names.pop();
            offered
        }),
        _ => {}
    }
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
        restrict(&mut restricted, &|names| names != ["volume", "configure_at_launch"]);
        assert_eq!(restricted["volumes"], json!([{"name": "v", "host": {"sourcePath": "/x"}}]));
        assert_eq!(restricted["containerDefinitions"], task()["containerDefinitions"]);
        assert!(is_block(&["volume", "efs_volume_configuration"]) && !is_block(&["tags"]));
    }
}
