//! Where a difference comes from, if not from an edit or from the provider's own rewriting.

use super::json_text::opened;
use super::keys::{self, each_leaf};
use super::reading::Reading;
use super::sides::{is_zero, is_zero_against_zero};
use super::stamps::time_in;
use crate::format::resource::{Cause, Origin};
use permadiff_engine::UNKNOWN;
use permadiff_engine::diff::{Change, Difference, diff};
use permadiff_engine::path::nodes;
use serde_json::Value;

/// A shorter value turns up under other attributes by chance.
const SHORTEST_MOVED: usize = 4;

impl Reading<'_> {
    pub(super) fn origin(&self, difference: &Difference) -> Option<Origin> {
        let keys = keys::of_path(&difference.at);
        let around = (0..=keys.len()).find_map(|depth| self.origins.get(&keys[..depth]));
        let mut inside = self.origins.range(keys.clone()..);
        let inside =
            inside.next().filter(|(it, _)| it.starts_with(&keys) && is_unknown(difference));
        if let Some(origin) = around.or(inside.map(|(_, origin)| origin)) {
            return Some(origin.clone());
        }
        if is_unknown(difference) {
            return None;
        }
        let rival = || self.reader.rivals.behind(self.resource, &self.before, difference);
        self.clock(difference)
            .or_else(|| Some(Origin::Fight { address: rival()?.address.clone() }))
            .or_else(|| self.other_attribute(difference))
            .or_else(|| self.has_drifted(difference).then_some(Origin::Drift))
    }

    pub(super) fn clock(&self, difference: &Difference) -> Option<Origin> {
        let asked = difference.before.as_ref()?.to_string();
        let stamp = time_in(&asked)?;
        match &self.reader.plan.timestamp {
            Some(now) => asked.contains(now).then(|| Origin::Function {
                function: Some("plantimestamp".to_owned()),
                location: None,
            }),
            None => {
                let held = difference.after.as_ref()?.to_string();
                (time_in(&held)? != stamp).then_some(Origin::TimeStamp)
            }
        }
    }

    /// The attribute under which the state holds a text that the configuration has elsewhere.
    fn other_attribute(&self, difference: &Difference) -> Option<Origin> {
        let mut texts = Vec::new();
        each_leaf(difference.before.as_ref()?, &mut |_, leaf| {
            if leaf.as_str().is_some_and(|text| text.len() >= SHORTEST_MOVED) {
                texts.push(leaf);
            }
        });
        let [text] = texts[..] else { return None };
        if !is_zero(difference.after.as_ref()) || self.mask.hides(difference) {
            return None;
        }
        let own = keys::of_path(&difference.at);
        let is_new_home = |other: &Difference| {
            let holds = |value| nodes(value, self.schema).iter().any(|node| node.value == text);
            other.after.as_ref().is_some_and(holds)
                && is_zero(other.before.as_ref())
                && keys::of_path(&other.at) != own
        };
        let others = diff(&self.sides.asked, &self.sides.held, self.schema);
        let home = others.into_iter().find(is_new_home)?;
        Some(Origin::OtherAttribute { place: self.mask.difference(&home).place })
    }

    /// Whether the refresh before the plan brought the state's side of `difference`.
    fn has_drifted(&self, difference: &Difference) -> bool {
        let Some(drift) = self.reader.plan.drift.get(&self.resource.address) else { return false };
        let (Ok(old), Ok(new)) = (drift.before.value(), drift.after.value()) else { return false };
        let [old, new] = [old, new].map(|it| self.schema.settable(&it, false));
        let keys = keys::of_path(&difference.at);
        diff(&old, &new, self.schema).into_iter().flat_map(opened).any(|drifted| {
            let its_keys = keys::of_path(&drifted.at);
            let is_same = match drifted.change {
                _ if its_keys != keys => its_keys.starts_with(&keys) || keys.starts_with(&its_keys),
                Change::Removed => difference.change == Change::Removed,
                _ => drifted.after == difference.after,
            };
            is_same && !is_zero_against_zero(&drifted)
        })
    }
}

/// Whether the configuration's side is, or holds, a value that is known only after apply.
pub(super) fn is_unknown(difference: &Difference) -> bool {
    let mut found = false;
    each_leaf(difference.before.as_ref().unwrap_or(&Value::Null), &mut |_, leaf| {
        found |= leaf == UNKNOWN;
    });
    found
}

/// Why it cannot be told what one of `causes` is.
pub(super) fn doubt(causes: &[Cause]) -> Option<String> {
    causes.iter().find_map(|cause| match cause.origin {
        None if is_unknown(&cause.difference) => Some(if cause.forces_replacement {
            "an unknown value forces the replacement, and the plan does not show where it comes from"
        } else {
            "a value is known only after apply, and the plan does not show where it comes from"
        }),
        Some(Origin::TimeStamp) => Some("a time stamp changes, which plantimestamp() would do on every run"),
        _ => None,
    }).map(str::to_owned)
}

/// Whether the state's value, written into the configuration, is a way to end `cause`.
pub(super) fn may_be_fixed(cause: &Cause) -> bool {
    let is_own = matches!(cause.origin, None | Some(Origin::Drift | Origin::OtherAttribute { .. }));
    is_own && cause.checked && !is_unknown(&cause.difference)
}
