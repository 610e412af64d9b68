//! Rules out candidates of a shrink that cannot show its lead, without asking the subject.

use super::is_triggered;
use crate::breach::Lead;
use crate::case::Case;
use crate::diff::Change;
use crate::finding::Finding;
use crate::generate::is_valid;
use crate::lab::{Ground, Lab};
use crate::law::Law;
use crate::path::nodes;
use crate::shape::Shape;

pub(super) struct Screen<'a> {
    shape: &'static Shape,
    law: Law,
    hazards: &'a [Finding],
    /// Whether the twin's word on a definition can stand for the backend's word on the request.
    asks_twin: bool,
    /// A place that the case must have for the cause to be there.
    anchor: Option<&'a str>,
}

impl<'a> Screen<'a> {
    /// The screen for shrinking `case` around `lead`. It admits `case` unless that is a hazard.
    pub(super) fn new(lab: &dyn Lab, case: &Case, lead: &'a Lead, hazards: &'a [Finding]) -> Self {
        let (shape, law) = (lab.shape(), lead.law());
        let anchor = match lead {
            Lead::Cause(_, cause)
                if matches!(cause.change, Change::Removed | Change::Reordered) =>
            {
                Some(cause.path.as_str())
            }
            Lead::Cause(_, cause) if law == Law::Sensitive => Some(cause.path.as_str()),
            Lead::Cause(_, cause) => cause.path.rsplit_once('.').map(|(parent, _)| parent),
            Lead::Failure(_) => None,
        };
        // A failure counts on any input, and a case may be valid only because the subject drops
        // part of it.
        let asks_twin =
            lab.ground() == Ground::Twin && law != Law::Survives && case.documents().all(is_valid);
        Self {
            shape,
            law,
            hazards,
            asks_twin,
            anchor: anchor.filter(|path| has(case, path, shape)),
        }
    }

    pub(super) fn admits(&self, case: &Case) -> bool {
        let is_hazard = |finding| case.documents().any(|it| is_triggered(finding, it, self.shape));
        let is_edited = case.edit.as_ref().is_some_and(|edit| *edit != case.definition);
        (is_edited || !self.law.needs_edit())
            && self.anchor.is_none_or(|path| has(case, path, self.shape))
            && (!self.asks_twin || case.documents().all(is_valid))
            && !self.hazards.iter().any(is_hazard)
    }
}

fn has(case: &Case, pattern: &str, shape: &'static Shape) -> bool {
    case.documents().flat_map(|it| nodes(it, shape)).any(|node| node.path.pattern(shape) == pattern)
}
