//! One trial's calls on a provider, and whose fault it is when one fails.

use super::ProviderLab;
use super::mapping::{Mapping, Unknown};
use crate::backend::{Families, Tenancy};
use permadiff_core::ecs;
use permadiff_core::lab::{Failure, FailureKind, Fault, Plan, State, Subject};
use permadiff_core::twin::Rules;
use permadiff_tfplugin::{self as plugin, Action, Error, Step};
use serde_json::Value;

/// One trial on a provider. Dropping it removes what it made.
pub struct Session<'a> {
    lab: &'a ProviderLab,
    /// Where its task definitions live. Other resources have none, and are destroyed one by one.
    tenancy: Option<Box<dyn Tenancy + 'a>>,
    families: Option<Families>,
    records: Vec<Record>,
    /// For each resource that exists, its latest state.
    living: Vec<State>,
    /// Whether a refresh goes without the state upgrade, and takes null for empty. The latter saves
    /// planning without refresh as well.
    is_hasty: bool,
}

struct Record {
    state: plugin::State,
    /// The definition that was applied to get it.
    definition: Value,
}

/// What an error that the provider reports means at this step.
#[derive(Clone, Copy, PartialEq)]
pub enum Rejection {
    /// The definition is not acceptable.
    Refusal,
    /// The provider fails on a resource that it has made.
    Failure,
}

/// Whose fault `error`, which reads as `message`, is.
pub(super) fn fault_of(
    error: Error,
    message: String,
    rejection: Rejection,
    input: Option<&Value>,
) -> Fault {
    let (kind, frames) = match error {
        Error::Cancelled => return Fault::Interrupted,
        Error::Config(_) => return Fault::Refused(message),
        Error::Rejected { .. } if rejection == Rejection::Refusal => {
            return Fault::Refused(message);
        }
        Error::Rejected { call, .. } | Error::Inconsistent { call, .. } => {
            (FailureKind::ErrorAfterWrite, vec![call.to_string()])
        }
        Error::Hung { call, .. } => (FailureKind::Hang, vec![call.to_string()]),
        Error::Crashed(crash) => {
            (FailureKind::Crash, crash.frames.into_iter().map(|it| it.function).collect())
        }
        _ => return Fault::Environment(message),
    };
    Fault::Broke(Box::new(Failure { kind, message, frames, input: input.cloned() }))
}

impl<'a> Session<'a> {
    pub(super) fn open(lab: &'a ProviderLab, rules: &Rules) -> Result<Self, Fault> {
        let is_ecs = lab.mapping == Mapping::Ecs;
        let tenancy = is_ecs.then(|| lab.driver.backend().tenancy(rules)).transpose()?;
        let families = tenancy.as_deref().map(Families::of);
        Ok(Self {
            lab,
            tenancy,
            families,
            records: Vec::new(),
            living: Vec::new(),
            is_hasty: false,
        })
    }

    fn body(&self, definition: &Value) -> Value {
        let inside = self.families.as_ref().map(|families| families.enter(definition));
        self.lab.mapping.body(inside.as_ref().unwrap_or(definition))
    }

    fn view_of(&self, value: &plugin::Value, unknown: Unknown) -> Value {
        let schema = &self.lab.resource.schema().block;
        self.leave(self.lab.mapping.view(value.to_json(), schema, unknown))
    }

    fn leave(&self, inside: Value) -> Value {
        self.families.iter().fold(inside, |definition, families| families.leave(definition))
    }

    fn keep(&mut self, state: plugin::State, definition: Value, replaces: Option<State>) -> State {
        self.records.push(Record { state, definition });
        let kept = State(self.records.len() - 1);
        self.living.iter_mut().filter(|it| Some(**it) == replaces).for_each(|it| *it = kept);
        kept
    }

    fn writes(&self) -> usize {
        self.tenancy.as_ref().map_or(0, |tenancy| tenancy.writes())
    }

    /// Sorts the result of a call. A backend in trouble explains anything, even a success.
    fn sort<T>(
        &self,
        result: Result<T, Error>,
        rejection: Rejection,
        input: &Value,
    ) -> Result<T, Fault> {
        if let Err(Error::Hung { timeout, .. }) = &result {
            self.lab.driver.backend().account_for_hang(*timeout);
        }
        if let Some(trouble) = self.lab.driver.backend().trouble() {
            return Err(Fault::Environment(trouble));
        }
        result.map_err(|error| {
            let message =
                self.families.iter().fold(error.to_string(), |text, it| it.hide_prefix(&text));
            fault_of(error, message, rejection, Some(input))
        })
    }

    /// Applies through `lab`, which is this session's or its earlier version.
    fn apply_in(
        &mut self,
        lab: &ProviderLab,
        definition: &Value,
        prior: Option<State>,
    ) -> Result<State, Fault> {
        let body = self.body(definition);
        self.sort(lab.resource.validate(&body), Rejection::Refusal, definition)?;
        let before = prior.map(|prior| &self.records[prior.0].state);
        let plan = self.sort(
            lab.resource.plan(&body, before, lab.planner),
            Rejection::Refusal,
            definition,
        )?;
        let writes = self.writes();
        let applied = lab.resource.apply(&plan);
        let mut wrote = self.writes() > writes;
        if let Err(
            Error::Rejected { partial: Some(left), .. }
            | Error::Inconsistent { partial: Some(left), .. },
        ) = &applied
            && prior.is_none()
        {
            wrote = true;
            let left = self.keep((**left).clone(), definition.clone(), None);
            self.living.push(left);
        }
        let applied = self.sort(
            applied,
            if wrote { Rejection::Failure } else { Rejection::Refusal },
            definition,
        )?;
        let state = self.keep(applied, definition.clone(), prior);
        self.living.extend(prior.is_none().then_some(state));
        Ok(state)
    }

