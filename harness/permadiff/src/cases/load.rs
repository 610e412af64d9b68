//! From the command line to the cases.

use super::Cases;
use crate::format::manifest::{self, Manifest, Planner, REFERENCE};
use crate::input::{self, Loaded};
use crate::providers::ProviderSpec;
use crate::run::{Scenario, Settings, discover};
use crate::targets::BackendChoice;
use permadiff_backends::{Need, OwnServer, Spec};
use permadiff_common::terminal::{self, inert};
use permadiff_common::{Error, Result};
use permadiff_ecs::TASK;
use permadiff_engine::case::Case;
use permadiff_engine::law::Law;
use permadiff_engine::redact::Redactor;
use std::path::{Path, PathBuf};

/// The options that say what the cases are.
#[derive(Clone, clap::Args)]
#[group(id = "cases")]
pub(crate) struct Options {
    /// A scenario, a folder of them, or any file that `check` reads
    #[arg(value_name = "SCENARIO_OR_FILE")]
    path: PathBuf,
    /// The file after an edit, for findings under `sensitive` and `quiet`
    #[arg(long, value_name = "FILE")]
    edit: Option<PathBuf>,
    /// The network mode, for a file that holds containers alone
    #[arg(long, value_name = "MODE", value_parser = ["bridge", "host", "awsvpc", "none"])]
    network_mode: Option<String>,
    /// The provider that writes the state, for findings under `upgrades`
    #[arg(long, value_name = "SPEC")]
    upgrade_from: Option<ProviderSpec>,
    /// Take only the finding with this id
    #[arg(long, value_name = "ID")]
    finding: Option<String>,
}

/// What the user chooses in place of what a scenario says.
pub(crate) struct Overrides {
    pub(crate) planner: Option<Planner>,
    pub(crate) backend: Option<Spec>,
}

impl Cases {
    /// Reads what `options` name, and starts the backend if all versions can share it.
    pub(crate) fn load(
        options: &Options,
        overrides: Overrides,
        settings: Settings,
    ) -> Result<Self> {
        let mut cases = Self::read(options, scenarios_at(&options.path)?, &overrides, settings)?;
        cases.start_shared_backend()?;
        Ok(cases)
    }

    /// The same, where a folder may also hold many scenarios of one provider that are not all
    /// task definitions. Each is then taken by itself, and they share a built-in server.
    pub(crate) fn load_each(
        options: &Options,
        overrides: Overrides,
        settings: Settings,
    ) -> Result<Vec<Self>> {
        let scenarios = scenarios_at(&options.path)?;
        let is_apart = scenarios.len() > 1
            && !scenarios.iter().all(Scenario::is_only_task_definitions)
            && scenarios.iter().all(|it| it.provider_name() == scenarios[0].provider_name());
        if !is_apart {
            return Ok(vec![Self::load(options, overrides, settings)?]);
        }
        let mut each = Vec::new();
        for scenario in scenarios {
            let options = Options { path: scenario.folder.clone(), ..options.clone() };
            each.push(Self::read(&options, vec![scenario], &overrides, settings.clone())?);
        }
        for index in 0..each.len() {
            let (earlier, own) = each.split_at_mut(index);
            let is_alike = |other: &&Self| {
                other.backend.name() == own[0].backend.name()
                    && other.scenario.is_some() == own[0].scenario.is_some()
            };
            match earlier.iter().find(is_alike) {
                Some(other) => own[0].shared_backend = other.shared_backend.clone(),
                None => own[0].start_shared_backend()?,
            }
        }
        Ok(each)
    }

    /// Each trial of a task definition has a sandbox, and a built-in server is cleared for each run.
    fn start_shared_backend(&mut self) -> Result<()> {
        if let Some(warning) = self.backend.warning(&self.manifest.provider) {
            terminal::note(format_args!("note: {}", inert(&warning)));
        }
        if self.scenario.is_none() || matches!(self.backend, BackendChoice::Server(_)) {
            self.shared_backend = Some(self.backend.start(&self.settings.launch)?);
        }
        Ok(())
    }

