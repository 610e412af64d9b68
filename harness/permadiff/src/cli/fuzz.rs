//! `permadiff fuzz`: generated task definitions under the laws.

use super::options::{self, duration};
use crate::format::{FirstSeen, Report, ReportedFinding, ReportedStats, Shard, Unconfirmed};
use crate::providers::ProviderSpec;
use crate::report::{KnownFile, OutputFolder, STILL_GOING, wording};
use crate::targets::{Choice, StartedBackend, Targets};
use indicatif::{ProgressBar, ProgressStyle};
use permadiff_common::{Error, Exit, Result, interrupt, terminal};
use permadiff_ecs::terraform::RESOURCE_TYPE;
use permadiff_engine::Fault;
use permadiff_engine::campaign::{self, Campaign, Candidate, Input, Observer, Pace, Stats};
use permadiff_engine::finding::Finding;
use permadiff_engine::law::Law;
use permadiff_engine::redact::Redactor;
use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const DEFAULT_CASES: u64 = 2000;

/// How stale the counts in the folder of a killed run may be.
const CHECKPOINT_SECONDS: f64 = 10.0;

#[derive(clap::Args)]
pub(super) struct Args {
    /// How many cases to run [default: 2000, or 20 on AWS]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    cases: Option<u64>,
    /// Start no more cases after this long, such as 90s or 10m
    #[arg(long, value_parser = duration)]
    time: Option<Duration>,
    /// The seed of the cases [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Check only this law; may be repeated [default: all but upgrades]
    #[arg(long = "law", value_name = "LAW", value_parser = options::law(), value_delimiter = ',')]
    laws: Vec<Law>,
    /// How many cases are in flight at once [default: two for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    jobs: Option<u16>,
    /// Also check that state written by this provider plans empty
    #[arg(long, value_name = "SPEC")]
    upgrade_from: Option<ProviderSpec>,
    /// Replay a libFuzzer corpus or crash file instead of generating cases
    #[arg(long, value_name = "PATH", conflicts_with = "seed")]
    corpus: Option<PathBuf>,
    /// Run only part I of N of the cases; every part needs the same --seed and --cases
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    known: options::Known,
    #[command(flatten)]
    under_test: options::UnderTest,
    #[command(flatten)]
    output: options::Output,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let laws = selected_laws(&args)?;
    let corpus = args.corpus.as_deref().map(read_corpus).transpose()?;
    if args.shard.is_some() && args.seed.is_none() && corpus.is_none() {
        return Err(Error::Usage("--shard needs --seed: give every shard the same one".into()));
    }
    let known = args.known.load()?;
    let folder = OutputFolder::create(&args.output.out)?;
    let choice = Choice { upgrade_from: args.upgrade_from.clone(), ..args.under_test.choice() };
    let backend = args.under_test.backend.start()?;
    let waiting = Report::new(choice.provider.to_string(), backend.name());
    let started = StartedBackend::Aws(backend.clone());
    let targets =
        folder.while_starting(waiting, || Targets::start(&choice, &started, &[RESOURCE_TYPE]))?;

    // Kept to 32 bits, so that it is short to type and safe in any JSON reader.
    let seed = args.seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 32);
    let default_cases =
        args.time.is_none().then_some(backend.default_cases().unwrap_or(DEFAULT_CASES));
    let cases = args.cases.or(corpus.as_ref().map(|files| files.len() as u64)).or(default_cases);
    let shard = args.shard.unwrap_or(Shard::WHOLE);
    let cases = cases.map(|cases| shard.share(cases));
    let inputs: Box<dyn Iterator<Item = Input>> = match &corpus {
        Some(files) => Box::new(files.iter().map(|bytes| Input::Bytes(bytes))),
        None => Box::new(campaign::seeded(seed)),
    };
    let mut report = targets.report();
    report.seed = corpus.is_none().then_some(seed);
    (report.shard, report.strict) = (args.shard, args.output.strict);
    report.unfinished = Some(STILL_GOING.into());
    folder.save_report(&report)?;
    let from = report.seed.map_or("from the corpus".into(), |seed| format!("with seed {seed}"));
    terminal::note(format_args!("fuzzing {} on {} {from}", report.provider, report.backend));

    let progress = Progress {
        deadline: args.time.and_then(|time| Instant::now().checked_add(time)),
        bar: progress_bar(cases),
        targets: &targets,
        folder: &folder,
        known: known.as_ref(),
        started: Instant::now(),
        report: Mutex::new(report.clone()),
    };
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let jobs = args.jobs.map_or(2 * cores, usize::from);
    let limit = cases.and_then(|cases| usize::try_from(cases).ok()).unwrap_or(usize::MAX);
    let inputs = shard.select(inputs).take(limit);
    let outcome =
        Campaign { target: targets.task_definition(), laws: &laws, jobs }.run(inputs, &progress);
    progress.bar.finish_and_clear();

    report.findings = progress.report.into_inner().unwrap_or_else(PoisonError::into_inner).findings;
    report.stats = (&outcome.stats).into();
    report.unconfirmed = outcome.unconfirmed.into_iter().map(unconfirmed).collect();
    report.unfinished = outcome.fault.as_ref().map(Fault::to_string);
    if let Some(known) = &known {
        report.name_unreproduced(&known.list);
    }
    let saved = folder.save_report(&report);
    report.print(args.output.json)?;
    match outcome.fault {
        None | Some(Fault::Interrupted) => saved.and_then(|()| report.conclude()),
        Some(fault) => Err(fault.into()),
    }
}

