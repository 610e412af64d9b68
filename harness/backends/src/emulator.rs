//! The emulators that the tool can start: their images, ports and token.

use super::Need;
use permadiff_common::{Error, Result};
use testcontainers::bollard::models::ImageInspect;

pub(super) const MOTO_IMAGE: &str = "motoserver/moto:5.2.7";

pub(super) const TOKEN_VARIABLE: &str = "LOCALSTACK_AUTH_TOKEN";

pub(super) const WAYS_TO_ECS: &str = "\
LocalStack's ECS is a paid feature. Choose one:
  set LOCALSTACK_AUTH_TOKEN to a token whose plan includes ECS, and use LocalStack's own image
  --backend twin   the built-in ECS, which needs nothing and is closest to AWS
  --backend moto   a free emulator; --image picks another, such as MiniStack";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emulator {
    /// LocalStack, or one that imitates it, such as MiniStack.
    LocalStack,
    Moto,
}

impl Emulator {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::LocalStack => "localstack",
            Self::Moto => "moto",
        }
    }

    pub(super) fn port(self) -> u16 {
        match self {
            Self::LocalStack => 4566,
            Self::Moto => 5000,
        }
    }

    pub(super) fn health_path(self) -> &'static str {
        match self {
            Self::LocalStack => "/_localstack/health",
            Self::Moto => "/moto-api/",
        }
    }

    /// The image to start when `--image` names none.
    pub(super) fn image(self, need: Need) -> Result<String> {
        let chosen = variable(&format!("PERMADIFF_{}_IMAGE", self.name().to_uppercase()));
        let official = match self {
            Self::Moto => MOTO_IMAGE,
            Self::LocalStack if self.token().is_some() => "localstack/localstack:2026.06.0",
            // Fail now, before pulling a gigabyte of image that has no ECS.
            Self::LocalStack if need == Need::Ecs && chosen.is_none() => {
                return Err(Error::Environment(format!(
                    "the backend localstack has no ECS without {TOKEN_VARIABLE}\n{WAYS_TO_ECS}"
                )));
            }
            // This is the last version that starts without a token.
            Self::LocalStack => "localstack/localstack:4.14.0",
        };
        Ok(chosen.unwrap_or_else(|| official.to_owned()))
    }

    pub(super) fn token(self) -> Option<String> {
        if self == Self::LocalStack { variable(TOKEN_VARIABLE) } else { None }
    }

    /// The emulator whose port `image` exposes, so that any image works under either name.
    pub(super) fn as_seen_in(self, image: &ImageInspect) -> Self {
        let ports = image.config.as_ref().and_then(|config| config.exposed_ports.as_ref());
        let exposes =
            |kind: &Self| ports.is_some_and(|p| p.contains(&format!("{}/tcp", kind.port())));
        [self, Self::LocalStack, Self::Moto].into_iter().find(exposes).unwrap_or(self)
    }
}

pub(super) fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?;
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub(super) fn conceal(text: &str, token: Option<&str>) -> String {
    token.map_or_else(|| text.to_owned(), |token| text.replace(token, "(token)"))
}
