//! The provider and the backend that the user has chosen, started, as targets for the engine.

mod backend;
mod pool;

pub use backend::{BackendChoice, ProviderFile, StartedBackend};
pub(crate) use pool::Pool;

use crate::driver::{ResourceType, RunningProvider, Start};
use crate::format::Report;
use crate::format::manifest::{Manifest, Origin, Planner, REFERENCE};
use crate::providers::{self, ProviderSpec, Source};
use permadiff_backends::TwinBackend;
use permadiff_common::{Error, Result};
use permadiff_ecs::normalize::{Reference, Rule};
use permadiff_ecs::reference::NormalizerTarget;
use permadiff_ecs::terraform::{self, RESOURCE_TYPE};
use permadiff_engine::case::Case;
use permadiff_engine::hints::Hints;
use permadiff_engine::laws::Trial;
use permadiff_engine::redact::Redactor;
use permadiff_engine::reference;
use permadiff_engine::{Backend, Fault, Fidelity, Target};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

pub(crate) const CALL_TIMEOUT: Duration = Duration::from_secs(60);

/// What `--provider` names.
#[derive(Clone, Debug)]
pub enum ProviderChoice {
    Reference,
    Real(ProviderSpec),
}

impl Default for ProviderChoice {
    fn default() -> Self {
        Self::Real(ProviderSpec::default())
    }
}

impl fmt::Display for ProviderChoice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reference => out.write_str(REFERENCE),
            Self::Real(spec) => spec.fmt(out),
        }
    }
}

impl FromStr for ProviderChoice {
    type Err = <ProviderSpec as FromStr>::Err;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == REFERENCE { Ok(Self::Reference) } else { text.parse().map(Self::Real) }
    }
}

#[derive(Clone, Debug)]
pub struct Choice {
    pub provider: ProviderChoice,
    /// What the names of its resource types start with.
    pub name: String,
    pub source: Option<Source>,
    /// The rules of the reference normalizer that are off.
    pub without: Vec<&'static Rule>,
    pub planner: Planner,
    /// The provider that writes the state for the law `upgrades`.
    pub upgrade_from: Option<ProviderSpec>,
    pub call_timeout: Duration,
    pub is_interruptible: bool,
    /// Whether the twin takes what only documentation says that ECS refuses.
    pub is_lenient: bool,
    /// For cases that are generated from the provider's schema: the hints. Other work gets the
    /// built-in ones.
    pub explored_with: Option<Arc<Hints>>,
}

impl From<ProviderChoice> for Choice {
    fn from(provider: ProviderChoice) -> Self {
        Self {
            provider,
            name: "aws".to_owned(),
            source: None,
            without: Vec::new(),
            planner: Planner::default(),
            upgrade_from: None,
            call_timeout: CALL_TIMEOUT,
            is_interruptible: true,
            is_lenient: false,
            explored_with: None,
        }
    }
}

/// A target for each type of resource that the work needs. Clones share their provider.
#[derive(Clone)]
pub struct Targets {
    under_test: UnderTest,
    types: BTreeMap<String, ResourceType>,
    backend: Arc<dyn Backend>,
    /// What a scenario that is saved from here says of where it was seen.
    pub origin: Origin,
}

#[derive(Clone)]
enum UnderTest {
    Reference(Arc<NormalizerTarget<Reference>>),
    Provider { own: Arc<RunningProvider>, earlier: Option<Arc<RunningProvider>> },
}

impl Targets {
    /// Fetches and starts what `choice` names, for the resource `types`.
    pub fn start(choice: &Choice, backend: &StartedBackend, types: &[&str]) -> Result<Self> {
        let mut manifest = Manifest {
            backend: backend.any().name(),
            planner: choice.planner,
            ..Manifest::new("")
        };
        if let (StartedBackend::Aws(aws), true) = (backend, choice.is_lenient) {
            aws.waive_unconfirmed_refusals();
        }
        let (under_test, version) = match (&choice.provider, backend) {
            (ProviderChoice::Real(spec), _) if choice.without.is_empty() => {
                let (any, call_timeout, is_interruptible) =
                    (&backend.any(), choice.call_timeout, choice.is_interruptible);
                let how = Start {
                    explored_with: choice.explored_with.as_ref(),
                    name: &choice.name,
                    backend: any,
                    block: backend.block(),
                    call_timeout,
                    is_interruptible,
                };
                let start = |spec| {
                    RunningProvider::start(providers::locate(spec, choice.source)?, how)
                        .map(Arc::new)
                };
                let (own, earlier) =
                    (start(spec)?, choice.upgrade_from.as_ref().map(start).transpose()?);
                manifest.upgrade_from = choice.upgrade_from.as_ref().map(ToString::to_string);
                let version = own.installed().version.clone();
                (UnderTest::Provider { own, earlier }, version)
            }
            (ProviderChoice::Real(_), _) => {
                return Err(Error::Usage("--without needs --provider reference".into()));
            }
            (ProviderChoice::Reference, StartedBackend::Aws(aws))
                if choice.upgrade_from.is_none() && choice.planner == Planner::default() =>
            {
                manifest.provider = REFERENCE.into();
                manifest.without = choice.without.iter().map(|rule| rule.id.to_owned()).collect();
                let normalizer =
                    choice.without.iter().copied().fold(Reference::default(), Reference::without);
                let target = match aws.fidelity() {
                    Fidelity::Twin if !choice.is_lenient => NormalizerTarget::on_twin(normalizer),
                    _ => NormalizerTarget::new(normalizer, aws.clone()),
                };
                (UnderTest::Reference(Arc::new(target)), None)
            }
            (ProviderChoice::Reference, _) => {
                let cause = "--upgrade-from and --planner need a real provider, not the reference";
                return Err(Error::Usage(cause.into()));
            }
        };
        let origin = Origin { manifest, version };
        Self { under_test, types: BTreeMap::new(), backend: backend.any(), origin }
            .for_types(types, choice.planner)
    }

