//! The provider registry protocol.

use super::{Address, binary};
use permadiff_common::cache::unwritable;
use permadiff_common::{Error, Result, waiting};
use semver::Version;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use std::fmt::{self, Display};
use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, ResponseExt};
use url::Url;

const DEFAULT_HOST: &str = "registry.opentofu.org";

/// How long a server may stay silent. A slow download that keeps moving has no limit.
const PATIENCE: Option<Duration> = Some(Duration::from_secs(30));

#[derive(Clone)]
pub(super) struct Registry {
    base: Url,
    agent: Agent,
}

#[derive(Deserialize)]
struct Discovery {
    #[serde(rename = "providers.v1")]
    providers: String,
}

#[derive(Deserialize)]
struct Listing {
    versions: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    version: String,
}

#[derive(Deserialize)]
struct Package {
    download_url: String,
    shasum: String,
}

impl Registry {
    /// The registry whose host or URL is in `PERMADIFF_REGISTRY`, or else OpenTofu's.
    pub(super) fn from_environment() -> Result<Self> {
        let chosen = std::env::var_os("PERMADIFF_REGISTRY").filter(|text| !text.is_empty());
        let text = chosen.as_ref().map_or(DEFAULT_HOST.into(), |text| text.to_string_lossy());
        let scheme = if text.contains("://") { "" } else { "https://" };
        let base = Url::parse(&format!("{scheme}{text}"))
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| {
                Error::Usage("PERMADIFF_REGISTRY must be a host name or an http(s) URL".into())
            })?;
        // Proxies come from the environment by default.
        let config = Agent::config_builder()
            .user_agent(concat!("permadiff/", env!("CARGO_PKG_VERSION")))
            .https_only(base.scheme() == "https")
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .timeout_resolve(PATIENCE)
            .timeout_connect(PATIENCE)
            .timeout_per_read(PATIENCE);
        Ok(Self { base, agent: config.build().new_agent() })
    }

    pub(super) fn versions(&self, address: &Address) -> Result<Vec<String>> {
        let (registry, address) = (self.clone(), address.clone());
        let listing = waiting::on(move || registry.ask::<Listing>(&address, "versions"))?;
        Ok(listing.into_iter().flat_map(|(it, _)| it.versions).map(|it| it.version).collect())
    }

    pub(super) fn fetch(
        &self,
        address: &Address,
        version: &Version,
        scratch: &Path,
    ) -> Result<PathBuf> {
        let (registry, address, version) = (self.clone(), address.clone(), version.clone());
        let (archive, file) = (scratch.join("package.zip"), scratch.join("provider"));
        waiting::on(move || {
            let (os, arch) = binary::platform();
            let question = format!("{version}/download/{os}/{arch}");
            let (package, from) =
                registry.ask::<Package>(&address, &question)?.ok_or_else(|| {
                    Error::Usage(format!("{registry} has no {address}@{version} for {os}_{arch}"))
                })?;
            let url = join(&from, &package.download_url)?;
            registry.download(&url, &package.shasum, &archive)?;
            unpack(&address, &archive, &url, &file)?;
            Ok(file)
        })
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

    /// A JSON document and its URL after redirects, on which its links are based; `None` for a 404.
    fn document<T: DeserializeOwned>(&self, url: &Url) -> Result<Option<(T, Url)>> {
        let mut response = match self.agent.get(url.as_str()).call() {
            Err(ureq::Error::StatusCode(404)) => return Ok(None),
            other => other.map_err(|cause| unreachable(url, cause))?,
        };
        let bytes = response.body_mut().read_to_vec().map_err(|cause| unreachable(url, cause))?;
        let document = serde_json::from_slice(&bytes).map_err(|cause| {
            failure(url, format_args!("the answer is not a provider registry's: {cause}"))
        })?;
        Ok(Some((document, join(url, &response.get_uri().to_string())?)))
    }

    fn download(&self, url: &Url, expected: &str, archive: &Path) -> Result<()> {
        let response = self.agent.get(url.as_str()).call();
        let body = response.map_err(|cause| unreachable(url, cause))?.into_body();
        let progress = waiting::progress("downloading", body.content_length());
        let mut hasher = Sha256::new();
        save(progress.wrap_read(body.into_reader()), archive, url, |chunk| hasher.update(chunk))?;
        let actual = format!("{:x}", hasher.finalize());
        if !actual.eq_ignore_ascii_case(expected) {
            let cause = format!("wrong checksum: SHA-256 {actual}, but {self} gives {expected}");
            return Err(failure(url, cause));
        }
        Ok(())
    }
}

/// Writes the archive's executable to `file`. No name from the archive reaches the file system.
fn unpack(address: &Address, archive: &Path, url: &Url, file: &Path) -> Result<()> {
    let broken = |cause| failure(url, format_args!("the archive is broken: {cause}"));
    let archive = File::open(archive).map_err(|cause| unwritable(archive, &cause))?;
    let mut zip = zip::ZipArchive::new(archive).map_err(broken)?;
    let mut candidates = Vec::new();
    for index in 0..zip.len() {
        let entry = zip.by_index_raw(index).map_err(broken)?;
        let name = entry.name().map_err(broken)?;
        if entry.is_file() && !name.contains('/') && binary::is_named_for(address, &name) {
            candidates.push((entry.size(), index));
        }
    }
    // A signature or a manifest may be named after the binary, and is smaller.
    let (size, index) = candidates.into_iter().max().ok_or_else(|| {
        failure(url, format_args!("the archive holds no {}{}", binary::PREFIX, address.name()))
    })?;
    let progress = waiting::progress("unpacking", Some(size));
    save(progress.wrap_read(zip.by_index(index).map_err(broken)?), file, url, |_| {})
}

/// Copies `reader` to `path`, telling the failures of the source from those of the disk.
fn save(mut reader: impl Read, path: &Path, url: &Url, mut see: impl FnMut(&[u8])) -> Result<()> {
    let mut file = File::create(path).map_err(|cause| unwritable(path, &cause))?;
    let mut buffer = vec![0; 1 << 18];
    loop {
        waiting::check()?;
        let chunk = match reader.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(length) => &buffer[..length],
            Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
            Err(cause) => return Err(failure(url, format_args!("the data broke off: {cause}"))),
        };
        see(chunk);
        file.write_all(chunk).map_err(|cause| unwritable(path, &cause))?;
    }
}

fn join(base: &Url, link: &str) -> Result<Url> {
    base.join(link).map_err(|cause| failure(base, format_args!("it gives a bad link: {cause}")))
}

fn unreachable(url: &Url, cause: ureq::Error) -> Error {
    let advice = "check the network and HTTPS_PROXY, or give the path of a provider binary";
    failure(url, format_args!("{cause}; {advice}"))
}

/// The URL is shown without its password and query, which may be secrets.
fn failure(url: &Url, cause: impl Display) -> Error {
    let origin = url.origin().ascii_serialization();
    Error::Environment(format!("cannot download {origin}{}: {cause}", url.path()))
}

impl Display for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.base.origin().ascii_serialization())
    }
}
