//! Runs scenarios, on providers and backends that are started once and shared.

mod cli_engine;
mod deployment;
mod direct_engine;
mod explain;
mod folder;
mod job;
mod observe;
mod outcome;
mod rig;
mod shrink;
mod stage;

pub use folder::{Scenario, discover};
pub use job::{Engine, Job, Overrides};
pub use outcome::{Outcome, Status};

use crate::backend::Launch;
use crate::error::{Error, Result};
use crate::interrupt;
use crate::providers::Source;
use crate::report::OutputFolder;
use crate::tofu::Program;
use permadiff_core::finding::Acceptance;
use permadiff_core::lab::{Fault, Ground};
use permadiff_core::law::Law;
use permadiff_core::scenario::{Conditions, Surprise};
use rig::Rigs;
use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// What holds for every run of a [`Runner`].
#[derive(Clone, Debug)]
pub struct Settings {
    /// The one source to take providers from.
    pub source: Option<Source>,
    /// How backends are started.
    pub launch: Launch,
    /// How long one call of a provider may take.
    pub call_timeout: Duration,
    /// Laws to check besides each scenario's own.
    pub laws: Vec<Law>,
    /// Whether advisory and unsure findings must be expected too.
    pub strict: bool,
    /// Where to write each finding's smallest scenario, if findings are to be shrunk.
    pub shrink_into: Option<OutputFolder>,
}

/// Runs jobs, from any number of threads.
pub struct Runner {
    settings: Settings,
    rigs: Rigs,
    /// The Docker engine is one for all jobs, and names on it would collide.
    docker: Mutex<()>,
    program: Option<Program>,
}

impl Runner {
    /// A runner that has started nothing yet.
    pub fn new(settings: Settings) -> Self {
        Self { settings, rigs: Rigs::default(), docker: Mutex::default(), program: None }
    }

    /// Has the engine `cli` use `program`, in place of the one on PATH.
    pub fn using(self, program: Program) -> Self {
        Self { program: Some(program), ..self }
    }

    /// Runs `job`. Jobs that share a provider should come together: see [`Job::locality`].
    pub fn run(&self, job: &Job) -> Outcome {
        let (start, mut outcome) = (Instant::now(), Outcome::pending(job));
        outcome.reason = job.obstacle();
        if outcome.reason.is_none()
            && let Err(error) = self.fill_in(job, &mut outcome)
        {
            outcome.fail(&error);
        }
        outcome.seconds = start.elapsed().as_secs_f64();
        outcome
    }

    fn fill_in(&self, job: &Job, outcome: &mut Outcome) -> Result<()> {
        let (scenario, manifest) = (&*job.scenario, &job.scenario.manifest);
        let find = || self.program.clone().map_or_else(Program::find, Ok);
        let program = (job.engine == Engine::Cli).then(find).transpose()?;
        if program.is_none() {
            scenario.configurations().try_for_each(|each| direct_engine::vet(each, scenario))?;
        }
        let stage = self.rigs.stage(job, &self.settings)?;
        let _turn = manifest.docker.then(|| self.docker.lock());
        if interrupt::received() {
            return Err(Error::Environment(Fault::Interrupted.to_string()));
        }
        // What is made on a real system must be destroyed, even if the user asks to stop.
        let _finishing = (manifest.docker || stage.ground == Ground::Aws).then(interrupt::defer);

        let mut laws = BTreeSet::from([Law::Converges, Law::Survives]);
        laws.extend(Law::ALL.iter().filter(|law| law.needs_edit() && scenario.edit.is_some()));
        laws.extend(manifest.named_laws().iter().chain(&self.settings.laws));
        let play = observe::Play { stage: &stage, scenario, program: program.as_ref() };
        let seen = play.observe(&scenario.main, scenario.edit.as_ref(), &laws, true)?;
        // Refusing an input is one way to survive it.
        if let Some(reason) = seen.refusal.as_ref()
            && !manifest.named_laws().contains(&Law::Survives)
        {
            return Err(Error::Usage(reason.clone()));
        }
        outcome.refusal = seen.refusal;
        outcome.notes = seen.notes;
        outcome.checked = seen.checked;

        let findings =
            seen.breaches.iter().map(|breach| explain::finding(&stage, scenario, breach));
        outcome.findings = findings.collect::<Result<_>>()?;
        let (backend, planner) = (job.backend.clone(), job.planner);
        let run = Conditions { version: stage.origin.version.clone(), backend, planner };
        outcome.conclude(manifest.surprises(&run, &outcome.findings, self.settings.strict));

        if let Some(out) = &self.settings.shrink_into {
            let mut small = Vec::new();
            for (breach, finding) in seen.breaches.iter().zip(&outcome.findings) {
                small.extend(shrink::save_smallest(&play, breach, finding, out)?);
            }
            outcome.findings = small;
        }
        for finding in &mut outcome.findings {
            let surprises = manifest.surprises(&run, std::slice::from_ref(finding), true);
            if !surprises.iter().any(|it| matches!(it, Surprise::Unexpected { .. })) {
                let reason = format!("expected by the scenario {}", outcome.scenario);
                finding.known = Some(Acceptance { reason, link: manifest.source.clone() });
            }
        }
        let findings = std::mem::take(&mut outcome.findings).into_iter();
        outcome.findings = findings.map(|finding| explain::masked(&stage, finding)).collect();
        Ok(())
    }
}
