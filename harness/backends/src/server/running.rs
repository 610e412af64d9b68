//! A started server as a backend, and the watch on its health.

use super::site::Site;
use super::{Server, Service, cannot};
use permadiff_common::Result;
use permadiff_engine::schema::Schema;
use permadiff_engine::{Backend, Fidelity};
use serde_json::Value;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

const PROBE_INTERVAL: Duration = Duration::from_secs(1);

/// A busy machine delays an answer by far less than this.
const PATIENCE: Duration = Duration::from_secs(5);

/// A server has stalled once it misses this many probes in a row. They are counted, not timed, so
/// that suspending permadiff or the machine costs only one.
const MISSES: usize = 5;

/// Dropping it stops the server and removes its data.
pub struct RunningServer(Arc<Watched>);

struct Watched {
    server: Server,
    service: Box<dyn Service>,
    port: u16,
    /// It is taken away when the server fails or is dropped.
    site: Mutex<Option<Site>>,
    failure: OnceLock<String>,
    last_miss: Mutex<Option<Instant>>,
}

impl RunningServer {
    pub(super) fn watch(
        server: Server,
        site: Site,
        service: Box<dyn Service>,
        port: u16,
    ) -> Result<Self> {
        let (site, failure, last_miss) = (Some(site).into(), OnceLock::new(), None.into());
        let running = Self(Arc::new(Watched { server, service, port, site, failure, last_miss }));
        let watched = Arc::clone(&running.0);
        let thread = thread::Builder::new().name("server-health".to_owned());
        thread.spawn(move || watched.keep_watch()).map_err(cannot("start a thread"))?;
        Ok(running)
    }
}

impl Drop for RunningServer {
    fn drop(&mut self) {
        *lock(&self.0.site) = None;
    }
}

impl Watched {
    fn keep_watch(&self) {
        let mut misses = 0;
        while lock(&self.site).is_some() {
            match self.service.probe(PATIENCE) {
                Ok(()) => misses = 0,
                Err(cause) => {
                    *lock(&self.last_miss) = Some(Instant::now());
                    misses += 1;
                    if misses == MISSES {
                        self.fail(&unanswered(&cause));
                    }
                }
            }
            self.look();
            thread::sleep(PROBE_INTERVAL);
        }
    }

    /// Notices a server that is gone or going. For local programs that takes no request.
    fn look(&self) {
        let trouble = match &mut *lock(&self.site) {
            None => return,
            Some(site @ Site::Local(_)) => site.trouble().or_else(|| {
                // Its port is free once it has stopped listening.
                let is_deaf = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port)).is_ok();
                (is_deaf || self.service.is_closing()).then(|| "it is shutting down".to_owned())
            }),
            Some(Site::Docker(_)) => None,
        };
        if let Some(trouble) = trouble {
            self.fail(&trouble);
        }
    }

    /// Docker learns of a death late, and holds the port meanwhile, so the server itself is asked.
    fn ask_container(&self) {
        if !matches!(*lock(&self.site), Some(Site::Docker(_))) {
            return;
        }
        // The first request may meet a connection that was closed for being idle.
        match self.service.probe(PATIENCE).or_else(|_| self.service.probe(PATIENCE)) {
            Err(cause) if cause.kind() != ErrorKind::TimedOut => self.fail(&unanswered(&cause)),
            _ => {}
        }
    }

    /// Also stops what is left of the server, so that no call goes on waiting for it.
    fn fail(&self, symptom: &str) {
        let mut site = lock(&self.site);
        let Some(failed) = site.as_mut() else { return };
        let mut cause = failed.trouble().unwrap_or_else(|| symptom.to_owned());
        // Vault prints its token.
        for (name, value) in self.service.configuration() {
            if let ("token" | "password", Some(secret)) = (name, value.as_str()) {
                cause = cause.replace(secret, "(secret)");
            }
        }
        self.failure.get_or_init(|| format!("the {} server failed: {cause}", self.server.title()));
        *site = None;
    }
}

impl Backend for RunningServer {
    fn name(&self) -> String {
        self.0.server.name().to_owned()
    }

    fn fidelity(&self) -> Fidelity {
        Fidelity::Server
    }

    fn provider_configuration(&self, schema: &Schema) -> Value {
        let wanted = self.0.service.configuration().into_iter();
        wanted.filter(|(name, _)| schema.attribute(name).is_some()).collect()
    }

    /// It must be asked from the network in which the server was started.
    fn failure(&self) -> Option<String> {
        self.0.look();
        self.0.ask_container();
        self.0.failure.get().cloned()
    }

    fn account_for_hang(&self, limit: Duration) {
        if let Err(cause) = self.0.service.probe(PATIENCE) {
            self.0.fail(&unanswered(&cause));
        } else if lock(&self.0.last_miss).is_some_and(|miss| miss.elapsed() < limit + PATIENCE) {
            self.0.fail("it did not answer for a while, in which a call of the provider timed out");
        }
    }

    fn is_throwaway(&self) -> bool {
        true
    }

    /// The product and its version, such as `PostgreSQL 17.10`.
    fn image(&self) -> Option<String> {
        Some(format!("{} {}", self.0.server.title(), self.0.service.version()))
    }
}

fn unanswered(cause: &io::Error) -> String {
    format!("it no longer answers: {cause}")
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
