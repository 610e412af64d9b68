//! What the page shows of one finding.

use super::Link;
use super::sides::SideBySide;
use crate::format::ReportedFinding;
use crate::report::wording::{self, Row};
use permadiff_ecs::twin;

pub(super) struct Card<'a> {
    pub(super) finding: &'a ReportedFinding,
    pub(super) kind: &'static str,
    pub(super) sentence: String,
    /// The line by which it is told from the others while it is closed.
    pub(super) gist: String,
    /// The terminal's rows, less those that the page shows in more detail.
    pub(super) rows: Vec<Row>,
    pub(super) evidence: String,
    pub(super) bases: Vec<Basis>,
    pub(super) sides: SideBySide,
}

/// A rule of the twin or an open question, on which a finding rests.
pub(super) struct Basis {
    pub(super) id: &'static str,
    pub(super) status: String,
    pub(super) summary: String,
    pub(super) sources: Vec<Link>,
}

impl<'a> Card<'a> {
    pub(super) fn new(finding: &'a ReportedFinding) -> Self {
        let (kind, sentence) = wording::headline(finding);
        let mut rows = wording::rows(finding);
        rows.retain(|(label, _)| {
            *label != "evidence" && (*label != "noise" || finding.sides.is_none())
        });
        let rules = finding.rules.iter().filter_map(|id| twin::rule(id)).map(|rule| Basis {
            id: rule.id,
            status: rule.confidence.to_string(),
            summary: rule.summary.to_owned(),
            sources: rule.sources.iter().map(|source| Link::new(source)).collect(),
        });
        let is_open = |id: &str| finding.open_questions.iter().any(|open| open == id);
        let questions = twin::questions().filter(|it| is_open(it.id)).map(|question| Basis {
            id: question.id,
            status: "open question".to_owned(),
            summary: format!("{} The twin's guess: {}", question.summary, question.guess),
            sources: Vec::new(),
        });
        Self {
            finding,
            kind,
            gist: wording::causes(finding).into_iter().next().unwrap_or_else(|| sentence.clone()),
            sentence,
            rows,
            evidence: wording::evidence(finding),
            bases: rules.chain(questions).collect(),
            sides: SideBySide::new(finding),
        }
    }

    /// The fixed definition, to copy.
    pub(super) fn fixed(&self) -> Option<String> {
        self.finding.fix.as_ref().map(|fix| format!("{fix:#}"))
    }
}
