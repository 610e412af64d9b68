//! The resources that one trial makes: their names, their states, and their removal.

use super::grpc::Grpc;
use super::names::{Aliases, fresh_prefix, without_prefixes};
use super::wiretap::Wiretap;
use super::{Applied, Applying, Calls, Rejection, ResourceType, Stored, replace_unknowns};
use crate::tofu::StateFile;
use permadiff_engine::case::Prerequisite;
use permadiff_engine::wire::Apply;
use permadiff_engine::{
    Driver, Failure, FailureKind, Fault, Plan, Sandbox, Skip, StateId, Variant, unless_refused,
};
use serde_json::Value;
use std::borrow::Cow;

/// The driver of a real provider. Dropping it removes what it made.
pub(super) struct Resources<'a> {
    of: Cow<'a, ResourceType>,
    calls: &'a dyn Calls,
    sandbox: Option<Box<dyn Sandbox + 'a>>,
    /// Whether its resources are named into the sandbox, which then removes them.
    is_swept: bool,
    prerequisites: Vec<Resources<'a>>,
    aliases: Aliases,
    records: Vec<Record>,
    /// For each resource that it has made and that exists, the latest state.
    living: Vec<StateId>,
    adopted: Option<StateId>,
    skips_redundant_calls: bool,
    cuts_corners: bool,
    checks_final_plans: bool,
    wiretap: Option<Wiretap>,
}

#[derive(Clone)]
struct Record {
    stored: Stored,
    /// The configuration that was applied to get it.
    configuration: Value,
    /// What stands before the resource's name; empty if it has the name that was written.
    prefix: String,
    is_from_earlier_version: bool,
}

impl<'a> Resources<'a> {
    pub(super) fn over_grpc(of: &'a ResourceType, variant: Variant) -> Self {
        let sandbox = of.provider.backend().sandbox(of.resource.name(), variant);
        Self::new(Cow::Borrowed(of), &Grpc, sandbox.is_some(), sandbox)
    }

    /// The sandbox then serves only to read what the backend holds.
    pub(super) fn through(of: &'a ResourceType, calls: &'a dyn Calls) -> Self {
        let sandbox = of.provider.backend().sandbox(of.resource.name(), Variant::Usual);
        Self::new(Cow::Borrowed(of), calls, false, sandbox)
    }

    fn new(
        mut of: Cow<'a, ResourceType>,
        calls: &'a dyn Calls,
        is_swept: bool,
        sandbox: Option<Box<dyn Sandbox + 'a>>,
    ) -> Self {
        let (prerequisites, aliases, records, living, adopted) = Default::default();
        let wiretap = if sandbox.is_none() { Wiretap::on(&mut of) } else { None };
        Self {
            wiretap,
            of,
            calls,
            sandbox,
            is_swept,
            prerequisites,
            aliases,
            records,
            living,
            adopted,
            skips_redundant_calls: false,
            cuts_corners: false,
            checks_final_plans: false,
        }
    }

    /// Creates the prerequisites. They are never judged, so a failure of theirs is only a refusal.
    pub(super) fn with_setup(mut self, setup: &[Prerequisite]) -> Result<Self, Fault> {
        for Prerequisite { resource_type, name, configuration, attributes } in setup {
            // Another release may lack the type.
            let sibling =
                self.of.sibling(resource_type).map_err(|it| Fault::Refused(it.to_string()))?;
            let mut other = Self::new(Cow::Owned(sibling), &Grpc, false, None);
            other.aliases = self.aliases.clone();
            let state = other.create(configuration).map_err(|fault| match fault {
                Fault::ProviderFailed(failure) => Fault::Refused(failure.message),
                fault => fault,
            })?;
            let made = other.attributes(state);
            self.aliases.learn(attributes, &made);
            if !name.is_empty() {
                self.aliases.name(format!("{resource_type}.{name}"), &made);
            }
            self.prerequisites.push(other);
        }
        Ok(self)
    }

