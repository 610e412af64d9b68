//! Drives the resources of a real provider, over gRPC or through the real `tofu`.

mod blame;
mod grpc;
mod names;
mod nulls;
mod provider;
mod resources;
mod schema;
mod tofu;
mod wiretap;
mod workspace;

pub(crate) use blame::Rejection;
pub(crate) use names::without_prefixes;
pub use provider::{RunningProvider, Start};
pub(crate) use schema::of_resource as resource_schema;
pub(crate) use tofu::ThroughTofu;
pub use workspace::AttachedWorkspace;

use crate::format::manifest::Planner;
use crate::tofu::StateFile;
use permadiff_common::{Error, Result};
use permadiff_ecs::{TaskDefinition, terraform};
use permadiff_engine::case::Prerequisite;
use permadiff_engine::model::{FromSchema, Model};
use permadiff_engine::{Driver, Fault, OpenDriver, Plan, Target, UNKNOWN, Variant};
use permadiff_hcl::write::{self, Form};
use permadiff_tfplugin as plugin;
use resources::Resources;
use serde_json::Value;
use std::sync::{Arc, OnceLock};

/// One resource type of a running provider. Any number of them can share one provider.
#[derive(Clone)]
pub struct ResourceType {
    provider: Arc<RunningProvider>,
    resource: plugin::Resource,
    model: Arc<dyn Model + Send>,
    planner: Planner,
    /// The same type in the version that writes the state for the law `upgrades`.
    earlier: Option<Arc<ResourceType>>,
    /// Only the answer to a plan says whether the legacy type system is in use.
    is_legacy: Arc<OnceLock<bool>>,
    /// What guessed plans are made from, once one is needed.
    unset_values: Arc<OnceLock<plugin::UnsetValues>>,
    /// Whether its resources are not destroyed, since that is slow and their server will go.
    is_left_standing: bool,
}

/// Terraform's steps on one resource, in the provider's own terms. `body` is that of its block.
trait Calls {
    fn apply(
        &self,
        of: &ResourceType,
        body: &Value,
        prior: Option<&Stored>,
        how: Applying,
    ) -> Applied;

    /// `None` if the resource is gone.
    fn refresh(
        &self,
        of: &ResourceType,
        body: &Value,
        stored: &Stored,
        is_quick: bool,
    ) -> Result<Option<Stored>, Fault>;

    /// `None` if the plan is empty.
    fn plan(
        &self,
        of: &ResourceType,
        body: &Value,
        stored: Option<&Stored>,
        rejection: Rejection,
    ) -> Result<Option<Change>, Fault>;

    fn import(&self, of: &ResourceType, body: &Value, id: &str) -> Result<Option<Stored>, Fault>;

    fn destroy(
        &self,
        of: &ResourceType,
        body: &Value,
        stored: &Stored,
        rejection: Rejection,
    ) -> Result<(), Fault>;
}

/// A resource's state, with the file that it is from if the real program wrote it.
#[derive(Clone)]
struct Stored {
    state: plugin::State,
    file: StateFile,
}

#[derive(Clone, Copy)]
struct Applying<'a> {
    checks_final_plan: bool,
    /// Whether a create does without the provider's validation and plan.
    guesses_plan: bool,
    /// Whether the backend is known to have accepted a write since the apply began.
    has_written: &'a dyn Fn() -> bool,
}

/// How an apply ended, and what exists after it even if it failed.
struct Applied {
    existing: Option<Stored>,
    result: Result<(), Fault>,
}

/// A plan that is not empty, in the provider's own terms.
pub(crate) struct Change {
    replaces: bool,
    forcing: Vec<String>,
    before: Value,
    after: Value,
}

/// A plan for a create that was made while the resources that it refers to did not exist yet.
pub(crate) struct EarlyPlan(plugin::Plan);

impl ResourceType {
    /// `earlier` must share the backend of `provider`.
    pub fn new(
        provider: &Arc<RunningProvider>,
        earlier: Option<&Arc<RunningProvider>>,
        name: &str,
        planner: Planner,
    ) -> Result<Self> {
        let resource = (provider.client().resource(name))
            .map_err(|cause| Error::Usage(format!("{}: {cause}", provider.installed())))?;
        let earlier =
            earlier.map(|it| Self::new(it, None, name, planner).map(Arc::new)).transpose()?;
        let (schema, mut is_left_standing) = (schema::of_resource(&resource.schema().block), false);
        // Among generated types, a task definition is a prerequisite like any other.
        let model: Arc<dyn Model + Send> =
            if name == terraform::RESOURCE_TYPE && !provider.is_explored() {
                let mut offered = vec![schema];
                offered.extend(earlier.iter().map(|it| schema::of_resource(it.block())));
                Arc::new(TaskDefinition { offered })
            } else {
                let hints = provider.hints().of(name);
                is_left_standing = hints.is_slow_to_destroy && provider.leaves_slow_resources();
                Arc::new(FromSchema { resource_type: name.to_owned(), schema, name: hints.name })
            };
        Ok(Self {
            provider: Arc::clone(provider),
            resource,
            model,
            planner,
            earlier,
            is_legacy: Arc::default(),
            unset_values: Arc::default(),
            is_left_standing,
        })
    }

