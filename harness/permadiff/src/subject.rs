//! A real provider as the subject, for any one type of resource.

mod attached;
mod driver;
mod mapping;
mod session;
mod witness;

pub use attached::Attached;
pub use driver::Driver;
pub use session::{Rejection, Session};
pub use witness::Witness;

use crate::error::{Error, Result};
use mapping::Mapping;
use permadiff_core::lab::{Fault, Ground, Lab, Subject};
use permadiff_core::scenario::Planner;
use permadiff_core::shape::Shape;
use permadiff_core::twin::Rules;
use serde_json::Value;
use std::sync::Arc;

/// One resource type of a running provider, with that provider's backend.
pub struct ProviderLab {
    driver: Arc<Driver>,
    resource: permadiff_tfplugin::Resource,
    mapping: Mapping,
    planner: permadiff_tfplugin::Planner,
    earlier: Option<Box<ProviderLab>>,
}

impl ProviderLab {
    /// The lab for `resource_type`. Any number of labs can share one driver.
    pub fn new(driver: &Arc<Driver>, resource_type: &str, planner: Planner) -> Result<Self> {
        let resource = (driver.provider().resource(resource_type))
            .map_err(|cause| Error::Usage(format!("{}: {cause}", driver.installed())))?;
        let planner = match planner {
            Planner::Terraform => permadiff_tfplugin::Planner::Core,
            Planner::PulumiClassic => permadiff_tfplugin::Planner::PulumiClassic,
        };
        let mapping = Mapping::of(resource_type);
        Ok(Self { driver: Arc::clone(driver), resource, mapping, planner, earlier: None })
    }

    /// Has `earlier`, which must share this lab's backend, write the state for the law `upgrades`.
    pub fn upgrading_from(self, earlier: Self) -> Self {
        Self { earlier: Some(Box::new(earlier)), ..self }
    }

    /// Validates and plans the creation of a `body` that may hold unknowns. Gives the planned value.
    pub fn rehearse(&self, body: &Value) -> Result<Value, Fault> {
        let plan = self
            .resource
            .validate(body)
            .and_then(|()| self.resource.plan(body, None, self.planner));
        plan.map(|plan| plan.planned.to_json()).map_err(|error| {
            let message = error.to_string();
            session::fault_of(error, message, Rejection::Refusal, None)
        })
    }

    /// Starts a trial, as [`Lab::open`] does, but keeps its type.
    pub fn session(&self, rules: &Rules) -> Result<Session<'_>, Fault> {
        Session::open(self, rules)
    }
}

impl Lab for ProviderLab {
    fn resource_type(&self) -> &str {
        self.resource.name()
    }

    fn shape(&self) -> &'static Shape {
        self.mapping.shape()
    }

    fn ground(&self) -> Ground {
        self.driver.backend().ground()
    }

    fn restrict(&self, definition: &mut Value) {
        self.mapping.restrict(definition, &self.resource.schema().block);
        self.earlier.iter().for_each(|earlier| earlier.restrict(definition));
    }

    fn open(&self, rules: &Rules) -> Result<Box<dyn Subject + '_>, Fault> {
        Ok(Box::new(self.session(rules)?))
    }
}
