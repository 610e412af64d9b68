//! Applies one definition, and works out what its next plan shows and why.

use super::mask::Mask;
use super::{Diagnosis, Status, Target, is_same, plan};
use crate::bench::Bench;
use crate::error::Result;
use crate::report::OutputFolder;
use permadiff_core::breach::{Breach, Lead};
use permadiff_core::case::Case;
use permadiff_core::diff::{Change, Difference, diff};
use permadiff_core::ecs::TASK;
use permadiff_core::finding::Finding;
use permadiff_core::input::Action;
use permadiff_core::lab::{Fault, Lab, unless_refused};
use permadiff_core::laws::{self, Settling, Trial, printed};
use permadiff_core::path::{Node, Path, nodes, within};
use permadiff_core::twin::Rules;
use serde_json::Value;

/// Checks definitions on one bench.
pub(crate) struct Examiner<'a> {
    pub(super) bench: &'a Bench,
    pub(super) folder: &'a OutputFolder,
    /// The findings shrunk so far, each with what led to it. A plan often repeats one mistake.
    pub(super) known: Vec<(Lead, Finding)>,
}

impl<'a> Examiner<'a> {
    /// Scenarios are saved in `folder`.
    pub(crate) fn new(bench: &'a Bench, folder: &'a OutputFolder) -> Self {
        Self { bench, folder, known: Vec::new() }
    }

    /// Checks `target`, and then the edit that leads from it to `edit`.
    pub(crate) fn check(
        &mut self,
        target: &Target<'_>,
        edit: Option<&Target<'_>>,
    ) -> Result<Vec<Diagnosis>> {
        let targets = || [target].into_iter().chain(edit);
        let mask = targets().fold(Mask::default(), |mask, it| mask.and(it.definition, &it.task));
        let mut run = || {
            let mut diagnoses: Vec<_> =
                targets().map(|it| self.diagnose(it, &mask)).collect::<Result<_, _>>()?;
            if let (Some(edit), [before, after]) = (edit, &mut diagnoses[..]) {
                self.judge_edit((target, before.status), edit, &mask, after)?;
            }
            Ok(diagnoses)
        };
        run().map_err(|fault: Fault| {
            let state = target.definition.state.as_ref().unwrap_or(&Value::Null);
            let message = mask.clone().and(target.definition, state).text(&fault.to_string());
            Fault::Environment(message).into()
        })
    }

    pub(super) fn trial(&self) -> Result<Trial<'a>, Fault> {
        Trial::open(&*self.bench.lab, &Rules::default(), &[])
    }

    fn diagnose(&mut self, target: &Target<'_>, mask: &Mask) -> Result<Diagnosis, Fault> {
        let (file, name) = (target.file.to_owned(), target.definition.name.clone());
        let mut diagnosis = Diagnosis { file, name, ..Diagnosis::default() };
        if target.definition.action == Some(Action::Keep) {
            diagnosis.remarks.push("your own plan for it is empty, so it was not applied".into());
            return Ok(diagnosis);
        }
        match self.examine(target, mask, &mut diagnosis) {
            Err(Fault::Refused(reason)) => {
                diagnosis.status = Status::Refused;
                diagnosis.refusal = Some(refusal(target, &mask.text(&reason)));
            }
            Err(Fault::Broke(failure)) => {
                diagnosis.status = Status::Unsettled;
                let case = Case::new(target.task.clone());
                self.report(target, &case, &laws::failed(*failure), mask, &mut diagnosis)?;
            }
            other => other?,
        }
        Ok(diagnosis)
    }

    fn examine(
        &mut self,
        target: &Target<'_>,
        mask: &Mask,
        diagnosis: &mut Diagnosis,
    ) -> Result<(), Fault> {
        let task = &target.task;
        let masked = |differences: &[Difference]| {
            let own = differences.iter().filter(|found| target.owns(&found.at));
            own.map(|found| mask.difference(found)).collect()
        };
        let mut trial = self.trial()?;
        let applied = trial.subject.apply(task, None)?;
        let state = trial.subject.refresh(applied)?;
        let view = trial.subject.view(state);
        let mut causes = Vec::new();
        if let Settling::Unsettled(breach) = trial.settle_applied(task, applied)? {
            for (case, breach) in uncover(&*self.bench.lab, task, breach)? {
                self.report(target, &case, &breach, mask, diagnosis)?;
                causes.extend(breach.causes);
            }
        }
        if !diagnosis.findings.is_empty() {
            diagnosis.status = Status::Unsettled;
            let plan = trial.subject.plan(task, state)?;
            let mut noise = plan.map(|plan| printed(&plan, &TASK)).unwrap_or_default();
            noise.retain(|found| !causes.iter().any(|cause| is_same(cause, found)));
            diagnosis.noise = masked(&noise);
            diagnosis.fixed = self.trial()?.fix(task)?;
            let steps = diagnosis.fixed.as_ref().map(|fixed| diff(task, fixed, &TASK));
            diagnosis.fix = masked(&steps.unwrap_or_default());
        }
        if self.bench.driver.is_none() {
            let stored = trial.subject.stored(state)?.unwrap_or_else(|| view.clone());
            diagnosis.rewrites = masked(&diff(&TASK.canonical(task), &stored, &TASK));
        }
        self.read_plan(target, &view, &causes, mask, diagnosis)?;
        for finding in &mut diagnosis.findings {
            finding.noise = diagnosis.noise.len();
        }
        Ok(())
    }

    /// Accounts for each difference in the user's own plan, if there is one.
    fn read_plan(
        &self,
        target: &Target<'_>,
        view: &Value,
        causes: &[Difference],
        mask: &Mask,
        diagnosis: &mut Diagnosis,
    ) -> Result<(), Fault> {
        let definition = target.definition;
        let (Some(state), Some(action)) = (&definition.state, &definition.action) else {
            return Ok(());
        };
        let sorted = plan::sort(&*self.bench.lab, (&target.task, view), state, causes)?;
        if let Action::Replace(forcing) = action {
            let told = || causes.iter().chain(&sorted.edits).chain(&sorted.unexplained);
            let untold = forcing.iter().filter(|member| !told().any(|it| within(&it.path, member)));
            diagnosis.remarks.extend(untold.map(|member| match definition.unknown.contains(member) {
                true => format!("{member} forces the replacement, and is not known until apply"),
                false => format!(
                    "{member} forces the replacement in your plan, with no edit and nothing that \
                     recurs here: if another provider version made the plan, give it with --provider"
                ),
            }));
            if forcing.is_empty() {
                diagnosis.remarks.push("no attribute forces the replacement: it was asked for, or the resource is tainted".into());
            }
        }
        let mask = mask.clone().and(definition, state);
        let masked = |all: &[Difference]| all.iter().map(|it| mask.difference(it)).collect();
        diagnosis.edits = Some(masked(&sorted.edits));
        diagnosis.unexplained = masked(&sorted.unexplained);
        diagnosis.noise = masked(&sorted.noise);
        Ok(())
    }
}

