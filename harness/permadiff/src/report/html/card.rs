//! What the page shows of one finding, and of a group.

use super::Link;
use super::sides::SideBySide;
use crate::format::ReportedFinding;
use crate::report::groups::Group;
use crate::report::wording::{self, Row};
use permadiff_ecs::twin;

/// The cards of a group, which fold into one line if there are several.
pub(super) struct Stack<'a> {
    pub(super) name: String,
    pub(super) size: String,
    pub(super) attributes: String,
    pub(super) cards: Vec<Card<'a>>,
}

impl<'a> Stack<'a> {
    pub(super) fn new(group: &Group<'a>) -> Self {
        Self {
            name: group.name(),
            size: group.size(),
            attributes: wording::some_of(&group.attributes(), 70),
            cards: group.findings.iter().map(|finding| Card::new(finding)).collect(),
        }
    }
}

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
    fn new(finding: &'a ReportedFinding) -> Self {
        let (kind, sentence) = wording::headline(finding);
        let is_task = finding.is_of_task_definition();
        let mut rows = wording::rows(finding);
        rows.retain(|(label, _)| {
            *label != "evidence" && (*label != "noise" || finding.sides.is_none() || !is_task)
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
            kind: if is_task { kind } else { wording::harm(finding) },
            gist: wording::gist(finding),
            sentence,
            rows,
            evidence: wording::evidence(finding),
            bases: rules.chain(questions).collect(),
            sides: SideBySide::new(finding),
        }
    }

    /// The whole configuration, where the sides show only the way to the causes.
    pub(super) fn configuration(&self) -> Option<String> {
        let is_cut = self.finding.sides.is_some() && !self.finding.is_of_task_definition();
        is_cut.then(|| format!("{:#}", self.finding.task))
    }

    /// The fixed definition, to copy.
    pub(super) fn fixed(&self) -> Option<String> {
        self.finding.fix.as_ref().map(|fix| format!("{fix:#}"))
    }
}
