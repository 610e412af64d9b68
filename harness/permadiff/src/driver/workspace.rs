//! A workspace of the real `tofu` or `terraform` on a provider that is already running.

use super::{Rejection, RunningProvider, blame};
use crate::tofu::{self, Program, Workspace};
use permadiff_common::{Error, Result, interrupt};
use permadiff_engine::Fault;
use permadiff_tfplugin::Relay;
use serde_json::{Value, json};

pub struct AttachedWorkspace<'a> {
    provider: &'a RunningProvider,
    workspace: Workspace,
    relay: Relay,
}

impl<'a> AttachedWorkspace<'a> {
    /// The program sees only those of the provider's types that are `wanted`.
    pub fn new(
        program: &Program,
        provider: &'a RunningProvider,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let relay = Relay::start(provider.client(), wanted).map_err(|cause| {
            Error::Environment(format!("cannot offer the provider to {}: {cause}", program.name()))
        })?;
        let (name, source) = (provider.name(), format!("hashicorp/{}", provider.name()));
        let mut environment = RunningProvider::environment();
        environment.push(("TF_REATTACH_PROVIDERS".into(), relay.reattach(&source).into()));
        let workspace = Workspace::bare(program, environment)?;
        // A provider's functions can be called only if it is declared.
        let settings = json!({"terraform": {"required_providers": {name: {"source": source}}}});
        workspace.write_file("providers.tf.json", settings.to_string())?;
        Ok(Self { provider, workspace, relay })
    }

    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// Runs `commands` on resources that have these `bodies`. If they fail, this says whose fault
    /// that is, with the type of the resource if that is known.
    pub(crate) fn run<T>(
        &self,
        rejection: Rejection,
        bodies: &Value,
        commands: impl FnOnce(&Workspace) -> Result<T, tofu::Failure>,
    ) -> Result<T, (Fault, Option<String>)> {
        let result = commands(&self.workspace);
        let unanswered = self.relay.take_unanswered();
        self.provider
            .check_backend(unanswered.as_ref().map(|call| &call.error))
            .map_err(|fault| (fault, None))?;
        result.map_err(|failure| match (failure, unanswered) {
            _ if interrupt::requested() => (Fault::Interrupted, None),
            (_, Some(call)) => {
                (blame::of_call(call.error, rejection, bodies), Some(call.type_name))
            }
            (tofu::Failure::Broken(error), _) => (error.into(), None),
            (reported, _) => {
                // A resource whose creation failed half way is kept in the state, as tainted.
                let tainted = self.workspace.state().ok().and_then(|state| state.tainted_type());
                let rejection = if tainted.is_some() { Rejection::Failure } else { rejection };
                let at_fault = tainted.or_else(|| reported.resource_type());
                (blame::of_program(reported.to_string(), rejection, bodies), at_fault)
            }
        })
    }
}
