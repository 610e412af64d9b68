//! What the program has printed, for a report to quote.

use super::{Failure, plan};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The plans and errors of every workspace of one [`Program`](super::Program), in order.
#[derive(Clone, Debug, Default)]
pub struct Transcript(Arc<Mutex<Said>>);

#[derive(Debug, Default)]
struct Said {
    plans: Vec<String>,
    error: Option<String>,
}

impl Transcript {
    /// Each plan as people see it.
    pub fn plans(&self) -> Vec<String> {
        self.said().plans.clone()
    }

    /// The errors of the last command that failed.
    pub fn last_error(&self) -> Option<String> {
        self.said().error.clone()
    }

    pub(super) fn record(&self, verb: &str, result: &Result<String, Failure>) {
        match result {
            Ok(output) if verb == "plan" => self.said().plans.push(plan::body_of(output)),
            Err(Failure::Reported { errors, .. }) => self.said().error = Some(errors.clone()),
            _ => {}
        }
    }

    fn said(&self) -> MutexGuard<'_, Said> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
