//! Which runs a scenario asks for, and how a run's findings compare with what it expects.

use super::{Cause, Expectation, Expected, Manifest, Planner};
use crate::format::ReportedFinding;
use permadiff_engine::law::Law;
use permadiff_engine::violation::Symptom;
use semver::Version;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fmt;

/// What selects the expectations that apply to a run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Conditions {
    /// The provider's version. A build that has none counts as later than every release.
    pub version: Option<Version>,
    pub backend: String,
    pub planner: Planner,
}

/// One way in which a run differs from what is expected of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Surprise {
    /// A finding, or a cause of one, that no expectation names.
    Unexpected { law: Law, causes: BTreeSet<Cause> },
    /// An expected finding, or a cause of one, that the run did not show.
    Gone { law: Law, causes: BTreeSet<Cause> },
    /// An expected diff that is perpetual where it should be one-off, or the reverse.
    Persistence {
        /// Whether it was seen to be perpetual.
        perpetual: bool,
    },
}

impl fmt::Display for Surprise {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (label, law, causes) = match self {
            Self::Unexpected { law, causes } => ("not expected", law, causes),
            Self::Gone { law, causes } => ("expected, but gone", law, causes),
            Self::Persistence { perpetual } => {
                return write!(out, "not expected: perpetual = {perpetual}");
            }
        };
        let causes: Vec<_> = causes.iter().map(Cause::to_string).collect();
        write!(out, "{label}: law = \"{law}\", causes = [{}]", causes.join(", "))
    }
}

impl Expectation {
    fn applies(&self, run: &Conditions) -> bool {
        let version = run.version.clone().unwrap_or(Version::new(u64::MAX, 0, 0));
        self.versions.as_ref().is_none_or(|range| range.contains(&version))
            && self.planner.is_none_or(|planner| planner == run.planner)
            && self.backend.as_ref().is_none_or(|backend| *backend == run.backend)
    }

    /// Whether it names `finding`, or at least one of its causes.
    pub fn names(&self, finding: &ReportedFinding) -> bool {
        let Some((law, causes)) = self.broken() else { return false };
        self.is_about(law, finding)
            && (causes.is_empty() || every_name(finding).any(|it| causes.contains(&it)))
    }

    /// Whether `finding` breaks `law`, and is the failure that is expected if one is.
    fn is_about(&self, law: Law, finding: &ReportedFinding) -> bool {
        match (&self.failure, &finding.symptom) {
            (Some(site), Symptom::Failure(failure)) => failure.site.contains(site),
            _ => finding.law == law,
        }
    }

    fn persistence(&self, findings: &[ReportedFinding]) -> Option<Surprise> {
        let perpetual = !self.perpetual?;
        let is_other = |found: &ReportedFinding| {
            self.names(found) && matches!(found.symptom, Symptom::PerpetualDiff { .. }) == perpetual
        };
        findings.iter().any(is_other).then_some(Surprise::Persistence { perpetual })
    }

    pub fn broken(&self) -> Option<(Law, &[Cause])> {
        match &self.outcome {
            Expected::Clean => None,
            Expected::Broken { law, causes } => Some((*law, causes)),
        }
    }
}

impl Manifest {
    /// Every run that an expectation lists as tested.
    pub fn tested(&self) -> BTreeSet<Conditions> {
        let runs = self.expectations.iter().flat_map(|expectation| {
            expectation.tested.iter().map(|version| Conditions {
                version: Some(version.clone()),
                backend: expectation.backend.as_ref().unwrap_or(&self.backend).clone(),
                planner: expectation.planner.unwrap_or(self.planner),
            })
        });
        runs.collect()
    }

    pub fn foresees(&self, run: &Conditions) -> bool {
        self.expectations.iter().any(|expectation| expectation.applies(run))
    }

    /// The texts of which a refusal in `run` is expected to hold one.
    pub fn refusals(&self, run: &Conditions) -> Vec<&str> {
        let applying = self.expectations.iter().filter(|expectation| expectation.applies(run));
        applying.filter_map(|expectation| expectation.refusal.as_deref()).collect()
    }

    /// The laws that it names, for any version.
    pub fn named_laws(&self) -> BTreeSet<Law> {
        let expected = self.expectations.iter().filter_map(Expectation::broken);
        let upgrades = self.upgrade_from.as_ref().map(|_| Law::Upgrades);
        expected.map(|(law, _)| law).chain(self.laws.iter().copied()).chain(upgrades).collect()
    }

