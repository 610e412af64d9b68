//! Tells a change that comes back after every apply from one that is new.

use super::json_text::opened;
use super::keys::{self, values_at};
use super::origins::is_unknown;
use super::reading::{Reader, Reading};
use super::source::Source;
use super::{Explained, Question};
use crate::format::resource::{Action, Cause, Origin, Status};
use crate::input::plan::ResourceChange;
use permadiff_common::{Error, Result};
use permadiff_engine::UNKNOWN;
use permadiff_engine::diff::{Change, Difference, diff};
use permadiff_engine::path::Step;
use permadiff_engine::schema::Schema;
use std::collections::HashMap;

const UNKNOWN_BEFORE: &str = "the previous plan did not know this value, so it may have been edited \
    since; if it was not, give --applied";

/// The provider forgets this resource when its time is up, by design.
const EXPIRES: &str = "time_rotating";

pub(super) struct Recurrence<'a> {
    is_applied: bool,
    previous: Option<Reader<'a>>,
    /// What the previous plan changed, by address.
    changed: HashMap<&'a str, (&'a ResourceChange, Action)>,
    /// The resources whose settings the previous plan undid, each with the one that undid it.
    undone: HashMap<&'a str, &'a str>,
}

impl<'a> Recurrence<'a> {
    pub(super) fn new(question: Question<'a>) -> Result<Self> {
        let Question { file, plan, is_applied, previous, .. } = question;
        let changes = previous.iter().flat_map(|it| it.changes());
        let changes = changes.filter(|(resource, _)| !resource.is_deposed());
        let changed: HashMap<_, _> = changes.map(|it| (it.0.address.as_str(), it)).collect();
        for (resource, action) in plan.changes() {
            let address = resource.address.as_str();
            let was_created = changed.get(address).is_some_and(|it| it.1 == Action::Create);
            if was_created && action == Action::Create && !plan.drift.contains_key(address) {
                return Err(Error::Usage(format!(
                    "the previous plan was not applied before {file} was made: both create {address}"
                )));
            }
        }
        let previous = previous.map(Reader::new);
        let mut undone = HashMap::new();
        for (reader, (address, (resource, _))) in
            previous.iter().flat_map(|it| std::iter::repeat(it).zip(&changed))
        {
            let (Ok(before), Ok(after)) =
                (resource.change.before.value(), resource.change.after.value())
            else {
                continue;
            };
            for difference in diff(&after, &before, &Schema::Any) {
                let rival = reader.rivals.behind(resource, &before, &difference);
                undone.extend(rival.map(|it| (it.address.as_str(), *address)));
            }
        }
        Ok(Self { is_applied, previous, changed, undone })
    }

    /// Whether the last apply has already created or destroyed `resource`, as the plan will again.
    pub(super) fn repeats(&self, resource: &ResourceChange, action: Action) -> bool {
        let was_there = self.changed.get(&*resource.address).is_some_and(|it| it.1 == action);
        self.is_applied || (was_there && resource.resource_type != EXPIRES)
    }

    /// The resource whose last apply undid the one at `address`.
    pub(super) fn rival_of(&self, address: &str) -> Option<&str> {
        self.undone.get(address).copied()
    }

    /// Marks the `causes` that recur. It gives a reason if that cannot be told of one.
    pub(super) fn mark(
        &self,
        reading: &Reading,
        source: Option<&Source>,
        causes: &mut [Cause],
    ) -> Option<String> {
        let mut doubt = None;
        let earlier = self.previous.as_ref().zip(self.changed.get(&*reading.resource.address));
        let earlier = earlier.and_then(|(reader, &(resource, action))| {
            let sides = reader.read(resource, reading.schema, source).ok()?.sides;
            let differences = diff(&sides.asked, &sides.held, reading.schema);
            let differences = differences.into_iter().chain(sides.set_by_provider).flat_map(opened);
            Some((action, sides.asked, Vec::from_iter(differences)))
        });
        for cause in causes.iter_mut() {
            let (origin, difference) = (cause.origin.as_ref(), &cause.difference);
            let was_there = match &earlier {
                // Two edits of another resource are no loop. See `pass_on`.
                _ if origin.and_then(Origin::leader).is_some() => false,
                Some((Action::Create, asked, _)) => {
                    let attribute =
                        Vec::from_iter(keys::of_path(&difference.at).into_iter().take(1));
                    let mut was_unknown = false;
                    for value in values_at(asked, &attribute) {
                        keys::each_leaf(value, &mut |_, leaf| was_unknown |= leaf == UNKNOWN);
                    }
                    if was_unknown && origin.is_none() {
                        doubt = Some(UNKNOWN_BEFORE.to_owned());
                    }
                    origin != Some(&Origin::Drift)
                        && origin != Some(&Origin::Provider)
                        && !is_unknown(difference)
                        && is_same_request(
                            &values_at(asked, &attribute),
                            &values_at(&reading.sides.asked, &attribute),
                        )
                }
                Some((_, _, differences)) => differences.iter().any(|it| is_same(it, difference)),
                None => false,
            };
            cause.recurs = self.is_applied || was_there || origin.is_some_and(Origin::must_recur);
        }
        doubt.filter(|_| !causes.iter().any(|cause| cause.recurs))
    }

    /// Marks each change that follows from one that recurs.
    pub(super) fn pass_on(&self, explained: &mut [Explained]) {
        let mut followers: HashMap<String, Vec<(usize, usize)>> = HashMap::new();
        let mut pending = Vec::new();
        for (index, Explained { resource, .. }) in explained.iter().enumerate() {
            for (position, cause) in resource.causes.iter().enumerate() {
                if let Some(leader) = cause.origin.as_ref().and_then(Origin::leader) {
                    followers.entry(leader.to_owned()).or_default().push((index, position));
                }
            }
            if resource.status == Status::Unsettled {
                pending.push(resource.address.clone());
            }
        }
        while let Some(leader) = pending.pop() {
            for (index, position) in followers.remove(&leader).unwrap_or_default() {
                let follower = &mut explained[index].resource;
                follower.causes[position].recurs = true;
                follower.status = Status::Unsettled;
                pending.push(follower.address.clone());
            }
        }
    }
}

/// Whether the configuration asked for the same in both plans, and the state lacked it in both.
fn is_same(earlier: &Difference, now: &Difference) -> bool {
    // Two elements that were taken out one after the other are two edits.
    let is_element = matches!(now.at.0.last(), Some(Step::Index(_)));
    keys::of_path(&earlier.at) == keys::of_path(&now.at)
        && is_same_request(&Vec::from_iter(&earlier.before), &Vec::from_iter(&now.before))
        && (!is_element || now.change != Change::Added || earlier.after == now.after)
        && (earlier.place == now.place || earlier.after == now.after)
}

/// A create plans null where an update keeps the state's empty value.
fn is_same_request(one: &[&serde_json::Value], other: &[&serde_json::Value]) -> bool {
    let leaves = |values: &[&serde_json::Value]| {
        let mut leaves = Vec::new();
        for value in values {
            keys::each_leaf(value, &mut |keys, leaf| {
                if !super::sides::is_zero(Some(leaf)) {
                    leaves.push((keys.to_vec(), leaf.clone()));
                }
            });
        }
        leaves
    };
    leaves(one) == leaves(other)
}
