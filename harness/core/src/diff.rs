//! The differences between two JSON documents, and documents that take only some of them.

mod difference;
pub(crate) mod pairing;

pub use difference::{Change, Difference, Form, Signature};

use crate::members::{entry, same};
use crate::path::{Path, Step};
use crate::shape::{Presence, Shape};
use serde_json::{Map, Value};
use std::collections::HashMap;

/// Every difference from `before` to `after`, in document order.
///
/// List elements pair by their key member, so a moved or dropped element is one difference.
pub fn diff(before: &Value, after: &Value, shape: &'static Shape) -> Vec<Difference> {
    let mut found = Vec::new();
    let mut note = |difference| {
        found.push(difference);
        false
    };
    Walk::new(before, shape, &mut note, false).value(Some(before), Some(after), shape);
    found
}

/// `before` with the differences that `chosen` names, by their index in [`diff`], taken over from
/// `after`. All else keeps its order and spelling.
pub fn blend(before: &Value, after: &Value, shape: &'static Shape, chosen: &[usize]) -> Value {
    let mut index = 0;
    let mut take = |_| {
        index += 1;
        chosen.contains(&(index - 1))
    };
    Walk::new(before, shape, &mut take, true)
        .value(Some(before), Some(after), shape)
        .unwrap_or_default()
}

/// Where the value at `path` in `before` is in `after`.
pub fn counterpart(
    path: &Path,
    mut before: &Value,
    mut after: &Value,
    mut shape: &'static Shape,
) -> Option<Path> {
    let mut found = Path::default();
    for step in &path.0 {
        let twin = match step {
            Step::Key(key) => {
                let (twin, _) = member(after.as_object()?, key, shape)?;
                shape = shape.member(key);
                Step::Key(twin.clone())
            }
            Step::Index(index) => {
                shape = shape.element();
                let pairs = pairing::pair(before.as_array()?, after.as_array()?, shape);
                Step::Index((*pairs.get(*index)?)?)
            }
        };
        (before, after) = (step.of(before)?, twin.of(after)?);
        found.0.push(twin);
    }
    Some(found)
}

/// The member of `members` that `key` names: in any case where the shape knows the key.
fn member<'a>(
    members: &'a Map<String, Value>,
    key: &str,
    shape: &Shape,
) -> Option<(&'a String, &'a Value)> {
    entry(members, key).or_else(|| {
        shape.field(key)?;
        members.iter().find(|(other, _)| other.eq_ignore_ascii_case(key))
    })
}

/// One pass over both documents that offers each difference to `take` and builds the blend.
struct Walk<'a> {
    root: &'a Value,
    root_shape: &'static Shape,
    at: Path,
    take: &'a mut dyn FnMut(Difference) -> bool,
    /// Whether the blend is wanted. If not, what is equal on both sides is not copied into it.
    blends: bool,
}

impl<'a> Walk<'a> {
    fn new(
        root: &'a Value,
        root_shape: &'static Shape,
        take: &'a mut dyn FnMut(Difference) -> bool,
        blends: bool,
    ) -> Self {
        Self { root, root_shape, at: Path::default(), take, blends }
    }

    fn offer(
        &mut self,
        change: Change,
        form: Form,
        before: Option<&Value>,
        after: Option<&Value>,
    ) -> bool {
        (self.take)(Difference {
            path: self.at.pattern(self.root_shape),
            change,
            form,
            place: self.at.place(self.root, self.root_shape),
            before: before.cloned(),
            after: after.cloned(),
            at: self.at.clone(),
        })
    }

    fn below<T>(&mut self, step: Step, visit: impl FnOnce(&mut Self) -> T) -> T {
        self.at.0.push(step);
        let result = visit(self);
        self.at.0.pop();
        result
    }

    fn value(
        &mut self,
        before: Option<&Value>,
        after: Option<&Value>,
        shape: &'static Shape,
    ) -> Option<Value> {
        use Value::{Array, Null, Object};
        if before.zip(after).is_some_and(|(old, new)| same(old, new)) {
            return before.filter(|_| self.blends).cloned();
        }
        let is_map = matches!(shape, Shape::Map(_));
        let no_members = &Map::new();
        // A missing list or map counts as empty beside a full one, so that one fault has one path.
        let blended = match (before, after) {
            (Some(Array(old)), Some(Array(new))) => return Some(self.list(old, new, shape)),
            (Some(Object(old)), Some(Object(new))) => return Some(self.object(old, new, shape)),
            (None | Some(Null), Some(Array(new))) if !new.is_empty() => self.list(&[], new, shape),
            (Some(Array(old)), None | Some(Null)) if !old.is_empty() => self.list(old, &[], shape),
            (None | Some(Null), Some(Object(new))) if is_map && !new.is_empty() => {
                self.object(no_members, new, shape)
            }
            (Some(Object(old)), None | Some(Null)) if is_map && !old.is_empty() => {
                self.object(old, no_members, shape)
            }
            _ => return self.leaf(before, after),
        };
        if Form::of(&blended) == Form::Empty {
            [before, after].into_iter().flatten().find(|value| value.is_null()).cloned()
        } else {
            Some(blended)
        }
    }

    fn leaf(&mut self, before: Option<&Value>, after: Option<&Value>) -> Option<Value> {
        let taken = match (before, after) {
            (Some(old), None) => self.offer(Change::Removed, Form::of(old), before, after),
            (None | Some(Value::Null), Some(new)) => {
                self.offer(Change::Added, Form::of(new), before, after)
            }
            (Some(old), Some(Value::Null)) => {
                self.offer(Change::Removed, Form::of(old), before, after)
            }
            _ => self.offer(Change::Changed, before.map_or(Form::Plain, Form::of), before, after),
        };
        if taken { after.cloned() } else { before.cloned() }
    }

