//! What one world says about one instance of a resource.

use crate::AttributePath;
use crate::worlds::Pick;
use permadiff_ecs::input::Definition;
use permadiff_hcl::tree::Place;
use serde_json::Value;

pub(super) enum Finding {
    Definition { definition: Box<Definition>, body: Value, notes: Vec<String> },
    Recurring { address: String, path: AttributePath, function: String, place: Place },
    Undecided { address: String, reason: String, is_refused: bool, is_of_the_values: bool },
}

impl Finding {
    /// Whether this may be nothing but the effect of having guessed `pick`.
    pub(super) fn may_come_from(&self, pick: &Pick) -> bool {
        match self {
            Self::Undecided { is_refused: true, .. } => pick.is_blank(),
            Self::Undecided { is_of_the_values: true, .. } => {
                pick.is_blank() || *pick == Pick::Other
            }
            _ => false,
        }
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Definition { definition: a, .. }, Self::Definition { definition: b, .. }) => {
                (&a.name, &a.task, &a.sensitive) == (&b.name, &b.task, &b.sensitive)
            }
            (
                Self::Recurring { address, path, place, .. },
                Self::Recurring { address: a, path: p, place: at, .. },
            ) => (address, path, place) == (a, p, at),
            (
                Self::Undecided { address, reason, .. },
                Self::Undecided { address: a, reason: r, .. },
            ) => (address, reason) == (a, r),
            _ => false,
        }
    }
}
