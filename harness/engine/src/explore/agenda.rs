//! The steps that are still to be taken, and the choice of the next by what has paid so far.

use super::catalog::TypeId;
use super::learned::Payoff;
use crate::generate::Choices;
use crate::generate::from_schema::{Mutation, PlaceId};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Growth opens up all other steps, so it goes ahead of the best of them.
const GROWTH_WEIGHT: usize = 1 << 20;
/// An earlier run's payoff counts as at most so many cases, so that this run can overturn it.
const REMEMBERED_CASES: u32 = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Kind {
    /// Adds an attribute.
    Growth,
    /// Moves an accepted attribute to a configuration that is smaller, or that shows no violation.
    Move,
    /// Runs an example as it is.
    Example,
    /// Gives an attribute another of its known values.
    Value,
    /// Sets one more attribute on a resource that another refers to.
    Prerequisite,
    Mutation(Mutation),
    /// Removes an attribute, adds it again, changes it and clears it.
    Edit,
    /// Adds a few attributes to a base that exists, one at a time, and removes each again. On an
    /// emulator that is the cheapest way to an edit that sends nothing.
    Survey,
    /// Several changes at once, at random.
    Mixed,
}

impl Kind {
    /// How much its findings matter: the more people write such configurations, the more.
    fn worth(self) -> usize {
        use Mutation::{
            Case, Empty, EmptyBlock, EmptyElement, Extreme, Json, Order, Punctuation, Repeat,
            Spelling, Units, Whitespace, Zero,
        };
        match self {
            Self::Growth | Self::Move | Self::Example | Self::Value => 16,
            Self::Edit | Self::Survey => 16,
            Self::Prerequisite | Self::Mutation(EmptyBlock | Units | Json | Order) => 16,
            Self::Mutation(Empty | Zero | Case | Whitespace) | Self::Mixed => 8,
            Self::Mutation(EmptyElement | Repeat | Spelling | Punctuation) => 4,
            Self::Mutation(Extreme) => 1,
        }
    }
}

/// How likely a step is to repeat another. Each tier is taken far less often than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Tier {
    First,
    Second,
    Third,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Step {
    pub(super) of: TypeId,
    pub(super) kind: Kind,
    /// Examples and mixed cases are about no one attribute.
    pub(super) place: Option<PlaceId>,
    /// Which value, variant or example it takes, counted from 0.
    pub(super) variant: usize,
}

/// The steps of one kind and tier, by type. Within a type they are in the order of their rank.
type Queues = BTreeMap<TypeId, BTreeSet<(u64, Step)>>;

pub(super) struct Agenda {
    queues: BTreeMap<(Tier, Kind), Queues>,
    payoffs: BTreeMap<Kind, Payoff>,
    seeks_proof: bool,
}

impl Agenda {
    pub(super) fn new(remembered: &[(Kind, Payoff)]) -> Self {
        let faded = |&(kind, Payoff { cases, new }): &(Kind, Payoff)| {
            let factor = cases.div_ceil(REMEMBERED_CASES).max(1);
            (kind, Payoff { cases: cases / factor, new: new.min(cases).div_ceil(factor) })
        };
        let payoffs = remembered.iter().map(faded).collect();
        Self { queues: BTreeMap::new(), payoffs, seeks_proof: false }
    }

    /// Prefers the steps whose diffs the provider's requests can prove. What an emulator makes of
    /// another spelling proves nothing.
    pub(super) fn seeking_proof(self, seeks_proof: bool) -> Self {
        Self { seeks_proof, ..self }
    }

    pub(super) fn add(&mut self, step: Step, tier: Tier, rank: u64) {
        let queues = self.queues.entry((tier, step.kind)).or_default();
        queues.entry(step.of).or_default().insert((rank, step));
    }

    /// The tier of the best step that is waiting.
    pub(super) fn best_tier(&self) -> Option<Tier> {
        self.queues.keys().next().map(|&(tier, _)| tier)
    }

