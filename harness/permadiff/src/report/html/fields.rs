//! Which members of a task definition a run exercised, and which it never did.

use crate::format::{Report, ReportedStats};
use permadiff_ecs::TASK;
use permadiff_engine::schema::Schema;

pub(super) struct Fields {
    /// The task's own members, then each object within them.
    pub(super) groups: Vec<Group>,
}

pub(super) struct Group {
    pub(super) path: String,
    /// Each member, with the accepted cases that had it.
    pub(super) members: Vec<(&'static str, u64)>,
}

impl Fields {
    /// `None` unless task definitions were generated.
    pub(super) fn new(report: &Report) -> Option<Self> {
        let had_tasks =
            |stats: &ReportedStats| !stats.attributes.is_empty() && stats.types.is_empty();
        let mut fields = Self { groups: Vec::new() };
        fields.add("", &TASK, &report.stats);
        (had_tasks(&report.stats) || report.runs.iter().any(|run| had_tasks(&run.stats)))
            .then_some(fields)
    }

    fn add(&mut self, path: &str, schema: &'static Schema, stats: &ReportedStats) {
        let below = |name: &str| {
            if path.is_empty() { String::from(name) } else { format!("{path}.{name}") }
        };
        match schema {
            Schema::List(element) => self.add(&format!("{path}[]"), element, stats),
            Schema::Object(fields) => {
                let cases = |name: &str| stats.attributes.get(&below(name)).copied().unwrap_or(0);
                let members =
                    fields.iter().map(|field| (field.name.as_str(), cases(&field.name))).collect();
                self.groups.push(Group { path: path.to_owned(), members });
                for field in fields {
                    self.add(&below(&field.name), &field.schema, stats);
                }
            }
            _ => {}
        }
    }

    pub(super) fn total(&self) -> usize {
        self.groups.iter().map(|group| group.members.len()).sum()
    }

    pub(super) fn exercised(&self) -> usize {
        self.groups.iter().flat_map(|group| &group.members).filter(|(_, cases)| *cases > 0).count()
    }
}
