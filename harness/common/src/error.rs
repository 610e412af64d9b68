//! The errors that end a command, and the exit status of each.

use permadiff_engine::Fault;
use permadiff_hcl::text::Problem;
use std::fmt::Display;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// Something was checked, and nothing new was found.
    Clean = 0,
    /// There are findings or unmet expectations.
    Findings = 1,
    /// The command line or an input file is wrong.
    Usage = 2,
    /// The provider, the backend or the machine failed, or nothing was checked.
    Environment = 3,
}

/// Why a command cannot go on. The message is whole: it names the thing, the cause and a way out.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The command line or an input file is wrong.
    #[error("{0}")]
    Usage(String),
    /// The provider, the backend or the machine failed.
    #[error("{0}")]
    Environment(String),
}

/// The result of a step that can end the command.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// A file or folder of the tool's own could not be written.
    pub fn cannot_write(path: &Path, cause: impl Display) -> Self {
        Self::Environment(format!("cannot write {}: {cause}", path.display()))
    }

    /// A file or folder that the user named could not be read.
    pub fn cannot_read(path: &Path, cause: impl Display) -> Self {
        Self::Usage(format!("cannot read {}: {cause}", path.display()))
    }

    pub fn exit(&self) -> Exit {
        match self {
            Self::Usage(_) => Exit::Usage,
            Self::Environment(_) => Exit::Environment,
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Refused(reason) => Self::Usage(reason),
            other => Self::Environment(other.to_string()),
        }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Environment(error.to_string())
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Usage(problem.to_string())
    }
}