/// `breach`, and those that it hides. A cause that no change to the definition mends makes
/// every other difference look harmless, so what holds it is taken out and the rest tried again.
pub(crate) fn uncover(
    lab: &dyn Lab,
    task: &Value,
    breach: Breach,
) -> Result<Vec<(Case, Breach)>, Fault> {
    let mut found = vec![(Case::new(task.clone()), breach)];
    while let Some((case, last)) = found.last().filter(|(_, last)| last.patched.is_none()) {
        let mut next = None;
        for rest in without_cause(&case.definition, &last.causes) {
            match unless_refused(Trial::open(lab, &Rules::default(), &[])?.settle(&rest, None))? {
                Some(Settling::Settled(_)) => break,
                Some(Settling::Unsettled(other)) if other.leads() != last.leads() => {
                    next = Some((Case::new(rest), other));
                    break;
                }
                _ => {}
            }
        }
        let Some((case, mut breach)) = next else { break };
        let earlier = || found.iter().flat_map(|(_, breach)| &breach.causes);
        breach.causes.retain(|cause| !earlier().any(|other| is_same(cause, other)));
        if breach.causes.is_empty() {
            break;
        }
        found.push((case, breach));
    }
    Ok(found)
}

/// `task` without the place of the first of `causes`, then without what is around that, and so on.
fn without_cause(task: &Value, causes: &[Difference]) -> Vec<Value> {
    let Some(cause) = causes.first().filter(|cause| cause.change != Change::Reordered) else {
        return Vec::new();
    };
    let mut around = nodes(task, &TASK);
    around.retain(|node| within(&cause.place, &node.path.place(task, &TASK)));
    let without = |node: &Node<'_>| {
        let mut rest = task.clone();
        node.path.remove(&mut rest).map(|_| rest)
    };
    around.iter().rev().filter_map(without).collect()
}

fn refusal(target: &Target<'_>, reason: &str) -> String {
    let definition = target.definition;
    let place = match (&definition.name, definition.locate(&Path::default())) {
        (Some(name), Some(location)) => format!("{location}: {name}"),
        (Some(name), None) => format!("{}: {name}", target.file),
        (None, _) => format!("{}: this definition", target.file),
    };
    let mut message = format!("{place} would be refused: {reason}");
    if !definition.unknown.is_empty() {
        message += &format!("\n  help: it holds stand-ins for {}", definition.unknown.join(", "));
    }
    message
}
