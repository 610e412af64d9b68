//! The counts of each resource type, added up over several runs.

use crate::format::ReportedType;
use crate::report::coverage::most_alike;
use std::collections::BTreeMap;

type Types = BTreeMap<String, ReportedType>;

/// Adds `part` to `total`, where each attribute of a shared block stays under the type that has it.
pub(super) fn add(total: &mut Types, part: &Types) {
    let mut moved = Vec::new();
    for (name, its) in part {
        let Some(own) = total.get_mut(name) else {
            total.insert(name.clone(), its.clone());
            continue;
        };
        let size = |stats: &ReportedType| stats.attributes.saturating_add(stats.shared);
        let is_same_schema = size(own) == size(its) && own.shared > 0;
        own.cases = own.cases.saturating_add(its.cases);
        own.accepted = own.accepted.saturating_add(its.accepted);
        own.completed = own.completed.saturating_add(its.completed);
        own.reason = if own.accepted > 0 { None } else { own.reason.take().or(its.reason.clone()) };
        // A report may have the totals alone, of which the larger is then all that is known.
        own.covered = own.covered.max(its.covered.min(own.attributes));
        for (path, &cases) in &its.by_attribute {
            if is_same_schema && !own.by_attribute.contains_key(path) {
                moved.push((path, cases));
            } else {
                count(own, path, cases);
            }
        }
    }
    // If it is not clear which type has the attribute here, its cases are not counted.
    for (path, cases) in moved.into_iter().filter(|(_, cases)| *cases > 0) {
        let all =
            total.iter().flat_map(|(name, it)| it.by_attribute.keys().map(move |it| (name, it)));
        let is_unlisted = |(name, path): &(&String, &String)| {
            part.get(*name).is_none_or(|its| !its.by_attribute.contains_key(*path))
        };
        let candidates = all.filter(is_unlisted).map(|it| (it.1.as_str(), it));
        let owner = most_alike(path, candidates).map(|(name, path)| (name.clone(), path.clone()));
        if let Some((name, path)) = owner
            && let Some(own) = total.get_mut(&name)
        {
            count(own, &path, cases);
        }
    }
    for own in total.values_mut().filter(|own| !own.by_attribute.is_empty()) {
        own.attributes = own.by_attribute.len();
        own.covered = own.by_attribute.values().filter(|cases| **cases > 0).count();
    }
}

fn count(stats: &mut ReportedType, path: &str, cases: u64) {
    let total = stats.by_attribute.entry(path.to_owned()).or_default();
    *total = total.saturating_add(cases);
}

#[cfg(test)]
mod tests {
    use super::*;
    use permadiff_engine::campaign::TypeStats;

    fn listing(name: &str, shared: usize, attributes: &[(&str, u64)]) -> (String, ReportedType) {
        let attributes = attributes.iter().map(|(path, cases)| ((*path).into(), *cases)).collect();
        let stats =
            TypeStats { cases: 2, accepted: 1, completed: 1, attributes, shared, reason: None };
        (name.to_owned(), (&stats).into())
    }

    #[test]
    fn a_shared_attribute_counts_once_though_two_runs_list_it_under_different_types() {
        let mut total = Types::from([
            listing("pod", 0, &[("spec[].env[].name", 1), ("spec[].env[].value", 0)]),
            listing("job", 2, &[("retries", 0)]),
        ]);
        let moved = [("retries", 3), ("task[].env[].name", 0), ("task[].env[].value", 4)];
        add(&mut total, &Types::from([listing("pod", 2, &[]), listing("job", 0, &moved)]));
        let counts = |name: &str| (total[name].cases, total[name].attributes, total[name].covered);
        assert_eq!([counts("pod"), counts("job")], [(4, 2, 2), (4, 1, 1)]);
        assert_eq!(total["pod"].by_attribute["spec[].env[].value"], 4);
    }

    #[test]
    fn an_attribute_that_a_later_version_adds_is_counted() {
        let mut total = Types::from([listing("job", 2, &[("retries", 1)])]);
        add(&mut total, &Types::from([listing("job", 2, &[("retries", 0), ("paused", 0)])]));
        assert_eq!((total["job"].attributes, total["job"].covered), (2, 1));
    }
}