fn unconfirmed(Candidate { case, signature, was_replayed, .. }: Candidate) -> Unconfirmed {
    let reason =
        if was_replayed { "it was gone when replayed" } else { "the run ended before its replay" };
    let (law, violation) = (signature.law(), signature.to_string());
    Unconfirmed { law, violation, reason: reason.into(), task: case.configuration, edit: case.edit }
}

fn selected_laws(args: &Args) -> Result<Vec<Law>> {
    let upgrading = args.upgrade_from.is_some();
    if args.laws.contains(&Law::Upgrades) && !upgrading {
        return Err(Error::Usage("the law upgrades needs --upgrade-from SPEC".into()));
    }
    let is_selected = |law: &Law| match law {
        Law::Upgrades => upgrading,
        _ => args.laws.is_empty() || args.laws.contains(law),
    };
    Ok(Law::ALL.iter().copied().filter(is_selected).collect())
}

/// The bytes of one file, or of each file in a folder in the order of their names.
fn read_corpus(path: &Path) -> Result<Vec<Vec<u8>>> {
    let mut files = vec![path.to_owned()];
    if path.is_dir() {
        let entries = path.read_dir().and_then(|entries| entries.map(|e| Ok(e?.path())).collect());
        files = entries.map_err(|cause| Error::cannot_read(path, cause))?;
        files.retain(|file| file.is_file());
        files.sort();
    }
    if files.is_empty() {
        return Err(Error::Usage(format!("the corpus {} holds no files", path.display())));
    }
    let read =
        |file: &PathBuf| std::fs::read(file).map_err(|cause| Error::cannot_read(file, cause));
    files.iter().map(read).collect()
}

fn progress_bar(cases: Option<u64>) -> ProgressBar {
    let (bar, template) = match cases {
        Some(cases) => (ProgressBar::new(cases), "{bar:30} {pos}/{len} cases, {elapsed}"),
        None => (ProgressBar::no_length(), "{spinner} {pos} cases, {elapsed}"),
    };
    let style = ProgressStyle::with_template(template).expect("the template is well formed");
    let bar = terminal::show(bar.with_style(style));
    bar.enable_steady_tick(Duration::from_millis(250));
    bar
}

/// Shows the run, ends it in time, and saves each finding as it comes.
struct Progress<'a> {
    deadline: Option<Instant>,
    bar: ProgressBar,
    targets: &'a Targets,
    folder: &'a OutputFolder,
    known: Option<&'a KnownFile>,
    started: Instant,
    /// What was last saved.
    report: Mutex<Report>,
}

impl Observer for Progress<'_> {
    fn pace(&self) -> Pace {
        match self.deadline {
            _ if interrupt::requested() => Pace::Abort,
            Some(deadline) if Instant::now() >= deadline => Pace::Finish,
            _ => Pace::Go,
        }
    }

    fn progress(&self, stats: &Stats) {
        self.bar.set_position(stats.cases);
        let mut report = self.report.lock().unwrap_or_else(PoisonError::into_inner);
        let seconds = self.started.elapsed().as_secs_f64();
        if seconds - report.stats.seconds >= CHECKPOINT_SECONDS {
            report.stats = ReportedStats { seconds, ..stats.into() };
            // A folder that cannot be written is reported by the next save that matters.
            let _ = self.folder.save_report(&report);
        }
    }

    fn found(&self, found: &Finding, case: u64, stats: &Stats) -> Result<(), Fault> {
        let mut finding = ReportedFinding::new(found, &Redactor::without_secrets());
        finding.first_seen = Some(FirstSeen { case, seconds: stats.seconds });
        let texts = self.targets.to_hcl(&found.resource_type, "example", &found.case);
        let saved = self.folder.save_scenario(&mut finding, &self.targets.origin, texts);
        finding.known = self.known.and_then(|known| known.list.acceptance(&finding));
        let known = if finding.known.is_some() { ", known" } else { "" };
        terminal::note(format_args!(
            "found {} ({}{known})",
            finding.id,
            wording::headline(&finding).0
        ));
        let mut report = self.report.lock().unwrap_or_else(PoisonError::into_inner);
        report.stats = stats.into();
        report.insert(finding);
        Ok(saved.and_then(|()| self.folder.save_report(&report))?)
    }
}
