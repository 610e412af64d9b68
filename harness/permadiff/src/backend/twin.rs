//! The embedded twin as a backend.

use super::{Backend, Tenancy};
use crate::error::Result;
use crate::server::{Scope, Server};
use permadiff_core::lab::{Fault, Ground};
use permadiff_core::twin::{Refusal, Rules};
use serde_json::Value;
use std::sync::atomic::{AtomicU64, Ordering};

/// The twin on a free loopback port.
pub struct Twin {
    server: Server,
    tenancies: AtomicU64,
}

impl Twin {
    /// Starts an empty twin.
    pub fn start() -> Result<Self> {
        Ok(Self { server: Server::start(0)?, tenancies: AtomicU64::new(0) })
    }
}

impl Backend for Twin {
    fn name(&self) -> String {
        "twin".to_owned()
    }

    fn ground(&self) -> Ground {
        Ground::Twin
    }

    fn url(&self) -> String {
        self.server.url().to_owned()
    }

    fn tenancy(&self, rules: &Rules) -> Result<Box<dyn Tenancy + '_>, Fault> {
        let number = self.tenancies.fetch_add(1, Ordering::Relaxed);
        Ok(Box::new(self.server.scope(format!("t{number}-"), rules.clone())))
    }
}

impl Tenancy for Scope {
    fn prefix(&self) -> &str {
        self.prefix()
    }

    fn register(&self, request: &Value) -> Result<String, Fault> {
        let stored = self.register(request).map_err(refused)?;
        Ok(stored["taskDefinitionArn"].as_str().unwrap_or_default().to_owned())
    }

    fn describe(&self, arn: &str) -> Result<Value, Fault> {
        self.describe(arn).map_err(refused)
    }

    fn describe_tagged(&self, arn: &str) -> Result<Value, Fault> {
        let (mut definition, tags) = (self.describe(arn).map_err(refused)?, self.tags(arn));
        if !tags.is_empty() {
            definition["tags"] = tags.into();
        }
        Ok(definition)
    }

    fn writes(&self) -> usize {
        self.received().iter().filter(|received| received.refusal.is_none()).count()
    }

    fn requests(&self) -> Vec<Value> {
        self.received().into_iter().map(|received| received.request).collect()
    }
}

fn refused(refusal: Refusal) -> Fault {
    Fault::Refused(refusal.to_string())
}
