//! Choosing a backend on the command line, and starting it.

use super::emulator::MOTO_IMAGE;
use super::moto_program::{self, MotoProgram};
use super::remote::Remote;
use super::{AwsBackend, Emulator, Need, Rate, Spec, TwinBackend, aws};
use permadiff_common::{Error, Result, interrupt, terminal};
use std::num::NonZeroUsize;
use std::sync::Arc;

/// The options that choose a backend.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "backend-options")]
pub struct Options {
    /// Where resources live: twin, localstack, moto, a URL or aws for the AWS provider [default:
    /// twin]; kubernetes, postgresql or vault for the provider of that name
    #[arg(long)]
    pub backend: Option<Spec>,
    /// How to start it.
    #[command(flatten)]
    pub launch: Launch,
}

impl Options {
    pub fn start(&self) -> Result<Arc<dyn AwsBackend>> {
        let spec = self.backend.clone().unwrap_or_default();
        self.launch.check(&[&spec])?;
        self.launch.start(&spec, Need::Ecs)
    }
}

/// The options that say how to start a backend, whichever it is.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Launch {
    /// The container image for localstack or moto, such as MiniStack's
    #[arg(long, value_parser = image_name)]
    pub image: Option<String>,
    /// Count a definition as rejected if an emulator always answers it with HTTP 500
    #[arg(long)]
    pub skip_server_errors: bool,
    /// Let the backend aws register task definitions in your account
    #[arg(long)]
    pub allow_real_aws: bool,
    /// The most task definitions to register on AWS [default: 500]
    #[arg(long, value_name = "N", requires = "allow_real_aws")]
    pub aws_budget: Option<NonZeroUsize>,
    /// The most registrations and deregistrations a second on AWS, where ECS allows a whole account
    /// one; other calls keep the same share of their quotas [default: 0.25]
    #[arg(long, value_name = "RATE", requires = "allow_real_aws")]
    pub aws_rate: Option<Rate>,
}

impl Launch {
    /// Refuses an option that applies to none of `specs`, since the user then expects another
    /// backend.
    pub fn check(&self, specs: &[&Spec]) -> Result<()> {
        if self.image.is_some() && !specs.iter().any(|spec| matches!(spec, Spec::Container(_))) {
            return Err(Error::Usage("--image needs the backend localstack or moto".into()));
        }
        if self.allow_real_aws && !specs.contains(&&Spec::Aws) {
            return Err(Error::Usage("--allow-real-aws needs the backend aws".into()));
        }
        Ok(())
    }

    /// `jobs`, or fewer on AWS, where a provider's calls would time out in the limiter's queue.
    pub fn limit_jobs(&self, jobs: usize) -> usize {
        if self.allow_real_aws {
            jobs.min(self.aws_rate.unwrap_or_default().most_jobs())
        } else {
            jobs
        }
    }

    /// Starts a backend of the AWS provider, and checks that it answers.
    pub fn start(&self, spec: &Spec, need: Need) -> Result<Arc<dyn AwsBackend>> {
        Ok(match spec {
            Spec::Twin => Arc::new(TwinBackend::start()?),
            Spec::Container(emulator) => Arc::new(self.start_emulator(*emulator, need)?),
            Spec::Url(endpoint) => Arc::new(Remote::at(endpoint, need, self.skip_server_errors)?),
            Spec::Aws if !self.allow_real_aws => {
                let cause = "the backend aws registers task definitions in your AWS account; \
                             add --allow-real-aws if you mean that";
                return Err(Error::Usage(cause.into()));
            }
            Spec::Aws if need != Need::Ecs => {
                return Err(Error::Usage("the backend aws takes only ECS task definitions".into()));
            }
            Spec::Aws => {
                let budget = self.aws_budget.map_or(aws::DEFAULT_BUDGET, NonZeroUsize::get);
                Arc::new(Remote::on_aws(budget, self.aws_rate.unwrap_or_default())?)
            }
            Spec::Server(server) => return Err(server.cannot_serve("aws")),
        })
    }

    /// In a container, or else moto as a program, unless the user has named an image.
    fn start_emulator(&self, emulator: Emulator, need: Need) -> Result<Remote> {
        let image = self.image.clone().map_or_else(|| emulator.image(need), Ok)?;
        let started = Remote::in_container(emulator, &image, need, self.skip_server_errors);
        match (started, which::which(moto_program::PROGRAM)) {
            (Err(cause), Ok(program)) if image == MOTO_IMAGE && !interrupt::requested() => {
                terminal::note(terminal::inert(&format!("note: {cause}")));
                Remote::of_moto(MotoProgram::start(&program)?, need, self.skip_server_errors)
            }
            (started, _) => started,
        }
    }
}

/// The name goes into a URL of Docker's API, so it is held to the characters of an image's name.
pub(super) fn image_name(text: &str) -> Result<String, String> {
    let is_allowed =
        |character: char| character.is_ascii_alphanumeric() || "._-/:@".contains(character);
    if text.starts_with(char::is_alphanumeric) && text.chars().all(is_allowed) {
        Ok(text.to_owned())
    } else {
        Err("expected an image such as ministackorg/ministack:1.5.33".to_owned())
    }
}
