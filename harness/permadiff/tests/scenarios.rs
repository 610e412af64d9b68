//! The regression suite: one test for each run of each folder under `scenarios/`.
//!
//! Runs on the pinned provider and the twin are made by default, and the others are ignored tests.

use libtest_mimic::{Arguments, Failed, Trial};
use permadiff::internal::{
    Engine, Job, Outcome, Overrides, PINNED, Planner, ProviderChoice, Runner, Scenario, Settings,
    Status, discover,
};
use permadiff_backends::Launch;
use permadiff_common::Result;
use permadiff_engine::Failure;
use permadiff_engine::violation::Symptom;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

/// Names a folder of scenarios to test in place of the project's.
const FOLDER_VARIABLE: &str = "PERMADIFF_SCENARIOS";

/// Far more than there are cores: the slow scenarios spend their time in the provider's sleeps.
const THREADS: usize = 20;

fn main() -> ExitCode {
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(THREADS);
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scenarios");
    let root = std::env::var_os(FOLDER_VARIABLE).map_or(own, PathBuf::from);

    let (mut trials, mut jobs) = (Vec::new(), Vec::new());
    let folders = discover(&root).expect("a readable folder of scenarios");
    assert!(!folders.is_empty(), "{} holds no scenario", root.display());
    for folder in folders {
        let name = folder.strip_prefix(&root).unwrap_or(&folder).display().to_string();
        match named_jobs(&name, &folder) {
            Ok(own) => jobs.extend(own),
            Err(error) => trials.push(Trial::test(name, || Err(error.into()))),
        }
    }
    jobs.sort_by_cached_key(|(_, job)| job.locality());

    let mut runners = HashMap::new();
    for (name, job) in jobs {
        let runner = runners.entry(job.backend.clone()).or_insert_with(|| runner(&job.backend));
        trials.extend(on_both_engines(name, job, runner));
    }
    trials.push(Trial::test("a_wrong_expectation_fails_its_test", a_wrong_expectation_fails));
    // Stops the providers and containers as soon as their last test ends.
    drop(runners);
    libtest_mimic::run(&arguments, trials).exit_code()
}

/// The usual run has the scenario's own name, and the others add how they differ.
fn named_jobs(name: &str, folder: &Path) -> Result<Vec<(String, Job)>> {
    let suffix = |job: &Job| {
        let mut suffix = format!("::{}", job.provider);
        if job.backend != job.scenario.manifest.backend {
            suffix += &format!("::{}", job.backend);
        }
        if job.planner != Planner::Terraform {
            suffix += &format!("::{}", job.planner);
        }
        suffix
    };
    let scenario = Arc::new(Scenario::load(folder)?);
    let mut tested = Job::tested(&scenario, Engine::Direct)?;
    let usual = suffix(&Job::usual(&scenario, &Overrides::default())?);
    let first = tested.iter().position(|job| suffix(job) == usual).unwrap_or(0);
    let first = (name.to_owned(), tested.remove(first));
    let others = tested.into_iter().map(|job| (format!("{name}{}", suffix(&job)), job));
    Ok([first].into_iter().chain(others).collect())
}

fn runner(backend: &str) -> Arc<Runner> {
    // Built by localstack/build-images, and never pulled.
    let image = Some(format!("localhost/permadiff/{backend}"));
    Arc::new(Runner::new(Settings {
        source: None,
        provider_file: None,
        launch: Launch { image, ..Launch::default() },
        call_timeout: Duration::from_secs(300),
        laws: Vec::new(),
        strict: false,
        shrink_into: None,
    }))
}

/// The test of `job`, and the test that the real tofu agrees with it.
fn on_both_engines(name: String, job: Job, runner: &Arc<Runner>) -> Vec<Trial> {
    let is_default = [PINNED, "reference"].contains(&job.provider.to_string().as_str())
        && job.backend == "twin"
        && job.scenario.manifest.upgrade_from.is_none();
    let with_tofu = Job { engine: Engine::Cli, ..job.clone() };
    let (for_direct, for_cli) = (Arc::clone(runner), Arc::clone(runner));
    let direct = Arc::new(LazyLock::new(move || for_direct.run(&job)));

    let own = Arc::clone(&direct);
    let mut trials = vec![Trial::test(&name, move || met(&own)).with_ignored_flag(!is_default)];
    if with_tofu.planner == Planner::Terraform
        && matches!(with_tofu.provider, ProviderChoice::Real(_))
    {
        let agrees = move || {
            let cli = for_cli.run(&with_tofu);
            met(&cli)?;
            if verdict(&cli) != verdict(&direct) {
                return Err(format!("the engines disagree\n{cli}\n{}", **direct).into());
            }
            Ok(())
        };
        trials.push(Trial::test(format!("{name}::cli"), agrees).with_ignored_flag(true));
    }
    trials
}

fn met(outcome: &Outcome) -> Result<(), Failed> {
    if outcome.status == Status::Met { Ok(()) } else { Err(outcome.into()) }
}

/// An id stands for the law and the causes. Each engine words an error in its own way, and only
/// the direct one sees the requests.
fn verdict(outcome: &Outcome) -> impl PartialEq {
    let unworded = |symptom: &Symptom| match symptom.clone() {
        Symptom::Failure(it) => {
            Symptom::Failure(Failure { message: String::new(), is_before_any_request: false, ..it })
        }
        other => other,
    };
    let findings = outcome.findings.iter().map(|it| (&it.id, unworded(&it.symptom)));
    (outcome.status, &outcome.checked, outcome.refusal.is_some(), Vec::from_iter(findings))
}

/// Runs this same suite on a folder in which a sound task definition is said not to converge.
fn a_wrong_expectation_fails() -> Result<(), Failed> {
    let task = r#"resource "aws_ecs_task_definition" "this" {
      family                = "sound"
      container_definitions = jsonencode([{ name = "app", image = "nginx", memory = 128 }])
    }"#;
    let root = tempfile::tempdir()?;
    for (name, outcome) in [("case/right", "clean = true"), ("case/wrong", "law = \"converges\"")] {
        let folder = root.path().join(name);
        let head = "format_version = 1\ntitle = \"t\"\nprovider = \"reference\"";
        std::fs::create_dir_all(&folder)?;
        std::fs::write(folder.join("main.tf"), task)?;
        std::fs::write(folder.join("scenario.toml"), format!("{head}\n[[expect]]\n{outcome}"))?;
    }
    let mut suite = Command::new(std::env::current_exe()?);
    let output = suite.arg("case/").env(FOLDER_VARIABLE, root.path()).output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(!output.status.success(), "{text}");
    for part in ["1 passed; 1 failed", "---- case/wrong ----", "expected, but gone"] {
        assert!(text.contains(part), "expected {part:?} in\n{text}");
    }
    Ok(())
}
