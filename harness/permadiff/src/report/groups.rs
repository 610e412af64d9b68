//! Findings with one cause, folded together.

use super::wording;
use crate::format::ReportedFinding;
use permadiff_engine::diff::{Change, Form};
use permadiff_engine::violation::Symptom;

/// At least one finding, the most harmful first.
pub(super) struct Group<'a> {
    pub(super) findings: Vec<&'a ReportedFinding>,
}

/// The groups of `findings`, each in the place of its first.
pub(super) fn fold<'a>(findings: &[&'a ReportedFinding]) -> Vec<Group<'a>> {
    let mut groups: Vec<Group> = Vec::new();
    for &finding in findings {
        match groups.iter_mut().find(|group| have_one_cause(group.first(), finding)) {
            Some(group) => group.findings.push(finding),
            None => groups.push(Group { findings: vec![finding] }),
        }
    }
    groups
}

/// The same for the files, which list the findings without a group one by one.
pub(super) fn fold_named<'a>(findings: &[&'a ReportedFinding]) -> Vec<Group<'a>> {
    let alone = |finding: &&'a ReportedFinding| Group { findings: vec![*finding] };
    let (unnamed, named): (Vec<_>, Vec<_>) = findings.iter().partition(|it| it.group.is_none());
    unnamed.iter().map(alone).chain(fold(&named)).collect()
}

fn have_one_cause(one: &ReportedFinding, other: &ReportedFinding) -> bool {
    if one.group.is_some() || other.group.is_some() {
        // Two providers do not share a cause, even if their servers both trim whitespace.
        let provider = |it: &ReportedFinding| it.resource_type.split('_').next().map(str::to_owned);
        return one.group == other.group && provider(one) == provider(other);
    }
    (&one.symptom, one.law, one.evidence) == (&other.symptom, other.law, other.evidence)
        && family(one).is_some_and(|own| family(other) == Some(own))
}

/// What the findings of task definitions with one symptom must share; nothing if one stands alone.
fn family(finding: &ReportedFinding) -> Option<String> {
    let cause = finding.causes.first()?;
    let missing_rule = finding.reference.as_ref().and_then(|reference| reference.rules.first());
    match finding.symptom {
        Symptom::NeverSent | Symptom::NewlySent => Some(String::new()),
        // A plan that shows the raw configuration shows every member that the provider drops.
        Symptom::NoisyPlan if cause.change == Change::Removed => Some(String::new()),
        Symptom::Failure(_) => None,
        Symptom::NeedlessChange { .. } if cause.form != Form::Plain => Some(cause.form.to_string()),
        _ => missing_rule.cloned(),
    }
}

impl<'a> Group<'a> {
    pub(super) fn first(&self) -> &'a ReportedFinding {
        self.findings[0]
    }

    pub(super) fn name(&self) -> String {
        self.first().group.clone().unwrap_or_else(|| wording::headline(self.first()).1)
    }

    /// Every type on which one of its findings was shown.
    pub(super) fn types(&self) -> Vec<&'a str> {
        let mut seen = std::collections::HashSet::new();
        let all = self.findings.iter().flat_map(|finding| &finding.types);
        all.map(String::as_str).filter(|name| seen.insert(*name)).collect()
    }

    /// Such as `62 findings on 30 types`.
    pub(super) fn size(&self) -> String {
        let findings = wording::counted(self.findings.len(), "finding");
        match self.types().len() {
            ..=1 => findings,
            types => format!("{findings} on {types} types"),
        }
    }

    /// The last name in the path of each cause, without repeats.
    pub(super) fn attributes(&self) -> Vec<&'a str> {
        let mut seen = std::collections::HashSet::new();
        let paths = self.findings.iter().flat_map(|finding| &finding.causes).map(|it| &it.path);
        let names = paths.filter_map(|path| path.trim_end_matches("[]").rsplit('.').next());
        names.filter(|name| seen.insert(*name)).collect()
    }
}
