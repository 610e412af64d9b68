//! What stands for the cloud.

mod answer;
mod aws;
mod container;
mod delays;
mod emulator;
mod endpoint;
mod families;
mod ledger;
mod options;
mod relay;
mod remote;
mod twin;
mod watch;
mod wire;

pub use emulator::Emulator;
pub use endpoint::Endpoint;
pub use families::Families;
pub use options::{Launch, Need, Options, Spec};
pub(crate) use remote::left_something_behind;
pub use twin::Twin;

use permadiff_core::lab::{Fault, Ground};
use permadiff_core::reference::Registry;
use permadiff_core::twin::{Refusal, Rules};
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;

/// A running backend. Dropping it stops whatever it started.
pub trait Backend: Send + Sync {
    /// Its name in reports.
    fn name(&self) -> String;

    /// Its kind.
    fn ground(&self) -> Ground;

    /// The loopback URL at which a provider reaches every service, with any credentials.
    fn url(&self) -> String;

    /// The region that a provider is to use.
    fn region(&self) -> String {
        "us-east-1".to_owned()
    }

    /// The container image that it runs in, if any.
    fn image(&self) -> Option<String> {
        None
    }

    /// How many cases a run takes unless it is told, where that must be few.
    fn default_cases(&self) -> Option<u64> {
        None
    }

    /// Sets aside families for one trial. Only the twin heeds `rules`.
    fn tenancy(&self, rules: &Rules) -> Result<Box<dyn Tenancy + '_>, Fault>;

    /// How the backend has failed, if it ever has. It is asked after every step of a provider, so
    /// that the provider is not blamed.
    fn trouble(&self) -> Option<String> {
        None
    }

    /// From now on an emulator's failure fails one call and is not kept as its trouble. This is for
    /// a caller that judges the backend itself, with no subject to blame.
    fn forgive_failures(&self) {}

    /// Hears that a provider's step outlasted `limit`. If its own slowness may be the reason, it is
    /// in trouble from then on.
    fn account_for_hang(&self, _limit: Duration) {}
}

/// One trial's share of a backend. Dropping it removes the task definitions that it holds.
pub trait Tenancy {
    /// What the names of its families start with.
    fn prefix(&self) -> &str;

    /// Registers `request`, whose family has the prefix, and gives the new revision's ARN.
    fn register(&self, request: &Value) -> Result<String, Fault>;

    /// The task definition with this ARN, as DescribeTaskDefinition gives it.
    fn describe(&self, arn: &str) -> Result<Value, Fault>;

    /// The same with its tags inside it, where the backend gives them and it has any.
    fn describe_tagged(&self, arn: &str) -> Result<Value, Fault> {
        self.describe(arn)
    }

    /// How many task definitions it has accepted, where the backend can tell.
    fn writes(&self) -> usize {
        0
    }

    /// The RegisterTaskDefinition requests that it has received. Only the twin tells.
    fn requests(&self) -> Vec<Value> {
        Vec::new()
    }
}

/// A backend as the place to which a normalizer's definitions go.
pub struct Direct(pub Arc<dyn Backend>);

impl Registry for Direct {
    fn ground(&self) -> Ground {
        self.0.ground()
    }

    fn round_trip(&self, request: &Value, rules: &Rules) -> Result<Value, Fault> {
        if self.ground() == Ground::Emulator {
            screen(request).map_err(|refusal| Fault::Refused(refusal.to_string()))?;
        }
        let tenancy = self.0.tenancy(rules)?;
        let families = Families::of(&*tenancy);
        let arn = tenancy.register(&families.enter(request))?;
        Ok(families.leave(tenancy.describe_tagged(&arn)?))
    }
}

/// Refuses what ECS is known to refuse. Emulators take almost anything, so a finding on one would
/// otherwise shrink to a definition that nobody can register.
fn screen(request: &Value) -> Result<(), Refusal> {
    permadiff_core::twin::register(request, &Rules::default()).map(drop)
}
