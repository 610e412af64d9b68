//! One case under several laws, which share one resource.

mod uncover;

use crate::case::Case;
use crate::law::Law;
use crate::laws::{Convergence, Edit, MOST_PATCHES, Trial, Verdict};
use crate::violation::Violation;
use crate::{Fault, Skip, StateId, Target, unless_refused};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// What the laws say of one case. Each law that was asked for is either checked or skipped.
#[derive(Clone, Debug, Default)]
pub struct Examination {
    pub checked: BTreeSet<Law>,
    pub skipped: BTreeMap<Law, Skip>,
    /// Each violation, with the case that shows it. A diff or a failure is here even if its law
    /// was not asked for, since it keeps the other laws from judging.
    pub violations: Vec<(Case, Violation)>,
    /// Why the provider or the backend did not accept the case.
    pub refusal: Option<String>,
    /// Whether the edit was applied and then planned again.
    pub applied_edit: bool,
}

/// Judges `case` by each of `laws`. A configuration that does not converge is patched at its
/// causes, so that one diff hides nothing from the other laws.
pub fn examine(target: Target, case: &Case, laws: &[Law]) -> Result<Examination, Fault> {
    let mut trial = Trial::open(target, &case.setup)?;
    let mut examiner = Examiner::new(&mut trial, case.clone(), laws);
    let ending = examiner.take_steps(case);
    examiner.finish(ending)
}

/// The steps of [`examine`], for a caller that takes only some of them, or takes them for several
/// resources in turn.
pub struct Examiner<'t, 'a> {
    pub trial: &'t mut Trial<'a>,
    /// The case as far as it has been applied.
    pub case: Case,
    pub result: Examination,
    laws: &'t [Law],
}

impl<'t, 'a> Examiner<'t, 'a> {
    pub fn new(trial: &'t mut Trial<'a>, case: Case, laws: &'t [Law]) -> Self {
        Self { trial, case: Case { edit: None, ..case }, result: Examination::default(), laws }
    }

    fn take_steps(&mut self, case: &Case) -> Result<(), Fault> {
        if self.laws.contains(&Law::Survives) {
            let verdict = self.trial.check(Law::Survives, case)?;
            let has_failed = matches!(verdict, Verdict::Broken(_));
            self.note(Law::Survives, verdict, case.edit.as_ref());
            if has_failed || self.laws == [Law::Survives] {
                return Ok(());
            }
        }
        let patches = if self.laws == [Law::Converges] { 0 } else { MOST_PATCHES };
        let mut edit = case.edit.clone();
        if let Some(edit) = &mut edit
            && self.laws.iter().any(|law| law.needs_edit())
        {
            // The edit may have diffs of its own, which are found and patched in the same way.
            self.case.configuration = edit.clone();
            self.create(patches)?;
            *edit = std::mem::replace(&mut self.case.configuration, case.configuration.clone());
        }
        let Some(state) = self.create(patches)? else { return Ok(()) };
        self.check_state(state, |_| true)?;
        let Some(edit) = edit else { return Ok(()) };
        self.check_edit(&edit, state)?;
        if self.laws.contains(&Law::Converges) {
            self.apply_edit(edit, state)?;
        }
        Ok(())
    }

    /// Creates the resource, and gives its state once it converges.
    fn create(&mut self, patches: usize) -> Result<Option<StateId>, Fault> {
        let convergence = self.trial.create_and_converge(&self.case.configuration)?;
        if let Convergence::Diff(_, violation) = &convergence {
            let hidden = uncover::hidden_by(violation, &self.case, self.trial.target)?;
            let state = self.record_and_patch(convergence, patches)?;
            self.result.violations.extend(hidden);
            return Ok(state);
        }
        self.record_and_patch(convergence, patches)
    }

