//! One generated case under every selected law, sharing one apply.

use super::effort::Effort;
use super::leads::{Leads, Worth};
use super::{Campaign, Input, usage};
use crate::breach::{Breach, Lead};
use crate::case::Case;
use crate::diff::{blend, diff};
use crate::finding::Finding;
use crate::generate;
use crate::investigate::{Investigator, is_triggered};
use crate::lab::{Fault, State};
use crate::law::Law;
use crate::laws::{Edit, Settling, Trial, Verdict, failed};
use crate::twin::Rules;
use arbitrary::Unstructured;
use serde_json::Value;
use std::collections::BTreeSet;

/// A plan costs a fraction of an apply, so a large case is given up to this many edits.
const MOST_EDITS: usize = 6;

/// How often a case that would set off a known failure is drawn again.
const REDRAWS: u64 = 4;

/// What one case showed.
#[derive(Default)]
pub(super) struct Examination {
    pub(super) rejected: bool,
    pub(super) checked: BTreeSet<Law>,
    /// The members that it had, a line each.
    pub(super) fields: String,
    /// The leads that are still open, each with a case that shows it.
    pub(super) leads: Vec<(Case, Lead)>,
}

/// Examines the cases of one round, in the light of the rounds before.
pub(super) struct Examiner<'a> {
    campaign: &'a Campaign<'a>,
    followed: &'a Leads,
    /// The findings of `survives`.
    hazards: &'a [Finding],
}

impl<'a> Examiner<'a> {
    pub(super) fn new(campaign: &'a Campaign, followed: &'a Leads, hazards: &'a [Finding]) -> Self {
        Self { campaign, followed, hazards }
    }

    pub(super) fn examine(&self, input: Input) -> Result<Examination, Fault> {
        let lab = self.campaign.lab;
        let is_safe = |bytes: &Vec<u8>| {
            self.hazards.is_empty()
                || !self.is_hazard(&generate::definition(&mut Unstructured::new(bytes)))
        };
        let bytes = (0..REDRAWS).map(|redraw| input.bytes(redraw)).find(is_safe);
        let bytes = bytes.unwrap_or_else(|| input.bytes(0));
        let mut source = Unstructured::new(&bytes);
        let mut definition = generate::definition(&mut source);
        lab.restrict(&mut definition);

        let mut sitting = Sitting {
            examiner: self,
            trial: Trial::open(lab, &Rules::default(), self.followed.all())?,
            definition,
            result: Examination::default(),
        };
        let effort = Effort::of(self.campaign, input, source.arbitrary().unwrap_or(0));
        if effort.is_hasty {
            sitting.trial.subject.hasten();
        }
        match sitting.run(&mut source, effort) {
            Ok(()) => {}
            Err(Fault::Refused(_)) => sitting.result.rejected = true,
            Err(Fault::Broke(failure)) => {
                let edit = failure.input.clone().filter(|input| *input != sitting.definition);
                sitting.record(&failed(*failure), edit)?;
            }
            Err(fault) => return Err(fault),
        }
        sitting.count(Law::Survives);
        Ok(sitting.result)
    }

    fn selects(&self, law: Law) -> bool {
        self.campaign.laws.contains(&law)
    }

    fn is_hazard(&self, definition: &Value) -> bool {
        let shape = self.campaign.lab.shape();
        self.hazards.iter().any(|finding| is_triggered(finding, definition, shape))
    }
}

/// One case in the course of its examination.
struct Sitting<'a> {
    examiner: &'a Examiner<'a>,
    trial: Trial<'a>,
    definition: Value,
    result: Examination,
}

