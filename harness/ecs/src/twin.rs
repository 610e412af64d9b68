//! The twin: what ECS does to a task definition, as rules that each rest on evidence.

mod behaviour;
mod decode;
mod example;
mod question;
mod refusal;
mod rule;
mod rules;
mod service;
mod size;
mod task;
mod validation;
mod variants;
mod walk;

pub use example::Example;
pub use question::{Answer, Question, answers, questions};
pub use refusal::{Exception, Refusal};
pub use rule::{Confidence, Effect, Rule};
pub use rules::Rules;
pub use service::{Received, Request, Response, Service, TARGET_PREFIX};
pub use variants::Variants;

use crate::{TASK, request_for};
use rule::Action;
use serde_json::Value;

pub const ACCOUNT: &str = "123456789012";

pub(crate) const NAME_LIMIT: usize = 255;

pub(crate) const FARGATE_LOG_DRIVERS: [&str; 3] = ["awslogs", "splunk", "awsfirelens"];

/// Every rule. Those of one effect are applied in this order.
pub fn all_rules() -> impl Iterator<Item = &'static Rule> {
    behaviour::GROUPS.iter().chain(validation::GROUPS).copied().flatten()
}

pub fn rule(id: &str) -> Option<&'static Rule> {
    all_rules().find(|rule| rule.id == id)
}

/// What ECS stores for a RegisterTaskDefinition request, less its identity (ARN, revision, status,
/// times) and less the tags, which ECS keeps beside the definition.
pub fn register(request: &Value, rules: &Rules) -> Result<Value, Refusal> {
    admit(request, rules).map(|(definition, _tags)| definition)
}

/// A sentence for each rule that `task` breaks and that [`Rules::lenient`] leaves out. A sentence
/// may hold the name of a container or a volume.
pub fn warnings(task: &Value) -> Vec<String> {
    let Ok(task) = decode::decode(&TASK, &request_for(task)) else { return Vec::new() };
    let lenient = Rules::default().lenient();
    let warning = |rule: &Rule| {
        let Rule { id, confidence, .. } = rule;
        Some(format!("ECS may refuse it ({id}, {confidence}): {}", rule.refusal(&task)?.message))
    };
    all_rules().filter(|rule| !lenient.has(rule.id)).filter_map(warning).collect()
}

/// Whether the twin accepts `task`, however it is spelled. This is half the work of [`register`].
pub(crate) fn is_valid(task: &Value) -> bool {
    validate(&request_for(task), &Rules::default()).is_ok()
}

/// The ids of the answers to open questions under which ECS would refuse `request`.
pub(crate) fn doubts(request: &Value) -> Vec<&'static str> {
    let task = decode::decode(&TASK, request).unwrap_or_default();
    answers().filter(|answer| answer.refuses(&task)).map(|answer| answer.id).collect()
}

/// The request as ECS reads it, unless it is refused.
fn validate(request: &Value, rules: &Rules) -> Result<Value, Refusal> {
    let mut task = decode::decode(&TASK, request)?;
    for answer in rules.assumed() {
        answer.receive(&mut task)?;
    }
    match rules.active().find_map(|rule| rule.refusal(&task)) {
        Some(refusal) => Err(refusal),
        None => Ok(task),
    }
}

/// The stored definition, and the list of tags that goes beside it.
fn admit(request: &Value, rules: &Rules) -> Result<(Value, Value), Refusal> {
    let mut task = validate(request, rules)?;
    // Only an assumed answer looks at what was sent, so the usual twin is spared the copy.
    let sent = if rules.assumed().next().is_some() { task.clone() } else { Value::Null };
    for answer in rules.assumed() {
        answer.amend(&mut task);
    }
    for rule in rules.active() {
        match rule.action {
            Action::Rewrite(rewrite) => rewrite(&mut task),
            Action::RewriteGiven(other, rewrite) => rewrite(&mut task, rules.has(other)),
            Action::Refuse(_) | Action::RefuseAs(..) | Action::Keep => {}
        }
    }
    for answer in rules.assumed() {
        answer.store(&sent, &mut task);
    }
    let tags = task::remove(&mut task, "tags");
    Ok((task, tags))
}

#[cfg(test)]
mod tests;
