//! Plans, and the judgements that Terraform makes of them.

use crate::state::Memo;
use crate::{AttributePath, State, Step, Value};

/// Whose way of planning to follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Planner {
    /// Terraform's and OpenTofu's.
    #[default]
    Core,
    /// That of Pulumi's bridge before its PlanState strategy, which proposed the bare configuration
    /// with the prior `id`. This imitates that one difference and is not Pulumi.
    PulumiClassic,
}

/// What applying a plan would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Nothing: the plan is empty.
    NoOp,
    /// Create the resource.
    Create,
    /// Change it in place.
    Update,
    /// Destroy it, then create it.
    Replace,
}

/// A planned change to one resource.
#[derive(Clone, Debug)]
pub struct Plan {
    /// What applying it would do.
    pub action: Action,
    /// The state that it starts from.
    pub prior: Option<State>,
    /// The value after apply, as Terraform would print it.
    pub planned: Value,
    /// The value that was compared with the prior state. It differs from `planned` only in a
    /// replacement, which is then planned again from nothing.
    pub compared: Value,
    /// The changed attributes that force a replacement.
    pub replace_paths: Vec<AttributePath>,
    pub(crate) config: Value,
    pub(crate) memo: Memo,
}

impl Plan {
    /// Whether Terraform would say "No changes".
    pub fn is_empty(&self) -> bool {
        self.action == Action::NoOp
    }
}

/// The action, and those of the provider's replace paths whose value has changed.
pub(crate) fn decide(
    prior: &Value,
    planned: &Value,
    mut paths: Vec<AttributePath>,
) -> (Action, Vec<AttributePath>) {
    if *prior == Value::Null {
        return (Action::Create, Vec::new());
    }
    // A prior state holds no unknowns, so an unknown in the plan always counts as a change.
    paths.retain(|path| {
        prior.at(path).unwrap_or(&Value::Null) != planned.at(path).unwrap_or(&Value::Null)
    });
    // Providers list them in the order of a Go map, which changes from call to call.
    paths.sort();
    paths.dedup();
    let action = match paths.as_slice() {
        _ if prior == planned => Action::NoOp,
        [] => Action::Update,
        _ => Action::Replace,
    };
    (action, paths)
}

/// The first place where an applied value breaks what the plan promised.
pub(crate) fn broken_promise(planned: &Value, applied: &Value) -> Option<AttributePath> {
    let inside = |step: Step, planned, applied| {
        let mut path = broken_promise(planned, applied)?;
        path.0.insert(0, step);
        Some(path)
    };
    match (planned, applied) {
        (Value::Unknown, _) => None,
        (Value::Dynamic(_, planned), Value::Dynamic(_, applied)) => {
            broken_promise(planned, applied)
        }
        (Value::Object(members), Value::Object(_)) => members
            .iter()
            .find_map(|(name, it)| inside(Step::Attribute(name.clone()), it, applied.member(name))),
        (Value::Map(old), Value::Map(new)) if old.keys().eq(new.keys()) => {
            old.iter().find_map(|(key, it)| inside(Step::Key(key.clone()), it, applied.member(key)))
        }
        (Value::List(old), Value::List(new)) if old.len() == new.len() => {
            let mut pairs = old.iter().zip(new).enumerate();
            pairs.find_map(|(index, (old, new))| inside(Step::Index(index), old, new))
        }
        // Nothing says which applied element an element with unknowns became.
        (Value::Set(_), Value::Set(_)) if !planned.is_known() => None,
        _ => (planned != applied).then(AttributePath::default),
    }
}
