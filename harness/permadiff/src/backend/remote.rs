//! A backend outside this process: an emulator in a container or at a URL, or AWS.

use super::answer::Reading;
use super::container::Container;
use super::emulator::Emulator;
use super::ledger::{DEREGISTER, DESCRIBE, REGISTER};
use super::relay::{self, Others};
use super::watch::{Behind, Watch};
use super::wire::{self, Wire};
use super::{Backend, Endpoint, Need, Spec, Tenancy, aws};
use crate::error::{Error, Result};
use crate::{interrupt, terminal};
use aws_smithy_http_client::proxy::ProxyConfig;
use permadiff_core::lab::{Fault, Ground};
use permadiff_core::twin::Rules;
use serde_json::{Value, json};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;
use tokio::runtime::Runtime;
use tokio::time::sleep;

const EMULATED_REGION: &str = "us-east-1";
const INTERRUPT_POLL: Duration = Duration::from_millis(100);
/// Lets a healthy backend finish the calls with which trials clean up.
const INTERRUPT_GRACE: Duration = Duration::from_secs(1);

static LEFT_BEHIND: AtomicBool = AtomicBool::new(false);

/// Whether a backend of this process could not remove what it made. It has said so already.
pub(crate) fn left_something_behind() -> bool {
    LEFT_BEHIND.load(Ordering::Relaxed)
}

/// A backend that is reached over the network, by providers through a relay.
pub(super) struct Remote {
    spec: Spec,
    watch: Arc<Watch>,
    relay: String,
    region: String,
    /// What the prefixes of its tenancies start with.
    stem: String,
    tenancies: AtomicU64,
    container: Option<Container>,
    runtime: Runtime,
}

impl Remote {
    /// Starts `image` and checks that it has what is needed.
    pub(super) fn in_container(
        emulator: Emulator,
        image: &str,
        need: Need,
        skips_server_errors: bool,
    ) -> Result<Self> {
        let runtime = runtime()?;
        let container = runtime.block_on(Container::start(emulator, image, &unique_name()))?;
        let name = format!("{} ({image})", emulator.name());
        let behind = Behind::Emulator { token: container.token.clone(), skips_server_errors };
        let (watch, others) = emulated(name, &container.url, behind);
        let mut remote = Self::new(Spec::Container(emulator), watch, EMULATED_REGION, runtime);
        remote.container = Some(container);
        if need == Need::Ecs {
            remote.runtime.block_on(unless_interrupted(remote.watch.warm_up()))?;
        }
        remote.opened(others, need)
    }

    /// Checks that the emulator at `endpoint` answers and has what is needed.
    pub(super) fn at(endpoint: &Endpoint, need: Need, skips_server_errors: bool) -> Result<Self> {
        let url = endpoint.to_string();
        let behind = Behind::Emulator { token: None, skips_server_errors };
        let (watch, others) = emulated(format!("at {url}"), &url, behind);
        let mut remote = Self::new(Spec::Url(endpoint.clone()), watch, EMULATED_REGION, runtime()?);
        // Other runs may be using the same emulator.
        remote.stem = format!("{}-", unique_name());
        remote.opened(others, need)
    }

    /// Finds the user's AWS account, says which it is, and checks that its ECS answers.
    pub(super) fn on_aws(budget: usize) -> Result<Self> {
        let runtime = runtime()?;
        let prefix = format!("{}-", unique_name());
        let account = runtime.block_on(unless_interrupted(aws::connect(prefix, budget)))??;
        let remote = Self::new(Spec::Aws, account.watch, &account.region, runtime);
        let remote = remote.opened(account.others, Need::Ecs)?;
        if remote.ground() != Ground::Aws {
            terminal::note(
                "your AWS settings send ECS calls elsewhere, so it counts as an emulator",
            );
        }
        Ok(remote)
    }

    fn new(spec: Spec, watch: Watch, region: &str, runtime: Runtime) -> Self {
        Self {
            spec,
            watch: Arc::new(watch),
            relay: String::new(),
            region: region.to_owned(),
            stem: String::new(),
            tenancies: AtomicU64::new(0),
            container: None,
            runtime,
        }
    }

    /// Starts the relay and checks that the backend has what is needed.
    fn opened(mut self, others: Others, need: Need) -> Result<Self> {
        let relay = self.runtime.block_on(relay::start(Arc::clone(&self.watch), others));
        self.relay =
            relay.map_err(|cause| Error::Environment(format!("cannot open a port: {cause}")))?;
        match need {
            Need::Ecs => match self.call(DESCRIBE, json!({"taskDefinition": unique_name()})) {
                Err(Fault::Refused(_)) => Ok(()),
                Err(fault) => Err(fault),
                Ok(_) => Err(Fault::Environment(
                    self.watch.fail("described a task definition that does not exist"),
                )),
            },
            Need::Other => self.wait(relay::probe(self.relay.clone())).and_then(|()| {
                self.trouble().map_or(Ok(()), |trouble| Err(Fault::Environment(trouble)))
            }),
        }?;
        Ok(self)
    }

