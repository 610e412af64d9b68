//! The real servers that permadiff starts: one for each of three providers.

mod account;
mod containers;
mod http;
mod kubernetes;
mod launcher;
mod postgresql;
mod processes;
mod programs;
mod running;
mod site;
mod vault;

pub use running::RunningServer;

use launcher::Access;
use permadiff_common::{Error, Result, terminal};
use programs::{Program, Programs};
use serde_json::Value;
use site::Site;
use std::io;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Server {
    Kubernetes,
    PostgreSql,
    Vault,
}

type Start = fn(&mut Site, &Access) -> Result<Box<dyn Service>>;

/// What a kind of server is made of.
struct Recipe {
    /// The product's name.
    title: &'static str,
    /// The first is the one that the provider talks to.
    programs: &'static [Program],
    /// What conda-forge is asked for. A change of these needs no new layout of the cache.
    packages: &'static [&'static str],
    /// How a user gets such a server without permadiff.
    command: &'static str,
    /// Starts the programs at a site, and waits until they serve.
    start: Start,
}

/// A started server, as a client sees it.
trait Service: Send + Sync {
    fn version(&self) -> &str;

    /// The attributes of the `provider` block, of which an old release may lack some.
    fn configuration(&self) -> Vec<(&'static str, Value)>;

    /// Asks for something that only a working server gives. Silence is [`io::ErrorKind::TimedOut`].
    fn probe(&self, patience: Duration) -> io::Result<()>;

    /// A text that changes when something is made, changed or removed on the server.
    fn contents(&self) -> io::Result<String>;

    /// Whether it has begun to shut down, though it still listens. This must be cheap.
    fn is_closing(&self, _: &Site) -> bool {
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

    /// A shell command that gives a throwaway server of this kind, without permadiff.
    pub fn usual_command(self) -> &'static str {
        self.recipe().command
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
        RunningServer::start(self)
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

fn cannot<E: std::fmt::Display>(action: &str) -> impl Fn(E) -> Error {
    move |cause| Error::Environment(format!("cannot {action}: {cause}"))
}
