//! Checks one subject after another, and keeps the providers running between them.

use super::fix::Fix;
use super::{Checker, Outcome, Subject, UserTask, Verdict, entry, worlds};
use crate::explain::{Explained, Planners, Question, Source, explain};
use crate::format::ReportedFinding;
use crate::format::diagnosis::Status;
use crate::input::AWS;
use crate::input::plan::SavedPlan;
use crate::providers::{Installed, ProviderSpec, Wanted};
use crate::report::OutputFolder;
use crate::targets::{Choice, ProviderChoice, StartedBackend, Targets};
use permadiff_backends::Spec;
use permadiff_common::{Error, Result, interrupt};
use permadiff_ecs::input::{Definition, Kind};
use permadiff_ecs::terraform::RESOURCE_TYPE;
use permadiff_engine::Fault;
use permadiff_engine::violation::Signature;
use std::cell::RefCell;
use std::collections::HashMap;

pub(crate) struct Settings<'a> {
    pub(crate) choice: Choice,
    /// The provider that `--provider` names, unless that is the reference.
    pub(crate) given: Option<&'a ProviderSpec>,
    pub(crate) backend: &'a permadiff_backends::Options,
    pub(crate) may_download: bool,
    pub(crate) network_mode: Option<&'a str>,
    pub(crate) is_applied: bool,
    pub(crate) previous: Option<&'a SavedPlan>,
    /// The file that `--edit` names.
    pub(crate) edit: Option<&'a Subject>,
    /// Where scenarios are saved.
    pub(crate) folder: &'a OutputFolder,
}

pub(crate) struct Session<'a> {
    settings: &'a Settings<'a>,
    answers: RefCell<HashMap<String, Result<(ProviderSpec, Installed)>>>,
    aws: Option<(ProviderSpec, Targets)>,
    /// The backend that the user has chosen, once it is needed, unless that is the twin.
    backend: Option<StartedBackend>,
    /// The findings shrunk so far with each provider. A plan often repeats one mistake.
    shrunk: HashMap<String, Vec<(Signature, ReportedFinding)>>,
}

impl<'a> Session<'a> {
    pub(crate) fn new(settings: &'a Settings<'a>) -> Self {
        let (answers, aws, backend, shrunk) = Default::default();
        Self { settings, answers, aws, backend, shrunk }
    }

    /// Adds the verdicts on `subject` to `outcome`. After an error, those that were reached stay.
    pub(crate) fn check(&mut self, subject: &Subject, outcome: &mut Outcome) -> Result<()> {
        let first = outcome.verdicts.len();
        let name = &subject.loaded.name;
        let mut explained = Vec::new();
        if let Some(plan) = &subject.plan {
            let Settings { is_applied, previous, .. } = *self.settings;
            let question =
                Question { file: name, plan, is_applied, previous, tree: subject.tree.as_ref() };
            explained = explain(question, &mut self.planners(subject))?;
            let settled = plan.resources.iter().filter(|it| it.change.does("no-op"));
            let sources = settled.filter_map(|it| Source::of(subject.tree.as_ref(), &it.address));
            outcome.settled_blocks.extend(sources.map(|source| source.location()));
            if plan.is_errored {
                outcome.gaps.push(format!("planning failed, so {name} may lack some resources"));
            }
        }
        outcome.verdicts.extend(explained.into_iter().map(|it| planned(subject, it)));
        outcome.verdicts.extend(subject.evaluated.resources.iter().cloned().map(entry::alone));
        let places: HashMap<String, usize> = (first..outcome.verdicts.len())
            .filter_map(|at| Some((outcome.verdicts[at].resource.as_ref()?.address.clone(), at)))
            .rev()
            .collect();

        let earlier = |name: Option<&String>| places.get(name?).copied();
        let is_applied = |definition: &Definition| {
            let resource = earlier(definition.name.as_ref())
                .and_then(|at| outcome.verdicts[at].resource.as_ref());
            let mut causes = resource.iter().flat_map(|it| &it.causes);
            subject.loaded.input.kind == Kind::PulumiStack
                || causes.any(|cause| cause.recurs && cause.origin.is_none())
        };
        let definitions = &subject.loaded.input.definitions;
        let applied = Vec::from_iter(definitions.iter().map(is_applied));
        let mut found = Vec::new();
        let result = self.diagnose(subject, &applied, &mut found, outcome);
        found.extend(subject.loaded.input.skipped.iter().map(|it| entry::skipped(name, it)));
        for verdict in worlds::one_for_each_address(found) {
            let address = verdict.diagnosis.as_ref().and_then(|it| it.name.as_ref());
            match earlier(address).filter(|_| !verdict.is_edited) {
                Some(at) => entry::merge(&mut outcome.verdicts[at], verdict),
                None => outcome.verdicts.push(verdict),
            }
        }
        result
    }

