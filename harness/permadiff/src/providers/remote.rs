//! The choice of where to download from, and what to say when it lacks a release.

use super::registry::Registry;
use super::{Address, Source, conda};
use permadiff_common::conda::Conda;
use permadiff_common::{Error, Result, waiting};
use semver::Version;
use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

/// A source that downloads. One never falls back on the other, so the user knows who is contacted.
pub(super) enum Remote {
    Conda(Conda),
    Registry(Registry),
}

impl Remote {
    /// `None` if `source` allows no download.
    pub(super) fn choose(address: &Address, source: Option<Source>) -> Result<Option<Self>> {
        let conda = match source {
            Some(Source::Cache | Source::Terraform) => return Ok(None),
            Some(Source::Registry) => None,
            Some(Source::Conda) => Some(Conda::on_path().ok_or_else(|| {
                Error::Environment(format!(
                    "cannot download {address} from conda-forge: none of micromamba, mamba and \
                     conda is on PATH; install one, or use `--source registry`"
                ))
            })?),
            None => Conda::on_path(),
        };
        match conda {
            // conda-forge itself files every provider under `hashicorp`.
            Some(_) if !address.has_usual_namespace() && address.namespace() != "hashicorp" => {
                Err(Error::Usage(format!(
                    "conda-forge's packages name no publisher, so it cannot give {address}; \
                 use `--source registry`"
                )))
            }
            Some(conda) => Ok(Some(Self::Conda(conda))),
            None => Ok(Some(Self::Registry(Registry::from_environment()?))),
        }
    }

    pub(super) fn source(&self) -> Source {
        match self {
            Self::Conda(_) => Source::Conda,
            Self::Registry(_) => Source::Registry,
        }
    }

    /// The versions on offer, of which there is at least one.
    pub(super) fn versions(&self, address: &Address, scratch: &Path) -> Result<BTreeSet<Version>> {
        let _progress = waiting::progress("listing versions", None);
        let listed = match self {
            Self::Conda(client) => conda::versions(client, address, scratch)?,
            Self::Registry(registry) => registry.versions(address)?,
        };
        let versions: BTreeSet<_> = listed.iter().filter_map(|text| text.parse().ok()).collect();
        if versions.is_empty() {
            let name = address.source();
            return Err(self.lacks(format_args!("provider {name}")));
        }
        Ok(versions)
    }

    /// Downloads a release, and returns its executable, which is somewhere in `scratch`.
    pub(super) fn fetch(
        &self,
        address: &Address,
        version: &Version,
        scratch: &Path,
    ) -> Result<PathBuf> {
        let offered = self.versions(address, scratch)?;
        if !offered.contains(version) {
            let nearest = nearest(&offered, version);
            return Err(self.lacks(format_args!("{address}@{version} (nearest: {nearest})")));
        }
        match self {
            Self::Conda(client) => conda::fetch(client, address, version, scratch),
            Self::Registry(registry) => registry.fetch(address, version, scratch),
        }
    }

    fn lacks(&self, what: fmt::Arguments) -> Error {
        Error::Usage(match self {
            Self::Conda(_) => {
                format!("{self} has no {what}; `--source registry` asks the provider registry")
            }
            Self::Registry(_) => format!("{self} has no {what}"),
        })
    }
}

/// Up to two versions on either side of `wanted`.
fn nearest(offered: &BTreeSet<Version>, wanted: &Version) -> String {
    let mut nearest: Vec<_> = offered.range(..wanted).rev().take(2).collect();
    nearest.reverse();
    nearest.extend(offered.range(wanted..).take(2));
    nearest.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Conda(_) => f.write_str("conda-forge"),
            Self::Registry(registry) => registry.fmt(f),
        }
    }
}