    /// Records how the last apply ended, and gives the state if it has converged. If it has not,
    /// the configuration is patched at its causes and created again, up to `patches` times.
    pub fn record_and_patch(
        &mut self,
        convergence: Convergence,
        patches: usize,
    ) -> Result<Option<StateId>, Fault> {
        self.result.applied_edit = self.case.edit.is_some();
        self.result.checked.insert(Law::Converges);
        let violation = match convergence {
            Convergence::Converged(state) => return Ok(Some(state)),
            Convergence::Diff(_, violation) => violation,
        };
        let mut patched = violation.patched.clone();
        self.result.violations.push((self.case.clone(), violation));
        for _ in 0..patches {
            let Some(configuration) = patched else { break };
            self.case.configuration = configuration;
            match unless_refused(self.trial.create_and_converge(&self.case.configuration))? {
                Some(Convergence::Converged(state)) => return Ok(Some(state)),
                Some(Convergence::Diff(_, violation)) => patched = violation.patched,
                None => break,
            }
        }
        Ok(None)
    }

    /// Judges a converged resource by the laws that need no edit, if they are `in_sample`.
    pub fn check_state(
        &mut self,
        state: StateId,
        in_sample: impl Fn(Law) -> bool,
    ) -> Result<(), Fault> {
        for &law in self.laws {
            if matches!(law, Law::Converges | Law::Survives) {
                continue;
            }
            let verdict = if in_sample(law) {
                self.trial.judge(law, &self.case.configuration, state)?
            } else {
                Verdict::Skipped(Skip::NotSampled)
            };
            self.note(law, verdict, None);
        }
        Ok(())
    }

    /// Judges the plan for `edited` by the laws about edits. It is not applied to `state`.
    pub fn check_edit(&mut self, edited: &Value, state: StateId) -> Result<(), Fault> {
        let mut edit = Edit::new(&self.case.configuration, edited, state);
        let mut verdicts = Vec::new();
        for &law in self.laws.iter().filter(|law| law.needs_edit()) {
            verdicts.push((law, self.trial.judge_edit(law, &mut edit)?));
        }
        for (law, verdict) in verdicts {
            self.note(law, verdict, Some(edited));
        }
        Ok(())
    }

    /// Applies `edited` over `state`, and judges it by `converges`.
    pub fn apply_edit(&mut self, edited: Value, state: StateId) -> Result<(), Fault> {
        let edited = self.case.edit.insert(edited);
        if let Some(applied) = unless_refused(self.trial.driver.update(edited, state))? {
            let convergence = self.trial.converge(edited, applied)?;
            self.record_and_patch(convergence, 0)?;
        }
        Ok(())
    }

    fn note(&mut self, law: Law, verdict: Verdict, edit: Option<&Value>) {
        if let Verdict::Skipped(reason) = verdict {
            self.result.skipped.insert(law, reason);
            return;
        }
        self.result.checked.insert(law);
        if let Verdict::Broken(violation) = verdict {
            let case = self.case.with(self.case.configuration.clone(), edit.cloned());
            self.result.violations.push((case, violation));
        }
    }

    /// Takes in how the steps ended, and gives a reason for each law that has no verdict.
    pub fn finish(&mut self, ending: Result<(), Fault>) -> Result<Examination, Fault> {
        match ending {
            Ok(()) => {}
            Err(Fault::Refused(reason)) => self.result.refusal = Some(reason),
            Err(Fault::Skipped(reason)) => {
                self.result.skipped.extend(self.laws.iter().map(|&law| (law, reason)));
            }
            Err(Fault::ProviderFailed(failure)) => {
                let input = failure.input.clone().filter(|it| *it != self.case.configuration);
                let edit = input.or_else(|| self.case.edit.clone());
                self.note(
                    Law::Survives,
                    Verdict::Broken(Violation::of_failure(*failure)),
                    edit.as_ref(),
                );
            }
            Err(fault) => return Err(fault),
        }
        self.result.complete(self.laws);
        Ok(std::mem::take(&mut self.result))
    }
}

impl Examination {
    /// Leaves each of `laws`, and no other, either checked or skipped for a reason.
    pub fn complete(&mut self, laws: &[Law]) {
        if !self.skipped.contains_key(&Law::Survives) {
            self.checked.insert(Law::Survives);
        }
        let reason = if self.refusal.is_some() {
            Skip::Refused
        } else if self.violations.iter().any(|(_, it)| it.law == Law::Survives) {
            Skip::ProviderFailed
        } else {
            Skip::NotConverged
        };
        for &law in laws {
            self.skipped.entry(law).or_insert(reason);
        }
        self.checked.retain(|law| laws.contains(law));
        self.skipped.retain(|law, _| !self.checked.contains(law));
    }
}
