//! The static model of a Terraform folder and of the modules that it calls. Nothing is evaluated.

mod address;
mod block;
mod document;
mod file;
mod folder;
pub(crate) mod follow;
mod json_syntax;
pub(crate) mod leaves;
mod lifecycle;
mod load;
mod locate;
mod module;
pub(crate) mod node;
mod overrides;
pub(crate) mod pairing;
pub(crate) mod reference;
pub(crate) mod string;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod uses;

pub use address::{Address, Mode, ModuleStep};
pub use block::{Attribute, Block};
pub use file::{File, Place};
pub use folder::Dialect;
pub use lifecycle::{IgnoreChanges, Trigger};
pub use module::{Module, ModuleCall, ModuleId, Requirement};

use crate::text::Problem;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

#[derive(Debug)]
pub struct Tree {
    /// One for each folder. The root module is the first.
    modules: Vec<Module>,
    /// What `init` installed, by the names of the calls that lead to it, joined with dots.
    installed: HashMap<String, Result<ModuleId, Problem>>,
    data_dir: PathBuf,
    targets: follow::Targets,
    uses: OnceLock<uses::Uses>,
}

impl Tree {
    /// Reads the root module in `folder`, and all that it calls. A called module that cannot be
    /// read is no error: see [`ModuleCall::module`]. Heeds `TF_DATA_DIR`.
    pub fn load(folder: impl AsRef<Path>, dialect: Dialect) -> Result<Self, Problem> {
        let data_dir = std::env::var_os("TF_DATA_DIR").filter(|name| !name.is_empty());
        let data_dir = data_dir.map_or_else(|| PathBuf::from(".terraform"), PathBuf::from);
        Self::load_with_data_dir(folder.as_ref(), dialect, &data_dir)
    }

    /// Like [`Self::load`]. A relative `data_dir` starts at `folder`.
    pub fn load_with_data_dir(
        folder: &Path,
        dialect: Dialect,
        data_dir: &Path,
    ) -> Result<Self, Problem> {
        load::tree(folder, dialect, &folder.join(data_dir))
    }

    pub fn root(&self) -> &Module {
        &self.modules[0]
    }

    /// Each module once, however often it is called. The root module is the first.
    pub fn modules(&self) -> &[Module] {
        &self.modules
    }

    /// The module of a call in this tree, or why it cannot be had. Calls never form a cycle, but
    /// the number of paths through them can be exponential.
    pub fn called<'a>(&'a self, call: &'a ModuleCall) -> Result<&'a Module, &'a Problem> {
        call.module.as_ref().map(|id| &self.modules[id.0])
    }

    /// The module that the calls with these names lead to, from the root module.
    pub fn module_at<'a>(&self, calls: impl IntoIterator<Item = &'a str>) -> Option<&Module> {
        self.walk(calls).1.map(|id| &self.modules[id.0])
    }

    /// The calls with these names, each with the module that it is written in, and the module
    /// that they lead to. They end with the first whose module cannot be had.
    fn walk<'a>(
        &self,
        names: impl IntoIterator<Item = &'a str>,
    ) -> (Vec<(ModuleId, &Block)>, Option<ModuleId>) {
        let (mut calls, mut id, mut key) = (Vec::new(), ModuleId(0), String::new());
        for name in names {
            let Some(call) = self.modules[id.0].calls.get(name) else { return (Vec::new(), None) };
            calls.push((id, &call.block));
            key = load::child_key(&key, name);
            // `init` downloads a copy for each path that leads to a call.
            let Ok(next) = self.installed.get(&key).unwrap_or(&call.module) else {
                return (calls, None);
            };
            id = *next;
        }
        (calls, Some(id))
    }

    /// The module that declares the resource at `address`.
    pub fn module_of(&self, address: &Address) -> Option<&Module> {
        self.module_at(address.modules.iter().map(|step| step.name.as_str()))
    }

    /// The `resource`, `data` or `ephemeral` block of which `address` is an instance.
    pub fn resource(&self, address: &Address) -> Option<&Block> {
        self.module_of(address)?.resource(address.mode, &address.type_name, &address.name)
    }

    /// The folders of all modules but the root module.
    pub fn called_folders(&self) -> impl Iterator<Item = &Path> {
        self.modules[1..].iter().map(|module| module.folder.as_path())
    }

    /// The calls whose module cannot be had, each with the reason.
    pub fn missing_modules(&self) -> impl Iterator<Item = (&ModuleCall, &Problem)> {
        let calls = self.modules.iter().flat_map(|module| module.calls.values());
        calls.filter_map(|call| Some((call, call.module.as_ref().err()?)))
    }

    /// Every version constraint that a module puts on a provider, such as `hashicorp/aws`. The
    /// two public registries count as one.
    pub fn version_constraints(&self, source: &str) -> Vec<(&str, Place)> {
        self.modules.iter().flat_map(|module| module.version_constraints(source)).collect()
    }
}
