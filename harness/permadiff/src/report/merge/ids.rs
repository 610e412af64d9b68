//! A bug in a shared block has an id on each type, and two runs may have met it on different ones.

use crate::format::{Report, ReportedFinding};

/// What is known of one bug.
#[derive(Default)]
struct Names {
    ids: Vec<String>,
    types: Vec<String>,
}

impl Report {
    /// Gives each finding of `parts` the ids and the types that it has in the others.
    pub fn share_ids(parts: &mut [Self]) {
        let mut bugs: Vec<Names> = Vec::new();
        let findings = parts.iter().flat_map(|part| &part.findings);
        for finding in findings.filter(|finding| !finding.other_ids.is_empty()) {
            let mut joined = Names::default();
            for bug in bugs.extract_if(.., |bug| bug.has(finding)) {
                add_new(&mut joined.ids, &bug.ids);
                add_new(&mut joined.types, &bug.types);
            }
            add_new(&mut joined.ids, finding.ids());
            add_new(&mut joined.types, &finding.types);
            bugs.push(joined);
        }
        for finding in parts.iter_mut().flat_map(|part| &mut part.findings) {
            if let Some(bug) = bugs.iter().find(|bug| bug.has(finding)) {
                add_new(&mut finding.other_ids, bug.ids.iter().filter(|id| **id != finding.id));
                add_new(&mut finding.types, &bug.types);
            }
        }
    }
}

impl Names {
    fn has(&self, finding: &ReportedFinding) -> bool {
        finding.ids().any(|id| self.ids.contains(id))
    }
}

fn add_new<'a>(list: &mut Vec<String>, names: impl IntoIterator<Item = &'a String>) {
    for name in names {
        if !list.contains(name) {
            list.push(name.clone());
        }
    }
}
