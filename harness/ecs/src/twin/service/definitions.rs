//! The life of a revision: register, describe, deregister and delete.

use super::store::{Name, Revision, Status, Store, arn};
use super::{Call, invalid, tags};
use crate::twin::task::{fill, items, text};
use crate::twin::{ACCOUNT, Exception, Refusal, admit};
use serde_json::{Value, json};

const DELETE_LIMIT: usize = 10;

const MISSING: &str = "The specified task definition does not exist.";

pub(super) fn register(store: &mut Store, call: Call, request: &Value) -> Result<Value, Refusal> {
    let family = text(&request["family"]);
    let (mut definition, sent_tags) = admit(request, store.rules_for(family))?;
    let revisions = store.revisions(call.region, family);
    let number = revisions.len() + 1;
    definition["taskDefinitionArn"] = arn(call.region, family, number).into();
    definition["revision"] = number.into();
    definition["registeredAt"] = call.timestamp().into();
    definition["registeredBy"] = format!("arn:aws:iam::{ACCOUNT}:root").into();
    let tags = tags::merged(&[], items(&sent_tags));
    let revision = Revision { definition, status: Status::Active, tags };
    let mut answer = json!({});
    answer["taskDefinition"] = revision.describe();
    if !revision.tags.is_empty() {
        answer["tags"] = revision.tags.clone().into();
    }
    revisions.push(revision);
    Ok(answer)
}

pub(super) fn describe(store: &mut Store, call: Call, request: &Value) -> Result<Value, Refusal> {
    let include = items(&request["include"]);
    if include.iter().any(|field| field != "TAGS") {
        return Err(Refusal::new(Exception::Client, "include may hold only TAGS."));
    }
    let name = Name::parse(text(&request["taskDefinition"]), call.region)
        .ok_or_else(|| invalid("Invalid task definition: Invalid revision number."))?;
    let revision = store
        .find(name)
        .ok_or_else(|| Refusal::new(Exception::Client, "Unable to describe task definition."))?;
    let mut answer = json!({"tags": if include.is_empty() { &[] } else { &revision.tags[..] }});
    answer["taskDefinition"] = revision.describe();
    Ok(answer)
}

pub(super) fn deregister(store: &mut Store, call: Call, request: &Value) -> Result<Value, Refusal> {
    let refuse = |message| Refusal::new(Exception::Client, message);
    let name = numbered(call, &request["taskDefinition"]).map_err(invalid)?;
    let revision = store.find(name).ok_or_else(|| refuse(MISSING))?;
    if revision.status == Status::DeleteInProgress {
        // Providers look for the words "in the process of being deleted".
        return Err(refuse("The task definition is in the process of being deleted."));
    }
    fill(&mut revision.definition, "deregisteredAt", call.timestamp());
    Ok(json!({"taskDefinition": move_to(Status::Inactive, revision)}))
}

pub(super) fn delete(store: &mut Store, call: Call, request: &Value) -> Result<Value, Refusal> {
    let names = items(&request["taskDefinitions"]);
    if !(1..=DELETE_LIMIT).contains(&names.len()) {
        return Err(invalid(format!("taskDefinitions must hold 1 to {DELETE_LIMIT} entries.")));
    }
    let (mut deleted, mut failures) = (Vec::new(), Vec::new());
    for name in names {
        let revision = numbered(call, name).and_then(|name| store.find(name).ok_or(MISSING));
        match revision.and_then(start_deleting) {
            Ok(definition) => deleted.push(definition),
            Err(reason) => failures.push(json!({"arn": name, "reason": reason})),
        }
    }
    Ok(json!({"taskDefinitions": deleted, "failures": failures}))
}

fn start_deleting(revision: &mut Revision) -> Result<Value, &'static str> {
    if revision.status == Status::Active {
        return Err("The specified task definition is still ACTIVE. Deregister it first.");
    }
    Ok(move_to(Status::DeleteInProgress, revision))
}

/// Changes the status, and gives the definition with the one that it had.
fn move_to(status: Status, revision: &mut Revision) -> Value {
    let previous = std::mem::replace(&mut revision.status, status);
    let mut answer = revision.describe();
    answer["previousStatus"] = previous.name().into();
    answer
}

fn numbered<'a>(call: Call<'a>, name: &'a Value) -> Result<Name<'a>, &'static str> {
    Name::parse(text(name), call.region)
        .filter(|name| name.number.is_some())
        .ok_or("Specify the task definition as family:revision, or by its ARN.")
}
