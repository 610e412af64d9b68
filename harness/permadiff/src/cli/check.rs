//! `permadiff check`: why the user's own task definitions never settle.

use super::options;
use crate::check::{Checker, UserTask, fix, render};
use crate::format::Report;
use crate::format::diagnosis::{Diagnosis, Status};
use crate::input::{self, Loaded};
use crate::report::OutputFolder;
use crate::targets::{Choice, ProviderChoice, StartedBackend, Targets};
use permadiff_common::interrupt;
use permadiff_common::terminal::{self, inert};
use permadiff_common::{Error, Exit, Result};
use permadiff_ecs::input::{Definition, Kind};
use permadiff_ecs::terraform::RESOURCE_TYPE;
use permadiff_engine::Fault;
use permadiff_engine::law::Law;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Instant;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Containers or a task definition as JSON, .tf files or their folder, a plan from `terraform
    /// show -json`, or a Pulumi preview or stack export [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Also check the edit that leads from FILE to this one, under `sensitive` and `quiet`
    #[arg(long, value_name = "FILE", conflicts_with = "fix")]
    edit: Option<PathBuf>,
    /// Print the corrected definition; the report then goes to standard error
    #[arg(long)]
    fix: bool,
    /// With --fix, rewrite each JSON file instead
    #[arg(long, requires = "fix")]
    write: bool,
    /// The network mode, for a file that holds containers alone
    #[arg(long, value_name = "MODE", value_parser = ["bridge", "host", "awsvpc", "none"])]
    network_mode: Option<String>,
    #[command(flatten)]
    under_test: options::UnderTest,
    #[command(flatten)]
    output: options::Output,
}

pub(super) fn run(mut args: Args) -> Result<Exit> {
    let (files, edit) = load(&mut args)?;
    let choice = Choice { provider: provider(&args, &files)?, ..args.under_test.choice() };
    let folder = OutputFolder::create(&args.output.out)?;
    let backend = StartedBackend::Aws(args.under_test.backend.start()?);
    let targets = Targets::start(&choice, &backend, &[RESOURCE_TYPE])?;

    let (start, mode) = (Instant::now(), args.network_mode.as_deref());
    let mut checker = Checker::new(&targets, &folder);
    let (mut diagnoses, mut corrections) = (Vec::new(), Vec::new());
    for (path, file) in args.files.iter().zip(&files) {
        for definition in &file.input.definitions {
            if interrupt::requested() {
                return Err(Fault::Interrupted.into());
            }
            let edited = edit.as_ref().map(|edit| (edit, edit.counterpart(definition)));
            let edited = edited.and_then(|(edit, definition)| Some((edit, definition?)));
            let first = user_task(file, definition, edited.map(|(_, it)| it), mode);
            let second = edited.map(|(edit, it)| user_task(edit, it, Some(definition), mode));
            let found = checker.check(&first, second.as_ref())?;
            if args.fix {
                let text = fix::corrected(&first, &found[0], file.document.as_deref());
                corrections.push(Correction { path, file, text });
            }
            diagnoses.extend(found);
        }
    }
    let mut report = tally(&targets, &diagnoses);
    report.stats.seconds = start.elapsed().as_secs_f64();
    let mut document = json!(report);
    document["definitions"] = json!(diagnoses);
    folder.write("report.json", format!("{document:#}\n"))?;

    let prints_fix = args.fix && !args.write;
    if args.output.json {
        if prints_fix {
            for (index, correction) in corrections.iter().enumerate() {
                document["definitions"][index]["fixed"] = json!(correction.text.as_ref().ok());
            }
        }
        terminal::print(format_args!("{document:#}"))?;
    } else if diagnoses.iter().any(|it| it.status != Status::Refused) {
        let text = render::render(&diagnoses, &report);
        if prints_fix {
            terminal::note(console::strip_ansi_codes(&text))
        } else {
            terminal::print(text)?
        }
    }
    deliver(&args, &corrections, &diagnoses)?;
    let refusals: Vec<&str> = diagnoses.iter().filter_map(|it| it.refusal.as_deref()).collect();
    match refusals[..] {
        [] => Ok(report.verdict(args.output.strict)),
        _ => Err(Error::Usage(refusals.join("\n"))),
    }
}

