//! Terraform's verbs, with a normalizer in the place of a provider.

use crate::json::remove;
use crate::normalize::Normalizer;
use crate::registry::Registry;
use crate::{definition_in, request_for, terraform};
use permadiff_engine::case::Prerequisite;
use permadiff_engine::json::same;
use permadiff_engine::{Driver, Failure, FailureKind, Fault, OpenDriver, Plan, StateId, Variant};
use serde_json::Value;
use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

pub(crate) struct NormalizerDrivers<N> {
    pub(crate) normalizer: N,
    pub(crate) registry: Arc<dyn Registry>,
}

impl<N: Normalizer> OpenDriver for NormalizerDrivers<N> {
    fn open(&self, _: &[Prerequisite], variant: Variant) -> Result<Box<dyn Driver + '_>, Fault> {
        let (normalizer, registry) = (&self.normalizer, &*self.registry);
        Ok(Box::new(NormalizerDriver { normalizer, registry, variant, written: Vec::new() }))
    }
}

/// It does not import: its state is the backend's answer already, so that could never differ.
struct NormalizerDriver<'a> {
    normalizer: &'a dyn Normalizer,
    registry: &'a dyn Registry,
    variant: Variant,
    written: Vec<Written>,
}

struct Written {
    request: Value,
    answer: Value,
    form: Value,
}

impl Driver for NormalizerDriver<'_> {
    fn create(&mut self, definition: &Value) -> Result<StateId, Fault> {
        let request = request_for(definition).into_owned();
        let answer = self.registry.round_trip(&request, self.variant)?;
        let form = self.plan_create(&answer)?;
        self.written.push(Written { request, answer, form });
        Ok(StateId(self.written.len() - 1))
    }

    fn update(&mut self, definition: &Value, state: StateId) -> Result<StateId, Fault> {
        match self.plan(definition, state)? {
            Some(_) => self.create(definition),
            None => Ok(state),
        }
    }

    fn refresh(&mut self, state: StateId) -> Result<StateId, Fault> {
        Ok(state)
    }

    fn plan(&mut self, definition: &Value, state: StateId) -> Result<Option<Plan>, Fault> {
        let after = self.plan_create(&without_local_attributes(definition))?;
        let before = &self.written[state.0].form;
        if same(before, &after) {
            return Ok(None);
        }
        let members = [before, &after].into_iter().filter_map(Value::as_object).flatten();
        let differs = |(key, _): &(&String, _)| before.get(key) != after.get(key);
        let mut forcing: Vec<String> =
            members.filter(differs).map(|(key, _)| key.clone()).collect();
        forcing.sort();
        forcing.dedup();
        Ok(Some(Plan { replaces: true, forcing, ..Plan::between(before.clone(), after) }))
    }

    fn view(&self, state: StateId) -> Value {
        self.written[state.0].answer.clone()
    }

    fn stored(&mut self, state: StateId) -> Result<Value, Fault> {
        Ok(definition_in(&self.written[state.0].answer))
    }

    fn plan_create(&mut self, definition: &Value) -> Result<Value, Fault> {
        catch_unwind(AssertUnwindSafe(|| self.normalizer.normalize(definition))).map_err(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let message = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("panic").into();
            let crash = Failure::new(FailureKind::Crash, message, Vec::new());
            Failure { input: Some(definition.clone()), ..crash }.into()
        })
    }

    fn destroy(&mut self, _state: StateId) -> Result<(), Fault> {
        Ok(())
    }

    fn requests(&self) -> Vec<Value> {
        self.written.iter().map(|written| written.request.clone()).collect()
    }
}

/// A definition that came from Terraform can carry settings that are no part of the request.
fn without_local_attributes(definition: &Value) -> Cow<'_, Value> {
    let mut request = Cow::Borrowed(definition);
    for name in terraform::LOCAL_ATTRIBUTES.into_iter().filter(|it| definition.get(it).is_some()) {
        remove(request.to_mut(), name);
    }
    request
}
