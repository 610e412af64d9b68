//! The sources that download, and the way from one that lacks a release to the next.

use super::offer::{Offer, Offered};
use super::registry::Registry;
use super::{Address, Source, conda};
use permadiff_common::conda::Conda;
use permadiff_common::terminal::{self, inert};
use permadiff_common::{Error, Result, waiting};
use semver::Version;
use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

/// Where a provider may be downloaded from.
///
/// Only what the first source lacks is asked of the next. A source that fails ends the search,
/// since the two have different builds, and a bad connection must not decide which one is tested.
pub(super) struct Remotes {
    first: Option<Remote>,
    last: Remote,
}

enum Remote {
    Conda(Conda),
    Registry(Registry),
}

impl Remotes {
    /// `None` if `source` allows no download.
    pub(super) fn choose(address: &Address, source: Option<Source>) -> Result<Option<Self>> {
        // conda-forge itself files every provider under `hashicorp`.
        let suits_conda = address.has_usual_namespace() || address.namespace() == "hashicorp";
        let registry = || Registry::from_environment().map(Remote::Registry);
        let (first, last) = match source {
            Some(Source::Cache | Source::Terraform) => return Ok(None),
            Some(Source::Registry) => (None, registry()?),
            Some(Source::Conda) if !suits_conda => {
                return Err(Error::Usage(format!(
                    "conda-forge's packages name no publisher, so it cannot give {address}; \
                     use `--source registry`"
                )));
            }
            Some(Source::Conda) => {
                let conda = Conda::on_path().ok_or_else(|| {
                    Error::Environment(format!(
                        "cannot download {address} from conda-forge: none of micromamba, mamba \
                         and conda is on PATH; install one, or use `--source registry`"
                    ))
                })?;
                (None, Remote::Conda(conda))
            }
            None => (Conda::on_path().filter(|_| suits_conda).map(Remote::Conda), registry()?),
        };
        Ok(Some(Self { first, last }))
    }

    /// Adds the versions on offer to `versions`, from as few sources as it takes to have `enough`.
    pub(super) fn add_versions(
        &self,
        address: &Address,
        versions: &mut BTreeSet<Version>,
        enough: impl Fn(&BTreeSet<Version>) -> bool,
        scratch: &Path,
    ) -> Result<()> {
        let mut is_offered = false;
        if let Some(first) = &self.first {
            let offer = first.offer(address, scratch)?;
            is_offered = offer.versions().any(|version| version.pre.is_empty());
            versions.extend(offer.versions().cloned());
            if is_offered && enough(versions) {
                return Ok(());
            }
            self.go_on(first, &format!("suitable release of {address}"));
        }
        let offer = self.last.offer(address, scratch)?;
        versions.extend(offer.versions().cloned());
        match offer.missing_provider(address) {
            Some(missing) if !is_offered => Err(self.last.lacks(&missing)),
            _ => Ok(()),
        }
    }

    /// Downloads a release. Gives its executable, which is somewhere in `scratch`, and its source.
    pub(super) fn fetch(
        &self,
        address: &Address,
        version: &Version,
        scratch: &Path,
    ) -> Result<(PathBuf, Source)> {
        if let Some(first) = &self.first {
            match first.fetch(address, version, scratch)? {
                Ok(fetched) => return Ok(fetched),
                Err(missing) => self.go_on(first, &missing),
            }
        }
        self.last.fetch(address, version, scratch)?.map_err(|missing| self.last.lacks(&missing))
    }

    fn go_on(&self, from: &Remote, missing: &str) {
        terminal::note(format_args!("{from} has no {missing}, so {} is asked", self.last));
    }
}

impl Remote {
    fn offer(&self, address: &Address, scratch: &Path) -> Result<Offer> {
        let _progress = waiting::progress("listing versions", None);
        match self {
            Self::Conda(client) => {
                // A client lists only the builds for this platform.
                let listed = conda::versions(client, address, scratch)?.into_iter();
                Ok(Offer::new(listed.map(|spelling| Offered { spelling, lack: None }), Vec::new()))
            }
            Self::Registry(registry) => registry.offer(address),
        }
    }

    /// The inner error is what this source lacks.
    fn fetch(
        &self,
        address: &Address,
        version: &Version,
        scratch: &Path,
    ) -> Result<Result<(PathBuf, Source), String>> {
        let offer = self.offer(address, scratch)?;
        for warning in &offer.warnings {
            terminal::note(inert(&format!("note: {self} says of {address}: {warning}")));
        }
        let spelling = match offer.spelling(address, version) {
            Ok(spelling) => spelling,
            Err(missing) => return Ok(Err(missing)),
        };
        terminal::note(format_args!("fetching {address}@{version} from {self}"));
        Ok(Ok(match self {
            Self::Conda(client) => {
                (conda::fetch(client, address, version, scratch)?, Source::Conda)
            }
            Self::Registry(it) => (it.fetch(address, spelling, scratch)?, Source::Registry),
        }))
    }

    fn lacks(&self, what: &str) -> Error {
        Error::Usage(match self {
            Self::Conda(_) => {
                format!("{self} has no {what}; `--source registry` asks the provider registry")
            }
            Self::Registry(_) => format!("{self} has no {what}"),
        })
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Conda(_) => f.write_str("conda-forge"),
            Self::Registry(registry) => registry.fmt(f),
        }
    }
}
