//! One way in which two backends differ.
//!
//! Whichever backends are compared, the differences that one rule of the twin explains are one gap.
//! Any other difference is identified by its path.

use super::Outcome;
use crate::TASK;
use crate::twin::{self, Answer, Effect, Refusal, Rule, Rules};
use permadiff_engine::diff::{Difference, DifferenceKind, diff};
use permadiff_engine::gist;
use permadiff_engine::path::within;
use permadiff_engine::redact::Redactor;
use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Gap {
    /// The rule of the twin that one side follows and the other does not.
    pub rule: Option<&'static Rule>,
    /// If no rule explains the gap, the answers to open questions that would.
    pub answers: Vec<&'static Answer>,
    /// From A's definition to B's; none unless both stored one.
    pub differences: Vec<Difference>,
    pub a: Outcome,
    pub b: Outcome,
    /// The smallest request that shows it; none if that is a recording's.
    pub task: Option<Value>,
    /// The probe, case or recording from which that request comes.
    pub origin: String,
    pub requests: u64,
    pub(super) key: Key,
    /// The length of the request.
    pub(super) size: usize,
}

impl Gap {
    /// This gap without its request, and without the value of any variable.
    pub(super) fn masked(mut self) -> Self {
        let mut redactor = Redactor::new(&TASK);
        redactor.learn(&self.task.take().unwrap_or_default());
        for outcome in [&mut self.a, &mut self.b] {
            match outcome {
                Outcome::Stored(definition) => *definition = redactor.configuration(definition),
                Outcome::Refused(message) | Outcome::Failed(message) => {
                    *message = redactor.text(message)
                }
            }
        }
        self.differences = self.differences.iter().map(|it| redactor.difference(it)).collect();
        self
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Key {
    Rule(&'static str),
    Place(DifferenceKind),
    Verdicts { a: &'static str, b: &'static str, reason: String },
}

/// One request, with each side's answer and the twin's.
pub(super) struct Answers<'a> {
    request: &'a Value,
    a: &'a Outcome,
    b: &'a Outcome,
    twin: Result<Value, Refusal>,
}

impl<'a> Answers<'a> {
    pub(super) fn new(request: &'a Value, a: &'a Outcome, b: &'a Outcome) -> Self {
        Self { request, a, b, twin: twin::register(request, &Rules::default()) }
    }

    /// The gaps between the two answers. A difference that the `known` gaps cause together is left
    /// out.
    pub(super) fn gaps(&self, origin: &str, known: &[Gap]) -> Vec<Gap> {
        match (self.a, self.b) {
            (Outcome::Stored(a), Outcome::Stored(b)) if a != b => {
                self.stored_gaps(origin, diff(a, b, &TASK), known)
            }
            (a, b) if a.verdict() != b.verdict() => vec![self.verdict_gap(origin)],
            _ => Vec::new(),
        }
    }

    fn gap(&self, origin: &str, key: Key, rule: Option<&'static Rule>) -> Gap {
        Gap {
            rule,
            answers: Vec::new(),
            differences: Vec::new(),
            a: self.a.clone(),
            b: self.b.clone(),
            task: Some(self.request.clone()),
            origin: origin.to_owned(),
            requests: 1,
            key,
            size: self.request.to_string().len(),
        }
    }

    fn verdict_gap(&self, origin: &str) -> Gap {
        let refusal = [self.a, self.b].into_iter().find(|it| matches!(it, Outcome::Refused(_)));
        let message = refusal.and_then(Outcome::message).or(self.a.message()).or(self.b.message());
        let message = message.unwrap_or_default();
        let words = |message| gist(message, &Value::Null);
        let (rule, reason) = match &self.twin {
            Err(own) if words(message).contains(&words(&own.message)) => {
                (own.rule.and_then(twin::rule), own.rule.unwrap_or("decoding").to_owned())
            }
            _ => (None, gist(message, self.request)),
        };
        let key = Key::Verdicts { a: self.a.verdict(), b: self.b.verdict(), reason };
        let mut gap = self.gap(origin, key, rule);
        if rule.is_none() && refusal.is_some() && self.twin.is_ok() {
            let refuses = |it: &&Answer| self.under(&Rules::default().assuming(it)).is_err();
            gap.answers = twin::answers().filter(refuses).collect();
        }
        gap
    }

    fn stored_gaps(&self, origin: &str, differences: Vec<Difference>, known: &[Gap]) -> Vec<Gap> {
        let all = Rules::default();
        let rewriting = twin::all_rules().filter(|rule| rule.effect() == Effect::Rewrites);
        let effects: Vec<_> = rewriting.map(|it| (it, self.effect(&all.without(it.id)))).collect();
        let lacking = known.iter().filter_map(|gap| gap.rule);
        let jointly = self.effect(&lacking.fold(all.clone(), |rules, it| rules.without(it.id)));

        let mut gaps: Vec<Gap> = Vec::new();
        for difference in differences {
            let rule =
                effects.iter().find(|(_, effect)| covers(effect, &difference)).map(|it| it.0);
            let key = match rule {
                Some(rule) => Key::Rule(rule.id),
                None if covers(&jointly, &difference) => continue,
                None => Key::Place(difference.kind()),
            };
            match gaps.iter_mut().find(|gap| gap.key == key) {
                Some(gap) => gap.differences.push(difference),
                None => {
                    gaps.push(Gap { differences: vec![difference], ..self.gap(origin, key, rule) })
                }
            }
        }
        for gap in gaps.iter_mut().filter(|gap| gap.rule.is_none()) {
            let fits = |answer: &&Answer| {
                let effect = self.effect(&all.assuming(answer));
                gap.differences.iter().all(|difference| covers(&effect, difference))
            };
            gap.answers = twin::answers().filter(fits).collect();
        }
        gaps
    }

    fn under(&self, rules: &Rules) -> Result<Value, Refusal> {
        twin::register(self.request, rules)
    }

    /// How the twin's answer changes under `rules`. Both directions are given, since either side
    /// may be the one that behaves like the twin.
    fn effect(&self, rules: &Rules) -> Vec<Difference> {
        let (Ok(usual), Ok(other)) = (self.twin.clone(), self.under(rules)) else {
            return Vec::new();
        };
        match (Outcome::stored(usual), Outcome::stored(other)) {
            (Outcome::Stored(usual), Outcome::Stored(other)) if usual != other => {
                [diff(&usual, &other, &TASK), diff(&other, &usual, &TASK)].concat()
            }
            _ => Vec::new(),
        }
    }
}

fn covers(effect: &[Difference], difference: &Difference) -> bool {
    // ECS derives this list as a whole, so any two differences in it count as the same.
    let is_derived = |it: &Difference| within(&it.path, "compatibilities");
    effect.iter().any(|it| {
        (it.place == difference.place && it.change == difference.change)
            || (is_derived(it) && is_derived(difference))
    })
}
