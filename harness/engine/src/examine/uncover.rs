//! The diffs that another one hides.
//!
//! If no change to the configuration ends a diff, every other difference looks harmless beside it.
//! So the part that causes it is taken out, and the rest is created again.

use crate::case::Case;
use crate::diff::Change;
use crate::laws::{Convergence, Trial};
use crate::path::{Node, nodes, within};
use crate::schema::Schema;
use crate::violation::Violation;
use crate::{Fault, Target, unless_refused};
use serde_json::Value;

pub(super) fn hidden_by(
    first: &Violation,
    case: &Case,
    target: Target,
) -> Result<Vec<(Case, Violation)>, Fault> {
    let mut found = vec![(case.clone(), first.clone())];
    while let Some((case, last)) = found.last().filter(|(_, last)| last.patched.is_none()) {
        let Some((case, mut next)) = next_diff(last, case, target)? else { break };
        let earlier = || found.iter().flat_map(|(_, violation)| &violation.causes);
        next.causes.retain(|cause| !earlier().any(|other| cause.is_same_change(other)));
        if next.causes.is_empty() {
            break;
        }
        found.push((case, next));
    }
    Ok(found.split_off(1))
}

fn next_diff(
    last: &Violation,
    case: &Case,
    target: Target,
) -> Result<Option<(Case, Violation)>, Fault> {
    for rest in without_cause(&case.configuration, last, target.schema()) {
        match unless_refused(Trial::open(target, &case.setup)?.create_and_converge(&rest))? {
            Some(Convergence::Converged(_)) => break,
            Some(Convergence::Diff(_, other)) if other.signatures() != last.signatures() => {
                return Ok(Some((case.with(rest, None), other)));
            }
            _ => {}
        }
    }
    Ok(None)
}

/// `configuration` without the place of the first cause, then without what is around that, and so on.
fn without_cause(configuration: &Value, violation: &Violation, schema: &Schema) -> Vec<Value> {
    let Some(cause) = violation.causes.first().filter(|it| it.change != Change::Reordered) else {
        return Vec::new();
    };
    let mut around = nodes(configuration, schema);
    around.retain(|node| within(&cause.place, &node.path.place(configuration, schema)));
    let without = |node: &Node| {
        let mut rest = configuration.clone();
        node.path.remove(&mut rest).map(|_| rest)
    };
    around.iter().rev().filter_map(without).collect()
}
