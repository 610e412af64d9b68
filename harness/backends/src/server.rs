//! The real servers that permadiff starts: one for each of three providers.

mod account;
mod containers;
mod http;
mod kubernetes;
mod postgresql;
mod processes;
mod programs;
mod running;
mod site;
mod vault;

pub use running::RunningServer;

use containers::Containers;
use permadiff_common::{Error, Result, terminal};
use processes::Processes;
use programs::{Program, Programs};
use serde_json::Value;
use site::Site;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// Another program may take a free port before the server does.
const PORTS_TO_TRY: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Server {
    Kubernetes,
    PostgreSql,
    Vault,
}

/// What a kind of server is made of.
struct Recipe {
    /// The product's name.
    title: &'static str,
    /// The first is the one that the provider talks to.
    programs: &'static [Program],
    /// What conda-forge is asked for. A change of these needs no new layout of the cache.
    packages: &'static [&'static str],
    /// Starts the programs at a site, to serve on a port, and waits until they do.
    start: fn(&mut Site, u16) -> Result<Box<dyn Service>>,
}

/// A started server, as a client sees it.
trait Service: Send + Sync {
    fn version(&self) -> &str;

    /// The attributes of the `provider` block, of all releases of the provider.
    fn configuration(&self) -> Vec<(&'static str, Value)>;

    /// Asks for something that only a working server gives. Silence is [`io::ErrorKind::TimedOut`].
    fn probe(&self, patience: Duration) -> io::Result<()>;

    /// Whether it has begun to shut down, though it still listens. This must be cheap.
    fn is_closing(&self) -> bool {
        false
    }
}

impl Server {
    pub const ALL: [Self; 3] = [Self::Kubernetes, Self::PostgreSql, Self::Vault];

    /// Its name as a backend, which is also that of its provider.
    pub fn name(self) -> &'static str {
        match self {
            Self::Kubernetes => "kubernetes",
            Self::PostgreSql => "postgresql",
            Self::Vault => "vault",
        }
    }

    /// The server of the provider `name`, which is given without its publisher.
    pub fn of_provider(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|server| server.name() == name)
    }

    /// The product's name, for prose.
    pub fn title(self) -> &'static str {
        self.recipe().title
    }

    /// The error for choosing this server for another `provider` than its own.
    pub fn cannot_serve(self, provider: &str) -> Error {
        let name = self.name();
        Error::Usage(format!("the backend {name} serves only the provider {name}, not {provider}"))
    }

    /// Fetches its programs without starting them. Says whether they are local: if not, it will
    /// run in containers.
    pub fn prepare(self) -> Result<bool> {
        Ok(matches!(Programs::find(self)?, Programs::Local(_)))
    }

    /// Starts a new, empty server, and waits until it serves.
    pub fn start(self) -> Result<RunningServer> {
        let programs = Programs::find(self)?;
        let mut ports_tried = 0;
        loop {
            let port = free_port()?;
            ports_tried += 1;
            let mut site = match &programs {
                Programs::Local(paths) => Site::Local(Processes::new(self, paths.clone())?),
                Programs::Images(images) => Site::Docker(Containers::new(images.clone(), port)?),
            };
            match (self.recipe().start)(&mut site, port) {
                Ok(service) => {
                    self.announce(service.version(), &programs);
                    return RunningServer::watch(self, site, service, port);
                }
                Err(cause) if is_port_taken(&cause) && ports_tried < PORTS_TO_TRY => {}
                Err(cause) => {
                    let title = self.title();
                    return Err(Error::Environment(format!("cannot start {title}: {cause}")));
                }
            }
        }
    }

    fn recipe(self) -> &'static Recipe {
        match self {
            Self::Kubernetes => &kubernetes::RECIPE,
            Self::PostgreSql => &postgresql::RECIPE,
            Self::Vault => &vault::RECIPE,
        }
    }

    /// A command may start many servers of a kind, and names only the first.
    fn announce(self, version: &str, programs: &Programs) {
        static ANNOUNCED: Mutex<Vec<Server>> = Mutex::new(Vec::new());
        let mut announced = ANNOUNCED.lock().unwrap_or_else(PoisonError::into_inner);
        if !announced.contains(&self) {
            announced.push(self);
            let line = format!("started {} {version} ({programs})", self.title());
            terminal::note(terminal::inert(&line));
        }
    }
}

fn free_port() -> Result<u16> {
    let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|it| it.local_addr());
    Ok(address.map_err(cannot("find a free port on 127.0.0.1"))?.port())
}

/// The first wording is the system's, and the second Docker's.
fn is_port_taken(error: &Error) -> bool {
    let message = error.to_string().to_lowercase();
    message.contains("address already in use") || message.contains("port is already allocated")
}

/// A password or a token.
fn new_secret() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(cannot("make a password"))?;
    Ok(format!("{:032x}", u128::from_ne_bytes(bytes)))
}

fn cannot<E: std::fmt::Display>(action: &str) -> impl Fn(E) -> Error {
    move |cause| Error::Environment(format!("cannot {action}: {cause}"))
}
