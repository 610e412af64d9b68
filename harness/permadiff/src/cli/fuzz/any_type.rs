//! A fuzzing run on the types of any provider, with cases made from its schema.

mod watcher;

use super::Args;
use super::record::Record;
use crate::format::{Report, Shard, Unconfirmed};
use crate::fuzz::{Confirmer, Memory, ProviderLanes, Setting};
use crate::hints;
use crate::providers::{self, ProviderSpec};
use crate::targets::{BackendChoice, CALL_TIMEOUT, Choice, ProviderChoice, ProviderFile};
use permadiff_backends::{Need, Server, Spec, leave_the_network};
use permadiff_common::terminal::{self, inert};
use permadiff_common::{Error, Exit, Result};
use permadiff_engine::Fault;
use permadiff_engine::explore::{Blame, Doubt, Exploration, Learned, Share};
use permadiff_engine::hints::{Example, Hints};
use permadiff_engine::law::Law;
use permadiff_engine::redact::Redactor;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use watcher::Watcher;

/// The other laws cannot yet tell what is by design on a real server from a bug.
const USUAL_LAWS: [Law; 2] = [Law::Survives, Law::Converges];
/// Some made-up values make a provider wait for what never comes, and each such case holds a lane.
const DEADLINE: Duration = Duration::from_secs(10);
/// Each lane is a process, so a large machine does not get four for each core unasked.
const MOST_USUAL_LANES: usize = 16;
/// The AWS provider often waits half a minute between its requests, which many lanes hide.
const DEADLINE_ON_EMULATOR: Duration = Duration::from_secs(40);
const LANES_ON_EMULATOR: usize = 64;
/// What the run started from, in the output folder.
const LEARNED: &str = "learned.json";

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Cases from a schema")]
pub(super) struct Options {
    /// A file with a `provider` block, for a server of your own; needs --resource
    #[arg(long, value_name = "FILE")]
    pub(super) provider_config: Option<PathBuf>,
    /// Take examples from the documentation, tests and Terraform code in this folder
    #[arg(long, value_name = "DIR")]
    examples: Option<PathBuf>,
    /// Facts about resource types that their schemas lack, besides the built-in ones
    #[arg(long, value_name = "FILE")]
    hints: Option<PathBuf>,
    /// Neither use what earlier runs have learned, nor add to it
    #[arg(long)]
    cold: bool,
    /// Start from the learned.json of an earlier run, to repeat that run with its seed
    #[arg(long, value_name = "FILE", conflicts_with = "cold")]
    learned: Option<PathBuf>,
}

impl Options {
    pub(super) fn refuse_for_task_definitions(&self) -> Result<()> {
        let given = [
            ("--provider-config", self.provider_config.is_some()),
            ("--examples", self.examples.is_some()),
            ("--hints", self.hints.is_some()),
            ("--learned", self.learned.is_some()),
        ];
        match given.into_iter().find(|(_, is_given)| *is_given) {
            Some((option, _)) => {
                Err(Error::Usage(format!("{option} is for other types than task definitions")))
            }
            None => Ok(()),
        }
    }

    fn hints(&self, provider: &str) -> Result<Hints> {
        let mut all = hints::built_in(provider);
        if let Some(path) = &self.hints {
            all.extend(hints::load(path)?);
        }
        Ok(all)
    }

    fn examples(&self, provider: &str) -> Result<Vec<Example>> {
        let Some(folder) = &self.examples else { return Ok(Vec::new()) };
        let found = hints::examples(folder, provider)?;
        let hints::Examples { examples, files_read, files_skipped, unreadable_blocks } = found;
        terminal::note(inert(&format!(
            "{} examples from {files_read} files in {}; {files_skipped} files and \
             {unreadable_blocks} blocks could not be read",
            examples.len(),
            folder.display()
        )));
        Ok(examples)
    }
}

