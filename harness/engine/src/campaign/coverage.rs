//! Which attributes of its schema a configuration has.

use crate::schema::{Attribute, Schema};
use serde_json::Value;

/// The pattern of each member in `configuration`, once, a line each. Every case comes here, so the
/// patterns share one buffer.
pub fn attributes_used(configuration: &Value, schema: &Schema) -> String {
    let mut lines = String::with_capacity(1024);
    collect(&[configuration], schema, &mut String::with_capacity(128), &mut lines);
    lines
}

/// All `values` are at the place `pattern`.
fn collect(values: &[&Value], schema: &Schema, pattern: &mut String, lines: &mut String) {
    if let Schema::List(element) | Schema::Set(element) = schema {
        let items: Vec<_> = values.iter().filter_map(|it| it.as_array()).flatten().collect();
        pattern.push_str("[]");
        return collect(&items, element, pattern, lines);
    }
    let entries = values.iter().filter_map(|it| it.as_object()).flatten();
    let mut members: Vec<(&Attribute, &Value)> =
        entries.filter_map(|(key, value)| Some((schema.attribute(key)?, value))).collect();
    members.sort_unstable_by_key(|&(attribute, _)| std::ptr::from_ref(attribute));
    if !pattern.is_empty() {
        pattern.push('.');
    }
    let length = pattern.len();
    for same in members.chunk_by(|one, other| std::ptr::eq(one.0, other.0)) {
        let attribute = same[0].0;
        pattern.truncate(length);
        pattern.push_str(&attribute.name);
        lines.extend([pattern.as_str(), "\n"]);
        if attribute.schema.is_object() || attribute.schema.element().is_object() {
            collect(&Vec::from_iter(same.iter().map(|it| it.1)), &attribute.schema, pattern, lines);
        }
    }
}