    fn object(
        &mut self,
        before: &Map<String, Value>,
        after: &Map<String, Value>,
        shape: &'static Shape,
    ) -> Value {
        let mut blended = Map::new();
        for (key, old) in before {
            let twin = member(after, key, shape);
            if twin.is_some_and(|(other, new)| other == key && same(old, new)) {
                blended.extend(self.blends.then(|| (key.clone(), old.clone())));
                continue;
            }
            self.below(Step::Key(key.clone()), |walk| {
                let mut spelling = key;
                if let Some((other, _)) = twin.filter(|(other, _)| *other != key) {
                    let (old, new) = (Value::from(key.as_str()), Value::from(other.as_str()));
                    if walk.offer(Change::Changed, Form::Respelled, Some(&old), Some(&new)) {
                        spelling = other;
                    }
                }
                let value = walk.value(Some(old), twin.map(|(_, new)| new), shape.member(key));
                blended.extend(value.map(|value| (spelling.clone(), value)));
            });
        }
        for (key, new) in after.iter().filter(|(key, _)| member(before, key, shape).is_none()) {
            let step = Step::Key(key.clone());
            let value = self.below(step, |walk| walk.value(None, Some(new), shape.member(key)));
            blended.extend(value.map(|value| (key.clone(), value)));
        }
        Value::Object(blended)
    }

    fn list(&mut self, before: &[Value], after: &[Value], shape: &'static Shape) -> Value {
        let element = shape.element();
        let pairs = pairing::pair(before, after, element);
        let mut names: HashMap<&Value, usize> = HashMap::new();
        if pairs.contains(&None) {
            for old in before {
                *names.entry(pairing::identity(old, element)).or_default() += 1;
            }
        }
        let mut blended = Vec::new();
        let mut claimed = vec![false; after.len()];
        for (index, (old, &twin)) in before.iter().zip(&pairs).enumerate() {
            let kept = self.below(Step::Index(index), |walk| match twin {
                Some(twin) => {
                    claimed[twin] = true;
                    walk.value(Some(old), Some(&after[twin]), element)
                }
                None => {
                    let repeated = names.get(pairing::identity(old, element)) > Some(&1);
                    let form = element_form(old, element, repeated);
                    (!walk.offer(Change::Removed, form, Some(old), None)).then(|| old.clone())
                }
            });
            blended.extend(kept.map(|value| (twin, value)));
        }
        if !pairs.iter().flatten().is_sorted() {
            let (old, new) = (Value::from(before), Value::from(after));
            if self.offer(Change::Reordered, Form::Plain, Some(&old), Some(&new)) {
                blended.sort_by_key(|(twin, _)| twin.unwrap_or(usize::MAX));
            }
        }
        let mut blended: Vec<Value> = blended.into_iter().map(|(_, value)| value).collect();
        for (index, new) in after.iter().enumerate().filter(|&(index, _)| !claimed[index]) {
            let form = element_form(new, element, false);
            let step = Step::Index(before.len());
            if self.below(step, |walk| walk.offer(Change::Added, form, None, Some(new))) {
                blended.insert(index.min(blended.len()), new.clone());
            }
        }
        Value::Array(blended)
    }
}

fn element_form(item: &Value, shape: &Shape, repeated: bool) -> Form {
    let mut expected = shape.fields().iter().filter(|field| field.presence >= Presence::Usual);
    match Form::of(item) {
        Form::Plain if expected.any(|field| field.of(item).is_none()) => Form::Incomplete,
        Form::Plain if repeated => Form::Repeated,
        form => form,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ecs::CONTAINER;
    use serde_json::json;

    fn summary(before: Value, after: Value) -> Vec<String> {
        let line = |d: Difference| format!("{} {} {}", d.place, d.change, d.form);
        diff(&before, &after, &CONTAINER).into_iter().map(line).collect()
    }

    #[test]
    fn a_dropped_element_is_told_by_its_form() {
        let variable = |name, value| json!({"name": name, "value": value});
        let before =
            json!({"environment": [variable("A", "1"), {"name": "B"}, variable("A", "2")]});
        assert_eq!(
            summary(before, json!({"environment": [variable("A", "2")]})),
            ["environment[A] removed repeated", "environment[B] removed incomplete"]
        );
    }

    #[test]
    fn a_moved_element_is_one_difference() {
        let found =
            summary(json!({"command": ["a", "b", "c"]}), json!({"command": ["c", "a", "b"]}));
        assert_eq!(found, ["command reordered plain"]);
    }

    #[test]
    fn null_counts_as_a_gap_and_case_as_spelling() {
        let found = summary(json!({"Cpu": 1, "user": null}), json!({"cpu": 1, "user": "0"}));
        assert_eq!(found, ["cpu changed respelled", "user added plain"]);
    }

    #[test]
    fn a_blend_takes_the_chosen_differences_alone() {
        let before = json!({"Name": "a", "command": ["x", "y"]});
        let after = json!({"name": "a", "command": ["y", "x"], "links": ["b"], "user": "0"});
        let blended = |chosen| blend(&before, &after, &CONTAINER, chosen).to_string();
        assert_eq!(blended(&[]), before.to_string());
        assert_eq!(blended(&[3]), r#"{"Name":"a","command":["x","y"],"user":"0"}"#);
        assert_eq!(blended(&[0, 1, 2, 3]), after.to_string());
    }
}
