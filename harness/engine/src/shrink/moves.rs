//! The ways to make a case smaller or plainer.

use crate::case::Case;
use crate::diff::{blend, counterpart, diff};
use crate::path::{Node, Path, Step, nodes};
use crate::schema::{Requirement, Schema};
use serde_json::Value;

type Candidates<'a> = Box<dyn Iterator<Item = Case> + 'a>;
type Pass = for<'a> fn(&'a Case, &'a Schema) -> Candidates<'a>;

/// In the order in which they are tried. The costly second phase waits until the first is stuck.
pub(super) const PHASES: [&[Pass]; 2] =
    [&[narrow_edit, plain_edit, keep_one, remove_one, respell, plain_values], &[remove_two]];

/// Pairs are tried only once a case is this small.
const MOST_PARTS_FOR_PAIRS: usize = 16;

/// Plain values are taken from this many examples: an edit needs two.
const PLAIN_EXAMPLES: usize = 2;

/// Without the edit, with the edit alone, or with one of its differences undone.
fn narrow_edit<'a>(case: &'a Case, schema: &'a Schema) -> Candidates<'a> {
    let Some(edit) = &case.edit else { return Box::new(std::iter::empty()) };
    let count = diff(edit, &case.configuration, schema).len();
    // Undoing the only difference would leave no edit.
    let count = if count > 1 { count } else { 0 };
    let undone = (0..count).map(move |index| {
        let narrower = blend(edit, &case.configuration, schema, &[index]);
        case.with(case.configuration.clone(), Some(narrower))
    });
    Box::new(case.configurations().map(|alone| case.with(alone.clone(), None)).chain(undone))
}

/// With the edit swapped for the schema's plainest. Where any edit would do, this frees the members
/// that the first one happened to touch.
fn plain_edit<'a>(case: &'a Case, schema: &'a Schema) -> Candidates<'a> {
    let swapped = || {
        let is_plain =
            |node: &Node| node.attribute.is_some_and(|attribute| attribute.is_plain_edit);
        let node = nodes(&case.configuration, schema).into_iter().find(is_plain)?;
        let edited = diff(&case.configuration, case.edit.as_ref()?, schema);
        if edited.iter().all(|difference| difference.at == node.path) {
            return None;
        }
        let mut edit = case.configuration.clone();
        *node.path.get_mut(&mut edit)? =
            node.schema.examples().into_iter().find(|it| it != node.value)?;
        Some(case.with(case.configuration.clone(), Some(edit)))
    };
    Box::new(swapped().into_iter())
}

/// A part that can be taken out, by its place in the configuration and in the edit.
#[derive(Clone)]
struct Part([Option<Path>; 2]);

fn part(case: &Case, schema: &Schema, path: &Path) -> Part {
    let in_edit = |edit| counterpart(path, &case.configuration, edit, schema);
    Part([Some(path.clone()), case.edit.as_ref().and_then(in_edit)])
}

fn is_at_most(node: &Node, requirement: Requirement) -> bool {
    !node.path.0.is_empty()
        && node.attribute.is_none_or(|attribute| attribute.requirement <= requirement)
}

fn parts(case: &Case, schema: &Schema) -> Vec<Part> {
    let optional = |document| {
        nodes(document, schema).into_iter().filter(|node| is_at_most(node, Requirement::Usual))
    };
    let mut parts: Vec<Part> =
        optional(&case.configuration).map(|node| part(case, schema, &node.path)).collect();
    if let Some(edit) = &case.edit {
        let is_new =
            |node: &Node| counterpart(&node.path, edit, &case.configuration, schema).is_none();
        parts.extend(optional(edit).filter(is_new).map(|node| Part([None, Some(node.path)])));
    }
    parts
}

fn without(case: &Case, parts: &[Part]) -> Case {
    let mut smaller = case.clone();
    for (side, document) in smaller.configurations_mut().enumerate() {
        let mut paths: Vec<&Path> = parts.iter().filter_map(|part| part.0[side].as_ref()).collect();
        // The last first, so that taking one out does not move the next.
        paths.sort();
        for path in paths.into_iter().rev() {
            path.remove(document);
        }
    }
    smaller
}

/// For each list or object: without any of its optional children, then with just one.
fn keep_one<'a>(case: &'a Case, schema: &'a Schema) -> Candidates<'a> {
    Box::new(nodes(&case.configuration, schema).into_iter().flat_map(move |node| {
        let mut children = node.children();
        children.retain(|child| is_at_most(child, Requirement::Optional));
        let spare: Vec<Part> =
            children.iter().map(|child| part(case, schema, &child.path)).collect();
        let choices = if spare.len() > 1 { spare.len() + 1 } else { 0 };
        (0..choices).map(move |choice| {
            let mut gone = spare.clone();
            if let Some(kept) = choice.checked_sub(1) {
                gone.remove(kept);
            }
            without(case, &gone)
        })
    }))
}

