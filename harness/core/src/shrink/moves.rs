//! The ways to make a case smaller or plainer.

use crate::case::Case;
use crate::diff::{blend, counterpart, diff};
use crate::path::{Node, Path, Step, nodes};
use crate::shape::{Presence, Shape};
use serde_json::Value;

type Candidates<'a> = Box<dyn Iterator<Item = Case> + 'a>;
type Pass = for<'a> fn(&'a Case, &'static Shape) -> Candidates<'a>;

/// In the order in which they are tried. The costly second stage waits until the first is stuck.
pub(super) const STAGES: [&[Pass]; 2] =
    [&[narrow_edit, plain_edit, keep_one, remove_one, respell, plain_values], &[remove_two]];

/// Pairs are tried only once a case is this small.
const MOST_PARTS_FOR_PAIRS: usize = 16;

/// Plain values are taken from this many examples: an edit needs two.
const PLAIN_EXAMPLES: usize = 2;

/// Without the edit, with the edit alone, or with one of its differences undone.
fn narrow_edit<'a>(case: &'a Case, shape: &'static Shape) -> Candidates<'a> {
    let Some(edit) = &case.edit else { return Box::new(std::iter::empty()) };
    let count = diff(edit, &case.definition, shape).len();
    let undone = (0..count).filter(move |_| count > 1).map(move |index| {
        Case::edited(case.definition.clone(), blend(edit, &case.definition, shape, &[index]))
    });
    Box::new(case.documents().cloned().map(Case::new).chain(undone))
}

/// With the edit swapped for the table's plainest. Where any edit would do, this frees the members
/// that the first one happened to touch.
fn plain_edit<'a>(case: &'a Case, shape: &'static Shape) -> Candidates<'a> {
    let swapped = || {
        let is_plain = |node: &Node| node.field.is_some_and(|field| field.is_plain_edit);
        let node = nodes(&case.definition, shape).into_iter().find(is_plain)?;
        let edited = diff(&case.definition, case.edit.as_ref()?, shape);
        if edited.iter().all(|difference| difference.at == node.path) {
            return None;
        }
        let mut edit = case.definition.clone();
        *node.path.get_mut(&mut edit)? =
            node.shape.examples().into_iter().find(|it| it != node.value)?;
        Some(Case::edited(case.definition.clone(), edit))
    };
    Box::new(swapped().into_iter())
}

/// A part that can be taken out, by its place in the definition and in the edit.
#[derive(Clone)]
struct Part([Option<Path>; 2]);

fn part(case: &Case, shape: &'static Shape, path: &Path) -> Part {
    let in_edit = |edit| counterpart(path, &case.definition, edit, shape);
    Part([Some(path.clone()), case.edit.as_ref().and_then(in_edit)])
}

fn is_at_most(node: &Node, presence: Presence) -> bool {
    !node.path.0.is_empty() && node.field.is_none_or(|field| field.presence <= presence)
}

fn parts(case: &Case, shape: &'static Shape) -> Vec<Part> {
    let optional = |document| {
        nodes(document, shape).into_iter().filter(|node| is_at_most(node, Presence::Usual))
    };
    let mut parts: Vec<Part> =
        optional(&case.definition).map(|node| part(case, shape, &node.path)).collect();
    if let Some(edit) = &case.edit {
        let is_new = |node: &Node| counterpart(&node.path, edit, &case.definition, shape).is_none();
        parts.extend(optional(edit).filter(is_new).map(|node| Part([None, Some(node.path)])));
    }
    parts
}

