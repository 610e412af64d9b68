//! Why one of the user's own task definitions never settles.

mod duplicates;
mod edit;
mod examine;
mod findings;
pub(crate) mod fix;
mod plan;
pub(crate) mod render;

pub(crate) use examine::Checker;

use permadiff_ecs::TASK;
use permadiff_ecs::input::{CONTAINERS, Definition, Kind, Location};
use permadiff_engine::diff::Difference;
use permadiff_engine::path::{Path, Step, nodes, within};
use serde_json::Value;

pub(crate) struct UserTask<'a> {
    pub(crate) file: &'a str,
    pub(crate) kind: Kind,
    pub(crate) definition: &'a Definition,
    /// The request as it is registered, with any stand-ins.
    pub(crate) task: Value,
}

impl UserTask<'_> {
    /// Whether `path` leads to something of the user's, as against a stand-in.
    fn owns(&self, path: &Path) -> bool {
        match &path.0[..] {
            _ if !self.kind.is_partial() => true,
            [_, Step::Index(1..), ..] if self.kind == Kind::Container => false,
            [Step::Key(member), ..] => member == CONTAINERS,
            _ => true,
        }
    }

    /// Where the file writes what `difference` is about. A difference may come from a plan, whose
    /// lists are in the provider's order, so its names count for more than its indices.
    fn locate(&self, difference: &Difference) -> Option<Location> {
        let place = |path: &Path| path.place(&self.task, &TASK);
        if place(&difference.at) == difference.place {
            return self.definition.locate(&difference.at);
        }
        let mut around = nodes(&self.task, &TASK).into_iter().map(|node| node.path);
        let nearest = around.rfind(|path| within(&difference.place, &place(path)));
        self.definition.locate(&nearest.unwrap_or_default())
    }
}
