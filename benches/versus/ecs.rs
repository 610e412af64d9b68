//! Task definitions: the rate of cases, and the time to the known findings, beside tofu.

use crate::table::{self, Target, row};
use crate::window::Window;
use permadiff::internal::{Program, RunningProvider, Setup, Workspace};
use permadiff_benches::{
    Fuzzing, Permadiff, Reading, Result, SEED, accepted, pinned, short_configuration,
};
use permadiff_ecs::terraform;
use std::time::{Duration, Instant};

/// How many resources share the large configuration.
const BATCH: usize = 200;

/// After so many cases the sweep is over, and all are drawn at random as tofu's are.
const PAST_SWEEP: u64 = 2000;

const LONGEST_HUNT: Duration = Duration::from_secs(300);

pub fn measure(permadiff: &Permadiff, warm: f64, repeats: u64) -> Result<()> {
    let [one, batch, tuned_batch] = tofu_seconds(repeats)?;
    let tofu_rate = BATCH as f64 / batch;
    let check = median(repeats, |_| check_seconds(permadiff))?;
    let wanted = known_ids()?;
    let hunts = (1..=repeats).map(|seed| hunt_seconds(permadiff, seed, &wanted));
    let hunts = hunts.collect::<Result<Vec<_>>>()?;

    let [short, start, end] = &readings(permadiff, &["--law=converges"], warm, 10.0)?;
    let real = Window { start, end };
    let rate_of = |args: &[&str], warm, times| {
        readings(permadiff, args, warm, times)
            .map(|[_, start, end]| Window { start: &start, end: &end }.rate())
    };
    let reference = rate_of(&["--law=converges", "--provider=reference"], warm / 2.0, 2.0)?;
    let real_all = rate_of(&[], warm, 2.0)?;
    let reference_all = rate_of(&["--provider=reference"], warm / 2.0, 2.0)?;

    println!("tofu apply and plan: {one:.1} s for one resource, {batch:.1} s for {BATCH}");
    println!("with permadiff's settings for the provider: {tuned_batch:.1} s for {BATCH}");
    let ticks = real.gain(|it| it.provider_ticks) / real.accepted();
    let milliseconds = ticks * 1000.0 / procfs::ticks_per_second() as f64;
    println!("the provider's CPU time for an accepted case: {milliseconds:.1} ms");
    table::begin();
    let rate = format!("{:.0} cases/s; tofu {tofu_rate:.1}", real.rate());
    row("`--law converges`, warm", &rate, real.rate() / tofu_rate, Target::AtLeast(25.0));
    let cores = format!("cores {:.0}% busy", real.busy() * 100.0);
    row("the harness's share of CPU time", &cores, real.harness_share(), Target::AtMost(0.15));
    let each = Vec::from_iter(hunts.iter().map(|seconds| format!("{seconds:.1} s"))).join(", ");
    let slowest = hunts.into_iter().fold(0.0, f64::max);
    row(
        &format!("all {} known findings, from launch", wanted.len()),
        &each,
        slowest / one,
        Target::AtMost(0.5),
    );
    row("`check` on one file", &format!("{check:.1} s"), check / one, Target::AtMost(0.4));
    for (laws, reference, real) in
        [("`converges`", reference, real.rate()), ("all laws", reference_all, real_all)]
    {
        let rates = format!("{reference:.0} cases/s; provider {real:.0}");
        row(&format!("the reference, {laws}"), &rates, reference / real, Target::AtLeast(100.0));
    }
    let [short, long] = [short, end].map(|it| it.peak_bytes as f64 / 1e9);
    row("peak memory, against 2 GB", &format!("{long:.2} GB"), long / 2.0, Target::AtMost(1.0));
    let growth = format!("{short:.2} GB, then {long:.2} GB");
    row("peak memory, ten times as long", &growth, long / short, Target::AtMost(1.1));
    Ok(())
}

fn median(repeats: u64, measure: impl FnMut(u64) -> Result<f64>) -> Result<f64> {
    let mut results: Vec<f64> = (0..repeats).map(measure).collect::<Result<_>>()?;
    results.sort_by(f64::total_cmp);
    Ok(results[results.len() / 2])
}

