//! The provider's answer to each call. Field numbers are those of the plugin protocol.

use crate::kind::{Kind, Phase, Step};
use crate::schema::{self, Attribute, DYNAMIC, STRING, read_only, text, walk};
use crate::store::{Store, key};
use crate::wire::{Fields, dynamic, error, field, is_unknown, number, unknown, value};
use crate::{Result, Version, disruption, kinds};
use serde_json::{Value as Json, json};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) struct Provider {
    version: Version,
    pub(crate) protocol: u8,
    kinds: Vec<Kind>,
    /// `None` until the provider is configured.
    store: Mutex<Option<Store>>,
}

impl Provider {
    pub(crate) fn new(version: Version, protocol: u8) -> Self {
        let mut kinds = kinds::all();
        if protocol == 5 {
            // It has no nested attributes.
            for kind in &mut kinds {
                kind.schema.retain(|attribute| attribute.nested.is_none() || attribute.is_block);
            }
        }
        Self { version, protocol, kinds, store: Mutex::default() }
    }

    /// `None` if there is no such method.
    pub(crate) fn answer(&self, method: &str, request: &[u8]) -> Result<Option<Vec<u8>>> {
        let request = Fields::parse(request)?;
        Ok(Some(match (self.protocol, method) {
            (5, "GetSchema") | (6, "GetProviderSchema") => self.schemas(),
            (5, "Configure") | (6, "ConfigureProvider") => {
                let directory = request.value(2)?["directory"].as_str().map(Into::into);
                self.store().get_or_insert_default().directory = directory;
                Vec::new()
            }
            (5, "ValidateResourceTypeConfig") | (6, "ValidateResourceConfig") => {
                let is_configured = self.store().is_some();
                error(1, disruption::in_validate(&request.value(2)?["name"], is_configured))
            }
            (5, "PrepareProviderConfig" | "ValidateDataSourceConfig")
            | (6, "ValidateProviderConfig" | "ValidateDataResourceConfig")
            | (_, "ValidateEphemeralResourceConfig" | "CloseEphemeralResource") => Vec::new(),
            (_, "PlanResourceChange") => self.plan(&request)?,
            (_, "ApplyResourceChange") => self.apply(&request)?,
            (_, "ReadResource") => self.read(&request)?,
            (_, "UpgradeResourceState") => self.upgrade(&request)?,
            (_, "ImportResourceState") => self.import(&request)?,
            (_, "ReadDataSource") => value(1, &json!({ "value": "hello" })),
            (_, "OpenEphemeralResource") => value(3, &json!({ "value": "FAKE-token" })),
            (_, "CallFunction") => {
                value(1, &request.value(2)?.as_str().map(str::to_uppercase).into())
            }
            _ => return Ok(None),
        }))
    }

    fn schemas(&self) -> Vec<u8> {
        disruption::mark("asked-for-schemas");
        let schema = |attributes: &[Attribute]| {
            let block = field(2, schema::encode(attributes, self.protocol));
            [number(1, self.schema_version()), block].concat()
        };
        let entry = |tag, name: &str, body| field(tag, [field(1, name), field(2, body)].concat());
        let parameter = field(1, [field(1, "text"), field(2, STRING)].concat());
        let parts = [
            field(1, schema(&[text("directory")])),
            self.kinds.iter().flat_map(|kind| entry(2, &kind.name, schema(&kind.schema))).collect(),
            entry(3, "fake_greeting", schema(&[read_only("value")])),
            // Under protocol 6 it says that it need not be asked for its schemas.
            field(6, number(2, self.protocol == 6)),
            entry(7, "shout", [parameter, field(3, field(1, STRING))].concat()),
            entry(8, "fake_token", schema(&[read_only("value")])),
        ];
        parts.concat()
    }

    fn plan(&self, request: &Fields) -> Result<Vec<u8>> {
        let (kind, mut step) = self.begin(request)?;
        step.prior = request.value(2)?;
        step.value = request.value(3)?;
        step.config = request.value(4)?;
        step.private = request.text(5)?.to_owned();
        walk(&kind.schema, &mut step.value, &|attribute, value| {
            if attribute.write_only {
                *value = Json::Null;
            } else if attribute.computed && value.is_null() {
                *value = unknown();
            }
        });
        step.replace_paths =
            kind.schema.iter().filter(|it| it.forces_replacement).map(|it| it.name).collect();
        if !step.value.is_null() {
            kind.run(Phase::Plan, &mut step);
        }
        let paths = step.replace_paths.iter().flat_map(|name| field(2, field(1, field(1, name))));
        let legacy = number(5, kind.is_legacy);
        Ok([value(1, &step.value), paths.collect(), field(3, step.private), legacy].concat())
    }

