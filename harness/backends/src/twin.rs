//! The embedded twin as a backend.

use crate::twin_server::{Scope, Server};
use crate::{AwsBackend, TaskDefinitions, aws_provider};
use permadiff_common::Result;
use permadiff_ecs::reference::Registry;
use permadiff_ecs::twin::Variants;
use permadiff_ecs::{definition_in, terraform};
use permadiff_engine::schema::Schema;
use permadiff_engine::{Backend, Fault, Fidelity, Sandbox, Twin, Variant};
use serde_json::Value;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

pub struct TwinBackend {
    server: Server,
    sandboxes: AtomicU64,
    is_lenient: AtomicBool,
}

impl TwinBackend {
    pub fn start() -> Result<Self> {
        let (sandboxes, is_lenient) = Default::default();
        Ok(Self { server: Server::start(0)?, sandboxes, is_lenient })
    }

    fn variants(&self) -> &'static Variants {
        if self.is_lenient.load(Ordering::Relaxed) { &Variants::LENIENT } else { &Variants::STRICT }
    }
}

impl Backend for TwinBackend {
    fn name(&self) -> String {
        "twin".to_owned()
    }

    fn fidelity(&self) -> Fidelity {
        Fidelity::Twin
    }

    fn provider_configuration(&self, schema: &Schema) -> Value {
        aws_provider::configuration(schema, self.server.url(), "us-east-1")
    }

    fn sandbox(&self, resource_type: &str, variant: Variant) -> Option<Box<dyn Sandbox + '_>> {
        crate::sandbox(self, resource_type, variant)
    }

    fn twin(&self, resource_type: &str) -> Option<&dyn Twin> {
        (resource_type == terraform::RESOURCE_TYPE).then_some(self.variants())
    }

    fn is_throwaway(&self) -> bool {
        true
    }
}

impl Registry for TwinBackend {
    fn round_trip(&self, request: &Value, variant: Variant) -> Result<Value, Fault> {
        crate::round_trip(self, request, variant)
    }
}

impl AwsBackend for TwinBackend {
    fn task_definitions(&self, variant: Variant) -> Box<dyn TaskDefinitions + '_> {
        let number = self.sandboxes.fetch_add(1, Ordering::Relaxed);
        let rules = self.variants().rules_of(variant);
        Box::new(self.server.scope(format!("t{number}-"), rules))
    }

    fn waive_unconfirmed_refusals(&self) {
        self.is_lenient.store(true, Ordering::Relaxed);
    }
}

impl Sandbox for Scope {
    fn prefix(&self) -> &str {
        self.prefix()
    }

    fn read(&self, arn: &str) -> Result<Value, Fault> {
        Ok(definition_in(&self.describe(arn)?))
    }

    fn writes(&self) -> usize {
        self.received().iter().filter(|received| received.refusal.is_none()).count()
    }

    fn requests(&self) -> Vec<Value> {
        self.received().into_iter().map(|received| received.request).collect()
    }
}

impl TaskDefinitions for Scope {
    fn register(&self, request: &Value) -> Result<String, Fault> {
        let stored = self.register(request)?;
        Ok(stored["taskDefinitionArn"].as_str().unwrap_or_default().to_owned())
    }

    fn describe(&self, arn: &str) -> Result<Value, Fault> {
        let (mut definition, tags) = (self.describe(arn)?, self.tags(arn));
        if !tags.is_empty() {
            definition["tags"] = tags.into();
        }
        Ok(definition)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_documented_limit_holds_until_it_is_waived() {
        let request = permadiff_ecs::twin::rule("other-ranges").unwrap().example.request();
        let twin = TwinBackend::start().unwrap();
        assert!(twin.round_trip(&request, Variant::Usual).is_err());
        twin.waive_unconfirmed_refusals();
        assert!(twin.round_trip(&request, Variant::Usual).is_ok());
    }
}
