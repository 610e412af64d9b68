//! Asks a provider which differences of a plan matter, with plan calls alone.

use super::json_text::TextDifference;
use super::sides::{ALL_TAGS, Sides, is_zero_against_zero};
use permadiff_engine::UNKNOWN;
use permadiff_engine::diff::{Difference, blend, counterpart, diff};
use permadiff_engine::laws::fewest;
use permadiff_engine::path::{Step, related};
use permadiff_engine::schema::Schema;
use permadiff_tfplugin::{self as plugin, Error, Planner, Resource, State};
use serde_json::Value;
use std::collections::BTreeSet;

/// The differences between the sides, sorted by what the provider makes of them.
#[derive(Default)]
pub(super) struct Answer {
    pub(super) causes: Vec<Difference>,
    /// Those at which the provider plans a change even when both sides are equal.
    pub(super) unchecked: Vec<Difference>,
    pub(super) noise: Vec<Difference>,
    /// The places that the provider's own plan changes.
    pub(super) planned: BTreeSet<String>,
    /// The configuration with its causes taken over from the state, if that is planned empty.
    pub(super) fixed: Option<Value>,
}

/// One resource, with the state of the user's plan.
pub(super) struct Adopted<'a> {
    resource: &'a Resource,
    schema: &'a Schema,
    state: State,
}

impl<'a> Adopted<'a> {
    pub(super) fn new(
        (resource, schema): (&'a Resource, &'a Schema),
        before: &Value,
        schema_version: Option<u64>,
    ) -> Result<Self, Error> {
        let mut attributes = before.as_object().cloned().unwrap_or_default();
        // This provider has no `default_tags`, so it would plan to remove the user's.
        if attributes.contains_key(ALL_TAGS) {
            attributes.insert(ALL_TAGS.into(), before["tags"].clone());
        }
        // The legacy SDK takes a state without an id for a resource that does not exist.
        attributes.entry("id").or_insert("adopted".into());
        let version = schema_version.unwrap_or(resource.schema().version);
        let state = resource.adopt(&attributes.into(), version)?.as_refreshed();
        Ok(Self { resource, schema, state })
    }

    /// The places that the provider plans to change, or `None` if its plan is empty.
    fn plan(&self, configuration: &Value) -> Result<Option<BTreeSet<String>>, Error> {
        let configuration = for_provider(configuration);
        let plan = self.resource.compare(&configuration, Some(&self.state), Planner::Core)?;
        if plan.is_empty() {
            return Ok(None);
        }
        let mut changes = diff(&plan.compared.to_json(), &self.state.value.to_json(), self.schema);
        // An unknown is an object with one odd key, which must not count as a place of its own.
        for change in &mut changes {
            change.place.truncate(change.place.find(".\0").unwrap_or(change.place.len()));
        }
        changes.retain(|it| !(plan.legacy_type_system && is_null_against_zero(it)));
        Ok(Some(changes.into_iter().map(|it| it.place).collect()))
    }

