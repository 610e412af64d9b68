//! Strings that hold JSON, such as a policy, and the differences inside them.

use permadiff_ecs::{TASK, input, terraform};
use permadiff_engine::diff::{Difference, blend, diff};
use permadiff_engine::path::Path;
use permadiff_engine::schema::Schema;
use serde_json::Value;

/// The list or object that `value` holds as text.
pub(super) fn decoded(value: &Value) -> Option<Value> {
    let text = value.as_str().filter(|text| text.trim_start().starts_with(['[', '{']))?;
    serde_json::from_str(text).ok()
}

/// A difference between two JSON texts that goes beyond their layout.
pub(super) struct TextDifference {
    sides: [Value; 2],
    schema: &'static Schema,
    /// The differences inside, with their whole paths from the resource.
    pub(super) inside: Vec<Difference>,
}

impl TextDifference {
    pub(super) fn of(outer: &Difference) -> Option<Self> {
        let sides = [decoded(outer.before.as_ref()?)?, decoded(outer.after.as_ref()?)?];
        // With their schema, containers pair by name.
        let is_containers = outer.path == terraform::CONTAINERS;
        let schema = if is_containers { TASK.member(input::CONTAINERS) } else { &Schema::Any };
        let join = |outer: &str, inner: &str| match inner.chars().next() {
            None | Some('[') => format!("{outer}{inner}"),
            Some(_) => format!("{outer}.{inner}"),
        };
        let mut inside = diff(&sides[0], &sides[1], schema);
        for inner in &mut inside {
            inner.path = join(&outer.path, &inner.path);
            inner.place = join(&outer.place, &inner.place);
            inner.at = Path([&outer.at.0[..], &inner.at.0].concat());
        }
        (!inside.is_empty()).then_some(Self { sides, schema, inside })
    }

    /// The first text with the `chosen` differences taken over from the second.
    pub(super) fn blended(&self, chosen: &[usize]) -> Value {
        blend(&self.sides[0], &self.sides[1], self.schema, chosen).to_string().into()
    }
}

/// The differences inside `difference` if it is one between JSON texts, and else itself.
pub(super) fn opened(difference: Difference) -> Vec<Difference> {
    TextDifference::of(&difference).map_or_else(|| vec![difference], |text| text.inside)
}
