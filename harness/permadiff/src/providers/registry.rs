//! The provider registry protocol.

use super::http::{Client, failure, join};
use super::offer::{Offer, Offered};
use super::{Address, archive, binary, checksum, signature};
use permadiff_common::cache::unwritable;
use permadiff_common::{Error, Result, terminal, waiting};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use url::Url;

const DEFAULT_HOST: &str = "registry.opentofu.org";

#[derive(Clone)]
pub(super) struct Registry {
    base: Url,
    client: Client,
}

#[derive(Deserialize)]
struct Discovery {
    #[serde(rename = "providers.v1")]
    providers: String,
}

// Registries are written in Go, which gives null for an empty list.
#[derive(Default, Deserialize)]
struct Listing {
    versions: Option<Vec<Listed>>,
    warnings: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Listed {
    version: String,
    protocols: Option<Vec<String>>,
    platforms: Option<Vec<Platform>>,
}

#[derive(Deserialize)]
struct Platform {
    os: String,
    arch: String,
}

#[derive(Deserialize)]
struct Package {
    filename: String,
    download_url: String,
    shasum: String,
    shasums_url: String,
    shasums_signature_url: Option<String>,
    signing_keys: Option<SigningKeys>,
}

#[derive(Deserialize)]
struct SigningKeys {
    gpg_public_keys: Option<Vec<SigningKey>>,
}

#[derive(Deserialize)]
struct SigningKey {
    ascii_armor: String,
}

impl Registry {
    /// The registry whose host or URL is in `PERMADIFF_REGISTRY`, or else OpenTofu's.
    pub(super) fn from_environment() -> Result<Self> {
        let chosen = std::env::var_os("PERMADIFF_REGISTRY").filter(|text| !text.is_empty());
        Self::at(&chosen.as_ref().map_or(DEFAULT_HOST.into(), |text| text.to_string_lossy()))
    }

    fn at(text: &str) -> Result<Self> {
        let scheme = if text.contains("://") { "" } else { "https://" };
        let base = Url::parse(&format!("{scheme}{text}"))
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| {
                Error::Usage("PERMADIFF_REGISTRY must be a host name or an http(s) URL".into())
            })?;
        Ok(Self { client: Client::new(base.scheme() == "https"), base })
    }

    pub(super) fn offer(&self, address: &Address) -> Result<Offer> {
        let (registry, address) = (self.clone(), address.clone());
        let answer = waiting::on(move || registry.ask::<Listing>(&address, "versions"))?;
        let listing = answer.map(|(listing, _)| listing).unwrap_or_default();
        let releases = listing.versions.into_iter().flatten().map(Listed::offered);
        Ok(Offer::new(releases, listing.warnings.unwrap_or_default()))
    }

    /// Downloads the release that the registry lists as `version`, and gives its executable.
    pub(super) fn fetch(
        &self,
        address: &Address,
        version: &str,
        scratch: &Path,
    ) -> Result<PathBuf> {
        let (registry, address, version) = (self.clone(), address.clone(), version.to_owned());
        let (zip, file) = (scratch.join("package.zip"), scratch.join("provider"));
        waiting::on(move || {
            let (os, arch) = binary::platform();
            let question = format!("{version}/download/{os}/{arch}");
            let (package, from) =
                registry.ask::<Package>(&address, &question)?.ok_or_else(|| {
                    Error::Usage(format!("{registry} has no {address}@{version} for {os}_{arch}"))
                })?;
            registry.authenticate(&package, &from)?;
            let (url, expected) = (join(&from, &package.download_url)?, &package.shasum);
            registry.client.download(&url, &zip)?;
            let actual = checksum::sha256(&zip).map_err(|cause| unwritable(&zip, &cause))?;
            if !actual.eq_ignore_ascii_case(expected) {
                let cause =
                    format!("wrong checksum: SHA-256 {actual}, but {registry} gives {expected}");
                return Err(failure(&url, cause));
            }
            archive::unpack(&address, &zip, &url, &file)?;
            Ok(file)
        })
    }

