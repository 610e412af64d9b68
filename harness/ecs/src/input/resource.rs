//! A definition out of the attributes of a resource that a tool has exported.

use super::json::Node;
use super::vet::{self, Source};
use super::{CONTAINERS, Definition, Input, context};
use crate::terraform;
use permadiff_hcl::text::Problem;
use serde_json::Value;

/// Adds `definition` to `input`, with the task that `attributes` stand for. It is passed over if
/// its containers are among its unknown members.
pub(super) fn add(
    input: &mut Input,
    mut definition: Definition,
    attributes: &Value,
) -> Result<(), Problem> {
    let name = definition.name.clone().unwrap_or_default();
    if definition.unknown.iter().any(|member| member == CONTAINERS) {
        input.notes.push(format!(
            "{name} was passed over: its containers are encrypted, or not known until apply"
        ));
        return Ok(());
    }
    if let Some(text) = attributes[terraform::CONTAINERS].as_str() {
        Node::root(text).and_then(Node::value).map_err(|problem| {
            Problem::new(format!("{name}: in the text of its containers, {problem}"))
        })?;
    }
    if definition.state.as_ref().is_some_and(|state| state[CONTAINERS].is_string()) {
        return Err(Problem::new(format!("{name}: the containers in its state are not JSON")));
    }
    definition.task = terraform::from_state(attributes);
    stand_in(&mut definition);
    input.notes.extend(vet::vet(&definition, Source::Exported)?);
    if !definition.unknown.is_empty() {
        let members = definition.unknown.join(", ");
        input.notes.push(format!("{name} is checked without the real value of {members}"));
    }
    input.definitions.push(definition);
    Ok(())
}

/// Gives each unknown member the value that the state has for it, or else a neutral one.
fn stand_in(definition: &mut Definition) {
    let Value::Object(task) = &mut definition.task else { return };
    for member in &definition.unknown {
        let neutral = match member.as_str() {
            "family" => Some(context::NAME.into()),
            "taskRoleArn" | "executionRoleArn" => Some(context::ROLE.into()),
            _ => None,
        };
        let known = definition.state.as_ref().and_then(|state| state.get(member)).cloned();
        if let Some(value) = known.or(neutral) {
            task.insert(member.clone(), value);
        }
    }
    for volume in task.get_mut("volumes").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(Value::Object(efs)) = volume.get_mut("efsVolumeConfiguration") {
            efs.entry("fileSystemId").or_insert(context::FILE_SYSTEM.into());
        }
    }
}
