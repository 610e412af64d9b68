//! The sections into which every form of report sorts its findings, and its summary in words.

use super::groups::fold;
use super::{Report, wording};
use crate::format::{ReportedEvidence, ReportedFinding, Unconfirmed};

/// What a finding means for a run, in the order in which the sections are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Section {
    New,
    Refuted,
    Known,
    Advisory,
    Unsure,
}

impl Section {
    pub(super) fn of(finding: &ReportedFinding) -> Self {
        match finding.evidence {
            _ if finding.is_refuted() => Self::Refuted,
            _ if finding.known.is_some() => Self::Known,
            ReportedEvidence::Unsure => Self::Unsure,
            _ if finding.advisory => Self::Advisory,
            _ => Self::New,
        }
    }

    pub(super) fn title(self) -> &'static str {
        match self {
            Self::New => "Findings",
            Self::Refuted => "Refuted",
            Self::Known => "Known",
            Self::Advisory => "Advisory",
            Self::Unsure => "Unsure",
        }
    }

    pub(super) fn meaning(self) -> &'static str {
        match self {
            Self::New => "the most harmful first",
            Self::Refuted => "tofu does not reproduce these, which is a fault of permadiff",
            Self::Known => "these are accepted, and fail no run",
            Self::Advisory => "these fail only with --strict",
            Self::Unsure => "these rest on a guess, and fail only with --strict",
        }
    }
}

/// The heading of the known findings that were not seen.
pub(super) const NOT_REPRODUCED: &str = "Known, but not reproduced";
pub(super) const NOT_REPRODUCED_MEANING: &str = "fixed, or too rare for a run of this length";

/// The heading of the violations that no replay has confirmed, and what that means.
pub(super) const UNCONFIRMED: (&str, &str) = (
    "Unconfirmed",
    "these were seen once, and fail only with --strict; report.json has their cases",
);

/// The heading of what may be an emulator's own fault, and what that means.
pub(super) const SUSPECTS: (&str, &str) =
    ("Suspects", "these may be the emulator's faults, and fail only with --strict");

impl Report {
    pub(super) fn sections(&self) -> Vec<(Section, Vec<&ReportedFinding>)> {
        let all =
            [Section::New, Section::Refuted, Section::Known, Section::Advisory, Section::Unsure];
        let section = |own| {
            let mut listed =
                Vec::from_iter(self.findings.iter().filter(|it| self.section_for(it) == own));
            listed.sort_by_key(|it| Section::of(it) != own);
            (own, listed)
        };
        all.into_iter().map(section).filter(|(_, all)| !all.is_empty()).collect()
    }

    /// An unsure finding of a task definition is listed with a new one of its group, since both are
    /// the same bug.
    fn section_for(&self, finding: &ReportedFinding) -> Section {
        let own = Section::of(finding);
        let is_same_bug = |other: &ReportedFinding| {
            other.group == finding.group && Section::of(other) == Section::New
        };
        let can_join =
            own == Section::Unsure && finding.is_of_task_definition() && finding.group.is_some();
        if can_join && self.findings.iter().any(is_same_bug) { Section::New } else { own }
    }

    /// The count of each section, the findings that fail first: `2 new findings`, `1 known`.
    pub(super) fn totals(&self) -> Vec<String> {
        let count = |own| self.findings.iter().filter(|it| Section::of(it) == own).count();
        let new = if count(Section::Known) > 0 { "new " } else { "" };
        let mut totals = vec![match count(Section::New) {
            0 => format!("no {new}findings"),
            1 => format!("1 {new}finding"),
            many => format!("{many} {new}findings"),
        }];
        if self.findings.iter().any(|it| it.group.is_some()) && self.scenarios.is_empty() {
            let is_new = |it: &&ReportedFinding| Section::of(it) == Section::New;
            let groups = fold(&Vec::from_iter(self.findings.iter().filter(is_new))).len();
            if groups < count(Section::New) {
                totals[0] += &format!(" in {}", wording::counted(groups, "group"));
            }
        }
        for own in [Section::Refuted, Section::Known, Section::Advisory, Section::Unsure] {
            if count(own) > 0 {
                totals.push(format!("{} {}", count(own), own.title().to_lowercase()));
            }
        }
        if !self.suspects.is_empty() {
            totals.push(wording::counted(self.suspects.len(), "suspect"));
        }
        if !self.unconfirmed.is_empty() {
            totals.push(format!("{} unconfirmed", self.unconfirmed.len()));
        }
        if self.findings.is_empty() && self.scenarios.is_empty() && self.conclude().is_err() {
            totals.insert(0, "no verdict".to_owned());
        }
        if let unmet @ 1.. = self.unmet_scenarios().len() {
            totals.insert(
                0,
                format!("{unmet} of {} scenarios not as expected", self.scenarios.len()),
            );
        }
        totals
    }

    /// What was tested: `aws@6.46.0 on twin, seed 7, shard 1/4`.
    pub(super) fn setting(&self) -> String {
        let mut parts = vec![match &*self.provider {
            "" => "no provider".to_owned(),
            provider => format!("{provider} on {}", self.backend),
        }];
        if let Some(source) = &self.provider_source
            && !source.starts_with("hashicorp/")
        {
            parts.push(format!("from {source}"));
        }
        parts.extend(self.against.iter().map(|other| format!("against {other}")));
        parts.extend(self.seed.map(|seed| format!("seed {seed}")));
        parts.extend(self.shard.map(|shard| format!("shard {shard}")));
        if self.runs.len() > 1 {
            parts.push(format!("{} runs", self.runs.len()));
        }
        parts.join(", ")
    }

    pub(super) fn effort(&self) -> String {
        let stats = &self.stats;
        let checked = Vec::from_iter(stats.checked.iter().map(|(law, n)| format!("{law} {n}")));
        let (cases, seconds, rejected) = (stats.cases, stats.seconds, stats.rejected);
        let checked = if checked.is_empty() { "nothing".to_owned() } else { checked.join(", ") };
        format!("{cases} cases in {seconds:.1} s, {rejected} rejected; checked: {checked}")
    }
}

impl ReportedFinding {
    pub(super) fn line(&self) -> String {
        format!("{}: {}", self.resource_type, wording::gist(self))
    }
}

impl Unconfirmed {
    pub(super) fn line(&self) -> String {
        format!("{}: {} ({})", self.law, self.violation, self.reason)
    }
}
