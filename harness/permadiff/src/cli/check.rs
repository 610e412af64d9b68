//! `permadiff check`: why the user's own resources never settle.

mod inputs;

use super::options;
use crate::check::{Outcome, Session, Settings};
use crate::report::{OutputFolder, REPORT_JSON};
use crate::targets::{Choice, ProviderChoice};
use permadiff_common::{Error, Exit, Result, interrupt, terminal};
use permadiff_engine::Fault;
use std::path::{Path, PathBuf};
use std::time::Instant;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A plan from `terraform show -json`, a Terraform folder or a tree of them, a task definition
    /// or its containers as JSON, or a Pulumi preview or stack export [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Also check the edit that leads from FILE to this one, under `sensitive` and `quiet`
    #[arg(long, value_name = "FILE", conflicts_with = "fix")]
    edit: Option<PathBuf>,
    /// Print a patch, or for one JSON file the corrected definition; the report then goes to
    /// standard error
    #[arg(long)]
    fix: bool,
    /// With --fix, change the files instead
    #[arg(long, requires = "fix")]
    write: bool,
    /// The network mode, for a file that holds containers alone
    #[arg(long, value_name = "MODE", value_parser = ["bridge", "host", "awsvpc", "none"])]
    network_mode: Option<String>,
    #[command(flatten)]
    known: options::Known,
    #[command(flatten)]
    plans: inputs::Plans,
    #[command(flatten)]
    variables: inputs::Variables,
    #[command(flatten)]
    under_test: options::UnderTest,
    /// Use only the providers that are on this machine
    #[arg(long)]
    no_download: bool,
    #[command(flatten)]
    output: options::Output,
    /// Also write a summary in Markdown
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Also write a SARIF log, for code scanning
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
}

pub(super) fn run(mut args: Args) -> Result<Exit> {
    let backend = &args.under_test.backend;
    backend.launch.check(&[&backend.backend.clone().unwrap_or_default()])?;
    let known = args.known.load()?;
    let inputs::Inputs { subjects, edit, previous, errors } = inputs::load(&mut args)?;
    let mut outcome = Outcome::failed_by(errors);
    if subjects.is_empty() {
        write_summaries(&args, &outcome)?;
        return outcome.conclude(args.output.strict);
    }

    let start = Instant::now();
    let folder = output_folder(&args.output.out)?;
    let settings = Settings {
        choice: Choice { is_lenient: true, ..args.under_test.choice() },
        given: match &args.under_test.provider {
            Some(ProviderChoice::Real(spec)) => Some(spec),
            _ => None,
        },
        backend: &args.under_test.backend,
        may_download: !args.no_download,
        network_mode: args.network_mode.as_deref(),
        is_applied: args.plans.applied,
        previous: previous.as_ref(),
        edit: edit.as_ref(),
        folder: &folder,
    };
    let mut session = Session::new(&settings);
    for subject in &subjects {
        match session.check(subject, &mut outcome) {
            Err(_) if interrupt::requested() => {}
            Err(error) => outcome.fail(error),
            Ok(()) => {}
        }
        if interrupt::requested() {
            outcome.fail(Fault::Interrupted.into());
            break;
        }
    }
    if let Some(known) = &known {
        outcome.accept(&known.list);
    }

    let mut document = outcome.document(start.elapsed().as_secs_f64());
    folder.write(REPORT_JSON, format!("{document:#}\n"))?;
    write_summaries(&args, &outcome)?;
    let prints_fix = args.fix && !args.write;
    if args.output.json {
        if prints_fix {
            outcome.add_fixes(&mut document)?;
        }
        terminal::print(format_args!("{document:#}"))?;
    } else if prints_fix && !outcome.is_only_errors() {
        terminal::note(console::strip_ansi_codes(&outcome.text()));
        outcome.print_fixes(subjects.len() > 1 || subjects[0].has_configuration())?;
    } else if !outcome.is_only_errors() {
        terminal::print(outcome.text())?;
    }
    if args.write && !interrupt::requested() {
        outcome.write_fixes()?;
    }
    outcome.conclude(args.output.strict)
}

/// `out`, or a folder within it if another command's report lies there, whose files belong together.
fn output_folder(out: &Path) -> Result<OutputFolder> {
    if !OutputFolder::has_whole_report(out) {
        return OutputFolder::claim_for_document(out, REPORT_JSON);
    }
    let own = out.join("check");
    crate::check::note(&format!(
        "{} holds another run's report, so this one goes to {}",
        out.display(),
        own.display()
    ));
    OutputFolder::claim_for_document(&own, REPORT_JSON)
}

fn write_summaries(args: &Args, outcome: &Outcome) -> Result<()> {
    let write = |path: &Path, text: String| {
        let folder = path.parent().unwrap_or(path);
        let written = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(path, text));
        written.map_err(|cause| Error::cannot_write(path, cause))
    };
    if let Some(path) = &args.markdown {
        write(path, outcome.markdown())?;
    }
    if let Some(path) = &args.sarif {
        write(path, outcome.sarif())?;
    }
    Ok(())
}
