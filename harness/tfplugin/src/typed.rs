//! Values that carry their own type: in dynamic attributes, and in JSON.

use crate::{Block, Type, Value};
use serde_json::Value as Json;

const TYPE_KEY: &str = "(type)";
const VALUE_KEY: &str = "(value)";

/// Wraps JSON with a type that it cannot imply, spelled as [`Type::to_json`] spells it.
pub fn typed(ty: Json, value: Json) -> Json {
    Json::from_iter([(TYPE_KEY, ty), (VALUE_KEY, value)])
}

/// The type and the value inside a wrapper that [`typed`] made.
pub fn as_typed(json: &Json) -> Option<(&Json, &Json)> {
    let members = json.as_object().filter(|members| members.len() == 2)?;
    Some((members.get(TYPE_KEY)?, members.get(VALUE_KEY)?))
}

impl Value {
    /// The value of a dynamic attribute. Terraform knows only the concrete type, so dynamic parts
    /// of `ty` are resolved. Returns `None` if a collection's elements differ in type.
    pub(crate) fn dynamic(ty: &Type, value: Self) -> Option<Self> {
        let ty = concrete_type(ty, &value)?;
        Some(match without_wrappers(value) {
            untyped if ty == Type::Dynamic => untyped,
            value => Self::Dynamic(ty, Box::new(value)),
        })
    }

    /// As [`to_json`](Self::to_json), but [`Block::convert`] gives the same value back: inside a
    /// dynamic attribute, each outermost list, set, map, typed null or typed unknown is [`typed`].
    pub fn to_config_json(&self) -> Json {
        match self {
            Self::List(_) | Self::Set(_) => {
                self.elements().iter().map(Self::to_config_json).collect()
            }
            Self::Map(members) | Self::Object(members) => {
                members.iter().map(|(name, value)| (name, value.to_config_json())).collect()
            }
            Self::Dynamic(ty, value) => with_outer_types(ty, value),
            _ => self.to_json(),
        }
    }
}

impl Block {
    /// A value of this block as JSON in which every list, set, map and typed null is [`typed`], at
    /// any depth. Unknowns are left bare.
    pub fn to_typed_json(&self, value: &Value) -> Json {
        with_all_types(&self.ty(), value)
    }
}

fn with_outer_types(ty: &Type, value: &Value) -> Json {
    match (ty, value) {
        (Type::Object(_), Value::Object(_)) | (Type::Tuple(_), Value::List(_)) => {
            children_to_json(ty, value, with_outer_types)
        }
        (Type::Dynamic, _) | (_, Value::Bool(_) | Value::Number(_) | Value::String(_)) => {
            value.to_json()
        }
        _ => typed(ty.to_json(), value.to_json()),
    }
}

fn with_all_types(ty: &Type, value: &Value) -> Json {
    match (ty, value) {
        (_, Value::Dynamic(ty, value)) => with_all_types(ty, value),
        (Type::Dynamic, _) | (_, Value::Unknown) => value.to_json(),
        (Type::List(_) | Type::Set(_) | Type::Map(_), _) | (_, Value::Null) => {
            let concrete = concrete_type(ty, value);
            let json = children_to_json(ty, value, with_all_types);
            typed(concrete.as_ref().unwrap_or(ty).to_json(), json)
        }
        _ => children_to_json(ty, value, with_all_types),
    }
}

fn children_to_json(ty: &Type, value: &Value, to_json: fn(&Type, &Value) -> Json) -> Json {
    match value {
        Value::List(_) | Value::Set(_) => {
            let elements = value.elements().iter().enumerate();
            elements.map(|(index, element)| to_json(ty.element(index), element)).collect()
        }
        Value::Map(members) | Value::Object(members) => {
            members.iter().map(|(name, member)| (name, to_json(ty.member(name), member))).collect()
        }
        _ => value.to_json(),
    }
}

fn concrete_type(ty: &Type, value: &Value) -> Option<Type> {
    Some(match (ty, value) {
        (_, Value::Dynamic(ty, _)) => ty.clone(),
        (Type::Object(types), Value::Object(_)) => {
            let member = |(name, ty): (&String, _)| {
                Some((name.clone(), concrete_type(ty, value.member(name))?))
            };
            Type::Object(types.iter().map(member).collect::<Option<_>>()?)
        }
        (Type::Tuple(types), Value::List(items)) => {
            let types = types.iter().zip(items).map(|(ty, item)| concrete_type(ty, item));
            Type::Tuple(types.collect::<Option<_>>()?)
        }
        (Type::List(element), _) => Type::List(common_type(element, value.elements())?),
        (Type::Set(element), _) => Type::Set(common_type(element, value.elements())?),
        (Type::Map(element), Value::Map(map)) => Type::Map(common_type(element, map.values())?),
        _ => ty.clone(),
    })
}

fn common_type<'a>(
    declared: &Type,
    elements: impl IntoIterator<Item = &'a Value>,
) -> Option<Box<Type>> {
    let mut common = declared.clone();
    for element in elements {
        let own = concrete_type(declared, element)?;
        if common == *declared {
            common = own;
        } else if own != common && !matches!(element, Value::Null | Value::Unknown) {
            return None;
        }
    }
    Some(Box::new(common))
}

fn without_wrappers(value: Value) -> Value {
    match value {
        Value::Dynamic(_, inner) => *inner,
        other => other.map_children(without_wrappers),
    }
}