    fn body(&self, configuration: &Value, prefix: &str) -> Value {
        let renamed =
            if prefix.is_empty() { None } else { self.of.model.rename(configuration, prefix) };
        let mut body = self.of.model.body(renamed.as_ref().unwrap_or(configuration));
        self.aliases.apply(&mut body);
        body
    }

    /// Puts the names and ids of `configuration` back into `view`.
    fn restore(&self, view: &mut Value, configuration: &Value, prefix: &str) {
        self.aliases.undo(view, configuration);
        if !prefix.is_empty() {
            self.of.model.restore_name(view, configuration, prefix);
        }
    }

    fn settable(&self, attributes: &Value, configuration: &Value, prefix: &str) -> Value {
        let is_legacy = self.of.is_legacy(|| self.body(configuration, prefix));
        let mut view = self.of.model.read_settable(attributes, is_legacy);
        self.restore(&mut view, configuration, prefix);
        view
    }

    /// Takes the prefixes out of a fault's message, since they are no business of the user's, and
    /// notes which `configuration` a failure was about.
    fn explain(&self, mut fault: Fault, configuration: &Value, prefix: &str) -> Fault {
        let plain = |message: &str| without_prefixes(&message.replace(prefix, ""));
        match &mut fault {
            Fault::Refused(message) => *message = plain(message),
            Fault::ProviderFailed(failure) => {
                failure.message = plain(&failure.message);
                failure.input = Some(configuration.clone());
            }
            _ => {}
        }
        fault
    }

    /// Makes a call about `configuration` and the resource in `state`.
    fn call<T>(
        &self,
        configuration: &Value,
        state: StateId,
        call: impl FnOnce(&Value, &Stored) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let Record { stored, prefix, is_from_earlier_version, .. } = &self.records[state.0];
        let mut result = call(&self.body(configuration, prefix), stored);
        if let Some(wiretap) = &self.wiretap {
            result = wiretap.after_call(result);
        }
        result.map_err(|mut fault| {
            if let Fault::ProviderFailed(failure) = &mut fault {
                failure.follows_upgrade = *is_from_earlier_version;
            }
            self.explain(fault, configuration, prefix)
        })
    }

    fn keep(&mut self, record: Record, replaces: Option<StateId>) -> StateId {
        self.records.push(record);
        let kept = StateId(self.records.len() - 1);
        if let Some(living) = self.living.iter_mut().find(|it| Some(**it) == replaces) {
            *living = kept;
        }
        kept
    }

    fn id(&self, state: StateId) -> Option<&str> {
        self.records[state.0].stored.state.value.get(self.of.model.import_attribute())?.as_str()
    }

    fn existing(&self) -> impl Iterator<Item = StateId> {
        self.living.iter().copied().chain(self.adopted)
    }

    /// The prefix for a new resource. One without a name can be made beside another only if the
    /// provider picks its id, since it would otherwise be the same resource.
    fn next_prefix(&self, configuration: &Value) -> Result<String, Fault> {
        if let Some(sandbox) = &self.sandbox
            && self.is_swept
        {
            let number = if self.records.is_empty() {
                String::new()
            } else {
                format!("{}-", self.records.len())
            };
            return Ok(format!("{}{number}", sandbox.prefix()));
        }
        let is_made_from_values = |id: &str| {
            let body = self.body(configuration, "");
            let mut values =
                body.as_object().into_iter().flatten().filter_map(|(_, it)| it.as_str());
            values.any(|value| !value.is_empty() && id.contains(value))
        };
        let is_nameless = self.of.model.rename(configuration, "").is_none();
        if is_nameless && self.existing().any(|it| self.id(it).is_none_or(is_made_from_values)) {
            return Err(Fault::Skipped(Skip::NoFreshName));
        }
        Ok(fresh_prefix())
    }

