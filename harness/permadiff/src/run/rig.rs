//! Providers with their backends, each started at its first use and shared between jobs.

use super::stage::Stage;
use super::{Job, Settings};
use crate::backend::{Backend, Need};
use crate::bench::{Bench, Choice, SubjectSpec};
use crate::error::Result;
use crate::providers::{self, ProviderSpec};
use crate::subject::Driver;
use permadiff_core::ecs::terraform::RESOURCE_TYPE;
use permadiff_core::normalize::Rule;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// A provider, and the earlier one for `upgrades`, on one backend.
#[derive(Clone)]
struct Rig {
    driver: Arc<Driver>,
    earlier: Option<Arc<Driver>>,
}

/// A failure to start is kept too, so that each job does not wait for it again.
type Slot = Arc<OnceLock<Result<Rig>>>;

#[derive(Default)]
pub(super) struct Rigs(Mutex<HashMap<String, Slot>>);

impl Rigs {
    pub(super) fn stage(&self, job: &Job, settings: &Settings) -> Result<Stage> {
        let in_manifest = |cause| job.scenario.manifest_problem(cause);
        let spec = match &job.subject {
            SubjectSpec::Provider(spec) => spec,
            SubjectSpec::Reference => {
                let rules = job.without.iter().map(|id| Rule::named(id).map_err(in_manifest));
                let without = rules.collect::<Result<_>>()?;
                let choice = Choice { without, ..SubjectSpec::Reference.into() };
                return Ok(Stage::of_reference(Bench::start(&choice, &backend(job, settings)?)?));
            }
        };
        let earlier = job.scenario.manifest.upgrade_from.as_deref().map(str::parse).transpose();
        let earlier: Option<ProviderSpec> =
            earlier.map_err(|cause| in_manifest(format!("upgrade_from: {cause}")))?;
        let start = || {
            let backend = backend(job, settings)?;
            let driver = |spec| {
                let installed = providers::locate(spec, settings.source)?;
                Driver::start(installed, Arc::clone(&backend), settings.call_timeout).map(Arc::new)
            };
            Ok(Rig { driver: driver(spec)?, earlier: earlier.as_ref().map(driver).transpose()? })
        };
        // Only a backend other than the twin can lack ECS, and it is asked when it starts.
        let needs_ecs = job.backend != "twin" && need(job)? == Need::Ecs;
        let slot = self.slot(format!("{spec} {earlier:?} {} {needs_ecs}", job.backend));
        let Rig { driver, earlier } = slot.get_or_init(start).clone()?;
        Stage::of_provider(driver, earlier, job)
    }

    /// The slot called `name`. A rig whose backend has failed is not used again, and starting a
    /// rig stops those that no job holds: a large provider takes a gigabyte.
    fn slot(&self, name: String) -> Slot {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_new = !slots.contains_key(&name);
        let is_spent = |slot: &Slot| {
            let Some(Ok(Rig { driver, .. })) = slot.get() else { return false };
            let is_idle = Arc::strong_count(slot) == 1 && Arc::strong_count(driver) == 1;
            is_new && is_idle || driver.backend().trouble().is_some()
        };
        let spent: Vec<_> = slots.extract_if(|_, slot| is_spent(slot)).collect();
        let slot = Arc::clone(slots.entry(name).or_default());
        // Stopping a container takes time, in which other jobs need not wait.
        drop(slots);
        drop(spent);
        slot
    }
}

fn need(job: &Job) -> Result<Need> {
    let has_tasks = job.scenario.resource_types()?.contains(RESOURCE_TYPE);
    Ok(if has_tasks { Need::Ecs } else { Need::Other })
}

fn backend(job: &Job, settings: &Settings) -> Result<Arc<dyn Backend>> {
    let in_manifest = |cause| job.scenario.manifest_problem(format!("backend: {cause}"));
    settings.launch.start(&job.backend.parse().map_err(in_manifest)?, need(job)?)
}
