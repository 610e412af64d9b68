//! One run of a scenario: on which provider and backend, with which planner and engine.

use super::{Scenario, Settings};
use crate::format::Engine;
use crate::format::manifest::{Conditions, Planner, REFERENCE};
use crate::providers::{PINNED, ProviderSpec};
use crate::targets::{BackendChoice, Choice, ProviderChoice};
use permadiff_backends::{OwnServer, Server};
use permadiff_common::Result;
use permadiff_ecs::normalize::Rule;
use semver::Version;
use std::sync::Arc;

/// What the user chooses in place of what a scenario says.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub provider: Option<ProviderChoice>,
    /// The rules of the reference normalizer that are off.
    pub without: Vec<String>,
    pub backend: Option<String>,
    pub planner: Option<Planner>,
    pub engine: Engine,
}

#[derive(Clone, Debug)]
pub struct Job {
    pub scenario: Arc<Scenario>,
    pub provider: ProviderChoice,
    /// The rules that are off, if the provider is the reference normalizer.
    pub without: Vec<String>,
    /// The backend, as `--backend` takes it.
    pub backend: String,
    pub planner: Planner,
    pub engine: Engine,
}

impl Job {
    /// The run of `scenario` that `overrides` ask for. Without a choice of provider, it is on the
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
        let provider = match (&overrides.provider, manifest.provider.as_str(), &run.version) {
            (Some(provider), ..) => provider.clone(),
            (None, REFERENCE, _) => ProviderChoice::Reference,
            (None, name, Some(version)) => (format!("{name}@{version}").parse())
                .map_err(|cause| scenario.manifest_problem(format!("provider: {cause}")))?,
            (None, name, None) => {
                let cause = format!(
                    "no version of `{name}` is listed as `tested`; list one, or give --provider"
                );
                return Err(scenario.manifest_problem(cause));
            }
        };
        let is_own = overrides.provider.is_none() && overrides.without.is_empty();
        Ok(Self {
            scenario: Arc::clone(scenario),
            provider,
            without: if is_own { &manifest.without } else { &overrides.without }.clone(),
            backend: run.backend,
            planner: run.planner,
            engine: overrides.engine,
        })
    }

    pub(crate) fn backend(&self, settings: &Settings) -> Result<BackendChoice> {
        self.scenario.backend(&self.backend, settings.provider_file.as_ref())
    }

    pub(super) fn backend_name(&self, settings: &Settings) -> String {
        match self.backend(settings) {
            Ok(backend) => backend.name(),
            Err(_)
                if self.scenario.provider_name() == "aws" || settings.provider_file.is_none() =>
            {
                self.backend.clone()
            }
            Err(_) => OwnServer::CONFIGURED.to_owned(),
        }
    }

    pub(super) fn choice(&self, settings: &Settings) -> Result<Choice> {
        let in_manifest = |cause| self.scenario.manifest_problem(cause);
        let mut choice = Choice::from(self.provider.clone());
        if matches!(self.provider, ProviderChoice::Reference) {
            let rules = self.without.iter().map(|id| Rule::named(id).map_err(in_manifest));
            return Ok(Choice { without: rules.collect::<Result<_>>()?, ..choice });
        }
        let earlier = self.scenario.manifest.upgrade_from.as_deref().map(str::parse).transpose();
        choice.upgrade_from =
            earlier.map_err(|cause| in_manifest(format!("upgrade_from: {cause}")))?;
        // Only sandboxes and the twin clean up without the provider.
        let is_swept = self.engine == Engine::Direct || self.backend == "twin";
        Ok(Choice {
            name: self.scenario.provider_name().to_owned(),
            source: settings.source,
            planner: self.planner,
            call_timeout: settings.call_timeout,
            is_interruptible: is_swept && self.scenario.is_only_task_definitions(),
            ..choice
        })
    }

    /// Why this job cannot be run, if it cannot.
    pub fn obstacle(&self, settings: &Settings) -> Option<String> {
        let wanted = self.scenario.provider_name();
        match (&self.provider, self.engine, self.planner) {
            (ProviderChoice::Real(ProviderSpec::Published(address, _)), ..)
                if address.name() != wanted =>
            {
                Some(format!("its resources are those of the provider `{wanted}`"))
            }
            (ProviderChoice::Reference, Engine::Cli, _) => {
                Some("the reference normalizer is no provider, so tofu cannot run it".to_owned())
            }
            (ProviderChoice::Reference, ..) if !self.scenario.is_only_task_definitions() => {
                Some("the reference normalizer knows only task definitions".to_owned())
            }
            (_, Engine::Cli, Planner::PulumiClassic) => {
                Some("tofu cannot plan as pulumi-classic does".to_owned())
            }
            _ if self.scenario.manifest.backend == OwnServer::CONFIGURED
                && settings.provider_file.is_none()
                && Server::of_provider(wanted).is_none() =>
            {
                Some(
                    "it needs a server of your own; name one with --provider-config FILE"
                        .to_owned(),
                )
            }
            _ => None,
        }
    }

    /// The order in which to run jobs, so that each provider is started once. Those on emulators
    /// come first: their providers sleep a lot, and the others can run meanwhile.
    pub fn locality(&self) -> impl Ord + use<> {
        (self.backend == "twin", self.provider.to_string(), self.backend.clone())
    }
}