    /// Checks that the publisher has signed the checksum that the registry gives for `package`.
    fn authenticate(&self, package: &Package, from: &Url) -> Result<()> {
        let url = join(from, &package.shasums_url)?;
        let checksums = self.client.read_linked(&url)?;
        if !package.is_listed_in(&checksums) {
            let cause = format!("it lacks the checksum that {self} gives for {}", package.filename);
            return Err(failure(&url, cause));
        }
        let keys = package.signing_keys.iter().flat_map(|it| it.gpg_public_keys.iter().flatten());
        let keys = Vec::from_iter(keys.map(|key| key.ascii_armor.as_str()));
        let enforcement = std::env::var("OPENTOFU_ENFORCE_GPG_VALIDATION").unwrap_or_default();
        if keys.is_empty() && self.may_lack_keys() && enforcement != "true" {
            terminal::note(format_args!(
                "note: {self} has no key of this publisher, so no signature is checked"
            ));
            return Ok(());
        }
        let link = package.shasums_signature_url.as_deref().filter(|link| !link.is_empty());
        let Some(link) = link.filter(|_| !keys.is_empty()) else {
            return Err(failure(from, "the release has no signature, or no key to check it with"));
        };
        let url = join(from, link)?;
        signature::verify(&checksums, &self.client.read_linked(&url)?, &keys)
            .map_err(|cause| failure(&url, format_args!("wrong signature: {cause}")))
    }

    /// OpenTofu's registry lists publishers whose keys it has not been given, and `tofu` makes this
    /// exception for it alone.
    fn may_lack_keys(&self) -> bool {
        self.to_string() == format!("https://{DEFAULT_HOST}")
    }

    /// The answer at `question` under the provider's URL.
    fn ask<T: DeserializeOwned>(
        &self,
        address: &Address,
        question: &str,
    ) -> Result<Option<(T, Url)>> {
        let url = join(&self.base, "/.well-known/terraform.json")?;
        let (Discovery { providers }, from) =
            self.document(&url)?.ok_or_else(|| failure(&url, "this is no provider registry"))?;
        let (root, namespace) = (providers.trim_end_matches('/'), address.namespace());
        self.document(&join(&from, &format!("{root}/{namespace}/{}/{question}", address.name()))?)
    }

    /// A JSON document and the URL on which its links are based; `None` for a 404.
    fn document<T: DeserializeOwned>(&self, url: &Url) -> Result<Option<(T, Url)>> {
        let Some((bytes, from)) = self.client.read(url)? else { return Ok(None) };
        let document = serde_json::from_slice(&bytes).map_err(|cause| {
            failure(url, format_args!("the answer is not a provider registry's: {cause}"))
        })?;
        Ok(Some((document, from)))
    }
}

impl Listed {
    /// A registry need not list platforms or protocols, so an empty list rules nothing out.
    fn offered(self) -> Offered {
        let (os, arch) = binary::platform();
        let (platforms, protocols) =
            (self.platforms.unwrap_or_default(), self.protocols.unwrap_or_default());
        let is_own = |it: &Platform| it.os == os && it.arch == arch;
        let is_spoken = |it: &String| matches!(it.split('.').next(), Some("5" | "6"));
        let lack = if !platforms.is_empty() && !platforms.iter().any(is_own) {
            Some(format!("for {os}_{arch}"))
        } else if !protocols.is_empty() && !protocols.iter().any(is_spoken) {
            Some("for plugin protocol 5 or 6".to_owned())
        } else {
            None
        };
        Offered { spelling: self.version, lack }
    }
}

impl Package {
    /// Whether `checksums`, which is the output of `sha256sum`, gives its file its checksum.
    fn is_listed_in(&self, checksums: &[u8]) -> bool {
        String::from_utf8_lossy(checksums).lines().any(|line| {
            let mut words = line.split_whitespace();
            words.next().is_some_and(|sum| sum.eq_ignore_ascii_case(&self.shasum))
                && words.next() == Some(&self.filename)
        })
    }
}

impl Display for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.base.origin().ascii_serialization())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_opentofus_registry_over_https_may_lack_keys() {
        let may_lack_keys = |text: &str| Registry::at(text).unwrap().may_lack_keys();
        assert!(may_lack_keys(DEFAULT_HOST));
        assert!(!may_lack_keys(&format!("http://{DEFAULT_HOST}")));
        assert!(!may_lack_keys("registry.test"));
    }
}
