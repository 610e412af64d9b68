//! Changes the text of a known list. People write in it, so its comments and layout stay.

use super::Entry;
use std::collections::{BTreeMap, BTreeSet};
use toml_edit::{DocumentMut, RawString, Table};

/// `text` with a table for each of `entries` at its end.
pub(super) fn with(mut text: String, entries: &[&Entry]) -> String {
    let mut tables = String::new();
    if !entries.is_empty() && !text.ends_with('\n') {
        tables.push('\n');
    }
    for entry in entries {
        let table = toml::to_string(entry).expect("an entry holds only strings and a flag");
        tables.extend(["\n[[known]]\n", &table]);
    }
    text += &with_line_ends_of(&text, tables);
    text
}

/// `text` without the entries at the indices `gone`, if they are `[[known]]` tables.
pub(super) fn without(text: &str, gone: &BTreeSet<usize>) -> Option<String> {
    if gone.is_empty() {
        return Some(text.to_owned());
    }
    let mut document: DocumentMut = text.replace("\r\n", "\n").parse().ok()?;
    // toml_edit gives a table all the comments since the one before. Those that are not about a
    // removed table go to the next one that stays.
    let (mut orphans, mut indices) = (BTreeMap::new(), 0..);
    document.get_mut("known")?.as_array_of_tables_mut()?.retain(|table| {
        let is_gone = indices.next().is_some_and(|index| gone.contains(&index));
        if is_gone {
            orphans.insert(table.position(), without_last_paragraph(above(table)).to_owned());
        }
        !is_gone
    });
    let lists = document.iter_mut().filter_map(|(_, item)| item.as_array_of_tables_mut());
    let mut tables = Vec::from_iter(lists.flat_map(|list| list.iter_mut()));
    tables.sort_by_key(|table| table.position());
    for table in tables {
        let earlier = orphans.extract_if(..table.position(), |_, _| true).map(|(_, text)| text);
        let comments = String::from_iter(earlier) + above(table);
        table.decor_mut().set_prefix(comments);
    }
    let end = String::from_iter(orphans.into_values()) + document.trailing().as_str()?;
    document.set_trailing(end);
    Some(with_line_ends_of(text, document.to_string()))
}

/// The comments and blank lines above `table`.
fn above(table: &Table) -> &str {
    table.decor().prefix().and_then(RawString::as_str).unwrap_or_default()
}

/// What comes before the last blank line of `lines`.
fn without_last_paragraph(lines: &str) -> &str {
    let from_end = lines.split_inclusive('\n').rev();
    let is_blank = |line: &&str| line.ends_with('\n') && line.trim().is_empty();
    &lines[..from_end.skip_while(|line| !is_blank(line)).skip(1).map(str::len).sum::<usize>()]
}

/// TOML is always written with LF.
fn with_line_ends_of(original: &str, written: String) -> String {
    if original.contains("\r\n") { written.replace('\n', "\r\n") } else { written }
}
