//! One input to the laws.

use serde_json::Value;

/// A configuration of one resource, and for some laws an edit to it. The target knows its type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    /// The resources that are created first, in this order, and never judged.
    pub setup: Vec<Prerequisite>,
    /// The configuration, spelled as it was written.
    pub configuration: Value,
    pub edit: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prerequisite {
    pub resource_type: String,
    /// What a generated case calls it in [references](crate::reference). Any other case has none.
    pub name: String,
    pub configuration: Value,
    /// Its state when the case was written, unless the case is generated. Where the case repeats a value from here, such as an
    /// id, a replay uses that of the new resource.
    pub attributes: Value,
}

impl Case {
    pub fn new(configuration: Value) -> Self {
        Self { setup: Vec::new(), configuration, edit: None }
    }

    pub fn edited(configuration: Value, edit: Value) -> Self {
        Self { edit: Some(edit), ..Self::new(configuration) }
    }

    pub fn with(&self, configuration: Value, edit: Option<Value>) -> Self {
        Self { setup: self.setup.clone(), configuration, edit }
    }

    pub fn last(&self) -> &Value {
        self.edit.as_ref().unwrap_or(&self.configuration)
    }

    pub fn configurations(&self) -> impl Iterator<Item = &Value> {
        [&self.configuration].into_iter().chain(&self.edit)
    }

    pub fn configurations_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        [&mut self.configuration].into_iter().chain(&mut self.edit)
    }
}
