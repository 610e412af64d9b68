//! What a run that generated from schemas covered, and what it did not.

use super::{Report, wording};
use crate::format::{MergedRun, ReportedFinding, ReportedType};

pub(super) struct Coverage<'a> {
    pub(super) types: usize,
    pub(super) attributes: usize,
    pub(super) covered: usize,
    /// The types of which no case was accepted, each with the reason.
    pub(super) never_accepted: Vec<(&'a str, &'a str)>,
    pub(super) left_out: Vec<&'a str>,
    /// Runs on different types may each have listed a block that those types share.
    may_count_twice: bool,
}

impl Report {
    /// `None` unless cases were generated from schemas.
    pub(super) fn coverage(&self) -> Option<Coverage<'_>> {
        let types = &self.stats.types;
        if types.is_empty() && self.left_out.is_empty() {
            return None;
        }
        let sum =
            |of: fn(&ReportedType) -> usize| types.values().map(of).fold(0, usize::saturating_add);
        let mut never_accepted = Vec::new();
        for (name, stats) in types.iter().filter(|(_, stats)| stats.accepted == 0) {
            let unsaid =
                if stats.cases == 0 { "no case was run" } else { "every case was refused" };
            never_accepted.push((name.as_str(), stats.reason.as_deref().unwrap_or(unsaid)));
        }
        let differ = |one: &MergedRun, other: &MergedRun| {
            let (own, its) = (&one.stats.types, &other.stats.types);
            one.provider_name() == other.provider_name()
                && own.values().any(|stats| stats.shared > 0)
                && its.keys().any(|name| !own.contains_key(name))
        };
        Some(Coverage {
            types: types.len(),
            attributes: sum(|stats| stats.attributes),
            covered: sum(|stats| stats.covered),
            never_accepted,
            left_out: self.left_out.iter().map(String::as_str).collect(),
            may_count_twice: self.runs.iter().any(|one| self.runs.iter().any(|it| differ(one, it))),
        })
    }
}

impl Coverage<'_> {
    pub(super) fn accepted(&self) -> usize {
        self.types - self.never_accepted.len()
    }

    /// Such as `32 of 34 types accepted, 430 of 497 attributes covered (86%)`.
    pub(super) fn totals(&self) -> String {
        let Self { types, attributes, covered, .. } = *self;
        let mut line = format!(
            "{} of {} accepted, {covered} of {} covered",
            self.accepted(),
            wording::counted(types, "type"),
            wording::counted(attributes, "attribute"),
        );
        if let Some(percent) = covered.saturating_mul(100).checked_div(attributes) {
            line += &format!(" ({percent}%)");
        }
        if self.may_count_twice {
            line += "; a shared block may count twice";
        }
        line
    }

    /// A line of at most `width` for each kind of type that was not checked.
    pub(super) fn gaps(&self, width: usize) -> Vec<String> {
        let never_accepted = Vec::from_iter(self.never_accepted.iter().map(|(name, _)| *name));
        let mut lines = Vec::new();
        for (label, names) in
            [("never accepted: ", &never_accepted), ("left out by hints: ", &self.left_out)]
        {
            if !names.is_empty() {
                let names = wording::some_of(names, width.saturating_sub(label.len()));
                lines.push(format!("{label}{names}"));
            }
        }
        lines
    }
}

impl MergedRun {
    /// Whether it had accepted cases with the attributes of `finding`, on one of its types.
    pub(super) fn covers(&self, finding: &ReportedFinding) -> bool {
        finding.types.iter().any(|name| {
            let Some(stats) = self.stats.types.get(name) else { return false };
            let has =
                |path: &str| finding.attribute_on(name, stats, path).is_some_and(|it| it.1 > 0);
            stats.accepted > 0 && finding.causes.iter().all(|cause| has(&cause.path))
        })
    }
}

impl ReportedFinding {
    /// The attribute that the cause at `path` is on the type `name`, with its accepted cases.
    pub(super) fn attribute_on<'a>(
        &self,
        name: &str,
        stats: &'a ReportedType,
        path: &str,
    ) -> Option<(&'a str, u64)> {
        if name == self.resource_type {
            return attribute_at(stats, path);
        }
        // Another type may hold the shared block at another depth.
        let listed =
            stats.by_attribute.iter().map(|(it, cases)| (it.as_str(), (it.as_str(), *cases)));
        attribute_at(stats, path).or_else(|| most_alike(path, listed))
    }
}

/// The attribute at `path`, or else the one whose value holds that path.
fn attribute_at<'a>(stats: &'a ReportedType, path: &str) -> Option<(&'a str, u64)> {
    let listed = || stats.by_attribute.iter().map(|(path, cases)| (path.as_str(), *cases));
    let holds = |outer: &str, inner: &str| {
        let mut inner = names(inner);
        names(outer).all(|name| inner.next() == Some(name))
    };
    let found = listed().filter(|it| holds(it.0, path)).max_by_key(|it| it.0.len())?;
    // A block says nothing of an attribute in it that is listed under another type.
    let may_be_block =
        stats.shared > 0 || listed().any(|it| it.0 != found.0 && holds(found.0, it.0));
    (holds(path, found.0) || !may_be_block).then_some(found)
}

/// The one of `candidates` whose path ends most like `path`: in the same attribute of the same block.
pub(super) fn most_alike<'a, T>(
    path: &str,
    candidates: impl Iterator<Item = (&'a str, T)>,
) -> Option<T> {
    let common = |other: &str| {
        names(path).rev().zip(names(other).rev()).take_while(|(own, its)| own == its).count()
    };
    let scored = candidates.map(|(other, candidate)| (common(other), candidate));
    let mut scored = Vec::from_iter(scored.filter(|(common, _)| *common >= 2));
    scored.sort_by_key(|(common, _)| *common);
    let (most, best) = scored.pop()?;
    scored.last().is_none_or(|(next, _)| *next < most).then_some(best)
}

fn names(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('.').map(|name| name.trim_end_matches("[]"))
}
