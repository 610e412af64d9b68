//! The laws about doing a thing twice: `fixpoint` and `idempotent`.

use super::{Trial, Verdict, printed};
use crate::breach::{Breach, Symptom};
use crate::diff::{Difference, blend, diff};
use crate::lab::{Fault, Plan, State};
use crate::law::Law;
use serde_json::Value;

/// How often a drifting answer is applied again in search of a cycle.
const MOST_PASSES: usize = 8;

impl Trial<'_> {
    pub(super) fn fixpoint(&mut self, state: State) -> Result<Verdict, Fault> {
        let Some(first) = self.subject.stored(state)? else { return Ok(Verdict::Silent) };
        let mut answers = vec![first];
        let mut cycle = None;
        while cycle.is_none() && answers.len() <= MOST_PASSES {
            let applied = self.subject.apply(&answers[answers.len() - 1], None)?;
            let Some(next) = self.subject.stored(applied)? else { return Ok(Verdict::Silent) };
            let is_same = |earlier: &Value| self.stored_differences(earlier, &next).is_empty();
            cycle = answers.iter().rev().position(is_same).map(|distance| distance + 1);
            answers.push(next);
        }
        let causes = self.stored_differences(&answers[0], &answers[1]);
        Ok(verdict(Law::Fixpoint, Symptom::Drift { cycle }, causes, [&answers[0], &answers[1]]))
    }

    pub(super) fn idempotent(
        &mut self,
        definition: &Value,
        state: State,
    ) -> Result<Verdict, Fault> {
        let once = self.subject.normal_form(definition)?;
        // A planned value does not tell empty text from none, and a default fills only the latter.
        let differences = diff(&once, definition, self.shape).into_iter().enumerate();
        let is_blank =
            |found: &Difference| found.before.is_none() && found.after == Some("".into());
        let blanks: Vec<usize> =
            differences.filter_map(|(at, found)| is_blank(&found).then_some(at)).collect();
        let once = blend(&once, definition, self.shape, &blanks);
        let twice = self.subject.normal_form(&once)?;
        let pass = Plan { replaces: false, forcing: Vec::new(), before: twice, after: once };
        let causes = printed(&pass, self.shape);
        if !causes.is_empty() {
            return Ok(verdict(
                Law::Idempotent,
                Symptom::Rewritten,
                causes,
                [&pass.after, &pass.before],
            ));
        }
        let again = self.subject.refresh(state)?;
        let (first, second) = (self.subject.view(state), self.subject.view(again));
        let causes = diff(&first, &second, self.shape);
        Ok(verdict(Law::Idempotent, Symptom::UnsteadyRefresh, causes, [&first, &second]))
    }
}

fn verdict(law: Law, symptom: Symptom, causes: Vec<Difference>, passes: [&Value; 2]) -> Verdict {
    if causes.is_empty() {
        Verdict::Holds
    } else {
        Verdict::Broken(Breach::new(law, symptom, causes).between(passes[0], passes[1], Vec::new()))
    }
}
