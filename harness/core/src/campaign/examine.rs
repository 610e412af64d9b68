//! One generated case under every selected law, sharing one apply.

use super::{Campaign, Followed, Input};
use crate::breach::{Breach, Lead};
use crate::case::Case;
use crate::finding::{Evidence, Finding};
use crate::generate;
use crate::investigate::{Investigator, is_triggered};
use crate::lab::{Fault, State};
use crate::law::Law;
use crate::laws::{Settling, Trial, Verdict, failed};
use crate::path::nodes;
use crate::twin::Rules;
use arbitrary::Unstructured;
use serde_json::Value;
use std::collections::BTreeSet;

/// A plan costs a fraction of an apply, so each applied case is given several edits.
const EDITS: usize = 3;

/// One case in this many also has an edit applied.
const APPLY_EDIT_EVERY: u8 = 4;

/// How often a case that would set off a known failure is drawn again.
const REDRAWS: u64 = 4;

/// What one case showed.
#[derive(Default)]
pub(super) struct Examination {
    pub(super) rejected: bool,
    pub(super) checked: BTreeSet<Law>,
    pub(super) fields: BTreeSet<String>,
    /// The leads that are still open, each with a case that shows it.
    pub(super) leads: Vec<(Case, Lead)>,
}

/// Examines the cases of one round, in the light of the rounds before.
pub(super) struct Examiner<'a> {
    campaign: &'a Campaign<'a>,
    followed: &'a [Followed],
    findings: &'a [Finding],
    hints: Vec<Lead>,
}

impl<'a> Examiner<'a> {
    pub(super) fn new(
        campaign: &'a Campaign,
        followed: &'a [Followed],
        findings: &'a [Finding],
    ) -> Self {
        let hints = followed.iter().map(|followed| followed.lead.clone()).collect();
        Self { campaign, followed, findings, hints }
    }

    pub(super) fn examine(&self, input: Input) -> Result<Examination, Fault> {
        let lab = self.campaign.lab;
        let is_safe = |bytes: &Vec<u8>| {
            !self.findings.iter().any(|finding| finding.law == Law::Survives)
                || !self.is_hazard(&generate::definition(&mut Unstructured::new(bytes)))
        };
        let bytes = (0..REDRAWS).map(|redraw| input.bytes(redraw)).find(is_safe);
        let bytes = bytes.unwrap_or_else(|| input.bytes(0));
        let mut source = Unstructured::new(&bytes);
        let mut definition = generate::definition(&mut source);
        lab.restrict(&mut definition);

        let mut sitting = Sitting {
            examiner: self,
            trial: Trial::open(lab, &Rules::default(), &self.hints)?,
            definition,
            result: Examination::default(),
        };
        match sitting.run(&mut source) {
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
        self.findings.iter().any(|finding| is_triggered(finding, definition, shape))
    }

    /// Whether `case` could tell something new about `lead`.
    fn is_news(&self, case: &Case, lead: &Lead) -> Result<bool, Fault> {
        match self.followed.iter().find(|followed| followed.lead.is_like(lead)) {
            Some(followed) if followed.is_closed() => Ok(false),
            // An unsure finding must not hide a sure one with the same cause.
            Some(Followed { evidence: Some(Evidence::Unsure), .. }) => {
                Investigator::new(self.campaign.lab).shows_surely(case, lead)
            }
            _ => Ok(true),
        }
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
    fn run(&mut self, source: &mut Unstructured) -> Result<(), Fault> {
        let examiner = self.examiner;
        let laws = examiner.campaign.laws;
        let Some(state) = self.settle()? else { return Ok(()) };
        for &law in laws.iter().filter(|law| !law.needs_edit()) {
            self.judge(law, None, state)?;
        }
        let applies_edit = source.arbitrary::<u8>().unwrap_or(0) % APPLY_EDIT_EVERY == 1;
        let planned_edits = if laws.iter().any(|law| law.needs_edit()) { EDITS } else { 0 };
        let edits: Vec<Value> = (0..planned_edits.max(applies_edit.into()))
            .filter_map(|_| self.draw_edit(source))
            .collect();
        for edit in &edits {
            for &law in laws.iter().filter(|law| law.needs_edit()) {
                self.judge(law, Some(edit), state)?;
            }
        }
        match edits.first().filter(|_| applies_edit) {
            Some(edit) if examiner.selects(Law::Converges) || examiner.selects(Law::Survives) => {
                self.judge(Law::Converges, Some(edit), state)
            }
            _ => Ok(()),
        }
    }

    /// Applies the definition. One that does not converge is patched at its causes and applied
    /// again, so that a shallow bug hides nothing from the other laws.
    fn settle(&mut self) -> Result<Option<State>, Fault> {
        let shape = self.examiner.campaign.lab.shape();
        let settling = self.trial.settle(&self.definition, None)?;
        let members =
            nodes(&self.definition, shape).into_iter().filter(|node| node.field.is_some());
        self.result.fields = members.map(|node| node.path.pattern(shape)).collect();
        let breach = match settling {
            Settling::Settled(state) => return Ok(Some(state)),
            Settling::Unsettled(breach) => breach,
        };
        self.record(&breach, None)?;
        let has_other_laws = self.examiner.campaign.laws.iter().any(|&law| law != Law::Converges);
        let Some(patched) = breach.patched.filter(|_| has_other_laws) else { return Ok(None) };
        self.definition = patched;
        match self.trial.settle(&self.definition, None) {
            Ok(Settling::Settled(state)) => Ok(Some(state)),
            Ok(Settling::Unsettled(_)) | Err(Fault::Refused(_)) => Ok(None),
            Err(fault) => Err(fault),
        }
    }

    fn draw_edit(&self, source: &mut Unstructured) -> Option<Value> {
        let mut edit = generate::edit(source, &self.definition)?;
        self.examiner.campaign.lab.restrict(&mut edit);
        (edit != self.definition && !self.examiner.is_hazard(&edit)).then_some(edit)
    }

    fn judge(&mut self, law: Law, edit: Option<&Value>, state: State) -> Result<(), Fault> {
        match self.trial.judge(law, &self.definition, edit, state)? {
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
        let case = Case { definition: self.definition.clone(), edit };
        for lead in breach.leads() {
            if self.examiner.selects(breach.law) && self.examiner.is_news(&case, &lead)? {
                self.result.leads.push((case.clone(), lead));
            }
        }
        Ok(())
    }
}
