//! A provider, started and ready for calls.

use crate::process::lock;
use crate::proto::{Encoded, Protocol, accept, calls, schema};
use crate::resource::Kind;
use crate::supervisor::Supervisor;
use crate::{Call, Error, Launch, Resource, Schema, Value};
use serde_json::Value as Json;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};

/// The release of Terraform whose behaviour this client follows, as providers are told.
const TERRAFORM_VERSION: &str = "1.11.0";

/// A running provider, to be shared between threads.
///
/// Its process ends when it and all its [`Resource`]s are dropped, or when this process ends.
pub struct Provider {
    pub(crate) supervisor: Arc<Supervisor>,
    pub(crate) protocol: Protocol,
    config_schema: Schema,
    pub(crate) schemas: schema::Response,
    decoded: Mutex<BTreeMap<String, Arc<Kind>>>,
}

impl Provider {
    pub fn start(launch: Launch) -> Result<Self, Error> {
        let (supervisor, protocol, schemas) = Supervisor::start(launch)?;
        Ok(Self {
            supervisor: Arc::new(supervisor),
            protocol,
            config_schema: Schema::decode(&schemas.provider, protocol)?,
            schemas,
            decoded: Mutex::default(),
        })
    }

    pub fn config_schema(&self) -> &Schema {
        &self.config_schema
    }

    /// A `provider_meta` block with this body, if the provider takes one like it.
    pub fn meta(&self, body: &Json) -> Option<Value> {
        let schema = Schema::decode(self.schemas.provider_meta.as_ref()?, self.protocol).ok()?;
        schema.block.convert(body).ok()
    }

    /// Has the provider check the body of a `provider` block.
    pub fn validate(&self, config: &Json) -> Result<(), Error> {
        let config = Encoded::from(&self.config_schema.block.convert(config)?);
        let request = calls::ValidateProviderRequest { config };
        let response: calls::ValidateProviderResponse =
            self.supervisor.call(Call::ValidateProvider, &request)?;
        accept(Call::ValidateProvider, response.diagnostics, None)
    }

    /// Applies the body of a `provider` block, which must be valid. Each restart applies it again.
    pub fn configure(&self, config: &Json) -> Result<(), Error> {
        self.supervisor.configure(calls::ConfigureRequest {
            terraform_version: TERRAFORM_VERSION.to_owned(),
            config: Encoded::from(&self.config_schema.block.convert(config)?),
        })
    }

    /// The names of the provider's resource types, in order.
    pub fn resource_types(&self) -> impl Iterator<Item = &str> {
        self.schemas.resources.keys().map(String::as_str)
    }

    /// One resource type. Its schema is decoded the first time that it is asked for.
    pub fn resource(&self, type_name: &str) -> Result<Resource, Error> {
        let mut decoded = lock(&self.decoded);
        let kind = match decoded.get(type_name) {
            Some(kind) => Arc::clone(kind),
            None => {
                let kind = Arc::new(self.decode(type_name.to_owned())?);
                decoded.insert(type_name.to_owned(), Arc::clone(&kind));
                kind
            }
        };
        Ok(Resource { supervisor: Arc::clone(&self.supervisor), kind, meta: Value::Null })
    }

    pub fn restarts(&self) -> u64 {
        self.supervisor.restarts()
    }

    /// The process's id, unless it has ended and no call has restarted it yet.
    pub fn pid(&self) -> Option<u32> {
        self.supervisor.pid()
    }

    fn decode(&self, name: String) -> Result<Kind, Error> {
        let Some(bytes) = self.schemas.resources.get(&name) else {
            return Err(Error::UnknownResource(name));
        };
        let schema = Schema::decode(bytes, self.protocol)?;
        Ok(Kind {
            name,
            ty: schema.block.ty(),
            has_write_only: schema.block.has_write_only(),
            schema,
            plans_destroy: self.schemas.capabilities.plans_destroy,
        })
    }
}

impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Provider")
            .field("binary", &self.supervisor.binary())
            .field("protocol", &self.protocol)
            .finish_non_exhaustive()
    }
}
