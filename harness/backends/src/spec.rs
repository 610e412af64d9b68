//! A backend, as the user names it.

use super::{Emulator, Endpoint, Server};
use std::fmt::{self, Display};
use std::str::FromStr;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Spec {
    #[default]
    Twin,
    /// An emulator in a container of the run's own.
    Container(Emulator),
    /// An emulator that is already running.
    Url(Endpoint),
    Aws,
    /// A real server of the run's own.
    Server(Server),
}

impl FromStr for Spec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "twin" => Ok(Self::Twin),
            "localstack" => Ok(Self::Container(Emulator::LocalStack)),
            "moto" => Ok(Self::Container(Emulator::Moto)),
            "aws" => Ok(Self::Aws),
            _ if text.contains("://") => text.parse().map(Self::Url),
            _ => Server::of_provider(text).map(Self::Server).ok_or_else(|| {
                "expected twin, localstack, moto, aws, kubernetes, postgresql, vault, or a URL \
                 such as http://127.0.0.1:4566"
                    .to_owned()
            }),
        }
    }
}

impl Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Twin => f.write_str("twin"),
            Self::Container(emulator) => f.write_str(emulator.name()),
            Self::Url(endpoint) => endpoint.fmt(f),
            Self::Aws => f.write_str("aws"),
            Self::Server(server) => f.write_str(server.name()),
        }
    }
}