    /// Applies through `of`, which is this driver's resource type or its earlier version.
    fn apply(
        &mut self,
        of: &ResourceType,
        configuration: &Value,
        prefix: String,
        prior: Option<StateId>,
    ) -> Result<StateId, Fault> {
        let writes = || self.sandbox.as_ref().map_or(0, |sandbox| sandbox.writes());
        let before = writes();
        let how = Applying {
            checks_final_plan: self.checks_final_plans,
            guesses_plan: self.cuts_corners,
            has_written: &|| writes() > before,
        };
        let stored = prior.map(|prior| &self.records[prior.0].stored);
        let body = self.body(configuration, &prefix);
        let Applied { existing, mut result } = self.calls.apply(of, &body, stored, how);
        if let Some(wiretap) = &mut self.wiretap {
            let edited_from = prior.map(|prior| &self.records[prior.0].configuration);
            result = wiretap.after_apply(result, edited_from, (configuration, body));
        }
        let result = result.map_err(|fault| self.explain(fault, configuration, &prefix));
        // Whatever state the provider gives back then, the resource is as it was.
        if self.last_apply().is_some_and(Apply::was_withheld) {
            return match result {
                Err(fault @ (Fault::Environment(_) | Fault::Interrupted)) => Err(fault),
                _ => Err(Fault::Refused("its write was withheld".to_owned())),
            };
        }
        let Some(stored) = existing else {
            self.living.retain(|living| Some(*living) != prior);
            let reason = "an apply left no resource".to_owned();
            let is_emulated = self.wiretap.is_some();
            return result.and(Err(if is_emulated {
                Fault::Refused(reason)
            } else {
                Fault::Environment(reason)
            }));
        };
        let is_from_earlier_version = of.provider.installed() != self.of.provider.installed();
        let record = Record {
            stored,
            configuration: configuration.clone(),
            prefix,
            is_from_earlier_version,
        };
        let state = self.keep(record, prior);
        if prior.is_none() {
            self.living.push(state);
        }
        result.map(|()| state)
    }

    fn create_with(&mut self, of: &ResourceType, configuration: &Value) -> Result<StateId, Fault> {
        let state = self.apply(of, configuration, self.next_prefix(configuration)?, None)?;
        // There are resources of which a server has only one, whatever they are called.
        if self.id(state).is_some()
            && self.existing().any(|it| it != state && self.id(it) == self.id(state))
        {
            self.living.pop();
            return Err(Fault::Skipped(Skip::NoFreshName));
        }
        Ok(state)
    }

    fn refresh_with(&mut self, of: &ResourceType, state: StateId) -> Result<StateId, Fault> {
        let (record, is_quick) = (&self.records[state.0], self.skips_redundant_calls);
        let stored = self.call(&record.configuration, state, |body, stored| {
            self.calls.refresh(of, body, stored, is_quick)?.ok_or_else(|| self.lost(state))
        })?;
        // Taking null for empty saves a quick trial the plan without refresh.
        let (old, new) = (&record.stored.state.value, &stored.state.value);
        if new == old || is_quick && new.is_like(old) {
            self.records[state.0].stored = stored;
            return Ok(state);
        }
        Ok(self.keep(Record { stored, ..record.clone() }, Some(state)))
    }

    /// A read has found no resource. That is the provider's fault unless the backend has lost it.
    fn lost(&self, state: StateId) -> Fault {
        match self.sandbox.as_ref().zip(self.id(state)).map(|(sandbox, id)| sandbox.read(id)) {
            Some(Err(cause)) => {
                Fault::Environment(format!("the backend has lost a resource: {cause}"))
            }
            _ => {
                Failure::new(FailureKind::Lost, "the read returned no resource".into(), Vec::new())
                    .into()
            }
        }
    }

