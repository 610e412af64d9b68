//! What `repro` and `bisect` work on: a scenario or a user's file, tried on one provider after another.

mod load;
mod tasks;

pub(crate) use load::{Choices, Options};
pub(crate) use tasks::{Tasks, leads_of};

use crate::backend::Backend;
use crate::bench::SubjectSpec;
use crate::error::{Error, Result};
use crate::providers::{self, Address, Installed, ProviderSpec, Release};
use crate::report::OutputFolder;
use crate::run::{self, Engine, Job, Runner, Scenario, Settings, Status};
use crate::subject::{Driver, ProviderLab};
use permadiff_core::ecs::terraform::RESOURCE_TYPE;
use permadiff_core::finding::Finding;
use permadiff_core::lab::Fault;
use permadiff_core::law::Law;
use permadiff_core::scenario::{self, Cause, Expected, Manifest};
use serde::Serialize;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

/// A scenario or a user's file, with its backend.
pub(crate) struct Specimen {
    /// What to call it in messages.
    pub(crate) name: String,
    /// The scenario's own, or a blank one; either way with the user's choices in it.
    pub(crate) manifest: Manifest,
    content: Content,
    only: Option<String>,
    settings: Settings,
}

enum Content {
    /// Task definitions, which are shrunk and neutralized as documents.
    Tasks(Box<Tasks>, Arc<dyn Backend>),
    /// Any other resources, which are run as a whole.
    Whole(Arc<Scenario>),
}

/// A specimen on one provider.
pub(crate) enum Stand<'a> {
    /// Task definitions, with the provider running.
    Tasks(&'a Tasks, Box<ProviderLab>),
    /// The outcome of running a whole scenario.
    Whole(Box<run::Outcome>),
}

/// What one version says of a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "outcome", content = "reason", rename_all = "kebab-case")]
pub(crate) enum Presence {
    /// It has it.
    With,
    /// It does not.
    Without,
    /// It cannot tell, for this reason.
    Skipped(String),
}

impl fmt::Display for Presence {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::With => out.write_str("has it"),
            Self::Without => out.write_str("does not have it"),
            Self::Skipped(reason) => write!(out, "is skipped: {reason}"),
        }
    }
}

impl Specimen {
    /// The provider whose resources it holds.
    pub(crate) fn address(&self) -> Result<Address> {
        (self.manifest.provider.parse())
            .map_err(|cause| Error::Usage(format!("{}: provider: {cause}", self.name)))
    }

    /// The provider to try unless the user names one: the latest on which a scenario was seen to
    /// fail, or the one that a file pins.
    pub(crate) fn usual_provider(&self) -> Result<ProviderSpec> {
        let broken = self.manifest.expectations.iter().filter(|it| it.outcome != Expected::Clean);
        let mut version = broken.flat_map(|it| &it.tested).max();
        if let Content::Tasks(tasks, _) = &self.content {
            version = version.or(tasks.pinned.as_ref());
        }
        match version {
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
    pub(crate) fn earlier(&self) -> Result<Option<Installed>> {
        let Some(text) = &self.manifest.upgrade_from else { return Ok(None) };
        let spec = text
            .parse()
            .map_err(|cause| Error::Usage(format!("{}: upgrade_from: {cause}", self.name)))?;
        self.locate(&spec).map(Some)
    }

    /// Puts it on `provider`. The findings of a whole scenario are shrunk into `scratch`, if given.
    pub(crate) fn on(&self, provider: &Installed, scratch: Option<&Path>) -> Result<Stand<'_>> {
        match &self.content {
            Content::Tasks(tasks, backend) => {
                let lab = |provider| {
                    let driver =
                        Driver::start(provider, Arc::clone(backend), self.settings.call_timeout)?;
                    ProviderLab::new(&Arc::new(driver), RESOURCE_TYPE, self.manifest.planner)
                };
                let own = lab(provider.clone())?;
                let own = match self.earlier()? {
                    Some(earlier) => own.upgrading_from(lab(earlier)?),
                    None => own,
                };
                Ok(Stand::Tasks(tasks, Box::new(own)))
            }
            Content::Whole(scenario) => {
                let shrink_into = scratch.map(OutputFolder::create).transpose()?;
                let runner = Runner::new(Settings { shrink_into, ..self.settings.clone() });
                self.run(&runner, scenario, provider, Engine::Direct)
            }
        }
    }

    /// Runs `scenario`, which may be one cut from this specimen, as a whole.
    pub(crate) fn run(
        &self,
        runner: &Runner,
        scenario: &Arc<Scenario>,
        provider: &Installed,
        engine: Engine,
    ) -> Result<Stand<'_>> {
        let spec = match provider.origin {
            Some(_) => provider.to_string().parse().map_err(Error::Usage)?,
            None => ProviderSpec::Path(provider.binary.clone()),
        };
        let outcome = runner.run(&Job {
            scenario: Arc::clone(scenario),
            subject: SubjectSpec::Provider(spec),
            without: Vec::new(),
            backend: self.manifest.backend.clone(),
            planner: self.manifest.planner,
            engine,
        });
        match (outcome.status, outcome.reason.clone()) {
            (Status::Failed, Some(reason)) => Err(Error::Environment(reason)),
            (_, Some(reason)) => Err(Error::Usage(reason)),
            (_, None) => Ok(Stand::Whole(Box::new(outcome))),
        }
    }

