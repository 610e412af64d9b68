//! What a backend sent back, and whether ECS could have sent it.

use serde_json::{Value, json};
use std::fmt::{self, Display};

/// The errors with which ECS turns down the request itself, as against its sender.
const REFUSALS: [&str; 5] = [
    "ClientException",
    "InvalidParameterException",
    "ResourceNotFoundException",
    "SerializationException",
    "ValidationException",
];

const QUOTED_CHARACTERS: usize = 240;

#[derive(Clone, Debug)]
pub(super) struct Answer {
    pub(super) status: u16,
    pub(super) body: Vec<u8>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Reading {
    Accepted(Value),
    Refused {
        code: String,
        message: String,
    },
    /// The call had no effect, and may be sent again later.
    Throttled,
    /// The service is not there, as in a LocalStack without a licence for it.
    Unimplemented,
    /// The server failed, perhaps after the call took effect.
    ServerError,
    /// The caller is turned away, or the answer is not one of ECS.
    Unusable,
}

impl Answer {
    /// An error in the form of ECS, which no client retries.
    pub(super) fn error(code: &str, message: &str) -> Self {
        let body = json!({"__type": code, "message": message});
        Self { status: 400, body: body.to_string().into_bytes() }
    }

    pub(super) fn read(&self) -> Reading {
        let body: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        // A type may come as `namespace#Name`.
        let code = body["__type"].as_str().and_then(|name| name.rsplit('#').next()).unwrap_or("");
        let message = body["message"].as_str().or(body["Message"].as_str()).unwrap_or("");
        let refused = || Reading::Refused { code: code.to_owned(), message: message.to_owned() };
        match self.status {
            200 if body.is_object() => Reading::Accepted(body),
            429 => Reading::Throttled,
            400 | 503 if code.starts_with("Throttling") => Reading::Throttled,
            400 if message.starts_with("Too many concurrent attempts") => Reading::Throttled,
            400 | 404 if REFUSALS.contains(&code) => refused(),
            // The definition names a role that the caller may not hand over.
            400 if code == "AccessDeniedException" && message.contains("iam:PassRole") => refused(),
            501 => Reading::Unimplemented,
            500.. => Reading::ServerError,
            _ => Reading::Unusable,
        }
    }
}

impl Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = String::from_utf8_lossy(&self.body);
        let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
        match line.char_indices().nth(QUOTED_CHARACTERS) {
            _ if line.is_empty() => write!(f, "HTTP {} and no body", self.status),
            Some((end, _)) => write!(f, "HTTP {}: {}...", self.status, &line[..end]),
            None => write!(f, "HTTP {}: {line}", self.status),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(status: u16, body: &str) -> Reading {
        Answer { status, body: body.into() }.read()
    }

    #[test]
    fn only_an_error_about_the_request_is_a_refusal() {
        let refusal = Reading::Refused { code: "ClientException".into(), message: "no".into() };
        assert_eq!(read(400, r#"{"__type": "aws.ecs#ClientException", "Message": "no"}"#), refusal);
        assert_eq!(read(400, r#"{"__type": "ExpiredTokenException"}"#), Reading::Unusable);
        assert_eq!(read(400, r#"{"__type": "AccessDeniedException"}"#), Reading::Unusable);
        assert_eq!(read(400, "Bad Request"), Reading::Unusable);
        assert_eq!(read(500, r#"{"__type": "ClientException"}"#), Reading::ServerError);
    }

    #[test]
    fn throttling_is_known_in_each_of_its_forms() {
        assert_eq!(read(429, ""), Reading::Throttled);
        assert_eq!(read(400, r#"{"__type": "ThrottlingException"}"#), Reading::Throttled);
        let crowded = Answer::error("ClientException", "Too many concurrent attempts to create");
        assert_eq!(crowded.read(), Reading::Throttled);
    }

    #[test]
    fn status_200_needs_a_json_object() {
        for body in ["", "[]", "null", "<html>", r#"{"taskDefinition": {"#] {
            assert_eq!(read(200, body), Reading::Unusable, "{body}");
        }
    }

    #[test]
    fn a_long_body_is_quoted_in_one_short_line() {
        let answer = Answer { status: 500, body: "é\n".repeat(1000).into() };
        assert_eq!(answer.to_string(), format!("HTTP 500: {}...", "é ".repeat(120)));
    }
}
