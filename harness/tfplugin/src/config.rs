//! Configurations written as JSON, converted to values as Terraform converts HCL.

use crate::error::Locate;
use crate::value::composed;
use crate::{
    Attribute, Block, Nested, Nesting, Number, Problem, Type, Value, ValueError, as_typed,
    is_unknown,
};
use serde_json::{Map, Value as Json};
use std::collections::BTreeMap;
use std::slice;

type Converted = Result<Value, ValueError>;

impl Block {
    /// Converts a body to a value with every attribute of this block.
    ///
    /// A nested block is an array of objects, or one object. Strings, numbers and bools convert to
    /// one another where Terraform allows it, and [`unknown`](crate::unknown) may stand for any
    /// attribute or nested block. Any node may be [`typed`](crate::typed).
    pub fn convert(&self, body: &Json) -> Result<Value, ValueError> {
        let body = untyped(body);
        let given = body.as_object().ok_or(Problem::Expected("an object"))?;
        only_known(given, |name| {
            self.attributes.contains_key(name) || self.blocks.contains_key(name)
        })?;
        self.convert_members(body)
    }

    pub(crate) fn require_nothing(&mut self) {
        for attribute in self.attributes.values_mut() {
            attribute.optional |= std::mem::take(&mut attribute.required);
            attribute.nested.iter_mut().for_each(|nested| nested.block.require_nothing());
        }
        for nested in self.blocks.values_mut() {
            nested.min_items = 0;
            nested.block.require_nothing();
        }
    }

    fn convert_members(&self, body: &Json) -> Converted {
        let mut members = BTreeMap::new();
        for (name, schema) in &self.attributes {
            members.insert(name.clone(), attribute(&body[name], schema).in_attribute(name)?);
        }
        for (name, schema) in &self.blocks {
            members.insert(name.clone(), block(&body[name], schema).in_attribute(name)?);
        }
        Ok(Value::Object(members))
    }
}

fn untyped(json: &Json) -> &Json {
    as_typed(json).map_or(json, |(_, value)| value)
}

fn attribute(json: &Json, schema: &Attribute) -> Converted {
    if schema.required && untyped(json).is_null() {
        return Err(Problem::Missing.into());
    }
    match &schema.nested {
        Some(nested) => nested_attribute(untyped(json), nested),
        None => convert(json, &schema.ty),
    }
}

/// Unlike a block, this is an expression: an element may be null, and extra attributes are dropped.
fn nested_attribute(json: &Json, schema: &Nested) -> Converted {
    let body = |json: &Json| match untyped(json) {
        Json::Null => Ok(Value::Null),
        json if is_unknown(json) => Ok(Value::Unknown),
        json if json.is_object() => schema.block.convert_members(json),
        _ => Err(Problem::Expected("an object").into()),
    };
    match (schema.nesting, json) {
        _ if json.is_null() || is_unknown(json) => body(json),
        (Nesting::Single | Nesting::Group, _) => body(json),
        (Nesting::List, Json::Array(items)) => elements(items, body).map(Value::List),
        (Nesting::Set, Json::Array(items)) => elements(items, body).map(Value::Set),
        (Nesting::Map, Json::Object(entries)) => map(entries, body),
        _ => Err(Problem::Expected(schema.ty().noun()).into()),
    }
}

