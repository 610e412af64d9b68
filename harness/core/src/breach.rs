//! A broken law, as one trial saw it.

use crate::diff::{Change, Difference, Form, Signature};
use crate::lab::Failure;
use crate::law::Law;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// How a law was broken.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Symptom {
    /// `converges`: the plan stays non-empty however often it is applied.
    PerpetualDiff {
        /// Whether each apply replaces the resource.
        replaces: bool,
    },
    /// `converges`: a second apply settles it.
    OneOffDiff {
        /// Whether that apply replaces the resource.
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
    /// `sensitive`: the edited member never reaches the backend at all.
    NeverSent,
    /// `quiet`: a meaningless edit plans a change.
    NeedlessChange {
        /// Whether it replaces the resource.
        replaces: bool,
    },
    /// `quiet`: the plan for an edit shows other changes too.
    NoisyPlan,
    /// `quiet`, advisory: the plan for an edit also shows the defaults that the backend added.
    EchoedDefaults,
    /// `survives`.
    Failure(Failure),
    /// `imports` and `upgrades`: the plan on the inherited state is not empty.
    InheritedDiff {
        /// Whether it replaces the resource.
        replaces: bool,
    },
    /// `upgrades`, advisory: the later version sends a member that the earlier one dropped.
    NewlySent,
}

impl Symptom {
    /// Whether this is worth knowing but no defect, so that it fails only a strict run.
    pub fn is_advisory(&self) -> bool {
        matches!(self, Self::EchoedDefaults | Self::NewlySent)
    }
}

/// A broken law with its measured causes.
#[derive(Clone, Debug, PartialEq)]
pub struct Breach {
    /// The law.
    pub law: Law,
    /// How it was broken.
    pub symptom: Symptom,
    /// The differences that break it. For a diff they lead from the configuration to the state.
    pub causes: Vec<Difference>,
    /// How many other differences the plan prints.
    pub noise: usize,
    /// The definition changed at its causes alone, where that made the plan empty.
    pub patched: Option<Value>,
    /// The two documents that the causes lie between, unless they are the case and its edit.
    pub sides: Option<Box<Sides>>,
}

/// The two documents that a law compared: for a diff, the configuration and the state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sides {
    /// What was sent.
    pub sent: Value,
    /// What came back.
    pub returned: Value,
    /// The differences between them that break no law.
    pub noise: Vec<Difference>,
}

/// What is followed through shrinking: one cause of a breach, or one way to fail.
#[derive(Clone, Debug, PartialEq)]
pub enum Lead {
    /// A difference that breaks a law.
    Cause(Law, Signature),
    /// A failure of the subject, whose cause is known only once its case is small.
    Failure(Failure),
}

impl Breach {
    /// A breach with no noise and no patch.
    pub fn new(law: Law, symptom: Symptom, causes: Vec<Difference>) -> Self {
        Self { law, symptom, causes, noise: 0, patched: None, sides: None }
    }

    /// This breach with the documents that show it. Their `differences` but the causes are noise.
    pub fn between(self, sent: &Value, returned: &Value, mut differences: Vec<Difference>) -> Self {
        differences.retain(|difference| !self.causes.contains(difference));
        let sides = Sides { sent: sent.clone(), returned: returned.clone(), noise: differences };
        Self { sides: Some(Box::new(sides)), ..self }
    }

    /// Each thing in this breach that could be a finding of its own.
    pub fn leads(&self) -> Vec<Lead> {
        let mut signatures = match &self.symptom {
            Symptom::Failure(failure) => return vec![Lead::Failure(failure.clone())],
            // However many defaults a plan echoes, that is one finding.
            Symptom::EchoedDefaults => {
                vec![Signature { path: String::new(), change: Change::Added, form: Form::Plain }]
            }
            _ => self.causes.iter().map(Difference::signature).collect(),
        };
        signatures.sort();
        signatures.dedup();
        signatures.into_iter().map(|signature| Lead::Cause(self.law, signature)).collect()
    }

    /// Whether `lead` is among this breach's leads.
    pub fn shows(&self, lead: &Lead) -> bool {
        self.leads().iter().any(|own| own.is_like(lead))
    }
}

impl Lead {
    /// The law that it breaks.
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