pub(super) fn remove_one<'a>(case: &'a Case, schema: &'a Schema) -> Candidates<'a> {
    Box::new(parts(case, schema).into_iter().map(|part| without(case, &[part])))
}

/// Two parts can each be valid only with the other, as a mount and its volume are.
fn remove_two<'a>(case: &'a Case, schema: &'a Schema) -> Candidates<'a> {
    let parts = parts(case, schema);
    let count = if parts.len() <= MOST_PARTS_FOR_PAIRS { parts.len() } else { 0 };
    let pairs = (0..count).flat_map(|second| (0..second).map(move |first| (first, second)));
    Box::new(pairs.map(move |(a, b)| without(case, &[parts[a].clone(), parts[b].clone()])))
}

/// With every key as the schema spells it and in the schema's order; failing that, one key at a time.
fn respell<'a>(case: &'a Case, schema: &'a Schema) -> Candidates<'a> {
    let respelled = move |is_chosen: &dyn Fn(&str) -> bool, sort: bool| {
        let mut plain = case.clone();
        plain
            .configurations_mut()
            .for_each(|document| tidy_keys(document, schema, is_chosen, sort));
        plain
    };
    let odd_keys = case
        .configurations()
        .flat_map(move |document| nodes(document, schema))
        .filter_map(|node| match (node.path.0.last()?, node.attribute?) {
            (Step::Key(key), attribute) if *key != attribute.name => Some(&attribute.name),
            _ => None,
        });
    let whole = [respelled(&|_| true, true), respelled(&|_| true, false)];
    Box::new(
        whole.into_iter().chain(odd_keys.map(move |name| respelled(&|key| key == name, false))),
    )
}

fn tidy_keys(value: &mut Value, schema: &Schema, is_chosen: &dyn Fn(&str) -> bool, sort: bool) {
    match (value, schema) {
        (Value::Array(items), Schema::List(element)) => {
            items.iter_mut().for_each(|item| tidy_keys(item, element, is_chosen, sort));
        }
        (Value::Object(members), Schema::Object(attributes)) => {
            let mut entries: Vec<_> = std::mem::take(members).into_iter().collect();
            if sort {
                let rank =
                    |key: &str| attributes.iter().position(|f| f.name.eq_ignore_ascii_case(key));
                entries.sort_by_key(|(key, _)| rank(key).unwrap_or(usize::MAX));
            }
            for (key, mut member) in entries {
                tidy_keys(&mut member, schema.member(&key), is_chosen, sort);
                let name = schema
                    .attribute(&key)
                    .map(|attribute| attribute.name.as_str())
                    .filter(|name| is_chosen(name));
                members.insert(name.map_or(key, str::to_owned), member);
            }
        }
        _ => {}
    }
}

/// With values replaced by the schema's first examples: all at once, then one at a time.
fn plain_values<'a>(case: &'a Case, schema: &'a Schema) -> Candidates<'a> {
    let mut all = case.clone();
    let count = leaves(case, schema).len();
    for leaf in 0..count {
        all = plainer(&all, schema, leaf).unwrap_or(all);
    }
    Box::new(
        [all].into_iter().chain((0..count).filter_map(move |leaf| plainer(case, schema, leaf))),
    )
}

/// Each value for which the schema has examples, with the index of its document.
fn leaves<'a>(case: &'a Case, schema: &'a Schema) -> Vec<(usize, Node<'a>)> {
    let of = |(side, document)| nodes(document, schema).into_iter().map(move |node| (side, node));
    let has_examples =
        |node: &Node| node.schema.admits(node.value) && !node.schema.examples().is_empty();
    case.configurations().enumerate().flat_map(of).filter(|(_, node)| has_examples(node)).collect()
}

/// `case` with one value replaced by an earlier, unused example. It is replaced wherever the same
/// kind of value stands, which keeps references and repeats intact.
fn plainer(case: &Case, schema: &Schema, leaf: usize) -> Option<Case> {
    let mut alike = leaves(case, schema);
    let (_, node) = alike.get(leaf)?.clone();
    let examples = node.schema.examples();
    alike.retain(|(_, other)| other.schema.examples() == examples);
    let earlier = examples.iter().take(PLAIN_EXAMPLES).take_while(|example| *example != node.value);
    let plain =
        earlier.into_iter().find(|example| alike.iter().all(|(_, n)| n.value != *example))?;
    let mut changed = case.clone();
    for (side, other) in alike.iter().filter(|(_, other)| other.value == node.value) {
        *other.path.get_mut(changed.configurations_mut().nth(*side)?)? = plain.clone();
    }
    Some(changed)
}
