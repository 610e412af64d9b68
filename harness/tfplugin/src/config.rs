//! Configurations written as JSON, converted to values as Terraform converts HCL.

use crate::error::Locate;
use crate::value::composed;
use crate::{
    Attribute, Block, Nested, Nesting, Number, Problem, Type, Value, ValueError, is_unknown,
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
    /// attribute or nested block.
    pub fn convert(&self, body: &Json) -> Result<Value, ValueError> {
        let given = body.as_object().ok_or(Problem::Expected("an object"))?;
        only_known(given, |name| {
            self.attributes.contains_key(name) || self.blocks.contains_key(name)
        })?;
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

fn attribute(json: &Json, schema: &Attribute) -> Converted {
    match &schema.nested {
        _ if json.is_null() && schema.required => Err(Problem::Missing.into()),
        Some(nested) if !json.is_null() => block(json, nested),
        _ => convert(json, &schema.ty),
    }
}

fn block(json: &Json, schema: &Nested) -> Converted {
    let body = |json: &Json| {
        if is_unknown(json) { Ok(Value::Unknown) } else { schema.block.convert(json) }
    };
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

/// Converts JSON to a value of the given type.
pub(crate) fn convert(json: &Json, ty: &Type) -> Converted {
    let mismatch = || ValueError::from(Problem::Expected(ty.noun()));
    let number = |text: &str| Number::parse(text).ok_or_else(mismatch);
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
            let item = |json: &Json| convert(json, element);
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
            only_known(given, |name| types.contains_key(name))?;
            let members = types
                .iter()
                .map(|(name, ty)| Ok((name.clone(), convert(&json[name], ty).in_attribute(name)?)));
            Value::Object(members.collect::<Result<_, ValueError>>()?)
        }
        (Type::Dynamic, _) => {
            let actual = literal_type(json);
            let value = convert(json, &actual)?;
            Value::Dynamic(actual, Box::new(value))
        }
        _ => return Err(mismatch()),
    })
}

/// The type that the same literal has in HCL.
fn literal_type(json: &Json) -> Type {
    match json {
        Json::Null => Type::Dynamic,
        Json::Bool(_) => Type::Bool,
        Json::Number(_) => Type::Number,
        Json::String(_) => Type::String,
        Json::Array(items) => Type::Tuple(items.iter().map(literal_type).collect()),
        Json::Object(_) if is_unknown(json) => Type::Dynamic,
        Json::Object(members) => {
            Type::Object(members.iter().map(|(k, json)| (k.clone(), literal_type(json))).collect())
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
        assert_eq!(error(json!({"b": 1})), "b: the provider has no such attribute or block");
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
