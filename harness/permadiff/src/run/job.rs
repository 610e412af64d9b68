//! One run of a scenario: on which provider and backend, with which planner and engine.

use super::Scenario;
use crate::bench::{REFERENCE, SubjectSpec};
use crate::error::Result;
use crate::providers::{PINNED, ProviderSpec};
use permadiff_core::scenario::{Conditions, Planner};
use semver::Version;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// What plays the part of Terraform.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// permadiff itself, speaking the plugin protocol
    #[default]
    Direct,
    /// The real tofu or terraform on PATH
    Cli,
}

/// What the user chooses in place of what a scenario says.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// The subject.
    pub subject: Option<SubjectSpec>,
    /// The rules of the reference normalizer that are off.
    pub without: Vec<String>,
    /// The backend.
    pub backend: Option<String>,
    /// The planner.
    pub planner: Option<Planner>,
    /// The engine.
    pub engine: Engine,
}

/// One run of a scenario.
#[derive(Clone, Debug)]
pub struct Job {
    /// The scenario.
    pub scenario: Arc<Scenario>,
    /// The subject.
    pub subject: SubjectSpec,
    /// The rules that are off, if the subject is the reference normalizer.
    pub without: Vec<String>,
    /// The backend, as `--backend` takes it.
    pub backend: String,
    /// The planner.
    pub planner: Planner,
    /// The engine.
    pub engine: Engine,
}

impl Job {
    /// The run of `scenario` that `overrides` ask for. Without a choice of subject, it is on the
    /// pinned provider if the scenario foresees that, and else on the latest version it has tested.
    pub fn usual(scenario: &Arc<Scenario>, overrides: &Overrides) -> Result<Self> {
        let manifest = &scenario.manifest;
        let pinned = (PINNED.strip_prefix(&format!("{}@", manifest.provider)))
            .and_then(|version| Version::parse(version).ok());
        let mut run = Conditions {
            version: pinned,
            backend: overrides.backend.as_ref().unwrap_or(&manifest.backend).clone(),
            planner: overrides.planner.unwrap_or(manifest.planner),
        };
        if run.version.is_none() || !manifest.foresees(&run) {
            run.version = manifest.tested().pop_last().map_or(run.version, |latest| latest.version);
        }
        Self::new(scenario, run, overrides)
    }

    /// Each run that `scenario` lists as tested, with `engine`; its usual run if it lists none.
    pub fn tested(scenario: &Arc<Scenario>, engine: Engine) -> Result<Vec<Self>> {
        let overrides = Overrides { engine, ..Overrides::default() };
        let runs = scenario.manifest.tested();
        if runs.is_empty() {
            return Ok(vec![Self::usual(scenario, &overrides)?]);
        }
        runs.into_iter().map(|run| Self::new(scenario, run, &overrides)).collect()
    }

    fn new(scenario: &Arc<Scenario>, run: Conditions, overrides: &Overrides) -> Result<Self> {
        let manifest = &scenario.manifest;
        let subject = match (&overrides.subject, manifest.provider.as_str(), &run.version) {
            (Some(subject), ..) => subject.clone(),
            (None, REFERENCE, _) => SubjectSpec::Reference,
            (None, name, Some(version)) => (format!("{name}@{version}").parse())
                .map_err(|cause| scenario.manifest_problem(format!("provider: {cause}")))?,
            (None, name, None) => {
                let cause = format!(
                    "no version of `{name}` is listed as `tested`; list one, or give --provider"
                );
                return Err(scenario.manifest_problem(cause));
            }
        };
        let is_own = overrides.subject.is_none() && overrides.without.is_empty();
        Ok(Self {
            scenario: Arc::clone(scenario),
            subject,
            without: if is_own { &manifest.without } else { &overrides.without }.clone(),
            backend: run.backend,
            planner: run.planner,
            engine: overrides.engine,
        })
    }

    /// The subject, as `--provider` takes it.
    pub fn provider(&self) -> String {
        match &self.subject {
            SubjectSpec::Reference => REFERENCE.to_owned(),
            SubjectSpec::Provider(spec) => spec.to_string(),
        }
    }

    /// Why this job cannot be run, if it cannot.
    pub fn obstacle(&self) -> Option<String> {
        let wanted = self.scenario.provider_name();
        match (&self.subject, self.engine, self.planner) {
            (SubjectSpec::Provider(ProviderSpec::Published(address, _)), ..)
                if address.name() != wanted =>
            {
                Some(format!("its resources are those of the provider `{wanted}`"))
            }
            (SubjectSpec::Reference, Engine::Cli, _) => {
                Some("the reference normalizer is no provider, so tofu cannot run it".to_owned())
            }
            (SubjectSpec::Reference, ..) if !self.scenario.is_only_task_definitions() => {
                Some("the reference normalizer knows only task definitions".to_owned())
            }
            (_, Engine::Cli, Planner::PulumiClassic) => {
                Some("tofu cannot plan as pulumi-classic does".to_owned())
            }
            _ => None,
        }
    }

    /// The order in which to run jobs, so that each provider is started once. Those on emulators
    /// come first: their providers sleep a lot, and the others can run meanwhile.
    pub fn locality(&self) -> impl Ord + use<> {
        (self.backend == "twin", self.provider(), self.backend.clone())
    }
}
