//! The loopback server that stands between a provider and a backend outside this process.
//!
//! A provider that fails cannot be trusted to say whose fault it was. Every answer that it gets
//! passes through here, so the harness knows.

mod call;

use super::answer::Answer;
use super::ledger::REGISTER;
use super::monitor::Monitor;
use super::recorder::Recorder;
use super::wire::{ANSWER_LIMIT, root_cause};
use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::http::{HttpConnector, SharedHttpConnector};
use aws_smithy_runtime_api::client::orchestrator::HttpRequest;
use aws_smithy_types::body::SdkBody;
use aws_smithy_types::byte_stream::ByteStream;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::header::{ACCEPT_ENCODING, CONNECTION, CONTENT_TYPE, HOST, TRANSFER_ENCODING};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use call::Call;
use permadiff_ecs::twin::{Refusal, TARGET_PREFIX};
use serde_json::Value;
use std::sync::Arc;
use tokio::net::TcpListener;

/// The answer to a request for any other host.
const OUTSIDE: &str = "permadiff lets no request leave this machine";

const WHO_AM_I: &str = "GetCallerIdentity";

/// What becomes of calls to services other than ECS.
pub(super) enum OtherServices {
    /// They go to this base URL as they are.
    Forwarded(String, SharedHttpConnector),
    /// None leaves the machine. The caller is told that it is in this account and partition.
    Withheld { account: String, partition: String },
}

struct Relay {
    monitor: Arc<Monitor>,
    other_services: OtherServices,
    recorder: Arc<Recorder>,
    /// Whether an emulator's failure ends only the call that met it.
    is_tolerant: bool,
    /// Its own host and port.
    authority: String,
}

/// Starts a relay on the current runtime, and gives its URL.
pub(super) async fn start(
    monitor: Arc<Monitor>,
    other_services: OtherServices,
    recorder: Arc<Recorder>,
    is_tolerant: bool,
) -> std::io::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let authority = listener.local_addr()?.to_string();
    let url = format!("http://{authority}");
    let router = axum::Router::new()
        .fallback(handle)
        .layer(DefaultBodyLimit::disable())
        .with_state(Arc::new(Relay { monitor, other_services, recorder, is_tolerant, authority }));
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    tokio::spawn(axum::serve(listener, router).into_future());
    Ok(url)
}

async fn handle(State(relay): State<Arc<Relay>>, parts: Parts, body: Bytes) -> Response {
    // This runs as a separate task, so that a write is still recorded if its caller hangs up.
    let answered = tokio::spawn(async move { relay.answer(parts, body).await }).await;
    answered
        .unwrap_or_else(|cause| Err(cause.to_string()))
        .unwrap_or_else(|failure| ecs_response(Answer::error("BackendFailedException", &failure)))
}

impl Relay {
    fn vet(&self, operation: &str, request: &Value) -> Result<(), Refusal> {
        match self.other_services {
            OtherServices::Forwarded(..) if operation == REGISTER => super::vet(request),
            _ => Ok(()),
        }
    }

    async fn answer(&self, parts: Parts, body: Bytes) -> Result<Response, String> {
        // As the provider's proxy, it serves only its own address with a prefix before it, as in
        // `123456789012.127.0.0.1:PORT`.
        if let Some(authority) = parts.uri.authority().map(|it| it.as_str())
            && authority != self.authority
            && !authority.ends_with(&format!(".{}", self.authority))
        {
            return Ok((StatusCode::FORBIDDEN, OUTSIDE).into_response());
        }
        // It is noted before it is sent, since the provider may crash while it waits.
        let mut call = Call::of(&parts, &body);
        call.request.is_withheld = call.request.may_write
            && self.recorder.withholds_writes_of(call.process, call.resource);
        // A provider asks who it is whenever it is restarted, which is about no resource.
        if call.name != WHO_AM_I || call.resource.is_some() {
            self.recorder.note(call.process, call.resource, &call.request);
        }
        if call.request.is_withheld {
            return Ok(call.refusal("permadiff has withheld this write"));
        }
        let target = header(&parts.headers, "x-amz-target");
        if let Some(operation) = target.strip_prefix(TARGET_PREFIX).filter(|_| !self.is_tolerant) {
            return Ok(ecs_response(match serde_json::from_slice(&body) {
                Ok(request) => match self.vet(operation, &request) {
                    Err(refusal) => Answer::error(refusal.exception.name(), &refusal.message),
                    Ok(()) => self.monitor.call(operation, request).await?,
                },
                Err(cause) => Answer::error("SerializationException", &cause.to_string()),
            }));
        }
        if let Some(failure) = self.monitor.failure() {
            return Err(failure.to_owned());
        }
        let _timed = self.monitor.delays.begin();
        let answered = match &self.other_services {
            OtherServices::Forwarded(url, connector) => {
                self.forward(call, url, connector, parts, body).await
            }
            OtherServices::Withheld { account, partition } if call.name == WHO_AM_I => {
                Ok(identity(account, partition))
            }
            OtherServices::Withheld { .. } => {
                Err(format!("takes only ECS task definitions, so {} was not sent", call.name))
            }
        };
        answered.map_err(|failure| self.monitor.fail(failure))
    }

