//! The signatures that a run has followed, and whether a new case could add to any of them.

use crate::diff::diff;
use crate::finding::{Evidence, Finding};
use crate::violation::Signature;
use crate::{Target, Variant};
use serde_json::Value;

/// How often a signature is followed before it is left as unsure, or as unconfirmed.
const MOST_ATTEMPTS: usize = 3;

#[derive(Clone, Default)]
pub(super) struct History {
    signatures: Vec<Signature>,
    /// For each of them, how following it went.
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

/// Whether a case that shows a signature is to be investigated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Novelty<'a> {
    New,
    /// The signature's finding is unsure, and must not hide a firm one with the same cause. The
    /// case is new if it does not depend on these questions.
    NewIfCertain(&'a [String]),
    Old,
}

impl History {
    pub(super) fn signatures(&self) -> &[Signature] {
        &self.signatures
    }

    pub(super) fn note(&mut self, signature: &Signature, finding: Option<&Finding>) {
        let at = self.position(signature).unwrap_or(self.signatures.len());
        if at == self.signatures.len() {
            self.signatures.push(signature.clone());
            self.results.push(Followed::default());
        }
        let followed = &mut self.results[at];
        followed.attempts += 1;
        if let Some(finding) = finding {
            followed.evidence = followed.evidence.max(Some(finding.evidence));
            followed.questions.extend_from_slice(&finding.open_questions);
        }
    }

    /// The novelty of a case that shows `signature`, and has sent a twin `requests`.
    pub(super) fn novelty(
        &self,
        target: Target,
        signature: &Signature,
        requests: impl FnOnce() -> Vec<Value>,
    ) -> Novelty<'_> {
        let Some(followed) = self.position(signature).map(|at| &self.results[at]) else {
            return Novelty::New;
        };
        match followed.evidence {
            _ if followed.attempts >= MOST_ATTEMPTS => Novelty::Old,
            None => Novelty::New,
            Some(Evidence::Unsure) if !rests_on_guess(target, &requests(), signature) => {
                Novelty::NewIfCertain(&followed.questions)
            }
            Some(_) => Novelty::Old,
        }
    }

    fn position(&self, signature: &Signature) -> Option<usize> {
        self.signatures.iter().position(|followed| followed.is_like(signature))
    }
}

/// Whether the real service may refuse a request, or the twin guesses at the place of `signature`.
fn rests_on_guess(target: Target, requests: &[Value], signature: &Signature) -> bool {
    let Some(twin) = target.twin() else { return true };
    requests.iter().any(|request| {
        let answer = |variant| twin.answer(request, variant).unwrap_or_default();
        let guesses = || diff(&answer(Variant::WithoutGuesses), &answer(Variant::Usual), target.schema());
        matches!(signature, Signature::Cause(_, cause) if guesses().iter().any(|it| it.path == cause.path))
            || !twin.doubts(request).is_empty()
    })
}
