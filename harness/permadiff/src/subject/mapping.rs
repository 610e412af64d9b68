//! Between a lab's definitions and the provider's bodies and values.

use permadiff_core::diff::Form;
use permadiff_core::ecs::{TASK, terraform};
use permadiff_core::lab::UNKNOWN;
use permadiff_core::shape::Shape;
use permadiff_tfplugin::{Block, Nesting, is_unknown};
use serde_json::Value;

/// The terms in which a resource's definitions are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mapping {
    /// As RegisterTaskDefinition requests.
    Ecs,
    /// As the resource's own body.
    Body,
}

impl Mapping {
    pub(super) fn of(resource_type: &str) -> Self {
        if resource_type == terraform::RESOURCE_TYPE { Self::Ecs } else { Self::Body }
    }

    pub(super) fn shape(self) -> &'static Shape {
        match self {
            Self::Ecs => &TASK,
            Self::Body => &Shape::Any,
        }
    }

    /// The attribute by which the resource is imported.
    pub(super) fn import_key(self) -> &'static str {
        match self {
            Self::Ecs => "arn",
            Self::Body => "id",
        }
    }

    pub(super) fn member_name(self, attribute: &str) -> &str {
        match self {
            Self::Ecs => terraform::member_name(attribute),
            Self::Body => attribute,
        }
    }

    pub(super) fn body(self, definition: &Value) -> Value {
        match self {
            Self::Ecs => terraform::to_body(definition),
            Self::Body => definition.clone(),
        }
    }

    /// The definition that a state or a planned value stands for, with `unknown` for what is not
    /// known yet.
    pub(super) fn view(self, mut body: Value, schema: &Block, unknown: Unknown) -> Value {
        replace_unknowns(&mut body, unknown);
        match self {
            Self::Ecs => terraform::from_state(&body),
            Self::Body => {
                body.as_object_mut().map(|attributes| attributes.shift_remove("id"));
                keep_settable(&mut body, schema);
                body
            }
        }
    }

    pub(super) fn restrict(self, definition: &mut Value, schema: &Block) {
        let offers = |names: &[String]| {
            let Some((last, outer)) = names.split_last() else { return true };
            let block =
                outer.iter().try_fold(schema, |block, name| Some(&block.blocks.get(name)?.block));
            block.is_some_and(|it| it.attributes.contains_key(last) || it.blocks.contains_key(last))
        };
        if self == Self::Ecs {
            terraform::restrict(definition, &offers);
        }
    }
}

/// What becomes of unknown values in a view.
#[derive(Clone, Copy)]
pub(super) enum Unknown {
    Marked,
    Dropped,
}

fn replace_unknowns(value: &mut Value, with: Unknown) {
    if is_unknown(value) {
        *value = match with {
            Unknown::Marked => UNKNOWN.into(),
            Unknown::Dropped => Value::Null,
        };
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| replace_unknowns(item, with)),
        Value::Object(members) => members.values_mut().for_each(|it| replace_unknowns(it, with)),
        _ => {}
    }
}

/// Takes out what is unset, and what no configuration may set.
fn keep_settable(body: &mut Value, schema: &Block) {
    let Value::Object(members) = body else { return };
    members.retain(|name, member| {
        let attribute = schema.attributes.get(name);
        if Form::of(member) != Form::Plain
            || attribute.is_some_and(|it| !it.optional && !it.required)
        {
            return false;
        }
        let nested = schema.blocks.get(name).or(attribute.and_then(|it| it.nested.as_ref()));
        match (nested, member) {
            (Some(nested), Value::Array(bodies)) => {
                bodies.iter_mut().for_each(|body| keep_settable(body, &nested.block));
            }
            (Some(nested), Value::Object(bodies)) if nested.nesting == Nesting::Map => {
                bodies.values_mut().for_each(|body| keep_settable(body, &nested.block));
            }
            (Some(nested), body) => keep_settable(body, &nested.block),
            (None, _) => {}
        }
        true
    });
}
