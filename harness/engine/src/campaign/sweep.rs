//! The cases that a run takes before it relies on chance, and their order.

use crate::diff::{Difference, diff};
use crate::generate::{Generator, SweepCase};
use crate::schema::Schema;
use crate::{Twin, Variant};
use std::collections::HashSet;

/// One case in so many is drawn at random while the sweep lasts, so that a short run has large
/// cases too.
const RANDOM_EVERY: u64 = 16;

pub(super) struct Sweep {
    pub(super) seed: u64,
    cases: Vec<SweepCase>,
}

impl Sweep {
    /// A twin tells for free what the service changes in a case, and the provider must undo each
    /// such change. So the smallest case with each kind of change goes ahead of all others.
    pub(super) fn new(
        twin: &dyn Twin,
        schema: &Schema,
        generator: &dyn Generator,
        seed: u64,
    ) -> Self {
        let mut seen = HashSet::new();
        let mut shows_new_change = |case: &SweepCase| {
            let request = schema.canonical(&case.configuration);
            let Some(answer) = twin.answer(&request, Variant::Usual) else { return false };
            let mut kinds =
                diff(&request, &answer, schema).iter().map(Difference::kind).collect::<Vec<_>>();
            kinds.retain(|kind| !seen.contains(kind));
            // What the real service may refuse would give only an unsure finding.
            if kinds.is_empty() || !twin.doubts(&request).is_empty() {
                return false;
            }
            seen.extend(kinds);
            true
        };
        let mut cases = Vec::from_iter(generator.sweep(seed).into_iter().enumerate());
        cases.sort_by_cached_key(|(_, case)| case.configuration.to_string().len());
        let (mut first, mut others): (Vec<_>, Vec<_>) =
            cases.into_iter().partition(|(_, case)| shows_new_change(case));
        others.sort_by_key(|(position, _)| *position);
        first.extend(others);
        let cases = first.into_iter().map(|(_, case)| case).collect();
        Self { seed, cases }
    }

    /// Case `index` of the run, unless that one is drawn at random.
    pub(super) fn case(&self, index: u64) -> Option<&SweepCase> {
        if index.is_multiple_of(RANDOM_EVERY) {
            return None;
        }
        self.cases.get(usize::try_from(index - index / RANDOM_EVERY - 1).ok()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_case_of_a_sweep_has_one_index_and_the_other_indices_are_random() {
        let case = |number: u64| SweepCase { configuration: number.into(), edits: Vec::new() };
        let sweep = Sweep { seed: 0, cases: (0..40).map(case).collect() };
        let taken = (0..100).filter_map(|index| sweep.case(index)?.configuration.as_u64());
        assert_eq!(Vec::from_iter(taken), Vec::from_iter(0..40));
        assert!(sweep.case(0).is_none() && sweep.case(RANDOM_EVERY).is_none());
    }
}