pub(super) fn run(args: &Args, spec: &ProviderSpec, name: &str) -> Result<Exit> {
    let (options, laws, backend) = (&args.any_type, args.laws(&USUAL_LAWS)?, backend(args, name)?);
    let (hints, examples) = (Arc::new(options.hints(name)?), options.examples(name)?);
    let given = options.learned.as_deref().map(Memory::read).transpose()?;
    let (known, program, folder) = (args.known.load()?, args.program()?, args.folder()?);

    // All is fetched first, since the run may then leave the network.
    let source = args.under_test.source;
    let provider = providers::locate(spec, source)?;
    let pinned = |spec| providers::locate(spec, source).map(|it| spec.pinned_to(&it));
    let is_emulated = matches!(backend, BackendChoice::Aws(..));
    let deadline = if is_emulated { DEADLINE_ON_EMULATOR } else { DEADLINE };
    let choice = Choice {
        provider: ProviderChoice::Real(spec.pinned_to(&provider)),
        name: name.to_owned(),
        upgrade_from: args.upgrade_from.as_ref().map(pinned).transpose()?,
        call_timeout: args.under_test.call_timeout.unwrap_or(deadline),
        is_interruptible: is_emulated || matches!(backend, BackendChoice::Server(_)),
        explored_with: Some(Arc::clone(&hints)),
        ..args.under_test.choice()
    };
    let against = args
        .against
        .as_ref()
        .map(pinned)
        .transpose()?
        .map(|spec| Choice { provider: ProviderChoice::Real(spec), ..choice.clone() });
    let memory = Memory::of(name, &provider, &backend.name())?;
    let uses_memory = !options.cold && given.is_none();
    let learned = if uses_memory { memory.recall() } else { given.unwrap_or_default() };
    if backend.prepare()? {
        leave_the_network();
    }

    let (launch, against) = (&args.under_test.backend.launch, against.as_ref());
    let setting = &Setting { choice: &choice, backend: &backend, launch, against };
    let count = match args.jobs {
        Some(jobs) => jobs.into(),
        None if is_emulated => LANES_ON_EMULATOR,
        None => args.jobs(4).min(MOST_USUAL_LANES),
    };
    let waiting = Report::new(provider.to_string(), backend.name());
    let lanes =
        folder.while_starting(waiting, || ProviderLanes::start(setting, &args.resources, count))?;
    let (seed, cases, selection) = (args.seed(), args.cases(None, None), &lanes.selection);
    let report = Report {
        seed: Some(seed),
        left_out: selection.left_out.clone(),
        against: lanes.other_version_name(),
        ..lanes.first().report()
    };
    let record = Record::begin(args, report, cases, &folder, known.as_ref())?;
    folder.write(LEARNED, Memory::text(&learned))?;
    if learned != Learned::default() {
        terminal::note(format_args!(
            "starting warm, from {} accepted configurations",
            learned.accepted().count()
        ));
    }

    let (index, count) = args.shard.unwrap_or(Shard::WHOLE).position();
    let exploration = Exploration {
        lanes: &lanes,
        types: &selection.types,
        prerequisite_types: &selection.prerequisites,
        hints: &hints,
        examples: &examples,
        learned: &learned,
        laws: &laws,
        seed,
        share: Share { index, count },
        most_cases: cases,
        blame: match against {
            Some(_) => Blame::OtherVersion,
            None if is_emulated => Blame::Requests,
            None => Blame::Server,
        },
    };
    let watcher = Watcher::new(&record, &lanes);
    let explored = std::thread::scope(|scope| {
        // It takes seconds to start, which the first finding should not wait for.
        scope.spawn(|| lanes.quiet().is_ok());
        exploration.run(&watcher)
    });
    if uses_memory {
        memory.keep(&explored.learned);
    }

    let redactor = watcher.redactor();
    let mut report = record.end(&watcher.redacted(&explored.stats));
    report.unconfirmed = explored.doubts.into_iter().map(|it| unconfirmed(it, &redactor)).collect();
    report.suspects = watcher.save_suspects(&explored.suspects, &folder, known.as_ref())?;
    report.tidy_suspects();
    let mut fault = explored.fault;
    if let (Some(program), None) = (&program, &fault) {
        // The real program destroys everything, which may take longer than a case is given.
        let choice =
            &Choice { call_timeout: choice.call_timeout.max(CALL_TIMEOUT), ..choice.clone() };
        let targets = Setting { choice, ..*setting }.start_for_confirming(selection);
        let confirmed = targets.and_then(|targets| {
            Confirmer { program, targets: &targets }.confirm(&explored.findings, &mut report)
        });
        fault = confirmed.err().map(Fault::from);
    }
    record.conclude(
        report,
        fault.map(|fault| match fault {
            Fault::Environment(text) => Fault::Environment(redactor.text(&text)),
            other => other,
        }),
    )
}

/// A provider never runs on its own defaults here, since those may name a server that is in use.
fn backend(args: &Args, name: &str) -> Result<BackendChoice> {
    let usage = |text: String| Err(Error::Usage(text));
    if args.corpus.is_some() {
        return usage("--corpus is for task definitions alone".into());
    }
    let (named, built_in) = (&args.under_test.backend.backend, Server::of_provider(name));
    if name == super::AWS {
        return match named {
            Some(spec @ (Spec::Container(_) | Spec::Url(_)))
                if args.any_type.provider_config.is_none() =>
            {
                args.under_test.backend.launch.check(&[spec])?;
                Ok(BackendChoice::Aws(spec.clone(), Need::Generated))
            }
            _ => usage(
                "other AWS types than task definitions are fuzzed only on an emulator: give \
                 --backend moto, localstack or a URL"
                    .into(),
            ),
        };
    }
    args.under_test.backend.launch.check(&[])?;
    match (&args.any_type.provider_config, named, built_in) {
        (Some(_), Some(_), _) => usage("give either --provider-config or --backend".into()),
        (Some(_), None, _) if args.resources.is_empty() => usage(format!(
            "with --provider-config, fuzz creates and destroys real resources on your server; \
             name their types with --resource, as in --resource '{name}_*'"
        )),
        (Some(path), None, _) => {
            Ok(BackendChoice::Configured(ProviderFile::load(path)?.block(name)?.into()))
        }
        (None, None, Some(server)) => Ok(BackendChoice::Server(server)),
        (None, Some(named), Some(server)) if *named == Spec::Server(server) => {
            Ok(BackendChoice::Server(server))
        }
        (None, Some(named), _) => {
            usage(format!("the backend {named} does not serve the provider {name}"))
        }
        (None, None, None) => usage(format!(
            "there is no built-in server for the provider {name}; give --provider-config FILE with \
             its `provider` block, which may be empty, and --resource"
        )),
    }
}

fn unconfirmed(
    Doubt { resource_type, case, signature, reason }: Doubt,
    redactor: &Redactor,
) -> Unconfirmed {
    Unconfirmed {
        law: signature.law(),
        violation: redactor.text(&format!("{resource_type}: {signature}")),
        reason: reason.to_string(),
        task: case.configuration,
        edit: case.edit,
    }
}
