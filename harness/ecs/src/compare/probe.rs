//! The requests that a comparison sends.

use crate::{TASK, generate, twin};
use arbitrary::Unstructured;
use permadiff_engine::generate::bytes;
use serde_json::Value;

/// A RegisterTaskDefinition request, with a name that is safe as a file name.
#[derive(Clone, Debug)]
pub struct Probe {
    pub name: String,
    pub request: Value,
}

/// The example of each rule of the twin, then that of each answer to each open question.
pub fn probes() -> impl Iterator<Item = Probe> {
    let rules = twin::all_rules().map(|rule| ("rule", rule.id, rule.example));
    let answers = twin::answers().map(|answer| ("answer", answer.id, answer.example));
    rules.chain(answers).map(|(kind, id, example)| Probe {
        name: format!("{kind}-{id}"),
        request: example.request(),
    })
}

/// Generated case `index` of the run with `seed`, as a client would send it.
pub fn generated(seed: u64, index: u64) -> Probe {
    let definition = generate::definition(&mut Unstructured::new(&bytes(seed, index)));
    Probe { name: format!("case-{seed}-{index}"), request: TASK.canonical(&definition) }
}
