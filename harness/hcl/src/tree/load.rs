//! Follows module calls to folders on this machine. Nothing is downloaded.

use super::Tree;
use super::block::Block;
use super::file::File;
use super::folder::{Dialect, join};
use super::module::{Module, ModuleId};
use crate::text::Problem;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

const MAX_CALL_DEPTH: usize = 64;

/// An entry of the `modules.json` that `init` writes.
struct Record {
    folder: PathBuf,
    is_local: bool,
}

struct Loader {
    dialect: Dialect,
    records: Result<BTreeMap<String, Record>, Problem>,
    tree: Tree,
    /// By the folder's canonical path, so that each is read once.
    read: HashMap<PathBuf, Result<ModuleId, Problem>>,
    /// The modules whose calls are being followed.
    callers: Vec<ModuleId>,
}

pub(super) fn tree(folder: &Path, dialect: Dialect, data_dir: &Path) -> Result<Tree, Problem> {
    let mut loader = Loader {
        dialect,
        records: records(folder, data_dir),
        tree: Tree {
            modules: Vec::new(),
            installed: HashMap::new(),
            data_dir: data_dir.to_owned(),
            targets: Default::default(),
            uses: Default::default(),
        },
        read: HashMap::new(),
        callers: Vec::new(),
    };
    loader.module(&join(folder, ""), "", false)?;
    loader.other_copies();
    Ok(loader.tree)
}

pub(super) fn child_key(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.to_owned() } else { format!("{parent}.{name}") }
}

impl Loader {
    fn module(
        &mut self,
        folder: &Path,
        key: &str,
        is_downloaded: bool,
    ) -> Result<ModuleId, Problem> {
        let problem = |cause: String| Problem::new(cause).in_file(folder.display());
        let canonical = folder.canonicalize().map_err(|error| problem(error.to_string()))?;
        match self.read.get(&canonical) {
            Some(Ok(id)) if self.callers.contains(id) => {
                return Err(problem("this module calls itself".into()));
            }
            Some(known) => return known.clone(),
            None if self.callers.len() > MAX_CALL_DEPTH => {
                return Err(problem(format!("module calls nest more than {MAX_CALL_DEPTH} deep")));
            }
            None => {}
        }
        let id = ModuleId(self.tree.modules.len());
        let module = Module::read(folder, self.dialect);
        self.read.insert(canonical, module.as_ref().map(|_| id).map_err(Problem::clone));
        let mut module = Module { is_downloaded, ..module? };
        let mut calls = std::mem::take(&mut module.calls);
        self.tree.modules.push(module);
        self.callers.push(id);
        for (name, call) in &mut calls {
            call.module = self.call(id, &call.block, &child_key(key, name));
        }
        self.callers.pop();
        self.tree.modules[id.0].calls = calls;
        Ok(id)
    }

    fn call(&mut self, caller: ModuleId, block: &Block, key: &str) -> Result<ModuleId, Problem> {
        let caller = &self.tree.modules[caller.0];
        let (folder, is_local) = match block.string("source") {
            Some(source) if is_local(source) => {
                (join(&caller.folder, source.replace('\\', "/")), true)
            }
            None if block.attribute("source").is_none() => {
                return Err(block.place().problem("this module call has no `source`"));
            }
            _ => match self.records.as_ref().map_err(Problem::clone)?.get(key) {
                Some(record) if record.folder.is_dir() => (record.folder.clone(), record.is_local),
                _ => {
                    let cause = format!("module.{} is not installed", block.labels[0]);
                    return Err(block
                        .place()
                        .problem(cause)
                        .help("run `tofu get` or `terraform get`"));
                }
            },
        };
        if !folder.is_dir() {
            return Err(block.place().problem(format!("there is no folder {}", folder.display())));
        }
        self.module(&folder, key, caller.is_downloaded || !is_local)
    }

    /// A module that is called twice has two copies of each module that it downloads.
    fn other_copies(&mut self) {
        let records = self.records.iter().flatten().filter(|(_, record)| !record.is_local);
        let copies: Vec<_> = records.map(|(key, it)| (key.clone(), it.folder.clone())).collect();
        for (key, folder) in copies {
            let mut names = key.split('.');
            let name = names.next_back().unwrap_or_default();
            // `init` keeps the records of calls that have since been removed or changed.
            let call = self.tree.module_at(names).and_then(|caller| caller.calls.get(name));
            if call.is_some_and(|call| !call.block.string("source").is_some_and(is_local)) {
                let module = self.module(&folder, &key, true);
                self.tree.installed.insert(key, module);
            }
        }
    }
}

fn is_local(source: &str) -> bool {
    matches!(source.split(['/', '\\']).next(), Some("." | ".."))
}

fn records(root: &Path, data_dir: &Path) -> Result<BTreeMap<String, Record>, Problem> {
    let path = join(data_dir, "modules/modules.json");
    if !path.exists() {
        return Ok(BTreeMap::new());
    }
    let manifest: serde_json::Value = serde_json::from_str(File::read(&path)?.text())
        .map_err(|error| Problem::new(error.to_string()).in_file(path.display()))?;
    let record = |entry: &serde_json::Value| {
        let folder = join(root, entry["Dir"].as_str()?);
        let is_local = entry["Source"].as_str().is_some_and(is_local);
        Some((entry["Key"].as_str()?.to_owned(), Record { folder, is_local }))
    };
    Ok(manifest["Modules"].as_array().into_iter().flatten().filter_map(record).collect())
}
