//! Which members of the table a definition has.

use crate::shape::{Field, Shape};
use serde_json::Value;

/// The pattern of each member in `definition`, once, a line each. Every case comes here, so the
/// patterns share one buffer.
pub(super) fn members(definition: &Value, shape: &Shape) -> String {
    let mut lines = String::with_capacity(1024);
    collect(&[definition], shape, &mut String::with_capacity(128), &mut lines);
    lines
}

/// All `values` are at the place `pattern`.
fn collect(values: &[&Value], shape: &Shape, pattern: &mut String, lines: &mut String) {
    if let Shape::List(element) = shape {
        let items: Vec<_> = values.iter().filter_map(|it| it.as_array()).flatten().collect();
        pattern.push_str("[]");
        return collect(&items, element, pattern, lines);
    }
    let entries = values.iter().filter_map(|it| it.as_object()).flatten();
    let mut members: Vec<(&Field, &Value)> =
        entries.filter_map(|(key, value)| Some((shape.field(key)?, value))).collect();
    members.sort_unstable_by_key(|&(field, _)| std::ptr::from_ref(field));
    if !pattern.is_empty() {
        pattern.push('.');
    }
    let length = pattern.len();
    for same in members.chunk_by(|one, other| std::ptr::eq(one.0, other.0)) {
        let field = same[0].0;
        pattern.truncate(length);
        pattern.push_str(field.name);
        lines.extend([pattern.as_str(), "\n"]);
        if matches!(field.shape, Shape::Object(_) | Shape::List(Shape::Object(_))) {
            collect(&Vec::from_iter(same.iter().map(|it| it.1)), &field.shape, pattern, lines);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ecs::TASK;
    use crate::generate;
    use crate::path::nodes;
    use arbitrary::Unstructured;

    #[test]
    fn the_members_are_those_that_a_plain_walk_finds() {
        for index in 0..500 {
            let task = generate::definition(&mut Unstructured::new(&generate::bytes(1, index)));
            let known = nodes(&task, &TASK).into_iter().filter(|node| node.field.is_some());
            let mut expected: Vec<_> = known.map(|node| node.path.pattern(&TASK)).collect();
            expected.sort();
            expected.dedup();
            let mut found: Vec<_> = members(&task, &TASK).lines().map(str::to_owned).collect();
            found.sort();
            assert_eq!(found, expected, "{task}");
        }
    }
}
