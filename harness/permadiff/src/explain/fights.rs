//! Two resources that manage one setting, such as an inline rule and a rule resource.

use super::keys::{self, each_leaf};
use super::sides::is_zero;
use crate::input::plan::{ResourceChange, SavedPlan};
use permadiff_engine::diff::{Change, Difference};
use permadiff_engine::path::Step;
use serde_json::Value;
use std::collections::{BTreeSet, HashMap};

/// The attributes by which one resource points at another.
const HANDLES: [&str; 3] = ["id", "arn", "name"];

/// No more resources than this are examined for one difference, which keeps the time linear.
const MOST_RIVALS: usize = 200;

/// The resources that a plan leaves as they are, by each text among their own attributes.
pub(super) struct Rivals<'a> {
    plan: &'a SavedPlan,
    by_text: HashMap<String, Vec<&'a ResourceChange>>,
}

impl<'a> Rivals<'a> {
    pub(super) fn new(plan: &'a SavedPlan) -> Self {
        let mut by_text: HashMap<String, Vec<&ResourceChange>> = HashMap::new();
        for resource in plan.resources.iter().filter(|it| it.change.does("no-op")) {
            let Ok(Value::Object(state)) = resource.change.before.value() else { continue };
            let texts: BTreeSet<&str> = state.values().filter_map(Value::as_str).collect();
            for text in texts.into_iter().filter(|it| !it.is_empty() && !resource.is_data_source())
            {
                by_text.entry(text.to_owned()).or_default().push(resource);
            }
        }
        Self { plan, by_text }
    }

    /// The resource that has put the state's side of `difference` there. `before` is the state of
    /// `resource`.
    pub(super) fn behind(
        &self,
        resource: &ResourceChange,
        before: &Value,
        difference: &Difference,
    ) -> Option<&'a ResourceChange> {
        let held = telling_values(difference.after.as_ref()?);
        let keys = keys::of_path(&difference.at);
        let handles = HANDLES.iter().filter_map(|name| before[name].as_str());
        let linked = handles.filter_map(|it| self.by_text.get(it)).flatten().copied();
        linked.take(MOST_RIVALS).find(|other| {
            let kinship = Kinship::of(&resource.resource_type, &other.resource_type);
            if held.is_empty() || other.provider() != resource.provider() || keys.is_empty() {
                return false;
            }
            let state = other.change.before.value().unwrap_or_default();
            let attribute = &keys[0];
            let is_element = difference.change == Change::Added && difference.at.0.len() == 2;
            let manages_it = match kinship {
                // Two names for one object. An id alone may be a name that two accounts share.
                Kinship::Same => {
                    !is_zero(state.get("id")) && state == *before && self.writes(other, attribute)
                }
                Kinship::Part(part) if part.contains(stem(attribute)) => true,
                // An egress rule may have the very values of an ingress rule.
                Kinship::Part(part) => {
                    let lists =
                        before.as_object().into_iter().flatten().filter(|it| it.1.is_array());
                    let mut others = lists.map(|(name, _)| name).filter(|name| *name != attribute);
                    let words = telling_values(&state);
                    is_element && !others.any(|it| names(part, stem(it)) || words.contains(it))
                }
                Kinship::Whole if self.writes(other, attribute) => true,
                Kinship::Whole | Kinship::None => {
                    is_element && names(&other.resource_type, stem(attribute))
                }
            };
            let mut needed = held.clone();
            if let (true, Some(Step::Key(key))) = (is_element, difference.at.0.last()) {
                needed.insert(key.clone());
            }
            manages_it && needed.is_subset(&telling_values(&state))
        })
    }

    /// The resource that has an inline list in which the deleted `resource` belongs, and so has
    /// deleted it. `state` is the last one that `resource` had.
    pub(super) fn owner_of(
        &self,
        resource: &ResourceChange,
        state: &Value,
        is_ignored: impl Fn(&ResourceChange, &str) -> bool,
    ) -> Option<&'a ResourceChange> {
        let members = state.as_object()?;
        let texts = BTreeSet::from_iter(members.values().filter_map(Value::as_str));
        let linked = texts.iter().filter_map(|it| self.by_text.get(*it)).flatten().copied();
        linked.take(MOST_RIVALS).find(|owner| {
            let its = owner.change.before.value().unwrap_or_default();
            let is_part = matches!(
                Kinship::of(&owner.resource_type, &resource.resource_type),
                Kinship::Part(_)
            );
            let takes_it = |attribute: &String| {
                let is_named = texts.contains(attribute.as_str())
                    || members
                        .keys()
                        .any(|key| key.contains('_') && stem(attribute).ends_with(key));
                (its[attribute].is_array() || its[attribute].is_object())
                    && (names(&resource.resource_type, stem(attribute)) || (is_part && is_named))
                    && !is_ignored(owner, attribute)
            };
            let written = self.plan.configuration.written(&owner.address).unwrap_or_default();
            owner.provider() == resource.provider()
                && HANDLES.iter().filter_map(|name| its[name].as_str()).any(|it| texts.contains(it))
                && written.iter().any(takes_it)
        })
    }

    fn writes(&self, resource: &ResourceChange, attribute: &str) -> bool {
        self.plan.configuration.written(&resource.address).is_some_and(|it| it.contains(attribute))
    }
}

/// What the name of another resource's type says of how it relates to this one's.
enum Kinship<'a> {
    Same,
    /// It manages a part of this one, as `x_group_rule` does of `x_group`.
    Part(&'a str),
    /// This one manages a part of it.
    Whole,
    None,
}

impl<'a> Kinship<'a> {
    fn of(own: &str, other: &'a str) -> Self {
        let subject = own.split_once('_').map_or(own, |(_, subject)| subject);
        match other.split_once(&format!("_{subject}_")) {
            _ if own == other => Self::Same,
            Some((_, part)) => Self::Part(part),
            None if own.starts_with(&format!("{other}_")) => Self::Whole,
            None => Self::None,
        }
    }
}

/// `tags` is managed by a `_tag` resource.
fn stem(attribute: &str) -> &str {
    attribute.strip_suffix('s').unwrap_or(attribute)
}

fn names(resource_type: &str, word: &str) -> bool {
    resource_type.split('_').any(|own| stem(own) == word)
}

/// The texts and numbers in `value`, and in JSON text within it. A bool would match anything.
fn telling_values(value: &Value) -> BTreeSet<String> {
    let mut values = BTreeSet::new();
    each_leaf(value, &mut |_, leaf| match (super::json_text::decoded(leaf), leaf) {
        (Some(inside), _) => values.extend(telling_values(&inside)),
        _ if is_zero(Some(leaf)) || leaf.is_boolean() => {}
        (_, Value::String(text)) => {
            values.insert(text.clone());
        }
        (_, number) => {
            values.insert(number.to_string());
        }
    });
    values
}
