//! The kinds of oddity that a sweep tries at each place.

use super::habits::{empty, mistyped};
use permadiff_engine::path::{Path, Step};
use permadiff_engine::schema::{Attribute, Requirement, Schema};
use serde_json::Value;
use std::cmp::Reverse;

/// In the order in which they are tried: what modules and templates write most often comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Oddity {
    /// `""`, 0 or false, where leaving the attribute out means something else.
    EmptyOverDefault,
    /// Named elements in descending and in ascending order. A server keeps at most one of them.
    Order,
    EmptyCollection,
    /// A null in a list or a map.
    NullElement,
    /// None at all: a valid value.
    Plain,
    Repeated,
    Missing,
    EmptyElement,
    EmptyScalar,
    Default,
    /// Each other example of the attribute.
    OtherValue,
    OddWord,
    Null,
    KeyCase,
    Mistyped,
}

impl Oddity {
    pub(super) const ALL: [Self; 15] = [
        Self::EmptyOverDefault,
        Self::Order,
        Self::EmptyCollection,
        Self::NullElement,
        Self::Plain,
        Self::Repeated,
        Self::Missing,
        Self::EmptyElement,
        Self::EmptyScalar,
        Self::Default,
        Self::OtherValue,
        Self::OddWord,
        Self::Null,
        Self::KeyCase,
        Self::Mistyped,
    ];

    /// Whether it can be written only in JSON text. Elsewhere Terraform refuses it or drops it.
    pub(super) fn needs_json_text(self) -> bool {
        use Oddity::{KeyCase, Mistyped, Null, NullElement, OddWord};
        matches!(self, NullElement | OddWord | Null | KeyCase | Mistyped)
    }

    /// Whether a decoder deals with it, so that what stands beside it makes no difference.
    pub(super) fn is_for_decoder(self) -> bool {
        matches!(self, Self::KeyCase | Self::Mistyped)
    }

    /// `task` with this oddity at `place`, in each way that there is. If `has_siblings`, an
    /// odd element joins the others in its list, and otherwise it takes their place.
    pub(super) fn in_task(
        self,
        task: &Value,
        place: &Path,
        attribute: &Attribute,
        has_siblings: bool,
    ) -> Vec<Value> {
        let Some(plain) = place.get(task) else { return Vec::new() };
        let with = |odd: Value| {
            let mut task = task.clone();
            *place.get_mut(&mut task)? = odd;
            Some(task)
        };
        match self {
            Self::Missing if attribute.requirement > Requirement::Optional => {
                Vec::from_iter(without(task, place))
            }
            Self::KeyCase => Vec::from_iter(with_key_in_capitals(task, place)),
            _ => self.values(plain, attribute, has_siblings).into_iter().filter_map(with).collect(),
        }
    }

    fn values(self, plain: &Value, attribute: &Attribute, has_siblings: bool) -> Vec<Value> {
        let schema = &attribute.schema;
        let is_collection = plain.is_array() || plain.is_object();
        // Beside a sibling, an empty value waits for the later turn.
        let is_over_default =
            !has_siblings && attribute.default.as_ref().is_some_and(|it| *it != empty(schema));
        let holding = |odd| Vec::from_iter(with_element(plain, schema, odd, has_siblings));
        match (self, plain) {
            (Self::Plain, _) => vec![plain.clone()],
            (Self::EmptyCollection, _) if is_collection => vec![empty(schema)],
            (Self::EmptyOverDefault, _) if !is_collection && is_over_default => {
                vec![empty(schema)]
            }
            (Self::EmptyScalar, _) if !is_collection && !is_over_default => vec![empty(schema)],
            (Self::NullElement, _) => holding(Value::Null),
            (Self::EmptyElement, Value::Array(_)) => holding(empty(schema.element())),
            (Self::EmptyElement, _) => holding("".into()),
            (Self::Repeated, Value::Array(items)) => {
                vec![[&items[..], &items[..1]].concat().into()]
            }
            (Self::Order, Value::Array(items))
                if items.len() > 1 && schema.element().is_object() =>
            {
                let mut items = items.clone();
                items.sort_by_key(|item| {
                    Reverse(schema.element().key_of(item).map(Value::to_string))
                });
                let ascending = Value::from_iter(items.iter().rev().cloned());
                vec![items.into(), ascending]
            }
            (Self::Default, _) => Vec::from_iter(attribute.default.clone()),
            (Self::OtherValue, Value::Bool(flag)) => vec![(!flag).into()],
            (Self::OtherValue, _) if !has_siblings => {
                let in_lists = schema.element().examples().into_iter().map(|it| vec![it].into());
                schema.examples().into_iter().chain(in_lists).collect()
            }
            (Self::OddWord, Value::String(word)) if matches!(schema, Schema::Enum(_)) => {
                let is_lower = word.chars().any(char::is_lowercase);
                let recased = if is_lower { word.to_uppercase() } else { word.to_lowercase() };
                vec!["other".into(), recased.into()]
            }
            (Self::Null, _) => vec![Value::Null],
            (Self::Mistyped, _) => vec![mistyped(plain.clone())],
            _ => Vec::new(),
        }
    }
}

pub(super) fn without(task: &Value, place: &Path) -> Option<Value> {
    let mut task = task.clone();
    place.remove(&mut task).map(|_| task)
}

fn with_key_in_capitals(task: &Value, place: &Path) -> Option<Value> {
    let (parent, Step::Key(key)) = place.split_last()? else { return None };
    let mut task = task.clone();
    let value = place.remove(&mut task)?;
    parent.get_mut(&mut task)?.as_object_mut()?.insert(key.to_uppercase(), value);
    Some(task)
}

/// The list or the map `plain` with an `odd` element.
fn with_element(plain: &Value, schema: &Schema, odd: Value, keeps_others: bool) -> Option<Value> {
    let mut collection = if keeps_others { plain.clone() } else { empty(schema) };
    match &mut collection {
        Value::Array(items) => items.push(odd),
        Value::Object(entries) if schema.is_map() => _ = entries.insert("odd".into(), odd),
        _ => return None,
    }
    Some(collection)
}