    fn apply(&self, request: &Fields) -> Result<Vec<u8>> {
        let (kind, mut step) = self.begin(request)?;
        step.prior = request.value(2)?;
        step.value = request.value(3)?;
        step.config = request.value(4)?;
        step.private = request.text(5)?.to_owned();
        if let Err(refusal) = self.write(kind, &mut step) {
            step.value = step.prior;
            step.error = Some(refusal.to_string());
        }
        let (private, legacy) = (field(2, step.private), number(4, kind.is_legacy));
        Ok([value(1, &step.value), private, error(3, step.error), legacy].concat())
    }

    fn write(&self, kind: &Kind, step: &mut Step) -> Result<()> {
        if step.value.is_null() {
            return self.with_store(|store| store.delete(&key_of(kind, &step.prior)));
        }
        if is_unknown(&step.value["id"]) {
            step.value["id"] = step.value["name"].clone();
        }
        walk(&kind.schema, &mut step.value, &|_, value| {
            if is_unknown(value) {
                *value = "generated".into();
            }
        });
        let (key, planned) = (key_of(kind, &step.value), step.value.clone());
        step.stored = self.with_store(|store| store.get(&key))?;
        // A hook may hang, so the store is not locked while it runs.
        kind.run(Phase::Write, step);
        self.with_store(|store| {
            if step.is_create() && !store.get(&key)?.is_null() {
                return Err(format!("{} {} already exists", kind.name, planned["name"]).into());
            }
            step.is_recreated = store.deleted.contains(&key);
            store.put(&key, &step.value)
        })?;
        if !kind.is_legacy {
            step.value = planned;
        }
        kind.run(Phase::Applied, step);
        Ok(())
    }

    fn read(&self, request: &Fields) -> Result<Vec<u8>> {
        let (kind, mut step) = self.begin(request)?;
        step.prior = request.value(2)?;
        step.value = self.with_store(|store| store.get(&key_of(kind, &step.prior)))?;
        walk(&kind.schema, &mut step.value, &|attribute, value| match value {
            Json::Array(elements) if attribute.is_set() => elements.reverse(),
            _ => {}
        });
        if !step.value.is_null() {
            kind.run(Phase::Read, &mut step);
        }
        Ok([value(1, &step.value), field(3, request.text(3)?)].concat())
    }

    fn upgrade(&self, request: &Fields) -> Result<Vec<u8>> {
        let (kind, mut step) = self.begin(request)?;
        step.is_outdated = request.number(2) < self.schema_version();
        step.value = serde_json::from_str(request.message(3)?.text(1)?)?;
        walk(&kind.schema, &mut step.value, &|attribute, value| {
            if attribute.ty == DYNAMIC && !value.is_null() {
                *value = dynamic(value["type"].take(), value["value"].take());
            }
        });
        kind.run(Phase::Upgrade, &mut step);
        Ok(value(1, &step.value))
    }

    fn import(&self, request: &Fields) -> Result<Vec<u8>> {
        let (kind, mut step) = self.begin(request)?;
        step.value = kind.schema.iter().map(|attribute| (attribute.name, Json::Null)).collect();
        step.value["id"] = request.text(2)?.into();
        kind.run(Phase::Import, &mut step);
        Ok(field(1, [field(1, &kind.name), value(2, &step.value)].concat()))
    }

    fn begin(&self, request: &Fields) -> Result<(&Kind, Step)> {
        let name = request.text(1)?;
        let kind = self.kinds.iter().find(|kind| kind.name == name).ok_or("no such type")?;
        Ok((kind, Step { version: self.version, ..Step::default() }))
    }

    /// Each major version has a new layout of state.
    fn schema_version(&self) -> u64 {
        self.version[0].saturating_sub(1).into()
    }

    fn with_store<T>(&self, act: impl FnOnce(&mut Store) -> Result<T>) -> Result<T> {
        act(self.store().as_mut().ok_or("the provider is not configured")?)
    }

    fn store(&self) -> MutexGuard<'_, Option<Store>> {
        self.store.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An imported state has no name yet, but the server's id for a resource is its name.
fn key_of(kind: &Kind, state: &Json) -> String {
    key(&kind.name, state["name"].as_str().or(state["id"].as_str()).unwrap_or_default())
}
