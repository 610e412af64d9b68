//! Deregisters and deletes whatever a run may have registered on AWS.

use super::Monitor;
use crate::answer::Reading;
use crate::fence::Fence;
use crate::ledger::{DELETE, DEREGISTER, DESCRIBE};
use permadiff_common::terminal;
use serde_json::json;

/// The most that one DeleteTaskDefinitions call takes.
const DELETED_AT_ONCE: usize = 10;

pub(super) async fn sweep(monitor: &Monitor, fence: &Fence) -> Result<(), String> {
    remove_all(monitor, fence).await.map_err(|failure| {
        format!(
            "task definitions may be left on AWS, which {failure}\n\
                 List them with: aws ecs list-task-definition-families --family-prefix {}",
            fence.prefix
        )
    })
}

async fn remove_all(monitor: &Monitor, fence: &Fence) -> Result<(), String> {
    let (undeleted, mut existing) = (fence.undeleted(), Vec::new());
    // At the limiter's pace this takes long enough to look like a hang.
    if undeleted.len() > DELETED_AT_ONCE {
        terminal::note(format_args!("removing {} task definitions from AWS", undeleted.len()));
    }
    for name in undeleted {
        if !fence.is_inactive(&name) {
            let request = json!({"taskDefinition": name});
            let answer = monitor.send(DEREGISTER, &request).await?;
            // A refusal may mean that the revision never came to be, or is inactive already.
            if let Reading::Refused { .. } = answer.read()
                && let Reading::Refused { .. } = monitor.send(DESCRIBE, &request).await?.read()
            {
                continue;
            }
        }
        existing.push(name);
    }
    let mut failure = None;
    for names in existing.chunks(DELETED_AT_ONCE) {
        let answer = monitor.send(DELETE, &json!({"taskDefinitions": names})).await?;
        for name in names {
            if !fence.is_deleted(name) && is_kept(monitor, name).await? {
                failure.get_or_insert(format!("did not delete {name} ({answer})"));
            }
        }
    }
    failure.map_or(Ok(()), Err)
}

/// Whether a revision outlived its deletion. An earlier attempt may have deleted it unseen.
async fn is_kept(monitor: &Monitor, name: &str) -> Result<bool, String> {
    Ok(match monitor.send(DESCRIBE, &json!({"taskDefinition": name})).await?.read() {
        Reading::Accepted(answer) => answer["taskDefinition"]["status"] != "DELETE_IN_PROGRESS",
        _ => false,
    })
}
