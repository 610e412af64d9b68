//! Choices drawn from a fuzzer's bytes. With no bytes left, each takes its first outcome.

use arbitrary::Unstructured;

pub(super) struct Dice<'a, 'data>(pub(super) &'a mut Unstructured<'data>);

impl Dice<'_, '_> {
    /// A number under `bound`, or 0 where there is none.
    pub(super) fn below(&mut self, bound: usize) -> usize {
        self.0.choose_index(bound).unwrap_or(0)
    }

    pub(super) fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) + 1 == odds
    }

    /// One of `choices`, which is a table and never empty.
    pub(super) fn pick<'t, T>(&mut self, choices: &'t [T]) -> &'t T {
        &choices[self.below(choices.len())]
    }

    /// One of `choices`, if there are any.
    pub(super) fn any<T>(&mut self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        self.distinct(choices.into_iter().collect(), 1).pop()
    }

    /// One of `choices`, each as often as the weight before it, if there are any.
    pub(super) fn weighted<'t, T: 't>(
        &mut self,
        mut choices: impl Iterator<Item = &'t (usize, T)> + Clone,
    ) -> Option<&'t T> {
        let mut left = self.below(choices.clone().map(|(weight, _)| weight).sum());
        let is_hit =
            |(weight, _): &&(usize, T)| left.checked_sub(*weight).map(|rest| left = rest).is_none();
        choices.find(is_hit).map(|(_, choice)| choice)
    }

    /// Up to `count` of `choices`, in any order.
    pub(super) fn distinct<T>(&mut self, mut choices: Vec<T>, count: usize) -> Vec<T> {
        (0..count.min(choices.len())).map(|_| choices.remove(self.below(choices.len()))).collect()
    }

    pub(super) fn shuffled<T>(&mut self, items: Vec<T>) -> Vec<T> {
        self.distinct(items, usize::MAX)
    }
}
