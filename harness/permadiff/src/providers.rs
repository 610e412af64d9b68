//! Finds a provider's binary on this machine, or fetches it.

mod archive;
mod binary;
mod cache;
mod checksum;
mod conda;
mod constraint;
mod http;
mod offer;
mod plugins;
mod proxy;
mod registry;
mod remote;
mod signature;
mod spec;
mod wanted;

pub use spec::{Address, PINNED, ProviderSpec, Release};
pub(crate) use wanted::Wanted;

use cache::Cache;
use permadiff_common::terminal;
use permadiff_common::{Error, Result};
use remote::Remotes;
use semver::Version;
use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

/// Where a provider comes from. Without a choice they are tried in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// What permadiff has fetched before
    Cache,
    /// Terraform's and OpenTofu's plugin caches
    #[value(alias = "tofu")]
    Terraform,
    /// conda-forge, through micromamba, mamba or conda
    Conda,
    /// The provider registry
    Registry,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cache => "cache",
            Self::Terraform => "terraform",
            Self::Conda => "conda",
            Self::Registry => "registry",
        })
    }
}

/// A provider's binary on this machine. It displays as a spec, such as `aws@6.46.0`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Installed {
    /// The provider's name, such as `aws`; or the name of a file that follows no convention.
    pub name: String,
    /// Its publisher, such as `hashicorp`.
    pub namespace: String,
    /// Unknown for a path whose file name gives none.
    pub version: Option<Version>,
    /// The absolute path of the executable.
    pub binary: PathBuf,
    /// Where it first came from: never [`Source::Cache`], and `None` for a path.
    pub origin: Option<Source>,
    /// Whether the call that returned it had to download it.
    pub fetched: bool,
}

impl Installed {
    fn release(address: &Address, version: Version, binary: PathBuf, origin: Source) -> Self {
        Self {
            name: address.name().to_owned(),
            namespace: address.namespace().to_owned(),
            version: Some(version),
            binary,
            origin: Some(origin),
            fetched: false,
        }
    }

    /// Where its schemas may be kept: beside it, if it is in the cache. Any other binary may change.
    pub fn schema_file(&self) -> Option<PathBuf> {
        Some(Cache::open().ok()?.folder_of(self)?.join(".schemas-v3"))
    }

    /// Whether it is in the cache, and is no longer what was downloaded.
    pub(crate) fn is_damaged(&self) -> bool {
        self.is_cached() && checksum::is_damaged(&self.binary)
    }

    pub(crate) fn is_cached(&self) -> bool {
        matches!(self.origin, Some(Source::Conda | Source::Registry))
    }

    fn is(&self, address: &Address) -> bool {
        self.name == address.name() && self.namespace == address.namespace()
    }
}

impl fmt::Display for Installed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (Address::new(&self.namespace, &self.name), &self.version) {
            (Ok(address), Some(version)) => write!(f, "{address}@{version}"),
            _ => self.binary.display().fmt(f),
        }
    }
}

/// The binary that `spec` names, fetched if need be. `source` forces one source.
pub fn locate(spec: &ProviderSpec, source: Option<Source>) -> Result<Installed> {
    let (address, version) = match spec {
        ProviderSpec::Path(path) => return binary::at(path),
        ProviderSpec::Published(address, Release::Exact(version)) => (address, version.clone()),
        ProviderSpec::Published(address, Release::Latest) => (address, latest(address, source)?),
    };
    let copies = || -> Result<Vec<_>> {
        let found = whole_or_not(source)?.into_iter();
        Ok(found.filter(|it| it.is(address) && it.version.as_ref() == Some(&version)).collect())
    };
    let found = copies()?;
    if let Some(whole) = found.iter().find(|it| !it.is_damaged()) {
        return Ok(whole.clone());
    }
    if let Some(damaged) = found.first() {
        terminal::note(format_args!("note: the cached copy of {damaged} is damaged"));
    }
    let Some(remotes) = Remotes::choose(address, source)? else {
        return Err(not_on_disk(format_args!("{address}@{version}"), source));
    };
    let cache = Cache::open()?;
    let download = cache.new_download()?;
    // Another process may have fetched it while this one waited for the lock.
    for copy in copies()? {
        if !copy.is_damaged() {
            return Ok(copy);
        }
        cache.remove(&download, &copy)?;
    }
    let (file, origin) = remotes.fetch(address, &version, download.path())?;
    cache.insert(&download, &file, address, version, origin)
}

/// Versions that [`locate`] can give from `source`, oldest first, without pre-releases. The registry
/// is not asked if conda-forge has the provider and there are `enough` without it.
pub fn versions(
    address: &Address,
    source: Option<Source>,
    enough: impl Fn(&BTreeSet<Version>) -> bool,
) -> Result<Vec<Version>> {
    let local = on_disk(source)?.into_iter().filter(|it| it.is(address));
    let mut versions: BTreeSet<_> = local.filter_map(|it| it.version).collect();
    if let Some(remotes) = Remotes::choose(address, source)? {
        let download = Cache::open()?.new_download()?;
        remotes.add_versions(address, &mut versions, enough, download.path())?;
    } else if versions.is_empty() {
        return Err(not_on_disk(address, source));
    }
    Ok(versions.into_iter().filter(|version| version.pre.is_empty()).collect())
}

/// The providers that `source` gives without a download, in the order of preference.
pub fn on_disk(source: Option<Source>) -> Result<Vec<Installed>> {
    Ok(whole_or_not(source)?.into_iter().filter(|it| !it.is_damaged()).collect())
}

/// What [`on_disk`] gives, and the damaged providers too.
pub(crate) fn whole_or_not(source: Option<Source>) -> Result<Vec<Installed>> {
    if source == Some(Source::Terraform) {
        return Ok(plugins::installed());
    }
    let mut found = Cache::open()?.installed();
    match source {
        None => found.extend(plugins::installed()),
        Some(Source::Cache) => {}
        Some(_) => found.retain(|it| it.origin == source),
    }
    Ok(found)
}

/// Deletes those of `providers` that are in the tool's own cache, and whatever killed fetches left.
/// A provider that is running keeps running.
pub fn remove(providers: &[Installed]) -> Result<()> {
    let cache = Cache::open()?;
    let download = cache.new_download()?;
    providers.iter().try_for_each(|provider| cache.remove(&download, provider))
}

fn latest(address: &Address, source: Option<Source>) -> Result<Version> {
    versions(address, source, |_| true)?.pop().ok_or_else(|| {
        Error::Usage(format!("{address} has only pre-releases; name one in place of `latest`"))
    })
}

fn not_on_disk(what: impl fmt::Display, source: Option<Source>) -> Error {
    let place = match source {
        Some(Source::Terraform) => "Terraform's or OpenTofu's plugin caches",
        _ => "permadiff's cache",
    };
    Error::Environment(format!("{what} is not in {place}; leave out `--source` to download it"))
}
