//! permadiff beside the real `tofu` on each built-in server: the same cases, server and machine.

use clap::Parser;
use permadiff::internal::{
    BackendChoice, Choice, Program, ProviderChoice, ProviderLanes, RunningProvider, Setting, Setup,
    Workspace, built_in_hints,
};
use permadiff_backends::{Launch, Server};
use permadiff_benches::{Fuzzing, Permadiff, Result, SEED};
use permadiff_engine::campaign::{Pace, Stats};
use permadiff_engine::case::Case;
use permadiff_engine::explore::{Blame, Exploration, Lanes, Learned, Observer, Share};
use permadiff_engine::finding::Finding;
use permadiff_engine::hints::Hints;
use permadiff_engine::laws::Trial;
use permadiff_engine::{Fault, reference};
use procfs::{CurrentSI, KernelStats};
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// How many resources share tofu's configuration.
const BATCH: usize = 200;
/// So many generated cases give the configurations to choose from.
const SEARCHED: u64 = 400;
const LANES_PER_CORE: usize = 4;

#[derive(Parser)]
struct Args {
    #[arg(default_values = ["kubernetes@3.1.0", "postgresql@1.26.0", "vault@5.9.0"])]
    providers: Vec<String>,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

/// A resource's type and its configuration.
type Resource = (String, Value);

fn main() -> Result<()> {
    let (args, permadiff, program) = (Args::parse(), Permadiff::find()?, Program::find()?);
    println!(
        "| provider | permadiff, cases/s | tofu, cases/s | ratio (target 10) | CPU time: harness, \
         provider and server | first finding (target 30 s) |\n|---|---|---|---|---|---|"
    );
    for provider in &args.providers {
        let Comparison { ours, tofu, harness_share, busy } = compare(provider, &program)?;
        let first = first_finding_seconds(&permadiff, provider)?;
        println!(
            "| {provider} | {ours:.0} | {tofu:.1} | {:.1} | {:.0}%, {:.0}% | {first:.1} s |",
            ours / tofu,
            harness_share * 100.0,
            (busy - harness_share) * 100.0,
        );
    }
    Ok(())
}

struct Comparison {
    /// Cases a second.
    ours: f64,
    tofu: f64,
    /// Of the machine's time while permadiff ran: the harness's part, and that of all processes.
    harness_share: f64,
    busy: f64,
}

fn compare(provider: &str, program: &Program) -> Result<Comparison> {
    let name = provider.split('@').next().unwrap_or(provider);
    let server = Server::of_provider(name).ok_or("the provider has no built-in server")?;
    let hints = Arc::new(built_in_hints(name));
    let choice = &Choice {
        name: name.to_owned(),
        call_timeout: Duration::from_secs(10),
        explored_with: Some(Arc::clone(&hints)),
        ..ProviderChoice::Real(provider.parse()?).into()
    };
    let setting = &Setting {
        choice,
        backend: &BackendChoice::Server(server),
        launch: &Launch::default(),
        against: None,
    };
    let count = LANES_PER_CORE * std::thread::available_parallelism()?.get();
    let lanes = &ProviderLanes::start(setting, &[], count)?;
    let resources = batch(lanes, &hints)?;

    let (before, started) = (Ticks::now()?, Instant::now());
    directly(lanes, &resources)?;
    let (ours, after) = (BATCH as f64 / started.elapsed().as_secs_f64(), Ticks::now()?);
    let machine = (after.busy + after.idle - before.busy - before.idle) as f64;
    Ok(Comparison {
        ours,
        tofu: BATCH as f64 / tofu_seconds(program, name, lanes, &resources)?,
        harness_share: (after.harness - before.harness) as f64 / machine,
        busy: (after.busy - before.busy) as f64 / machine,
    })
}

struct Unwatched;

impl Observer for Unwatched {
    fn pace(&self) -> Pace {
        Pace::Go
    }

    fn progress(&self, _: &Stats) {}

