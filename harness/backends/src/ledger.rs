//! What a backend has said so far, against which each new answer is checked.
//!
//! An emulator may fill in more or less than ECS does, and that is for the laws to judge. It may
//! not answer for another definition, forget one, or change one that it has stored.

use permadiff_ecs::TASK;
use permadiff_engine::schema::Schema;
use serde_json::Value;
use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

pub(super) const REGISTER: &str = "RegisterTaskDefinition";
pub(super) const DESCRIBE: &str = "DescribeTaskDefinition";
pub(super) const DEREGISTER: &str = "DeregisterTaskDefinition";
pub(super) const DELETE: &str = "DeleteTaskDefinitions";

#[derive(Default)]
pub(super) struct Ledger {
    /// The revisions that are still active, by ARN.
    active: HashMap<String, Revision>,
    /// The names under which active revisions are being deregistered.
    leaving: HashSet<String>,
    /// The family of each registration.
    writes: Vec<String>,
}

struct Revision {
    family: Option<String>,
    containers: Vec<String>,
    /// Whether the request had the right types. An emulator may echo wrong ones.
    well_typed: bool,
    /// What the backend has said that it holds.
    facts: HashSet<u64>,
    is_described: bool,
}

impl Ledger {
    /// Takes note of a call that is about to be sent.
    pub(super) fn expect(&mut self, operation: &str, request: &Value) {
        if operation == DEREGISTER {
            let name = request["taskDefinition"].as_str().unwrap_or_default();
            let count = self.active.len();
            // The name is an ARN, or the `family:revision` that ends one.
            if self.active.remove(name).is_none() {
                self.active.retain(|arn, _| arn.rsplit('/').next() != Some(name));
            }
            if self.active.len() < count {
                self.leaving.insert(name.to_owned());
            }
        }
    }

    /// Checks a successful answer. The error says why ECS could not have given it.
    pub(super) fn accepted(
        &mut self,
        operation: &str,
        request: &Value,
        answer: &Value,
    ) -> Result<(), String> {
        match operation {
            REGISTER => self.registered(request, answer),
            DESCRIBE => self.described(request, answer),
            DEREGISTER => {
                self.leaving.remove(request["taskDefinition"].as_str().unwrap_or_default());
                identified(answer).and_then(|_| typed(answer, false))
            }
            _ => Ok(()),
        }
    }