    /// Takes out a step. A type with many steps of the chosen kind is likelier, though a small type
    /// still finishes first.
    pub(super) fn choose(&mut self, choices: &mut Choices) -> Option<(Step, Tier)> {
        let weighted = Vec::from_iter(self.queues.keys().map(|&key| (self.weight(key), key)));
        let key = *choices.weighted(weighted.iter())?;
        let queues = self.queues.get_mut(&key)?;
        let types = Vec::from_iter(queues.iter().map(|(&of, steps)| (steps.len().isqrt(), of)));
        let of = *choices.weighted(types.iter())?;
        let (_, step) = queues.get_mut(&of)?.pop_first()?;
        queues.retain(|_, steps| !steps.is_empty());
        self.queues.retain(|_, queues| !queues.is_empty());
        Some((step, key.0))
    }

    fn weight(&self, (tier, kind): (Tier, Kind)) -> usize {
        let Payoff { cases, new } = self.payoffs.get(&kind).copied().unwrap_or_default();
        // A kind that has not been tried counts as paying once in ten cases. One that pays far more
        // often keeps finding one bug, and must not crowd out the others.
        let rate =
            (GROWTH_WEIGHT * (new as usize + 1) / (cases as usize + 10)).min(GROWTH_WEIGHT / 8);
        let rate = rate * kind.worth() / 4;
        match (tier, kind) {
            (Tier::First, Kind::Survey) => 16 * GROWTH_WEIGHT,
            (Tier::First, Kind::Growth | Kind::Prerequisite) if self.seeks_proof => GROWTH_WEIGHT,
            (Tier::First, Kind::Edit) if self.seeks_proof => 2 * GROWTH_WEIGHT,
            // Another lane tries the empty blocks, where a crash holds up no other case.
            (_, Kind::Mutation(Mutation::EmptyBlock)) if self.seeks_proof => 1,
            _ if self.seeks_proof => rate / 256,
            (Tier::First, Kind::Growth | Kind::Move) => GROWTH_WEIGHT,
            // These take few cases in all, and are what people really write.
            (
                Tier::First,
                Kind::Value | Kind::Prerequisite | Kind::Mutation(Mutation::EmptyBlock),
            ) => GROWTH_WEIGHT,
            (Tier::First, _) => rate,
            (Tier::Second, _) => rate / 16,
            (Tier::Third, _) => rate / 256,
        }
        .max(1)
    }

    pub(super) fn reward(&mut self, kind: Kind, is_new: bool) {
        let payoff = self.payoffs.entry(kind).or_default();
        payoff.cases = payoff.cases.saturating_add(1);
        payoff.new = payoff.new.saturating_add(is_new.into());
    }

    pub(super) fn payoffs(&self) -> Vec<(Kind, Payoff)> {
        self.payoffs.clone().into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use arbitrary::Unstructured;

    const CASE: Kind = Kind::Mutation(Mutation::Case);
    const ZERO: Kind = Kind::Mutation(Mutation::Zero);

    /// How many of 200 steps change a value's case, if as many set it to zero.
    fn case_steps(mut agenda: Agenda) -> usize {
        for (variant, kind) in (0..200).flat_map(|variant| [(variant, CASE), (variant, ZERO)]) {
            agenda.add(Step { of: 0, kind, place: None, variant }, Tier::First, 0);
        }
        let chosen = (0..200).filter_map(|index| {
            let bytes = crate::generate::bytes(1, index);
            agenda.choose(&mut Choices(&mut Unstructured::new(&bytes)))
        });
        chosen.filter(|(step, _)| step.kind == CASE).count()
    }

    #[test]
    fn the_mutation_that_has_paid_is_taken_more_often_also_in_the_next_run() {
        assert!((80..120).contains(&case_steps(Agenda::new(&[]))));
        let mut agenda = Agenda::new(&[]);
        for index in 0..400 {
            agenda.reward(CASE, index % 4 == 0);
            agenda.reward(ZERO, false);
        }
        assert!(case_steps(Agenda::new(&agenda.payoffs())) > 150);
        assert!(case_steps(agenda) > 180);
    }
}
