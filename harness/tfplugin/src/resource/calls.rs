//! Single calls on a resource, each with the checks that Terraform makes of its answer.

use super::Resource;
use crate::check::{self, blame, require};
use crate::proto::{Encoded, accept, calls};
use crate::state::{self, Opaque};
use crate::{AttributePath, Call, Diagnostic, Error, Plan, State, Value};

/// The provider's answer to one plan call.
pub(super) struct Planned {
    pub(super) value: Value,
    pub(super) msgpack: Vec<u8>,
    pub(super) replace_paths: Vec<AttributePath>,
    pub(super) legacy_type_system: bool,
    pub(super) opaque: Opaque,
}

impl Resource {
    /// Loads a state as Terraform loads it from a state file.
    pub(super) fn upgrade(&self, state: &State) -> Result<State, Error> {
        let mut stored = state.clone();
        let (written, current) = (state.schema_version, self.schema().version);
        if written > current {
            let diagnostics = vec![Diagnostic {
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
            // The identity's layout may have changed, and a read supplies a missing one.
            stored.opaque.identity = None;
        }
        let request = calls::UpgradeRequest {
            type_name: self.kind.name.clone(),
            version: written,
            state: calls::StoredState { json: stored.stored_json() },
        };
        let response: calls::UpgradeResponse = self.supervisor.call(Call::Upgrade, &request)?;
        accept(Call::Upgrade, response.diagnostics, None)?;
        let value = response.state.decode_as(&self.kind.ty, Call::Upgrade)?;
        self.check_write_only(Call::Upgrade, &value)?;
        require(!value.is_null(), "a resource")
            .map_err(blame(Call::Upgrade, check::INVALID_RESPONSE))?;
        Ok(self.state(value, stored.opaque))
    }

    pub(super) fn read(&self, state: Encoded, opaque: Opaque) -> Result<Option<State>, Error> {
        let request = calls::ReadRequest {
            type_name: self.kind.name.clone(),
            state,
            private: opaque.private,
            provider_meta: Encoded::from(&self.meta),
            identity: opaque.identity,
        };
        let calls::ReadResponse { state, diagnostics, private, identity } =
            self.supervisor.call(Call::Read, &request)?;
        accept(Call::Read, diagnostics, None)?;
        let value = state.decode_as(&self.kind.ty, Call::Read)?;
        if value.is_null() {
            return Ok(None);
        }
        self.check_write_only(Call::Read, &value)?;
        check::known(&value).map_err(blame(Call::Read, check::UNPRINTABLE_PLAN))?;
        let value = state::with_absent_blocks_empty(&self.schema().block, value);
        Ok(Some(State { refreshed: true, ..self.state(value, Opaque { private, identity }) }))
    }

    pub(super) fn plan_call(
        &self,
        prior: &Value,
        proposed: &Value,
        config: &Value,
        opaque: Opaque,
    ) -> Result<Planned, Error> {
        let request = calls::PlanRequest {
            type_name: self.kind.name.clone(),
            prior: prior.into(),
            proposed: proposed.into(),
            config: config.into(),
            private: opaque.private,
            provider_meta: Encoded::from(&self.meta),
            identity: opaque.identity,
        };
        let response: calls::PlanResponse = self.supervisor.call(Call::Plan, &request)?;
        accept(Call::Plan, response.diagnostics, None)?;
        let value = response.planned.decode_as(&self.kind.ty, Call::Plan)?;
        self.check_write_only(Call::Plan, &value)?;
        require(config.is_null() || !value.is_null(), "a resource")
            .map_err(blame(Call::Plan, check::INVALID_PLAN))?;
        Ok(Planned {
            value,
            msgpack: response.planned.msgpack,
            replace_paths: response.requires_replace.into_iter().map(Into::into).collect(),
            legacy_type_system: response.legacy_type_system,
            opaque: Opaque { private: response.private, identity: response.identity },
        })
    }

    /// Carries out `plan`, or destroys `prior` if there is no plan.
    pub(super) fn apply_call(
        &self,
        prior: Option<&State>,
        plan: Option<&Plan>,
        opaque: Opaque,
    ) -> Result<State, Error> {
        let call = if plan.is_some() { Call::Apply } else { Call::Destroy };
        let request = calls::ApplyRequest {
            type_name: self.kind.name.clone(),
            prior: prior.map_or(&Value::Null, |state| &state.value).into(),
            planned: plan.map_or(&Value::Null, |plan| &plan.planned).into(),
            config: plan.map_or(&Value::Null, |plan| &plan.config).into(),
            private: opaque.private,
            provider_meta: Encoded::from(&self.meta),
            identity: opaque.identity,
        };
        let calls::ApplyResponse { state, private, diagnostics, legacy_type_system, identity } =
            self.supervisor.call(call, &request)?;
        let value = state.decode_as(&self.kind.ty, call)?;
        let mut checked = self.check_result(call, plan, &value, legacy_type_system);
        let state = self.state(value, Opaque { private, identity });
        // A failure that returns no state leaves the prior one standing.
        let left = if state.value.is_null() { prior } else { Some(&state) };
        accept(call, diagnostics, left)?;
        if let Err(Error::Inconsistent { partial, .. }) = &mut checked {
            *partial = left.cloned().map(Box::new);
        }
        checked.map(|()| state)
    }

    fn check_result(
        &self,
        call: Call,
        plan: Option<&Plan>,
        value: &Value,
        legacy_type_system: bool,
    ) -> Result<(), Error> {
        let invalid = blame(call, check::INVALID_RESULT);
        self.check_write_only(call, value)?;
        check::known(value).map_err(&invalid)?;
        let Some(plan) = plan else {
            return require(value.is_null(), "the resource to be gone").map_err(invalid);
        };
        // The legacy SDK cannot keep to its plans, and Terraform excuses it.
        if !legacy_type_system {
            self.keeps_to(plan, value).map_err(blame(call, check::INCONSISTENT_RESULT))?;
        }
        require(!value.is_null(), "a resource").map_err(invalid)
    }

    pub(super) fn keeps_to(&self, plan: &Plan, value: &Value) -> check::Checked {
        check::compatible(&self.kind.ty, Some(&self.schema().block), &plan.planned, value)?;
        check::keeps_refinements(&plan.msgpack, value)
    }

    fn check_write_only(&self, call: Call, value: &Value) -> Result<(), Error> {
        if !self.kind.has_write_only {
            return Ok(());
        }
        check::no_write_only_values(&self.schema().block, value)
            .map_err(blame(call, check::INVALID_RESPONSE))
    }

    fn state(&self, value: Value, opaque: Opaque) -> State {
        State {
            value: if value.is_known() { value } else { state::without_unknowns(value) },
            schema_version: self.schema().version,
            opaque,
            writer: Some(self.supervisor.binary().into()),
            refreshed: false,
        }
    }
}
