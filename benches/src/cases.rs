//! The cases that every benchmark uses.

use crate::Result;
use arbitrary::Unstructured;
use permadiff::internal::{ProviderChoice, RunningProvider, Targets};
use permadiff_ecs::generate;
use permadiff_engine::generate::bytes;
use permadiff_engine::laws::Trial;
use permadiff_engine::unless_refused;
use serde_json::Value;

/// The seed of those cases.
pub const SEED: u64 = 1;

/// The definition of case `index`, as `permadiff fuzz` draws it.
pub fn generated(index: u64) -> Value {
    generate::definition(&mut Unstructured::new(&bytes(SEED, index)))
}

/// The first `count` definitions that `targets` accept.
pub fn accepted(targets: &Targets, count: usize) -> Result<Vec<Value>> {
    let target = targets.task_definition();
    let generator = target.model.generator().ok_or("no generator")?;
    let (mut tasks, mut index) = (Vec::new(), 0);
    while tasks.len() < count {
        let task = generator.configuration(&mut Unstructured::new(&bytes(SEED, index)));
        if unless_refused(Trial::open(target, &[])?.driver.create(&task))?.is_some() {
            tasks.push(task);
        }
        index += 1;
    }
    Ok(tasks)
}

/// The pinned provider, started on the twin.
pub fn pinned() -> Result<Targets> {
    Ok(Targets::on_twin(&ProviderChoice::default().into())?)
}

/// The configuration of `provider` for tofu. The provider is slow to validate a long list of
/// endpoints, and tofu is not to pay for that.
pub fn short_configuration(provider: &RunningProvider) -> Value {
    let mut configuration = provider.configuration().clone();
    let twin = configuration["endpoints"][0]["ecs"].clone();
    configuration["endpoints"] = serde_json::json!([{"ecs": twin, "sts": twin, "iam": twin}]);
    configuration
}
