//! `permadiff fuzz`: generated configurations under the laws.

mod any_type;
mod record;
mod task_definitions;

use super::options::{self, duration};
use crate::format::Shard;
use crate::providers::{self, ProviderSpec};
use crate::report::OutputFolder;
use crate::targets::ProviderChoice;
use crate::tofu::Program;
use permadiff_backends::{Server, Spec};
use permadiff_common::{Error, Exit, Result};
use permadiff_ecs::terraform::RESOURCE_TYPE;
use permadiff_engine::law::Law;
use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

const DEFAULT_CASES: u64 = 3000;
const AWS: &str = "aws";

#[derive(clap::Args)]
pub(super) struct Args {
    /// A resource type, or a glob; may be repeated [default: aws_ecs_task_definition for AWS, and
    /// every safe type on a built-in server]
    #[arg(long = "resource", value_name = "TYPE")]
    resources: Vec<String>,
    /// How many cases to run [default: 3000, or 20 on AWS]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    cases: Option<u64>,
    /// Start no more cases after this long, such as 90s or 10m
    #[arg(long, value_parser = duration)]
    time: Option<Duration>,
    /// The seed of the cases [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Check only this law; may be repeated [default: converges and survives, or for task
    /// definitions all but upgrades]
    #[arg(long = "law", value_name = "LAW", value_parser = options::law(), value_delimiter = ',')]
    laws: Vec<Law>,
    /// How many cases are in flight at once [default: four for each core, two for task
    /// definitions, or 64 in all on an emulator]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    jobs: Option<u16>,
    /// Also check that state written by this provider plans empty
    #[arg(long, value_name = "SPEC")]
    upgrade_from: Option<ProviderSpec>,
    /// Run the same cases on this version too, and report only what it does not do
    #[arg(long, value_name = "SPEC")]
    against: Option<ProviderSpec>,
    /// Replay a libFuzzer corpus or crash file of task definitions instead of generating cases
    #[arg(long, value_name = "PATH", conflicts_with = "seed")]
    corpus: Option<PathBuf>,
    /// Run only part I of N of the cases; every part needs the same --seed and --cases
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Have the real tofu or terraform reproduce each finding at the end
    #[arg(long)]
    confirm: bool,
    #[command(flatten)]
    known: options::Known,
    #[command(flatten)]
    any_type: any_type::Options,
    #[command(flatten)]
    under_test: options::UnderTest,
    #[command(flatten)]
    output: options::Output,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    if args.shard.is_some() && args.seed.is_none() && args.corpus.is_none() {
        return Err(Error::Usage("--shard needs --seed: give every shard the same one".into()));
    }
    match (args.provider_name()?, &args.under_test.provider) {
        (name, Some(ProviderChoice::Real(spec))) if name != AWS => {
            any_type::run(&args, spec, &name)
        }
        (name, _) if name != AWS => {
            Err(Error::Usage(format!("name the provider too, as in --provider {name}@latest")))
        }
        (_, provider) if args.resources.iter().any(|it| *it != RESOURCE_TYPE) => {
            match provider.clone().unwrap_or_default() {
                ProviderChoice::Real(spec) => any_type::run(&args, &spec, AWS),
                ProviderChoice::Reference => {
                    Err(Error::Usage("the reference normalizer knows only task definitions".into()))
                }
            }
        }
        _ => {
            args.any_type.refuse_for_task_definitions()?;
            task_definitions::run(&args)
        }
    }
}

impl Args {
    /// What the names of the provider's resource types start with. A binary may be called anything,
    /// so for one of those the other options tell.
    fn provider_name(&self) -> Result<String> {
        let prefixes = self.resources.iter().filter_map(|glob| Some(glob.split_once('_')?.0));
        let mut prefixes = prefixes.filter(|prefix| !prefix.contains(['*', '?']));
        let of_backend = match &self.under_test.backend.backend {
            Some(Spec::Server(server)) => Some(server.name()),
            _ => None,
        };
        let named = prefixes.next().or(of_backend).map(str::to_owned);
        Ok(match (&self.under_test.provider, named) {
            // The types of a provider such as google-beta start with google.
            (Some(ProviderChoice::Real(ProviderSpec::Published(address, _))), named) => named
                .filter(|_| address.name().contains('-'))
                .unwrap_or_else(|| address.name().into()),
            (_, Some(named)) => named,
            (Some(ProviderChoice::Real(path)), None) => {
                let name = providers::locate(path, None)?.name;
                let is_other =
                    Server::of_provider(&name).is_some() || self.any_type.provider_config.is_some();
                if is_other { name } else { AWS.to_owned() }
            }
            (_, None) => AWS.to_owned(),
        })
    }

    /// The laws that were named, or else the `usual` ones.
    fn laws(&self, usual: &[Law]) -> Result<Vec<Law>> {
        let upgrading = self.upgrade_from.is_some();
        if self.laws.contains(&Law::Upgrades) && !upgrading {
            return Err(Error::Usage("the law upgrades needs --upgrade-from SPEC".into()));
        }
        let chosen = if self.laws.is_empty() { usual } else { &self.laws };
        let is_selected =
            |law: &Law| if *law == Law::Upgrades { upgrading } else { chosen.contains(law) };
        Ok(Law::ALL.iter().copied().filter(is_selected).collect())
    }

    /// A random one is kept to 32 bits, so that it is short to type and safe in any JSON reader.
    fn seed(&self) -> u64 {
        self.seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 32)
    }

    /// How many cases this shard runs, unless only the time ends it.
    fn cases(&self, in_corpus: Option<u64>, default: Option<u64>) -> Option<u64> {
        let default = self.time.is_none().then_some(default.unwrap_or(DEFAULT_CASES));
        let cases = self.cases.or(in_corpus).or(default)?;
        Some(self.shard.unwrap_or(Shard::WHOLE).share(cases))
    }

    fn jobs(&self, for_each_core: usize) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        self.jobs.map_or(for_each_core * cores, usize::from)
    }

    /// The program for `--confirm`. It is looked for before the run, which may be long.
    fn program(&self) -> Result<Option<Program>> {
        if self.confirm && matches!(self.under_test.provider, Some(ProviderChoice::Reference)) {
            return Err(Error::Usage("--confirm needs a real provider, not the reference".into()));
        }
        self.confirm.then(Program::find).transpose()
    }

    fn folder(&self) -> Result<OutputFolder> {
        OutputFolder::claim_for_report(&self.output.out)
    }
}
