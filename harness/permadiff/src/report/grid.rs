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
    Unsure,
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
        let columns = self.columns();
        let row = |it| columns.iter().map(|column| self.cell(column, it)).collect();
        let rows: Vec<_> = self.findings.iter().map(|it| (it.id.as_str(), row(it))).collect();
        let titles = columns.iter().map(|column| column.title.clone()).collect();
        (columns.len() > 1 && !rows.is_empty()).then_some(Grid { titles, rows })
    }

    fn cell(&self, column: &Column, finding: &ReportedFinding) -> Cell {
        let seen = column.runs.iter().filter_map(|run| run.found.get(&finding.id));
        // A run of scenarios says nothing of a finding unless it has one that can show it.
        let shows = |scenario: &String| {
            let outcomes = self.scenarios.iter().filter(|outcome| outcome.scenario == *scenario);
            outcomes.flat_map(|outcome| &outcome.findings).any(|it| it.id == finding.id)
        };
        let checked = |run: &MergedRun| match run.scenarios[..] {
            [] => finding.is_of_task_definition() && run.stats.checked.get(&finding.law) > Some(&0),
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
