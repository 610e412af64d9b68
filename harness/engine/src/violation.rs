//! A broken law, as one trial saw it.

use crate::diff::{Change, Difference, DifferenceKind, Form};
use crate::fault::Failure;
use crate::law::Law;
use crate::wire::Proof;
use serde_json::Value;

/// How a law was broken. `replaces` says whether the plan replaces the resource.
#[derive(Clone, Debug, PartialEq)]
pub enum Symptom {
    /// `converges`: the plan stays non-empty however often it is applied.
    PerpetualDiff {
        replaces: bool,
    },
    /// `converges`: a second apply ends it.
    OneOffDiff {
        replaces: bool,
    },
    /// `fixpoint`: the backend's answer reads back changed.
    Drift {
        /// The length of the cycle that it ends in: 1 if it comes to rest, none if none was seen.
        cycle: Option<usize>,
    },
    /// `idempotent`: the planned value is planned differently as configuration.
    Rewritten,
    /// `idempotent`: a second refresh differs from the first.
    UnsteadyRefresh,
    /// `sensitive`: a meaningful edit plans nothing.
    MissedChange,
    /// `sensitive`: the edited attribute never reaches the backend at all.
    NeverSent,
    /// `quiet`: a meaningless edit plans a change.
    NeedlessChange {
        replaces: bool,
    },
    /// `quiet`: the plan for an edit shows other changes too.
    NoisyPlan,
    /// `quiet`, advisory: the plan for an edit also shows the defaults that the backend added.
    EchoedDefaults,
    Failure(Failure),
    /// `imports` and `upgrades`: the plan on the inherited state is not empty.
    InheritedDiff {
        replaces: bool,
    },
    /// `upgrades`, advisory: the later version sends an attribute that the earlier one dropped.
    NewlySent,
}

impl Symptom {
    /// Whether this is worth knowing but no defect, so that it fails only a strict run.
    pub fn is_advisory(&self) -> bool {
        matches!(self, Self::EchoedDefaults | Self::NewlySent)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    pub law: Law,
    pub symptom: Symptom,
    /// The differences that break it. For a diff they lead from the configuration to the state.
    pub causes: Vec<Difference>,
    /// How many other differences the plan prints.
    pub noise: usize,
    /// The configuration changed at its causes alone, where that made the plan empty.
    pub patched: Option<Value>,
    /// The two documents that the causes lie between, unless they are the case and its edit.
    pub sides: Option<Box<Sides>>,
    /// What the provider's requests prove of it.
    pub proofs: Vec<Proof>,
}

/// The two documents that a law compared: for a diff, the configuration and the state.
#[derive(Clone, Debug, PartialEq)]
pub struct Sides {
    pub sent: Value,
    pub returned: Value,
    /// The differences between them that break no law.
    pub noise: Vec<Difference>,
}

/// What is followed through shrinking: one cause of a violation, or one way to fail.
#[derive(Clone, Debug, PartialEq)]
pub enum Signature {
    /// A difference that breaks a law.
    Cause(Law, DifferenceKind),
    /// A failure of the provider, whose cause is known only once its case is small.
    Failure(Failure),
}

impl Violation {
    pub fn new(law: Law, symptom: Symptom, causes: Vec<Difference>) -> Self {
        Self { law, symptom, causes, noise: 0, patched: None, sides: None, proofs: Vec::new() }
    }

    /// The violation of `survives` that `failure` is.
    pub fn of_failure(failure: Failure) -> Self {
        let proofs = Vec::from_iter(failure.is_before_any_request.then(Proof::of_crash));
        Self { proofs, ..Self::new(Law::Survives, Symptom::Failure(failure), Vec::new()) }
    }

    /// Notes that a second apply has ended this diff.
    pub fn mark_as_one_off(&mut self) {
        if let Symptom::PerpetualDiff { replaces } = self.symptom {
            self.symptom = Symptom::OneOffDiff { replaces };
        }
    }

    /// This violation with the documents that show it. Their `differences` but the causes are noise.
    pub fn between(self, sent: &Value, returned: &Value, mut differences: Vec<Difference>) -> Self {
        differences.retain(|difference| !self.causes.contains(difference));
        let sides = Sides { sent: sent.clone(), returned: returned.clone(), noise: differences };
        Self { sides: Some(Box::new(sides)), ..self }
    }

    /// Each thing in this violation that could be a finding of its own.
    pub fn signatures(&self) -> Vec<Signature> {
        let mut kinds = match &self.symptom {
            Symptom::Failure(failure) => return vec![Signature::Failure(failure.clone())],
            // However many defaults a plan echoes, that is one finding.
            Symptom::EchoedDefaults => {
                vec![DifferenceKind {
                    path: String::new(),
                    change: Change::Added,
                    form: Form::Plain,
                }]
            }
            _ => self.causes.iter().map(Difference::kind).collect(),
        };
        kinds.sort();
        kinds.dedup();
        kinds.into_iter().map(|kind| Signature::Cause(self.law, kind)).collect()
    }

    /// The proof that `signature` is the provider's fault, if there is one.
    pub fn proof_of(&self, signature: &Signature) -> Option<&Proof> {
        self.proofs.iter().find(|proof| match (signature, &proof.cause) {
            (Signature::Cause(_, own), Some(proved)) => own.is_like(proved),
            (Signature::Failure(_), None) => true,
            _ => false,
        })
    }

    /// Takes out the causes that have no proof, if another cause has one.
    pub fn take_unproved_causes(&mut self) -> Vec<Difference> {
        let is_proved = |cause: &Difference| {
            self.proofs.iter().flat_map(|it| &it.cause).any(|it| it.is_like(&cause.kind()))
        };
        if !self.causes.iter().any(is_proved) {
            return Vec::new();
        }
        self.causes.extract_if(.., |cause| !is_proved(cause)).collect()
    }

    /// Whether `signature` is among this violation's signatures.
    pub fn shows(&self, signature: &Signature) -> bool {
        self.signatures().iter().any(|own| own.is_like(signature))
    }
}

impl std::fmt::Display for Signature {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Cause(_, cause) => write!(out, "{} {}", cause.path, cause.change),
            Self::Failure(failure) => out.write_str(&failure.message),
        }
    }
}

impl Signature {
    pub fn law(&self) -> Law {
        match self {
            Self::Cause(law, _) => *law,
            Self::Failure(_) => Law::Survives,
        }
    }

    /// Whether both would lead to the same finding.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Cause(law, one), Self::Cause(same, other)) => law == same && one.is_like(other),
            (Self::Failure(one), Self::Failure(other)) => one.is_like(other),
            _ => false,
        }
    }
}
