//! Runs on a real server, one after another, whose providers and servers are killed at random.
//!
//! The death of a server ends its run. Every other run therefore loses only providers, and must
//! find all that a run finds which is left alone.

use super::{Soak, is_provider, is_running, kill};
use permadiff::internal::Report;
use permadiff_benches::{Fuzzing, Result};
use procfs::process::Stat;
use std::collections::{BTreeSet, HashMap};
use std::process::ExitStatus;
use std::thread::sleep;
use std::time::{Duration, Instant};

const SERVERS: [&str; 4] = ["postgres", "vault", "etcd", "kube-apiserver"];
const CASES: &str = "--cases=3000";

/// What a run has left once it has ended.
struct Ended {
    run: Fuzzing,
    status: ExitStatus,
    report: Report,
    provider_kills: usize,
    server_kills: usize,
    processes: HashMap<i32, Stat>,
}

fn ids(report: &Report) -> BTreeSet<String> {
    report.findings.iter().map(|finding| finding.id.clone()).collect()
}

impl Soak {
    pub(super) fn kill_servers(&mut self, provider: &str) -> Result<()> {
        let mut control = self.launch_on(provider)?;
        while control.status()?.is_none() {
            sleep(Duration::from_secs(1));
        }
        let (expected, seconds) = (ids(&control.report()?), control.launched.elapsed());
        let claim = format!("left alone, a run finds {} in {seconds:.0?}", expected.len());
        self.verdict(!expected.is_empty(), &claim);

        let (began, mut rounds) = (Instant::now(), 0);
        let (mut provider_kills, mut server_kills) = (0, 0);
        while began.elapsed().as_secs_f64() < self.args.minutes * 60.0 {
            let server_dies = (rounds % 2 == 0).then(|| self.draw(seconds.as_secs_f64()));
            let ended = self.disturb(provider, server_dies.transpose()?)?;
            self.judge(provider, &ended, &expected)?;
            rounds += 1;
            provider_kills += ended.provider_kills;
            server_kills += ended.server_kills;
        }
        let claim =
            format!("{rounds} runs lost {provider_kills} providers and {server_kills} servers");
        self.verdict(provider_kills > 0 && server_kills > 0, &claim);
        Ok(())
    }

    fn launch_on(&self, provider: &str) -> Result<Fuzzing> {
        Fuzzing::launch(&self.permadiff, self.args.seed, &["--provider", provider, "--cold", CASES])
    }

    /// Kills one provider after each pause, and the servers once `server_dies` has passed.
    fn disturb(&mut self, provider: &str, server_dies: Option<Duration>) -> Result<Ended> {
        let mut run = self.launch_on(provider)?;
        let (mut provider_kills, mut server_kills, mut processes) = (0, 0, HashMap::new());
        let status = loop {
            self.pause(self.args.pause)?;
            if let Some(status) = run.status()? {
                break status;
            }
            let children = run.children()?;
            let providers = Vec::from_iter(children.iter().filter(|it| is_provider(it)));
            if let Some(victim) = providers.get(self.draws as usize % providers.len().max(1)) {
                provider_kills += kill(victim, provider_kills);
            }
            if server_dies.is_some_and(|after| run.launched.elapsed() >= after) {
                let servers = children.iter().filter(|it| SERVERS.contains(&it.comm.as_str()));
                server_kills += servers.map(|server| kill(server, 0)).sum::<usize>();
            }
            processes.extend(children.into_iter().map(|child| (child.pid, child)));
        };
        Ok(Ended { report: run.report()?, run, status, provider_kills, server_kills, processes })
    }

    fn judge(&mut self, provider: &str, ended: &Ended, expected: &BTreeSet<String>) -> Result<()> {
        let Ended { run, status, report, provider_kills, server_kills, processes } = ended;
        let found = ids(report);
        let mut due = BTreeSet::from_iter(std::iter::from_fn(|| run.next_finding(Duration::ZERO)));
        let is_whole = report.unfinished.is_none();
        if is_whole {
            due.extend(expected.iter().cloned());
        }
        let lost = Vec::from_iter(due.difference(&found));
        let mut invented = Vec::new();
        for id in found.difference(expected) {
            if !self.replays(provider, run, id)? {
                invented.push(id);
            }
        }
        let left =
            processes.values().filter(|it| is_running(it)).count() + run.temporary_files()?;
        let has_ended_well = match status.code() {
            Some(1) => is_whole,
            Some(3) => *server_kills > 0,
            _ => false,
        };
        let claim = format!(
            "{provider_kills} providers and {server_kills} servers killed; {status} {}; {} findings, \
             false {invented:?}, lost {lost:?}; {left} processes and files left",
            report.unfinished.as_deref().and_then(|why| why.lines().next()).unwrap_or("at its end"),
            found.len(),
        );
        self.verdict(has_ended_well && invented.is_empty() && lost.is_empty() && left == 0, &claim);
        Ok(())
    }

    /// Whether the finding's scenario shows what it expects, on a server that is left alone.
    fn replays(&self, provider: &str, run: &Fuzzing, id: &str) -> Result<bool> {
        let out = tempfile::tempdir()?;
        let mut command = self.permadiff.command(&["run", "--provider", provider], out.path());
        Ok(command.arg(run.out().join("findings").join(id)).output()?.status.success())
    }
}
