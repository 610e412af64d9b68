//! Takes a scenario's resources through their life together, and examines each on the way.

use super::cli_engine::CliEngine;
use super::deployment::{Deployment, File, Instance, LiveInstance, Stop};
use super::direct_engine::DirectEngine;
use super::{Scenario, is_same_diff};
use crate::driver::ThroughTofu;
use crate::targets::Targets;
use crate::tofu::Program;
use permadiff_common::{Error, Result};
use permadiff_ecs::terraform::RESOURCE_TYPE;
use permadiff_engine::case::Case;
use permadiff_engine::examine::{Examination, Examiner};
use permadiff_engine::finding::Finding;
use permadiff_engine::law::Law;
use permadiff_engine::probe::Presence;
use permadiff_engine::violation::Violation;
use permadiff_engine::{Fault, Skip};
use permadiff_hcl::{Module, Source};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    pub(crate) targets: &'a Targets,
    pub(crate) scenario: &'a Scenario,
    /// The real program, if that is the engine.
    pub(crate) program: Option<&'a Program>,
    pub(crate) laws: &'a [Law],
}

#[derive(Default)]
pub(crate) struct Examined {
    /// By address: the type of each instance, and what the laws say of it.
    pub(crate) instances: BTreeMap<String, (String, Examination)>,
    /// Why the provider or the backend did not accept the scenario.
    pub(crate) refusal: Option<String>,
    /// The cases that the refusal may be about, each with its type.
    pub(super) refused: Vec<(String, Case)>,
    /// Steps that failed and prove nothing.
    pub(crate) notes: Vec<String>,
    /// Whether every apply was made, and planned again.
    is_complete: bool,
}

impl Examined {
    /// Each violation, with the address and the type of its instance and the case that shows it.
    pub(super) fn violations(&self) -> impl Iterator<Item = (&String, &String, &Case, &Violation)> {
        self.instances.iter().flat_map(|(address, (resource_type, examination))| {
            examination.violations.iter().map(move |(case, it)| (address, resource_type, case, it))
        })
    }

    /// As [`Self::presence`], where the provider is the very one that showed `finding`.
    pub(crate) fn reproduction(&self, address: &str, finding: &Finding) -> Presence {
        let is_same = |(at, _, case, seen): &(&String, _, &Case, &Violation)| {
            *at == address
                && case.edit.is_some() == finding.case.edit.is_some()
                && is_same_diff(finding, seen)
        };
        match (self.presence(address, finding), self.violations().find(is_same)) {
            (presence @ Presence::Has(_), _) | (presence, None) => presence,
            (_, Some((.., seen))) => Presence::Has(Box::new(seen.clone())),
        }
    }

    /// Whether the scenario shows `finding`, which was seen on the instance at `address`.
    pub(crate) fn presence(&self, address: &str, finding: &Finding) -> Presence {
        let alike = self.instances.values().filter(|it| it.0 == finding.resource_type);
        if let Some(has) =
            alike.map(|it| it.1.presence(finding)).find(|it| matches!(it, Presence::Has(_)))
        {
            return has;
        }
        let stopped =
            || Presence::CannotTell("another finding ends the scenario early there".into());
        match self.instances.get(address).map(|it| it.1.presence(finding)) {
            Some(Presence::HasNot) if !self.is_complete && self.refusal.is_none() => {
                let is_alone = self.violations().all(|(at, ..)| at == address);
                if is_alone && finding.law == Law::Converges { Presence::HasNot } else { stopped() }
            }
            Some(presence) => presence,
            None => stopped(),
        }
    }
}

struct Life<'a, 'd> {
    run: Run<'a>,
    deployment: &'a mut dyn Deployment<'d>,
    applies_diffs: bool,
    /// The configurations by address, once the edit is being applied over them.
    before_edit: BTreeMap<String, Value>,
    examined: Examined,
}

