//! Runs scenarios, on providers and backends that are started once and shared.

mod cli_engine;
mod deployment;
mod direct_engine;
mod findings;
mod job;
mod lifecycle;
mod same_diff;
mod scenario;
mod secrets;
mod shrink;

pub(crate) use findings::Found;
pub use job::{Job, Overrides};
pub(crate) use lifecycle::{Examined, Run};
pub(crate) use same_diff::{is_same_diff, reproduce};
pub use scenario::{Scenario, discover};

use crate::format::manifest::{Conditions, Manifest, Origin, REFERENCE, Surprise};
use crate::format::{Acceptance, Engine, Outcome, SkippedLaw};
use crate::providers::Source;
use crate::report::OutputFolder;
use crate::targets::{BackendChoice, Pool, ProviderFile, Targets};
use crate::tofu::Program;
use permadiff_backends::{Launch, Spec};
use permadiff_common::{Error, Result, interrupt};
use permadiff_engine::Fault;
use permadiff_engine::law::Law;
use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

#[derive(Clone, Debug)]
pub struct Settings {
    pub source: Option<Source>,
    pub launch: Launch,
    pub provider_file: Option<ProviderFile>,
    pub call_timeout: Duration,
    /// Laws to check besides each scenario's own.
    pub laws: Vec<Law>,
    /// Whether advisory and unsure findings must be expected too.
    pub strict: bool,
    /// Where to write each finding's smallest scenario, if findings are to be shrunk.
    pub shrink_into: Option<OutputFolder>,
}

impl Settings {
    /// Refuses an option that none of `backends` heeds, since the user then expects another.
    pub(crate) fn check(&self, backends: &[&BackendChoice]) -> Result<()> {
        let specs = Vec::from_iter(backends.iter().filter_map(|backend| match backend {
            BackendChoice::Aws(spec, _) => Some(spec),
            _ => None,
        }));
        if self.provider_file.is_some() && !specs.is_empty() && specs.len() == backends.len() {
            let cause =
                "--provider-config is for other providers than AWS's, which takes --backend";
            return Err(Error::Usage(cause.into()));
        }
        self.launch.check(&specs)
    }

    /// The same for `--backend`, which has named `spec`.
    pub(crate) fn check_named(&self, spec: &Spec, backends: &[&BackendChoice]) -> Result<()> {
        let is_built_in = |backend: &&BackendChoice| matches!(backend, BackendChoice::Server(_));
        match (spec, backends.first()) {
            (Spec::Server(_), _) if self.provider_file.is_some() => Err(Error::Usage(format!(
                "--backend {spec} and --provider-config each name a server; give one of them"
            ))),
            (Spec::Server(_), _) | (_, None) => Ok(()),
            (_, Some(first)) if backends.iter().all(is_built_in) => Err(Error::Usage(format!(
                "the backend {spec} serves only the provider aws, not {}",
                first.name()
            ))),
            _ => Ok(()),
        }
    }
}

/// Runs jobs, from any number of threads.
pub struct Runner {
    settings: Settings,
    pool: Pool,
    /// A lock for each server. Scenarios make their resources under the names that they give, so
    /// on one server they take turns, unless they hold only task definitions.
    turns: Mutex<HashMap<String, Arc<Mutex<()>>>>,
    /// The built-in servers that have been used, each with its version.
    servers: Mutex<BTreeSet<String>>,
}

impl Runner {
    pub fn new(settings: Settings) -> Self {
        Self { settings, pool: Pool::default(), turns: Mutex::default(), servers: Mutex::default() }
    }

    /// The built-in servers that the jobs so far have used, each with its version.
    pub(crate) fn servers(&self) -> Option<String> {
        let servers = self.servers.lock().unwrap_or_else(PoisonError::into_inner);
        (!servers.is_empty()).then(|| Vec::from_iter(servers.iter().cloned()).join(", "))
    }

    /// Runs `job`. Jobs that share a provider should come together: see [`Job::locality`].
    pub fn run(&self, job: &Job) -> Outcome {
        let start = Instant::now();
        let mut outcome = Outcome {
            scenario: job.scenario.folder.display().to_string(),
            provider: job.provider.to_string(),
            backend: job.backend_name(&self.settings),
            planner: job.planner,
            engine: job.engine,
            reason: job.obstacle(&self.settings),
            ..Outcome::default()
        };
        if outcome.reason.is_none()
            && let Err(error) = self.fill_in(job, &mut outcome)
        {
            outcome.fail(&error);
        }
        outcome.seconds = start.elapsed().as_secs_f64();
        outcome
    }

