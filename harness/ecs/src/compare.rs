//! The ways in which two backends answer the same requests differently.

mod gap;
mod outcome;
mod privacy;
mod probe;
mod recording;

pub use gap::Gap;
pub use outcome::Outcome;
pub(crate) use privacy::anonymous;
pub use privacy::anonymous_text;
pub use probe::{Probe, generated, probes};
pub use recording::{FORMAT_VERSION, Recording};

use crate::TASK;
use gap::Answers;
use permadiff_engine::case::Case;
use permadiff_engine::shrink::{Budget, shrink};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    A,
    B,
}

/// The gaps found so far, each once, with the smallest request that has shown it.
#[derive(Debug, Default)]
pub struct Comparison {
    gaps: Vec<Gap>,
}

impl Comparison {
    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
    }

    pub fn add(&mut self, name: &str, request: &Value, a: &Outcome, b: &Outcome) {
        for gap in Answers::new(request, a, b).gaps(name, &self.gaps) {
            self.keep(gap);
        }
    }

    /// Adds the gaps between side A's answer and a recorded one. The values of variables are
    /// masked, since a user's recording may hold secrets.
    pub fn add_recorded(&mut self, name: &str, recording: &Recording, a: Outcome) {
        let (a, b) = recording.comparable(a);
        for gap in Answers::new(&recording.request, &a, &b).gaps(name, &self.gaps) {
            self.keep(gap.masked());
        }
    }

    fn keep(&mut self, gap: Gap) {
        match self.gaps.iter_mut().find(|known| known.key == gap.key) {
            Some(known) => {
                known.requests += 1;
                if gap.size < known.size {
                    *known = Gap { requests: known.requests, ..gap };
                }
            }
            None => self.gaps.push(gap),
        }
    }

    /// Shrinks the request of the gap at `index`. Each candidate uses up one of `allowance`. If
    /// `ask` fails, the smallest request so far is kept.
    pub fn shrink<E>(
        &mut self,
        index: usize,
        allowance: &mut usize,
        mut ask: impl FnMut(Side, &Value) -> Result<Outcome, E>,
    ) -> Result<(), E> {
        let Some(gap) = self.gaps.get_mut(index) else { return Ok(()) };
        let Some(start) = gap.task.clone() else { return Ok(()) };
        let keeps = |case: &Case| {
            if *allowance == 0 {
                return Ok(false);
            }
            *allowance -= 1;
            let request = &case.configuration;
            let a = ask(Side::A, request)?;
            if a.verdict() != gap.a.verdict() {
                return Ok(false);
            }
            let b = ask(Side::B, request)?;
            let found = Answers::new(request, &a, &b).gaps(&gap.origin, &[]);
            let Some(smaller) = found.into_iter().find(|other| other.key == gap.key) else {
                return Ok(false);
            };
            *gap = Gap { requests: gap.requests, ..smaller };
            Ok(true)
        };
        shrink(&Case::new(start), &TASK, Budget::UNTIMED, keeps)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests;
