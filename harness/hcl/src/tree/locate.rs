//! The place in the user's files that gives a part of a resource's value.

use super::Tree;
use super::address::Address;
use super::file::Place;
use super::follow::Site;
use super::leaves::decoded;
use super::node::{Keys, Kind, Node};
use super::pairing::Pairing;
use crate::step::Step;
use serde_json::Value;
use std::sync::Arc;

/// A longer path is cut short, since locals that refer to each other have no end.
const MAX_STEPS: usize = 128;

impl Tree {
    /// The nearest place to the value at `path`, which may lead on into JSON text. `current` is
    /// the resource's evaluated body: its items are matched with the source by their content.
    ///
    /// For a module that is downloaded or missing, the place is in the call of that module.
    /// There is none if the configuration does not declare the resource.
    pub fn locate(&self, address: &Address, current: &Value, path: &[Step]) -> Option<Place> {
        let (calls, module) = self.walk(address.modules.iter().map(|step| step.name.as_str()));
        let own_call = calls.iter().rfind(|(caller, _)| !self.modules[caller.0].is_downloaded);
        let mut nearest = own_call.map(|(_, call)| call.place());
        if module.is_some() {
            let site = Site::of(self, address)?;
            let mut search = Search { site: &site, nearest: None, is_json: false };
            search.descend(
                &site.body,
                site.body.span.start,
                current,
                &path[..path.len().min(MAX_STEPS)],
            );
            nearest =
                search.nearest.map(|(node, offset)| node.origin.file.place(offset)).or(nearest);
        }
        nearest
    }
}

struct Search<'a> {
    site: &'a Site<'a>,
    /// A node, and the offset in its file at which it or its key starts.
    nearest: Option<(Arc<Node>, usize)>,
    is_json: bool,
}

impl Search<'_> {
    fn reach(&mut self, node: &Arc<Node>, offset: usize) {
        if !self.site.tree.modules[node.origin.module.0].is_downloaded {
            self.nearest = Some((Arc::clone(node), offset));
        }
    }

    fn descend(&mut self, node: &Arc<Node>, start: usize, value: &Value, path: &[Step]) {
        self.reach(node, start);
        let followed = self.site.follow(node);
        let node = &followed.node;
        if !followed.through.is_empty() {
            followed.through.iter().skip(1).for_each(|it| self.reach(it, it.span.start));
            self.reach(node, node.span.start);
        }
        let [step, rest @ ..] = path else { return };
        let child = step.of(value).unwrap_or(&Value::Null);
        match (&node.kind, step) {
            (Kind::Encoded(inner), _) => self.document(inner, value, path),
            (Kind::Text(text), _) if let Some(inner) = &text.document => {
                self.document(inner, value, path)
            }
            (Kind::Generated(Some(content)), _) => self.descend(content, start, value, path),
            (Kind::Object(entries) | Kind::Body(entries), Step::Key(key)) => {
                if let Some(entry) = Keys::new(entries, value, self.is_json).get(key) {
                    self.descend(&entry.value, entry.span.start, child, rest);
                }
            }
            (Kind::List(items) | Kind::Blocks(items), Step::Index(index)) => {
                if let Some(item) = self.item(items, value, *index) {
                    self.descend(item, item.span.start, child, rest);
                }
            }
            // A block that can be there only once is an object, and not a list.
            (Kind::Blocks(items), Step::Key(_)) if let [only] = &items[..] => {
                self.descend(only, only.span.start, value, path);
            }
            _ => {}
        }
    }

    fn document(&mut self, node: &Arc<Node>, value: &Value, path: &[Step]) {
        let document = decoded(value);
        // Without this check, a local that encodes itself would be followed for ever.
        if !self.is_json || (value.is_string() && document.is_some()) {
            self.is_json = true;
            self.descend(node, node.span.start, document.as_deref().unwrap_or(&Value::Null), path);
        }
    }

    fn item<'n>(
        &self,
        items: &'n [Arc<Node>],
        value: &Value,
        index: usize,
    ) -> Option<&'n Arc<Node>> {
        let mut generators = items.iter().filter(|item| item.is_generated());
        let Some(values) = value.as_array() else {
            // The value is unknown, so the index is all there is to go by.
            return generators.next().or(items.get(index));
        };
        match Pairing::of_source(items, values, self.site).partners.get(index)? {
            Some(partner) => items.get(*partner),
            None => generators.next(),
        }
    }
}

#[cfg(test)]
mod tests;
