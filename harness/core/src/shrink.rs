//! Makes a case as small as it can be while something stays true of it.

mod moves;

use crate::case::Case;
use crate::shape::Shape;
use std::collections::HashSet;

/// The most candidates that one shrink tries.
pub const BUDGET: usize = 2000;

/// The smallest case reached from `case` through candidates that `keeps` accepts; `None` if it does
/// not accept `case` itself.
///
/// Within the budget the result is minimal: `keeps` has rejected it without any one optional
/// member or element. No candidate is offered twice, and the largest cuts come first, since an
/// accepted candidate can cost a provider restart.
pub fn shrink<E>(
    case: &Case,
    shape: &'static Shape,
    mut keeps: impl FnMut(&Case) -> Result<bool, E>,
) -> Result<Option<Case>, E> {
    if !keeps(case)? {
        return Ok(None);
    }
    let mut best = case.clone();
    let mut tried = HashSet::from([text(case)]);
    let mut stage = 0;
    while let Some(passes) = moves::STAGES.get(stage) {
        let start = best.clone();
        for pass in *passes {
            // Candidates ahead of an accepted one were just rejected; the next sweep retries them.
            let mut position = 0;
            'pass: loop {
                for candidate in pass(&best.clone(), shape).skip(position) {
                    if tried.len() >= BUDGET {
                        return Ok(Some(best));
                    }
                    if tried.insert(text(&candidate)) && keeps(&candidate)? {
                        best = candidate;
                        continue 'pass;
                    }
                    position += 1;
                }
                break;
            }
        }
        stage = if best == start { stage + 1 } else { 0 };
    }
    Ok(Some(best))
}

/// Every case that lacks one optional member or element of `case`.
pub fn one_smaller(case: &Case, shape: &'static Shape) -> Vec<Case> {
    moves::remove_one(case, shape).collect()
}

/// Equality of JSON ignores the order of members, and a subject may not.
fn text(case: &Case) -> String {
    case.documents().map(ToString::to_string).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ecs::TASK;
    use serde_json::{Value, json};

    fn shrunk(case: Case, keeps: impl Fn(&Case) -> bool) -> Option<Case> {
        shrink(&case, &TASK, |case| Ok::<_, ()>(keeps(case))).unwrap()
    }

    fn task(containers: Value) -> Value {
        json!({"family": "example", "containerDefinitions": containers})
    }

    #[test]
    fn a_case_that_does_not_fail_is_not_shrunk() {
        assert_eq!(shrunk(Case::new(task(json!([]))), |_| false), None);
    }

    #[test]
    fn what_is_left_is_spelled_plainly() {
        let case = Case::new(task(json!([
            {"name": "web", "image": "x", "cpu": 32},
            {"Name": "mine", "Image": "y", "User": "me", "links": ["web"]}
        ])));
        let has_user = |case: &Case| case.definition.to_string().to_lowercase().contains("user");
        let expected = task(json!([{"name": "app", "image": "nginx", "user": "1000"}]));
        assert_eq!(shrunk(case, has_user).unwrap().definition, expected);
    }

    #[test]
    fn an_edit_that_could_be_any_becomes_the_plainest() {
        let app = |image, cpu: Value| task(json!([{"name": "app", "image": image, "cpu": cpu}]));
        let case = Case::edited(app("nginx", json!(10)), app("nginx", json!(32)));
        let small =
            shrunk(case, |case| case.edit.as_ref().is_some_and(|it| *it != case.definition));
        let plain = |image| task(json!([{"name": "app", "image": image}]));
        assert_eq!(small, Some(Case::edited(plain("nginx"), plain("registry.example/app:1.2"))));
    }

    #[test]
    fn a_definition_and_its_edit_shrink_together() {
        let other = json!({"name": "web", "image": "nginx"});
        let app = |cpu| json!({"name": "app", "image": "nginx", "cpu": cpu, "user": "0"});
        let case = Case::edited(task(json!([other, app(10)])), task(json!([app(32), other])));
        let edits_cpu = |case: &Case| {
            let changes = |edit| crate::diff::diff(&case.definition, edit, &TASK);
            let is_cpu =
                |d: &crate::diff::Difference| d.before.is_some() && d.after == Some(json!(32));
            case.edit.as_ref().is_some_and(|edit| changes(edit).iter().any(is_cpu))
        };
        let small = |cpu| task(json!([{"name": "app", "image": "nginx", "cpu": cpu}]));
        assert_eq!(shrunk(case, edits_cpu), Some(Case::edited(small(10), small(32))));
    }
}
