//! What a breach rests on, found by replaying it against other versions of the twin.

use super::tolerate;
use crate::breach::{Breach, Symptom};
use crate::case::Case;
use crate::finding::Evidence;
use crate::lab::{Fault, Ground, Lab};
use crate::laws::{Trial, Verdict};
use crate::twin::{self, Effect, Rules};
use serde_json::Value;

/// What a breach rests on.
#[derive(Clone, Debug)]
pub struct Grounds {
    /// The weakest of it.
    pub evidence: Evidence,
    /// The twin's rules without which one of its causes disappears.
    pub rules: Vec<String>,
    /// The open questions with an answer under which all of it disappears.
    pub open_questions: Vec<String>,
}

/// Weighs `breach`, which `case` shows in `lab`. Only the causes that it lists are followed.
pub fn weigh(lab: &dyn Lab, case: &Case, breach: &Breach) -> Result<Grounds, Fault> {
    let bare = |evidence| Grounds { evidence, rules: Vec::new(), open_questions: Vec::new() };
    let mut grounds = match lab.ground() {
        Ground::Twin => bare(Evidence::ProviderOnly),
        Ground::Emulator => return Ok(bare(Evidence::Emulator)),
        Ground::Aws => return Ok(bare(Evidence::Aws)),
    };
    let leads = breach.leads();
    let replay = |rules: &Rules| -> Result<(Option<Breach>, Vec<Value>), Fault> {
        let mut trial = Trial::open(lab, rules, &leads)?;
        let found = tolerate(trial.check(breach.law, case))?.and_then(Verdict::breach);
        Ok((found, trial.subject.requests()))
    };
    let usual = Rules::default();
    let (_, requests) = replay(&usual)?;
    let differs = |rules: &Rules| answers_otherwise(rules, &requests);

    for rule in twin::all_rules().filter(|rule| rule.effect() == Effect::Rewrites) {
        let rules = usual.without(rule.id);
        if differs(&rules)
            && !replay(&rules)?.0.is_some_and(|found| has_every_cause(&found, breach))
        {
            grounds.rules.push(rule.id.to_owned());
            grounds.evidence = grounds.evidence.min(rule.confidence.into());
        }
    }
    for question in twin::questions() {
        for rules in question.answers.iter().map(|answer| usual.assuming(answer)).filter(differs) {
            if !replay(&rules)?.0.is_some_and(|found| leads.iter().any(|lead| found.shows(lead))) {
                grounds.open_questions.push(question.id.to_owned());
                grounds.evidence = Evidence::Unsure;
                break;
            }
        }
    }
    Ok(grounds)
}

/// The twin under each other answer to the open `questions`.
pub(super) fn alternatives(questions: &[String]) -> Vec<Rules> {
    let chosen = twin::questions().filter(|question| questions.iter().any(|id| id == question.id));
    chosen.flat_map(|it| it.answers).map(|answer| Rules::default().assuming(answer)).collect()
}

/// A version of the twin that answers `requests` as usual cannot change the outcome of their trial.
pub(super) fn answers_otherwise(rules: &Rules, requests: &[Value]) -> bool {
    let answer = |request, rules: &Rules| twin::register(request, rules).ok();
    requests.iter().any(|request| answer(request, rules) != answer(request, &Rules::default()))
}

fn has_every_cause(found: &Breach, breach: &Breach) -> bool {
    match (&found.symptom, &breach.symptom) {
        (Symptom::Failure(found), Symptom::Failure(failure)) => found.is_like(failure),
        _ => breach.causes.iter().all(|cause| {
            found.causes.iter().any(|other| other.signature().is_like(&cause.signature()))
        }),
    }
}
