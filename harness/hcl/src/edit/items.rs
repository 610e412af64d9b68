//! Decides which items of a list, and which nested blocks, to change, add, remove and move.

use super::advice::{Advice, Reason};
use super::brackets::Slot;
use super::compare::{differences, origins, same};
use super::editor::{Context, Editor};
use super::lines::BodyChanges;
use super::literal::first_expression;
use super::render::{self, Style};
use crate::tree::node::{Kind, Node};
use crate::tree::pairing::Pairing;
use serde_json::Value;
use std::sync::Arc;

impl Editor<'_> {
    pub(super) fn list(
        &mut self,
        node: &Arc<Node>,
        items: &[Arc<Node>],
        current: &[Value],
        wanted: &[Value],
        mut context: Context,
    ) -> Result<(), Advice> {
        if items.is_empty() && current.is_empty() && node.is_blank() {
            return self.fill(node, &wanted.into(), context);
        }
        context.is_inline = !node.source().contains('\n');
        let mark = self.mark();
        let slots = self.items(node, items, current, wanted, context)?;
        if slots.len() == items.len()
            && slots.iter().enumerate().all(|(at, it)| *it == Slot::Kept(at))
        {
            return Ok(());
        }
        if items.len() != current.len() || items.iter().any(|item| item.is_generated()) {
            return Err(unexplained(node, items));
        }
        let first = items.first().map(|item| item.span.start);
        // A new item takes one line if each of the others does.
        let is_short = !items.is_empty() && items.iter().all(|item| !item.source().contains('\n'));
        let (style, item_style) =
            (Style::of(node, first, context.is_inline), Style::of(node, first, is_short));
        let slots: Vec<_> =
            slots.into_iter().map(|slot| slot.map(|value| item_style.value(value))).collect();
        let spans: Vec<_> = items.iter().map(|item| item.span.clone()).collect();
        self.rearrange(&mark, node, &spans, &slots, &style)
    }

    pub(super) fn nested_blocks(
        &mut self,
        node: &Arc<Node>,
        items: &[Arc<Node>],
        [current, wanted]: [&[Value]; 2],
        changes: &mut BodyChanges,
        context: Context,
    ) -> Result<(), Advice> {
        let mark = self.mark();
        let slots = self.items(node, items, current, wanted, context)?;
        let path: Vec<_> = self.blocks.iter().map(String::as_str).collect();
        let render = |body: &Value| render::block(&path, body, self.is_block);
        let slots: Vec<_> = slots.into_iter().map(|slot| slot.map(render)).collect();
        self.rearrange_blocks(&mark, items, slots, changes)
    }

    /// Edits the items that stay, and gives the new order of all.
    fn items<'v>(
        &mut self,
        node: &Node,
        items: &[Arc<Node>],
        current: &[Value],
        wanted: &'v [Value],
        context: Context,
    ) -> Result<Vec<Slot<&'v Value>>, Advice> {
        let Pairing { partners, is_doubtful } = Pairing::of_source(items, current, self.site);
        let origins = origins(current, wanted);
        let mut outcomes = vec![None; current.len()];
        for (origin, value) in origins.iter().zip(wanted) {
            origin.iter().for_each(|&index| outcomes[index] = Some(value));
        }
        let is_changed = |index: usize| {
            outcomes[index].is_none_or(|it| !same(&current[index], it, context.is_json))
        };
        // If Terraform has changed the order, the list is a set, and the source keeps its own.
        let is_reordered =
            !origins.iter().flatten().is_sorted() && partners.iter().flatten().is_sorted();
        let doubtful: Vec<_> = (0..current.len()).filter(|&index| is_doubtful[index]).collect();
        let is_harmless = |pair: &[usize]| {
            let [a, b] = [pair[0], pair[1]].map(|index| (&current[index], outcomes[index]));
            a.0 == b.0 || (!is_reordered && is_same_change(a, b, context.is_json))
        };
        let is_ambiguous = !doubtful.windows(2).all(is_harmless);

        let mut is_kept = vec![true; items.len()];
        for index in (0..current.len()).filter(|&index| is_changed(index)) {
            let Some(partner) = partners[index] else { return Err(unexplained(node, items)) };
            match outcomes[index] {
                Some(value) => self.value(&items[partner], &current[index], value, context)?,
                None => {
                    self.check_literal(&items[partner], &current[index], context)?;
                    is_kept[partner] = false;
                }
            }
            if is_ambiguous && is_doubtful[index] {
                return Err(Advice::at(node, Reason::Ambiguous));
            }
        }

        let is_complete = items.len() == current.len() && partners.iter().all(Option::is_some);
        if is_complete && partners.is_sorted() {
            // An order that suits the value of an expression today may not suit it tomorrow.
            let is_opaque = |item: &&Arc<Node>| {
                first_expression(item).is_some_and(|it| std::ptr::eq(it, &***item))
            };
            if is_reordered && let Some(item) = items.iter().find(is_opaque) {
                return Err(Advice::at(item, Reason::Expression));
            }
            if is_reordered && is_ambiguous {
                return Err(Advice::at(node, Reason::Ambiguous));
            }
            let slot =
                |(origin, value): (&Option<usize>, _)| origin.map_or(Slot::New(value), Slot::Kept);
            return Ok(origins.iter().zip(wanted).map(slot).collect());
        }
        if is_reordered {
            return Err(unexplained(node, items));
        }
        let kept = (0..items.len()).filter(|&index| is_kept[index]).map(Slot::Kept);
        let new = origins.iter().zip(wanted).filter(|(origin, _)| origin.is_none());
        Ok(kept.chain(new.map(|(_, value)| Slot::New(value))).collect())
    }
}

/// Whether two items, each with what becomes of it, get the same edit.
fn is_same_change(a: (&Value, Option<&Value>), b: (&Value, Option<&Value>), is_json: bool) -> bool {
    match (a.1, b.1) {
        (Some(new_a), Some(new_b)) if [a.0, b.0, new_a, new_b].iter().all(|it| it.is_object()) => {
            differences(a.0, new_a, is_json).eq(differences(b.0, new_b, is_json))
        }
        (Some(new_a), Some(new_b)) => a.0 == new_a && b.0 == new_b,
        (new_a, new_b) => new_a == new_b,
    }
}

/// The advice for a list whose value has items that its source does not show.
fn unexplained(node: &Node, items: &[Arc<Node>]) -> Advice {
    // In a JSON template, one interpolation can give several items.
    let is_interpolated =
        |item: &&Arc<Node>| matches!(&item.kind, Kind::Text(text) if !text.is_literal());
    match items
        .iter()
        .find(|item| item.is_generated())
        .or_else(|| items.iter().find(is_interpolated))
    {
        Some(item) => Advice::at(item, Reason::Expression),
        None => Advice::at(node, Reason::Differs),
    }
}
