//! A finding as reports have it.

use super::manifest::Cause;
use super::{group, symptom};
use permadiff_ecs::terraform::RESOURCE_TYPE;
use permadiff_engine::diff::{Difference, DifferenceKind};
use permadiff_engine::finding::{Evidence, Finding};
use permadiff_engine::law::Law;
use permadiff_engine::path::within;
use permadiff_engine::redact::Redactor;
use permadiff_engine::violation::Symptom;
use permadiff_engine::wire::{Proof, Rule};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeSet;
use std::fmt;

/// The members without a comment are those of [`Finding`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReportedFinding {
    pub id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_release: Option<FormerName>,
    /// The ids that it has on the other `types`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_ids: Vec<String>,
    pub law: Law,
    pub resource_type: String,
    /// Every resource type on which it was shown, its own first.
    #[serde(default)]
    pub types: Vec<String>,
    /// The name that it shares with the findings of the same cause. A task definition's has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// For `converges`: whether the diff outlasts a second apply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub perpetual: Option<bool>,
    #[serde(with = "symptom")]
    pub symptom: Symptom,
    /// Whether it is worth knowing but no defect.
    pub advisory: bool,
    pub causes: Vec<Difference>,
    #[serde(rename = "bystanders", default, skip_serializing_if = "Vec::is_empty")]
    pub other_causes: Vec<Cause>,
    pub noise: usize,
    pub evidence: ReportedEvidence,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<ReportedProof>,
    pub rules: Vec<String>,
    pub open_questions: Vec<String>,
    /// The configuration, whatever the type of the resource.
    pub task: Value,
    pub edit: Option<Value>,
    pub fix: Option<Value>,
    pub reference: Option<ReferenceResult>,
    /// The path of its scenario folder, once written.
    pub scenario: Option<String>,
    #[serde(rename = "sighting", default, skip_serializing_if = "Option::is_none")]
    pub first_seen: Option<FirstSeen>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sides: Option<Box<ReportedSides>>,
    /// Why it fails no run, if it has been accepted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known: Option<Acceptance>,
    /// Whether the real tofu reproduces it, if that was asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confirmed: Option<bool>,
}

/// What the provider's requests prove.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReportedProof {
    pub rule: ProofRule,
    /// Every request of the apply, a line each.
    pub requests: Vec<String>,
}

/// See [`Rule`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProofRule {
    NoWrite,
    NeverSent,
    CrashBeforeRequest,
}

impl From<Proof> for ReportedProof {
    fn from(Proof { rule, requests, .. }: Proof) -> Self {
        let rule = match rule {
            Rule::NoWrite => ProofRule::NoWrite,
            Rule::NeverSent => ProofRule::NeverSent,
            Rule::CrashBeforeRequest => ProofRule::CrashBeforeRequest,
        };
        Self { rule, requests }
    }
}

/// The id and the causes that the first release gave the same finding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FormerName {
    pub id: String,
    pub causes: Vec<Cause>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Acceptance {
    pub reason: String,
    /// Where the finding is tracked.
    pub link: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReferenceResult {
    pub passes: bool,
    pub rules: Vec<String>,
}

/// Where in a fuzzing run a finding first turned up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FirstSeen {
    /// The index of the case that it was shrunk from.
    pub case: u64,
    /// The time into the run at which it was explained.
    pub seconds: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReportedSides {
    pub sent: Value,
    pub returned: Value,
    pub noise: Vec<Difference>,
}

/// [`Evidence`], in the same order, and the user's own state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReportedEvidence {
    Unsure,
    Emulator,
    Documented,
    Recorded,
    ProviderOnly,
    Server,
    State,
    Aws,
}

impl From<Evidence> for ReportedEvidence {
    fn from(evidence: Evidence) -> Self {
        match evidence {
            Evidence::Unsure => Self::Unsure,
            Evidence::Emulator => Self::Emulator,
            Evidence::Documented => Self::Documented,
            Evidence::Recorded => Self::Recorded,
            Evidence::ProviderOnly => Self::ProviderOnly,
            Evidence::Server => Self::Server,
            Evidence::Cloud => Self::Aws,
        }
    }
}

impl fmt::Display for ReportedEvidence {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

impl ReportedFinding {
    /// A finding in a configuration that may be the user's own.
    pub fn new(finding: &Finding, redactor: &Redactor) -> Self {
        let mut reported = Self::generated(finding, redactor);
        if !reported.is_of_task_definition() {
            reported.keep_only_causes();
        }
        reported
    }

