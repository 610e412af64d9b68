//! Plans, and the judgements that Terraform makes of them.

use crate::state::Opaque;
use crate::{AttributePath, Block, Problem, State, Value, ValueError};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Planner {
    /// Terraform's and OpenTofu's.
    #[default]
    Core,
    /// That of Pulumi's bridge before its PlanState strategy, which proposed the bare configuration
    /// with the prior `id`. This imitates that one difference and is not Pulumi.
    PulumiClassic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    NoOp,
    Create,
    Update,
    /// Destroy it, then create it.
    Replace,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub action: Action,
    pub prior: Option<State>,
    /// The value after apply, as Terraform would print it.
    pub planned: Value,
    /// The value that was compared with the prior state. It differs from `planned` only in a
    /// replacement, which is then planned again from nothing.
    pub compared: Value,
    /// The attributes that force a replacement.
    pub replace_paths: Vec<AttributePath>,
    /// Whether the provider uses the legacy SDK, which cannot tell null from empty.
    pub legacy_type_system: bool,
    pub(crate) config: Value,
    /// `planned` as it came, which alone holds the refinements of its unknowns.
    pub(crate) msgpack: Vec<u8>,
    pub(crate) opaque: Opaque,
}

impl Plan {
    /// Whether Terraform would say "No changes".
    pub fn is_empty(&self) -> bool {
        self.action == Action::NoOp
    }
}

/// The action, and those of the provider's replace paths that count.
pub(crate) fn decide(
    block: &Block,
    prior: &Value,
    planned: &Value,
    requested: Vec<AttributePath>,
) -> Result<(Action, Vec<AttributePath>), ValueError> {
    if prior.is_null() {
        return Ok((Action::Create, Vec::new()));
    }
    let mut paths = Vec::new();
    for path in requested {
        let (old, new) = match (prior.at(&path), planned.at(&path)) {
            (None, None) => {
                let problem = Problem::Expected("a value here, since it forces a replacement");
                return Err(ValueError { path, problem });
            }
            (old, new) => (old.unwrap_or(&Value::Null), new.unwrap_or(&Value::Null)),
        };
        // A prior state holds no unknowns, so an unknown in the plan always counts as a change.
        let has_changed = old != new && !(old.is_null() && new.is_null());
        // A write-only value is null on both sides, so the provider's word is taken for it.
        if has_changed || block.is_write_only(&path) {
            paths.push(path);
        }
    }
    // Providers list them in the order of a Go map, which changes from call to call.
    paths.sort();
    paths.dedup();
    let action = if !paths.is_empty() {
        Action::Replace
    } else if prior == planned {
        Action::NoOp
    } else {
        Action::Update
    };
    Ok((action, paths))
}
