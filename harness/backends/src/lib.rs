//! Where resources live: the twin, emulators, AWS, and real servers.
//!
//! This crate holds the AWS SDK and testcontainers, and promises no stable API.

mod answer;
mod aws;
pub mod aws_provider;
mod caller;
mod container;
mod delays;
mod emulator;
mod endpoint;
mod fence;
mod ledger;
mod limiter;
mod monitor;
mod moto_program;
mod network;
mod operation;
mod options;
mod own_server;
mod recorder;
mod relay;
mod remote;
mod runtime;
mod server;
mod spec;
mod tls;
mod twin;
pub mod twin_server;
mod wire;

pub use emulator::Emulator;
pub use endpoint::Endpoint;
pub use limiter::Rate;
pub use network::leave_the_network;
pub use options::{Launch, Options};
pub use own_server::OwnServer;
pub use server::{RunningServer, Server};
pub use spec::Spec;
pub use tls::tls_trusting;
pub use twin::TwinBackend;

use permadiff_ecs::family;
use permadiff_ecs::reference::Registry;
use permadiff_ecs::twin::{Refusal, Rules};
use permadiff_engine::{Fault, Fidelity, Sandbox, Variant};
use serde_json::Value;
use std::hash::{BuildHasher, RandomState};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// Task definitions. A backend without ECS is refused at the start.
    Ecs,
    Other,
    /// Generated resources of any type. An emulator lacks much, so its failure ends only one case.
    Generated,
}

/// A backend that speaks AWS's APIs, and so takes task definitions.
pub trait AwsBackend: Registry {
    /// Sets families aside for one trial. Only the twin uses `variant`.
    fn task_definitions(&self, variant: Variant) -> Box<dyn TaskDefinitions + '_>;

    /// How many cases a run takes unless it is told, where that must be few.
    fn default_cases(&self) -> Option<u64> {
        None
    }

    /// From now on, an emulator's failure fails only that call. This is for a caller that tests the
    /// backend itself, where no provider could be blamed for it.
    fn forgive_failures(&self) {}

    /// From now on, the twin takes what only documentation or hearsay says that ECS refuses. This
    /// is for a user's own definitions; [`permadiff_ecs::twin::warnings`] names what was waived.
    fn waive_unconfirmed_refusals(&self) {}
}

/// A sandbox in which task definitions can be registered without a provider.
pub trait TaskDefinitions: Sandbox {
    /// Registers `request`, whose family has the prefix, and gives the new revision's ARN.
    fn register(&self, request: &Value) -> Result<String, Fault>;

    /// The task definition with this ARN, with its tags inside it if it has any.
    fn describe(&self, arn: &str) -> Result<Value, Fault>;

    /// Registers `request` under the prefix, and gives what is read back without it.
    fn round_trip(&self, request: &Value) -> Result<Value, Fault> {
        let arn = self.register(&family::with_prefix(request, self.prefix()));
        let mut answer = self.describe(&arn.map_err(|fault| match fault {
            Fault::Refused(reason) => Fault::Refused(reason.replace(self.prefix(), "")),
            other => other,
        })?)?;
        family::restore(&mut answer, request, self.prefix());
        Ok(answer)
    }
}

fn round_trip(backend: &dyn AwsBackend, request: &Value, variant: Variant) -> Result<Value, Fault> {
    if backend.fidelity() == Fidelity::Emulator {
        vet(request)?;
    }
    backend.task_definitions(variant).round_trip(request)
}

/// Only task definitions have sandboxes.
fn sandbox<'a>(
    backend: &'a dyn AwsBackend,
    resource_type: &str,
    variant: Variant,
) -> Option<Box<dyn Sandbox + 'a>> {
    if resource_type != permadiff_ecs::terraform::RESOURCE_TYPE {
        return None;
    }
    Some(backend.task_definitions(variant))
}

/// Refuses what ECS is known to refuse. Emulators take almost anything, so a finding on one would
/// otherwise shrink to a definition that nobody can register.
fn vet(request: &Value) -> Result<(), Refusal> {
    permadiff_ecs::twin::register(request, &Rules::default()).map(drop)
}

/// A name for a container or a family that no other run has.
fn unique_name() -> String {
    format!("permadiff-{:012x}", RandomState::new().hash_one(()) >> 16)
}
