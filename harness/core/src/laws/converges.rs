//! The law `converges`: after apply the plan is empty, with and without refresh.

use super::{Trial, Verdict};
use crate::breach::{Breach, Symptom};
use crate::case::Case;
use crate::diff::{Change, Difference, diff};
use crate::ecs::meaning::order_matters;
use crate::lab::{Fault, Plan, State, unless_refused};
use crate::law::Law;
use serde_json::Value;

/// Where an apply leaves a resource.
#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "it is returned and matched, never stored")]
pub enum Settling {
    /// The plan against this refreshed state is empty.
    Settled(State),
    /// It is not.
    Unsettled(Breach),
}

impl From<Settling> for Verdict {
    fn from(settling: Settling) -> Self {
        match settling {
            Settling::Settled(_) => Self::Holds,
            Settling::Unsettled(breach) => Self::Broken(breach),
        }
    }
}

/// Causes can hide each other, so a fix is patched and tried this many times.
const FIX_ROUNDS: usize = 4;

impl Trial<'_> {
    /// Applies `definition` and plans it again.
    pub fn settle(&mut self, definition: &Value, prior: Option<State>) -> Result<Settling, Fault> {
        let applied = self.subject.apply(definition, prior)?;
        self.settle_applied(definition, applied)
    }

    /// Plans `definition` against the state that applying it gave. A breach is called perpetual
    /// until [`Self::settles_second_time`] says otherwise.
    pub fn settle_applied(
        &mut self,
        definition: &Value,
        applied: State,
    ) -> Result<Settling, Fault> {
        let refreshed = self.subject.refresh(applied)?;
        self.settle_refreshed(definition, applied, refreshed)
    }

    /// As [`Self::settle_applied`], where the refresh has been made.
    pub fn settle_refreshed(
        &mut self,
        definition: &Value,
        applied: State,
        refreshed: State,
    ) -> Result<Settling, Fault> {
        let Some((state, plan)) = self.first_plan(definition, applied, refreshed)? else {
            return Ok(Settling::Settled(refreshed));
        };
        let symptom = Symptom::PerpetualDiff { replaces: plan.replaces };
        let view = self.subject.view(state);
        let breach = self.blame(Law::Converges, symptom, (definition, &view), state, &plan)?;
        Ok(Settling::Unsettled(breach))
    }

    /// As [`Self::settle_applied`], but gives the refreshed state beside any breach.
    pub fn examine(
        &mut self,
        definition: &Value,
        applied: State,
    ) -> Result<(State, Option<Breach>), Fault> {
        let refreshed = self.subject.refresh(applied)?;
        let settling = self.settle_refreshed(definition, applied, refreshed)?;
        Ok((refreshed, Verdict::from(settling).breach()))
    }

    /// The breach that `plan` is, going only by what it prints.
    pub fn unexplained(&self, plan: &Plan) -> Breach {
        let symptom = Symptom::PerpetualDiff { replaces: plan.replaces };
        Breach::new(Law::Converges, symptom, super::cause::forced(plan, self.shape))
    }

    /// The refreshed state; and the first plan that is not empty, with or without refresh, beside
    /// the state that it is against.
    pub fn next_plan(
        &mut self,
        definition: &Value,
        applied: State,
    ) -> Result<(State, Option<(State, Plan)>), Fault> {
        let refreshed = self.subject.refresh(applied)?;
        Ok((refreshed, self.first_plan(definition, applied, refreshed)?))
    }

    fn first_plan(
        &mut self,
        definition: &Value,
        applied: State,
        refreshed: State,
    ) -> Result<Option<(State, Plan)>, Fault> {
        let plan = self.subject.plan(definition, refreshed)?;
        if plan.is_some() || refreshed == applied {
            return Ok(plan.map(|plan| (refreshed, plan)));
        }
        Ok(self.subject.plan(definition, applied)?.map(|plan| (applied, plan)))
    }

    /// Whether applying `case` and then its last definition once more leaves an empty plan.
    pub fn settles_second_time(&mut self, case: &Case) -> Result<bool, Fault> {
        let last = case.edit.as_ref().unwrap_or(&case.definition);
        let mut state = self.subject.apply(&case.definition, None)?;
        for definition in case.edit.iter().chain([last]) {
            let refreshed = self.subject.refresh(state)?;
            state = self.subject.apply(definition, Some(refreshed))?;
        }
        Ok(self.next_plan(last, state)?.1.is_none())
    }

    /// `definition` changed at its causes alone, if that settles when applied from nothing and the
    /// backend stores the same for it.
    pub fn fix(&mut self, definition: &Value) -> Result<Option<Value>, Fault> {
        let mut original = None;
        let mut candidate = definition.clone();
        for _ in 0..=FIX_ROUNDS {
            let Some(applied) = unless_refused(self.subject.apply(&candidate, None))? else {
                break;
            };
            let stored =
                self.subject.stored(applied)?.unwrap_or_else(|| self.subject.view(applied));
            let original = original.get_or_insert_with(|| stored.clone());
            if !self.stored_differences(original, &stored).is_empty() {
                break;
            }
            match self.settle_applied(&candidate, applied)? {
                Settling::Settled(_) => return Ok((candidate != *definition).then_some(candidate)),
                Settling::Unsettled(Breach { patched: Some(patched), .. }) => candidate = patched,
                Settling::Unsettled(_) => break,
            }
        }
        Ok(None)
    }

    /// How two answers of the backend differ. Order counts only where it is known to matter:
    /// providers send sets and maps in any order.
    pub(super) fn stored_differences(&self, one: &Value, other: &Value) -> Vec<Difference> {
        let mut differences = diff(one, other, self.shape);
        differences.retain(|found| found.change != Change::Reordered || order_matters(&found.path));
        differences
    }
}
