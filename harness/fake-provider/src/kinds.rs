//! Every resource type. One with a bug is correct as long as only `name` and `description` are set.

mod correct;
mod diffs;
mod failures;

use crate::kind::Kind;

pub(crate) fn all() -> Vec<Kind> {
    let groups = [
        correct::kinds(),
        diffs::converges(),
        diffs::edits(),
        diffs::repeats(),
        diffs::inherited(),
        failures::crashes_and_errors(),
        failures::refused_by_terraform(),
    ];
    groups.into_iter().flatten().collect()
}
