//! What `repro` and `bisect` work on: a scenario or a user's file, tried on one provider after another.

mod load;

pub(crate) use load::{Options, Overrides};

use crate::driver::ThroughTofu;
use crate::format::manifest::{Expectation, Expected, Manifest};
use crate::format::{OnVersion, ReportedFinding};
use crate::providers::{self, Address, Installed, ProviderSpec, Release};
use crate::run::{Found, Run, Scenario, Settings, reproduce};
use crate::targets::{BackendChoice, Choice, ProviderChoice, StartedBackend, Targets};
use crate::tofu::Program;
use permadiff_common::terminal::{self, inert};
use permadiff_common::{Error, Result};
use permadiff_ecs::terraform::RESOURCE_TYPE;
use permadiff_engine::case::Case;
use permadiff_engine::examine::examine;
use permadiff_engine::investigate::investigate;
use permadiff_engine::law::Law;
use permadiff_engine::probe::{Presence, probe};
use permadiff_engine::redact::Redactor;
use permadiff_engine::{Backend, Fault};
use semver::Version;

pub(crate) struct Cases {
    /// What to call them in messages.
    pub(crate) name: String,
    /// The scenario's own, or a blank one; either way with the user's choices in it.
    pub(crate) manifest: Manifest,
    pub(crate) backend: BackendChoice,
    /// A scenario of other resources than task definitions, which is run as a whole.
    pub(crate) scenario: Option<Scenario>,
    /// Or else each task definition, with what to call it.
    tasks: Vec<(String, Case)>,
    /// The backend, if all versions of the provider can share it.
    shared_backend: Option<StartedBackend>,
    /// It knows the secrets of the task definitions.
    redactor: Redactor<'static>,
    /// The version of the provider that a file pins.
    pinned: Option<Version>,
    only: Option<String>,
    settings: Settings,
}

impl Cases {
    pub(crate) fn address(&self) -> Result<Address> {
        self.manifest
            .provider
            .parse()
            .map_err(|cause| Error::Usage(format!("{}: provider: {cause}", self.name)))
    }

    /// The same, with the publisher that a scenario's `required_providers` names.
    pub(crate) fn published_address(&self) -> Result<Address> {
        let source = self.scenario.as_ref().and_then(Scenario::provider_source);
        source.and_then(|source| source.parse().ok()).map_or_else(|| self.address(), Ok)
    }

    /// The provider to try unless the user names one: the latest on which a scenario was seen to
    /// fail, or the one that a file pins.
    pub(crate) fn usual_provider(&self) -> Result<ProviderSpec> {
        let broken = self.manifest.expectations.iter().filter(|it| it.outcome != Expected::Clean);
        match broken.flat_map(|it| &it.tested).max().or(self.pinned.as_ref()) {
            Some(version) => {
                Ok(ProviderSpec::Published(self.address()?, Release::Exact(version.clone())))
            }
            None if self.manifest.provider == "aws" => Ok(ProviderSpec::default()),
            None => Err(Error::Usage(format!(
                "{} names no version that fails; give --provider",
                self.name
            ))),
        }
    }

    /// The binary for `spec`, fetched if need be.
    pub(crate) fn locate(&self, spec: &ProviderSpec) -> Result<Installed> {
        providers::locate(spec, self.settings.source)
    }

    /// The provider that writes the state for `upgrades`, if there is one.
    pub(crate) fn earlier(&self) -> Result<Option<ProviderSpec>> {
        let spec = self.manifest.upgrade_from.as_deref().map(str::parse).transpose();
        spec.map_err(|cause| Error::Usage(format!("{}: upgrade_from: {cause}", self.name)))
    }

    pub(crate) fn start(&self, provider: &ProviderSpec) -> Result<Targets> {
        let choice = Choice {
            name: self.address()?.name().to_owned(),
            source: self.settings.source,
            planner: self.manifest.planner,
            upgrade_from: self.earlier()?,
            call_timeout: self.settings.call_timeout,
            is_interruptible: self.scenario.is_none(),
            ..ProviderChoice::Real(provider.clone()).into()
        };
        let types = match &self.scenario {
            Some(scenario) => scenario.resource_types()?,
            None => [RESOURCE_TYPE.to_owned()].into(),
        };
        let backend = match &self.shared_backend {
            Some(backend) => backend.clone(),
            None => self.backend.start(&self.settings.launch)?,
        };
        Targets::start(&choice, &backend, &Vec::from_iter(types.iter().map(String::as_str)))
    }

    /// The product and version of the built-in server, if that is the backend.
    pub(crate) fn server(&self) -> Option<String> {
        match self.shared_backend.as_ref()? {
            StartedBackend::Server(server) => server.image(),
            _ => None,
        }
    }

    /// The failure of a backend that all versions share, which no provider is to be blamed for.
    pub(crate) fn backend_failure(&self) -> Option<String> {
        self.shared_backend.as_ref()?.any().failure()
    }

