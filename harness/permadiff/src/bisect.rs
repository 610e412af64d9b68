//! Finds the release that fixed or introduced one finding.

mod search;

pub(crate) use search::Boundary;

use crate::error::{Error, Result};
use crate::interrupt;
use crate::providers::{self, Address, Installed, ProviderSpec, Release, Source};
use crate::specimen::{Presence, Specimen, Stand};
use crate::terminal::{self, inert};
use permadiff_core::finding::Finding;
use permadiff_core::lab::Fault;
use search::MOST_SKIPS;
use semver::Version;
use serde::Serialize;
use std::cell::Cell;

/// One version that was tried.
#[derive(Serialize)]
pub(crate) struct Step {
    pub(crate) version: Version,
    #[serde(flatten)]
    pub(crate) presence: Presence,
}

/// What a bisection found out.
pub(crate) struct Bisection {
    /// The finding that was followed, masked.
    pub(crate) finding: Finding,
    /// Whether the oldest version has it.
    pub(crate) oldest_has_it: bool,
    /// Where it comes or goes; nothing if both ends have it.
    pub(crate) boundary: Option<Boundary>,
    /// Each version that was tried, in order.
    pub(crate) steps: Vec<Step>,
}

/// Tries a specimen on the releases of its provider.
pub(crate) struct Bisector<'a> {
    specimen: &'a Specimen,
    address: Address,
    /// Whether the versions that it fetches stay in the cache.
    keep: bool,
    /// The last failure of the machine or the source.
    failure: Cell<Option<String>>,
}

/// A provider that is removed from the cache on drop, if this bisection put it there.
struct Borrowed(Installed, bool);

impl Drop for Borrowed {
    fn drop(&mut self) {
        let Self(provider, keep) = self;
        if provider.fetched
            && !*keep
            && let Err(cause) = providers::remove(std::slice::from_ref(provider))
        {
            terminal::note(inert(&format!("{provider} stays in the cache: {cause}")));
        }
    }
}

/// One version, running. The stand comes first, so that it stops before its binary goes.
struct Visit<'a> {
    stand: Stand<'a>,
    _provider: Borrowed,
}

impl<'a> Bisector<'a> {
    pub(crate) fn new(specimen: &'a Specimen, keep: bool) -> Result<Self> {
        Ok(Self { specimen, address: specimen.address()?, keep, failure: Cell::default() })
    }

    /// What `version` says of each of `findings`.
    pub(crate) fn probe(&self, version: &Version, findings: &[Finding]) -> Result<Vec<Presence>> {
        match self.visit(version)? {
            Ok(visit) => findings.iter().map(|finding| visit.stand.probe(finding)).collect(),
            Err(reason) => Ok(vec![Presence::Skipped(reason); findings.len()]),
        }
    }

    /// Follows a finding through `versions`, oldest first; nothing if neither end has one.
    pub(crate) fn run(
        &self,
        mut versions: Vec<Version>,
        source: Option<Source>,
    ) -> Result<Option<Bisection>> {
        let mut steps = Vec::new();
        let (finding, oldest, newest) = loop {
            if versions.len() < 2 || steps.len() >= MOST_SKIPS {
                return Err(Error::Environment(format!(
                    "fewer than two versions of {} in the range could be tried",
                    self.address
                )));
            }
            let last = versions.len() - 1;
            match self.ends(&versions[0], &versions[last])? {
                Ends::Clean => return Ok(None),
                Ends::Judged(finding, [oldest, newest]) => break (*finding, oldest, newest),
                Ends::Mute(end, reason) => {
                    let version = versions.remove(end * last);
                    record(&mut steps, &version, Presence::Skipped(reason));
                }
            }
        };
        record(&mut steps, &versions[0], oldest.clone());
        record(&mut steps, &versions[versions.len() - 1], newest.clone());

        let at_hand =
            providers::on_disk(source)?.into_iter().filter(|it| it.name == self.address.name());
        let at_hand: Vec<Version> = at_hand.filter_map(|it| it.version).collect();
        let probe = |version: &Version| {
            let presence = self.probe(version, std::slice::from_ref(&finding))?.remove(0);
            record(&mut steps, version, presence.clone());
            Ok(presence)
        };
        let boundary = (oldest != newest)
            .then(|| search::narrow(&versions, &oldest, &at_hand, probe))
            .transpose()?;
        let finding = self.specimen.masked(&finding);
        Ok(Some(Bisection { finding, oldest_has_it: oldest == Presence::With, boundary, steps }))
    }

