//! The ways in which people write a definition, and the ways in which they get it wrong.

use super::drawn::{CONTAINER, TASK};
use crate::twin::is_valid;
use permadiff_engine::generate::{Choices, value};
use permadiff_engine::json::member_mut;
use permadiff_engine::path::{Node, Path, Step, nodes};
use permadiff_engine::schema::{Attribute, Requirement, Schema};
use serde_json::{Map, Value, json};

/// How one author writes. A case has only a few habits, so that the effects of one do not hide
/// those of the others.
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
pub(super) fn apply(choices: &mut Choices, task: &mut Value) {
    let habits = Habits {
        nulls: choices.one_in(6),
        empties: choices.one_in(5),
        defaults: choices.one_in(4),
        repeats: choices.one_in(5),
        gaps: choices.one_in(5),
        other_case: choices.one_in(8),
        odd_words: choices.one_in(12),
        any_order: choices.one_in(4),
    };
    if !habits.reach_ecs() {
        return rewrite_task(choices, task, habits);
    }
    for left in (0..TRIES).rev() {
        let mut written = task.clone();
        rewrite_task(choices, &mut written, habits);
        // A few invalid ones stay, for the law `survives`.
        if is_valid(&written) || left == 0 && choices.one_in(4) {
            *task = written;
            return;
        }
    }
}

fn rewrite_task(choices: &mut Choices, task: &mut Value, habits: Habits) {
    // Terraform itself checks the spelling and types of everything outside the JSON string.
    let in_hcl = Habits { repeats: false, other_case: false, odd_words: false, ..habits };
    let containers = task["containerDefinitions"].take();
    rewrite(choices, task, &TASK, in_hcl);
    task["containerDefinitions"] = containers;
    for container in task["containerDefinitions"].as_array_mut().into_iter().flatten() {
        rewrite(choices, container, &CONTAINER, habits);
    }
}

fn rewrite(choices: &mut Choices, written: &mut Value, schema: &Schema, habits: Habits) {
    match (written, schema) {
        (Value::Array(items), Schema::List(element)) => {
            if habits.repeats && choices.one_in(2) {
                repeat(choices, items, element);
            }
            for item in items {
                if habits.gaps && choices.one_in(3) {
                    leave_gap(choices, item, element);
                }
                rewrite(choices, item, element, habits);
            }
        }
        (Value::Object(members), Schema::Object(attributes)) => {
            for attribute in attributes {
                rewrite_member(choices, members, attribute, attributes.len(), habits);
            }
            if habits.any_order || habits.other_case {
                rewrite_keys(choices, members, habits);
            }
        }
        (Value::String(word), Schema::Enum(_)) if habits.odd_words && choices.one_in(2) => {
            *word = word.to_uppercase();
        }
        _ => {}
    }
}

fn rewrite_keys(choices: &mut Choices, members: &mut Map<String, Value>, habits: Habits) {
    let mut entries: Vec<_> = std::mem::take(members).into_iter().collect();
    if habits.any_order {
        entries = choices.shuffled(entries);
    }
    for (mut key, member) in entries {
        if habits.other_case && choices.one_in(2) {
            key = other_case(choices, &key);
        }
        members.insert(key, member);
    }
}

fn rewrite_member(
    choices: &mut Choices,
    members: &mut Map<String, Value>,
    attribute: &Attribute,
    siblings: usize,
    habits: Habits,
) {
    // About two members of an object are touched, however many it has.
    let odds = (siblings / 2).max(2);
    if let Some(member) = member_mut(members, &attribute.name) {
        let may_be_empty =
            attribute.requirement <= Requirement::Usual && can_be_left_empty(attribute);
        if habits.empties && may_be_empty && choices.one_in(12) {
            *member = empty(&attribute.schema);
        } else {
            rewrite(choices, member, &attribute.schema, habits);
        }
    } else if let Some(default) = &attribute.default
        && habits.defaults
        && choices.one_in(2)
    {
        members.insert(attribute.name.clone(), default.clone());
    } else if habits.nulls && choices.one_in(odds) {
        members.insert(attribute.name.clone(), Value::Null);
    } else if habits.empties && can_be_left_empty(attribute) && choices.one_in(odds) {
        members.insert(attribute.name.clone(), empty(&attribute.schema));
    }
}

