//! The form of a JSON document: which members it has, and what each may hold.

use serde_json::{Map, Value};
use std::borrow::Cow;

/// What one place in a document may hold.
#[derive(Debug)]
pub enum Shape {
    /// Anything: the shape of resources for which there is no table.
    Any,
    /// `true` or `false`.
    Bool,
    /// A whole number, with examples.
    Int(&'static [i64]),
    /// Free text, with examples.
    Text(&'static [&'static str]),
    /// One of a closed set of words.
    Enum(&'static [&'static str]),
    /// Text under keys of the user's choice, with example entries.
    Map(&'static [(&'static str, &'static str)]),
    /// A list whose elements share a shape.
    List(&'static Shape),
    /// An object with fixed members.
    Object(&'static [Field]),
}

/// How far a member can be left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    /// Often left out.
    Optional,
    /// May be left out, though people rarely do.
    Usual,
    /// Optional in the API model, but the service or the provider refuses to go without it.
    Needed,
    /// Required by the API model, so that SDKs refuse to send a request without it.
    Required,
}

/// One member of an object.
#[derive(Debug)]
pub struct Field {
    /// The key as the API spells it.
    pub name: &'static str,
    /// What it may hold.
    pub shape: Shape,
    /// Whether it can be left out.
    pub presence: Presence,
    /// Whether it tells its object apart from the others in a list.
    pub is_key: bool,
    /// Whether Terraform holds it as JSON text, in which null, empty and order all count.
    pub is_json_text: bool,
    /// Whether a change to it is the plainest edit: every definition has it, and nothing refers to it.
    pub is_plain_edit: bool,
    /// The JSON text of the value that the documentation gives for leaving it out.
    pub default: Option<&'static str>,
    /// The documented bounds of a number, or of a list's length, both inclusive.
    pub bounds: Option<(i64, i64)>,
}

impl Field {
    pub(crate) const fn new(name: &'static str, shape: Shape) -> Self {
        Self {
            name,
            shape,
            presence: Presence::Optional,
            is_key: false,
            is_json_text: false,
            is_plain_edit: false,
            default: None,
            bounds: None,
        }
    }

    pub(crate) const fn usual(self) -> Self {
        Self { presence: Presence::Usual, ..self }
    }

    pub(crate) const fn needed(self) -> Self {
        Self { presence: Presence::Needed, ..self }
    }

    pub(crate) const fn required(self) -> Self {
        Self { presence: Presence::Required, ..self }
    }

    pub(crate) const fn key(self) -> Self {
        Self { is_key: true, ..self }
    }

    pub(crate) const fn json_text(self) -> Self {
        Self { is_json_text: true, ..self }
    }

    pub(crate) const fn plain_edit(self) -> Self {
        Self { is_plain_edit: true, ..self }
    }

    pub(crate) const fn or(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }

    pub(crate) const fn within(self, least: i64, most: i64) -> Self {
        Self { bounds: Some((least, most)), ..self }
    }

    /// This member of `object`, in whatever case it is spelled, unless it is null.
    pub fn of<'a>(&self, object: &'a Value) -> Option<&'a Value> {
        let mut members = object.as_object()?.iter();
        let (_, value) = members.rfind(|(key, _)| key.eq_ignore_ascii_case(self.name))?;
        (!value.is_null()).then_some(value)
    }

    /// The documented default as a value.
    pub fn default_value(&self) -> Option<Value> {
        serde_json::from_str(self.default?).ok()
    }
}

impl Shape {
    /// The members of an object; none for any other shape.
    pub fn fields(&self) -> &'static [Field] {
        match self {
            Self::Object(fields) => fields,
            _ => &[],
        }
    }

    /// The member that `key` names. Case is ignored, as the provider's JSON decoder ignores it.
    pub fn field(&self, key: &str) -> Option<&'static Field> {
        // These are the harness's hottest lines. The length and the first letter rule out nearly
        // every other member, and the key is nearly always spelled exactly.
        let initial = |text: &str| text.bytes().next().map(|letter| letter | 0x20);
        let (length, letter) = (key.len(), initial(key));
        self.fields().iter().find(|Field { name, .. }| {
            name.len() == length
                && initial(name) == letter
                && (*name == key || name.eq_ignore_ascii_case(key))
        })
    }

    /// The shape of the member that `key` names.
    pub fn member(&self, key: &str) -> &'static Shape {
        self.field(key).map_or(&Self::Any, |field| &field.shape)
    }

    /// The shape of a list's elements.
    pub fn element(&self) -> &'static Shape {
        match self {
            Self::List(element) => element,
            _ => &Self::Any,
        }
    }

    /// The member that tells objects of this shape apart.
    pub fn key_field(&self) -> Option<&'static Field> {
        self.fields().iter().find(|field| field.is_key)
    }

    /// The value that tells `object` apart from its neighbours.
    pub fn key_of<'a>(&self, object: &'a Value) -> Option<&'a Value> {
        self.key_field()?.of(object)
    }

    /// The table's examples of a number, text or word, the plainest first.
    pub fn examples(&self) -> Vec<Value> {
        match self {
            Self::Int(numbers) => numbers.iter().copied().map(Value::from).collect(),
            Self::Text(texts) | Self::Enum(texts) => {
                texts.iter().copied().map(Value::from).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether `value` has the JSON type that this shape calls for. Its contents are not examined.
    pub fn admits(&self, value: &Value) -> bool {
        match self {
            Self::Any => true,
            Self::Bool => value.is_boolean(),
            Self::Int(_) => value.is_i64(),
            Self::Text(_) | Self::Enum(_) => value.is_string(),
            Self::List(_) => value.is_array(),
            Self::Map(_) | Self::Object(_) => value.is_object(),
        }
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
                let fits = |field: &Field| field.name == key && field.shape.is_canonical(member);
                !member.is_null() && self.field(key).is_none_or(fits)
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
                    match self.field(key) {
                        Some(field) => {
                            sent.insert(field.name.into(), field.shape.canonical(member))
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

#[cfg(test)]
mod tests {
    use crate::ecs::TASK;
    use serde_json::json;

    #[test]
    fn canonical_form_respells_members_but_not_map_keys() {
        let written = json!({"containerDefinitions": [
            {"Name": "a", "user": null, "DockerLabels": {"Name": "x"}, "other": 1}
        ]});
        let sent = json!({"containerDefinitions": [
            {"name": "a", "dockerLabels": {"Name": "x"}, "other": 1}
        ]});
        assert_eq!(TASK.canonical(&written), sent);
    }
}