fn block(json: &Json, schema: &Nested) -> Converted {
    let body = |json: &Json| {
        if is_unknown(json) { Ok(Value::Unknown) } else { schema.block.convert(json) }
    };
    let json = untyped(json);
    let bodies = match json {
        _ if is_unknown(json) => return Ok(Value::Unknown),
        Json::Object(labelled) if schema.nesting == Nesting::Map => return map(labelled, body),
        Json::Null => &[],
        Json::Array(bodies) => bodies.as_slice(),
        one => slice::from_ref(one),
    };
    if bodies.len() < schema.min_items {
        return Err(Problem::TooFew(schema.min_items).into());
    }
    if let Some(max) = schema.max_items.filter(|&max| bodies.len() > max) {
        return Err(Problem::TooMany(max).into());
    }
    match (schema.nesting, bodies) {
        (_, []) => Ok(schema.absent()),
        (Nesting::List, _) => elements(bodies, body).map(Value::List),
        (Nesting::Set, _) => elements(bodies, body).map(Value::Set),
        (Nesting::Map, _) => Err(Problem::Expected("an object of labelled blocks").into()),
        (Nesting::Single | Nesting::Group, [one]) => body(one),
        (Nesting::Single | Nesting::Group, _) => Err(Problem::TooMany(1).into()),
    }
}

pub(crate) fn convert(json: &Json, ty: &Type) -> Converted {
    let mismatch = || ValueError::from(Problem::Expected(ty.noun()));
    let number = |text: &str| Number::parse(text).ok_or_else(mismatch);
    if let Some((given, value)) = as_typed(json) {
        if *ty != Type::Dynamic {
            return convert(value, ty);
        }
        let given = Type::from_json(given).ok_or_else(mismatch)?;
        return Value::dynamic(&given, convert(value, &given)?).ok_or_else(mismatch);
    }
    Ok(match (ty, json) {
        (_, Json::Null) => Value::Null,
        _ if is_unknown(json) => Value::Unknown,
        (Type::Bool, Json::Bool(flag)) => Value::Bool(*flag),
        (Type::Bool, Json::String(text)) => match text.as_str() {
            "true" | "1" => Value::Bool(true),
            "false" | "0" => Value::Bool(false),
            _ => return Err(mismatch()),
        },
        (Type::Number, Json::Number(given)) => Value::Number(number(&given.to_string())?),
        (Type::Number, Json::String(text)) => Value::Number(number(text)?),
        (Type::String, Json::String(text)) => Value::string(text),
        (Type::String, Json::Bool(flag)) => Value::String(flag.to_string()),
        (Type::String, Json::Number(given)) => {
            Value::String(number(&given.to_string())?.to_string())
        }
        (Type::List(element) | Type::Set(element), _) => {
            let items = match (json, &**element) {
                (Json::Array(items), _) => items.as_slice(),
                // Terraform lets a collection of objects be written as blocks.
                (Json::Object(_), Type::Object(_)) => slice::from_ref(json),
                _ => return Err(mismatch()),
            };
            let item = |json: &Json| element_or_block(json, element);
            match ty {
                Type::Set(_) => Value::Set(elements(items, item)?),
                _ => Value::List(elements(items, item)?),
            }
        }
        (Type::Tuple(types), Json::Array(items)) if types.len() == items.len() => {
            let typed = items.iter().zip(types).enumerate();
            let items = typed.map(|(index, (item, ty))| convert(item, ty).at_index(index));
            Value::List(items.collect::<Result<_, _>>()?)
        }
        (Type::Map(element), Json::Object(entries)) => map(entries, |it| convert(it, element))?,
        (Type::Object(types), Json::Object(given)) => {
            if let Some(name) = types.keys().find(|name| !given.contains_key(*name)) {
                return Err(Problem::Missing.into()).in_attribute(name);
            }
            object(json, types)?
        }
        (Type::Dynamic, _) => {
            let literal = literal_type(json);
            Value::dynamic(&literal, convert(json, &literal)?).ok_or_else(mismatch)?
        }
        _ => return Err(mismatch()),
    })
}

/// An object in a list or set may have been written as a block, which JSON does not show. An
/// expression may have extra attributes and a block may lack some, but neither may do both.
fn element_or_block(json: &Json, ty: &Type) -> Converted {
    if let (Type::Object(types), Json::Object(given)) = (ty, json)
        && !is_unknown(json)
        && as_typed(json).is_none()
        && types.keys().any(|name| !given.contains_key(name))
    {
        only_known(given, |name| types.contains_key(name))?;
        return object(json, types);
    }
    convert(json, ty)
}

