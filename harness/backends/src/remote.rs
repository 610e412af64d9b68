//! A backend outside this process: an emulator in a container or at a URL, or AWS.

use super::answer::Reading;
use super::container::Container;
use super::emulator::Emulator;
use super::ledger::{DEREGISTER, DESCRIBE, REGISTER};
use super::monitor::{Monitor, Upstream};
use super::moto_program::MotoProgram;
use super::recorder::Recorder;
use super::relay::{self, OtherServices};
use super::runtime::{runtime, unless_interrupted};
use super::wire::{self, Wire};
use super::{
    AwsBackend, Endpoint, Need, Rate, Spec, TaskDefinitions, aws, aws_provider, unique_name,
};
use aws_smithy_http_client::proxy::ProxyConfig;
use permadiff_common::{Error, Result, terminal};
use permadiff_ecs::definition_in;
use permadiff_ecs::reference::Registry;
use permadiff_engine::schema::Schema;
use permadiff_engine::wire::{Sender, Watch};
use permadiff_engine::{Backend, Fault, Fidelity, Sandbox, Variant};
use serde_json::{Value, json};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use tokio::runtime::Runtime;

const EMULATED_REGION: &str = "us-east-1";

/// A backend that is reached over the network, by providers through a relay.
pub(super) struct Remote {
    spec: Spec,
    monitor: Arc<Monitor>,
    relay: String,
    region: String,
    /// What the prefixes of its sandboxes start with.
    stem: String,
    sandboxes: AtomicU64,
    container: Option<Container>,
    program: Option<MotoProgram>,
    recorder: Arc<Recorder>,
    need: Need,
    runtime: Runtime,
}

impl Remote {
    pub(super) fn in_container(
        emulator: Emulator,
        image: &str,
        need: Need,
        skips_server_errors: bool,
    ) -> Result<Self> {
        let runtime = runtime()?;
        let container = runtime.block_on(Container::start(emulator, image, &unique_name()))?;
        let name = format!("{} ({image})", emulator.name());
        let upstream = Upstream::Emulator { token: container.token.clone(), skips_server_errors };
        let (monitor, other_services) = emulated(name, &container.url, upstream);
        let mut remote = Self::new(Spec::Container(emulator), monitor, EMULATED_REGION, runtime);
        remote.container = Some(container);
        if need == Need::Ecs {
            remote.runtime.block_on(unless_interrupted(remote.monitor.warm_up()))?;
        }
        remote.opened(other_services, need)
    }

    pub(super) fn of_moto(
        program: MotoProgram,
        need: Need,
        skips_server_errors: bool,
    ) -> Result<Self> {
        let upstream = Upstream::Emulator { token: None, skips_server_errors };
        let (monitor, other_services) = emulated("moto".to_owned(), &program.url, upstream);
        let mut remote =
            Self::new(Spec::Container(Emulator::Moto), monitor, EMULATED_REGION, runtime()?);
        remote.program = Some(program);
        remote.opened(other_services, need)
    }

    pub(super) fn at(endpoint: &Endpoint, need: Need, skips_server_errors: bool) -> Result<Self> {
        let url = endpoint.to_string();
        let upstream = Upstream::Emulator { token: None, skips_server_errors };
        let (monitor, other_services) = emulated(format!("at {url}"), &url, upstream);
        let mut remote =
            Self::new(Spec::Url(endpoint.clone()), monitor, EMULATED_REGION, runtime()?);
        // Other runs may be using the same emulator.
        remote.stem = format!("{}-", unique_name());
        remote.opened(other_services, need)
    }

    /// Finds the user's AWS account, says which it is, and checks that its ECS answers.
    pub(super) fn on_aws(budget: usize, rate: Rate) -> Result<Self> {
        let runtime = runtime()?;
        let prefix = format!("{}-", unique_name());
        let account =
            runtime.block_on(unless_interrupted(aws::connect(prefix, budget, rate)))??;
        let remote = Self::new(Spec::Aws, account.monitor, &account.region, runtime);
        let remote = remote.opened(account.other_services, Need::Ecs)?;
        if remote.fidelity() != Fidelity::Cloud {
            terminal::note(
                "your AWS settings send ECS calls elsewhere, so it counts as an emulator",
            );
        }
        Ok(remote)
    }

    fn new(spec: Spec, monitor: Monitor, region: &str, runtime: Runtime) -> Self {
        Self {
            spec,
            monitor: Arc::new(monitor),
            relay: String::new(),
            region: region.to_owned(),
            stem: String::new(),
            sandboxes: AtomicU64::new(0),
            container: None,
            program: None,
            recorder: Arc::default(),
            need: Need::Ecs,
            runtime,
        }
    }

    /// Starts the relay and checks that the backend has what is needed.
    fn opened(mut self, other_services: OtherServices, need: Need) -> Result<Self> {
        self.need = need;
        let (monitor, recorder) = (Arc::clone(&self.monitor), Arc::clone(&self.recorder));
        let relay = relay::start(monitor, other_services, recorder, need == Need::Generated);
        let relay = self.runtime.block_on(relay);
        self.relay =
            relay.map_err(|cause| Error::Environment(format!("cannot open a port: {cause}")))?;
        match need {
            Need::Ecs => match self.call(DESCRIBE, json!({"taskDefinition": unique_name()})) {
                Err(Fault::Refused(_)) => Ok(()),
                Err(fault) => Err(fault),
                Ok(_) => Err(Fault::Environment(
                    self.monitor.fail("described a task definition that does not exist"),
                )),
            },
            Need::Other | Need::Generated => {
                self.wait(relay::probe(self.relay.clone())).and_then(|()| {
                    self.failure().map_or(Ok(()), |failure| Err(Fault::Environment(failure)))
                })
            }
        }?;
        Ok(self)
    }

