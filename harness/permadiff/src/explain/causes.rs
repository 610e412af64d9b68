//! Sorts the differences of one resource into causes and noise.

use super::ask::{Adopted, Answer};
use super::json_text::{self, opened};
use super::keys;
use super::planners::TypePlanner;
use super::reading::Reading;
use super::sides::{is_zero, is_zero_against_zero};
use crate::format::resource::{Action, Cause, Origin};
use permadiff_engine::UNKNOWN;
use permadiff_engine::diff::{Change, Difference, Form, diff};
use permadiff_engine::path::{Path, Step, related};
use permadiff_engine::schema::Schema;
use permadiff_tfplugin::Error;
use serde_json::Value;

const BUILT_IN: &str = "terraform.io/builtin/terraform";

#[derive(Default)]
pub(super) struct Sorted {
    pub(super) causes: Vec<Cause>,
    pub(super) noise: Vec<Difference>,
    /// The configuration that the provider has planned empty.
    pub(super) fixed: Option<Value>,
    /// The provider that has sorted them, if one has.
    pub(super) judge: Option<String>,
    /// Why the causes do not account for the plan.
    pub(super) doubt: Option<String>,
    pub(super) remarks: Vec<String>,
}

pub(super) fn sort(
    reading: &Reading,
    planner: Result<&TypePlanner, &String>,
    schema_version: Option<u64>,
) -> Sorted {
    let mut sorted = Sorted::default();
    let shown = || diff(&reading.sides.asked, &reading.sides.held, reading.schema);
    let asked = planner.map_err(String::clone).and_then(|planner| {
        planner.given_up().map_or(Ok(()), Err)?;
        let answer = ask(reading, planner, schema_version, &mut sorted.remarks);
        let answer = answer.map_err(|error| planner.failure(&error, reading.mask.has_secrets()))?;
        sorted.judge = Some(planner.provider.to_owned());
        Ok(answer)
    });
    let Answer { causes, unchecked, noise, planned, fixed } = asked.unwrap_or_else(|reason| {
        // Terraform's own resources store what they are given, so every difference counts.
        if reading.resource.provider() == BUILT_IN {
            sorted.judge = Some("the built-in provider".to_owned());
            let is_asked = |it: &Difference| !reading.computed.covers(&keys::of_path(&it.at));
            let causes = shown().into_iter().filter(is_asked).flat_map(opened).collect();
            return Answer { causes, ..Answer::default() };
        }
        sorted.doubt = Some(reason);
        Answer { unchecked: shown(), ..Answer::default() }
    });
    let is_shown = |it: &Difference| {
        let keys = keys::of_path(&it.at);
        let is_absent =
            [&it.before, &it.after].iter().all(|it| it.as_ref().is_none_or(Value::is_null));
        !(is_absent || reading.computed.covers(&keys) || reading.ignored.covers(&keys))
    };
    let mut unchecked = Vec::from_iter(unchecked.into_iter().filter(is_shown).flat_map(opened));
    // Null against an empty value is worth naming only if there is nothing else.
    if !causes.is_empty() || !unchecked.iter().all(is_zero_against_zero) {
        unchecked.retain(|it| !is_zero_against_zero(it));
    }
    sorted.causes.extend(causes.into_iter().map(|it| Cause::new(it, true)));
    sorted.causes.extend(unchecked.into_iter().map(|it| Cause::new(it, false)));
    // Terraform does not print an empty string against null.
    let is_printed = |it: &Difference| {
        [&it.before, &it.after].into_iter().flatten().any(|side| !side.is_null() && side != "")
    };
    sorted.noise =
        noise.into_iter().filter(|it| is_shown(it) && is_printed(it)).flat_map(opened).collect();
    sorted.fixed = fixed;

    let stale = sorted.causes.extract_if(.., |it| reading.is_about_default_tags(&it.difference));
    let stale = Vec::from_iter(stale.map(|it| it.difference));
    for difference in &reading.sides.set_by_provider {
        let follows = (stale.is_empty() || !reading.is_about_default_tags(difference))
            && (planned.iter().any(|place| related(place, &difference.place))
                || sorted.causes.iter().any(|it| is_copy(difference, &it.difference)));
        let is_replaced = reading.resource.action() == Some(Action::Replace);
        if follows || (is_replaced && is_zero(difference.before.as_ref())) {
            sorted.noise.push(difference.clone());
        } else {
            let cause = Cause::new(difference.clone(), false);
            sorted
                .causes
                .push(Cause { origin: Some(reading.origin_in_provider(difference)), ..cause });
            sorted.fixed = None;
        }
    }
    if !stale.is_empty() {
        sorted.fixed = None;
        sorted.noise.extend(stale);
    }
    if sorted.causes.is_empty() && sorted.noise.is_empty() {
        // The schema has left out the order of sets, which is then all that the plan shows.
        sorted.noise = diff(&reading.sides.asked, &reading.sides.held, &Schema::Any);
        sorted.noise.retain(|it| it.change == Change::Reordered);
    }
    sorted.account_for_replacement(reading);
    sorted.account_for_computed(reading);
    sorted
}

