//! The white space, commas and comments between brackets.

use crate::tree::node::{Node, Syntax};

/// The text between two items, or between an item and a bracket.
#[derive(Default)]
pub(super) struct Gap {
    pub(super) has_comma: bool,
    /// What ends the line of the item before: spaces and a comment.
    pub(super) trailing: String,
    /// The white space that follows.
    pub(super) space: String,
    /// The comments on the item after, up to its start.
    pub(super) leading: String,
}

impl Gap {
    pub(super) fn read(text: &str, syntax: &Syntax) -> Self {
        if *syntax != Syntax::Native {
            return Self {
                has_comma: text.contains(','),
                space: text.rsplit(',').next().unwrap_or_default().to_owned(),
                ..Self::default()
            };
        }
        let (mut gap, mut rest, mut kept, mut line_end) =
            (Self::default(), text, String::new(), None);
        while let Some(first) = rest.chars().next() {
            let length = match first {
                _ if rest.starts_with("/*") => {
                    rest[2..].find("*/").map_or(rest.len(), |end| end + 4)
                }
                '#' | '/' => rest.lines().next().map_or(rest.len(), str::len),
                _ => first.len_utf8(),
            };
            match first {
                // A comma that starts a line leaves no empty line behind.
                ',' if kept.trim().is_empty() && line_end.is_some() => {
                    (gap.has_comma, line_end) = (true, None);
                    kept.clear();
                }
                ',' => gap.has_comma = true,
                _ => {
                    if matches!(first, '\r' | '\n') {
                        line_end.get_or_insert(kept.len());
                    }
                    kept.push_str(&rest[..length]);
                }
            }
            rest = &rest[length..];
        }
        let (trailing, after) = kept.split_at(line_end.unwrap_or(0));
        let (space, leading) = after.split_at(after.len() - after.trim_start().len());
        Self { trailing: trailing.into(), space: space.into(), leading: leading.into(), ..gap }
    }
}

impl Node {
    pub(super) fn opening_bracket(&self) -> usize {
        self.span.start + self.source().find(['{', '[']).unwrap_or(0)
    }

    /// Whether there is nothing between the brackets, not even a comment.
    pub(super) fn is_blank(&self) -> bool {
        let inside = self.opening_bracket() + 1..self.span.end.saturating_sub(1);
        self.origin.file.slice(&inside).trim().is_empty()
    }

    /// Whether the first item, or else the closing bracket, is on the line of the opening one.
    pub(super) fn is_on_one_line(&self) -> bool {
        let inside = self.origin.file.slice(&(self.opening_bracket() + 1..self.span.end));
        let mut rest = inside.trim_start_matches([' ', '\t']);
        while let Some((_, after)) = rest.strip_prefix("/*").and_then(|it| it.split_once("*/")) {
            rest = after.trim_start_matches([' ', '\t']);
        }
        !rest.starts_with(['\r', '\n', '#', '/'])
    }
}
