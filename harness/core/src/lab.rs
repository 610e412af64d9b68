//! What the laws need of the thing under test, whether a real provider or a normalizer.

use crate::shape::Shape;
use crate::twin::Rules;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What stands in a planned value for one that is known only after apply.
pub const UNKNOWN: &str = "(known after apply)";

/// A subject joined to a backend, for one type of resource. Many trials run in it at once.
pub trait Lab: Sync {
    /// The Terraform type of the resource.
    fn resource_type(&self) -> &str;

    /// The shape of its definitions.
    fn shape(&self) -> &'static Shape;

    /// What stands for the cloud.
    fn ground(&self) -> Ground;

    /// Takes out of `definition` what this subject has no way to express.
    fn restrict(&self, _definition: &mut Value) {}

    /// Starts a trial, which cleans up when dropped. Only the twin heeds `rules`.
    fn open(&self, rules: &Rules) -> Result<Box<dyn Subject + '_>, Fault>;
}

/// The kind of backend, which bounds what a finding is evidence of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ground {
    /// The embedded twin, whose rules can be switched.
    Twin,
    /// Any other stand-in.
    Emulator,
    /// The real service.
    Aws,
}

/// One stored state of a resource. It means something only to the trial that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State(pub usize);

/// One trial's use of the subject. Definitions and views all have the lab's shape.
pub trait Subject {
    /// From now on, leaves out the calls that nearly always repeat another's result. A hasty trial
    /// may miss a breach, and one that it sees is replayed in full before it counts.
    fn hasten(&mut self) {}

    /// Creates the resource, or brings the one in `prior` to `definition`.
    fn apply(&mut self, definition: &Value, prior: Option<State>) -> Result<State, Fault>;

    /// Reads the resource again. Gives `state` back when nothing has changed.
    fn refresh(&mut self, state: State) -> Result<State, Fault>;

    /// Plans `definition` against `state`, without refresh. `None` is the empty plan.
    fn plan(&mut self, definition: &Value, state: State) -> Result<Option<Plan>, Fault>;

    /// What `state` holds, less the attributes that only the subject can set.
    fn view(&self, state: State) -> Value;

    /// Every attribute of `state`, computed ones too, for other resources to refer to.
    fn attributes(&self, _state: State) -> Value {
        Value::Null
    }

    /// What the backend holds, asked directly; `None` where there is no way to ask.
    fn stored(&mut self, state: State) -> Result<Option<Value>, Fault>;

    /// What the subject plans to store for a new `definition`, less what it does not know yet.
    fn normal_form(&mut self, definition: &Value) -> Result<Value, Fault>;

    /// Imports and reads the resource; `None` where it cannot be imported.
    fn import(&mut self, state: State) -> Result<Option<State>, Fault>;

    /// Has the earlier version create the resource; `None` where there is no earlier version, or
    /// its own plan is not empty afterwards.
    fn apply_earlier(&mut self, _definition: &Value) -> Result<Option<State>, Fault> {
        Ok(None)
    }

    /// Deletes the resource.
    fn destroy(&mut self, state: State) -> Result<(), Fault>;

    /// The definitions that have reached the twin in this trial, as they were on the wire.
    fn requests(&self) -> Vec<Value> {
        Vec::new()
    }
}

/// A plan that is not empty.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Whether the resource is replaced, as against updated in place.
    pub replaces: bool,
    /// The top-level members that force the replacement.
    pub forcing: Vec<String>,
    /// The left side of the printed diff.
    pub before: Value,
    /// The right side, which may hold [`UNKNOWN`].
    pub after: Value,
}

/// Why a step gave no result.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    /// The subject or the backend refused the definition, as it may.
    #[error("{0}")]
    Refused(String),
    /// The subject failed, as it may not.
    #[error("{}", .0.message)]
    Broke(Box<Failure>),
    /// Something else failed, and the run cannot go on.
    #[error("{0}")]
    Environment(String),
    /// The user asked to stop.
    #[error("interrupted")]
    Interrupted,
}

/// A failure of the subject.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// How it failed.
    pub kind: FailureKind,
    /// What it said, in a line.
    pub message: String,
    /// The top of its stack, innermost first, where it gave one.
    pub frames: Vec<String>,
    /// The definition that it was given, if the step took one.
    #[serde(skip)]
    pub input: Option<Value>,
}

impl Failure {
    /// Whether both look like the same fault in the subject's code.
    pub fn is_like(&self, other: &Self) -> bool {
        self.kind == other.kind && self.frames.first() == other.frames.first()
    }
}

/// The ways to break the law `survives`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    /// The process died.
    Crash,
    /// A call did not return in time.
    Hang,
    /// A call failed although the backend had accepted the write.
    ErrorAfterWrite,
    /// A read found no resource, though it exists.
    Lost,
}

/// `None` for a refusal, where a refusal only means that there is nothing to judge.
pub fn unless_refused<T>(result: Result<T, Fault>) -> Result<Option<T>, Fault> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Fault::Refused(_)) => Ok(None),
        Err(fault) => Err(fault),
    }
}
