//! Where resources live: a twin, an emulator, a real server or a cloud.

use crate::fault::Fault;
use crate::finding::Evidence;
use crate::schema::Schema;
use crate::wire::{Sender, Watch};
use serde_json::Value;
use std::time::Duration;

/// A running backend. Dropping it stops whatever it started.
pub trait Backend: Send + Sync {
    /// Its name in reports.
    fn name(&self) -> String;

    fn fidelity(&self) -> Fidelity;

    /// The body of the `provider` block that points a provider with this `schema` at it.
    fn provider_configuration(&self, schema: &Schema) -> Value;

    /// The hosts beyond loopback that the provider may reach.
    fn hosts(&self) -> Vec<String> {
        Vec::new()
    }

    /// The HTTP proxy through which the provider reaches it under other names than its own.
    fn proxy(&self) -> Option<String> {
        None
    }

    /// Starts to collect the requests of `sender`, if the backend sees them.
    fn watch(&self, _sender: Sender) -> Option<Box<dyn Watch>> {
        None
    }

    /// Sets names aside for one trial, if the backend can do that for this type of resource.
    fn sandbox(&self, _resource_type: &str, _variant: Variant) -> Option<Box<dyn Sandbox + '_>> {
        None
    }

    /// Its rules for this type of resource, if it is a twin.
    fn twin(&self, _resource_type: &str) -> Option<&dyn Twin> {
        None
    }

    /// How it has failed, if it ever has. This is asked after every call of a provider, so that
    /// the provider is not blamed.
    fn failure(&self) -> Option<String> {
        None
    }

    /// Hears that a call of the provider outlasted `limit`. If the backend's own slowness may be
    /// the reason, it counts as failed from then on.
    fn account_for_hang(&self, _limit: Duration) {}

    /// Whether all that it holds goes when the run ends, so that a failed destroy leaves nothing.
    fn is_throwaway(&self) -> bool {
        false
    }

    /// Removes what earlier runs have left, if the backend is the run's own and can. Nothing else
    /// may be using it.
    fn clear(&self) -> Result<(), Fault> {
        Ok(())
    }

    fn image(&self) -> Option<String> {
        None
    }
}

/// How close a backend is to what users run against. This bounds a finding's evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fidelity {
    Twin,
    Emulator,
    /// A real server that is not a cloud, such as a database.
    Server,
    Cloud,
}

/// One trial's names on a backend. Dropping it removes the resources that have them.
pub trait Sandbox {
    /// What those names start with.
    fn prefix(&self) -> &str;

    /// What the backend holds for the resource with this import id, asked without the provider.
    fn read(&self, id: &str) -> Result<Value, Fault>;

    /// How many writes the backend has accepted.
    fn writes(&self) -> usize;

    /// The requests that it has received. Only a twin keeps them.
    fn requests(&self) -> Vec<Value> {
        Vec::new()
    }
}

/// A backend that is built from rules about a real service, each with its own evidence.
pub trait Twin: Sync {
    /// The id and the evidence of each rule that changes what is stored.
    fn rules(&self) -> Vec<(&'static str, Evidence)>;

    /// The id of each open question, with the ids of the answers that the twin does not assume.
    fn questions(&self) -> Vec<(&'static str, Vec<&'static str>)>;

    /// What `variant` stores for `request`, unless it refuses that.
    fn answer(&self, request: &Value, variant: Variant) -> Option<Value>;

    /// Whether the twin accepts `configuration`, however it is spelled.
    fn accepts(&self, configuration: &Value) -> bool;

    /// The answers to open questions under which the real service would refuse `request`.
    fn doubts(&self, request: &Value) -> Vec<&'static str>;
}

/// One way for a twin to behave. Every other backend has only the usual one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Variant {
    #[default]
    Usual,
    /// Without the rules that are guesses.
    WithoutGuesses,
    WithoutRule(&'static str),
    /// With this answer to an open question.
    Assuming(&'static str),
}
