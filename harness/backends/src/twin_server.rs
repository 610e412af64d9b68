//! The twin on a loopback port.

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::serve::ListenerExt;
use permadiff_common::{Error, Result};
use permadiff_ecs::twin::{Received, Refusal, Request, Rules, Service};
use serde_json::Value;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, SystemTime};
use tokio::sync::oneshot;

#[derive(Clone)]
struct Shared(Arc<Mutex<Service>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Service> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A running twin, which stops when this is dropped.
pub struct Server {
    url: String,
    service: Shared,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    /// Starts a twin with every rule on. Port 0 stands for any free port.
    pub fn start(port: u16) -> Result<Self> {
        Self::with_rules(port, Rules::default())
    }

    /// Starts a twin. `rules` apply to every family outside a scope.
    pub fn with_rules(port: u16, rules: Rules) -> Result<Self> {
        Self::listen(port, Service::new(rules)).map_err(|cause| {
            Error::Environment(format!("cannot start the twin on 127.0.0.1:{port}: {cause}"))
        })
    }

    fn listen(port: u16, service: Service) -> std::io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        listener.set_nonblocking(true)?;
        let url = format!("http://{}", listener.local_addr()?);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _inside = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        // If Nagle's algorithm stays on, the connection is only slower, so a failure is ignored.
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let service = Shared(Arc::new(Mutex::new(service)));
        let router = Router::new().fallback(answer).with_state(service.clone());
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::Builder::new().name("twin".into()).spawn(move || {
            runtime.spawn(async { axum::serve(listener, router).await });
            // Dropping the runtime then closes the port and every connection.
            let _ = runtime.block_on(stopped);
        })?;
        Ok(Self { url, service, running: Some((stop, thread)) })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Applies `rules` to the families that start with `prefix`. No other live scope may have that
    /// prefix.
    pub fn scope(&self, prefix: impl Into<String>, rules: Rules) -> Scope {
        let prefix = prefix.into();
        self.service.lock().open_scope(&prefix, rules);
        Scope { prefix, service: self.service.clone() }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            // A panic on that thread has been printed already.
            let _ = thread.join();
        }
    }
}

/// One trial's families on a server. Dropping it forgets them.
pub struct Scope {
    prefix: String,
    service: Shared,
}

impl Scope {
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// The RegisterTaskDefinition requests that came over HTTP, oldest first.
    pub fn received(&self) -> Vec<Received> {
        self.service.lock().received(&self.prefix).to_vec()
    }

    /// Registers a request, whose family should start with the prefix, without going through HTTP.
    /// Gives the definition with its identity.
    pub fn register(&self, request: &Value) -> Result<Value, Refusal> {
        self.service.lock().register(request, now())
    }

    /// The definition that a family, `family:revision` or ARN names, without going through HTTP.
    pub fn describe(&self, name: &str) -> Result<Value, Refusal> {
        self.service.lock().describe(name)
    }

    pub(crate) fn tags(&self, name: &str) -> Vec<Value> {
        self.service.lock().tags(name)
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        self.service.lock().close_scope(&self.prefix);
    }
}

fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

async fn answer(
    State(service): State<Shared>,
    headers: HeaderMap,
    body: Bytes,
) -> impl IntoResponse {
    let header = |name| headers.get(name).and_then(|it| it.to_str().ok()).unwrap_or_default();
    let response = service.lock().handle(Request {
        target: header("x-amz-target"),
        authorization: header(AUTHORIZATION.as_str()),
        body: &body,
        now: now(),
    });
    let status = StatusCode::from_u16(response.status).unwrap_or(StatusCode::BAD_REQUEST);
    (status, [(CONTENT_TYPE, response.content_type)], response.body)
}
