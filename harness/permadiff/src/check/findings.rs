//! From a breach in the user's definition to findings: the same ones that fuzzing would report.

use super::mask::Mask;
use super::{Cause, Diagnosis, Examiner, Target, duplicates, is_same};
use permadiff_core::breach::{Breach, Lead, Symptom};
use permadiff_core::case::Case;
use permadiff_core::diff::{Difference, diff};
use permadiff_core::ecs::TASK;
use permadiff_core::finding::{Evidence, Finding};
use permadiff_core::investigate::{Investigator, weigh};
use permadiff_core::lab::Fault;
use permadiff_core::law::Law;
use permadiff_core::shrink::shrink;
use permadiff_core::twin::{self, Rules};
use serde_json::Value;
use std::convert::Infallible;

impl Examiner<'_> {
    /// Adds to `diagnosis` a finding for each separate thing in `breach`, which `case` shows.
    pub(super) fn report(
        &mut self,
        target: &Target<'_>,
        case: &Case,
        breach: &Breach,
        mask: &Mask,
        diagnosis: &mut Diagnosis,
    ) -> Result<(), Fault> {
        let mut open = breach.causes.clone();
        open.retain(|cause| target.owns(&cause.at));
        let is_one = matches!(breach.symptom, Symptom::Failure(_) | Symptom::EchoedDefaults);
        for lead in breach.leads() {
            if !is_one && !open.iter().any(|cause| follows(cause, &lead)) {
                continue;
            }
            let mut finding = self.smallest(case, breach, &lead, mask)?;
            let is_its = |cause: &mut Difference| {
                let like = |other: &Difference| other.signature().is_like(&cause.signature());
                is_one || follows(cause, &lead) || finding.causes.iter().any(like)
            };
            let mut causes: Vec<_> = open.extract_if(.., is_its).collect();
            if breach.law == Law::Survives {
                causes.clone_from(&finding.causes);
            }
            finding.causes = causes.iter().map(|cause| mask.difference(cause)).collect();
            if breach.law == Law::Converges && state_agrees(target, &causes) {
                (finding.evidence, finding.open_questions) = (Evidence::Aws, Vec::new());
                let remark =
                    "the evidence of AWS is your own state, which holds what the twin predicts";
                if !diagnosis.remarks.iter().any(|said| said == remark) {
                    diagnosis.remarks.push(remark.to_owned());
                }
            }
            diagnosis.causes.extend(causes.iter().map(|cause| Cause {
                finding: finding.id.clone(),
                difference: mask.difference(cause),
                location: target.locate(cause).map(|location| location.to_string()),
                kept: duplicates::kept(target, cause, &causes, self.bench.lab.ground()),
            }));
            diagnosis.findings.push(finding);
        }
        Ok(())
    }

    /// The masked finding that `lead` shrinks to. An earlier one will do if it rests on the same
    /// rules.
    fn smallest(
        &mut self,
        case: &Case,
        breach: &Breach,
        lead: &Lead,
        mask: &Mask,
    ) -> Result<Finding, Fault> {
        let lab = &*self.bench.lab;
        let mut alone = breach.clone();
        alone.causes.retain(|cause| breach.symptom.is_advisory() || follows(cause, lead));
        let mut earlier = self.known.iter().filter(|(known, _)| known == lead).peekable();
        if earlier.peek().is_some() {
            let rules = weigh(lab, case, &alone)?.rules;
            if let Some((_, finding)) = earlier.find(|(_, finding)| finding.rules == rules) {
                return Ok(finding.clone());
            }
        }
        let investigator = Investigator::new(lab);
        let mut found = None;
        for start in sketch(case, lead).iter().chain([case]) {
            // Any edit shows the advisory, and there is no fault to narrow down.
            if found.is_none() && !breach.symptom.is_advisory() {
                found = investigator.investigate(start, lead)?;
            }
        }
        let finding = match found {
            Some(finding) => finding,
            None => investigator.explain(case, alone)?,
        };
        let finding = self.publish(&finding, lead, mask)?;
        self.known.push((lead.clone(), finding.clone()));
        Ok(finding)
    }

    /// `finding` masked, and saved as a scenario if it still shows `lead` so.
    fn publish(&self, finding: &Finding, lead: &Lead, mask: &Mask) -> Result<Finding, Fault> {
        let mut masked = mask.finding(finding);
        let investigator = Investigator::new(&*self.bench.lab);
        if masked.case() == finding.case()
            || investigator.replay(&masked.case(), lead, &Rules::default())?.is_some()
        {
            self.folder.save_scenario(&mut masked, &self.bench.origin)?;
        }
        Ok(masked)
    }
}

/// The least of `case` that the twin accepts and in which the twin, or the edit, still makes the
/// difference of `lead`. That takes no provider to find, and nearly always shows the lead too,
/// which spares most of the trials of shrinking.
fn sketch(case: &Case, lead: &Lead) -> Option<Case> {
    let answer = |task: &Value| twin::register(&TASK.canonical(task), &Rules::default()).ok();
    let differences = |candidate: &Case| {
        let stored = answer(&candidate.definition)?;
        let other = match (lead.law(), &candidate.edit) {
            (Law::Converges, None) => &stored,
            (Law::Sensitive | Law::Quiet, Some(edit)) => answer(edit).and(Some(edit))?,
            _ => return None,
        };
        Some(diff(&candidate.definition, other, &TASK))
    };
    let keeps = |candidate: &Case| {
        let found = differences(candidate).unwrap_or_default();
        Ok::<_, Infallible>(found.iter().any(|difference| follows(difference, lead)))
    };
    shrink(case, &TASK, keeps).ok()?
}

fn follows(cause: &Difference, lead: &Lead) -> bool {
    matches!(lead, Lead::Cause(_, signature) if *signature == cause.signature())
}

/// Whether real ECS did the same to this definition, as the user's state shows.
fn state_agrees(target: &Target<'_>, causes: &[Difference]) -> bool {
    let Some(state) = &target.definition.state else { return false };
    let seen = diff(&target.task, state, &TASK);
    causes.iter().all(|cause| seen.iter().any(|other| is_same(cause, other)))
}