    async fn forward(
        &self,
        mut call: Call,
        url: &str,
        connector: &SharedHttpConnector,
        parts: Parts,
        body: Bytes,
    ) -> Result<Response, String> {
        let name = call.name.clone();
        let exchange = tokio::time::timeout(ANSWER_LIMIT, exchange(url, connector, parts, body));
        let failure = match exchange.await {
            Ok(Ok((headers, answer))) if call.could_get(&answer) => {
                return Ok((status(&answer), headers, answer.body).into_response());
            }
            Ok(Ok((_, answer))) => format!("answered {name} with {answer}"),
            Ok(Err(cause)) => format!("did not answer {name}: {}", root_cause(&*cause)),
            Err(elapsed) => format!("did not answer {name}: {elapsed}"),
        };
        // What a scenario has shown still holds if the emulator cannot clean up after it.
        if !self.is_tolerant && !name.to_lowercase().starts_with("delete") {
            return Err(failure);
        }
        call.request.failure = Some(failure);
        self.recorder.note(call.process, call.resource, &call.request);
        Ok(call.refusal("the emulator has failed"))
    }
}

async fn exchange(
    url: &str,
    connector: &SharedHttpConnector,
    mut parts: Parts,
    body: Bytes,
) -> Result<(HeaderMap, Answer), BoxError> {
    let path = parts.uri.path_and_query().map_or("/", |path| path.as_str());
    parts.uri = format!("{url}{path}").parse()?;
    parts.extensions.clear();
    drop_hop_headers(&mut parts.headers);
    let request = axum::http::Request::from_parts(parts, SdkBody::from(body));
    let response = connector.call(HttpRequest::try_from(request)?).await?;
    let (mut parts, body) = response.try_into_http1x()?.into_parts();
    drop_hop_headers(&mut parts.headers);
    let body = ByteStream::new(body).collect().await?.to_vec();
    Ok((parts.headers, Answer { status: parts.status.as_u16(), body }))
}

/// Drops what concerns one connection alone, and the offer of compression, which hides a body.
fn drop_hop_headers(headers: &mut HeaderMap) {
    for name in [HOST, CONNECTION, TRANSFER_ENCODING, ACCEPT_ENCODING] {
        headers.remove(name);
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

fn status(answer: &Answer) -> StatusCode {
    StatusCode::from_u16(answer.status).unwrap_or(StatusCode::BAD_GATEWAY)
}

fn ecs_response(answer: Answer) -> Response {
    (status(&answer), [(CONTENT_TYPE, "application/x-amz-json-1.1")], answer.body).into_response()
}

/// The provider builds ARNs from this answer.
fn identity(account: &str, partition: &str) -> Response {
    let body = format!(
        "<GetCallerIdentityResponse><GetCallerIdentityResult>\
         <Arn>arn:{partition}:iam::{account}:user/permadiff</Arn>\
         <UserId>permadiff</UserId><Account>{account}</Account>\
         </GetCallerIdentityResult></GetCallerIdentityResponse>"
    );
    ([(CONTENT_TYPE, "text/xml")], body).into_response()
}

/// Has the relay at `url` ask who the caller is, which is a provider's first question.
pub(super) async fn probe(url: String) {
    let ask = move || {
        let agent = ureq::Agent::config_builder().proxy(None).max_redirects(0).build().new_agent();
        // Emulators route by the service in the credential, and check no signature.
        let signed = "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/sts/aws4_request, \
                      SignedHeaders=host, Signature=0";
        let form = [("Action", WHO_AM_I), ("Version", "2011-06-15")];
        agent.post(url).header("authorization", signed).send_form(form).is_ok()
    };
    // What went wrong, if anything did, is now the monitor's failure.
    let _ = tokio::task::spawn_blocking(ask).await;
}
