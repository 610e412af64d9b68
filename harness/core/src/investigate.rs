//! From a case that breaks a law to a finding: shrunk, with its cause, fix and evidence.

mod evidence;
mod screen;
mod trigger;

pub use evidence::{Grounds, weigh};
pub use trigger::is_triggered;

use crate::breach::{Breach, Lead, Symptom};
use crate::case::Case;
use crate::diff::{Change, Signature, diff};
use crate::ecs::TASK;
use crate::ecs::terraform::RESOURCE_TYPE;
use crate::finding::{self, Comparison, Finding};
use crate::lab::{Fault, Ground, Lab, unless_refused};
use crate::law::Law;
use crate::laws::{Trial, Verdict};
use crate::normalize::{Normalizer, RULES, Reference, Rule};
use crate::reference::{InProcess, NormalizerLab, Registry};
use crate::scenario::Cause;
use crate::shrink::{one_smaller, shrink};
use crate::twin::{self, Rules};
use screen::Screen;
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
        // A case that fails without the twin's guesses must not shrink into one that needs them.
        let mut attempts = vec![Rules::default()];
        if self.lab.ground() == Ground::Twin && lead.law() != Law::Survives {
            attempts.insert(0, Rules::default().sure_only());
        }
        for rules in attempts {
            let Some((small, mut breach)) = self.shrink(case, lead, &rules)? else { continue };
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

    /// Whether `case` shows `lead` without the twin's unsure rules, and is sure to be accepted.
    pub fn shows_surely(&self, case: &Case, lead: &Lead) -> Result<bool, Fault> {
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
        Ok(breach.filter(|breach| breach.shows(lead)).map(|breach| Seen {
            breach,
            doubts: trial.subject.requests().iter().flat_map(twin::doubts).collect(),
        }))
    }

    fn shrink(
        &self,
        case: &Case,
        lead: &Lead,
        rules: &Rules,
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
            Ok(seen.filter(is_no_worse).map(|seen| last = Some(seen)).is_some())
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

/// A breach, and the answers to open questions under which its case would be refused.
struct Seen {
    breach: Breach,
    doubts: BTreeSet<&'static str>,
}

/// `None` where the subject refused or failed: only the environment ends an investigation.
fn tolerate<T>(result: Result<T, Fault>) -> Result<Option<T>, Fault> {
    match result {
        Err(Fault::Broke(_)) => Ok(None),
        other => unless_refused(other),
    }
}

/// Whether the reference normalizer keeps the law on `case`, and by which of its rules.
fn compare_with_reference(case: &Case, breach: &Breach) -> Comparison {
    let lab = NormalizerLab::on_twin(Reference::default());
    let verdict =
        Trial::open(&lab, &Rules::default(), &[]).and_then(|mut it| it.check(breach.law, case));
    let passes = matches!(verdict, Ok(Verdict::Holds));
    // The two documents that the subject should have found equal at the causes.
    let written = case.documents().last().unwrap_or(&case.definition);
    let other = match breach.symptom {
        Symptom::NeedlessChange { .. } => Some(case.definition.clone()),
        _ => InProcess.round_trip(&TASK.canonical(written), &Rules::default()).ok(),
    };
    let is_needed = |rule: &&Rule| {
        let weaker = Reference::default().without(rule);
        let differences = other
            .iter()
            .flat_map(|other| diff(&weaker.normalize(written), &weaker.normalize(other), &TASK));
        differences
            .into_iter()
            .any(|found| breach.causes.iter().any(|cause| cause.path == found.path))
    };
    let rules = RULES.iter().filter(|_| passes).filter(is_needed).map(|rule| rule.id.to_owned());
    Comparison { passes, rules: rules.collect() }
}
