//! The output of `terraform show -json` for a saved plan.

use super::export::Export;
use super::skipped::Obstacle;
use super::{Action, Definition, Input, Kind, resource};
use crate::{TASK, terraform};
use permadiff_engine::diff::{Change, Form, diff};
use permadiff_engine::path::Step;
use permadiff_hcl::text::Problem;
use serde_json::Value;

/// Attributes that the provider fills in when they are left out. A replacement shows them as
/// unknown although nobody set them.
const COMPUTED: [&str; 6] = [
    "network_mode",
    "enable_fault_injection",
    "configure_at_launch",
    "scope",
    "driver",
    "autoprovision",
];

pub(super) fn read(plan: &Export<'_>) -> Result<Input, Problem> {
    let version = plan.string("format_version");
    if !matches!(version.split('.').next(), Some("" | "0" | "1")) {
        return Err(Problem::new("this plan's format_version is later than 1.x, the last known"));
    }
    let mut input = Input { provider_version: pinned(plan), ..Input::new(Kind::Plan) };
    for resource in plan.items("resource_changes") {
        let is_managed = resource.string("mode") != "data" && !resource.has("deposed");
        if is_managed && resource.string("type") == terraform::RESOURCE_TYPE {
            let read = match resource.within_limit().and_then(|()| read_change(&resource)) {
                Ok(None) => continue,
                Ok(Some((definition, after))) => resource::read(definition, &after),
                Err(problem) => Err(Obstacle::Unsure(problem)),
            };
            input.add(&resource.string("address"), read);
        }
    }
    input.definitions.iter_mut().for_each(restore_order);
    if plan.get::<bool>("errored") {
        input.notes.push("planning failed, so this plan may lack some resources".to_owned());
    }
    Ok(input)
}

/// The definition that `resource` plans, still without its task, and its planned attributes.
fn read_change(resource: &Export<'_>) -> Result<Option<(Definition, Value)>, Problem> {
    let change = resource.object("change");
    let actions: Vec<String> = change.get("actions");
    let does = |action: &str| actions.iter().any(|other| other == action);
    let (before, after) = (change.value("before")?, change.value("after")?);
    if !after.is_object() {
        return Ok(None);
    }
    let action = if does("create") && before.is_object() {
        Action::Replace(forcing(&change))
    } else if does("create") {
        Action::Create
    } else if does("update") {
        Action::Update
    } else {
        Action::Keep
    };
    let mut sensitive = marked(&change.value("after_sensitive")?, &[]);
    sensitive.extend(marked(&change.value("before_sensitive")?, &[]));
    let definition = Definition {
        name: Some(resource.string("address")),
        state: before.is_object().then(|| terraform::from_state(&before)),
        action: Some(action),
        sensitive,
        secrets: old_default_tags(&before, &after),
        unknown: marked(&change.value("after_unknown")?, &COMPUTED),
        ..Definition::default()
    };
    Ok(Some((definition, after)))
}

/// The old values of the provider's `default_tags` that change. A plan never marks them as sensitive.
fn old_default_tags(before: &Value, after: &Value) -> Vec<String> {
    let planned = after["tags_all"].as_object().into_iter().flatten();
    let defaults = planned.filter(|(name, _)| after["tags"].get(name).is_none());
    let old =
        defaults.filter_map(|(name, new)| before["tags_all"].get(name).filter(|it| *it != new));
    old.filter_map(Value::as_str).map(str::to_owned).collect()
}

/// The provider's sort is not stable, so a plan loses the order of entries that share a name. This
/// moves the entry that the state holds to the end, since ECS keeps the last. Otherwise the plan
/// would look like an edit.
fn restore_order(definition: &mut Definition) {
    let Some(state) = &definition.state else { return };
    let mut dropped = diff(&definition.task, state, &TASK);
    dropped.retain(|found| found.change == Change::Removed && found.form == Form::Repeated);
    for found in &dropped {
        let Some((list, &Step::Index(index))) = found.at.split_last() else { continue };
        let Some(Value::Array(entries)) = list.get_mut(&mut definition.task) else { continue };
        let name = |at: usize| entries.get(at)?.get("name");
        // Dropped entries come in order, so the survivor moves past each in turn.
        if index > 0 && name(index).is_some() && name(index) == name(index - 1) {
            entries.swap(index - 1, index);
        }
    }
}

/// The members of the request that the plan says force the replacement.
fn forcing(change: &Export<'_>) -> Vec<String> {
    let paths: Vec<Value> = change.get("replace_paths");
    let attributes = paths.iter().filter_map(|path| path[0].as_str());
    let mut members: Vec<_> = attributes.map(|name| terraform::member_name(name).into()).collect();
    members.dedup();
    members
}

/// The members of the request under which `marks` holds a `true`, other than at an `exempt` name.
pub(super) fn marked(marks: &Value, exempt: &[&str]) -> Vec<String> {
    fn holds(marks: &Value, exempt: &[&str]) -> bool {
        match marks {
            Value::Array(items) => items.iter().any(|item| holds(item, exempt)),
            Value::Object(members) => (members.iter())
                .any(|(name, marks)| !exempt.contains(&name.as_str()) && holds(marks, exempt)),
            _ => *marks == true,
        }
    }
    if *marks == true {
        return TASK.attributes().iter().map(|attribute| attribute.name.clone()).collect();
    }
    let Value::Object(attributes) = marks else { return Vec::new() };
    (attributes.iter())
        .filter(|(name, marks)| !exempt.contains(&name.as_str()) && holds(marks, exempt))
        .filter_map(|(name, _)| TASK.attribute(terraform::member_name(name)))
        .map(|attribute| attribute.name.to_owned())
        .collect()
}

/// A plan does not say which version made it, but its constraint may allow only one.
fn pinned(plan: &Export<'_>) -> Option<semver::Version> {
    let providers = plan.object("configuration").object("provider_config");
    providers.objects().filter(|provider| provider.string("name") == "aws").find_map(|provider| {
        let constraints = provider.string("version_constraint");
        constraints
            .split(',')
            .find_map(|one| one.trim_start_matches(['=', ' ']).trim().parse().ok())
    })
}