fn object(json: &Json, types: &BTreeMap<String, Type>) -> Converted {
    let mut members = BTreeMap::new();
    for (name, ty) in types {
        members.insert(name.clone(), convert(&json[name], ty).in_attribute(name)?);
    }
    Ok(Value::Object(members))
}

/// The type that the same literal has in HCL, with the types of its parts left open.
fn literal_type(json: &Json) -> Type {
    match json {
        Json::Null => Type::Dynamic,
        Json::Bool(_) => Type::Bool,
        Json::Number(_) => Type::Number,
        Json::String(_) => Type::String,
        Json::Array(items) => Type::Tuple(vec![Type::Dynamic; items.len()]),
        Json::Object(members) => {
            Type::Object(members.keys().map(|name| (name.clone(), Type::Dynamic)).collect())
        }
    }
}

fn only_known(given: &Map<String, Json>, known: impl Fn(&str) -> bool) -> Result<(), ValueError> {
    match given.keys().find(|name| !known(name)) {
        Some(name) => Err(Problem::UnknownAttribute.into()).in_attribute(name),
        None => Ok(()),
    }
}

fn elements<C: FromIterator<Value>>(
    items: &[Json],
    convert: impl Fn(&Json) -> Converted,
) -> Result<C, ValueError> {
    items.iter().enumerate().map(|(index, item)| convert(item).at_index(index)).collect()
}

fn map(entries: &Map<String, Json>, convert: impl Fn(&Json) -> Converted) -> Converted {
    let entries = entries.iter().map(|(key, item)| Ok((composed(key), convert(item).at_key(key)?)));
    entries.collect::<Result<_, _>>().map(Value::Map)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn converted(ty: &str, json: &Json) -> Result<Json, String> {
        let value = convert(json, &Type::parse(ty.as_bytes()).unwrap());
        value.map(|value| value.to_json()).map_err(|error| error.to_string())
    }

    #[test]
    fn values_convert_as_terraform_converts_them() {
        for (ty, given, expected) in [
            (
                r#"["list","string"]"#,
                json!([1, 2.50, true, null]),
                json!(["1", "2.5", "true", null]),
            ),
            (r#"["set","number"]"#, json!(["1", 1.0]), json!([1])),
            (r#"["map","bool"]"#, json!({"a": "true", "b": "0"}), json!({"a": true, "b": false})),
            (r#"["list",["object",{"a":"bool"}]]"#, json!({}), json!([{"a": null}])),
            (r#"["object",{"a":"bool"}]"#, json!({"a": true, "b": 1}), json!({"a": true})),
            (r#"["set","number"]"#, crate::typed(json!("dynamic"), json!([10, 9])), json!([9, 10])),
            (r#""dynamic""#, json!([1, crate::unknown()]), json!([1, crate::unknown()])),
        ] {
            assert_eq!(converted(ty, &given), Ok(expected));
        }
    }

    #[test]
    fn a_misfit_is_named_by_its_path_and_never_quoted() {
        let ty = r#"["object",{"a":["list",["map","number"]]}]"#;
        let error = |json| converted(ty, &json).unwrap_err();
        assert_eq!(error(json!({"a": [{}, {"k": "secret"}]})), r#"a[1]["k"]: expected a number"#);
        assert_eq!(error(json!({"b": 1})), "a: a value is required");
    }

    #[test]
    fn blocks_are_counted() {
        let list = Nested {
            nesting: Nesting::List,
            block: Block::default(),
            min_items: 1,
            max_items: Some(2),
        };
        assert_eq!(block(&Json::Null, &list), Err(Problem::TooFew(1).into()));
        assert_eq!(block(&json!({}), &list), block(&json!([{}]), &list));
        assert_eq!(block(&json!([{}, {}, {}]), &list), Err(Problem::TooMany(2).into()));
    }
}