/// Reads every file, so that a mistake in one shows before a provider is fetched.
fn load(args: &mut Args) -> Result<(Vec<Loaded>, Option<Loaded>)> {
    let usage = |message: &str| Err(Error::Usage(message.to_owned()));
    if args.files.is_empty() {
        if std::io::stdin().is_terminal() {
            return usage("give a file or folder to check, or pipe one in");
        }
        args.files.push("-".into());
    }
    if args.files.iter().chain(&args.edit).filter(|path| input::is_stdin(path)).count() > 1 {
        return usage("standard input can be read only once");
    }
    if args.files.len() > 1
        && (args.edit.is_some() || (args.fix && !args.write && !args.output.json))
    {
        return usage("--edit, and --fix without --write, take one FILE");
    }
    let files: Vec<Loaded> =
        args.files.iter().map(|path| input::load(path)).collect::<Result<_>>()?;
    let edit = args.edit.as_deref().map(input::load).transpose()?;
    for Loaded { name, input, .. } in files.iter().chain(&edit) {
        for text in &input.notes {
            note(text);
        }
        if matches!(input.kind, Kind::PulumiPreview | Kind::PulumiStack) {
            note(&format!(
                "{name} is {}: it is judged with the Terraform provider that Pulumi wraps, and Pulumi is not run",
                input.kind
            ));
        }
        match (input.kind.is_partial(), &args.network_mode) {
            (true, None) => note(&format!(
                "{name} gives no network mode, so bridge is assumed; see --network-mode"
            )),
            (false, Some(_)) => {
                note(&format!("--network-mode is not applied to {name}, which is {}", input.kind))
            }
            _ => {}
        }
    }
    let definitions = || files.iter().flat_map(|file| &file.input.definitions);
    for Loaded { name, input, .. } in files.iter().filter(|it| it.input.definitions.is_empty()) {
        let mut message = format!("{name} is {} with no task definition to check", input.kind);
        if input.kind == Kind::Configuration {
            message += "; for one inside a module, check a saved plan as JSON";
        }
        if definitions().next().is_none() {
            return usage(&message);
        }
        note(&message);
    }
    if let Some(edit) = &edit {
        if edit.input.kind.is_partial() != files[0].input.kind.is_partial() {
            return usage("--edit needs two whole definitions, or two sets of containers");
        }
        if !definitions().any(|definition| edit.counterpart(definition).is_some()) {
            return usage(&format!("{} holds no task definition of {}", edit.name, files[0].name));
        }
    }
    let is_writable =
        |(path, file): &(&PathBuf, &Loaded)| file.document.is_some() && !input::is_stdin(path);
    match args.files.iter().zip(&files).find(|it| args.write && !is_writable(it)) {
        Some((_, file)) => usage(&format!(
            "--write rewrites only a file that is one JSON definition, which {} is not; use --fix alone",
            file.name
        )),
        None => Ok((files, edit)),
    }
}

fn note(text: &str) {
    terminal::note(format_args!("note: {}", inert(text)));
}

/// The provider that was asked for, or else the one that the files pin, or else the default.
fn provider(args: &Args, files: &[Loaded]) -> Result<ProviderChoice> {
    let pinned: BTreeSet<_> =
        files.iter().filter_map(|it| it.input.provider_version.as_ref()).collect();
    let pinned: Vec<String> = pinned.iter().map(|version| format!("aws@{version}")).collect();
    match (&args.under_test.provider, &pinned[..]) {
        (Some(given), _) => Ok(given.clone()),
        (None, []) => Ok(ProviderChoice::default()),
        (None, [only]) => {
            note(&format!("using {only}, which your configuration pins"));
            only.parse().map_err(|cause| Error::Usage(format!("{only}: {cause}")))
        }
        (None, _) => Err(Error::Usage(format!(
            "the files pin {}; check them one at a time, or choose with --provider",
            pinned.join(" and ")
        ))),
    }
}

fn user_task<'a>(
    file: &'a Loaded,
    definition: &'a Definition,
    beside: Option<&Definition>,
    mode: Option<&str>,
) -> UserTask<'a> {
    let kind = file.input.kind;
    let task: Value = kind.complete(&definition.task, beside.map(|it| &it.task), mode);
    UserTask { file: &file.name, kind, definition, task }
}

fn tally(targets: &Targets, diagnoses: &[Diagnosis]) -> Report {
    let mut report = targets.report();
    for diagnosis in diagnoses {
        report.stats.cases += 1;
        if diagnosis.status == Status::Refused {
            report.stats.rejected += 1;
            continue;
        }
        for &law in [Law::Converges].iter().chain(&diagnosis.judged) {
            *report.stats.checked.entry(law).or_default() += 1;
        }
        report.findings.extend_from_slice(&diagnosis.findings);
    }
    report.findings.sort_by_key(|finding| finding.harm());
    report
}

/// What `--fix` has for one definition.
struct Correction<'a> {
    path: &'a PathBuf,
    file: &'a Loaded,
    /// The corrected text, or why there is none.
    text: Result<String, String>,
}

/// Prints or writes the corrections. Of several definitions, only those that change are printed.
fn deliver(args: &Args, corrections: &[Correction<'_>], diagnoses: &[Diagnosis]) -> Result<()> {
    for (Correction { path, file, text }, diagnosis) in corrections.iter().zip(diagnoses) {
        let changes = diagnosis.fixed.is_some();
        match (text, &file.document) {
            (Err(_), _) if diagnosis.status == Status::Refused => {}
            (Err(why), _) => {
                note(&format!(
                    "{} is not corrected: {why}",
                    diagnosis.name.as_ref().unwrap_or(&file.name)
                ));
            }
            (Ok(text), Some(original)) if args.write && changes => {
                fix::write(path, original, text)?;
                note(&format!("rewrote {}", file.name));
            }
            (Ok(_), _) if args.write || args.output.json || (!changes && corrections.len() > 1) => {
            }
            (Ok(text), _) => terminal::print(text.strip_suffix('\n').unwrap_or(text))?,
        }
    }
    Ok(())
}
