//! From a case that breaks a law to a finding: shrunk, with its cause, fix and evidence.

mod differential;
mod evidence;
mod screen;
mod trigger;

pub use evidence::{Grounds, weigh};
pub use trigger::is_triggered;

use crate::breach::{Breach, Lead, Symptom};
use crate::case::Case;
use crate::diff::{Change, Signature};
use crate::ecs::terraform::RESOURCE_TYPE;
use crate::finding::{self, Evidence, Finding};
use crate::lab::{Fault, Ground, Lab, unless_refused};
use crate::law::Law;
use crate::laws::{Trial, Verdict};
use crate::scenario::Cause;
use crate::shrink::{one_smaller, shrink};
use crate::twin::{self, Rules};
use differential::compare_with_reference;
use evidence::answers_otherwise;
use screen::Screen;
use serde_json::Value;
use std::collections::BTreeSet;

/// Replays cases in a lab to learn what is behind a breach.
#[derive(Clone, Copy)]
pub struct Investigator<'a> {
    lab: &'a dyn Lab,
    /// Findings of `survives`, whose cases are not worth another restart of the provider.
    hazards: &'a [Finding],
}

impl<'a> Investigator<'a> {
    /// An investigator with no earlier findings.
    pub fn new(lab: &'a dyn Lab) -> Self {
        Self { lab, hazards: &[] }
    }

    /// Keeps shrinking away from the failures among `findings`.
    pub fn avoiding(self, findings: &'a [Finding]) -> Self {
        Self { hazards: findings, ..self }
    }

    /// Shrinks `case` around `lead` and explains the result; `None` if the case does not show it.
    pub fn investigate(&self, case: &Case, lead: &Lead) -> Result<Option<Finding>, Fault> {
        if let Some(finding) = self.as_addition(case, lead)? {
            return Ok(Some(finding));
        }
        let Some(smallest) = self.follow(case, lead, &[])? else { return Ok(None) };
        Ok(Some(self.firmer(case, lead, &smallest)?.unwrap_or(smallest)))
    }

    /// A sure finding for `case`, where `smallest` depends on open questions and `case` does not.
    fn firmer(
        &self,
        case: &Case,
        lead: &Lead,
        smallest: &Finding,
    ) -> Result<Option<Finding>, Fault> {
        let (mut open, mut alternatives) = (smallest.open_questions.clone(), Vec::new());
        // Each pass settles other questions, so the passes end.
        while !open.is_empty() {
            let more = evidence::alternatives(&open);
            if more.iter().any(|rules| alternatives.contains(rules))
                || !self.shows_on_each(case, lead, &more)?
            {
                return Ok(None);
            }
            alternatives.extend(more);
            match self.follow(case, lead, &alternatives)? {
                Some(finding) if finding.evidence == Evidence::Unsure => {
                    open = finding.open_questions
                }
                sure => return Ok(sure),
            }
        }
        Ok(None)
    }

    /// Shrinks to a case that shows `lead` on the twin and on each of its `alternatives`.
    fn follow(
        &self,
        case: &Case,
        lead: &Lead,
        alternatives: &[Rules],
    ) -> Result<Option<Finding>, Fault> {
        // A case that fails without the twin's guesses must not shrink into one that needs them.
        let mut attempts = vec![Rules::default()];
        if self.lab.ground() == Ground::Twin && lead.law() != Law::Survives {
            attempts.insert(0, Rules::default().sure_only());
        }
        for rules in attempts {
            let Some((small, mut breach)) = self.shrink(case, lead, &rules, alternatives)? else {
                continue;
            };
            if rules != Rules::default() {
                match self.replay(&small, lead, &Rules::default())? {
                    Some(usual) => breach = usual,
                    None => continue,
                }
            }
            let mut others: BTreeSet<Cause> = breach.causes.iter().map(Cause::from).collect();
            self.drop_bystanders(&small, lead, &mut breach)?;
            others.retain(|other| breach.causes.iter().all(|own| *other != own.into()));
            let bystanders = others.into_iter().collect();
            return Ok(Some(Finding { bystanders, ..self.explain(&small, breach)? }));
        }
        Ok(None)
    }

    /// The finding that `breach`, which `case` shows, is. The case is taken as it stands.
    pub fn explain(&self, case: &Case, mut breach: Breach) -> Result<Finding, Fault> {
        let hints = breach.leads();
        let mut fix = None;
        if let Symptom::PerpetualDiff { replaces } = breach.symptom {
            let mut trial = Trial::open(self.lab, &Rules::default(), &hints)?;
            if tolerate(trial.settles_second_time(case))? == Some(true) {
                breach.symptom = Symptom::OneOffDiff { replaces };
            }
            fix = tolerate(trial.fix(case.edit.as_ref().unwrap_or(&case.definition)))?.flatten();
        }
        let grounds = weigh(self.lab, case, &breach)?;
        let resource_type = self.lab.resource_type();
        let reference = (resource_type == RESOURCE_TYPE && breach.law != Law::Upgrades)
            .then(|| compare_with_reference(case, &breach));
        if breach.law == Law::Survives {
            breach.causes = trigger::causes(case, self.lab.shape());
        }
        Ok(Finding {
            id: finding::id(breach.law, resource_type, &breach.symptom, &breach.causes),
            law: breach.law,
            resource_type: resource_type.to_owned(),
            advisory: breach.symptom.is_advisory(),
            symptom: breach.symptom,
            causes: breach.causes,
            bystanders: Vec::new(),
            noise: breach.noise,
            evidence: grounds.evidence,
            rules: grounds.rules,
            open_questions: grounds.open_questions,
            task: case.definition.clone(),
            edit: case.edit.clone(),
            fix,
            reference,
            scenario: None,
            sighting: None,
            sides: breach.sides,
            known: None,
        })
    }

