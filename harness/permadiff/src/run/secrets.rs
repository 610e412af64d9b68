//! What a scenario's configuration holds that must not be shown.

use super::Run;
use permadiff_common::Error;
use permadiff_engine::path::nodes;
use permadiff_engine::redact::Redactor;
use permadiff_engine::schema::Schema;
use permadiff_hcl::{self as hcl, Evaluation, Module, Scope};
use permadiff_tfplugin::unknown;
use serde_json::Value;
use std::collections::BTreeMap;

impl<'a> Run<'a> {
    /// A redactor that also knows the values that the scenario marks as sensitive.
    pub(crate) fn redactor<'v>(
        self,
        resource_type: &str,
        configurations: impl IntoIterator<Item = &'v Value>,
    ) -> Redactor<'a> {
        let mut redactor = self.targets.redactor(resource_type, configurations);
        redactor.mark(&self.sensitive_texts(&self.evaluations()), &[]);
        redactor
    }

    /// `text` without the secrets of any resource. A provider or a backend may quote what it was sent.
    pub(crate) fn redact(self, text: &str) -> String {
        let mut configurations: BTreeMap<String, Vec<Value>> = BTreeMap::new();
        let evaluations = self.evaluations();
        let sensitive = self.sensitive_texts(&evaluations);
        for (resource_type, evaluation) in evaluations {
            let model = self.targets.get(&resource_type).model;
            let read = |it: &hcl::Instance| model.read_body(&it.body.to_typed_json(&unknown()));
            configurations
                .entry(resource_type)
                .or_default()
                .extend(evaluation.instances.iter().map(read));
        }
        let mut text = self.without_sensitive(text);
        for (resource_type, all) in &configurations {
            let mut redactor = self.targets.redactor(resource_type, all);
            redactor.mark(&sensitive, &[]);
            text = redactor.text(&text);
        }
        text
    }

    /// `text` without the values that the scenario itself marks as sensitive.
    pub(crate) fn without_sensitive(self, text: &str) -> String {
        let mut redactor = Redactor::without_secrets();
        redactor.mark(&self.sensitive_texts(&self.evaluations()), &[]);
        redactor.text(text)
    }

    pub(crate) fn redact_error(self, error: Error) -> Error {
        match error {
            Error::Usage(text) => Error::Usage(self.redact(&text)),
            Error::Environment(text) => Error::Environment(self.redact(&text)),
        }
    }

    /// Each resource with its type, as far as it can be evaluated before anything is applied.
    fn evaluations(self) -> Vec<(String, Evaluation)> {
        let (mut all, resources) = (Vec::new(), &BTreeMap::new());
        for module in self.modules() {
            for resource in module.resources() {
                let scope =
                    Scope { files: self.scenario, resources, stand_in: &|_| hcl::Value::Unknown };
                if let Ok(evaluation) = resource.evaluate(scope) {
                    all.push((resource.type_name().to_owned(), evaluation));
                }
            }
        }
        all
    }

    fn modules(self) -> impl Iterator<Item = Module> {
        self.scenario.sources().flat_map(|source| Module::parse([source.clone()]))
    }

    fn sensitive_texts(self, evaluations: &[(String, Evaluation)]) -> Vec<String> {
        let declared = self.modules().flat_map(|module| module.sensitive_values(self.scenario));
        let used = evaluations.iter().flat_map(|(_, it)| it.sensitive.iter().cloned());
        let marked = Value::from_iter(declared.chain(used).filter_map(|it| it.to_json()));
        let texts = nodes(&marked, &Schema::Any).into_iter().filter_map(|it| it.value.as_str());
        texts.map(str::to_owned).collect()
    }
}
