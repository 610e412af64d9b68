//! The real providers that plan a user's resources. They get no credentials, and reach no cloud.

use crate::driver::{RunningProvider, resource_schema};
use crate::providers::{Installed, ProviderSpec, Wanted};
use crate::targets::{Choice, ProviderChoice, Targets};
use permadiff_backends::leave_the_network;
use permadiff_common::{Error, Result, interrupt};
use permadiff_engine::schema::Schema;
use permadiff_tfplugin::{self as plugin, Launch, Provider, Resource};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

/// After this many crashes or hangs a type is asked no more, since each costs a restart.
const MOST_FAILURES: u8 = 2;

pub(crate) struct Planners<'a> {
    /// Which version of each provider is used.
    pub(crate) wanted: Wanted<'a>,
    pub(crate) choice: &'a Choice,
    /// The AWS provider on a twin, with its spec. It is kept, since it takes seconds to start.
    pub(crate) aws: &'a mut Option<(ProviderSpec, Targets)>,
}

/// A running provider, or why it cannot be had.
pub(super) struct Planner<'a> {
    provider: Result<(&'a Provider, String), String>,
    types: RefCell<HashMap<String, TypePlanner>>,
}

#[derive(Clone)]
pub(super) struct TypePlanner {
    /// Such as `aws@6.46.0`.
    pub(super) provider: String,
    pub(super) resource: Resource,
    pub(super) schema: Arc<Schema>,
    failures: Rc<Cell<u8>>,
}

impl Planners<'_> {
    /// Does `work` with the provider whose source address is `source`.
    pub(super) fn with(
        &mut self,
        source: &str,
        constraints: &[String],
        work: impl FnOnce(&Planner) -> Result<()> + Send,
    ) -> Result<()> {
        let is_aws = source.rsplit('/').next() == Some("aws");
        if is_aws && matches!(self.choice.provider, ProviderChoice::Reference) {
            return work(&Planner::without(&"--provider reference knows only task definitions"));
        }
        let (spec, installed) = match self.wanted.locate(source, constraints) {
            Ok(found) => found,
            Err(cause) => return work(&Planner::without(&cause)),
        };
        // This provider cannot plan until it is configured, and the twin gives it an account.
        if is_aws {
            return match self.on_twin(&spec).map(Targets::provider) {
                Ok(Some(running)) => work(&Planner::new(running.client(), &installed)),
                Ok(None) => work(&Planner::without(&"it has not started")),
                Err(cause) => work(&Planner::without(&cause)),
            };
        }
        let call_timeout = self.choice.call_timeout;
        let isolated = || {
            leave_the_network();
            let launch = Launch {
                works_in_own_folder: true,
                env: RunningProvider::environment().into_iter().collect(),
                schema_file: installed.schema_file(),
                call_timeout,
                cancelled: interrupt::requested,
                ..Launch::new(&installed.binary)
            };
            match Provider::start(launch) {
                Ok(provider) => work(&Planner::new(&provider, &installed)),
                Err(cause) => work(&Planner::without(&cause)),
            }
        };
        let ended = std::thread::scope(|scope| scope.spawn(isolated).join());
        ended.unwrap_or_else(|_| Err(Error::Environment(format!("asking {installed} failed"))))
    }

    /// The AWS provider of `spec` on a twin.
    pub(crate) fn on_twin(&mut self, spec: &ProviderSpec) -> Result<&Targets> {
        let started = match self.aws.take().filter(|(own, _)| own == spec) {
            Some(running) => running,
            None => {
                let provider = ProviderChoice::Real(spec.clone());
                (spec.clone(), Targets::on_twin(&Choice { provider, ..self.choice.clone() })?)
            }
        };
        Ok(&self.aws.insert(started).1)
    }
}

impl<'a> Planner<'a> {
    fn new(provider: &'a Provider, installed: &Installed) -> Self {
        Self { provider: Ok((provider, installed.to_string())), types: RefCell::default() }
    }

    fn without(cause: &dyn std::fmt::Display) -> Self {
        Self { provider: Err(format!("no provider was asked: {cause}")), types: RefCell::default() }
    }

    pub(super) fn of_type(&self, name: &str) -> Result<TypePlanner, String> {
        let (provider, label) = self.provider.as_ref().map_err(String::clone)?;
        let mut types = self.types.borrow_mut();
        if let Some(known) = types.get(name) {
            return Ok(known.clone());
        }
        let resource = provider.resource(name).map_err(|cause| format!("{label}: {cause}"))?;
        let planner = TypePlanner {
            provider: label.clone(),
            schema: Arc::new(resource_schema(&resource.schema().block)),
            resource: resource.requiring_nothing(),
            failures: Rc::default(),
        };
        types.insert(name.to_owned(), planner.clone());
        Ok(planner)
    }
}

impl TypePlanner {
    /// Why the provider is not asked about this type any more, if it is not.
    pub(super) fn given_up(&self) -> Option<String> {
        (self.failures.get() >= MOST_FAILURES).then(|| self.cannot_plan())
    }

    /// Why `error` leaves a resource unchecked. It is never the provider's fault: it was given no
    /// credentials. Its own words are left out if they could repeat a secret.
    pub(super) fn failure(&self, error: &plugin::Error, has_secrets: bool) -> String {
        if matches!(error, plugin::Error::Crashed(_) | plugin::Error::Hung { .. }) {
            self.failures.set(self.failures.get().saturating_add(1));
            return self.cannot_plan();
        }
        match error.to_string().lines().next().filter(|_| !has_secrets) {
            Some(line) => {
                format!("{}: {}", self.cannot_plan(), console::truncate_str(line, 200, "..."))
            }
            None => self.cannot_plan(),
        }
    }

    fn cannot_plan(&self) -> String {
        format!("{} cannot plan it without its backend", self.provider)
    }
}
