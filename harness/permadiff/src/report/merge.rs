//! Several reports as one: the shards of a run, or runs on several versions.

use super::{Report, Shard, scenarios};
use crate::run::Outcome;
use permadiff_core::campaign::Stats;
use permadiff_core::finding::{Evidence, Finding};
use semver::Version;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What a merged report keeps of each run in it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    /// The subject.
    pub provider: String,
    /// The backend's name.
    pub backend: String,
    /// The container image that the backend ran in.
    pub image: Option<String>,
    /// The seed of its cases, if they were generated.
    pub seed: Option<u64>,
    /// Its part of the cases, if they were split.
    pub shard: Option<Shard>,
    /// The scenarios that it ran, if it ran any.
    pub scenarios: Vec<String>,
    /// What it checked.
    pub stats: Stats,
    /// Why it did not reach its end.
    pub unfinished: Option<String>,
    /// What it found, by id.
    pub found: BTreeMap<String, Seen>,
}

/// A finding, as one run saw it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Seen {
    /// What it rested on there.
    pub evidence: Evidence,
    /// The time into the run at which it was explained.
    pub seconds: Option<f64>,
}

impl Seen {
    pub(super) fn of(finding: &Finding) -> (String, Self) {
        let seconds = finding.sighting.map(|sighting| sighting.seconds);
        (finding.id.clone(), Self { evidence: finding.evidence, seconds })
    }
}

impl Run {
    /// What was tested and against what, in the order of names and then of versions.
    pub(super) fn setting(&self) -> impl Ord + use<> {
        let (name, version) = self.provider.rsplit_once('@').unwrap_or((&self.provider, ""));
        let version = Version::parse(version).ok();
        (name.to_owned(), version, self.provider.clone(), self.backend.clone(), self.image.clone())
    }

    /// Whether both are of one run, though perhaps two shards of it.
    fn is_sibling(&self, other: &Self) -> bool {
        self.setting() == other.setting() && self.seed == other.seed
    }

    fn repeats(&self, other: &Self) -> bool {
        self.is_sibling(other)
            && (self.shard, &self.scenarios, &self.unfinished)
                == (other.shard, &other.scenarios, &other.unfinished)
            && Stats { seconds: other.stats.seconds, ..self.stats.clone() } == other.stats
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
        parts.sort_by_cached_key(|part| part.runs().iter().map(Run::setting).max());
        let mut runs: Vec<Run> = Vec::new();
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
        merged.image = common(runs.iter().map(|run| run.image.clone()));
        runs.iter().for_each(|run| add(&mut merged.stats, &run.stats));
        let gaps = gaps(&runs);
        merged.unfinished = (!gaps.is_empty()).then(|| gaps.join("\n"));
        merged.runs = runs;
        let mut outcomes = std::collections::HashSet::new();
        for part in parts {
            let is_news =
                |it: &Outcome| outcomes.insert((scenarios::name(it), scenarios::status(it)));
            merged.scenarios.extend(part.scenarios.into_iter().filter(is_news));
            part.findings.into_iter().for_each(|finding| merged.absorb(finding));
        }
        merged
    }

    /// Adds `finding`, unless one with its id is there that is more of a reason to fail.
    pub fn absorb(&mut self, finding: Finding) {
        let weight = |it: &Finding| (it.fails(false), it.fails(true), it.is_firm(), it.evidence);
        if !self.findings.iter().any(|it| it.id == finding.id && weight(it) > weight(&finding)) {
            self.insert(finding);
        }
    }

    /// The runs behind this report.
    pub(super) fn runs(&self) -> Vec<Run> {
        if !self.runs.is_empty() {
            return self.runs.clone();
        }
        let of_scenarios = self.scenario_runs();
        if !of_scenarios.is_empty() {
            return of_scenarios;
        }
        vec![Run {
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
pub(super) fn gaps(runs: &[Run]) -> Vec<String> {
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

fn add(total: &mut Stats, part: &Stats) {
    let add = |total: &mut u64, part: u64| *total = total.saturating_add(part);
    add(&mut total.cases, part.cases);
    add(&mut total.rejected, part.rejected);
    add(&mut total.unreproduced, part.unreproduced);
    total.seconds += part.seconds;
    part.checked.iter().for_each(|(law, n)| add(total.checked.entry(*law).or_default(), *n));
    part.fields.iter().for_each(|(path, n)| add(total.fields.entry(path.clone()).or_default(), *n));
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    names.filter(|name| !name.is_empty() && seen.insert(*name)).collect()
}

/// The value that all have, if they have one.
fn common<T: PartialEq>(mut values: impl Iterator<Item = Option<T>>) -> Option<T> {
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)?
}