    /// How whole scenarios are run.
    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The failure of its backend, which no provider is to be blamed for.
    pub(crate) fn trouble(&self) -> Option<String> {
        match &self.content {
            Content::Tasks(_, backend) => backend.trouble(),
            Content::Whole(_) => None,
        }
    }

    /// Its findings on `stand` that the user asks for, the most harmful first. A scenario is about
    /// those that it expects, if it shows any of them.
    pub(crate) fn findings(&self, stand: &Stand) -> Result<Vec<Finding>> {
        let asked = &self.settings.laws;
        let is_asked = |law: &Law| asked.is_empty() || asked.contains(law);
        let mut found = match stand {
            Stand::Tasks(tasks, lab) => tasks
                .findings(&**lab, &Law::ALL.iter().copied().filter(is_asked).collect::<Vec<_>>())?,
            Stand::Whole(outcome) => outcome.findings.clone(),
        };
        found.retain(|finding| is_asked(&finding.law));
        found.sort_by_key(Finding::harm);
        if let Some(id) = &self.only {
            found.retain(|finding| finding.id == *id);
        } else if found.iter().any(|finding| self.ranges(finding).next().is_some()) {
            found.retain(|finding| self.ranges(finding).next().is_some());
        }
        Ok(found)
    }

    /// The scenario's expectations that `finding` meets.
    pub(crate) fn ranges(&self, finding: &Finding) -> impl Iterator<Item = &scenario::Expectation> {
        self.manifest.expectations.iter().filter(|expectation| match &expectation.outcome {
            Expected::Broken { law, causes } => {
                let is_named = |cause| causes.contains(&Cause::from(cause));
                *law == finding.law && (causes.is_empty() || finding.causes.iter().any(is_named))
            }
            Expected::Clean => false,
        })
    }

    /// `finding` without the values that may be secrets.
    pub(crate) fn masked(&self, finding: &Finding) -> Finding {
        match &self.content {
            Content::Tasks(tasks, _) => tasks.mask.finding(finding),
            Content::Whole(_) => finding.clone(),
        }
    }

    /// `fault` as the end of the command, without the values that may be secrets.
    pub(crate) fn error(&self, fault: &Fault) -> Error {
        match &self.content {
            Content::Tasks(tasks, _) => tasks.error(fault),
            Content::Whole(_) => Error::Environment(fault.to_string()),
        }
    }

    /// What the user looks for, as the end of a sentence.
    pub(crate) fn sought(&self) -> String {
        self.only.as_ref().map_or("no finding".to_owned(), |id| format!("no finding {id}"))
    }
}

impl Stand<'_> {
    /// Whether this provider has `finding`, as against any other.
    pub(crate) fn probe(&self, finding: &Finding) -> Result<Presence> {
        let outcome = match self {
            Self::Tasks(tasks, lab) => return tasks.probe(&**lab, finding),
            Self::Whole(outcome) => outcome,
        };
        let leads = leads_of(finding);
        let is_same = |other: &Finding| {
            other.resource_type == finding.resource_type
                && leads_of(other).iter().any(|lead| leads.iter().any(|own| own.is_like(lead)))
        };
        Ok(match outcome.findings.iter().any(is_same) {
            true => Presence::With,
            false if outcome.checked.contains(&finding.law) => Presence::Without,
            false => Presence::Skipped(format!("the law {} says nothing there", finding.law)),
        })
    }
}
