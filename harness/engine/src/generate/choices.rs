//! Choices drawn from a fuzzer's bytes. With no bytes left, each takes its first outcome.

use arbitrary::Unstructured;

pub struct Choices<'a, 'data>(pub &'a mut Unstructured<'data>);

impl Choices<'_, '_> {
    /// A number under `bound`, or 0 where there is none.
    pub fn below(&mut self, bound: usize) -> usize {
        self.0.choose_index(bound).unwrap_or(0)
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) + 1 == odds
    }

    /// One of `options`, which is a table and never empty.
    pub fn pick<'t, T>(&mut self, options: &'t [T]) -> &'t T {
        &options[self.below(options.len())]
    }

    /// One of `options`, if there are any.
    pub fn any<T>(&mut self, options: impl IntoIterator<Item = T>) -> Option<T> {
        self.distinct(options.into_iter().collect(), 1).pop()
    }

    /// One of `options`, each as often as the weight before it, if there are any.
    pub fn weighted<'t, T: 't>(
        &mut self,
        options: impl Iterator<Item = &'t (usize, T)> + Clone,
    ) -> Option<&'t T> {
        let mut left = self.below(options.clone().map(|(weight, _)| weight).sum());
        for (weight, option) in options {
            if left < *weight {
                return Some(option);
            }
            left -= weight;
        }
        None
    }

    /// Up to `count` of `options`, in any order.
    pub fn distinct<T>(&mut self, mut options: Vec<T>, count: usize) -> Vec<T> {
        (0..count.min(options.len())).map(|_| options.remove(self.below(options.len()))).collect()
    }

    pub fn shuffled<T>(&mut self, items: Vec<T>) -> Vec<T> {
        self.distinct(items, usize::MAX)
    }
}
