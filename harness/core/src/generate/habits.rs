//! The ways in which people write a definition, and the ways in which they get it wrong.

use super::dice::Dice;
use super::{is_valid, value};
use crate::ecs::{CONTAINER, TASK};
use crate::members::member_mut;
use crate::path::{Node, Path, Step, nodes};
use crate::shape::{Field, Presence, Shape};
use serde_json::{Map, Value, json};

/// The habits of one author. Each case has few, so that one does not drown the others.
#[derive(Clone, Copy)]
struct Habits {
    nulls: bool,
    empties: bool,
    defaults: bool,
    repeats: bool,
    gaps: bool,
    other_case: bool,
    odd_words: bool,
    any_order: bool,
}

impl Habits {
    /// Whether they can change the request, and not just its spelling.
    fn reach_ecs(self) -> bool {
        self.empties || self.defaults || self.repeats || self.gaps || self.odd_words
    }
}

/// A habit can make a task invalid, so it is tried this often.
const TRIES: usize = 4;

/// Rewrites a valid task in some author's habits. The result is nearly always valid too.
pub(super) fn apply(dice: &mut Dice, task: &mut Value) {
    let habits = Habits {
        nulls: dice.one_in(6),
        empties: dice.one_in(5),
        defaults: dice.one_in(4),
        repeats: dice.one_in(5),
        gaps: dice.one_in(5),
        other_case: dice.one_in(8),
        odd_words: dice.one_in(12),
        any_order: dice.one_in(4),
    };
    if !habits.reach_ecs() {
        return rewrite_task(dice, task, habits);
    }
    for left in (0..TRIES).rev() {
        let mut written = task.clone();
        rewrite_task(dice, &mut written, habits);
        // A few invalid ones stay, for the law `survives`.
        if is_valid(&written) || left == 0 && dice.one_in(4) {
            *task = written;
            return;
        }
    }
}

fn rewrite_task(dice: &mut Dice, task: &mut Value, habits: Habits) {
    // Terraform itself checks the spelling and types of everything outside the JSON string.
    let in_hcl = Habits { repeats: false, other_case: false, odd_words: false, ..habits };
    let containers = task["containerDefinitions"].take();
    rewrite(dice, task, &TASK, in_hcl);
    task["containerDefinitions"] = containers;
    for container in task["containerDefinitions"].as_array_mut().into_iter().flatten() {
        rewrite(dice, container, &CONTAINER, habits);
    }
}

fn rewrite(dice: &mut Dice, written: &mut Value, shape: &'static Shape, habits: Habits) {
    match (written, shape) {
        (Value::Array(items), Shape::List(element)) => {
            if habits.repeats && dice.one_in(2) {
                repeat(dice, items, element);
            }
            for item in items {
                if habits.gaps && dice.one_in(3) {
                    leave_gap(dice, item, element);
                }
                rewrite(dice, item, element, habits);
            }
        }
        (Value::Object(members), Shape::Object(fields)) => {
            for field in *fields {
                rewrite_member(dice, members, field, fields.len(), habits);
            }
            if habits.any_order || habits.other_case {
                rewrite_keys(dice, members, habits);
            }
        }
        (Value::String(word), Shape::Enum(_)) if habits.odd_words && dice.one_in(2) => {
            *word = word.to_uppercase();
        }
        _ => {}
    }
}

fn rewrite_keys(dice: &mut Dice, members: &mut Map<String, Value>, habits: Habits) {
    let mut entries: Vec<_> = std::mem::take(members).into_iter().collect();
    if habits.any_order {
        entries = dice.shuffled(entries);
    }
    let spell = |(key, member): (String, Value)| {
        let respell = habits.other_case && dice.one_in(2);
        (if respell { other_case(dice, &key) } else { key }, member)
    };
    *members = entries.into_iter().map(spell).collect();
}

