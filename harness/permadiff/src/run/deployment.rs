//! What the two engines have in common.

use permadiff_core::breach::Breach;
use permadiff_core::hcl::{Module, Resource, Source};
use permadiff_core::lab::{Fault, State};
use permadiff_core::laws::Trial;
use permadiff_core::text::Problem;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// A parsed configuration.
pub(super) struct Configuration<'a> {
    pub(super) source: &'a Source,
    pub(super) module: Module,
}

/// One instance of a resource, as it is configured.
#[derive(Clone, Debug)]
pub(super) struct Site {
    pub(super) address: String,
    pub(super) resource_type: String,
    pub(super) definition: Value,
}

/// An instance that exists.
pub(super) struct Member<'a> {
    pub(super) site: Site,
    pub(super) trial: Trial<'a>,
    pub(super) state: State,
}

/// The resources of a configuration on a backend, kept by one of the two engines.
pub(super) trait Deployment<'a> {
    /// Makes what exists match `configuration`.
    fn apply(&mut self, configuration: &Configuration) -> Result<(), Stop>;

    /// The instances whose plan is not empty, with or without refresh. Those that depend on one
    /// of them are left out, since their plans may merely follow from its.
    fn unsettled(&mut self, configuration: &Configuration) -> Result<Vec<(Site, Breach)>, Stop>;

    /// The addresses of all the instances whose plan is not empty.
    fn pending(&mut self, configuration: &Configuration) -> Result<BTreeSet<String>, Stop>;

    /// The definitions in `configuration` by address, as far as what exists now settles them.
    fn definitions(
        &mut self,
        configuration: &Configuration,
    ) -> Result<BTreeMap<String, Value>, Stop>;

    /// The instances, once [`Self::unsettled`] has found none.
    fn members(&mut self) -> &mut [Member<'a>];

    /// Destroys what exists, dependents first.
    fn destroy(&mut self) -> Result<(), Stop>;
}

/// Why a configuration's life ended early.
pub(super) enum Stop {
    /// A step failed. The sites are those that it may have been about.
    Fault(Fault, Vec<Site>),
    /// The configuration is wrong.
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

impl Site {
    /// Makes a fault this site's. A refusal is put at the line of `resource`.
    pub(super) fn blamed(&self, resource: Option<Resource>) -> impl Fn(Fault) -> Stop {
        move |fault| {
            let fault = match (fault, resource) {
                (Fault::Refused(reason), Some(resource)) => {
                    let cause = format!("{} was refused: {reason}", self.address);
                    Fault::Refused(resource.problem(&[], cause).to_string())
                }
                (fault, _) => fault,
            };
            Stop::Fault(fault, vec![self.clone()])
        }
    }
}