fn ask(
    reading: &Reading,
    planner: &TypePlanner,
    schema_version: Option<u64>,
    remarks: &mut Vec<String>,
) -> Result<Answer, Error> {
    let adopted =
        Adopted::new((&planner.resource, reading.schema), &reading.before, schema_version)?;
    let mut answer = adopted.ask(&reading.sides)?;
    let Some(fixed) = &answer.fixed else { return Ok(answer) };
    // Validation sees what the user would write: what is written now, and what the fix adds.
    let as_written = |configuration: &Value| {
        let mut members = configuration.as_object().cloned().unwrap_or_default();
        members.retain(|name, value| {
            reading.written.as_ref().is_none_or(|written| written.contains(name))
                || reading.schema.attribute(name).is_some_and(|it| it.is_block)
                || *value != reading.sides.asked[name]
        });
        Value::Object(members)
    };
    if adopted.refuses(&as_written(&reading.sides.asked), &as_written(fixed))? {
        remarks.push(
            "there is no fix: the provider refuses the state's values as a configuration".into(),
        );
        answer.fixed = None;
    }
    Ok(answer)
}

/// Whether `copy` is the same change as `cause` under another attribute, as in `tags_all`.
fn is_copy(copy: &Difference, cause: &Difference) -> bool {
    copy.at.0.get(1..) == cause.at.0.get(1..)
        && (&copy.before, &copy.after) == (&cause.before, &cause.after)
}

impl Sorted {
    /// What forces the user's replacement is never noise, whatever this provider says of it.
    fn account_for_replacement(&mut self, reading: &Reading) {
        for forcing in &reading.forcing.0 {
            let is_within = |difference: &Difference| {
                let keys = keys::of_path(&difference.at);
                keys.starts_with(forcing) || forcing.starts_with(&keys)
            };
            // The legacy SDK also lists the id and the length of each list.
            if !self.causes.iter().any(|cause| is_within(&cause.difference))
                && !self
                    .causes
                    .iter()
                    .any(|it| reading.forcing.touches(&keys::of_path(&it.difference.at)))
            {
                let mut found = Vec::from_iter(self.noise.extract_if(.., |it| is_within(it)));
                if found.is_empty() {
                    found.push(unseen(forcing));
                }
                self.causes.extend(found.into_iter().map(|it| Cause::new(it, false)));
                self.fixed = None;
                self.doubt.get_or_insert_with(|| {
                    let judge = self.judge.as_deref().unwrap_or_default();
                    format!("{judge} does not plan this replacement: if another version made the plan, give it with --provider")
                });
            }
        }
        for cause in &mut self.causes {
            cause.forces_replacement =
                reading.forcing.touches(&keys::of_path(&cause.difference.at));
        }
    }

    /// An update with no cause is made by what the provider computes, for reasons of its own.
    fn account_for_computed(&mut self, reading: &Reading) {
        let is_update = reading.resource.action() == Some(Action::Update);
        if !self.causes.is_empty() || !is_update {
            return;
        }
        if let (Some(judge), [_, ..]) = (&self.judge, &self.noise[..]) {
            self.remarks.push(format!(
                "{judge} plans no change for these differences; another version may have made your plan"
            ));
            return;
        }
        for keys in &reading.computed.0 {
            let mut difference = unseen(keys);
            difference.before = Some(UNKNOWN.into());
            self.causes.push(Cause::new(difference, false));
            self.doubt.get_or_insert_with(|| {
                "only computed values change, and the plan does not show why".to_owned()
            });
        }
    }
}

/// The cause of a replacement that `replace_triggered_by` asks for, because `address` changes.
pub(super) fn trigger(address: String) -> Cause {
    let mut difference = unseen(&["lifecycle", "replace_triggered_by"].map(str::to_owned));
    difference.before = Some(UNKNOWN.into());
    let origin = Some(Origin::Follows { address });
    Cause { forces_replacement: true, origin, ..Cause::new(difference, false) }
}

/// A difference of which only the place is known.
fn unseen(keys: &[String]) -> Difference {
    let mut difference = Difference::at_pattern(&keys.join("."), Change::Changed);
    difference.at = Path(keys.iter().cloned().map(Step::Key).collect());
    difference
}

/// `difference` at the one attribute that is set, if it is about a whole block that sets only one.
pub(super) fn narrowed(difference: &Difference, reading: &Reading) -> Difference {
    let mut narrow = difference.clone();
    let is_block = difference.at.attributes(reading.schema).last().is_some_and(|it| it.is_block);
    let side = match difference.change {
        Change::Removed => &mut narrow.before,
        Change::Added => &mut narrow.after,
        _ => return narrow,
    };
    let members = side.as_ref().and_then(Value::as_object).into_iter().flatten();
    let set = Vec::from_iter(members.filter(|(_, value)| !is_zero(Some(value))));
    if let (true, [(name, value)]) = (is_block, &set[..]) {
        let name = name.to_string();
        *side = Some(Value::clone(value));
        narrow.path = format!("{}.{name}", narrow.path);
        narrow.place = format!("{}.{name}", narrow.place);
        narrow.at.0.push(Step::Key(name));
    }
    narrow
}

/// Whether both sides evidently say the same: they differ in case, spaces around them or layout.
pub(super) fn is_respelling(difference: &Difference) -> bool {
    match (&difference.before, &difference.after) {
        (Some(one @ Value::String(old)), Some(other @ Value::String(new))) => {
            old.trim().eq_ignore_ascii_case(new.trim())
                || json_text::decoded(one).is_some_and(|it| Some(it) == json_text::decoded(other))
        }
        _ => difference.form == Form::Respelled || is_zero_against_zero(difference),
    }
}