    pub(super) fn ask(&self, sides: &Sides) -> Result<Answer, Error> {
        let differences = diff(&sides.asked, &sides.held, self.schema);
        let Some(planned) = self.plan(&sides.asked)? else {
            return Ok(Answer { noise: differences, ..Answer::default() });
        };
        let taking = |chosen: &[usize]| blend(&sides.asked, &sides.held, self.schema, chosen);
        // A state may hold zero values that no configuration may, so they are tried last.
        let all = Vec::from_iter(0..differences.len());
        let mut suspects = all.clone();
        suspects.retain(|&index| !is_zero_against_zero(&differences[index]));
        let mut left = self.plan(&taking(&suspects))?;
        if left.is_some() && suspects != all {
            (left, suspects) = (self.plan(&taking(&all))?, all);
        }
        // If no configuration is planned empty, the aim is a plan as short as the shortest.
        let is_enough = |configuration: &Value| match self.plan(configuration) {
            Ok(None) => Ok(true),
            Ok(Some(places)) => Ok(left.as_ref().is_some_and(|left| places.is_subset(left))),
            Err(Error::Rejected { .. } | Error::Config(_)) => Ok(false),
            Err(other) => Err(other),
        };
        let chosen = match &left {
            Some(left) if planned.is_subset(left) => Vec::new(),
            _ => fewest(&[], &suspects, &mut |chosen| is_enough(&taking(chosen)))?,
        };

        let mut fixed = taking(&chosen);
        let mut answer = Answer { planned, ..Answer::default() };
        for (index, difference) in differences.into_iter().enumerate() {
            if chosen.contains(&index) {
                self.add_cause(difference, (&sides.asked, &mut fixed), &is_enough, &mut answer)?;
            } else if left.iter().flatten().any(|it| related(it, attribute_of(&difference))) {
                answer.unchecked.push(difference);
            } else {
                answer.noise.push(difference);
            }
        }
        if left.is_none() && !answer.causes.is_empty() {
            answer.fixed = Some(fixed);
        }
        Ok(answer)
    }

    /// Adds `cause` to `answer`. In JSON text, only the differences that matter count and are fixed.
    fn add_cause(
        &self,
        cause: Difference,
        (asked, fixed): (&Value, &mut Value),
        is_enough: &impl Fn(&Value) -> Result<bool, Error>,
        answer: &mut Answer,
    ) -> Result<(), Error> {
        let at = counterpart(&cause.at, asked, fixed, self.schema);
        let Some((text, at)) = TextDifference::of(&cause).zip(at) else {
            answer.causes.push(cause);
            return Ok(());
        };
        let taking = |chosen: &[usize]| {
            let mut configuration = fixed.clone();
            if let Some(value) = at.get_mut(&mut configuration) {
                *value = text.blended(chosen);
            }
            configuration
        };
        let mut chosen = Vec::from_iter(0..text.inside.len());
        // If the layout counts as well, only the state's own text will do.
        if is_enough(&taking(&chosen))? {
            chosen = fewest(&[], &chosen, &mut |chosen| is_enough(&taking(chosen)))?;
            *fixed = taking(&chosen);
        }
        let chosen = BTreeSet::from_iter(chosen);
        for (index, inner) in text.inside.into_iter().enumerate() {
            let list = if chosen.contains(&index) { &mut answer.causes } else { &mut answer.noise };
            list.push(inner);
        }
        Ok(())
    }

    /// Whether the provider finds a fault in `fixed` that `asked` does not have. A rebuilt
    /// configuration has faults of its own, such as two defaults that exclude each other.
    pub(super) fn refuses(&self, asked: &Value, fixed: &Value) -> Result<bool, Error> {
        let faults =
            |configuration: &Value| match self.resource.validate(&for_provider(configuration)) {
                Ok(()) => Ok(Vec::new()),
                Err(Error::Rejected { diagnostics, .. }) => {
                    Ok(diagnostics.into_iter().map(|it| (it.summary, it.detail)).collect())
                }
                Err(other) => Err(other),
            };
        let new = faults(fixed)?;
        if new.is_empty() {
            return Ok(false);
        }
        let old = faults(asked)?;
        Ok(new.iter().any(|fault| !old.contains(fault)))
    }
}

fn attribute_of(difference: &Difference) -> &str {
    match difference.at.0.first() {
        Some(Step::Key(name)) => name,
        _ => "",
    }
}

fn is_null_against_zero(difference: &Difference) -> bool {
    is_zero_against_zero(difference)
        && [&difference.before, &difference.after]
            .iter()
            .any(|side| side.as_ref().is_none_or(Value::is_null))
}

fn for_provider(value: &Value) -> Value {
    match value {
        Value::String(text) if text == UNKNOWN => plugin::unknown(),
        Value::Array(items) => items.iter().map(for_provider).collect(),
        Value::Object(members) => members.iter().map(|(key, it)| (key, for_provider(it))).collect(),
        other => other.clone(),
    }
}
