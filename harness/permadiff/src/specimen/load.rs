//! From the command line to a specimen.

use super::{Content, Specimen, Tasks};
use crate::backend::{self, Need};
use crate::bench::REFERENCE;
use crate::error::{Error, Result};
use crate::providers::{ProviderSpec, Source};
use crate::run::{Scenario, Settings, discover};
use permadiff_core::law::Law;
use permadiff_core::scenario::{self, Manifest, Planner};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

/// The options that say what the specimen is, and how it is run.
#[derive(Clone, clap::Args)]
#[group(id = "specimen")]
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
    /// Look only for findings under this law; may be repeated
    #[arg(long = "law", value_name = "LAW", value_delimiter = ',')]
    laws: Vec<Law>,
    /// Take only the finding with this id
    #[arg(long, value_name = "ID")]
    finding: Option<String>,
}

/// What the user chooses in place of what a scenario says.
pub(crate) struct Choices<'a> {
    pub(crate) source: Option<Source>,
    pub(crate) planner: Option<Planner>,
    pub(crate) backend: &'a backend::Options,
    pub(crate) call_timeout: Duration,
}

impl Specimen {
    /// Reads what `options` name, and starts the backend if all versions can share it.
    pub(crate) fn load(options: &Options, choices: &Choices) -> Result<Self> {
        let Options { path, edit, network_mode, .. } = options;
        let mut scenarios = scenarios_at(path)?;
        let mut manifest = common_manifest(&scenarios)?;
        if manifest.provider == REFERENCE {
            (manifest.provider, manifest.without) = ("aws".to_owned(), Vec::new());
        }
        manifest.planner = choices.planner.unwrap_or(manifest.planner);
        if let Some(backend) = &choices.backend.backend {
            manifest.backend = backend.to_string();
        }
        if let Some(earlier) = &options.upgrade_from {
            manifest.upgrade_from = Some(earlier.to_string());
        }
        if options.laws.contains(&Law::Upgrades) && manifest.upgrade_from.is_none() {
            return Err(Error::Usage("the law upgrades needs --upgrade-from SPEC".into()));
        }
        let name = path.display().to_string();
        let spec: backend::Spec = manifest
            .backend
            .parse()
            .map_err(|cause| Error::Usage(format!("{name}: backend: {cause}")))?;
        let launch = choices.backend.launch.clone();
        launch.check(&[&spec])?;

        if edit.is_some() && !scenarios.is_empty() {
            let cause =
                format!("a scenario's edit is its {}; --edit is for other files", scenario::EDIT);
            return Err(Error::Usage(cause));
        }
        let content =
            if let Some(mut scenario) = scenarios.pop_if(|it| !it.is_only_task_definitions()) {
                scenario.manifest = manifest.clone();
                Content::Whole(Arc::new(scenario))
            } else {
                let mut tasks = Tasks::default();
                if scenarios.is_empty() {
                    tasks.add(path, edit.as_deref(), network_mode.as_deref())?;
                }
                for Scenario { folder, .. } in &scenarios {
                    let edit = Some(folder.join(scenario::EDIT)).filter(|edit| edit.exists());
                    tasks.add(folder, edit.as_deref(), None)?;
                }
                Content::Tasks(Box::new(tasks), launch.start(&spec, Need::Ecs)?)
            };
        let settings = Settings {
            source: choices.source,
            launch,
            call_timeout: choices.call_timeout,
            laws: options.laws.clone(),
            strict: false,
            shrink_into: None,
        };
        Ok(Self { name, manifest, content, only: options.finding.clone(), settings })
    }
}

/// The scenario at `path`, or those below it; none if it is a user's file or configuration.
fn scenarios_at(path: &Path) -> Result<Vec<Scenario>> {
    let mut folders = Vec::new();
    if path.is_dir() || path.ends_with(scenario::MANIFEST) {
        folders = discover(path)?;
    }
    folders.retain(|folder| folder.join(scenario::MANIFEST).exists());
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
