//! A saved plan, as `terraform show -json` prints it. Values stay text until they are asked for.

mod configuration;

pub(crate) use configuration::{Configuration, Expression};

use crate::format::resource::Action;
use permadiff_hcl::text::{self, Problem};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use std::collections::HashMap;

pub(crate) struct SavedPlan {
    /// Every resource and data source that the plan lists, changed or not.
    pub(crate) resources: Vec<ResourceChange>,
    /// What the refresh before the plan found changed, by address.
    pub(crate) drift: HashMap<String, Change>,
    pub(crate) configuration: Configuration,
    /// What `plantimestamp()` gave.
    pub(crate) timestamp: Option<String>,
    /// Whether planning failed, so that resources may be missing.
    pub(crate) is_errored: bool,
    /// The values of the root module's sensitive variables.
    pub(crate) sensitive_variables: Vec<Value>,
    schema_versions: HashMap<String, u64>,
}

#[derive(Deserialize)]
pub(crate) struct ResourceChange {
    #[serde(default)]
    pub(crate) address: String,
    #[serde(default, rename = "type")]
    pub(crate) resource_type: String,
    mode: Option<String>,
    provider_name: Option<String>,
    deposed: Option<String>,
    pub(crate) action_reason: Option<String>,
    #[serde(default)]
    pub(crate) change: Change,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Change {
    actions: Vec<String>,
    pub(crate) before: Lazy,
    pub(crate) after: Lazy,
    pub(crate) after_unknown: Lazy,
    pub(crate) before_sensitive: Lazy,
    pub(crate) after_sensitive: Lazy,
    pub(crate) replace_paths: Lazy,
}

/// JSON that is parsed when it is needed. Most of a large plan never is.
#[derive(Default, Deserialize)]
pub(crate) struct Lazy(Option<Box<RawValue>>);

impl Lazy {
    /// Null if it is absent. It fails only on a number or an escape that no Terraform writes.
    pub(crate) fn value(&self) -> serde_json::Result<Value> {
        self.0.as_ref().map_or(Ok(Value::Null), |raw| serde_json::from_str(raw.get()))
    }
}

#[derive(Deserialize)]
struct Document {
    resource_changes: Option<Vec<ResourceChange>>,
    resource_drift: Option<Vec<ResourceChange>>,
    configuration: Option<configuration::Document>,
    prior_state: Option<PriorState>,
    variables: Option<HashMap<String, Value>>,
    timestamp: Option<String>,
    errored: Option<bool>,
}

#[derive(Deserialize)]
struct PriorState {
    values: Option<StateValues>,
}

#[derive(Deserialize)]
struct StateValues {
    root_module: Option<StateModule>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StateModule {
    resources: Vec<StateResource>,
    child_modules: Vec<StateModule>,
}

#[derive(Deserialize)]
struct StateResource {
    address: String,
    schema_version: Option<u64>,
}

impl SavedPlan {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let text = text::decode(bytes)?;
        let document: Document = serde_json::from_str(&text).map_err(|it| misshapen(&text, &it))?;
        let mut schema_versions = HashMap::new();
        let mut modules =
            Vec::from_iter(document.prior_state.and_then(|state| state.values?.root_module));
        while let Some(module) = modules.pop() {
            let versions = module.resources.into_iter();
            schema_versions
                .extend(versions.filter_map(|it| Some((it.address, it.schema_version?))));
            modules.extend(module.child_modules);
        }
        let configuration = Configuration::from(document.configuration.unwrap_or_default());
        let mut variables = document.variables.unwrap_or_default();
        variables.retain(|name, _| configuration.is_sensitive_variable(name));
        let drift = document.resource_drift.unwrap_or_default().into_iter();
        Ok(Self {
            resources: document.resource_changes.unwrap_or_default(),
            drift: drift.map(|it| (it.address, it.change)).collect(),
            configuration,
            timestamp: document.timestamp,
            is_errored: document.errored == Some(true),
            sensitive_variables: variables.values().map(|it| it["value"].clone()).collect(),
            schema_versions,
        })
    }

    /// The managed resources that the plan changes.
    pub(crate) fn changes(&self) -> impl Iterator<Item = (&ResourceChange, Action)> {
        self.resources.iter().filter_map(|resource| Some((resource, resource.action()?)))
    }

    /// The version of the schema that the state of `address` follows, if the plan says.
    pub(crate) fn schema_version(&self, address: &str) -> Option<u64> {
        self.schema_versions.get(address).copied()
    }
}

/// serde's own message quotes the value, which may be a secret.
fn misshapen(text: &str, error: &serde_json::Error) -> Problem {
    Problem::at_json(text, error, "a saved plan does not have a value of this kind here")
        .help("make the file with `terraform show -json FILE`")
}

impl ResourceChange {
    pub(crate) fn is_data_source(&self) -> bool {
        self.mode.as_deref() == Some("data")
    }

    /// Whether it is the remains of an earlier replacement, which share the resource's address.
    pub(crate) fn is_deposed(&self) -> bool {
        self.deposed.is_some()
    }

    /// `None` for a data source, and for a resource that stays as it is.
    pub(crate) fn action(&self) -> Option<Action> {
        match (self.change.does("create"), self.change.does("delete") || self.change.does("forget"))
        {
            _ if self.is_data_source() => None,
            (true, true) => Some(Action::Replace),
            (true, false) => Some(Action::Create),
            _ if self.change.does("delete") => Some(Action::Delete),
            _ if self.change.does("update") => Some(Action::Update),
            _ => None,
        }
    }

    /// Its provider's source address, such as `registry.opentofu.org/hashicorp/aws`. If the plan
    /// gives none, it is the name that the type implies.
    pub(crate) fn provider(&self) -> &str {
        let implied = || self.resource_type.split('_').next().unwrap_or_default();
        self.provider_name.as_deref().unwrap_or_else(implied)
    }
}

impl Change {
    pub(crate) fn does(&self, action: &str) -> bool {
        self.actions.iter().any(|own| own == action)
    }
}
