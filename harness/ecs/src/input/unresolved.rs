//! Stand-ins for what a configuration leaves open, such as a role's ARN or a variable's value.
//!
//! An open value is evaluated as a marker made of digits, which is valid JSON inside quotes and
//! outside them. Where it lands then tells what can stand for it.

use super::Definition;
use super::syntax::use_a_plan;
use crate::TASK;
use permadiff_engine::path::{Node, nodes};
use permadiff_engine::schema::Schema;
use permadiff_hcl::Open;
use permadiff_hcl::text::Problem;
use serde_json::Value;
use std::cell::RefCell;

const PREFIX: &str = "73190462";
const DIGITS: usize = 6;

/// The names that have been given a marker.
#[derive(Default)]
pub(super) struct Markers(RefCell<Vec<String>>);

impl Markers {
    pub(super) fn mark(&self, name: &str) -> String {
        let mut names = self.0.borrow_mut();
        let index = names.iter().position(|known| known == name).unwrap_or_else(|| {
            names.push(name.to_owned());
            names.len() - 1
        });
        format!("{PREFIX}{index:0DIGITS$}")
    }

    /// Adds to `problem` the names of the open values that may have caused it.
    pub(super) fn mention_in(&self, problem: Problem) -> Problem {
        let names = self.0.borrow().join(", ");
        if names.is_empty() {
            return problem;
        }
        let cause = format!("{} (with no value for {names})", problem.cause);
        use_a_plan(Problem { cause, ..problem })
    }

    /// Replaces the markers in `definition`, and lists their names as its unknowns. A marker in the
    /// place of a list, a boolean or an enum is an error, since any stand-in would decide the
    /// result.
    pub(super) fn fill(&self, definition: &mut Definition, open: &[Open]) -> Result<(), Problem> {
        let marked = definition.task.clone();
        for node in nodes(&marked, &TASK) {
            let text = match node.value {
                Value::String(text) => text.clone(),
                Value::Number(number) => number.to_string(),
                _ => continue,
            };
            let (spelled, names) = self.spell(&text);
            let Some(first) = names.first() else { continue };
            let is_whole = text.len() == PREFIX.len() + DIGITS;
            let Some(value) = stand_in(&node, spelled, is_whole) else {
                let known = open.iter().find(|open| open.name == *first);
                let problem = known.map_or(Problem::new(first), |open| open.problem.clone());
                let cause = format!("{}, and {} needs it", problem.cause, node.path.pattern(&TASK));
                return Err(use_a_plan(Problem { cause, ..problem }));
            };
            if let Some(place) = node.path.get_mut(&mut definition.task) {
                *place = value;
            }
            definition.unknown.extend(names);
        }
        definition.unknown.sort();
        definition.unknown.dedup();
        Ok(())
    }

    /// `text` with each marker as a word made from its name, and those names.
    fn spell(&self, text: &str) -> (String, Vec<String>) {
        let known = self.0.borrow();
        let mut pieces = text.split(PREFIX);
        let (mut spelled, mut names) = (pieces.next().unwrap_or_default().to_owned(), Vec::new());
        for piece in pieces {
            let named =
                |(index, rest): (&str, _)| Some((known.get(index.parse::<usize>().ok()?)?, rest));
            match piece.split_at_checked(DIGITS).and_then(named) {
                Some((name, rest)) => {
                    spelled += &name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
                    spelled += rest;
                    names.push(name.clone());
                }
                None => spelled.extend([PREFIX, piece]),
            }
        }
        (spelled, names)
    }
}

fn stand_in(node: &Node<'_>, spelled: String, is_whole: bool) -> Option<Value> {
    let is_size = ["cpu", "memory"].contains(&node.path.pattern(&TASK).as_str());
    let has_format = |example: &str| example.starts_with("arn:") || example.starts_with("fs-");
    match node.schema {
        Schema::Text(examples)
            if is_whole && (is_size || examples.first().is_some_and(|it| has_format(it))) =>
        {
            examples.first().cloned().map(Value::from)
        }
        Schema::Text(_) | Schema::Any => Some(spelled.into()),
        Schema::Int(examples) => examples.first().copied().map(Value::from),
        _ => None,
    }
}
