//! Pairs the items of two lists by their content, since a set comes back in another order.

use super::follow::Site;
use super::leaves::Leaves;
use super::node::{Kind, Node};
use serde_json::Value;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;

/// A leaf that more items share tells them apart too little to pay for comparing them all.
const MAX_SHARERS: usize = 32;

pub(crate) struct Pairing {
    /// For each item on the right, its partner on the left.
    pub(crate) partners: Vec<Option<usize>>,
    /// For each item on the right, whether another pairing would fit as well.
    pub(crate) is_doubtful: Vec<bool>,
}

impl Pairing {
    /// Pairs the items that share most leaves first. Those that share none stay alone.
    pub(crate) fn by_leaves(left: &[Leaves], right: &[Leaves]) -> Self {
        let mut holders: HashMap<u64, Vec<usize>> = HashMap::new();
        for (index, leaves) in right.iter().enumerate() {
            leaves.0.iter().for_each(|leaf| holders.entry(*leaf).or_default().push(index));
        }
        holders.retain(|_, sharers| sharers.len() <= MAX_SHARERS);
        let count_shared = |leaves: &Leaves| {
            let mut shared: BTreeMap<usize, usize> = BTreeMap::new();
            for index in leaves.0.iter().filter_map(|leaf| holders.get(leaf)).flatten() {
                *shared.entry(*index).or_default() += 1;
            }
            shared
        };
        let shared: Vec<_> = left.iter().map(count_shared).collect();
        let mut pairs = Vec::new();
        for (from, counts) in shared.iter().enumerate() {
            for (&to, &count) in counts {
                pairs.push((Reverse(count), left[from].0.len(), from.abs_diff(to), from, to));
            }
        }
        pairs.sort_unstable();
        let (mut partners, mut is_doubtful) = (vec![None; right.len()], vec![false; right.len()]);
        let mut is_taken = vec![false; left.len()];
        for (Reverse(count), _, _, from, to) in pairs {
            if is_taken[from] || partners[to].is_some() {
                continue;
            }
            (is_taken[from], partners[to]) = (true, Some(from));
            for (&rival, &rival_count) in &shared[from] {
                if rival_count == count && partners[rival].is_none() {
                    (is_doubtful[to], is_doubtful[rival]) = (true, true);
                }
            }
        }
        Self { partners, is_doubtful }
    }

    /// Finds the source of each of a list's values. A generated value has none.
    pub(crate) fn of_source(items: &[Arc<Node>], values: &[Value], site: &Site) -> Self {
        let is_complete = items.len() == values.len() && !items.iter().any(|it| it.is_generated());
        if is_complete && items.len() == 1 {
            return Self { partners: vec![Some(0)], is_doubtful: vec![false] };
        }
        let equals = equals(items, values);
        let mut left: Vec<_> = items.iter().map(|item| Leaves::of_node(item, site)).collect();
        let mut right: Vec<_> = values.iter().map(Leaves::of_value).collect();
        for &(from, to) in &equals {
            (left[from], right[to]) = Default::default();
        }
        let mut pairing = Self::by_leaves(&left, &right);
        equals.into_iter().for_each(|(from, to)| pairing.partners[to] = Some(from));
        if is_complete {
            pairing.pair_the_rest();
            return pairing;
        }
        // A mere likeness may be to a generated value.
        for (partner, leaves) in pairing.partners.iter_mut().zip(&right) {
            partner.take_if(|from| !left[*from].0.is_subset(&leaves.0));
        }
        pairing
    }

    fn pair_the_rest(&mut self) {
        let mut is_free = vec![true; self.partners.len()];
        self.partners.iter().flatten().for_each(|&from| is_free[from] = false);
        let free: Vec<_> = (0..is_free.len()).filter(|&from| is_free[from]).collect();
        let alone =
            self.partners.iter_mut().zip(&mut self.is_doubtful).filter(|(it, _)| it.is_none());
        for ((partner, is_doubtful), &from) in alone.zip(&free) {
            *partner = Some(from);
            *is_doubtful |= free.len() > 1;
        }
    }
}

/// The positions of each item that spells a value in full, and of that value.
fn equals(items: &[Arc<Node>], values: &[Value]) -> Vec<(usize, usize)> {
    let mut positions: HashMap<&Value, VecDeque<usize>> = HashMap::new();
    for (to, value) in values.iter().enumerate() {
        positions.entry(value).or_default().push_back(to);
    }
    let spelled: Vec<_> = items.iter().map(|item| literal(item)).collect();
    let pairs = spelled.iter().enumerate();
    pairs
        .filter_map(|(from, it)| Some((from, positions.get_mut(it.as_ref()?)?.pop_front()?)))
        .collect()
}

fn literal(node: &Node) -> Option<Value> {
    match &node.kind {
        Kind::Scalar(value) => Some(value.clone()),
        Kind::Text(text) if text.is_literal() => Some(text.value.as_str().into()),
        Kind::List(items) | Kind::Blocks(items) => items.iter().map(|item| literal(item)).collect(),
        Kind::Object(entries) | Kind::Body(entries) => {
            entries.iter().map(|entry| Some((entry.key.clone()?, literal(&entry.value)?))).collect()
        }
        _ => None,
    }
}
