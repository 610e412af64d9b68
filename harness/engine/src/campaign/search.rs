//! One generated case: drawn, examined, and searched for violations that are new to the run.

use super::history::{History, Novelty};
use super::sampling::{Calls, Sampling};
use super::sweep::Sweep;
use super::{Campaign, Input, attributes_used};
use crate::case::Case;
use crate::diff::{blend, diff};
use crate::examine::{Examination, Examiner};
use crate::finding::Finding;
use crate::generate::{Generator, SweepCase};
use crate::investigate::{Investigator, is_triggered};
use crate::law::Law;
use crate::laws::Trial;
use crate::violation::Signature;
use crate::{Fault, StateId, Variant, unless_failed};
use arbitrary::Unstructured;
use serde_json::Value;

/// A plan costs a fraction of an apply, so a large case is given up to this many edits.
const MOST_EDITS: usize = 6;

/// How often a case that would set off a known crash is drawn again.
const REDRAWS: u64 = 4;

pub(super) struct Searched {
    pub(super) examination: Examination,
    /// The attributes that it had, a line each; none if it was refused.
    pub(super) attributes: String,
    /// The signatures that are worth following, each with a case that shows it.
    pub(super) new: Vec<(Case, Signature)>,
}

/// Searches the cases of one round, in the light of the rounds before.
pub(super) struct Search<'a> {
    pub(super) campaign: &'a Campaign<'a>,
    pub(super) generator: &'a dyn Generator,
    pub(super) sweep: Option<&'a Sweep>,
    pub(super) history: &'a History,
    pub(super) known_crashes: &'a [Finding],
}

/// A configuration, and where its edits come from.
#[derive(Clone, Copy)]
struct Drawn<'a> {
    configuration: &'a Value,
    edits: Edits<'a>,
}

