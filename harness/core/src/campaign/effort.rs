//! How much work one case gets. Every step costs the provider time, and some rarely tell anything.

use super::{Campaign, Input};
use crate::lab::Ground;
use crate::law::Law;

/// The laws that take an apply's steps over again, and between them cost more than it did.
const COSTLY: [Law; 3] = [Law::Imports, Law::Fixpoint, Law::Idempotent];

/// So many cases at the start of a run are judged by every law, so that a short run checks them all.
const FIRST_CASES: u64 = 32;

/// The steps that a case takes beyond its apply, refresh and plans.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// Whether its subject may [hasten](crate::lab::Subject::hasten).
    pub(super) is_hasty: bool,
    /// Whether an edit is applied, and not only planned.
    pub(super) applies_edit: bool,
    skips_costly_laws: bool,
}

impl Effort {
    /// The effort for `input`, which has drawn `lot`.
    pub(super) fn of(campaign: &Campaign, input: Input, lot: u8) -> Self {
        match (input, campaign.lab.ground()) {
            // Only these come in numbers that make up for what each leaves out.
            (Input::Seeded { index, .. }, Ground::Twin) => {
                let is_thorough = lot % 32 == 1;
                let has_cheaper_law = campaign.laws.iter().any(|law| !COSTLY.contains(law));
                let takes_all = is_thorough || index < FIRST_CASES || lot.is_multiple_of(3);
                let skips_costly_laws = has_cheaper_law && !takes_all;
                Self { is_hasty: !is_thorough, applies_edit: is_thorough, skips_costly_laws }
            }
            _ => Self { is_hasty: false, applies_edit: lot % 4 == 1, skips_costly_laws: false },
        }
    }

    /// Whether the case is to be judged by `law`, which is selected.
    pub(super) fn covers(self, law: Law) -> bool {
        !(self.skips_costly_laws && COSTLY.contains(&law))
    }
}
