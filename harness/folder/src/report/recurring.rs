//! The values of an instance that are new in every plan.

use super::finding::Finding;
use crate::difference::{AttributePath, decoded, differences, get_mut};
use crate::plan::{Instance, holds_true};
use crate::rewrite::Case;
use crate::survey::Target;
use crate::trace::Reached;
use permadiff_hcl::Step;
use permadiff_hcl::tree::IgnoreChanges;
use serde_json::Value;

/// Compares the instance as it is `now` with what each `later` case made of it.
pub(super) fn recurring<'a>(
    target: &Target<'_>,
    address: &str,
    now: &Instance,
    later: impl Iterator<Item = (&'a Case<'a>, &'a Instance)>,
) -> Vec<Finding> {
    let ignored = target.block.ignore_changes();
    let before = without(decoded(&now.body), &ignored);
    let mut found: Vec<(Vec<Step>, &Reached)> = Vec::new();
    for (case, later) in later {
        if case.is_unknown {
            // A value that is unknown in the plan is a change, even if it comes out the same.
            let unknown = without(later.unknown.clone(), &ignored);
            for call in target.impure.iter().filter(|it| it.function != "plantimestamp") {
                let landing = &call.demand.landing;
                if is_marked(&unknown, landing)
                    && found.iter().all(|(path, _)| path.first() != landing.first())
                {
                    found.push((landing.clone(), call));
                }
            }
            continue;
        }
        for path in differences(&before, &without(decoded(&later.body), &ignored)) {
            let is_cause = |it: &&Reached| {
                case.later.contains(&it.site) && it.demand.landing.first() == path.first()
            };
            let shared = |it: &&Reached| {
                it.demand.landing.iter().zip(&path).take_while(|(a, b)| a == b).count()
            };
            let Some(call) = target.impure.iter().filter(is_cause).max_by_key(shared) else {
                continue;
            };
            // The keys within a sensitive value are secret too, unless the files spell them.
            let is_secret = is_marked(&now.sensitive, &path);
            found.push((if is_secret { call.demand.landing.clone() } else { path }, call));
        }
    }
    let finding = |(path, call): (_, &Reached)| Finding::Recurring {
        address: address.to_owned(),
        path: AttributePath(path),
        function: call.function.clone(),
        place: call.place.clone(),
    };
    found.into_iter().map(finding).collect()
}

/// Whether `marks` has any in the attribute that `path` starts with.
fn is_marked(marks: &Value, path: &[Step]) -> bool {
    matches!(path.first(), Some(Step::Key(name)) if holds_true(&marks[name]))
}

/// `body` with what `ignore_changes` names blanked out.
fn without(mut body: Value, ignored: &IgnoreChanges) -> Value {
    let IgnoreChanges::Paths(paths) = ignored else { return Value::Null };
    for path in paths {
        get_mut(&mut body, path).map(Value::take);
    }
    body
}
