//! Keeps a run on AWS to families of its own, and notes what it registers in them.
//!
//! Every name in a request gets the run's prefix on its way out and loses it on its way back. So
//! no provider, scenario or file can reach a family that was there before, whatever it asks for.

use crate::answer::{Answer, Reading};
use crate::ledger::{DELETE, DEREGISTER, REGISTER};
use crate::operation::Operation;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) struct Fence {
    pub(crate) prefix: String,
    budget: usize,
    revisions: Mutex<Revisions>,
}

/// What the run may have left on AWS. Revisions are named `family:revision`.
#[derive(Default)]
struct Revisions {
    /// For each family, how many registrations may have taken effect. The family is new, so its
    /// revisions lie between 1 and this count, even those whose answer never arrived.
    registrations: BTreeMap<String, usize>,
    inactive: BTreeSet<String>,
    deleted: BTreeSet<String>,
}

impl Fence {
    pub(crate) fn new(prefix: String, budget: usize) -> Self {
        Self { prefix, budget, revisions: Mutex::default() }
    }

    /// `request` with the prefix on every name, if it may be sent. An error is worded to follow
    /// "the backend NAME".
    pub(crate) fn admit(&self, operation: &str, mut request: Value) -> Result<Value, String> {
        if operation == REGISTER
            && self.revisions().registrations.values().sum::<usize>() >= self.budget
        {
            return Err(format!(
                "has used up its budget of {} registrations; --aws-budget raises it",
                self.budget
            ));
        }
        let names = match request.get_mut(Operation::named(operation)?.subject) {
            Some(Value::Array(names)) => names.as_mut_slice(),
            Some(name) => std::slice::from_mut(name),
            None => &mut [],
        };
        for name in names {
            match name {
                // An empty name reaches nothing, and AWS's own refusal is the right answer.
                Value::Null => {}
                Value::String(name) if name.is_empty() => {}
                Value::String(name) => name.insert_str(family_start(name), &self.prefix),
                other => *other = format!("{}{other}", self.prefix).into(),
            }
        }
        Ok(request)
    }

    /// `answer` as it would be without the prefix.
    pub(crate) fn reveal(&self, answer: Answer) -> Answer {
        let body = String::from_utf8_lossy(&answer.body).replace(&self.prefix, "").into_bytes();
        Answer { body, ..answer }
    }

    /// Takes note of one attempt. `reading` is `None` when no answer came.
    pub(crate) fn note(&self, operation: &str, request: &Value, reading: Option<&Reading>) {
        let mut revisions = self.revisions();
        match (operation, reading) {
            (_, Some(Reading::Refused { .. } | Reading::Throttled)) => {}
            (REGISTER, _) => {
                if let Some(family) = request["family"].as_str().filter(|name| !name.is_empty()) {
                    *revisions.registrations.entry(family.to_owned()).or_default() += 1;
                }
            }
            (DEREGISTER, Some(Reading::Accepted(answer))) => {
                revisions.inactive.extend(revision_name(&answer["taskDefinition"]));
            }
            (DELETE, Some(Reading::Accepted(answer))) => {
                let deleted = answer["taskDefinitions"].as_array().into_iter().flatten();
                revisions.deleted.extend(deleted.filter_map(revision_name));
            }
            _ => {}
        }
    }

    pub(crate) fn is_inactive(&self, revision: &str) -> bool {
        self.revisions().inactive.contains(revision)
    }

    pub(crate) fn is_deleted(&self, revision: &str) -> bool {
        self.revisions().deleted.contains(revision)
    }

    pub(crate) fn undeleted(&self) -> Vec<String> {
        let revisions = self.revisions();
        let families = revisions.registrations.iter();
        families
            .flat_map(|(family, &count)| {
                (1..=count).map(move |number| format!("{family}:{number}"))
            })
            .filter(|name| !revisions.deleted.contains(name))
            .collect()
    }

    fn revisions(&self) -> MutexGuard<'_, Revisions> {
        self.revisions.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Where the family begins in a family, a `family:revision` or an ARN.
///
/// In the ARN of any other kind of resource the prefix likewise lands in front of its name.
fn family_start(name: &str) -> usize {
    match name.find('/') {
        Some(slash) if name.starts_with("arn:") => slash + 1,
        _ => 0,
    }
}

fn revision_name(definition: &Value) -> Option<String> {
    Some(format!("{}:{}", definition["family"].as_str()?, definition["revision"].as_u64()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ledger::DESCRIBE;
    use serde_json::json;

    fn fence() -> Fence {
        Fence::new("run-".to_owned(), 2)
    }

    #[test]
    fn every_way_to_name_a_family_gets_the_prefix() {
        let arn = |family| format!("arn:aws:ecs:eu-west-1:123456789012:task-definition/{family}:3");
        let (theirs, ours) = (arn("web"), arn("run-web"));
        for (operation, member, asked, sent) in [
            (REGISTER, "family", json!("web"), json!("run-web")),
            (REGISTER, "family", json!(7), json!("run-7")),
            (DESCRIBE, "taskDefinition", json!("web"), json!("run-web")),
            (DEREGISTER, "taskDefinition", json!(theirs), json!(ours)),
            (DELETE, "taskDefinitions", json!(["web:1", theirs]), json!(["run-web:1", ours])),
            ("TagResource", "resourceArn", json!(theirs), json!(ours)),
        ] {
            assert_eq!(fence().admit(operation, json!({member: asked})), Ok(json!({member: sent})));
        }
    }

    #[test]
    fn no_other_operation_is_sent() {
        for operation in ["DeleteCluster", "RunTask", "ListTaskDefinitions"] {
            assert!(fence().admit(operation, json!({})).unwrap_err().contains("was not sent"));
        }
    }

    #[test]
    fn an_unanswered_registration_is_swept_and_spends_budget_but_a_throttled_one_does_not() {
        let (fence, request) = (fence(), json!({"family": "run-web"}));
        fence.note(REGISTER, &request, Some(&Reading::Throttled));
        fence.note(REGISTER, &request, None);
        assert!(fence.admit(REGISTER, json!({})).is_ok());
        fence.note(REGISTER, &request, Some(&Reading::ServerError));
        assert_eq!(fence.undeleted(), ["run-web:1", "run-web:2"]);
        assert!(fence.admit(REGISTER, json!({})).unwrap_err().contains("budget of 2"));
    }
}
