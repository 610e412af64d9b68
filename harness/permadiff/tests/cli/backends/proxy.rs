//! The twin behind a loopback proxy that can spoil any call.

use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode};
use permadiff_ecs::twin::{ACCOUNT, Request, Service};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::runtime::Runtime;

/// One request that reached the proxy.
#[derive(Clone)]
pub(super) struct Call {
    /// The ECS operation; empty for any other service.
    pub(super) operation: String,
    pub(super) authorization: String,
    pub(super) body: String,
    /// How many calls of this operation came before it.
    pub(super) turn: usize,
}

/// What the proxy does with a call.
#[derive(Clone, Copy)]
pub(super) enum Action {
    Pass,
    /// Answers so, without asking the twin.
    Answer(u16, &'static str),
    /// Lets the call take effect, and then answers so.
    AnswerAfter(u16, &'static str),
    /// Changes the `taskDefinition` of a success.
    Spoil(fn(&mut Value)),
    /// Answers with this status, and an error that quotes the request.
    Quote(u16),
    /// Never answers.
    Stall,
}

pub(super) const THROTTLE: Action =
    Action::Answer(400, r#"{"__type": "ThrottlingException", "message": "Rate exceeded"}"#);

#[derive(Default)]
struct Inner {
    twin: Service,
    calls: Vec<Call>,
    /// What callers see in place of the twin's account.
    account: Option<&'static str>,
}

/// A running proxy. Dropping it closes its port and every connection.
pub(super) struct Proxy {
    pub(super) url: String,
    inner: Arc<Mutex<Inner>>,
    _runtime: Runtime,
}

impl Proxy {
    pub(super) fn start(choose: impl Fn(&Call) -> Action + Send + Sync + 'static) -> Self {
        let (inner, choose) = (Arc::<Mutex<Inner>>::default(), Arc::new(choose));
        let shared = Arc::clone(&inner);
        let router = axum::Router::new().fallback(move |headers: HeaderMap, body: Bytes| {
            let answer = shared.lock().expect("no panic").answer(&headers, &body, &*choose);
            async {
                let Some((status, body)) = answer else { return std::future::pending().await };
                (StatusCode::from_u16(status).expect("a status"), body)
            }
        });
        let runtime = Runtime::new().expect("a runtime");
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0"));
        let listener = listener.expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("an address"));
        runtime.spawn(axum::serve(listener, router).into_future());
        Self { url, inner, _runtime: runtime }
    }

    /// Makes the twin seem to be in `account`.
    pub(super) fn in_account(self, account: &'static str) -> Self {
        self.inner.lock().expect("no panic").account = Some(account);
        self
    }

    pub(super) fn calls(&self) -> Vec<Call> {
        self.inner.lock().expect("no panic").calls.clone()
    }

    pub(super) fn count(&self, operation: &str) -> usize {
        let inner = self.inner.lock().expect("no panic");
        inner.calls.iter().filter(|call| call.operation == operation).count()
    }

    /// Asks the twin itself, in `region`.
    pub(super) fn ask(&self, region: &str, operation: &str, request: &Value) -> Value {
        let response = self.inner.lock().expect("no panic").twin.handle(Request {
            target: &format!("AmazonEC2ContainerServiceV20141113.{operation}"),
            authorization: &format!("Credential=k/20260101/{region}/ecs/aws4_request"),
            body: request.to_string().as_bytes(),
            now: Duration::ZERO,
        });
        assert_eq!(response.status, 200, "{}", response.body);
        serde_json::from_str(&response.body).expect("JSON")
    }

    /// The first page of the ARNs with this status.
    pub(super) fn revisions(&self, region: &str, status: &str) -> Vec<Value> {
        let page = self.ask(region, "ListTaskDefinitions", &json!({"status": status}));
        page["taskDefinitionArns"].as_array().expect("a list").clone()
    }
}

impl Inner {
    fn answer(
        &mut self,
        headers: &HeaderMap,
        body: &[u8],
        choose: &dyn Fn(&Call) -> Action,
    ) -> Option<(u16, String)> {
        let header = |name| headers.get(name).and_then(|it| it.to_str().ok()).unwrap_or_default();
        let (target, authorization) = (header("x-amz-target"), header("authorization"));
        let operation = target.rsplit('.').next().unwrap_or_default().to_owned();
        let call = Call {
            turn: self.calls.iter().filter(|call| call.operation == operation).count(),
            operation,
            authorization: authorization.to_owned(),
            body: String::from_utf8_lossy(body).into_owned(),
        };
        let action = choose(&call);
        let account = self.account.unwrap_or(ACCOUNT);
        let body = call.body.replace(account, ACCOUNT);
        self.calls.push(call);
        let mut pass = || {
            let body = body.as_bytes();
            let request = Request { target, authorization, body, now: Duration::from_secs(1) };
            let response = self.twin.handle(request);
            (response.status, response.body.replace(ACCOUNT, account))
        };
        match action {
            Action::Pass => Some(pass()),
            Action::Answer(status, body) => Some((status, body.to_owned())),
            Action::AnswerAfter(status, body) => {
                pass();
                Some((status, body.to_owned()))
            }
            Action::Spoil(spoil) => {
                let (status, body) = pass();
                let mut answer: Value = serde_json::from_str(&body).expect("JSON");
                answer.get_mut("taskDefinition").map(spoil);
                Some((status, answer.to_string()))
            }
            Action::Quote(status) => {
                let message = format!("cannot take {body}");
                Some((status, json!({"__type": "ClientException", "message": message}).to_string()))
            }
            Action::Stall => None,
        }
    }
}
