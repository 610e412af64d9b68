//! The messages of plugin protocols 5 and 6, with only the fields that this client uses.

pub(crate) mod calls;
pub(crate) mod schema;

use crate::{AttributePath, Call, Error, State, Step, Type, Value, config, msgpack};
use prost::Message;

/// The protocol's major version, as agreed in the handshake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Protocol {
    V5,
    V6,
}

impl Protocol {
    /// The gRPC path of a call.
    pub(crate) fn method(self, call: Call) -> String {
        let both = |name| (name, name);
        let (in_5, in_6) = match call {
            Call::Schema => ("GetSchema", "GetProviderSchema"),
            Call::ValidateProvider => ("PrepareProviderConfig", "ValidateProviderConfig"),
            Call::Configure => ("Configure", "ConfigureProvider"),
            Call::Validate => ("ValidateResourceTypeConfig", "ValidateResourceConfig"),
            Call::Upgrade => both("UpgradeResourceState"),
            Call::Read => both("ReadResource"),
            Call::Plan => both("PlanResourceChange"),
            Call::Apply | Call::Destroy => both("ApplyResourceChange"),
            Call::Import => both("ImportResourceState"),
            Call::ValidateData => ("ValidateDataSourceConfig", "ValidateDataResourceConfig"),
            Call::ReadData => both("ReadDataSource"),
            Call::IdentitySchemas => both("GetResourceIdentitySchemas"),
            Call::UpgradeIdentity => both("UpgradeResourceIdentity"),
            Call::ValidateEphemeral => both("ValidateEphemeralResourceConfig"),
            Call::OpenEphemeral => both("OpenEphemeralResource"),
            Call::RenewEphemeral => both("RenewEphemeralResource"),
            Call::CloseEphemeral => both("CloseEphemeralResource"),
            Call::Functions => both("GetFunctions"),
            Call::Function => both("CallFunction"),
        };
        match self {
            Self::V5 => format!("/tfplugin5.Provider/{in_5}"),
            Self::V6 => format!("/tfplugin6.Provider/{in_6}"),
        }
    }
}

/// A value in one of two encodings.
#[derive(Clone, Message)]
pub(crate) struct Encoded {
    #[prost(bytes = "vec", tag = "1")]
    pub(crate) msgpack: Vec<u8>,
    #[prost(bytes = "vec", tag = "2")]
    pub(crate) json: Vec<u8>,
}

impl From<&Value> for Encoded {
    fn from(value: &Value) -> Self {
        Self { msgpack: msgpack::encode(value), json: Vec::new() }
    }
}

impl Encoded {
    /// The value in an answer to `call`; null if there is none.
    pub(crate) fn decode_as(&self, ty: &Type, call: Call) -> Result<Value, Error> {
        let unusable = |reason| Error::Protocol { call, reason };
        let value = if !self.msgpack.is_empty() {
            msgpack::decode(&self.msgpack, ty)
        } else if !self.json.is_empty() {
            let json = serde_json::from_slice(&self.json);
            config::convert(&json.map_err(|error| unusable(error.to_string()))?, ty)
        } else {
            Ok(Value::Null)
        };
        value.map_err(|error| unusable(error.to_string()))
    }
}

#[derive(Clone, Message)]
pub(crate) struct Path {
    #[prost(message, repeated, tag = "1")]
    pub(crate) steps: Vec<PathStep>,
}

/// One of the three is set.
#[derive(Clone, Message)]
pub(crate) struct PathStep {
    #[prost(string, optional, tag = "1")]
    pub(crate) attribute: Option<String>,
    #[prost(string, optional, tag = "2")]
    pub(crate) key: Option<String>,
    #[prost(uint64, optional, tag = "3")]
    pub(crate) index: Option<u64>,
}

impl From<Path> for AttributePath {
    fn from(path: Path) -> Self {
        let steps = path.steps.into_iter().map_while(|step| {
            let index = step.index.and_then(|index| index.try_into().ok()).map(Step::Index);
            step.attribute.map(Step::Attribute).or(step.key.map(Step::Key)).or(index)
        });
        Self(steps.collect())
    }
}

/// The texts are bytes, since a provider may quote a server's answer that is not UTF-8.
#[derive(Clone, Message)]
pub(crate) struct Diagnostic {
    #[prost(int32, tag = "1")]
    pub(crate) severity: i32,
    #[prost(bytes = "vec", tag = "2")]
    pub(crate) summary: Vec<u8>,
    #[prost(bytes = "vec", tag = "3")]
    pub(crate) detail: Vec<u8>,
    #[prost(message, optional, tag = "4")]
    pub(crate) path: Option<Path>,
}

const SEVERITY_ERROR: i32 = 1;

/// Fails if any of the diagnostics is an error. `partial` is what the call left in existence.
pub(crate) fn accept(
    call: Call,
    diagnostics: Vec<Diagnostic>,
    partial: Option<&State>,
) -> Result<(), Error> {
    let diagnostics: Vec<_> = diagnostics
        .into_iter()
        .filter(|diagnostic| diagnostic.severity == SEVERITY_ERROR)
        .map(|diagnostic| crate::Diagnostic {
            summary: String::from_utf8_lossy(&diagnostic.summary).into_owned(),
            detail: String::from_utf8_lossy(&diagnostic.detail).into_owned(),
            path: diagnostic.path.map(AttributePath::from).filter(|path| !path.0.is_empty()),
        })
        .collect();
    if diagnostics.is_empty() {
        return Ok(());
    }
    Err(Error::Rejected { call, diagnostics, partial: partial.cloned().map(Box::new) })
}
