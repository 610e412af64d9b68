//! What the two engines have in common.

use crate::targets::Targets;
use permadiff_engine::case::Prerequisite;
use permadiff_engine::laws::Trial;
use permadiff_engine::violation::Violation;
use permadiff_engine::{Fault, StateId};
use permadiff_hcl::text::Problem;
use permadiff_hcl::{Module, Resource, Source};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// A scenario's `main.tf`, or its edit.
pub(super) struct File<'a> {
    pub(super) source: &'a Source,
    pub(super) module: Module,
}

/// One instance of a resource, as it is configured.
#[derive(Clone, Debug)]
pub(super) struct Instance {
    pub(super) address: String,
    pub(super) resource: String,
    pub(super) resource_type: String,
    pub(super) configuration: Value,
}

pub(super) struct LiveInstance<'a> {
    pub(super) instance: Instance,
    pub(super) trial: Trial<'a>,
    pub(super) state: StateId,
}

/// The instances that were planned after an apply, each with its diff if it has one. One that
/// depends on an instance with a diff is left out, since its plan may merely follow from that.
pub(super) type Planned = Vec<(Instance, Option<Violation>)>;

/// The resources of a scenario on a backend, kept by one of the two engines.
pub(super) trait Deployment<'a> {
    /// Makes what exists match `file`.
    fn apply(&mut self, file: &File) -> Result<(), Stop>;

    /// Plans `file` again, with and without refresh.
    fn converge(&mut self, file: &File) -> Result<Planned, Stop>;

    /// The addresses of all the instances whose plan is not empty.
    fn pending(&mut self, file: &File) -> Result<BTreeSet<String>, Stop>;

    /// The configurations in `file` by address, as far as they follow from what exists now.
    fn configurations(&mut self, file: &File) -> Result<BTreeMap<String, Value>, Stop>;

    /// The instances in dependency order, once [`Self::converge`] has found no diff.
    fn live(&mut self) -> &mut [LiveInstance<'a>];

    /// Each instance that exists, in dependency order, with its attributes.
    fn existing(&self) -> Vec<(Instance, Value)>;

    /// Destroys what exists, dependents first.
    fn destroy(&mut self) -> Result<(), Stop>;
}

pub(super) enum Stop {
    /// A step failed. The instances are those that it may have been about.
    Fault(Fault, Vec<Instance>),
    /// The configuration is wrong, and no provider was asked.
    Problem(Problem),
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::Problem(problem)
    }
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault, Vec::new())
    }
}

impl Instance {
    /// Makes a fault this instance's. A refusal is redacted, and put at the line of `resource`.
    pub(super) fn stop(&self, fault: Fault, resource: Option<Resource>, targets: &Targets) -> Stop {
        let Fault::Refused(reason) = &fault else { return Stop::Fault(fault, vec![self.clone()]) };
        let reason = targets.redactor(&self.resource_type, [&self.configuration]).text(reason);
        let mut cause = format!("{} was refused: {reason}", self.address);
        if let Some(resource) = resource {
            cause = resource.problem(&[], cause).to_string();
        }
        Stop::Fault(Fault::Refused(cause), vec![self.clone()])
    }

    /// Those of the `existing` instances that this one depends on, directly or not.
    pub(super) fn setup(
        &self,
        module: &Module,
        existing: &[(Instance, Value)],
    ) -> Vec<Prerequisite> {
        let (mut needed, mut pending) = (BTreeSet::new(), vec![self.resource.clone()]);
        while let Some(address) = pending.pop() {
            let direct = module.resource(&address).into_iter().flat_map(|it| it.dependencies());
            pending.extend(direct.filter(|address| needed.insert(address.clone())));
        }
        let prerequisite = |(instance, attributes): &(Instance, Value)| Prerequisite {
            resource_type: instance.resource_type.clone(),
            name: String::new(),
            configuration: instance.configuration.clone(),
            attributes: attributes.clone(),
        };
        existing.iter().filter(|it| needed.contains(&it.0.resource)).map(prerequisite).collect()
    }
}
