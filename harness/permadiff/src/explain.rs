//! Why a saved plan changes each of its resources, and whether the change will come back.

mod ask;
mod causes;
mod default_tags;
mod fights;
mod json_text;
mod keys;
mod mask;
mod origins;
mod planners;
mod reading;
mod recurrence;
mod sides;
mod source;
mod stamps;
mod unknowns;

pub(crate) use mask::JSON_TEXT;
pub(crate) use planners::Planners;
pub(crate) use source::Source;

use crate::format::ReportedEvidence;
use crate::format::resource::{Action, Cause, CheckedResource, Status};
use crate::input::plan::{ResourceChange, SavedPlan};
use permadiff_common::{Result, interrupt};
use permadiff_engine::Fault;
use permadiff_engine::schema::Schema;
use permadiff_hcl::Tree;
use planners::{Planner, TypePlanner};
use reading::{Reader, Reading};
use recurrence::Recurrence;
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::Arc;

/// A plan, and all that is known about it.
#[derive(Clone, Copy)]
pub(crate) struct Question<'a> {
    pub(crate) file: &'a str,
    pub(crate) plan: &'a SavedPlan,
    /// Whether the plan was made right after an apply.
    pub(crate) is_applied: bool,
    /// The plan that was applied before this one was made.
    pub(crate) previous: Option<&'a SavedPlan>,
    /// The configuration that the plan was made from.
    pub(crate) tree: Option<&'a Tree>,
}

pub(crate) struct Explained {
    pub(crate) resource: CheckedResource,
    /// The fix with its real values, if it may be written to the user's files.
    pub(crate) correction: Option<Correction>,
    /// What leaves it undecided even if a provider's word is not needed.
    pub(crate) doubt: Option<String>,
}

impl From<CheckedResource> for Explained {
    fn from(resource: CheckedResource) -> Self {
        Self { resource, correction: None, doubt: None }
    }
}

pub(crate) struct Correction {
    pub(crate) schema: Arc<Schema>,
    pub(crate) current: Value,
    pub(crate) wanted: Value,
}

/// An entry for each resource that the plan changes, in the plan's order.
pub(crate) fn explain(question: Question, planners: &mut Planners) -> Result<Vec<Explained>> {
    let reader = Reader::new(question.plan);
    let recurrence = Recurrence::new(question)?;
    let explainer = Explainer { question, reader: &reader, recurrence: &recurrence };
    let mut explained = BTreeMap::new();
    let mut by_provider: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for (index, (resource, action)) in question.plan.changes().enumerate() {
        match action {
            Action::Create | Action::Delete => {
                explained.insert(index, explainer.whole_resource(resource, action));
            }
            _ => {
                by_provider.entry(resource.provider()).or_default().push((index, resource, action))
            }
        }
    }
    for (provider, changes) in by_provider {
        planners.with(provider, &question.plan.configuration.constraints(provider), |planner| {
            for (index, resource, action) in changes {
                if interrupt::requested() {
                    return Err(Fault::Interrupted.into());
                }
                explained.insert(index, explainer.attributes(resource, action, planner));
            }
            Ok(())
        })?;
    }
    let mut explained = Vec::from_iter(explained.into_values());
    recurrence.pass_on(&mut explained);
    Ok(explained)
}

struct Explainer<'a> {
    question: Question<'a>,
    reader: &'a Reader<'a>,
    recurrence: &'a Recurrence<'a>,
}

