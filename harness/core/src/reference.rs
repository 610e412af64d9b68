//! A normalizer as the subject: the provider that it would make, with nothing else in the way.

use crate::ecs::{self, TASK, terraform};
use crate::lab::{Failure, FailureKind, Fault, Ground, Lab, Plan, State, Subject};
use crate::members::same;
use crate::normalize::Normalizer;
use crate::shape::Shape;
use crate::twin::{self, Rules};
use serde_json::Value;
use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Where a normalizer's definitions are sent.
pub trait Registry: Sync {
    /// What stands for the cloud.
    fn ground(&self) -> Ground;

    /// Registers `request` and gives what is read back, with the tags inside it.
    fn round_trip(&self, request: &Value, rules: &Rules) -> Result<Value, Fault>;
}

/// The twin as a plain function, with no server.
pub struct InProcess;

impl Registry for InProcess {
    fn ground(&self) -> Ground {
        Ground::Twin
    }

    fn round_trip(&self, request: &Value, rules: &Rules) -> Result<Value, Fault> {
        let refused = |refusal: twin::Refusal| Fault::Refused(refusal.to_string());
        let mut answer = twin::register(request, rules).map_err(refused)?;
        if let (Value::Object(answer), Some(tags)) = (&mut answer, request.get("tags")) {
            answer.insert("tags".into(), tags.clone());
        }
        Ok(answer)
    }
}

/// A lab whose subject compares definitions by a normalizer.
pub struct NormalizerLab<N, R = InProcess> {
    /// The subject.
    pub normalizer: N,
    /// The backend.
    pub registry: R,
}

impl<N: Normalizer> NormalizerLab<N> {
    /// `normalizer` against the twin, all in this process.
    pub fn on_twin(normalizer: N) -> Self {
        Self { normalizer, registry: InProcess }
    }
}

impl<N: Normalizer, R: Registry> Lab for NormalizerLab<N, R> {
    fn resource_type(&self) -> &str {
        terraform::RESOURCE_TYPE
    }

    fn shape(&self) -> &'static Shape {
        &TASK
    }

    fn ground(&self) -> Ground {
        self.registry.ground()
    }

    fn open(&self, rules: &Rules) -> Result<Box<dyn Subject + '_>, Fault> {
        let (normalizer, registry) = (&self.normalizer, &self.registry);
        Ok(Box::new(Comparer { normalizer, registry, rules: rules.clone(), written: Vec::new() }))
    }
}

struct Comparer<'a> {
    normalizer: &'a dyn Normalizer,
    registry: &'a dyn Registry,
    rules: Rules,
    written: Vec<Written>,
}

struct Written {
    request: Value,
    answer: Value,
    form: Value,
}

impl Subject for Comparer<'_> {
    fn apply(&mut self, definition: &Value, prior: Option<State>) -> Result<State, Fault> {
        if let Some(prior) = prior
            && self.plan(definition, prior)?.is_none()
        {
            return Ok(prior);
        }
        let request = TASK.canonical(definition);
        let answer = self.registry.round_trip(&request, &self.rules)?;
        let form = self.normal_form(&answer)?;
        self.written.push(Written { request, answer, form });
        Ok(State(self.written.len() - 1))
    }

    fn refresh(&mut self, state: State) -> Result<State, Fault> {
        Ok(state)
    }

    fn plan(&mut self, definition: &Value, state: State) -> Result<Option<Plan>, Fault> {
        let after = self.normal_form(&without_local_attributes(definition))?;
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
        Ok(Some(Plan { replaces: true, forcing, before: before.clone(), after }))
    }

    fn view(&self, state: State) -> Value {
        self.written[state.0].answer.clone()
    }

    fn stored(&mut self, state: State) -> Result<Option<Value>, Fault> {
        Ok(Some(ecs::definition_in(&self.written[state.0].answer)))
    }

    fn normal_form(&mut self, definition: &Value) -> Result<Value, Fault> {
        catch_unwind(AssertUnwindSafe(|| self.normalizer.normalize(definition))).map_err(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let message = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("panic").into();
            let (frames, input) = (Vec::new(), Some(definition.clone()));
            Fault::Broke(Box::new(Failure { kind: FailureKind::Crash, message, frames, input }))
        })
    }

    /// The state is the backend's answer and nothing more, so importing gives the same one.
    fn import(&mut self, state: State) -> Result<Option<State>, Fault> {
        Ok(Some(state))
    }

    fn destroy(&mut self, _state: State) -> Result<(), Fault> {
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
        request.to_mut().as_object_mut().map(|members| members.shift_remove(name));
    }
    request
}
