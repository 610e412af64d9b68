//! What is known of one type of resource.

mod from_schema;

pub use from_schema::{FromSchema, name_attribute};

use crate::case::Case;
use crate::diff::Difference;
use crate::finding::Comparison;
use crate::generate::Generator;
use crate::investigate::Support;
use crate::schema::Schema;
use crate::violation::Violation;
use serde_json::Value;

/// What an edit means. Of several differences, the greatest meaning counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Meaning {
    /// Both configurations ask for the same thing.
    Meaningless,
    Undecided,
    /// They ask for different things.
    Meaningful,
}

/// [`FromSchema`] serves any type. A model that is written for one type can know more, and may
/// write configurations in other terms than Terraform's, such as those of the service's API.
pub trait Model: Sync {
    fn resource_type(&self) -> &str;

    fn schema(&self) -> &Schema;

    /// The body of the `resource` block for `configuration`.
    fn body(&self, configuration: &Value) -> Value;

    /// The configuration that the body of a `resource` block stands for.
    fn read_body(&self, body: &Value) -> Value;

    /// A state or a planned value in the terms of the schema.
    fn read_state(&self, attributes: &Value) -> Value;

    /// The same without what no configuration can set. A provider with the legacy type system stores
    /// empty values for unset attributes, and those are left out as well.
    fn read_settable(&self, attributes: &Value, _legacy_type_system: bool) -> Value {
        self.read_state(attributes)
    }

    /// The schema's name for one of the resource's top-level attributes.
    fn attribute_name<'a>(&self, terraform_name: &'a str) -> &'a str {
        terraform_name
    }

    /// The attribute of the state by which the resource is imported.
    fn import_attribute(&self) -> &str {
        "id"
    }

    /// `configuration` with `prefix` before the resource's name, or `None` if it has no name.
    fn rename(&self, configuration: &Value, prefix: &str) -> Option<Value>;

    /// Undoes [`Self::rename`] in a `view` of the resource that `configuration` made.
    fn restore_name(&self, view: &mut Value, configuration: &Value, prefix: &str);

    fn generator(&self) -> Option<&dyn Generator> {
        None
    }

    /// Each difference of an edit with its meaning. If this is `None`, the laws measure the meaning
    /// by creating both configurations.
    fn meanings(&self, _before: &Value, _after: &Value) -> Option<Vec<(Difference, Meaning)>> {
        None
    }

    /// What [`Self::meanings`] rests on for this edit. A finding that needs them is no firmer.
    fn support_for_meanings(&self, _before: &Value, _after: &Value) -> Option<Support> {
        None
    }

    /// Whether the order of the list at the pattern `path` matters to the backend.
    fn order_matters(&self, _path: &str) -> bool {
        true
    }

    /// Whether an edit at the pattern `edited` can account for a difference at `other` in a plan.
    fn can_disturb(&self, edited: &str, other: &str) -> bool;

    /// How a correct implementation fares on `case`, if the model has one.
    fn compare_with_reference(&self, _case: &Case, _violation: &Violation) -> Option<Comparison> {
        None
    }

    /// Whether its findings keep the [short ids](crate::id) of the first release.
    fn has_short_ids(&self) -> bool {
        false
    }
}