    fn call(&self, operation: &'static str, request: Value) -> Result<Value, Fault> {
        let monitor = Arc::clone(&self.monitor);
        let answer = self.wait(async move { monitor.call(operation, request).await })?;
        match answer.map_err(Fault::Environment)?.read() {
            Reading::Accepted(body) => Ok(body),
            Reading::Refused { code, message } => Err(Fault::Refused(format!("{code}: {message}"))),
            other => unreachable!("a monitored call gave {other:?}"),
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

    fn fidelity(&self) -> Fidelity {
        if self.spec == Spec::Aws && self.monitor.reaches_aws() {
            Fidelity::Cloud
        } else {
            Fidelity::Emulator
        }
    }

    fn provider_configuration(&self, schema: &Schema) -> Value {
        aws_provider::configuration(schema, &self.relay, &self.region)
    }

    fn sandbox(&self, resource_type: &str, variant: Variant) -> Option<Box<dyn Sandbox + '_>> {
        crate::sandbox(self, resource_type, variant).filter(|_| self.need != Need::Generated)
    }

    fn proxy(&self) -> Option<String> {
        Some(self.relay.clone())
    }

    fn watch(&self, sender: Sender) -> Option<Box<dyn Watch>> {
        if self.spec == Spec::Aws {
            return None;
        }
        Some(Box::new(self.recorder.watch(sender)))
    }

    fn is_throwaway(&self) -> bool {
        // An emulator cannot destroy all that it can create, so one that is fuzzed is thrown away.
        self.container.is_some() || self.program.is_some() || self.need == Need::Generated
    }

    fn image(&self) -> Option<String> {
        self.container.as_ref().map(|container| container.image.clone())
    }

    fn failure(&self) -> Option<String> {
        self.monitor.failure().map(String::from)
    }

    fn account_for_hang(&self, limit: Duration) {
        // One step of a provider makes several calls, so a share of the limit is enough.
        let longest = self.monitor.delays.longest(limit);
        if longest >= limit / 8 && self.need != Need::Generated {
            self.monitor.fail(format_args!(
                "kept a call waiting for {:.1} s, so the provider ran out of time; \
                 raise --call-timeout or lower --jobs",
                longest.as_secs_f64()
            ));
        }
    }
}

impl Registry for Remote {
    fn round_trip(&self, request: &Value, variant: Variant) -> Result<Value, Fault> {
        crate::round_trip(self, request, variant)
    }
}

impl AwsBackend for Remote {
    fn task_definitions(&self, _: Variant) -> Box<dyn TaskDefinitions + '_> {
        let number = self.sandboxes.fetch_add(1, Ordering::Relaxed);
        Box::new(RemoteSandbox { remote: self, prefix: format!("{}t{number}-", self.stem) })
    }

    fn default_cases(&self) -> Option<u64> {
        (self.spec == Spec::Aws).then_some(aws::DEFAULT_CASES)
    }

    fn forgive_failures(&self) {
        self.monitor.forgive_failures();
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        let closed = self.runtime.block_on(self.monitor.close()).map_err(Error::Environment);
        let removed = self.container.take().map(|it| self.runtime.block_on(it.remove()));
        if let Err(error) = closed.and(removed.unwrap_or(Ok(()))) {
            terminal::left_behind(&error);
        }
    }
}

struct RemoteSandbox<'a> {
    remote: &'a Remote,
    prefix: String,
}

impl Sandbox for RemoteSandbox<'_> {
    fn prefix(&self) -> &str {
        &self.prefix
    }

    fn read(&self, arn: &str) -> Result<Value, Fault> {
        let answer = self.remote.call(DESCRIBE, json!({"taskDefinition": arn}))?;
        Ok(definition_in(&answer["taskDefinition"]))
    }

    fn writes(&self) -> usize {
        self.remote.monitor.ledger().writes(&self.prefix)
    }
}

impl TaskDefinitions for RemoteSandbox<'_> {
    fn register(&self, request: &Value) -> Result<String, Fault> {
        let answer = self.remote.call(REGISTER, request.clone())?;
        // The ledger has checked that it is there.
        Ok(answer["taskDefinition"]["taskDefinitionArn"].as_str().unwrap_or_default().to_owned())
    }

    fn describe(&self, arn: &str) -> Result<Value, Fault> {
        let request = json!({"taskDefinition": arn, "include": ["TAGS"]});
        let mut answer = self.remote.call(DESCRIBE, request)?;
        let mut definition = answer["taskDefinition"].take();
        if answer["tags"].as_array().is_some_and(|tags| !tags.is_empty()) {
            definition["tags"] = answer["tags"].take();
        }
        Ok(definition)
    }
}

impl Drop for RemoteSandbox<'_> {
    fn drop(&mut self) {
        let active = self.remote.monitor.ledger().release(&self.prefix);
        // A container is removed with all that it holds, so it needs no clean-up.
        if self.remote.container.is_none() {
            for arn in active {
                // A failure is kept as the backend's failure, which the next step reports.
                let _ = self.remote.call(DEREGISTER, json!({"taskDefinition": arn}));
            }
        }
    }
}

fn emulated(name: String, url: &str, upstream: Upstream) -> (Monitor, OtherServices) {
    let connector = wire::connector(ProxyConfig::disabled());
    let wire = Wire::to_emulator(url, EMULATED_REGION, connector.clone());
    (Monitor::new(name, wire, upstream), OtherServices::Forwarded(url.to_owned(), connector))
}
