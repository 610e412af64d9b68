//! One running provider process, cut off from everything but its backend.

use super::schema;
use crate::hints;
use crate::providers::Installed;
use permadiff_backends::aws_provider;
use permadiff_common::{Error, Result, interrupt, terminal};
use permadiff_engine::hints::Hints;
use permadiff_engine::redact::Redactor;
use permadiff_engine::wire::{Sender, Watch};
use permadiff_engine::{Backend, Fault, Fidelity};
use permadiff_hcl::ProviderConfig;
use permadiff_tfplugin::{self as plugin, Launch, Provider, StartError};
use serde_json::Value;
use std::ffi::OsString;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// Nothing can listen on port 0. Go sends no loopback traffic to a proxy, so only that gets out.
const DEAD_PROXY: &str = "http://127.0.0.1:0";

/// What cuts a provider off. With [`TUNING`], it is all that one sees of an environment.
const ISOLATION: [(&str, &str); 7] = [
    ("HOME", "/nonexistent"),
    // Without these the SDK looks the home folder up in the password file.
    ("AWS_CONFIG_FILE", "/dev/null"),
    ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
    ("AWS_EC2_METADATA_DISABLED", "true"),
    ("CHECKPOINT_DISABLE", "1"),
    ("HTTP_PROXY", DEAD_PROXY),
    ("HTTPS_PROXY", DEAD_PROXY),
];

/// Logging and collecting garbage would each take a good part of the provider's time.
const TUNING: [(&str, &str); 6] = [
    ("TF_LOG_PROVIDER", "off"),
    ("TF_LOG_PROVIDER_AWS", "off"),
    ("TF_LOG_AWS_BASE", "off"),
    ("TF_LOG_PROVIDER_AWS_AWS_BASE", "off"),
    // The limit sets the heap's size. Go before 1.19 knows none, and goes by the percentage.
    ("GOGC", "1600"),
    ("GOMEMLIMIT", "1200MiB"),
];

/// Several processes share the memory that one would get.
const SMALL_HEAP: [(&str, &str); 2] = [("GOGC", "800"), ("GOMEMLIMIT", "400MiB")];

/// The AWS provider needs most of a small heap for itself.
const SHARED_HEAP: [(&str, &str); 2] = [("GOGC", "800"), ("GOMEMLIMIT", "800MiB")];

#[derive(Clone, Copy)]
pub struct Start<'a> {
    /// What the names of its resource types start with, such as `aws`.
    pub name: &'a str,
    pub backend: &'a Arc<dyn Backend>,
    /// The user's `provider` block, if that is what the backend's configuration comes from.
    pub block: Option<&'a ProviderConfig>,
    pub call_timeout: Duration,
    /// Whether Ctrl-C cancels calls. It must not where resources are destroyed one by one.
    pub is_interruptible: bool,
    /// The hints, if its cases are generated from its schema. It is then one of several processes.
    pub explored_with: Option<&'a Arc<Hints>>,
}

/// A provider that is started, and configured for a backend.
pub struct RunningProvider {
    client: Provider,
    installed: Installed,
    name: String,
    configuration: Value,
    /// The sensitive values in the user's `provider` block.
    secrets: Vec<String>,
    backend: Arc<dyn Backend>,
    /// The built-in ones are read only if a type needs them.
    hints: OnceLock<Arc<Hints>>,
    /// What its requests say of their process.
    number: u64,
    is_explored: bool,
}

impl RunningProvider {
    pub fn start(installed: Installed, start: Start) -> Result<Self> {
        let Start { name, backend, block, call_timeout, is_interruptible, explored_with } = start;
        let is_explored = explored_with.is_some();
        let is_shared = is_explored && backend.fidelity() == Fidelity::Emulator;
        let mut environment = Self::environment();
        environment.push(("NO_PROXY".into(), backend.hosts().join(",").into()));
        if is_explored {
            environment.extend(variables(if is_shared { &SHARED_HEAP } else { &SMALL_HEAP }));
        }
        environment.extend(backend.proxy().map(|url| ("HTTP_PROXY".into(), url.into())));
        let launch = Launch {
            works_in_own_folder: is_explored,
            env: environment.into_iter().collect(),
            schema_file: installed.schema_file(),
            call_timeout,
            abandons_slow_calls: is_shared,
            cancelled: if is_interruptible { interrupt::requested } else { || false },
            ..Launch::new(&installed.binary)
        };
        let client = Provider::start(launch).map_err(|cause| not_started(&installed, cause))?;
        // Another provider would take this one's configuration for none, and go by its defaults.
        if !client.resource_types().any(|it| it.split('_').next() == Some(name)) {
            return Err(Error::Usage(format!(
                "{installed}: the provider has no resource type {name}_*"
            )));
        }
        let schema = schema::of_block(&client.config_schema().block);
        let (mut configuration, number) = (backend.provider_configuration(&schema), next_number());
        if backend.fidelity() == Fidelity::Emulator {
            aws_provider::name_process(&mut configuration, number);
        }
        let mut redactor = Redactor::new(&schema);
        if let Some(block) = block {
            redactor.learn(&configuration);
            let marked =
                block.sensitive.iter().filter_map(|it| Some(it.to_json()?.as_str()?.to_owned()));
            redactor.mark(&Vec::from_iter(marked), &[]);
        }
        let failed = |cause: &plugin::Error| {
            redactor.text(&format!("cannot configure {installed} for {}: {cause}", backend.name()))
        };
        // A configuration that is made from the schema is valid, and the hundreds of endpoints in
        // that of the AWS provider take seconds to validate.
        if backend.fidelity() == Fidelity::Server
            && let Err(cause) = client.validate(&configuration)
        {
            return Err(match block {
                Some(block) => block.problem(&attribute_at_fault(&cause), failed(&cause)).into(),
                None => {
                    Error::Environment(format!("{}; give --provider-config FILE", failed(&cause)))
                }
            });
        }
        if let Err(cause) = client.configure(&configuration) {
            return Err(Error::Environment(backend.failure().unwrap_or_else(|| failed(&cause))));
        }
        let (name, secrets, backend) = (name.to_owned(), redactor.secrets(), Arc::clone(backend));
        Ok(Self {
            client,
            installed,
            name,
            configuration,
            secrets,
            backend,
            hints: explored_with.cloned().map(OnceLock::from).unwrap_or_default(),
            number,
            is_explored,
        })
    }