/// How long tofu takes to apply and plan the first accepted case, and the first [`BATCH`]; and the
/// latter again with the quiet logs and lazy collector that permadiff gives its provider.
///
/// It is spared `init` and the checksum of the provider.
fn tofu_seconds(repeats: u64) -> Result<[f64; 3]> {
    let program = Program::find()?;
    let targets = pinned()?;
    let mut resources = Vec::new();
    for (index, mut task) in accepted(&targets, BATCH)?.into_iter().enumerate() {
        let name = format!("case{index}");
        task["family"] = name.as_str().into();
        resources.push(terraform::to_hcl(&name, &task));
    }
    let provider = targets.provider().ok_or("no provider")?;
    let (binary, config) = (&provider.installed().binary, &short_configuration(provider));
    let time = |resources: &[String], environment| {
        let setup = Setup { name: "aws", binary, config, environment };
        eprintln!("{} with {} resources", program.name(), resources.len());
        let workspace = Workspace::new(&program, &setup)?;
        workspace.write(&resources.concat())?;
        let started = Instant::now();
        workspace.apply()?;
        workspace.printed_plan()?;
        Ok(started.elapsed().as_secs_f64())
    };
    let (plain, tuned) = (RunningProvider::untuned_environment(), RunningProvider::environment());
    let of = |resources, environment| median(repeats, |_| time(resources, environment));
    Ok([of(&resources[..1], &plain)?, of(&resources, &plain)?, time(&resources, &tuned)?])
}

fn check_seconds(permadiff: &Permadiff) -> Result<f64> {
    eprintln!("check");
    let out = tempfile::tempdir()?;
    let started = Instant::now();
    let output = permadiff.command(&["check", "examples/task.json"], out.path()).output()?;
    if output.status.code() != Some(1) {
        return Err(format!("check found nothing: {output:?}").into());
    }
    Ok(started.elapsed().as_secs_f64())
}

/// The ids in the project's known list, but for the unsure ones.
fn known_ids() -> Result<Vec<String>> {
    let list: toml::Table = include_str!("../../reports/known.toml").parse()?;
    let entries = list.values().filter_map(toml::Value::as_array).flatten();
    let sure = entries.filter(|entry| entry["evidence"].as_str() != Some("unsure"));
    let ids = Vec::from_iter(sure.filter_map(|entry| entry["id"].as_str().map(str::to_owned)));
    if ids.is_empty() { Err("the known list has no entries".into()) } else { Ok(ids) }
}

/// From the launch of a default run until each of `wanted` is saved, and is not unsure.
fn hunt_seconds(permadiff: &Permadiff, seed: u64, wanted: &[String]) -> Result<f64> {
    eprintln!("the known findings, with seed {seed}");
    let mut run = Fuzzing::launch(permadiff, seed, &[])?;
    let mut missing = wanted.to_vec();
    while !missing.is_empty() {
        let report = run.next_report()?;
        let is_saved = |id: &String| {
            report.findings.iter().any(|it| it.id == *id && it.open_questions.is_empty())
        };
        missing.retain(|id| !is_saved(id));
        if run.launched.elapsed() > LONGEST_HUNT {
            return Err(format!("seed {seed} did not give {missing:?}").into());
        }
    }
    Ok(run.launched.elapsed().as_secs_f64())
}

/// A run after `warm` seconds, once it is also past the sweep, and when it has lasted `times` as
/// long as `warm` and at least `warm` more.
fn readings(permadiff: &Permadiff, args: &[&str], warm: f64, times: f64) -> Result<[Reading; 3]> {
    eprintln!("fuzz {}", args.join(" "));
    let mut run = Fuzzing::launch(permadiff, SEED, &[args, &["--time=24h"]].concat())?;
    let short = run.reading_at(warm)?;
    let mut start = run.reading_at(0.0)?;
    while start.stats.cases < PAST_SWEEP {
        start = run.reading_at(0.0)?;
    }
    let end = run.reading_at((short.stats.seconds * times).max(start.stats.seconds + warm))?;
    Ok([short, start, end])
}
