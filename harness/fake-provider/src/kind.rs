//! A resource type: a correct life cycle, with hooks through which a bug changes it.

use crate::Version;
use crate::schema::{Attribute, immutable, read_only, text};
use serde_json::Value as Json;

/// When a hook runs, and so what [`Step::value`] is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Phase {
    /// The planned state.
    Plan,
    /// The document that the server is about to store.
    Write,
    /// The state that apply returns, after the write.
    Applied,
    /// The state that a read returns.
    Read,
    /// The upgraded state.
    Upgrade,
    /// The imported state, which holds only the id.
    Import,
}

type Hook = fn(&mut Step);

pub(crate) struct Kind {
    pub(crate) name: String,
    pub(crate) schema: Vec<Attribute>,
    pub(crate) is_legacy: bool,
    hooks: Vec<(Phase, Hook)>,
}

/// A type with `id`, a unique `name` and a harmless `description`, unless it has its own.
pub(crate) fn kind(name: &str, own: impl Into<Vec<Attribute>>) -> Kind {
    let mut schema = own.into();
    let unique_name = Attribute { required: true, ..immutable("name") };
    for common in [read_only("id"), unique_name, text("description")] {
        if schema.iter().all(|attribute| attribute.name != common.name) {
            schema.push(common);
        }
    }
    Kind { name: format!("fake_{name}"), schema, is_legacy: false, hooks: Vec::new() }
}

impl Kind {
    /// Declares the legacy type system. Such a type answers an apply with what the server stored.
    pub(crate) fn legacy(self) -> Self {
        Self { is_legacy: true, ..self }
    }

    pub(crate) fn on(mut self, phase: Phase, hook: Hook) -> Self {
        self.hooks.push((phase, hook));
        self
    }

    pub(crate) fn run(&self, phase: Phase, step: &mut Step) {
        for (_, hook) in self.hooks.iter().filter(|(own, _)| *own == phase) {
            hook(step);
        }
    }
}

/// What a hook sees and may change. Whatever a call does not have is null.
#[derive(Default)]
pub(crate) struct Step {
    pub(crate) value: Json,
    pub(crate) config: Json,
    pub(crate) prior: Json,
    /// What the server had before a write.
    pub(crate) stored: Json,
    pub(crate) private: String,
    pub(crate) replace_paths: Vec<&'static str>,
    pub(crate) error: Option<String>,
    pub(crate) version: Version,
    /// Whether the state being upgraded has an earlier schema version.
    pub(crate) is_outdated: bool,
    /// Whether this process has destroyed a resource of the same name.
    pub(crate) is_recreated: bool,
}

impl Step {
    pub(crate) fn has(&self, name: &str) -> bool {
        !self.value[name].is_null() && self.value[name] != false
    }

    pub(crate) fn is_create(&self) -> bool {
        self.prior.is_null()
    }

    /// Sets `name`, if the attribute `trigger` is set.
    pub(crate) fn set_if(&mut self, trigger: &str, name: &str, value: impl Into<Json>) {
        if self.has(trigger) {
            self.value[name] = value.into();
        }
    }

    pub(crate) fn rewrite(&mut self, name: &str, change: impl Fn(&str) -> String) {
        if let Json::String(text) = &mut self.value[name] {
            *text = change(text);
        }
    }

    pub(crate) fn keep_prior(&mut self, name: &str) {
        self.value[name] = self.prior[name].clone();
    }

    /// Keeps the prior text if both have the same `meaning`, as a provider suppresses a diff.
    pub(crate) fn keep_prior_if_same(&mut self, name: &str, meaning: impl Fn(&str) -> String) {
        if let (Some(old), Some(new)) = (self.prior[name].as_str(), self.value[name].as_str())
            && meaning(old) == meaning(new)
        {
            self.keep_prior(name);
        }
    }

    pub(crate) fn fail_if(&mut self, trigger: &str, error: &str) {
        if self.has(trigger) {
            self.error = Some(error.to_owned());
        }
    }
}
