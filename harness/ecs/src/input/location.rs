//! Where each part of a definition is written.

use super::json::{Json, Node};
use super::{CONTAINERS, document};
use crate::terraform;
use permadiff_engine::path::{Path, Step};
use permadiff_hcl::text::{Place, Problem};
use permadiff_hcl::{self as hcl, Module, Resource};
use std::fmt;
use std::rc::Rc;

/// A place in a named file. It prints as `FILE:LINE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: Rc<str>,
    pub place: Place,
}

impl Location {
    pub fn problem(&self, cause: impl Into<String>) -> Problem {
        Problem { place: Some(self.place), ..Problem::new(cause) }.in_file(&self.file)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.place.line)
    }
}

#[derive(Clone, Debug)]
pub(super) enum Places {
    Document(JsonText),
    /// A resource, whose containers may be JSON text in a heredoc or in another file.
    Resource {
        module: Rc<Module>,
        address: String,
        containers: Option<JsonText>,
    },
}

impl Places {
    pub(super) fn locate(&self, path: &Path) -> Option<Location> {
        match (self, &path.0[..]) {
            (Self::Document(text), steps) => text.locate(|root| document::offset_of(root, steps)),
            (Self::Resource { containers: Some(text), .. }, [Step::Key(key), steps @ ..])
                if key == CONTAINERS =>
            {
                text.locate(|root| Some(root.offset_of(steps)))
            }
            (Self::Resource { module, address, .. }, _) => {
                let resource = module.resource(address)?;
                locate_in(resource, &terraform::body_path(path))
            }
        }
    }
}

/// The location in `resource` of what lies at `steps` in its body.
fn locate_in(resource: Resource<'_>, steps: &[Step]) -> Option<Location> {
    let in_hcl = |step: &Step| match step {
        Step::Key(key) => hcl::Step::Key(key.clone()),
        Step::Index(index) => hcl::Step::Index(*index),
    };
    let Problem { file, place, .. } =
        resource.problem(&Vec::from_iter(steps.iter().map(in_hcl)), "");
    Some(Location { file: file?.into(), place: place? })
}

/// JSON in a file. Few definitions are asked for a place, so it is parsed again when one is.
#[derive(Clone, Debug)]
pub(super) struct JsonText {
    file: Rc<str>,
    text: Rc<str>,
    lines_before: usize,
}

impl JsonText {
    pub(super) fn new(file: &str, text: &str, lines_before: usize) -> Self {
        Self { file: file.into(), text: text.into(), lines_before }
    }

    /// The location of the offset that `find` picks, given the root.
    fn locate(&self, find: impl FnOnce(Node<'_>) -> Option<usize>) -> Option<Location> {
        let mut place = Place::of(&self.text, find(Json::parse(&self.text).ok()?.root())?);
        place.line += self.lines_before;
        Some(Location { file: Rc::clone(&self.file), place })
    }
}
