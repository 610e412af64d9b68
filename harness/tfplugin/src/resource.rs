//! The life of a resource, in the calls that Terraform makes.

mod calls;
mod guess;

pub use guess::UnsetValues;

use crate::check::{self, blame, require};
use crate::config::convert;
use crate::plan::decide;
use crate::proposal::propose;
use crate::proto::{Encoded, accept, calls as wire};
use crate::state::Opaque;
use crate::supervisor::Supervisor;
use crate::{Action, Call, Error, Plan, Planner, Schema, State, Type, Value};
use serde_json::Value as Json;
use std::sync::Arc;

/// One resource type of a running provider. It is cheap to clone, and keeps the provider alive.
///
/// A call that another call's crash interrupts is made again, so a backend may see an apply twice.
#[derive(Clone, Debug)]
pub struct Resource {
    pub(crate) supervisor: Arc<Supervisor>,
    pub(crate) kind: Arc<Kind>,
    /// The `provider_meta` block that goes with each call.
    pub(crate) meta: Value,
}

#[derive(Clone, Debug)]
pub(crate) struct Kind {
    pub(crate) name: String,
    pub(crate) schema: Schema,
    pub(crate) ty: Type,
    /// Whether the provider wants to plan a deletion before it is applied.
    pub(crate) plans_destroy: bool,
    pub(crate) has_write_only: bool,
}

impl Resource {
    pub fn name(&self) -> &str {
        &self.kind.name
    }

    pub fn schema(&self) -> &Schema {
        &self.kind.schema
    }

    /// The same type, for configurations that may lack a required attribute or block. One that is
    /// rebuilt from a plan does, since a plan holds no write-only value.
    #[must_use]
    pub fn requiring_nothing(&self) -> Self {
        let mut kind = Kind::clone(&self.kind);
        kind.schema.block.require_nothing();
        Self { kind: Arc::new(kind), ..self.clone() }
    }

    /// The same type, whose calls carry a block from [`Provider::meta`](crate::Provider::meta).
    #[must_use]
    pub fn with_meta(&self, meta: Value) -> Self {
        Self { meta, ..self.clone() }
    }

    /// Checks a configuration against the schema, then has the provider check it.
    pub fn validate(&self, config: &Json) -> Result<(), Error> {
        let request = wire::ValidateRequest {
            type_name: self.kind.name.clone(),
            config: Encoded::from(&self.schema().block.convert(config)?),
            capabilities: wire::ClientCapabilities { write_only_attributes: true },
        };
        let response: wire::Verdict = self.supervisor.call(Call::Validate, &request)?;
        accept(Call::Validate, response.diagnostics, None)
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
            let opaque = Opaque { identity: None, ..plan.opaque };
            let planned = self.plan_call(&Value::Null, &plan.config, &plan.config, opaque)?;
            plan.planned = planned.value;
            plan.msgpack = planned.msgpack;
            plan.opaque = planned.opaque;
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
        let before = prior.as_ref().map_or(&Value::Null, |state| &state.value);
        let opaque = prior.as_ref().map(|state| state.opaque.clone()).unwrap_or_default();

        let proposed = propose(planner, block, before, &config);
        let planned = self.plan_call(before, &proposed, &config, opaque)?;
        let invalid = blame(Call::Plan, check::INVALID_PLAN);
        if !planned.legacy_type_system && planner == Planner::Core {
            check::valid_plan(block, before, &config, &planned.value).map_err(&invalid)?;
        }
        let (action, replace_paths) =
            decide(block, before, &planned.value, planned.replace_paths).map_err(invalid)?;
        Ok(Plan {
            action,
            prior,
            planned: planned.value.clone(),
            compared: planned.value,
            replace_paths,
            legacy_type_system: planned.legacy_type_system,
            config,
            msgpack: planned.msgpack,
            opaque: planned.opaque,
        })
    }

