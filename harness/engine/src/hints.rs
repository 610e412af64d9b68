//! What is known of a provider's resource types beyond their schemas.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use wildmatch::WildMatch;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hints {
    /// Globs of the types that are safe to generate. If there are none, every type is.
    pub only: Vec<String>,
    /// Globs of the types that are never generated.
    pub leave_out: Vec<String>,
    pub types: Vec<TypeHints>,
    pub examples: Vec<Example>,
}

/// Facts about the types that `globs` match.
///
/// An attribute is named by the end of its path, without brackets: `port` is any attribute of that
/// name, and `rule.port` is one inside a block called `rule`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TypeHints {
    pub globs: Vec<String>,
    /// The whole path of the attribute that names a resource, such as `metadata.name`.
    pub name: Option<String>,
    /// Top-level attributes that always have this value, if the type has them.
    pub fixed: Map<String, Value>,
    /// The attributes and blocks that are never set.
    pub leave_out: Vec<String>,
    /// Values to try for an attribute or a block, the plainest first.
    pub values: Vec<(String, Vec<Value>)>,
    /// The shape of the JSON in each attribute that holds some as text.
    pub documents: Vec<(String, Document)>,
    /// Whether two of these resources at once would disturb each other; `None` if that is not said.
    pub is_exclusive: Option<bool>,
    /// Whether a destroy takes seconds, so that a server which is thrown away may as well keep it.
    pub is_slow_to_destroy: bool,
}

/// The shape of a JSON document, as two that the server accepts.
#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    /// It has only what is required.
    pub least: Value,
    /// It has every member that is worth trying.
    pub most: Value,
}

/// A `resource` block, read without its schema.
///
/// Nested blocks are lists of objects. A reference to another example is the text
/// `${TYPE.LABEL.ATTRIBUTE}`, alone or within a string, and may go on as in `metadata[0].name`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Example {
    pub resource_type: String,
    /// No other example of the type has it.
    pub label: String,
    pub body: Value,
}

/// Whether `name` matches one of `globs`, in which `*` stands for any text and `?` for one letter.
pub fn matches_any(globs: &[String], name: &str) -> bool {
    globs.iter().any(|glob| WildMatch::new(glob).matches(name))
}

impl Hints {
    /// Adds the user's `own` hints to these. They can allow further types, but none that these
    /// leave out.
    pub fn extend(&mut self, own: Self) {
        self.only.extend(own.only);
        self.leave_out.extend(own.leave_out);
        self.types.extend(own.types);
        // The user's examples come first, and so become the bases.
        self.examples.splice(..0, own.examples);
    }

    pub fn allows(&self, resource_type: &str) -> bool {
        (self.only.is_empty() || matches_any(&self.only, resource_type))
            && !matches_any(&self.leave_out, resource_type)
    }

    /// All that is said of one type. Where two tables disagree, the later one counts.
    pub fn of(&self, resource_type: &str) -> TypeHints {
        let mut all = TypeHints::default();
        for table in self.types.iter().filter(|it| matches_any(&it.globs, resource_type)) {
            all.name = table.name.clone().or(all.name);
            all.fixed.extend(table.fixed.clone());
            all.leave_out.extend_from_slice(&table.leave_out);
            all.values.splice(..0, table.values.iter().cloned());
            all.documents.splice(..0, table.documents.iter().cloned());
            all.is_exclusive = table.is_exclusive.or(all.is_exclusive);
            all.is_slow_to_destroy |= table.is_slow_to_destroy;
        }
        all
    }
}
