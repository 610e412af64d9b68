//! One updated or replaced resource, read out of its plan. No provider is asked here.

use super::fights::Rivals;
use super::keys::{Keys, Places};
use super::mask::Mask;
use super::sides::{ALL_TAGS, Planned, Sides, with_unknowns};
use super::source::{Call, Source};
use super::unknowns::{Leaders, Unknown};
use crate::format::resource::Origin;
use crate::input::plan::{ResourceChange, SavedPlan};
use permadiff_engine::schema::{Computed, Schema};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// A plan with the indices that relate its resources to each other.
pub(super) struct Reader<'a> {
    pub(super) plan: &'a SavedPlan,
    pub(super) rivals: Rivals<'a>,
    leaders: Leaders<'a>,
    /// Whether the plan marks any value as sensitive.
    has_secrets: bool,
}

pub(super) struct Reading<'a> {
    pub(super) reader: &'a Reader<'a>,
    pub(super) resource: &'a ResourceChange,
    pub(super) schema: &'a Schema,
    pub(super) before: Value,
    pub(super) sides: Sides,
    pub(super) written: Option<BTreeSet<String>>,
    /// What the plan says forces a replacement.
    pub(super) forcing: Places,
    /// What is unknown only because the provider computes it.
    pub(super) computed: Places,
    pub(super) ignored: Places,
    /// Where each value comes from that is unknown or new on every run, as far as can be told.
    pub(super) origins: BTreeMap<Keys, Origin>,
    /// The impure call in the provider's `default_tags`, if there is one.
    pub(super) in_default_tags: Option<Origin>,
    pub(super) mask: Mask<'a>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(plan: &'a SavedPlan) -> Self {
        let mut marked = Places::default();
        for (resource, _) in plan.changes() {
            marked.add_marked(&resource.change.before_sensitive.value().unwrap_or_default());
        }
        let has_secrets = !marked.0.is_empty() || !plan.sensitive_variables.is_empty();
        Self { plan, rivals: Rivals::new(plan), leaders: Leaders::new(plan), has_secrets }
    }

    /// Whether the plan changes the resource at `address`.
    pub(super) fn changes(&self, address: &str) -> bool {
        self.leaders.has(address)
    }

    pub(super) fn read(
        &'a self,
        resource: &'a ResourceChange,
        schema: &'a Schema,
        source: Option<&Source>,
    ) -> serde_json::Result<Reading<'a>> {
        let change = &resource.change;
        let (before, marks) = (change.before.value()?, change.after_unknown.value()?);
        let forcing = Places::listed(&change.replace_paths.value()?);
        let calls = source.map(Source::calls).unwrap_or_default();
        let (mut unknown, mut computed) = (Places::default(), Places::default());
        unknown.add_marked(&marks);

        let mut origins = BTreeMap::new();
        for keys in &unknown.0 {
            let is_computed = is_computed(schema, keys);
            let shown =
                self.leaders.origin(&Unknown { resource, keys, before: &before, is_computed });
            let call = calls.iter().find(|call| call.makes_unknown(keys));
            let origin = match (call, shown) {
                (Some(call), None | Some(Origin::Function { .. })) if is_computed != Some(true) => {
                    Some(call.origin())
                }
                (Some(call), _) if call.is_certain => Some(call.origin()),
                (_, shown) => shown,
            };
            match origin {
                Some(origin) => {
                    origins.insert(keys.clone(), origin);
                }
                None if is_computed == Some(false) || forcing.0.contains(keys) => {}
                None => {
                    computed.0.insert(keys.clone());
                }
            }
        }
        for call in calls.iter().filter(|call| call.is_certain && call.is_known_in_plan()) {
            origins.entry(call.keys.clone()).or_insert_with(|| call.origin());
        }

        let after = with_unknowns(&change.after.value()?, &marks, &computed);
        let written = self.plan.configuration.written(&resource.address);
        let ignored = source.map(Source::ignored).unwrap_or_default();
        let planned = Planned {
            before: &before,
            after: &after,
            computed: &computed,
            ignored: &ignored,
            written: written.as_ref(),
        };
        let sides = Sides::new(&planned, schema);
        let mut marked = Places::default();
        marked.add_marked(&change.before_sensitive.value()?);
        marked.add_marked(&change.after_sensitive.value()?);
        let mask = Mask::new(schema, marked, [&before, &after], &self.plan.sensitive_variables)
            .distrusting_old_values(self.has_secrets);
        Ok(Reading {
            reader: self,
            resource,
            schema,
            before,
            sides,
            written,
            forcing,
            computed,
            ignored,
            origins,
            in_default_tags: calls.iter().find(|call| call.keys == [ALL_TAGS]).map(Call::origin),
            mask,
        })
    }
}

/// Whether the provider may compute the value at `keys`, or one around it.
fn is_computed(mut schema: &Schema, keys: &[String]) -> Option<bool> {
    schema.attribute(keys.first()?)?;
    for (depth, key) in keys.iter().enumerate() {
        while let Schema::List(element) | Schema::Set(element) = schema {
            schema = element;
        }
        // The legacy SDK computes whole blocks too, which its schema cannot say.
        let is_last = depth + 1 == keys.len();
        let attribute = schema.attribute(key);
        if attribute.is_some_and(|it| it.computed != Computed::Never || (it.is_block && is_last)) {
            return Some(true);
        }
        schema = schema.member(key);
    }
    Some(false)
}