impl Run<'_> {
    /// Applies the scenario, judges it, applies its edit, and destroys everything. With
    /// `applies_diffs`, a diff is applied as well, to tell whether it is perpetual.
    pub(crate) fn examine(self, applies_diffs: bool) -> Result<Examined> {
        let parse =
            |source| Module::parse([Source::clone(source)]).map(|module| File { source, module });
        let files: Vec<File> = self.scenario.sources().map(parse).collect::<Result<_, _>>()?;
        // A scenario makes its resources under the same names each time.
        self.targets.provider().map_or(Ok(()), |provider| provider.backend().clear())?;
        let mut drivers = BTreeMap::new();
        for name in self.scenario.resource_types()? {
            if let (Some(resource_type), Some(program)) =
                (self.targets.resource_type(&name), self.program)
            {
                drivers.insert(name, ThroughTofu { resource_type, program });
            }
        }
        let mut deployment: Box<dyn Deployment> = match self.program {
            Some(program) => {
                Box::new(CliEngine::new(self.targets, &drivers, self.scenario, program)?)
            }
            None => Box::new(DirectEngine::new(self.targets, self.scenario)),
        };
        let (before_edit, examined) = Default::default();
        let mut life =
            Life { run: self, deployment: &mut *deployment, applies_diffs, before_edit, examined };
        let lived = life.take_steps(&files[0], files.get(1));
        // A failure is recorded while its prerequisites exist, and destroyed whatever it was.
        let lived = life.end_with(lived, &files[0]);
        let destroyed = life.destroy(&files[0]);
        lived.and(destroyed)?;
        let mut examined = life.examined;
        for (resource_type, examination) in examined.instances.values_mut() {
            examination.refusal.clone_from(&examined.refusal);
            examination.complete(&self.laws_for(resource_type));
        }
        Ok(examined)
    }

    /// Only the table of task definitions can judge an edit without creating more resources, so for
    /// other types the laws about edits must be named.
    fn laws_for(&self, resource_type: &str) -> Vec<Law> {
        let mut laws = BTreeSet::from([Law::Converges, Law::Survives]);
        if self.scenario.edit.is_some() && resource_type == RESOURCE_TYPE {
            laws.extend([Law::Sensitive, Law::Quiet]);
        }
        laws.extend(self.scenario.manifest.named_laws().iter().chain(self.laws));
        laws.into_iter().collect()
    }
}

impl Life<'_, '_> {
    fn take_steps(&mut self, main: &File, edit: Option<&File>) -> Result<(), Stop> {
        if !self.apply_and_converge(main)? {
            self.examined.is_complete = edit.is_none();
            return Ok(());
        }
        let mut edits =
            edit.map(|edit| self.deployment.configurations(edit)).transpose()?.unwrap_or_default();
        let existing = self.deployment.existing();
        let mut before_edit = BTreeMap::new();
        for LiveInstance { instance, trial, state } in self.deployment.live() {
            let (case, laws) =
                (new_case(instance, main, &existing), self.run.laws_for(&instance.resource_type));
            let mut examiner = Examiner::new(trial, case, &laws);
            let examination = self.examined.of(instance);
            examiner.result = std::mem::take(examination);
            let mut ending = examiner.check_state(*state, |_| true);
            if let Some(edit) =
                edits.remove(&instance.address).filter(|it| *it != instance.configuration)
            {
                ending = ending.and_then(|()| examiner.check_edit(&edit, *state));
            }
            *examination = examiner.finish(ending)?;
            before_edit.insert(instance.address.clone(), instance.configuration.clone());
        }
        self.before_edit = before_edit;
        if let Some(edit) = edit {
            self.apply_and_converge(edit)?;
        }
        self.examined.is_complete = true;
        Ok(())
    }

    fn apply_and_converge(&mut self, file: &File) -> Result<bool, Stop> {
        self.deployment.apply(file)?;
        let planned = self.deployment.converge(file)?;
        let existing = self.deployment.existing();
        for (instance, _) in &existing {
            self.examined.of(instance).skipped.insert(Law::Converges, Skip::DependsOnDiff);
        }
        let has_converged = planned.iter().all(|(_, diff)| diff.is_none());
        let mut pending =
            if has_converged || !self.applies_diffs { None } else { self.apply_again(file)? };
        // Two resources that undo each other have a diff in every other plan each.
        if let Some(others) = pending.take_if(|pending| {
            let mut changed = planned.iter().filter(|(_, diff)| diff.is_some());
            !pending.is_empty() && changed.all(|(it, _)| !pending.contains(&it.address))
        }) {
            let others = Vec::from_iter(others).join(", ");
            self.examined.notes.push(format!(
                "the diff counts as perpetual because applying it makes {others} change in turn"
            ));
        }
        for (instance, diff) in planned {
            let case = diff.as_ref().map(|_| self.case_of(&instance, file, &existing));
            let examination = self.examined.of(&instance);
            examination.checked.insert(Law::Converges);
            examination.applied_edit = !self.before_edit.is_empty();
            if let Some((case, mut diff)) = case.zip(diff) {
                if pending.as_ref().is_some_and(|pending| !pending.contains(&instance.address)) {
                    diff.mark_as_one_off();
                }
                examination.violations.push((case, diff));
            }
        }
        Ok(has_converged)
    }

