//! Where each part of a definition is written.

use super::CONTAINERS;
use super::json::Node;
use crate::terraform;
use permadiff_engine::path::{Path, Step};
use permadiff_hcl::text::{Cursor, Place, Problem};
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
    Document(Outline),
    /// A resource, whose containers may be JSON text in a heredoc or in another file.
    Resource {
        module: Rc<Module>,
        address: String,
        containers: Option<Outline>,
    },
}

impl Places {
    pub(super) fn locate(&self, path: &Path) -> Option<Location> {
        match (self, &path.0[..]) {
            (Self::Document(outline), steps) => Some(outline.locate(steps)),
            (Self::Resource { containers: Some(outline), .. }, [Step::Key(key), steps @ ..])
                if key == CONTAINERS =>
            {
                Some(outline.locate(steps))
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

/// The location of a value and of those inside it. A member lies where its key does.
#[derive(Clone, Debug)]
pub(super) struct Outline {
    location: Location,
    children: Vec<(Step, Outline)>,
}

impl Outline {
    /// The location of the deepest value on the way down `steps`.
    fn locate(&self, steps: &[Step]) -> Location {
        let mut outline = self;
        for step in steps {
            match outline.child(step) {
                Some(child) => outline = child,
                None => break,
            }
        }
        outline.location.clone()
    }

    fn child(&self, step: &Step) -> Option<&Self> {
        let respelled = |other: &Step| match (step, other) {
            (Step::Key(key), Step::Key(other)) => key.eq_ignore_ascii_case(other),
            _ => false,
        };
        let children = || self.children.iter();
        let exact = children().find(|(other, _)| other == step);
        exact.or_else(|| children().find(|(other, _)| respelled(other))).map(|(_, child)| child)
    }

    /// The outline of a value that holds this one alone, under `step`.
    pub(super) fn under(self, step: Step) -> Self {
        Self { location: self.location.clone(), children: vec![(step, self)] }
    }
}

/// Builds the outlines of the values in one file.
pub(super) struct SpanIndexer<'a> {
    file: Rc<str>,
    lines_before: usize,
    cursor: Cursor<'a>,
}

impl<'a> SpanIndexer<'a> {
    pub(super) fn new(file: &str, text: &'a str) -> Self {
        Self { file: file.into(), lines_before: 0, cursor: Cursor::new(text) }
    }

    pub(super) fn after_lines(self, lines_before: usize) -> Self {
        Self { lines_before, ..self }
    }

    pub(super) fn json(&mut self, node: Node<'_>) -> Outline {
        self.json_at(node, node)
    }

    fn json_at(&mut self, start: Node<'_>, node: Node<'_>) -> Outline {
        let mut place = self.cursor.place(start.span().start);
        place.line += self.lines_before;
        let location = Location { file: Rc::clone(&self.file), place };
        let mut outline = Outline { location, children: Vec::new() };
        for (index, item) in node.items().into_iter().enumerate() {
            outline.children.push((Step::Index(index), self.json(item)));
        }
        for member in node.members().0 {
            outline.children.push((Step::Key(member.name), self.json_at(member.key, member.value)));
        }
        outline
    }
}
