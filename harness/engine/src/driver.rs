//! Terraform's verbs on one type of resource, and the target that they are used on.

use crate::backend::{Backend, Twin, Variant};
use crate::case::Prerequisite;
use crate::fault::{Fault, Skip};
use crate::model::Model;
use crate::schema::Schema;
use crate::wire::Apply;
use serde_json::Value;

/// What stands in a planned value for one that is known only after apply.
pub const UNKNOWN: &str = "(known after apply)";

/// One type of resource, of one provider, on one backend. Many trials use it at once.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub model: &'a dyn Model,
    pub backend: &'a dyn Backend,
    pub drivers: &'a dyn OpenDriver,
}

impl<'a> Target<'a> {
    pub fn schema(self) -> &'a Schema {
        self.model.schema()
    }

    pub fn twin(self) -> Option<&'a dyn Twin> {
        self.backend.twin(self.model.resource_type())
    }
}

pub trait OpenDriver: Sync {
    /// Creates the prerequisites in `setup`. Dropping the driver removes all that it made.
    fn open(&self, setup: &[Prerequisite], variant: Variant)
    -> Result<Box<dyn Driver + '_>, Fault>;
}

/// One state of a resource. It means something only to the driver that gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StateId(pub usize);

/// Configurations and views are both written in the model's schema.
pub trait Driver {
    /// From now on, leaves out the calls that nearly always repeat another's result. This may miss
    /// a violation, and one that is seen is replayed with every call before it counts.
    fn skip_redundant_calls(&mut self) {}

    /// From now on, also creates without validation and from a guessed plan, and mostly takes the
    /// state after an apply as read. This can show a violation that is none.
    fn cut_corners(&mut self) {}

    /// From now on, plans a second time at each apply, as Terraform does. That can show only a
    /// failure, so other trials do without it.
    fn check_final_plans(&mut self) {}

    /// Has each write refused before it reaches the backend, if the backend sees requests. An apply
    /// then shows what the provider would send first, and changes nothing.
    fn withhold_writes(&mut self, _withholds: bool) {}

    /// Creates a resource under a fresh name. Views show the name that `configuration` has.
    fn create(&mut self, configuration: &Value) -> Result<StateId, Fault>;

    /// Creates a resource under its own name, unless it lives in a sandbox.
    fn create_as_written(&mut self, configuration: &Value) -> Result<StateId, Fault> {
        self.create(configuration)
    }

    /// Has the earlier version of the provider create a resource, which must converge there.
    fn create_with_earlier_version(&mut self, _configuration: &Value) -> Result<StateId, Fault> {
        Err(Fault::Skipped(Skip::NoEarlierVersion))
    }

    /// Takes on the only resource in the content of a state file, and will not destroy it.
    fn adopt(&mut self, _state_file: &Value, _configuration: &Value) -> Result<StateId, Fault> {
        Err(Fault::Environment("only a real provider can be given a state file".into()))
    }

    /// Brings the resource to `configuration`, in place or by replacing it.
    fn update(&mut self, configuration: &Value, state: StateId) -> Result<StateId, Fault>;

    /// Reads the resource again. Gives `state` back if nothing has changed.
    fn refresh(&mut self, state: StateId) -> Result<StateId, Fault>;

    /// Plans `configuration` against `state`, without refresh. `None` is the empty plan.
    fn plan(&mut self, configuration: &Value, state: StateId) -> Result<Option<Plan>, Fault>;

    /// What the provider plans to store for a new resource, less what it does not know yet.
    fn plan_create(&mut self, configuration: &Value) -> Result<Value, Fault>;

    /// Imports and reads the resource.
    fn import(&mut self, _state: StateId) -> Result<StateId, Fault> {
        Err(Fault::Skipped(Skip::NoImport))
    }

    fn destroy(&mut self, state: StateId) -> Result<(), Fault>;

    /// What `state` holds, less the attributes that no configuration can set.
    fn view(&self, state: StateId) -> Value;

    /// Every attribute of `state` with its type, for other resources to refer to.
    fn attributes(&self, _state: StateId) -> Value {
        Value::Null
    }

    /// What the backend holds: asked directly, or else as an import shows it.
    fn stored(&mut self, state: StateId) -> Result<Value, Fault>;

    /// The last apply with its requests, if the backend sees them.
    fn last_apply(&self) -> Option<&Apply> {
        None
    }

    /// The requests that have reached a twin.
    fn requests(&self) -> Vec<Value> {
        Vec::new()
    }
}

#[derive(Clone, Debug)]
pub struct Plan {
    /// Whether the resource is replaced, as against updated in place.
    pub replaces: bool,
    /// The top-level attributes that force the replacement.
    pub forcing: Vec<String>,
    /// The left side of the printed diff, with its computed attributes.
    pub before: Value,
    /// The right side, which may hold [`UNKNOWN`].
    pub after: Value,
    /// Whether the provider declares the legacy type system, in which null and empty are alike.
    pub legacy_type_system: bool,
}

impl Plan {
    /// The plan that a legacy provider would print between two values that no provider was given.
    pub fn between(before: Value, after: Value) -> Self {
        Self { replaces: false, forcing: Vec::new(), before, after, legacy_type_system: true }
    }
}
