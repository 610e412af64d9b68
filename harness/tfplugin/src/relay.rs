//! Lets the real Terraform or OpenTofu use a provider that is already running.
//!
//! Each of their commands starts a provider and loads all its schemas, which for a large provider
//! takes many seconds. The relay offers only the schemas that are wanted, and passes the calls on
//! them through unchanged.

mod server;

use crate::process::lock;
use crate::proto::{Protocol, schema};
use crate::supervisor::Supervisor;
use crate::{Call, Error, Provider};
use prost::bytes::{Buf, BufMut};
use prost::encoding::{DecodeContext, WireType, skip_field};
use prost::{DecodeError, Message};
use serde_json::json;
use server::Server;
use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex};

/// The calls that the relay serves. It answers the first five itself.
const SERVED: &[Call] = &[
    Call::Schema,
    Call::IdentitySchemas,
    Call::Functions,
    Call::ValidateProvider,
    Call::Configure,
    Call::Validate,
    Call::Upgrade,
    Call::Read,
    Call::Plan,
    Call::Apply,
    Call::Import,
    Call::ValidateData,
    Call::ReadData,
    Call::UpgradeIdentity,
    Call::ValidateEphemeral,
    Call::OpenEphemeral,
    Call::RenewEphemeral,
    Call::CloseEphemeral,
    Call::Function,
];

/// A socket that stands for a configured [`Provider`]. To its clients the `provider` block is empty.
pub struct Relay {
    server: Server,
    handler: Arc<Handler>,
}

/// A call that the provider did not answer.
#[derive(Clone, Debug)]
pub struct Unanswered {
    /// The type of the resource or data source, or the name of the function.
    pub type_name: String,
    pub error: Error,
}

struct Handler {
    supervisor: Arc<Supervisor>,
    protocol: Protocol,
    schemas: schema::Response,
    unanswered: Mutex<Option<Unanswered>>,
}

impl Relay {
    /// Offers the resource types, data sources and ephemeral resources of `provider` that are
    /// `wanted`, and all its functions, which are few.
    pub fn start(provider: &Provider, wanted: impl Fn(&str) -> bool) -> io::Result<Self> {
        let chosen = |all: &BTreeMap<String, Vec<u8>>| {
            let kept = all.iter().filter(|(name, _)| wanted(name));
            kept.map(|(name, schema)| (name.clone(), schema.clone())).collect()
        };
        let schemas = schema::Response {
            provider: schema::Schema::default().encode_to_vec(),
            provider_meta: None,
            resources: chosen(&provider.schemas.resources),
            data_sources: chosen(&provider.schemas.data_sources),
            ephemeral_resources: chosen(&provider.schemas.ephemeral_resources),
            functions: provider.schemas.functions.clone(),
            diagnostics: Vec::new(),
            capabilities: provider.schemas.capabilities.clone(),
        };
        let handler = Arc::new(Handler {
            supervisor: Arc::clone(&provider.supervisor),
            protocol: provider.protocol,
            schemas,
            unanswered: Mutex::default(),
        });
        let shared = Arc::clone(&handler);
        Ok(Self { server: Server::start(move |path| shared.route(path))?, handler })
    }

    /// The value of `TF_REATTACH_PROVIDERS` that makes this the provider from `source`, such as
    /// `cyrilgdn/postgresql`, whether or not the configuration has `required_providers`.
    pub fn reattach(&self, source: &str) -> String {
        let version = match self.handler.protocol {
            Protocol::V5 => 5,
            Protocol::V6 => 6,
        };
        // With `Test`, the client leaves the process running when it is done.
        let plugin = json!({
            "Protocol": "grpc",
            "ProtocolVersion": version,
            "Pid": std::process::id(),
            "Test": true,
            "Addr": {"Network": "unix", "String": self.server.socket().to_string_lossy()},
        });
        let name = source.rsplit('/').next().unwrap_or(source);
        let implied = format!("hashicorp/{name}");
        json!({ source: plugin, implied: plugin }).to_string()
    }

    /// The first call that has gone unanswered since this was last asked.
    pub fn take_unanswered(&self) -> Option<Unanswered> {
        lock(&self.handler.unanswered).take()
    }
}

impl Handler {
    fn route(self: &Arc<Self>, path: &str) -> Option<server::Method> {
        let call = *SERVED.iter().find(|&&call| self.protocol.method(call) == path)?;
        let handler = Arc::clone(self);
        Some(Box::new(move |request| handler.answer(call, request)))
    }

    fn answer(&self, call: Call, request: Vec<u8>) -> Result<Vec<u8>, String> {
        match call {
            Call::Schema => Ok(self.schemas.encode_to_vec()),
            Call::Functions => {
                Ok(Named { schemas: self.schemas.functions.clone() }.encode_to_vec())
            }
            Call::ValidateProvider | Call::Configure => Ok(Vec::new()),
            Call::IdentitySchemas => {
                // Providers from before resource identity refuse the call, and have none.
                let mut all: Named = self.supervisor.call(call, &()).unwrap_or_default();
                all.schemas.retain(|name, _| self.schemas.resources.contains_key(name));
                Ok(all.encode_to_vec())
            }
            _ => {
                let request = Raw(request);
                self.supervisor.call(call, &request).map(|Raw(answer)| answer).map_err(|error| {
                    let Addressed { type_name } =
                        Addressed::decode(&request.0[..]).unwrap_or_default();
                    let message = error.to_string();
                    lock(&self.unanswered).get_or_insert(Unanswered { type_name, error });
                    message
                })
            }
        }
    }
}

/// What every request that is passed on starts with.
#[derive(Message)]
struct Addressed {
    #[prost(string, tag = "1")]
    type_name: String,
}

/// The answer to a request for identity schemas or for functions.
#[derive(Message)]
struct Named {
    #[prost(btree_map = "string, bytes", tag = "1")]
    schemas: BTreeMap<String, Vec<u8>>,
}

/// Any message, left encoded.
#[derive(Clone, Debug, Default)]
struct Raw(Vec<u8>);

impl Message for Raw {
    fn encode_raw(&self, buffer: &mut impl BufMut) {
        buffer.put_slice(&self.0);
    }

    fn merge(&mut self, buffer: impl Buf) -> Result<(), DecodeError> {
        self.0.put(buffer);
        Ok(())
    }

    /// Reached only within another message, where this one never is.
    fn merge_field(
        &mut self,
        tag: u32,
        wire_type: WireType,
        buffer: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        skip_field(wire_type, tag, buffer, context)
    }

    fn encoded_len(&self) -> usize {
        self.0.len()
    }

    fn clear(&mut self) {
        self.0.clear();
    }
}
