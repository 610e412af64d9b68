//! What can go wrong, and whose fault it is.

use crate::{AttributePath, Crash, State, Step};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

/// Why a call on a provider failed. Each message is complete, with no chain of sources.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot start {} as a provider: {cause}", binary.display())]
    Start { binary: PathBuf, cause: StartError },
    /// The provider ended and could not be brought back. Every later call fails likewise.
    #[error("the provider stopped and could not be restarted: {0}")]
    Restart(Box<Error>),
    #[error("the provider has no resource type {0:?}")]
    UnknownResource(String),
    /// The configuration does not fit the schema, and the provider was not asked.
    #[error(transparent)]
    Config(#[from] ValueError),
    /// The provider answered with errors.
    #[error("{call} failed: {}", joined(diagnostics))]
    Rejected {
        call: Call,
        /// The errors, without the warnings.
        diagnostics: Vec<Diagnostic>,
        /// What exists after a failed apply or destroy, if anything does.
        partial: Option<Box<State>>,
    },
    /// The provider reported success with a result that Terraform refuses.
    #[error("the provider gave an inconsistent result from {call}: {reason}")]
    Inconsistent {
        call: Call,
        /// The summary of OpenTofu's diagnostic for the same fault.
        summary: &'static str,
        /// The attribute at fault, unless it is the resource as a whole.
        path: Option<AttributePath>,
        reason: String,
        /// What exists after an apply or destroy, if anything does.
        partial: Option<Box<State>>,
    },
    /// This call crashed the provider. The next call restarts it.
    #[error("the provider crashed in {}: {}", .0.call, .0.message)]
    Crashed(Crash),
    /// This call had the provider to itself and got no answer. The next call restarts it.
    #[error("the provider did not answer {call} within {timeout:?}")]
    Hung { call: Call, timeout: Duration },
    /// The provider's answer was not what the plugin protocol allows.
    #[error("the provider's answer to {call} cannot be used: {reason}")]
    Protocol { call: Call, reason: String },
    /// [`Launch::cancelled`](crate::Launch::cancelled) said to stop.
    #[error("interrupted")]
    Cancelled,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum StartError {
    /// The machine lacked something, such as room for a temporary folder.
    #[error("cannot {0}: {1}")]
    System(&'static str, Arc<io::Error>),
    /// The file is missing, or is not a program for this machine.
    #[error("it cannot be run: {0}")]
    NotRunnable(Arc<io::Error>),
    /// It ended before it was ready. Holds its status and last words.
    #[error("it ended before it was ready ({0})")]
    Exited(String),
    /// Something else ended it, every time. Holds its last status.
    #[error("it was killed before it was ready ({0}); the machine may be short of memory")]
    Killed(String),
    #[error("it printed no plugin handshake within {0:?}")]
    Silent(Duration),
    #[error("it printed {0:?} where a plugin handshake was expected")]
    NoHandshake(String),
    #[error("it speaks {0}, and only protocols 5 and 6 over gRPC on a Unix socket are supported")]
    Unsupported(String),
    #[error("cannot connect to its socket {}: {}", .0.display(), .1)]
    Unreachable(PathBuf, String),
    /// It shook hands, but did not answer its first calls as a provider does.
    #[error("it did not answer {0} ({1})")]
    Unanswered(Call, String),
}

impl StartError {
    pub(crate) fn system(action: &'static str) -> impl Fn(io::Error) -> Self {
        move |error| Self::System(action, Arc::new(error))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Call {
    Schema,
    ValidateProvider,
    Configure,
    Validate,
    Upgrade,
    Read,
    Plan,
    /// Creating or updating a resource.
    Apply,
    /// Deleting a resource, alone or as the first half of a replacement.
    Destroy,
    Import,
    // The rest come only through a relay.
    ValidateData,
    ReadData,
    IdentitySchemas,
    UpgradeIdentity,
    ValidateEphemeral,
    OpenEphemeral,
    RenewEphemeral,
    CloseEphemeral,
    Functions,
    Function,
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Schema => "the schema request",
            Self::ValidateProvider => "provider validation",
            Self::Configure => "configure",
            Self::Validate => "validate",
            Self::Upgrade => "the state upgrade",
            Self::Read => "read",
            Self::Plan => "plan",
            Self::Apply => "apply",
            Self::Destroy => "destroy",
            Self::Import => "import",
            Self::ValidateData => "data source validation",
            Self::ReadData => "the data source's read",
            Self::IdentitySchemas => "the identity schema request",
            Self::UpgradeIdentity => "the identity upgrade",
            Self::ValidateEphemeral => "ephemeral resource validation",
            Self::OpenEphemeral => "the opening of an ephemeral resource",
            Self::RenewEphemeral => "the renewal of an ephemeral resource",
            Self::CloseEphemeral => "the closing of an ephemeral resource",
            Self::Functions => "the request for functions",
            Self::Function => "a function call",
        })
    }
}

/// An error in the provider's own words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub summary: String,
    pub detail: String,
    pub path: Option<AttributePath>,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = &self.path {
            write!(f, "{path}: ")?;
        }
        f.write_str(self.summary.trim())?;
        match self.detail.trim() {
            "" => Ok(()),
            detail => write!(f, ": {detail}"),
        }
    }
}

fn joined(diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("; ")
}

/// A value that does not fit its type or schema. It never quotes the value, which may be a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{path}: {problem}")]
pub struct ValueError {
    pub path: AttributePath,
    pub problem: Problem,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("the provider has no such attribute or block")]
    UnknownAttribute,
    /// A required attribute is absent or null.
    #[error("a value is required")]
    Missing,
    /// The value cannot be converted to the type described.
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("too few blocks, the minimum is {0}")]
    TooFew(usize),
    #[error("too many blocks, the maximum is {0}")]
    TooMany(usize),
}

impl From<Problem> for ValueError {
    fn from(problem: Problem) -> Self {
        Self { path: AttributePath::default(), problem }
    }
}

/// Builds an error's path on its way out, so that success pays nothing for it.
pub(crate) trait Locate: Sized {
    fn under(self, step: impl FnOnce() -> Step) -> Self;

    fn in_attribute(self, name: &str) -> Self {
        self.under(|| Step::Attribute(name.to_owned()))
    }

    fn at_key(self, key: &str) -> Self {
        self.under(|| Step::Key(key.to_owned()))
    }

    fn at_index(self, index: usize) -> Self {
        self.under(|| Step::Index(index))
    }
}

impl<T> Locate for Result<T, ValueError> {
    fn under(self, step: impl FnOnce() -> Step) -> Self {
        self.map_err(|mut error| {
            error.path.0.insert(0, step());
            error
        })
    }
}
