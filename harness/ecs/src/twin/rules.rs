//! Which rules are in force, and which answers to open questions are assumed.

use super::{Answer, Confidence, Effect, Rule, all_rules, answers};

/// One way in which ECS might behave. The default has every rule on and assumes no other answer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rules {
    off: Positions,
    assumed: Positions,
}

impl Rules {
    /// These rules with one switched off. An id that [`rule`](super::rule()) does not know changes
    /// nothing.
    #[must_use]
    pub fn without(&self, id: &str) -> Self {
        self.switch_off(|rule| rule.id == id)
    }

    /// These rules without the unsure ones that change what is stored.
    pub(super) fn sure_only(&self) -> Self {
        self.switch_off(|rule| {
            rule.confidence == Confidence::Unsure && rule.effect() == Effect::Rewrites
        })
    }

    /// These rules without the refusals that nobody has seen ECS make. The documentation states
    /// limits that ECS does not enforce, so a user's own definition is not held to them.
    #[must_use]
    pub fn lenient(&self) -> Self {
        self.switch_off(|rule| {
            rule.confidence < Confidence::Recorded && rule.effect() == Effect::Refuses
        })
    }

    /// These rules as they would be if `answer` were the truth.
    pub(crate) fn assuming(&self, answer: &Answer) -> Self {
        let assumed = self.assumed.with(answers().map(|other| other.id == answer.id));
        Self { assumed, ..self.switch_off(|rule| answer.overrules() == Some(rule.id)) }
    }

    pub fn has(&self, id: &str) -> bool {
        self.active().any(|rule| rule.id == id)
    }

    pub(super) fn active(&self) -> impl Iterator<Item = &'static Rule> + use<> {
        let off = self.off;
        all_rules().enumerate().filter(move |&(at, _)| !off.has(at)).map(|(_, rule)| rule)
    }

    pub(super) fn assumed(&self) -> impl Iterator<Item = &'static Answer> + use<> {
        let assumed = self.assumed;
        let candidates = answers().take(assumed.end());
        candidates.enumerate().filter(move |&(at, _)| assumed.has(at)).map(|(_, answer)| answer)
    }

    fn switch_off(&self, chosen: impl Fn(&Rule) -> bool) -> Self {
        Self { off: self.off.with(all_rules().map(chosen)), assumed: self.assumed }
    }
}

/// A set of positions in the list of rules, or of answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Positions(u128);

impl Positions {
    fn with(self, chosen: impl Iterator<Item = bool>) -> Self {
        Self(chosen.enumerate().fold(self.0, |bits, (at, on)| bits | u128::from(on) << at))
    }

    fn has(self, at: usize) -> bool {
        self.0 >> at & 1 == 1
    }

    /// One past the last position.
    fn end(self) -> usize {
        (u128::BITS - self.0.leading_zeros()) as usize
    }
}
