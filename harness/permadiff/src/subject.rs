//! A real provider as the subject, for any one type of resource.

mod driver;
mod mapping;
mod session;

pub use driver::Driver;
pub use session::Session;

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
