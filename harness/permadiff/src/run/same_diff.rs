//! Whether the real program's plan has the diff that permadiff itself has seen.

use permadiff_ecs::terraform::RESOURCE_TYPE;
use permadiff_engine::diff::{Difference, diff};
use permadiff_engine::examine::examine;
use permadiff_engine::finding::Finding;
use permadiff_engine::law::Law;
use permadiff_engine::path::related;
use permadiff_engine::probe::{Presence, probe};
use permadiff_engine::schema::Schema;
use permadiff_engine::violation::Violation;
use permadiff_engine::{Fault, Target};

/// Whether `seen`, which the same provider gave on the same files, differs at each cause of `finding`.
///
/// The older plugin SDK turns null into an empty value and back as a state is stored and read, so
/// the two may word one diff differently. A task definition's JSON is not affected.
pub(crate) fn is_same_diff(finding: &Finding, seen: &Violation) -> bool {
    finding.law == Law::Converges
        && finding.resource_type != RESOURCE_TYPE
        && differs_at_each(&finding.causes, seen)
}

/// As [`probe`], where `target` has the very provider that showed `finding`.
pub(crate) fn reproduce(target: Target, finding: &Finding) -> Result<Presence, Fault> {
    if finding.law != Law::Converges {
        return probe(target, finding);
    }
    let examination = examine(target, &finding.case, &[finding.law])?;
    let same = (examination.violations.iter())
        .find(|(case, seen)| case.edit == finding.case.edit && is_same_diff(finding, seen));
    Ok(match same {
        Some((_, seen)) => Presence::Has(Box::new(seen.clone())),
        None => examination.presence(finding),
    })
}

fn differs_at_each(causes: &[Difference], seen: &Violation) -> bool {
    // A plan's own causes leave out an empty block, as they do all that is zero against null.
    let sides = seen.sides.iter().flat_map(|it| diff(&it.sent, &it.returned, &Schema::Any));
    let others = Vec::from_iter(sides);
    let differs_at = |cause: &Difference| {
        seen.causes.iter().any(|it| related(&it.path, &cause.path))
            || others.iter().any(|it| it.path == cause.path && it.change == cause.change)
    };
    seen.law == Law::Converges && !causes.is_empty() && causes.iter().all(differs_at)
}

#[cfg(test)]
mod tests {
    use super::*;
    use permadiff_engine::violation::Symptom;
    use serde_json::{Value, json};

    #[test]
    fn null_against_an_empty_value_is_the_same_diff_and_another_attribute_is_not() {
        let written = json!({"class": "a", "port": 80});
        let causes = |state: Value| diff(&written, &state, &Schema::Any);
        let seen = |state| {
            let symptom = Symptom::PerpetualDiff { replaces: false };
            Violation::new(Law::Converges, symptom, causes(state))
        };
        let dropped = causes(json!({"port": 80}));
        assert!(differs_at_each(&dropped, &seen(json!({"class": "", "port": 80}))));
        assert!(!differs_at_each(&dropped, &seen(json!({"class": "a", "port": 0}))));
        assert!(!differs_at_each(&[], &seen(json!({"port": 80}))));
    }
}
