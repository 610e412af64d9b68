//! Which steps one case takes. Every step costs the provider time, and some rarely tell anything.

use super::{Campaign, Input};
use crate::law::Law;

/// The laws that take an apply's steps over again, and between them cost more than it did.
const COSTLY: [Law; 3] = [Law::Imports, Law::Fixpoint, Law::Idempotent];

/// Among so many cases at the start of a run, every law judges those that are drawn at random, so
/// that a short run checks them all.
const FIRST_CASES: u64 = 32;

/// Which of Terraform's calls the provider gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Calls {
    All,
    /// See [`Driver::skip_redundant_calls`](crate::Driver::skip_redundant_calls).
    WithoutRedundant,
    /// See [`Driver::cut_corners`](crate::Driver::cut_corners).
    Fewest,
}

#[derive(Clone, Copy)]
pub(super) struct Sampling {
    pub(super) calls: Calls,
    /// Whether an edit is applied, and not only planned.
    pub(super) applies_edit: bool,
    skips_costly_laws: bool,
}

impl Sampling {
    /// The steps for `input`. `roll` is a random byte of its own.
    pub(super) fn of(campaign: &Campaign, input: Input, is_swept: bool, roll: u8) -> Self {
        let index = match input {
            // Generated cases on a twin are so many that what one leaves out, another takes.
            Input::Seeded { index, .. } if campaign.target.twin().is_some() => index,
            _ => {
                return Self {
                    calls: Calls::All,
                    applies_edit: roll % 4 == 1,
                    skips_costly_laws: false,
                };
            }
        };
        let laws = campaign.laws;
        let is_thorough = roll % 32 == 1;
        let is_first = index < FIRST_CASES && !is_swept;
        let is_costly_turn = roll.is_multiple_of(if is_swept { 9 } else { 3 });
        let has_cheaper_law = laws.iter().any(|law| !COSTLY.contains(law));
        let skips_costly_laws = has_cheaper_law && !(is_thorough || is_first || is_costly_turn);
        // The other laws compare states and planned values, which must then be the real ones.
        let needs_real_state = laws
            .iter()
            .any(|law| *law == Law::Upgrades || COSTLY.contains(law) && !skips_costly_laws);
        let applies_edit = is_thorough || laws != [Law::Converges] && roll % 8 == 1;
        let calls = if is_thorough {
            Calls::All
        } else if is_swept || is_first || needs_real_state || applies_edit {
            Calls::WithoutRedundant
        } else {
            Calls::Fewest
        };
        Self { calls, applies_edit, skips_costly_laws }
    }

    /// The same steps, with no corner cut.
    pub(super) fn carefully(self) -> Self {
        if self.calls == Calls::Fewest {
            Self { calls: Calls::WithoutRedundant, ..self }
        } else {
            self
        }
    }

    pub(super) fn covers(self, law: Law) -> bool {
        !(self.skips_costly_laws && COSTLY.contains(&law))
    }
}
