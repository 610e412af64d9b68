//! How often each local and each file is used, since an edit to one reaches all its users.

use super::Tree;
use super::address::step;
use super::block::Block;
use super::module::{Module, ModuleId};
use super::node::Node;
use super::reference::{FilePath, Reference};
use crate::step::Step;
use hcl_edit::expr::{FuncCall, Traversal};
use hcl_edit::template::Element;
use hcl_edit::visit::{Visit, visit_func_call, visit_traversal};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

#[derive(Debug, Default)]
pub(super) struct Uses {
    /// For each module, the references by their leading literal steps.
    names: Vec<BTreeMap<Vec<Step>, usize>>,
    /// By canonical path.
    files: HashMap<PathBuf, usize>,
    /// How the computed paths end. Each may be that of any file which ends so.
    endings: BTreeSet<String>,
}

impl Tree {
    /// Whether something other than this reference, which is written in `module`, uses its target.
    pub(crate) fn is_shared(&self, module: ModuleId, reference: &Reference) -> bool {
        let uses = self.uses.get_or_init(|| Uses::of(self));
        let keys = |names: &[&str]| names.iter().map(|it| Step::Key((*it).to_owned())).collect();
        let steps: Vec<Step> = match reference {
            Reference::Local(name, steps) => [keys(&["local", name]), steps.clone()].concat(),
            Reference::Rendered(name) => keys(&["data", "template_file", name]),
            Reference::Variable(..) => return true,
            Reference::File(path, _) => {
                let path = path.resolve(&self.root().folder, &self.modules[module.0].folder);
                let name = path.to_string_lossy();
                return uses.files.get(&canonical(&path)).is_some_and(|count| *count > 1)
                    || name.char_indices().any(|(at, _)| uses.endings.contains(&name[at..]));
            }
        };
        let names = &uses.names[module.0];
        let around = (1..steps.len()).filter_map(|length| names.get(&steps[..length]));
        let within = names.range(steps.clone()..).take_while(|(used, _)| used.starts_with(&steps));
        around.chain(within.map(|(_, count)| count)).take(2).sum::<usize>() > 1
    }

    /// Whether `init` would overwrite the file that holds `node`.
    pub(crate) fn is_downloaded(&self, node: &Node) -> bool {
        let path = canonical(node.origin.file.path());
        let is_in_data_dir = path.starts_with(canonical(&self.data_dir))
            && !canonical(&self.root().folder).starts_with(canonical(&self.data_dir));
        self.modules[node.origin.module.0].is_downloaded
            || is_in_data_dir
            || path.iter().any(|name| name == ".terraform")
    }
}

pub(crate) fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

impl Uses {
    fn of(tree: &Tree) -> Self {
        let mut uses = Self::default();
        for module in &tree.modules {
            let mut counter = Counter::default();
            module.blocks().for_each(|block| counter.block(block));
            module.locals.values().for_each(|local| counter.visit_expr(&local.value));
            for (path, count) in counter.paths {
                let path = canonical(&path.resolve(&tree.root().folder, &module.folder));
                *uses.files.entry(path).or_default() += count;
            }
            uses.names.push(counter.names);
            uses.endings.append(&mut counter.endings);
        }
        uses
    }
}

impl Module {
    fn blocks(&self) -> impl Iterator<Item = &Block> {
        let resources = [&self.resources, &self.data_sources, &self.ephemerals];
        let named = resources.into_iter().chain([&self.variables, &self.outputs, &self.providers]);
        let calls = self.calls.values().map(|call| &call.block);
        named.flat_map(BTreeMap::values).chain(calls).chain(&self.settings).chain(&self.others)
    }
}

#[derive(Default)]
struct Counter {
    names: BTreeMap<Vec<Step>, usize>,
    paths: HashMap<FilePath, usize>,
    endings: BTreeSet<String>,
}

impl Counter {
    fn block(&mut self, block: &Block) {
        block.attributes.iter().for_each(|attribute| self.visit_expr(&attribute.value));
        block.blocks.iter().for_each(|nested| self.block(nested));
    }
}

impl Visit for Counter {
    fn visit_traversal(&mut self, traversal: &Traversal) {
        if let Some(root @ ("local" | "data")) = traversal.expr.as_variable().map(|it| it.as_str())
        {
            let steps = traversal.operators.iter().map_while(|operator| step(operator.value()));
            let name = std::iter::once(Step::Key(root.to_owned())).chain(steps).collect();
            *self.names.entry(name).or_default() += 1;
        }
        visit_traversal(self, traversal);
    }

    fn visit_func_call(&mut self, call: &FuncCall) {
        let name = call.name.name.as_str();
        let reads = name == "templatefile" || name.starts_with("file");
        if reads
            && !matches!(name, "fileexists" | "fileset")
            && let Some(argument) = call.args.get(0)
        {
            let last = argument.as_string_template().and_then(|parts| parts.iter().last());
            match (FilePath::of(argument), last) {
                (Some(path), _) => *self.paths.entry(path).or_default() += 1,
                (None, Some(Element::Literal(ending))) => {
                    self.endings.insert(ending.as_str().to_owned());
                }
                (None, _) => {}
            }
        }
        visit_func_call(self, call);
    }
}
