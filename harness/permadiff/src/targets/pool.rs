//! Providers with their backends, each started at its first use and then shared.

use super::{BackendChoice, Choice, Targets, UnderTest};
use permadiff_backends::{Launch, Spec};
use permadiff_common::Result;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// A failure to start is kept too, so that each job does not wait for it again.
type Slot = Arc<OnceLock<Result<Targets>>>;

#[derive(Default)]
pub(crate) struct Pool(Mutex<HashMap<String, Slot>>);

impl Pool {
    pub(crate) fn get(
        &self,
        choice: &Choice,
        backend: &BackendChoice,
        launch: &Launch,
        types: &[&str],
    ) -> Result<Targets> {
        let start = || Targets::start(choice, &backend.start(launch)?, &[]);
        // Any backend but the twin may lack ECS, and is asked for it when it starts.
        let need = match backend {
            BackendChoice::Aws(spec, need) if *spec != Spec::Twin => Some(need),
            _ => None,
        };
        let Choice { provider, name, without, upgrade_from, is_interruptible, .. } = choice;
        let key = (provider, name, without, upgrade_from, is_interruptible, backend.name(), need);
        self.slot(format!("{key:?}")).get_or_init(start).clone()?.for_types(types, choice.planner)
    }

    /// Targets whose backend has failed are not used again. Starting new ones stops those that no
    /// job holds, since a large provider takes a gigabyte.
    fn slot(&self, key: String) -> Slot {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_new = !slots.contains_key(&key);
        let is_spent = |slot: &Slot| {
            let Some(Ok(targets)) = slot.get() else { return false };
            let holders = match &targets.under_test {
                UnderTest::Reference(reference) => Arc::strong_count(reference),
                UnderTest::Provider { own, .. } => Arc::strong_count(own),
            };
            let is_idle = Arc::strong_count(slot) == 1 && holders == 1;
            is_new && is_idle || targets.backend.failure().is_some()
        };
        let spent: Vec<_> = slots.extract_if(|_, slot| is_spent(slot)).collect();
        let slot = Arc::clone(slots.entry(key).or_default());
        // Stopping a container takes time, in which other jobs need not wait.
        drop(slots);
        drop(spent);
        slot
    }
}
