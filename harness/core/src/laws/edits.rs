//! The laws about edits: `sensitive` and `quiet`.

use super::{Trial, Verdict};
use crate::breach::{Breach, Symptom};
use crate::diff::{Change, Difference, Form, diff};
use crate::ecs::meaning::{Meaning, judge, meaning, reinterprets};
use crate::lab::{Fault, Plan, State, Subject, unless_refused};
use crate::law::Law;
use crate::path::{related, within};
use crate::shape::Shape;
use serde_json::Value;
use std::cell::OnceCell;

/// An edit to a settled definition, with what both laws need to know of it.
pub struct Edit<'a> {
    definition: &'a Value,
    edited: &'a Value,
    state: State,
    meaning: Meaning,
    plan: OnceCell<Option<Plan>>,
}

impl<'a> Edit<'a> {
    /// The edit from `definition`, which has settled in `state`, to `edited`.
    pub fn new(definition: &'a Value, edited: &'a Value, state: State, shape: &Shape) -> Self {
        // There is a table of meanings for ECS alone.
        let meaning = match shape {
            Shape::Any => Meaning::Undecided,
            _ => meaning(definition, edited),
        };
        Self { definition, edited, state, meaning, plan: OnceCell::new() }
    }

    fn plan(&self, subject: &mut dyn Subject) -> Result<Option<&Plan>, Fault> {
        if let Some(plan) = self.plan.get() {
            return Ok(plan.as_ref());
        }
        let plan = subject.plan(self.edited, self.state)?;
        Ok(self.plan.get_or_init(|| plan).as_ref())
    }
}

impl Trial<'_> {
    /// Judges `edit` by `law`. Only `sensitive` and `quiet` have anything to say.
    pub fn judge_edit(&mut self, law: Law, edit: &Edit) -> Result<Verdict, Fault> {
        let verdict = match (law, edit.meaning) {
            (Law::Sensitive, Meaning::Meaningful) => self.sensitive(edit),
            (Law::Quiet, Meaning::Meaningful | Meaning::Meaningless) => self.quiet(edit),
            _ => Ok(Verdict::Silent),
        };
        Ok(unless_refused(verdict)?.unwrap_or(Verdict::Silent))
    }

    fn sensitive(&mut self, edit: &Edit) -> Result<Verdict, Fault> {
        if edit.plan(&mut *self.subject)?.is_some() {
            return Ok(Verdict::Holds);
        }
        let Edit { definition, edited: edit, state, .. } = *edit;
        // Only an edit that the backend accepts can be missed.
        let fresh = self.subject.apply(edit, None)?;
        let causes: Vec<Difference> = (judge(definition, edit).into_iter())
            .filter_map(|(found, meaning)| (meaning == Meaning::Meaningful).then_some(found))
            .collect();
        if let (Some(old), Some(new)) = (self.subject.stored(state)?, self.subject.stored(fresh)?)
            && self.stored_differences(&old, &new).is_empty()
        {
            // Name the member that is dropped, however deep inside it the edit was.
            let mut dropped = [self.dropped(definition, &old), self.dropped(edit, &new)].concat();
            dropped.retain(|member| causes.iter().any(|cause| related(&cause.path, &member.path)));
            dropped.sort_by_key(Difference::signature);
            dropped.dedup_by_key(|member| member.signature());
            if !dropped.is_empty() {
                let in_edit = self.dropped(edit, &new).contains(&dropped[0]);
                let sent = if in_edit { edit } else { definition };
                let breach = Breach::new(Law::Sensitive, Symptom::NeverSent, dropped);
                let noise = diff(sent, &new, self.shape);
                return Ok(Verdict::Broken(breach.between(sent, &new, noise)));
            }
        }
        Ok(Verdict::Broken(Breach::new(Law::Sensitive, Symptom::MissedChange, causes)))
    }

    /// The members of `definition` that are not in what the backend stored for it.
    pub(super) fn dropped(&self, definition: &Value, stored: &Value) -> Vec<Difference> {
        let mut differences = diff(&self.shape.canonical(definition), stored, self.shape);
        differences.retain(|found| found.change == Change::Removed && found.form != Form::Empty);
        differences
    }

    fn quiet(&mut self, edit: &Edit) -> Result<Verdict, Fault> {
        let plan = edit.plan(&mut *self.subject)?.filter(|plan| self.counts(Law::Quiet, plan));
        let Edit { definition, edited: edit, state, meaning, .. } = *edit;
        let breach = match (plan, meaning) {
            (None, Meaning::Meaningless) => None,
            (None, _) => return Ok(Verdict::Silent),
            (Some(plan), Meaning::Meaningless) => {
                let symptom = Symptom::NeedlessChange { replaces: plan.replaces };
                let breach = self.blame(Law::Quiet, symptom, (edit, definition), state, plan)?;
                Some(from_the_definition(breach, definition, edit, self.shape))
            }
            (Some(plan), _) => self.noise(definition, edit, plan),
        };
        let Some(breach) = breach else { return Ok(Verdict::Holds) };
        // An edit that is refused, or never settles, is not this law's to report.
        if !breach.symptom.is_advisory() && self.settles_afresh(edit)?.is_none() {
            return Ok(Verdict::Silent);
        }
        Ok(Verdict::Broken(breach))
    }

    /// What the plan for a meaningful edit shows beside that edit.
    fn noise(&self, definition: &Value, edit: &Value, plan: &Plan) -> Option<Breach> {
        let edited = diff(definition, edit, self.shape);
        let mut noise = self.significant(plan);
        noise.retain(|found| !edited.iter().any(|own| disturbs(own, found)));
        // Left to itself, the state's side of a plan differs only by what was filled in or tidied.
        let is_echo = |found: &Difference| match found.change {
            Change::Added => true,
            Change::Removed => matches!(found.form, Form::Null | Form::Empty),
            Change::Changed => found.form == Form::Respelled,
            Change::Reordered => false,
        };
        let (echoes, others): (Vec<_>, Vec<_>) = noise.into_iter().partition(is_echo);
        if !others.is_empty() {
            let breach = Breach::new(Law::Quiet, Symptom::NoisyPlan, others);
            let breach = Breach { noise: echoes.len(), ..breach };
            return Some(breach.between(&plan.after, &plan.before, echoes));
        }
        let breach = Breach::new(Law::Quiet, Symptom::EchoedDefaults, echoes);
        (!breach.causes.is_empty()).then(|| breach.between(&plan.after, &plan.before, Vec::new()))
    }
}

/// Whether the edit `own` can account for `found` in the plan: at its own place, or by changing
/// which elements of a list the plan sets side by side.
fn disturbs(own: &Difference, found: &Difference) -> bool {
    let list = own.path.rfind("[]").map(|end| &own.path[..end]);
    let moves_elements = |list| {
        list != "containerDefinitions" || own.path.ends_with("[]") || own.path.ends_with("[].name")
    };
    related(&own.path, &found.path)
        || reinterprets(&own.path, &found.path)
        || list.is_some_and(|list| moves_elements(list) && within(&found.path, list))
}

/// Isolation undoes an edit, so its causes read backwards. This gives them as the user made them.
fn from_the_definition(
    breach: Breach,
    definition: &Value,
    edit: &Value,
    shape: &'static Shape,
) -> Breach {
    let causes = diff(breach.patched.as_ref().unwrap_or(definition), edit, shape);
    Breach { causes, noise: 0, patched: None, sides: None, ..breach }
}
