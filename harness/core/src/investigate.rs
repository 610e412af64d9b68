//! From a case that breaks a law to a finding: shrunk, with its cause, fix and evidence.

mod evidence;
mod trigger;

pub use evidence::{Grounds, weigh};
pub use trigger::is_triggered;

use crate::breach::{Breach, Lead, Symptom};
use crate::case::Case;
use crate::diff::diff;
use crate::ecs::TASK;
use crate::ecs::terraform::RESOURCE_TYPE;
use crate::finding::{self, Comparison, Finding};
use crate::generate::is_valid;
use crate::lab::{Fault, Ground, Lab, unless_refused};
use crate::law::Law;
use crate::laws::{Trial, Verdict};
use crate::normalize::{Normalizer, RULES, Reference, Rule};
use crate::reference::{InProcess, NormalizerLab, Registry};
use crate::shrink::shrink;
use crate::twin::Rules;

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
            self.drop_bystanders(&small, lead, &mut breach)?;
            return self.explain(&small, breach).map(Some);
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
        let breach = breach_of(self.lab, case, lead.law(), rules, std::slice::from_ref(lead))?;
        Ok(breach.filter(|breach| breach.shows(lead)))
    }

    fn shrink(
        &self,
        case: &Case,
        lead: &Lead,
        rules: &Rules,
    ) -> Result<Option<(Case, Breach)>, Fault> {
        let shape = self.lab.shape();
        let mut last: Option<Breach> = None;
        // Asking the twin directly costs next to nothing. It cannot speak for a case that is valid
        // only because the subject drops part of it, and a failure counts on any input.
        let is_acceptable = |case: &Case| case.documents().all(is_valid);
        let screens =
            self.lab.ground() == Ground::Twin && lead.law() != Law::Survives && is_acceptable(case);
        let small = shrink(case, shape, |candidate| {
            let is_hazard =
                |finding| candidate.documents().any(|d| is_triggered(finding, d, shape));
            if self.hazards.iter().any(is_hazard) || screens && !is_acceptable(candidate) {
                return Ok(false);
            }
            let hints = last.as_ref().map_or_else(|| vec![lead.clone()], Breach::leads);
            let breach = breach_of(self.lab, candidate, lead.law(), rules, &hints)?;
            Ok(breach
                .filter(|breach| breach.shows(lead))
                .map(|breach| last = Some(breach))
                .is_some())
        })?;
        Ok(small.zip(last))
    }

    /// Takes out the causes that also occur without `lead`: they are findings of their own, which
    /// this case merely cannot do without.
    fn drop_bystanders(&self, case: &Case, lead: &Lead, breach: &mut Breach) -> Result<(), Fault> {
        for other in breach.leads().iter().filter(|other| !other.is_like(lead)) {
            let alone = self.shrink(case, other, &Rules::default())?;
            if let (Lead::Cause(_, signature), Some((_, alone))) = (other, alone)
                && !alone.shows(lead)
            {
                breach.causes.retain(|cause| cause.signature() != *signature);
            }
        }
        Ok(())
    }
}

/// How `case` breaks `law`. A refusal, or a failure under another law, is no breach of this one.
fn breach_of(
    lab: &dyn Lab,
    case: &Case,
    law: Law,
    rules: &Rules,
    hints: &[Lead],
) -> Result<Option<Breach>, Fault> {
    Ok(tolerate(Trial::open(lab, rules, hints)?.check(law, case))?.and_then(Verdict::breach))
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