#[derive(Clone, Copy)]
enum Edits<'a> {
    Listed(&'a [Value]),
    /// They are drawn from these bytes, if the case gets that far.
    Random(&'a [u8]),
}

impl Search<'_> {
    pub(super) fn case(&self, input: Input) -> Result<Searched, Fault> {
        if let Some(SweepCase { configuration, edits }) = self.swept(input) {
            let sampling = Sampling::of(self.campaign, input, true, input.bytes(0)[0]);
            return self.examine(Drawn { configuration, edits: Edits::Listed(edits) }, sampling);
        }
        let is_safe = |bytes: &Vec<u8>| {
            self.known_crashes.is_empty()
                || !self
                    .sets_off_crash(&self.generator.configuration(&mut Unstructured::new(bytes)))
        };
        let bytes = (0..REDRAWS).map(|redraw| input.bytes(redraw)).find(is_safe);
        let bytes = bytes.unwrap_or_else(|| input.bytes(0));
        let mut source = Unstructured::new(&bytes);
        let configuration = &self.generator.configuration(&mut source);
        let sampling = Sampling::of(self.campaign, input, false, source.arbitrary().unwrap_or(0));
        let drawn = Drawn { configuration, edits: Edits::Random(source.take_rest()) };

        // A provider relies on validation, so only a valid case may go without it.
        let is_valid = || self.campaign.target.twin().is_some_and(|it| it.accepts(configuration));
        if sampling.calls == Calls::Fewest && is_valid() {
            let searched = self.examine(drawn, sampling)?;
            // Anything unusual may come from a cut corner, so the case then counts as if it had none.
            if searched.new.is_empty() && searched.examination.refusal.is_none() {
                return Ok(searched);
            }
        }
        self.examine(drawn, sampling.carefully())
    }

    fn swept(&self, input: Input) -> Option<&SweepCase> {
        let Input::Seeded { index, .. } = input else { return None };
        self.sweep?.case(index).filter(|case| !self.sets_off_crash(&case.configuration))
    }

    fn examine(&self, drawn: Drawn, sampling: Sampling) -> Result<Searched, Fault> {
        let Campaign { target, laws, .. } = *self.campaign;
        let case = Case::new(drawn.configuration.clone());
        let mut trial =
            Trial::open_with(target, &case.setup, Variant::Usual, self.history.signatures())?;
        match sampling.calls {
            Calls::All => trial.driver.check_final_plans(),
            Calls::WithoutRedundant => trial.driver.skip_redundant_calls(),
            Calls::Fewest => {
                trial.driver.skip_redundant_calls();
                trial.driver.cut_corners();
            }
        }
        let (mut examiner, mut attributes) = (Examiner::new(&mut trial, case, laws), String::new());
        let ending = examiner.trial.driver.create(drawn.configuration).and_then(|applied| {
            attributes = attributes_used(drawn.configuration, target.schema());
            self.take_steps(&mut examiner, applied, drawn, sampling)
        });
        let examination = examiner.finish(ending)?;
        let new = self.new_signatures(&examination, &trial)?;
        Ok(Searched { examination, attributes, new })
    }

    fn take_steps(
        &self,
        examiner: &mut Examiner,
        applied: StateId,
        drawn: Drawn,
        sampling: Sampling,
    ) -> Result<(), Fault> {
        let laws = self.campaign.laws;
        // Listed edits would undo a patch, so their case ends at its first diff.
        let goes_past_diff = laws != [Law::Converges] && matches!(drawn.edits, Edits::Random(_));
        let refreshed = examiner.trial.driver.refresh(applied)?;
        if laws == [Law::Converges]
            && refreshed == applied
            && self.shows_only_old_causes(examiner, applied)?
        {
            examiner.result.checked.insert(Law::Converges);
            return Ok(());
        }
        let convergence =
            examiner.trial.converge_refreshed(&examiner.case.configuration, applied, refreshed)?;
        let Some(state) = examiner.record_and_patch(convergence, goes_past_diff.into())? else {
            return Ok(());
        };
        examiner.check_state(state, |law| sampling.covers(law))?;

        let most = if laws.iter().any(|law| law.needs_edit()) {
            MOST_EDITS
        } else {
            sampling.applies_edit.into()
        };
        let configuration = &examiner.case.configuration;
        let mut edits = match drawn.edits {
            Edits::Listed(edits) => Vec::from_iter(edits.iter().take(most).cloned()),
            Edits::Random(bytes) => {
                self.generator.edits(&mut Unstructured::new(bytes), configuration, most)
            }
        };
        edits.retain(|edit| *edit != examiner.case.configuration && !self.sets_off_crash(edit));
        for edit in &edits {
            examiner.check_edit(edit, state)?;
        }
        let judges_applies = laws.contains(&Law::Converges) || laws.contains(&Law::Survives);
        if sampling.applies_edit && judges_applies && !edits.is_empty() {
            examiner.apply_edit(edits.swap_remove(0), state)?;
        }
        Ok(())
    }

    /// Whether `state` differs from the configuration as earlier findings do, and the plan is empty
    /// but for that. One plan tells, where isolating the same causes again would take several.
    fn shows_only_old_causes(
        &self,
        examiner: &mut Examiner,
        state: StateId,
    ) -> Result<bool, Fault> {
        if self.history.signatures().is_empty() {
            return Ok(false);
        }
        let (schema, view) = (self.campaign.target.schema(), examiner.trial.driver.view(state));
        let differences = diff(&examiner.case.configuration, &view, schema);
        let is_old = |&index: &usize| {
            let signature = Signature::Cause(Law::Converges, differences[index].kind());
            self.novelty(&signature, examiner.trial) == Novelty::Old
        };
        let old: Vec<usize> = (0..differences.len()).filter(is_old).collect();
        if old.is_empty() {
            return Ok(false);
        }
        let patched = blend(&examiner.case.configuration, &view, schema, &old);
        Ok(matches!(unless_failed(examiner.trial.driver.plan(&patched, state))?, Some(None)))
    }

    fn new_signatures(
        &self,
        examination: &Examination,
        trial: &Trial,
    ) -> Result<Vec<(Case, Signature)>, Fault> {
        let (investigator, mut new) = (Investigator::new(self.campaign.target), Vec::new());
        for (case, violation) in &examination.violations {
            if !self.campaign.laws.contains(&violation.law) {
                continue;
            }
            for signature in violation.signatures() {
                let is_new = match self.novelty(&signature, trial) {
                    Novelty::New => true,
                    Novelty::NewIfCertain(open) => {
                        investigator.shows_without_guesses(case, &signature, open)?
                    }
                    Novelty::Old => false,
                };
                if is_new {
                    new.push((case.clone(), signature));
                }
            }
        }
        Ok(new)
    }

    fn novelty(&self, signature: &Signature, trial: &Trial) -> Novelty<'_> {
        self.history.novelty(self.campaign.target, signature, || trial.driver.requests())
    }

    fn sets_off_crash(&self, configuration: &Value) -> bool {
        let schema = self.campaign.target.schema();
        self.known_crashes.iter().any(|finding| is_triggered(finding, configuration, schema))
    }
}