    fn plan_with(
        &self,
        of: &ResourceType,
        configuration: &Value,
        state: StateId,
    ) -> Result<Option<Plan>, Fault> {
        let record = &self.records[state.0];
        let rejection = if record.configuration == *configuration {
            Rejection::Failure
        } else {
            Rejection::Refusal
        };
        let mut plan = self.call(configuration, state, |body, stored| {
            Ok(self
                .calls
                .plan(of, body, Some(stored), rejection)?
                .map(|change| of.plan_of(change, body)))
        })?;
        if let Some(plan) = &mut plan {
            self.restore(&mut plan.before, &record.configuration, &record.prefix);
            self.restore(&mut plan.after, configuration, &record.prefix);
        }
        Ok(plan)
    }
}

impl Driver for Resources<'_> {
    fn skip_redundant_calls(&mut self) {
        self.skips_redundant_calls = true;
    }

    fn cut_corners(&mut self) {
        self.cuts_corners = true;
    }

    fn check_final_plans(&mut self) {
        self.checks_final_plans = true;
    }

    fn withhold_writes(&mut self, withholds: bool) {
        if let Some(wiretap) = &self.wiretap {
            wiretap.withhold_writes(withholds);
        }
    }

    fn create(&mut self, configuration: &Value) -> Result<StateId, Fault> {
        self.create_with(&self.of.clone(), configuration)
    }

    fn create_as_written(&mut self, configuration: &Value) -> Result<StateId, Fault> {
        if self.is_swept {
            return self.create(configuration);
        }
        self.apply(&self.of.clone(), configuration, String::new(), None)
    }

    fn create_with_earlier_version(&mut self, configuration: &Value) -> Result<StateId, Fault> {
        let earlier = self.of.earlier.clone().ok_or(Fault::Skipped(Skip::NoEarlierVersion))?;
        let converged = self.create_with(&earlier, configuration).and_then(|applied| {
            let state = self.refresh_with(&earlier, applied)?;
            Ok(self.plan_with(&earlier, configuration, state)?.is_none().then_some(state))
        });
        match converged {
            Ok(Some(state)) => Ok(state),
            // The earlier version is not the one under test.
            Ok(None) | Err(Fault::Refused(_) | Fault::ProviderFailed(_)) => {
                Err(Fault::Skipped(Skip::EarlierVersion))
            }
            Err(fault) => Err(fault),
        }
    }

    fn adopt(&mut self, state_file: &Value, configuration: &Value) -> Result<StateId, Fault> {
        let stored = self.of.load(StateFile(state_file.clone()))?;
        let stored =
            stored.ok_or_else(|| Fault::Environment("the state holds no resource".into()))?;
        let (configuration, prefix) = (configuration.clone(), String::new());
        let state = self
            .keep(Record { stored, configuration, prefix, is_from_earlier_version: false }, None);
        Ok(*self.adopted.insert(state))
    }

    fn update(&mut self, configuration: &Value, state: StateId) -> Result<StateId, Fault> {
        self.apply(
            &self.of.clone(),
            configuration,
            self.records[state.0].prefix.clone(),
            Some(state),
        )
    }

    fn refresh(&mut self, state: StateId) -> Result<StateId, Fault> {
        // A create ends with a read. But the legacy SDK then puts the planned sets back.
        let applied = &mut self.records[state.0].stored.state;
        if self.cuts_corners && !applied.value.holds_set() {
            *applied = applied.clone().as_refreshed();
            return Ok(state);
        }
        self.refresh_with(&self.of.clone(), state)
    }

    fn plan(&mut self, configuration: &Value, state: StateId) -> Result<Option<Plan>, Fault> {
        self.plan_with(&self.of, configuration, state)
    }

    fn plan_create(&mut self, configuration: &Value) -> Result<Value, Fault> {
        let prefix = self.records.first().map_or("", |record| &record.prefix);
        let was_applied = self.records.iter().any(|record| record.configuration == *configuration);
        let rejection = if was_applied { Rejection::Failure } else { Rejection::Refusal };
        let change = self.calls.plan(&self.of, &self.body(configuration, prefix), None, rejection);
        let change = change.map_err(|fault| self.explain(fault, configuration, prefix))?;
        let mut planned = change.map(|change| change.after).unwrap_or_default();
        replace_unknowns(&mut planned, &Value::Null);
        Ok(self.settable(&planned, configuration, prefix))
    }

    fn import(&mut self, state: StateId) -> Result<StateId, Fault> {
        let (record, cannot) = (&self.records[state.0], Fault::Skipped(Skip::NoImport));
        let Some(id) = self.id(state) else { return Err(cannot) };
        // Not every resource can be imported, or by this id, so an error proves nothing.
        let imported = self
            .call(&record.configuration, state, |body, _| self.calls.import(&self.of, body, id));
        let stored = unless_refused(imported)?.flatten().ok_or(cannot)?;
        Ok(self.keep(Record { stored, is_from_earlier_version: false, ..record.clone() }, None))
    }

    fn destroy(&mut self, state: StateId) -> Result<(), Fault> {
        // After an update that failed, what is left has a later state, or is gone.
        let prefix = &self.records[state.0].prefix;
        let Some(state) =
            self.living.iter().copied().find(|it| self.records[it.0].prefix == *prefix)
        else {
            return Ok(());
        };
        // A real server may be right to refuse, as when a resource is protected or still in use.
        let rejection =
            if self.sandbox.is_some() { Rejection::Failure } else { Rejection::Refusal };
        let configuration = &self.records[state.0].configuration;
        let destroyed = self.call(configuration, state, |body, stored| {
            self.calls.destroy(&self.of, body, stored, rejection)
        });
        if destroyed.is_ok() {
            self.living.retain(|living| *living != state);
        }
        destroyed.map_err(|fault| match fault {
            Fault::Refused(_) => Fault::Skipped(Skip::NotDestroyed),
            fault => fault,
        })
    }

    fn view(&self, state: StateId) -> Value {
        let Record { stored, configuration, prefix, .. } = &self.records[state.0];
        self.settable(&stored.state.value.to_config_json(), configuration, prefix)
    }

    fn attributes(&self, state: StateId) -> Value {
        self.of.block().to_typed_json(&self.records[state.0].stored.state.value)
    }

    fn stored(&mut self, state: StateId) -> Result<Value, Fault> {
        let Some((sandbox, id)) = self.sandbox.as_ref().zip(self.id(state)) else {
            return self.import(state).map(|imported| self.view(imported));
        };
        let (mut stored, record) = (sandbox.read(id)?, &self.records[state.0]);
        self.restore(&mut stored, &record.configuration, &record.prefix);
        Ok(stored)
    }

    fn last_apply(&self) -> Option<&Apply> {
        self.wiretap.as_ref()?.last_apply.as_ref()
    }

    fn requests(&self) -> Vec<Value> {
        self.sandbox.as_ref().map(|sandbox| sandbox.requests()).unwrap_or_default()
    }
}

impl Drop for Resources<'_> {
    fn drop(&mut self) {
        while !self.is_swept
            && let Some(state) = self.living.pop()
        {
            let Record { stored, configuration, prefix, is_from_earlier_version } =
                &self.records[state.0];
            let body = self.body(configuration, prefix);
            let destroy = |of| self.calls.destroy(of, &body, stored, Rejection::Refusal);
            // Either version may be unable to read a state that the other has written.
            let destroyed = match &self.of.earlier {
                Some(earlier) if *is_from_earlier_version => {
                    destroy(earlier).or_else(|_| destroy(&self.of))
                }
                _ => destroy(&self.of),
            };
            if let Err(cause) = destroyed {
                self.of.provider.report_leftover(&format!("a {}", self.of.resource.name()), &cause);
            }
        }
        // A later prerequisite may depend on an earlier one.
        while self.prerequisites.pop().is_some() {}
    }
}
