//! Where each part of a definition is written.

use super::json::Node;
use crate::path::{Path, Step};
use crate::text::{Cursor, Place, Problem};
use std::fmt;
use std::sync::Arc;

/// A place in a named file. It prints as `FILE:LINE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The file, as the user named it.
    pub file: Arc<str>,
    /// The place in it.
    pub place: Place,
}

impl Location {
    /// A problem at this location.
    pub fn problem(&self, cause: impl Into<String>) -> Problem {
        Problem { place: Some(self.place), ..Problem::new(cause) }.in_file(&self.file)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.place.line)
    }
}

/// The location of a value and of those inside it. A member lies where its key does.
#[derive(Clone, Debug)]
pub(super) struct Outline {
    pub(super) location: Location,
    pub(super) children: Vec<(Step, Outline)>,
}

impl Outline {
    /// The location of the deepest value on the way to `path`.
    pub(super) fn locate(&self, path: &Path) -> Location {
        let mut outline = self;
        for step in &path.0 {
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

/// Draws outlines in one file.
pub(super) struct Surveyor<'a> {
    file: Arc<str>,
    cursor: Cursor<'a>,
}

impl<'a> Surveyor<'a> {
    pub(super) fn new(file: &str, text: &'a str) -> Self {
        Self { file: file.into(), cursor: Cursor::new(text) }
    }

    /// An outline at `offset` with nothing inside it yet.
    pub(super) fn point(&mut self, offset: usize) -> Outline {
        let location = Location { file: self.file.clone(), place: self.cursor.place(offset) };
        Outline { location, children: Vec::new() }
    }

    /// The outline of a JSON value.
    pub(super) fn json(&mut self, node: Node<'_>) -> Outline {
        self.json_at(node, node)
    }

    fn json_at(&mut self, start: Node<'_>, node: Node<'_>) -> Outline {
        let mut outline = self.point(start.span().start);
        for (index, item) in node.items().into_iter().enumerate() {
            outline.children.push((Step::Index(index), self.json(item)));
        }
        for member in node.members().0 {
            outline.children.push((Step::Key(member.name), self.json_at(member.key, member.value)));
        }
        outline
    }
}