    fn call(&self, operation: &'static str, request: Value) -> Result<Value, Fault> {
        let watch = Arc::clone(&self.watch);
        let answer = self.wait(async move { watch.call(operation, request).await })?;
        match answer.map_err(Fault::Environment)?.read() {
            Reading::Accepted(body) => Ok(body),
            Reading::Refused { code, message } => Err(Fault::Refused(format!("{code}: {message}"))),
            other => unreachable!("a watched call gave {other:?}"),
        }
    }

    /// Runs `work` as a task of its own, so that a write is noted even if the wait is given up.
    fn wait<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> Result<T, Fault> {
        let done = self.runtime.block_on(unless_interrupted(self.runtime.spawn(work)))?;
        done.map_err(|cause| Fault::Environment(cause.to_string()))
    }
}

impl Backend for Remote {
    fn name(&self) -> String {
        self.spec.to_string()
    }

    fn ground(&self) -> Ground {
        if self.spec == Spec::Aws && self.watch.reaches_aws() {
            Ground::Aws
        } else {
            Ground::Emulator
        }
    }

    fn url(&self) -> String {
        self.relay.clone()
    }

    fn region(&self) -> String {
        self.region.clone()
    }

    fn image(&self) -> Option<String> {
        self.container.as_ref().map(|container| container.image.clone())
    }

    fn default_cases(&self) -> Option<u64> {
        (self.spec == Spec::Aws).then_some(aws::DEFAULT_CASES)
    }

    fn tenancy(&self, _: &Rules) -> Result<Box<dyn Tenancy + '_>, Fault> {
        let number = self.tenancies.fetch_add(1, Ordering::Relaxed);
        Ok(Box::new(Share { remote: self, prefix: format!("{}t{number}-", self.stem) }))
    }

    fn trouble(&self) -> Option<String> {
        self.watch.trouble().map(String::from)
    }

    fn forgive_failures(&self) {
        self.watch.forgive_failures();
    }

    fn account_for_hang(&self, limit: Duration) {
        // One step of a provider makes several calls, so a share of the limit is enough.
        let longest = self.watch.delays.longest(limit);
        if longest >= limit / 8 {
            self.watch.fail(format_args!(
                "kept a call waiting for {:.1} s, so the provider ran out of time; \
                 raise --call-timeout or lower --jobs",
                longest.as_secs_f64()
            ));
        }
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        let closed = self.runtime.block_on(self.watch.close()).map_err(Error::Environment);
        let removed = self.container.take().map(|it| self.runtime.block_on(it.remove()));
        if let Err(error) = closed.and(removed.unwrap_or(Ok(()))) {
            LEFT_BEHIND.store(true, Ordering::Relaxed);
            terminal::error(&error);
        }
    }
}

struct Share<'a> {
    remote: &'a Remote,
    prefix: String,
}

impl Tenancy for Share<'_> {
    fn prefix(&self) -> &str {
        &self.prefix
    }

    fn register(&self, request: &Value) -> Result<String, Fault> {
        let answer = self.remote.call(REGISTER, request.clone())?;
        // The ledger has checked that it is there.
        Ok(answer["taskDefinition"]["taskDefinitionArn"].as_str().unwrap_or_default().to_owned())
    }

    fn describe(&self, arn: &str) -> Result<Value, Fault> {
        Ok(self.remote.call(DESCRIBE, json!({"taskDefinition": arn}))?["taskDefinition"].take())
    }

    fn describe_tagged(&self, arn: &str) -> Result<Value, Fault> {
        let request = json!({"taskDefinition": arn, "include": ["TAGS"]});
        let mut answer = self.remote.call(DESCRIBE, request)?;
        let mut definition = answer["taskDefinition"].take();
        if answer["tags"].as_array().is_some_and(|tags| !tags.is_empty()) {
            definition["tags"] = answer["tags"].take();
        }
        Ok(definition)
    }

    fn writes(&self) -> usize {
        self.remote.watch.ledger().writes(&self.prefix)
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        let active = self.remote.watch.ledger().release(&self.prefix);
        // A container takes its definitions with it.
        if self.remote.container.is_none() {
            for arn in active {
                // A failure is kept as the backend's trouble, which the next step reports.
                let _ = self.remote.call(DEREGISTER, json!({"taskDefinition": arn}));
            }
        }
    }
}

fn emulated(name: String, url: &str, behind: Behind) -> (Watch, Others) {
    let connector = wire::connector(ProxyConfig::disabled());
    let wire = Wire::to_emulator(url, EMULATED_REGION, connector.clone());
    (Watch::new(name, wire, behind), Others::Forwarded(url.to_owned(), connector))
}

fn runtime() -> Result<Runtime> {
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    runtime.map_err(|cause| Error::Environment(format!("cannot start threads: {cause}")))
}

/// A name for a container or a family that no other run has.
pub(super) fn unique_name() -> String {
    format!("permadiff-{:012x}", RandomState::new().hash_one(()) >> 16)
}

/// Gives up on `work` soon after the user asks to stop.
pub(super) async fn unless_interrupted<T>(work: impl Future<Output = T>) -> Result<T, Fault> {
    let interrupted = async {
        while !interrupt::requested() {
            sleep(INTERRUPT_POLL).await;
        }
        sleep(INTERRUPT_GRACE).await;
    };
    tokio::select! {
        done = work => Ok(done),
        () = interrupted => Err(Fault::Interrupted),
    }
}