    pub fn target(&self) -> Target<'_> {
        Target { model: &*self.model, backend: self.provider.backend(), drivers: self }
    }

    /// Another type of the same provider.
    pub(crate) fn sibling(&self, name: &str) -> Result<Self> {
        Self::new(&self.provider, None, name, self.planner)
    }

    /// The `resource` block called `name` for `configuration`.
    pub(crate) fn to_hcl(&self, name: &str, configuration: &Value) -> String {
        self.block_for(name, &self.model.body(configuration))
    }

    fn block_for(&self, name: &str, body: &Value) -> String {
        let layout = |names: &[&str]| {
            let (mut blocks, mut nested) = (Some(&self.block().blocks), None);
            for name in names {
                nested = blocks.and_then(|blocks| blocks.get(*name));
                blocks = nested.map(|it| &it.block.blocks);
            }
            let is_json_text = |name: &str| {
                let attribute = self.model.schema().attribute(self.model.attribute_name(name));
                attribute.is_some_and(|it| it.is_json_text)
            };
            match (nested, names) {
                (Some(it), _) if it.nesting == plugin::Nesting::Map => Form::Labelled,
                (Some(_), _) => Form::Block,
                (None, [name]) if is_json_text(name) => Form::Json,
                (None, _) => Form::Attribute,
            }
        };
        let mut body = body.clone();
        nulls::spell_out(&mut body, self.block());
        write::resource(self.resource.name(), name, &body, &layout)
    }

    fn block(&self) -> &plugin::Block {
        &self.resource.schema().block
    }

    /// Refuses a `body` that does not fit the schema, which is its author's mistake.
    pub(crate) fn check_types(&self, body: &Value) -> Result<(), String> {
        self.block().convert(body).map(drop).map_err(|cause| cause.to_string())
    }

    /// Validates and plans the creation of a `body` that may hold unknowns. Also gives the planned
    /// value, with its types.
    pub(crate) fn plan_early(&self, body: &Value) -> Result<(EarlyPlan, Value), Fault> {
        let plan = self
            .resource
            .validate(body)
            .and_then(|()| self.resource.plan(body, None, self.plugin_planner()));
        let plan = self.blame(plan, Rejection::Refusal, body)?;
        let planned = self.block().to_typed_json(&plan.planned);
        Ok((EarlyPlan(plan), planned))
    }

    /// Plans again, now that `body` is known, and checks that the provider keeps to its early plan.
    pub(crate) fn check_early_plan(&self, early: &EarlyPlan, body: &Value) -> Result<(), Fault> {
        let plan = self.resource.final_plan(&early.0, body, self.plugin_planner());
        self.blame(plan, Rejection::Refusal, body).map(drop)
    }

    fn plugin_planner(&self) -> plugin::Planner {
        match self.planner {
            Planner::Terraform => plugin::Planner::Core,
            Planner::PulumiClassic => plugin::Planner::PulumiClassic,
        }
    }

    /// The only resource in `file`; `None` if there is none.
    fn load(&self, file: StateFile) -> Result<Option<Stored>, Fault> {
        let Some((attributes, version)) = file.only_instance() else { return Ok(None) };
        let state =
            self.blame(self.resource.adopt(attributes, version), Rejection::Failure, attributes)?;
        Ok(Some(Stored { state, file }))
    }

    /// The attributes of the only resource in `file`, with their types.
    pub(crate) fn typed_attributes(&self, file: StateFile) -> Result<Option<Value>, Fault> {
        Ok(self.load(file)?.map(|stored| self.block().to_typed_json(&stored.state.value)))
    }

    /// If no plan has told yet, one is made for `body`.
    fn is_legacy(&self, body: impl FnOnce() -> Value) -> bool {
        if self.is_legacy.get().is_none()
            && let Ok(plan) = self.resource.compare(&body(), None, self.plugin_planner())
        {
            self.is_legacy.get_or_init(|| plan.legacy_type_system);
        }
        self.is_legacy.get() == Some(&true)
    }

    /// `change` in the terms of the model. `body` is the one that was planned.
    pub(crate) fn plan_of(&self, change: Change, body: &Value) -> Plan {
        let Change { replaces, forcing, before, mut after } = change;
        replace_unknowns(&mut after, &UNKNOWN.into());
        Plan {
            replaces,
            forcing: forcing.iter().map(|name| self.model.attribute_name(name).into()).collect(),
            before: self.model.read_state(&before),
            after: self.model.read_state(&after),
            legacy_type_system: self.is_legacy(|| body.clone()),
        }
    }
}

impl OpenDriver for ResourceType {
    fn open(
        &self,
        setup: &[Prerequisite],
        variant: Variant,
    ) -> Result<Box<dyn Driver + '_>, Fault> {
        Ok(Box::new(Resources::over_grpc(self, variant).with_setup(setup)?))
    }
}

fn replace_unknowns(value: &mut Value, with: &Value) {
    match value {
        _ if plugin::is_unknown(value) => *value = with.clone(),
        Value::Array(items) => items.iter_mut().for_each(|item| replace_unknowns(item, with)),
        Value::Object(members) => members.values_mut().for_each(|it| replace_unknowns(it, with)),
        _ => {}
    }
}
