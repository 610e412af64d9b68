//! The user's own AWS account.
//!
//! Its credentials stay in this process. A provider gets made-up ones and the relay's URL, and its
//! calls are signed here once the fence has admitted them.

use super::caller::Caller;
use super::fence::Fence;
use super::limiter::{Limiter, Rate};
use super::monitor::{Monitor, Upstream};
use super::relay::OtherServices;
use super::wire::{self, ANSWER_LIMIT, Wire, root_cause};
use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, SdkConfig};
use aws_sdk_sts::error::ProvideErrorMetadata;
use aws_smithy_http_client::proxy::ProxyConfig;
use permadiff_common::terminal;
use permadiff_common::{Error, Result};

/// How many cases `fuzz` runs on AWS unless it is told.
pub(super) const DEFAULT_CASES: u64 = 20;
/// How many revisions a run may register unless it is told. Shrinking spends most of them.
pub(super) const DEFAULT_BUDGET: usize = 500;

pub(super) struct Account {
    pub(super) region: String,
    pub(super) monitor: Monitor,
    pub(super) other_services: OtherServices,
}

/// Finds an account by the SDK's standard credential chain, and tells the user which it is.
pub(super) async fn connect(prefix: String, budget: usize, rate: Rate) -> Result<Account> {
    let config = aws_config::defaults(BehaviorVersion::latest())
        .http_client(wire::http_client(wire::connector(ProxyConfig::from_env())))
        .retry_config(RetryConfig::standard().with_max_attempts(5))
        .timeout_config(TimeoutConfig::builder().operation_timeout(ANSWER_LIMIT).build())
        .load()
        .await;
    let region = config.region().map(ToString::to_string).ok_or_else(|| {
        Error::Usage("--backend aws needs a region: set AWS_REGION, or one in the profile".into())
    })?;
    let (account, partition) = identity(&config).await.map_err(|cause| {
        Error::Environment(format!(
            "cannot tell which AWS account to use: {cause}\n\
             Credentials come from the environment, AWS_PROFILE or a role, as for the AWS CLI."
        ))
    })?;
    terminal::note(terminal::inert(&format!(
        "using AWS account {account} in {region}: at most {budget} task definitions, all in \
         families that start with {prefix}, and removed at the end"
    )));
    let wire = Wire::new(aws_sdk_ecs::config::Builder::from(&config));
    let upstream = Upstream::Aws {
        fence: Fence::new(prefix, budget),
        caller: Caller::new(account.clone(), partition.clone()),
        limiter: Limiter::shared(rate),
    };
    let monitor = Monitor::new("aws".to_owned(), wire, upstream);
    Ok(Account { region, monitor, other_services: OtherServices::Withheld { account, partition } })
}

async fn identity(config: &SdkConfig) -> Result<(String, String), String> {
    let sent = aws_sdk_sts::Client::new(config).get_caller_identity().send().await;
    let caller = sent.map_err(|error| match (error.code(), error.message()) {
        (Some(code), message) => format!("{code}: {}", message.unwrap_or_default()),
        (None, _) => root_cause(&error),
    })?;
    let partition = caller.arn().and_then(|arn| arn.split(':').nth(1));
    let (account, partition) =
        caller.account().zip(partition).ok_or("the answer of STS names no account")?;
    Ok((account.to_owned(), partition.to_owned()))
}
