//! The messages that describe a provider.

use super::Diagnostic;
use prost::Message;
use std::collections::BTreeMap;

/// Schemas stay encoded: there are megabytes of them, and a run needs one or two.
#[derive(Clone, Message)]
pub(crate) struct Response {
    #[prost(bytes = "vec", tag = "1")]
    pub(crate) provider: Vec<u8>,
    #[prost(btree_map = "string, bytes", tag = "2")]
    pub(crate) resources: BTreeMap<String, Vec<u8>>,
    #[prost(btree_map = "string, bytes", tag = "3")]
    pub(crate) data_sources: BTreeMap<String, Vec<u8>>,
    #[prost(message, repeated, tag = "4")]
    pub(crate) diagnostics: Vec<Diagnostic>,
    #[prost(bytes = "vec", optional, tag = "5")]
    pub(crate) provider_meta: Option<Vec<u8>>,
    #[prost(message, required, tag = "6")]
    pub(crate) capabilities: Capabilities,
    #[prost(btree_map = "string, bytes", tag = "7")]
    pub(crate) functions: BTreeMap<String, Vec<u8>>,
    #[prost(btree_map = "string, bytes", tag = "8")]
    pub(crate) ephemeral_resources: BTreeMap<String, Vec<u8>>,
}

#[derive(Clone, Message)]
pub(crate) struct Capabilities {
    #[prost(bool, tag = "1")]
    pub(crate) plans_destroy: bool,
    #[prost(bool, tag = "2")]
    pub(crate) schema_call_optional: bool,
}

#[derive(Clone, Message)]
pub(crate) struct Schema {
    #[prost(uint64, tag = "1")]
    pub(crate) version: u64,
    #[prost(message, required, tag = "2")]
    pub(crate) block: Block,
}

/// Attributes stay encoded, since their later fields depend on the protocol.
#[derive(Clone, Message)]
pub(crate) struct Block {
    #[prost(bytes = "vec", repeated, tag = "2")]
    pub(crate) attributes: Vec<Vec<u8>>,
    #[prost(message, repeated, tag = "3")]
    pub(crate) blocks: Vec<NestedBlock>,
}

#[derive(Clone, Message)]
pub(crate) struct NestedBlock {
    #[prost(string, tag = "1")]
    pub(crate) name: String,
    #[prost(message, required, tag = "2")]
    pub(crate) block: Block,
    #[prost(int32, tag = "3")]
    pub(crate) nesting: i32,
    #[prost(uint64, tag = "4")]
    pub(crate) min_items: u64,
    #[prost(uint64, tag = "5")]
    pub(crate) max_items: u64,
}

/// The fields of an attribute that both protocols share.
#[derive(Clone, Message)]
pub(crate) struct Attribute {
    #[prost(string, tag = "1")]
    pub(crate) name: String,
    #[prost(bytes = "vec", tag = "2")]
    pub(crate) ty: Vec<u8>,
    /// Bytes, since a description that is not valid text must not spoil the schema.
    #[prost(bytes = "vec", tag = "3")]
    pub(crate) description: Vec<u8>,
    #[prost(bool, tag = "4")]
    pub(crate) required: bool,
    #[prost(bool, tag = "5")]
    pub(crate) optional: bool,
    #[prost(bool, tag = "6")]
    pub(crate) computed: bool,
    #[prost(bool, tag = "7")]
    pub(crate) sensitive: bool,
}

#[derive(Clone, Message)]
pub(crate) struct AttributeIn5 {
    #[prost(bool, tag = "10")]
    pub(crate) write_only: bool,
}

#[derive(Clone, Message)]
pub(crate) struct AttributeIn6 {
    #[prost(message, optional, tag = "10")]
    pub(crate) nested: Option<Object>,
    #[prost(bool, tag = "11")]
    pub(crate) write_only: bool,
}

#[derive(Clone, Message)]
pub(crate) struct Object {
    #[prost(bytes = "vec", repeated, tag = "1")]
    pub(crate) attributes: Vec<Vec<u8>>,
    #[prost(int32, tag = "3")]
    pub(crate) nesting: i32,
}
