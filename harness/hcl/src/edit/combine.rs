//! Applies the edits of several resources to the text of each file.

use super::align::realign;
use super::{FileEdit, apply};
use crate::text::Problem;
use crate::tree::node::Language;
use crate::tree::uses::canonical;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedFile {
    /// It may be a symbolic link.
    pub file: PathBuf,
    pub old_text: String,
    pub new_text: String,
}

/// The files that `edits` change, in the order of their real paths. Equal replacements count
/// once, as when two instances of a block need the same fix. Others that overlap are an error.
pub fn combine(edits: impl IntoIterator<Item = FileEdit>) -> Result<Vec<ChangedFile>, Problem> {
    let mut files: BTreeMap<PathBuf, FileEdit> = BTreeMap::new();
    for edit in edits {
        match files.entry(canonical(edit.file.path())) {
            Entry::Vacant(entry) => drop(entry.insert(edit)),
            Entry::Occupied(mut entry) => entry.get_mut().replacements.extend(edit.replacements),
        }
    }
    files.into_values().map(changed_file).collect()
}

fn changed_file(
    FileEdit { file, mut replacements, language }: FileEdit,
) -> Result<ChangedFile, Problem> {
    replacements.sort_by_key(|it| (it.range.start, it.range.end));
    replacements.dedup();
    for pair in replacements.windows(2) {
        let (first, second) = (&pair[0].range, &pair[1].range);
        if second.start < first.end || first == second {
            return Err(file.problem(second.start, "two fixes change this text in different ways"));
        }
    }
    let old_text = file.text();
    let mut new_text = apply(old_text, 0..old_text.len(), &replacements);
    // Native syntax is in a template only where all of that is one expression.
    if language == Language::Configuration
        || (language == Language::Template && old_text.trim_start().starts_with("${"))
    {
        new_text = realign(old_text, new_text, &replacements);
    }
    let is_json = |text| {
        serde_json::from_str::<serde_json::Value>(text)
            .is_ok_and(|it| it.is_array() || it.is_object())
    };
    let is_whole = replacements.iter().any(|it| it.range.len() == old_text.len());
    let parses = match language {
        Language::Configuration => crate::repeated_keys::parse_body(&new_text).is_ok(),
        Language::Template => hcl_edit::parser::parse_template(&new_text).is_ok(),
        Language::Plain => is_whole || !is_json(old_text) || is_json(&new_text),
    };
    if !parses {
        let first = replacements.first().map_or(0, |it| it.range.start);
        return Err(
            file.problem(first, "the fixes to this file would leave it with a syntax error")
        );
    }
    Ok(ChangedFile { file: file.path().to_owned(), old_text: old_text.to_owned(), new_text })
}
