//! One configuration through create, plan, its edits and destroy.

use super::rehearse::Rehearsal;
use super::{Depth, Judged, Worker};
use crate::case::Case;
use crate::examine::{Examination, Examiner};
use crate::explore::catalog::TypeId;
use crate::law::Law;
use crate::laws::Trial;
use crate::violation::{Symptom, Violation};
use crate::{FailureKind, Fault, Skip, StateId, unless_refused};
use serde_json::Value;
use std::collections::VecDeque;

impl Worker<'_> {
    /// Creates `configuration`, and then brings it to each of `edits` in turn.
    pub(in crate::explore) fn judge(
        self,
        of: TypeId,
        configuration: &Value,
        edits: &[Value],
    ) -> Result<Judged, Fault> {
        if self.depth == Depth::FirstWrite {
            return self.rehearse_create(of, configuration);
        }
        let judged = self.judge_once(of, configuration, edits)?;
        if !judged.unanswered.is_empty() {
            self.check_server()?;
        }
        Ok(judged)
    }

    pub(super) fn judge_once(
        self,
        of: TypeId,
        configuration: &Value,
        edits: &[Value],
    ) -> Result<Judged, Fault> {
        let _turn = self.turn(of, configuration);
        let mut edits = VecDeque::from(edits.to_vec());
        let mut judged = self.life(of, configuration, &mut edits)?;
        let mut is_fit = judged.created.is_some() && judged.own_violations().next().is_none();
        // An edit that went wrong leaves the resource unfit to judge the next.
        while is_fit && !edits.is_empty() && judged.unanswered.is_empty() {
            let left = edits.len();
            let mut again = self.life(of, configuration, &mut edits)?;
            is_fit = edits.len() < left;
            judged.examination.violations.append(&mut again.examination.violations);
            judged.unanswered.append(&mut again.unanswered);
        }
        Ok(judged)
    }

    /// The life of one resource. It takes from `edits` those that it gets to.
    fn life(
        self,
        of: TypeId,
        configuration: &Value,
        edits: &mut VecDeque<Value>,
    ) -> Result<Judged, Fault> {
        let setup = self.catalog.library.setup([configuration].into_iter().chain(&*edits));
        let setup = setup.ok_or_else(|| Fault::Refused("it needs too many other resources".into()));
        let opened = setup.and_then(|setup| Ok((Trial::open(self.target(of), &setup)?, setup)));
        let (mut trial, setup) = match opened {
            Ok(opened) => opened,
            Err(Fault::Refused(reason)) => {
                return Ok(self.refused(format!("a prerequisite: {reason}")));
            }
            Err(fault @ Fault::Skipped(_)) => return Ok(self.refused(fault.to_string())),
            Err(fault) => return Err(fault),
        };
        trial.driver.skip_redundant_calls();
        let case = Case { setup, ..Case::new(configuration.clone()) };
        let (mut examiner, mut created) = (Examiner::new(&mut trial, case, self.run.laws), None);
        let applied = examiner.trial.driver.create(configuration).map_err(as_refusal_if_half_made);
        let mut is_completed = false;
        let ending = applied.and_then(|applied| {
            created = Some(configuration.clone());
            let mut last = self.take_steps(of, &mut examiner, applied, edits)?;
            // On an emulator a diff is no sign of anything, and says nothing against going on.
            if self.run.is_on_emulator() {
                last.get_or_insert(applied);
            }
            if let Some(state) = last {
                is_completed = unless_refused(examiner.trial.driver.destroy(state))?.is_some();
            }
            Ok(())
        });
        let mut examination = examiner.finish(ending)?;
        // An emulator may create what it then cannot read.
        if examination.refusal.is_some() && !examination.checked.contains(&Law::Converges) {
            created = created.filter(|_| !self.run.is_on_emulator());
        }
        let unanswered = Vec::from_iter(examination.violations.extract_if(.., |it| is_hang(&it.1)));
        if !unanswered.is_empty() {
            examination.checked.remove(&Law::Survives);
            let unjudged = self.run.laws.iter().filter(|law| !examination.checked.contains(law));
            examination.skipped = unjudged.map(|&law| (law, Skip::NoAnswer)).collect();
        }
        Ok(Judged { created, is_completed, examination, unanswered })
    }

    fn refused(self, reason: String) -> Judged {
        let skipped = self.run.laws.iter().map(|&law| (law, Skip::Refused)).collect();
        let examination = Examination { refusal: Some(reason), skipped, ..Examination::default() };
        Judged { examination, ..Judged::default() }
    }

    /// Gives the last state, unless a step has gone wrong.
    fn take_steps(
        self,
        of: TypeId,
        examiner: &mut Examiner,
        applied: StateId,
        edits: &mut VecDeque<Value>,
    ) -> Result<Option<StateId>, Fault> {
        let convergence = examiner.trial.converge(&examiner.case.configuration, applied)?;
        let Some(mut state) = examiner.record_and_patch(convergence, 0)? else { return Ok(None) };
        examiner.check_state(state, |_| true)?;
        while let Some(mut edit) = edits.pop_front() {
            if edit == examiner.case.configuration {
                continue;
            }
            examiner.check_edit(&edit, state)?;
            // A replacement is a create, which other cases judge.
            let plan = unless_refused(examiner.trial.driver.plan(&edit, state))?.flatten();
            if plan.is_none_or(|plan| plan.replaces) {
                continue;
            }
            let mut applied = None;
            if self.depth == Depth::UnsentEdits {
                match self.rehearse_edit(of, examiner, &mut edit, state)? {
                    Rehearsal::Applied(state) => applied = Some(state),
                    Rehearsal::LacksValue => {}
                    Rehearsal::ProvesNothing => continue,
                }
            }
            examiner.case.edit = Some(edit.clone());
            if applied.is_none() {
                applied = unless_refused(examiner.trial.driver.update(&edit, state))?;
            }
            let Some(applied) = applied else { return Ok(None) };
            let convergence = examiner.trial.converge(&edit, applied)?;
            let Some(edited) = examiner.record_and_patch(convergence, 0)? else { return Ok(None) };
            (state, examiner.case) = (edited, examiner.case.with(edit, None));
        }
        Ok(Some(state))
    }
}

fn is_hang(violation: &Violation) -> bool {
    matches!(&violation.symptom, Symptom::Failure(failure) if failure.kind == FailureKind::Hang)
}

/// Many providers note a resource's id before the server has accepted all of it. Terraform then
/// marks it as tainted, but the error is still the server's refusal of a made-up value.
fn as_refusal_if_half_made(fault: Fault) -> Fault {
    match fault {
        Fault::ProviderFailed(failure) if failure.is_reported_by_provider => {
            Fault::Refused(failure.message)
        }
        other => other,
    }
}
