//! The chosen subject, started and joined to a backend, for ECS task definitions.

use crate::backend::{Backend, Direct};
use crate::error::{Error, Result};
use crate::providers::{self, ProviderSpec, Source};
use crate::report::{Origin, Report};
use crate::subject::{Driver, ProviderLab};
use permadiff_core::ecs::terraform::RESOURCE_TYPE;
use permadiff_core::lab::{Ground, Lab};
use permadiff_core::normalize::{Reference, Rule};
use permadiff_core::reference::NormalizerLab;
use permadiff_core::scenario::{Manifest, Planner};
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

/// The name of the built-in subject.
pub const REFERENCE: &str = "reference";

/// What `--provider` names.
#[derive(Clone, Debug)]
pub enum SubjectSpec {
    /// The reference normalizer.
    Reference,
    /// A real provider.
    Provider(ProviderSpec),
}

impl Default for SubjectSpec {
    fn default() -> Self {
        Self::Provider(ProviderSpec::default())
    }
}

impl fmt::Display for SubjectSpec {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reference => out.write_str(REFERENCE),
            Self::Provider(spec) => spec.fmt(out),
        }
    }
}

impl FromStr for SubjectSpec {
    type Err = <ProviderSpec as FromStr>::Err;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == REFERENCE { Ok(Self::Reference) } else { text.parse().map(Self::Provider) }
    }
}

/// What to test, and how.
#[derive(Clone, Debug)]
pub struct Choice {
    /// The subject.
    pub subject: SubjectSpec,
    /// The one source to take providers from.
    pub source: Option<Source>,
    /// The rules of the reference normalizer that are off.
    pub without: Vec<&'static Rule>,
    /// Whose way of planning to follow.
    pub planner: Planner,
    /// The provider that writes the state for the law `upgrades`.
    pub upgrade_from: Option<ProviderSpec>,
    /// How long one call of a provider may take.
    pub call_timeout: Duration,
}

impl From<SubjectSpec> for Choice {
    fn from(subject: SubjectSpec) -> Self {
        Self {
            subject,
            source: None,
            without: Vec::new(),
            planner: Planner::default(),
            upgrade_from: None,
            call_timeout: Duration::from_secs(60),
        }
    }
}

/// A subject and a backend, ready for trials.
pub struct Bench {
    /// Where trials run.
    pub lab: Box<dyn Lab>,
    /// The running provider, unless the subject is the reference.
    pub driver: Option<Arc<Driver>>,
    /// What a scenario records of this bench.
    pub origin: Origin,
    backend: Arc<dyn Backend>,
}

impl Bench {
    /// Fetches and starts what `choice` names.
    pub fn start(choice: &Choice, backend: &Arc<dyn Backend>) -> Result<Self> {
        let mut manifest = Manifest::new("");
        manifest.backend = backend.name();
        manifest.planner = choice.planner;
        match &choice.subject {
            SubjectSpec::Reference => Self::reference(choice, backend, manifest),
            SubjectSpec::Provider(spec) => Self::provider(spec, choice, backend, manifest),
        }
    }

    /// An empty report of this bench.
    pub fn report(&self) -> Report {
        let provider = self.driver.as_ref().map(|driver| driver.installed().to_string());
        let report = Report::new(provider.unwrap_or(REFERENCE.into()), self.backend.name());
        Report { image: self.backend.image(), ..report }
    }

    fn reference(
        choice: &Choice,
        backend: &Arc<dyn Backend>,
        mut manifest: Manifest,
    ) -> Result<Self> {
        if choice.upgrade_from.is_some() || choice.planner != Planner::default() {
            let cause = "--upgrade-from and --planner need a real provider, not the reference";
            return Err(Error::Usage(cause.into()));
        }
        manifest.provider = REFERENCE.into();
        manifest.without = choice.without.iter().map(|rule| rule.id.to_owned()).collect();
        let normalizer =
            choice.without.iter().copied().fold(Reference::default(), Reference::without);
        let lab: Box<dyn Lab> = match backend.ground() {
            Ground::Twin => Box::new(NormalizerLab::on_twin(normalizer)),
            _ => Box::new(NormalizerLab { normalizer, registry: Direct(Arc::clone(backend)) }),
        };
        Ok(Self {
            lab,
            driver: None,
            origin: Origin { manifest, version: None },
            backend: Arc::clone(backend),
        })
    }

    fn provider(
        spec: &ProviderSpec,
        choice: &Choice,
        backend: &Arc<dyn Backend>,
        mut manifest: Manifest,
    ) -> Result<Self> {
        if !choice.without.is_empty() {
            return Err(Error::Usage("--without needs --provider reference".into()));
        }
        let start = |spec| {
            let installed = providers::locate(spec, choice.source)?;
            Driver::start(installed, Arc::clone(backend), choice.call_timeout).map(Arc::new)
        };
        let driver = start(spec)?;
        let mut lab = ProviderLab::new(&driver, RESOURCE_TYPE, choice.planner)?;
        if let Some(earlier) = &choice.upgrade_from {
            lab = lab.upgrading_from(ProviderLab::new(
                &start(earlier)?,
                RESOURCE_TYPE,
                choice.planner,
            )?);
            manifest.upgrade_from = Some(earlier.to_string());
        }
        let origin = Origin { manifest, version: driver.installed().version.clone() };
        Ok(Self { lab: Box::new(lab), driver: Some(driver), origin, backend: Arc::clone(backend) })
    }
}
