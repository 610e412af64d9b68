//! Applies one definition, and works out what its next plan shows and why.

use super::{UserTask, plan};
use crate::format::ReportedFinding;
use crate::format::diagnosis::{Diagnosis, Status};
use crate::report::OutputFolder;
use crate::targets::Targets;
use permadiff_common::{Error, Result, interrupt};
use permadiff_ecs::input::Action;
use permadiff_ecs::terraform::in_terraform_names;
use permadiff_ecs::twin::{self, Rules};
use permadiff_ecs::{TASK, definition_in};
use permadiff_engine::case::Case;
use permadiff_engine::diff::{Difference, diff};
use permadiff_engine::examine::examine;
use permadiff_engine::law::Law;
use permadiff_engine::laws::{Trial, printed};
use permadiff_engine::path::{Path, within};
use permadiff_engine::redact::Redactor;
use permadiff_engine::violation::Signature;
use permadiff_engine::{Fault, Fidelity, Target, unless_refused};
use serde_json::Value;

pub(super) struct Checker<'a> {
    pub(super) targets: &'a Targets,
    pub(super) target: Target<'a>,
    /// Where scenarios are saved.
    pub(super) folder: &'a OutputFolder,
    /// The findings shrunk so far, each with what led to it. A plan often repeats one mistake.
    pub(super) known: &'a mut Vec<(Signature, ReportedFinding)>,
}

impl<'a> Checker<'a> {
    pub(super) fn new(
        targets: &'a Targets,
        folder: &'a OutputFolder,
        known: &'a mut Vec<(Signature, ReportedFinding)>,
    ) -> Self {
        Self { targets, target: targets.task_definition(), folder, known }
    }

    /// Checks `user_task`, and then the edit that leads from it to `edit`.
    pub(super) fn check(
        &mut self,
        user_task: &UserTask,
        edit: Option<&UserTask>,
    ) -> Result<Vec<Diagnosis>> {
        let mut redactor = Redactor::new(&TASK);
        for one in [user_task].into_iter().chain(edit) {
            one.definition.tell(&mut redactor, &one.task);
        }
        let mut run = || {
            let first = self.diagnose(user_task, &redactor)?;
            let Some(edit) = edit else { return Ok(vec![first]) };
            let mut second = self.diagnose(edit, &redactor)?;
            self.judge_edit((user_task, first.status), edit, &redactor, &mut second)?;
            Ok(vec![first, second])
        };
        // One stall of the provider must not end the check of every later definition.
        let result = run().or_else(|fault| if interrupt::requested() { Err(fault) } else { run() });
        result.map_err(|fault: Fault| {
            redactor.learn(user_task.definition.state.as_ref().unwrap_or(&Value::Null));
            match fault {
                Fault::Interrupted => fault.into(),
                _ => Error::Environment(redactor.text(&fault.to_string())),
            }
        })
    }

