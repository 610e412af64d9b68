//! How the user names a provider.

use semver::Version;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// The provider that is tested unless the user names another.
pub const PINNED: &str = "aws@6.46.0";

/// A provider as the user names it: `[NAMESPACE/]NAME@VERSION`, or a binary's path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProviderSpec {
    /// A release, to be found or fetched.
    Published(Address, Release),
    Path(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Release {
    Exact(Version),
    /// The highest version that is no pre-release.
    Latest,
}

/// A provider's publisher and name. Both are safe in a path, a URL and a command line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    namespace: String,
    name: String,
}

impl Address {
    /// Checks both parts and puts them in lower case, as Terraform does.
    pub fn new(namespace: &str, name: &str) -> Result<Self, String> {
        Ok(Self { namespace: word("namespace", namespace)?, name: word("name", name)? })
    }

    /// As `required_providers` spells it, with the publisher even where that is the usual one.
    pub fn source(&self) -> String {
        format!("{}/{}", self.namespace(), self.name())
    }

    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the name alone means this provider.
    pub(super) fn has_usual_namespace(&self) -> bool {
        self.namespace == usual_namespace(&self.name)
    }
}

/// The publisher that a bare name implies.
pub(super) fn usual_namespace(name: &str) -> &'static str {
    match name.to_ascii_lowercase().as_str() {
        "docker" => "kreuzwerker",
        "postgresql" => "cyrilgdn",
        _ => "hashicorp",
    }
}

fn word(what: &str, text: &str) -> Result<String, String> {
    let allowed = |character: char| character.is_ascii_alphanumeric() || character == '-';
    if text.is_empty() || text.starts_with('-') || !text.chars().all(allowed) {
        return Err(format!(
            "{text:?} is no provider {what}: use letters, digits and inner dashes"
        ));
    }
    Ok(text.to_ascii_lowercase())
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split('/').collect::<Vec<_>>()[..] {
            [name] => Self::new(usual_namespace(name), name),
            [namespace, name] => Self::new(namespace, name),
            _ => Err(format!(
                "{text:?} is not NAME or NAMESPACE/NAME; PERMADIFF_REGISTRY sets the registry's host"
            )),
        }
    }
}

impl FromStr for Release {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "latest" {
            return Ok(Self::Latest);
        }
        Version::parse(text.strip_prefix('v').unwrap_or(text)).map(Self::Exact).map_err(|_| {
            format!("{text:?} is no version: give all three numbers, as in {PINNED}, or `latest`")
        })
    }
}

impl FromStr for ProviderSpec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_path = text.starts_with(['.', '/']) || Path::new(text).is_file();
        match text.split_once('@') {
            Some((address, release)) if !is_path => {
                Ok(Self::Published(address.parse()?, release.parse()?))
            }
            _ if is_path || text.contains('/') || text.starts_with(super::binary::PREFIX) => {
                Ok(Self::Path(text.into()))
            }
            _ => Err(format!("expected NAME@VERSION (as in {PINNED}), NAME@latest or a path")),
        }
    }
}

impl ProviderSpec {
    /// The spec that gives `installed` again without asking which release is the latest.
    pub(crate) fn pinned_to(&self, installed: &super::Installed) -> Self {
        match (self, &installed.version) {
            (Self::Published(address, _), Some(version)) => {
                Self::Published(address.clone(), Release::Exact(version.clone()))
            }
            _ => self.clone(),
        }
    }
}

impl Default for ProviderSpec {
    fn default() -> Self {
        PINNED.parse().expect("the pinned provider is a valid spec")
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.has_usual_namespace() {
            write!(f, "{}/", self.namespace)?;
        }
        f.write_str(&self.name)
    }
}

impl fmt::Display for ProviderSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Published(address, Release::Exact(version)) => write!(f, "{address}@{version}"),
            Self::Published(address, Release::Latest) => write!(f, "{address}@latest"),
            Self::Path(path) => path.display().fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spec_displays_in_its_shortest_form() {
        for (text, shortest) in [
            ("hashicorp/AWS@v6.46.0", "aws@6.46.0"),
            ("kreuzwerker/docker@latest", "docker@latest"),
            ("hashicorp/docker@2.7.0", "hashicorp/docker@2.7.0"),
            ("google-beta@7.0.0-rc.1", "google-beta@7.0.0-rc.1"),
        ] {
            assert_eq!(text.parse::<ProviderSpec>().unwrap().to_string(), shortest);
        }
        assert_eq!(ProviderSpec::default().to_string(), PINNED);
    }

    #[test]
    fn a_path_may_hold_an_at_sign() {
        for text in ["/go/aws@v1/provider", "./aws@6.46.0", "bin/aws", "terraform-provider-aws"] {
            assert_eq!(text.parse(), Ok(ProviderSpec::Path(text.into())));
        }
    }

    #[test]
    fn a_bad_spec_says_which_part_is_wrong() {
        for (text, cause) in [
            ("", "expected NAME@VERSION"),
            ("aws", "expected NAME@VERSION"),
            ("aws@6.46", "all three numbers"),
            ("aws@", "is no version"),
            ("@1.0.0", "is no provider name"),
            ("a b/aws@1.0.0", "is no provider namespace"),
            ("hashicorp/..@1.0.0", "is no provider name"),
            ("registry.terraform.io/hashicorp/aws@1.0.0", "PERMADIFF_REGISTRY"),
        ] {
            let error = text.parse::<ProviderSpec>().unwrap_err();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
