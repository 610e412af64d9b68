//! The release of a provider that a user's configuration calls for.

use super::plugins::PUBLIC_HOSTS;
use super::{Address, Installed, ProviderSpec, Release, Source, constraint};
use permadiff_common::terminal::{self, inert};
use permadiff_common::{Error, Result};
use semver::Version;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

/// What decides the release, in this order: `--provider`, the lock file, the constraints.
#[derive(Clone, Copy)]
pub(crate) struct Wanted<'a> {
    pub(crate) given: Option<&'a ProviderSpec>,
    /// The versions in the lock file, by `NAMESPACE/NAME`.
    pub(crate) locked: &'a BTreeMap<String, Version>,
    pub(crate) source: Option<Source>,
    pub(crate) may_download: bool,
    /// What earlier questions gave, so that each note is printed and each download tried once.
    pub(crate) answers: &'a RefCell<HashMap<String, Result<(ProviderSpec, Installed)>>>,
}

impl Wanted<'_> {
    /// The provider with this source address, fetched if need be and allowed.
    pub(crate) fn locate(
        &self,
        source: &str,
        constraints: &[String],
    ) -> Result<(ProviderSpec, Installed)> {
        let (host, address) = match source.split_once('/') {
            Some((host, address)) if address.contains('/') => (Some(host), address),
            _ => (None, source),
        };
        let address: Address = address.parse().map_err(Error::Usage)?;
        let is_public = host.is_none_or(|host| PUBLIC_HOSTS.contains(&host));
        if let Some(given) = self.given_for(&address) {
            return self.exactly(given);
        }
        if !is_public {
            return Err(Error::Environment(format!("{source} is in no public registry")));
        }
        let (locked, constraint) = (self.locked.get(&address.source()), constraints.join(", "));
        let question = format!("{address} {locked:?} {constraint}");
        if let Some(answer) = self.answers.borrow().get(&question) {
            return answer.clone();
        }
        let answer = self.version(&address, locked, &constraint).and_then(|version| {
            self.exactly(&ProviderSpec::Published(address, Release::Exact(version)))
        });
        self.answers.borrow_mut().insert(question, answer.clone());
        answer
    }

    /// The provider that `spec` names, whichever provider that is.
    pub(crate) fn exactly(&self, spec: &ProviderSpec) -> Result<(ProviderSpec, Installed)> {
        let mut answers = self.answers.borrow_mut();
        answers.entry(spec.to_string()).or_insert_with(|| self.fetch(spec)).clone()
    }

    /// `--provider`, if it names this provider. A file with no telling name stands for AWS's.
    fn given_for(&self, address: &Address) -> Option<&ProviderSpec> {
        self.given.filter(|given| match given {
            ProviderSpec::Published(own, _) => own.name() == address.name(),
            ProviderSpec::Path(path) => {
                let file = path.file_name().unwrap_or_default().to_string_lossy();
                let name = file.strip_prefix(super::binary::PREFIX).unwrap_or("aws");
                name.split('_').next() == Some(address.name())
            }
        })
    }

    fn version(
        &self,
        address: &Address,
        locked: Option<&Version>,
        constraint: &str,
    ) -> Result<Version> {
        if let Some(version) = locked.cloned().or_else(|| constraint::exact(constraint)) {
            note(&format!("using {address}@{version}, which your configuration pins"));
            return Ok(version);
        }
        if constraint::allows(constraint, &Version::new(0, 0, 0)).is_none() {
            return Err(Error::Usage(format!("{constraint:?} is no version constraint")));
        }
        let is_allowed = |it: &Version| constraint::allows(constraint, it) == Some(true);
        if let ProviderSpec::Published(own, Release::Exact(pinned)) = ProviderSpec::default()
            && own == *address
            && is_allowed(&pinned)
        {
            return Ok(pinned);
        }
        let on_disk = super::on_disk(self.source)?.into_iter().filter(|it| it.is(address));
        let mut version = on_disk.filter_map(|it| it.version).filter(is_allowed).max();
        if version.is_none() && self.may_download {
            let offered = super::versions(address, self.source, |all| all.iter().any(is_allowed))?;
            version = offered.into_iter().rfind(is_allowed);
        }
        let meeting =
            if constraint.is_empty() { String::new() } else { format!(" that meets {constraint}") };
        let version = version.ok_or_else(|| {
            let why = if self.may_download { "" } else { " without a download" };
            Error::Environment(format!("no release of {address}{meeting} can be had{why}"))
        })?;
        note(&format!("no lock file pins {address}, so {version} is used, a release{meeting}"));
        Ok(version)
    }

    fn fetch(&self, spec: &ProviderSpec) -> Result<(ProviderSpec, Installed)> {
        if let ProviderSpec::Published(address, release) = spec {
            let is_it = |it: &Installed| {
                it.is(address) && it.version.clone().map(Release::Exact).as_ref() == Some(release)
            };
            if !super::on_disk(self.source)?.iter().any(is_it) {
                if !self.may_download {
                    let cause =
                        format!("{spec} is not on this machine, and --no-download is given");
                    return Err(Error::Environment(cause));
                }
                if !matches!(self.source, Some(Source::Cache | Source::Terraform)) {
                    note(&format!(
                        "{spec} must be downloaded, which takes over 1 GB of disk for a large \
                         cloud; --no-download forbids that"
                    ));
                }
            }
        }
        let installed = super::locate(spec, self.source)?;
        Ok((spec.pinned_to(&installed), installed))
    }
}

fn note(text: &str) {
    terminal::note(format_args!("note: {}", inert(text)));
}