fn rewrite_member(
    dice: &mut Dice,
    members: &mut Map<String, Value>,
    field: &'static Field,
    siblings: usize,
    habits: Habits,
) {
    // About two members of an object are touched, however many it has.
    let odds = (siblings / 2).max(2);
    let spelled_out = match member_mut(members, field.name) {
        Some(member)
            if field.presence <= Presence::Usual
                && habits.empties
                && can_be_left_empty(field)
                && dice.one_in(12) =>
        {
            *member = empty(&field.shape);
            None
        }
        Some(member) => {
            rewrite(dice, member, &field.shape, habits);
            None
        }
        None if habits.defaults && field.default.is_some() && dice.one_in(2) => {
            field.default_value()
        }
        None if habits.nulls && dice.one_in(odds) => Some(Value::Null),
        None if habits.empties && can_be_left_empty(field) && dice.one_in(odds) => {
            Some(empty(&field.shape))
        }
        None => None,
    };
    members.extend(spelled_out.map(|member| (field.name.to_owned(), member)));
}

/// Whether the empty value has a fair chance of being accepted.
pub(super) fn can_be_left_empty(field: &Field) -> bool {
    match field.shape {
        Shape::Object(fields) => fields.iter().all(|field| field.presence == Presence::Optional),
        Shape::Int(_) => field.bounds.is_none_or(|(least, _)| least == 0),
        Shape::Enum(_) => false,
        _ => true,
    }
}

/// What a module passes for a variable that nobody set.
pub(super) fn empty(shape: &Shape) -> Value {
    match shape {
        Shape::Any => Value::Null,
        Shape::Bool => json!(false),
        Shape::Int(_) => json!(0),
        Shape::Text(_) | Shape::Enum(_) => json!(""),
        Shape::List(_) => json!([]),
        Shape::Map(_) | Shape::Object(_) => json!({}),
    }
}

/// `key` as CloudFormation, a careless hand or a shouting one spells it.
pub(super) fn other_case(dice: &mut Dice, key: &str) -> String {
    match dice.below(4) {
        0 => key.to_ascii_lowercase(),
        1 => key.to_ascii_uppercase(),
        _ => key.chars().take(1).flat_map(char::to_uppercase).chain(key.chars().skip(1)).collect(),
    }
}

/// Adds a second element under a name that is already there, as merging two lists does.
fn repeat(dice: &mut Dice, items: &mut Vec<Value>, element: &'static Shape) {
    let Some(mut again) = dice.any(items.iter()).cloned() else { return };
    if let Some(key) = element.key_field().filter(|_| dice.one_in(2)) {
        let name = again[key.name].take();
        again = value(dice, element);
        again[key.name] = name;
    }
    items.insert(dice.below(items.len() + 1), again);
}

/// Leaves out, or leaves null, a member that elements of this shape usually have.
fn leave_gap(dice: &mut Dice, item: &mut Value, element: &Shape) {
    let usual = |field: &&Field| field.presence == Presence::Usual && !field.is_key;
    let (Some(field), Value::Object(members)) =
        (dice.any(element.fields().iter().filter(usual)), item)
    else {
        return;
    };
    members.shift_remove(field.name);
    if dice.one_in(2) {
        members.insert(field.name.into(), Value::Null);
    }
}

/// Makes one mistake in the JSON string, of a kind that templates and conditionals make.
pub(super) fn spoil(dice: &mut Dice, task: &mut Value) {
    let containers = Path(vec![Step::Key("containerDefinitions".into())]);
    let mistake = dice.below(6);
    let suits = |node: &Node| match mistake {
        0..=2 => node.value.is_array(),
        _ => node.path != containers,
    };
    let targets = nodes(task, &TASK).into_iter();
    let target = dice.any(targets.filter(|node| node.path.is_within(&containers) && suits(node)));
    let Some(path) = target.map(|node| node.path) else { return };
    match (mistake, path.get_mut(task)) {
        (0 | 1, Some(Value::Array(items))) => {
            items.insert(dice.below(items.len() + 1), Value::Null)
        }
        (2, Some(Value::Array(items))) => items.push(json!({})),
        (3, Some(target)) => *target = Value::Null,
        (4, Some(target)) => {
            *target = match target.take() {
                Value::String(_) => json!(1),
                Value::Array(mut items) => items.pop().unwrap_or_default(),
                Value::Object(members) => json!([members]),
                other => other.to_string().into(),
            };
        }
        _ => drop(path.remove(task)),
    }
}
