//! The life of a resource, in the calls that Terraform makes.

use crate::plan::{broken_promise, decide};
use crate::proposal::propose;
use crate::proto::{Encoded, calls, check};
use crate::state::{self, Memo};
use crate::supervisor::Supervisor;
use crate::{Action, AttributePath, Call, Error, Plan, Planner, Schema, State, Type, Value};
use serde_json::Value as Json;
use std::sync::Arc;

/// One resource type of a running provider. It is cheap to clone, and keeps the provider alive.
///
/// A call that another call's crash interrupts is made again, so a backend may see an apply twice.
#[derive(Clone, Debug)]
pub struct Resource {
    pub(crate) supervisor: Arc<Supervisor>,
    pub(crate) kind: Arc<Kind>,
}

/// What is known of a resource type.
#[derive(Debug)]
pub(crate) struct Kind {
    pub(crate) name: String,
    pub(crate) schema: Schema,
    pub(crate) ty: Type,
    /// Whether the provider wants to plan a deletion before it is applied.
    pub(crate) plans_destroy: bool,
}

/// The provider's answer to one plan call.
struct Planned {
    value: Value,
    replace_paths: Vec<AttributePath>,
    memo: Memo,
}

impl Resource {
    /// The resource type's name.
    pub fn name(&self) -> &str {
        &self.kind.name
    }

    /// The resource type's schema.
    pub fn schema(&self) -> &Schema {
        &self.kind.schema
    }

    /// Checks a configuration against the schema, then has the provider check it.
    pub fn validate(&self, config: &Json) -> Result<(), Error> {
        let request = calls::ValidateRequest {
            type_name: self.kind.name.clone(),
            config: Encoded::from(&self.schema().block.convert(config)?),
            capabilities: calls::ClientCapabilities { write_only_attributes: true },
        };
        let response: calls::Verdict = self.supervisor.call(Call::Validate, &request)?;
        check(Call::Validate, response.diagnostics, None)
    }

    /// Plans a configuration, without refreshing. Terraform plans only what has passed
    /// [`validate`](Self::validate), and providers rely on that.
    pub fn plan(
        &self,
        config: &Json,
        prior: Option<&State>,
        planner: Planner,
    ) -> Result<Plan, Error> {
        let mut plan = self.compare(config, prior, planner)?;
        if plan.action == Action::Replace {
            let memo = Memo { identity: None, ..plan.memo };
            let planned = self.plan_call(&Value::Null, &plan.config, &plan.config, memo)?;
            (plan.planned, plan.memo) = (existing(planned.value)?, planned.memo);
        }
        Ok(plan)
    }

    /// As [`plan`](Self::plan), but a replacement is not planned again from nothing, which halves
    /// its cost. The result tells what would happen, and is not for [`apply`](Self::apply).
    pub fn compare(
        &self,
        config: &Json,
        prior: Option<&State>,
        planner: Planner,
    ) -> Result<Plan, Error> {
        let block = &self.schema().block;
        let config = block.convert(config)?;
        let prior = match prior {
            Some(state) if state.refreshed && self.wrote(state) => Some(state.clone()),
            other => other.map(|state| self.upgrade(state)).transpose()?,
        };
        let (before, memo) = parts(prior.as_ref());

        let proposed = propose(planner, block, before, &config);
        let Planned { value, replace_paths, memo } =
            self.plan_call(before, &proposed, &config, memo)?;
        let compared = existing(value)?;
        let (action, replace_paths) = decide(before, &compared, replace_paths);
        Ok(Plan { action, prior, planned: compared.clone(), compared, replace_paths, config, memo })
    }

    /// Carries out a plan, whose configuration must hold no unknowns.
    pub fn apply(&self, plan: &Plan) -> Result<State, Error> {
        if !plan.config.is_known() {
            let problem = crate::Problem::Expected("no unknown values in what is applied");
            return Err(Error::Config(problem.into()));
        }
        let prior = match (plan.action, &plan.prior) {
            (Action::NoOp, Some(prior)) => return Ok(prior.clone()),
            (Action::Replace, Some(prior)) => {
                self.destroy(prior)?;
                None
            }
            (_, prior) => prior.as_ref(),
        };
        self.apply_call(Call::Apply, prior, &plan.planned, &plan.config, plan.memo.clone())?
            .ok_or_else(|| inconsistent(Call::Apply, "it returned no resource".into(), None))
    }

    /// Reads a resource back, as a plan does first. `None` means that it no longer exists.
    pub fn refresh(&self, state: &State) -> Result<Option<State>, Error> {
        let State { value, memo, .. } = self.upgrade(state)?;
        self.read(Encoded::from(&value), memo)
    }

    /// As [`refresh`](Self::refresh), but a state that this provider wrote is not first passed
    /// through its state upgrade, as Terraform would pass it.
    pub fn reread(&self, state: &State) -> Result<Option<State>, Error> {
        if self.wrote(state) {
            self.read(Encoded::from(&state.value), state.memo.clone())
        } else {
            self.refresh(state)
        }
    }

    /// Imports a resource and reads it. `None` means that nothing has this id.
    pub fn import(&self, id: &str) -> Result<Option<State>, Error> {
        let request = calls::ImportRequest { type_name: self.kind.name.clone(), id: id.to_owned() };
        let response: calls::ImportResponse = self.supervisor.call(Call::Import, &request)?;
        check(Call::Import, response.diagnostics, None)?;
        match response.resources.into_iter().find(|found| found.type_name == self.kind.name) {
            Some(calls::Imported { state, private, identity, .. }) => {
                self.read(state, Memo { private, identity })
            }
            None => Ok(None),
        }
    }

