//! A definition out of the body of a resource whose expressions have been evaluated.

use super::json::Json;
use super::skipped::{Obstacle, Skipped};
use super::stand_ins::{self, Decisive};
use super::unresolved::Markers;
use super::vet::{self, Source};
use super::{Definition, plan};
use crate::terraform;
use permadiff_hcl::Open;
use permadiff_hcl::text::Problem;
use serde_json::Value;

/// The definition that the resource at `address` stands for, and notes on it.
///
/// `body` holds the attributes as they are written, with nested blocks as lists of objects and
/// `markers` in place of unknown values. `sensitive` has the shape of a plan's `after_sensitive`.
pub fn evaluated(
    address: &str,
    body: &Value,
    sensitive: &Value,
    markers: &Markers,
) -> Result<(Definition, Vec<String>), Skipped> {
    let definition = Definition {
        name: Some(address.to_owned()),
        sensitive: plan::marked(sensitive, &[]),
        ..Definition::default()
    };
    let read = || {
        let body = without_nulls(body);
        check_containers(&body, markers)?;
        finish(definition, &body, markers, &[])
    };
    read().map_err(|obstacle| obstacle.skip(address))
}

/// Gives `definition` the task that `body` stands for. `open` says why markers have no value.
pub(super) fn finish(
    mut definition: Definition,
    body: &Value,
    markers: &Markers,
    open: &[Open],
) -> Result<(Definition, Vec<String>), Obstacle> {
    definition.task = terraform::from_body(body);
    if let Value::Object(members) = &mut definition.task {
        members.retain(|name, _| !["region", "tags_all"].contains(&name.as_str()));
    }
    stand_ins::fill(&mut definition, markers).map_err(|it| undecided(&it, open))?;
    let mut notes = vet::vet(&definition, Source::Evaluated)?;
    notes.extend(stand_ins::note(definition.name.as_deref().unwrap_or_default(), &definition));
    Ok((definition, notes))
}

fn undecided(Decisive { name, at }: &Decisive, open: &[Open]) -> Obstacle {
    let problem = match open.iter().find(|open| open.name == *name) {
        Some(open) => open.problem.clone(),
        None => Problem::new(format!("{name} has no value")),
    };
    let place = terraform::in_terraform_names(&at.pattern(&crate::TASK));
    let cause = format!("{}, and {place} needs it", problem.cause);
    Obstacle::Unsure(Problem { cause, ..problem })
}

/// Finds what is wrong with the JSON text of the containers.
pub(super) fn check_containers(body: &Value, markers: &Markers) -> Result<(), Obstacle> {
    let Some(text) = body[terraform::CONTAINERS].as_str() else { return Ok(()) };
    let within = |problem: Problem| Problem {
        cause: format!(
            "in the text of its containers, {}",
            Problem { help: None, ..problem.clone() }
        ),
        place: None,
        ..problem
    };
    let json = Json::parse(text).map_err(|problem| match &markers.names_in(text)[..] {
        [] => Obstacle::Refused(within(problem)),
        // The real value may be a piece of JSON, which a marker is not.
        names => Obstacle::Unsure(Problem::new(format!(
            "its containers are not JSON without a value for {}",
            names.join(", ")
        ))),
    })?;
    json.root().value().map(drop).map_err(|problem| Obstacle::Unsure(within(problem)))
}

/// To Terraform, an attribute or a map entry that is null is not set.
fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        Value::Object(members) => (members.iter())
            .filter(|(_, member)| !member.is_null())
            .map(|(key, member)| (key, without_nulls(member)))
            .collect(),
        _ => value.clone(),
    }
}

#[cfg(test)]
mod tests;
