//! References from a generated configuration to its prerequisites, as the text `${TYPE.NAME.PATH}`.

use crate::path::{Path, Step, nodes};
use crate::schema::Schema;
use regex_lite::Regex;
use serde_json::Value;
use std::sync::LazyLock;

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\{([a-z0-9]+_\w+)\.([A-Za-z_][\w-]*)((?:\.[A-Za-z_]\w*|\[\d{1,4}\])+)\}")
        .expect("the pattern is well formed")
});

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    pub resource_type: String,
    pub name: String,
    /// The way to the value within the resource, as in `.metadata[0].name`.
    pub attribute: String,
}

impl Reference {
    pub fn address(&self) -> String {
        format!("{}.{}", self.resource_type, self.name)
    }

    /// As Terraform writes it.
    pub fn expression(&self) -> String {
        self.address() + &self.attribute
    }

    /// As a configuration holds it.
    pub fn text(&self) -> String {
        format!("${{{}}}", self.expression())
    }

    pub fn path(&self) -> Path {
        let steps = self.attribute.split(['.', '[', ']']).filter(|step| !step.is_empty());
        Path(
            steps.map(|it| it.parse().map_or_else(|_| Step::Key(it.into()), Step::Index)).collect(),
        )
    }
}

pub fn in_text(text: &str) -> Vec<Reference> {
    if !text.contains("${") {
        return Vec::new();
    }
    let reference = |found: regex_lite::Captures| Reference {
        resource_type: found[1].to_owned(),
        name: found[2].to_owned(),
        attribute: found[3].to_owned(),
    };
    REFERENCE.captures_iter(text).map(reference).collect()
}

pub fn in_value(value: &Value) -> Vec<Reference> {
    let all = nodes(value, &Schema::Any);
    all.iter().filter_map(|node| node.value.as_str()).flat_map(in_text).collect()
}

pub fn is_in(text: &str) -> bool {
    !in_text(text).is_empty()
}
