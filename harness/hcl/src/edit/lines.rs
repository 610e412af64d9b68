//! Adds, removes and moves the attributes and nested blocks of a body, which take whole lines.

use super::advice::{Advice, Reason};
use super::brackets::Slot;
use super::editor::{Editor, Mark};
use super::render::Style;
use crate::tree::File;
use crate::tree::node::{Entry, Kind, Node};
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

/// By convention these stand last in a resource, so nothing new goes after them.
const CLOSING_ARGUMENTS: [&str; 4] = ["depends_on", "lifecycle", "provisioner", "connection"];

#[derive(Default)]
pub(super) struct BodyChanges {
    /// Each with a node in its file.
    pub(super) removed: Vec<(Arc<Node>, Range<usize>)>,
    pub(super) attributes: Vec<String>,
    /// New blocks that have no others of their type to stand by.
    pub(super) blocks: Vec<String>,
}

impl Editor<'_> {
    pub(super) fn change_body(
        &mut self,
        node: &Arc<Node>,
        entries: &[Entry],
        changes: BodyChanges,
    ) -> Result<(), Advice> {
        let BodyChanges { removed, attributes, blocks } = changes;
        if removed.is_empty() && attributes.is_empty() && blocks.is_empty() {
            return Ok(());
        }
        let file = &node.origin.file;
        let is_here = |part: &Node| Arc::ptr_eq(&part.origin.file, file);
        if let Some((part, _)) = removed.iter().find(|(part, _)| !is_here(part)) {
            return Err(Advice::at(part, Reason::Override));
        }
        let gone: HashSet<_> = removed.iter().map(|(_, span)| span.start).collect();
        let (mut kept, mut first) = (Vec::new(), None);
        for entry in entries.iter().filter(|entry| is_here(&entry.value)) {
            first.get_or_insert(entry.span.start);
            let is_closing =
                entry.key.as_deref().is_some_and(|key| CLOSING_ARGUMENTS.contains(&key));
            match &entry.value.kind {
                _ if is_closing => {}
                Kind::Blocks(items) => kept.extend(items.iter().map(|it| (&it.span, true))),
                _ => kept.push((&entry.span, false)),
            }
        }
        kept.retain(|(span, _)| !gone.contains(&span.start));
        let opening = node.opening_bracket() + 1;

        if node.is_on_one_line() {
            let (style, closing) = (Style::of(node, None, false), node.span.end.saturating_sub(1));
            let inside = file.slice(&(opening..closing));
            let lines = joined(&attributes, &blocks);
            let end = format!("{}{}{}", style.new_line(), style.indented(&lines), style.closing());
            if !gone.is_empty() || inside.trim().is_empty() {
                return self.replace(
                    node,
                    opening..closing,
                    if lines.is_empty() { lines } else { end },
                );
            }
            let gap = if attributes.is_empty() { file.line_end() } else { "" };
            self.replace(node, opening..closing - inside.trim_start().len(), style.new_line())?;
            return self.replace(
                node,
                opening + inside.trim_end().len()..closing,
                format!("{gap}{end}"),
            );
        }

        let style = Style::of(node, first, false);
        let last_end = |admits: &dyn Fn(&Range<usize>, bool) -> bool| {
            kept.iter()
                .filter(|(span, is_block)| admits(span, *is_block))
                .map(|(span, _)| span.end)
                .max()
        };
        if !attributes.is_empty() {
            let short = last_end(&|span, is_block| !is_block && !file.slice(span).contains('\n'));
            let after = short.or_else(|| last_end(&|_, is_block| !is_block)).unwrap_or(opening);
            let at = next_line(file, after);
            self.replace(node, at..at, style.lines(&attributes.join("\n")))?;
        }
        if !blocks.is_empty() {
            let after = last_end(&|_, _| true);
            let gap = if after.is_some() || !attributes.is_empty() { file.line_end() } else { "" };
            let at = next_line(file, after.unwrap_or(opening));
            self.replace(node, at..at, format!("{gap}{}", style.lines(&blocks.join("\n\n"))))?;
        }
        let spans = removed.into_iter().map(|(_, span)| span).collect();
        let inside = next_line(file, opening)..file.line_start(node.span.end.saturating_sub(1));
        removals(file, spans, &inside)
            .into_iter()
            .try_for_each(|it| self.replace(node, it, String::new()))
    }

    /// Makes `slots` the blocks of one type, which are now `items`.
    pub(super) fn rearrange_blocks(
        &mut self,
        mark: &Mark,
        items: &[Arc<Node>],
        slots: Vec<Slot<String>>,
        changes: &mut BodyChanges,
    ) -> Result<(), Advice> {
        let order: Vec<_> = slots
            .iter()
            .filter_map(|it| if let Slot::Kept(at) = it { Some(*at) } else { None })
            .collect();
        let mut places = order.clone();
        places.sort_unstable();
        let removed = items.iter().enumerate().filter(|(at, _)| places.binary_search(at).is_err());
        changes.removed.extend(removed.map(|(_, item)| (Arc::clone(item), item.span.clone())));
        let Some(node) = places.first().map(|&index| &items[index]) else {
            changes.blocks.extend(
                slots
                    .into_iter()
                    .filter_map(|it| if let Slot::New(text) = it { Some(text) } else { None }),
            );
            return Ok(());
        };
        let file = &node.origin.file;
        let spans: Vec<_> = items.iter().map(|item| with_comments(file, &item.span)).collect();
        if order != places {
            let texts = self.take_texts(mark, node, &spans);
            for (&place, &index) in places.iter().zip(&order) {
                self.replace(node, spans[place].clone(), texts[index].clone())?;
            }
        }
        let style = Style::of(node, Some(node.span.start), false);
        let (mut places_left, mut previous) = (places.iter(), None);
        for slot in slots {
            let (at, text) = match (slot, previous) {
                (Slot::Kept(_), _) => {
                    previous = places_left.next();
                    continue;
                }
                (Slot::New(text), Some(&place)) => (
                    next_line(file, spans[place].end),
                    file.line_end().to_owned() + &style.lines(&text),
                ),
                (Slot::New(text), None) => {
                    (file.line_start(spans[places[0]].start), style.lines(&text) + file.line_end())
                }
            };
            self.replace(node, at..at, text)?;
        }
        Ok(())
    }
}

