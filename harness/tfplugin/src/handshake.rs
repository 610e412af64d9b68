//! The line in which a plugin says where it listens.

use crate::StartError;
use crate::proto::Protocol;
use std::path::PathBuf;

/// What tells a provider that Terraform has started it, and which protocols are on offer.
pub(crate) const ENVIRONMENT: [(&str, &str); 2] = [
    ("TF_PLUGIN_MAGIC_COOKIE", "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"),
    ("PLUGIN_PROTOCOL_VERSIONS", "5,6"),
];

/// How many characters of a wrong line an error quotes.
const QUOTED: usize = 120;

/// A provider's announcement: `1|PROTOCOL|unix|SOCKET|grpc|`.
#[derive(Debug)]
pub(crate) struct Handshake {
    pub(crate) protocol: Protocol,
    pub(crate) socket: PathBuf,
}

impl Handshake {
    pub(crate) fn parse(line: &str) -> Result<Self, StartError> {
        let line = line.trim_end();
        let fields: Vec<_> = line.split('|').collect();
        let ["1", version, network, address, rest @ ..] = fields.as_slice() else {
            return Err(StartError::NoHandshake(line.chars().take(QUOTED).collect()));
        };
        // Plugins from before gRPC name no transport.
        let transport = rest.first().copied().unwrap_or("netrpc");
        let protocol = match (*version, transport, *network) {
            ("5", "grpc", "unix") => Protocol::V5,
            ("6", "grpc", "unix") => Protocol::V6,
            _ => {
                let spoken = format!("plugin protocol {version} ({transport}, {network})");
                return Err(StartError::Unsupported(spoken.escape_debug().to_string()));
            }
        };
        Ok(Self { protocol, socket: address.into() })
    }
}
