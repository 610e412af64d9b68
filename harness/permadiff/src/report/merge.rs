//! Several reports as one: the shards of a run, or runs on several versions.

mod ids;
mod types;

use super::scenarios;
use crate::format::Outcome;
use crate::format::ReportedFinding;
use crate::format::ReportedStats;
use crate::format::{MergedRun, Report, Seen, Shard};
use permadiff_engine::violation::Symptom;
use semver::Version;
use std::collections::BTreeSet;

impl Seen {
    pub(super) fn of(finding: &ReportedFinding) -> (String, Self) {
        let seconds = finding.first_seen.map(|seen| seen.seconds);
        (finding.id.clone(), Self { evidence: finding.evidence, seconds })
    }
}

impl MergedRun {
    /// What was tested and against what, in the order of names and then of versions.
    pub(super) fn setting(&self) -> impl Ord + use<> {
        let (name, version) = self.provider.rsplit_once('@').unwrap_or((&self.provider, ""));
        let version = Version::parse(version).ok();
        (name.to_owned(), version, self.provider.clone(), self.backend.clone(), self.image.clone())
    }

    /// The provider without its version, or the path of a binary.
    pub(crate) fn provider_name(&self) -> &str {
        self.provider.rsplit_once('@').map_or(&self.provider, |(name, _)| name)
    }

    /// How it saw `finding`, on each type on which it did.
    pub(crate) fn sightings<'a>(
        &'a self,
        finding: &'a ReportedFinding,
    ) -> impl Iterator<Item = &'a Seen> {
        finding.ids().filter_map(|id| self.found.get(id))
    }

    /// Whether both are of one run, though perhaps two shards of it.
    fn is_sibling(&self, other: &Self) -> bool {
        self.setting() == other.setting() && self.seed == other.seed
    }

    fn repeats(&self, other: &Self) -> bool {
        self.is_sibling(other)
            && (self.shard, &self.scenarios, &self.unfinished)
                == (other.shard, &other.scenarios, &other.unfinished)
            && ReportedStats { seconds: other.stats.seconds, ..self.stats.clone() } == other.stats
            && self.found.keys().eq(other.found.keys())
    }

    fn title(&self) -> String {
        let seed = self.seed.map(|seed| format!(" with seed {seed}")).unwrap_or_default();
        match &*self.provider {
            "" => "scenarios".to_owned(),
            provider => format!("{provider} on {}{seed}", self.backend),
        }
    }
}

impl Report {
    /// One report of all that `parts` checked and found. A run that is given twice counts once.
    pub fn merge(mut parts: Vec<Self>) -> Self {
        Self::share_ids(&mut parts);
        parts.sort_by_cached_key(|part| part.runs().iter().map(MergedRun::setting).max());
        let mut runs: Vec<MergedRun> = Vec::new();
        for run in parts.iter().flat_map(Self::runs) {
            if !runs.iter().any(|other| other.repeats(&run)) {
                runs.push(run);
            }
        }
        runs.sort_by_cached_key(|run| (run.setting(), run.seed, run.shard));

        let mut merged = Self::new(
            distinct(runs.iter().map(|run| &*run.provider)).join(", "),
            distinct(runs.iter().map(|run| &*run.backend)).join(", "),
        );
        merged.seed = common(runs.iter().map(|run| run.seed));
        merged.provider_source = common(parts.iter().map(|part| part.provider_source.clone()));
        merged.against = common(parts.iter().map(|part| part.against.clone()));
        merged.image = common(runs.iter().map(|run| run.image.clone()));
        for run in &runs {
            add(&mut merged.stats, &run.stats);
        }
        let left_out = BTreeSet::from_iter(parts.iter().flat_map(|part| &part.left_out));
        let left_out = left_out.into_iter().filter(|name| !merged.stats.types.contains_key(*name));
        merged.left_out = left_out.cloned().collect();
        let gaps = gaps(&runs);
        merged.unfinished = (!gaps.is_empty()).then(|| gaps.join("\n"));
        merged.runs = runs;
        let mut outcomes = std::collections::HashSet::new();
        for part in parts {
            let is_news =
                |it: &Outcome| outcomes.insert((scenarios::name(it), scenarios::status(it)));
            merged.scenarios.extend(part.scenarios.into_iter().filter(is_news));
            for unconfirmed in part.unconfirmed {
                if !merged.unconfirmed.contains(&unconfirmed) {
                    merged.unconfirmed.push(unconfirmed);
                }
            }
            for finding in part.findings {
                merged.absorb(finding);
            }
            merged.suspects.extend(part.suspects);
        }
        merged.tidy_suspects();
        merged
    }