fn joined(attributes: &[String], blocks: &[String]) -> String {
    let attributes = (!attributes.is_empty()).then(|| attributes.join("\n"));
    attributes.iter().chain(blocks).map(String::as_str).collect::<Vec<_>>().join("\n\n")
}

/// The start of the line after `offset`, which is outside any string. A comment may lie between.
fn next_line(file: &File, mut offset: usize) -> usize {
    loop {
        let rest = file.text().get(offset..).unwrap_or_default();
        let code = rest.trim_start_matches([' ', '\t']);
        match code.strip_prefix("/*").and_then(|comment| comment.find("*/")) {
            Some(length) => offset += rest.len() - code.len() + length + 4,
            None => return offset + rest.find('\n').map_or(rest.len(), |end| end + 1),
        }
    }
}

/// The line before the one that starts at `start`.
fn line_before(file: &File, start: usize) -> Range<usize> {
    file.line_start(start.saturating_sub(1))..start
}

/// A block with the lines of comment right above it.
fn with_comments(file: &File, span: &Range<usize>) -> Range<usize> {
    let mut start = span.start;
    loop {
        let above = line_before(file, file.line_start(start));
        let comment = file.slice(&above).trim_start();
        if !(comment.starts_with('#') || comment.starts_with("//")) || comment.contains("*/") {
            return start..span.end;
        }
        start = above.end - comment.len();
    }
}

/// The lines that `spans` take, with any empty line that would be left over in the body `inside`.
fn removals(file: &File, mut spans: Vec<Range<usize>>, inside: &Range<usize>) -> Vec<Range<usize>> {
    let is_blank = |range: &Range<usize>| file.slice(range).trim().is_empty();
    spans.sort_by_key(|span| span.start);
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for span in spans {
        let (start, end) = (file.line_start(span.start), next_line(file, span.end));
        match ranges.last_mut() {
            // A comment stands before it on its line.
            _ if !is_blank(&(start..span.start)) => ranges.push(span),
            Some(last) if is_blank(&(last.end..start)) && file.line_start(last.end) == last.end => {
                last.end = end
            }
            _ => ranges.push(start..end),
        }
    }
    for range in ranges.iter_mut().filter(|range| file.line_start(range.start) == range.start) {
        let (before, after) =
            (line_before(file, range.start), range.end..next_line(file, range.end));
        if is_blank(&before) && (is_blank(&after) || range.end == inside.end) {
            range.start = before.start;
        } else if range.start == inside.start && is_blank(&after) {
            range.end = after.end;
        }
    }
    ranges
}
