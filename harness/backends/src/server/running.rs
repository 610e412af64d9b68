//! A started server as a backend, and the watch on its health.

use super::launcher::{Launcher, Started};
use super::programs::Programs;
use super::site::PATIENCE;
use super::{Server, Service, cannot};
use permadiff_common::Result;
use permadiff_engine::schema::Schema;
use permadiff_engine::{Backend, Fault, Fidelity};
use serde_json::Value;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

const PROBE_INTERVAL: Duration = Duration::from_secs(1);

/// A server has stalled once it misses this many probes in a row. They are counted, not timed, so
/// that suspending permadiff or the machine costs only one.
const MISSES: usize = 5;

/// Dropping it stops the server and removes its data.
pub struct RunningServer(Arc<Watched>);

struct Watched {
    launcher: Launcher,
    service: Box<dyn Service>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// It is taken away when the server fails or is dropped.
    started: Option<Started>,
    restarts: usize,
    last_miss: Option<Instant>,
    failure: Option<String>,
}

impl RunningServer {
    pub(super) fn start(server: Server) -> Result<Self> {
        let mut launcher = Launcher::new(server)?;
        let (started, service) = launcher.start()?;
        server.announce(service.version(), &launcher.programs);
        let state = Mutex::new(State { started: Some(started), ..State::default() });
        let running = Self(Arc::new(Watched { launcher, service, state }));
        let watched = Arc::clone(&running.0);
        let thread = thread::Builder::new().name("server-health".to_owned());
        thread.spawn(move || watched.keep_watch()).map_err(cannot("start a thread"))?;
        Ok(running)
    }

    /// The body of the `provider` block for a recent release of the provider.
    pub fn configuration(&self) -> Value {
        self.0.service.configuration().into_iter().collect()
    }
}

impl Drop for RunningServer {
    fn drop(&mut self) {
        self.0.state().started = None;
    }
}

impl Watched {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn keep_watch(&self) {
        let mut misses = 0;
        while self.state().started.is_some() {
            match self.probe() {
                Ok(()) => misses = 0,
                Err(cause) => {
                    self.state().last_miss = Some(Instant::now());
                    misses += 1;
                    if misses == MISSES {
                        self.fail(&mut self.state(), &unanswered(&cause));
                    }
                }
            }
            self.look();
            thread::sleep(PROBE_INTERVAL);
        }
    }

    /// A probe that has met a restart says nothing of the new server.
    fn probe(&self) -> io::Result<()> {
        let restarts = self.state().restarts;
        let answer = self.service.probe(PATIENCE);
        if self.state().restarts == restarts { answer } else { Ok(()) }
    }

    /// Notices a server that is gone or going.
    fn look(&self) {
        if matches!(self.launcher.programs, Programs::Images(_)) {
            return self.ask_container();
        }
        let mut state = self.state();
        let Some(started) = &mut state.started else { return };
        // The port is free once the server has stopped listening. Trying it costs the server nothing.
        let is_deaf =
            || TcpListener::bind((Ipv4Addr::LOCALHOST, self.launcher.access.port)).is_ok();
        if let Some(trouble) = started.site.trouble() {
            self.fail(&mut state, &trouble);
        } else if is_deaf() || self.service.is_closing(&started.site) {
            self.fail(&mut state, "it is shutting down");
        }
    }

    /// Docker learns of a death late, and holds the port meanwhile, so the server itself is asked.
    fn ask_container(&self) {
        if self.state().started.is_none() {
            return;
        }
        // The first request may meet a connection that was closed for being idle.
        let is_refusal = |cause: &io::Error| cause.kind() != ErrorKind::TimedOut;
        if self.probe().is_err_and(|cause| is_refusal(&cause))
            && let Some(cause) = self.probe().err().filter(is_refusal)
        {
            self.fail(&mut self.state(), &unanswered(&cause));
        }
    }

    /// Also stops what is left of the server, so that no call goes on waiting for it.
    fn fail(&self, state: &mut State, symptom: &str) {
        let Some(mut failed) = state.started.take() else { return };
        let cause = failed.site.trouble().unwrap_or_else(|| symptom.to_owned());
        let title = self.launcher.server.title();
        state.failure = Some(self.launcher.conceal(&format!("the {title} server failed: {cause}")));
    }
}

impl Backend for RunningServer {
    fn name(&self) -> String {
        self.0.launcher.server.name().to_owned()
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
        self.0.state().failure.clone()
    }

    fn account_for_hang(&self, limit: Duration) {
        let (answer, mut state) = (self.0.probe(), self.0.state());
        if let Err(cause) = answer {
            self.0.fail(&mut state, &unanswered(&cause));
        } else if state.last_miss.is_some_and(|miss| miss.elapsed() < limit + PATIENCE) {
            self.0.fail(&mut state, "it was silent for a while, and a call timed out meanwhile");
        }
    }

    fn is_throwaway(&self) -> bool {
        true
    }

    /// Few runs leave anything, so the server is restarted only if its contents have changed.
    fn clear(&self) -> Result<(), Fault> {
        // What was left may also be a password or a limit that locks the administrator out.
        let contents = self.0.service.contents();
        if contents.as_ref().is_err_and(|cause| cause.kind() == ErrorKind::TimedOut) {
            self.account_for_hang(PATIENCE);
        }
        self.0.look();
        let mut state = self.0.state();
        if state
            .started
            .as_ref()
            .is_some_and(|it| contents.ok().as_ref() != Some(&it.first_contents))
        {
            state.started = None;
            state.restarts += 1;
            match self.0.launcher.restart() {
                Ok(started) => state.started = Some(started),
                Err(cause) => state.failure = Some(cause.to_string()),
            }
        }
        state.failure.clone().map_or(Ok(()), |failure| Err(Fault::Environment(failure)))
    }

    /// The product and its version, such as `PostgreSQL 17.10`.
    fn image(&self) -> Option<String> {
        Some(format!("{} {}", self.0.launcher.server.title(), self.0.service.version()))
    }
}

fn unanswered(cause: &io::Error) -> String {
    format!("it no longer answers: {cause}")
}
