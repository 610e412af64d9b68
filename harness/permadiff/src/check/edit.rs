//! The laws about one edit, from the first file's definition to the second's.

use super::{Checker, UserTask};
use crate::format::diagnosis::{Diagnosis, Status};
use permadiff_ecs::meaning::meaning;
use permadiff_engine::Fault;
use permadiff_engine::case::Case;
use permadiff_engine::examine::examine;
use permadiff_engine::law::Law;
use permadiff_engine::model::Meaning;
use permadiff_engine::redact::Redactor;

impl Checker<'_> {
    /// Adds the verdicts on the edit to the `diagnosis` of the edited definition.
    pub(super) fn judge_edit(
        &mut self,
        (user_task, status): (&UserTask, Status),
        edit: &UserTask,
        redactor: &Redactor,
        diagnosis: &mut Diagnosis,
    ) -> Result<(), Fault> {
        if [status, diagnosis.status] != [Status::Settles; 2] {
            diagnosis.remarks.push("the edit is not judged until both definitions settle".into());
            return Ok(());
        }
        let case = Case { edit: Some(edit.task.clone()), ..Case::new(user_task.task.clone()) };
        let examination =
            examine(self.target, &case, &[Law::Sensitive, Law::Quiet, Law::Converges])?;
        if let Some(reason) = examination.refusal {
            return Err(Fault::Refused(reason));
        }
        diagnosis.judged.extend(examination.checked.into_iter().filter(|law| law.needs_edit()));
        for (case, violation) in &examination.violations {
            self.report(edit, case, violation, redactor, diagnosis)?;
        }
        if diagnosis.findings.iter().all(|finding| finding.advisory) {
            let remark = match meaning(&user_task.task, &edit.task) {
                Meaning::Meaningful => "the edit changes the task, and its plan shows it",
                Meaning::Meaningless => "the edit means nothing, and its plan is empty",
                Meaning::Undecided => {
                    "no source says whether the edit matters, so it is not judged"
                }
            };
            diagnosis.remarks.push(remark.to_owned());
        }
        Ok(())
    }
}
