//! Finds the release that fixed or introduced one finding.

mod search;

pub(crate) use search::Boundary;

use crate::cases::Cases;
use crate::format::{OnVersion, ReportedFinding, TriedVersion};
use crate::providers::{self, Address, Installed, ProviderSpec, Release, Source};
use crate::run::Found;
use crate::targets::Targets;
use permadiff_common::terminal::{self, inert};
use permadiff_common::{Error, Result, interrupt};
use permadiff_engine::Fault;
use search::MOST_SKIPS;
use semver::Version;
use std::cell::Cell;

pub(crate) struct Bisection {
    /// The finding that was followed, masked.
    pub(crate) finding: ReportedFinding,
    pub(crate) oldest_has_it: bool,
    /// Where it comes or goes; nothing if both ends have it.
    pub(crate) boundary: Option<Boundary>,
    /// Each version that was tried, in order.
    pub(crate) steps: Vec<TriedVersion>,
}

/// Tries the cases on the releases of its provider.
pub(crate) struct Bisector<'a> {
    cases: &'a Cases,
    address: Address,
    /// Whether the versions that it fetches stay in the cache.
    keep: bool,
    /// The last failure of the machine or the source.
    failure: Cell<Option<String>>,
}

/// A provider that is removed from the cache on drop, if this bisection put it there.
pub(crate) struct Fetched(Installed, bool);

impl Drop for Fetched {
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

/// One version, running. The targets come first, so that they stop before its binary goes.
struct Started {
    targets: Targets,
    _provider: Fetched,
}

impl<'a> Bisector<'a> {
    pub(crate) fn new(cases: &'a Cases, keep: bool) -> Result<Self> {
        Ok(Self { cases, address: cases.address()?, keep, failure: Cell::default() })
    }

    /// Fetches `version`, which then stays in the cache at least until the result is dropped.
    pub(crate) fn hold(&self, version: &Version) -> Result<Fetched> {
        Ok(Fetched(self.cases.locate(&self.spec(version))?, self.keep))
    }

    fn spec(&self, version: &Version) -> ProviderSpec {
        ProviderSpec::Published(self.address.clone(), Release::Exact(version.clone()))
    }

    pub(crate) fn probe(&self, version: &Version, findings: &[&Found]) -> Result<Vec<OnVersion>> {
        match self.start(version)? {
            Ok(one) => findings.iter().map(|finding| self.probe_one(&one, finding)).collect(),
            Err(reason) => Ok(vec![OnVersion::Skipped(reason); findings.len()]),
        }
    }

    fn probe_one(&self, version: &Started, found: &Found) -> Result<OnVersion> {
        self.cases.probe(&version.targets, found, None).map(OnVersion::from)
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
                Ends::Skipped(end, reason) => {
                    let version = versions.remove(end * last);
                    record(&mut steps, &version, OnVersion::Skipped(reason));
                }
            }
        };
        record(&mut steps, &versions[0], oldest.clone());
        record(&mut steps, &versions[versions.len() - 1], newest.clone());

        let at_hand =
            providers::on_disk(source)?.into_iter().filter(|it| it.name == self.address.name());
        let at_hand: Vec<Version> = at_hand.filter_map(|it| it.version).collect();
        let probe = |version: &Version| {
            let presence = self.probe(version, &[&finding])?.remove(0);
            record(&mut steps, version, presence.clone());
            Ok(presence)
        };
        let boundary = (oldest != newest)
            .then(|| search::narrow(&versions, &oldest, &at_hand, probe))
            .transpose()?;
        let finding = finding.reported;
        Ok(Some(Bisection { finding, oldest_has_it: oldest == OnVersion::With, boundary, steps }))
    }

    /// Picks the finding to follow: the most harmful of those that only one end has.
    fn ends(&self, oldest: &Version, newest: &Version) -> Result<Ends> {
        let mut started = Vec::new();
        for (end, version) in [oldest, newest].into_iter().enumerate() {
            match self.start(version)? {
                Ok(one) => started.push(one),
                Err(reason) => return Ok(Ends::Skipped(end, reason)),
            }
        }
        let (mut judged, mut refusals) = (Vec::new(), Vec::new());
        for (end, one) in started.iter().enumerate() {
            let findings = match self.cases.findings(&one.targets, false) {
                Err(Error::Usage(refusal)) => {
                    refusals.push((end, refusal));
                    continue;
                }
                other => other?,
            };
            for finding in findings {
                let mut both = [OnVersion::With, OnVersion::With];
                both[1 - end] = self.probe_one(&started[1 - end], &finding)?;
                judged.push((finding, both));
            }
        }
        let rank = |both: &[OnVersion; 2]| match both {
            [OnVersion::With, OnVersion::With] => 2,
            [OnVersion::Skipped(_), _] | [_, OnVersion::Skipped(_)] => 1,
            _ => 0,
        };
        judged.sort_by_key(|(finding, both)| (rank(both), finding.reported.harm()));
        let mut judged = judged.into_iter();
        let Some((finding, both)) = judged.next() else {
            return match (refusals.pop(), refusals.is_empty()) {
                (None, _) => Ok(Ends::Clean),
                (Some((end, refusal)), true) => Ok(Ends::Skipped(end, refusal)),
                (Some((_, refusal)), false) => Err(Error::Usage(refusal)),
            };
        };
        if let [OnVersion::Skipped(reason), _] | [_, OnVersion::Skipped(reason)] = &both {
            return Ok(Ends::Skipped(usize::from(both[0] == OnVersion::With), reason.clone()));
        }
        terminal::note(format_args!("following {}", finding.reported.id));
        for (other, _) in judged.filter(|(_, both)| rank(both) == 0) {
            terminal::note(format_args!(
                "note: the ends also differ in {0}; follow it with --finding {0}",
                other.reported.id
            ));
        }
        Ok(Ends::Judged(Box::new(finding), both))
    }

    /// Fetches and starts `version`, or says why it cannot be had or will not run.
    fn start(&self, version: &Version) -> Result<Result<Started, String>> {
        let one = self.hold(version).and_then(|provider| {
            Ok(Started { targets: self.cases.start(&self.spec(version))?, _provider: provider })
        });
        if interrupt::requested() {
            return Err(Fault::Interrupted.into());
        }
        // A version's own failure names it. One that comes twice alike would come for them all.
        if let Err(Error::Environment(failure)) = &one
            && self.failure.replace(Some(failure.clone())).as_ref() == Some(failure)
        {
            return Err(Error::Environment(failure.clone()));
        }
        match self.cases.backend_failure() {
            Some(failure) => Err(Error::Environment(failure)),
            None => Ok(one.map_err(|error| error.to_string())),
        }
    }
}

enum Ends {
    /// Neither has a finding.
    Clean,
    /// The oldest (0) or the newest (1) cannot tell, for this reason.
    Skipped(usize, String),
    /// A finding, with what the oldest and the newest say of it.
    Judged(Box<Found>, [OnVersion; 2]),
}

fn record(steps: &mut Vec<TriedVersion>, version: &Version, presence: OnVersion) {
    terminal::note(inert(&format!("  {version:9} {presence}")));
    steps.push(TriedVersion { version: version.clone(), result: presence });
}
