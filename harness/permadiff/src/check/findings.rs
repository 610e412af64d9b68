//! From a violation in the user's definition to findings: the same ones that fuzzing would report.

use super::{Checker, UserTask, duplicates};
use crate::format::diagnosis::{Diagnosis, LocatedCause};
use crate::format::{ReportedEvidence, ReportedFinding};
use permadiff_ecs::TASK;
use permadiff_ecs::terraform::in_terraform_names;
use permadiff_engine::Fault;
use permadiff_engine::case::Case;
use permadiff_engine::diff::{Change, Difference, diff};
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
        let had_causes = !open.is_empty();
        for ignored in open.extract_if(.., |cause| user_task.ignores(&cause.at)) {
            let place = in_terraform_names(&redactor.difference(&ignored).place);
            diagnosis.remarks.push(format!("ignore_changes hides a perpetual diff at {place}"));
        }
        if had_causes && open.is_empty() && violation.law != Law::Survives {
            return Ok(());
        }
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
            if violation.law == Law::Converges && state_shows(user_task, &finding, &causes) {
                (finding.evidence, finding.open_questions) = (ReportedEvidence::State, Vec::new());
            }
            diagnosis.is_fix_a_guess |= finding.evidence == ReportedEvidence::Unsure;
            for cause in &causes {
                let fidelity = self.target.backend.fidelity();
                let kept = duplicates::kept(user_task, cause, &causes, fidelity);
                diagnosis.is_fix_a_guess |= kept.as_ref().is_some_and(|it| it.is_guess);
                diagnosis.causes.push(LocatedCause {
                    finding: finding.id.clone(),
                    difference: redactor.difference(cause),
                    location: user_task.locate(cause),
                    kept: kept.map(|it| it.sentence),
                });
            }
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

/// Whether the user's state shows what the twin predicts. A value that only the state holds may be
/// one that the user has just deleted, so it backs no guess unless the change is known to recur.
fn state_shows(user_task: &UserTask, finding: &ReportedFinding, causes: &[Difference]) -> bool {
    let Some(state) = &user_task.definition.state else { return false };
    let may_be_deleted = causes.iter().any(|cause| cause.change == Change::Added);
    if may_be_deleted && !finding.is_firm() && !user_task.is_applied {
        return false;
    }
    let seen = diff(&user_task.task, state, &TASK);
    causes.iter().all(|cause| seen.iter().any(|other| cause.is_same_change(other)))
}
