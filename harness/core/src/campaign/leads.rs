//! The leads that a run has followed, and whether a new case could add to any of them.

use crate::breach::Lead;
use crate::diff::diff;
use crate::ecs::TASK;
use crate::finding::{Evidence, Finding};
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

#[derive(Clone, Default)]
struct Followed {
    attempts: usize,
    /// The evidence of its finding, if it gave one.
    evidence: Option<Evidence>,
    /// The open questions that have made one of its findings unsure.
    questions: Vec<String>,
}

/// What a case that shows a lead is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Worth<'a> {
    /// It is to be investigated.
    News,
    /// The lead's finding is unsure, and must not hide a sure one with the same cause. The case
    /// must not depend on these questions.
    NewsIfSure(&'a [String]),
    /// It can tell nothing new.
    Nothing,
}

impl Leads {
    pub(super) fn all(&self) -> &[Lead] {
        &self.all
    }

    pub(super) fn note(&mut self, lead: &Lead, finding: Option<&Finding>) {
        let at = self.position(lead).unwrap_or(self.all.len());
        if at == self.all.len() {
            self.all.push(lead.clone());
            self.results.push(Followed::default());
        }
        let followed = &mut self.results[at];
        followed.attempts += 1;
        followed.evidence = followed.evidence.max(finding.map(|finding| finding.evidence));
        followed.questions.extend(finding.iter().flat_map(|it| &it.open_questions).cloned());
    }

    /// The worth of a case that shows `lead`, and has sent the twin `requests`.
    pub(super) fn worth(&self, lead: &Lead, requests: impl FnOnce() -> Vec<Value>) -> Worth<'_> {
        let Some(followed) = self.position(lead).map(|at| &self.results[at]) else {
            return Worth::News;
        };
        match followed.evidence {
            _ if followed.attempts >= MOST_ATTEMPTS => Worth::Nothing,
            None => Worth::News,
            Some(Evidence::Unsure) if !requests().iter().any(|it| is_guesswork(it, lead)) => {
                Worth::NewsIfSure(&followed.questions)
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
