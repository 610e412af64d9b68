//! Reads a Terraform folder: with the real tofu or terraform, or else with the built-in evaluator.

use super::Loading;
use crate::format::resource::{Cause, CheckedResource, Origin, Status};
use crate::input::{self, Loaded};
use crate::tofu::Program;
use permadiff_common::{Error, Result};
use permadiff_ecs::input::{Input, Kind, Skipped};
use permadiff_ecs::terraform::RESOURCE_TYPE;
use permadiff_engine::UNKNOWN;
use permadiff_engine::diff::{Change, Difference};
use permadiff_folder::{
    Assignment, Output, Recurring, Runner, Settings, beyond_the_evaluator, evaluate,
};
use permadiff_hcl::{Step, Tree};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;

/// What evaluating a folder gives beside its task definitions.
#[derive(Default)]
pub(super) struct Evaluated {
    /// The verdicts that need no provider: values that recur, and what could not be evaluated.
    pub(super) resources: Vec<CheckedResource>,
    /// One for each definition.
    pub(super) worlds: Vec<World>,
}

/// The made-up values under which a definition was evaluated.
pub(super) struct World {
    /// A condition such as `var.x = true`, if other values give another definition.
    pub(super) when: Option<String>,
    /// Its attributes, with markers where the definition has stand-ins.
    pub(super) body: Value,
}

/// `path` is the folder, or a file in it that holds `file`.
pub(super) fn read(
    loading: &Loading,
    path: &Path,
    file: Option<&[u8]>,
) -> Result<(Loaded, Option<Tree>, Evaluated)> {
    let (folder, dialect) = (Path::new(".").join(input::folder_of(path)), loading.dialect());
    let is_own =
        |files: Vec<std::path::PathBuf>| files.iter().any(|it| it.file_name() == path.file_name());
    let tree = match file {
        None => Some(Tree::load(&folder, dialect)?),
        // A file that is piped in, or that lies among others that do not go with it, stands alone.
        Some(_) if !dialect.files(&folder).is_ok_and(is_own) => None,
        Some(_) => Tree::load(&folder, dialect).ok(),
    };
    let (loaded, evaluated) = match (&tree, &loading.program) {
        (Some(tree), Some(program)) => {
            let mut settings =
                Settings { only: file.map(|_| path.to_owned()), ..loading.variables.clone() };
            settings.assignments.retain(|assignment| match assignment {
                Assignment::Var { name, .. } if loading.is_in_tree => {
                    tree.root().variables.contains_key(name)
                }
                _ => true,
            });
            with_program(input::name_of(path), tree, &settings, program)?
        }
        _ => with_evaluator(loading, path, file, tree.as_ref())?,
    };
    Ok((loaded, tree, evaluated))
}

fn with_program(
    name: String,
    tree: &Tree,
    settings: &Settings,
    program: &Program,
) -> Result<(Loaded, Evaluated)> {
    let evaluation = evaluate(tree, settings, program)?;
    let named = |note: String| if name == "." { note } else { format!("{name}: {note}") };
    let mut input = Input {
        notes: evaluation.notes.into_iter().map(named).collect(),
        ..Input::new(Kind::Configuration)
    };
    let mut evaluated = Evaluated::default();
    for found in evaluation.definitions {
        input.definitions.push(found.definition);
        evaluated.worlds.push(World { when: found.when, body: found.body });
    }
    let mut resources = BTreeMap::new();
    for recurring in evaluation.recurring {
        let new = || CheckedResource::new(&name, &recurring.address, &recurring.resource_type);
        add_recurring(resources.entry(recurring.address.clone()).or_insert_with(new), recurring);
    }
    for found in evaluation.undecided {
        if found.resource_type == RESOURCE_TYPE {
            let (name, reason, is_refused) = (found.address, found.reason, found.is_refused);
            input.skipped.push(Skipped { name, reason, is_refused });
        } else {
            let resource = CheckedResource::new(&name, &found.address, &found.resource_type);
            let reason = Some(found.reason);
            resources.entry(found.address).or_insert(CheckedResource { reason, ..resource });
        }
    }
    evaluated.resources = resources.into_values().collect();
    Ok((Loaded { name, document: None, input }, evaluated))
}