impl Sitting<'_> {
    fn run(&mut self, source: &mut Unstructured, effort: Effort) -> Result<(), Fault> {
        let examiner = self.examiner;
        let laws = examiner.campaign.laws;
        let Some(state) = self.settle()? else { return Ok(()) };
        for &law in laws.iter().filter(|&&law| !law.needs_edit() && effort.covers(law)) {
            self.judge(law, None, state)?;
        }
        let plans_edits = laws.iter().any(|law| law.needs_edit());
        let most = if plans_edits { MOST_EDITS } else { effort.applies_edit.into() };
        let edits = generate::edits(source, &self.definition, most);
        let edits: Vec<Value> = edits.into_iter().filter_map(|edit| self.admit(edit)).collect();
        for edit in edits.iter().filter(|_| plans_edits) {
            self.judge_edit(edit, state)?;
        }
        match edits.first().filter(|_| effort.applies_edit) {
            Some(edit) if examiner.selects(Law::Converges) || examiner.selects(Law::Survives) => {
                self.judge(Law::Converges, Some(edit), state)
            }
            _ => Ok(()),
        }
    }

    /// Applies the definition. One that does not converge is patched at its causes and applied
    /// again, so that a shallow bug hides nothing from the other laws.
    fn settle(&mut self) -> Result<Option<State>, Fault> {
        let campaign = self.examiner.campaign;
        let has_other_laws = campaign.laws.iter().any(|&law| law != Law::Converges);
        let applied = self.trial.subject.apply(&self.definition, None)?;
        self.result.fields = usage::members(&self.definition, campaign.lab.shape());
        let refreshed = self.trial.subject.refresh(applied)?;
        if !has_other_laws && refreshed == applied && self.shows_only_old_causes(applied)? {
            self.count(Law::Converges);
            return Ok(None);
        }
        let breach = match self.trial.settle_refreshed(&self.definition, applied, refreshed)? {
            Settling::Settled(state) => return Ok(Some(state)),
            Settling::Unsettled(breach) => breach,
        };
        self.record(&breach, None)?;
        let Some(patched) = breach.patched.filter(|_| has_other_laws) else { return Ok(None) };
        self.definition = patched;
        match self.trial.settle(&self.definition, None) {
            Ok(Settling::Settled(state)) => Ok(Some(state)),
            Ok(Settling::Unsettled(_)) | Err(Fault::Refused(_)) => Ok(None),
            Err(fault) => Err(fault),
        }
    }

    /// Whether `state` differs from the definition as earlier findings do, and the plan is empty
    /// but for that. One plan tells, where isolating the same causes again would take several.
    fn shows_only_old_causes(&mut self, state: State) -> Result<bool, Fault> {
        if self.examiner.followed.all().is_empty() {
            return Ok(false);
        }
        let (shape, view) = (self.examiner.campaign.lab.shape(), self.trial.subject.view(state));
        let differences = diff(&self.definition, &view, shape);
        let is_old = |&index: &usize| {
            let lead = Lead::Cause(Law::Converges, differences[index].signature());
            self.worth(&lead) == Worth::Nothing
        };
        let old: Vec<usize> = (0..differences.len()).filter(is_old).collect();
        if old.is_empty() {
            return Ok(false);
        }
        match self.trial.subject.plan(&blend(&self.definition, &view, shape, &old), state) {
            Ok(plan) => Ok(plan.is_none()),
            Err(Fault::Refused(_) | Fault::Broke(_)) => Ok(false),
            Err(fault) => Err(fault),
        }
    }

    fn worth(&self, lead: &Lead) -> Worth<'_> {
        self.examiner.followed.worth(lead, || self.trial.subject.requests())
    }

    /// `edit` as the subject can express it, unless nothing is left of it or it is a hazard.
    fn admit(&self, mut edit: Value) -> Option<Value> {
        self.examiner.campaign.lab.restrict(&mut edit);
        (edit != self.definition && !self.examiner.is_hazard(&edit)).then_some(edit)
    }

    fn judge(&mut self, law: Law, edit: Option<&Value>, state: State) -> Result<(), Fault> {
        let verdict = self.trial.judge(law, &self.definition, edit, state)?;
        self.note(law, verdict, edit)
    }

    /// Judges by each selected law about edits, with one plan for all.
    fn judge_edit(&mut self, edited: &Value, state: State) -> Result<(), Fault> {
        let campaign = self.examiner.campaign;
        let edit = Edit::new(&self.definition, edited, state, campaign.lab.shape());
        let judge = |&law: &Law| Ok((law, self.trial.judge_edit(law, &edit)?));
        let verdicts: Result<Vec<_>, Fault> =
            campaign.laws.iter().filter(|law| law.needs_edit()).map(judge).collect();
        verdicts?.into_iter().try_for_each(|(law, verdict)| self.note(law, verdict, Some(edited)))
    }

    fn note(&mut self, law: Law, verdict: Verdict, edit: Option<&Value>) -> Result<(), Fault> {
        match verdict {
            Verdict::Silent => {}
            Verdict::Holds => self.count(law),
            Verdict::Broken(breach) => self.record(&breach, edit.cloned())?,
        }
        Ok(())
    }

    fn count(&mut self, law: Law) {
        if self.examiner.selects(law) {
            self.result.checked.insert(law);
        }
    }

    fn record(&mut self, breach: &Breach, edit: Option<Value>) -> Result<(), Fault> {
        self.count(breach.law);
        if !self.examiner.selects(breach.law) {
            return Ok(());
        }
        let case = Case { definition: self.definition.clone(), edit };
        let investigator = Investigator::new(self.examiner.campaign.lab);
        for lead in breach.leads() {
            let is_news = match self.worth(&lead) {
                Worth::News => true,
                Worth::NewsIfSure(open) => investigator.shows_surely(&case, &lead, open)?,
                Worth::Nothing => false,
            };
            self.result.leads.extend(is_news.then(|| (case.clone(), lead)));
        }
        Ok(())
    }
}