    fn planners<'s>(&'s mut self, subject: &'s Subject) -> Planners<'s> {
        let Settings { choice, given, may_download, .. } = self.settings;
        let wanted = Wanted {
            given: *given,
            locked: &subject.locked,
            source: choice.source,
            may_download: *may_download,
            answers: &self.answers,
        };
        Planners { wanted, choice, aws: &mut self.aws }
    }

    /// The provider that `subject` calls for, started for task definitions.
    fn targets(&mut self, subject: &Subject) -> Result<Targets> {
        let Settings { choice, given, backend, .. } = self.settings;
        let mut planners = self.planners(subject);
        let provider = match (&choice.provider, given) {
            (ProviderChoice::Reference, _) => ProviderChoice::Reference,
            (_, Some(given)) if !subject.is_plan() => {
                ProviderChoice::Real(planners.wanted.exactly(given)?.0)
            }
            _ => ProviderChoice::Real(planners.wanted.locate(AWS, &subject.aws_constraints())?.0),
        };
        if let (ProviderChoice::Real(spec), None | Some(Spec::Twin)) = (&provider, &backend.backend)
        {
            return planners.on_twin(spec).cloned();
        }
        let started = match self.backend.take() {
            Some(started) => started,
            None => StartedBackend::Aws(backend.start()?),
        };
        let started = self.backend.insert(started);
        Targets::start(&Choice { provider, ..choice.clone() }, started, &[RESOURCE_TYPE])
    }

    /// Applies each task definition of `subject` to the backend.
    fn diagnose(
        &mut self,
        subject: &Subject,
        applied: &[bool],
        found: &mut Vec<Verdict>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let definitions = &subject.loaded.input.definitions;
        if definitions.is_empty() {
            return Ok(());
        }
        let targets = match self.targets(subject) {
            Ok(targets) => targets,
            // The plan's own differences are still worth showing.
            Err(Error::Environment(cause) | Error::Usage(cause)) if subject.is_plan() => {
                let reason = format!("no provider was asked: {cause}");
                let file = &subject.loaded.name;
                found.extend(definitions.iter().map(|it| entry::unapplied(file, it, &reason)));
                return Ok(());
            }
            Err(error) => return Err(error),
        };
        let setting = targets.report();
        let Settings { folder, edit, network_mode, .. } = *self.settings;
        let shrunk = self.shrunk.entry(setting.provider.clone()).or_default();
        let mut checker = Checker::new(&targets, folder, shrunk);
        let provider = setting.provider.clone();
        outcome.settings.push(setting);
        for (index, definition) in definitions.iter().enumerate() {
            if interrupt::requested() {
                return Err(Fault::Interrupted.into());
            }
            let edited = edit.and_then(|it| Some((it, it.loaded.counterpart(definition)?)));
            let mut first = user_task(subject, definition, edited.map(|(_, it)| it), network_mode);
            first.is_applied = applied[index];
            let second =
                edited.map(|(edit, it)| user_task(edit, it, Some(definition), network_mode));
            let diagnoses = checker.check(&first, second.as_ref())?;
            for (position, (task, diagnosis)) in
                [&first].into_iter().chain(&second).zip(diagnoses).enumerate()
            {
                let world = subject.evaluated.worlds.get(index);
                let mut verdict = entry::diagnosed(task, diagnosis, &provider);
                verdict.when = world.and_then(|it| it.when.clone());
                verdict.is_edited = position > 0;
                if let Some(diagnosis) =
                    verdict.diagnosis.as_ref().filter(|it| it.status != Status::Refused)
                {
                    verdict.fix = Fix::of_definition(subject, task, diagnosis, world);
                }
                found.push(verdict);
            }
        }
        Ok(())
    }
}

/// The verdict on a resource as far as its plan goes.
fn planned(subject: &Subject, Explained { resource, correction, doubt }: Explained) -> Verdict {
    let source = Source::of(subject.tree.as_ref(), &resource.address);
    let fix = Fix::of_resource(&resource, source.as_ref(), correction);
    Verdict { fix, doubt, ..entry::alone(resource) }
}

fn user_task<'a>(
    subject: &'a Subject,
    definition: &'a Definition,
    beside: Option<&Definition>,
    mode: Option<&str>,
) -> UserTask<'a> {
    let kind = subject.loaded.input.kind;
    UserTask {
        file: &subject.loaded.name,
        kind,
        definition,
        task: kind.complete(&definition.task, beside.map(|it| &it.task), mode),
        source: definition.name.as_ref().and_then(|it| Source::of(subject.tree.as_ref(), it)),
        is_applied: false,
    }
}