    /// Adds `finding`, unless one with its id is there that is more of a reason to fail.
    pub fn absorb(&mut self, finding: ReportedFinding) {
        let weight = |it: &ReportedFinding| {
            // Two shards may have met a bug with values that do more or less harm.
            let harm = match it.symptom {
                _ if it.is_of_task_definition() => None,
                Symptom::PerpetualDiff { replaces } => Some((true, replaces)),
                Symptom::OneOffDiff { replaces } => Some((false, replaces)),
                _ => None,
            };
            (it.fails(false), it.fails(true), it.is_firm(), it.evidence, harm)
        };
        let is_same = |other: &ReportedFinding| finding.ids().any(|id| *id == other.id);
        if !self.findings.iter().any(|it| is_same(it) && weight(it) > weight(&finding)) {
            self.findings.retain(|other| !is_same(other));
            self.insert(finding);
        }
    }

    pub(super) fn runs(&self) -> Vec<MergedRun> {
        if !self.runs.is_empty() {
            return self.runs.clone();
        }
        let of_scenarios = self.scenario_runs();
        if !of_scenarios.is_empty() {
            return of_scenarios;
        }
        vec![MergedRun {
            provider: self.provider.clone(),
            backend: self.backend.clone(),
            image: self.image.clone(),
            seed: self.seed,
            shard: self.shard,
            scenarios: Vec::new(),
            stats: self.stats.clone(),
            unfinished: self.unfinished.clone(),
            found: self.findings.iter().map(Seen::of).collect(),
        }]
    }
}

/// A line for each run that did not end, and for each that lacks shards.
pub(super) fn gaps(runs: &[MergedRun]) -> Vec<String> {
    let mut lines = Vec::new();
    for run in runs {
        let shard = run.shard.map(|shard| format!(", shard {shard}")).unwrap_or_default();
        lines.extend(run.unfinished.iter().map(|why| format!("{}{shard}: {why}", run.title())));
        let is_here =
            |shard: &Shard| runs.iter().any(|it| it.shard == Some(*shard) && it.is_sibling(run));
        let missing = run.shard.into_iter().flat_map(Shard::siblings).filter(|it| !is_here(it));
        let missing: Vec<String> = missing.map(String::from).collect();
        match &missing[..] {
            [] => {}
            [one] => lines.push(format!("{}: shard {one} is missing", run.title())),
            _ => lines.push(format!("{}: shards {} are missing", run.title(), missing.join(", "))),
        }
    }
    distinct(lines.iter().map(String::as_str)).into_iter().map(str::to_owned).collect()
}

fn add(total: &mut ReportedStats, part: &ReportedStats) {
    let add = |total: &mut u64, part: u64| *total = total.saturating_add(part);
    add(&mut total.cases, part.cases);
    add(&mut total.rejected, part.rejected);
    add(&mut total.unreproduced, part.unreproduced);
    total.seconds += part.seconds;
    types::add(&mut total.types, &part.types);
    for (law, n) in &part.checked {
        add(total.checked.entry(*law).or_default(), *n);
    }
    for (path, cases) in &part.attributes {
        add(total.attributes.entry(path.clone()).or_default(), *cases);
    }
    for (law, reasons) in &part.skipped {
        for (reason, cases) in reasons {
            total.count_skipped(*law, reason, *cases);
        }
    }
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    names.filter(|name| !name.is_empty() && seen.insert(*name)).collect()
}

pub(crate) fn common<T: PartialEq>(mut values: impl Iterator<Item = Option<T>>) -> Option<T> {
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)?
}