    fn refresh_in(&mut self, lab: &ProviderLab, state: State) -> Result<State, Fault> {
        let Record { state: old, definition } = &self.records[state.0];
        let read = if self.is_hasty { lab.resource.reread(old) } else { lab.resource.refresh(old) };
        let Some(new) = self.sort(read, Rejection::Failure, definition)? else {
            return Err(Fault::Broke(Box::new(Failure {
                kind: FailureKind::Lost,
                message: "the read returned no resource".into(),
                frames: Vec::new(),
                input: Some(definition.clone()),
            })));
        };
        if new.value != old.value && !(self.is_hasty && new.value.is_like(&old.value)) {
            return Ok(self.keep(new, definition.clone(), Some(state)));
        }
        self.records[state.0].state = new;
        Ok(state)
    }

    fn plan_in(
        &self,
        lab: &ProviderLab,
        definition: &Value,
        state: State,
    ) -> Result<plugin::Plan, Fault> {
        let record = &self.records[state.0];
        let body = self.body(definition);
        let planned = lab.resource.compare(&body, Some(&record.state), lab.planner);
        let is_applied = record.definition == *definition;
        // Terraform plans only what has passed validation. Asking afterwards, and only where it
        // matters, saves a call for every plan.
        if planned.is_err() && !is_applied {
            self.sort(lab.resource.validate(&body), Rejection::Refusal, definition)?;
        }
        self.sort(
            planned,
            if is_applied { Rejection::Failure } else { Rejection::Refusal },
            definition,
        )
    }

    fn import_id(&self, state: State) -> Option<&str> {
        self.records[state.0].state.value.get(self.lab.mapping.import_key())?.as_str()
    }
}

impl Subject for Session<'_> {
    fn hasten(&mut self) {
        self.is_hasty = true;
    }

    fn apply(&mut self, definition: &Value, prior: Option<State>) -> Result<State, Fault> {
        self.apply_in(self.lab, definition, prior)
    }

    fn refresh(&mut self, state: State) -> Result<State, Fault> {
        self.refresh_in(self.lab, state)
    }

    fn plan(&mut self, definition: &Value, state: State) -> Result<Option<Plan>, Fault> {
        let plan = self.plan_in(self.lab, definition, state)?;
        let member = |path: &plugin::AttributePath| match path.0.first()? {
            Step::Attribute(name) => Some(self.lab.mapping.member_name(name).to_owned()),
            _ => None,
        };
        Ok((!plan.is_empty()).then(|| Plan {
            replaces: plan.action == Action::Replace,
            forcing: plan.replace_paths.iter().filter_map(member).collect(),
            before: self.view(state),
            after: self.view_of(&plan.planned, Unknown::Marked),
        }))
    }

    fn view(&self, state: State) -> Value {
        self.view_of(&self.records[state.0].state.value, Unknown::Dropped)
    }

    fn attributes(&self, state: State) -> Value {
        self.records[state.0].state.value.to_json()
    }

    fn stored(&mut self, state: State) -> Result<Option<Value>, Fault> {
        let (Some(tenancy), Some(arn)) = (&self.tenancy, self.import_id(state)) else {
            return Ok(None);
        };
        Ok(Some(self.leave(ecs::definition_in(&tenancy.describe(arn)?))))
    }

    fn normal_form(&mut self, definition: &Value) -> Result<Value, Fault> {
        let (resource, body) = (&self.lab.resource, self.body(definition));
        if !self.records.iter().any(|record| record.definition == *definition) {
            self.sort(resource.validate(&body), Rejection::Refusal, definition)?;
        }
        let plan = self.sort(
            resource.plan(&body, None, self.lab.planner),
            Rejection::Refusal,
            definition,
        )?;
        Ok(self.view_of(&plan.planned, Unknown::Dropped))
    }

    fn import(&mut self, state: State) -> Result<Option<State>, Fault> {
        let Some(id) = self.import_id(state) else { return Ok(None) };
        let definition = self.records[state.0].definition.clone();
        // Not every resource can be imported, or by this id: an error proves nothing.
        match self.sort(self.lab.resource.import(id), Rejection::Refusal, &definition) {
            Ok(imported) => Ok(imported.map(|imported| self.keep(imported, definition, None))),
            Err(Fault::Refused(_)) => Ok(None),
            Err(fault) => Err(fault),
        }
    }

    fn apply_earlier(&mut self, definition: &Value) -> Result<Option<State>, Fault> {
        let Some(earlier) = self.lab.earlier.as_deref() else { return Ok(None) };
        let settled = self.apply_in(earlier, definition, None).and_then(|applied| {
            let state = self.refresh_in(earlier, applied)?;
            Ok(self.plan_in(earlier, definition, state)?.is_empty().then_some(state))
        });
        match settled {
            // The earlier version is not the subject.
            Err(Fault::Broke(_)) => Ok(None),
            other => other,
        }
    }

    fn destroy(&mut self, state: State) -> Result<(), Fault> {
        self.living.retain(|living| *living != state);
        let Record { state, definition } = &self.records[state.0];
        self.sort(self.lab.resource.destroy(state), Rejection::Failure, definition)
    }

    fn requests(&self) -> Vec<Value> {
        self.tenancy.as_ref().map(|tenancy| tenancy.requests()).unwrap_or_default()
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        for state in self.living.iter().rev().filter(|_| self.tenancy.is_none()) {
            if let Err(cause) = self.lab.resource.destroy(&self.records[state.0].state) {
                let note = format!("a {} may be left behind: {cause}", self.lab.resource.name());
                crate::terminal::note(crate::terminal::inert(&note));
            }
        }
    }
}
