//! Shows a fuzzing run, ends it in time, and saves each finding as it comes.

use super::Args;
use crate::format::manifest::Origin;
use crate::format::{FirstSeen, Report, ReportedFinding, ReportedStats};
use crate::report::{KnownFile, OutputFolder, STILL_GOING, wording};
use indicatif::{ProgressBar, ProgressStyle};
use permadiff_common::{Exit, Result, interrupt, terminal};
use permadiff_engine::Fault;
use permadiff_engine::campaign::{Pace, Stats};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How stale the counts and the pages in the folder of a killed run may be.
const CHECKPOINT: Duration = Duration::from_secs(10);

pub(super) struct Record<'a> {
    deadline: Option<Instant>,
    pub(super) bar: ProgressBar,
    folder: &'a OutputFolder,
    known: Option<&'a KnownFile>,
    prints_json: bool,
    started: Instant,
    last_checkpoint: Mutex<Instant>,
    /// What was last saved.
    report: Mutex<Report>,
}

impl<'a> Record<'a> {
    pub(super) fn begin(
        args: &Args,
        report: Report,
        cases: Option<u64>,
        folder: &'a OutputFolder,
        known: Option<&'a KnownFile>,
    ) -> Result<Self> {
        let unfinished = Some(STILL_GOING.into());
        let report = Report { shard: args.shard, strict: args.output.strict, unfinished, ..report };
        folder.save_report(&report)?;
        let from = report.seed.map_or("from the corpus".into(), |seed| format!("with seed {seed}"));
        terminal::note(format_args!("fuzzing {} on {} {from}", report.provider, report.backend));
        Ok(Self {
            deadline: args.time.and_then(|time| Instant::now().checked_add(time)),
            bar: progress_bar(cases),
            folder,
            known,
            prints_json: args.output.json,
            started: Instant::now(),
            last_checkpoint: Mutex::new(Instant::now()),
            report: Mutex::new(report),
        })
    }

    fn report(&self) -> MutexGuard<'_, Report> {
        self.report.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn pace(&self) -> Pace {
        match self.deadline {
            _ if interrupt::requested() => Pace::Abort,
            Some(deadline) if Instant::now() >= deadline => Pace::Finish,
            _ => Pace::Go,
        }
    }

    fn last_checkpoint(&self) -> MutexGuard<'_, Instant> {
        self.last_checkpoint.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn is_checkpoint_due(&self) -> bool {
        self.last_checkpoint().elapsed() >= CHECKPOINT
    }

    pub(super) fn progress(&self, stats: &Stats) {
        self.bar.set_position(stats.cases);
        if self.is_checkpoint_due() {
            let (mut report, seconds) = (self.report(), self.started.elapsed().as_secs_f64());
            report.stats = ReportedStats { seconds, ..stats.into() };
            // A folder that cannot be written is reported by the next save that matters.
            let _ = self.folder.save_report(&report);
            *self.last_checkpoint() = Instant::now();
        }
    }

    /// Saves `finding`, which came from the case with this index, as a scenario with these `texts`.
    pub(super) fn save(
        &self,
        mut finding: ReportedFinding,
        case: u64,
        stats: Option<&Stats>,
        origin: &Origin,
        texts: (String, Option<String>),
    ) -> Result<()> {
        let mut report = self.report();
        let seconds = stats.map_or_else(|| self.started.elapsed().as_secs_f64(), |it| it.seconds);
        finding.first_seen = Some(FirstSeen { case, seconds });
        let saved = self.folder.save_scenario(&mut finding, origin, texts);
        finding.known = self.known.and_then(|known| known.list.acceptance(&finding));
        if !report.findings.iter().any(|it| it.id == finding.id && it.evidence == finding.evidence)
        {
            let known = if finding.known.is_some() { ", known" } else { "" };
            terminal::note(format_args!(
                "found {} ({}{known})",
                finding.id,
                wording::headline(&finding).0
            ));
        }
        if let Some(stats) = stats {
            report.stats = stats.into();
        }
        report.insert(finding);
        // The pages wait for the next checkpoint, since making them for each finding holds up the run.
        saved.and_then(|()| self.folder.save_json(&report))
    }

    /// The report of all that was saved, with the last counts.
    pub(super) fn end(&self, stats: &Stats) -> Report {
        self.bar.finish_and_clear();
        Report { stats: stats.into(), ..self.report().clone() }
    }

    /// Saves and prints `report`. `fault` is what ended the run early.
    pub(super) fn conclude(&self, mut report: Report, fault: Option<Fault>) -> Result<Exit> {
        let fault =
            fault.map(|fault| if interrupt::requested() { Fault::Interrupted } else { fault });
        report.unfinished = fault.as_ref().map(Fault::to_string);
        if let Some(known) = self.known {
            report.name_unreproduced(&known.list);
        }
        let saved = self.folder.save_report(&report);
        report.print(self.prints_json)?;
        match fault {
            None | Some(Fault::Interrupted) => saved.and_then(|()| report.conclude()),
            Some(fault) => Err(fault.into()),
        }
    }
}

fn progress_bar(cases: Option<u64>) -> ProgressBar {
    let (bar, template) = match cases {
        Some(cases) => (ProgressBar::new(cases), "{bar:30} {pos}/{len} cases, {elapsed}{msg}"),
        None => (ProgressBar::no_length(), "{spinner} {pos} cases, {elapsed}{msg}"),
    };
    let style = ProgressStyle::with_template(template).expect("the template is well formed");
    let bar = terminal::show(bar.with_style(style));
    bar.enable_steady_tick(Duration::from_millis(250));
    bar
}
