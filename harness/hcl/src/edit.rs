//! Turns a change to a resource's value into changes to the text of the user's files.
//!
//! The edit is three-way: the source is changed only where the current and the wanted value
//! differ, and only if it spells the current value there.

mod advice;
mod align;
mod brackets;
mod combine;
mod compare;
mod editor;
mod entries;
mod gap;
mod items;
mod lines;
mod literal;
mod render;
mod scan;
#[cfg(test)]
mod tests;

pub use advice::{Advice, Reason};
pub use combine::{ChangedFile, combine};

use crate::tree::follow::Site;
use crate::tree::node::Language;
use crate::tree::{Address, File, Tree};
use editor::Editor;
use serde_json::Value;
use std::ops::Range;
use std::sync::Arc;

/// Says whether an entry is a nested block, given the names of the blocks around it and its own.
pub type IsBlock<'a> = &'a dyn Fn(&[&str]) -> bool;

/// The changes to one file. [`combine`] applies them, and restores the alignment around them.
#[derive(Clone, Debug)]
pub struct FileEdit {
    pub file: Arc<File>,
    /// In order, and without overlap.
    pub replacements: Vec<Replacement>,
    language: Language,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replacement {
    /// Bytes of [`File::text`].
    pub range: Range<usize>,
    pub text: String,
}

impl Tree {
    /// The edits that make the resource's body evaluate to `wanted` in place of `current`, or
    /// advice on the first change that cannot be made. There are none if the source already
    /// leaves out all that `wanted` removes.
    ///
    /// Both values are objects with nested blocks as lists of objects. Strings that hold JSON
    /// are compared by their content.
    pub fn edit(
        &self,
        address: &Address,
        current: &Value,
        wanted: &Value,
        is_block: IsBlock,
    ) -> Result<Vec<FileEdit>, Advice> {
        let Some(site) = Site::of(self, address) else {
            let place = self.locate(address, current, &[]);
            return Err(Advice { place, expression: None, reason: Reason::NotFound });
        };
        Editor::run(&site, current, wanted, is_block).map_err(|advice| match advice.reason {
            Reason::Downloaded if self.module_of(address).is_some_and(|it| it.is_downloaded) => {
                Advice { place: self.locate(address, current, &[]), ..advice }
            }
            _ => advice,
        })
    }
}

/// The part `within` of `text`, after replacements that lie in it and are in order.
fn apply<'a>(
    text: &str,
    within: Range<usize>,
    replacements: impl IntoIterator<Item = &'a Replacement>,
) -> String {
    let (mut result, mut from) = (String::new(), within.start);
    for replacement in replacements {
        result.push_str(text.get(from..replacement.range.start).unwrap_or_default());
        result.push_str(&replacement.text);
        from = replacement.range.end;
    }
    result + text.get(from..within.end).unwrap_or_default()
}