    /// The addresses that still have a diff after a second apply; `None` if that fails.
    fn apply_again(&mut self, file: &File) -> Result<Option<BTreeSet<String>>, Stop> {
        match self.deployment.apply(file).and_then(|()| self.deployment.pending(file)) {
            Err(Stop::Fault(fault @ (Fault::Refused(_) | Fault::ProviderFailed(_)), instances)) => {
                self.note(
                    "the diff counts as perpetual because applying it failed",
                    &fault,
                    &instances,
                );
                Ok(None)
            }
            pending => pending.map(Some),
        }
    }

    fn destroy(&mut self, main: &File) -> Result<()> {
        // After a violation or a refusal the resources are in no ordinary state, so a failure to
        // destroy them proves nothing. Nor does a server's refusal to.
        let proves_nothing =
            self.examined.refusal.is_some() || self.examined.violations().next().is_some();
        match self.deployment.destroy() {
            Err(Stop::Fault(fault, instances))
                if proves_nothing || matches!(fault, Fault::Refused(_) | Fault::Skipped(_)) =>
            {
                self.note("destroying failed, so resources may be left behind", &fault, &instances);
                Ok(())
            }
            destroyed => self.end_with(destroyed, main),
        }
    }

    fn note(&mut self, what: &str, fault: &Fault, about: &[Instance]) {
        let mut cause = fault.to_string();
        for Instance { resource_type, configuration, .. } in about {
            cause = self.run.targets.redactor(resource_type, [configuration]).text(&cause);
        }
        self.examined.notes.push(format!("{what}: {cause}"));
    }

    /// Takes in how some steps ended.
    fn end_with(&mut self, ending: Result<(), Stop>, main: &File) -> Result<()> {
        let (fault, instances) = match ending {
            Ok(()) => return Ok(()),
            Err(Stop::Problem(problem)) => return Err(problem.into()),
            Err(Stop::Fault(fault, instances)) => (fault, instances),
        };
        let existing = self.deployment.existing();
        let cases =
            Vec::from_iter(instances.iter().map(|it| (it, self.case_of(it, main, &existing))));
        match fault {
            Fault::Refused(reason) => {
                self.examined.refusal = Some(reason);
                for (instance, case) in cases {
                    self.examined.of(instance);
                    self.examined.refused.push((instance.resource_type.clone(), case));
                }
            }
            Fault::ProviderFailed(failure) if !cases.is_empty() => {
                for (instance, case) in cases {
                    self.examined
                        .of(instance)
                        .violations
                        .push((case, Violation::of_failure(*failure.clone())));
                }
            }
            fault => return Err(Error::Environment(fault.to_string())),
        }
        Ok(())
    }

    fn case_of(&self, instance: &Instance, file: &File, existing: &[(Instance, Value)]) -> Case {
        let case = new_case(instance, file, existing);
        match self.before_edit.get(&instance.address) {
            Some(before) if *before != instance.configuration => {
                case.with(before.clone(), Some(instance.configuration.clone()))
            }
            _ => case,
        }
    }
}

impl Examined {
    fn of(&mut self, instance: &Instance) -> &mut Examination {
        let new = || (instance.resource_type.clone(), Examination::default());
        &mut self.instances.entry(instance.address.clone()).or_insert_with(new).1
    }
}

/// ECS does not check that what a task definition refers to exists, so that needs no prerequisites.
fn new_case(instance: &Instance, file: &File, existing: &[(Instance, Value)]) -> Case {
    let mut case = Case::new(instance.configuration.clone());
    if instance.resource_type != RESOURCE_TYPE {
        case.setup = instance.setup(&file.module, existing);
    }
    case
}
