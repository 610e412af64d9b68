//! The laws about state that this apply did not write: `imports` and `upgrades`.

use super::cause::Unwanted;
use super::{Trial, Verdict};
use crate::diff::Difference;
use crate::law::Law;
use crate::path::related;
use crate::violation::Symptom;
use crate::{Fault, StateId, unless_refused};
use serde_json::Value;

impl Trial<'_> {
    pub(super) fn imports(
        &mut self,
        configuration: &Value,
        state: StateId,
    ) -> Result<Verdict, Fault> {
        let imported = self.driver.import(state)?;
        self.plan_inherited(Law::Imports, configuration, imported)
    }

    /// `own` is the state of a resource that the version under test made from `configuration`.
    pub(super) fn upgrades(
        &mut self,
        configuration: &Value,
        own: StateId,
    ) -> Result<Verdict, Fault> {
        let earlier = self.driver.create_with_earlier_version(configuration)?;
        let upgraded = self.driver.refresh(earlier)?;
        let mut verdict = self.plan_inherited(Law::Upgrades, configuration, upgraded)?;
        if let Verdict::Broken(violation) = &mut verdict {
            // The plan is right to add what only the earlier version never sent.
            let never_sent = self.missing_from(upgraded, configuration)?;
            let still_missing = self.missing_from(own, configuration)?;
            let is_among = |all: &[Difference], cause: &Difference| {
                all.iter().any(|missing| related(&missing.path, &cause.path))
            };
            let mut defects = violation.causes.clone();
            defects
                .retain(|cause| !is_among(&never_sent, cause) || is_among(&still_missing, cause));
            if defects.is_empty() {
                violation.symptom = Symptom::NewlySent;
            } else {
                violation.causes = defects;
            }
        }
        Ok(verdict)
    }

    /// The attributes of `configuration` that the backend is known to lack.
    fn missing_from(
        &mut self,
        state: StateId,
        configuration: &Value,
    ) -> Result<Vec<Difference>, Fault> {
        let stored = unless_refused(self.driver.stored(state))?;
        Ok(stored.map(|stored| self.dropped(configuration, &stored)).unwrap_or_default())
    }

    fn plan_inherited(
        &mut self,
        law: Law,
        configuration: &Value,
        state: StateId,
    ) -> Result<Verdict, Fault> {
        let Some(plan) = self.plan_for(law, configuration, state)? else {
            return Ok(Verdict::Holds);
        };
        let symptom = Symptom::InheritedDiff { replaces: plan.replaces };
        let unwanted = Unwanted { law, symptom, plan: &plan, configuration, state };
        self.blame(unwanted, &self.driver.view(state)).map(Verdict::Broken)
    }
}