    /// The findings that the user asks for, the most harmful first. A scenario is about those that it
    /// expects, if it shows any of them. Task definitions are always shrunk, since that is quick.
    pub(crate) fn findings(&self, targets: &Targets, shrinks: bool) -> Result<Vec<Found>> {
        let mut only = self.only.as_ref();
        let mut found = match &self.scenario {
            Some(scenario) => {
                let run = Run { targets, scenario, program: None, laws: &self.settings.laws };
                let redact = |error| run.redact_error(error);
                let examined = run.examine(true).map_err(redact)?;
                if let Some(refusal) = examined.refusal {
                    return Err(redact(Error::Usage(refusal)));
                }
                let mut found = run.findings(&examined).map_err(redact)?;
                // Shrinking can change a finding's id, and the user may have either one.
                if let Some(id) = only
                    && found.iter().any(|it| it.reported.has_id(id))
                {
                    found.retain(|it| it.reported.has_id(id));
                    only = None;
                }
                if shrinks { run.shrink(&examined, found).map_err(redact)? } else { found }
            }
            None => self.findings_in_tasks(targets)?,
        };
        found.retain(|it| self.is_asked(it.finding.law));
        found.sort_by_key(|it| it.reported.harm());
        if let Some(id) = only {
            found.retain(|it| it.reported.has_id(id));
        } else if found.iter().any(|it| !self.expectations(&it.reported).is_empty()) {
            found.retain(|it| !self.expectations(&it.reported).is_empty());
        }
        Ok(found)
    }

    fn is_asked(&self, law: Law) -> bool {
        self.settings.laws.is_empty() || self.settings.laws.contains(&law)
    }

    /// If every definition is refused, that is an error.
    fn findings_in_tasks(&self, targets: &Targets) -> Result<Vec<Found>> {
        let (target, mut findings, mut refusals) =
            (targets.task_definition(), Vec::new(), Vec::new());
        let laws = Vec::from_iter(Law::ALL.iter().copied().filter(|law| self.is_asked(*law)));
        for (label, case) in &self.tasks {
            let examination = examine(target, case, &laws).map_err(|fault| self.error(&fault))?;
            if let Some(reason) = &examination.refusal {
                refusals.push(format!("{label} would be refused: {}", self.redactor.text(reason)));
            }
            for (case, violation) in
                examination.violations.iter().filter(|it| self.is_asked(it.1.law))
            {
                investigate(target, case, violation, &mut findings)
                    .map_err(|fault| self.error(&fault))?;
            }
        }
        if refusals.len() == self.tasks.len() {
            return Err(Error::Usage(refusals.join("\n")));
        }
        for text in &refusals {
            terminal::note(format_args!("note: {}", inert(text)));
        }
        Ok(findings.into_iter().map(|finding| Found::alone(finding, &self.redactor)).collect())
    }

    /// Whether the provider in `targets` has `found`, with every step taken by `program` if given.
    pub(crate) fn probe(
        &self,
        targets: &Targets,
        found: &Found,
        program: Option<&Program>,
    ) -> Result<Presence> {
        let (finding, name) = (&found.finding, &found.finding.resource_type);
        if let (None, Some(backend)) = (&found.within, &self.shared_backend) {
            backend.any().clear()?;
        }
        let presence = match (&found.within, targets.resource_type(name).zip(program)) {
            (Some((scenario, address)), _) => {
                match (Run { targets, scenario, program, laws: &[finding.law] })
                    .examine(program.is_some())
                {
                    Err(Error::Usage(reason)) => Ok(Presence::CannotTell(reason)),
                    Err(Error::Environment(cause)) => {
                        return Err(Error::Environment(self.redact(targets, &cause)));
                    }
                    Ok(examined) if program.is_some() => {
                        Ok(examined.reproduction(address, finding))
                    }
                    Ok(examined) => Ok(examined.presence(address, finding)),
                }
            }
            (None, Some((resource_type, program))) => {
                reproduce(ThroughTofu { resource_type, program }.target(), finding)
            }
            (None, None) => probe(targets.get(name), finding),
        };
        Ok(match presence.map_err(|fault| self.error(&fault))? {
            Presence::CannotTell(reason) => {
                let redactor = targets.redactor(name, finding.case.configurations());
                Presence::CannotTell(redactor.text(&self.redact(targets, &reason)))
            }
            presence => presence,
        })
    }

    /// `text` without the secrets of the scenario, or of the task definitions.
    pub(crate) fn redact(&self, targets: &Targets, text: &str) -> String {
        match &self.scenario {
            Some(scenario) => Run { targets, scenario, program: None, laws: &[] }.redact(text),
            None => self.redactor.text(text),
        }
    }

    /// The scenario's expectations that `finding` meets.
    pub(crate) fn expectations(&self, finding: &ReportedFinding) -> Vec<Expectation> {
        self.manifest.expectations.iter().filter(|it| it.names(finding)).cloned().collect()
    }

    /// `fault` as the end of the command, without the values that may be secrets.
    pub(crate) fn error(&self, fault: &Fault) -> Error {
        Error::Environment(self.redactor.text(&fault.to_string()))
    }

    /// That nothing was found, as the object of a sentence.
    pub(crate) fn nothing(&self) -> String {
        self.only.as_ref().map_or("no finding".to_owned(), |id| format!("no finding {id}"))
    }
}

impl From<Presence> for OnVersion {
    fn from(presence: Presence) -> Self {
        match presence {
            Presence::Has(_) => Self::With,
            Presence::HasNot => Self::Without,
            Presence::CannotTell(reason) => Self::Skipped(reason),
        }
    }
}