    /// Checks a refusal. The error says why ECS could not have given it.
    pub(super) fn refused(&mut self, operation: &str, request: &Value) -> Result<(), String> {
        match request["taskDefinition"].as_str() {
            Some(arn) if operation == DESCRIBE && self.active.contains_key(arn) => {
                Err("it has lost a task definition that it had registered".to_owned())
            }
            Some(name) if operation == DEREGISTER && self.leaving.remove(name) => {
                Err("it would not deregister a task definition that it had registered".to_owned())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn writes(&self, prefix: &str) -> usize {
        self.writes.iter().filter(|family| family.starts_with(prefix)).count()
    }

    /// Forgets the families that start with `prefix`, and gives the ARNs that are still active.
    pub(super) fn release(&mut self, prefix: &str) -> Vec<String> {
        self.writes.retain(|family| !family.starts_with(prefix));
        let is_released = |_: &String, revision: &mut Revision| {
            revision.family.as_ref().is_some_and(|family| family.starts_with(prefix))
        };
        self.active.extract_if(is_released).map(|(arn, _)| arn).collect()
    }

    fn registered(&mut self, request: &Value, answer: &Value) -> Result<(), String> {
        let (arn, definition) = identified(answer)?;
        let revision = Revision {
            family: request["family"].as_str().map(String::from),
            containers: container_names(request),
            well_typed: mistyped(&TASK, request).is_none(),
            facts: facts(definition),
            is_described: false,
        };
        revision.check(answer)?;
        self.writes.extend(revision.family.clone());
        match self.active.insert(arn.to_owned(), revision) {
            Some(_) => Err("it gave one ARN to two task definitions".to_owned()),
            None => Ok(()),
        }
    }

    fn described(&mut self, request: &Value, answer: &Value) -> Result<(), String> {
        let (arn, definition) = identified(answer)?;
        let asked = request["taskDefinition"].as_str().unwrap_or_default();
        let Some(revision) = self.active.get_mut(asked) else { return Ok(()) };
        if arn != asked {
            return Err("the answer is for another task definition".to_owned());
        }
        revision.check(answer)?;
        let now = facts(definition);
        // Nothing promises that a registration's answer holds all that a description does.
        let agrees = if revision.is_described {
            now == revision.facts
        } else {
            now.is_superset(&revision.facts)
        };
        if !agrees {
            return Err("it described one revision in two ways".to_owned());
        }
        (revision.facts, revision.is_described) = (now, true);
        Ok(())
    }
}

impl Revision {
    fn check(&self, answer: &Value) -> Result<(), String> {
        let definition = &answer["taskDefinition"];
        typed(answer, self.well_typed)?;
        if self.family.as_ref().is_some_and(|family| definition["family"] != *family) {
            return Err("the family is not the one that was sent".to_owned());
        }
        if container_names(definition) != self.containers {
            return Err("the containers are not the ones that were sent".to_owned());
        }
        match &definition["status"] {
            status if status.is_null() || status == "ACTIVE" => Ok(()),
            status => Err(format!("a revision that was never deregistered is {status}")),
        }
    }
}

fn identified(answer: &Value) -> Result<(&str, &Value), String> {
    let definition = &answer["taskDefinition"];
    let arn = definition["taskDefinitionArn"].as_str().filter(|arn| arn.starts_with("arn:"));
    let arn = arn.ok_or("there is no task definition with an ARN in it")?;
    match definition["revision"].as_u64() {
        Some(revision) if arn.ends_with(&format!(":{revision}")) => Ok((arn, definition)),
        _ => Err("the revision is not that of the ARN".to_owned()),
    }
}

/// Checks the types that an SDK needs in order to decode `answer`. What the backend echoes from
/// the request is checked only `with_echo`.
fn typed(answer: &Value, with_echo: bool) -> Result<(), String> {
    let definition = &answer["taskDefinition"];
    let wrong = |name| Err(format!("`{name}` has the wrong type"));
    if with_echo {
        if mistyped(TASK.member("tags"), &answer["tags"]).is_some() {
            return wrong("tags");
        }
        if let Some(name) = mistyped(&TASK, definition) {
            return wrong(name);
        }
    }
    for name in ["compatibilities", "requiresAttributes"] {
        if !matches!(definition[name], Value::Null | Value::Array(_)) {
            return wrong(name);
        }
    }
    for name in ["registeredAt", "deregisteredAt"] {
        if !matches!(definition[name], Value::Null | Value::Number(_)) {
            return wrong(name);
        }
    }
    Ok(())
}

/// The name of a member of `value` whose type is not that of its schema; empty for `value` itself.
fn mistyped<'a>(schema: &'a Schema, value: &Value) -> Option<&'a str> {
    match (schema, value) {
        (_, Value::Null) => None,
        _ if !schema.admits(value) => Some(""),
        (Schema::List(element), Value::Array(items)) => {
            items.iter().find_map(|item| mistyped(element, item))
        }
        (Schema::Map(..), Value::Object(entries)) => {
            entries.values().any(|entry| !entry.is_string() && !entry.is_null()).then_some("")
        }
        _ => schema.attributes().iter().find_map(|attribute| {
            let inner = mistyped(&attribute.schema, &value[&attribute.name])?;
            Some(if inner.is_empty() { &attribute.name } else { inner })
        }),
    }
}

fn container_names(definition: &Value) -> Vec<String> {
    let containers = definition["containerDefinitions"].as_array().into_iter().flatten();
    let mut names: Vec<_> =
        containers.filter_map(|container| container["name"].as_str().map(String::from)).collect();
    names.sort();
    names
}

/// A hash of each value in `definition` with the keys on its path. Positions in lists are left
/// out, since nothing promises that ECS keeps an order between answers.
fn facts(definition: &Value) -> HashSet<u64> {
    let members = TASK.attributes().iter().filter(|attribute| attribute.name != "tags");
    let mut pending: Vec<_> =
        members.map(|attribute| (hash(&attribute.name), &definition[&attribute.name])).collect();
    let mut facts = HashSet::new();
    while let Some((keys, value)) = pending.pop() {
        match value {
            Value::Null => {}
            Value::Array(items) => pending.extend(items.iter().map(|item| (keys, item))),
            Value::Object(members) => {
                pending.extend(members.iter().map(|(key, member)| (hash((keys, key)), member)));
            }
            _ => _ = facts.insert(hash((keys, value))),
        }
    }
    facts
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    const ARN: &str = "arn:aws:ecs:us-east-1:123456789012:task-definition/web:1";

    fn request() -> Value {
        json!({"family": "web", "containerDefinitions": [{"name": "a", "command": ["x", "y"]}]})
    }

    fn answer() -> Value {
        let mut definition = request();
        definition["taskDefinitionArn"] = ARN.into();
        definition["revision"] = 1.into();
        definition["status"] = "ACTIVE".into();
        definition["registeredAt"] = 1.5.into();
        json!({"taskDefinition": definition, "tags": []})
    }

    fn answer_with(pointer: &str, value: Value) -> Value {
        let mut answer = answer();
        *answer.pointer_mut(pointer).unwrap() = value;
        answer
    }

    fn after_one_read() -> (Ledger, Value) {
        let (mut ledger, describe) = (Ledger::default(), json!({"taskDefinition": ARN}));
        ledger.accepted(REGISTER, &request(), &answer()).unwrap();
        ledger.accepted(DESCRIBE, &describe, &answer()).unwrap();
        (ledger, describe)
    }

    #[test]
    fn an_answer_that_ecs_could_not_give_is_named_for_what_it_is() {
        let container = "/taskDefinition/containerDefinitions/0";
        for (pointer, value, complaint) in [
            ("/taskDefinition", json!(null), "no task definition"),
            ("/taskDefinition/taskDefinitionArn", json!("web"), "no task definition"),
            ("/taskDefinition/revision", json!(2), "revision"),
            ("/taskDefinition/family", json!("other"), "family"),
            ("/taskDefinition/status", json!("INACTIVE"), "never deregistered"),
            ("/taskDefinition/registeredAt", json!("now"), "`registeredAt`"),
            ("/taskDefinition/containerDefinitions", json!([]), "containers"),
            ("/tags", json!(7), "`tags`"),
            (container, json!({"name": "a", "command": [1]}), "`command`"),
            (container, json!({"name": "a", "dockerLabels": {"k": 1}}), "`dockerLabels`"),
        ] {
            let answer = answer_with(pointer, value);
            let error = Ledger::default().accepted(REGISTER, &request(), &answer).unwrap_err();
            assert!(error.contains(complaint), "{pointer}: {error}");
            let (mut ledger, describe) = after_one_read();
            let error = ledger.accepted(DESCRIBE, &describe, &answer).unwrap_err();
            assert!(error.contains(complaint), "{pointer}: {error}");
        }
    }

    #[test]
    fn a_backend_may_fill_in_members_and_echo_wrong_types() {
        let container = "/taskDefinition/containerDefinitions/0";
        let filled = answer_with(container, json!({"name": "a", "cpu": 0, "novel": []}));
        assert_eq!(Ledger::default().accepted(REGISTER, &request(), &filled), Ok(()));
        let echo = answer_with(container, json!({"name": "a", "cpu": "1"}));
        assert_eq!(Ledger::default().accepted(REGISTER, &echo["taskDefinition"], &echo), Ok(()));
    }

    #[test]
    fn a_revision_may_change_its_order_between_reads_but_not_its_values() {
        let (mut ledger, describe) = after_one_read();
        let command = "/taskDefinition/containerDefinitions/0/command";
        let mut read = |value| ledger.accepted(DESCRIBE, &describe, &answer_with(command, value));
        assert_eq!(read(json!(["y", "x"])), Ok(()));
        assert!(read(json!(["x", "z"])).unwrap_err().contains("two ways"));
    }

    #[test]
    fn the_first_description_may_add_to_the_registrations_answer_but_not_take_from_it() {
        let first_read = |command| {
            let mut ledger = Ledger::default();
            ledger.accepted(REGISTER, &request(), &answer()).unwrap();
            let read = answer_with("/taskDefinition/containerDefinitions/0/command", command);
            ledger.accepted(DESCRIBE, &json!({"taskDefinition": ARN}), &read)
        };
        assert_eq!(first_read(json!(["x", "y", "z"])), Ok(()));
        assert!(first_read(json!(["x"])).unwrap_err().contains("two ways"));
    }

    #[test]
    fn a_revision_may_be_missing_only_once_it_is_deregistered() {
        for name in [ARN, "web:1"] {
            let (mut ledger, describe) = after_one_read();
            assert!(ledger.refused(DESCRIBE, &describe).is_err());
            ledger.expect(DEREGISTER, &json!({"taskDefinition": name}));
            assert_eq!(ledger.refused(DESCRIBE, &describe), Ok(()));
        }
    }

    #[test]
    fn a_deregistration_may_be_refused_only_for_what_is_not_active() {
        let (mut ledger, request) = after_one_read();
        ledger.expect(DEREGISTER, &request);
        assert!(ledger.refused(DEREGISTER, &request).is_err());
        ledger.expect(DEREGISTER, &request);
        assert_eq!(ledger.refused(DEREGISTER, &request), Ok(()));
    }

    #[test]
    fn an_arn_is_given_out_once() {
        let (mut ledger, _) = after_one_read();
        assert!(ledger.accepted(REGISTER, &request(), &answer()).unwrap_err().contains("two"));
    }
}
