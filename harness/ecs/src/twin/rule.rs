//! One thing that ECS does, with the evidence for it.

use super::{Example, Exception, Refusal};
use serde::Serialize;
use serde_json::Value;
use std::fmt;

/// The ECS API model, whose text is the API reference.
pub(super) const API: &str = "https://github.com/boto/botocore/blob/0e6e2404b85dc336dd2889814e089bde7d1a4c55/botocore/data/ecs/2014-11-13/service-2.json";

/// A capture of calls to ECS in 2026, with what it refused.
pub(super) const CAPTURE: &str = "https://github.com/radkawar/stackd/blob/9dc356f5e5cc49d2d334178a09c1398dd1c62617/testdata/aws/ecs/controls.json";

/// How well a rule is supported, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    /// Hearsay, inference or conflicting reports.
    Unsure,
    /// Stated by the official documentation alone.
    Documented,
    /// Seen in a real answer, plan or error message.
    Recorded,
}

impl fmt::Display for Confidence {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Unsure => "unsure",
            Self::Documented => "documented",
            Self::Recorded => "recorded",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It changes what is stored.
    Rewrites,
    Refuses,
    /// It records that ECS leaves something alone, so switching it off changes nothing.
    Keeps,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Action {
    Rewrite(fn(&mut Value)),
    /// A rewrite that is told whether the rule with this id is in force.
    RewriteGiven(&'static str, fn(&mut Value, bool)),
    /// Gives the error message, if the request breaks the rule.
    Refuse(fn(&Value) -> Option<String>),
    /// The same, where ECS answers with another exception than its usual one.
    RefuseAs(Exception, fn(&Value) -> Option<String>),
    Keep,
}

#[derive(Debug)]
pub struct Rule {
    /// The name by which findings cite it and users switch it off.
    pub id: &'static str,
    pub confidence: Confidence,
    /// What ECS does or refuses, in a line.
    pub summary: &'static str,
    pub sources: &'static [&'static str],
    pub example: Example,
    pub(super) action: Action,
}

impl Rule {
    pub fn effect(&self) -> Effect {
        match self.action {
            Action::Rewrite(_) | Action::RewriteGiven(..) => Effect::Rewrites,
            Action::Refuse(_) | Action::RefuseAs(..) => Effect::Refuses,
            Action::Keep => Effect::Keeps,
        }
    }

    /// What ECS answers, if this rule refuses `task`.
    pub(super) fn refusal(&self, task: &Value) -> Option<Refusal> {
        let (exception, objection) = match self.action {
            Action::Refuse(objection) => (Exception::Client, objection),
            Action::RefuseAs(exception, objection) => (exception, objection),
            _ => return None,
        };
        Some(Refusal { exception, rule: Some(self.id), message: objection(task)? })
    }
}