    /// Deletes a resource.
    pub fn destroy(&self, state: &State) -> Result<(), Error> {
        let state = if self.wrote(state) { state } else { &self.upgrade(state)? };
        let mut memo = state.memo.clone();
        if self.kind.plans_destroy {
            let planned = self.plan_call(&state.value, &Value::Null, &Value::Null, memo.clone())?;
            memo.private = planned.memo.private;
        }
        match self.apply_call(Call::Destroy, Some(state), &Value::Null, &Value::Null, memo)? {
            None => Ok(()),
            left => Err(inconsistent(Call::Destroy, "the resource is still there".into(), left)),
        }
    }

    /// Loads a state as Terraform loads it from a state file.
    fn upgrade(&self, state: &State) -> Result<State, Error> {
        let mut stored = state.clone();
        let (written, current) = (state.schema_version, self.schema().version);
        if written > current {
            let diagnostics = vec![crate::Diagnostic {
                summary: "the state comes from a newer version of the provider".to_owned(),
                detail: format!(
                    "its schema version is {written}, and this provider's is {current}"
                ),
                path: None,
            }];
            return Err(Error::Rejected { call: Call::Upgrade, diagnostics, partial: None });
        }
        if written == current {
            stored.value = state::without_removed_attributes(&self.kind.ty, stored.value);
        }
        if !self.wrote(state) {
            // Its layout may have changed, and a read supplies a missing one.
            stored.memo.identity = None;
        }
        let request = calls::UpgradeRequest {
            type_name: self.kind.name.clone(),
            version: written,
            state: calls::StoredState { json: stored.stored_json() },
        };
        let response: calls::UpgradeResponse = self.supervisor.call(Call::Upgrade, &request)?;
        check(Call::Upgrade, response.diagnostics, None)?;
        self.state(response.state.decode_as(&self.kind.ty, Call::Upgrade)?, stored.memo)
            .ok_or_else(|| inconsistent(Call::Upgrade, "it returned no resource".into(), None))
    }

    fn read(&self, state: Encoded, memo: Memo) -> Result<Option<State>, Error> {
        let request = calls::ReadRequest {
            type_name: self.kind.name.clone(),
            state,
            private: memo.private,
            provider_meta: Encoded::from(&Value::Null),
            identity: memo.identity,
        };
        let calls::ReadResponse { state, diagnostics, private, identity } =
            self.supervisor.call(Call::Read, &request)?;
        check(Call::Read, diagnostics, None)?;
        let value = state.decode_as(&self.kind.ty, Call::Read)?;
        let value = state::with_absent_blocks_empty(&self.schema().block, value);
        let state = self.state(value, Memo { private, identity });
        Ok(state.map(|state| State { refreshed: true, ..state }))
    }

    fn plan_call(
        &self,
        prior: &Value,
        proposed: &Value,
        config: &Value,
        memo: Memo,
    ) -> Result<Planned, Error> {
        let request = calls::PlanRequest {
            type_name: self.kind.name.clone(),
            prior: prior.into(),
            proposed: proposed.into(),
            config: config.into(),
            private: memo.private,
            provider_meta: Encoded::from(&Value::Null),
            identity: memo.identity,
        };
        let calls::PlanResponse { planned, requires_replace, private, diagnostics, identity } =
            self.supervisor.call(Call::Plan, &request)?;
        check(Call::Plan, diagnostics, None)?;
        Ok(Planned {
            value: planned.decode_as(&self.kind.ty, Call::Plan)?,
            replace_paths: requires_replace.into_iter().map(Into::into).collect(),
            memo: Memo { private, identity },
        })
    }

    fn apply_call(
        &self,
        call: Call,
        prior: Option<&State>,
        planned: &Value,
        config: &Value,
        memo: Memo,
    ) -> Result<Option<State>, Error> {
        let request = calls::ApplyRequest {
            type_name: self.kind.name.clone(),
            prior: prior.map_or(&Value::Null, |state| &state.value).into(),
            planned: planned.into(),
            config: config.into(),
            private: memo.private,
            provider_meta: Encoded::from(&Value::Null),
            identity: memo.identity,
        };
        let calls::ApplyResponse { state, private, diagnostics, legacy_type_system, identity } =
            self.supervisor.call(call, &request)?;
        let value = state.decode_as(&self.kind.ty, call)?;
        let fault = if !value.is_known() {
            Some("it left a value unknown".to_owned())
        } else if legacy_type_system || call == Call::Destroy {
            // The legacy SDK cannot keep to its plans, and Terraform excuses it.
            None
        } else {
            broken_promise(planned, &value).map(|path| format!("{path} is not what it planned"))
        };
        let state = self.state(value, Memo { private, identity });
        // A failure that returns no state leaves the prior one standing.
        check(call, diagnostics, state.as_ref().or(prior))?;
        match fault {
            Some(reason) => Err(inconsistent(call, reason, state)),
            None => Ok(state),
        }
    }

    fn state(&self, value: Value, memo: Memo) -> Option<State> {
        let value = state::without_unknowns(value);
        (value != Value::Null).then(|| State {
            value,
            schema_version: self.schema().version,
            memo,
            writer: self.supervisor.binary().into(),
            refreshed: false,
        })
    }

    fn wrote(&self, state: &State) -> bool {
        *state.writer == *self.supervisor.binary() && state.schema_version == self.schema().version
    }
}

fn existing(planned: Value) -> Result<Value, Error> {
    match planned {
        Value::Null => Err(inconsistent(Call::Plan, "it planned no resource".into(), None)),
        value => Ok(value),
    }
}

fn parts(state: Option<&State>) -> (&Value, Memo) {
    state.map_or((&Value::Null, Memo::default()), |state| (&state.value, state.memo.clone()))
}

fn inconsistent(call: Call, reason: String, partial: Option<State>) -> Error {
    Error::Inconsistent { call, reason, partial: partial.map(Box::new) }
}
