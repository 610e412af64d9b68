//! The two sides of a change as configurations: what is asked for, and what the state holds.

use super::keys::{Keys, Places};
use permadiff_engine::UNKNOWN;
use permadiff_engine::diff::{Difference, Form, diff};
use permadiff_engine::schema::{Computed, Schema};
use serde_json::{Map, Value};
use std::collections::BTreeSet;

/// The AWS provider merges its `default_tags` into this attribute, and nobody writes it.
pub(super) const ALL_TAGS: &str = "tags_all";

/// A change as the plan gives it.
pub(super) struct Planned<'a> {
    pub(super) before: &'a Value,
    /// The planned value, in which [`UNKNOWN`] stands for what the configuration leaves unknown.
    pub(super) after: &'a Value,
    /// What is unknown only because the provider computes it.
    pub(super) computed: &'a Places,
    /// The attributes that `ignore_changes` names.
    pub(super) ignored: &'a Places,
    /// The attributes and blocks that the configuration writes, if the plan says.
    pub(super) written: Option<&'a BTreeSet<String>>,
}

pub(super) struct Sides {
    /// The configuration, rebuilt.
    pub(super) asked: Value,
    /// The same with the state's value wherever the plan changes one.
    pub(super) held: Value,
    /// The changes to attributes that the provider sets.
    pub(super) set_by_provider: Vec<Difference>,
}

impl Sides {
    /// `schema` is [`Schema::Any`] if the provider cannot be had.
    pub(super) fn new(planned: &Planned, schema: &Schema) -> Self {
        let sides = [planned.after, planned.before];
        let names: BTreeSet<&String> =
            sides.iter().filter_map(|it| it.as_object()).flat_map(Map::keys).collect();
        let (mut configurable, mut others) = ([Map::new(), Map::new()], [Map::new(), Map::new()]);
        for name in names {
            let place = std::slice::from_ref(name);
            if planned.computed.covers(place) {
                continue;
            }
            let attribute = schema.attribute(name);
            let [mut new, old] = sides.map(|it| schema.member(name).settable(&it[name], false));
            if planned.ignored.covers(place) {
                new = old.clone();
            }
            // A `dynamic` block is missing from what a plan says is written, and the legacy SDK
            // lets one set a list of objects too.
            let is_unwritten = planned.written.is_some_and(|it| !it.contains(name))
                && attribute.is_some_and(|it| !it.is_block && !it.schema.element().is_object());
            let is_providers = name == ALL_TAGS
                || match attribute.map(|it| it.computed) {
                    None => schema.is_object(),
                    Some(Computed::Always) => true,
                    Some(Computed::IfUnset) => is_unwritten && new != old,
                    Some(Computed::Never) => false,
                };
            // What the plan shows for an attribute that nobody wrote is the provider's default.
            if is_unwritten && !is_providers && new != old && !is_zero(Some(&old)) {
                new = Value::Null;
            }
            let maps = if is_providers { &mut others } else { &mut configurable };
            for (map, value) in maps.iter_mut().zip([new, old]) {
                if !value.is_null() {
                    map.insert(name.clone(), value);
                }
            }
        }
        let ([asked, held], [new, old]) = (configurable.map(Value::from), others.map(Value::from));
        let mut set_by_provider = diff(&new, &old, schema);
        set_by_provider.retain(|it| !is_zero_against_zero(it));
        Self { asked, held, set_by_provider }
    }
}

/// `after` with something at each place that `marks`, its `after_unknown`, marks: null where the
/// value is `computed`, and [`UNKNOWN`] elsewhere.
pub(super) fn with_unknowns(after: &Value, marks: &Value, computed: &Places) -> Value {
    fn fill(value: &mut Value, marks: &Value, computed: &Places, keys: &mut Keys) {
        match (marks, &mut *value) {
            (Value::Bool(true), _) if computed.covers(keys) => *value = Value::Null,
            (Value::Bool(true), _) => *value = UNKNOWN.into(),
            (Value::Array(marks), Value::Array(items)) => {
                items.iter_mut().zip(marks).for_each(|(it, mark)| fill(it, mark, computed, keys));
            }
            (Value::Object(marks), Value::Object(members)) => {
                for (key, mark) in marks {
                    keys.push(key.clone());
                    fill(members.entry(key).or_insert(Value::Null), mark, computed, keys);
                    keys.pop();
                }
            }
            _ => {}
        }
    }
    let mut filled = after.clone();
    fill(&mut filled, marks, computed, &mut Vec::new());
    filled
}

/// Whether `value` is absent, empty, false or 0, which the legacy SDK cannot tell apart.
pub(super) fn is_zero(value: Option<&Value>) -> bool {
    value.is_none_or(|it| Form::of(it) != Form::Plain || *it == false || *it == 0)
}

pub(super) fn is_zero_against_zero(difference: &Difference) -> bool {
    is_zero(difference.before.as_ref()) && is_zero(difference.after.as_ref())
}
