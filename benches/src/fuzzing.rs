//! A run of `permadiff fuzz`, watched from outside.

use crate::{Permadiff, Result};
use permadiff::internal::{REPORT_JSON, Report, ReportedStats};
use procfs::process::{Process, Stat};
use procfs::{CurrentSI, KernelStats};
use rustix::process::{Pid, Signal, kill_process};
use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant, SystemTime};
use tempfile::TempDir;

const POLL: Duration = Duration::from_millis(50);

/// A run with folders of its own. Dropping it kills it.
pub struct Fuzzing {
    child: Child,
    folder: TempDir,
    /// The lines of its standard error.
    notes: Receiver<String>,
    /// When the report that was read last had been saved.
    last_read: Option<SystemTime>,
    /// When it was launched.
    pub launched: Instant,
}

/// What a run had done and used when it saved its report. Times are in clock ticks.
pub struct Reading {
    /// What it had done.
    pub stats: ReportedStats,
    /// The findings that it had replayed and saved, less the unsure ones.
    pub findings: usize,
    /// How many groups they are in.
    pub groups: usize,
    /// The CPU time of the harness, which holds the twin.
    pub harness_ticks: u64,
    /// The CPU time of its providers.
    pub provider_ticks: u64,
    /// The time that the machine's cores have had, idle or not.
    pub machine_ticks: u64,
    /// The part of that in which they were not idle.
    pub busy_ticks: u64,
    /// The most memory that the harness has had resident.
    pub harness_peak_bytes: u64,
    /// The same, plus the most of each live provider.
    pub peak_bytes: u64,
}

impl Fuzzing {
    /// Launches `permadiff fuzz ARGS` with `seed`.
    pub fn launch(permadiff: &Permadiff, seed: u64, args: &[&str]) -> Result<Self> {
        let folder = TempDir::new()?;
        let temporary = folder.path().join("tmp");
        std::fs::create_dir(&temporary)?;
        let seed = seed.to_string();
        let args = [&["fuzz", "--seed", &seed], args].concat();
        let mut command = permadiff.command(&args, &folder.path().join("out"));
        command.env("TMPDIR", temporary).stdout(Stdio::null()).stderr(Stdio::piped());
        let launched = Instant::now();
        let mut child = command.spawn()?;
        let lines = BufReader::new(child.stderr.take().ok_or("no standard error")?).lines();
        let (sender, notes) = mpsc::channel();
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|it| sender.send(it)));
        Ok(Self { child, folder, notes, last_read: None, launched })
    }

    /// Its output folder.
    pub fn out(&self) -> PathBuf {
        self.folder.path().join("out")
    }

    /// How many files and folders it has in its temporary folder.
    pub fn temporary_files(&self) -> Result<usize> {
        Ok(self.folder.path().join("tmp").read_dir()?.count())
    }

    /// The report that it saved last.
    pub fn report(&self) -> Result<Report> {
        Ok(Report::load(&self.out().join(REPORT_JSON))?)
    }

    /// The id of the next finding that it announces; `None` once it has ended, or after `limit`.
    pub fn next_finding(&self, limit: Duration) -> Option<String> {
        let mut notes = std::iter::from_fn(|| self.notes.recv_timeout(limit).ok());
        notes.find_map(|note| Some(note.strip_prefix("found ")?.split(' ').next()?.to_owned()))
    }

    /// Its exit status, if it has ended.
    pub fn status(&mut self) -> Result<Option<ExitStatus>> {
        Ok(self.child.try_wait()?)
    }

    /// The harness's process, which must still be running.
    pub fn harness(&mut self) -> Result<Process> {
        if let Some(status) = self.status()? {
            let last = self.notes.iter().last().unwrap_or_default();
            return Err(format!("permadiff fuzz ended by itself ({status}): {last}").into());
        }
        Ok(Process::new(self.child.id().cast_signed())?)
    }

    /// Each process that the harness has started and not reaped.
    pub fn children(&self) -> Result<Vec<Stat>> {
        let all = procfs::process::all_processes()?.flatten().flat_map(|process| process.stat());
        Ok(all.filter(|stat| stat.ppid == self.child.id().cast_signed()).collect())
    }

    /// Waits for a report that has not been read yet.
    pub fn next_report(&mut self) -> Result<Report> {
        let file = self.out().join(REPORT_JSON);
        loop {
            self.harness()?;
            let modified = file.metadata().and_then(|it| it.modified()).ok();
            if modified != std::mem::replace(&mut self.last_read, modified) {
                return self.report();
            }
            std::thread::sleep(POLL);
        }
    }

    /// Waits for a report that is saved at least `seconds` into the fuzzing.
    pub fn reading_at(&mut self, seconds: f64) -> Result<Reading> {
        loop {
            let report = self.next_report()?;
            if report.stats.seconds >= seconds {
                let harness = self.harness()?;
                return self.read(&harness, report);
            }
        }
    }

    fn read(&self, harness: &Process, report: Report) -> Result<Reading> {
        let (own, children) = (harness.stat()?, self.children()?);
        let living: u64 = children.iter().map(|child| child.utime + child.stime).sum();
        let peak = |pid| Process::new(pid).ok()?.status().ok()?.vmhwm;
        let all = KernelStats::current()?.total;
        let busy_ticks = all.user
            + all.nice
            + all.system
            + [all.irq, all.softirq].into_iter().flatten().sum::<u64>();
        let findings = Vec::from_iter(report.findings.iter().filter(|it| it.is_firm()));
        Ok(Reading {
            findings: findings.len(),
            groups: HashSet::<_>::from_iter(findings.iter().map(|it| &it.group)).len(),
            stats: report.stats,
            busy_ticks,
            harness_peak_bytes: peak(own.pid).unwrap_or(0) * 1024,
            harness_ticks: own.utime + own.stime,
            provider_ticks: living + (own.cutime + own.cstime).unsigned_abs(),
            machine_ticks: busy_ticks
                + all.idle
                + [all.iowait, all.steal].into_iter().flatten().sum::<u64>(),
            peak_bytes: children.iter().chain([&own]).filter_map(|it| peak(it.pid)).sum::<u64>()
                * 1024,
        })
    }

    /// Sends the harness `signal`, and waits for its end.
    pub fn stop(&mut self, signal: Signal) -> Result<()> {
        self.harness()?;
        kill_process(Pid::from_child(&self.child), signal)?;
        self.child.wait()?;
        Ok(())
    }
}

impl Drop for Fuzzing {
    fn drop(&mut self) {
        // Both fail only where it has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
