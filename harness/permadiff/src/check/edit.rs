//! The laws about one edit, from the first file's definition to the second's.

use super::mask::Mask;
use super::{Diagnosis, Examiner, Status, Target};
use permadiff_core::case::Case;
use permadiff_core::ecs::meaning::{Meaning, meaning};
use permadiff_core::lab::Fault;
use permadiff_core::law::Law;
use permadiff_core::laws::{self, Verdict};

impl Examiner<'_> {
    /// Adds the verdicts on the edit to the `diagnosis` of the edited definition.
    pub(super) fn judge_edit(
        &mut self,
        (target, status): (&Target<'_>, Status),
        edit: &Target<'_>,
        mask: &Mask,
        diagnosis: &mut Diagnosis,
    ) -> Result<(), Fault> {
        if [status, diagnosis.status] != [Status::Settles; 2] {
            diagnosis.remarks.push("the edit is not judged until both definitions settle".into());
            return Ok(());
        }
        let case = Case::edited(target.task.clone(), edit.task.clone());
        for law in [Law::Sensitive, Law::Quiet, Law::Converges] {
            let verdict = match self.trial()?.check(law, &case) {
                Err(Fault::Broke(failure)) => Verdict::Broken(laws::failed(*failure)),
                other => other?,
            };
            if verdict != Verdict::Silent && law != Law::Converges {
                diagnosis.judged.push(law);
            }
            let Some(breach) = verdict.breach() else { continue };
            self.report(edit, &case, &breach, mask, diagnosis)?;
            if breach.law == Law::Survives {
                return Ok(());
            }
        }
        let is_sound = diagnosis.findings.iter().all(|finding| finding.advisory);
        diagnosis.remarks.extend(is_sound.then(|| match meaning(&target.task, &edit.task) {
            Meaning::Meaningful => "the edit changes the task, and its plan shows it".to_owned(),
            Meaning::Meaningless => "the edit means nothing, and its plan is empty".to_owned(),
            Meaning::Undecided => {
                "no source says whether the edit matters, so it is not judged".to_owned()
            }
        }));
        Ok(())
    }
}
