//! One edit to a definition, at any depth. What it means is for the meaning table to say.

use super::drawn::TASK;
use super::habits;
use crate::twin::is_valid;
use permadiff_engine::generate::{Choices, optional_attributes, value};
use permadiff_engine::path::{Node, Step, nodes};
use permadiff_engine::schema::{Requirement, Schema};
use serde_json::Value;

const TRIES: usize = 8;

const VALUES_PER_EDIT: usize = 8;

/// Gives the new value of a node, where this kind of edit applies to it.
type Rewrite = fn(&mut Choices, &Node) -> Option<Value>;

type Suits = fn(&Node) -> bool;

const KINDS: [(Suits, Rewrite); 8] = [
    (is_leaf, change),
    (is_leaf, change),
    (is_collection, add),
    (is_collection, add),
    (is_collection, remove),
    (has_order, reorder),
    (is_object, spell_out),
    (is_in_json_object, respell),
];

pub(super) fn edits(choices: &mut Choices, definition: &Value, most: usize) -> Vec<Value> {
    let weighed = |node| (rarity(&node, definition), node);
    let nodes: Vec<_> = nodes(definition, &TASK).into_iter().map(weighed).collect();
    let count = most.min(nodes.len().div_ceil(VALUES_PER_EDIT));
    (0..count)
        .filter_map(|_| (0..TRIES).find_map(|_| attempt(choices, definition, &nodes)))
        .collect()
}

fn attempt(choices: &mut Choices, definition: &Value, nodes: &[(usize, Node)]) -> Option<Value> {
    let (suits, rewrite) = choices.pick(&KINDS);
    let node = choices.weighted(nodes.iter().filter(|(_, node)| suits(node)))?;
    let new = rewrite(choices, node).filter(|new| new != node.value)?;
    let mut edited = definition.clone();
    *node.path.get_mut(&mut edited)? = new;
    is_valid(&edited).then_some(edited)
}

/// How likely `node` is to be edited. Every definition has a name and an image, so optional
/// attributes are favoured: each one on the path doubles the weight. The elements of a list share
/// one weight.
fn rarity(node: &Node, definition: &Value) -> usize {
    // An object with many members offers many edits.
    let mut weight = 4 * (4 + node.schema.attributes().len());
    let (mut value, mut schema) = (definition, &*TASK);
    for step in &node.path.0 {
        match (step, value) {
            (Step::Key(key), _) if !schema.is_map() => {
                if schema.attribute(key).is_some_and(|it| it.requirement == Requirement::Optional) {
                    weight *= 2;
                }
                schema = schema.member(key);
            }
            (_, Value::Array(items)) => {
                weight = weight.div_ceil(items.len());
                schema = schema.element();
            }
            _ => {}
        }
        value = step.of(value).unwrap_or(value);
    }
    weight
}

fn is_leaf(node: &Node) -> bool {
    !is_collection(node) && !node.value.is_null()
}

fn is_collection(node: &Node) -> bool {
    node.value.is_array() || node.value.is_object()
}

fn has_order(node: &Node) -> bool {
    node.value.as_array().is_some_and(|items| items.len() > 1)
}

fn is_object(node: &Node) -> bool {
    node.value.is_object() && node.schema.is_object()
}

fn is_in_json_object(node: &Node) -> bool {
    is_object(node) && node.path.is_in_json_text(&TASK)
}

fn change(choices: &mut Choices, node: &Node) -> Option<Value> {
    match (node.value, node.schema) {
        (Value::Bool(flag), _) => Some((!flag).into()),
        // A value in a map. One that differs in case alone catches a careless comparison.
        (Value::String(text), Schema::Any) if choices.one_in(2) => Some(text.to_uppercase().into()),
        (Value::String(text), Schema::Any) => Some(format!("{text}2").into()),
        (Value::String(text), Schema::Text(_)) if is_prose(node) && choices.one_in(3) => {
            Some(if choices.one_in(2) { text.to_uppercase() } else { format!("{text} ") }.into())
        }
        _ => choices.any(node.schema.examples().into_iter().filter(|other| other != node.value)),
    }
}

/// Whether the text reaches the program byte for byte, so that case and spacing count.
fn is_prose(node: &Node) -> bool {
    let pattern = node.path.pattern(&TASK);
    ["command[]", "entryPoint[]", "environment[].value"].iter().any(|end| pattern.ends_with(end))
}

fn add(choices: &mut Choices, node: &Node) -> Option<Value> {
    let mut grown = node.value.clone();
    match (&mut grown, node.schema) {
        (Value::Array(items), Schema::List(element)) => {
            items.insert(choices.below(items.len() + 1), value(choices, element));
        }
        (Value::Object(entries), Schema::Map(_, examples)) => {
            let (key, text) = choices.pick(examples);
            entries.insert(key.clone(), text.as_str().into());
        }
        (Value::Object(members), Schema::Object(attributes)) => {
            attributes.iter().find(|attribute| attribute.requirement <= Requirement::Usual)?;
            let attribute = optional_attributes(choices, node.schema, 1).pop()?;
            members.retain(|key, _| !key.eq_ignore_ascii_case(&attribute.name));
            members.insert(attribute.name.clone(), value(choices, &attribute.schema));
        }
        _ => return None,
    }
    Some(grown)
}

fn remove(choices: &mut Choices, node: &Node) -> Option<Value> {
    let is_optional =
        |child: &Node| child.attribute.is_none_or(|f| f.requirement <= Requirement::Usual);
    let mut child = choices.any(node.children().into_iter().filter(is_optional))?.path;
    child.0.drain(..node.path.0.len());
    let mut smaller = node.value.clone();
    child.remove(&mut smaller)?;
    Some(smaller)
}

fn reorder(choices: &mut Choices, node: &Node) -> Option<Value> {
    let mut items = node.value.as_array()?.clone();
    let by = 1 + choices.below(items.len() - 1);
    items.rotate_left(by);
    Some(items.into())
}

/// Writes a missing member as its default, as empty, or as null.
fn spell_out(choices: &mut Choices, node: &Node) -> Option<Value> {
    let mut members = node.value.as_object()?.clone();
    let is_missing = |name: &str| !members.keys().any(|key| key.eq_ignore_ascii_case(name));
    let attribute = choices
        .any(node.schema.attributes().iter().filter(|attribute| is_missing(&attribute.name)))?;
    let spelled = match attribute.default.clone() {
        _ if choices.one_in(6) => Value::Null,
        Some(default) => default,
        None if habits::can_be_left_empty(attribute) => habits::empty(&attribute.schema),
        None => return None,
    };
    members.insert(attribute.name.clone(), spelled);
    Some(members.into())
}

fn respell(choices: &mut Choices, node: &Node) -> Option<Value> {
    let members = node.value.as_object()?;
    let chosen = choices.any(members.keys())?;
    let spelling = habits::other_case(choices, chosen);
    let key_for = |key: &String| if key == chosen { spelling.clone() } else { key.clone() };
    Some(members.iter().map(|(key, member)| (key_for(key), member.clone())).collect())
}
