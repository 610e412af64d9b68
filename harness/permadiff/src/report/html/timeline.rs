//! How many findings a run had at each moment.

use crate::report::Report;
use crate::report::grid::Column;
use crate::report::sections::Section;

/// The findings of one provider over time. Its shards count as running side by side.
pub(super) struct Timeline {
    pub(super) title: String,
    pub(super) seconds: f64,
    pub(super) points: Vec<Point>,
}

/// A finding's first sighting. `x` and `y` are percentages from the top left.
pub(super) struct Point {
    pub(super) id: String,
    pub(super) section: Section,
    pub(super) seconds: f64,
    pub(super) x: f64,
    pub(super) y: f64,
}

impl Timeline {
    pub(super) fn new(column: &Column, report: &Report) -> Option<Self> {
        let first = |finding| {
            let sightings = column.runs.iter().flat_map(|run| run.sightings(finding));
            Some((finding, sightings.filter_map(|seen| seen.seconds).reduce(f64::min)?))
        };
        let mut firsts = Vec::from_iter(report.findings.iter().filter_map(first));
        firsts.sort_by(|one, other| one.1.total_cmp(&other.1));
        let lengths = column.runs.iter().map(|run| run.stats.seconds);
        let end = lengths.fold(firsts.last()?.1.max(f64::EPSILON), f64::max);
        let points = firsts.iter().enumerate().map(|(index, &(finding, seconds))| Point {
            id: finding.id.clone(),
            section: Section::of(finding),
            seconds,
            x: 100.0 * seconds / end,
            y: 100.0 - 100.0 * (index + 1) as f64 / firsts.len() as f64,
        });
        Some(Self { title: column.title.clone(), seconds: end, points: points.collect() })
    }

    /// The steps as an SVG path.
    pub(super) fn path(&self) -> String {
        let steps = self.points.iter().map(|Point { x, y, .. }| format!("H{x:.2}V{y:.2}"));
        format!("M0 100{}H100", steps.collect::<String>())
    }
}