    fn read(
        options: &Options,
        mut scenarios: Vec<Scenario>,
        overrides: &Overrides,
        settings: Settings,
    ) -> Result<Self> {
        let Options { path, edit, network_mode, .. } = options;
        let name = path.display().to_string();
        let mut manifest = common_manifest(&scenarios)?;
        if manifest.provider == REFERENCE {
            (manifest.provider, manifest.without) = ("aws".to_owned(), Vec::new());
        }
        manifest.planner = overrides.planner.unwrap_or(manifest.planner);
        if let Some(backend) = &overrides.backend
            && (manifest.backend != OwnServer::CONFIGURED || matches!(backend, Spec::Server(_)))
        {
            manifest.backend = backend.to_string();
        }
        if let Some(earlier) = &options.upgrade_from {
            manifest.upgrade_from = Some(earlier.to_string());
        }
        if settings.laws.contains(&Law::Upgrades) && manifest.upgrade_from.is_none() {
            return Err(Error::Usage("the law upgrades needs --upgrade-from SPEC".into()));
        }
        if edit.is_some() && !scenarios.is_empty() {
            let cause =
                format!("a scenario's edit is its {}; --edit is for other files", manifest::EDIT);
            return Err(Error::Usage(cause));
        }
        let mut scenario = scenarios.pop_if(|it| !it.is_only_task_definitions());
        let backend = match &mut scenario {
            Some(scenario) => {
                scenario.manifest = manifest.clone();
                scenario.vet()?;
                scenario.backend(&manifest.backend, settings.provider_file.as_ref())?
            }
            None => {
                let spec = manifest
                    .backend
                    .parse()
                    .map_err(|cause| Error::Usage(format!("{name}: backend: {cause}")))?;
                BackendChoice::Aws(spec, Need::Ecs)
            }
        };
        settings.check(&[&backend])?;
        if let Some(spec) = &overrides.backend {
            settings.check_named(spec, &[&backend])?;
        }
        match backend {
            BackendChoice::Configured(_) | BackendChoice::Server(_) => {
                manifest.backend = backend.name()
            }
            _ if manifest.backend == OwnServer::CONFIGURED => {
                return Err(Error::Usage(format!(
                    "{name} needs a server of your own; name one with --provider-config FILE"
                )));
            }
            _ => {}
        }
        let (tasks, shared_backend, pinned, only) =
            (Vec::new(), None, None, options.finding.clone());
        let redactor = Redactor::new(&TASK);
        let mut cases = Self {
            name,
            manifest,
            backend,
            scenario,
            tasks,
            shared_backend,
            redactor,
            pinned,
            only,
            settings,
        };
        if cases.scenario.is_some() {
            return Ok(cases);
        }
        if scenarios.is_empty() {
            cases.add_tasks(path, edit.as_deref(), network_mode.as_deref())?;
        }
        for Scenario { folder, .. } in &scenarios {
            let edit = Some(folder.join(manifest::EDIT)).filter(|edit| edit.exists());
            cases.add_tasks(folder, edit.as_deref(), None)?;
        }
        Ok(cases)
    }

    /// Adds the task definitions at `path`, with what they become in the file `edit`.
    fn add_tasks(&mut self, path: &Path, edit: Option<&Path>, mode: Option<&str>) -> Result<()> {
        let (file, edit) = (input::load(path)?, edit.map(input::load).transpose()?);
        for note in [&file].into_iter().chain(&edit).flat_map(|it| &it.input.notes) {
            terminal::note(format_args!("note: {}", inert(note)));
        }
        let Loaded { name, input, .. } = &file;
        if input.definitions.is_empty() {
            return Err(Error::Usage(format!("{name} is {} with no task definition", input.kind)));
        }
        if let Some(edit) = &edit
            && input.definitions.iter().all(|definition| edit.counterpart(definition).is_none())
        {
            return Err(Error::Usage(format!("{} holds no task definition of {name}", edit.name)));
        }
        for definition in &input.definitions {
            let edited = edit.as_ref().and_then(|edit| Some((edit, edit.counterpart(definition)?)));
            let mut case =
                Case::new(input.kind.complete(&definition.task, edited.map(|it| &it.1.task), mode));
            definition.tell(&mut self.redactor, &case.configuration);
            if let Some((edit, edited)) = edited {
                let task = edit.input.kind.complete(&edited.task, Some(&definition.task), mode);
                edited.tell(&mut self.redactor, &task);
                case.edit = Some(task);
            }
            let label =
                definition.name.as_ref().map_or(name.clone(), |own| format!("{name}: {own}"));
            self.tasks.push((label, case));
        }
        self.pinned.clone_from(&input.provider_version);
        Ok(())
    }
}

/// The scenario at `path`, or those below it; none if it is a user's file or configuration.
fn scenarios_at(path: &Path) -> Result<Vec<Scenario>> {
    let mut folders = Vec::new();
    if path.is_dir() || path.ends_with(manifest::MANIFEST) {
        folders = discover(path)?;
    }
    folders.retain(|folder| folder.join(manifest::MANIFEST).exists());
    let is_configuration =
        |entry: std::fs::DirEntry| entry.path().extension().is_some_and(|it| it == "tf");
    let has_own = path.read_dir().is_ok_and(|entries| entries.flatten().any(is_configuration));
    folders.retain(|folder| !has_own || folder == path);
    folders.iter().map(|folder| Scenario::load(folder)).collect()
}

/// One manifest with the expectations of all `scenarios`, which must be able to share a provider.
fn common_manifest(scenarios: &[Scenario]) -> Result<Manifest> {
    let Some((first, rest)) = scenarios.split_first() else { return Ok(Manifest::new("")) };
    let mut common = first.manifest.clone();
    for other in rest {
        let (own, both) = (&other.manifest, [first, other]);
        let upgrades = [&common.upgrade_from, &own.upgrade_from];
        if (&own.backend, own.planner) != (&common.backend, common.planner)
            || matches!(upgrades, [Some(one), Some(other)] if one != other)
            || !both.iter().all(|it| it.is_only_task_definitions())
        {
            return Err(Error::Usage(format!(
                "{} and {} cannot be run together; give one at a time",
                first.folder.display(),
                other.folder.display()
            )));
        }
        common.upgrade_from = common.upgrade_from.or(own.upgrade_from.clone());
        common.expectations.extend_from_slice(&own.expectations);
        (common.source, common.laws) = (None, Vec::new());
    }
    Ok(common)
}
