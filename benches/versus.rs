//! permadiff beside the real `tofu`: the same cases, twin, provider and machine, in one run.

use clap::Parser;
use permadiff::internal::{Program, RunningProvider, Setup, Workspace};
use permadiff_benches::{
    Fuzzing, Permadiff, Reading, Result, SEED, accepted, pinned, short_configuration,
};
use permadiff_ecs::terraform;
use std::time::{Duration, Instant};

/// How many resources share the large configuration.
const BATCH: usize = 200;

/// A FireLens router without a user, a repeated variable, and a variable without a value.
const OPEN_BUGS: [&str; 3] = [
    "converges-user-added-484194",
    "converges-environment-repeated-ba9ae5",
    "converges-environment-incomplete-606253",
];

#[derive(Parser)]
struct Args {
    /// The seconds after which a run counts as warm; the long run lasts ten times as long
    #[arg(long, default_value_t = 20.0)]
    warm: f64,
    /// How often each short measurement is made
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u64).range(1..))]
    repeats: u64,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let permadiff = &Permadiff::find()?;
    let [one, batch, tuned_batch] = tofu_seconds(args.repeats)?;
    let tofu_rate = BATCH as f64 / batch;
    let check = median(args.repeats, |_| check_seconds(permadiff))?;
    let hunts = (1..=args.repeats).map(|seed| hunt_seconds(permadiff, seed));
    let hunt = hunts.collect::<Result<Vec<_>>>()?.into_iter().fold(0.0, f64::max);

    let fuzz = |more: &[&str], times| Window::of(permadiff, more, args.warm, times);
    let real = fuzz(&["--law=converges"], 10.0)?;
    let reference = fuzz(&["--law=converges", "--provider=reference"], 3.0)?;
    let real_all = fuzz(&[], 4.0)?;
    let reference_all = fuzz(&["--provider=reference"], 3.0)?;

    println!("tofu apply and plan: {one:.1} s for one resource, {batch:.1} s for {BATCH}");
    println!("with permadiff's settings for the provider: {tuned_batch:.1} s for {BATCH}");
    let ticks =
        real.gain(|it| it.provider_ticks) / real.gain(|it| it.stats.cases - it.stats.rejected);
    let milliseconds = ticks * 1000.0 / procfs::ticks_per_second() as f64;
    println!("the provider's CPU time for an accepted case: {milliseconds:.1} ms\n");
    println!("| measure | result | ratio | target | met |\n|---|---|---|---|---|");
    let rate = format!("{:.0} cases/s; tofu {tofu_rate:.1}", real.rate());
    row("`--law converges`, warm", &rate, real.rate() / tofu_rate, Target::AtLeast(20.0));
    let (share, busy) = real.cpu();
    let cores = format!("cores {:.0}% busy", busy * 100.0);
    row("the harness's share of CPU time", &cores, share, Target::AtMost(0.15));
    let slowest = format!("{hunt:.1} s, the slowest of {} seeds", args.repeats);
    row("three open bugs, from launch", &slowest, hunt / one, Target::AtMost(1.0));
    row("`check` on one file", &format!("{check:.1} s"), check / one, Target::AtMost(0.4));
    for (laws, reference, real) in
        [("`converges`", &reference, &real), ("all laws", &reference_all, &real_all)]
    {
        let rates = format!("{:.0} cases/s; provider {:.0}", reference.rate(), real.rate());
        let ratio = reference.rate() / real.rate();
        row(&format!("the reference, {laws}"), &rates, ratio, Target::AtLeast(100.0));
    }
    let [short, long] = [&real.start, &real.end].map(|it| it.peak_bytes as f64 / 1e9);
    row("peak memory, against 2 GB", &format!("{long:.2} GB"), long / 2.0, Target::AtMost(1.0));
    let growth = format!("{short:.2} GB, then {long:.2} GB");
    row("peak memory, ten times as long", &growth, long / short, Target::AtMost(1.1));
    Ok(())
}

enum Target {
    AtLeast(f64),
    AtMost(f64),
}

fn row(measure: &str, result: &str, ratio: f64, target: Target) {
    let (target, is_met) = match target {
        Target::AtLeast(least) => (format!("at least {least}"), ratio >= least),
        Target::AtMost(most) => (format!("at most {most}"), ratio <= most),
    };
    let digits = if ratio < 10.0 { 2 } else { 0 };
    let met = if is_met { "yes" } else { "**no**" };
    println!("| {measure} | {result} | {ratio:.digits$} | {target} | {met} |");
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

/// From launch until each of [`OPEN_BUGS`] is explained and saved.
fn hunt_seconds(permadiff: &Permadiff, seed: u64) -> Result<f64> {
    eprintln!("the open bugs, with seed {seed}");
    let run = Fuzzing::launch(permadiff, seed, &["--law=converges", "--time=10m"])?;
    let mut wanted = OPEN_BUGS.to_vec();
    while !wanted.is_empty() {
        let found = run.next_finding(Duration::from_secs(300));
        let found = found.ok_or_else(|| format!("seed {seed} did not give {wanted:?}"))?;
        wanted.retain(|id| *id != found);
    }
    Ok(run.launched.elapsed().as_secs_f64())
}

/// The warm part of a fuzzing run.
struct Window {
    start: Reading,
    end: Reading,
}

impl Window {
    /// From `warm` seconds into the run until it has lasted `times` as long.
    fn of(permadiff: &Permadiff, args: &[&str], warm: f64, times: f64) -> Result<Self> {
        eprintln!("fuzz {}", args.join(" "));
        let mut run = Fuzzing::launch(permadiff, SEED, &[args, &["--time=24h"]].concat())?;
        let start = run.reading_at(warm)?;
        let end = run.reading_at(start.stats.seconds * times)?;
        Ok(Self { start, end })
    }

    /// Accepted cases a second.
    fn rate(&self) -> f64 {
        self.gain(|it| it.stats.cases - it.stats.rejected)
            / (self.end.stats.seconds - self.start.stats.seconds)
    }

    /// The harness's share of the run's CPU time, and the run's share of the machine's.
    fn cpu(&self) -> (f64, f64) {
        let both = self.gain(|it| it.harness_ticks + it.provider_ticks);
        (self.gain(|it| it.harness_ticks) / both, both / self.gain(|it| it.machine_ticks))
    }

    fn gain(&self, count: impl Fn(&Reading) -> u64) -> f64 {
        count(&self.end).saturating_sub(count(&self.start)) as f64
    }
}
