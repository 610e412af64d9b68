//! The picture of what was covered: a tile for each resource type, with a square for each attribute.

use crate::format::{ReportedFinding, ReportedType};
use crate::report::Report;
use crate::report::sections::Section;
use std::collections::HashMap;

pub(super) struct Tile<'a> {
    pub(super) name: &'a str,
    pub(super) stats: &'a ReportedType,
    pub(super) findings: Vec<&'a ReportedFinding>,
    pub(super) squares: Vec<Square<'a>>,
}

pub(super) struct Square<'a> {
    pub(super) path: &'a str,
    pub(super) cases: u64,
    /// The id of the most harmful finding at this attribute.
    pub(super) finding: Option<&'a str>,
}

/// A tile for each type that had an accepted case or a finding.
pub(super) fn tiles(report: &Report) -> Vec<Tile<'_>> {
    let all = report.stats.types.iter().map(|(name, stats)| Tile::new(report, name, stats));
    all.filter(|tile| tile.stats.accepted > 0 || !tile.findings.is_empty()).collect()
}

impl<'a> Tile<'a> {
    fn new(report: &'a Report, name: &'a str, stats: &'a ReportedType) -> Self {
        let is_here =
            |it: &&ReportedFinding| it.has_type(name) && Section::of(it) != Section::Refuted;
        let findings = Vec::from_iter(report.findings.iter().filter(is_here));
        let mut found: HashMap<&str, &str> = HashMap::new();
        for finding in &findings {
            for cause in &finding.causes {
                if let Some((path, _)) = finding.attribute_on(name, stats, &cause.path) {
                    found.entry(path).or_insert(&finding.id);
                }
            }
        }
        let square = |(path, &cases): (&'a String, _)| Square {
            path,
            cases,
            finding: found.get(path.as_str()).copied(),
        };
        Self { name, stats, findings, squares: stats.by_attribute.iter().map(square).collect() }
    }

    /// The attributes that were in no accepted case.
    pub(super) fn uncovered(&self) -> Vec<&'a str> {
        self.squares.iter().filter(|square| square.cases == 0).map(|square| square.path).collect()
    }
}