impl Explainer<'_> {
    fn entry(&self, resource: &ResourceChange, action: Action) -> CheckedResource {
        let Question { file, tree, .. } = self.question;
        CheckedResource {
            action: Some(action),
            location: Source::of(tree, &resource.address).map(|it| it.location()),
            ..CheckedResource::new(file, &resource.address, &resource.resource_type)
        }
    }

    /// A resource that is created or destroyed.
    fn whole_resource(&self, resource: &ResourceChange, action: Action) -> Explained {
        let mut entry = self.entry(resource, action);
        let Question { plan, tree, .. } = self.question;
        let deletion = plan.drift.get(&resource.address).filter(|it| it.does("delete"));
        let is_ignored = |owner: &ResourceChange, name: &str| {
            Source::of(tree, &owner.address)
                .is_some_and(|it| it.ignored().touches(&[name.to_owned()]))
        };
        let rival = deletion.filter(|_| action == Action::Create).and_then(|deletion| {
            let owner =
                self.reader.rivals.owner_of(resource, &deletion.before.value().ok()?, is_ignored);
            owner.map(|it| it.address.as_str()).or(self.recurrence.rival_of(&resource.address))
        });
        entry.reason = match rival {
            Some(rival) => Some(format!(
                "{rival} manages this too, and its apply deletes it: set it in one place"
            )),
            None if deletion.is_some() => {
                Some("it has been deleted since the last apply".to_owned())
            }
            None if resource.is_deposed() => Some("it is left over from a replacement".to_owned()),
            None => None,
        };
        let recurs = rival.is_some() || self.recurrence.repeats(resource, action);
        entry.status = if recurs { Status::Unsettled } else { Status::Changes };
        Explained::from(entry)
    }

    /// A resource that is updated or replaced.
    fn attributes(
        &self,
        resource: &ResourceChange,
        action: Action,
        planner: &Planner,
    ) -> Explained {
        let mut entry = self.entry(resource, action);
        let planner = planner.of_type(&resource.resource_type);
        let schema = planner.as_ref().map_or(&Schema::Any, |it| &it.schema);
        let source = Source::of(self.question.tree, &resource.address);
        let Ok(reading) = self.reader.read(resource, schema, source.as_ref()) else {
            entry.reason = Some("its values hold a number or an escape that is not JSON".into());
            return Explained::from(entry);
        };
        let version = self.question.plan.schema_version(&resource.address);
        let mut sorted = causes::sort(&reading, planner.as_ref(), version);
        for cause in &mut sorted.causes {
            cause.origin = cause.origin.take().or_else(|| reading.origin(&cause.difference));
            let in_source = source.as_ref();
            cause.location =
                in_source.map(|it| it.locate(&cause.difference.at, &reading.sides.asked));
        }
        let triggered = source.iter().filter(|_| is_triggered(resource)).flat_map(Source::triggers);
        for address in triggered.filter(|it| self.reader.changes(it)) {
            sorted.causes.push(causes::trigger(address));
        }
        let may_recur = self.recurrence.mark(&reading, source.as_ref(), &mut sorted.causes);

        let asked_for = asked_for(resource);
        let is_unexplained = sorted.causes.is_empty() && sorted.noise.is_empty();
        let doubt = sorted.doubt.take().or_else(|| origins::doubt(&sorted.causes)).or(may_recur);
        let doubt = doubt.or(is_unexplained.then(|| "the plan shows no difference".to_owned()));
        let doubt = doubt.filter(|_| asked_for.is_none() || !sorted.causes.is_empty());
        entry.status = if self.question.is_applied || sorted.causes.iter().any(|it| it.recurs) {
            Status::Unsettled
        } else if doubt.is_some() {
            Status::Undecided
        } else {
            Status::Changes
        };
        entry.reason = doubt.or(asked_for.map(str::to_owned));
        entry.provider = sorted.judge;
        entry.evidence = Some(ReportedEvidence::State);
        entry.remarks = sorted.remarks;

        let fixed = sorted.fixed.filter(|_| sorted.causes.iter().all(origins::may_be_fixed));
        let correction = fixed.zip(planner.as_ref().ok()).and_then(|(wanted, planner)| {
            add_fix(&mut entry, &reading, &sorted.causes, wanted, planner)
        });
        let masked = |it| reading.mask.difference(it);
        entry.noise = sorted.noise.iter().map(masked).collect();
        for cause in &sorted.causes {
            let difference =
                reading.mask.difference(&causes::narrowed(&cause.difference, &reading));
            entry.causes.push(Cause { difference, ..cause.clone() });
        }
        Explained { resource: entry, correction, doubt: origins::doubt(&sorted.causes) }
    }
}

/// Puts the fix into `entry`, and gives it if it may be written.
fn add_fix(
    entry: &mut CheckedResource,
    reading: &Reading,
    causes: &[Cause],
    wanted: Value,
    planner: &TypePlanner,
) -> Option<Correction> {
    for Cause { difference, .. } in causes {
        let step = reading.mask.difference(difference);
        if !causes::is_respelling(difference) && !entry.fix_drops.contains(&step.place) {
            entry.fix_drops.push(step.place.clone());
        }
        entry.fix.push(step);
    }
    // Taking over the state's value would undo an edit, and would put a secret into a file.
    let is_writable = |it: &Cause| it.recurs && !reading.mask.hides(&it.difference);
    let current = reading.sides.asked.clone();
    causes.iter().all(is_writable).then(|| Correction {
        schema: Arc::clone(&planner.schema),
        current,
        wanted,
    })
}

fn is_triggered(resource: &ResourceChange) -> bool {
    resource.action_reason.as_deref() == Some("replace_by_triggers")
}

/// Why `resource` is replaced, if no attribute is the reason.
fn asked_for(resource: &ResourceChange) -> Option<&'static str> {
    match resource.action_reason.as_deref()? {
        "replace_because_tainted" => Some("it is tainted"),
        "replace_by_request" => Some("-replace asks for the replacement"),
        "replace_by_triggers" => Some("replace_triggered_by asks for the replacement"),
        _ => None,
    }
}
