//! One edit to a definition, at any depth. What it means is for the meaning table to say.

use super::dice::Dice;
use super::{features, habits, is_valid, value};
use crate::ecs::TASK;
use crate::path::{Node, Step, nodes};
use crate::shape::{Presence, Shape};

use serde_json::Value;

const TRIES: usize = 8;

/// A definition gets an edit for so many of its values.
const VALUES_PER_EDIT: usize = 8;

/// Gives the new value of a node, where this kind of edit applies to it.
type Rewrite = fn(&mut Dice, &Node) -> Option<Value>;

/// Whether a kind of edit suits a node.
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

pub(super) fn several(dice: &mut Dice, definition: &Value, most: usize) -> Vec<Value> {
    let weighed = |node| (rarity(&node, definition), node);
    let nodes: Vec<_> = nodes(definition, &TASK).into_iter().map(weighed).collect();
    let count = most.min(nodes.len().div_ceil(VALUES_PER_EDIT));
    (0..count).filter_map(|_| (0..TRIES).find_map(|_| attempt(dice, definition, &nodes))).collect()
}

fn attempt(dice: &mut Dice, definition: &Value, nodes: &[(usize, Node)]) -> Option<Value> {
    let (suits, rewrite) = dice.pick(&KINDS);
    let node = dice.weighted(nodes.iter().filter(|(_, node)| suits(node)))?;
    let new = rewrite(dice, node).filter(|new| new != node.value)?;
    let mut edited = definition.clone();
    *node.path.get_mut(&mut edited)? = new;
    is_valid(&edited).then_some(edited)
}

/// The weight of `node` as the place of an edit. Every definition has a name and an image, so each
/// optional member on the way doubles it, and the elements of a list share one weight.
fn rarity(node: &Node, definition: &Value) -> usize {
    // An object with many members offers many edits.
    let mut weight = 4 * (4 + node.shape.fields().len());
    let (mut value, mut shape) = (definition, &TASK);
    for step in &node.path.0 {
        match (step, value) {
            (Step::Key(key), _) if !matches!(shape, Shape::Map(_)) => {
                let field = shape.field(key);
                weight <<= u8::from(field.is_some_and(|it| it.presence == Presence::Optional));
                shape = shape.member(key);
            }
            (_, Value::Array(items)) => {
                weight = weight.div_ceil(items.len());
                shape = shape.element();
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
    node.value.is_object() && matches!(node.shape, Shape::Object(_))
}

fn is_in_json_object(node: &Node) -> bool {
    is_object(node) && node.path.is_in_json_text(&TASK)
}

fn change(dice: &mut Dice, node: &Node) -> Option<Value> {
    match (node.value, node.shape) {
        (Value::Bool(flag), _) => Some((!flag).into()),
        // A value in a map. One that differs in case alone catches a careless comparison.
        (Value::String(text), Shape::Any) if dice.one_in(2) => Some(text.to_uppercase().into()),
        (Value::String(text), Shape::Any) => Some(format!("{text}2").into()),
        (Value::String(text), Shape::Text(_)) if is_prose(node) && dice.one_in(3) => {
            Some(if dice.one_in(2) { text.to_uppercase() } else { format!("{text} ") }.into())
        }
        _ => dice.any(node.shape.examples().into_iter().filter(|other| other != node.value)),
    }
}

/// Whether the text reaches the program byte for byte, so that case and spacing count.
fn is_prose(node: &Node) -> bool {
    let pattern = node.path.pattern(&TASK);
    ["command[]", "entryPoint[]", "environment[].value"].iter().any(|end| pattern.ends_with(end))
}

fn add(dice: &mut Dice, node: &Node) -> Option<Value> {
    let mut grown = node.value.clone();
    match (&mut grown, node.shape) {
        (Value::Array(items), Shape::List(element)) => {
            items.insert(dice.below(items.len() + 1), value(dice, element));
        }
        (Value::Object(entries), Shape::Map(examples)) => {
            let (key, text) = dice.pick(examples);
            entries.insert((*key).into(), (*text).into());
        }
        (Value::Object(members), Shape::Object(fields)) => {
            fields.iter().find(|field| field.presence <= Presence::Usual)?;
            let field = features(dice, node.shape, 1).pop()?;
            members.retain(|key, _| !key.eq_ignore_ascii_case(field.name));
            members.insert(field.name.into(), value(dice, &field.shape));
        }
        _ => return None,
    }
    Some(grown)
}

fn remove(dice: &mut Dice, node: &Node) -> Option<Value> {
    let is_optional = |child: &Node| child.field.is_none_or(|f| f.presence <= Presence::Usual);
    let mut child = dice.any(node.children().into_iter().filter(is_optional))?.path;
    child.0.drain(..node.path.0.len());
    let mut smaller = node.value.clone();
    child.remove(&mut smaller)?;
    Some(smaller)
}

fn reorder(dice: &mut Dice, node: &Node) -> Option<Value> {
    let mut items = node.value.as_array()?.clone();
    let by = 1 + dice.below(items.len() - 1);
    items.rotate_left(by);
    Some(items.into())
}

/// Writes a missing member as its default, as empty, or as null.
fn spell_out(dice: &mut Dice, node: &Node) -> Option<Value> {
    let mut members = node.value.as_object()?.clone();
    let is_missing = |name: &str| !members.keys().any(|key| key.eq_ignore_ascii_case(name));
    let field = dice.any(node.shape.fields().iter().filter(|field| is_missing(field.name)))?;
    let spelled = match field.default_value() {
        _ if dice.one_in(6) => Value::Null,
        Some(default) => default,
        None if habits::can_be_left_empty(field) => habits::empty(&field.shape),
        None => return None,
    };
    members.insert(field.name.into(), spelled);
    Some(members.into())
}

fn respell(dice: &mut Dice, node: &Node) -> Option<Value> {
    let members = node.value.as_object()?;
    let chosen = dice.any(members.keys())?;
    let spelling = habits::other_case(dice, chosen);
    let key_for = |key: &String| if key == chosen { spelling.clone() } else { key.clone() };
    Some(members.iter().map(|(key, member)| (key_for(key), member.clone())).collect())
}
