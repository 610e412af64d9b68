//! `permadiff run`: scenarios against their expectations.

use super::options;
use crate::backend::Spec;
use crate::error::{Error, Exit, Result};
use crate::report::{OutputFolder, Report, STILL_GOING};
use crate::run::{Engine, Job, Outcome, Overrides, Runner, Scenario, Settings, Status, discover};
use crate::{interrupt, terminal};
use permadiff_core::law::Law;
use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Instant;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Scenario folders, or folders that hold them
    #[arg(value_name = "SCENARIO_OR_FOLDER", default_value = "scenarios")]
    paths: Vec<PathBuf>,
    /// What plays the part of Terraform
    #[arg(long, value_enum, default_value_t)]
    engine: Engine,
    /// Run on every version, backend and planner that a scenario lists as tested
    #[arg(long, conflicts_with_all = ["provider", "backend", "planner", "without"])]
    tested: bool,
    /// Check this law too, besides those of each scenario
    #[arg(long = "law", value_name = "LAW", value_parser = options::law())]
    laws: Vec<Law>,
    /// Write the smallest scenario that still shows each finding to the output folder
    #[arg(long)]
    shrink: bool,
    /// How many scenarios run at once; most of their time is spent waiting
    #[arg(long, value_name = "N", default_value = "8")]
    jobs: NonZeroUsize,
    #[command(flatten)]
    known: options::Known,
    #[command(flatten)]
    subject: options::Subject,
    #[command(flatten)]
    output: options::Output,
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    let start = Instant::now();
    let (jobs, mut outcomes) = args.jobs()?;
    let backends: Vec<Spec> = jobs.iter().filter_map(|job| job.backend.parse().ok()).collect();
    args.subject.backend.launch.check(&Vec::from_iter(&backends))?;
    let known = args.known.load()?;
    let out = OutputFolder::create(&args.output.out)?;
    let strict = args.output.strict;
    let checkpoint = |outcomes: &[Outcome]| {
        let unfinished = Some(STILL_GOING.into());
        out.save_report(&Report { strict, unfinished, ..report_of(outcomes.to_vec(), start) })
    };
    checkpoint(&outcomes)?;
    let runner = Runner::new(Settings {
        source: args.subject.source,
        launch: args.subject.backend.launch.clone(),
        call_timeout: args.subject.call_timeout,
        laws: args.laws.clone(),
        strict: args.output.strict,
        shrink_into: args.shrink.then(|| out.clone()),
    });
    let show = |outcome: &Outcome| match args.output.json {
        true => {
            terminal::note(outcome);
            Ok(())
        }
        false => terminal::print(outcome),
    };
    outcomes.iter().try_for_each(show)?;

    let (next, (sender, receiver)) = (AtomicUsize::new(0), mpsc::channel());
    std::thread::scope(|scope| {
        for sender in vec![sender; args.jobs.get().min(jobs.len())] {
            let take = || {
                jobs.get(next.fetch_add(1, Ordering::Relaxed)).filter(|_| !interrupt::received())
            };
            let runner = &runner;
            scope.spawn(move || {
                std::iter::from_fn(take).try_for_each(|job| sender.send(runner.run(job)).ok())
            });
        }
        receiver.into_iter().try_for_each(|mut outcome: Outcome| {
            known.iter().for_each(|known| outcome.accept(&known.list));
            show(&outcome)?;
            outcomes.push(outcome);
            checkpoint(&outcomes)
        })
    })?;

    let report = Report { strict, ..report_of(outcomes, start) };
    out.save_report(&report)?;
    match args.output.json {
        true => report.print(true)?,
        false => terminal::print(format_args!("\n{}", summary(&report)))?,
    }
    let exit = report.scenarios.iter().map(|outcome| outcome.status.exit()).max();
    let silent = args.laws.iter().find(|law| !report.stats.checked.contains_key(law));
    match (report.unfinished, exit.unwrap_or(Exit::Clean), silent) {
        (Some(why), ..) => Err(Error::Environment(why)),
        (_, Exit::Clean, _) if report.stats.cases == 0 => {
            Err(Error::Environment("no scenario was run".to_owned()))
        }
        (_, Exit::Clean, Some(law)) => {
            Err(Error::Environment(format!("the law `{law}` checked no scenario")))
        }
        (_, exit, _) => Ok(exit),
    }
}

impl Args {
    /// The jobs in the order in which to run them, and the outcomes of the malformed scenarios.
    fn jobs(&self) -> Result<(Vec<Job>, Vec<Outcome>)> {
        let overrides = Overrides {
            subject: self.subject.provider.clone(),
            without: self.subject.without.iter().map(|rule| rule.id.to_owned()).collect(),
            backend: self.subject.backend.backend.as_ref().map(ToString::to_string),
            planner: self.subject.planner,
            engine: self.engine,
        };
        let mut folders = BTreeSet::new();
        for path in &self.paths {
            let found = discover(path)?;
            if found.is_empty() {
                let cause = "a scenario is a folder with main.tf and scenario.toml";
                return Err(Error::Usage(format!("{} holds no scenario: {cause}", path.display())));
            }
            folders.extend(found);
        }
        let (mut jobs, mut malformed) = (Vec::new(), Vec::new());
        for folder in folders {
            let own =
                Scenario::load(&folder).map(Arc::new).and_then(|scenario| match self.tested {
                    true => Job::tested(&scenario, self.engine),
                    false => Job::usual(&scenario, &overrides).map(|job| vec![job]),
                });
            match own {
                Ok(own) => jobs.extend(own),
                Err(error) => malformed.push(Outcome::unreadable(&folder, &error)),
            }
        }
        jobs.sort_by_cached_key(Job::locality);
        Ok((jobs, malformed))
    }
}

fn report_of(mut outcomes: Vec<Outcome>, start: Instant) -> Report {
    outcomes.sort_by_cached_key(|it| {
        (it.scenario.clone(), it.provider.clone(), it.backend.clone(), it.planner)
    });
    let judged: Vec<_> =
        outcomes.iter().filter(|it| matches!(it.status, Status::Met | Status::Unmet)).collect();
    let all = |name: fn(&Outcome) -> &str| {
        Vec::from_iter(judged.iter().map(|it| name(it)).collect::<BTreeSet<_>>()).join(", ")
    };
    let mut report = Report::new(all(|it| &it.provider), all(|it| &it.backend));
    for outcome in judged {
        report.stats.cases += 1;
        report.stats.rejected += u64::from(outcome.refusal.is_some());
        for &law in &outcome.checked {
            *report.stats.checked.entry(law).or_default() += 1;
        }
        outcome.findings.iter().for_each(|finding| report.absorb(finding.clone()));
    }
    report.stats.seconds = start.elapsed().as_secs_f64();
    report.unfinished = interrupt::received().then(|| "interrupted".to_owned());
    report.scenarios = outcomes;
    report
}

fn summary(report: &Report) -> String {
    let kinds = [
        (Status::Met, "as expected"),
        (Status::Unmet, "unmet"),
        (Status::Invalid, "invalid"),
        (Status::Failed, "failed"),
        (Status::Skipped, "skipped"),
    ];
    let counts = kinds.into_iter().filter_map(|(status, words)| {
        let count = report.scenarios.iter().filter(|outcome| outcome.status == status).count();
        (count > 0).then(|| format!("{count} {words}"))
    });
    format!("{} in {:.1} s", counts.collect::<Vec<_>>().join(", "), report.stats.seconds)
}
