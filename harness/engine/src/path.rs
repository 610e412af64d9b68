//! The location of one value in a JSON document.

use crate::schema::{Attribute, Schema};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    /// A member of an object, spelled as the document spells it.
    Key(String),
    Index(usize),
}

/// The steps from a document's root to one value.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(pub Vec<Step>);

impl Step {
    /// The schema of the child that this step leads to.
    pub fn schema_in<'a>(&self, parent: &'a Schema) -> &'a Schema {
        match self {
            Self::Key(key) => parent.member(key),
            Self::Index(_) => parent.element(),
        }
    }

    /// The child of `value` that this step leads to.
    pub fn of<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        match self {
            Self::Key(key) => value.get(key),
            Self::Index(index) => value.get(index),
        }
    }
}

impl Path {
    pub fn join(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    /// The path of the enclosing value, and the step from there.
    pub fn split_last(&self) -> Option<(Self, &Step)> {
        self.0.split_last().map(|(last, rest)| (Self(rest.to_vec()), last))
    }

    /// Whether this path is `other`, or lies below it.
    pub fn is_within(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0)
    }

    /// The attributes of `schema` that this path leads through, the outermost first.
    pub fn attributes<'a>(&self, mut schema: &'a Schema) -> impl Iterator<Item = &'a Attribute> {
        self.0.iter().filter_map(move |step| {
            let parent = schema;
            schema = step.schema_in(parent);
            match step {
                Step::Key(key) => parent.attribute(key),
                Step::Index(_) => None,
            }
        })
    }

    /// Whether this path leads into an attribute that Terraform holds as JSON text.
    pub fn is_in_json_text(&self, schema: &Schema) -> bool {
        self.attributes(schema).any(|attribute| attribute.is_json_text)
    }

    pub fn get<'a>(&self, root: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(root, |value, step| step.of(value))
    }

    pub fn get_mut<'a>(&self, root: &'a mut Value) -> Option<&'a mut Value> {
        self.0.iter().try_fold(root, |value, step| match step {
            Step::Key(key) => value.get_mut(key),
            Step::Index(index) => value.get_mut(index),
        })
    }

    /// Takes the value at this path out of its parent, keeping the order of the rest.
    pub fn remove(&self, root: &mut Value) -> Option<Value> {
        let (parent, last) = self.split_last()?;
        match (parent.get_mut(root)?, last) {
            (Value::Object(members), Step::Key(key)) => members.shift_remove(key),
            (Value::Array(items), &Step::Index(at)) if at < items.len() => Some(items.remove(at)),
            _ => None,
        }
    }

    /// The path without its indices and map keys, spelled as `schema` spells it:
    /// `rule[].port`.
    pub fn pattern(&self, mut schema: &Schema) -> String {
        let mut pattern = String::new();
        for step in &self.0 {
            match step {
                Step::Key(key) if schema.is_map() => {
                    schema = schema.member(key);
                    if !schema.is_object() {
                        break;
                    }
                    pattern.push_str("[]");
                }
                Step::Key(key) => {
                    if !pattern.is_empty() {
                        pattern.push('.');
                    }
                    pattern
                        .push_str(schema.attribute(key).map_or(key, |attribute| &attribute.name));
                    schema = schema.member(key);
                }
                Step::Index(_) => {
                    pattern.push_str("[]");
                    schema = schema.element();
                }
            }
        }
        pattern
    }

    /// The path for a person, with elements named where they have a name:
    /// `rule[web].port`.
    pub fn place(&self, root: &Value, mut schema: &Schema) -> String {
        let mut place = String::new();
        let mut value = Some(root);
        for step in &self.0 {
            value = value.and_then(|value| step.of(value));
            match step {
                Step::Key(key) => {
                    if !place.is_empty() {
                        place.push('.');
                    }
                    place.push_str(schema.attribute(key).map_or(key, |attribute| &attribute.name));
                    schema = schema.member(key);
                }
                Step::Index(index) => {
                    schema = schema.element();
                    let name = match value.and_then(|value| schema.key_of(value)) {
                        Some(Value::String(name)) => name.clone(),
                        Some(Value::Number(number)) => number.to_string(),
                        _ => index.to_string(),
                    };
                    place.push_str(&format!("[{name}]"));
                }
            }
        }
        place
    }
}

/// Whether two patterns name the same place, or one lies below the other.
pub fn related(one: &str, other: &str) -> bool {
    within(one, other) || within(other, one)
}

/// Whether the pattern `inner` is `outer`, or lies below it.
pub fn within(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// A value in a document, with what the schema says of it.
#[derive(Clone, Debug)]
pub struct Node<'a> {
    pub path: Path,
    pub value: &'a Value,
    pub schema: &'a Schema,
    /// The attribute that it is, if the schema knows it as one.
    pub attribute: Option<&'a Attribute>,
}

impl<'a> Node<'a> {
    pub fn children(&self) -> Vec<Node<'a>> {
        match self.value {
            Value::Object(members) => members
                .iter()
                .map(|(key, value)| Node {
                    path: self.path.join(Step::Key(key.clone())),
                    value,
                    schema: self.schema.member(key),
                    attribute: self.schema.attribute(key),
                })
                .collect(),
            Value::Array(items) => (items.iter().enumerate())
                .map(|(index, value)| Node {
                    path: self.path.join(Step::Index(index)),
                    value,
                    schema: self.schema.element(),
                    attribute: None,
                })
                .collect(),
            _ => Vec::new(),
        }
    }
}

/// Every value in a document, the root first and then level by level.
pub fn nodes<'a>(root: &'a Value, schema: &'a Schema) -> Vec<Node<'a>> {
    let mut nodes = vec![Node { path: Path::default(), value: root, schema, attribute: None }];
    let mut next = 0;
    while let Some(node) = nodes.get(next) {
        let children = node.children();
        nodes.extend(children);
        next += 1;
    }
    nodes
}