fn without(case: &Case, parts: &[Part]) -> Case {
    let mut smaller = case.clone();
    for (side, document) in smaller.documents_mut().enumerate() {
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
fn keep_one<'a>(case: &'a Case, shape: &'static Shape) -> Candidates<'a> {
    Box::new(nodes(&case.definition, shape).into_iter().flat_map(move |node| {
        let mut children = node.children();
        children.retain(|child| is_at_most(child, Presence::Optional));
        let spare: Vec<Part> =
            children.iter().map(|child| part(case, shape, &child.path)).collect();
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

pub(super) fn remove_one<'a>(case: &'a Case, shape: &'static Shape) -> Candidates<'a> {
    Box::new(parts(case, shape).into_iter().map(|part| without(case, &[part])))
}

/// Two parts can each be valid only with the other, as a log router and its user are.
fn remove_two<'a>(case: &'a Case, shape: &'static Shape) -> Candidates<'a> {
    let parts = parts(case, shape);
    let count = if parts.len() <= MOST_PARTS_FOR_PAIRS { parts.len() } else { 0 };
    let pairs = (0..count).flat_map(|second| (0..second).map(move |first| (first, second)));
    Box::new(pairs.map(move |(a, b)| without(case, &[parts[a].clone(), parts[b].clone()])))
}

/// With every key as the API spells it and in the API's order; failing that, one key at a time.
fn respell<'a>(case: &'a Case, shape: &'static Shape) -> Candidates<'a> {
    let respelled = move |is_chosen: &dyn Fn(&str) -> bool, sort: bool| {
        let mut plain = case.clone();
        plain.documents_mut().for_each(|document| tidy_keys(document, shape, is_chosen, sort));
        plain
    };
    let odd_keys = case.documents().flat_map(move |document| nodes(document, shape)).filter_map(
        |node| match (node.path.0.last()?, node.field?) {
            (Step::Key(key), field) if key != field.name => Some(field.name),
            _ => None,
        },
    );
    let whole = [respelled(&|_| true, true), respelled(&|_| true, false)];
    Box::new(
        whole.into_iter().chain(odd_keys.map(move |name| respelled(&|key| key == name, false))),
    )
}

fn tidy_keys(value: &mut Value, shape: &Shape, is_chosen: &dyn Fn(&str) -> bool, sort: bool) {
    match (value, shape) {
        (Value::Array(items), Shape::List(element)) => {
            items.iter_mut().for_each(|item| tidy_keys(item, element, is_chosen, sort));
        }
        (Value::Object(members), Shape::Object(fields)) => {
            let mut entries: Vec<_> = std::mem::take(members).into_iter().collect();
            if sort {
                let rank = |key: &str| fields.iter().position(|f| f.name.eq_ignore_ascii_case(key));
                entries.sort_by_key(|(key, _)| rank(key).unwrap_or(usize::MAX));
            }
            for (key, mut member) in entries {
                tidy_keys(&mut member, shape.member(&key), is_chosen, sort);
                let name = shape.field(&key).map(|field| field.name).filter(|name| is_chosen(name));
                members.insert(name.map_or(key, str::to_owned), member);
            }
        }
        _ => {}
    }
}

/// With values replaced by the table's first examples: all at once, then one at a time.
fn plain_values<'a>(case: &'a Case, shape: &'static Shape) -> Candidates<'a> {
    let mut all = case.clone();
    let count = leaves(case, shape).len();
    for leaf in 0..count {
        all = plainer(&all, shape, leaf).unwrap_or(all);
    }
    Box::new([all].into_iter().chain((0..count).filter_map(move |leaf| plainer(case, shape, leaf))))
}

/// Each value for which the table has examples, with the index of its document.
fn leaves<'a>(case: &'a Case, shape: &'static Shape) -> Vec<(usize, Node<'a>)> {
    let of = |(side, document)| nodes(document, shape).into_iter().map(move |node| (side, node));
    let has_examples =
        |node: &Node| node.shape.admits(node.value) && !node.shape.examples().is_empty();
    case.documents().enumerate().flat_map(of).filter(|(_, node)| has_examples(node)).collect()
}

/// `case` with one value replaced by an earlier, unused example. It is replaced wherever the same
/// kind of value stands, which keeps references and repeats intact.
fn plainer(case: &Case, shape: &'static Shape, leaf: usize) -> Option<Case> {
    let mut kin = leaves(case, shape);
    let (_, node) = kin.get(leaf)?.clone();
    let examples = node.shape.examples();
    kin.retain(|(_, other)| other.shape.examples() == examples);
    let earlier = examples.iter().take(PLAIN_EXAMPLES).take_while(|example| *example != node.value);
    let plain = earlier.into_iter().find(|example| kin.iter().all(|(_, n)| n.value != *example))?;
    let mut changed = case.clone();
    for (side, other) in kin.iter().filter(|(_, other)| other.value == node.value) {
        *other.path.get_mut(changed.documents_mut().nth(*side)?)? = plain.clone();
    }
    Some(changed)
}
