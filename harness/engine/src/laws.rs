//! The laws, as verdicts on one case. Each can be replayed, so one shrinker serves them all.

mod cause;
mod converges;
mod edits;
mod inherited;
mod stability;

pub use cause::{fewest, printed};
pub use converges::Convergence;
pub(crate) use converges::MOST_PATCHES;
pub use edits::Edit;

use crate::case::{Case, Prerequisite};
use crate::law::Law;
use crate::violation::{Signature, Violation};
use crate::{Driver, Fault, Skip, StateId, Target, Variant, unless_refused};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "it is returned and matched, never stored")]
pub enum Verdict {
    Holds,
    Broken(Violation),
    Skipped(Skip),
}

impl Verdict {
    pub fn violation(self) -> Option<Violation> {
        match self {
            Self::Broken(violation) => Some(violation),
            _ => None,
        }
    }

    /// The verdict of a law whose steps gave `result`. The case itself was accepted, so a refusal
    /// here only means that the law cannot judge it.
    fn of(result: Result<Self, Fault>) -> Result<Self, Fault> {
        match result {
            Err(Fault::Refused(_)) => Ok(Self::Skipped(Skip::LaterStepRefused)),
            Err(Fault::Skipped(reason)) => Ok(Self::Skipped(reason)),
            other => other,
        }
    }
}

/// One use of a target, in which several laws can share one resource. Dropping it cleans up.
pub struct Trial<'a> {
    pub driver: Box<dyn Driver + 'a>,
    pub target: Target<'a>,
    /// Causes seen before. Trying them first saves most of the plans that isolating a cause takes.
    hints: &'a [Signature],
}

impl<'a> Trial<'a> {
    pub fn open(target: Target<'a>, setup: &[Prerequisite]) -> Result<Self, Fault> {
        Self::open_with(target, setup, Variant::Usual, &[])
    }

    pub fn open_with(
        target: Target<'a>,
        setup: &[Prerequisite],
        variant: Variant,
        hints: &'a [Signature],
    ) -> Result<Self, Fault> {
        Ok(Self { driver: target.drivers.open(setup, variant)?, target, hints })
    }

    /// Creates the resource of `case` and judges it by `law`. If the configuration is refused, that
    /// is [`Fault::Refused`]. If the provider fails, that is [`Fault::ProviderFailed`] under every
    /// law but `survives`.
    pub fn check(&mut self, law: Law, case: &Case) -> Result<Verdict, Fault> {
        if law == Law::Survives {
            return match self.take_every_step(case) {
                Err(Fault::ProviderFailed(failure)) => {
                    Ok(Verdict::Broken(Violation::of_failure(*failure)))
                }
                Err(Fault::Skipped(reason)) => Ok(Verdict::Skipped(reason)),
                other => other.map(|()| Verdict::Holds),
            };
        }
        let state = match self.create_and_converge(&case.configuration)? {
            Convergence::Converged(state) => state,
            Convergence::Diff(_, diff) if law == Law::Converges => {
                return Ok(Verdict::Broken(diff));
            }
            Convergence::Diff(..) => return Ok(Verdict::Skipped(Skip::NotConverged)),
        };
        match &case.edit {
            Some(edit) if law == Law::Converges => Verdict::of(self.converges_after(edit, state)),
            Some(edit) if law.needs_edit() => {
                self.judge_edit(law, &mut Edit::new(&case.configuration, edit, state))
            }
            _ => self.judge(law, &case.configuration, state),
        }
    }

    /// Judges by `law` a configuration that has converged in `state`, with no edit.
    pub fn judge(
        &mut self,
        law: Law,
        configuration: &Value,
        state: StateId,
    ) -> Result<Verdict, Fault> {
        Verdict::of(match law {
            Law::Converges | Law::Survives => Ok(Verdict::Holds),
            Law::Sensitive | Law::Quiet => Ok(Verdict::Skipped(Skip::NoEdit)),
            Law::Fixpoint => self.fixpoint(state),
            Law::Idempotent => self.idempotent(configuration, state),
            Law::Imports => self.imports(configuration, state),
            Law::Upgrades => self.upgrades(configuration, state),
        })
    }

    fn converges_after(&mut self, edit: &Value, state: StateId) -> Result<Verdict, Fault> {
        let applied = self.driver.update(edit, state)?;
        Ok(self.converge(edit, applied)?.into())
    }

    /// Takes every step that any law takes, whatever the plans say, since any of them can fail.
    fn take_every_step(&mut self, case: &Case) -> Result<(), Fault> {
        self.driver.check_final_plans();
        let mut applied = self.driver.create(&case.configuration)?;
        let mut state = self.read_and_plan(&case.configuration, applied)?;
        if let Some(edit) = &case.edit {
            applied = self.driver.update(edit, state)?;
            state = self.read_and_plan(edit, applied)?;
        }
        self.driver.destroy(state)?;
        let earlier = self.driver.create_with_earlier_version(&case.configuration);
        if let Some(earlier) = unless_refused(earlier)? {
            self.read_and_plan(&case.configuration, earlier)?;
        }
        Ok(())
    }

    /// Plans against the refreshed state, which it gives, and against the imported one.
    fn read_and_plan(&mut self, configuration: &Value, state: StateId) -> Result<StateId, Fault> {
        let state = self.driver.refresh(state)?;
        self.driver.plan(configuration, state)?;
        if let Some(imported) = unless_refused(self.driver.import(state))? {
            self.driver.plan(configuration, imported)?;
        }
        Ok(state)
    }
}
