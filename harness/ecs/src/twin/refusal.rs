//! Why ECS turns a request down.
//!
//! The types and the shape of errors are ECS's. Their wording is mostly the twin's own.

use permadiff_engine::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exception {
    /// The request breaks a rule, or names a definition that does not exist.
    Client,
    /// A parameter cannot be read, or is out of place.
    InvalidParameter,
    /// The body is not JSON, or a member has the wrong type.
    Serialization,
    UnknownOperation,
}

impl Exception {
    pub fn name(self) -> &'static str {
        match self {
            Self::Client => "ClientException",
            Self::InvalidParameter => "InvalidParameterException",
            Self::Serialization => "SerializationException",
            Self::UnknownOperation => "UnknownOperationException",
        }
    }
}

/// An error answer. Its message never holds the value of an environment variable.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {message}", exception.name())]
pub struct Refusal {
    pub exception: Exception,
    /// The id of the rule, or of the assumed answer, that refused.
    pub rule: Option<&'static str>,
    pub message: String,
}

impl Refusal {
    pub(super) fn new(exception: Exception, message: impl Into<String>) -> Self {
        Self { exception, rule: None, message: message.into() }
    }

    pub(super) fn by(rule: &'static str, message: impl Into<String>) -> Self {
        Self { rule: Some(rule), ..Self::new(Exception::Client, message) }
    }
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal.to_string())
    }
}