    /// Picks the finding to follow: the most harmful of those that only one end has.
    fn ends(&self, oldest: &Version, newest: &Version) -> Result<Ends> {
        let mut visits = Vec::new();
        for (end, version) in [oldest, newest].into_iter().enumerate() {
            match self.visit(version)? {
                Ok(visit) => visits.push(visit),
                Err(reason) => return Ok(Ends::Mute(end, reason)),
            }
        }
        let (mut judged, mut refusals) = (Vec::new(), Vec::new());
        for (end, visit) in visits.iter().enumerate() {
            let findings = match self.specimen.findings(&visit.stand) {
                Err(Error::Usage(refusal)) => {
                    refusals.push((end, refusal));
                    continue;
                }
                other => other?,
            };
            for finding in findings {
                let mut both = [Presence::With, Presence::With];
                both[1 - end] = visits[1 - end].stand.probe(&finding)?;
                judged.push((finding, both));
            }
        }
        let rank = |both: &[Presence; 2]| match both {
            [Presence::With, Presence::With] => 2,
            [Presence::Skipped(_), _] | [_, Presence::Skipped(_)] => 1,
            _ => 0,
        };
        judged.sort_by_key(|(finding, both)| (rank(both), finding.harm()));
        let mut judged = judged.into_iter();
        let Some((finding, both)) = judged.next() else {
            return match (refusals.pop(), refusals.is_empty()) {
                (None, _) => Ok(Ends::Clean),
                (Some((end, refusal)), true) => Ok(Ends::Mute(end, refusal)),
                (Some((_, refusal)), false) => Err(Error::Usage(refusal)),
            };
        };
        if let [Presence::Skipped(reason), _] | [_, Presence::Skipped(reason)] = &both {
            return Ok(Ends::Mute(usize::from(both[0] == Presence::With), reason.clone()));
        }
        terminal::note(format_args!("following {}", finding.id));
        for (other, _) in judged.filter(|(_, both)| rank(both) == 0) {
            terminal::note(format_args!(
                "note: the ends also differ in {0}; follow it with --finding {0}",
                other.id
            ));
        }
        Ok(Ends::Judged(Box::new(finding), both))
    }

    /// Fetches and starts `version`, or says why it cannot be had or will not run.
    fn visit(&self, version: &Version) -> Result<Result<Visit<'a>, String>> {
        let spec = ProviderSpec::Published(self.address.clone(), Release::Exact(version.clone()));
        let visit = self.specimen.locate(&spec).and_then(|installed| {
            let provider = Borrowed(installed, self.keep);
            Ok(Visit { stand: self.specimen.on(&provider.0, None)?, _provider: provider })
        });
        if interrupt::requested() {
            return Err(Fault::Interrupted.into());
        }
        // A version's own failure names it. One that comes twice alike would come for them all.
        if let Err(Error::Environment(failure)) = &visit
            && self.failure.replace(Some(failure.clone())).as_ref() == Some(failure)
        {
            return Err(Error::Environment(failure.clone()));
        }
        match self.specimen.trouble() {
            Some(trouble) => Err(Error::Environment(trouble)),
            None => Ok(visit.map_err(|error| error.to_string())),
        }
    }
}

/// What the two ends of a range say.
enum Ends {
    /// Neither has a finding.
    Clean,
    /// The oldest (0) or the newest (1) cannot tell, for this reason.
    Mute(usize, String),
    /// A finding, with what the oldest and the newest say of it.
    Judged(Box<Finding>, [Presence; 2]),
}

fn record(steps: &mut Vec<Step>, version: &Version, presence: Presence) {
    terminal::note(inert(&format!("  {version:9} {presence}")));
    steps.push(Step { version: version.clone(), presence });
}
