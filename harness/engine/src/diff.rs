//! The differences between two JSON documents, and documents that take only some of them.

mod difference;
pub mod pairing;

pub use difference::{Change, Difference, DifferenceKind, Form};

use crate::json::{entry, same, typed_value};
use crate::path::{Path, Step};
use crate::schema::{Requirement, Schema};
use serde_json::{Map, Value};
use std::collections::HashMap;

/// Every difference from `before` to `after`, in document order.
///
/// Elements pair by their key attribute, so a moved or dropped one is one difference. The order of a
/// set is no difference.
pub fn diff(before: &Value, after: &Value, schema: &Schema) -> Vec<Difference> {
    let mut found = Vec::new();
    let mut note = |difference| {
        found.push(difference);
        false
    };
    Walk::new(before, schema, &mut note, false).value(Some(before), Some(after), schema);
    found
}

/// `before` with the differences that `chosen` names, by their index in [`diff`], taken over from
/// `after`. All else keeps its order and spelling.
pub fn blend(before: &Value, after: &Value, schema: &Schema, chosen: &[usize]) -> Value {
    let mut index = 0;
    let mut take = |_| {
        index += 1;
        chosen.contains(&(index - 1))
    };
    Walk::new(before, schema, &mut take, true)
        .value(Some(before), Some(after), schema)
        .unwrap_or_default()
}

/// Where the value at `path` in `before` is in `after`.
pub fn counterpart(
    path: &Path,
    mut before: &Value,
    mut after: &Value,
    mut schema: &Schema,
) -> Option<Path> {
    let mut found = Path::default();
    for step in &path.0 {
        let paired = match step {
            Step::Key(key) => {
                let (paired, _) = member(after.as_object()?, key, schema)?;
                schema = schema.member(key);
                Step::Key(paired.clone())
            }
            Step::Index(index) => {
                schema = schema.element();
                let pairs = pairing::pair(before.as_array()?, after.as_array()?, schema);
                Step::Index((*pairs.get(*index)?)?)
            }
        };
        (before, after) = (step.of(before)?, paired.of(after)?);
        found.0.push(paired);
    }
    Some(found)
}

/// The member of `members` that `key` names: in any case where the schema knows the key.
fn member<'a>(
    members: &'a Map<String, Value>,
    key: &str,
    schema: &Schema,
) -> Option<(&'a String, &'a Value)> {
    entry(members, key).or_else(|| {
        schema.attribute(key)?;
        members.iter().find(|(other, _)| other.eq_ignore_ascii_case(key))
    })
}

/// One pass over both documents that offers each difference to `take` and builds the blend.
struct Walk<'a> {
    root: &'a Value,
    root_schema: &'a Schema,
    at: Path,
    take: &'a mut dyn FnMut(Difference) -> bool,
    /// Whether the blend is wanted. If not, what is equal on both sides is not copied into it.
    blends: bool,
}

impl<'a> Walk<'a> {
    fn new(
        root: &'a Value,
        root_schema: &'a Schema,
        take: &'a mut dyn FnMut(Difference) -> bool,
        blends: bool,
    ) -> Self {
        Self { root, root_schema, at: Path::default(), take, blends }
    }

    fn offer(
        &mut self,
        change: Change,
        form: Form,
        before: Option<&Value>,
        after: Option<&Value>,
    ) -> bool {
        (self.take)(Difference {
            path: self.at.pattern(self.root_schema),
            change,
            form,
            place: self.at.place(self.root, self.root_schema),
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
        schema: &Schema,
    ) -> Option<Value> {
        use Value::{Array, Null, Object};
        if before.zip(after).is_some_and(|(old, new)| same(old, new)) {
            return if self.blends { before.cloned() } else { None };
        }
        if [before, after].into_iter().flatten().any(|value| typed_value(value).is_some()) {
            return self.leaf(before, after);
        }
        let is_map = schema.is_map();
        let no_members = &Map::new();
        // A missing list or map counts as empty beside a full one, so that one fault has one path.
        let blended = match (before, after) {
            (Some(Array(old)), Some(Array(new))) => return Some(self.list(old, new, schema)),
            (Some(Object(old)), Some(Object(new))) => return Some(self.object(old, new, schema)),
            (None | Some(Null), Some(Array(new))) if !new.is_empty() => self.list(&[], new, schema),
            (Some(Array(old)), None | Some(Null)) if !old.is_empty() => self.list(old, &[], schema),
            (None | Some(Null), Some(Object(new))) if is_map && !new.is_empty() => {
                self.object(no_members, new, schema)
            }
            (Some(Object(old)), None | Some(Null)) if is_map && !old.is_empty() => {
                self.object(old, no_members, schema)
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
        schema: &Schema,
    ) -> Value {
        let mut blended = Map::new();
        for (key, old) in before {
            let paired = member(after, key, schema);
            if paired.is_some_and(|(other, new)| other == key && same(old, new)) {
                if self.blends {
                    blended.insert(key.clone(), old.clone());
                }
                continue;
            }
            self.below(Step::Key(key.clone()), |walk| {
                let mut spelling = key;
                if let Some((other, _)) = paired.filter(|(other, _)| *other != key) {
                    let (old, new) = (Value::from(key.as_str()), Value::from(other.as_str()));
                    if walk.offer(Change::Changed, Form::Respelled, Some(&old), Some(&new)) {
                        spelling = other;
                    }
                }
                let value = walk.value(Some(old), paired.map(|(_, new)| new), schema.member(key));
                blended.extend(value.map(|value| (spelling.clone(), value)));
            });
        }
        for (key, new) in after.iter().filter(|(key, _)| member(before, key, schema).is_none()) {
            let step = Step::Key(key.clone());
            let value = self.below(step, |walk| walk.value(None, Some(new), schema.member(key)));
            blended.extend(value.map(|value| (key.clone(), value)));
        }
        Value::Object(blended)
    }

    fn list(&mut self, before: &[Value], after: &[Value], schema: &Schema) -> Value {
        let element = schema.element();
        let pairs = pairing::pair(before, after, element);
        let mut names: HashMap<&Value, usize> = HashMap::new();
        if pairs.contains(&None) {
            for old in before {
                *names.entry(pairing::identity(old, element)).or_default() += 1;
            }
        }
        let mut blended = Vec::new();
        let mut claimed = vec![false; after.len()];
        for (index, (old, &paired)) in before.iter().zip(&pairs).enumerate() {
            let kept = self.below(Step::Index(index), |walk| match paired {
                Some(paired) => {
                    claimed[paired] = true;
                    walk.value(Some(old), Some(&after[paired]), element)
                }
                None => {
                    let repeated = names.get(pairing::identity(old, element)) > Some(&1);
                    let form = element_form(old, element, repeated);
                    (!walk.offer(Change::Removed, form, Some(old), None)).then(|| old.clone())
                }
            });
            blended.extend(kept.map(|value| (paired, value)));
        }
        if !matches!(schema, Schema::Set(_)) && !pairs.iter().flatten().is_sorted() {
            let (old, new) = (Value::from(before), Value::from(after));
            if self.offer(Change::Reordered, Form::Plain, Some(&old), Some(&new)) {
                blended.sort_by_key(|(paired, _)| paired.unwrap_or(usize::MAX));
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

fn element_form(item: &Value, schema: &Schema, repeated: bool) -> Form {
    let mut expected =
        schema.attributes().iter().filter(|attribute| attribute.requirement >= Requirement::Usual);
    match Form::of(item) {
        Form::Plain if expected.any(|attribute| attribute.of(item).is_none()) => Form::Incomplete,
        Form::Plain if repeated => Form::Repeated,
        form => form,
    }
}
