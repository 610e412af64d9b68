//! `permadiff compare`: how two backends differ.

use crate::compare::{LiveBackend, Recorder, Report, Run, read_recordings};
use crate::report::OutputFolder;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use permadiff_backends::{Launch, Need, Spec};
use permadiff_common::terminal;
use permadiff_common::{Error, Exit, Result};
use permadiff_ecs::compare::{Side, generated, probes};
use permadiff_engine::Fault;
use std::path::{Path, PathBuf};

const DEFAULT_CASES: u64 = 200;
const DEFAULT_CASES_ON_AWS: u64 = 20;
/// With the probes and the default cases, this stays within the default `--aws-budget`.
const SHRINK_TRIES_ON_AWS: usize = 300;

const COMPARISON_JSON: &str = "comparison.json";

#[derive(clap::Args)]
pub(super) struct Args {
    /// A backend: twin, localstack, moto, a URL, or aws
    #[arg(value_name = "A")]
    a: Spec,
    /// Another backend, or a folder or file of recordings
    #[arg(value_name = "B", value_parser = second)]
    b: Second,
    /// How many generated cases follow the probes [default: 200, or 20 on AWS]
    #[arg(long, value_name = "N")]
    cases: Option<u64>,
    /// The seed of the generated cases [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Report the smallest request sent, and try no smaller ones
    #[arg(long)]
    no_shrink: bool,
    /// Save the requests with B's answers here; with A's, if B is the twin or recordings
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
    /// The output folder, which gets comparison.json
    #[arg(long, value_name = "DIR", default_value = "permadiff.out")]
    out: PathBuf,
    /// Print one JSON document; progress and notes stay on standard error
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    launch: Launch,
}

#[derive(Clone)]
enum Second {
    Backend(Spec),
    Recordings(PathBuf),
}

fn second(text: &str) -> Result<Second, String> {
    match text.parse() {
        Ok(spec) => Ok(Second::Backend(spec)),
        Err(_) if Path::new(text).exists() => Ok(Second::Recordings(text.into())),
        Err(cause) if text.contains("://") => Err(cause),
        Err(cause) => Err(format!("no such file or folder, and no backend either: {cause}")),
    }
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    OutputFolder::create(&args.out)?.refuse_foreign_document(COMPARISON_JSON)?;
    match &args.b {
        Second::Backend(b) => with_backend(args, b),
        Second::Recordings(path) => with_recordings(args, path),
    }
}

fn with_backend(args: &Args, b: &Spec) -> Result<Exit> {
    let specs = [&args.a, b];
    args.launch.check(&specs)?;
    let recorded = if *b == Spec::Twin { (Side::A, &args.a) } else { (Side::B, b) };
    let recorder = recorder(args, recorded)?;
    let mut sides = [open(args, &args.a)?, open(args, b)?];

    let (default_cases, shrink_tries) = if specs.contains(&&Spec::Aws) {
        (DEFAULT_CASES_ON_AWS, SHRINK_TRIES_ON_AWS)
    } else {
        (DEFAULT_CASES, usize::MAX)
    };
    let (cases, seed) = (args.cases.unwrap_or(default_cases), args.seed.unwrap_or_default());
    let requests = probes().chain((0..cases).map(|index| generated(seed, index)));
    let progress = progress(cases.saturating_add(probes().count() as u64));
    let mut run = Run::new(recorder, progress.clone());
    let mut ended = run.send(&mut sides, requests);
    if !args.no_shrink {
        ended = ended.and_then(|()| run.shrink(&mut sides, shrink_tries));
    }
    progress.finish_and_clear();
    conclude(args, b.to_string(), (cases > 0).then_some(seed), &run, ended)
}

fn with_recordings(args: &Args, path: &Path) -> Result<Exit> {
    args.launch.check(&[&args.a])?;
    if args.cases.is_some() || args.seed.is_some() {
        let cause =
            "--cases and --seed need two backends: recordings answer only their own requests";
        return Err(Error::Usage(cause.into()));
    }
    let recordings = read_recordings(path)?;
    let recorder = recorder(args, (Side::A, &args.a))?;
    let mut a = open(args, &args.a)?;
    let progress = progress(recordings.len() as u64);
    let mut run = Run::new(recorder, progress.clone());
    let ended = run.replay(&mut a, &recordings);
    progress.finish_and_clear();
    conclude(args, path.display().to_string(), None, &run, ended)
}

fn open(args: &Args, spec: &Spec) -> Result<LiveBackend> {
    Ok(LiveBackend::open(args.launch.start(spec, Need::Ecs)?)?)
}

fn recorder(args: &Args, (side, spec): (Side, &Spec)) -> Result<Option<(Side, Recorder)>> {
    let Some(folder) = &args.record else { return Ok(None) };
    let source = match (spec, &args.launch.image) {
        (Spec::Container(_), Some(image)) => image.clone(),
        _ => spec.to_string(),
    };
    let recorder = Recorder::create(folder, source)?;
    let folder = terminal::inert(&folder.display().to_string());
    terminal::note(format_args!("recording the answers of {spec} in {folder}"));
    Ok(Some((side, recorder)))
}

fn progress(requests: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("comparing {bar:30} {pos}/{len} {msg}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
    terminal::show(
        ProgressBar::new(requests).with_style(style).with_finish(ProgressFinish::AndClear),
    )
}

/// Prints what was found, however the run ended.
fn conclude(
    args: &Args,
    b: String,
    seed: Option<u64>,
    run: &Run,
    ended: Result<(), Fault>,
) -> Result<Exit> {
    let gaps = run.comparison.gaps();
    let stopped = ended.as_ref().err().map(Fault::to_string);
    let report =
        Report { sides: [args.a.to_string(), b], seed, compared: run.compared, stopped, gaps };
    let document = format!("{:#}", report.to_json());
    if args.json {
        terminal::print(&document)?
    } else {
        terminal::print(&report)?
    }
    OutputFolder::create(&args.out)?.write(COMPARISON_JSON, document + "\n")?;
    match ended {
        Ok(()) if gaps.is_empty() => Ok(Exit::Clean),
        Ok(()) | Err(Fault::Interrupted) if !gaps.is_empty() => Ok(Exit::Findings),
        _ => Err(Error::Environment(report.stopped.unwrap_or_default())),
    }
}