    /// How `findings` differ from what is expected of `run`. A finding that is advisory or unsure
    /// can meet an expectation, but is a surprise only to a `strict` run.
    pub fn surprises(
        &self,
        run: &Conditions,
        findings: &[ReportedFinding],
        strict: bool,
    ) -> Vec<Surprise> {
        let applying = Vec::from_iter(self.expectations.iter().filter(|it| it.applies(run)));
        let mut surprises = Vec::new();
        for finding in findings.iter().filter(|found| strict || self.strict || found.is_firm()) {
            let about = applying
                .iter()
                .filter_map(|it| it.broken().filter(|own| it.is_about(own.0, finding)));
            let expected: Vec<&[Cause]> = about.map(|(_, causes)| causes).collect();
            let is_expected = |cause: &Cause| expected.iter().any(|causes| causes.contains(cause));
            // A scenario of the first release names the causes as that release gave them.
            let was_expected = finding
                .first_release
                .as_ref()
                .is_some_and(|former| former.causes.iter().all(is_expected));
            let causes: BTreeSet<_> =
                finding.causes.iter().map(Cause::from).filter(|it| !is_expected(it)).collect();
            if expected.is_empty() || !(causes.is_empty() || was_expected) {
                surprises.push(Surprise::Unexpected { law: finding.law, causes });
            }
        }
        for expectation in &applying {
            let Some((law, expected)) = expectation.broken() else { continue };
            let about = Vec::from_iter(findings.iter().filter(|it| expectation.is_about(law, it)));
            let mut causes: BTreeSet<Cause> = expected.iter().cloned().collect();
            for seen in about.iter().flat_map(|finding| every_name(finding)) {
                causes.remove(&seen);
            }
            if about.is_empty() || !causes.is_empty() {
                surprises.push(Surprise::Gone { law, causes });
            }
        }
        surprises
            .extend(applying.iter().filter_map(|expectation| expectation.persistence(findings)));
        surprises.dedup();
        surprises
    }
}

/// The causes of `finding`, as they are named now and as the first release named them.
fn every_name(finding: &ReportedFinding) -> impl Iterator<Item = Cause> {
    let former = finding.first_release.iter().flat_map(|former| former.causes.clone());
    finding.causes.iter().map(Cause::from).chain(former)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    const MANIFEST: &str = r#"
        format_version = 1
        title = "t"

        [[expect]]
        versions = ">=2.0.0"
        planner = "terraform"
        law = "converges"
        perpetual = true
        causes = [{ path = "a", change = "added" }]
    "#;

    fn finding(path: &str, evidence: &str) -> ReportedFinding {
        let cause = json!({"path": path, "change": "added", "place": path});
        let finding = json!({
            "id": "", "law": "converges", "resource_type": "t", "advisory": false, "noise": 0,
            "symptom": {"kind": "perpetual-diff", "replaces": true}, "causes": [cause],
            "evidence": evidence, "rules": [], "open_questions": [], "task": {},
        });
        serde_json::from_value(finding).unwrap()
    }

    fn surprises(
        major: Option<u64>,
        planner: Planner,
        findings: &[ReportedFinding],
    ) -> Vec<String> {
        let version = major.map(|major| Version::new(major, 0, 0));
        let run = Conditions { version, backend: "twin".to_owned(), planner };
        let found = Manifest::parse(MANIFEST).unwrap().surprises(&run, findings, false);
        found.iter().map(Surprise::to_string).collect()
    }

    #[test]
    fn the_expected_cause_is_no_surprise_even_on_a_build_without_a_version() {
        for major in [Some(2), None] {
            assert!(surprises(major, Planner::Terraform, &[finding("a", "unsure")]).is_empty());
        }
    }

    #[test]
    fn another_cause_is_both_unexpected_and_leaves_the_expected_one_gone() {
        assert_eq!(
            surprises(Some(2), Planner::Terraform, &[finding("b", "recorded")]),
            [
                r#"not expected: law = "converges", causes = [{ path = "b", change = "added" }]"#,
                r#"expected, but gone: law = "converges", causes = [{ path = "a", change = "added" }]"#,
            ]
        );
    }

    #[test]
    fn a_perpetual_diff_that_has_become_one_off_is_a_surprise() {
        let once = ReportedFinding {
            symptom: Symptom::OneOffDiff { replaces: true },
            ..finding("a", "recorded")
        };
        assert_eq!(
            surprises(Some(2), Planner::Terraform, &[once]),
            ["not expected: perpetual = false"]
        );
    }

    #[test]
    fn a_run_to_which_nothing_applies_must_have_no_firm_finding() {
        assert_eq!(surprises(Some(1), Planner::Terraform, &[finding("a", "recorded")]).len(), 1);
        assert_eq!(
            surprises(Some(2), Planner::PulumiClassic, &[finding("a", "recorded")]).len(),
            1
        );
        assert!(surprises(Some(1), Planner::Terraform, &[finding("a", "unsure")]).is_empty());
    }
}
