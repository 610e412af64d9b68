//! The law `converges`: after apply the plan is empty, with and without refresh.

use super::cause::{Unwanted, shown_by};
use super::{Trial, Verdict};
use crate::case::Case;
use crate::diff::{Change, Difference, Form, diff};
use crate::law::Law;
use crate::path::{nodes, related};
use crate::schema::{Computed, Schema};
use crate::violation::{Symptom, Violation};
use crate::{Fault, Plan, StateId, Target, Variant, unless_refused};
use serde_json::Value;

/// Where an apply leaves a resource. Both hold its refreshed state.
#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "it is returned and matched, never stored")]
pub enum Convergence {
    Converged(StateId),
    /// The diff counts as perpetual until a second apply is seen to end it.
    Diff(StateId, Violation),
}

impl From<Convergence> for Verdict {
    fn from(convergence: Convergence) -> Self {
        match convergence {
            Convergence::Converged(_) => Self::Holds,
            Convergence::Diff(_, violation) => Self::Broken(violation),
        }
    }
}

/// Causes can hide each other, so a configuration is patched and tried again up to this often.
pub(crate) const MOST_PATCHES: usize = 4;

impl Trial<'_> {
    pub fn create_and_converge(&mut self, configuration: &Value) -> Result<Convergence, Fault> {
        let applied = self.driver.create(configuration)?;
        self.converge(configuration, applied)
    }

    /// Refreshes the state that applying `configuration` gave, and plans it again.
    pub fn converge(
        &mut self,
        configuration: &Value,
        applied: StateId,
    ) -> Result<Convergence, Fault> {
        let refreshed = self.driver.refresh(applied)?;
        self.converge_refreshed(configuration, applied, refreshed)
    }

    /// As [`Self::converge`], where the refresh has been made.
    pub fn converge_refreshed(
        &mut self,
        configuration: &Value,
        applied: StateId,
        refreshed: StateId,
    ) -> Result<Convergence, Fault> {
        let Some((state, plan)) = self.first_plan(configuration, applied, refreshed)? else {
            return Ok(Convergence::Converged(refreshed));
        };
        let symptom = Symptom::PerpetualDiff { replaces: plan.replaces };
        let unwanted = Unwanted { law: Law::Converges, symptom, plan: &plan, configuration, state };
        let mut violation = self.blame(unwanted, &self.driver.view(state))?;
        if let Some(apply) =
            self.driver.last_apply().filter(|it| it.configuration == *configuration)
        {
            violation.proofs = apply.proofs(&violation.causes, self.target.schema());
        }
        Ok(Convergence::Diff(refreshed, violation))
    }

    /// The violation that `plan` is, going only by what it shows.
    pub fn diff_shown_by(&self, plan: &Plan) -> Violation {
        let symptom = Symptom::PerpetualDiff { replaces: plan.replaces };
        shown_by(plan, Law::Converges, symptom, self.target.model)
    }

    /// The refreshed state, and whether the plans with and without refresh are empty.
    pub fn plans_empty(
        &mut self,
        configuration: &Value,
        applied: StateId,
    ) -> Result<(StateId, bool), Fault> {
        let refreshed = self.driver.refresh(applied)?;
        Ok((refreshed, self.first_plan(configuration, applied, refreshed)?.is_none()))
    }

    /// The first plan that is not empty, beside the state that it is against.
    fn first_plan(
        &mut self,
        configuration: &Value,
        applied: StateId,
        refreshed: StateId,
    ) -> Result<Option<(StateId, Plan)>, Fault> {
        let plan = self.driver.plan(configuration, refreshed)?;
        if plan.is_some() || refreshed == applied {
            return Ok(plan.map(|plan| (refreshed, plan)));
        }
        Ok(self.driver.plan(configuration, applied)?.map(|plan| (applied, plan)))
    }

    /// Whether applying `case`, and then its last configuration once more, leaves an empty plan.
    pub fn converges_second_time(&mut self, case: &Case) -> Result<bool, Fault> {
        let mut state = self.driver.create(&case.configuration)?;
        for configuration in case.edit.iter().chain([case.last()]) {
            let refreshed = self.driver.refresh(state)?;
            state = self.driver.update(configuration, refreshed)?;
        }
        Ok(self.plans_empty(case.last(), state)?.1)
    }

    /// `configuration` changed at its causes alone, if that converges as a new resource and the
    /// backend stores the same for it. The one exception is a word in the wrong case that the
    /// backend replaces by another word: the fix corrects its case, and so keeps what was meant.
    pub fn fix(&mut self, configuration: &Value) -> Result<Option<Value>, Fault> {
        let mut original = None;
        let mut candidate = configuration.clone();
        for _ in 0..=MOST_PATCHES {
            let Some(applied) = unless_refused(self.driver.create(&candidate))? else { break };
            let stored = unless_refused(self.driver.stored(applied))?;
            let stored = stored.unwrap_or_else(|| self.driver.view(applied));
            let first = original.get_or_insert_with(|| stored.clone());
            if !self.stored_differences(first, &stored, &candidate).is_empty() {
                break;
            }
            match self.converge(&candidate, applied)? {
                Convergence::Converged(_) if candidate != *configuration => {
                    return Ok(Some(candidate));
                }
                Convergence::Diff(_, Violation { causes, .. })
                    if let Some(recased) = recased(&candidate, &causes, self.target.schema()) =>
                {
                    (candidate, original) = (recased, None);
                }
                Convergence::Diff(_, Violation { patched: Some(patched), causes, .. })
                    if self.can_read_backend() || !causes.iter().any(is_loss) =>
                {
                    candidate = patched
                }
                _ => break,
            }
        }
        Ok(None)
    }

    /// Whether what is stored can be read without the provider, which may never read a value back.
    fn can_read_backend(&self) -> bool {
        let Target { backend, model, .. } = self.target;
        self.target.twin().is_some()
            || backend.sandbox(model.resource_type(), Variant::Usual).is_some()
    }

    /// How two resources differ. Order counts only where the model says that it matters. A value
    /// that the provider picks counts only if `configuration` sets it, since it may be random.
    pub(super) fn stored_differences(
        &self,
        one: &Value,
        other: &Value,
        configuration: &Value,
    ) -> Vec<Difference> {
        let (model, schema) = (self.target.model, self.target.schema());
        let is_set = |path: &str| {
            let leaves =
                nodes(configuration, schema).into_iter().filter(|it| it.children().is_empty());
            leaves.into_iter().any(|leaf| related(&leaf.path.pattern(schema), path))
        };
        let mut differences = diff(one, other, schema);
        differences.retain(|found| {
            let is_computed = found.at.attributes(schema).any(|it| it.computed != Computed::Never);
            (found.change != Change::Reordered || model.order_matters(&found.path))
                && (!is_computed || is_set(&found.path))
        });
        differences
    }
}