/// Whether the empty value has a fair chance of being accepted.
pub(super) fn can_be_left_empty(attribute: &Attribute) -> bool {
    match attribute.schema {
        Schema::Object(ref attributes) => {
            attributes.iter().all(|attribute| attribute.requirement == Requirement::Optional)
        }
        Schema::Int(_) => attribute.bounds.is_none_or(|(least, _)| least == 0),
        Schema::Enum(_) => false,
        _ => true,
    }
}

/// What a module passes for a variable that nobody set.
pub(super) fn empty(schema: &Schema) -> Value {
    match schema {
        Schema::Any => Value::Null,
        Schema::Bool => json!(false),
        Schema::Number | Schema::Int(_) => json!(0),
        Schema::Text(_) | Schema::Enum(_) => json!(""),
        Schema::List(_) | Schema::Set(_) => json!([]),
        Schema::Map(..) | Schema::Object(_) => json!({}),
    }
}

/// `key` in lower case, in upper case, or capitalized as in CloudFormation.
pub(super) fn other_case(choices: &mut Choices, key: &str) -> String {
    match choices.below(4) {
        0 => key.to_ascii_lowercase(),
        1 => key.to_ascii_uppercase(),
        _ => key.chars().take(1).flat_map(char::to_uppercase).chain(key.chars().skip(1)).collect(),
    }
}

/// Adds a second element under a name that is already there, as merging two lists does.
fn repeat(choices: &mut Choices, items: &mut Vec<Value>, element: &Schema) {
    let Some(mut again) = choices.any(items.iter()).cloned() else { return };
    if let Some(key) = element.key_attribute()
        && choices.one_in(2)
    {
        let name = again[&key.name].take();
        again = value(choices, element);
        again[&key.name] = name;
    }
    items.insert(choices.below(items.len() + 1), again);
}

/// Leaves out, or leaves null, a member that elements of this schema usually have.
fn leave_gap(choices: &mut Choices, item: &mut Value, element: &Schema) {
    let usual =
        |attribute: &&Attribute| attribute.requirement == Requirement::Usual && !attribute.is_key;
    let (Some(attribute), Value::Object(members)) =
        (choices.any(element.attributes().iter().filter(usual)), item)
    else {
        return;
    };
    members.shift_remove(&attribute.name);
    if choices.one_in(2) {
        members.insert(attribute.name.clone(), Value::Null);
    }
}

/// Makes one mistake in the JSON string, of a kind that templates and conditionals make.
pub(super) fn spoil(choices: &mut Choices, task: &mut Value) {
    let containers = Path(vec![Step::Key("containerDefinitions".into())]);
    let mistake = choices.below(6);
    let suits = |node: &Node| match mistake {
        0..=2 => node.value.is_array(),
        _ => node.path != containers,
    };
    let targets = nodes(task, &TASK).into_iter();
    let target =
        choices.any(targets.filter(|node| node.path.is_within(&containers) && suits(node)));
    let Some(path) = target.map(|node| node.path) else { return };
    match (mistake, path.get_mut(task)) {
        (0 | 1, Some(Value::Array(items))) => {
            items.insert(choices.below(items.len() + 1), Value::Null)
        }
        (2, Some(Value::Array(items))) => items.push(json!({})),
        (3, Some(target)) => *target = Value::Null,
        (4, Some(target)) => *target = mistyped(target.take()),
        _ => _ = path.remove(task),
    }
}

/// `value` in the wrong type that it is most easily given.
pub(super) fn mistyped(value: Value) -> Value {
    match value {
        Value::String(_) => json!(1),
        Value::Array(mut items) => items.pop().unwrap_or_default(),
        Value::Object(members) => json!([members]),
        other => other.to_string().into(),
    }
}