    /// A finding with its whole case, which must hold nothing of the user's.
    ///
    /// This is the only way from the engine into a report, so every output is redacted.
    pub fn generated(finding: &Finding, redactor: &Redactor) -> Self {
        let finding = redactor.finding(finding);
        let other_causes: BTreeSet<Cause> = finding.other_causes.iter().map(Cause::from).collect();
        let former_causes = |kinds: Vec<DifferenceKind>| {
            kinds.into_iter().map(|it| Cause { path: it.path, change: it.change }).collect()
        };
        let mut reported = Self {
            id: finding.id,
            first_release: (finding.first_release)
                .map(|former| FormerName { id: former.id, causes: former_causes(former.causes) }),
            other_ids: finding.other_types.iter().map(|it| it.id.clone()).collect(),
            law: finding.law,
            types: finding.other_types.into_iter().map(|it| it.resource_type).collect(),
            group: None,
            perpetual: None,
            resource_type: finding.resource_type,
            advisory: finding.symptom.is_advisory(),
            symptom: finding.symptom,
            causes: finding.causes,
            other_causes: other_causes.into_iter().collect(),
            noise: finding.noise,
            evidence: finding.evidence.into(),
            proof: finding.proof.map(Into::into),
            rules: finding.rules,
            open_questions: finding.open_questions,
            task: finding.case.configuration,
            edit: finding.case.edit,
            fix: finding.fix,
            reference: finding
                .reference
                .map(|it| ReferenceResult { passes: it.passes, rules: it.rules }),
            scenario: None,
            first_seen: None,
            sides: finding.sides.map(|it| {
                Box::new(ReportedSides { sent: it.sent, returned: it.returned, noise: it.noise })
            }),
            known: None,
            confirmed: None,
        };
        reported.complete();
        reported
    }

    /// Fills in the members that follow from the others, which an older report lacks.
    pub fn complete(&mut self) {
        if self.types.first() != Some(&self.resource_type) {
            self.types.retain(|other| *other != self.resource_type);
            self.types.insert(0, self.resource_type.clone());
        }
        if self.law == Law::Converges {
            self.perpetual = Some(matches!(self.symptom, Symptom::PerpetualDiff { .. }));
        }
        if self.group.is_none() {
            self.group = if self.is_of_task_definition() {
                group::of_overlooked_block(self)
            } else {
                Some(group::name(self))
            };
        }
    }

    /// A provider's schema does not mark every attribute that may hold a secret, so only those that
    /// are needed to understand the finding are shown.
    fn keep_only_causes(&mut self) {
        let (broken, fix) = (self.last().clone(), self.fix.clone());
        let is_needed = |name: &String| {
            self.causes.iter().any(|cause| within(&cause.path, name))
                || fix.as_ref().is_some_and(|fix| fix.get(name) != broken.get(name))
        };
        let all = [&mut self.task].into_iter().chain(&mut self.edit).chain(&mut self.fix);
        for attributes in all.filter_map(Value::as_object_mut) {
            attributes.retain(|name, _| is_needed(name));
        }
        self.sides = None;
        for request in self.proof.iter_mut().flat_map(|proof| &mut proof.requests) {
            request.truncate(request.find(' ').unwrap_or(request.len()));
        }
    }

    pub fn is_of_task_definition(&self) -> bool {
        self.resource_type == RESOURCE_TYPE
    }

    pub fn last(&self) -> &Value {
        self.edit.as_ref().unwrap_or(&self.task)
    }

    /// Its id on each of its types.
    pub fn ids(&self) -> impl Iterator<Item = &String> {
        [&self.id].into_iter().chain(&self.other_ids)
    }

    /// Every id that names it, on any of its types or in the first release.
    pub fn all_ids(&self) -> impl Iterator<Item = &String> {
        self.ids().chain(self.first_release.iter().map(|former| &former.id))
    }

    pub fn has_id(&self, id: &str) -> bool {
        self.all_ids().any(|own| own == id)
    }

    pub fn has_type(&self, resource_type: &str) -> bool {
        self.resource_type == resource_type || self.types.iter().any(|it| it == resource_type)
    }

    /// What a known list records of a symptom that is a plan, since one id covers several.
    pub fn plan_symptom(&self) -> Option<String> {
        let (kind, replaces) = symptom::summary(&self.symptom);
        Some(format!("{kind} ({})", if replaces? { "replace" } else { "update" }))
    }

    /// Whether it fails a run that is not strict.
    pub fn is_firm(&self) -> bool {
        !self.advisory && self.evidence != ReportedEvidence::Unsure
    }

    /// Whether the real tofu does not reproduce it, which makes it a fault of ours.
    pub fn is_refuted(&self) -> bool {
        self.confirmed == Some(false)
    }

    /// Whether it makes a run exit 1.
    pub fn fails(&self, strict: bool) -> bool {
        self.known.is_none() && !self.is_refuted() && (strict || self.is_firm())
    }

    /// The key by which findings are listed: firm ones first, and among those the most harmful.
    pub fn harm(&self) -> impl Ord + use<> {
        let path = self.causes.first().map(|cause| cause.path.clone());
        let rank = (!self.is_of_task_definition()).then(|| group::rank(self));
        let is_unsure = self.evidence == ReportedEvidence::Unsure;
        (is_unsure, self.advisory, rank, self.law, path, self.id.clone())
    }
}