    /// Plans again as Terraform does just before it applies, when `config` holds no more unknowns,
    /// and checks that the result keeps to `first`. Not even the legacy SDK is excused from that.
    pub fn final_plan(&self, first: &Plan, config: &Json, planner: Planner) -> Result<Plan, Error> {
        let second = match first.action {
            Action::NoOp => return Ok(first.clone()),
            Action::Create | Action::Update => {
                self.compare(config, first.prior.as_ref(), planner)?
            }
            // By this time Terraform has destroyed the old resource.
            Action::Replace => Plan {
                action: Action::Replace,
                prior: first.prior.clone(),
                compared: first.compared.clone(),
                replace_paths: first.replace_paths.clone(),
                ..self.compare(config, None, planner)?
            },
        };
        // An update may vanish, if an unknown turns out to be the prior value.
        require(second.action == first.action || second.is_empty(), "the planned action")
            .and_then(|()| self.keeps_to(first, &second.planned))
            .map_err(blame(Call::Plan, check::INCONSISTENT_PLAN))?;
        Ok(second)
    }

    /// Carries out a plan, whose configuration must hold no unknowns.
    pub fn apply(&self, plan: &Plan) -> Result<State, Error> {
        check::known(&plan.config)?;
        let prior = match (plan.action, &plan.prior) {
            (Action::NoOp, Some(prior)) => return Ok(prior.clone()),
            (Action::Replace, Some(prior)) => {
                self.destroy(prior)?;
                None
            }
            (_, prior) => prior.as_ref(),
        };
        self.apply_call(prior, Some(plan), plan.opaque.clone())
    }

    /// Loads the `attributes` of a resource in a state file, through the provider's state upgrade.
    pub fn adopt(&self, attributes: &Json, schema_version: u64) -> Result<State, Error> {
        // The schema that wrote them may be gone, so they are passed on as they are.
        let value = convert(attributes, &Type::Dynamic)?.bare().clone();
        let opaque = Opaque::default();
        self.upgrade(&State { value, schema_version, opaque, writer: None, refreshed: false })
    }

    /// Reads a resource back, as a plan does first. `None` means that it no longer exists.
    pub fn refresh(&self, state: &State) -> Result<Option<State>, Error> {
        let State { value, opaque, .. } = self.upgrade(state)?;
        self.read(Encoded::from(&value), opaque)
    }

    /// As [`refresh`](Self::refresh), but a state that this provider wrote is not first passed
    /// through its state upgrade, as Terraform would pass it.
    pub fn reread(&self, state: &State) -> Result<Option<State>, Error> {
        if self.wrote(state) {
            self.read(Encoded::from(&state.value), state.opaque.clone())
        } else {
            self.refresh(state)
        }
    }

    /// Imports a resource and reads it. `None` means that nothing has this id.
    pub fn import(&self, id: &str) -> Result<Option<State>, Error> {
        let request = wire::ImportRequest { type_name: self.kind.name.clone(), id: id.to_owned() };
        let response: wire::ImportResponse = self.supervisor.call(Call::Import, &request)?;
        accept(Call::Import, response.diagnostics, None)?;
        match response.resources.into_iter().find(|found| found.type_name == self.kind.name) {
            Some(wire::Imported { state, private, identity, .. }) => {
                self.read(state, Opaque { private, identity })
            }
            None => Ok(None),
        }
    }

    pub fn destroy(&self, state: &State) -> Result<(), Error> {
        let state = if self.wrote(state) { state } else { &self.upgrade(state)? };
        let mut opaque = state.opaque.clone();
        if self.kind.plans_destroy {
            let planned =
                self.plan_call(&state.value, &Value::Null, &Value::Null, opaque.clone())?;
            opaque.private = planned.opaque.private;
        }
        self.apply_call(Some(state), None, opaque).map(drop)
    }

    fn wrote(&self, state: &State) -> bool {
        state.writer.as_deref() == Some(self.supervisor.binary())
            && state.schema_version == self.schema().version
    }
}
