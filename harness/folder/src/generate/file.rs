//! A generated file, which knows where in the user's files each of its lines comes from.

use crate::code::Text;
use permadiff_hcl::tree::{Block, Place};

#[derive(Default)]
pub(crate) struct File {
    pub(crate) text: String,
    /// How many lines are complete.
    lines: usize,
    /// The user's expressions, each with the index of its first line here.
    sources: Vec<(usize, Text)>,
}

impl File {
    pub(super) fn push(&mut self, text: &str) {
        self.lines += text.matches('\n').count();
        self.text += text;
    }

    /// Adds `text`, which has the lines of `source`.
    pub(super) fn code(&mut self, text: &str, source: &Text) {
        self.sources.push((self.lines, source.clone()));
        self.push(text);
    }

    /// Adds those of the named attributes that `block` has, as they are.
    pub(super) fn copy(&mut self, block: Option<&Block>, names: &[&str]) {
        for attribute in names.iter().filter_map(|name| block?.attribute(name)) {
            let source = Text::of(attribute);
            self.push(&format!("{} = ", attribute.name));
            // Terraform takes no parentheses around a type.
            let bare = source.text.get(1..source.text.len() - 1).unwrap_or_default();
            self.code(bare, &source);
        }
    }

    /// Where the user wrote `line`, which counts from 1.
    pub(crate) fn place(&self, line: usize) -> Option<Place> {
        let (first, source) = self.sources.iter().rfind(|(first, _)| *first < line)?;
        let mut lines = source.text.split_inclusive('\n');
        let start: usize = lines.by_ref().take(line - 1 - first).map(str::len).sum();
        source.place(start + lines.next()?.trim_end().len())
    }
}
