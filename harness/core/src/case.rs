//! One input to the laws.

use serde_json::Value;

/// A definition, and for some laws an edit to it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Case {
    /// The definition, spelled as it was written.
    pub definition: Value,
    /// The whole definition after the edit.
    pub edit: Option<Value>,
}

impl Case {
    /// A case without an edit.
    pub fn new(definition: Value) -> Self {
        Self { definition, edit: None }
    }

    /// A case that goes from `definition` to `edit`.
    pub fn edited(definition: Value, edit: Value) -> Self {
        Self { definition, edit: Some(edit) }
    }

    /// The definition, then the edited one.
    pub fn documents(&self) -> impl Iterator<Item = &Value> {
        [&self.definition].into_iter().chain(&self.edit)
    }

    /// The same as [`Self::documents`], to change.
    pub fn documents_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        [&mut self.definition].into_iter().chain(&mut self.edit)
    }
}