    fn fill_in(&self, job: &Job, outcome: &mut Outcome) -> Result<()> {
        let (scenario, settings) = (&job.scenario, &self.settings);
        let program = if job.engine == Engine::Cli { Some(Program::find()?) } else { None };
        if program.is_none() {
            scenario.vet()?;
        }
        let (backend, types) = (job.backend(settings)?, scenario.resource_types()?);
        let types = Vec::from_iter(types.iter().map(String::as_str));
        let (turn, is_built_in) =
            (self.turn(job, &backend), matches!(backend, BackendChoice::Server(_)));
        // A server is taken only in the job's turn, so that one failure costs one job.
        let may_be_restarted = is_built_in || matches!(backend, BackendChoice::Aws(..));
        let early_turn = may_be_restarted.then(|| turn.lock());
        if interrupt::requested() {
            return Err(Fault::Interrupted.into());
        }
        let targets = self.pool.get(&job.choice(settings)?, &backend, &settings.launch, &types)?;
        outcome.provider_source =
            scenario.provider_source().or_else(|| targets.report().provider_source);
        if is_built_in {
            let mut servers = self.servers.lock().unwrap_or_else(PoisonError::into_inner);
            servers.extend(targets.report().image);
        }
        let _turn = early_turn.unwrap_or_else(|| turn.lock());
        if interrupt::requested() {
            return Err(Fault::Interrupted.into());
        }

        let run =
            Run { targets: &targets, scenario, program: program.as_ref(), laws: &settings.laws };
        self.judge(job, run, &backend, outcome).map_err(|error| run.redact_error(error))
    }

    fn judge(
        &self,
        job: &Job,
        run: Run,
        backend: &BackendChoice,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let (Run { targets, scenario, .. }, settings) = (run, &self.settings);
        let examined = run.examine(true)?;
        let conditions = Conditions {
            version: targets.origin.version.clone(),
            backend: job.backend.clone(),
            planner: job.planner,
        };
        if let Some(refusal) = &examined.refusal {
            run.excuse(refusal, &examined, &conditions)?;
        }
        let mut found = run.findings(&examined)?;
        describe(run, &examined, outcome);
        outcome.findings = found.iter().map(|it| it.reported.clone()).collect();
        outcome.conclude(scenario.manifest.surprises(
            &conditions,
            &outcome.findings,
            settings.strict,
        ));

        if let Some(out) = &settings.shrink_into {
            found = run.shrink(&examined, found)?;
            let origin = origin(job, targets, backend);
            found.iter_mut().try_for_each(|it| it.save(targets, &origin, out))?;
            outcome.findings = found.into_iter().map(|it| it.reported).collect();
        }
        for finding in &mut outcome.findings {
            let surprises =
                scenario.manifest.surprises(&conditions, std::slice::from_ref(finding), true);
            if !surprises.iter().any(|it| matches!(it, Surprise::Unexpected { .. })) {
                let reason = format!("expected by the scenario {}", outcome.scenario);
                finding.known = Some(Acceptance { reason, link: scenario.manifest.source.clone() });
            }
        }
        require_verdicts(&scenario.manifest, outcome)
    }

    fn turn(&self, job: &Job, backend: &BackendChoice) -> Arc<Mutex<()>> {
        let server = match backend {
            _ if job.scenario.is_only_task_definitions() => return Arc::default(),
            // Each provider version gets a container of its own.
            BackendChoice::Aws(Spec::Container(_), _) => {
                format!("{} {}", backend.name(), job.provider)
            }
            _ => format!("{} {}", backend.name(), job.scenario.provider_name()),
        };
        Arc::clone(
            self.turns.lock().unwrap_or_else(PoisonError::into_inner).entry(server).or_default(),
        )
    }
}

fn describe(run: Run, examined: &Examined, outcome: &mut Outcome) {
    outcome.refusal = examined.refusal.as_ref().map(|text| run.redact(text));
    outcome.notes = examined.notes.iter().map(|text| run.redact(text)).collect();
    for (address, (_, examination)) in &examined.instances {
        outcome.checked.extend(&examination.checked);
        for (&law, reason) in &examination.skipped {
            outcome.skipped.push(SkippedLaw {
                law,
                address: address.clone(),
                reason: reason.to_string(),
            });
        }
    }
}

/// A scenario does not pass if a law that it is about has judged nothing. A finding that counts, or
/// a refusal that is expected, is reason enough for that.
fn require_verdicts(manifest: &Manifest, outcome: &Outcome) -> Result<()> {
    let is_stopped = outcome.refusal.is_some()
        || !outcome.surprises.is_empty()
        || outcome
            .findings
            .iter()
            .any(|it| it.known.is_some() && matches!(it.law, Law::Converges | Law::Survives));
    let mut named = [Law::Converges].into_iter().chain(manifest.named_laws());
    match named.find(|law| !outcome.checked.contains(law)) {
        Some(law) if !is_stopped => {
            let reason = outcome
                .skipped
                .iter()
                .find(|it| it.law == law)
                .map_or("there is no resource", |it| &it.reason);
            Err(Error::Environment(format!("the law `{law}` judged nothing: {reason}")))
        }
        _ => Ok(()),
    }
}

/// What a scenario that is cut from that of `job` says of where it was seen.
fn origin(job: &Job, targets: &Targets, backend: &BackendChoice) -> Origin {
    if targets.provider().is_none() {
        return targets.origin.clone();
    }
    let mut manifest = job.scenario.manifest.clone();
    if manifest.provider == REFERENCE {
        manifest.provider = job.scenario.provider_name().to_owned();
    }
    manifest.backend = match backend {
        BackendChoice::Configured(_) | BackendChoice::Server(_) => backend.name(),
        _ => job.backend.clone(),
    };
    let manifest = Manifest { planner: job.planner, without: Vec::new(), ..manifest };
    Origin { manifest, version: targets.origin.version.clone() }
}
