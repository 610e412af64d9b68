//! Which steps one case takes. Every step costs the provider time, and some rarely tell anything.

use super::{Campaign, Input};
use crate::law::Law;

/// The laws that take an apply's steps over again, and between them cost more than it did.
const COSTLY: [Law; 3] = [Law::Imports, Law::Fixpoint, Law::Idempotent];

/// So many cases at the start of a run are judged by every law, so that a short run checks them all.
const FIRST_CASES: u64 = 32;

#[derive(Clone, Copy)]
pub(super) struct Sampling {
    pub(super) skips_redundant_calls: bool,
    /// Whether an edit is applied, and not only planned.
    pub(super) applies_edit: bool,
    skips_costly_laws: bool,
}

impl Sampling {
    /// The steps for `input`. `roll` is a random byte of its own.
    pub(super) fn of(campaign: &Campaign, input: Input, roll: u8) -> Self {
        match input {
            // Generated cases on a twin are so many that what one leaves out, another takes.
            Input::Seeded { index, .. } if campaign.target.twin().is_some() => {
                let is_thorough = roll % 32 == 1;
                let has_cheaper_law = campaign.laws.iter().any(|law| !COSTLY.contains(law));
                let takes_all = is_thorough || index < FIRST_CASES || roll.is_multiple_of(3);
                let skips_costly_laws = has_cheaper_law && !takes_all;
                Self {
                    skips_redundant_calls: !is_thorough,
                    applies_edit: is_thorough,
                    skips_costly_laws,
                }
            }
            _ => Self {
                skips_redundant_calls: false,
                applies_edit: roll % 4 == 1,
                skips_costly_laws: false,
            },
        }
    }

    pub(super) fn covers(self, law: Law) -> bool {
        !(self.skips_costly_laws && COSTLY.contains(&law))
    }
}
