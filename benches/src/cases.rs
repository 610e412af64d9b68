//! The cases that every benchmark uses.

use crate::Result;
use arbitrary::Unstructured;
use permadiff::backend::{Backend, Twin};
use permadiff::bench::{Bench, Choice, SubjectSpec};
use permadiff_ecs::generate;
use permadiff_ecs::twin::Rules;
use permadiff_engine::{Lab, unless_refused};
use serde_json::Value;
use std::sync::Arc;

/// The seed of those cases.
pub const SEED: u64 = 1;

/// The definition of case `index`, as `permadiff fuzz` draws it.
pub fn generated(index: u64) -> Value {
    generate::definition(&mut Unstructured::new(&generate::bytes(SEED, index)))
}

/// The first `count` definitions that `lab` accepts.
pub fn accepted(lab: &dyn Lab, count: usize) -> Result<Vec<Value>> {
    let accept = |mut task: Value| -> Result<_> {
        lab.restrict(&mut task);
        let applied = unless_refused(lab.open(&Rules::default())?.apply(&task, None))?;
        Ok(applied.map(|_| task))
    };
    (0..).map(generated).filter_map(|task| accept(task).transpose()).take(count).collect()
}

/// The pinned provider, started, and the twin that it talks to.
pub fn pinned() -> Result<(Bench, Arc<dyn Backend>)> {
    let twin: Arc<dyn Backend> = Arc::new(Twin::start()?);
    Ok((Bench::start(&Choice::from(SubjectSpec::default()), &twin)?, twin))
}
