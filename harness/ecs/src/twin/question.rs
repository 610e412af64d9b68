//! What the twin has to guess for lack of evidence, and what else ECS might plausibly do.
//!
//! No answer may change what a recorded rule states, or it would cast doubt on a sound finding.
//! One may still ask whether an old refusal holds today, as `size-limit-unchanged` does.

mod combinations;
mod defaults;
mod empties;
mod environment;
mod lists;
mod ports;
mod words;

use super::{Example, Refusal};
use serde_json::Value;

/// Something about ECS that no source answers.
#[derive(Debug)]
pub struct Question {
    pub id: &'static str,
    pub summary: &'static str,
    /// What the twin does meanwhile.
    pub guess: &'static str,
    /// What ECS might do instead.
    pub answers: &'static [Answer],
}

/// A plausible alternative to the twin's guess.
#[derive(Debug)]
pub struct Answer {
    /// Its name, which no other answer or rule has.
    pub id: &'static str,
    pub summary: &'static str,
    /// A small request on which it differs from the guess, and what it then gives.
    pub example: Example,
    step: Step,
}

#[derive(Clone, Copy, Debug)]
enum Step {
    /// The rule with this id does not hold.
    Overrules(&'static str),
    Refuses(fn(&Value) -> bool),
    /// The request is changed before it is validated.
    Reads(fn(&mut Value)),
    /// The valid request is changed before defaults are filled in.
    Amends(fn(&mut Value)),
    /// Given what was sent, the finished definition is changed.
    Stores(fn(&Value, &mut Value)),
}

impl Answer {
    pub(super) fn overrules(&self) -> Option<&'static str> {
        match self.step {
            Step::Overrules(id) => Some(id),
            _ => None,
        }
    }

    pub(super) fn refuses(&self, task: &Value) -> bool {
        matches!(self.step, Step::Refuses(applies) if applies(task))
    }

    pub(super) fn receive(&self, task: &mut Value) -> Result<(), Refusal> {
        match self.step {
            Step::Refuses(applies) if applies(task) => {
                return Err(Refusal::by(self.id, self.summary));
            }
            Step::Reads(change) => change(task),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn amend(&self, task: &mut Value) {
        if let Step::Amends(change) = self.step {
            change(task);
        }
    }

    pub(super) fn store(&self, sent: &Value, task: &mut Value) {
        if let Step::Stores(change) = self.step {
            change(sent, task);
        }
    }
}

static GROUPS: &[&[Question]] = &[
    environment::QUESTIONS,
    ports::QUESTIONS,
    words::QUESTIONS,
    defaults::QUESTIONS,
    empties::QUESTIONS,
    lists::QUESTIONS,
    combinations::QUESTIONS,
];

pub fn questions() -> impl Iterator<Item = &'static Question> {
    GROUPS.iter().copied().flatten()
}

pub fn answers() -> impl Iterator<Item = &'static Answer> {
    questions().flat_map(|question| question.answers)
}
