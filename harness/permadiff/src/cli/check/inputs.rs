//! Reads all that `check` is given, so that a mistake shows before a provider is fetched.

use super::Args;
use crate::check::{Loading, Subject, note};
use crate::input::plan::SavedPlan;
use crate::input::{self, Loaded};
use crate::tofu::Program;
use clap::{Arg, ArgAction, ArgMatches, Command};
use permadiff_common::{Error, Result};
use permadiff_ecs::input::Kind;
use permadiff_folder::{Assignment, Settings};
use std::io::IsTerminal;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(next_help_heading = "Plans")]
pub(super) struct Plans {
    /// The plan was made right after an apply, so every change in it recurs
    #[arg(long)]
    pub(super) applied: bool,
    /// The plan that was applied last; a change that is in both recurs
    #[arg(long, value_name = "FILE", conflicts_with = "applied")]
    previous: Option<PathBuf>,
    /// The folder that the plan was made in [default: the plan's own, or else the working folder]
    #[arg(long, value_name = "DIR")]
    root_module: Option<PathBuf>,
}

/// As in Terraform, the later of two assignments wins, whichever option gives it. clap's derive
/// keeps no order between options.
pub(super) struct Variables {
    assignments: Vec<Assignment>,
    workspace: Option<String>,
}

impl clap::Args for Variables {
    fn augment_args(command: Command) -> Command {
        let option = |name, value, help| Arg::new(name).long(name).value_name(value).help(help);
        let file = |path: &str| Ok::<_, String>(Assignment::VarFile(path.into()));
        command.next_help_heading("Terraform folders").args([
            option("var", "NAME=VALUE", "Set a variable; may be repeated")
                .action(ArgAction::Append)
                .value_parser(assignment),
            option("var-file", "FILE", "Set variables from a file; may be repeated")
                .action(ArgAction::Append)
                .value_parser(file),
            option("workspace", "NAME", "The workspace [default: the selected one]"),
        ])
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Variables {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let of = |name| {
            let values = matches.get_many::<Assignment>(name).into_iter().flatten().cloned();
            matches.indices_of(name).into_iter().flatten().zip(values)
        };
        let mut numbered = Vec::from_iter(of("var").chain(of("var-file")));
        numbered.sort_by_key(|(index, _)| *index);
        let assignments = numbered.into_iter().map(|(_, assignment)| assignment).collect();
        Ok(Self { assignments, workspace: matches.get_one("workspace").cloned() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

fn assignment(text: &str) -> Result<Assignment, &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok(Assignment::Var { name: name.to_owned(), value: value.to_owned() })
}

pub(super) struct Inputs {
    pub(super) subjects: Vec<Subject>,
    pub(super) edit: Option<Subject>,
    pub(super) previous: Option<SavedPlan>,
    /// Why some files could not be read. The others are checked all the same.
    pub(super) errors: Vec<Error>,
}

fn usage<T>(message: &str) -> Result<T> {
    Err(Error::Usage(message.to_owned()))
}

pub(super) fn load(args: &mut Args) -> Result<Inputs> {
    if args.files.is_empty() {
        if std::io::stdin().is_terminal() {
            return usage("give a file or folder to check, or pipe one in");
        }
        args.files.push("-".into());
    }
    let paths = args.files.iter().chain(&args.edit).chain(&args.plans.previous);
    if paths.filter(|path| input::is_stdin(path)).count() > 1 {
        return usage("standard input can be read only once");
    }
    if args.files.len() > 1 && args.edit.is_some() {
        return usage("--edit takes one FILE");
    }
    let loading = loading(args);
    let edit = args.edit.as_deref().map(|path| loading.one(path)).transpose()?;
    let previous = args.plans.previous.as_deref().map(|path| loading.previous(path)).transpose()?;
    let (mut subjects, mut errors, mut empty) = (Vec::new(), Vec::new(), Vec::new());
    for path in &args.files {
        let found = if edit.is_some() { vec![loading.one(path)] } else { loading.all_at(path) };
        let before = subjects.len() + errors.len();
        let mut kind = Kind::Configuration;
        for subject in found {
            match subject.inspect(|it| print_notes(&it.loaded, args)) {
                Ok(subject) if subject.has_anything() => subjects.push(subject),
                Ok(subject) => kind = subject.loaded.input.kind,
                Err(error) => errors.push(error),
            }
        }
        if subjects.len() + errors.len() == before {
            let help = "; for its other resources, check a saved plan as JSON";
            let help = if kind == Kind::Configuration { help } else { "" };
            let name = input::name_of(path);
            empty.push(format!("{name} is {kind} with no task definition to check{help}"));
        }
    }
    if subjects.is_empty() {
        errors.extend(empty.drain(..).map(Error::Usage));
    }
    empty.iter().for_each(|message| note(message));
    edit.iter().for_each(|edit| print_notes(&edit.loaded, args));
    let inputs = Inputs { subjects, edit, previous, errors };
    if !inputs.subjects.is_empty() {
        check_options(args, &inputs)?;
    }
    Ok(inputs)
}

fn loading(args: &Args) -> Loading {
    let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    let environment =
        std::env::vars_os().filter_map(text).filter(|(name, _)| name.starts_with("TF_"));
    let variables = Settings {
        assignments: args.variables.assignments.clone(),
        environment: environment.collect(),
        workspace: args.variables.workspace.clone(),
        only: None,
    };
    let root_module = args.plans.root_module.clone();
    Loading { program: Program::find().ok(), variables, root_module, is_in_tree: false }
}

fn print_notes(Loaded { name, input, .. }: &Loaded, args: &Args) {
    input.notes.iter().for_each(|text| note(text));
    if matches!(input.kind, Kind::PulumiPreview | Kind::PulumiStack) {
        note(&format!(
            "{name} is {}: it is judged with the Terraform provider that Pulumi wraps, and Pulumi is not run",
            input.kind
        ));
    }
    match (input.kind.is_partial(), &args.network_mode) {
        (true, None) => {
            note(&format!(
                "{name} gives no network mode, so bridge is assumed; see --network-mode"
            ));
        }
        (false, Some(_)) => {
            note(&format!("--network-mode is not applied to {name}, which is {}", input.kind));
        }
        _ => {}
    }
}

/// Refuses an option that has nothing to act on, since the user then expects something else.
fn check_options(args: &Args, Inputs { subjects, edit, errors, .. }: &Inputs) -> Result<()> {
    let plans = subjects.iter().filter(|subject| subject.is_plan()).count();
    let Plans { applied, previous, root_module } = &args.plans;
    if (previous.is_some() || root_module.is_some()) && plans > 1 {
        return usage("--previous and --root-module go with one plan");
    }
    if (*applied || previous.is_some() || root_module.is_some()) && plans == 0 && errors.is_empty()
    {
        return usage("--applied, --previous and --root-module need a plan");
    }
    if previous.as_ref().is_some_and(|it| args.files.contains(it)) {
        return usage("--previous must be another plan than the one that is checked");
    }
    let has_folder = subjects.iter().any(|it| it.loaded.input.kind == Kind::Configuration);
    if !has_folder && (!args.variables.assignments.is_empty() || args.variables.workspace.is_some())
    {
        note("--var, --var-file and --workspace apply only to Terraform folders");
    }
    if let (Some(Subject { loaded: edit, .. }), [Subject { loaded: first, .. }]) =
        (edit, &subjects[..])
    {
        if edit.input.kind.is_partial() != first.input.kind.is_partial() {
            return usage("--edit needs two whole definitions, or two sets of containers");
        }
        if !first.input.definitions.iter().any(|definition| edit.counterpart(definition).is_some())
        {
            return usage(&format!("{} holds no task definition of {}", edit.name, first.name));
        }
    }
    match subjects.iter().find(|subject| !subject.is_writable()) {
        Some(subject) if args.write && !subjects.iter().any(Subject::is_writable) => {
            usage(&format!(
                "--write changes a JSON definition or a Terraform folder, and {} has neither; use --fix \
             alone, or give a plan's folder with --root-module",
                subject.loaded.name
            ))
        }
        _ => Ok(()),
    }
}
