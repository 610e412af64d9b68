//! A definition out of the attributes of a resource that a tool has exported.

use super::evaluated::check_containers;
use super::skipped::Obstacle;
use super::vet::{self, Source};
use super::{CONTAINERS, Definition, Markers, context};
use crate::terraform;
use permadiff_hcl::text::Problem;
use serde_json::Value;

/// `definition` with the task that `attributes` stand for, and notes on it.
pub(super) fn read(
    mut definition: Definition,
    attributes: &Value,
) -> Result<(Definition, Vec<String>), Obstacle> {
    let unsure = |cause: &str| Err(Obstacle::Unsure(Problem::new(cause)));
    if definition.unknown.iter().any(|member| member == CONTAINERS) {
        return unsure("its containers are not known until apply");
    }
    check_containers(attributes, &Markers::default())?;
    if definition.state.as_ref().is_some_and(|state| state[CONTAINERS].is_string()) {
        return unsure("the containers in its state are not JSON");
    }
    definition.task = terraform::from_state(attributes);
    stand_in(&mut definition);
    let mut notes = vet::vet(&definition, Source::Exported)?;
    if !definition.unknown.is_empty() {
        let name = definition.name.as_deref().unwrap_or_default();
        let members = definition.unknown.join(", ");
        notes.push(format!("{name} is checked without the real value of {members}"));
    }
    Ok((definition, notes))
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
