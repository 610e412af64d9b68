//! The combinations of made-up values that are tried.

use crate::usage::Literal;
use std::collections::BTreeSet;
use std::fmt;

/// Up to this many combinations, all are tried.
const MAX_EXHAUSTIVE: usize = 16;
/// The most worlds that may be needed to try every pair of options.
const MAX_PAIRWISE: usize = 32;
const MAX_CHOICES: usize = 64;

/// A made-up value that decides something.
#[derive(Clone, Debug)]
pub(crate) struct Choice {
    pub(crate) name: String,
    pub(crate) options: Vec<Pick>,
}

/// One thing that a made-up value may be.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Pick {
    Is(Literal),
    /// None of the literals that it is compared with.
    Other,
    Set,
    Unset,
    Filled,
    Empty,
}

impl Pick {
    /// Whether the value is missing in some way, which real use may well rule out.
    pub(crate) fn is_blank(&self) -> bool {
        match self {
            Self::Is(literal) => literal.is_blank() || *literal == Literal::number(0),
            _ => matches!(self, Self::Unset | Self::Empty),
        }
    }
}

impl fmt::Display for Pick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Is(literal) => write!(f, "= {literal}"),
            Self::Other => f.write_str("has another value"),
            Self::Set => f.write_str("is set"),
            Self::Unset => f.write_str("is not set"),
            Self::Filled => f.write_str("is not empty"),
            Self::Empty => f.write_str("is empty"),
        }
    }
}

/// The index of an option for each choice.
pub(crate) type World = Vec<usize>;

pub(crate) struct Worlds {
    pub(crate) choices: Vec<Choice>,
    pub(crate) all: Vec<World>,
    pub(crate) is_exhaustive: bool,
}

impl Worlds {
    /// Nothing if too many are needed.
    pub(crate) fn covering(choices: &[Choice]) -> Option<Self> {
        let sizes: Vec<usize> = choices.iter().map(|choice| choice.options.len()).collect();
        let total = sizes.iter().fold(1, |total: usize, size| total.saturating_mul(*size));
        let is_exhaustive = total <= MAX_EXHAUSTIVE || (sizes.len() <= 2 && total <= MAX_PAIRWISE);
        let all = if is_exhaustive { product(&sizes) } else { pairwise(&sizes)? };
        Some(Self { choices: choices.to_vec(), all, is_exhaustive })
    }

    /// A condition under which one of the worlds in `group` holds and none of `others` does.
    /// Nothing if there are no others.
    pub(crate) fn describe(&self, group: &[usize], others: &[usize]) -> Option<String> {
        if others.is_empty() {
            return None;
        }
        let world = self.all.get(*group.first()?)?;
        let mut kept: Vec<usize> = (0..world.len()).collect();
        for choice in (0..world.len()).rev() {
            let fewer: Vec<usize> = kept.iter().copied().filter(|it| *it != choice).collect();
            let fits = |other: &usize| fewer.iter().all(|&it| self.all[*other][it] == world[it]);
            // Of a sample, only a choice that was seen to vary is known not to matter.
            let varies = group.iter().any(|&member| self.all[member][choice] != world[choice]);
            if (self.is_exhaustive || varies) && !others.iter().any(fits) {
                kept = fewer;
            }
        }
        let clause = |index: usize| {
            let Choice { name, options } = &self.choices[index];
            format!("{name} {}", options[world[index]])
        };
        Some(kept.into_iter().map(clause).collect::<Vec<_>>().join(" and "))
    }
}

fn product(sizes: &[usize]) -> Vec<World> {
    sizes.iter().fold(vec![World::new()], |worlds, &size| {
        let longer = |world: World| (0..size).map(move |option| [&world[..], &[option]].concat());
        worlds.into_iter().flat_map(longer).collect()
    })
}

/// Worlds in which any two options of different choices meet, found greedily.
fn pairwise(sizes: &[usize]) -> Option<Vec<World>> {
    if sizes.len() > MAX_CHOICES || sizes.iter().any(|size| *size > MAX_PAIRWISE) {
        return None;
    }
    let options = |choice: usize| (0..sizes[choice]).map(move |option| (choice, option));
    let all: Vec<(usize, usize)> = (0..sizes.len()).flat_map(options).collect();
    let mut open = BTreeSet::new();
    for one in &all {
        open.extend(all.iter().filter(|other| one.0 < other.0).map(|other| (*one, *other)));
    }
    let mut worlds = Vec::new();
    while let Some(&(one, other)) = open.first() {
        if worlds.len() == MAX_PAIRWISE {
            return None;
        }
        let mut picked = vec![one, other];
        for choice in (0..sizes.len()).filter(|choice| ![one.0, other.0].contains(choice)) {
            let gain = |new: &(usize, usize)| {
                picked.iter().filter(|old| open.contains(&(*new.min(old), *new.max(old)))).count()
            };
            picked.extend(options(choice).rev().max_by_key(gain));
        }
        picked.sort_unstable();
        open.retain(|(one, other)| picked[one.0] != *one || picked[other.0] != *other);
        worlds.push(picked.into_iter().map(|(_, option)| option).collect());
    }
    Some(worlds)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn switches(count: usize) -> Vec<Choice> {
        let options = Vec::from([true, false].map(|it| Pick::Is(Literal::Bool(it))));
        (0..count).map(|n| Choice { name: format!("var.s{n}"), options: options.clone() }).collect()
    }

    #[test]
    fn four_switches_are_tried_in_every_combination() {
        assert_eq!(Worlds::covering(&switches(4)).unwrap().all.len(), 16);
    }

    #[test]
    fn any_two_of_twenty_switches_meet_in_all_four_ways() {
        let worlds = Worlds::covering(&switches(20)).unwrap().all;
        for (one, other) in (0..20).flat_map(|one| (0..one).map(move |other| (one, other))) {
            let met: BTreeSet<_> = worlds.iter().map(|world| (world[one], world[other])).collect();
            assert_eq!(met.len(), 4);
        }
    }

    #[test]
    fn too_many_choices_have_no_worlds() {
        assert!(Worlds::covering(&switches(100)).is_none());
    }

    #[test]
    fn a_condition_names_only_the_choices_that_matter() {
        let worlds = Worlds::covering(&switches(2)).unwrap();
        assert_eq!(worlds.describe(&[1, 3], &[0, 2]).unwrap(), "var.s1 = false");
        assert_eq!(worlds.describe(&[0, 1, 2, 3], &[]), None);
    }
}
