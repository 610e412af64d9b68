//! Lines up indentation, `=` signs and comments after an edit, by the rules of `terraform fmt`.

use super::scan::{Line, lines};
use super::{Replacement, apply};
use std::ops::Range;

#[derive(Clone, Copy)]
enum Column {
    Indent,
    Sign,
    Comment,
}

/// Aligns the groups of lines in `new` that `replacements` touched, if they were aligned in `old`.
pub(super) fn realign(old: &str, mut new: String, replacements: &[Replacement]) -> String {
    let (old_lines, new_lines) = (lines(old), lines(&new));
    let (mut touched, mut added, mut removed) = (Vec::new(), 0, 0);
    for Replacement { range, text } in replacements {
        let start = range.start + added - removed;
        touched.push((around(&old_lines, range), around(&new_lines, &(start..start + text.len()))));
        (added, removed) = (added + text.len(), removed + range.len());
    }
    for column in [Column::Indent, Column::Sign, Column::Comment] {
        let mut was_ragged = vec![false; old_lines.len()];
        for (group, padding) in groups(old, &old_lines, column) {
            was_ragged[group].fill(!padding.is_empty());
        }
        let (mut is_touched, mut is_left) =
            (vec![false; new_lines.len()], vec![false; new_lines.len()]);
        for (before, after) in &touched {
            let marks = if was_ragged[before.clone()].contains(&true) {
                &mut is_left
            } else {
                &mut is_touched
            };
            marks[after.clone()].fill(true);
        }
        let mut groups = groups(&new, &lines(&new), column);
        let has = |marks: &[bool], group: &Range<usize>| {
            marks.get(group.clone()).is_some_and(|it| it.contains(&true))
        };
        groups.retain(|(group, _)| has(&is_touched, group) && !has(&is_left, group));
        new = apply(&new, 0..new.len(), groups.iter().flat_map(|(_, padding)| padding));
    }
    new
}

/// The lines that `range` touches, and the one on each side whose group it may join or split.
fn around(lines: &[Line], range: &Range<usize>) -> Range<usize> {
    let first = lines.partition_point(|line| line.start <= range.start).saturating_sub(2);
    first..(lines.partition_point(|line| line.start < range.end) + 1).min(lines.len())
}

/// The runs of lines that have `column`, each with the changes that would align it.
fn groups(text: &str, lines: &[Line], column: Column) -> Vec<(Range<usize>, Vec<Replacement>)> {
    let cell = |line: &Line| match column {
        Column::Indent => None,
        Column::Sign => line.sign,
        Column::Comment => line.comment,
    };
    // The sign of a value that goes on below belongs to no run.
    let joins = |line: &Line| match column {
        Column::Sign => line.sign.is_some() && line.brackets_after_sign == 0,
        _ => cell(line).is_some(),
    };
    if let Column::Indent = column {
        return indents(text, lines);
    }
    let (mut groups, mut next) = (Vec::new(), 0);
    for run in lines.chunk_by(|a, b| joins(a) && joins(b)) {
        let before = |line: &Line| {
            let at = cell(line)?;
            let code = text[line.start..at].trim_end();
            Some((code.chars().count(), line.start + code.len()..at))
        };
        let cells: Vec<_> = run.iter().filter_map(before).collect();
        let widest = cells.iter().map(|(width, _)| *width).max().unwrap_or(0);
        let padding = cells
            .into_iter()
            .map(|(width, range)| Replacement { range, text: " ".repeat(widest - width + 1) });
        groups.push((
            next..next + run.len(),
            padding.filter(|it| text[it.range.clone()] != it.text).collect(),
        ));
        next += run.len();
    }
    groups
}

/// Each line alone, with any change to its indentation. All brackets that one line opens count as
/// one level.
fn indents(text: &str, lines: &[Line]) -> Vec<(Range<usize>, Vec<Replacement>)> {
    let (mut groups, mut levels) = (Vec::new(), Vec::new());
    for (index, line) in lines.iter().enumerate() {
        let mut closed = -line.brackets;
        while closed > 0
            && let Some(open) = levels.pop()
        {
            if open > closed {
                levels.push(open - closed);
            }
            closed -= open;
        }
        let rest = &text[line.start..];
        let code = rest.trim_start_matches([' ', '\t']);
        let range = line.start..line.start + rest.len() - code.len();
        let indent = "  ".repeat(levels.len());
        let is_right =
            text[range.clone()] == indent || code.is_empty() || code.starts_with(['\r', '\n']);
        let padding = if is_right { Vec::new() } else { vec![Replacement { range, text: indent }] };
        groups.push((index..index + 1, padding));
        if line.brackets > 0 {
            levels.push(line.brackets);
        }
    }
    groups
}
