//! Scenario folders on disk.

use crate::format::manifest::{EDIT, MAIN, MANIFEST, Manifest, REFERENCE};
use crate::targets::{BackendChoice, ProviderFile};
use permadiff_backends::{Need, Server};
use permadiff_common::{Error, Result, terminal};
use permadiff_ecs::terraform::RESOURCE_TYPE;
use permadiff_hcl::text::{self, Problem};
use permadiff_hcl::{Files, Module, Source};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// The largest file that a scenario may have read.
const MAX_BYTES: u64 = 4 << 20;

#[derive(Clone, Debug)]
pub struct Scenario {
    pub folder: PathBuf,
    pub manifest: Manifest,
    pub(super) main: Source,
    pub(super) edit: Option<Source>,
}

/// The scenario folders at or below `path`, in order. A link is followed only to a
/// scenario, since any other may lead in a circle.
pub fn discover(path: &Path) -> Result<Vec<PathBuf>> {
    if path.is_file() && [MANIFEST, MAIN, EDIT].iter().any(|name| path.ends_with(name)) {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        return Ok(vec![folder.unwrap_or(Path::new(".")).to_owned()]);
    }
    // A folder that has only one of its two files is listed, so that loading it says so.
    let is_scenario = |folder: &Path| folder.join(MANIFEST).exists() || folder.join(MAIN).exists();
    if is_scenario(path) {
        return Ok(vec![path.to_owned()]);
    }
    let mut found = Vec::new();
    for entry in entries(path)? {
        if entry.is_symlink() && !entry.is_file() && !is_scenario(&entry) {
            let note = format!("note: the link {} is not followed", entry.display());
            terminal::note(terminal::inert(&note));
        } else if entry.is_dir() {
            found.extend(discover(&entry)?);
        }
    }
    Ok(found)
}

/// What `folder` holds that is not hidden, in order.
pub(super) fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let list =
        || fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>();
    let mut paths: Vec<PathBuf> = list().map_err(|cause| Error::cannot_read(folder, cause))?;
    paths.retain(|path| !name_of(path).starts_with('.'));
    paths.sort();
    Ok(paths)
}

pub(super) fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    match fs::metadata(path).map_err(|cause| cause.to_string())? {
        found if !found.is_file() => Err("it is not a regular file".to_owned()),
        found if found.len() > MAX_BYTES => Err(format!("it is over {} MiB", MAX_BYTES >> 20)),
        _ => fs::read(path).map_err(|cause| cause.to_string()),
    }
}

fn read_text(path: &Path) -> Result<String> {
    let bytes = read(path).map_err(|cause| Error::cannot_read(path, cause))?;
    Ok(text::decode(&bytes).map_err(|problem| problem.in_file(path.display()))?.into_owned())
}

