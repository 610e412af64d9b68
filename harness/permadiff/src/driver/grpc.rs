//! Terraform's steps as direct calls of the provider.

use super::{Applied, Applying, Calls, Change, Rejection, ResourceType, Stored};
use crate::tofu::StateFile;
use permadiff_engine::Fault;
use permadiff_tfplugin::{Action, AttributePath, Call, Error, Plan, State, Step};
use serde_json::Value;

pub(super) struct Grpc;

impl From<State> for Stored {
    fn from(state: State) -> Self {
        Self { state, file: StateFile::default() }
    }
}

fn plan_for_apply(
    of: &ResourceType,
    body: &Value,
    prior: Option<&State>,
    how: Applying,
) -> Result<Plan, Error> {
    if how.guesses_plan && prior.is_none() {
        return guessed_plan(of, body);
    }
    of.resource.validate(body)?;
    let plan = of.resource.plan(body, prior, of.plugin_planner())?;
    of.is_legacy.get_or_init(|| plan.legacy_type_system);
    if how.checks_final_plan {
        of.resource.final_plan(&plan, body, of.plugin_planner())
    } else {
        Ok(plan)
    }
}

fn guessed_plan(of: &ResourceType, body: &Value) -> Result<Plan, Error> {
    let unset = match of.unset_values.get() {
        Some(unset) => unset,
        None => {
            let unset = of.resource.unset_values(body)?;
            of.unset_values.get_or_init(|| unset)
        }
    };
    of.resource.guess_plan(body, unset)
}

impl Calls for Grpc {
    fn apply(
        &self,
        of: &ResourceType,
        body: &Value,
        prior: Option<&Stored>,
        how: Applying,
    ) -> Applied {
        let plan = plan_for_apply(of, body, prior.map(|it| &it.state), how);
        let plan = match of.blame(plan, Rejection::Refusal, body) {
            Ok(plan) => plan,
            Err(fault) => return Applied { existing: prior.cloned(), result: Err(fault) },
        };
        let applied = of.resource.apply(&plan);
        let (existing, is_half_made) = match &applied {
            Ok(state) => (Some(state.clone().into()), false),
            Err(
                Error::Rejected { call, partial, .. } | Error::Inconsistent { call, partial, .. },
            ) => {
                let was_creating = *call == Call::Apply && plan.action != Action::Update;
                (partial.as_deref().cloned().map(Stored::from), was_creating && partial.is_some())
            }
            // After a crash nothing is known, so what was there may still have to be destroyed.
            Err(_) => (prior.cloned(), false),
        };
        let rejection = if is_half_made || applied.is_err() && (how.has_written)() {
            Rejection::Failure
        } else {
            Rejection::Refusal
        };
        Applied { existing, result: of.blame(applied, rejection, body).map(drop) }
    }

    fn refresh(
        &self,
        of: &ResourceType,
        body: &Value,
        stored: &Stored,
        is_quick: bool,
    ) -> Result<Option<Stored>, Fault> {
        let read = if is_quick {
            of.resource.reread(&stored.state)
        } else {
            of.resource.refresh(&stored.state)
        };
        Ok(of.blame(read, Rejection::Failure, body)?.map(Stored::from))
    }

    fn plan(
        &self,
        of: &ResourceType,
        body: &Value,
        stored: Option<&Stored>,
        rejection: Rejection,
    ) -> Result<Option<Change>, Fault> {
        let prior = stored.map(|it| &it.state);
        if prior.is_none() && rejection == Rejection::Refusal {
            of.blame(of.resource.validate(body), rejection, body)?;
        }
        let plan = of.resource.compare(body, prior, of.plugin_planner());
        // Terraform plans only what has passed validation. Asking afterwards, and only where it
        // matters, saves a call for every plan.
        if plan.is_err() && prior.is_some() && rejection == Rejection::Refusal {
            of.blame(of.resource.validate(body), rejection, body)?;
        }
        let plan = of.blame(plan, rejection, body)?;
        if plan.is_empty() {
            return Ok(None);
        }
        let attribute = |path: &AttributePath| match path.0.first()? {
            Step::Attribute(name) => Some(name.clone()),
            _ => None,
        };
        Ok(Some(Change {
            replaces: plan.action == Action::Replace,
            forcing: plan.replace_paths.iter().filter_map(attribute).collect(),
            before: prior.map(|state| state.value.to_config_json()).unwrap_or_default(),
            after: plan.planned.to_config_json(),
        }))
    }

    fn import(&self, of: &ResourceType, body: &Value, id: &str) -> Result<Option<Stored>, Fault> {
        Ok(of.blame(of.resource.import(id), Rejection::Refusal, body)?.map(Stored::from))
    }

    fn destroy(
        &self,
        of: &ResourceType,
        body: &Value,
        stored: &Stored,
        rejection: Rejection,
    ) -> Result<(), Fault> {
        if of.is_left_standing {
            return Ok(());
        }
        of.blame(of.resource.destroy(&stored.state), rejection, body)
    }
}
