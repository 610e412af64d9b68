//! What the server or the provider did to a value, told from a finding's own values.

use super::Spelling;
use super::values::{apart, at, is_huge, is_negative, is_zero, number, texts};
use crate::format::ReportedFinding;
use permadiff_engine::UNKNOWN;
use permadiff_engine::diff::{Change, Difference, Form, diff};
use permadiff_engine::path::related;
use permadiff_engine::schema::Schema;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behaviour {
    EditNotApplied,
    RemovalNotApplied,
    NeverReturned,
    DefaultFilledIn,
    ZeroReplaced,
    Respelled(Spelling),
    Reordered,
    RepeatDropped,
    EmptyDropped,
    EmptyReplaced,
    EmptyAdded,
    HugeNumberChanged,
    NegativeNumberChanged,
    /// The values do not show what was done, so the finding shares its cause with no other.
    Unexplained,
}

impl Behaviour {
    pub fn is_lost_edit(self) -> bool {
        matches!(self, Self::EditNotApplied | Self::RemovalNotApplied)
    }

    /// What explains all the causes of `finding`.
    pub fn of(finding: &ReportedFinding) -> Self {
        let mut each = finding.causes.iter().map(|cause| Self::at(finding, &cause.path));
        let first = each.next().unwrap_or(Self::Unexplained);
        if each.all(|other| other == first) { first } else { Self::Unexplained }
    }

    /// What explains the causes at `path`. They are read together, because a changed element of a
    /// set shows as one that is removed and one that is added.
    pub fn at(finding: &ReportedFinding, path: &str) -> Self {
        let causes = Vec::from_iter(finding.causes.iter().filter(|cause| cause.path == path));
        let sent = texts(causes.iter().filter_map(|cause| cause.before.as_ref()));
        let returned = texts(causes.iter().filter_map(|cause| cause.after.as_ref()));
        let has_values = causes.iter().any(|it| it.before.is_some() || it.after.is_some());
        if !has_values || sent.iter().any(|text| text == UNKNOWN) {
            return Self::Unexplained;
        }
        let mut seen = Self::of_values(&causes, sent, returned.clone());
        if matches!(seen, Self::NeverReturned | Self::DefaultFilledIn | Self::Unexplained)
            && let Some(sides) = &finding.sides
        {
            // The other half of a changed element may be the cause of another finding.
            let (sent, returned) =
                apart(texts(at(&sides.sent, path)), texts(at(&sides.returned, path)));
            seen = Spelling::between(&sent, &returned).map_or(seen, Self::Respelled);
        }
        match seen {
            Self::Respelled(_) | Self::Reordered | Self::RepeatDropped => seen,
            _ => Self::of_edit(finding, path, seen, &returned).unwrap_or(seen),
        }
    }

    fn of_values(causes: &[&Difference], sent: Vec<String>, returned: Vec<String>) -> Self {
        let all = |test: fn(&Difference) -> bool| causes.iter().all(|cause| test(cause));
        if all(|it| it.change == Change::Reordered) {
            return Self::Reordered;
        }
        if all(|it| it.form == Form::Repeated) {
            return Self::RepeatDropped;
        }
        let (lost, gained) = apart(sent.clone(), returned.clone());
        if let Some(spelling) = Spelling::between(&lost, &gained) {
            return Self::Respelled(spelling);
        }
        let are_zero = |texts: &[String]| texts.iter().all(|text| is_zero(text));
        let is_empty = sent.iter().all(String::is_empty);
        if all(|it| it.change == Change::Added) {
            return if are_zero(&gained) { Self::EmptyAdded } else { Self::DefaultFilledIn };
        }
        if lost.is_empty() && gained.is_empty() && !is_empty {
            return Self::of_same_values(causes);
        }
        match (&lost[..], &gained[..]) {
            ([_, ..], []) if lost.iter().all(|it| returned.contains(it)) => Self::RepeatDropped,
            _ if are_zero(&sent) && are_zero(&returned) => Self::EmptyDropped,
            _ if is_empty => Self::EmptyReplaced,
            _ if are_zero(&sent) => Self::ZeroReplaced,
            ([old], [new]) if is_huge(old) && number(new).is_some() => Self::HugeNumberChanged,
            ([old], [] | [_]) if is_negative(old) => Self::NegativeNumberChanged,
            ([old], []) if old.trim().is_empty() => Self::Respelled(Spelling::Trimmed),
            _ if are_zero(&returned) => Self::NeverReturned,
            _ => Self::Unexplained,
        }
    }

    /// The same values came back under other keys, or in other places.
    fn of_same_values(causes: &[&Difference]) -> Self {
        let places = |change| {
            let causes = causes.iter().filter(|cause| cause.change == change);
            Vec::from_iter(causes.map(|cause| cause.place.clone()))
        };
        let (old, new) = apart(places(Change::Removed), places(Change::Added));
        match Spelling::between(&old, &new) {
            Some(spelling) => Self::Respelled(spelling),
            None if causes.iter().all(|it| it.path.ends_with("[]")) => Self::Reordered,
            None => Self::Unexplained,
        }
    }

    /// Whether the state at `path` is still what it was before the edit.
    fn of_edit(
        finding: &ReportedFinding,
        path: &str,
        seen: Self,
        returned: &[String],
    ) -> Option<Self> {
        let mut steps = diff(&finding.task, finding.last(), &Schema::Any);
        steps.retain(|step| related(&step.path, path));
        let all = |change| !steps.is_empty() && steps.iter().all(|step| step.change == change);
        let old = texts(at(&finding.task, path));
        // What a reference stood for is not known, and a state fills a block with defaults.
        let is_kept = old.iter().any(|old| returned.contains(old) || old.contains("${"));
        let is_left = matches!(seen, Self::DefaultFilledIn | Self::EmptyAdded);
        if all(Change::Removed) {
            let is_still_there = is_kept && !returned.is_empty() || is_left && old.is_empty();
            return is_still_there.then_some(Self::RemovalNotApplied);
        }
        let is_missing = all(Change::Added) && seen == Self::NeverReturned;
        let is_unchanged = !steps.is_empty() && old.iter().any(|old| returned.contains(old));
        (is_missing || is_unchanged).then_some(Self::EditNotApplied)
    }
}
