//! The task definition as the engine's model of one resource type.

use crate::{TASK, differential, family, generate, meaning, terraform};
use arbitrary::Unstructured;
use permadiff_engine::case::Case;
use permadiff_engine::diff::Difference;
use permadiff_engine::finding::Comparison;
use permadiff_engine::generate::{Generator, SweepCase};
use permadiff_engine::investigate::Support;
use permadiff_engine::json::untyped;
use permadiff_engine::law::Law;
use permadiff_engine::model::{Meaning, Model};
use permadiff_engine::path::{related, within};
use permadiff_engine::schema::Schema;
use permadiff_engine::violation::Violation;
use serde_json::Value;
use std::collections::HashSet;

/// Its configurations are RegisterTaskDefinition requests, so the diff and the shrinker reach
/// inside the JSON text of `container_definitions`.
#[derive(Default)]
pub struct TaskDefinition {
    /// The resource's schema in each provider version that must be able to express the cases.
    pub offered: Vec<Schema>,
}

impl TaskDefinition {
    /// Takes out of `task` what one of the provider versions cannot express.
    pub fn restrict(&self, mut task: Value) -> Value {
        for schema in &self.offered {
            terraform::restrict(&mut task, &TASK, schema);
        }
        task
    }
}

impl Generator for TaskDefinition {
    fn configuration(&self, source: &mut Unstructured) -> Value {
        self.restrict(generate::definition(source))
    }

    fn edits(&self, source: &mut Unstructured, task: &Value, most: usize) -> Vec<Value> {
        generate::edits(source, task, most).into_iter().map(|edit| self.restrict(edit)).collect()
    }

    fn sweep(&self, seed: u64) -> Vec<SweepCase> {
        let restricted = |case: SweepCase| SweepCase {
            configuration: self.restrict(case.configuration),
            edits: case.edits.into_iter().map(|edit| self.restrict(edit)).collect(),
        };
        let (cases, mut seen) = (generate::sweep(seed).into_iter().map(restricted), HashSet::new());
        cases.filter(|case| seen.insert(case.configuration.to_string())).collect()
    }
}

impl Model for TaskDefinition {
    fn resource_type(&self) -> &str {
        terraform::RESOURCE_TYPE
    }

    fn schema(&self) -> &Schema {
        &TASK
    }

    fn body(&self, task: &Value) -> Value {
        terraform::to_body(task)
    }

    fn read_body(&self, body: &Value) -> Value {
        terraform::from_body(&untyped(body))
    }

    fn read_state(&self, attributes: &Value) -> Value {
        terraform::from_state(attributes)
    }

    fn attribute_name<'a>(&self, terraform_name: &'a str) -> &'a str {
        terraform::member_name(terraform_name)
    }

    fn import_attribute(&self) -> &str {
        "arn"
    }

    fn rename(&self, task: &Value, prefix: &str) -> Option<Value> {
        Some(family::with_prefix(task, prefix))
    }

    fn restore_name(&self, view: &mut Value, task: &Value, prefix: &str) {
        family::restore(view, task, prefix);
    }

    fn generator(&self) -> Option<&dyn Generator> {
        Some(self)
    }

    fn meanings(&self, before: &Value, after: &Value) -> Option<Vec<(Difference, Meaning)>> {
        Some(meaning::judge(before, after))
    }

    fn support_for_meanings(&self, before: &Value, after: &Value) -> Option<Support> {
        Some(meaning::support(before, after))
    }

    fn order_matters(&self, path: &str) -> bool {
        meaning::order_matters(path)
    }

    /// An edit inside a list can change which elements the plan sets side by side. Containers are
    /// paired by name, so among them only an edit of a name or of a whole container does that.
    fn can_disturb(&self, edited: &str, other: &str) -> bool {
        let list = edited.rfind("[]").map(|end| &edited[..end]);
        let moves_elements = |list| {
            list != "containerDefinitions" || edited.ends_with("[]") || edited.ends_with("[].name")
        };
        related(edited, other)
            || meaning::reinterprets(edited, other)
            || list.is_some_and(|list| moves_elements(list) && within(other, list))
    }

    fn compare_with_reference(&self, case: &Case, violation: &Violation) -> Option<Comparison> {
        // A normalizer has no earlier version.
        (violation.law != Law::Upgrades).then(|| differential::compare(self, case, violation))
    }

    fn has_short_ids(&self) -> bool {
        true
    }
}
