//! Which attributes a resource has, and what each may hold.

use crate::diff::Form;
use serde_json::{Map, Value};
use std::borrow::Cow;

/// What one place in a configuration may hold. Examples come with the plainest first.
#[derive(Clone, Debug)]
pub enum Schema {
    /// Anything, as a dynamic attribute may.
    Any,
    Bool,
    Number,
    /// A whole number, with examples.
    Int(Vec<i64>),
    /// Free text, with examples.
    Text(Vec<String>),
    /// One of a closed set of words.
    Enum(Vec<String>),
    /// Values under keys of the user's choice, with example entries.
    Map(Box<Schema>, Vec<(String, String)>),
    List(Box<Schema>),
    /// A list whose order means nothing.
    Set(Box<Schema>),
    Object(Vec<Attribute>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Requirement {
    /// It is often left out.
    Optional,
    /// It may be left out, though people rarely do.
    Usual,
    /// It is optional on paper, but the service or the provider refuses to go without it.
    Needed,
    Required,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Computed {
    Never,
    /// Where the configuration leaves it out.
    IfUnset,
    /// No configuration may set it.
    Always,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: String,
    pub schema: Schema,
    pub requirement: Requirement,
    pub computed: Computed,
    /// Whether it is written as nested blocks, so that having none is the same as leaving it out.
    pub is_block: bool,
    pub is_sensitive: bool,
    /// Whether its value is never kept in a plan or a state.
    pub is_write_only: bool,
    /// Whether it is a name, or refers to one. A secret that repeats a name does not hide it.
    pub is_name: bool,
    /// Whether it tells its object apart from the others in a list.
    pub is_key: bool,
    /// Whether Terraform holds it as JSON text, in which null, empty and order all count.
    pub is_json_text: bool,
    /// Whether changing it is the plainest edit: every configuration has it, and nothing refers to it.
    pub is_plain_edit: bool,
    /// The documented value for leaving it out.
    pub default: Option<Value>,
    /// The documented bounds of a number, or of a list's length, both inclusive.
    pub bounds: Option<(i64, i64)>,
    /// The provider's own words on it, which may be none.
    pub description: String,
}

impl Attribute {
    /// An optional attribute.
    pub fn new(name: &str, schema: Schema) -> Self {
        Self {
            name: name.to_owned(),
            schema,
            requirement: Requirement::Optional,
            computed: Computed::Never,
            is_block: false,
            is_sensitive: false,
            is_write_only: false,
            is_name: false,
            is_key: false,
            is_json_text: false,
            is_plain_edit: false,
            default: None,
            bounds: None,
            description: String::new(),
        }
    }

    pub fn usual(self) -> Self {
        Self { requirement: Requirement::Usual, ..self }
    }

    pub fn needed(self) -> Self {
        Self { requirement: Requirement::Needed, ..self }
    }

    pub fn required(self) -> Self {
        Self { requirement: Requirement::Required, ..self }
    }

    pub fn key(self) -> Self {
        Self { is_key: true, ..self }
    }

    pub fn sensitive(self) -> Self {
        Self { is_sensitive: true, ..self }
    }

    pub fn json_text(self) -> Self {
        Self { is_json_text: true, ..self }
    }

    pub fn plain_edit(self) -> Self {
        Self { is_plain_edit: true, ..self }
    }

    pub fn or(self, default: impl Into<Value>) -> Self {
        Self { default: Some(default.into()), ..self }
    }

    pub fn within(self, least: i64, most: i64) -> Self {
        Self { bounds: Some((least, most)), ..self }
    }

    /// This attribute of `object`, in whatever case it is spelled, unless it is null.
    pub fn of<'a>(&self, object: &'a Value) -> Option<&'a Value> {
        let mut members = object.as_object()?.iter();
        let (_, value) = members.rfind(|(key, _)| key.eq_ignore_ascii_case(&self.name))?;
        (!value.is_null()).then_some(value)
    }
}

impl Schema {
    pub fn text(examples: &[&str]) -> Self {
        Self::Text(examples.iter().map(ToString::to_string).collect())
    }

    pub fn list(element: Self) -> Self {
        Self::List(Box::new(element))
    }

    /// The attributes of an object; none for any other schema.
    pub fn attributes(&self) -> &[Attribute] {
        match self {
            Self::Object(attributes) => attributes,
            _ => &[],
        }
    }

    /// The attribute that `key` names. Case is ignored, as Go's decoder ignores it in JSON text.
    pub fn attribute(&self, key: &str) -> Option<&Attribute> {
        // These are the harness's hottest lines. The length and the first letter rule out nearly
        // every other attribute, and the key is nearly always spelled exactly.
        let initial = |text: &str| text.bytes().next().map(|letter| letter | 0x20);
        let (length, letter) = (key.len(), initial(key));
        self.attributes().iter().find(|Attribute { name, .. }| {
            name.len() == length
                && initial(name) == letter
                && (name == key || name.eq_ignore_ascii_case(key))
        })
    }

