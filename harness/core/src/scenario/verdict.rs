//! Which runs a scenario asks for, and how a run's findings compare with what it expects.

use super::{Cause, Expectation, Expected, Manifest, Planner};
use crate::breach::Symptom;
use crate::finding::Finding;
use crate::law::Law;
use semver::Version;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fmt;

/// What selects the expectations that apply to a run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Conditions {
    /// The provider's version. A build that has none counts as later than every release.
    pub version: Option<Version>,
    /// The backend, as `--backend` takes it.
    pub backend: String,
    /// The planner.
    pub planner: Planner,
}

/// One way in which a run differs from what is expected of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Surprise {
    /// A finding, or a cause of one, that no expectation names.
    Unexpected {
        /// The law that it breaks.
        law: Law,
        /// The causes that are not expected.
        causes: BTreeSet<Cause>,
    },
    /// An expected finding, or a cause of one, that the run did not show.
    Gone {
        /// The law that it broke.
        law: Law,
        /// The causes that were not seen.
        causes: BTreeSet<Cause>,
    },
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

    fn persistence(&self, findings: &[Finding]) -> Option<Surprise> {
        let (perpetual, (law, causes)) = (!self.perpetual?, self.broken()?);
        let is_other = |found: &Finding| {
            found.law == law
                && found.causes.iter().any(|cause| causes.contains(&cause.into()))
                && matches!(found.symptom, Symptom::PerpetualDiff { .. }) == perpetual
        };
        findings.iter().any(is_other).then_some(Surprise::Persistence { perpetual })
    }

    fn broken(&self) -> Option<(Law, &[Cause])> {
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

    /// Whether any expectation applies to `run`.
    pub fn foresees(&self, run: &Conditions) -> bool {
        self.expectations.iter().any(|expectation| expectation.applies(run))
    }

    /// The laws that it names, for any version.
    pub fn named_laws(&self) -> BTreeSet<Law> {
        let expected = self.expectations.iter().filter_map(Expectation::broken);
        let upgrades = self.upgrade_from.as_ref().map(|_| Law::Upgrades);
        expected.map(|(law, _)| law).chain(self.laws.iter().copied()).chain(upgrades).collect()
    }

    /// How `findings` differ from what is expected of `run`. A finding that is advisory or unsure
    /// can meet an expectation, but is a surprise only to a `strict` run.
    pub fn surprises(&self, run: &Conditions, findings: &[Finding], strict: bool) -> Vec<Surprise> {
        let applying = self.expectations.iter().filter(|expectation| expectation.applies(run));
        let expected = applying.clone().filter_map(Expectation::broken);
        let expected: Vec<_> = expected.map(|(law, causes)| (law, causes.to_vec())).collect();
        let outcome = |found: &Finding| (found.law, found.causes.iter().map(Cause::from).collect());
        let seen: Vec<_> = findings.iter().map(outcome).collect();
        let counted = findings.iter().filter(|found| strict || self.strict || found.is_firm());

        let unexpected = counted.filter_map(|found| uncovered(&outcome(found), &expected));
        let gone = expected.iter().filter_map(|wanted| uncovered(wanted, &seen));
        let mut surprises: Vec<_> = unexpected
            .map(|(law, causes)| Surprise::Unexpected { law, causes })
            .chain(gone.map(|(law, causes)| Surprise::Gone { law, causes }))
            .chain(applying.filter_map(|expectation| expectation.persistence(findings)))
            .collect();
        surprises.dedup();
        surprises
    }
}

/// What is left of `one` once all that `others` have under the same law is taken away.
fn uncovered(
    (law, causes): &(Law, Vec<Cause>),
    others: &[(Law, Vec<Cause>)],
) -> Option<(Law, BTreeSet<Cause>)> {
    let alike: Vec<_> = others.iter().filter(|(other, _)| other == law).collect();
    let is_covered = |cause: &&Cause| alike.iter().any(|(_, causes)| causes.contains(cause));
    let left: BTreeSet<_> = causes.iter().filter(|cause| !is_covered(cause)).cloned().collect();
    (alike.is_empty() || !left.is_empty()).then_some((*law, left))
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

    fn finding(path: &str, evidence: &str) -> Finding {
        let cause = json!({"path": path, "change": "added", "place": path});
        let finding = json!({
            "id": "", "law": "converges", "resource_type": "t", "advisory": false, "noise": 0,
            "symptom": {"kind": "perpetual-diff", "replaces": true}, "causes": [cause],
            "evidence": evidence, "rules": [], "open_questions": [], "task": {},
        });
        serde_json::from_value(finding).unwrap()
    }

    fn surprises(major: Option<u64>, planner: Planner, findings: &[Finding]) -> Vec<String> {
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
        let once =
            Finding { symptom: Symptom::OneOffDiff { replaces: true }, ..finding("a", "recorded") };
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