    fn found(&self, _: &Finding, _: u64) -> Result<(), Fault> {
        Ok(())
    }
}

/// Generated configurations of each type in turn, under names of their own. Only those count that
/// need no other resource and can stand beside their like, since tofu makes them all at once.
fn batch(lanes: &ProviderLanes, hints: &Hints) -> Result<Vec<Resource>> {
    let exploration = Exploration {
        lanes,
        types: lanes.types(),
        prerequisite_types: &[],
        hints,
        examples: &[],
        learned: &Learned::default(),
        laws: &[],
        seed: SEED,
        share: Share { index: 0, count: 1 },
        most_cases: Some(SEARCHED),
        blame: Blame::Server,
    };
    let explored = exploration.run(&Unwatched);
    if let Some(fault) = explored.fault {
        return Err(fault.into());
    }
    let mut by_type = BTreeMap::<_, Vec<_>>::new();
    for (name, configuration) in explored.learned.accepted() {
        let hints = hints.of(name);
        let has_name = lanes.target(0, name).model.rename(configuration, "a").is_some();
        if has_name
            && hints.is_exclusive != Some(true)
            && reference::in_value(configuration).is_empty()
        {
            by_type.entry(name).or_default().push(configuration);
        }
    }
    let types = by_type.len();
    let one = |(index, (name, all)): (usize, (&&str, &Vec<&Value>))| {
        let configuration = all[index / types % all.len()];
        let named = lanes.target(0, name).model.rename(configuration, &format!("b{index}"));
        Some(((*name).to_owned(), named?))
    };
    let resources = Vec::from_iter(by_type.iter().cycle().enumerate().take(BATCH).filter_map(one));
    if resources.len() < BATCH {
        return Err("too few configurations were accepted".into());
    }
    Ok(resources)
}

/// Creates, reads, plans and destroys each, as a fuzzing run does.
fn directly(lanes: &ProviderLanes, resources: &[Resource]) -> Result<()> {
    let waiting = Mutex::new(resources.iter());
    let next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = |lane| -> Result<()> {
        while let Some((name, configuration)) = next() {
            let mut trial = Trial::open(lanes.target(lane, name), &[])?;
            trial.driver.skip_redundant_calls();
            let applied = trial.driver.create(configuration)?;
            trial.converge(configuration, applied)?;
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads =
            Vec::from_iter((0..lanes.count()).map(|lane| scope.spawn(move || work(lane))));
        threads.into_iter().try_for_each(|it| it.join().map_err(|_| "a lane has panicked")?)
    })
}

/// How long tofu takes to apply and plan them all. It is spared `init` and the destroy.
fn tofu_seconds(
    program: &Program,
    name: &str,
    lanes: &ProviderLanes,
    resources: &[Resource],
) -> Result<f64> {
    let provider = lanes.first().provider().ok_or("no provider")?;
    let (binary, config) = (&provider.installed().binary, provider.configuration());
    let environment = &RunningProvider::untuned_environment();
    let workspace = Workspace::new(program, &Setup { name, binary, config, environment })?;
    let text = |(index, (name, configuration)): (usize, &Resource)| {
        lanes
            .first()
            .generated_hcl(name, &format!("case{index}"), &Case::new(configuration.clone()))
            .0
    };
    workspace.write(&String::from_iter(resources.iter().enumerate().map(text)))?;
    let started = Instant::now();
    workspace.apply()?;
    workspace.printed_plan()?;
    Ok(started.elapsed().as_secs_f64())
}

/// From launch until a finding is saved, with nothing learned before.
fn first_finding_seconds(permadiff: &Permadiff, provider: &str) -> Result<f64> {
    let run = Fuzzing::launch(permadiff, SEED, &["--provider", provider, "--cold", "--time=5m"])?;
    run.next_finding(Duration::from_secs(300)).ok_or("nothing was found")?;
    Ok(run.launched.elapsed().as_secs_f64())
}

/// CPU time so far, in clock ticks.
struct Ticks {
    harness: u64,
    busy: u64,
    idle: u64,
}

impl Ticks {
    fn now() -> Result<Self> {
        let (own, all) =
            (procfs::process::Process::myself()?.stat()?, KernelStats::current()?.total);
        let busy = all.user + all.nice + all.system + all.softirq.unwrap_or(0);
        Ok(Self { harness: own.utime + own.stime, busy, idle: all.idle + all.iowait.unwrap_or(0) })
    }
}
