//! A broken law with its smallest case, its cause and the evidence behind it.

use crate::case::Case;
use crate::diff::Difference;
use crate::id::{FirstRelease, identify};
use crate::law::Law;
use crate::model::Model;
use crate::violation::{Sides, Signature, Symptom, Violation};
use crate::wire::Proof;

/// A broken law, explained. It may hold secrets until it has been [redacted](crate::redact).
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// The same for one fault across seeds, runs and versions.
    pub id: String,
    /// What the first release called it, if that differs.
    pub first_release: Option<FirstRelease>,
    pub law: Law,
    pub resource_type: String,
    /// The further types that share the block in which it lies, and were seen to have it.
    pub other_types: Vec<OtherType>,
    pub symptom: Symptom,
    pub causes: Vec<Difference>,
    /// Causes of other findings, which this case cannot do without.
    pub other_causes: Vec<Difference>,
    /// How many other differences the plan prints.
    pub noise: usize,
    /// The weakest thing that it rests on.
    pub evidence: Evidence,
    /// The twin's rules without which it disappears.
    pub rules: Vec<String>,
    /// The open questions that have a plausible answer under which it disappears.
    pub open_questions: Vec<String>,
    pub case: Case,
    /// The configuration changed so that it converges, if one was found and checked.
    pub fix: Option<serde_json::Value>,
    pub reference: Option<Comparison>,
    /// What was sent and what came back, where the law compared them.
    pub sides: Option<Box<Sides>>,
    /// Why it is the provider's fault, though it was seen on an emulator.
    pub proof: Option<Proof>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OtherType {
    pub resource_type: String,
    /// The id that the finding has there.
    pub id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// A guess: a rule of the twin that is hearsay, or an open question.
    Unsure,
    /// The behaviour of an emulator other than the twin.
    Emulator,
    /// A rule of the twin that only documentation supports.
    Documented,
    /// Rules of the twin that real answers show.
    Recorded,
    /// No rule of the twin, and no answer of an emulator.
    ProviderOnly,
    /// A real server that is not a cloud.
    Server,
    Cloud,
}

impl Evidence {
    /// The evidence once another version is known not to have the finding. Both met the same
    /// emulator, so its faults cannot be the difference.
    #[must_use]
    pub fn beside_other_version(self) -> Self {
        if self == Self::Emulator { Self::ProviderOnly } else { self }
    }
}

/// How a model's reference implementation fares on a finding's case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comparison {
    pub passes: bool,
    /// Its rules without which it would show the same fault. They are the fix to propose.
    pub rules: Vec<String>,
}

impl Finding {
    /// `violation` as it was seen, resting on no more than an emulator's word.
    pub fn unweighed(model: &dyn Model, case: &Case, violation: Violation) -> Self {
        let (id, first_release) = identify(model, &violation);
        Self {
            id,
            first_release,
            law: violation.law,
            resource_type: model.resource_type().to_owned(),
            other_types: Vec::new(),
            symptom: violation.symptom,
            causes: violation.causes,
            other_causes: Vec::new(),
            noise: violation.noise,
            evidence: Evidence::Emulator,
            rules: Vec::new(),
            open_questions: Vec::new(),
            case: case.clone(),
            fix: None,
            reference: None,
            sides: violation.sides,
            proof: None,
        }
    }

    /// Whether it is a defect that rests on no guess.
    pub fn is_firm(&self) -> bool {
        !self.symptom.is_advisory() && self.evidence != Evidence::Unsure
    }

    /// What is followed of it from one case or version to the next.
    pub fn signatures(&self) -> Vec<Signature> {
        Violation::new(self.law, self.symptom.clone(), self.causes.clone()).signatures()
    }
}
