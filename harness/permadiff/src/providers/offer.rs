//! The releases of one provider that a source lists.

use super::Address;
use semver::Version;
use std::collections::BTreeMap;

pub(super) struct Offer {
    releases: BTreeMap<Version, Offered>,
    /// What the source says of the provider, such as that it has moved.
    pub(super) warnings: Vec<String>,
}

pub(super) struct Offered {
    /// The version as the source writes it, which may be with a `v`.
    pub(super) spelling: String,
    /// The build that this machine needs, if there is none, as in "for linux_arm64".
    pub(super) lack: Option<String>,
}

impl Offer {
    pub(super) fn new(releases: impl Iterator<Item = Offered>, warnings: Vec<String>) -> Self {
        let by_version = |release: Offered| {
            Some((release.spelling.trim_start_matches('v').parse().ok()?, release))
        };
        Self { releases: releases.filter_map(by_version).collect(), warnings }
    }

    /// The versions that this machine can run, oldest first.
    pub(super) fn versions(&self) -> impl DoubleEndedIterator<Item = &Version> {
        self.releases.iter().filter(|(_, it)| it.lack.is_none()).map(|(version, _)| version)
    }

    /// How the source spells `version`. The error completes "SOURCE has no ...".
    pub(super) fn spelling(&self, address: &Address, version: &Version) -> Result<&str, String> {
        let build = match self.releases.get(version) {
            Some(Offered { spelling, lack: None }) => return Ok(spelling),
            Some(Offered { lack: Some(lack), .. }) => format!(" {lack}"),
            None => String::new(),
        };
        match self.missing_provider(address) {
            Some(missing) => Err(missing),
            None => Err(format!("{address}@{version}{build} (nearest: {})", self.nearest(version))),
        }
    }

    /// What completes "SOURCE has no ...", if it has no version that this machine can run.
    pub(super) fn missing_provider(&self, address: &Address) -> Option<String> {
        if self.versions().next().is_some() {
            return None;
        }
        Some(match self.releases.values().next_back().and_then(|it| it.lack.as_ref()) {
            Some(lack) => format!("provider {} {lack}", address.source()),
            None => format!("provider {}", address.source()),
        })
    }

    /// Up to two versions on either side of `wanted`.
    fn nearest(&self, wanted: &Version) -> String {
        let mut nearest: Vec<_> = self.versions().rev().filter(|it| *it < wanted).take(2).collect();
        nearest.reverse();
        nearest.extend(self.versions().filter(|it| *it > wanted).take(2));
        nearest.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
    }
}
