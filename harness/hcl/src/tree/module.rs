//! The declarations of one folder, with its override files merged in.

use super::address::Mode;
use super::block::{Attribute, Block};
use super::file::{File, Place};
use super::folder::{self, Dialect};
use super::overrides::merge;
use crate::resource::child;
use crate::step::Step;
use crate::text::Problem;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A position in [`super::Tree::modules`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleId(pub usize);

#[derive(Debug, Default)]
pub struct Module {
    pub folder: PathBuf,
    /// Whether `init` fetched it, or the package that holds it.
    pub is_downloaded: bool,
    pub files: Vec<Arc<File>>,
    pub variables: BTreeMap<String, Block>,
    pub locals: BTreeMap<String, Attribute>,
    pub outputs: BTreeMap<String, Block>,
    /// By `TYPE.NAME`, as are the next two.
    pub resources: BTreeMap<String, Block>,
    pub data_sources: BTreeMap<String, Block>,
    pub ephemerals: BTreeMap<String, Block>,
    pub calls: BTreeMap<String, ModuleCall>,
    /// By `NAME` or `NAME.ALIAS`.
    pub providers: BTreeMap<String, Block>,
    /// By the provider's local name.
    pub required_providers: BTreeMap<String, Requirement>,
    /// All `terraform` blocks as one, without `required_providers`.
    pub settings: Option<Block>,
    /// `moved`, `import`, `removed`, `check` and whatever else there is.
    pub others: Vec<Block>,
}

#[derive(Debug)]
pub struct ModuleCall {
    pub block: Block,
    /// The module, or why it cannot be had: it is not installed, does not parse or calls itself.
    pub module: Result<ModuleId, Problem>,
}

#[derive(Debug)]
pub struct Requirement {
    /// As written, or `hashicorp/NAME` if it is left out.
    pub source: String,
    pub version: Option<String>,
    pub attribute: Attribute,
}

impl Module {
    /// Reads one folder. Its calls are not followed yet.
    pub(super) fn read(folder: &Path, dialect: Dialect) -> Result<Self, Problem> {
        let mut module = Self { folder: folder.to_owned(), ..Self::default() };
        let mut calls = BTreeMap::new();
        for path in dialect.files(folder)? {
            let file = Arc::new(File::read(&path)?);
            for block in folder::parse(&file)? {
                module.add(block, folder::is_override(&path), &mut calls)?;
            }
            module.files.push(file);
        }
        for (name, block) in calls {
            let pending = Err(Problem::new("this module has not been read"));
            module.calls.insert(name, ModuleCall { block, module: pending });
        }
        Ok(module)
    }

    fn add(
        &mut self,
        block: Block,
        is_override: bool,
        calls: &mut BTreeMap<String, Block>,
    ) -> Result<(), Problem> {
        let (declared, labels) = match block.keyword.as_str() {
            "resource" => (&mut self.resources, 2),
            "data" => (&mut self.data_sources, 2),
            "ephemeral" => (&mut self.ephemerals, 2),
            "variable" => (&mut self.variables, 1),
            "output" => (&mut self.outputs, 1),
            "provider" => (&mut self.providers, 1),
            "module" => (calls, 1),
            "locals" => return self.add_locals(block, is_override),
            "terraform" => {
                self.add_settings(block, is_override);
                return Ok(());
            }
            _ => {
                self.others.push(block);
                return Ok(());
            }
        };
        let (keyword, mut name) = (&block.keyword, block.labels.join("."));
        if block.labels.len() != labels {
            let wanted = if labels == 2 { "a type and a name" } else { "a name" };
            return Err(block.place().problem(format!("a `{keyword}` block takes {wanted}")));
        }
        // A provider's default configuration always exists, if only as an empty one.
        let mut is_implied = keyword == "provider";
        if is_implied && let Some(alias) = block.string("alias") {
            (name, is_implied) = (format!("{name}.{alias}"), false);
        }
        match declared.get_mut(&name) {
            Some(original) if is_override => merge(original, block),
            Some(_) => {
                return Err(block.place().problem(format!("{keyword} {name} is declared twice")));
            }
            None if is_override && !is_implied => {
                let cause = format!("there is no {keyword} {name} to override");
                return Err(block.place().problem(cause));
            }
            None => drop(declared.insert(name, block)),
        }
        Ok(())
    }

    fn add_locals(&mut self, block: Block, is_override: bool) -> Result<(), Problem> {
        for local in block.attributes {
            let name = local.name.clone();
            let cause = match (self.locals.contains_key(&name), is_override) {
                (true, false) => format!("local.{name} is declared twice"),
                (false, true) => format!("there is no local.{name} to override"),
                _ => {
                    self.locals.insert(name, local);
                    continue;
                }
            };
            return Err(local.place().problem(cause));
        }
        Ok(())
    }

    fn add_settings(&mut self, mut block: Block, is_override: bool) {
        let lists = block.blocks.extract_if(.., |nested| nested.keyword == "required_providers");
        for attribute in lists.flat_map(|list| list.attributes) {
            let field = |name: &str| child(&attribute.value, &Step::Key(name.into()))?.as_str();
            let name = attribute.name.clone();
            let source = field("source").map_or_else(|| format!("hashicorp/{name}"), str::to_owned);
            let version = field("version").or(attribute.value.as_str()).map(str::to_owned);
            self.required_providers.insert(name, Requirement { source, version, attribute });
        }
        match &mut self.settings {
            None => self.settings = Some(block),
            Some(settings) if is_override => merge(settings, block),
            Some(settings) => {
                settings.attributes.append(&mut block.attributes);
                settings.blocks.append(&mut block.blocks);
            }
        }
    }

    pub fn resource(&self, mode: Mode, type_name: &str, name: &str) -> Option<&Block> {
        let declared = match mode {
            Mode::Managed => &self.resources,
            Mode::Data => &self.data_sources,
            Mode::Ephemeral => &self.ephemerals,
        };
        declared.get(&format!("{type_name}.{name}"))
    }

    /// The source address of the provider with this local name.
    pub fn provider_source(&self, name: &str) -> String {
        let requirement = self.required_providers.get(name);
        requirement.map_or_else(|| format!("hashicorp/{name}"), |it| it.source.clone())
    }

    /// The constraints in `required_providers`, and those that old code has in `provider` blocks.
    pub(super) fn version_constraints(&self, source: &str) -> Vec<(&str, Place)> {
        let wanted = short_source(source);
        let mut constraints = Vec::new();
        for requirement in self.required_providers.values() {
            if short_source(&requirement.source) == wanted
                && let Some(version) = &requirement.version
            {
                constraints.push((version.as_str(), requirement.attribute.place()));
            }
        }
        for provider in self.providers.values() {
            if short_source(&self.provider_source(&provider.labels[0])) == wanted
                && let Some(attribute) = provider.attribute("version")
                && let Some(version) = attribute.value.as_str()
            {
                constraints.push((version, attribute.place()));
            }
        }
        constraints
    }
}

/// `NAMESPACE/TYPE` in lower case, with the host only if it is not a public registry.
fn short_source(source: &str) -> String {
    let source = source.to_lowercase();
    let hosts = ["registry.terraform.io/", "registry.opentofu.org/"];
    let short = hosts.iter().find_map(|host| source.strip_prefix(host)).unwrap_or(&source);
    if short.contains('/') { short.to_owned() } else { format!("hashicorp/{short}") }
}
