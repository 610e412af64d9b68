//! Markers for what an input leaves open, such as a role's ARN or a variable's value.
//!
//! An open value is evaluated as a marker made of digits, which is valid JSON inside quotes and
//! outside them. Where it lands then tells what can stand for it.

use super::advice::use_a_plan;
use super::context::{ACCOUNT, REGION};
use permadiff_hcl::text::Problem;
use std::cell::RefCell;
use std::collections::HashMap;

const PREFIX: &str = "73190462";
const DIGITS: usize = 6;

/// The names that have been given a marker.
#[derive(Clone, Debug, Default)]
pub struct Markers {
    names: RefCell<Vec<String>>,
    indices: RefCell<HashMap<String, usize>>,
}

/// One marker that was found in a text.
pub(super) struct Mark {
    pub(super) name: String,
    /// Counts from 0, in the order in which the markers were handed out.
    pub(super) index: usize,
}

impl Markers {
    /// The marker for `name`, such as `var.tag`: 14 digits, the same each time it is asked for.
    pub fn mark(&self, name: &str) -> String {
        let mut names = self.names.borrow_mut();
        let index = *self.indices.borrow_mut().entry(name.to_owned()).or_insert_with(|| {
            names.push(name.to_owned());
            names.len() - 1
        });
        format!("{PREFIX}{index:0DIGITS$}")
    }

    /// The marker for `name` inside an ARN, for expressions that take an ARN apart.
    pub fn mark_arn(&self, name: &str, service: &str, kind: &str) -> String {
        format!("arn:aws:{service}:{REGION}:{ACCOUNT}:{kind}/{}", self.mark(name))
    }

    /// The names of the markers in `text`, in their order.
    pub fn names_in(&self, text: &str) -> Vec<String> {
        self.replace(text, |_| String::new()).1.into_iter().map(|mark| mark.name).collect()
    }

    /// `text` with each marker replaced by its name, for a message.
    pub fn named(&self, text: &str) -> String {
        self.replace(text, |mark| mark.name.clone()).0
    }

    /// Adds to `problem` the names of the open values that may have caused it.
    pub(super) fn mention_in(&self, problem: Problem) -> Problem {
        let mut names = self.names.borrow().clone();
        if names.is_empty() {
            return problem;
        }
        let cause = self.named(&problem.cause);
        names.retain(|name| !cause.contains(name.as_str()));
        let cause = match &names[..] {
            [] => cause,
            _ => format!("{cause} (with no value for {})", names.join(", ")),
        };
        use_a_plan(Problem { cause, ..problem })
    }

    /// `text` with each marker replaced by what `stand_in` gives for it, and those markers.
    pub(super) fn replace(
        &self,
        text: &str,
        stand_in: impl Fn(&Mark) -> String,
    ) -> (String, Vec<Mark>) {
        let names = self.names.borrow();
        let mut pieces = text.split(PREFIX);
        let (mut replaced, mut marks) = (pieces.next().unwrap_or_default().to_owned(), Vec::new());
        for piece in pieces {
            let found = piece.split_at_checked(DIGITS).and_then(|(digits, rest)| {
                let index: usize = digits.parse().ok()?;
                Some((Mark { name: names.get(index)?.clone(), index }, rest))
            });
            match found {
                Some((mark, rest)) => {
                    replaced.extend([&stand_in(&mark), rest]);
                    marks.push(mark);
                }
                None => replaced.extend([PREFIX, piece]),
            }
        }
        (replaced, marks)
    }
}

/// Whether `text`, which holds a marker, is nothing but that marker, bare or inside its ARN.
pub(super) fn is_whole(text: &str) -> bool {
    let is_marker = |text: &str| text.len() == PREFIX.len() + DIGITS && text.starts_with(PREFIX);
    match text.splitn(6, ':').collect::<Vec<_>>()[..] {
        ["arn", "aws", _, REGION, ACCOUNT, resource] => {
            resource.split_once('/').is_some_and(|(_, name)| is_marker(name))
        }
        _ => is_marker(text),
    }
}
