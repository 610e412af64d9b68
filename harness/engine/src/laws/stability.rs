//! The laws about doing a thing twice: `fixpoint` and `idempotent`.

use super::{Trial, Verdict, printed};
use crate::diff::{Difference, blend, diff};
use crate::law::Law;
use crate::violation::{Symptom, Violation};
use crate::{Fault, Plan, StateId};
use serde_json::Value;

/// How often a drifting answer is applied again in search of a cycle.
const MOST_PASSES: usize = 8;

impl Trial<'_> {
    pub(super) fn fixpoint(&mut self, state: StateId) -> Result<Verdict, Fault> {
        let mut answers = vec![self.driver.stored(state)?];
        let mut cycle = None;
        while cycle.is_none() && answers.len() <= MOST_PASSES {
            let applied = self.driver.create(&answers[answers.len() - 1])?;
            let next = self.driver.stored(applied)?;
            let is_same =
                |earlier: &Value| self.stored_differences(earlier, &next, earlier).is_empty();
            cycle = answers.iter().rev().position(is_same).map(|distance| distance + 1);
            answers.push(next);
        }
        let (first, second) = (&answers[0], &answers[1]);
        let causes = self.stored_differences(first, second, first);
        Ok(verdict(Law::Fixpoint, Symptom::Drift { cycle }, causes, [first, second]))
    }

    pub(super) fn idempotent(
        &mut self,
        configuration: &Value,
        state: StateId,
    ) -> Result<Verdict, Fault> {
        let schema = self.target.schema();
        let once = self.driver.plan_create(configuration)?;
        // A planned value may not tell empty text from none, and a default fills only the latter.
        let mut blanks = Vec::new();
        for (index, found) in diff(&once, configuration, schema).into_iter().enumerate() {
            if found.before.is_none() && found.after == Some("".into()) {
                blanks.push(index);
            }
        }
        let twice = self.driver.plan_create(&blend(&once, configuration, schema, &blanks))?;
        // Outside the legacy type system, Terraform itself refuses a plan that rewrites a value.
        let passes = Plan::between(twice, once);
        let causes = printed(&passes, self.target.model);
        if !causes.is_empty() {
            let passes = [&passes.after, &passes.before];
            return Ok(verdict(Law::Idempotent, Symptom::Rewritten, causes, passes));
        }
        let again = self.driver.refresh(state)?;
        let (first, second) = (self.driver.view(state), self.driver.view(again));
        let causes = diff(&first, &second, schema);
        Ok(verdict(Law::Idempotent, Symptom::UnsteadyRefresh, causes, [&first, &second]))
    }
}

fn verdict(law: Law, symptom: Symptom, causes: Vec<Difference>, passes: [&Value; 2]) -> Verdict {
    if causes.is_empty() {
        return Verdict::Holds;
    }
    Verdict::Broken(Violation::new(law, symptom, causes).between(passes[0], passes[1], Vec::new()))
}
