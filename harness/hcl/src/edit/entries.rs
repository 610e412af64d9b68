//! Decides which attributes of a body, and which keys of an object, to change, add and remove.

use super::advice::{Advice, Reason};
use super::brackets::Slot;
use super::compare::{Difference, differences};
use super::editor::{Context, Editor};
use super::lines::BodyChanges;
use super::render::{self, Style};
use crate::tree::node::{Entry, Keys, Kind, Node};
use serde_json::Value;
use std::collections::HashSet;
use std::sync::Arc;

impl Editor<'_> {
    pub(super) fn body(
        &mut self,
        node: &Arc<Node>,
        entries: &[Entry],
        before: &Value,
        after: &Value,
        mut context: Context,
    ) -> Result<(), Advice> {
        context.is_inline = node.is_on_one_line() && !entries.is_empty();
        let keys = Keys::new(entries, before, false);
        let mut changes = BodyChanges::default();
        for Difference { key, current, wanted } in differences(before, after, false) {
            let path: Vec<_> = self.blocks.iter().map(String::as_str).chain([key]).collect();
            match (keys.get(key), wanted) {
                (Some(entry), _) if let Kind::Blocks(items) = &entry.value.kind => {
                    self.blocks.push(key.to_owned());
                    self.nested_blocks(
                        &entry.value,
                        items,
                        [bodies(current), bodies(wanted)],
                        &mut changes,
                        context,
                    )?;
                    self.blocks.pop();
                }
                (Some(entry), Some(wanted)) => {
                    self.value(&entry.value, current.unwrap_or(&Value::Null), wanted, context)?;
                }
                (Some(entry), None) => {
                    self.check_literal(&entry.value, current.unwrap_or(&Value::Null), context)?;
                    changes.removed.push((Arc::clone(&entry.value), entry.span.clone()));
                }
                (None, Some(_)) if (self.is_block)(&path) => {
                    let blocks =
                        bodies(wanted).iter().map(|it| render::block(&path, it, self.is_block));
                    changes.blocks.extend(blocks);
                }
                // An empty list is one way to say that an attribute is not set.
                (None, Some(Value::Array(items)))
                    if items.is_empty() && before.get(key).is_none() => {}
                (None, Some(_)) if !render::is_identifier(key) => {
                    return Err(Advice::at(node, Reason::Differs));
                }
                (None, Some(wanted)) => changes.attributes.push(render::attribute(key, wanted)),
                (None, None) => {}
            }
        }
        self.change_body(node, entries, changes)
    }

    pub(super) fn object(
        &mut self,
        node: &Arc<Node>,
        entries: &[Entry],
        before: &Value,
        after: &Value,
        mut context: Context,
    ) -> Result<(), Advice> {
        if entries.is_empty() && node.is_blank() {
            let added: Value = differences(before, after, context.is_json)
                .filter_map(|it| Some((it.key, it.wanted?.clone())))
                .collect();
            return self.fill(node, &added, context);
        }
        context.is_inline = node.is_on_one_line();
        let (keys, mark) = (Keys::new(entries, before, context.is_json), self.mark());
        let computed = entries.iter().find(|entry| entry.key.is_none());
        let (mut added, mut removed) = (Vec::new(), HashSet::new());
        for Difference { key, current, wanted } in differences(before, after, context.is_json) {
            match (keys.get(key), wanted) {
                (Some(entry), Some(wanted)) => {
                    self.value(&entry.value, current.unwrap_or(&Value::Null), wanted, context)?;
                }
                (Some(entry), None) => {
                    self.check_literal(&entry.value, current.unwrap_or(&Value::Null), context)?;
                    removed.insert(&entry.key);
                }
                (None, _)
                    if current.is_some()
                        && let Some(entry) = computed =>
                {
                    let whole = Node {
                        origin: node.origin.clone(),
                        span: entry.span.clone(),
                        kind: Kind::Expression,
                    };
                    return Err(Advice::at(&whole, Reason::Expression));
                }
                (None, Some(wanted)) => added.push((key, wanted)),
                (None, None) => {}
            }
        }
        if added.is_empty() && removed.is_empty() {
            return Ok(());
        }
        let style = Style::of_entries(node, entries, context.is_inline);
        let added = added.into_iter().map(|(key, value)| style.entry(key, value));
        if let Some(directive) = entries.iter().find(|entry| entry.value.is_generated()) {
            // A directive may hold a comma. Text that brings its own is right before any entry.
            return match entries.iter().find(|entry| !entry.value.is_generated()) {
                Some(next) if removed.is_empty() => {
                    let text =
                        added.map(|entry| format!("{entry},{}", style.separator())).collect();
                    self.replace(node, next.span.start..next.span.start, text)
                }
                _ => Err(Advice::at(&directive.value, Reason::Expression)),
            };
        }
        let kept = (0..entries.len()).filter(|&index| !removed.contains(&entries[index].key));
        let slots: Vec<_> = kept.map(Slot::Kept).chain(added.map(Slot::New)).collect();
        let spans: Vec<_> = entries.iter().map(|entry| entry.span.clone()).collect();
        self.rearrange(&mark, node, &spans, &slots, &style)
    }
}

/// A block that can be there only once is an object, and not a list.
fn bodies(value: Option<&Value>) -> &[Value] {
    match value {
        Some(Value::Array(bodies)) => bodies,
        _ => value.map(std::slice::from_ref).unwrap_or_default(),
    }
}
