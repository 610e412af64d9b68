//! Which backend a provider gets: one that speaks AWS's APIs, a built-in server, or the user's own.

use crate::input;
use permadiff_backends::{AwsBackend, Launch, Need, OwnServer, RunningServer, Server, Spec};
use permadiff_common::Result;
use permadiff_engine::Backend;
use permadiff_hcl::{Files, ProviderConfig, Source, text};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The file that `--provider-config` names.
#[derive(Clone, Debug)]
pub struct ProviderFile {
    path: PathBuf,
    source: Source,
}

impl ProviderFile {
    pub fn load(path: &Path) -> Result<Self> {
        let bytes = input::read(path)?;
        let text = text::decode(&bytes).map_err(|problem| problem.in_file(path.display()))?;
        Ok(Self { path: path.to_owned(), source: Source::new(path.display().to_string(), &text) })
    }

    pub(crate) fn block(&self, name: &str) -> Result<ProviderConfig> {
        Ok(ProviderConfig::read(self.source.clone(), name, self)?)
    }
}

impl Files for ProviderFile {
    fn read(&self, path: &str) -> Result<Vec<u8>, String> {
        input::read(&self.path.with_file_name("").join(path)).map_err(|cause| cause.to_string())
    }

    fn absolute(&self, path: &str) -> Option<String> {
        let absolute = std::path::absolute(self.path.with_file_name("").join(path)).ok()?;
        Some(absolute.to_str()?.to_owned())
    }
}

#[derive(Clone, Debug)]
pub enum BackendChoice {
    Aws(Spec, Need),
    /// A real server that permadiff starts.
    Server(Server),
    /// Whatever the user's `provider` block points at.
    Configured(Box<ProviderConfig>),
    /// The Docker engine at its default socket.
    Docker,
    /// Whatever the provider reaches when it is given no configuration.
    Defaults,
}

/// A running backend. The last clone to go stops it.
#[derive(Clone)]
pub enum StartedBackend {
    Aws(Arc<dyn AwsBackend>),
    Server(Arc<RunningServer>),
    Own(Arc<OwnServer>, Option<Box<ProviderConfig>>),
}

impl BackendChoice {
    /// Its name in reports.
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Aws(spec, _) => spec.to_string(),
            Self::Server(server) => server.name().to_owned(),
            Self::Configured(_) => OwnServer::CONFIGURED.to_owned(),
            Self::Docker => OwnServer::DOCKER.to_owned(),
            Self::Defaults => OwnServer::DEFAULTS.to_owned(),
        }
    }

    /// What the user must hear before the provider `name` is started on it.
    pub(crate) fn warning(&self, name: &str) -> Option<String> {
        matches!(self, Self::Defaults).then(|| {
            format!(
                "the provider {name} runs on its own defaults, and so may reach a server on this \
                 machine; --provider-config FILE names one"
            )
        })
    }

    /// Fetches a built-in server's programs without starting them. Says whether the backend is
    /// made of local programs alone, and so works after [`permadiff_backends::leave_the_network`].
    pub fn prepare(&self) -> Result<bool> {
        match self {
            Self::Server(server) => server.prepare(),
            _ => Ok(false),
        }
    }

    pub(crate) fn start(&self, launch: &Launch) -> Result<StartedBackend> {
        let block = match self {
            Self::Aws(spec, need) => return launch.start(spec, *need).map(StartedBackend::Aws),
            Self::Server(server) => return Ok(StartedBackend::Server(Arc::new(server.start()?))),
            Self::Configured(block) => Some(block.clone()),
            Self::Docker | Self::Defaults => None,
        };
        let body = block.as_ref().and_then(|block| block.body.to_json());
        Ok(StartedBackend::Own(Arc::new(OwnServer::new(self.name(), body)), block))
    }
}

impl StartedBackend {
    pub fn any(&self) -> Arc<dyn Backend> {
        match self {
            Self::Aws(backend) => backend.clone(),
            Self::Server(server) => server.clone(),
            Self::Own(server, _) => server.clone(),
        }
    }

    pub(super) fn block(&self) -> Option<&ProviderConfig> {
        match self {
            Self::Aws(_) | Self::Server(_) => None,
            Self::Own(_, block) => block.as_deref(),
        }
    }
}
