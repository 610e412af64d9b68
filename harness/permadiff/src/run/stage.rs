//! The labs in which one job runs: one for each type of resource in its scenario.

use super::Job;
use crate::bench::{Bench, REFERENCE};
use crate::error::Result;
use crate::report::Origin;
use crate::subject::{Driver, ProviderLab};
use permadiff_core::ecs::terraform::{self, RESOURCE_TYPE};
use permadiff_core::lab::{Ground, Lab};
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::Arc;

pub(super) struct Stage {
    subject: Subject,
    pub(super) ground: Ground,
    /// What a scenario that is cut from this one says of where it was seen.
    pub(super) origin: Origin,
}

enum Subject {
    Reference(Box<dyn Lab>),
    Provider(Arc<Driver>, BTreeMap<String, ProviderLab>),
}

impl Stage {
    pub(super) fn of_reference(bench: Bench) -> Self {
        Self {
            ground: bench.lab.ground(),
            origin: bench.origin,
            subject: Subject::Reference(bench.lab),
        }
    }

    pub(super) fn of_provider(
        driver: Arc<Driver>,
        earlier: Option<Arc<Driver>>,
        job: &Job,
    ) -> Result<Self> {
        let lab = |name: String| {
            let mut lab = ProviderLab::new(&driver, &name, job.planner)?;
            if let Some(earlier) = &earlier {
                lab = lab.upgrading_from(ProviderLab::new(earlier, &name, job.planner)?);
            }
            Ok((name, lab))
        };
        let labs = job.scenario.resource_types()?.into_iter().map(lab).collect::<Result<_>>()?;
        let mut manifest = job.scenario.manifest.clone();
        if manifest.provider == REFERENCE {
            manifest.provider = job.scenario.provider_name().to_owned();
        }
        (manifest.backend, manifest.planner) = (job.backend.clone(), job.planner);
        manifest.without.clear();
        let origin = Origin { manifest, version: driver.installed().version.clone() };
        Ok(Self {
            ground: driver.backend().ground(),
            origin,
            subject: Subject::Provider(driver, labs),
        })
    }

    /// The lab for one of the scenario's resource types.
    pub(super) fn lab(&self, resource_type: &str) -> &dyn Lab {
        match &self.subject {
            Subject::Reference(lab) => &**lab,
            Subject::Provider(_, labs) => &labs[resource_type],
        }
    }

    /// The running provider and its labs, unless the subject is the reference.
    pub(super) fn provider(&self) -> Option<(&Driver, &BTreeMap<String, ProviderLab>)> {
        match &self.subject {
            Subject::Reference(_) => None,
            Subject::Provider(driver, labs) => Some((driver, labs)),
        }
    }
}

/// The body of a resource, in the terms of its lab.
pub(super) fn definition(resource_type: &str, body: Value) -> Value {
    if resource_type == RESOURCE_TYPE { terraform::from_body(&body) } else { body }
}
