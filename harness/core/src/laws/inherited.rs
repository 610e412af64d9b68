//! The laws about state that this apply did not write: `imports` and `upgrades`.

use super::{Trial, Verdict};
use crate::breach::Symptom;
use crate::lab::{Fault, State};
use crate::law::Law;
use crate::path::related;
use serde_json::Value;

impl Trial<'_> {
    pub(super) fn imports(&mut self, definition: &Value, state: State) -> Result<Verdict, Fault> {
        match self.subject.import(state)? {
            Some(imported) => self.inherit(Law::Imports, definition, imported),
            None => Ok(Verdict::Silent),
        }
    }

    pub(super) fn upgrades(&mut self, definition: &Value) -> Result<Verdict, Fault> {
        let Some(earlier) = self.subject.apply_earlier(definition)? else {
            return Ok(Verdict::Silent);
        };
        let upgraded = self.subject.refresh(earlier)?;
        let mut verdict = self.inherit(Law::Upgrades, definition, upgraded)?;
        if let Verdict::Broken(breach) = &mut verdict
            && let Some(stored) = self.subject.stored(upgraded)?
        {
            // The plan is right to add what the earlier version never sent.
            let dropped = self.dropped(definition, &stored);
            let mut defects = breach.causes.clone();
            defects
                .retain(|cause| !dropped.iter().any(|member| related(&member.path, &cause.path)));
            if defects.is_empty() {
                breach.symptom = Symptom::NewlySent;
            } else {
                breach.causes = defects;
            }
        }
        Ok(verdict)
    }

    fn inherit(&mut self, law: Law, definition: &Value, state: State) -> Result<Verdict, Fault> {
        let Some(plan) = self.plan_for(law, definition, state)? else { return Ok(Verdict::Holds) };
        let symptom = Symptom::InheritedDiff { replaces: plan.replaces };
        let view = self.subject.view(state);
        self.blame(law, symptom, (definition, &view), state, &plan).map(Verdict::Broken)
    }
}