    /// The schema of the attribute or the map entry that `key` names.
    pub fn member(&self, key: &str) -> &Self {
        match self {
            Self::Map(values, _) => values,
            _ => self.attribute(key).map_or(&Self::Any, |attribute| &attribute.schema),
        }
    }

    /// The schema of the elements of a list or a set.
    pub fn element(&self) -> &Self {
        match self {
            Self::List(element) | Self::Set(element) => element,
            _ => &Self::Any,
        }
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Self::Object(_))
    }

    pub fn is_map(&self) -> bool {
        matches!(self, Self::Map(..))
    }

    /// The attribute that tells objects of this schema apart.
    pub fn key_attribute(&self) -> Option<&Attribute> {
        self.attributes().iter().find(|attribute| attribute.is_key)
    }

    /// The value that tells `object` apart from its neighbours.
    pub fn key_of<'a>(&self, object: &'a Value) -> Option<&'a Value> {
        self.key_attribute()?.of(object)
    }

    pub fn examples(&self) -> Vec<Value> {
        match self {
            Self::Int(numbers) => numbers.iter().copied().map(Value::from).collect(),
            Self::Text(texts) | Self::Enum(texts) => {
                texts.iter().cloned().map(Value::from).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether `value` has the JSON type that this schema calls for. Its contents are not examined.
    pub fn admits(&self, value: &Value) -> bool {
        match self {
            Self::Any => true,
            Self::Bool => value.is_boolean(),
            Self::Number => value.is_number(),
            Self::Int(_) => value.is_i64(),
            Self::Text(_) | Self::Enum(_) => value.is_string(),
            Self::List(_) | Self::Set(_) => value.is_array(),
            Self::Map(..) | Self::Object(_) => value.is_object(),
        }
    }

    /// `value` after the conversions between primitives that Terraform makes, as of 256 to "256".
    pub fn converted(&self, value: &Value) -> Value {
        match (self, value) {
            (Self::Text(_), Value::Bool(_) | Value::Number(_)) => value.to_string().into(),
            (Self::Number | Self::Int(_) | Self::Bool, Value::String(text)) => {
                let parsed = serde_json::from_str(text).ok();
                parsed.filter(|parsed| self.admits(parsed)).unwrap_or_else(|| value.clone())
            }
            _ => value.clone(),
        }
    }

    /// `state` without the attributes that no configuration can set. With `drops_empties`, the
    /// empty ones go too, since a legacy provider stores those for what is unset.
    pub fn settable(&self, state: &Value, drops_empties: bool) -> Value {
        let Value::Object(members) = state else {
            let element = |item| self.element().settable(item, drops_empties);
            return state
                .as_array()
                .map_or_else(|| state.clone(), |it| it.iter().map(element).collect());
        };
        let is_kept = |(key, member): &(&String, &Value)| match self.attribute(key) {
            Some(it) if it.computed == Computed::Always => false,
            Some(it) if drops_empties && !it.is_block => Form::of(member) == Form::Plain,
            _ => true,
        };
        let kept = members.iter().filter(is_kept);
        kept.map(|(key, member)| (key, self.member(key).settable(member, drops_empties))).collect()
    }

    /// [`Self::canonical`], without a copy where `value` is canonical already.
    pub fn as_canonical<'a>(&self, value: &'a Value) -> Cow<'a, Value> {
        if self.is_canonical(value) {
            Cow::Borrowed(value)
        } else {
            Cow::Owned(self.canonical(value))
        }
    }

    fn is_canonical(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::Object(_), Value::Object(members)) => members.iter().all(|(key, member)| {
                let fits = |attribute: &Attribute| {
                    attribute.name == *key && attribute.schema.is_canonical(member)
                };
                !member.is_null() && self.attribute(key).is_none_or(fits)
            }),
            (Self::List(element), Value::Array(items)) => {
                items.iter().all(|item| element.is_canonical(item))
            }
            _ => true,
        }
    }

    /// `value` as a client would send it: keys spelled as the API spells them, null members left
    /// out. Unknown keys are kept, and of two spellings of one key the later wins.
    pub fn canonical(&self, value: &Value) -> Value {
        match (self, value) {
            (Self::Object(_), Value::Object(members)) => {
                let mut sent = Map::with_capacity(members.len());
                for (key, member) in members.iter().filter(|(_, member)| !member.is_null()) {
                    match self.attribute(key) {
                        Some(attribute) => {
                            sent.insert(attribute.name.clone(), attribute.schema.canonical(member))
                        }
                        None => sent.insert(key.clone(), member.clone()),
                    };
                }
                Value::Object(sent)
            }
            (Self::List(element), Value::Array(items)) => {
                items.iter().map(|item| element.canonical(item)).collect()
            }
            _ => value.clone(),
        }
    }
}
