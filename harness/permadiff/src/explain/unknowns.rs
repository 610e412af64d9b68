//! Why a value of a plan is known only after apply.

use super::keys::{Places, each_leaf, texts_at};
use super::stamps;
use crate::format::resource::{Origin, block_address};
use crate::input::plan::{Expression, ResourceChange, SavedPlan};
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};

/// A shorter value, such as a revision number, says nothing about where it came from.
const SHORTEST_TRACED: usize = 8;

/// The resources and data sources of a plan that have unknown values to pass on.
pub(super) struct Leaders<'a> {
    plan: &'a SavedPlan,
    /// The instances that the plan changes or reads, by the address of their block.
    by_block: BTreeMap<String, Vec<(&'a ResourceChange, Places)>>,
    /// The resources by each text in their state that the plan makes unknown.
    by_old_value: HashMap<String, Vec<&'a ResourceChange>>,
    reads_at_apply: bool,
}

/// An unknown value, and what is known about its place.
pub(super) struct Unknown<'a> {
    pub(super) resource: &'a ResourceChange,
    pub(super) keys: &'a [String],
    pub(super) before: &'a Value,
    /// Whether the provider may compute it. `None` without the provider's schema.
    pub(super) is_computed: Option<bool>,
}

impl<'a> Leaders<'a> {
    pub(super) fn new(plan: &'a SavedPlan) -> Self {
        let reads_at_apply = plan.resources.iter().any(|it| it.change.does("read"));
        let mut leaders =
            Self { plan, by_block: BTreeMap::new(), by_old_value: HashMap::new(), reads_at_apply };
        for resource in &plan.resources {
            if resource.action().is_none() && !resource.change.does("read") {
                continue;
            }
            let mut unknown = Places::default();
            unknown.add_marked(&resource.change.after_unknown.value().unwrap_or_default());
            let written = plan.configuration.written(&resource.address).unwrap_or_default();
            each_leaf(&resource.change.before.value().unwrap_or_default(), &mut |keys, leaf| {
                // A value that is written is itself passed on from elsewhere.
                if let ([name], Some(text)) = (keys, leaf.as_str())
                    && text.len() >= SHORTEST_TRACED
                    && unknown.covers(keys)
                    && !written.contains(name)
                {
                    leaders.by_old_value.entry(text.to_owned()).or_default().push(resource);
                }
            });
            let block = block_address(&resource.address);
            leaders.by_block.entry(block).or_default().push((resource, unknown));
        }
        leaders
    }

    pub(super) fn has(&self, address: &str) -> bool {
        let mut instances = self.by_block.get(&block_address(address)).into_iter().flatten();
        instances.any(|(it, _)| it.address == address)
    }

    /// Where `unknown` comes from, if the plan shows that the configuration is behind it.
    pub(super) fn origin(&self, unknown: &Unknown) -> Option<Origin> {
        let configuration = &self.plan.configuration;
        let address = &unknown.resource.address;
        let function = Origin::Function { function: None, location: None };
        let expression = configuration.expression(address, unknown.keys);
        let is_set = unknown.is_computed == Some(false);
        if expression.is_none() && !is_set {
            return None;
        }
        let old = texts_at(unknown.before, unknown.keys);
        if let Some(expression) = &expression {
            if let Some(leader) = self.referred_to(expression, &old) {
                return Some(self.origin_in(leader));
            }
            // An empty block looks like a call, and a `dynamic` block has references of its own.
            let is_attribute = unknown.keys.len() == 1;
            let is_call =
                expression.is_bare_call && (is_attribute || unknown.is_computed != Some(true));
            if is_call || (is_set && is_attribute && !expression.is_partial) {
                return Some(function);
            }
        }
        // A local value hides the references, and a plan may lack its configuration.
        let mut holders = old.iter().filter_map(|text| self.by_old_value.get(*text)).flatten();
        if let Some(leader) = holders.find(|it| it.address != *address) {
            return Some(self.origin_in(leader));
        }
        let is_alone = self.by_block.len() == 1 && expression.is_some();
        let is_stamped = old.iter().any(|text| stamps::time_in(text).is_some());
        (is_set && (is_alone || (is_stamped && !self.reads_at_apply))).then_some(function)
    }

    /// The resource with an unknown value that `expression` refers to. Of several instances, the one
    /// whose state holds one of the `old` texts is taken.
    fn referred_to(&self, expression: &Expression, old: &[&str]) -> Option<&'a ResourceChange> {
        expression.sources.iter().find_map(|(block, attribute)| {
            let keys = Vec::from_iter(attribute.clone());
            let mut instances = self.by_block.get(block)?.iter();
            let (first, _) = instances.find(|(_, unknown)| unknown.touches(&keys))?;
            let mut holders = old.iter().filter_map(|text| self.by_old_value.get(*text)).flatten();
            Some(*holders.find(|it| block_address(&it.address) == *block).unwrap_or(first))
        })
    }

    fn origin_in(&self, leader: &ResourceChange) -> Origin {
        let address = leader.address.clone();
        if !leader.is_data_source() {
            return Origin::Follows { address };
        }
        let configuration = &self.plan.configuration;
        let expression = configuration.expression(&address, &[]).unwrap_or_default();
        let sources = expression.sources.into_iter().map(|(block, _)| block);
        let mut awaited = configuration.depends_on(&address).into_iter().chain(sources);
        let waits_for = awaited.find_map(|block| {
            // `depends_on` may name a whole module.
            let inner = format!("{block}.");
            let within = self.by_block.range(inner.clone()..);
            let within = within.take_while(|(it, _)| it.starts_with(&inner)).map(|(_, all)| all);
            let mut changing = self.by_block.get(&block).into_iter().chain(within).flatten();
            changing.find(|(it, _)| !it.is_data_source()).map(|(it, _)| it.address.clone())
        });
        Origin::ReadAtApply { address, waits_for }
    }
}
