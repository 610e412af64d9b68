//! One of the user's task definitions, and where its parts are written.

use crate::explain::Source;
use permadiff_ecs::TASK;
use permadiff_ecs::input::{CONTAINERS, Definition, Kind};
use permadiff_ecs::terraform::{body_path, to_body};
use permadiff_engine::diff::Difference;
use permadiff_engine::path::{Path, Step, nodes, within};
use serde_json::Value;

pub(super) struct UserTask<'a> {
    pub(super) file: &'a str,
    pub(super) kind: Kind,
    pub(super) definition: &'a Definition,
    /// The request as it is registered, with any stand-ins.
    pub(super) task: Value,
    pub(super) source: Option<Source<'a>>,
    /// Whether its state is known to come from applying this same definition.
    pub(super) is_applied: bool,
}

impl UserTask<'_> {
    /// Whether `path` leads to something of the user's, as against a stand-in.
    pub(super) fn owns(&self, path: &Path) -> bool {
        match &path.0[..] {
            _ if !self.kind.is_partial() => true,
            [_, Step::Index(1..), ..] if self.kind == Kind::Container => false,
            [Step::Key(member), ..] => member == CONTAINERS,
            _ => true,
        }
    }

    pub(super) fn ignores(&self, path: &Path) -> bool {
        self.source.as_ref().is_some_and(|source| source.ignores(&Path(body_path(path))))
    }

    /// Where the file writes what `difference` is about. A difference may come from a plan, whose
    /// lists are in the provider's order, so its names count for more than its indices.
    pub(super) fn locate(&self, difference: &Difference) -> Option<String> {
        let place = |path: &Path| path.place(&self.task, &TASK);
        if place(&difference.at) == difference.place {
            return self.locate_path(&difference.at);
        }
        let mut around = nodes(&self.task, &TASK).into_iter().map(|node| node.path);
        let nearest = around.rfind(|path| within(&difference.place, &place(path)));
        self.locate_path(&nearest.unwrap_or_default())
    }

    /// `FILE:LINE` of the value at `path` in the request, or of the nearest one around it.
    pub(super) fn locate_path(&self, path: &Path) -> Option<String> {
        match &self.source {
            Some(source) => Some(source.locate(&Path(body_path(path)), &to_body(&self.task))),
            None => self.definition.locate(path).map(|location| location.to_string()),
        }
    }
}
