//! A workspace of the real `tofu` or `terraform` on a provider that is already warm.

use super::Driver;
use super::session::{Rejection, fault_of};
use crate::error::{Error, Result};
use crate::interrupt;
use crate::tofu::{self, Program, Workspace};
use permadiff_core::lab::{Failure, FailureKind, Fault};
use permadiff_tfplugin::Relay;

/// A workspace whose provider is a driver's.
pub struct Attached<'a> {
    driver: &'a Driver,
    workspace: Workspace,
    relay: Relay,
}

impl<'a> Attached<'a> {
    /// The program calls the provider `name`, and sees only the types that are `wanted`.
    pub fn new(
        program: &Program,
        driver: &'a Driver,
        name: &str,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let relay = Relay::start(driver.provider(), wanted).map_err(|cause| {
            Error::Environment(format!("cannot offer the provider to {}: {cause}", program.name()))
        })?;
        let reattach = relay.reattach(&format!("hashicorp/{name}"));
        let mut environment = Driver::environment();
        environment.push(("TF_REATTACH_PROVIDERS".into(), reattach.into()));
        Ok(Self { driver, workspace: Workspace::bare(program, environment)?, relay })
    }

    /// The workspace.
    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// Runs `commands`, and says whose fault a failure is, with the resource type if that is known.
    pub fn run<T>(
        &self,
        rejection: Rejection,
        commands: impl FnOnce(&Workspace) -> Result<T, tofu::Failure>,
    ) -> Result<T, (Fault, Option<String>)> {
        let result = commands(&self.workspace);
        let unanswered = self.relay.take_unanswered();
        if let Some(permadiff_tfplugin::Error::Hung { timeout, .. }) =
            unanswered.as_ref().map(|call| &call.error)
        {
            self.driver.backend().account_for_hang(*timeout);
        }
        if let Some(trouble) = self.driver.backend().trouble() {
            return Err((Fault::Environment(trouble), None));
        }
        result.map_err(|failure| match (failure, unanswered) {
            _ if interrupt::requested() => (Fault::Interrupted, None),
            (_, Some(call)) => {
                let message = call.error.to_string();
                (fault_of(call.error, message, rejection, None), Some(call.type_name))
            }
            (tofu::Failure::Broken(error), _) => (Fault::Environment(error.to_string()), None),
            (reported, _) => self.blame(reported.to_string(), rejection),
        })
    }

    fn blame(&self, message: String, rejection: Rejection) -> (Fault, Option<String>) {
        // A resource whose creation failed half way is kept in the state, as tainted.
        let tainted = self.workspace.state().ok().and_then(|state| state.tainted_type());
        let is_inconsistent = message.contains("Provider produced");
        if rejection == Rejection::Refusal && tainted.is_none() && !is_inconsistent {
            return (Fault::Refused(message), None);
        }
        let frames = vec![permadiff_tfplugin::Call::Apply.to_string()];
        let failure = Failure { kind: FailureKind::ErrorAfterWrite, message, frames, input: None };
        (Fault::Broke(Box::new(failure)), tainted)
    }
}
