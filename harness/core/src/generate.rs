//! Task definitions and edits to them, drawn from any source of bytes.
//!
//! Seeds, proptest and libFuzzer all feed this one generator. Each definition uses a few features,
//! is made valid, and is then written in some of the ways that people write.

mod dice;
mod edit;
mod habits;
mod validity;

use crate::ecs::{CONTAINER, TASK};
use crate::shape::{Field, Presence, Shape};
use crate::twin::{self, Rules};
use arbitrary::Unstructured;
use dice::Dice;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::{Map, Value};

/// More than a large definition and its edits use up.
const BYTES_PER_CASE: usize = 4096;

/// The bytes that drive case `index` of the run with `seed`.
pub fn bytes(seed: u64, index: u64) -> Vec<u8> {
    let mut source = ChaCha8Rng::seed_from_u64(seed);
    source.set_stream(index);
    let mut bytes = vec![0; BYTES_PER_CASE];
    source.fill_bytes(&mut bytes);
    bytes
}

/// A task definition, as a RegisterTaskDefinition object. Most are valid; one in 25 is malformed
/// on purpose. Once the bytes run out, every choice is the plainest one.
pub fn definition(source: &mut Unstructured) -> Value {
    let dice = &mut Dice(source);
    if dice.one_in(25) {
        let (in_container, in_task) = (dice.below(2), dice.below(2));
        let mut task = valid_task(dice, 1, in_container, in_task);
        habits::spoil(dice, &mut task);
        return task;
    }
    let containers = *dice.pick(&[1, 1, 1, 2, 2, 3]);
    let in_container = *dice.pick(&[1, 2, 2, 3, 3, 4, 5, 12]);
    let in_task = *dice.pick(&[0, 0, 1, 1, 2, 4]);
    let mut task = valid_task(dice, containers, in_container, in_task);
    habits::apply(dice, &mut task);
    task
}

/// `definition` after each of up to `most` single edits that leave it valid. A small one gets few.
pub fn edits(source: &mut Unstructured, definition: &Value, most: usize) -> Vec<Value> {
    if most == 0 { Vec::new() } else { edit::several(&mut Dice(source), definition, most) }
}

/// Whether the twin accepts `task`, however it is spelled.
pub(crate) fn is_valid(task: &Value) -> bool {
    twin::accepts(&TASK.as_canonical(task), &Rules::default())
}

fn valid_task(dice: &mut Dice, containers: usize, in_container: usize, in_task: usize) -> Value {
    let mut task = Map::with_capacity(7);
    task.insert("family".into(), value(dice, TASK.member("family")));
    if dice.below(4) > 0 {
        task.insert("networkMode".into(), value(dice, TASK.member("networkMode")));
    }
    let chosen = features(dice, &CONTAINER, in_container);
    let names = dice.distinct(CONTAINER.member("name").examples(), containers);
    let mut list = Vec::new();
    for name in names {
        let mut container = Map::with_capacity(7);
        container.insert("name".into(), name);
        container.insert("image".into(), value(dice, CONTAINER.member("image")));
        for field in &chosen {
            if list.is_empty() || dice.one_in(2) {
                container.insert(field.name.into(), value(dice, &field.shape));
            }
        }
        list.push(Value::Object(container));
    }
    task.insert("containerDefinitions".into(), list.into());
    for field in features(dice, &TASK, in_task) {
        task.insert(field.name.into(), value(dice, &field.shape));
    }
    let mut task = Value::Object(task);
    validity::establish(dice, &mut task);
    task
}

/// Up to `count` optional members of `shape`. One with more inside it is chosen more often.
fn features(dice: &mut Dice, shape: &Shape, count: usize) -> Vec<&'static Field> {
    let optional = shape.fields().iter().filter(|field| field.presence <= Presence::Usual);
    let mut tickets = Vec::with_capacity(256);
    for field in optional.filter(|_| count > 0) {
        tickets.extend(std::iter::repeat_n(field, weight(&field.shape)));
    }
    (0..count).map(|_| *dice.pick(&tickets)).collect()
}

fn weight(shape: &Shape) -> usize {
    match shape {
        Shape::Object(fields) => fields.iter().map(|field| weight(&field.shape)).sum(),
        // Order, repeats and gaps all live in lists of objects.
        Shape::List(element @ Shape::Object(_)) => weight(element) + 4,
        Shape::List(_) | Shape::Map(_) => 2,
        _ => 1,
    }
}

/// A well-formed value of `shape`, whose lists repeat nothing.
fn value(dice: &mut Dice, shape: &'static Shape) -> Value {
    match shape {
        Shape::Any => Value::Null,
        Shape::Bool => dice.one_in(2).into(),
        Shape::Int(numbers) => (*dice.pick(numbers)).into(),
        Shape::Text(texts) | Shape::Enum(texts) => (*dice.pick(texts)).into(),
        Shape::Map(entries) => {
            let count = 1 + dice.below(3);
            dice.distinct(entries.to_vec(), count).into_iter().collect()
        }
        Shape::List(element) => {
            let count = *dice.pick(&[1, 1, 2, 2, 2, 3, 3, 7]);
            let mut items: Vec<Value> = Vec::new();
            for _ in 0..count {
                let item = value(dice, element);
                let name = |item| crate::diff::pairing::identity(item, element);
                if !items.iter().any(|other| name(other) == name(&item)) {
                    items.push(item);
                }
            }
            items.into()
        }
        Shape::Object(fields) => {
            // At one fixed rate, a bug that needs three members together would be very rare.
            let fifths = *dice.pick(&[1, 1, 2, 5]);
            let mut members = Map::with_capacity(fields.len());
            for field in *fields {
                if field.presence > Presence::Optional || dice.below(5) + fifths >= 5 {
                    members.insert(field.name.into(), value(dice, &field.shape));
                }
            }
            // An empty object is a habit of its own, and should not turn up in every case.
            if members.is_empty() {
                let field = dice.pick(fields);
                members.insert(field.name.into(), value(dice, &field.shape));
            }
            Value::Object(members)
        }
    }
}
