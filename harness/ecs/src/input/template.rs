//! A definition that is a template or a sample: its placeholders become markers.

use super::arn::arn_parts;
use super::stand_ins::Decisive;
use super::unresolved::Markers;
use super::{placeholder, vet};
use crate::TASK;
use permadiff_engine::path::nodes;
use permadiff_hcl::text::{Cursor, Problem};
use serde_json::Value;
use std::collections::HashMap;

/// The text of a document, made JSON if only placeholders kept it from being that.
#[derive(Default)]
pub(super) struct Template {
    pub(super) text: String,
    pub(super) markers: Markers,
    /// The placeholders that were taken out of the text, by the names of their markers.
    originals: HashMap<String, String>,
}

impl Template {
    pub(super) fn of_json(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }

    /// Replaces the placeholders that JSON does not allow: those outside quotes, and those that
    /// hold quotes. Every line keeps its number. It fails if one is more than a value.
    pub(super) fn of_other(text: &str) -> Result<Self, Problem> {
        let (mut template, mut cursor) = (Self::default(), Cursor::new(text));
        let (mut rest, mut is_quoted, mut brackets) = (text, false, Vec::new());
        while let Some(next) = rest.chars().next() {
            let found = placeholder::length(rest).map(|length| rest.split_at(length));
            if let Some((found, after)) = found
                && (!is_quoted || has_own_quotes(found))
            {
                let place = cursor.place(text.len() - rest.len());
                let name = placeholder::quotable(found).map_or_else(
                    || format!("the placeholder at {}:{}", place.line, place.column),
                    str::to_owned,
                );
                let is_value = is_quoted || is_value(&template.text, after, brackets.last());
                if !is_value || placeholder::is_directive(found) {
                    let cause = format!("{name} decides what the JSON around it holds");
                    return Err(Problem { place: Some(place), ..Problem::new(cause) });
                }
                let breaks: String = found.matches('\n').collect();
                template.text.extend([template.markers.mark(&name), breaks]);
                template.originals.insert(name, found.to_owned());
                rest = after;
                continue;
            }
            let mut length = next.len_utf8();
            match next {
                '\\' if rest[1..].starts_with(['"', '\\']) => length = 2,
                '"' => is_quoted = !is_quoted,
                '[' | '{' if !is_quoted => brackets.push(next),
                ']' | '}' if !is_quoted => drop(brackets.pop()),
                _ => {}
            }
            template.text += &rest[..length];
            rest = &rest[length..];
        }
        Ok(template)
    }

    /// `text`, which was made from this template's, with the placeholders back in it.
    pub(super) fn restore(&self, text: &str) -> String {
        let original = |name: &str| self.originals.get(name).cloned();
        let own = |name: &str| original(name).unwrap_or_else(|| self.markers.mark(name));
        self.markers.replace(text, |mark| own(&mark.name)).0
    }

    /// Replaces the placeholders in the strings of `task`. Those in text that a shell or a log
    /// router may expand at run time stay.
    pub(super) fn mark(&self, task: &mut Value) -> Result<(), Decisive> {
        for node in nodes(&task.clone(), &TASK) {
            let Some(text) = node.value.as_str() else { continue };
            if vet::is_run_time_text(&node.path) || !vet::is_known(&node.path) {
                continue;
            }
            let mut marked =
                self.mark_text(text).map_err(|name| Decisive { name, at: node.path.clone() })?;
            if node.attribute.is_some_and(|it| it.name.ends_with("Arn"))
                && marked == text
                && placeholder::is_blank_to_fill(text)
            {
                marked = self.markers.mark(text);
            }
            if let Some(place) = node.path.get_mut(task) {
                *place = self.mark_arn(marked).into();
            }
        }
        Ok(())
    }

    /// Fails with the name of a directive.
    fn mark_text(&self, mut rest: &str) -> Result<String, String> {
        let mut marked = String::new();
        while let Some(next) = rest.chars().next() {
            let Some(length) = placeholder::length(rest) else {
                marked.push(next);
                rest = &rest[next.len_utf8()..];
                continue;
            };
            let (found, after) = rest.split_at(length);
            let name = placeholder::quotable(found).map_or_else(|| start_of(found), str::to_owned);
            if placeholder::is_directive(found) {
                return Err(name);
            }
            marked += &self.markers.mark(&name);
            rest = after;
        }
        Ok(marked)
    }

    /// `text` with a marker for each part of an ARN that is made up, such as `XXXXXXXXXXXX`.
    fn mark_arn(&self, text: String) -> String {
        let Some(parts) = arn_parts(&text) else { return text };
        let part = |(part, stand_in): &(&str, Option<&str>)| match stand_in {
            Some(_) if self.markers.names_in(part).is_empty() => self.markers.mark(part),
            _ => (*part).to_owned(),
        };
        parts.iter().map(part).collect::<Vec<_>>().join(":")
    }
}

/// `placeholder` up to the first value in it.
fn start_of(placeholder: &str) -> String {
    let start = placeholder.split(['"', '\'', '`', ':', '\n', '\r']).next().unwrap_or_default();
    format!("{start}...")
}

/// Whether `placeholder`, which starts inside a string, has quotes that do not end that string.
fn has_own_quotes(placeholder: &str) -> bool {
    let quotes = placeholder.matches('"').count() - placeholder.matches("\\\"").count();
    quotes > 0 && quotes.is_multiple_of(2) && !placeholder.contains('\n')
}

/// Whether one whole value belongs between `before` and `after`, inside `bracket`.
fn is_value(before: &str, after: &str, bracket: Option<&char>) -> bool {
    let openers: &[char] = if bracket == Some(&'[') { &['[', ','] } else { &[':'] };
    before.trim_end().ends_with(openers) && after.trim_start().starts_with([',', ']', '}'])
}

#[cfg(test)]
mod tests;