/// `configuration` with the right case for each word among `causes` that came back as another.
fn recased(configuration: &Value, causes: &[Difference], schema: &Schema) -> Option<Value> {
    let mut recased = configuration.clone();
    for cause in causes {
        let place = cause.at.0.iter().fold(schema, |schema, step| step.schema_in(schema));
        if let (Schema::Enum(words), Some(Value::String(sent))) = (place, &cause.before)
            && let Some(meant) = words.iter().find(|word| word.eq_ignore_ascii_case(sent))
            && !words.contains(sent)
            && cause.after.as_ref().is_none_or(|back| back != meant)
            && let Some(value) = cause.at.get_mut(&mut recased)
        {
            *value = meant.as_str().into();
        }
    }
    (recased != *configuration).then_some(recased)
}

/// Whether the state has something else than was asked for, and not just another spelling of it.
/// To write that into the configuration would end the diff, but by giving up what was asked for.
fn is_loss(cause: &Difference) -> bool {
    let asks_nothing = |value: &Value| {
        nodes(value, &Schema::Any).into_iter().all(|node| match node.value {
            Value::Bool(flag) => !flag && cause.after != Some(true.into()),
            Value::Number(number) => number.as_f64() == Some(0.0) && cause.after.is_none(),
            Value::String(text) => text.trim().is_empty(),
            _ => true,
        })
    };
    match (&cause.before, &cause.after) {
        _ if cause.change == Change::Reordered || cause.form == Form::Repeated => false,
        (None, _) => false,
        (Some(sent), _) if asks_nothing(sent) => false,
        (Some(Value::String(sent)), Some(Value::String(back))) => !is_respelling(sent, back),
        _ => true,
    }
}

/// Whether two texts differ only in case, spacing, order or punctuation, or are both amounts.
fn is_respelling(one: &str, other: &str) -> bool {
    let letters = |text: &str| {
        let mut letters =
            Vec::from_iter(text.to_lowercase().chars().filter(|it| it.is_alphanumeric()));
        letters.sort_unstable();
        letters
    };
    let is_amount = |text: &str| {
        text.starts_with(|it: char| it.is_ascii_digit())
            && text.contains(|it: char| ('1'..='9').contains(&it))
    };
    letters(one) == letters(other) || is_amount(one) && is_amount(other)
}
