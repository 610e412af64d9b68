//! A fuzzing run on ECS task definitions, which have a generator and a twin of their own.

use super::Args;
use super::record::Record;
use crate::format::{Report, ReportedFinding, Shard, Unconfirmed};
use crate::fuzz::Confirmer;
use crate::providers::ProviderSpec;
use crate::targets::{Choice, ProviderChoice, StartedBackend, Targets};
use permadiff_common::{Error, Exit, Result};
use permadiff_ecs::terraform::RESOURCE_TYPE;
use permadiff_engine::Fault;
use permadiff_engine::campaign::{self, Campaign, Candidate, Input, Observer, Pace, Stats};
use permadiff_engine::explore::DoubtReason;
use permadiff_engine::finding::Finding;
use permadiff_engine::law::Law;
use permadiff_engine::probe::{Presence, probe};
use permadiff_engine::redact::Redactor;
use std::path::{Path, PathBuf};

pub(super) fn run(args: &Args) -> Result<Exit> {
    let laws = args.laws(Law::ALL)?;
    let corpus = args.corpus.as_deref().map(read_corpus).transpose()?;
    let (known, program, folder) = (args.known.load()?, args.program()?, args.folder()?);
    let choice = Choice { upgrade_from: args.upgrade_from.clone(), ..args.under_test.choice() };
    let backend = args.under_test.backend.start()?;
    let waiting = Report::new(choice.provider.to_string(), backend.name());
    let started = StartedBackend::Aws(backend.clone());
    let targets =
        folder.while_starting(waiting, || Targets::start(&choice, &started, &[RESOURCE_TYPE]))?;

    let other_version = |spec: &ProviderSpec| {
        let provider = ProviderChoice::Real(spec.clone());
        Targets::start(
            &Choice { provider, without: Vec::new(), ..choice.clone() },
            &started,
            &[RESOURCE_TYPE],
        )
    };
    let other = args.against.as_ref().map(other_version).transpose()?;

    let seed = args.seed();
    let in_corpus = corpus.as_ref().map(|files| files.len() as u64);
    let cases = args.cases(in_corpus, backend.default_cases());
    let inputs: Box<dyn Iterator<Item = Input>> = match &corpus {
        Some(files) => Box::new(files.iter().map(|bytes| Input::Bytes(bytes))),
        None => Box::new(campaign::seeded(seed)),
    };
    let limit = cases.and_then(|cases| usize::try_from(cases).ok()).unwrap_or(usize::MAX);
    let inputs = args.shard.unwrap_or(Shard::WHOLE).select(inputs).take(limit);

    let report = Report {
        seed: corpus.is_none().then_some(seed),
        against: other.as_ref().map(|it| it.report().provider),
        ..targets.report()
    };
    let record = Record::begin(args, report, cases, &folder, known.as_ref())?;
    let jobs = args.under_test.backend.launch.limit_jobs(args.jobs(2));
    let campaign = Campaign { target: targets.task_definition(), laws: &laws, jobs };
    let outcome = campaign
        .run(inputs, &Watcher { record: &record, targets: &targets, other: other.as_ref() });

    let mut report = record.end(&outcome.stats);
    report.unconfirmed = outcome.unconfirmed.into_iter().map(unconfirmed).collect();
    let mut fault = outcome.fault;
    let is_often_rejected = 4 * outcome.stats.rejected > outcome.stats.cases;
    if fault.is_none() && is_often_rejected {
        fault = targets.check_still_accepts().err();
    }
    if let (Some(program), None) = (&program, &fault) {
        fault = Confirmer { program, targets: std::slice::from_ref(&targets) }
            .confirm(&outcome.findings, &mut report)
            .err()
            .map(Fault::from);
    }
    record.conclude(report, fault)
}

fn unconfirmed(Candidate { case, signature, was_replayed, .. }: Candidate) -> Unconfirmed {
    let reason =
        if was_replayed { DoubtReason::GoneWhenReplayed } else { DoubtReason::NeverReplayed };
    let (law, violation) = (signature.law(), signature.to_string());
    Unconfirmed {
        law,
        violation,
        reason: reason.to_string(),
        task: case.configuration,
        edit: case.edit,
    }
}

/// The bytes of one file, or of each file in a folder in the order of their names.
fn read_corpus(path: &Path) -> Result<Vec<Vec<u8>>> {
    let mut files = vec![path.to_owned()];
    if path.is_dir() {
        let entries = path.read_dir().and_then(|entries| entries.map(|e| Ok(e?.path())).collect());
        files = entries.map_err(|cause| Error::cannot_read(path, cause))?;
        files.retain(|file| file.is_file());
        files.sort();
    }
    if files.is_empty() {
        return Err(Error::Usage(format!("the corpus {} holds no files", path.display())));
    }
    let read =
        |file: &PathBuf| std::fs::read(file).map_err(|cause| Error::cannot_read(file, cause));
    files.iter().map(read).collect()
}

struct Watcher<'a> {
    record: &'a Record<'a>,
    targets: &'a Targets,
    /// The version that `--against` names.
    other: Option<&'a Targets>,
}

impl Observer for Watcher<'_> {
    fn pace(&self) -> Pace {
        self.record.pace()
    }

    fn progress(&self, stats: &Stats) {
        self.record.progress(stats);
    }

    fn found(&self, found: &Finding, case: u64, stats: &Stats) -> Result<(), Fault> {
        let mut found = found.clone();
        if let Some(other) = self.other {
            if probe(other.task_definition(), &found)? != Presence::HasNot {
                return Ok(());
            }
            found.evidence = found.evidence.beside_other_version();
        }
        let finding = ReportedFinding::new(&found, &Redactor::without_secrets());
        let texts = self.targets.to_hcl(&found.resource_type, "example", &found.case);
        Ok(self.record.save(finding, case, Some(stats), &self.targets.origin, texts)?)
    }
}
