//! The laws, as verdicts on one case. Each can be replayed, so one shrinker serves them all.

mod cause;
mod converges;
mod edits;
mod inherited;
mod stability;

pub use cause::printed;
pub use converges::Settling;
pub use edits::Edit;

use crate::breach::{Breach, Lead, Symptom};
use crate::case::Case;
use crate::lab::{Failure, Fault, Lab, State, Subject, unless_refused};
use crate::law::Law;
use crate::shape::Shape;
use crate::twin::Rules;
use serde_json::Value;

/// What a law says of a case.
#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "it is returned and matched, never stored")]
pub enum Verdict {
    /// It holds.
    Holds,
    /// It says nothing: the case does not converge, or its edit is of the wrong kind.
    Silent,
    /// It is broken.
    Broken(Breach),
}

impl Verdict {
    /// The breach, if there is one.
    pub fn breach(self) -> Option<Breach> {
        match self {
            Self::Broken(breach) => Some(breach),
            _ => None,
        }
    }
}

/// One use of a subject, in which several laws can share one apply.
pub struct Trial<'a> {
    /// The subject, for steps that no law takes.
    pub subject: Box<dyn Subject + 'a>,
    shape: &'static Shape,
    /// Causes seen before. Trying them first saves most of the plans that isolation takes.
    hints: &'a [Lead],
}

impl<'a> Trial<'a> {
    /// Starts a trial in `lab`, with the twin following `rules`.
    pub fn open(lab: &'a dyn Lab, rules: &Rules, hints: &'a [Lead]) -> Result<Self, Fault> {
        Ok(Self { subject: lab.open(rules)?, shape: lab.shape(), hints })
    }

    /// A trial of a subject that is already open.
    pub fn of(subject: Box<dyn Subject + 'a>, shape: &'static Shape) -> Self {
        Self { subject, shape, hints: &[] }
    }

    /// Applies `case` from nothing and judges it by `law`. A definition that is refused is
    /// [`Fault::Refused`]; a failure of the subject is [`Fault::Broke`] under every other law
    /// than `survives`.
    pub fn check(&mut self, law: Law, case: &Case) -> Result<Verdict, Fault> {
        if law == Law::Survives {
            return match self.live_through(case) {
                Err(Fault::Broke(failure)) => Ok(Verdict::Broken(failed(*failure))),
                other => other.map(|()| Verdict::Holds),
            };
        }
        match self.settle(&case.definition, None)? {
            Settling::Settled(state) => {
                self.judge(law, &case.definition, case.edit.as_ref(), state)
            }
            Settling::Unsettled(breach) if law == Law::Converges => Ok(Verdict::Broken(breach)),
            Settling::Unsettled(_) => Ok(Verdict::Silent),
        }
    }

    /// Judges by `law` a definition that has settled in `state`. With an edit, `converges` applies
    /// it, after which `state` is spent.
    pub fn judge(
        &mut self,
        law: Law,
        definition: &Value,
        edit: Option<&Value>,
        state: State,
    ) -> Result<Verdict, Fault> {
        let verdict = match (law, edit) {
            (Law::Converges, Some(edit)) => self.settle(edit, Some(state)).map(Verdict::from),
            (Law::Converges | Law::Survives, _) => Ok(Verdict::Holds),
            (Law::Sensitive | Law::Quiet, Some(edit)) => {
                self.judge_edit(law, &Edit::new(definition, edit, state, self.shape))
            }
            (Law::Sensitive | Law::Quiet, None) => Ok(Verdict::Silent),
            (Law::Fixpoint, _) => self.fixpoint(state),
            (Law::Idempotent, _) => self.idempotent(definition, state),
            (Law::Imports, _) => self.imports(definition, state),
            (Law::Upgrades, _) => self.upgrades(definition),
        };
        Ok(unless_refused(verdict)?.unwrap_or(Verdict::Silent))
    }

    /// Takes every step of a resource's life, whatever the plans say.
    fn live_through(&mut self, case: &Case) -> Result<(), Fault> {
        let mut prior = None;
        for definition in case.documents() {
            let applied = self.subject.apply(definition, prior)?;
            let state = self.subject.refresh(applied)?;
            self.subject.plan(definition, state)?;
            if let Some(imported) = self.subject.import(state)? {
                self.subject.plan(definition, imported)?;
            }
            prior = Some(state);
        }
        prior.map_or(Ok(()), |state| self.subject.destroy(state))
    }

    /// Whether `definition` is accepted and settles when applied from nothing.
    fn settles_afresh(&mut self, definition: &Value) -> Result<Option<State>, Fault> {
        let Some(applied) = unless_refused(self.subject.apply(definition, None))? else {
            return Ok(None);
        };
        let state = self.subject.refresh(applied)?;
        Ok(self.subject.plan(definition, state)?.is_none().then_some(state))
    }
}

/// The breach of `survives` that `failure` is.
pub fn failed(failure: Failure) -> Breach {
    Breach::new(Law::Survives, Symptom::Failure(failure), Vec::new())
}
