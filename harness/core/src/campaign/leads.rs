//! The leads that a run has followed, and whether a new case could add to any of them.

use crate::breach::Lead;
use crate::diff::diff;
use crate::ecs::TASK;
use crate::finding::Evidence;
use crate::twin::{self, Rules};
use serde_json::Value;

/// How often a lead is followed before it is left as unsure, or as not reproducing.
const MOST_ATTEMPTS: usize = 3;

/// Every lead that has been followed.
#[derive(Clone, Default)]
pub(super) struct Leads {
    all: Vec<Lead>,
    /// For each of them, how it went.
    results: Vec<Followed>,
}

#[derive(Clone)]
struct Followed {
    attempts: usize,
    /// The evidence of its finding, if it gave one.
    evidence: Option<Evidence>,
}

/// What a case that shows a lead is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Worth {
    /// It is to be investigated.
    News,
    /// The lead's finding is unsure, and must not hide a sure one with the same cause.
    NewsIfSure,
    /// It can tell nothing new.
    Nothing,
}

impl Leads {
    pub(super) fn all(&self) -> &[Lead] {
        &self.all
    }

    pub(super) fn note(&mut self, lead: &Lead, evidence: Option<Evidence>) {
        match self.position(lead).map(|at| &mut self.results[at]) {
            Some(followed) => {
                followed.attempts += 1;
                followed.evidence = followed.evidence.max(evidence);
            }
            None => {
                self.all.push(lead.clone());
                self.results.push(Followed { attempts: 1, evidence });
            }
        }
    }

    /// The worth of a case that shows `lead`, and has sent the twin `requests`.
    pub(super) fn worth(&self, lead: &Lead, requests: impl FnOnce() -> Vec<Value>) -> Worth {
        let Some(followed) = self.position(lead).map(|at| &self.results[at]) else {
            return Worth::News;
        };
        match followed.evidence {
            _ if followed.attempts >= MOST_ATTEMPTS => Worth::Nothing,
            None => Worth::News,
            Some(Evidence::Unsure) if !requests().iter().any(|it| is_guesswork(it, lead)) => {
                Worth::NewsIfSure
            }
            Some(_) => Worth::Nothing,
        }
    }

    fn position(&self, lead: &Lead) -> Option<usize> {
        self.all.iter().position(|followed| followed.is_like(lead))
    }
}

/// Whether ECS may refuse `request`, or the twin's answer is a guess at the place of `lead`.
fn is_guesswork(request: &Value, lead: &Lead) -> bool {
    let answer = |rules: &Rules| twin::register(request, rules).unwrap_or_default();
    let guesses =
        || diff(&answer(&Rules::default().sure_only()), &answer(&Rules::default()), &TASK);
    matches!(lead, Lead::Cause(_, cause) if guesses().iter().any(|it| it.path == cause.path))
        || !twin::doubts(request).is_empty()
}
