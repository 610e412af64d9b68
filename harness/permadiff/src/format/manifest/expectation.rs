//! One `[[expect]]` table: an outcome, and the runs that must have it.

use super::Planner;
use crate::format::ReportedFinding;
use permadiff_engine::diff::{Change, Difference};
use permadiff_engine::law::Law;
use permadiff_engine::violation::Symptom;
use semver::{Op, Version, VersionReq};
use serde::{Deserialize, Serialize};
use std::fmt;

/// A difference that breaks a law, without its values.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cause {
    pub path: String,
    pub change: Change,
}

impl From<&Difference> for Cause {
    fn from(difference: &Difference) -> Self {
        Self { path: difference.path.clone(), change: difference.change }
    }
}

impl fmt::Display for Cause {
    /// As it is written in `scenario.toml`.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = toml::Value::from(self.path.as_str());
        write!(out, "{{ path = {path}, change = \"{}\" }}", self.change)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expected {
    Clean,
    /// A finding, with all its causes in any order.
    Broken {
        law: Law,
        causes: Vec<Cause>,
    },
}

/// A range of provider versions, such as `>=4.42.0, <5.0.0`. A bare version means just that one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Versions(VersionReq);

impl Versions {
    pub fn contains(&self, version: &Version) -> bool {
        self.0.matches(&Version::new(version.major, version.minor, version.patch))
    }
}

impl TryFrom<String> for Versions {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut range = VersionReq::parse(&text)
            .map_err(|cause| format!("{cause}; a range looks like \">=4.42.0, <5.0.0\""))?;
        // Cargo reads a bare version as "compatible with", and Terraform as "exactly".
        if !text.contains('^') {
            for bare in range.comparators.iter_mut().filter(|bound| bound.op == Op::Caret) {
                bare.op = Op::Exact;
            }
        }
        Ok(Self(range))
    }
}

impl fmt::Display for Versions {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// An outcome, and the runs that must have it. Several findings take one expectation each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Table", into = "Table")]
pub struct Expectation {
    pub outcome: Expected,
    /// For `converges`: whether the diff outlasts a second apply. Either will do if unset.
    pub perpetual: Option<bool>,
    /// For `survives`: part of the site of the failure. Any failure will do if unset.
    pub failure: Option<String>,
    /// For a clean run: part of the error with which the configuration is refused.
    pub refusal: Option<String>,
    /// The provider versions that have it; all if unset.
    pub versions: Option<Versions>,
    /// The versions on which the test suite checks it.
    pub tested: Vec<Version>,
    /// The planner that has it; both if unset.
    pub planner: Option<Planner>,
    /// The backend that has it; all if unset.
    pub backend: Option<String>,
}

impl Expectation {
    /// An outcome that was seen on `version`, or on a provider that has no version.
    pub fn new(outcome: Expected, version: Option<&Version>) -> Self {
        Self {
            outcome,
            perpetual: None,
            failure: None,
            refusal: None,
            versions: version
                .map(|seen| format!("={}.{}.{}", seen.major, seen.minor, seen.patch))
                .and_then(|range| range.try_into().ok()),
            tested: version.into_iter().cloned().collect(),
            planner: None,
            backend: None,
        }
    }

    /// That `finding` is seen on `version`. A failure with a long id is known by its site.
    pub fn of(finding: &ReportedFinding, version: Option<&Version>) -> Self {
        let expect = |causes| Self::new(Expected::Broken { law: finding.law, causes }, version);
        match &finding.symptom {
            Symptom::Failure(failure) if finding.first_release.is_some() => {
                Self { failure: Some(failure.site.clone()), ..expect(Vec::new()) }
            }
            _ => expect(
                finding
                    .causes
                    .iter()
                    .map(Cause::from)
                    .chain(finding.other_causes.clone())
                    .collect(),
            ),
        }
    }
}

/// An expectation as it is written.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    versions: Option<Versions>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tested: Vec<Version>,
    planner: Option<Planner>,
    backend: Option<String>,
    clean: Option<bool>,
    law: Option<Law>,
    perpetual: Option<bool>,
    failure: Option<String>,
    refusal: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    causes: Vec<Cause>,
}

impl TryFrom<Table> for Expectation {
    type Error = String;

    fn try_from(table: Table) -> Result<Self, String> {
        let Table {
            versions,
            tested,
            planner,
            backend,
            clean,
            law,
            perpetual,
            failure,
            refusal,
            causes,
        } = table;
        if failure.is_some() && law != Some(Law::Survives) {
            return Err("`failure` goes with `law = \"survives\"`".to_owned());
        }
        if refusal.is_some() && law.is_some() {
            return Err("`refusal` goes with `clean = true`".to_owned());
        }
        if perpetual.is_some() && law != Some(Law::Converges) {
            return Err("`perpetual` goes with `law = \"converges\"`".to_owned());
        }
        let outcome = match (clean, law) {
            (Some(true), None) if causes.is_empty() => Expected::Clean,
            (None | Some(false), Some(law)) => Expected::Broken { law, causes },
            _ => return Err("give either `clean = true` or a `law` with its `causes`".to_owned()),
        };
        if let Some(range) = &versions
            && let Some(stray) = tested.iter().find(|version| !range.contains(version))
        {
            return Err(format!("the tested version {stray} is outside `{range}`"));
        }
        Ok(Self { outcome, perpetual, failure, refusal, versions, tested, planner, backend })
    }
}

impl From<Expectation> for Table {
    fn from(expectation: Expectation) -> Self {
        let Expectation {
            outcome,
            perpetual,
            failure,
            refusal,
            versions,
            tested,
            planner,
            backend,
        } = expectation;
        let (clean, law, causes) = match outcome {
            Expected::Clean => (Some(true), None, Vec::new()),
            Expected::Broken { law, causes } => (None, Some(law), causes),
        };
        Self { versions, tested, planner, backend, clean, law, perpetual, failure, refusal, causes }
    }
}
