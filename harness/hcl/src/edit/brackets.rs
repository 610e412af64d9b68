//! Rewrites what stands between the brackets of a list or object. Comments move with their item.

use super::advice::Advice;
use super::editor::{Context, Editor, Mark};
use super::gap::Gap;
use super::render::Style;
use crate::tree::node::{Kind, Node, Syntax};
use serde_json::Value;
use std::ops::Range;
use std::sync::Arc;

/// A position in the new list.
#[derive(PartialEq)]
pub(super) enum Slot<T> {
    /// The item with this index in the source.
    Kept(usize),
    New(T),
}

impl<T> Slot<T> {
    pub(super) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Slot<U> {
        match self {
            Self::Kept(index) => Slot::Kept(index),
            Self::New(value) => Slot::New(convert(value)),
        }
    }
}

impl Editor<'_> {
    /// Writes `value` in the place of an empty list or object.
    pub(super) fn fill(
        &mut self,
        node: &Arc<Node>,
        value: &Value,
        context: Context,
    ) -> Result<(), Advice> {
        if value.as_object().is_some_and(|entries| entries.is_empty()) {
            return Ok(());
        }
        self.replace(
            node,
            node.span.clone(),
            Style::of(node, Some(node.span.start), context.is_inline).value(value),
        )
    }

    /// Makes `slots` the items of `node`, whose items are now at `spans`.
    pub(super) fn rearrange(
        &mut self,
        mark: &Mark,
        node: &Arc<Node>,
        spans: &[Range<usize>],
        slots: &[Slot<String>],
        style: &Style,
    ) -> Result<(), Advice> {
        let inside = node.span.start + 1..node.span.end.saturating_sub(1);
        let starts = std::iter::once(inside.start).chain(spans.iter().map(|span| span.end));
        let ends = spans.iter().map(|span| span.start).chain([inside.end]);
        let read =
            |(start, end)| Gap::read(node.origin.file.slice(&(start..end)), &node.origin.syntax);
        let mut gaps: Vec<_> = starts.zip(ends).map(read).collect();
        keep_comments_of_removed(&mut gaps, slots);
        let writer = Writer {
            texts: self.take_texts(mark, node, spans),
            needs_commas: node.origin.syntax != Syntax::Native
                || matches!(node.kind, Kind::List(_)),
            gaps,
            style,
        };
        self.replace(node, inside, writer.write(slots))
    }
}

/// A comment above an item may be about its neighbours too, so it passes to the next one.
fn keep_comments_of_removed(gaps: &mut [Gap], slots: &[Slot<String>]) {
    let mut is_kept = vec![false; gaps.len() - 1];
    for slot in slots {
        if let Slot::Kept(index) = slot {
            is_kept[*index] = true;
        }
    }
    let mut passed = String::new();
    for (gap, is_kept) in gaps.iter_mut().zip(is_kept.iter().map(Some).chain([None])) {
        passed += &std::mem::take(&mut gap.leading);
        match is_kept {
            Some(false) => {}
            _ => gap.leading = std::mem::take(&mut passed),
        }
    }
}

struct Writer<'a> {
    texts: Vec<String>,
    /// The gap before each item, and the one before the closing bracket.
    gaps: Vec<Gap>,
    needs_commas: bool,
    style: &'a Style,
}

impl Writer<'_> {
    fn write(&self, slots: &[Slot<String>]) -> String {
        let (first, last) = (&self.gaps[0], &self.gaps[self.texts.len()]);
        let mut out = first.trailing.clone();
        let mut ends_line = has_line_comment(&out);
        for (position, slot) in slots.iter().enumerate() {
            let (leading, text, trailing) = match slot {
                Slot::Kept(at) => {
                    (&*self.gaps[*at].leading, &self.texts[*at], &*self.gaps[at + 1].trailing)
                }
                Slot::New(text) => ("", text, ""),
            };
            out += &self.line_break(self.space(slots, position), ends_line);
            out.extend([leading, text]);
            ends_line = is_heredoc(text);
            if self.has_comma(slots, position) && (self.needs_commas || !ends_line) {
                out += &self.line_break(String::new(), std::mem::take(&mut ends_line));
                out.push(',');
            }
            out += trailing;
            ends_line |= has_line_comment(trailing);
        }
        let comments = last.leading.trim_end();
        if !comments.is_empty() {
            let space = if last.space.len() > self.style.separator().len() {
                last.space.clone()
            } else {
                self.style.separator()
            };
            out += &self.line_break(space, ends_line);
            out += comments;
            ends_line = has_line_comment(comments);
        }
        if out.trim().is_empty() {
            return String::new();
        }
        let closing = if comments.is_empty() || !last.space.contains('\n') {
            last.space.clone()
        } else {
            self.style.closing()
        };
        if ends_line && !closing.contains('\n') {
            out + &self.style.closing()
        } else {
            out + &closing
        }
    }

    /// The white space before a slot. It stays where it is, except between two old neighbours.
    fn space(&self, slots: &[Slot<String>], position: usize) -> String {
        match slots[position] {
            _ if self.texts.is_empty() => self.style.separator(),
            _ if position == 0 => self.gaps[0].space.clone(),
            Slot::Kept(index) if index > 0 => self.gaps[index].space.clone(),
            _ if self.texts.len() > 1 && !self.gaps[1].space.contains('\n') => {
                self.gaps[1].space.clone()
            }
            _ if self.gaps[0].space.contains('\n') => self.style.separator(),
            _ if self.texts.len() > 1 => self.gaps[1].space.clone(),
            _ => self.style.space().to_owned(),
        }
    }

    fn has_comma(&self, slots: &[Slot<String>], position: usize) -> bool {
        let count = self.texts.len();
        if position + 1 == slots.len() {
            return self.gaps[count].has_comma;
        }
        let own_gap = match slots[position] {
            Slot::Kept(index) if index + 1 < count => index + 1,
            _ => count.min(1),
        };
        self.needs_commas
            || self.gaps[own_gap].has_comma
            || !self.space(slots, position + 1).contains('\n')
    }

    fn line_break(&self, space: String, is_needed: bool) -> String {
        if is_needed && !space.contains('\n') { self.style.new_line() } else { space }
    }
}

fn has_line_comment(trivia: &str) -> bool {
    trivia.contains('#') || trivia.contains("//")
}

/// Whether an item ends with a heredoc, after whose closing word nothing may stand on the line.
fn is_heredoc(text: &str) -> bool {
    let Some((before, last)) = text.rsplit_once('\n') else { return false };
    let word = last.trim();
    before.contains(&format!("<<{word}")) || before.contains(&format!("<<-{word}"))
}
