//! One warm provider process, cut off from everything but its backend.

use crate::backend::Backend;
use crate::error::{Error, Result};
use crate::interrupt;
use crate::providers::Installed;
use permadiff_tfplugin::{Block, Launch, Provider, StartError};
use serde_json::{Map, Value, json};
use std::ffi::OsString;
use std::sync::Arc;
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

/// A provider that is started, and configured for a backend.
pub struct Driver {
    provider: Provider,
    installed: Installed,
    config: Value,
    backend: Arc<dyn Backend>,
}

impl Driver {
    /// Starts `installed` and points it at `backend`.
    pub fn start(
        installed: Installed,
        backend: Arc<dyn Backend>,
        call_timeout: Duration,
    ) -> Result<Self> {
        let launch = Launch {
            env: Self::environment().into_iter().collect(),
            schema_file: installed.schema_file(),
            call_timeout,
            cancelled: interrupt::requested,
            ..Launch::new(&installed.binary)
        };
        let provider = Provider::start(launch).map_err(|cause| not_started(&installed, cause))?;
        let is_aws = provider.resource_types().any(|name| name.starts_with("aws_"));
        let config =
            if is_aws { aws_config(&provider.config_schema().block, &*backend) } else { json!({}) };
        // That one is made from the schema, and its hundreds of endpoints take seconds to validate.
        let valid = if is_aws { Ok(()) } else { provider.validate(&config) };
        valid.and_then(|()| provider.configure(&config)).map_err(|cause| {
            let failed = || format!("cannot configure {installed} for {}: {cause}", backend.name());
            Error::Environment(backend.trouble().unwrap_or_else(failed))
        })?;
        Ok(Self { provider, installed, config, backend })
    }

    /// The whole environment of a provider, whoever starts it.
    pub fn environment() -> Vec<(OsString, OsString)> {
        variables(&[&ISOLATION[..], &TUNING].concat())
    }

    /// The same without what makes it faster, as Terraform's users run it.
    pub fn untuned_environment() -> Vec<(OsString, OsString)> {
        variables(&ISOLATION)
    }

    /// The running provider.
    pub fn provider(&self) -> &Provider {
        &self.provider
    }

    /// Which provider it is.
    pub fn installed(&self) -> &Installed {
        &self.installed
    }

    /// The body of its `provider` block.
    pub fn config(&self) -> &Value {
        &self.config
    }

    /// Its backend.
    pub fn backend(&self) -> &dyn Backend {
        &*self.backend
    }
}

fn variables(pairs: &[(&str, &str)]) -> Vec<(OsString, OsString)> {
    pairs.iter().map(|(name, value)| (name.into(), value.into())).collect()
}

/// A file that the user named and that is no provider is their mistake; all else is the machine's.
fn not_started(installed: &Installed, error: permadiff_tfplugin::Error) -> Error {
    match &error {
        permadiff_tfplugin::Error::Start { cause, .. }
            if installed.origin.is_none()
                && !matches!(cause, StartError::System(..) | StartError::Killed(_)) =>
        {
            Error::Usage(error.to_string())
        }
        _ => Error::Environment(error.to_string()),
    }
}

/// Fake credentials and every endpoint on the backend, in whatever this version's schema offers.
/// The account is still asked for, since import builds ARNs from it.
fn aws_config(schema: &Block, backend: &dyn Backend) -> Value {
    let wanted = [
        ("region", json!(backend.region())),
        ("access_key", json!("permadiff")),
        ("secret_key", json!("permadiff")),
        ("max_retries", json!(1)),
        ("skip_region_validation", json!(true)),
        ("skip_metadata_api_check", json!(true)),
        ("skip_get_ec2_platforms", json!(true)),
        ("s3_use_path_style", json!(true)),
    ];
    let offered = wanted.into_iter().filter(|(name, _)| schema.attributes.contains_key(*name));
    let mut config: Map<String, Value> =
        offered.map(|(name, value)| (name.into(), value)).collect();
    if let Some(endpoints) = schema.blocks.get("endpoints") {
        let services = endpoints.block.attributes.keys();
        let urls: Value = services.map(|service| (service.clone(), backend.url())).collect();
        config.insert("endpoints".into(), json!([urls]));
    }
    config.into()
}
