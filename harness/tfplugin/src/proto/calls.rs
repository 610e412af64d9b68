//! The requests and responses of a provider's life and of its resources' lives.
//!
//! A resource's identity is kept as the bytes of its message: it is only ever handed back.

use super::{Diagnostic, Encoded, Path};
use prost::Message;

#[derive(Clone, Message)]
pub(crate) struct ValidateProviderRequest {
    #[prost(message, required, tag = "1")]
    pub(crate) config: Encoded,
}

#[derive(Clone, Message)]
pub(crate) struct ValidateProviderResponse {
    #[prost(message, repeated, tag = "2")]
    pub(crate) diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Message)]
pub(crate) struct ConfigureRequest {
    #[prost(string, tag = "1")]
    pub(crate) terraform_version: String,
    #[prost(message, required, tag = "2")]
    pub(crate) config: Encoded,
}

/// The response to configuring a provider, and to validating a resource.
#[derive(Clone, Message)]
pub(crate) struct Verdict {
    #[prost(message, repeated, tag = "1")]
    pub(crate) diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Message)]
pub(crate) struct ValidateRequest {
    #[prost(string, tag = "1")]
    pub(crate) type_name: String,
    #[prost(message, required, tag = "2")]
    pub(crate) config: Encoded,
    #[prost(message, required, tag = "3")]
    pub(crate) capabilities: ClientCapabilities,
}

#[derive(Clone, Message)]
pub(crate) struct ClientCapabilities {
    #[prost(bool, tag = "2")]
    pub(crate) write_only_attributes: bool,
}

#[derive(Clone, Message)]
pub(crate) struct UpgradeRequest {
    #[prost(string, tag = "1")]
    pub(crate) type_name: String,
    #[prost(uint64, tag = "2")]
    pub(crate) version: u64,
    #[prost(message, required, tag = "3")]
    pub(crate) state: StoredState,
}

#[derive(Clone, Message)]
pub(crate) struct StoredState {
    #[prost(string, tag = "1")]
    pub(crate) json: String,
}

#[derive(Clone, Message)]
pub(crate) struct UpgradeResponse {
    #[prost(message, required, tag = "1")]
    pub(crate) state: Encoded,
    #[prost(message, repeated, tag = "2")]
    pub(crate) diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Message)]
pub(crate) struct ReadRequest {
    #[prost(string, tag = "1")]
    pub(crate) type_name: String,
    #[prost(message, required, tag = "2")]
    pub(crate) state: Encoded,
    #[prost(bytes = "vec", tag = "3")]
    pub(crate) private: Vec<u8>,
    #[prost(message, required, tag = "4")]
    pub(crate) provider_meta: Encoded,
    #[prost(bytes = "vec", optional, tag = "6")]
    pub(crate) identity: Option<Vec<u8>>,
}

#[derive(Clone, Message)]
pub(crate) struct ReadResponse {
    #[prost(message, required, tag = "1")]
    pub(crate) state: Encoded,
    #[prost(message, repeated, tag = "2")]
    pub(crate) diagnostics: Vec<Diagnostic>,
    #[prost(bytes = "vec", tag = "3")]
    pub(crate) private: Vec<u8>,
    #[prost(bytes = "vec", optional, tag = "5")]
    pub(crate) identity: Option<Vec<u8>>,
}

#[derive(Clone, Message)]
pub(crate) struct PlanRequest {
    #[prost(string, tag = "1")]
    pub(crate) type_name: String,
    #[prost(message, required, tag = "2")]
    pub(crate) prior: Encoded,
    #[prost(message, required, tag = "3")]
    pub(crate) proposed: Encoded,
    #[prost(message, required, tag = "4")]
    pub(crate) config: Encoded,
    #[prost(bytes = "vec", tag = "5")]
    pub(crate) private: Vec<u8>,
    #[prost(message, required, tag = "6")]
    pub(crate) provider_meta: Encoded,
    #[prost(bytes = "vec", optional, tag = "8")]
    pub(crate) identity: Option<Vec<u8>>,
}

#[derive(Clone, Message)]
pub(crate) struct PlanResponse {
    #[prost(message, required, tag = "1")]
    pub(crate) planned: Encoded,
    #[prost(message, repeated, tag = "2")]
    pub(crate) requires_replace: Vec<Path>,
    #[prost(bytes = "vec", tag = "3")]
    pub(crate) private: Vec<u8>,
    #[prost(message, repeated, tag = "4")]
    pub(crate) diagnostics: Vec<Diagnostic>,
    #[prost(bool, tag = "5")]
    pub(crate) legacy_type_system: bool,
    #[prost(bytes = "vec", optional, tag = "7")]
    pub(crate) identity: Option<Vec<u8>>,
}

#[derive(Clone, Message)]
pub(crate) struct ApplyRequest {
    #[prost(string, tag = "1")]
    pub(crate) type_name: String,
    #[prost(message, required, tag = "2")]
    pub(crate) prior: Encoded,
    #[prost(message, required, tag = "3")]
    pub(crate) planned: Encoded,
    #[prost(message, required, tag = "4")]
    pub(crate) config: Encoded,
    #[prost(bytes = "vec", tag = "5")]
    pub(crate) private: Vec<u8>,
    #[prost(message, required, tag = "6")]
    pub(crate) provider_meta: Encoded,
    #[prost(bytes = "vec", optional, tag = "7")]
    pub(crate) identity: Option<Vec<u8>>,
}

#[derive(Clone, Message)]
pub(crate) struct ApplyResponse {
    #[prost(message, required, tag = "1")]
    pub(crate) state: Encoded,
    #[prost(bytes = "vec", tag = "2")]
    pub(crate) private: Vec<u8>,
    #[prost(message, repeated, tag = "3")]
    pub(crate) diagnostics: Vec<Diagnostic>,
    #[prost(bool, tag = "4")]
    pub(crate) legacy_type_system: bool,
    #[prost(bytes = "vec", optional, tag = "5")]
    pub(crate) identity: Option<Vec<u8>>,
}

#[derive(Clone, Message)]
pub(crate) struct ImportRequest {
    #[prost(string, tag = "1")]
    pub(crate) type_name: String,
    #[prost(string, tag = "2")]
    pub(crate) id: String,
}

#[derive(Clone, Message)]
pub(crate) struct ImportResponse {
    #[prost(message, repeated, tag = "1")]
    pub(crate) resources: Vec<Imported>,
    #[prost(message, repeated, tag = "2")]
    pub(crate) diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Message)]
pub(crate) struct Imported {
    #[prost(string, tag = "1")]
    pub(crate) type_name: String,
    #[prost(message, required, tag = "2")]
    pub(crate) state: Encoded,
    #[prost(bytes = "vec", tag = "3")]
    pub(crate) private: Vec<u8>,
    #[prost(bytes = "vec", optional, tag = "4")]
    pub(crate) identity: Option<Vec<u8>>,
}
