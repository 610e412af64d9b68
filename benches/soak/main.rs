//! A long run whose provider is killed at random, beside a run of the same cases that is left alone.

mod server;

use arbitrary::Unstructured;
use clap::Parser;
use permadiff::internal::{Report, ReportedFinding, ReportedStats};
use permadiff_benches::{Fuzzing, Permadiff, Result};
use permadiff_engine::campaign::ROUND;
use permadiff_engine::generate;
use procfs::process::{Process, Stat};
use rustix::process::{Pid, Signal, kill_process};
use std::collections::HashMap;
use std::process::ExitCode;
use std::thread::sleep;
use std::time::Duration;

/// Within so many more rounds, a run has explained all that it has seen.
const ROUNDS_TO_EXPLAIN: u64 = 4;

/// How much more memory the harness may hold in the last tenth of the run than in the second.
const MEMORY_GROWTH: f64 = 1.1;

#[derive(Parser)]
struct Args {
    /// Soak this provider on its built-in server, which is killed too, instead of ECS on the twin
    #[arg(long, value_name = "NAME@VERSION")]
    server: Option<String>,
    /// How long the provider goes on being killed
    #[arg(long, default_value_t = 30.0)]
    minutes: f64,
    /// The longest pause between two kills, in seconds
    #[arg(long, default_value_t = 10.0)]
    pause: f64,
    /// How many more runs are ended with `kill -9`, each within 20 seconds of its launch
    #[arg(long, default_value_t = 10)]
    harness_kills: u64,
    /// The seed of the cases and of the pauses
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<ExitCode> {
    let args = Args::parse();
    let mut soak = Soak { permadiff: Permadiff::find()?, args, draws: 0, failed: false };
    if let Some(provider) = soak.args.server.clone() {
        soak.kill_servers(&provider)?;
    } else {
        soak.kill_providers()?;
        soak.kill_harnesses()?;
    }
    Ok(if soak.failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

struct Soak {
    permadiff: Permadiff,
    args: Args,
    draws: u64,
    failed: bool,
}

/// What the harness holds at one moment.
#[derive(Clone, Copy, Debug)]
struct Holdings {
    megabytes: u64,
    descriptors: usize,
    threads: u64,
    children: usize,
    temporary_files: usize,
}

type Count = fn(&Holdings) -> u64;

impl Soak {
    fn launch(&self, minutes: f64) -> Result<Fuzzing> {
        let time = format!("--time={:.0}s", minutes * 60.0);
        Fuzzing::launch(&self.permadiff, self.args.seed, &[&time])
    }

    /// A random time of up to `seconds`.
    fn draw(&mut self, seconds: f64) -> Result<Duration> {
        self.draws += 1;
        let draw: u16 =
            Unstructured::new(&generate::bytes(self.args.seed, self.draws)).arbitrary()?;
        Ok(Duration::try_from_secs_f64(seconds * f64::from(draw) / f64::from(u16::MAX))?)
    }

    fn pause(&mut self, seconds: f64) -> Result<()> {
        sleep(self.draw(seconds)?);
        Ok(())
    }

    fn verdict(&mut self, holds: bool, claim: &str) {
        println!("{}  {claim}", if holds { "ok    " } else { "FAILED" });
        self.failed |= !holds;
    }

    fn kill_providers(&mut self) -> Result<()> {
        let minutes = self.args.minutes;
        let (mut victim, mut control) = (self.launch(minutes)?, self.launch(10.0 * minutes)?);
        let (mut started, mut history, mut kills) = (HashMap::new(), Vec::new(), 0);
        let status = loop {
            self.pause(self.args.pause)?;
            if let Some(status) = victim.status()? {
                break status;
            }
            // It may end at this very moment.
            history.extend(holdings(&mut victim).ok());
            for child in victim.children()? {
                if is_provider(&child) {
                    kills += kill(&child, kills);
                }
                started.insert(child.pid, child);
            }
        };
        let killed = victim.report()?;
        while control.report()?.stats.cases <= killed.stats.cases + ROUNDS_TO_EXPLAIN * ROUND as u64
        {
            control.harness()?;
            sleep(Duration::from_secs(1));
        }
        control.stop(Signal::INT)?;

        let ReportedStats { cases, seconds, unreproduced, .. } = killed.stats;
        let claim = format!(
            "{kills} kills in {seconds:.0} s and {cases} cases; {unreproduced} violations did not \
             reproduce; {status}"
        );
        self.verdict(kills > 0 && killed.unfinished.is_none() && status.code() == Some(1), &claim);
        self.compare(&killed, &control.report()?);
        self.weigh(&history)?;
        let left = started.values().filter(|child| is_running(child)).count();
        self.verdict(left == 0, &format!("{left} of {} processes are left", started.len()));
        let files = victim.temporary_files()?;
        self.verdict(files == 0, &format!("{files} temporary files are left"));
        Ok(())
    }

    fn compare(&mut self, killed: &Report, control: &Report) {
        let is_due = |it: &&ReportedFinding| {
            it.first_seen.is_some_and(|seen| seen.case < killed.stats.cases)
        };
        let lacks = |report: &Report, finding: &ReportedFinding| {
            !report.findings.iter().any(|it| it.id == finding.id && it.evidence >= finding.evidence)
        };
        let due: Vec<_> = control.findings.iter().filter(is_due).collect();
        let lost: Vec<_> = due.iter().filter(|it| lacks(killed, it)).map(|it| &it.id).collect();
        let invented = killed.findings.iter().filter(|it| lacks(control, it));
        let invented: Vec<_> = invented.map(|it| &it.id).collect();
        let (count, expected) = (killed.findings.len(), due.len());
        self.verdict(invented.is_empty(), &format!("false among {count} findings: {invented:?}"));
        self.verdict(expected > 0 && lost.is_empty(), &format!("lost of {expected}: {lost:?}"));
    }

    fn weigh(&mut self, history: &[Holdings]) -> Result<()> {
        let tenth = history.len().div_ceil(10).max(1);
        let typical = |part: Option<&[Holdings]>| {
            let mut part = part.ok_or("the run was too short to weigh")?.to_vec();
            part.sort_by_key(|it| it.megabytes);
            Result::<_>::Ok(part[part.len() / 2])
        };
        let early = typical(history.get(tenth..2 * tenth))?.megabytes;
        let late = typical(history.rchunks(tenth).next())?.megabytes;
        let is_flat = late as f64 <= early as f64 * MEMORY_GROWTH;
        self.verdict(is_flat, &format!("the harness holds {early} MB early, {late} MB late"));
        // A leak raises even the least that is held, whatever a restart or a busy moment adds.
        let counts: [(&str, Count); 4] = [
            ("descriptors", |it| it.descriptors as u64),
            ("threads", |it| it.threads),
            ("child processes", |it| it.children as u64),
            ("temporary files", |it| it.temporary_files as u64),
        ];
        for (name, count) in counts {
            let most_early = history.iter().take(2 * tenth).map(count).max();
            let least_late = history.iter().rev().take(tenth).map(count).min();
            let [early, late] = [most_early, least_late].map(Option::unwrap_or_default);
            self.verdict(late <= early, &format!("{name}: at most {early} early, {late} late"));
        }
        Ok(())
    }

    fn kill_harnesses(&mut self) -> Result<()> {
        for _ in 0..self.args.harness_kills {
            let mut run = self.launch(10.0)?;
            sleep(Duration::from_millis(200));
            self.pause(20.0)?;
            let (children, age) = (run.children()?, run.launched.elapsed());
            run.stop(Signal::KILL)?;
            let announced: Vec<_> =
                std::iter::from_fn(|| run.next_finding(Duration::from_secs(5))).collect();
            sleep(Duration::from_secs(2));

            let merged = tempfile::tempdir()?;
            let mut report = self.permadiff.command(&["report", "--json"], merged.path());
            let opened = serde_json::from_slice::<Report>(&report.arg(run.out()).output()?.stdout);
            let has = |report: &Report, id| report.findings.iter().any(|it| it.id == id);
            let is_whole = opened.is_ok_and(|report| {
                report.unfinished.is_some() && announced.iter().all(|id| has(&report, id.clone()))
            });
            let is_clean = !children.iter().any(is_running) && run.temporary_files()? == 0;
            let found = announced.len();
            let claim = format!("kill -9 at {age:.1?}: {found} findings open, and nothing is left");
            self.verdict(is_whole && is_clean, &claim);
        }
        Ok(())
    }
}

fn holdings(run: &mut Fuzzing) -> Result<Holdings> {
    let harness = run.harness()?;
    let status = harness.status()?;
    Ok(Holdings {
        megabytes: status.vmrss.unwrap_or_default() / 1000,
        descriptors: harness.fd_count()?,
        threads: status.threads,
        children: run.children()?.len(),
        temporary_files: run.temporary_files()?,
    })
}

fn is_provider(process: &Stat) -> bool {
    process.comm.starts_with("terraform-provi")
}

/// Sends SIGKILL and SIGTERM in turn, and counts 1 if the process was still there.
fn kill(process: &Stat, turn: usize) -> usize {
    let signal = [Signal::KILL, Signal::TERM][turn % 2];
    usize::from(Pid::from_raw(process.pid).is_some_and(|pid| kill_process(pid, signal).is_ok()))
}

/// An orphan stays a zombie where nothing reaps it, and its pid may pass to another process.
fn is_running(earlier: &Stat) -> bool {
    let now = Process::new(earlier.pid).and_then(|process| process.stat());
    now.is_ok_and(|now| now.starttime == earlier.starttime && now.state != 'Z')
}