    /// Starts `choice` for task definitions, on a twin of its own.
    pub fn on_twin(choice: &Choice) -> Result<Self> {
        Self::start(choice, &StartedBackend::Aws(Arc::new(TwinBackend::start()?)), &[RESOURCE_TYPE])
    }

    /// The same provider and backend, for other resource `types`.
    pub(crate) fn for_types(mut self, types: &[&str], planner: Planner) -> Result<Self> {
        if let UnderTest::Provider { own, earlier } = &self.under_test {
            let one = |name: &&str| {
                Ok((name.to_string(), ResourceType::new(own, earlier.as_ref(), name, planner)?))
            };
            self.types = types.iter().map(one).collect::<Result<_>>()?;
        }
        self.origin.manifest.planner = planner;
        Ok(self)
    }

    /// The same provider and backend, for those of `types` that this release has.
    pub(crate) fn for_offered_types(self, types: &[&str], planner: Planner) -> Result<Self> {
        let offered = self.provider().into_iter().flat_map(|it| it.client().resource_types());
        let offered = std::collections::HashSet::<&str>::from_iter(offered);
        let types = Vec::from_iter(types.iter().copied().filter(|it| offered.contains(it)));
        self.for_types(&types, planner)
    }

    /// The target for one of the types that these were started for.
    pub fn get(&self, resource_type: &str) -> Target<'_> {
        match &self.under_test {
            UnderTest::Reference(reference) => reference.target(),
            UnderTest::Provider { .. } => self.types[resource_type].target(),
        }
    }

    pub fn task_definition(&self) -> Target<'_> {
        self.get(RESOURCE_TYPE)
    }

    /// A backend that has begun to refuse everything makes each task definition look merely invalid.
    pub(crate) fn check_still_accepts(&self) -> Result<(), Fault> {
        let target = self.task_definition();
        if target.twin().is_some() {
            return Ok(());
        }
        let container = json!({"name": "app", "image": "nginx", "memory": 128});
        let plain = json!({"family": "plain", "containerDefinitions": [container]});
        match Trial::open(target, &[])?.driver.create(&plain) {
            Err(Fault::Refused(reason)) => Err(Fault::Environment(format!(
                "the backend refuses even a plain definition: {reason}"
            ))),
            // Any other trouble has had its chance to show during the run.
            _ => Ok(()),
        }
    }

    /// `None` for the reference normalizer, as is [`Self::resource_type`].
    pub fn provider(&self) -> Option<&RunningProvider> {
        match &self.under_test {
            UnderTest::Reference(_) => None,
            UnderTest::Provider { own, .. } => Some(own),
        }
    }

    pub(crate) fn resource_type(&self, name: &str) -> Option<&ResourceType> {
        self.types.get(name)
    }

    /// A redactor that knows the secrets of the provider's own configuration, and of `configurations`.
    pub(crate) fn redactor<'a>(
        &self,
        resource_type: &str,
        configurations: impl IntoIterator<Item = &'a Value>,
    ) -> Redactor<'_> {
        let mut redactor = Redactor::new(self.get(resource_type).schema());
        redactor.mark(self.provider().map_or(&[], RunningProvider::secrets), &[]);
        for configuration in configurations {
            redactor.learn(configuration);
        }
        redactor
    }

    /// The text of the configuration of `case`, and of its edit, as a resource called `name`.
    pub(crate) fn to_hcl(
        &self,
        resource_type: &str,
        name: &str,
        case: &Case,
    ) -> (String, Option<String>) {
        let write = |configuration| match self.types.get(resource_type) {
            Some(of) if resource_type != RESOURCE_TYPE => of.to_hcl(name, configuration),
            _ => terraform::to_hcl(name, configuration),
        };
        (write(&case.configuration), case.edit.as_ref().map(write))
    }

    /// The same for a generated case, with its prerequisites before it.
    pub fn generated_hcl(
        &self,
        resource_type: &str,
        name: &str,
        case: &Case,
    ) -> (String, Option<String>) {
        let block = |resource_type: &str, name: &str, configuration: &Value| {
            let mut text = self.types[resource_type].to_hcl(name, configuration);
            // The writer has escaped each reference as text.
            for to in reference::in_value(configuration) {
                let escaped = format!("${}", to.text());
                text = text
                    .replace(&format!("\"{escaped}\""), &to.expression())
                    .replace(&escaped, &to.text());
            }
            text
        };
        let setup = case
            .setup
            .iter()
            .map(|it| block(&it.resource_type, &it.name, &it.configuration) + "\n");
        let setup: String = setup.collect();
        let file = |configuration| setup.clone() + &block(resource_type, name, configuration);
        (file(&case.configuration), case.edit.as_ref().map(file))
    }

    pub fn report(&self) -> Report {
        let provider = self.provider().map_or(REFERENCE.into(), |it| it.installed().to_string());
        let published =
            self.provider().map(RunningProvider::installed).filter(|it| it.origin.is_some());
        let provider_source = published.map(|it| format!("{}/{}", it.namespace, it.name));
        Report {
            provider_source,
            image: self.backend.image(),
            ..Report::new(provider, self.backend.name())
        }
    }
}
