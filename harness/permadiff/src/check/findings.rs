//! From a violation in the user's definition to findings: the same ones that fuzzing would report.

use super::{Checker, UserTask, duplicates};
use crate::format::diagnosis::{Diagnosis, LocatedCause};
use crate::format::{ReportedEvidence, ReportedFinding};
use permadiff_ecs::TASK;
use permadiff_engine::Fault;
use permadiff_engine::case::Case;
use permadiff_engine::diff::{Difference, diff};
use permadiff_engine::finding::Finding;
use permadiff_engine::investigate::{Investigator, weigh};
use permadiff_engine::law::Law;
use permadiff_engine::redact::Redactor;
use permadiff_engine::violation::{Signature, Symptom, Violation};

impl Checker<'_> {
    /// Adds to `diagnosis` a finding for each separate thing in `violation`, which `case` shows.
    pub(super) fn report(
        &mut self,
        user_task: &UserTask,
        case: &Case,
        violation: &Violation,
        redactor: &Redactor,
        diagnosis: &mut Diagnosis,
    ) -> Result<(), Fault> {
        let mut open = violation.causes.clone();
        open.retain(|cause| user_task.owns(&cause.at));
        let is_one = matches!(violation.symptom, Symptom::Failure(_) | Symptom::EchoedDefaults);
        for signature in violation.signatures() {
            if !is_one && !open.iter().any(|cause| follows(cause, &signature)) {
                continue;
            }
            let mut finding = self.smallest(case, violation, &signature, redactor)?;
            let is_its = |cause: &mut Difference| {
                let like = |other: &Difference| other.kind().is_like(&cause.kind());
                is_one || follows(cause, &signature) || finding.causes.iter().any(like)
            };
            let mut causes: Vec<_> = open.extract_if(.., is_its).collect();
            if violation.law == Law::Survives {
                causes.clone_from(&finding.causes);
            }
            finding.causes = causes.iter().map(|cause| redactor.difference(cause)).collect();
            if violation.law == Law::Converges && state_agrees(user_task, &causes) {
                (finding.evidence, finding.open_questions) = (ReportedEvidence::Aws, Vec::new());
                let remark =
                    "the evidence of AWS is your own state, which holds what the twin predicts";
                if !diagnosis.remarks.iter().any(|said| said == remark) {
                    diagnosis.remarks.push(remark.to_owned());
                }
            }
            diagnosis.causes.extend(causes.iter().map(|cause| LocatedCause {
                finding: finding.id.clone(),
                difference: redactor.difference(cause),
                location: user_task.locate(cause).map(|location| location.to_string()),
                kept: duplicates::kept(user_task, cause, &causes, self.target.backend.fidelity()),
            }));
            diagnosis.findings.push(finding);
        }
        Ok(())
    }

    /// The masked finding that `signature` shrinks to. An earlier one will do if it rests on the same
    /// rules.
    fn smallest(
        &mut self,
        case: &Case,
        violation: &Violation,
        signature: &Signature,
        redactor: &Redactor,
    ) -> Result<ReportedFinding, Fault> {
        let mut alone = violation.clone();
        alone.causes.retain(|cause| violation.symptom.is_advisory() || follows(cause, signature));
        let mut earlier = self.known.iter().filter(|(known, _)| known == signature).peekable();
        if earlier.peek().is_some() {
            let rules = weigh(self.target, case, &alone)?.rules;
            if let Some((_, finding)) = earlier.find(|(_, finding)| finding.rules == rules) {
                return Ok(finding.clone());
            }
        }
        let investigator = Investigator::new(self.target);
        let mut found = None;
        for start in investigator.preshrink(case, signature).iter().chain([case]) {
            // Any edit shows the advisory, and there is no fault to narrow down.
            if found.is_none() && !violation.symptom.is_advisory() {
                found = investigator.follow(start, signature)?;
            }
        }
        let finding = match found {
            Some(finding) => finding,
            None => investigator.explain_replayed(case, alone)?,
        };
        let finding = self.publish(&finding, signature, redactor)?;
        self.known.push((signature.clone(), finding.clone()));
        Ok(finding)
    }

    /// `finding` masked, and saved as a scenario if it still shows `signature` so.
    fn publish(
        &self,
        finding: &Finding,
        signature: &Signature,
        redactor: &Redactor,
    ) -> Result<ReportedFinding, Fault> {
        let (mut reported, masked) =
            (ReportedFinding::new(finding, redactor), redactor.finding(finding).case);
        if masked == finding.case
            || Investigator::new(self.target).replay(&masked, signature)?.is_some()
        {
            let texts = self.targets.to_hcl(&finding.resource_type, "example", &masked);
            self.folder.save_scenario(&mut reported, &self.targets.origin, texts)?;
        }
        Ok(reported)
    }
}

fn follows(cause: &Difference, signature: &Signature) -> bool {
    matches!(signature, Signature::Cause(_, signature) if *signature == cause.kind())
}

/// Whether real ECS did the same to this definition, as the user's state shows.
fn state_agrees(user_task: &UserTask, causes: &[Difference]) -> bool {
    let Some(state) = &user_task.definition.state else { return false };
    let seen = diff(&user_task.task, state, &TASK);
    causes.iter().all(|cause| seen.iter().any(|other| cause.is_same_change(other)))
}