    /// The breach in which `case` shows `lead`, if it does.
    pub fn replay(&self, case: &Case, lead: &Lead, rules: &Rules) -> Result<Option<Breach>, Fault> {
        Ok(self.observe(case, lead, rules, std::slice::from_ref(lead))?.map(|seen| seen.breach))
    }

    fn shows_on_each(&self, case: &Case, lead: &Lead, twins: &[Rules]) -> Result<bool, Fault> {
        twins
            .iter()
            .try_fold(true, |all, rules| Ok(all && self.replay(case, lead, rules)?.is_some()))
    }

    /// Whether `case` is sure to be accepted, and shows `lead` without the twin's unsure rules and
    /// under every answer to the open `questions`.
    pub fn shows_surely(
        &self,
        case: &Case,
        lead: &Lead,
        questions: &[String],
    ) -> Result<bool, Fault> {
        if !self.shows_on_each(case, lead, &evidence::alternatives(questions))? {
            return Ok(false);
        }
        let rules = Rules::default().sure_only();
        let seen = self.observe(case, lead, &rules, std::slice::from_ref(lead))?;
        Ok(seen.is_some_and(|seen| seen.doubts.is_empty()))
    }

    /// A needless change for taking something out is the fault of putting it in, and gets its id.
    fn as_addition(&self, case: &Case, lead: &Lead) -> Result<Option<Finding>, Fault> {
        let (Lead::Cause(Law::Quiet, cause), Some(edit)) = (lead, &case.edit) else {
            return Ok(None);
        };
        if cause.change != Change::Removed {
            return Ok(None);
        }
        let added = Lead::Cause(Law::Quiet, Signature { change: Change::Added, ..cause.clone() });
        self.investigate(&Case::edited(edit.clone(), case.definition.clone()), &added)
    }

    /// A refusal, or a failure under another law, does not show `lead`.
    fn observe(
        &self,
        case: &Case,
        lead: &Lead,
        rules: &Rules,
        hints: &[Lead],
    ) -> Result<Option<Seen>, Fault> {
        let mut trial = Trial::open(self.lab, rules, hints)?;
        let breach = tolerate(trial.check(lead.law(), case))?.and_then(Verdict::breach);
        Ok(breach.filter(|breach| breach.shows(lead)).map(|breach| {
            let requests = trial.subject.requests();
            Seen { breach, doubts: requests.iter().flat_map(twin::doubts).collect(), requests }
        }))
    }

    fn shrink(
        &self,
        case: &Case,
        lead: &Lead,
        rules: &Rules,
        alternatives: &[Rules],
    ) -> Result<Option<(Case, Breach)>, Fault> {
        let screen = Screen::new(self.lab, case, lead, self.hazards);
        let mut last: Option<Seen> = None;
        let small = shrink(case, self.lab.shape(), |candidate| {
            if !screen.admits(candidate) {
                return Ok(false);
            }
            let hints = last.as_ref().map_or_else(|| vec![lead.clone()], |it| it.breach.leads());
            let seen = self.observe(candidate, lead, rules, &hints)?;
            // A case that ECS surely accepts must not shrink into one that it may refuse.
            let is_no_worse =
                |seen: &Seen| last.as_ref().is_none_or(|it| seen.doubts.is_subset(&it.doubts));
            let Some(seen) = seen.filter(is_no_worse) else { return Ok(false) };
            for other in alternatives.iter().filter(|it| answers_otherwise(it, &seen.requests)) {
                if self.observe(candidate, lead, other, &hints)?.is_none() {
                    return Ok(false);
                }
            }
            last = Some(seen);
            Ok(true)
        })?;
        Ok(small.zip(last.map(|seen| seen.breach)))
    }

    /// Takes out the causes that also occur without `lead`: they are findings of their own, which
    /// this case merely cannot do without.
    fn drop_bystanders(&self, case: &Case, lead: &Lead, breach: &mut Breach) -> Result<(), Fault> {
        let leads = breach.leads();
        if leads.len() < 2 {
            return Ok(());
        }
        for smaller in one_smaller(case, self.lab.shape()) {
            let mut trial = Trial::open(self.lab, &Rules::default(), &leads)?;
            let found = tolerate(trial.check(lead.law(), &smaller))?.and_then(Verdict::breach);
            if let Some(found) = found.filter(|found| !found.shows(lead)) {
                breach
                    .causes
                    .retain(|cause| !found.shows(&Lead::Cause(breach.law, cause.signature())));
            }
        }
        Ok(())
    }
}

/// A breach, as one replay saw it.
struct Seen {
    breach: Breach,
    /// What reached the twin.
    requests: Vec<Value>,
    /// The answers to open questions under which one of those would be refused.
    doubts: BTreeSet<&'static str>,
}

/// `None` where the subject refused or failed: only the environment ends an investigation.
fn tolerate<T>(result: Result<T, Fault>) -> Result<Option<T>, Fault> {
    match result {
        Err(Fault::Broke(_)) => Ok(None),
        other => unless_refused(other),
    }
}
