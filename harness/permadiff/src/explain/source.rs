//! A resource's block in the user's files, which say what a plan does not.

use super::keys::{Keys, Places};
use crate::format::resource::Origin;
use permadiff_engine::path::{Path, Step};
use permadiff_folder::impure_calls;
use permadiff_hcl::tree::{Block, IgnoreChanges};
use permadiff_hcl::{self as hcl, Address, Tree};
use serde_json::Value;

#[derive(Clone)]
pub(crate) struct Source<'a> {
    pub(crate) tree: &'a Tree,
    pub(crate) address: Address,
    block: &'a Block,
}

/// A call of a function that gives a new value on every run.
pub(super) struct Call {
    /// The value that it reaches.
    pub(super) keys: Keys,
    /// Whether it does so whatever the conditions on the way are.
    pub(super) is_certain: bool,
    function: String,
    location: String,
}

impl<'a> Source<'a> {
    pub(crate) fn of(tree: Option<&'a Tree>, address: &str) -> Option<Self> {
        let (tree, address) = (tree?, Address::parse(address).ok()?);
        Some(Self { tree, block: tree.resource(&address)?, address })
    }

    pub(crate) fn location(&self) -> String {
        self.block.place().to_string()
    }

    /// `FILE:LINE` of the value at `path` in `body`, or else of the nearest one around it.
    pub(crate) fn locate(&self, path: &Path, body: &Value) -> String {
        let place = self.tree.locate(&self.address, body, &hcl_steps(path));
        place.map_or_else(|| self.location(), |place| place.to_string())
    }

    /// Whether `ignore_changes` names the value at `path` in the body, or one around it.
    pub(crate) fn ignores(&self, path: &Path) -> bool {
        self.block.ignore_changes().covers(&hcl_steps(path))
    }

    pub(super) fn ignored(&self) -> Places {
        match self.block.ignore_changes() {
            IgnoreChanges::All => Places([Keys::new()].into()),
            IgnoreChanges::Paths(paths) => {
                // A place has no indices, so it would cover the other elements too.
                let is_first = |step: &hcl::Step| !matches!(step, hcl::Step::Index(1..));
                let paths = paths.iter().filter(|path| path.iter().all(is_first));
                Places(paths.map(|path| keys_of(path)).collect())
            }
        }
    }

    /// The addresses that `replace_triggered_by` names as a whole.
    pub(super) fn triggers(&self) -> Vec<String> {
        let own = self.address.to_string();
        let block = format!("{}.{}", self.address.type_name, self.address.name);
        let modules = &own[..own.rfind(&block).unwrap_or(0)];
        let whole = self.block.replace_triggers().into_iter().filter(|it| it.is_whole);
        whole.map(|it| format!("{modules}{}", it.resource)).collect()
    }

    pub(super) fn calls(&self) -> Vec<Call> {
        let calls = impure_calls(self.tree, &self.address).into_iter().map(|call| Call {
            keys: keys_of(&call.path.0),
            is_certain: call.is_certain,
            function: call.function,
            location: call.place.to_string(),
        });
        calls.collect()
    }
}

impl Call {
    pub(super) fn is_known_in_plan(&self) -> bool {
        self.function == "plantimestamp"
    }

    pub(super) fn makes_unknown(&self, keys: &[String]) -> bool {
        !self.is_known_in_plan() && (keys.starts_with(&self.keys) || self.keys.starts_with(keys))
    }

    pub(super) fn origin(&self) -> Origin {
        let (function, location) = (Some(self.function.clone()), Some(self.location.clone()));
        Origin::Function { function, location }
    }
}

fn keys_of(path: &[hcl::Step]) -> Keys {
    let key = |step: &hcl::Step| match step {
        hcl::Step::Key(key) => Some(key.clone()),
        hcl::Step::Index(_) => None,
    };
    path.iter().filter_map(key).collect()
}

fn hcl_steps(path: &Path) -> Vec<hcl::Step> {
    let in_hcl = |step: &Step| match step {
        Step::Key(key) => hcl::Step::Key(key.clone()),
        Step::Index(index) => hcl::Step::Index(*index),
    };
    path.0.iter().map(in_hcl).collect()
}
