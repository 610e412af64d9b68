//! The evaluation of a whole folder.

use crate::inputs::{Inputs, Settings};
use crate::plan::{Runner, plan};
use crate::program::Program;
use crate::report::report;
use crate::survey::{Survey, Target};
use crate::trial::{self, Trial};
use crate::{AttributePath, impure};
use permadiff_common::Result;
use permadiff_ecs::input::Definition;
use permadiff_hcl::Tree;
use permadiff_hcl::tree::{IgnoreChanges, Place};
use serde_json::Value;
use std::collections::{BTreeSet, HashSet};

/// An address may be in several lists, and more than once if it differs from world to world.
#[derive(Debug, Default)]
pub struct Evaluation {
    pub definitions: Vec<Evaluated>,
    pub undecided: Vec<Undecided>,
    pub recurring: Vec<Recurring>,
    pub notes: Vec<String>,
}

/// One instance of a task definition.
#[derive(Debug)]
pub struct Evaluated {
    /// Its name is its address, and its unknowns name all that was made up for it.
    pub definition: Definition,
    /// The attributes as they were evaluated, with markers in place of made-up values.
    pub body: Value,
    /// A condition such as `var.x = true`, if only some of the worlds that were tried give this.
    pub when: Option<String>,
    pub ignored: IgnoreChanges,
}

#[derive(Debug)]
pub struct Undecided {
    pub address: String,
    /// `module` or `provider` if it is no resource.
    pub resource_type: String,
    pub reason: String,
    /// Whether ECS or the provider would refuse it. Otherwise we cannot tell what it would do.
    pub is_refused: bool,
}

/// A value that is new in every plan.
#[derive(Debug)]
pub struct Recurring {
    pub address: String,
    pub resource_type: String,
    pub path: AttributePath,
    /// Such as `timestamp`.
    pub function: String,
    /// Where the function is called.
    pub place: Place,
    /// As for [`Evaluated::when`].
    pub when: Option<String>,
}

impl Undecided {
    pub(crate) fn new(address: String, resource_type: &str, reason: String) -> Self {
        Self { address, resource_type: resource_type.to_owned(), reason, is_refused: false }
    }
}

/// Evaluates the task definitions in `tree`, and the resources that an impure call reaches.
///
/// It is an error if a value in `settings` cannot be read, or if `runner` gives one. A resource
/// that cannot be evaluated is undecided.
pub fn evaluate(tree: &Tree, settings: &Settings, runner: &dyn Runner) -> Result<Evaluation> {
    let program = Program::new(tree, Inputs::read(tree.root(), settings)?);
    let survey = Survey::of(&program, settings.only.as_deref(), true);
    let slices: Vec<_> = survey.targets.iter().map(|it| trial::slice(&program, it)).collect();
    let (mut evaluation, mut trials) = (Evaluation::default(), Vec::new());
    for (target, slice) in survey.targets.iter().zip(&slices) {
        match Trial::new(&program, target, slice) {
            Ok(trial) => trials.push(trial),
            Err(reason) => {
                let undecided = Undecided::new(target.address(), target.resource_type(), reason);
                evaluation.undecided.push(undecided);
            }
        }
    }
    let cases: Vec<_> =
        trials.iter().flat_map(|it| &it.attempts).flat_map(|it| it.cases()).collect();
    let mut outcomes = plan(&program, &cases, runner)?.into_iter();
    for trial in &trials {
        report(&program, trial, &mut outcomes, &mut evaluation);
    }
    for target in &survey.targets {
        evaluation.settle_statically(&program, target);
    }
    evaluation.follow_leaders(&program, &survey.exposed);
    if let Some(call) = impure::in_default_tags(&program).first() {
        let (place, function) = (&call.place, &call.function);
        let reason = format!(
            "{place}: {function}() in default_tags may change every tagged resource in every plan"
        );
        evaluation.undecided.push(Undecided::new("provider.aws".to_owned(), "provider", reason));
    }
    evaluation.add_notes(&program, &survey);
    evaluation.undecided.extend(survey.missing);
    Ok(evaluation)
}

impl Evaluation {
    /// A call that reaches an undecided resource whatever the values are recurs all the same.
    fn settle_statically(&mut self, program: &Program<'_>, target: &Target<'_>) {
        let address = target.address();
        if program.is_repeated(&target.scope, target.owner)
            || !self.undecided.iter().any(|it| it.address == address)
            || self.recurring.iter().any(|it| it.address == address)
        {
            return;
        }
        for call in target.impure.iter().filter(|call| !call.demand.is_conditional) {
            self.recurring.push(Recurring {
                address: address.clone(),
                resource_type: target.resource_type().to_owned(),
                path: AttributePath(call.demand.landing.clone()),
                function: call.function.clone(),
                place: call.place.clone(),
                when: None,
            });
            self.undecided.retain(|it| it.address != address || target.is_definition());
        }
    }

    fn add_notes(&mut self, program: &Program<'_>, survey: &Survey<'_>) {
        let unknown = self.definitions.iter().flat_map(|it| &it.definition.unknown);
        let names: BTreeSet<&str> = unknown.flat_map(|name| name.split(" or ")).collect();
        if !names.is_empty() {
            self.notes.push(format!("values are made up for {}", Vec::from_iter(names).join(", ")));
        }
        for path in &program.inputs.unread {
            self.notes.push(format!("{} is not read; give it with --var-file", path.display()));
        }
        if !survey.harmless.is_empty() {
            let names = survey.harmless.join(", ");
            self.notes
                .push(format!("not installed, and taken to hold no task definition: {names}"));
        }
        match survey.others {
            0 => {}
            1 => self.notes.push("1 other resource can only be judged from a saved plan".into()),
            count => self
                .notes
                .push(format!("{count} other resources can only be judged from a saved plan")),
        }
        let mut seen = HashSet::new();
        self.notes.retain(|note| seen.insert(note.clone()));
    }
}