    fn trial(&self) -> Result<Trial<'a>, Fault> {
        Trial::open(self.target, &[])
    }

    fn diagnose(&mut self, user_task: &UserTask, redactor: &Redactor) -> Result<Diagnosis, Fault> {
        let (file, name) = (user_task.file.to_owned(), user_task.definition.name.clone());
        let mut diagnosis = Diagnosis { file, name, ..Diagnosis::default() };
        if user_task.definition.action == Some(Action::Keep) {
            diagnosis.remarks.push("your own plan for it is empty, so it was not applied".into());
            return Ok(diagnosis);
        }
        let case = Case::new(user_task.task.clone());
        let mut examination = examine(self.target, &case, &[Law::Converges])?;
        // A provider that stalls or is killed once is the machine's doing.
        if examination.violations.iter().any(|(_, it)| it.law == Law::Survives) {
            examination = examine(self.target, &case, &[Law::Converges])?;
        }
        if let Some(reason) = &examination.refusal {
            if self.refuses_its_state(user_task) {
                diagnosis.status = Status::Undecided;
                diagnosis.remarks.push(format!(
                    "it was not applied, since the twin refuses even what your state holds: {}",
                    redactor.text(reason)
                ));
                return Ok(diagnosis);
            }
            diagnosis.status = Status::Refused;
            diagnosis.refusal = Some(refusal(user_task, &redactor.text(reason)));
            return Ok(diagnosis);
        }
        if self.target.backend.fidelity() == Fidelity::Twin {
            let warnings = twin::warnings(&user_task.task);
            diagnosis.remarks.extend(warnings.iter().map(|warning| redactor.text(warning)));
        }
        let mut causes = Vec::new();
        for (case, violation) in examination.violations {
            self.report(user_task, &case, &violation, redactor, &mut diagnosis)?;
            if violation.law == Law::Survives {
                diagnosis.status = Status::Unsettled;
                return Ok(diagnosis);
            }
            causes.extend(violation.causes);
        }
        self.explain_plan(user_task, &causes, redactor, &mut diagnosis)?;
        Ok(diagnosis)
    }

    /// Whether the twin refuses what ECS has stored, so that its refusals say nothing here.
    fn refuses_its_state(&self, user_task: &UserTask) -> bool {
        let is_refused =
            |state| twin::register(&definition_in(state), &Rules::default().lenient()).is_err();
        self.target.backend.fidelity() == Fidelity::Twin
            && user_task.definition.state.as_ref().is_some_and(is_refused)
    }

    /// Adds what the plan prints beside its `causes`, and the fix for the whole definition.
    fn explain_plan(
        &self,
        user_task: &UserTask,
        causes: &[Difference],
        redactor: &Redactor,
        diagnosis: &mut Diagnosis,
    ) -> Result<(), Fault> {
        let task = &user_task.task;
        let masked = |differences: &[Difference]| {
            let own = differences.iter().filter(|found| user_task.owns(&found.at));
            own.map(|found| redactor.difference(found)).collect()
        };
        let mut trial = self.trial()?;
        let applied = trial.driver.create(task)?;
        let state = trial.driver.refresh(applied)?;
        let view = trial.driver.view(state);
        if !diagnosis.findings.is_empty() {
            diagnosis.status = Status::Unsettled;
            let plan = trial.driver.plan(task, state)?;
            let mut noise = plan.map(|plan| printed(&plan, self.target.model)).unwrap_or_default();
            noise.retain(|found| !causes.iter().any(|cause| cause.is_same_change(found)));
            diagnosis.noise = masked(&noise);
            diagnosis.fixed = self.trial()?.fix(task)?;
            let steps = diagnosis.fixed.as_ref().map(|fixed| diff(task, fixed, &TASK));
            diagnosis.fix = masked(&steps.unwrap_or_default());
            let names_account = |task: &Value| task.to_string().matches(twin::ACCOUNT).count();
            if diagnosis.fixed.as_ref().is_some_and(|it| names_account(it) > names_account(task)) {
                diagnosis.is_fix_a_guess = true;
                diagnosis.remarks.push("the account in the fix is made up: use your own ARN, as a role's `arn` gives it".into());
            }
        }
        if self.targets.provider().is_none() {
            let stored =
                unless_refused(trial.driver.stored(state))?.unwrap_or_else(|| view.clone());
            diagnosis.rewrites = masked(&diff(&TASK.canonical(task), &stored, &TASK));
        }
        self.read_plan(user_task, &view, causes, redactor, diagnosis)?;
        for finding in &mut diagnosis.findings {
            finding.noise = diagnosis.noise.len();
        }
        Ok(())
    }

    /// Accounts for each difference in the user's own plan, if there is one.
    fn read_plan(
        &self,
        user_task: &UserTask,
        view: &Value,
        causes: &[Difference],
        redactor: &Redactor,
        diagnosis: &mut Diagnosis,
    ) -> Result<(), Fault> {
        let definition = user_task.definition;
        let (Some(state), Some(action)) = (&definition.state, &definition.action) else {
            return Ok(());
        };
        let sorted = plan::sort(self.target, (&user_task.task, view), state, causes)?;
        if let Action::Replace(forcing) = action {
            let told = || causes.iter().chain(&sorted.edits).chain(&sorted.unexplained);
            let untold = forcing.iter().find(|member| !told().any(|it| within(&it.path, member)));
            diagnosis.doubt = untold.map(|member| {
                let member = in_terraform_names(member);
                format!(
                    "{member} forces the replacement in your plan, with no edit and nothing that \
                     recurs here: if another provider version made the plan, give it with --provider"
                )
            });
        }
        let mut redactor = redactor.clone();
        redactor.learn(state);
        let masked = |all: &[Difference]| all.iter().map(|it| redactor.difference(it)).collect();
        diagnosis.edits = Some(masked(&sorted.edits));
        diagnosis.unexplained = masked(&sorted.unexplained);
        diagnosis.noise = masked(&sorted.noise);
        Ok(())
    }
}

fn refusal(user_task: &UserTask, reason: &str) -> String {
    let definition = user_task.definition;
    let place = match (&definition.name, user_task.locate_path(&Path::default())) {
        (Some(name), Some(location)) => format!("{location}: {name}"),
        (Some(name), None) => format!("{}: {name}", user_task.file),
        (None, _) => format!("{}: this definition", user_task.file),
    };
    let mut message = format!("{place} would be refused: {reason}");
    if !definition.unknown.is_empty() {
        message += &format!("\n  help: it holds stand-ins for {}", definition.unknown.join(", "));
    }
    message
}
