//! A backend's answer to one request.

use super::privacy::anonymous;
use crate::TASK;
use serde::Serialize;
use serde_json::Value;

/// The members that tell revisions apart, and `requiresAttributes`, which the twin does not derive.
const LEFT_ASIDE: [&str; 9] = [
    "taskDefinitionArn",
    "revision",
    "status",
    "previousStatus",
    "registeredAt",
    "registeredBy",
    "deregisteredAt",
    "deleteRequestedAt",
    "requiresAttributes",
];

/// A backend's answer to one request, without anything that depends on the account or the time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case", tag = "verdict", content = "answer")]
pub enum Outcome {
    /// It stored this definition, which has its tags inside it.
    Stored(Value),
    Refused(String),
    /// The backend failed on this request, though it goes on serving others.
    Failed(String),
}

impl Outcome {
    pub fn stored(definition: Value) -> Self {
        // To a client, a null member is an absent one.
        let mut definition = TASK.canonical(&anonymous(definition));
        if let Some(members) = definition.as_object_mut() {
            members.retain(|key, _| !LEFT_ASIDE.contains(&key.as_str()));
        }
        // AWS itself varies their order.
        if let Some(Value::Array(launch_types)) = definition.get_mut("compatibilities") {
            launch_types.sort_by_key(Value::to_string);
        }
        Self::Stored(definition)
    }

    pub fn verdict(&self) -> &'static str {
        match self {
            Self::Stored(_) => "stored",
            Self::Refused(_) => "refused",
            Self::Failed(_) => "failed",
        }
    }

    pub fn message(&self) -> Option<&str> {
        match self {
            Self::Stored(_) => None,
            Self::Refused(message) | Self::Failed(message) => Some(message),
        }
    }
}
