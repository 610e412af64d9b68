//! Applies whose writes are withheld. They cost the emulator nothing, and the provider no wait.

use super::{Judged, Worker};
use crate::case::Case;
use crate::examine::Examiner;
use crate::explore::catalog::TypeId;
use crate::laws::Trial;
use crate::{Fault, StateId, reference, unless_refused};
use serde_json::Value;

/// How many forms of an edit are tried while the provider's validation refuses it.
const MOST_FORMS: usize = 3;

pub(super) enum Rehearsal {
    /// The provider had nothing to write, so the edit has really been applied.
    Applied(StateId),
    /// The first write lacks a new value, and only the whole apply tells whether a later one has it.
    LacksValue,
    ProvesNothing,
}

impl Worker<'_> {
    /// Counts `configuration` as created if the provider gets as far as a request.
    pub(super) fn rehearse_create(
        self,
        of: TypeId,
        configuration: &Value,
    ) -> Result<Judged, Fault> {
        let mut trial = Trial::open(self.target(of), &[])?;
        trial.driver.withhold_writes(true);
        let ending = trial.driver.create(configuration).map(drop);
        let has_sent = trial.driver.last_apply().is_some_and(|it| !it.requests.is_empty());
        if has_sent && matches!(ending, Ok(()) | Err(Fault::Refused(_) | Fault::ProviderFailed(_)))
        {
            return Ok(Judged { created: Some(configuration.clone()), ..Judged::default() });
        }
        let case = Case::new(configuration.clone());
        let examination = Examiner::new(&mut trial, case, self.run.laws).finish(ending)?;
        Ok(Judged { examination, ..Judged::default() })
    }

    /// Tries `edit` on the resource in `state`, and repairs it if its validation fails.
    pub(super) fn rehearse_edit(
        self,
        of: TypeId,
        examiner: &mut Examiner,
        edit: &mut Value,
        state: StateId,
    ) -> Result<Rehearsal, Fault> {
        for _ in 0..MOST_FORMS {
            let driver = &mut examiner.trial.driver;
            examiner.case.edit = Some(edit.clone());
            driver.withhold_writes(true);
            let applied = driver.update(edit, state);
            driver.withhold_writes(false);
            let message = match applied {
                Ok(state) => return Ok(Rehearsal::Applied(state)),
                Err(Fault::Refused(message)) => message,
                Err(fault) => return Err(fault),
            };
            examiner.case.edit = None;
            if let Some(apply) = driver.last_apply().filter(|it| !it.requests.is_empty()) {
                if apply.was_withheld() && apply.lacks_edited_value(self.generator(of).schema) {
                    return Ok(Rehearsal::LacksValue);
                }
                break;
            }
            let Some(repaired) = self.repaired(of, &examiner.case, edit, &message) else { break };
            let plan = unless_refused(driver.plan(&repaired, state))?.flatten();
            if plan.is_none_or(|plan| plan.replaces) {
                break;
            }
            *edit = repaired;
        }
        Ok(Rehearsal::ProvesNothing)
    }

    /// The likeliest repair of `edit` that is still an edit of `case`, and needs no new prerequisite.
    fn repaired(self, of: TypeId, case: &Case, edit: &Value, message: &str) -> Option<Value> {
        let exists = |to: &reference::Reference| {
            case.setup.iter().any(|it| it.resource_type == to.resource_type && it.name == to.name)
        };
        let repairs = self.generator(of).repairs(edit, message, None, &self.catalog.library);
        repairs
            .into_iter()
            .find(|it| *it != case.configuration && reference::in_value(it).iter().all(exists))
    }
}
