//! The laws about edits: `sensitive` and `quiet`.

use super::cause::Unwanted;
use super::{Trial, Verdict};
use crate::diff::{Change, Difference, Form, diff};
use crate::law::Law;
use crate::model::Meaning;
use crate::path::{related, within};
use crate::schema::Computed;
use crate::violation::{Symptom, Violation};
use crate::{Fault, Plan, Skip, StateId, unless_refused};
use serde_json::Value;

/// An edit to a configuration that has converged. It keeps what both laws need to know of it.
pub struct Edit<'a> {
    before: &'a Value,
    after: &'a Value,
    state: StateId,
    meanings: Option<Vec<(Difference, Meaning)>>,
    /// Where the meaning was measured: all that differs between the two resources.
    effects: Vec<Difference>,
    /// A new resource that was made from `after`.
    fresh: Option<StateId>,
    plan: Option<Option<Plan>>,
}

impl<'a> Edit<'a> {
    /// The edit from `before`, which has converged in `state`, to `after`.
    pub fn new(before: &'a Value, after: &'a Value, state: StateId) -> Self {
        Self { before, after, state, meanings: None, effects: Vec::new(), fresh: None, plan: None }
    }
}

impl Trial<'_> {
    /// Judges `edit` by `law`, which is `sensitive` or `quiet`.
    pub fn judge_edit(&mut self, law: Law, edit: &mut Edit) -> Result<Verdict, Fault> {
        Verdict::of(self.meaning(edit).and_then(|meaning| match (law, meaning) {
            (_, Meaning::Undecided) => Ok(Verdict::Skipped(Skip::UndecidedEdit)),
            (Law::Sensitive, Meaning::Meaningless) => Ok(Verdict::Skipped(Skip::MeaninglessEdit)),
            (Law::Sensitive, Meaning::Meaningful) => self.sensitive(edit),
            _ => self.quiet(edit, meaning),
        }))
    }

    fn meaning(&mut self, edit: &mut Edit) -> Result<Meaning, Fault> {
        if edit.meanings.is_none() {
            edit.meanings = Some(match self.target.model.meanings(edit.before, edit.after) {
                Some(known) => known,
                None => self.measure_meanings(edit)?,
            });
        }
        let meanings = edit.meanings.iter().flatten().map(|(_, meaning)| *meaning);
        Ok(meanings.max().unwrap_or(Meaning::Meaningless))
    }

    /// Creates the edited configuration as well. A difference matters if it is read back.
    fn measure_meanings(&mut self, edit: &mut Edit) -> Result<Vec<(Difference, Meaning)>, Fault> {
        let schema = self.target.schema();
        let fresh = self.fresh_and_converged(edit)?;
        edit.effects = diff(&self.driver.view(edit.state), &self.driver.view(fresh), schema);
        let unseen = self.dropped(edit.before, &self.driver.view(edit.state));
        let unseen_after = self.dropped(edit.after, &self.driver.view(fresh));
        let unseen = Vec::from_iter(
            unseen.into_iter().filter(|it| unseen_after.iter().any(|other| other.path == it.path)),
        );
        let meaning = |own: &Difference| {
            // A write-only value is never read back. And when a computed attribute is left out,
            // Terraform lets the provider keep its last value.
            let is_unclear = own.at.attributes(schema).any(|attribute| {
                attribute.is_write_only
                    || attribute.computed == Computed::IfUnset && own.change == Change::Removed
            });
            // Nor does a value that is missing from the state show what the server made of it.
            let is_unseen = unseen.iter().any(|it| within(&own.path, &it.path));
            if is_unclear || is_unseen {
                Meaning::Undecided
            } else if edit.effects.iter().any(|effect| related(&effect.path, &own.path)) {
                Meaning::Meaningful
            } else if edit.effects.is_empty() {
                Meaning::Meaningless
            } else {
                // It may have come back under another attribute.
                Meaning::Undecided
            }
        };
        let differences = diff(edit.before, edit.after, schema);
        Ok(differences.into_iter().map(|own| (own.clone(), meaning(&own))).collect())
    }

    /// The state of a new resource that is made from the edited configuration.
    fn fresh(&mut self, edit: &mut Edit) -> Result<StateId, Fault> {
        match edit.fresh {
            Some(state) => Ok(state),
            None => Ok(*edit.fresh.insert(self.driver.create(edit.after)?)),
        }
    }

    /// The same, refreshed. An edit that never converges is for `converges` to report.
    fn fresh_and_converged(&mut self, edit: &mut Edit) -> Result<StateId, Fault> {
        let applied = self.fresh(edit)?;
        let state = *edit.fresh.insert(self.driver.refresh(applied)?);
        match self.driver.plan(edit.after, state)? {
            None => Ok(state),
            Some(_) => Err(Fault::Skipped(Skip::EditNotConverged)),
        }
    }

    fn plan_edit(&mut self, edit: &mut Edit) -> Result<(), Fault> {
        if edit.plan.is_none() {
            edit.plan = Some(self.driver.plan(edit.after, edit.state)?);
        }
        Ok(())
    }

    fn sensitive(&mut self, edit: &mut Edit) -> Result<Verdict, Fault> {
        self.plan_edit(edit)?;
        if matches!(edit.plan, Some(Some(_))) {
            return Ok(Verdict::Holds);
        }
        // Only an edit that the backend accepts can be missed.
        let fresh = self.fresh(edit)?;
        let mut meanings = edit.meanings.clone().unwrap_or_default();
        meanings.retain(|(_, meaning)| *meaning == Meaning::Meaningful);
        let causes: Vec<Difference> = meanings.into_iter().map(|(cause, _)| cause).collect();
        let never_sent = unless_refused(self.never_sent(edit, fresh, &causes))?.flatten();
        let missed = || Violation::new(Law::Sensitive, Symptom::MissedChange, causes);
        Ok(Verdict::Broken(never_sent.unwrap_or_else(missed)))
    }

    /// If the backend stores the same with and without the edit, this names the attribute that is
    /// dropped, however deep inside it the edit was.
    fn never_sent(
        &mut self,
        edit: &Edit,
        fresh: StateId,
        causes: &[Difference],
    ) -> Result<Option<Violation>, Fault> {
        let (old, new) = (self.driver.stored(edit.state)?, self.driver.stored(fresh)?);
        if !self.stored_differences(&old, &new, edit.after).is_empty() {
            return Ok(None);
        }
        let from_edit = self.dropped(edit.after, &new);
        let mut dropped = [self.dropped(edit.before, &old), from_edit.clone()].concat();
        dropped.retain(|it| causes.iter().any(|cause| related(&cause.path, &it.path)));
        dropped.sort_by_key(Difference::kind);
        dropped.dedup_by_key(|it| it.kind());
        let Some(first) = dropped.first() else { return Ok(None) };
        let sent = if from_edit.contains(first) { edit.after } else { edit.before };
        let violation = Violation::new(Law::Sensitive, Symptom::NeverSent, dropped);
        Ok(Some(violation.between(sent, &new, diff(sent, &new, self.target.schema()))))
    }

    /// The attributes of `configuration` that are not in what the backend stored for it.
    pub(super) fn dropped(&self, configuration: &Value, stored: &Value) -> Vec<Difference> {
        let schema = self.target.schema();
        let mut differences = diff(&schema.canonical(configuration), stored, schema);
        differences.retain(|found| found.change == Change::Removed && found.form != Form::Empty);
        differences
    }

    fn quiet(&mut self, edit: &mut Edit, meaning: Meaning) -> Result<Verdict, Fault> {
        self.plan_edit(edit)?;
        let plan = edit.plan.iter().flatten().find(|plan| self.counts(Law::Quiet, plan));
        let violation = match (plan, meaning) {
            (None, Meaning::Meaningless) => None,
            (None, _) => return Ok(Verdict::Skipped(Skip::EmptyPlan)),
            (Some(plan), Meaning::Meaningless) => Some(self.needless_change(edit, plan)?),
            (Some(plan), _) => self.noise(edit, plan),
        };
        let Some(violation) = violation else { return Ok(Verdict::Holds) };
        if !violation.symptom.is_advisory() {
            self.fresh_and_converged(edit)?;
        }
        Ok(Verdict::Broken(violation))
    }

    fn needless_change(&mut self, edit: &Edit, plan: &Plan) -> Result<Violation, Fault> {
        let (law, symptom) = (Law::Quiet, Symptom::NeedlessChange { replaces: plan.replaces });
        let (configuration, state) = (edit.after, edit.state);
        let blamed =
            self.blame(Unwanted { law, symptom, plan, configuration, state }, edit.before)?;
        // Isolating a cause undoes the edit. The causes are given in the direction of the user's.
        let undone = blamed.patched.as_ref().unwrap_or(edit.before);
        Ok(Violation::new(law, blamed.symptom, diff(undone, edit.after, self.target.schema())))
    }

    /// What the plan for a meaningful edit shows beside that edit and its effects.
    fn noise(&self, edit: &Edit, plan: &Plan) -> Option<Violation> {
        let edited = diff(edit.before, edit.after, self.target.schema());
        let mut noise = self.significant(plan);
        noise.retain(|found| {
            let mut own = edited.iter().chain(&edit.effects);
            !own.any(|own| self.target.model.can_disturb(&own.path, &found.path))
        });
        // Left to itself, the state's side of a plan differs only by what was filled in or tidied.
        let is_echo = |found: &Difference| match found.change {
            Change::Added => true,
            Change::Removed => matches!(found.form, Form::Null | Form::Empty),
            Change::Changed => found.form == Form::Respelled,
            Change::Reordered => false,
        };
        let (echoes, others): (Vec<_>, Vec<_>) = noise.into_iter().partition(is_echo);
        let (symptom, causes, noise) = match (others.is_empty(), echoes.is_empty()) {
            (true, true) => return None,
            (true, false) => (Symptom::EchoedDefaults, echoes, Vec::new()),
            (false, _) => (Symptom::NoisyPlan, others, echoes),
        };
        let violation =
            Violation { noise: noise.len(), ..Violation::new(Law::Quiet, symptom, causes) };
        Some(violation.between(&plan.after, &plan.before, noise))
    }
}