fn add_recurring(resource: &mut CheckedResource, recurring: Recurring) {
    let Recurring { path, function, place, when, .. } = recurring;
    let pattern = path.0.iter().map(|step| match step {
        Step::Key(key) => format!(".{key}"),
        Step::Index(_) => "[]".to_owned(),
    });
    let pattern = String::from_iter(pattern);
    let mut difference = Difference::at_pattern(pattern.trim_start_matches('.'), Change::Changed);
    (difference.place, difference.before) = (path.to_string(), Some(UNKNOWN.into()));
    resource.status = Status::Unsettled;
    if resource.causes.iter().any(|cause| cause.difference == difference) {
        return;
    }
    let location = Some(place.to_string());
    let origin = Some(Origin::Function { function: Some(function), location: location.clone() });
    resource.causes.push(Cause { recurs: true, origin, location, ..Cause::new(difference, false) });
    resource.remarks.extend(when.map(|when| format!("this is so when {when}")));
}

fn with_evaluator(
    loading: &Loading,
    path: &Path,
    file: Option<&[u8]>,
    tree: Option<&Tree>,
) -> Result<(Loaded, Evaluated)> {
    let name = input::name_of(path);
    let Settings { assignments, environment, workspace, .. } = &loading.variables;
    let is_set = |key: &String| match (key.strip_prefix("TF_VAR_"), tree) {
        (Some(variable), Some(tree)) => tree.root().variables.contains_key(variable),
        (variable, _) => variable.is_some() || key == "TF_WORKSPACE",
    };
    if !assignments.is_empty() || workspace.is_some() || environment.keys().any(is_set) {
        let way_out = match loading.program {
            Some(_) => "a folder that Terraform can load",
            None => "tofu or terraform on PATH",
        };
        let cause = "--var, --var-file, TF_VAR_ and workspaces need";
        return Err(Error::Usage(format!("{name}: {cause} {way_out}")));
    }
    let beyond = tree.map(beyond_the_evaluator).unwrap_or_default();
    let read = match file {
        Some(bytes) => input::parse(path, bytes),
        None => input::load_folder(path),
    };
    let mut loaded = match read {
        Ok(loaded) => loaded,
        Err(error) if beyond.is_empty() => return Err(error),
        // The folder is valid, so what stops the evaluator is its own lack.
        Err(error) => {
            let reason = format!("it takes tofu or terraform to read: {error}");
            let skipped = vec![Skipped { name: name.clone(), reason, is_refused: false }];
            let input = Input { skipped, ..Input::new(Kind::Configuration) };
            return Ok((Loaded { name, document: None, input }, Evaluated::default()));
        }
    };
    let Input { definitions, skipped, .. } = &mut loaded.input;
    for found in beyond {
        let is_it =
            |address: &str| crate::format::resource::block_address(address) == found.address;
        definitions.retain(|it| !it.name.as_deref().is_some_and(is_it));
        // The evaluator names the whole module, which says less than the address within it.
        let holds_it = |name: &str| found.address.starts_with(&format!("{name}."));
        skipped.retain(|it| !is_it(&it.name) && !holds_it(&it.name));
        skipped.push(Skipped { name: found.address, reason: found.reason, is_refused: false });
    }
    Ok((loaded, Evaluated::default()))
}

impl Runner for Program {
    fn run(
        &self,
        folder: &Path,
        arguments: &[&str],
        environment: &[(&str, &str)],
    ) -> Result<Output> {
        let ended = self.run_in(folder, arguments, environment)?;
        Ok(Output {
            is_success: ended.status.success(),
            stdout: ended.output,
            stderr: ended.errors,
        })
    }
}
