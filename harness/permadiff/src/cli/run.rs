//! `permadiff run`: scenarios against their expectations.

mod checkpoint;

use super::options;
use crate::format::{Engine, Outcome, Report, Status};
use crate::report::{OutputFolder, REPORT_JSON, STILL_GOING, common};
use crate::run::{Job, Overrides, Runner, Scenario, Settings, discover};
use permadiff_common::{Error, Exit, Result, interrupt, terminal};
use permadiff_engine::campaign::as_finished;
use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Scenario folders, or folders that hold them
    #[arg(value_name = "SCENARIO_OR_FOLDER", default_value = "scenarios")]
    paths: Vec<PathBuf>,
    /// What plays the part of Terraform [default: direct, or cli for a scenario that needs it]
    #[arg(long, value_enum)]
    engine: Option<Engine>,
    /// Run on every version, backend and planner that a scenario lists as tested
    #[arg(long, conflicts_with_all = ["provider", "backend", "planner", "without"])]
    tested: bool,
    /// Write the smallest scenario that still shows each finding to the output folder
    #[arg(long)]
    shrink: bool,
    /// How many scenarios run at once; most of their time is spent waiting
    #[arg(long, value_name = "N", default_value = "8")]
    jobs: NonZeroUsize,
    #[command(flatten)]
    scenarios: options::Scenarios,
    #[command(flatten)]
    known: options::Known,
    #[command(flatten)]
    under_test: options::UnderTest,
    #[command(flatten)]
    output: options::Output,
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    let start = Instant::now();
    let (jobs, outcomes) = args.jobs()?;
    let settings = args.under_test.settings(&args.scenarios)?;
    let runnable = jobs.iter().filter(|job| job.obstacle(&settings).is_none());
    let backends =
        Vec::from_iter(runnable.filter_map(|job| Some((job, job.backend(&settings).ok()?))));
    let chosen = Vec::from_iter(backends.iter().map(|(_, backend)| backend));
    settings.check(&chosen)?;
    if let Some(spec) = &args.under_test.backend.backend {
        settings.check_named(spec, &chosen)?;
    }
    let warnings: BTreeSet<String> = backends
        .iter()
        .filter_map(|(job, backend)| backend.warning(job.scenario.provider_name()))
        .collect();
    let known = args.known.load()?;
    let out = OutputFolder::claim_for_report(&args.output.out)?;
    let strict = args.output.strict;
    // An earlier run's report stays until this run has judged something.
    let has_earlier = args.output.out.join(REPORT_JSON).exists();
    let save = |report: &Report| {
        if has_earlier && report.stats.cases == 0 { Ok(()) } else { out.save_report(report) }
    };
    let checkpoint = |outcomes: &[Outcome]| {
        let unfinished = Some(STILL_GOING.into());
        save(&Report { strict, unfinished, ..report_of(outcomes.to_vec(), start) })
    };
    checkpoint(&outcomes)?;
    let runner =
        Runner::new(Settings { strict, shrink_into: args.shrink.then(|| out.clone()), ..settings });
    let show = |text: &dyn std::fmt::Display| {
        if args.output.json {
            terminal::note(text);
            return Ok(());
        }
        terminal::print(text)
    };
    warnings.iter().try_for_each(|it| show(&format!("note: {}", terminal::inert(it))))?;
    outcomes.iter().try_for_each(|outcome| show(outcome))?;

    let run = |job: &Job| Ok((!interrupt::requested()).then(|| runner.run(job)));
    let at_once = args.under_test.backend.launch.limit_jobs(args.jobs.get());
    let outcomes = checkpoint::saving(outcomes, checkpoint, |add| {
        as_finished(&jobs, at_once, run, |_, outcome| {
            let Some(mut outcome) = outcome? else { return Ok(()) };
            if let Some(known) = &known {
                outcome.accept(&known.list);
            }
            show(&outcome)?;
            add(outcome)
        })
    })?;

    let report = Report { strict, image: runner.servers(), ..report_of(outcomes, start) };
    save(&report)?;
    if args.output.json {
        report.print(true)?
    } else {
        terminal::print(format_args!("\n{}", summary(&report)))?
    }
    let exit = report.scenarios.iter().map(|outcome| outcome.status.exit()).max();
    let silent = args.scenarios.laws.iter().find(|law| !report.stats.checked.contains_key(law));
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
            provider: self.under_test.provider.clone(),
            without: self.under_test.without.iter().map(|rule| rule.id.to_owned()).collect(),
            backend: self.under_test.backend.backend.as_ref().map(ToString::to_string),
            planner: self.under_test.planner,
            engine: Engine::Direct,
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
            let own = Scenario::load(&folder).map(Arc::new).and_then(|scenario| {
                let engine = self.engine.unwrap_or_else(|| scenario.usual_engine());
                if self.tested {
                    Job::tested(&scenario, engine)
                } else {
                    Job::usual(&scenario, &Overrides { engine, ..overrides.clone() })
                        .map(|job| vec![job])
                }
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
    report.provider_source = common(judged.iter().map(|it| it.provider_source.clone()));
    for outcome in judged {
        report.stats.count_scenario(outcome);
        for finding in &outcome.findings {
            report.absorb(finding.clone());
        }
    }
    report.stats.seconds = start.elapsed().as_secs_f64();
    report.unfinished = interrupt::requested().then(|| "interrupted".to_owned());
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
