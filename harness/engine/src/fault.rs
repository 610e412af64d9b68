//! Why a step gave no result, and whose fault that is.

use crate::path::nodes;
use crate::schema::Schema;
use serde_json::Value;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    /// The provider or the backend refused the configuration, as it may.
    #[error("{0}")]
    Refused(String),
    /// The step cannot be taken for this resource.
    #[error("{0}")]
    Skipped(Skip),
    /// The provider failed, which breaks the law `survives`.
    #[error("{}", .0.message)]
    ProviderFailed(Box<Failure>),
    /// The harness, the backend or the machine failed, and the run cannot go on.
    #[error("{0}")]
    Environment(String),
    #[error("interrupted")]
    Interrupted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Skip {
    #[error("the configuration was refused")]
    Refused,
    #[error("a further create or plan that the law needs was refused")]
    LaterStepRefused,
    #[error("the provider failed first")]
    ProviderFailed,
    #[error("the configuration does not converge")]
    NotConverged,
    #[error("it depends on a resource that does not converge")]
    DependsOnDiff,
    #[error("there is no edit")]
    NoEdit,
    #[error("the edit does not converge")]
    EditNotConverged,
    #[error("it is not known whether the edit matters")]
    UndecidedEdit,
    #[error("the edit changes nothing")]
    MeaninglessEdit,
    #[error("the edit plans nothing")]
    EmptyPlan,
    #[error("the resource cannot be imported by its id")]
    NoImport,
    #[error("no earlier version of the provider is named")]
    NoEarlierVersion,
    #[error("the configuration fails or does not converge on the earlier version")]
    EarlierVersion,
    #[error("the resource has no name, so a second one would collide with the first")]
    NoFreshName,
    #[error("the provider refused to destroy the resource")]
    NotDestroyed,
    #[error("the case is not in the sample for this law")]
    NotSampled,
    #[error("a call outlasted its deadline")]
    NoAnswer,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    /// The top of its stack, innermost first; or else the call that failed.
    pub frames: Vec<String>,
    /// What tells it from other failures of its kind: the function that crashed, the call that
    /// hung, or the [`gist`] of the error.
    pub site: String,
    /// The configuration that it was given, if the step took one.
    pub input: Option<Value>,
    /// Whether it was given a state that the earlier version wrote.
    pub follows_upgrade: bool,
    /// Whether it is an error that the provider itself has reported.
    pub is_reported_by_provider: bool,
    /// Whether it is a crash on a create that is known to have sent no request yet.
    pub is_before_any_request: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    Crash,
    Hang,
    /// A call failed on a resource that exists, or gave a result that Terraform refuses.
    ErrorAfterWrite,
    /// A read found no resource, though it exists.
    Lost,
}

impl FailureKind {
    /// Its name in ids, and in the sites that scenarios expect.
    pub fn name(self) -> &'static str {
        match self {
            Self::Crash => "crash",
            Self::Hang => "hang",
            Self::ErrorAfterWrite => "error",
            Self::Lost => "lost",
        }
    }
}

impl Failure {
    /// A failure whose site is its first frame.
    pub fn new(kind: FailureKind, message: String, frames: Vec<String>) -> Self {
        let site = frames.first().cloned().unwrap_or_default();
        Self {
            kind,
            message,
            frames,
            site,
            input: None,
            follows_upgrade: false,
            is_reported_by_provider: false,
            is_before_any_request: false,
        }
    }

    /// Whether both look like the same fault in the provider's code.
    pub fn is_like(&self, other: &Self) -> bool {
        self.kind == other.kind && self.site == other.site
    }
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        Self::ProviderFailed(Box::new(failure))
    }
}

/// The words of `message`, less those that vary from case to case: the ones with digits in them,
/// and the values of `configuration`.
pub fn gist(message: &str, configuration: &Value) -> String {
    let mut message = format!(" {} ", words(message));
    for text in nodes(configuration, &Schema::Any).iter().filter_map(|node| node.value.as_str()) {
        message = message.replace(&format!(" {} ", words(text)), " ");
    }
    message.trim().to_owned()
}

fn words(text: &str) -> String {
    let words = text.split(|character: char| !character.is_alphanumeric());
    let plain = words.filter(|word| !word.is_empty() && word.chars().all(char::is_alphabetic));
    Vec::from_iter(plain).join(" ")
}

/// `None` if the step was refused or cannot be taken.
pub fn unless_refused<T>(result: Result<T, Fault>) -> Result<Option<T>, Fault> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Fault::Refused(_) | Fault::Skipped(_)) => Ok(None),
        Err(fault) => Err(fault),
    }
}

/// The same, and `None` too if the provider failed. This is for inputs of the harness's own.
pub fn unless_failed<T>(result: Result<T, Fault>) -> Result<Option<T>, Fault> {
    match result {
        Err(Fault::ProviderFailed(_)) => Ok(None),
        other => unless_refused(other),
    }
}
