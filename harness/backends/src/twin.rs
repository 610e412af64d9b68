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
use std::sync::atomic::{AtomicU64, Ordering};

pub struct TwinBackend {
    server: Server,
    sandboxes: AtomicU64,
}

impl TwinBackend {
    pub fn start() -> Result<Self> {
        Ok(Self { server: Server::start(0)?, sandboxes: AtomicU64::new(0) })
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
        (resource_type == terraform::RESOURCE_TYPE).then_some(&Variants)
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
        Box::new(self.server.scope(format!("t{number}-"), variant.into()))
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