impl Scenario {
    pub fn load(folder: &Path) -> Result<Self> {
        let source = |name| {
            let path = folder.join(name);
            Ok::<_, Error>(Source::new(path.display().to_string(), &read_text(&path)?))
        };
        let path = folder.join(MANIFEST);
        let manifest = Manifest::parse(&read_text(&path)?);
        let scenario = Self {
            folder: folder.to_owned(),
            manifest: manifest.map_err(|problem| problem.in_file(path.display()))?,
            main: source(MAIN)?,
            edit: folder.join(EDIT).exists().then(|| source(EDIT)).transpose()?,
        };
        let is_stray = |path: &PathBuf| is_configuration(&name_of(path)) && !path.ends_with(MAIN);
        if let Some(stray) = entries(folder)?.into_iter().find(is_stray) {
            let problem = Problem::new(format!("a scenario reads {MAIN} alone"));
            return Err(problem
                .help(format!("move this into {MAIN}"))
                .in_file(stray.display())
                .into());
        }
        scenario.resource_types()?;
        Ok(scenario)
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = &Source> {
        [&self.main].into_iter().chain(&self.edit)
    }

    /// The types of its resources, which must all be its provider's.
    pub(crate) fn resource_types(&self) -> Result<BTreeSet<String>> {
        let (provider, mut types) = (self.provider_name(), BTreeSet::new());
        for source in self.sources() {
            for resource in Module::parse([source.clone()])?.in_order()? {
                let name = resource.type_name();
                let refuse =
                    |cause: String, help| Err(resource.problem(&[], cause).help(help).into());
                if name.split('_').next() != Some(provider) {
                    let cause = format!("{name} is no resource of the provider `{provider}`");
                    return refuse(cause, "a scenario has one provider, named in scenario.toml");
                }
                if provider == "docker" && !self.manifest.docker {
                    let cause = format!("{name} would be made on this machine's Docker engine");
                    return refuse(cause, "allow that with `docker = true` in scenario.toml");
                }
                types.insert(name.to_owned());
            }
        }
        if types.is_empty() {
            let problem = Problem::new("there is no resource to check");
            return Err(problem.in_file(self.folder.join(MAIN).display()).into());
        }
        Ok(types)
    }

    pub(crate) fn is_only_task_definitions(&self) -> bool {
        self.resource_types().is_ok_and(|types| types.iter().all(|name| name == RESOURCE_TYPE))
    }

    /// The name of the provider whose resources it holds, without any publisher.
    pub(crate) fn provider_name(&self) -> &str {
        match self.manifest.provider.rsplit('/').next() {
            Some(REFERENCE) | None => "aws",
            Some(name) => name,
        }
    }

    /// Its backend, where `named` is what its manifest or the command line says. A name that is
    /// for the AWS provider means nothing to another.
    pub(crate) fn backend(
        &self,
        named: &str,
        file: Option<&ProviderFile>,
    ) -> Result<BackendChoice> {
        if let Some(server) = Server::of_provider(named)
            && server.name() != self.provider_name()
        {
            return Err(server.cannot_serve(self.provider_name()));
        }
        let need =
            if self.resource_types()?.contains(RESOURCE_TYPE) { Need::Ecs } else { Need::Other };
        Ok(match (self.provider_name(), file) {
            // So the AWS provider never runs on its own defaults, which would reach for an account.
            ("aws", _) => {
                let spec = named
                    .parse()
                    .map_err(|cause| self.manifest_problem(format!("backend: {cause}")))?;
                BackendChoice::Aws(spec, need)
            }
            (name, Some(file)) => BackendChoice::Configured(file.block(name)?.into()),
            ("docker", None) => BackendChoice::Docker,
            (name, None) => {
                Server::of_provider(name).map_or(BackendChoice::Defaults, BackendChoice::Server)
            }
        })
    }

    /// The address of its provider, if it says more than the name.
    pub(crate) fn provider_source(&self) -> Option<String> {
        if self.manifest.provider.contains('/') {
            return Some(self.manifest.provider.clone());
        }
        Module::parse([self.main.clone()]).ok()?.provider_source(self.provider_name())
    }

    /// The files and folders that its configuration may read.
    pub(crate) fn attachments(&self) -> Result<Vec<PathBuf>> {
        let is_own = |name: &str| {
            [MANIFEST, MAIN, EDIT, "permadiff.out"].contains(&name) || name.contains(".tfstate")
        };
        let mut paths = entries(&self.folder)?;
        paths.retain(|path| !is_own(&name_of(path)));
        Ok(paths)
    }

    pub(super) fn manifest_problem(&self, cause: String) -> Error {
        Problem::new(cause).in_file(self.folder.join(MANIFEST).display()).into()
    }
}

/// Whether Terraform or OpenTofu would load a file of this name.
fn is_configuration(name: &str) -> bool {
    let name = name.strip_suffix(".json").unwrap_or(name);
    [".tf", ".tofu", ".tfvars"].iter().any(|ending| name.ends_with(ending))
}

impl Files for Scenario {
    fn read(&self, path: &str) -> Result<Vec<u8>, String> {
        read(&self.folder.join(path))
    }

    fn absolute(&self, path: &str) -> Option<String> {
        Some(std::path::absolute(self.folder.join(path)).ok()?.to_str()?.to_owned())
    }
}
