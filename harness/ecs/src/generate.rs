//! Task definitions and edits to them, drawn from any source of bytes.
//!
//! Seeds, proptest and libFuzzer all feed this one generator. Each definition uses a few features,
//! is made valid, and is then written in some of the ways that people write.

mod drawn;
mod edit;
mod habits;
mod oddity;
mod sweep;
mod validity;

pub use sweep::sweep;

use arbitrary::Unstructured;
use drawn::{CONTAINER, TASK};
use permadiff_engine::generate::{Choices, optional_attributes, value};
use serde_json::{Map, Value};

/// A task definition, as a RegisterTaskDefinition object. Most are valid; one in 25 is malformed
/// on purpose. Once the bytes run out, every choice is the plainest one.
pub fn definition(source: &mut Unstructured) -> Value {
    let choices = &mut Choices(source);
    if choices.one_in(25) {
        let (in_container, in_task) = (choices.below(2), choices.below(2));
        let mut task = valid_task(choices, 1, in_container, in_task);
        habits::spoil(choices, &mut task);
        return task;
    }
    let containers = *choices.pick(&[1, 1, 1, 2, 2, 3]);
    let in_container = *choices.pick(&[1, 2, 2, 3, 3, 4, 5, 12]);
    let in_task = *choices.pick(&[0, 0, 1, 1, 2, 4]);
    let mut task = valid_task(choices, containers, in_container, in_task);
    habits::apply(choices, &mut task);
    task
}

/// Up to `most` valid copies of `definition`, each with one edit. A small definition gets fewer.
pub fn edits(source: &mut Unstructured, definition: &Value, most: usize) -> Vec<Value> {
    if most == 0 { Vec::new() } else { edit::edits(&mut Choices(source), definition, most) }
}

fn valid_task(
    choices: &mut Choices,
    containers: usize,
    in_container: usize,
    in_task: usize,
) -> Value {
    let mut task = Map::with_capacity(7);
    task.insert("family".into(), value(choices, TASK.member("family")));
    if choices.below(4) > 0 {
        task.insert("networkMode".into(), value(choices, TASK.member("networkMode")));
    }
    let chosen = optional_attributes(choices, &CONTAINER, in_container);
    let names = choices.distinct(CONTAINER.member("name").examples(), containers);
    let mut list = Vec::new();
    for name in names {
        let mut container = Map::with_capacity(7);
        container.insert("name".into(), name);
        container.insert("image".into(), value(choices, CONTAINER.member("image")));
        for attribute in &chosen {
            if list.is_empty() || choices.one_in(2) {
                container.insert(attribute.name.clone(), value(choices, &attribute.schema));
            }
        }
        list.push(Value::Object(container));
    }
    task.insert("containerDefinitions".into(), list.into());
    for attribute in optional_attributes(choices, &TASK, in_task) {
        task.insert(attribute.name.clone(), value(choices, &attribute.schema));
    }
    let mut task = Value::Object(task);
    validity::make_valid(choices, &mut task);
    task
}