    /// The environment of a provider, whoever starts it.
    pub fn environment() -> Vec<(OsString, OsString)> {
        variables(&[&ISOLATION[..], &TUNING].concat())
    }

    /// The same without what makes it faster, as Terraform's users run it.
    pub fn untuned_environment() -> Vec<(OsString, OsString)> {
        variables(&ISOLATION)
    }

    pub fn client(&self) -> &Provider {
        &self.client
    }

    pub fn installed(&self) -> &Installed {
        &self.installed
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub fn configuration(&self) -> &Value {
        &self.configuration
    }

    pub(crate) fn secrets(&self) -> &[String] {
        &self.secrets
    }

    pub fn backend(&self) -> &dyn Backend {
        &*self.backend
    }

    pub(super) fn hints(&self) -> &Hints {
        self.hints.get_or_init(|| hints::built_in(&self.name).into())
    }

    pub(super) fn is_explored(&self) -> bool {
        self.is_explored
    }

    pub(super) fn is_explored_on_emulator(&self) -> bool {
        self.is_explored && self.backend.fidelity() == Fidelity::Emulator
    }

    /// Whether its requests can say which resource they are about, so that cases can share it.
    pub(crate) fn tells_resources_apart(&self) -> bool {
        self.client.meta(&aws_provider::meta(0)).is_some()
    }

    /// Starts to watch the requests about one resource. Its calls must carry the `provider_meta`
    /// block, if there is one.
    pub(super) fn watch(&self) -> Option<(Box<dyn Watch>, Option<plugin::Value>)> {
        let (process, resource) = (self.number, next_number());
        let meta = self.client.meta(&aws_provider::meta(resource));
        let sender = Sender { process, resource: meta.is_some().then_some(resource) };
        Some((self.backend.watch(sender)?, meta))
    }

    /// Only generated cases may leave resources behind, since no name is used twice among them.
    pub(super) fn leaves_slow_resources(&self) -> bool {
        self.is_explored && self.backend.is_throwaway()
    }

    /// Says that destroying `what` has failed. That fails the command, unless the backend goes too.
    pub(crate) fn report_leftover(&self, what: &str, cause: &Fault) {
        let mut redactor = Redactor::without_secrets();
        redactor.mark(&self.secrets, &[]);
        let message = format!("{what} may be left behind: {}", redactor.text(&cause.to_string()));
        if !self.backend.is_throwaway() {
            terminal::left_behind(&Error::Environment(message));
        }
    }
}

fn next_number() -> u64 {
    static COUNT: AtomicU64 = AtomicU64::new(1);
    COUNT.fetch_add(1, Ordering::Relaxed)
}

fn attribute_at_fault(error: &plugin::Error) -> String {
    let path = match error {
        plugin::Error::Config(cause) => Some(&cause.path),
        plugin::Error::Rejected { diagnostics, .. } => {
            diagnostics.iter().find_map(|it| it.path.as_ref())
        }
        _ => None,
    };
    match path.and_then(|path| path.0.first()) {
        Some(plugin::Step::Attribute(name)) => name.clone(),
        _ => String::new(),
    }
}

fn variables(pairs: &[(&str, &str)]) -> Vec<(OsString, OsString)> {
    pairs.iter().map(|(name, value)| (name.into(), value.into())).collect()
}

/// A file that the user named and that is no provider is their mistake; all else is the machine's.
fn not_started(installed: &Installed, error: plugin::Error) -> Error {
    match &error {
        plugin::Error::Start { cause, .. }
            if installed.origin.is_none()
                && !matches!(cause, StartError::System(..) | StartError::Killed(_)) =>
        {
            Error::Usage(error.to_string())
        }
        plugin::Error::Start {
            cause: StartError::Exited(_) | StartError::NotRunnable(_), ..
        } if installed.is_cached() => Error::Environment(format!(
            "{error}\nIf the file is damaged, `permadiff providers prune --all` deletes it, \
                 and the next run fetches it again."
        )),
        _ => Error::Environment(error.to_string()),
    }
}
