//! HCL lets a block leave out an attribute, but an object must have every key of its type.

use permadiff_tfplugin::{Block, Nested, Nesting, Type};
use serde_json::Value;

/// Adds to `body` a null for each key that one of its objects lacks.
pub(super) fn spell_out(body: &mut Value, block: &Block) {
    let Value::Object(members) = body else { return };
    for (name, value) in members {
        let attribute = block.attributes.get(name);
        match attribute.and_then(|it| it.nested.as_ref()).or(block.blocks.get(name)) {
            Some(nested) => in_nested(value, nested),
            None => attribute.into_iter().for_each(|it| in_value(value, &it.ty)),
        }
    }
}

fn in_nested(value: &mut Value, nested: &Nested) {
    let within = |body: &mut Value| spell_out(body, &nested.block);
    match (nested.nesting, value) {
        (_, Value::Array(items)) => items.iter_mut().for_each(within),
        (Nesting::Map, Value::Object(entries)) => entries.values_mut().for_each(within),
        (_, body) => within(body),
    }
}

fn in_value(value: &mut Value, ty: &Type) {
    match (value, ty) {
        (Value::Array(items), Type::List(element) | Type::Set(element)) => {
            items.iter_mut().for_each(|item| in_value(item, element));
        }
        (Value::Object(entries), Type::Map(element)) => {
            entries.values_mut().for_each(|entry| in_value(entry, element));
        }
        (Value::Object(members), Type::Object(types)) => {
            for (name, ty) in types {
                in_value(members.entry(name).or_insert(Value::Null), ty);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn each_object_gets_the_keys_of_its_type_at_any_depth() {
        let ty =
            br#"["set", ["object", {"port": "number", "to": ["map", ["object", {"a": "bool"}]]}]]"#;
        let mut value = json!([{"port": 1}, {"to": {"k": {}}}]);
        in_value(&mut value, &Type::parse(ty).unwrap());
        assert_eq!(
            value,
            json!([{"port": 1, "to": null}, {"port": null, "to": {"k": {"a": null}}}])
        );
    }
}
