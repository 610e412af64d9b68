//! Which findings each provider version and backend showed.

use super::Report;
use crate::format::MergedRun;
use crate::format::{ReportedEvidence, ReportedFinding};

/// The runs of one provider on one backend.
pub(super) struct Column {
    pub(super) title: String,
    pub(super) runs: Vec<MergedRun>,
}

/// What a column says of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cell {
    Found,
    /// It was shown only under a guess.
    Unsure,
    /// Its law was checked, or its scenario was run.
    NotFound,
    NotChecked,
}

impl Cell {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Found => "found",
            Self::Unsure => "unsure",
            Self::NotFound => "not found",
            Self::NotChecked => "not checked",
        }
    }
}

pub(super) struct Grid<'a> {
    pub(super) titles: Vec<String>,
    pub(super) rows: Vec<(&'a str, Vec<Cell>)>,
}

impl Report {
    /// Its runs by provider and backend, the earliest version first.
    pub(super) fn columns(&self) -> Vec<Column> {
        let mut runs = self.runs();
        runs.sort_by_cached_key(MergedRun::setting);
        let differ = |key: fn(&MergedRun) -> &str| runs.iter().any(|run| key(run) != key(&runs[0]));
        let backend: fn(&MergedRun) -> &str = |run| run.image.as_deref().unwrap_or(&run.backend);
        let column = |runs: &[MergedRun]| {
            let mut title = runs[0].provider.clone();
            if differ(backend) {
                title += &format!(" on {}", backend(&runs[0]));
            }
            Column { title, runs: runs.to_vec() }
        };
        runs.chunk_by(|one, other| one.setting() == other.setting()).map(column).collect()
    }

    /// The grid, where there is something to compare.
    pub(super) fn grid(&self) -> Option<Grid<'_>> {
        let mut columns = self.columns();
        let mut findings = Vec::from_iter(&self.findings);
        if columns.len() > 1 && !self.stats.types.is_empty() {
            // The runs of different providers have nothing to say of each other's findings.
            let bears_on = |column: &Column, finding: &ReportedFinding| {
                let name = column.runs[0].provider_name();
                let mut own = self.runs.iter().filter(|run| run.provider_name() == name);
                own.any(|run| run.sightings(finding).next().is_some())
                    || self.cell(column, finding) != Cell::NotChecked
            };
            findings.retain(|it| columns.iter().filter(|column| bears_on(column, it)).count() > 1);
            columns.retain(|column| findings.iter().any(|finding| bears_on(column, finding)));
        }
        if columns.len() < 2 || findings.is_empty() {
            return None;
        }
        let row = |it| columns.iter().map(|column| self.cell(column, it)).collect();
        let rows = findings.into_iter().map(|it| (it.id.as_str(), row(it))).collect();
        Some(Grid { titles: columns.iter().map(|column| column.title.clone()).collect(), rows })
    }

    fn cell(&self, column: &Column, finding: &ReportedFinding) -> Cell {
        let seen = column.runs.iter().flat_map(|run| run.sightings(finding));
        // A run of scenarios says nothing of a finding unless it has one that can show it.
        let shows = |scenario: &String| {
            let outcomes = self.scenarios.iter().filter(|outcome| outcome.scenario == *scenario);
            outcomes.flat_map(|outcome| &outcome.findings).any(|it| it.id == finding.id)
        };
        let checked = |run: &MergedRun| match run.scenarios[..] {
            [] if run.stats.checked.get(&finding.law) <= Some(&0) => false,
            [] if run.stats.types.is_empty() => finding.is_of_task_definition(),
            [] => run.covers(finding),
            _ => run.scenarios.iter().any(shows),
        };
        match seen.map(|seen| seen.evidence).max() {
            Some(ReportedEvidence::Unsure) => Cell::Unsure,
            Some(_) => Cell::Found,
            None if column.runs.iter().any(checked) => Cell::NotFound,
            None => Cell::NotChecked,
        }
    }
}
