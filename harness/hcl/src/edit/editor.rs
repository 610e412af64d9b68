//! Walks the source beside the two values, and replaces what is a literal.

use super::advice::{Advice, Reason};
use super::compare::same;
use super::render;
use super::{FileEdit, IsBlock, Replacement, apply};
use crate::tree::follow::Site;
use crate::tree::leaves::decoded;
use crate::tree::node::{Kind, Node, Syntax};
use crate::tree::reference::Reference;
use serde_json::Value;
use std::ops::Range;
use std::sync::Arc;

/// Locals that refer to each other have no end.
const MAX_DEPTH: usize = 128;

pub(super) struct Editor<'a> {
    pub(super) site: &'a Site<'a>,
    pub(super) is_block: IsBlock<'a>,
    /// The names of the nested blocks around the value at hand.
    pub(super) blocks: Vec<String>,
    /// Each with a node in the file that it changes.
    replacements: Vec<(Arc<Node>, Replacement)>,
}

/// What surrounds the value at hand.
#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    /// The value is part of JSON text, where Terraform converts no types.
    pub(super) is_json: bool,
    /// The value shares its line with its neighbours, so new text stays on one line.
    pub(super) is_inline: bool,
    depth: usize,
}

/// The part of an edit that lies in one list or object.
pub(super) struct Mark(usize);

impl<'a> Editor<'a> {
    pub(super) fn run(
        site: &'a Site<'a>,
        current: &Value,
        wanted: &Value,
        is_block: IsBlock<'a>,
    ) -> Result<Vec<FileEdit>, Advice> {
        let mut editor = Self { site, is_block, blocks: Vec::new(), replacements: Vec::new() };
        if !current.is_object() || !wanted.is_object() {
            return Err(Advice::at(&site.body, Reason::Differs));
        }
        editor.value(&site.body, current, wanted, Context::default())?;
        editor.replacements.sort_by_key(|(_, it)| (it.range.start, it.range.end));
        let mut edits: Vec<FileEdit> = Vec::new();
        for (node, replacement) in editor.replacements {
            let file = &node.origin.file;
            match edits.iter_mut().find(|edit| Arc::ptr_eq(&edit.file, file)) {
                Some(edit) => match edit.replacements.last_mut() {
                    // Two insertions at one offset would look like a conflict.
                    Some(last) if last.range == replacement.range => last.text += &replacement.text,
                    _ => edit.replacements.push(replacement),
                },
                None if site.tree.is_downloaded(&node) => {
                    return Err(Advice::at(&node, Reason::Downloaded));
                }
                None => edits.push(FileEdit {
                    file: Arc::clone(file),
                    replacements: vec![replacement],
                    language: node.origin.language,
                }),
            }
        }
        Ok(edits)
    }

    pub(super) fn value(
        &mut self,
        node: &Arc<Node>,
        current: &Value,
        wanted: &Value,
        context: Context,
    ) -> Result<(), Advice> {
        if same(current, wanted, context.is_json) {
            return Ok(());
        }
        if self.site.tree.modules()[node.origin.module.0].is_downloaded {
            return Err(Advice::at(node, Reason::Downloaded));
        }
        let context = Context { depth: context.depth + 1, ..context };
        let node = &self.own_source(node)?;
        let document = match &node.kind {
            _ if context.depth > MAX_DEPTH => return Err(Advice::at(node, Reason::Expression)),
            Kind::Encoded(inner) => Some(inner),
            Kind::Text(text) => text.document.as_ref(),
            _ => None,
        };
        if let Some(document) = document
            && let Some((current, wanted)) = decoded(current).zip(decoded(wanted))
        {
            return self.value(document, &current, &wanted, Context { is_json: true, ..context });
        }
        match (&node.kind, current, wanted) {
            (Kind::Body(entries), Value::Object(_), Value::Object(_)) => {
                self.body(node, entries, current, wanted, context)
            }
            (Kind::Object(entries), Value::Object(_), Value::Object(_)) => {
                self.object(node, entries, current, wanted, context)
            }
            (Kind::List(items), Value::Array(current), Value::Array(wanted)) => {
                self.list(node, items, current, wanted, context)
            }
            (Kind::Body(_), ..) => Err(Advice::at(node, Reason::Differs)),
            _ => {
                self.check_literal(node, current, context)?;
                let Replacement { range, text } =
                    render::replacement(node, current, wanted, context);
                self.replace(node, range, text)
            }
        }
    }

    /// Where the value of `node` is written, if that serves this value alone.
    fn own_source(&self, node: &Arc<Node>) -> Result<Arc<Node>, Advice> {
        let followed = self.site.follow(node);
        for hop in &followed.through {
            match &hop.kind {
                Kind::Reference(Reference::Variable(..)) => {
                    return Err(Advice::at(hop, Reason::Expression));
                }
                Kind::Reference(it) if self.site.tree.is_shared(hop.origin.module, it) => {
                    return Err(Advice::at(hop, Reason::Shared));
                }
                _ => {}
            }
        }
        Ok(followed.node)
    }

    /// Replaces `range` in the file of `node`.
    pub(super) fn replace(
        &mut self,
        node: &Arc<Node>,
        range: Range<usize>,
        text: String,
    ) -> Result<(), Advice> {
        if let Syntax::Converted(_) = node.origin.syntax {
            return Err(Advice::at(node, Reason::JsonSyntax));
        }
        self.replacements.push((Arc::clone(node), Replacement { range, text }));
        Ok(())
    }

    pub(super) fn mark(&self) -> Mark {
        Mark(self.replacements.len())
    }

    /// The text of each of `spans`, which are in order and in the file of `node`. Replacements
    /// within them since `mark` are applied and forgotten, so that the texts can be moved.
    pub(super) fn take_texts(
        &mut self,
        mark: &Mark,
        node: &Node,
        spans: &[Range<usize>],
    ) -> Vec<String> {
        let file = &node.origin.file;
        let mut within = vec![Vec::new(); spans.len()];
        for (other, replacement) in self.replacements.split_off(mark.0) {
            let index = spans.partition_point(|span| span.end < replacement.range.end);
            let is_within =
                spans.get(index).is_some_and(|span| span.start <= replacement.range.start);
            if is_within && Arc::ptr_eq(&other.origin.file, file) {
                within[index].push(replacement);
            } else {
                self.replacements.push((other, replacement));
            }
        }
        let text = |(span, mut replacements): (&Range<usize>, Vec<Replacement>)| {
            replacements.sort_by_key(|it| (it.range.start, it.range.end));
            apply(file.text(), span.clone(), &replacements)
        };
        spans.iter().zip(within).map(text).collect()
    }
}
